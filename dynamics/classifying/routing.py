"""Splitting a request into questions, each answered by one calibration, and joining the answers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .basis import Question
from .cells import Cells
from .network import Calibration
from .storage import Storage
from .values import EVIDENCE, Verdict

_HEAVY = 0.1
"""An attribute with this share of attention is not guessed at: a record that lacks it gets its own calibration."""
_MUCH = 0.4
"""So does a record that lacks lighter attributes with this share together."""
_USUALLY_HELD, _MOSTLY_HELD = 0.98, 0.5


def split_attributes(storage: Storage, attributes: Sequence[str], numbers: set[str]) -> list[Question]:
    """Labels on the same records form one question, unless declared to be numbers. Any other attribute is its own."""
    groups: defaultdict[int | str, list[str]] = defaultdict(list)
    for name in sorted(set(attributes)):
        group = None if name in numbers or len(attributes) == 1 else storage.label_group(name)
        groups[name if group is None else group].append(name)
    return [Question(tuple(names), frozenset(attributes) - set(names)) for names in groups.values()]


def split_records(calibration: Calibration, asked: Cells) -> dict[Question, list[int]]:
    """Send each record to the calibration itself, or to one made without the attributes that are unknown for it.

    An attribute is unknown if it is left out, or given as None although stored records nearly always hold it.
    A record that gives only attributes that many lack is judged by the records that hold one of those.
    Identifiers stay out, even if they are all that is left.
    """
    whole, model = calibration.plan.question, calibration.model
    lacking = asked.lacking(model.shares)
    if not np.count_nonzero(lacking):
        return {whole: list(range(len(asked)))}
    names, shares = np.array(list(model.shares), object), np.array(list(model.shares.values()))
    left_out, usual, heavy = asked.left_out(model.shares), calibration.held >= _USUALLY_HELD, shares >= _HEAVY
    # A record with None for much that is always held is a form left blank, so its other Nones say nothing either.
    is_blank_form = (lacking & usual & ~left_out) @ shares >= _MUCH
    unknown = left_out | (lacking & (usual | is_blank_form[:, None]))
    lost_heavy, lost_light = (
        unknown @ (shares * heavy),
        unknown @ (shares * ~heavy * (calibration.held >= _MOSTLY_HELD)),
    )
    dropped = unknown & (heavy | (lost_light >= _MUCH * (1 - lost_heavy))[:, None])
    # Without the heavy attributes the light ones gain weight, so those that were left out cannot be guessed either.
    dropped |= left_out & (calibration.held >= _MOSTLY_HELD) & dropped.any(axis=1, keepdims=True)
    only_sparse = np.logical_and(lacking[:, usual].all(axis=1), ~lacking.all(axis=1))
    rows: defaultdict[Question, list[int]] = defaultdict(list)
    for row, narrows in enumerate(dropped.any(axis=1).tolist()):
        question = whole
        if narrows:
            needed = frozenset(names[~usual & ~dropped[row]] if only_sparse[row] else ())
            unused = whole.left_out.union(names[dropped[row]], model.receptors.identifiers)
            question = Question(whole.targets, unused, needed, model.task)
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
    familiarity = min(verdict.familiarity for verdict in verdicts)
    unseen = [name for verdict in verdicts for name in verdict.unseen]
    return Verdict([predictions[name] for name in attributes], list(evidence.items())[:EVIDENCE], familiarity, unseen)
