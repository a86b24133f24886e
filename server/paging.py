"""Going through a list that the Python API gives a page at a time."""

from collections.abc import Callable, Iterator
from typing import Any


def every(page_of: Callable[..., Any], page_size: int = 2_000) -> Iterator[Any]:
    page = page_of(first=page_size)
    yield from page.items
    while page.next is not None:
        yield from (page := page_of(first=page_size, after=page.next)).items
