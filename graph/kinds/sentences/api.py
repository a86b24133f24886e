"""The Python API for sentences."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from enum import Enum
from functools import partial
from typing import Any

from ....dynamics.answering import MOST_HOPS
from ... import limits
from ...engine.catalog import Page
from ...engine.gateway import MemoryHandle
from ...engine.items import forget_ids, forget_selected, revise_item, share_of_call
from ...engine.pending_commit import PendingCommit
from ...errors import BadInputError, TooLargeError
from ...validation import check_count, check_ids, check_list, check_member, check_name, check_text, check_time, naming
from .asking import ask
from .documents import document_rows
from .documents import now as storing_time
from .kind import SENTENCES
from .revising import add_sentences, replace_source
from .selection import read_filter
from .tables import EpisodeRow
from .types import Answer, Sentence, SentenceFilter, SentenceInput, Source, TextFormat, stored_field
from .vectors import Encode, write_encoded

_TEXT_ID_CHARACTERS = 240
"""Leaves room in a sentence's id for its number."""


class Keep(Enum):
    """The default of an update's arguments: leave the field as it is."""

    KEEP = "keep"


class SentenceApi(MemoryHandle):
    """Storing, finding and asking about sentences."""

    def store_sentence(self, text: str, **fields: Any) -> Sentence:
        """Store one sentence as it is, with any of the other fields of `SentenceInput`."""
        return self._store([SentenceInput(text, **fields).to_row(storing_time())])[0]

    def store_sentences(self, sentences: Iterable[str | SentenceInput]) -> list[Sentence]:
        """Store all of the sentences, or none. They can be asked about as soon as this returns."""
        rows, stored_at = [], storing_time()
        for position, given in enumerate(check_list("sentences", sentences)):
            with naming(f"sentences[{position}]"):
                rows.append((given if isinstance(given, SentenceInput) else SentenceInput(given)).to_row(stored_at))
        return self._store(rows)

    def store_text(
        self,
        text: str,
        *,
        format: TextFormat | str = TextFormat.PLAIN,
        replace: bool = False,
        id: str | None = None,
        source: str | None = None,
        speaker: str | None = None,
        time: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[Sentence]:
        """Split a document into sentences and store them in order, all or none.

        With `replace` they take the place of what the source held, and the same document again changes nothing.
        With an `id` they get the ids `id-1`, `id-2` and so on, which makes the call safe to repeat.
        """
        if replace and source is None:
            raise BadInputError("replace needs a source, whose sentences the text takes the place of.")
        if id is not None and replace:
            raise BadInputError("Give id or replace, not both: replacing a source is safe to repeat as it is.")
        check_text("text", text, limits.CALL_CHARACTERS)
        rows = document_rows(
            text,
            check_member("format", format, TextFormat),
            source=source,
            speaker=speaker,
            time=time,
            metadata=metadata,
        )
        if id is not None:
            check_text("id", id, _TEXT_ID_CHARACTERS)
            rows = [row._replace(id=f"{id}-{number}") for number, row in enumerate(rows, 1)]
        return self._store(rows, replace)

    def update_sentence(
        self,
        id: str,
        *,
        text: str | Keep = Keep.KEEP,
        source: str | Keep | None = Keep.KEEP,
        speaker: str | Keep | None = Keep.KEEP,
        time: datetime | Keep | None = Keep.KEEP,
        metadata: Mapping[str, Any] | Keep | None = Keep.KEEP,
    ) -> Sentence:
        """Change a sentence, which keeps its id and its place. None clears a field; metadata is replaced whole."""
        check_name("id", id)
        given = {"text": text, "source": source, "speaker": speaker, "time": time, "metadata": metadata}
        changes = dict(stored_field(name, value) for name, value in given.items() if value is not Keep.KEEP)

        def plan(pending: PendingCommit, encode: Encode) -> EpisodeRow:
            def revise(row: EpisodeRow) -> EpisodeRow:
                revised = row._replace(**changes)
                if revised.name == row.name:
                    return revised
                return encode(pending, [revised._replace(markup=None, encoder=None, vector=None)])[0]

            return revise_item(pending, SENTENCES, id, revise)

        return Sentence.from_row(self.name, write_encoded(self._gateway, plan))

    def forget_sentences(self, ids: Sequence[str] | None = None, where: SentenceFilter | None = None) -> int:
        """Forget the sentences that have one of the ids and pass the filter. Return how many there were."""
        selection = read_filter(where)
        if ids is not None:
            chosen = check_ids("ids", ids)
            if selection.is_empty:
                return forget_ids(self._gateway, SENTENCES, chosen)
            selection = selection._replace(ids=chosen if selection.ids is None else [*{*chosen} & {*selection.ids}])
        if selection.is_empty:
            raise BadInputError("Give ids or a filter that is not empty; to forget everything, delete the memory.")
        return forget_selected(self._gateway, SENTENCES, lambda view: view.select(selection))

    def sentence(self, id: str) -> Sentence | None:
        """Return the sentence with this id, if there is one."""
        check_name("id", id)
        with self._gateway.snapshot(SENTENCES) as seen:
            row = seen.view.with_id(id)
        return None if row is None else Sentence.from_row(self.name, row)

    def sentences(
        self,
        where: SentenceFilter | None = None,
        *,
        newest_first: bool = False,
        first: int = 50,
        after: str | None = None,
    ) -> Page[Sentence]:
        """List sentences in the order stored."""
        selection = read_filter(where)
        with self._gateway.snapshot(SENTENCES) as seen:
            page = seen.view.page(seen.view.select(selection), first, after, newest_first)
        return Page([Sentence.from_row(self.name, row) for row in page.items], page.total, page.next)

    def sources(self, first: int = 50, after: str | None = None) -> Page[Source]:
        """List the sources that hold a sentence, in the order stored."""
        with self._gateway.snapshot(SENTENCES) as seen:
            return seen.view.sources(first, after)

    def ask(
        self,
        question: str,
        limit: int = 10,
        where: SentenceFilter | None = None,
        *,
        also: Iterable[str] = (),
        per_source: int | None = None,
        hops: int = MOST_HOPS,
        now: datetime | None = None,
    ) -> Answer:
        """Return the stored sentences that answer a question, best first. A tie goes to the newer.

        `also` names more memories to ask as if all were one. `per_source` caps the matches of one source.
        `hops` is the most sentences in a chain. `now` is the time from which "yesterday" in the question counts.
        """
        return self._ask([check_text("question", question)], limit, where, also, per_source, hops, now)[0]

    def ask_questions(
        self,
        questions: Iterable[str],
        limit: int = 10,
        where: SentenceFilter | None = None,
        *,
        also: Iterable[str] = (),
        per_source: int | None = None,
        hops: int = MOST_HOPS,
        now: datetime | None = None,
    ) -> list[Answer]:
        """Return what `ask` gives for each question, in their order and all from one state of the memory."""
        listed = check_list("questions", questions, limits.QUESTIONS)
        checked = [check_text(f"questions[{position}]", question) for position, question in enumerate(listed)]
        if (length := sum(map(len, checked))) > limits.QUESTIONS_CHARACTERS:
            raise TooLargeError(
                f"questions have {length:,} characters in all; the limit is {limits.QUESTIONS_CHARACTERS:,}."
            )
        return self._ask(checked, limit, where, also, per_source, hops, now)

    def _ask(
        self,
        questions: list[str],
        limit: int,
        where: SentenceFilter | None,
        also: Iterable[str],
        per_source: int | None,
        hops: int,
        now: datetime | None,
    ) -> list[Answer]:
        limit, hops = check_count("limit", limit), check_count("hops", hops, MOST_HOPS)
        if (matches := len(questions) * limit) > limits.QUESTIONS_MATCHES:
            raise TooLargeError(
                f"The number of questions times limit is {matches:,}; the limit is {limits.QUESTIONS_MATCHES:,}."
            )
        now = datetime.now(UTC) if now is None else check_time("now", now)
        if per_source is not None:
            check_count("perSource", per_source)
        others = [check_name("A name in also", name) for name in check_list("also", also, limits.ALSO)] if also else ()
        return ask(self._gateway, {self.name, *others}, questions, limit, read_filter(where), per_source, hops, now)

    def _store(self, rows: list[EpisodeRow], replace: bool = False) -> list[Sentence]:
        plan = partial(replace_source if replace else add_sentences, rows)
        stored = write_encoded(self._gateway, plan, share_of_call("sentences", rows))
        return [Sentence.from_row(self.name, row) for row in stored]
