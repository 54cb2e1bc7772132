"""A scikit-learn classifier that repairs another's probabilities."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ._core import DegenerateError
from ._families import Categorical
from ._messages import CalibrantWarning
from ._repair import Map, recalibrate
from ._scorer import positions_among


def _has_probabilities(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def _outputs(model: Any, X: Any, classes: Any) -> NDArray[np.float64]:
    """Return probabilities, or else scores as logits, with a column for each class. One unknown to it is ruled out."""
    if _has_probabilities(model):
        own = np.asarray(model.predict_proba(X))
    else:
        own = np.asarray(model.decision_function(X))
        shapes = [value for name, value in model.get_params().items() if name.endswith("decision_function_shape")]
        if own.ndim == 1:
            own = np.column_stack([np.zeros(len(own)), own])
        elif "ovo" in shapes or own.shape[1] != len(model.classes_):
            raise ValueError("the decision function must have a score for each class, not for each pair")
    outputs = np.full((len(own), len(classes)), 0.0 if _has_probabilities(model) else -np.inf)
    outputs[:, positions_among(model.classes_, classes).astype(int)] = own
    return outputs


def _fitted(base: Any, X: Any, y: Any, weights: Any) -> Any:
    return clone(base).fit(X, y, **({} if weights is None else {"sample_weight": weights}))


def _warn(text: str) -> None:
    warnings.warn(text, CalibrantWarning, stacklevel=4)


class RecalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits ``estimator`` to all rows, and a map to its probabilities, or else its scores, on held-out rows.

    ``method`` is as for ``calibrant.recalibrate``, and None lets cross-validation choose. ``cv`` is as in
    scikit-learn, and its splits may overlap or leave rows out. A ``FrozenEstimator`` needs none. The map, with its
    proof, is in ``map_``. Where it cannot be fitted, a warning says why, and the probabilities stay as they are.

    ``by`` and ``features`` list columns of ``X``, by name or position, along which the map may differ. ``prior`` has
    each class's share where the model is used.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str | None = "temperature",
        cv: Any = 5,
        by: Sequence[str | int] | None = None,
        features: Sequence[str | int] | None = None,
        prior: Sequence[float] | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.by = by
        self.features = features
        self.prior = prior

    def _columns(self, X: Any) -> dict[str, Any]:
        listed = {"by": self.by, "features": self.features}
        return {
            option: {str(key): np.asarray(_safe_indexing(X, key, axis=1)) for key in keys}
            for option, keys in listed.items()
            if keys
        }

    def _base(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _predictions(self, outputs: NDArray[np.float64]) -> Categorical:
        return Categorical(outputs) if _has_probabilities(self.estimator_) else Categorical(logits=outputs)

    def _splits(self, X: Any, y: Any, groups: Any) -> Any:
        if groups is not None and (self.cv is None or isinstance(self.cv, Integral)):
            return StratifiedGroupKFold(self.cv or 5).split(X, y, groups)
        return check_cv(self.cv, y, classifier=True).split(X, y, groups)

    def _held_out(self, X: Any, y: Any, weights: Any, groups: Any) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the rows that were held out, as often as they were, with the outputs for them."""
        base = self._base()
        # A frozen estimator is its own clone, and has seen none of these rows.
        if self.estimator_ is base:
            return np.arange(len(y)), _outputs(base, X, self.classes_)
        rows, outputs = [], []
        unseen = 0
        for split in self._splits(X, y, groups):
            train, test = (np.arange(len(y))[part] for part in split)
            parts = [_safe_indexing(X, part) for part in (train, test)]
            if get_tags(base).input_tags.pairwise:
                parts = [_safe_indexing(part, train, axis=1) for part in parts]
            model = _fitted(base, parts[0], y[train], None if weights is None else weights[train])
            is_known = np.isin(y[test], model.classes_)
            unseen += int(np.count_nonzero(~is_known))
            rows.append(test[is_known])
            outputs.append(_outputs(model, parts[1], self.classes_)[is_known])
        if not sum(map(len, rows)):
            raise ValueError("cv holds out no rows of a class that its training rows have")
        if unseen:
            _warn(f"{unseen} held-out rows do not count for the map, since their split never trained on their class")
        order = np.argsort(np.concatenate(rows), kind="stable")
        return np.concatenate(rows)[order], np.concatenate(outputs)[order]

    def _map(self, predictions: Categorical, y: Any, weights: Any, clusters: Any, columns: Any) -> Map:
        options: dict[str, Any] = {"first_label": 0, "sample_weight": weights}
        try:
            return recalibrate(predictions, y, self.method, cluster=clusters, **options, **columns)
        except DegenerateError as error:
            _warn(f"the probabilities stay as they are: {error}")
            return recalibrate(predictions, y, "none", **options)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit both. ``groups`` go to ``cv``, which as a number keeps each whole, and are the map's clusters."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        X, y, groups = indexable(X, y, None if groups is None else np.asarray(groups))
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        self.estimator_ = _fitted(self._base(), X, y, weights)
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        labels = positions_among(y, self.classes_)
        rows, outputs = self._held_out(X, y, weights, groups)
        # A row that was held out several times is still one observation.
        clusters = groups[rows] if groups is not None else rows if np.any(np.diff(rows) == 0) else None
        weights = None if weights is None else weights[rows]
        columns = self._columns(_safe_indexing(X, rows)) if self.by or self.features else {}
        self.map_ = self._map(self._predictions(outputs), labels[rows], weights, clusters, columns)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the repaired probabilities."""
        check_is_fitted(self)
        columns = self._columns(X) if self.map_.method == "stepwise" else {}
        predictions = self._predictions(_outputs(self.estimator_, X, self.classes_))
        repaired = self.map_(predictions, prior=self.prior, **columns)
        return np.asarray(repaired.parameters["probs"])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class after the repair."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._base()).input_tags
        return tags
