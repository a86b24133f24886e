"""A bound on what a document may grow to. A reference, a heading or an indent is written once and stored many times."""

from .. import limits
from ..errors import TooLargeError

_GROWTH = 64
_ALWAYS_ALLOWED = 1_000_000
_BLOCKS_PER_SENTENCE = 8


class Budget:
    """What is left to a text of this length, which may fill this many calls."""

    def __init__(self, length: int, calls: int) -> None:
        self._most = min(calls * limits.CALL_CHARACTERS, _ALWAYS_ALLOWED + _GROWTH * length)
        self._most_blocks = calls * limits.CALL_ITEMS * _BLOCKS_PER_SENTENCE
        self._spent = 0

    def spend(self, characters: int) -> None:
        self._spent += characters
        if self._spent > self._most:
            raise TooLargeError(
                f"Written out with its links, headings and front matter, the text is past {self._most:,} characters, "
                "which is the limit for one of its length."
            )

    def check_blocks(self, count: int) -> None:
        """Refuse too many lines or block marks, for each of which the parser would keep an object."""
        if count > self._most_blocks:
            raise TooLargeError(f"text has more than {self._most_blocks:,} lines or block marks, which is the limit.")
