"""What makes two sentences rivals: they say the same thing with another value, or one denies the other.

The stored graph links rivals and `check` recounts them, so the format's version covers this module's results.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .change_phrases import simplify
from .episodes import Episode
from .language import ADDITION_MARKERS, BASE_FORMS, CALLED_OFF, CHANGE_MARKERS, HEDGES
from .memos import Memo
from .names import NAME
from .shapes import Word, Words, read_words

LONGEST_TURN = 28
"""In words. A longer text says too much to be replaced as a whole."""
_MOST_CHARACTERS = 400
NEAREST_RIVALS = 32
"""A sentence is compared with this many of the next on each of its topics."""

_SUBJECT = (
    # Whatever stands before "is" or a verb of change; or else "I", a name or a noun, with the word after it.
    r"(?P<whole>(?:[aAmM]?z?[WVTDwvd]|[FRJ](?=[WV]))[A-HJ-Zwvdajrfsz,&]{0,20}?(?:(?<=[WV][WV])I|I(?=j)[jWV]+?)?)(?=[zx]*h?[zx]*[bc])"
    r"|(?P<person>[iI])(?:[zxh]*(?=c)|[zxh]*b[zx]*|[zxh]*[wv]|[zx]*h)"
    rf"|(?P<named>(?:[aA]|[mM]w{{0,2}},?)?{NAME}|[aAmM]?[wv])(?:s?[zxh]*[wv]|[zx]*h)"
)
_CLAUSE = re.compile(
    rf"(?:^|(?<=[.?]))(?P<opening>(?:[zZtT,&]|X(?=[z,])|[rR]aw,|[WV][wv]{{0,2}}(?=,[iImMa]))*)(?P<topic>{_SUBJECT})"
    r"(?:[^.?WVjA,]?[WVjA,]*+){0,12}+(?:\.|$)"
)
_PREDICATE = re.compile(r"[bhc]*")
VALUE = re.compile(rf"(?P<day>(?:dj?)?[tT]d?)|(?P<number>[dD]+)|(?P<name>{NAME})|(?P<noun>[wv]{{1,3}}(?![wv]))")
_LEADS_TO_VALUE = re.compile(r"[arjfm]*")
_SCHEDULED = re.compile("r?[tTdD]")
_LEADS_TO_NAME = re.compile("r[WV]")
_CAPITAL_AFTER_WORD = re.compile(r"[a-z][^\w.!?]+[^\W\da-z]")
_SEVERAL_CLAUSES = re.compile(r"\w{3}[.!?;] ")
_UNINFLECTED_PASTS = ("read", "put", "cut", "set", "hit", "let", "shut")
_ADDING = ADDITION_MARKERS | HEDGES
_SAME_EVERYWHERE = re.compile(r"^[iImM]|^W(?!$)|.[WV]")
_SPEECH = re.compile(r"""[,.!?]['"’”](?: [a-z]|$)""")
"""The end of a quotation, in which "I" is someone else."""
_PERSON = re.compile(f"[iI]|{NAME}")
_APPOSITION = re.compile(r"[mM]w{1,2},?(?=[WV])")


class Statement(NamedTuple):
    """One clause, without its fillers and negations."""

    topic: str
    """The stems of its subject, and of its verb unless that is "be". Rivals have the same topic."""
    shape: str
    words: list[Word]
    """What follows the topic."""
    negated: bool
    corrects: bool
    """Whether it says that something has changed, as with "now" or "moved"."""
    moved: bool
    """Whether its verb is one of change, whose preposition need not be the one that it replaces."""
    adds: bool
    """Whether it leaves earlier ones standing: it tells of an event, is only a supposition, or says "also"."""
    past: bool
    verb: str
    """As written, or "be" for any form of that."""
    of_person: bool
    """Whether its topic is only "I" or a name, of which many different things may be said."""
    ends: bool
    """Whether it says that its subject has been called off."""
    same_everywhere: bool
    """Whether its subject is like "I" or "Anna". One like "the default" is another thing under each heading."""


def topics_of(episode: Episode, read: Words | None = None) -> list[str]:
    """Return what a sentence's speaker talks about in it. Two sentences can be rivals only if they share a topic."""
    if episode.key:
        return [f"\n\n{episode.key}", *topics_of(episode._replace(key=None), read)]
    if read is None:
        found = [(each.topic, each.same_everywhere) for each in statements_in(episode.text)]
    elif _may_state(episode.text):  # Indexing needs no more of a statement than this.
        shape, words = _simplified(episode.text) or read
        found = [(_topic(words, clause), _is_same_everywhere(clause)) for clause in _CLAUSE.finditer(shape)]
    else:
        return []
    speaker, heading = episode.speaker or "", _without_repeats(episode.heading)
    return list({f"{topic}\n{speaker}\n{'' if everywhere else heading}": None for topic, everywhere in found})


def replaces(newer: Episode, older: Episode) -> bool:
    """Return whether a sentence takes the place of an earlier one with which it shares a topic.

    >>> replaces(Episode("My rent is now 1300.", 1), Episode("My rent is 950.", 0))
    True
    """
    if newer.key and older.key:
        return newer.key == older.key
    rivals = rival_statements(newer.text, older.text)
    if rivals is None or newer.titles == older.titles or rivals[0].corrects:
        return rivals is not None
    # Two documents that tell of a name's past, or say what it is, more likely mean two things than a correction.
    return rivals[1].topic.split()[0] == "i" or not (rivals[1].past or rivals[1].of_person)


def rival_statements(newer: str, older: str) -> tuple[Statement, Statement] | None:
    """Return the statement of each text by which the newer replaces the older, if it does."""
    for old in statements_in(older):
        for new in statements_in(newer):
            if new.topic == old.topic and _overrules(new, old):
                return new, old
    return None


def statements_in(text: str) -> list[Statement]:
    return _STATEMENTS.function()(text) if len(text) < _MOST_CHARACTERS else []


def _read_statements(text: str) -> list[Statement]:
    if not _may_state(text):
        return []
    shape, words = _simplified(text) or read_words(text)
    return [_statement(words, clause) for clause in _CLAUSE.finditer(shape)]


_STATEMENTS = Memo(_read_statements, entries=4096, entry_bytes=800)


def moves_after(episode: Episode) -> Iterator[tuple[str, str, Statement]]:
    """Yield each statement like "I live in Leeds", with its words up to the name and the topic of "I moved to York"."""
    for statement in statements_in(episode.text) if _CAPITAL_AFTER_WORD.search(episode.text) else ():
        subject = statement.topic.rpartition(" ")[0]
        if (
            subject
            and statement.verb != "be"
            and not statement.past
            and not statement.negated
            and _LEADS_TO_NAME.match(statement.shape)
        ):
            yield (
                f"I {statement.verb.removesuffix('s')} {statement.words[0].text}",
                f"{subject}\n{episode.speaker or ''}\n",
                statement,
            )


def move_in(text: str, old: Statement) -> tuple[str, str] | None:
    """Return the words of a text like "I moved to York" up to the name, and that name, unless it is the old one."""
    for new in statements_in(text):
        if new.moved and not new.negated and old.topic.startswith(f"{new.topic} ") and new.words:
            starts = [at for at, word in enumerate(new.words) if word.stem == "to"]
            if (
                starts
                and _LEADS_TO_NAME.match(new.shape, starts[0])
                and new.words[starts[0] + 1].key != old.words[1].key
            ):
                return f"I {new.verb} to", name_after(new, starts[0])
    return None


def name_after(statement: Statement, preposition: int) -> str:
    """Return the name that follows a position."""
    words = takewhile(lambda word: word.letter in "WV", statement.words[preposition + 1 :])
    return " ".join(word.text for word in words)


def _may_state(text: str) -> bool:
    return text.count(" ") < LONGEST_TURN and len(text) < _MOST_CHARACTERS and not _SPEECH.search(text)


def _without_repeats(heading: str) -> str:
    return heading and " ".join(dict.fromkeys(heading.split()))


def has_several_clauses(text: str) -> bool:
    return _SEVERAL_CLAUSES.search(text) is not None


def stems_of(statement: Statement) -> set[str]:
    """Return the stems of what a statement says of its topic."""
    return {word.stem for word in statement.words if word.key}


def _simplified(text: str) -> Words | None:
    """Read a text again with one word for each phrase of change, if it has any."""
    simpler = simplify(text)
    return None if simpler == text else read_words(simpler)


def _is_same_everywhere(clause: re.Match[str]) -> bool:
    return _SAME_EVERYWHERE.search(clause["topic"]) is not None


def _topic(words: list[Word], clause: re.Match[str]) -> str:
    start, end = clause.span("topic")
    apposition = _APPOSITION.match(clause.string, start, end)  # "My sister Anna" is Anna.
    said = words[apposition.end() if apposition else start : end]
    stems = [word.key if word.letter in "WV" else word.stem for word in said if word.key]  # Alien is not Aliens.
    return " ".join(["i", *stems] if clause["person"] else stems)


def _statement(words: list[Word], clause: re.Match[str]) -> Statement:
    head, shape = words[clause.start("topic") : clause.end("topic")], clause[0]
    after = words[clause.end("topic") : clause.end()]
    rest = [word for word in after if word.letter not in "zxZX."]
    rest_shape = "".join([word.letter for word in rest])
    verbs = _PREDICATE.match(rest_shape)[0]  # pyright: ignore[reportOptionalSubscript]
    # A marker may stand before a colon, as in "Correction: the meeting is on Thursday".
    said = {word.text.lower() for word in words[max(clause.start() - 2, 0) : clause.end()]}
    verb = head[-1].text.lower()
    inflected = not clause["whole"] and head[-1].letter == "v" and (verb.endswith("ed") or verb in BASE_FORMS)
    past = inflected or not said.isdisjoint(("was", "were", "did", "had"))
    past |= bool(clause["person"]) and verb in _UNINFLECTED_PASTS
    dated = "t" in clause["opening"].lower()
    event = past and (dated or bool(clause["person"]))
    predicate = clause["whole"] and " ".join([word.text for word in after if word.letter not in "bhz"])
    ends = bool(predicate and CALLED_OFF.match(predicate)) and said.isdisjoint(HEDGES)
    return Statement(
        _topic(words, clause),
        rest_shape[len(verbs) :],
        rest[len(verbs) :],
        negated="x" in shape[len(clause["opening"]) :].partition(",")[0],
        corrects=ends or "c" in verbs or not said.isdisjoint(CHANGE_MARKERS),
        moved="c" in verbs,
        adds=not said.isdisjoint(_ADDING) or (event and said.isdisjoint(("correction", "actually"))),
        past=past,
        verb=rest[len(verbs) - 1].text.lower() if "c" in verbs else "be" if "b" in verbs else verb,
        of_person=head[-1].letter in "bhzx" or _PERSON.fullmatch(clause["topic"]) is not None,
        ends=ends,
        same_everywhere=_is_same_everywhere(clause),
    )


def _overrules(new: Statement, old: Statement) -> bool:
    if new.past and not old.past and not new.corrects:
        return False
    if new.ends != old.ends and not (old if new.ends else new).negated:
        # Only what has a day or an hour can be "off", and only a new one brings it back.
        if new.ends:
            return not old.past and (_stems(new.words) != [] or _SCHEDULED.match(old.shape) is not None)
        return not new.adds and _SCHEDULED.match(new.shape) is not None
    if new.negated != old.negated:
        denied, affirmed = (new, old) if new.negated else (old, new)
        return (bool(stems_of(denied)) or not (denied.of_person or denied.words)) and stems_of(denied) <= stems_of(
            affirmed
        )
    if new.negated or new.adds:
        return False
    if new.moved or old.moved:
        return _same_kind_of_value(new, old)
    same = 0
    while same < min(len(new.words), len(old.words)) and new.words[same].stem == old.words[same].stem:
        same += 1
    # Two values may begin alike, as "New York" and "New Delhi" do, and one may begin with an article.
    while same and (new.shape[same - 1] in "aWVADT" or old.shape[same - 1] in "aWVADT" or _in_name(new, same)):
        same -= 1
    values = _value_at(new, same), _value_at(old, same)
    return values[0] is not None and values[1] is not None and _differ(new, old, same, values[0], values[1])


def _in_name(statement: Statement, end: int) -> bool:
    """Return whether the word before a position is the "of" or the like within a name."""
    return end > 1 and statement.shape[end - 1] in "j," and statement.shape[end - 2] in "WV"


def _value_at(statement: Statement, start: int) -> re.Match[str] | None:
    return VALUE.match(statement.shape, start + (statement.shape[start : start + 1] in ("a", "A")))


def _differ(new: Statement, old: Statement, start: int, value: re.Match[str], was: re.Match[str]) -> bool:
    """Return whether two statements that are alike up to a position have different values there, and no other topic."""
    if _stems(new.words[value.start() : value.end()]) == _stems(old.words[was.start() : was.end()]):
        ends = value.end(), was.end()
        return new.shape[ends[0] :][:1] == old.shape[ends[1] :][:1] == "," and _stems(new.words) != _stems(old.words)
    kinds = {value.lastgroup, was.lastgroup}
    specific = any(word.key for word in new.words[:start]) or new.topic.count(" ") > 1
    if len(kinds) > 1 and not (specific and kinds <= {"name", "noun", "number"} and kinds != {"noun", "number"}):
        return False
    if kinds == {"noun"} and not new.corrects and not _is_one_of_a_kind(new, old, value, was, specific):
        return False
    if kinds == {"name"} and new.topic == "i" and specific and not new.corrects:
        return False  # One can be allergic to, or interested in, many things.
    if "number" not in kinds and "day" not in kinds and not new.corrects and _is_one_of_many(new, old, value, was):
        return False
    rests = _stems(new.words[value.end() :]), _stems(old.words[was.end() :])
    if rests[0] == rests[1]:
        return True
    if "noun" in kinds and (new.of_person or all(rests)) and not specific:
        return False
    if not all(rests):
        return new.corrects or kinds != {"noun"}
    if "number" in kinds and new.shape[value.end()] in "wv":
        shared = 1 if new.corrects else min(map(len, rests))
        return rests[0][:shared] == rests[1][:shared]  # Otherwise they count different things.
    goes_on = new.shape[value.end()] == "r" and old.shape[was.end()] == "r"
    return new.corrects or kinds <= {"day", "number"} or (kinds != {"noun"} and not goes_on)


def _is_one_of_many(new: Statement, old: Statement, value: re.Match[str], was: re.Match[str]) -> bool:
    """Return whether a value is a verb's object, or follows "with" or "about": one can speak or know many things.

    "A" before a name, or before the same noun, marks the one of its kind that someone has.
    """
    lead = [word.stem for word in new.words[: value.start()]]
    if new.verb == "be" or lead not in ([], ["the"], ["a"], ["an"], ["with"], ["about"]):
        return False
    same_head = new.words[value.end() - 1].stem == old.words[was.end() - 1].stem
    return lead not in (["a"], ["an"]) or (value.lastgroup == "noun" and not same_head)


def _is_one_of_a_kind(new: Statement, old: Statement, value: re.Match[str], was: re.Match[str], specific: bool) -> bool:
    """Return whether a common noun can have only one value, as a colour can and an allergy cannot."""
    if (new.of_person or old.past) and not specific:
        return False
    lead = new.shape[: value.start()]
    same_head = new.words[value.end() - 1].stem == old.words[was.end() - 1].stem
    return same_head or lead.endswith(("a", "j")) or (not lead.strip("w") and new.verb == "be")


def _same_kind_of_value(new: Statement, old: Statement) -> bool:
    """Compare "The meeting moved to Thursday" with "The meeting is on Tuesday"."""
    values = []
    for statement in (new, old):
        starts = [at for at, word in enumerate(statement.words) if statement.moved and word.stem == "to"] or [0]
        start = _LEADS_TO_VALUE.match(statement.shape, starts[0]).end()  # pyright: ignore[reportOptionalMemberAccess]
        if (found := VALUE.match(statement.shape, start)) is None:
            return False
        values.append((found.lastgroup, _stems(statement.words[start : found.end()])))
    comparable = not new.of_person or (new.moved and old.moved) or values[0][0] in ("day", "number")
    return comparable and values[0][0] == values[1][0] and values[0][1] != values[1][1]


def _stems(words: list[Word]) -> list[str]:
    return [word.stem for word in words if word.key]
