"""Splitting a request into questions, each answered by one calibration, and joining the answers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .basis import Question
from .cells import Cells
from .network import Calibration
from .storage import Storage
from .values import EVIDENCE, Verdict

_HEAVY, _CRIPPLING = 0.1, 0.4


def split_attributes(storage: Storage, attributes: Sequence[str], numbers: set[str]) -> list[Question]:
    """Labels on the same records form one question, unless declared to be numbers. Any other attribute is its own."""
    groups: defaultdict[int | str, list[str]] = defaultdict(list)
    for name in sorted(set(attributes)):
        group = None if name in numbers else storage.label_group(name)
        groups[name if group is None else group].append(name)
    return [Question(tuple(names), frozenset(attributes) - set(names)) for names in groups.values()]


def split_records(calibration: Calibration, asked: Cells) -> dict[Question, list[int]]:
    """Send a record that lacks what a calibration relies on to one made without it.

    That is any lacking attribute with a heavy share of attention, or all of them if the others hold much of the rest.
    A record that gives only attributes that many lack is judged by the records that hold one of those.
    Identifiers stay out, even if they are all that is left.
    """
    whole, reliance = calibration.plan.question, calibration.reliance
    names, shares = np.array(list(reliance), object), np.array(list(reliance.values()))
    lacking, heavy = asked.lacking(reliance), shares >= _HEAVY
    lost_heavy, lost_light = ((lacking * shares * part).sum(axis=1, keepdims=True) for part in (heavy, ~heavy))
    dropped = lacking & (heavy | (lost_light >= _CRIPPLING * (1 - lost_heavy)))
    others = frozenset(calibration.used - reliance.keys())
    only_others = np.logical_and(lacking.all(axis=1), ~asked.lacking(others).all(axis=1))
    rows: defaultdict[Question, list[int]] = defaultdict(list)
    for row, narrows in enumerate(dropped.any(axis=1).tolist()):
        question = whole
        if narrows:
            needed = others if only_others[row] else frozenset[str]()
            question = Question(
                whole.targets, whole.left_out.union(names[dropped[row]], calibration.identifiers), needed
            )
        rows[question].append(row)
    return rows


def join_verdicts(verdicts: Sequence[Verdict], attributes: Sequence[str]) -> Verdict:
    """Put predictions in the order asked, and keep the most similar of all the evidence."""
    if len(attributes) == 1:
        return verdicts[0]
    predictions = {prediction.attribute: prediction for verdict in verdicts for prediction in verdict.predictions}
    matches = sorted(
        ((similarity, slot) for verdict in verdicts for slot, similarity in verdict.evidence), reverse=True
    )
    evidence: dict[int, float] = {}
    for similarity, slot in matches:
        evidence.setdefault(slot, similarity)
    return Verdict([predictions[name] for name in attributes], list(evidence.items())[:EVIDENCE])
