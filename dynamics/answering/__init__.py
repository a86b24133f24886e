"""Asking a question: the charge that episodes collect from its words (dissertation 4.3, 4.4)."""

from .episodes import Episode
from .index import EpisodeIndex
from .meaning import Meaning, Vectors, pack_vector, trust_in
from .ranking import Contribution, Ranking

__all__ = ["Contribution", "Episode", "EpisodeIndex", "Meaning", "Ranking", "Vectors", "pack_vector", "trust_in"]
