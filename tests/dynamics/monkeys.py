"""The dissertation's example sentences (4.2.1), as words."""

from pulsemem.dynamics.words import split_words

from ..examples import MONKEY

SENTENCES = [split_words(sentence) for sentence in MONKEY]
