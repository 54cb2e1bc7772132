"""The scorer and the wrapper under scikit-learn's less usual splits and estimators."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, LinearSVC

import calibrant
from calibrant.sklearn import RecalibratedClassifier


def sample(rng, classes=2, n=1500):
    """Features that come three times over, which makes naive Bayes too sure; labels; and their true chances."""
    y = rng.integers(classes, size=n)
    x = np.eye(classes)[y] + rng.normal(size=(n, classes))
    return np.repeat(x, 3, axis=1), y, softmax(x, axis=1)


@pytest.mark.parametrize("classes", [2, 3])
def test_any_class_can_be_the_positive_one(rng, classes):
    X, y, _ = sample(rng, classes, 200)
    names = np.array(["ash", "elm", "oak"])
    model = GaussianNB().fit(X, names[y])
    for k in range(classes):
        expected = np.mean((model.predict_proba(X)[:, k] - (y == k)) ** 2)
        assert calibrant.scorer("brier", positive=names[k])(model, X, names[y]) == pytest.approx(-expected)
    with pytest.raises(ValueError, match="not one of"):
        calibrant.scorer("brier", positive="yew")(model, X, names[y])


@pytest.mark.parametrize(
    ("estimator", "cv", "has_groups", "classes"),
    [
        (GaussianNB(), ShuffleSplit(3, test_size=0.3, random_state=0), False, 2),
        (GaussianNB(), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), False, 2),
        (GaussianNB(), TimeSeriesSplit(3), False, 2),
        (GaussianNB(), GroupKFold(3), True, 2),
        (GaussianNB(), 3, True, 3),
        (LinearSVC(), 3, False, 2),
        (LinearSVC(), 3, False, 3),
    ],
)
def test_the_wrapper_finds_the_true_chances(rng, estimator, cv, has_groups, classes):
    X, y, truth = sample(rng, classes)
    model = RecalibratedClassifier(estimator, cv=cv).fit(X, y, groups=np.arange(len(y)) // 10 if has_groups else None)
    assert np.abs(model.predict_proba(X) - truth).mean() < 0.04


def test_scores_of_pairs_are_refused(rng):
    with pytest.raises(ValueError, match="each pair"):
        RecalibratedClassifier(SVC(decision_function_shape="ovo"), cv=2).fit(*sample(rng, 3, 60)[:2])


def test_a_frozen_model_keeps_the_classes_that_new_rows_lack(rng):
    X, y, _ = sample(rng)
    frozen = FrozenEstimator(GaussianNB().fit(np.r_[X, X[:4] - 40], np.r_[y + 1, [0] * 4]))
    X, y, truth = sample(rng)
    model = RecalibratedClassifier(frozen).fit(X, y + 1)
    assert np.abs(model.predict_proba(X) - np.c_[np.zeros(len(y)), truth]).mean() < 0.03
