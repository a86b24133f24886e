"""Collections that make a chain do much work, in the form that `benchmarks.chains` reads."""

import random
import re
from collections import Counter
from typing import Any

Collection = dict[str, list[dict[str, Any]]]

_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_RARE = 12
"""A capitalised word that a list has less often than this is renamed in each copy of the list."""
_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in ("a", "o", "u", "an", "or", "el")]
_DEEDS = ("opened", "praised", "repaired", "sold", "visited", "studied", "painted", "funded")
_THINGS = ("a library", "a bridge", "the archive", "a garden", "the harbour", "a clinic", "the mill", "a theatre")


def lengthened(collection: Collection, times: int) -> Collection:
    """Put renamed copies before a list of facts. Its common names stay, and so get that many times the sentences."""
    texts = [document["text"] for document in collection["documents"]]
    counts = Counter(word for text in texts for word in _CAPITALISED.findall(text))
    copies = [
        {"text": _CAPITALISED.sub(lambda word, ending=ending: word[0] + ending * (counts[word[0]] < _RARE), text)}
        for ending in _SYLLABLES[: times - 1]
        for text in texts
    ]
    return collection | {"documents": [*copies, *collection["documents"]]}


def hubs() -> Collection:
    """Return facts about people, each of which leads to a firm, a town and a college.

    A firm is the subject of 100 sentences and a town of 2,000. A college has a document of 2,000 sentences.
    """
    chance = random.Random(0)

    def names(count: int, words: int) -> list[str]:
        return [" ".join("".join(chance.choices(_SYLLABLES, k=3)).title() for _ in range(words)) for _ in range(count)]

    def deeds(subject: str, count: int) -> list[str]:
        said = ((chance.choice(_DEEDS), chance.choice(_THINGS), chance.choice(people)) for _ in range(count))
        return [f"{subject} {verb} {thing} with {person}." for verb, thing, person in said]

    people, firms, towns, colleges = names(3_000, 2), names(40, 1), names(3, 1), names(8, 2)
    facts = [
        f"{person} {verb} {chance.choice(places)}."
        for person in people
        for verb, places in (("works at", firms), ("lives in", towns), ("studied at", colleges))
    ]
    facts += [text for firm in firms for text in (*deeds(firm, 99), f"{firm} is owned by {chance.choice(people)}.")]
    facts += [text for town in towns for text in deeds(town, 2_000)]
    documents = [{"text": text} for text in facts]
    for college in colleges:
        text = " ".join([f"{college} was founded by {chance.choice(people)}.", *deeds("The college", 1_999)])
        documents.append({"id": college, "title": college, "text": text})
    asked = (
        ("Where does the owner of the firm where {} works live?", people),
        ("Who founded the college where {} studied?", people),
        ("Who repaired the bridge of the town where {} lives?", people),
        ("Which garden was funded by the college of the partner of {}?", people),
        ("Where does the founder of {} work?", colleges),
        ("Where did the owner of {} study?", firms),
    )
    questions = [question.format(name) for question, named in asked for name in named[:20]]
    return {"documents": documents, "questions": [{"text": text} for text in chance.sample(questions, len(questions))]}
