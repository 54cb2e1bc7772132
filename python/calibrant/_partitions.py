"""Lines up Dask collections, and reduces their partitions. Importing it imports Dask."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate as running_sums
from itertools import combinations, pairwise
from typing import Any, Self
from zlib import crc32

import dask
import numpy as np

from . import _convert, _core, _inputs, _scipy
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


#: Takes the predictions, the outcomes, the design's columns, and the number of the first row if that is known.
Add = Callable[[Any, Values, dict[str, Any], int], Any]


class _Task:
    """Holds what all partitions share, where Dask does not look into it."""

    def __init__(self, add: Add, template: Family | None, names: list[str], design: list[str]) -> None:
        self.add, self.template, self.names, self.design = add, template, names, design

    def __call__(self, first_row: int, *parts: Any) -> _Total:
        columns = [part.values if isinstance(part, _Held) else read(part) for part in parts]
        values, (y, *others) = columns[: len(self.names)], columns[len(self.names) :]
        lengths = {column.shape[0] for column in columns}
        if len(lengths) > 1 or lengths == {0}:
            return _Total(None, {}, is_uneven=len(lengths) > 1)
        predictions: Any = values[0] if self.template is None else copy.copy(self.template)
        if self.template is not None:
            predictions._parameters = predictions._parameters | dict(zip(self.names, values, strict=True))
        digests = {k: _digest(column.indexes[0]) for k, column in enumerate(columns) if column.indexes}
        return _Total(self.add(predictions, y, dict(zip(self.design, others, strict=True)), first_row), digests)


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

    def __init__(self, predictions: Any, y: Any, design: Mapping[str, Any]) -> None:
        self.design = {name: _lazy_or_read(value) for name, value in design.items() if value is not None}
        self.template = copy.copy(predictions) if isinstance(predictions, Family) else None
        given = {"probs": predictions} if self.template is None else self.template._parameters
        given, self.y = {name: _lazy_or_read(value) for name, value in given.items()}, _lazy_or_read(y)
        varying = {name: value for name, value in given.items() if not isinstance(value, Values) or value.shape}
        if self.template is not None:
            self.template._parameters = {name: value for name, value in given.items() if name not in varying}
        self.names, self.all = list(varying), [*varying.values(), self.y, *self.design.values()]
        self.is_lazy = not all(isinstance(value, Values) for value in self.all)
        has_constants = any(isinstance(each, Values) and not each.shape for each in self.all)
        if self.is_lazy and ((self.template is None and not varying) or has_constants):
            raise TypeError(f"{', '.join(['the predictions', *self.design])} and y must have one value for each row")

    def _reduce(
        self, add: Add, merged: Callable[[Any, Any], Any], columns: list[list[Any]], firsts: list[int]
    ) -> _Total:
        task = dask.delayed(_Task(add, self.template, self.names, list(self.design)), traverse=False)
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

    def report_sums(self, options: dict[str, Any]) -> "_Sums | None":
        """Return the sums of a report, unless the rows are too few or of a kind that cannot be summed."""
        columns, spans = _realigned(self.all)
        if not spans:
            return None
        first = self._reduce(partial(_suits, options, spans[-1][1]), max, [each[:1] for each in columns], [0])
        if not self._checked(_Total(first.sums, {}, first.is_uneven)):
            return None
        total = self._reduce(partial(_Sums.of, options), _Sums.merged, columns, [start for start, _ in spans])
        sums: _Sums | None = self._checked(total)
        return sums


def _suits(options: dict[str, Any], rows: int, predictions: Any, y: Values, design: dict[str, Any], _: int) -> bool:
    return _core.suits_totals(*_convert.call(predictions, y, options | design)[:2], rows)


class _Sums:
    """The native sums of a report, in a form that can be pickled."""

    def __init__(self, core: _core.ReportTotals | str) -> None:
        self.core = _core.ReportTotals.from_json(core) if isinstance(core, str) else core

    @classmethod
    def of(cls, options: dict[str, Any], predictions: Any, y: Values, design: dict[str, Any], first_row: int) -> Self:
        return cls(_core.ReportTotals.of(*_convert.call(predictions, y, options | design), first_row))

    def merged(self, other: "_Sums") -> "_Sums":
        return _Sums(self.core.merged(other.core))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sums, (self.core.to_json(),)


def summed_report(predictions: Any, y: Any, given: Mapping[str, Any]) -> tuple[str, str, str | None] | None:
    """Return the report from the sums of all partitions, or None if it needs all rows at once."""
    options = {name: value for name, value in given.items() if value is not None}
    has_more = any(name in options for name in ("by", "features", "id", "event", "time", "locations"))
    if has_more or _scipy.is_frozen(predictions) or callable(predictions) or getattr(predictions, "_options", None):
        return None
    design = {name: options.pop(name, None) for name in _convert.DESIGN_COLUMNS}
    predictions, y, design, channels = _inputs.by_name(*_inputs.checked(predictions, y, design))
    sums = Columns(predictions, y, design).report_sums(options | channels)
    return sums.core.report() if sums else None
