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
from itertools import chain, islice, takewhile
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
from .retrieving import AnyMemory, blocking

_NO_TEXT = "…"
"""The text of an item that is not to be found by a query."""
_WORDING = "langgraphText"
"""The metadata key of an item's `_wording`."""
_PAGE = 500
"""The most items that are listed or ranked in one call. So many of the largest fit in a server's response."""
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class PulsememStore(BaseStore):
    """Long-term memory for a graph. A search's `query` is asked as a question, so no embeddings are needed."""

    def __init__(self, memory: AnyMemory) -> None:
        self._memory = blocking(memory)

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
        text, item = _text(op), {"namespace": op.namespace, "key": op.key, "value": dict(op.value)}
        metadata = {"langgraph": within, _WORDING: _wording(text), "item": item}
        fields: dict[str, Any] = {"text": text, "time": datetime.now(UTC), "metadata": metadata}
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
        """Rank the items that respond to the query. The others follow without a score, as in LangGraph's own store."""
        scores = self._scores(op)
        # An answer has only one of the items that share a text, so the items are listed by their texts.
        ranked = self._passing(op, metadata_in={_WORDING: list(scores)}) if scores else ()
        others = (each for each in self._passing(op) if _wording(each.text) not in scores)
        found = chain(sorted(ranked, key=lambda each: -scores.get(_wording(each.text), 0)), others)
        page = islice(found, op.offset, op.offset + op.limit)
        return [SearchItem(**_fields(each), score=scores.get(_wording(each.text))) for each in page]

    def _scores(self, op: SearchOp) -> dict[str, float]:
        """Return the scores of the texts that answer the query best, by their `_wording`."""
        if not (query := (op.query or "").strip()[: limits.TEXT_CHARACTERS]):
            return {}
        scopes = [_under(op.namespace_prefix)]
        if op.filter:
            ids, size = [each.id for each in self._passing(op)], limits.CALL_ITEMS
            scopes = [SentenceFilter(ids=ids[start : start + size]) for start in range(0, len(ids), size)]
        limit = min(max(op.offset + op.limit, 1), _PAGE)
        matches = (match for where in scopes for match in self._memory.ask(query, limit, where).matches)
        return {_wording(match.sentence.text): match.score for match in matches if match.sentence.text != _NO_TEXT}

    def _passing(self, op: SearchOp, **conditions: Any) -> Iterator[Sentence]:
        listed = self._listed(_under(op.namespace_prefix, **conditions))
        return (each for each in listed if _passes(_fields(each)["value"], op.filter or {}))

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        listed = self._listed(_under(tuple(takewhile(lambda label: label != "*", prefix))))
        held = {_fields(sentence)["namespace"] for sentence in listed}
        kept = (each for each in held if all(_meets(each, condition) for condition in conditions))
        return sorted({each[: op.max_depth] for each in kept})[op.offset : op.offset + op.limit]

    def _listed(self, where: SentenceFilter) -> Iterator[Sentence]:
        return every(partial(self._memory.sentences, where), _PAGE)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _wording(text: str) -> str:
    """Return a hash that is the same for the texts that an answer counts as copies."""
    return _digest(text.casefold().strip(" .!"))


def _id(namespace: tuple[str, ...], key: str) -> str:
    return "langgraph-" + _digest(json.dumps([namespace, key]))


def _under(prefix: tuple[str, ...], **conditions: Any) -> SentenceFilter:
    return SentenceFilter(metadata={"langgraph": json.dumps(prefix)}, **conditions)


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
