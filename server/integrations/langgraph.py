"""A LangGraph store. It needs the `langgraph` extra.

An item is one sentence: the text of its value, with the namespace, the key and the whole value as metadata.
"""

import asyncio
import hashlib
import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from ...graph import BadInputError, ConflictError, NotFoundError, Sentence, SentenceFilter, limits
from ..paging import every
from .retrieving import AnyMemory

_NO_TEXT = "…"
"""The text of an item that is not to be found by a query."""
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class PulsememStore(BaseStore):
    """Long-term memory for a graph. A search's `query` is asked as a question, so no embeddings are needed."""

    def __init__(self, memory: AnyMemory) -> None:
        self._memory = memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        run = {GetOp: self._get, PutOp: self._put, SearchOp: self._search, ListNamespacesOp: self._namespaces}
        return [run[type(op)](op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _get(self, op: GetOp) -> Item | None:
        sentence = self._memory.sentence(_id(op.namespace, op.key))
        return sentence and Item(**_fields(sentence))

    def _put(self, op: PutOp) -> None:
        id = _id(op.namespace, op.key)
        if op.value is None:
            self._memory.forget_sentences([id])
            return
        within = [json.dumps(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
        metadata = {"langgraph": within, "item": {"namespace": op.namespace, "key": op.key, "value": dict(op.value)}}
        fields: dict[str, Any] = {"text": _text(op), "time": datetime.now(UTC), "metadata": metadata}
        while True:  # Another writer may make or delete the item in between.
            try:
                self._memory.update_sentence(id, **fields)
                return
            except NotFoundError:
                pass
            try:
                self._memory.store_sentence(id=id, **fields)
                return
            except ConflictError:
                pass

    def _search(self, op: SearchOp) -> list[SearchItem]:
        where = _under(op.namespace_prefix)
        if op.query and op.query.strip():
            # A filter on values is applied here, so all that responds to the query is ranked for it.
            limit = limits.RESULTS if op.filter else max(op.offset + op.limit, 1)
            scored = ((match.sentence, match.score) for match in self._memory.ask(op.query, limit, where).matches)
        else:
            scored = ((sentence, None) for sentence in self._listed(where))
        items = (SearchItem(**_fields(sentence), score=score) for sentence, score in scored)
        passing = (item for item in items if _passes(item.value, op.filter or {}))
        return list(islice(passing, op.offset, op.offset + op.limit))

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        held = {_fields(sentence)["namespace"] for sentence in self._listed(_under(()))}
        kept = (each for each in held if all(_meets(each, condition) for condition in op.match_conditions or ()))
        return sorted({each[: op.max_depth] for each in kept})[op.offset : op.offset + op.limit]

    def _listed(self, where: SentenceFilter) -> Iterator[Sentence]:
        return every(partial(self._memory.sentences, where))


def _id(namespace: tuple[str, ...], key: str) -> str:
    return "langgraph-" + hashlib.sha256(json.dumps([namespace, key]).encode()).hexdigest()


def _under(prefix: tuple[str, ...]) -> SentenceFilter:
    return SentenceFilter(metadata={"langgraph": json.dumps(prefix)})


def _fields(sentence: Sentence) -> dict[str, Any]:
    item = (sentence.metadata or {})["item"]
    times = {
        "created_at": sentence.stored_at,
        "updated_at": max(sentence.time or sentence.stored_at, sentence.stored_at),
    }
    return item | times | {"namespace": tuple(item["namespace"])}


def _text(op: PutOp) -> str:
    """Return the text that a query is matched against: the chosen fields, or else all of the value."""
    if op.index is None:
        parts = list(_leaves(op.value))
    else:
        parts = [text for path in op.index or () for text in get_text_at_path(op.value, path)]
    return "\n".join(parts).strip()[: limits.TEXT_CHARACTERS] or _NO_TEXT


def _leaves(value: Any, name: str = "") -> Iterator[str]:
    """Yield a value's scalars. One that is no sentence gets the name of its field, as in "city: Leeds"."""
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _leaves(part, key)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _leaves(part, name)
    elif value is not None:
        yield str(value) if len(str(value).split()) > 2 else f"{name}: {value}"


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, Mapping):
        return value == wanted
    return all(_passes_one(value, name, part) for name, part in wanted.items())


def _passes_one(value: Any, name: str, wanted: Any) -> bool:
    if name in ("$eq", "$ne"):
        return (value == wanted) == (name == "$eq")
    if name in _ORDERINGS:
        comparable = isinstance(value, str) == isinstance(wanted, str) and isinstance(value, str | int | float)
        return comparable and _ORDERINGS[name](value, wanted)
    if name.startswith("$"):
        raise BadInputError(f"The filter's operator {name} is not one of $eq, $ne, {', '.join(_ORDERINGS)}.")
    return isinstance(value, Mapping) and _passes(value.get(name), wanted)


def _meets(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(namespace) >= size and all(each in ("*", own) for each, own in zip(condition.path, part, strict=True))
