"""The chance that the first match is right."""

from .chains import Chains
from .ranking import Found
from .recency import Recency
from .search import Search

LEAST_CONFIDENCE = 0.0


def confidence_in(search: Search, matches: list[Found], chains: Chains, recency: Recency) -> float:
    return matches[0].score / (matches[0].score + 0.5 * search.stimulus.full_charge)
