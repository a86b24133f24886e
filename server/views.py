"""Old names of `to_json`, until the commands import that."""

from .json_values import to_json

answer_view = classification_view = recall_view = observation_view = memory_view = to_json
