"""The default classifier: labelled steps are kept as examples, and a forest grown on them labels new steps.

Unlabelled steps that came just before labelled ones are kept as the background. A step that looks like the
background, or like none of the examples of a stream's only label, gets no label.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels
from .forest import TREES, Forest
from .series import BLOCK, Series

WINDOW = 32
"""A step is described by statistics of up to this many latest values of each channel."""
FEATURES = 9
BACKGROUND = 512
"""The most unlabelled steps before a labelled one that become background."""

_MOST_EXAMPLES = 16_384
_MOST_NUMBERS = 2**21
"""There are fewer examples if their features together would exceed this."""
_MEMORY = 0.3
"""The share of a step's evidence that comes from the steps before it."""
_FIT_COST = 8
"""On average, the forest is grown on no more examples than this for each step."""
_NONE = 0
"""The class of the background. That of a label is its place among the labels, plus 1."""


def features_of(values: Floats) -> Floats:
    """Return features by channel, feature and step, for each value that has `WINDOW` others before it in its row.

    They are the value, its means, its standard deviations and its mean absolute changes, over several windows.
    """
    mean, variance, change = values[:, 1:], np.zeros_like(values[:, 1:]), np.abs(np.diff(values))
    found = [mean]
    for half in (1, 2, 4, 8, 16):
        # Two halves are merged, which adds in the same order wherever a batch starts.
        variance = (variance[:, half:] + variance[:, :-half]) / 2 + ((mean[:, half:] - mean[:, :-half]) / 2) ** 2
        mean, change = (mean[:, half:] + mean[:, :-half]) / 2, (change[:, half:] + change[:, :-half]) / 2
        found += {
            2: [mean, np.sqrt(variance), change],
            8: [mean, np.sqrt(variance), change],
            16: [mean, np.sqrt(variance)],
        }.get(half, [])
    return np.stack([feature[:, WINDOW - values.shape[1] :] for feature in found], axis=1)


def _rows(features: Floats) -> Floats:
    """Turn features by channel, feature and step into a row for each step."""
    return np.ascontiguousarray(features.reshape(-1, features.shape[-1]).T)


def _inside(rows: Floats, low: Floats, high: Floats, padding: float) -> Flags:
    margin = (high - low) * padding + np.abs(high) * 1e-9
    return np.logical_and.reduce((rows >= low - margin) & (rows <= high + margin), axis=1)


class _Signature(NamedTuple):
    """The features that set a label apart from the background, a cut for each, and the label's side of it."""

    features: Ints
    cuts: Floats
    sides: Floats
    opposite: Floats
    """A cut as far from the background on its other side."""

    @classmethod
    def of(cls, rows: Floats, background: Floats) -> "_Signature":
        (low, high), middle = np.quantile(background, [0.05, 0.95], axis=0), np.median(rows, axis=0)
        edge = np.clip(middle, low, high)
        apart = np.abs(middle - edge) / (high - low + np.abs(middle - edge) / 100 + 1e-140)
        features = np.flatnonzero(apart > max(apart.max() / 8, 0.25))
        cuts = (middle + edge)[features] / 2
        return cls(features, cuts, np.sign(middle - edge)[features], (low + high)[features] - cuts)

    def fits(self, rows: Floats, onsets: Flags | bool = False) -> Flags:
        """Mark the rows with a third of the features on the label's side, as long windows lag, and none opposite.

        At the `onsets`, all but the shortest windows lag, so one feature is enough.
        """
        values = rows[:, self.features]
        agreeing = ((values - self.cuts) * self.sides > 0).sum(axis=1)
        enough = 3 * agreeing >= np.where(onsets, 1, len(self.features))
        return enough & ~((values - self.opposite) * self.sides < 0).any(axis=1)


class _Model:
    """The forest, and a test for each label of whether a step is like its examples at all."""

    def __init__(self, rows: Floats, classes: Ints) -> None:
        lacking = np.isnan(rows).sum(axis=0)  # Older examples lack the newer channels.
        self._columns = np.flatnonzero(lacking == lacking.min())
        rows, labels = np.nan_to_num(rows[:, self._columns]), np.unique(classes[classes != _NONE]).tolist()
        background, labelled = np.flatnonzero(classes == _NONE), np.flatnonzero(classes != _NONE)
        self._signatures: dict[int, _Signature] = {}
        around = rows[background]
        for label in labels if len(background) else ():
            # A state may have begun before its label did, so steps that are like it are no background.
            if len((signature := _Signature.of(rows[classes == label], around)).features):
                self._signatures[label], alike = signature, signature.fits(rows[background])
            else:
                low, high = np.quantile(rows[classes == label], [0.1, 0.9], axis=0)
                alike = _inside(rows[background], low, high, 1)
            background = background[~alike]
        self._used = np.arange(rows.shape[1])
        if len(self._signatures) == len(labels) and len(background) > len(labelled):
            # A few examples from one stretch of time are also told apart by what unrelated channels did meanwhile.
            self._used = np.unique(np.concatenate([each.features for each in self._signatures.values()]))
        kept = np.concatenate([background, labelled])
        self._forest = Forest(np.ascontiguousarray(rows[np.ix_(kept, self._used)]), classes[kept])
        alone = len(labels) == 1 and not len(background)
        self._box = (rows[kept].min(axis=0), rows[kept].max(axis=0)) if alone else None

    @property
    def nbytes(self) -> int:
        return self._forest.nbytes + 24 * len(self._columns) * (len(self._signatures) + 1)

    def votes(self, rows: Floats, classes: int, onsets: Flags) -> Ints:
        rows = rows[:, self._columns]
        votes = self._forest.votes(np.ascontiguousarray(rows[:, self._used]), classes)
        if self._box is not None:
            votes[~_inside(rows, *self._box, 0.5)] = 0
        for label, signature in self._signatures.items():
            votes[:, label] *= signature.fits(rows, onsets)
        votes[:, _NONE] += TREES - votes.sum(axis=1)
        return votes


class Examples:
    """Learns labels, and recognises the incidents that were marked afterwards."""

    def __init__(self, channels: Channels, series: Series) -> None:
        self._channels, self._state, self._series = channels, channels.state, series
        channels.declare("examples", (FEATURES, 0), np.nan)
        self._classes: list[int] = []
        self._capacity = _MOST_EXAMPLES
        self._fitted = 0
        """The model is that of this many first examples, so it can be grown again after a restart."""
        self._model: _Model | None = None
        self._evidence: list[float] = []
        self._steps = self._labelled_at = self._paid_until = 0
        self._incidents: dict[str, int] = {}
        """The step at which each label that was marked as an incident was last recognised."""

    @property
    def nbytes(self) -> int:
        return 8 * len(self._classes) + (self._model.nbytes if self._model else 0)

    def is_incident(self, label: str | None) -> bool:
        return label in self._incidents

    def resize(self, channels: int) -> None:
        """Keep no more examples than there is room for with a number of channels."""
        self._capacity = min(_MOST_EXAMPLES, _MOST_NUMBERS // (FEATURES * max(channels, 1)))
        if len(self._classes) >= self._capacity:
            self._refit(self._steps)
        if self._state["examples"].shape[2] > self._capacity:
            self._channels.replace("examples", self._state["examples"][..., : self._capacity].copy())

    def skip(self, steps: int) -> None:
        """Count steps of a stream that has no labels yet."""
        self._steps += steps

    def judge(
        self, counts: Ints, taught: list[int], alarms: Flags
    ) -> tuple[list[str | None], list[float | None], list[int]]:
        """Label the latest steps, and then learn each as its `taught` label, where that is not -1.

        `counts` is that of `Readings`. Return the labels, each one's share of the evidence or None if there
        is none yet, and the steps at which an incident began. A step in `alarms` may be the first of an incident,
        so it is judged without the evidence of earlier steps.
        """
        alarms = alarms & bool(self._incidents)
        places = counts - counts[:, -1:] + len(taught) - 1
        features = np.take_along_axis(features_of(self._series.latest(WINDOW + len(taught))), places[:, None], axis=2)
        rows, votes, judged = _rows(features), [], 0
        for step, label in enumerate(taught):
            now = self._steps + step
            unlabelled = now - self._labelled_at if label >= 0 else 0
            if self._is_due(now, label >= 0) or unlabelled > WINDOW or len(self._classes) >= self._capacity:
                votes += self._votes(rows[judged:step], alarms[judged:step])
                judged = step
                if unlabelled > WINDOW:
                    before = self._series.latest(WINDOW + min(unlabelled - 1, BACKGROUND), counts[:, step] - 1)
                    self._add_many(features_of(before), _NONE)
                self._refit(now)
            if label >= 0:
                self._add(features[..., step : step + 1], label + 1)
                self._labelled_at = now
        return self._decide(votes + self._votes(rows[judged:], alarms[judged:]), alarms)

    def mark(self, values: Floats, first: int, stop: int, label: str | None, alarms: Sequence[int]) -> None:
        """Learn the steps from `first` to `stop` of some values as an incident, or with no label as background.

        The values have a row for each channel, and no NaN after a channel's first. The other steps are background,
        unless they closely follow one of the `alarms`.
        """
        features = features_of(np.pad(values, ((0, 0), (WINDOW, 0)), mode="edge"))
        marked = features[..., first:stop]
        calm = np.ones(values.shape[1], np.bool_)
        calm[first : stop + WINDOW] = False
        for alarm in alarms:
            calm[max(alarm - WINDOW // 4, 0) : alarm + 2 * BLOCK] = False
        around = features[..., calm]
        if np.isnan(features).all():
            return
        # A later mark of the same steps corrects an earlier one.
        again, stored = {row.tobytes() for row in _rows(marked)}, self._state["examples"]
        self._keep(np.flatnonzero([stored[..., at].tobytes() not in again for at in range(len(self._classes))]))
        if label is None:
            self._add_many(marked, _NONE)
        else:
            if around.shape[2]:
                # An operator's range often begins early and ends late.
                rows = _rows(around)
                plain = _inside(_rows(marked), rows.min(axis=0), rows.max(axis=0), 0.1)
                marked = marked if plain.all() else marked[..., ~plain]
                self._add_many(around, _NONE)
            self._add_many(marked, self._channels.labels[label] + 1)
            self._incidents.setdefault(label, -BLOCK)
        self._refit(self._steps)

    def _is_due(self, now: int, labelled: bool) -> bool:
        """Whether to grow the forest again. While labels keep coming, that waits for half as many examples more."""
        fresh = len(self._classes) - self._fitted
        return fresh > (self._fitted // 2 if labelled else 0) and self._paid_until <= now

    def _refit(self, now: int) -> None:
        self._make_room(0)
        self._fitted, self._model = len(self._classes), None
        # Unused steps are saved up, so a few fits can follow each other at once.
        cost = self._fitted // _FIT_COST
        self._paid_until = max(self._paid_until, now - 4 * cost - BACKGROUND) + cost

    def _make_room(self, more: int) -> None:
        """When the examples are too many, drop every fourth one of all but the rare classes, until there is room."""
        if len(self._classes) + more < self._capacity:
            return
        classes, kept = np.array(self._classes), np.arange(len(self._classes))
        while len(kept) > max(self._capacity * 4 // 5 - more, 0):
            sizes = np.bincount(classes[kept])
            common = np.flatnonzero(sizes * 4 * np.count_nonzero(sizes) > max(len(kept), 4 * np.count_nonzero(sizes)))
            dropped = [np.flatnonzero(classes[kept] == each)[::4] for each in common]
            kept = np.delete(kept, np.concatenate(dropped) if dropped else 0)
        self._keep(kept)

    def _keep(self, kept: Ints) -> None:
        self._channels.replace("examples", self._state["examples"][..., kept])
        self._classes = [self._classes[at] for at in kept.tolist()]

    def _add_many(self, features: Floats, label: int) -> None:
        stride = -(-features.shape[2] // min(BACKGROUND, self._capacity // 4))
        self._make_room(features[..., ::stride].shape[2])
        self._add(features[..., ::stride], label)

    def _add(self, features: Floats, label: int) -> None:
        start, stored = len(self._classes), self._state["examples"]
        stop = start + features.shape[2]
        if stop > stored.shape[2]:
            more = max(min(2 * stop, self._capacity), stop) - stored.shape[2]
            self._channels.replace("examples", np.pad(stored, ((0, 0), (0, 0), (0, more)), constant_values=np.nan))
        self._state["examples"][..., start:stop] = features
        self._classes += [label] * features.shape[2]

    def _votes(self, rows: Floats, onsets: Flags) -> list[Ints]:
        classes = len(self._channels.labels) + 1
        if self._model is None and len(rows) and any(self._classes[: self._fitted]):
            self._model = _Model(
                _rows(self._state["examples"][..., : self._fitted]), np.array(self._classes[: self._fitted])
            )
        return list(self._model.votes(rows, classes, onsets) if self._model else np.zeros((len(rows), classes), int))

    def _decide(self, votes: list[Ints], alarms: Flags) -> tuple[list[str | None], list[float | None], list[int]]:
        evidence = np.pad(self._evidence, (0, len(votes[0]) - len(self._evidence)))
        kept = (_MEMORY * ~alarms).tolist()
        gathered = np.array([evidence := vote + share * evidence for vote, share in zip(votes, kept, strict=True)])
        self._evidence, names = evidence.tolist(), [None, *self._channels.labels]
        labels = [names[best] for best in gathered.argmax(axis=1).tolist()]
        shares = (gathered.max(axis=1) / np.maximum(gathered.cumsum(axis=1)[:, -1], 1)).tolist()
        onsets = []
        for step, label in enumerate(labels):
            if label is not None and label in self._incidents:
                onsets += [step] * (self._steps + step - self._incidents[label] >= BLOCK)
                self._incidents[label] = self._steps + step
        self._steps += len(votes)
        return labels, [share or None for share in shares], onsets

    _STORED = ("_classes", "_fitted", "_evidence", "_steps", "_labelled_at", "_paid_until", "_incidents")

    def stored(self) -> list[Any]:
        """Return what belongs to no channel, as JSON values."""
        return [getattr(self, name) for name in self._STORED]

    def restore(self, stored: list[Any]) -> None:
        vars(self).update(zip(self._STORED, stored, strict=True))
