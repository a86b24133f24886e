"""scikit-learn estimators over the classifier that memories use. They need the `estimator` extra, and no store."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..dynamics.classifying import AttributeKind, Census, Prediction, RecordTable, check_added, count_forms
from .errors import BadInputError
from .kinds.records.admitting import refusing
from .kinds.records.values import Values, check_values
from .settings import Preset, Settings


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _frame(X: Any) -> Any:
    """Return any table as a DataFrame. scikit-learn refuses sparse matrices, and a flat array of numbers."""
    if type(X) is not dict and not isinstance(X, pd.DataFrame | pd.Series | Sequence):
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_2d=False, allow_nd=True, ensure_min_samples=0)  # pyright: ignore[reportArgumentType]
    is_list = isinstance(X, Sequence) and len(X) > 0
    are_images = np.array(X[0], object).ndim == 2 if is_list else getattr(X, "ndim", 0) == 3
    frame = pd.DataFrame({"image": list(X)} if are_images else X)
    if not len(frame):
        raise BadInputError("X has no rows.")
    if not frame.shape[1] or (isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "iuf"):
        check_array(X)
    return frame


class _Estimator(BaseEstimator):
    """`X` is a DataFrame, a matrix, a list of dicts or of texts, or a stack of images. NaN is a missing value."""

    def __init__(
        self, preset: Preset | str = "DEFAULT", attributes: Mapping[str, AttributeKind | str] | None = None
    ) -> None:
        self.preset = preset
        self.attributes = attributes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        accepted = tags.input_tags
        accepted.allow_nan = accepted.string = accepted.categorical = accepted.three_d_array = True
        return tags

    def _records(self, X: Any, reset: bool) -> list[Values]:
        if isinstance(X, Sequence) and X and all(isinstance(record, Mapping) for record in X):
            self._columns = None if reset else self._columns
            rows = [{str(name): None if _is_missing(value) else value for name, value in row.items()} for row in X]
        else:
            frame = _frame(X)
            self._columns = frame.columns if reset else self._columns
            if self._columns is not None:
                validate_data(self, frame, reset=reset, skip_check_array=True)
                frame = frame.set_axis(self._columns, axis=1)
            rows = frame.astype(object).where(frame.notna(), None).rename(columns=str).to_dict("records")
        return [check_values(f"X[{position}]", row) for position, row in enumerate(rows)]

    def _fit(self, X: Any, answers: np.ndarray, kind: AttributeKind) -> Self:
        given: dict[str, Any] = self.get_params()
        settings, records = Settings(**given), self._records(X, reset=True)
        check_consistent_length(records, answers)
        with refusing():
            check_added(Census(), count_forms(records), records, settings.attributes or {})
        # No attribute that a caller gives can have a NUL in its name.
        self._targets = [f"\0{column:05}" for column in range(answers.shape[1])]
        self.table_ = RecordTable()
        self.table_.configure(settings.preset, {**(settings.attributes or {}), **dict.fromkeys(self._targets, kind)})
        labelled = zip(records, answers.tolist(), strict=True)
        self.table_.add([record | dict(zip(self._targets, row, strict=True)) for record, row in labelled])
        return self

    def _predictions(self, X: Any) -> list[list[Prediction]]:
        check_is_fitted(self)
        with refusing():
            return [
                verdict.predictions for verdict in self.table_.classify(self._records(X, reset=False), self._targets)
            ]

    def _values(self, X: Any) -> np.ndarray:
        return np.array([[prediction.value for prediction in row] for row in self._predictions(X)])


class PulsememClassifier(ClassifierMixin, _Estimator):
    """Predicts a class, or several labels if `y` is a matrix of 0 and 1."""

    def fit(self, X: Any, y: Any) -> Self:
        check_classification_targets(y)
        self._multilabel = type_of_target(y) == "multilabel-indicator"
        if self._multilabel:
            answers = check_array(y).astype(int)
            if not np.isin(answers, (0, 1)).all():
                raise BadInputError("y is a matrix of labels, so it may hold only 0 and 1.")
            self.classes_ = np.arange(answers.shape[1])
        else:
            self.classes_, indices = np.unique(column_or_1d(y, warn=True), return_inverse=True)
            answers = indices[:, None]
        return self._fit(X, answers, AttributeKind.CATEGORY)

    def predict(self, X: Any) -> np.ndarray:
        values = self._values(X)
        return values if self._multilabel else self.classes_[values[:, 0]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the chance of each class or label. Classes past the likeliest six share what is left."""
        rows = self._predictions(X)
        if self._multilabel:
            return np.array([[each.confidence if each.value else 1 - each.confidence for each in row] for row in rows])
        chances = np.empty((len(rows), len(self.classes_)))
        for row, (best,) in zip(chances, rows, strict=True):
            named: dict[Any, float] = {best.value: best.confidence} | {
                each.value: each.score for each in best.alternatives
            }
            left = max(1 - sum(named.values()), 0) / max(len(row) - len(named), 1)
            row[:] = np.clip(left, 1e-9, max(min(named.values()), 1e-9))
            row[list(named)] = np.maximum(list(named.values()), 1e-9)
            row[next(iter(named))] += 1e-9  # Rounded chances can tie, and the predicted class must be the likeliest.
        return chances / chances.sum(axis=1, keepdims=True)


class PulsememRegressor(RegressorMixin, _Estimator):
    """Predicts a number."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, check_array(column_or_1d(y, warn=True)[:, None]).astype(float), AttributeKind.NUMBER)

    def predict(self, X: Any) -> np.ndarray:
        return self._values(X)[:, 0].astype(float)
