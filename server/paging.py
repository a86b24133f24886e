"""Going through a list that the Python API gives a page at a time."""

from collections.abc import Callable, Iterator
from typing import Any

_PAGE = 2_000


def every(page_of: Callable[..., Any]) -> Iterator[Any]:
    page = page_of(first=_PAGE)
    yield from page.items
    while page.next is not None:
        yield from (page := page_of(first=_PAGE, after=page.next)).items
