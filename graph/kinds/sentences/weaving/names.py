"""The Name nodes, and the ABOUT and MENTIONS links that lead to them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from .....dynamics.answering.name_index import LONGEST_CONTINUATION
from .....dynamics.answering.pronouns import referents
from ....engine.kind import Batch
from ....stores.tables import PairRow
from ..tables import ABOUT, MENTIONS, NAME, NameRow
from .next_links import NextLinks
from .parsed import Parsed, ParsedEpisodes, number_of

Spellings = defaultdict[int, Counter[str]]
"""By a name's number, how many episodes write it in each way."""


def plan_names(batch: Batch, changed: Sequence[Parsed], sign: int, parsed: ParsedEpisodes, chains: NextLinks) -> None:
    """Plan the names of episodes that are added, or with a negative sign removed. The chains have changed already."""
    spellings: Spellings = defaultdict(Counter)
    for each in (each for each in changed if each.spellings):
        count_spellings(spellings, each, sign)
    stored = batch.tx.get(NAME, batch.key, list(spellings))
    for row in stored:
        spellings[row.number].update(dict(zip(row.spellings, row.counts, strict=True)))
    if any(count < 0 for counts in spellings.values() for count in counts.values()):
        raise LookupError("Name nodes count too little; run `pulsemem repair`.")
    batch.edits.replace(NAME, stored, name_rows(spellings))

    # A sentence that begins with a pronoun can change its subject when one before it comes or goes.
    own = {each.serial for each in changed}
    sources = {each.source for each in changed}
    later = {serial for each in changed for serial in _following(each, chains, batch.woven)} - own
    parsed.load(later)
    relinked = [parsed[serial] for serial in sorted(later) if serial in parsed and parsed[serial].pronoun]
    relinked = [each for each in relinked if each.source in sources]
    linked = [*relinked, *changed] if sign > 0 else relinked
    earlier = {each.serial: _preceding(each, chains) for each in linked if each.pronoun}
    parsed.load(chain.from_iterable(earlier.values()))
    live = parsed if sign > 0 else {serial: each for serial, each in parsed.items() if serial not in own}
    links = [
        links_of(each, map(live.get, earlier.get(each.serial, ()))) for each in linked if each.spellings or each.pronoun
    ]
    for role, link in enumerate((ABOUT, MENTIONS)):
        old = batch.tx.find(link, batch.key, "source", [each.serial for each in relinked])
        batch.edits.replace(link, old, [pair for pairs in links for pair in pairs[role]])


def count_spellings(spellings: Spellings, parsed: Parsed, sign: int) -> None:
    for number, text in zip(parsed.about + parsed.mentions, parsed.spellings, strict=True):
        spellings[number][text] += sign


def name_rows(spellings: Mapping[int, Counter[str]]) -> Iterator[NameRow]:
    for number, counts in spellings.items():
        if used := sorted((+counts).items(), key=lambda item: (-item[1], item[0])):
            texts, times = map(list, zip(*used, strict=True))
            yield NameRow(number, texts[0], sum(times), texts, times)


def links_of(parsed: Parsed, preceding: Iterable[Parsed | None]) -> tuple[list[PairRow], ...]:
    """Return an episode's ABOUT links and its MENTIONS links, given the episodes before it, the nearest first."""
    about = {*parsed.about, *(_referents(parsed, preceding) if parsed.pronoun else ())}
    mentions = [PairRow(parsed.serial, number) for number in parsed.mentions if number not in about]
    return [PairRow(parsed.serial, number) for number in about], mentions


def _referents(parsed: Parsed, preceding: Iterable[Parsed | None]) -> list[int]:
    """Return whom an episode's pronoun stands for. A gap in the places may be a sentence that was forgotten."""
    for back, each in enumerate(preceding, 1):
        if each is None or each.source != parsed.source or each.place != parsed.place - back:
            break
        if (names := referents(each.episode, parsed.pronoun)) is not None:
            return [number_of(name.key) for name in names if name.proper]
    return []


def _preceding(parsed: Parsed, chains: NextLinks) -> Sequence[int]:
    """Episodes without a source follow one another if both their serials and their places do."""
    if (source := parsed.source) is None:
        return range(parsed.serial - 1, parsed.serial - 1 - LONGEST_CONTINUATION, -1)
    return chains.before(source, parsed.place, parsed.serial, LONGEST_CONTINUATION)


def _following(parsed: Parsed, chains: NextLinks, woven: int) -> Sequence[int]:
    if (source := parsed.source) is None:
        return range(parsed.serial + 1, min(parsed.serial + LONGEST_CONTINUATION, woven) + 1)
    return chains.after(source, parsed.place, parsed.serial, LONGEST_CONTINUATION)
