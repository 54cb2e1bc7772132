"""Columns of Dask and lazy Polars. After a join or a group-by, each computation can give its rows in another order."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

#: Dask's tasks that put rows in the order of their arrival.
_SHUFFLE = re.compile(r"(diskshuffle|p2pshuffle|hashjoinp2p)-")
#: The steps of a Polars plan that promise no order.
_UNORDERED = re.compile(
    r"maintain_order: false|\bJOIN\b[^\"\n]*$|^\s*SORT BY(?!.*maintain_order: true)"
    r"|\.(shuffle|sample\w*|unique|mode|value_counts|top_k\w*|bottom_k\w*)\(",
    re.MULTILINE,
)
_APART = "so their rows could be paired wrongly"


def is_dask(value: Any) -> bool:
    """Tell whether this is a collection of Dask's, or wraps one."""
    return hasattr(type(value), "__dask_graph__") and (hasattr(value, "to_delayed") or bool(value.__dask_graph__()))


def is_plan(value: Any) -> bool:
    """Tell whether this is a lazy frame of Polars."""
    return type(value).__module__.startswith("polars.") and hasattr(value, "collect")


def _has_rows(value: Any) -> bool:
    return value is not None and not np.isscalar(value) and getattr(value, "ndim", 1) != 0


def _shuffles(value: Any) -> frozenset[str]:
    keys = value.__dask_graph__() if is_dask(value) else ()
    return frozenset(filter(_SHUFFLE.match, {str(key[0] if isinstance(key, tuple) else key) for key in keys}))


def _without_ties(part: Any) -> Any:
    if not part.index.is_unique:
        raise ValueError(f"the columns are sorted apart by an index with ties, {_APART}; join and persist() them")
    return part


def checked(values: Sequence[Any]) -> list[Any]:
    """Refuse columns whose rows may come in different orders, even if they are computed together."""
    columns = [value for value in values if _has_rows(value)]
    if len(columns) > 1 and any(is_plan(each) and _UNORDERED.search(each.explain(optimized=False)) for each in columns):
        raise ValueError(
            f"a lazy frame's join, group-by or sort can order each column differently, {_APART}; "
            "collect() the frame once, and take the columns from that"
        )
    shuffles = {id(column): _shuffles(column) for column in columns}
    if len(set(shuffles.values())) <= 1:
        return list(values)
    # An index that is sorted fixes the order, if no label repeats.
    if not all(getattr(column, "known_divisions", False) for column in columns if shuffles[id(column)]):
        raise ValueError(
            f"the columns do not come from the same merge or shuffle, {_APART}; "
            "persist() or compute() the frame once, and take the columns from that"
        )
    return [
        value.map_partitions(_without_ties, meta=value._meta) if shuffles.get(id(value)) else value for value in values
    ]


def computed(values: Sequence[Any]) -> list[Any]:
    """Compute all lazy columns in one go."""
    values = [value.collect() if is_plan(value) else value for value in checked(values)]
    lazy = {k: value for k, value in enumerate(values) if is_dask(value)}
    if lazy:
        import dask

        # The optimiser would give each column a shuffle of its own.
        is_shuffled = any(map(_shuffles, lazy.values()))
        frames = {k: value for k, value in lazy.items() if is_shuffled and hasattr(value, "divisions")}
        parts = {k: frame.to_delayed(optimize_graph=False) for k, frame in frames.items()}
        for k, result in zip(lazy, dask.compute(*(lazy | parts).values()), strict=True):
            values[k] = _concatenated(result) if k in parts else result
    return values


def _concatenated(parts: Sequence[Any]) -> Any:
    import pandas

    filled = [part for part in parts if len(part)] or parts[:1]
    return filled[0].append(filled[1:]) if isinstance(filled[0], pandas.Index) else pandas.concat(filled)
