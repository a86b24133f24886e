"""The chance that the first match is right: a logistic function of a few signs, each between 0 and 1.

`python -m benchmarks.confidence DATA_FOLDER --fit` fits the weights.
"""

import math
import re
from operator import mul
from typing import NamedTuple

import numpy as np

from .chains import Chains
from .charge import A_SPEAKER
from .language import FOREIGN_QUESTION_WORDS, SOFT_WORDS
from .link_index import FEW_PHRASES
from .other_person import may_mean_another
from .predicates import lacks_kind, lacks_measure, may_reword
from .ranking import Found
from .search import Search
from .shapes import Word, Words, read_stored, read_words
from .source_charge import SOURCE_SHARE
from .substitutes import has_substitute
from .terms import Kind
from .traits import IS_QUESTION, SAYS_LITTLE

LEAST_CONFIDENCE = 0.12
"""Below this, a memory says that it does not know."""

_SMALLEST_MEMORY = 200
"""Words are weighed as if a memory had this many more episodes, since in a tiny one every word looks common."""
_OTHER_FACT_SHARE = 0.1
"""The confidence in a plain fact about something else is multiplied by this, which keeps it below that limit."""
_ALIKE = 0.5
"""A word that is spelled like a cue holds it in full from this strength up."""
_LONGEST_FACT = 8
"""In phrases. In a longer sentence, two words side by side prove little."""
_MANY_MATCHES = 8
_TIED = 0.8
"""A match with this share of the best score is about as good."""
_ENGLISH = re.compile("[hHbsi]|^F[vW]|Fwv")
_NAMES = re.compile("[WV]+")
_NOUNS = re.compile(r"(?<=[ams])[wv]w?")


class Signs(NamedTuple):
    """What speaks for the first match, and against it. Shares are of the question's words, weighed by rarity."""

    constant: float
    charge: float
    """Its score, relative to that of an episode that holds the whole question."""
    rarity: float
    """Its score, relative to the drive of a few words that no other episode holds."""
    lead: float
    """How far it is ahead of the next match that is not of its chain, its rival or a neighbour that borrows from it."""
    source_lead: float
    """How far it is ahead of the best match from another source."""
    long_lead: float
    """How far it is ahead of the sixth such match, or 1 if there are only a few matches."""
    near: float
    """The share that it holds, or is lent by its neighbours."""
    unknown: float
    """The share of the question's drive that no episode holds."""
    plain_fact: float
    """Whether it is so short that each of its words counts."""
    fact_held: float
    """The share that it holds itself, if it is a plain fact."""
    only_name: float
    """Whether it holds nothing but the names of a question that asks something about them."""
    noun_missing: float
    """Whether nothing around it has a word that follows "the" or "my" in the question. In full for a plain fact."""
    name_missing: float
    """Whether nothing around it has one of the question's names or codes."""
    other_thing: float
    """Whether it has another word in the place of one that is asked, as "design budget" for "sales budget"."""
    other_fact: float
    """Whether it is plainly about something else, such as a short fact that lacks a name or is of another date."""
    other_speaker: float
    """Whether it is not by the speaker whom the question names."""
    same_date: float
    """Whether it is of the date that the question names."""
    kind_missing: float
    """Whether it has no time or number although the question asks for one."""
    says_little: float
    foreign: float
    """Whether the question word is of another language, whose inflections the stemmer does not join."""
    nearness: float
    """With meaning, the cosine of its vector and the question's."""
    reworded: float
    """Its nearness, times its lead and the share that neither it nor its source holds."""


# fmt: off
WEIGHTS = Signs(
    -8.35, 1.53, 3.3, 1.2, -0.21, 4.74, 2.49, -0.11, -0.47, 1.69, -0.8,
    -1.11, -0.81, -2.21, -1.12, -4.71, 1.83, -0.7, -3.29, 0.6, 0.0, 0.0,
)
WEIGHTS_WITH_MEANING = Signs(
    -9.54, 6.98, -0.52, 0.69, 0.33, 3.74, 1.65, 0.46, 0.04, 0.26, -0.11,
    -1.4, -1.08, -2.33, -1.84, -2.43, 2.12, -1.06, -2.99, 0.0, 1.82, 1.95,
)
# fmt: on


def confidence_in(search: Search, matches: list[Found], question: Words, chains: Chains | None) -> float:
    weights = WEIGHTS_WITH_MEANING if search.meanings[matches[0].part] else WEIGHTS
    signs = read_signs(search, matches, question)
    chance = 1 / (1 + math.exp(-sum(map(mul, weights, signs))))
    is_other = signs.other_fact or (signs.plain_fact and _says_something_else(search, matches, question, chains, signs))
    return chance * _OTHER_FACT_SHARE if is_other else chance


def read_signs(search: Search, matches: list[Found], question: Words) -> Signs:
    best, stimulus = matches[0], search.stimulus
    meaning, gains, charged = search.meanings[best.part], best.gains, best.charged()
    held, near, around, lacking = _shares(search, best, charged)
    phrases = search.indexes[best.part].links.phrases.item(best.slot)
    plain_fact, foreign = phrases <= FEW_PHRASES, _is_foreign(question)
    only_name = noun_missing = name_missing = False
    if lacking:
        # Other languages may capitalise every noun.
        is_english = not foreign and _ENGLISH.search(question.shape) is not None
        name_missing = Kind.CODE in [kind for _, kind in lacking] or (is_english and _lacks_name(question, lacking))
        names = {word.key for word in question.words[1:] if word.letter in "WV"}
        only_name = names.issuperset([cue.word.removesuffix("'s") for cue in search.cues_in(best.held)])
        if not best.chain and _lacks_noun(question, lacking):
            noun_missing = 1 if plain_fact else 1 - around
    other_thing = (
        (held < 1 or plain_fact)
        and phrases <= _LONGEST_FACT
        and not best.chain
        and _is_of_other_thing(search, best, question)
    )
    speakers = stimulus.speaker_end > stimulus.topic_end
    other_speaker = speakers and not gains & A_SPEAKER and not best.chain
    dates = sum(map(bool, charged[stimulus.speaker_end : stimulus.label_end]))
    other_date = dates < search.least_dates and not best.lasting
    unrelated = only_name and len(lacking) > 1 and not meaning
    other_fact = plain_fact and (other_thing or name_missing or unrelated or (other_date and _is_dated(search, best)))
    other_fact |= bool(noun_missing and not meaning and around < 0.5 and len(search.content) <= 2 and not speakers)
    other_fact |= other_date and not search.content
    lead, source_lead, long_lead = _leads(search, matches)
    nearness = meaning.trust * max(meaning.nearness.item(best.slot), 0) if meaning else 0.0
    return Signs(
        1.0,
        math.tanh(best.score / search.full_charge(best.part)),
        math.tanh(best.score / (4 * stimulus.unseen)),
        lead * around,
        source_lead * around,
        long_lead,
        near,
        stimulus.missing / (stimulus.ideal or 1),
        plain_fact,
        held * plain_fact,
        only_name,
        noun_missing,
        name_missing,
        other_thing,
        other_fact,
        other_speaker * (0.5 if other_speaker and search.is_named(best) else 1),
        bool(search.dates) and not other_date,
        bool(stimulus.wanted and not gains & stimulus.wanted and not best.chain),
        bool(gains & SAYS_LITTLE),
        foreign,
        nearness,
        lead * (1 - around) * nearness * 2,
    )


def _shares(search: Search, best: Found, charged: list[float]) -> tuple[float, float, float, list[tuple[str, str]]]:
    """Return the shares of the question that a match holds: itself, with its neighbours, and with its whole source.

    Return also the word and the kind of each term that none of those holds.
    """
    stimulus, repeats = search.stimulus, best.repeats()
    cues, size = stimulus.cues, search.statistics.episodes + _SMALLEST_MEMORY
    places = {cue.key: at for at, cue in enumerate(cues[: stimulus.topic_end])}
    total = held = near = around = 0.0
    lacking: list[tuple[str, str]] = []
    for key, kind, word in search.content:
        here = beside = in_source = fan_out = 0
        if (at := places.get(key)) is not None:
            cue = cues[at]
            here = math.sqrt(repeats[at]) / _ALIKE or best.held >> at & 1
            if here >= 1:
                here = beside = in_source = 1
            else:
                beside = max(here, min(charged[at] / cue.drive, 1))
                in_source = max(beside, min(charged[len(cues) + at] / (SOURCE_SHARE * cue.drive), 1))
            fan_out = cue.fan_out
        if here or word not in SOFT_WORDS:
            weight = math.log(size / (fan_out + 1)) / (4 if kind == Kind.FRAGMENT else 1)
            total, held = total + weight, held + weight * here
            near, around = near + weight * beside, around + weight * in_source
            if not in_source:
                lacking.append((word, kind))
    return (held / total, near / total, around / total, lacking) if total else (1, 1, 1, lacking)


def _lacks_name(question: Words, lacking: list[tuple[str, str]]) -> bool:
    absent = {word.removesuffix("'s") for word, _ in lacking}
    names = [question.words[run.start() : run.end()] for run in _NAMES.finditer(question.shape, 1)]
    return any(absent.issuperset([word.key for word in name]) and not _is_abbreviation(name) for name in names)


def _lacks_noun(question: Words, lacking: list[tuple[str, str]]) -> bool:
    nouns = {word.key for run in _NOUNS.finditer(question.shape) for word in question.words[run.start() : run.end()]}
    return not nouns.isdisjoint([word for word, _ in lacking])


def _says_something_else(
    search: Search, matches: list[Found], question: Words, chains: Chains | None, signs: Signs
) -> bool:
    """Return whether a plain fact is about whom the question names, but what it asks is in no sentence of the match."""
    best = matches[0]
    index = search.indexes[best.part]
    if signs.foreign or not _ENGLISH.search(question.shape) or index.links.titled[best.slot]:
        return False
    sentence = _words_of(search, best)
    if lacks_kind(question, sentence, bool(signs.kind_missing)) or (chains and chains.passes_unasked_fact(best)):
        return True
    if not chains or not chains.is_blind(best):
        return False
    # A reply need not repeat the words of the question before it.
    previous, held = index.sources.beside(best.slot)[0], best.held
    if previous >= 0 and index.table.traits.item(previous) & IS_QUESTION:
        held |= search.held(best.part, [previous])[0][0]
    lacking = {word for _, _, word in search.content} - {cue.word for cue in search.cues_in(held)}
    if lacks_measure(question, sentence, lacking):
        return True
    if not (lacking := lacking - SOFT_WORDS) or signs.near == 1 or chains.is_near_in_meaning(best):
        return False
    if not may_reword(question, sentence, lacking, chains.joins_facts):
        return True
    # Words alone cannot tell which of two such sentences gives the colour of a car, and which its make.
    others = (each for each in matches[1:3] if not each.outranked and each.score > _TIED * best.score)
    return not (chains.joins_facts or search.meanings[best.part]) and any(
        chains.is_blind(each) and may_reword(question, _words_of(search, each), lacking, False) for each in others
    )


def _is_foreign(question: Words) -> bool:
    openers = [word.text.lower() for word in question.words[:3] if word.letter in "fF"]
    return not FOREIGN_QUESTION_WORDS.isdisjoint(openers)


def _words_of(search: Search, match: Found) -> Words:
    return read_stored(search.indexes[match.part].timeline.stated(match.slot).text)


def _is_dated(search: Search, best: Found) -> bool:
    """Return whether a match has a time, and does not itself have the words of the question's date."""
    date_words = best.held & search.date_cues
    return not date_words and search.indexes[best.part].table.episode(best.slot).time is not None


def _leads(search: Search, matches: list[Found]) -> tuple[float, float, float]:
    best = matches[0]
    sources = search.indexes[best.part].sources
    _, previous, second_previous, following, second_following = sources.around(np.array([best.slot]))[0].tolist()
    related = {(best.part, previous), (best.part, following), *[step[:2] for step in best.chain]}
    others = [each for each in matches[1:11] if not each.outranked and (each.part, each.slot) not in related]
    are_many = len(others) >= _MANY_MATCHES
    # A match that has only borrowed the words of the question has none to lend to its second neighbours.
    if best.held & search.content_cues or not search.content_cues:
        borrowers = (best.part, second_previous), (best.part, second_following)
        others = [each for each in others if each.node not in borrowers]
    source_of = sources.of_slot.item
    source = source_of(best.slot)
    elsewhere = next((each for each in others if each.part != best.part or source_of(each.slot) != source), None)
    second, sixth = others[0].score if others else 0, others[5].score if are_many else 0
    return 1 - second / best.score, 1 - (elsewhere.score if elsewhere else sixth) / best.score, 1 - sixth / best.score


def _is_of_other_thing(search: Search, best: Found, question: Words) -> bool:
    if may_mean_another(search, best, question):
        return True
    episode = search.indexes[best.part].table.episode(best.slot)
    sentence = read_stored(episode.text)
    speaker = "" if sentence.shape.startswith(("Wv", "Ws")) else episode.speaker or ""  # "Kim works" is not of Bob.
    cues = search.cues_in(best.held)  # A key may be of another written form than its word.
    said = read_words(" ".join([speaker, episode.heading, *[cue.word for cue in cues]]))
    known = {word.stem for word in said.words}.union([cue.key for cue in cues])
    return has_substitute(question, sentence, known)


def _is_abbreviation(name: list[Word]) -> bool:
    """Return whether a name is like "ID" or "CEO", which a sentence may well spell out."""
    return len(name) == 1 and name[0].text.isupper() and len(name[0].text) <= 3
