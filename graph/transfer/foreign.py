"""Importing from other memory products: the reference MCP memory server, and mem0."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson

from ..engine.split_write import split_rows
from ..errors import BadInputError, NotFoundError
from ..kinds.sentences.documents import now
from ..kinds.sentences.kind import SENTENCES
from ..kinds.sentences.types import SentenceInput
from ..memory import Memory
from ..validation import check_list, check_name, check_object, check_text, naming

_NO_OWNER = "default"
_MEM0_OWNERS = ("user_id", "agent_id", "run_id")
_MEM0_METADATA = (*_MEM0_OWNERS, "app_id", "role", "attributed_to", "categories", "expiration_date")
_UNKNOWN = "it is not from `pulsemem export`, the MCP memory server or mem0's get_all."

_Found = Iterator[tuple[str, SentenceInput]]
"""Sentences, each with the name of its memory."""


class ForeignFile:
    """The MCP memory server's `memory.jsonl`, or the result of mem0's `get_all` as JSON, read and checked whole."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        found: defaultdict[str, dict[str | None, SentenceInput]] = defaultdict(dict)
        try:
            with naming(f"Cannot import {self.path}"):
                for name, sentence in _read(self.path.read_text("utf-8-sig")):
                    found[name][sentence.id] = sentence
        except UnicodeDecodeError:
            raise BadInputError(f"Cannot import {self.path}: it is not UTF-8 text.") from None
        except OSError as error:
            raise NotFoundError(f"Cannot read {self.path}: {error.strerror}.") from None
        self.sentences = {name: list(by_id.values()) for name, by_id in found.items()}
        """By memory. Each of mem0's users has one, so that they stay apart."""
        self.names = list(found)


def import_sentences(memory: Memory, sentences: list[SentenceInput]) -> int:
    """Store the sentences whose ids are new, and update those with a later time. Return how many there were."""
    new, updated = [], 0
    for given in sentences:
        if (held := memory.sentence(str(given.id))) is None:
            new.append(given)
        elif given.time and held.time and given.time > held.time:
            memory.update_sentence(held.id, text=given.text, time=given.time, metadata=given.metadata)
            updated += 1
    done = 0
    for rows, _ in split_rows(SENTENCES, [each.to_row(now()) for each in new]) if new else ():
        memory.store_sentences(new[done : done + len(rows)])
        done += len(rows)
    return done + updated


def _read(text: str) -> _Found:
    if not text.strip():
        raise BadInputError("it is empty.")
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError:
        whole = None
    items = whole.get("results") if isinstance(whole, dict) else whole
    return _read_mem0(items) if isinstance(items, list) else _read_mcp(text)


def _read_mem0(items: list[Any]) -> _Found:
    found = []
    for at, item in enumerate(items):
        if not isinstance(item, dict) or "memory" not in item or "id" not in item:
            raise BadInputError(f"results[{at}] has no id or no memory." if at else _UNKNOWN)
        with naming(f"results[{at}]"):
            if not check_text("memory", item["memory"], blank=True).strip():
                continue
            metadata = {name: item[name] for name in _MEM0_METADATA if item.get(name)}
            metadata |= check_object("metadata", item.get("metadata") or {})
            sentence = SentenceInput(item["memory"], item["id"], speaker=item.get("actor_id"), time=_mem0_time(item))
            owner = next((item[name] for name in _MEM0_OWNERS if item.get(name)), _NO_OWNER)
            found.append((check_name("user_id", str(owner)), _checked(replace(sentence, metadata=metadata or None))))
    # Oldest first, since a tie between two answers goes to the one that was stored later.
    return iter(sorted(found, key=lambda each: each[1].time or datetime.min.replace(tzinfo=UTC)))


def _mem0_time(item: dict[str, Any]) -> datetime | None:
    if not (written := item.get("updated_at") or item.get("created_at")):
        return None
    try:
        time = datetime.fromisoformat(written)
    except (ValueError, TypeError):
        raise BadInputError(f"{written!r} is not a time.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _read_mcp(text: str) -> _Found:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for number, line in lines:
        try:
            item = orjson.loads(line)
            read = {"entity": _entity, "relation": _relation}[item["type"]]
        except (orjson.JSONDecodeError, LookupError, TypeError):
            cause = f"line {number:,} is neither an entity nor a relation."
            raise BadInputError(_UNKNOWN if number == lines[0][0] else cause) from None
        with naming(f"line {number:,}"):
            yield from ((_NO_OWNER, _checked(sentence)) for sentence in read(item))


def _entity(item: dict[str, Any]) -> Iterator[SentenceInput]:
    """Yield an entity's type and observations. These seldom name their entity, so its name is put before them."""
    name, kind = _spoken(item, "name"), _spoken(item, "entityType", blank=True)
    metadata = {"entity": item["name"], "entityType": item["entityType"]}
    observations = check_list("observations", item.get("observations") or [])
    for fact in (kind, *(check_text("An observation", each, blank=True).strip() for each in observations)):
        if fact:
            text = fact if fact.casefold().startswith(f"{name.casefold()} ") else f"{name}: {fact}"
            yield SentenceInput(text, _mcp_id(item["name"], fact), name, metadata=metadata)


def _relation(item: dict[str, Any]) -> Iterator[SentenceInput]:
    fields = ("from", "relationType", "to")
    start, verb, end = (_spoken(item, field) for field in fields)
    metadata = {field: item[field] for field in fields}
    yield SentenceInput(f"{start} {verb} {end}.", _mcp_id(*metadata.values()), start, metadata=metadata)


def _spoken(item: dict[str, Any], field: str, blank: bool = False) -> str:
    """Return a field as words. The server's own examples write names like `John_Smith` and `works_at`."""
    return check_text(field, item.get(field), blank=blank).replace("_", " ").strip()


def _mcp_id(*parts: str) -> str:
    return f"mcp-{blake2b(orjson.dumps(parts), digest_size=12).hexdigest()}"


def _checked(sentence: SentenceInput) -> SentenceInput:
    sentence.to_row("")
    return sentence
