"""Answers single askQuestion requests together: those with the same options are ranked as one batch.

Each gets the response that it gets alone. A request that is refused, or whose batch fails, is run by itself.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ..graph import Answer, Caller
from ..graph.access.caller import share_checks
from ..graph.validation import check_name, check_text
from .common import Context
from .projection import ResponseSize, ResponseTooLarge
from .requests import PreparedQuestion, Request
from .sentences import asking

Respond = Callable[..., dict[str, Any]]


def ask_together(asked: Sequence[tuple[Request, Caller]]) -> list[Respond]:
    """Rank the requests' questions, and return for each a function that gives its response or raises its error."""
    share_checks(caller for _, caller in asked)
    responses: list[Respond] = [partial(request.run, caller) for request, caller in asked]
    batches: dict[str, list[tuple[int, str, PreparedQuestion]]] = defaultdict(list)
    for position, (request, caller) in enumerate(asked):
        with suppress(Exception):
            prepared = request.prepare_question()
            question = check_text("question", request.question)
            for name in prepared.memories:
                caller.require_read(check_name("memory", name))
            batches[prepared.batch].append((position, question, prepared))
    for batch in batches.values():
        first, _, prepared = batch[0]
        try:  # Every caller of the batch has the grants, so any of them may ask for all.
            memory, options = asking(Context(asked[first][1], writing=False), **prepared.arguments)
            answers = memory.ask_questions([question for _, question, _ in batch], **options)
        except Exception:
            continue
        by_selection: dict[PreparedQuestion, dict[int, Answer]] = defaultdict(dict)
        for (position, _, prepared), answer in zip(batch, answers, strict=True):
            by_selection[prepared][position] = answer
            responses[position] = partial(responses[position], answer=answer)
        for prepared, some in by_selection.items():
            for position, fields in zip(some, _projected(prepared, list(some.values())), strict=False):
                responses[position] = partial(dict, data={prepared.response_key: fields})
    return responses


def _projected(prepared: PreparedQuestion, answers: list[Answer]) -> list[Any]:
    """Return the selected fields of all the answers, or of none if the executor must do that for each."""
    with suppress(Exception, ResponseTooLarge):
        if prepared.projection:
            return prepared.projection(answers, ResponseSize())
    return []
