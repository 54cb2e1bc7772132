"""Reduces Dask arrays and data frames through accumulators. Needs ``calibrant[dask]``."""

import copy
from collections.abc import Sequence
from typing import Any

import dask
import dask.array
import numpy as np

from ._accumulator import Accumulator
from ._families import Bernoulli, Categorical, Family

__all__ = ["accumulate"]

_FAN_IN = 8


def _partitions(columns: Sequence[Any]) -> list[list[Any]]:
    """Cut all the columns into delayed parts with the same rows."""
    if all(hasattr(column, "divisions") for column in columns) and len({column.divisions for column in columns}) == 1:
        return [list(column.to_delayed()) for column in columns]
    arrays = [c.to_dask_array(lengths=True) if hasattr(c, "divisions") else dask.array.asarray(c) for c in columns]
    arrays = [array.compute_chunk_sizes() if np.isnan(array.shape).any() else array for array in arrays]
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"the lengths differ: {', '.join(str(len(array)) for array in arrays)} rows")
    lengths = next(a for a, c in zip(arrays, columns, strict=True) if dask.is_dask_collection(c)).chunks[0]
    return [list(array.rechunk((lengths, *array.shape[1:])).to_delayed().ravel()) for array in arrays]


class _Update:
    """Holds what all partitions share, where Dask does not look into it."""

    def __init__(self, empty: Accumulator, template: Family, names: list[str]) -> None:
        self.empty, self.template, self.names = empty, template, names

    def __call__(self, y: Any, *values: Any) -> Accumulator:
        family = copy.copy(self.template)
        family._parameters = family._parameters | dict(zip(self.names, values, strict=True))
        return copy.copy(self.empty).update(family, y)


def _merge(first: Accumulator, *rest: Accumulator) -> Accumulator:
    # Dask may run a task twice, so its inputs must stay as they are.
    total = copy.copy(first)
    for other in rest:
        total.merge(other)
    return total


def accumulate(predictions: Any, y: Any, *quantities: str, **options: Any) -> Accumulator:
    """Return the ``Accumulator(*quantities, **options)`` of all partitions, computed on Dask's scheduler.

    ``predictions`` is a Dask array or data frame of probabilities, or a family of them. For the
    SKCE, make each partition's length a multiple of ``block_size``, or its last rows are left out.

    >>> import dask.array as da
    >>> accumulate(da.full(1000, 0.75, chunks=250), da.ones(1000, chunks=250), "ece").estimate("ece").value
    0.25
    """
    empty = Accumulator(*quantities, **options)
    if not isinstance(predictions, Family):
        is_binary = predictions.ndim == 1 or predictions.shape[1] == 1
        predictions = Bernoulli(predictions) if is_binary else Categorical(predictions)
    varying = {name: value for name, value in predictions._parameters.items() if _has_rows(value)}
    columns = [*varying.values(), y]
    if not any(map(dask.is_dask_collection, columns)):
        return empty.update(predictions, y)
    template = copy.copy(predictions)
    template._parameters = {name: value for name, value in predictions._parameters.items() if name not in varying}
    if isinstance(template, Categorical) and template._classes is None and hasattr(columns[0], "columns"):
        template._classes = list(columns[0].columns)
    *parameters, outcomes = _partitions(columns)
    update = dask.delayed(_Update(empty, template, list(varying)), traverse=False)
    parts = [update(*part) for part in zip(outcomes, *parameters, strict=True)]
    while len(parts) > 1:
        parts = [dask.delayed(_merge)(*parts[start : start + _FAN_IN]) for start in range(0, len(parts), _FAN_IN)]
    total: Accumulator = parts[0].compute()
    return total


def _has_rows(value: Any) -> bool:
    return bool(value.ndim if hasattr(value, "ndim") else np.ndim(value))
