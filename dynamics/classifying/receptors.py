"""From records to codes: points in a space where distance means difference."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .arrays import add_lower_products, chunks, mirror_lower
from .bags import Bags
from .basis import Plan
from .cells import ARRAY, STRING, Cells
from .fields import (
    AbsenceField,
    ArrayField,
    CalendarField,
    CategoryField,
    Field,
    FoldedField,
    Group,
    NumberField,
    TextField,
    style_of,
    width_of,
)
from .kinds import is_identifier
from .texts import Rarity, count_keys
from .values import AttributeKind

CODE_LENGTH = 512
"""The usual length of a code. Codes are whole numbers, so single precision sums their products exactly,
in any order: a distance does not depend on which other records were in the same batch."""

_LARGEST_ENTRY = 16.0 * CODE_LENGTH
_KEYS_PER_SHARE = 24
_LARGEST_TEXT_SHARE = 4
_STYLE_SHARE, _MEANING_SHARE = 0.1, 1.0
"""Before learning, beside the share of the text's words."""
_STYLE_CEILING = 0.12
"""Attention learns from small batches, which share few words, and so it overrates style."""
_FEWEST_FOR_STYLE = 100
"""Among fewer texts, a question mark could outweigh the words by chance."""
_MOST_TEXTS = 16
"""Further text attributes, those that fewest records hold, are compared as categories."""
_FEWEST_SHARED, _MOST_SHARED = 1024, 4096
"""The receptors that categories, calendars, vectors and images share. Sparse records get the lower number."""
_SPARSE = 8
_CHUNK = 128


@dataclass(frozen=True)
class Signals:
    """Receptor activities, each group scaled to unit variance: a matrix, and a bag a row for each text attribute."""

    dense: np.ndarray
    texts: list[Bags]


@dataclass(frozen=True)
class Codes:
    """Weighted, rounded signals, with their squared lengths. `bags` is None if no attribute is text."""

    dense: np.ndarray
    bags: Bags | None
    norms: np.ndarray

    def take(self, part: slice) -> "Codes":
        bags = self.bags and self.bags.take(np.arange(len(self.bags))[part])
        return Codes(self.dense[part], bags, self.norms[part])

    def mutual_products(self) -> np.ndarray:
        return mutual_products(self.dense, self.bags)


def mutual_products(dense: np.ndarray, bags: Bags | None) -> np.ndarray:
    """Return the dot products among points that have a dense part and perhaps a sparse one."""
    if not bags and len(dense) <= _CHUNK:
        return dense @ dense.T
    products = np.zeros((len(dense), len(dense)), np.float32)
    add_lower_products(products, dense)
    if bags:
        bags.add_lower_products(products)
    return mirror_lower(products)


def distances_from(products: np.ndarray) -> np.ndarray:
    """Turn the dot products among points, or a stack of such matrices, into squared distances."""
    norms = products.diagonal(axis1=-2, axis2=-1)
    return np.abs(norms[..., :, None] + norms[..., None, :] - 2 * products)


def _varies(values: np.ndarray) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def _within_budget(fields: list[Field], sample: Cells) -> list[Field]:
    """Fold the widest fields to one width, so that a code is no longer than the records' values call for."""
    widths = np.array([width_of(field) for field in fields], int)
    held = 1 - sample.lacking(field.groups[0].attribute for field in fields).mean(axis=0)
    budget = np.clip(_SPARSE * widths @ held, _FEWEST_SHARED, _MOST_SHARED)
    if widths.sum() <= budget:
        return fields
    ordered = np.sort(widths)
    allowed = max(int(((budget - ordered.cumsum() + ordered) / np.arange(len(ordered), 0, -1)).max()), 2)
    return [field if width_of(field) <= allowed else FoldedField(field, allowed) for field in fields]


class Receptors:
    """The sensory fields of all attributes that differ within a sample, scaled to that sample."""

    def __init__(self, sample: Cells, plan: Plan, coded: Collection[str]) -> None:
        """The `coded` numbers are sensed both as numbers and as categories."""
        identifiers = {name for name, kind in plan.inputs if is_identifier(sample, name, kind)} - plan.declared
        self.identifiers = identifiers if len(identifiers) < len(plan.inputs) else set[str]()
        """The attributes passed over as identifiers: none if there is nothing else."""
        kinds = {name: kind for name, kind in plan.inputs if name not in self.identifiers}
        holders = {name: len(sample.holders(name)) for name in kinds}
        texts = sorted((name for name in kinds if kinds[name] is AttributeKind.TEXT), key=lambda name: -holders[name])
        kinds |= dict.fromkeys(texts[_MOST_TEXTS:], AttributeKind.CATEGORY)
        self.numbers: list[str] = []
        self.rarities: dict[str, Rarity] = {}
        wide: list[Field] = [CategoryField(sample, name) for name in coded]
        dates, text_groups = [], []
        for name, kind in kinds.items():
            if not _varies(sample.column(name)):
                continue
            if kind is AttributeKind.NUMBER and _varies(sample.quantities([name])[:, 0]):
                self.numbers.append(name)
            elif kind is AttributeKind.DATE and _varies(sample.quantities([name], dates=True)[:, 0]):
                dates.append(name)
                wide.append(CalendarField(sample, name))
            elif kind is AttributeKind.CATEGORY:
                wide.append(CategoryField(sample, name))
            elif kind is AttributeKind.TEXT and len(rows := sample.holders(name, STRING)):
                bags = count_keys(sample, name).take(rows)
                self.rarities[name] = Rarity(bags)
                share = np.clip(len(bags.keys) / len(bags) / _KEYS_PER_SHARE, 0.5, _LARGEST_TEXT_SHARE)
                text_groups.append(Group(name, 0, float(share)))
                if len(bags) >= _FEWEST_FOR_STYLE:
                    wide.append(TextField(name, style_of, _STYLE_SHARE * share, _STYLE_CEILING))
                wide += [TextField(name, plan.embed, _MEANING_SHARE * share)] if plan.embed else []
            elif kind in (AttributeKind.VECTOR, AttributeKind.IMAGE) and sample.objects(name, ARRAY):
                wide.append(ArrayField(sample, name, kind is AttributeKind.IMAGE))
        self.uses_meaning = plan.embed is not None
        sometimes = [name for name in kinds if 0 < holders[name] < len(sample)]
        self._fields: list[Field] = [AbsenceField(sometimes)] if sometimes else []
        self._fields += _within_budget([field for field in wide if field.groups], sample)
        self._fields += [NumberField(sample, self.numbers)] if self.numbers else []
        self._fields += [NumberField(sample, dates, dates=True)] if dates else []
        self.groups = [group for field in self._fields for group in field.groups] + text_groups
        """Dense groups in the order of their receptors, then one group for each text."""
        self.group_of = np.repeat(np.arange(len(self.groups)), [group.width for group in self.groups])
        activities = self._activities(sample)
        self._centre = np.nanmean(activities, axis=0, dtype=float).astype(np.float32)
        variances = np.bincount(self.group_of, np.nanvar(activities, axis=0, dtype=float), len(self.groups))
        variances = np.maximum(variances, [group.floor for group in self.groups])
        self._scale = (np.where(variances > 1e-30, variances, np.inf) ** -0.5).astype(np.float32)[self.group_of]

    def _activities(self, cells: Cells) -> np.ndarray:
        activities = np.empty((len(cells), len(self.group_of)), np.float32)
        for part in chunks(len(cells), _CHUNK) if self._fields else ():
            rows = cells.take(part) if len(cells) > _CHUNK else cells
            np.concatenate([field.sense(rows) for field in self._fields], axis=1, out=activities[part])
        return activities

    def sense(self, cells: Cells) -> Signals:
        """A missing value leaves its receptors at their mean."""
        dense = self._activities(cells)
        dense -= self._centre
        dense *= self._scale
        dense[np.isnan(dense)] = 0
        return Signals(dense, [rarity.weigh(count_keys(cells, name)) for name, rarity in self.rarities.items()])

    def encode(self, signals: Signals, weights: np.ndarray) -> Codes:
        """Weigh each group's squared distances. The weights sum to 1."""
        gains = (CODE_LENGTH * np.sqrt(weights)).astype(np.float32)
        dense = signals.dense * gains[self.group_of]
        np.rint(dense, out=dense).clip(-_LARGEST_ENTRY, _LARGEST_ENTRY, out=dense)
        norms = np.einsum("ij,ij->i", dense, dense)
        if not signals.texts:
            return Codes(dense, None, norms)
        texts = zip(signals.texts, gains[-len(signals.texts) :], strict=True)
        bags = Bags.joined([counts.weighted(np.rint(counts.weights * gain)) for counts, gain in texts])
        return Codes(dense, bags, norms + bags.norms)
