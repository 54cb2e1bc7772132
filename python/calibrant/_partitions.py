"""Lines up Dask collections, and reduces their partitions. Importing it imports Dask."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate as running_sums
from itertools import combinations, pairwise
from typing import Any
from zlib import crc32

import dask
import numpy as np

from ._families import Family
from ._values import REORDERED, Values, join, read, row_labels

_FAN_IN = 8
_WORD = 2**64


def _parts(column: Any) -> list[Any]:
    """Return the delayed runs of whole rows."""
    if hasattr(column, "divisions"):
        # The optimiser would join Parquet files, and in other places for each choice of columns.
        return list(column.to_delayed(optimize_graph=False))
    return list(column.rechunk(dict.fromkeys(range(1, column.ndim), -1)).to_delayed().ravel())


def _edges(column: Any, parts: list[Any]) -> list[int]:
    is_known = hasattr(column, "chunks") and not hasattr(column, "divisions") and not np.isnan(column.shape[0])
    return [0, *running_sums(column.chunks[0] if is_known else dask.compute(*map(dask.delayed(len), parts)))]


def _cut(spans: Sequence[tuple[int, int]], *parts: Any) -> Values:
    return join([read(part)[start:stop] for part, (start, stop) in zip(parts, spans, strict=True)])


def _between(parts: list[Any], edges: list[int], start: int, stop: int) -> Any:
    taken = [k for k in range(bisect_right(edges, start) - 1, bisect_right(edges, stop - 1)) if edges[k] < edges[k + 1]]
    spans = tuple((max(start - edges[k], 0), stop - edges[k]) for k in taken)
    return dask.delayed(_cut)(spans, *(parts[k] for k in taken))


def _realigned(columns: Sequence[Any]) -> tuple[list[list[Any]], list[tuple[int, int]]]:
    """Cut all the columns where the first Dask collection is cut, keeping their names and indexes; and say where."""
    lazy = {k: _parts(column) for k, column in enumerate(columns) if dask.is_dask_collection(column)}
    edges = {k: _edges(columns[k], parts) for k, parts in lazy.items()}
    lengths = [edges[k][-1] if k in lazy else column.shape[0] for k, column in enumerate(columns)]
    if len(set(lengths)) > 1:
        raise ValueError(f"the lengths differ: {', '.join(map(str, lengths))} rows")
    spans = list(pairwise(sorted(set(edges[min(lazy)]))))
    return [
        [_between(lazy[k], edges[k], *span) if k in lazy else _Held(column[slice(*span)]) for span in spans]
        for k, column in enumerate(columns)
    ], spans


class _Held:
    """Keeps Dask from taking rows that are in memory apart, as it does with a data class."""

    def __init__(self, values: Values) -> None:
        self.values = values


def _digest(index: Any) -> tuple[int, int]:
    """Return a hash of the labels that ignores their order, and one that does not."""
    labels = row_labels(index)
    words = (labels if labels.dtype.kind == "i" else np.array([crc32(label.encode()) for label in labels])).astype("u8")
    for _ in range(2):
        words = (words ^ (words >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return int(words.sum()), crc32(words.tobytes())


@dataclass
class _Total:
    """What some partitions add up to."""

    #: None if they have no rows.
    sums: Any
    #: The digests of each column's index. Rows that moved to another partition show only in these.
    digests: dict[int, tuple[int, int]]
    #: Whether the columns were cut at different rows, so that nothing was added.
    is_uneven: bool = False


#: Takes each model's predictions, the outcomes, the other columns, and the number of the first row if that is known.
Add = Callable[[list[Any], Values, dict[str, Any], int], Any]


class _Model:
    """What is left of predictions without their columns."""

    def __init__(self, predictions: Any) -> None:
        self.template = copy.copy(predictions) if isinstance(predictions, Family) else None
        given = {"probs": predictions} if self.template is None else self.template._parameters
        given = {name: _lazy_or_read(value) for name, value in given.items()}
        self.columns = {name: value for name, value in given.items() if not isinstance(value, Values) or value.shape}
        self.names = list(self.columns)
        if self.template is not None:
            self.template._parameters = {name: value for name, value in given.items() if name not in self.columns}

    def __getstate__(self) -> dict[str, Any]:
        return {"template": self.template, "names": self.names}

    def filled(self, columns: Iterator[Values]) -> Any:
        """Return the predictions with the next few of these columns."""
        if self.template is None:
            return next(columns)
        predictions = copy.copy(self.template)
        predictions._parameters = predictions._parameters | {name: next(columns) for name in self.names}
        return predictions


def _values(parts: Sequence[Any]) -> list[Values]:
    return [part.values if isinstance(part, _Held) else read(part) for part in parts]


class _Task:
    """Holds what all partitions share, where Dask does not look into it."""

    def __init__(self, add: Add, models: list[_Model], design: list[str]) -> None:
        self.add, self.models, self.design = add, models, design

    def __call__(self, first_row: int, *parts: Any) -> _Total:
        columns = _values(parts)
        lengths = {column.shape[0] for column in columns}
        if len(lengths) > 1 or lengths == {0}:
            return _Total(None, {}, is_uneven=len(lengths) > 1)
        rest = iter(columns)
        predictions = [model.filled(rest) for model in self.models]
        digests = {k: _digest(column.indexes[0]) for k, column in enumerate(columns) if column.indexes}
        return _Total(self.add(predictions, next(rest), dict(zip(self.design, rest, strict=True)), first_row), digests)


def _merge(merged: Callable[[Any, Any], Any], *totals: _Total) -> _Total:
    # Dask may run a task twice, so `merged` must leave its inputs as they are.
    total = _Total(None, {}, any(other.is_uneven for other in totals))
    for other in totals:
        if other.sums is not None:
            total.sums = other.sums if total.sums is None else merged(total.sums, other.sums)
        for k, (labels, order) in other.digests.items():
            known = total.digests.get(k, (0, 0))
            total.digests[k] = (known[0] + labels) % _WORD, hash((known[1], order))
    return total


def _lazy_or_read(value: Any) -> Any:
    is_lazy = dask.is_dask_collection(value) and hasattr(value, "to_delayed") and getattr(value, "ndim", 0)
    return value if is_lazy else read(value)


class Columns:
    """The predictions, the outcomes and the design, of which some may be Dask collections."""

    def __init__(self, models: Sequence[Any], y: Any, design: Mapping[str, Any]) -> None:
        self.design = {name: _lazy_or_read(value) for name, value in design.items() if value is not None}
        self.models = list(map(_Model, models))
        self.y = _lazy_or_read(y)
        parameters = [column for model in self.models for column in model.columns.values()]
        self.all = [*parameters, self.y, *self.design.values()]
        self.is_lazy = not all(isinstance(value, Values) for value in self.all)
        has_constants = any(isinstance(each, Values) and not each.shape for each in self.all)
        if self.is_lazy and (has_constants or any(each.template is None and not each.names for each in self.models)):
            raise TypeError(f"{', '.join(['the predictions', *self.design])} and y must have one value for each row")

    def _reduce(
        self, add: Add, merged: Callable[[Any, Any], Any], columns: list[list[Any]], firsts: list[int]
    ) -> _Total:
        task = dask.delayed(_Task(add, self.models, list(self.design)), traverse=False)
        parts = [task(*part) for part in zip(firsts, *columns, strict=True)]
        while len(parts) > 1:
            parts = [dask.delayed(_merge)(merged, *parts[k : k + _FAN_IN]) for k in range(0, len(parts), _FAN_IN)]
        return parts[0].compute() if parts else _Total(None, {})

    @staticmethod
    def _checked(total: _Total) -> Any:
        if total.is_uneven:
            raise ValueError("the partitions changed their lengths between two passes; persist the data first")
        if any(ours[0] == theirs[0] and ours != theirs for ours, theirs in combinations(total.digests.values(), 2)):
            raise ValueError(REORDERED)
        return total.sums

    def unnumbered(self, add: Add, merged: Callable[[Any, Any], Any]) -> Any:
        """Return the sums of all partitions, or None if they have no rows, for sums that need no numbers of rows."""
        # Columns of one frame are cut alike, which saves a pass to count their rows.
        if all(hasattr(each, "divisions") for each in self.all) and len({each.divisions for each in self.all}) == 1:
            columns = list(map(_parts, self.all))
            total = self._reduce(add, merged, columns, [0] * len(columns[0]))
            if not total.is_uneven:
                return self._checked(total)
        columns, spans = _realigned(self.all)
        return self._checked(self._reduce(add, merged, columns, [0] * len(spans)))

    def numbered(self, suits: Callable[..., bool], add: Add, merged: Callable[[Any, Any], Any]) -> Any:
        """Return the sums of all partitions, or None unless the first ``suits`` that, given the number of all rows."""
        columns, spans = _realigned(self.all)
        if not spans:
            return None
        first = self._reduce(partial(suits, spans[-1][1]), max, [each[:1] for each in columns], [0])
        if not self._checked(_Total(first.sums, {}, first.is_uneven)):
            return None
        return self._checked(self._reduce(add, merged, columns, [start for start, _ in spans]))
