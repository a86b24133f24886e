"""Asking a question: the charge that episodes collect from its words (dissertation 4.3, 4.4), and chains of them."""

from .answer import answer_questions
from .chains import MOST_HOPS
from .confidence import LEAST_CONFIDENCE
from .episodes import Episode
from .index import EpisodeIndex
from .meaning import Meaning, trust_in
from .memos import Memo, Memos
from .names import Name, Names, name_key, names_of
from .ranking import Contribution, Found, Ranking
from .search import Part
from .statements import NEAREST_RIVALS, replaces, topics_of
from .vectors import Vectors, cosine, pack_vector

__all__ = [
    "LEAST_CONFIDENCE",
    "MOST_HOPS",
    "NEAREST_RIVALS",
    "Contribution",
    "Episode",
    "EpisodeIndex",
    "Found",
    "Meaning",
    "Memo",
    "Memos",
    "Name",
    "Names",
    "Part",
    "Ranking",
    "Vectors",
    "answer_questions",
    "cosine",
    "name_key",
    "names_of",
    "pack_vector",
    "replaces",
    "topics_of",
    "trust_in",
]
