"""Reduces Dask arrays and data frames through accumulators. Needs ``calibrant[dask]``."""

import copy
from functools import partial
from typing import Any

from . import _convert, _inputs, _scipy
from ._accumulator import Accumulator
from ._partitions import Columns
from ._values import Values, read

__all__ = ["accumulate"]


def _add(empty: Accumulator, models: list[Any], y: Values, design: dict[str, Any], _: int) -> Accumulator:
    return copy.copy(empty).update(models[0], y, **design)


def _merged(ours: Accumulator, theirs: Accumulator) -> Accumulator:
    return copy.copy(ours).merge(theirs)


def accumulate(predictions: Any, y: Any, *quantities: str, **options: Any) -> Accumulator:
    """Return the ``Accumulator(*quantities, **options)`` of all partitions, computed on Dask's scheduler.

    ``predictions`` is a Dask array or data frame of probabilities, or a family of them. For the
    SKCE, make each partition's length a multiple of ``block_size``, or its last rows are left out.
    ``sample_weights=``, ``cluster=`` and ``time=`` take Dask collections too.

    >>> import dask.array as da
    >>> accumulate(da.full(1000, 0.75, chunks=250), da.ones(1000, chunks=250), "ece").estimate("ece").value
    0.25
    """
    design = {name: options.pop(name, None) for name in _convert.DESIGN_COLUMNS}
    empty = Accumulator(*quantities, **options)
    # SciPy's distributions and samplers are converted with all rows at once.
    is_converted = _scipy.is_frozen(predictions) or callable(predictions)
    lined_up = _inputs.computed if is_converted else _inputs.checked
    predictions, y, design, _ = _inputs.by_name(*lined_up(predictions, y, design))
    if is_converted:
        predictions = _convert.family(predictions, read(y), options.get("seed") or 0)
    columns = Columns([predictions], y, design)
    if not columns.is_lazy:
        return empty.update(predictions, columns.y, **columns.design)
    return columns.unnumbered(partial(_add, empty), _merged) or empty
