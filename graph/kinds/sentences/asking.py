"""Asking one memory, or several as if they were one."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial

from ....dynamics.answering import EpisodeIndex, Meaning, trust_in
from ...engine.gateway import Gateway
from ...engine.loading import Snapshot
from ...stores.backend import PAGE
from ...validation import check_count
from .kind import SENTENCES
from .selection import Selection
from .tables import EPISODE
from .types import Answer, Match, Sentence
from .vectors import encoded_up_to, encoder_of, fingerprint_of
from .view import SentenceView


def ask(
    gateway: Gateway, names: set[str], question: str, limit: int, selection: Selection, per_source: int | None
) -> Answer:
    """Rank each memory's sentences on the statistics of all, and merge the rankings."""
    if len(names) == 1:
        with gateway.snapshot(SENTENCES) as seen:
            return _answer(gateway, seen, (), question, limit, selection, per_source)
    with ExitStack() as stack:
        # Always in one order, since each view is lent to one thread at a time.
        snapshots = {name: stack.enter_context(gateway.to(name).snapshot(SENTENCES)) for name in sorted(names)}
        answers = []
        for name, seen in snapshots.items():
            beside = [other.view.index for other in snapshots.values() if other is not seen]
            answers.append(_answer(gateway.to(name), seen, beside, question, limit, selection, per_source))
    # Merged, not sorted: within a memory a tie goes to the later place, which an edit can part from the later time.
    matches = list(heapq.merge(*(answer.matches for answer in answers), key=_merit, reverse=True))[:limit]
    winner = next((answer for answer in answers if matches and answer.best is matches[0]), answers[0])
    return Answer(matches, winner.confidence, winner.unknown_words)


def _answer(
    gateway: Gateway,
    seen: Snapshot[SentenceView],
    beside: Sequence[EpisodeIndex],
    question: str,
    limit: int,
    selection: Selection,
    per_source: int | None,
) -> Answer:
    view, understand, passage = seen.view, _understanding(gateway, seen), partial(_passage, gateway, selection)
    allowed = view.answering(selection)
    ranking = view.index.ask(question, limit, allowed, per_source=per_source, beside=beside, understand=understand)
    matches = [
        Match(Sentence.from_row(gateway.name, view.at(slot)), ranking.scores[rank], ranking, rank, passage)
        for rank, slot in enumerate(ranking.slots)
    ]
    return Answer(matches, ranking.confidence, ranking.unknown_words)


def _merit(match: Match) -> tuple[float, datetime]:
    return match.score, match.sentence.stored_at


def _understanding(gateway: Gateway, seen: Snapshot[SentenceView]) -> Callable[[str], Meaning | None] | None:
    """Return how a memory finds a question's meaning, if it does, having read the vectors that were filled in."""
    if seen.head is None or (identity := seen.settings.encoder) is None:
        return None
    view, key, encoder, ours = seen.view, seen.head.key, encoder_of(identity), fingerprint_of(identity)
    lacking = view.without_vectors(ours, encoded_up_to(seen.head.mark(SENTENCES.name), identity))
    for start in range(0, len(lacking), PAGE):
        serials = lacking[start : start + PAGE]
        view.take_vectors(gateway.read(lambda tx, serials=serials: tx.get(EPISODE, key, serials)))

    def understand(question: str) -> Meaning | None:
        trust = trust_in(question, encoder.familiarity(question))
        if not trust or ours not in view.vectors:
            return None
        nearness = view.vectors[ours].nearness(encoder.encode(question), view.live())
        # Only a process that once held the forgotten vectors gets here with none, and must answer as the others do.
        return Meaning(nearness, trust) if nearness.any() else None

    return understand


def _passage(gateway: Gateway, selection: Selection, sentence: Sentence, before: int, after: int) -> str:
    check_count("before", before, least=0)
    check_count("after", after, least=0)
    with gateway.snapshot(SENTENCES) as seen:
        return seen.view.passage(sentence.id, before, after, selection) or sentence.text
