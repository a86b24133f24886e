"""Whether a match that begins with "he" or "she" may be about someone other than the person who is asked about."""

import re

from .ranking import Found
from .search import Search
from .shapes import Words, read_stored

_SUBJECT = re.compile(r"[hHbB]([WV]+)(s?)")
"""The name after the first verb of a question, and its possessive."""


def may_mean_another(search: Search, match: Found, question: Words) -> bool:
    """Return whether a match has the question's subject neither in its own words nor through its pronoun."""
    index = search.indexes[match.part]
    if not index.links.continues(match.slot) or not (subject := _SUBJECT.search(question.shape)):
        return False
    sentence = read_stored(index.table.texts[match.slot])
    names = index.links.of(match.slot)
    if names.pronoun not in ("he", "she"):
        return False
    if subject[2] and not any(word.text.lower() in ("his", "her") for word in sentence.words):
        return False  # "He" may well be "Anna's brother".
    known = {word.key for word in sentence.words}.union(*(name.key.split() for name in names.about))
    return known.isdisjoint(word.key for word in question.words[slice(*subject.span(1))] if word.key)
