"""The scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from pulsemem.graph.estimator import PulsememClassifier, PulsememRegressor

IRIS = load_iris(as_frame=True)
FOLDS = KFold(3, shuffle=True, random_state=0)


def test_a_frame_with_missing_values_and_categories_is_cross_validated():
    frame = IRIS.data.mask(np.random.default_rng(0).random(IRIS.data.shape) < 0.03)
    frame["bed"] = pd.array(["north", "south", None] * 50, "string")
    assert cross_val_score(PulsememClassifier(), frame, IRIS.target_names[IRIS.target], cv=FOLDS).mean() > 0.9


def test_a_number_is_cross_validated_from_a_matrix():
    matrix = IRIS.data.to_numpy()
    assert cross_val_score(PulsememRegressor(), matrix[:, :3], matrix[:, 3], cv=FOLDS).mean() > 0.9


def test_chances_sum_to_one_and_survive_pickling():
    digits = load_digits()
    fitted = PulsememClassifier().fit(digits.images[:100], digits.target[:100])
    chances = pickle.loads(pickle.dumps(fitted)).predict_proba(digits.images[100:130])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == fitted.predict(digits.images[100:130])).all()
    assert fitted.score(digits.images[100:130], digits.target[100:130]) > 0.8


def test_texts_get_several_labels():
    texts = ["my card was lost", "the fee is too high", "a fee for my lost card", "hello there to you"]
    labels = [[1, 0], [0, 1], [1, 1], [0, 0]]
    fitted = PulsememClassifier().fit(texts, labels)
    assert fitted.predict(texts).tolist() == fitted.predict_proba(texts).round().tolist() == labels


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("estimator", [PulsememClassifier(), PulsememRegressor()], ids=repr)
def test_the_estimators_pass_the_checks_of_scikit_learn(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize("convert", [lambda days: days, lambda days: days.date, lambda days: days.tz_localize("UTC")])
def test_dates_are_used(convert):
    days = pd.date_range("2031-01-01", periods=70)
    frame, is_weekend = pd.DataFrame({"day": convert(days)}), days.day_of_week >= 5
    frame.loc[3, "day"] = pd.NaT
    assert PulsememClassifier().fit(frame[:56], is_weekend[:56]).score(frame[56:], is_weekend[56:]) == 1


def test_a_key_left_out_of_a_dict_is_unknown_whatever_else_is_in_the_batch():
    stored = [{"note": None if n % 4 == 0 else "x", "size": n + 0.5} for n in range(40)]
    fitted = PulsememClassifier().fit(stored, [row["note"] is None for row in stored])
    assert fitted.predict([{"size": 20.0}, {"size": 20.0, "note": np.nan}]).tolist() == [False, True]


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        PulsememClassifier().predict([[1]])
    with pytest.raises(ValueError, match="expecting 2 features"):
        PulsememClassifier("PAPER").fit([[1, 2], [3, 4]], [0, 1]).predict([[1]])


@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_columns_are_matched_by_position_when_one_side_has_no_names():
    frame, classes = IRIS.data[::10], IRIS.target[::10]
    assert PulsememClassifier().fit(frame, classes).score(frame.to_numpy(), classes) == 1
    assert PulsememClassifier().fit(frame.to_numpy(), classes).score(frame, classes) == 1


def test_a_list_of_images_is_a_stack():
    images = [np.eye(4), np.eye(4)[::-1]]
    assert PulsememClassifier().fit(images, ["down", "up"]).predict(np.array(images)).tolist() == ["down", "up"]


def test_no_rows_and_labels_other_than_0_and_1_are_refused():
    with pytest.raises(ValueError, match="X has no rows"):
        PulsememClassifier().fit(np.zeros((0, 2)), [])
    with pytest.raises(ValueError, match="X has no rows"):
        PulsememRegressor().fit([[1], [2]], [1, 2]).predict(np.zeros((0, 1)))
    with pytest.raises(ValueError, match="only 0 and 1"):
        PulsememClassifier().fit([[1], [2]], [[1, -1], [-1, 1]])
