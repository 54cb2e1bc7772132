"""Scorers for scikit-learn, which is imported only when it asks how to route metadata."""

from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np

from ._families import Normal
from ._functions import estimate
from ._options import EstimateOptions
from ._values import Values, read, text

_IGNORED = -1.0


def positions_among(y: Any, classes: Any, ignored: Any = None) -> Any:
    """Return each label's position among the model's classes, or NaN where it is missing."""
    codes = {label: _IGNORED for label in read(ignored).array.ravel().tolist() if label is not None}
    codes = {label: float(position) for position, label in enumerate(read(classes).array.tolist())} | codes
    labels = read(y).array
    if labels.size != len(labels):
        raise ValueError("y must have one label for each row")
    positions = np.full(len(labels), np.nan)
    for row, label in enumerate(labels.ravel().tolist()):
        if label in codes:
            positions[row] = codes[label]
        elif text(label):
            known = ", ".join(map(repr, read(classes).array.tolist()[:12]))
            raise ValueError(f"row {row + 1}: the label {label!r} is not one of the model's classes ({known})")
    return positions


@dataclass(eq=False)
class Scorer:
    """What ``scorer`` returns."""

    name: str
    options: dict[str, Any]
    #: What scikit-learn's metadata routing is told about sample weights.
    request: bool | str | None = False

    def __call__(self, model: Any, features: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the negated estimate for a fitted model."""
        options = dict(self.options)
        if sample_weight is not None:
            options["sample_weight"] = sample_weight
        if not hasattr(model, "predict_proba"):
            return -estimate(Normal(*model.predict(features, return_std=True)), y, self.name, **options).value
        probs, classes = model.predict_proba(features), model.classes_
        # The model's own labels are matched as they are, and not by the rules for files.
        outcomes = read(y)
        positions = Values(positions_among(outcomes, classes, options.get("ignore_label")), None, outcomes.indexes)
        if options.get("ignore_label") is not None:
            options["ignore_label"] = _IGNORED
        positive = options.pop("positive", None)
        if positive is not None or len(classes) == 2:
            known = read(classes).array.tolist()
            if positive is not None and positive not in known:
                raise ValueError(f"positive={positive!r} is not one of the model's classes")
            column = 1 if positive is None else known.index(positive)
            events = np.where(positions.array >= 0, positions.array == column, positions.array)
            return -estimate(read(probs).array[:, column], replace(positions, array=events), self.name, **options).value
        options.update(classes=classes, first_label=0)
        return -estimate(probs, positions, self.name, **options).value

    def set_score_request(self, *, sample_weight: bool | str | None = False) -> Self:
        """Ask for sample weights under metadata routing: with True, or by the name that they are passed as."""
        self.request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn whether sample weights are to be sent here."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.request)
        return request

    def _accept_sample_weight(self) -> bool:
        # scikit-learn's searches ask this when metadata routing is off.
        return True


def scorer(name: str, **options: Unpack[EstimateOptions]) -> Scorer:
    """Return a scorer for ``cross_validate`` and its kin: the negated estimate, so that higher is better.

    It takes classifiers with ``predict_proba``, and regressors with ``predict(X, return_std=True)``.
    With two classes it scores the probability of the second, as scikit-learn does. ``positive=`` names
    another class, which is then scored against the rest.
    It takes ``sample_weight=``; with metadata routing, call ``set_score_request(sample_weight=True)``.

    >>> scoring = {"neg_ece": scorer("ece", lens="confidence"), "neg_skce": scorer("skce")}
    """
    return Scorer(name, dict(options))
