"""Asking one memory, or several as if they were one."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import Any

from ....dynamics.answering import Found, Meaning, Memo, Part, answer_questions, cosine, trust_in
from ... import limits
from ...engine.gateway import Gateway
from ...engine.loading import Snapshot
from ...stores.backend import PAGE
from ...validation import check_count
from ..encoder import encoder_of, fingerprint_of
from .context import NEIGHBOURS, Excerpt, context_of, passage_of
from .kind import SENTENCES
from .selection import Selection
from .tables import EPISODE
from .types import Answer, ChainLink, Match, Sentence
from .vectors import encoded_up_to
from .view import SentenceView

_Reader = tuple[str, Callable[[list[int]], list[tuple[Any, ...]]]]
"""A memory's name, and its view's `fields`."""


def ask(
    gateway: Gateway,
    names: set[str],
    questions: Sequence[str],
    limit: int,
    selection: Selection,
    per_source: int | None,
    hops: int,
    now: datetime,
) -> list[Answer]:
    """Answer each question from the sentences of all these memories that pass the filter."""
    # Always in one order, since each view is lent to one thread at a time.
    gateways = [gateway] if len(names) == 1 else [gateway.to(name) for name in sorted(names)]
    passage = partial(_passage, gateway, selection)
    with ExitStack() as stack:
        snapshots = [stack.enter_context(each.snapshot(SENTENCES)) for each in gateways]
        parts = [
            Part(
                seen.view.index,
                seen.view.answering(selection),
                _understanding(each, seen),
                partial(seen.view.answering, selection, superseded_too=True),
            )
            for each, seen in zip(gateways, snapshots, strict=True)
        ]
        rankings = answer_questions(parts, questions, limit, per_source=per_source, hops=hops, today=now.date())
        readers = [(each.name, seen.view.fields) for each, seen in zip(gateways, snapshots, strict=True)]
        context = partial(_context, gateway, selection)
        return [
            Answer(_matches(found, readers, passage), confidence, unknown_words, context)
            for found, unknown_words, confidence in rankings
        ]


def _matches(
    ranked: list[Found], readers: Sequence[_Reader], passage: Callable[[Sentence, int, int], str]
) -> list[Match]:
    def sentence(part: int, slot: int) -> Sentence:
        memory, fields = readers[part]
        return Sentence.from_row(memory, fields([slot])[0])

    if len(readers) == 1:
        memory, fields = readers[0]
        sentences = [Sentence.from_row(memory, row) for row in fields([found.slot for found in ranked])]
    else:
        sentences = [sentence(*found.node) for found in ranked]
    return [
        Match(
            own,
            found.score,
            [ChainLink(sentence(part, slot), name) for part, slot, name in found.chain] if found.chain else [],
            found.replaced_by and sentence(*found.replaced_by),
            found,
            passage,
        )
        for found, own in zip(ranked, sentences, strict=True)
    ]


def _understanding(gateway: Gateway, seen: Snapshot[SentenceView]) -> Callable[[str], Meaning | None] | None:
    """Return how a memory finds a question's meaning, if it does, having read the vectors that were filled in."""
    if seen.head is None or (identity := seen.settings.encoder) is None:
        return None
    view, key, encoder, ours = seen.view, seen.head.key, encoder_of(identity), fingerprint_of(identity)
    lacking = view.without_vectors(ours, encoded_up_to(seen.head.mark(SENTENCES.name), identity))
    for start in range(0, len(lacking), PAGE):
        serials = lacking[start : start + PAGE]
        view.take_vectors(gateway.read(lambda tx, serials=serials: tx.get(EPISODE, key, serials)))
    live = view.live()

    def understand(question: str) -> Meaning | None:
        trust = trust_in(question, encoder.familiarity(question))
        if not trust or ours not in view.vectors:
            return None
        nearness = view.vectors[ours].nearness(encoder.encode(question), live)
        return Meaning(nearness, trust, partial(_compare, identity)) if nearness else None

    return understand


def _compare(identity: str, first: str, second: str) -> float:
    vector = _VECTORS.function()
    return cosine(vector(identity, first), vector(identity, second))


_VECTORS = Memo(lambda identity, text: encoder_of(identity).encode(text), entries=2048, entry_bytes=700)


def _passage(gateway: Gateway, selection: Selection, sentence: Sentence, before: int, after: int) -> str:
    check_count("before", before, least=0)
    check_count("after", after, least=0)
    with gateway.to(sentence.memory).snapshot(SENTENCES) as seen:
        view = seen.view
        if (slot := view.slot_of(sentence.id)) is None:
            return sentence.text
        slots = view.index.sources.stretch(slot, before, after, view.answering(selection))
        return passage_of(list(map(view.at, slots)))


def _context(gateway: Gateway, selection: Selection, matches: Sequence[Match], most: int) -> str:
    """Write each match with its chain and what replaced it, and then their neighbours, as far as there is room."""
    check_count("maxCharacters", most, limits.CALL_CHARACTERS)
    cores = [
        [*(link.sentence for link in match.chain), *filter(None, [match.replaced_by]), match.sentence]
        for match in matches
    ]
    replaced = {(match.sentence.memory, match.sentence.id) for match in matches if match.replaced_by}
    itself: dict[tuple[str, str], Excerpt] = {}
    around: dict[tuple[str, str], list[Excerpt]] = {}
    for name in sorted({sentence.memory for core in cores for sentence in core}):
        with gateway.to(name).snapshot(SENTENCES) as seen, seen.view.index.memos:
            view = seen.view
            allowed, index = view.answering(selection), view.index
            # A question about the past may have been answered with a sentence that a key hides.
            quotable = view.answering(selection, superseded_too=True)
            for key in {(name, each.id) for core in cores for each in core if each.memory == name}:
                # A sentence may have been forgotten or changed since the question was asked.
                if (slot := view.slot_of(key[1])) is None or (quotable is not None and not quotable[slot]):
                    continue
                around[key] = []
                for each in index.sources.stretch(slot, *NEIGHBOURS, allowed):
                    row, previous = view.at(each), index.sources.preceding(each)
                    stale = (name, row.id) in replaced or index.timeline.is_replaced_whole(each, allowed)
                    before = None if previous is None or previous < 0 else index.table.place.item(previous)
                    around[key].append(excerpt := Excerpt(name, row, before, stale or row.superseded))
                    if each == slot:
                        itself[key] = excerpt
    keys = [[key for each in core if (key := (each.memory, each.id)) in itself] for core in cores]
    groups = [[itself[key] for key in core] for core in keys if core]
    neighbours = [[excerpt] for core in keys if core for excerpt in around[core[-1]]]
    # The first match's neighbours come before the other matches, since a reply means little without its question.
    first = len(around[keys[0][-1]]) if keys and keys[0] else 0
    return context_of([*groups[:1], *neighbours[:first], *groups[1:], *neighbours[first:]], most)
