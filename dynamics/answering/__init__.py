"""Asking a question: the charge that episodes collect from its words (dissertation 4.3, 4.4)."""

from .episodes import Episode
from .index import EpisodeIndex
from .meaning import Meaning, Vectors, pack_vector, trust_in
from .names import Name, Names, name_key, names_of
from .ranking import Contribution, Ranking
from .statements import NEAREST_RIVALS, replaces, topics_of

__all__ = [
    "NEAREST_RIVALS",
    "Contribution",
    "Episode",
    "EpisodeIndex",
    "Meaning",
    "Name",
    "Names",
    "Ranking",
    "Vectors",
    "name_key",
    "names_of",
    "pack_vector",
    "replaces",
    "topics_of",
    "trust_in",
]
