"""Quantile forecasts and survival curves, and censored outcomes as other libraries hold them."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._families import Family
from ._messages import warn

#: Labels in a random order fall at every second step. Sorted ones that were then grouped fall far less often.
_GROUPED = 0.25


class Quantiles(Family):
    """A column of predicted quantiles for each of the ``levels``. Nothing is assumed between or beyond them."""

    _name = "quantiles"

    def __init__(self, quantiles: ArrayLike, levels: ArrayLike | None) -> None:
        super().__init__(quantiles=quantiles)
        self._options = {} if levels is None else {"levels": np.atleast_1d(levels)}

    @classmethod
    def long(cls, quantiles: ArrayLike, level: ArrayLike, key: Any) -> Self:
        """Take one quantile in each row, with its ``level``. ``key`` has the columns that a forecast's rows share."""
        family = cls(quantiles, None)
        family._columns = {"long": level, "key": key}
        return family


def _are_steps(curves: Any) -> bool:
    first = next(iter(curves), None) if isinstance(curves, list | tuple | np.ndarray) and np.ndim(curves) else None
    return hasattr(first, "x") and hasattr(first, "y")


class SurvivalCurve(Family):
    """The chance of no event so far, with a column for each of the ``times``. Nothing is assumed between them.

    Without ``times``, it takes what ``predict_survival_function`` gives in scikit-survival or lifelines.
    """

    _name = "survival-curve"
    #: Whether lifelines chose the rows' order, which for a stratified model is not that of its input.
    _may_be_grouped = False

    def __init__(self, survival: Any, times: ArrayLike | None = None) -> None:
        if times is None and _are_steps(survival):
            times = survival[0].x
            if any(not np.array_equal(curve.x, times) for curve in survival):
                raise ValueError("the curves have different times; evaluate them all on one grid")
            survival = [getattr(curve, "a", 1.0) * curve.y + getattr(curve, "b", 0.0) for curve in survival]
        elif times is None and hasattr(survival, "iloc"):
            times, survival = survival.index, survival.T
            self._may_be_grouped = True
        elif times is None:
            raise TypeError("give the time of each column with times=")
        super().__init__(survival=survival)
        self._options = {"times": np.atleast_1d(np.asarray(times, dtype=float))}


class IncidenceCurve(Family):
    """The risk so far of one cause among competing ones, with a column for each of the ``times``."""

    _name = "incidence-curve"

    def __init__(self, incidence: ArrayLike, times: ArrayLike) -> None:
        super().__init__(incidence=incidence)
        self._options = {"times": np.atleast_1d(np.asarray(times, dtype=float))}


def _holds_events(y: Any) -> bool:
    """Whether it has scikit-survival's fields: the event, or the code of its cause, and then the time."""
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(fields) != 2:
        return False
    first, second = (y[name].dtype.kind for name in fields)
    return second != "b" and (first == "b" or (first in "iu" and fields[0].lower() in ("event", "status")))


def _in_order(curves: SurvivalCurve, *columns: Any) -> SurvivalCurve:
    """Put lifelines' curves in the order of the outcomes, if one of these columns has their labels."""
    table = curves._parameters["survival"]
    labels = table.index
    for index in (column.index for column in columns if hasattr(column, "iloc")):
        if labels.equals(index):
            return curves
        if labels.is_unique and index.is_unique and len(index) == len(labels) and index.isin(labels).all():
            curves = copy.copy(curves)
            curves._parameters = {"survival": table.loc[index]}
            return curves
    if not labels.is_monotonic_increasing:
        cause = "the curves' labels are out of order, and a stratified lifelines model sorts its curves by stratum"
        remedy = (
            "give the outcomes as a Series with the model's index, "
            "or if the order is right, SurvivalCurve(curves.T, times=curves.index)"
        )
        if np.mean(np.diff(labels.factorize(sort=True)[0]) < 0) <= _GROUPED:
            raise ValueError(f"{cause}; {remedy}")
        warn([f"{cause}, but they are paired by position; {remedy}"])
    return curves


def censored(predictions: Any, y: Any, event: Any) -> tuple[Any, Any, Any]:
    """Unpack scikit-survival's outcomes, and know its curves and those of lifelines."""
    if event is None and _holds_events(y):
        event, y = (y[name] for name in y.dtype.names)
    is_table = hasattr(predictions, "iloc") and predictions.ndim == 2 and event is not None
    is_by_time = is_table and predictions.shape[1] == len(y) and predictions.index.dtype.kind == "f"
    if is_by_time or (not isinstance(predictions, list) and _are_steps(predictions)):
        predictions = SurvivalCurve(predictions)
    if isinstance(predictions, SurvivalCurve) and predictions._may_be_grouped:
        predictions = _in_order(predictions, y, event)
    return predictions, y, event
