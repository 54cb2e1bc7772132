"""Scorers for scikit-learn, which is never imported."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._families import Normal
from ._functions import estimate


def _score(name: str, options: dict[str, Any], model: Any, features: Any, y: Any) -> float:
    if not hasattr(model, "predict_proba"):
        return -estimate(Normal(*model.predict(features, return_std=True)), y, name, **options).value
    probs, classes = model.predict_proba(features), model.classes_
    if len(classes) == 2:
        # As a boolean, since a fold may hold only one of the two labels.
        return -estimate(probs[:, 1], np.asarray(y) == classes[1], name, **options).value
    return -estimate(probs, y, name, classes=classes, **options).value


def scorer(name: str, **options: Any) -> Callable[[Any, Any, Any], float]:
    """Return a scorer for ``cross_validate`` and its kin: the negated estimate, so that higher is better.

    It takes classifiers with ``predict_proba``, and regressors with ``predict(X, return_std=True)``.
    With two classes it scores the probability of the second, as scikit-learn does.

    >>> scoring = {"neg_ece": scorer("ece", lens="confidence"), "neg_skce": scorer("skce")}
    """
    return partial(_score, name, options)
