"""Phrases that tell of a change, and the simpler words that stand for them when two statements are compared.

The stored graph links rivals and `check` recounts them, so the format's version covers this module's results.
"""

import re

from .language import CALLS_OFF

_PERSON = r"((?!She\b|He\b|It\b|Th(?:is|at)\b)[A-Z][\w.]+(?: [A-Z]\w+){0,2})"
_ROLE = r"(?:my|our) \w+(?: (?!now\b)\w+)?"
_PHRASES = [
    (signs.split("|"), re.compile(phrase), words)
    for signs, phrase, words in (
        (" up to| down to", r"\b(?:went|gone) (?:up|down)(?= to\b)", "changed"),
        (
            " days| now| moment| more",
            r"\b(?:[Tt]hese days|[Ff]rom now on|[Aa]t the moment|[Rr]ight now|any more)\b",
            "now",
        ),
        (" new| current", r"\b([Mm]y|[Oo]ur|[Tt]he|\w+['’]s) (?:new|current)\b", r"\1 now"),
        # Several people may be "my friend", so such a sentence replaces another only if it says so.
        (" is no", rf"^{_PERSON} is (now |no longer |not )({_ROLE})\b", r"\3 is \2\1"),
        (" now ", rf"^{_PERSON} is ((?:my|our) now \w+)\b", r"\2 is \1"),
        (" is my | is our ", rf"^{_PERSON} is ({_ROLE})(?=\.?$)", r"\2 is also \1"),
        (" know| information| up", r"^(?:Just so you know|For your information|Heads up),? ", ""),
        (" got ", r" got (?=cancell?ed|called off)", " is "),
        ("ed the |ed my |ed our | off |withdrawn", CALLS_OFF.pattern, r"\1 is cancelled"),
        (" up", r"\b(?:gave|given) up\b", "quit"),
        ("ing ", r"\b([Ii]|[Ww]e)(?:['’]m|['’]re| am| are)((?: now| currently| not| no longer)? \w{2,}ing )", r"\1\2"),
    )
]
"""For each phrase: strings of which it always has one and which are quicker to look for, its pattern, and its words."""
_SIGN_OF_ANY = re.compile(
    r" (?:up|down|days|now|moment|more|new|current|know|information|off|got|"
    r"(?:is|longer|not) (?:my|our))\b|[ '’](?:a?m|a?re) .*ing |ed (?:the|my|our) "
)


def simplify(text: str) -> str:
    """Return a text with simpler words for each phrase of change.

    >>> simplify("My rent went up to 1300.")
    'My rent changed to 1300.'
    """
    for signs, phrase, words in _PHRASES if _SIGN_OF_ANY.search(text) else ():
        for sign in signs:
            if sign in text:
                text = phrase.sub(words, text)
                break
    return text
