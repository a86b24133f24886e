"""The dissertation's example sentences (4.2.1)."""

from pulsemem.dynamics.words import split_words

TEXT = (
    "I have a monkey. My monkey is very small. It is very lovely. It likes to sit on my head. It can jump very "
    "quickly. It is also very clever. It learns quickly. My monkey is lovely. My son has a small dog. His dog is "
    "white and sweet. My daughter has a black cat. Her cat is small and clever"
)
SENTENCES = [split_words(sentence) for sentence in TEXT.split(".")]
