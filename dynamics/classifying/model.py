"""What is learned from the basis: attention, a kernel, and the strengths that give a smooth estimate."""

from collections import Counter
from dataclasses import replace

import numpy as np

from .arrays import chunks
from .attention import equal_weights, learn_weights
from .bags import Postings
from .basis import Plan, Task
from .cells import Cells
from .kernel import Kernel, choose_kernel, inhibit
from .readouts import NumberReadout, make_readout
from .receptors import CODE_LENGTH, Codes, Receptors, Signals, distances_from
from .values import AttributeKind
from .whole_numbers import codes_predict_better, input_is_code, may_be_codes

_FEWEST_TO_TUNE = 16
_KERNEL_SAMPLE = 640
_TRIAL, _TRIAL_PER_CLASS = 768, 8
"""A number is tried as a class on this many records, or on this many for each of its values if that is more."""
_TEXT_SHIFT = 0.2
_CHUNK = 32


class Model:
    """Kernel ridge regression on the codes of the basis."""

    def __init__(self, plan: Plan, task: Task, basis: Cells) -> None:
        self.task, self.readout = task, make_readout(plan, task, basis)
        targets = self.readout.targets(basis)
        self._mean = targets.mean(axis=0)
        centred = targets - self._mean
        numbers = [name for name, kind in plan.inputs if kind is AttributeKind.NUMBER and name not in plan.declared]
        self.coded = [name for name in numbers if input_is_code(basis.quantities([name])[:, 0], centred)]
        """The numbers that are also compared as categories."""
        self.receptors = Receptors(basis, plan, self.coded)
        signals = self.receptors.sense(basis)
        # Leaving a record out says nothing while there are few, or while most are alone in their class.
        sizes = np.unique(basis.column(plan.question.targets[0]), return_counts=True)[1]
        alone = (sizes == 1).sum() if task is Task.CATEGORY else 0
        tunable = len(basis) >= _FEWEST_TO_TUNE and 2 * alone <= len(basis)
        self._tune(signals, centred, tunable)
        self._postings = Postings()
        if self.codes.bags:
            self._postings.add(self.codes.bags)
        self.spacings = np.empty(len(basis))
        """The squared distance from each record of the basis to the nearest other."""
        activity = self.codes.mutual_products()
        for part in chunks(len(basis), _CHUNK):
            distances = self._distances(activity[part], self.codes.norms[part])
            activity[part] = self.kernel.activity(distances)
            np.fill_diagonal(distances[:, part], np.inf)
            self.spacings[part] = distances.min(axis=1)
        self._strengths, self.residuals = inhibit(activity, self.kernel.ridge, centred)
        if tunable and signals.texts and task is Task.CATEGORY:
            # Texts lie far apart, so their scores shrink towards the sizes of the classes. Take some of that back.
            shift = _TEXT_SHIFT * self._weights[-len(signals.texts) :].sum() * (self._mean - 1 / len(self._mean))
            self._mean, self.residuals = self._mean - shift, self.residuals + shift
        if tunable:
            self.readout.calibrate(targets - self.residuals, targets)
        elif signals.texts and task is Task.CATEGORY:
            # A few texts share so few words that class sizes would decide. Make an unrelated text favour no class.
            unrelated = self.kernel.activity(self.codes.norms + np.float32(CODE_LENGTH**2))
            self._mean = 1 / len(self._mean) - unrelated @ self._strengths
        # One code is multiplied with the basis nearly twice as fast when that lies in columns.
        self.codes = replace(self.codes, dense=np.asfortranarray(self.codes.dense))
        self.shares: Counter[str] = Counter()
        """The share of attention on each attribute that is used."""
        for group, weight in zip(self.receptors.groups, self._weights.tolist(), strict=True):
            self.shares[group.attribute] += weight

    def _tune(self, signals: Signals, centred: np.ndarray, tunable: bool) -> None:
        weights = equal_weights(self.receptors)
        if self.task is Task.LABELS:
            # A rare label has little variance, and would have little say in what gets attention.
            centred = centred / np.sqrt(centred.std(axis=0) + 0.01)
        # Small batches share few words, so for a text alone attention does worse than the weights it starts from.
        text_alone = signals.texts and len({group.attribute for group in self.receptors.groups}) == 1
        if tunable and len(weights) > 1 and not text_alone:
            weights = learn_weights(self.receptors, signals, centred)
        self._weights = weights / weights.sum()
        self.codes = self.receptors.encode(signals, self._weights)
        self.kernel = Kernel()
        if tunable and len(weights):
            sample = slice(_KERNEL_SAMPLE)
            distances = distances_from(self.codes.take(sample).mutual_products())
            self.kernel = choose_kernel(distances, centred[sample], float(weights.sum()))

    def encode(self, cells: Cells) -> Codes:
        return self.receptors.encode(self.receptors.sense(cells), self._weights)

    def estimate(self, codes: Codes) -> np.ndarray:
        """Return the scores that the basis alone gives to some codes."""
        products = codes.dense @ self.codes.dense.T
        for row, shared in zip(products, self._postings.products(codes.bags), strict=True) if codes.bags else ():
            row += shared
        return self._mean + self.kernel.activity(self._distances(products, codes.norms)).astype(float) @ self._strengths

    def _distances(self, products: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """Return the squared distances of some codes from the basis, given their products with it."""
        distances = products * np.float32(-2)
        distances += norms[:, None]
        distances += self.codes.norms
        return distances


def learn_model(plan: Plan, basis: Cells) -> Model:
    """Learn a plan's task. Whole numbers that repeat are learned as classes if that predicts them better."""
    model, name = Model(plan, plan.task, basis), plan.question.targets[0]
    numbers = basis.column(name)
    undecided = plan.question.task is None and name not in plan.declared
    if not (undecided and isinstance(model.readout, NumberReadout) and may_be_codes(numbers)):
        return model
    sample = basis.take(slice(max(_TRIAL, _TRIAL_PER_CLASS * len(np.unique(numbers)))))
    trial = Model(plan, Task.CATEGORY, sample)
    targets = trial.readout.targets(sample)
    classes = numbers[targets.argmax(axis=0)][(targets - trial.residuals).round(6).argmax(axis=1)]
    if not codes_predict_better(numbers, classes, model.readout.deviation * model.residuals[:, 0]):
        return model
    return trial if len(sample) == len(basis) else Model(plan, Task.CATEGORY, basis)
