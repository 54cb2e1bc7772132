"""A map on each of Dask's partitions. Importing it imports Dask."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _inputs
from ._families import Family
from ._partitions import _Model, _realigned, _values

Repair = Callable[[Any], Any]


class _Task:
    """Holds the map where Dask does not look into it."""

    def __init__(self, repair: Repair, model: _Model) -> None:
        self.repair, self.model = repair, model

    def __call__(self, *parts: Any) -> Any:
        return self.repair(self.model.filled(iter(_values(parts))))


def _of_frame(repair: Repair, empty: Any, part: Any) -> Any:
    return repair(part) if len(part) else empty


def _parameter(repaired: Any, name: str | None) -> Any:
    return np.asarray(repaired if name is None else repaired._parameters[name])


def lazily(repair: Repair, predictions: Any) -> Any:
    """Return the repaired predictions, with only the first partition computed; None if there are no rows."""
    [predictions] = _inputs.checked(predictions)
    model = _Model(predictions)
    task = _Task(repair, model)
    if hasattr(predictions, "divisions"):
        first = next((part for each in predictions.partitions if len(part := each.compute())), None)
        like: Any = None if first is None else repair(first)
        if hasattr(like, "iloc"):
            return predictions.map_partitions(partial(_of_frame, repair, like.iloc[:0]), meta=like.iloc[:0])
    columns, spans = _realigned(list(model.columns.values()))
    if not spans:
        return None
    parts = [dask.delayed(task, traverse=False)(*part) for part in zip(*columns, strict=True)]
    first = parts[0].compute()

    def joined(name: str | None) -> Any:
        like = _parameter(first, name)
        blocks = [
            da.from_delayed(dask.delayed(_parameter)(part, name), (stop - start, *like.shape[1:]), like.dtype)
            for part, (start, stop) in zip(parts, spans, strict=True)
        ]
        return da.concatenate(blocks)

    if not isinstance(first, Family):
        return joined(None)
    repaired = copy.copy(first)
    repaired._parameters = {name: joined(name) for name in first._parameters}
    return repaired
