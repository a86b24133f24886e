"""The Python API for sentences."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from enum import Enum
from typing import Any

from .. import limits
from ..catalog import Page
from ..engine import Handle
from ..errors import BadInputError
from ..items import add_items, forget_ids, forget_selected, revise_item, share_of_call
from ..validation import check_count, check_ids, check_list, check_name, check_text, comparable, naming
from .kind import SENTENCES
from .prose import split_prose
from .selection import read_filter
from .tables import EpisodeRow
from .types import Answer, Match, Sentence, SentenceFilter, SentenceInput, stored_field


class Keep(Enum):
    """The default of an update's arguments: leave the field as it is."""

    KEEP = "keep"


class SentenceApi(Handle):
    """Storing, finding and asking about sentences."""

    def store_sentence(self, text: str, **fields: Any) -> Sentence:
        """Store one sentence as it is, with any of the other fields of `SentenceInput`."""
        return self._store([SentenceInput(text, **fields).to_row(_now())])[0]

    def store_sentences(self, sentences: Iterable[str | SentenceInput]) -> list[Sentence]:
        """Store all of the sentences, or none. They can be asked about as soon as this returns."""
        rows, now = [], _now()
        for position, given in enumerate(check_list("sentences", sentences)):
            with naming(f"sentences[{position}]"):
                rows.append((given if isinstance(given, SentenceInput) else SentenceInput(given)).to_row(now))
        return self._store(rows)

    def store_text(
        self,
        text: str,
        *,
        source: str | None = None,
        speaker: str | None = None,
        time: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[Sentence]:
        """Split a document into sentences and store them in order, all or none."""
        sentences = check_list("The text's sentences", split_prose(check_text("text", text, limits.CALL_CHARACTERS)))
        if not sentences:
            raise BadInputError("text holds no words.")
        first = SentenceInput(sentences[0], source=source, speaker=speaker, time=time, metadata=metadata).to_row(_now())
        return self._store([first._replace(name=sentence) for sentence in sentences])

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

        def revise(row: EpisodeRow) -> EpisodeRow:
            return row._replace(**changes)

        row = self._engine.journal.write(self.name, lambda draft: revise_item(draft, SENTENCES, id, revise))
        return Sentence.from_row(self.name, row)

    def forget_sentences(self, ids: Sequence[str] | None = None, where: SentenceFilter | None = None) -> int:
        """Forget the sentences that have one of the ids and pass the filter. Return how many there were."""
        selection = read_filter(where)
        if ids is not None:
            chosen = check_ids("ids", ids)
            if selection.is_empty:
                return forget_ids(self._engine, self.name, SENTENCES, chosen)
            selection = selection._replace(ids=chosen if selection.ids is None else [*{*chosen} & {*selection.ids}])
        if selection.is_empty:
            raise BadInputError("Give ids or a filter that is not empty; to forget everything, delete the memory.")
        return forget_selected(self._engine, self.name, SENTENCES, lambda view: view.select(selection))

    def sentence(self, id: str) -> Sentence | None:
        """Return the sentence with this id, if there is one."""
        check_name("id", id)
        with self._engine.loader.reading(self.name, SENTENCES) as seen:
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
        with self._engine.loader.reading(self.name, SENTENCES) as seen:
            page: Page[Any] = seen.view.page(seen.view.select(selection), first, after, newest_first)
        return replace(page, items=[Sentence.from_row(self.name, row) for row in page.items])

    def ask(self, question: str, limit: int = 10, where: SentenceFilter | None = None) -> Answer:
        """Return the stored sentences that answer a question, best first. A tie goes to the newer."""
        check_text("question", question)
        check_count("limit", limit)
        selection = read_filter(where)
        with self._engine.loader.reading(self.name, SENTENCES) as seen:
            ranking = seen.view.index.ask(question, limit, None if selection.is_empty else seen.view.select(selection))
            rows = [seen.view.at(slot) for slot in ranking.slots]
        matches = [
            Match(Sentence.from_row(self.name, row), score, ranking, rank)
            for rank, (row, score) in enumerate(zip(rows, ranking.scores, strict=True))
        ]
        return Answer(matches, ranking.confidence, ranking.unknown_words)

    def _store(self, rows: list[EpisodeRow]) -> list[Sentence]:
        share = share_of_call("sentences", rows)
        stored = self._engine.journal.write(self.name, lambda draft: add_items(draft, SENTENCES, rows, _content), share)
        return [Sentence.from_row(self.name, row) for row in stored]


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _content(row: EpisodeRow) -> Hashable:
    """What must be the same for a write under a used id to be a repeat."""
    time = row.time and datetime.fromisoformat(row.time)
    return row.name, row.source, row.speaker, time, row.metadata and comparable(json.loads(row.metadata))
