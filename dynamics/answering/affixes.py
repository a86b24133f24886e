"""Articles, prepositions and particles that some scripts write onto a word."""

import re
import unicodedata

_SHORTEST = 3
"""The fewest letters that a prefix may leave."""

_PREFIXES = (
    re.compile("ו|[בהכלמש]|ו[בהכלמש]|ו?(?:[מש]ה|ש[בלמ]|כשה?)"),
    re.compile("[وف]|[وف]?(?:[بك]?ال|لل|[بكل])"),
)
"""Hebrew and Arabic: a conjunction, a preposition and the article, in that order."""

_KOREAN_PARTICLES = """은 는 이 가 을 를 의 에 도 만 와 과 로 랑 으로 이랑 하고 에서 에게 한테 께 께서 부터 까지
    보다 처럼 이다 입니다 이에요 예요 이야 야 에는 에도 에서는 에게는 으로는 로는 와는 과는"""
_SUFFIXES = [
    unicodedata.normalize("NFD", plural + particle)
    for plural in ("", "들")
    for particle in ("", *_KOREAN_PARTICLES.split())
    if plural + particle
]
_LONGEST_PREFIX = 4


def without_affixes(key: str) -> list[str]:
    """Return a word and all that may be left of it without its affixes. Other scripts' words give nothing."""
    if "\u1100" <= key[-1] <= "\u11ff":
        return [key, *(key[: -len(end)] for end in _SUFFIXES if key.endswith(end) and len(key) - len(end) > 1)]
    if "\u05d0" <= key[0] <= "\u06ff":
        cuts = range(1, min(_LONGEST_PREFIX, len(key) - _SHORTEST) + 1)
        return [key, *(key[cut:] for cut in cuts if any(prefix.fullmatch(key[:cut]) for prefix in _PREFIXES))]
    return []
