"""The one conversion that every array, table and tensor goes through. Their libraries are never imported."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from decimal import Decimal
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _times
from ._messages import warn

REORDERED = "the indexes hold the same rows in different orders; reindex one, or pair rows by position with .to_numpy()"


#: A shift moves the rows by at most one in so many.
_SHIFTED = 20


@dataclass(frozen=True)
class Values:
    """An array with what its container knew about its columns and rows."""

    array: NDArray[Any]
    names: list[str] | None = None
    #: The rows' labels; several, if the array was computed from several others.
    indexes: Sequence[Any] = ()
    #: Of dates that have one. The array holds them in UTC.
    zone: tzinfo | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The array's shape."""
        return self.array.shape

    def __getitem__(self, rows: slice | NDArray[np.integer[Any]]) -> Self:
        indexes = [(index if isinstance(rows, slice) else np.asarray(index))[rows] for index in self.indexes]
        return replace(self, array=self.array[rows], indexes=indexes)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return it in C order, with NaN for what is missing. No copy is made of such an array."""
        array = self.array
        if array.dtype.kind not in "biufO":
            raise TypeError(f"{name} must be real numbers, not {array.dtype}")
        try:
            if array.dtype.kind == "O" and array.ndim == 1 and any(map(is_list, array)):
                return _stacked(array, name)
            return np.require(_blanked(array), np.float64, ["C", "A"])
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must be real numbers: {error}") from None

    def floats(self, name: str) -> NDArray[np.float64] | NDArray[np.float32]:
        """Return it as ``numbers`` does, but leave single precision as it is."""
        is_single = self.array.dtype.kind == "f" and self.array.dtype.itemsize <= 4
        return np.require(self.array, np.float32, ["C", "A"]) if is_single else self.numbers(name)

    def padded(self, name: str, filler: float) -> Self:
        """Return it with lists of different lengths filled up."""
        if self.array.dtype.kind != "O" or self.array.ndim != 1 or not any(map(is_list, self.array)):
            return self
        numbers = self.numbers(name)
        if numbers.ndim == 2:
            lengths = np.array([len(item) if is_list(item) and len(item) else numbers.shape[1] for item in self.array])
            numbers[np.arange(numbers.shape[1]) >= lengths[:, None]] = filler
        return replace(self, array=numbers)

    def timed(self) -> Self:
        """Return it with NumPy's dates or durations, if it holds objects that are such."""
        items = self.array.flat if self.array.dtype.kind == "O" else ()
        first = next((item for item in items if not _is_missing(item)), None)
        if not isinstance(first, _times.DATES + _times.DURATIONS):
            return self
        found = _times.from_objects([None if _is_missing(item) else item for item in self.array.flat])
        return self if found is None else replace(self, array=found[0].reshape(self.shape), zone=found[1])

    def texts(self, *, are_shown: bool = False) -> list[str]:
        """Return each value as text, with missing ones empty. Times are in UTC, unless they are to be shown."""
        values = self.timed()
        if values.array.dtype.kind in "mM":
            return _times.texts(values.array, values.zone if are_shown or values.zone is None else UTC)
        return list(map(text, self.array.ravel().tolist()))


def is_list(item: object) -> bool:
    """Tell whether a cell holds several values."""
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _is_missing(item: Any) -> bool:
    if item is None or item is np.ma.masked or item is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return bool(item != item)


def _blanked(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind != "O":
        return array
    # NumPy would turn its own dates into counts of their unit.
    if any(isinstance(item, np.datetime64 | np.timedelta64) for item in array.flat):
        raise TypeError("these are dates or times")
    return np.where(np.vectorize(_is_missing, otypes=[bool])(array), np.nan, array)


def _stacked(lists: NDArray[Any], name: str) -> NDArray[np.float64]:
    """Make rows of a column of lists. A null, and the rest of a short list, are missing values."""
    rows = [read(item).numbers(name) if is_list(item) or not _is_missing(item) else np.empty(0) for item in lists]
    longest = max(rows, key=np.size)
    stacked = np.full((len(rows), *longest.shape), np.nan)
    for number, row in enumerate(rows):
        if row.size and (row.ndim == 0 or row.shape[1:] != longest.shape[1:]):
            raise ValueError(f"row {number + 1} has the shape {row.shape}, but another has {longest.shape}")
        if row.size:
            stacked[number, : len(row)] = row
    return stacked


def text(item: object) -> str:
    """Return a label as the library matches it. Bytes that are not UTF-8 stay distinct."""
    if type(item) in (str, int):
        return str(item)
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    if _is_missing(item):
        return ""
    if isinstance(item, Decimal):
        digits = f"{item:f}" if item else "0"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    # Zero has two signs.
    return "0.0" if isinstance(item, float | np.floating) and item == 0 else str(item)


def _objects(items: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(items, dtype=object, count=len(items))


def _zone(column: Any) -> tzinfo | None:
    """Return the zone of a column of dates in Polars or Arrow."""
    if getattr(getattr(column, "type", None), "tz", None):
        return next((item.as_py().tzinfo for item in column if item.is_valid), None)
    if getattr(getattr(column, "dtype", None), "time_zone", None):
        return next((item.tzinfo for item in column.drop_nulls().head(1)), None)
    return None


def _tensors(column: Any) -> NDArray[Any]:
    """Convert Arrow's tensors, whose axes may be stored in another order."""
    kind = column.type
    whole = column.combine_chunks() if hasattr(column, "chunks") else column
    storage = whole.storage
    stored = Values(np.asarray(storage)).numbers("a tensor") if whole.null_count else np.asarray(storage.flatten())
    axes = kind.permutation or range(len(kind.shape))
    return stored.reshape(len(whole), *kind.shape).transpose(0, *(axis + 1 for axis in axes))


def _records(cells: Sequence[Any]) -> Values:
    """Make a table of dictionaries. A null, and a key that a row lacks, are missing values."""
    for row, cell in enumerate(cells):
        if not isinstance(cell, Mapping) and (is_list(cell) or not _is_missing(cell)):
            raise TypeError(f"row {row + 1} is no dictionary, as others are")
    rows = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return _table([Values(_objects([row.get(name) for row in rows])) for name in names], names, ())


def _cells(array: NDArray[Any]) -> Values:
    has_records = array.dtype.kind == "O" and array.ndim == 1 and any(isinstance(cell, dict) for cell in array[:100])
    return _records(array.tolist()) if has_records else Values(array)


def _column(column: Any) -> Values:
    """Convert a column of pandas, Polars or Arrow. A struct is a table of its fields."""
    dtype = getattr(column, "dtype", None)
    if hasattr(dtype, "pyarrow_dtype"):
        return _column(column.array.__arrow_array__())
    if getattr(dtype, "tz", None):
        return Values(column.array.tz_convert(None).to_numpy(), zone=column.dtype.tz)
    if type(dtype).__name__ == "Struct":
        return read(column.struct.unnest())
    if type(dtype).__name__ in ("Int128", "UInt128"):
        return Values(_objects(column.to_list()))
    kind = type(column.type).__name__ if type(column).__module__.startswith("pyarrow") else None
    if kind == "StructType":
        return _table(list(map(_column, column.flatten())), [field.name for field in column.type], ())
    if kind == "FixedShapeTensorType":
        return Values(_tensors(column))
    if kind == "DictionaryType":
        # NumPy would take a null for one of the labels.
        return _column(column.cast(column.type.value_type))
    array = np.asarray(column)
    # Whole numbers with a null among them have become floats, which merges large identifiers.
    if array.dtype.kind == "f" and array.ndim == 1 and np.any(np.abs(array) >= 2.0**53):
        return Values(_objects(column.to_pylist() if hasattr(column, "to_pylist") else list(column)))
    return Values(array, zone=_zone(column)) if array.dtype.kind == "M" else _cells(array)


def _table(columns: list[Values], names: Iterable[object], indexes: Sequence[Any]) -> Values:
    if not columns:
        raise ValueError("the table has no columns")
    arrays = [column.array for column in columns]
    if len(arrays) == 1 and (arrays[0].ndim > 1 or any(map(is_list, arrays[0][:100]))):
        return replace(columns[0], indexes=indexes)
    if any(array.ndim > 1 for array in arrays):
        raise TypeError("the table has a column of structs or arrays among others; select it, or unnest it")
    is_plain = len(arrays) == 1 or all(array.dtype.kind in "biuf" for array in arrays)
    if not is_plain and any(array.dtype.kind in "mM" for array in arrays):
        raise TypeError("the table has a column of dates or times, but real numbers are needed")
    stacked = np.stack(arrays, axis=1, dtype=None if is_plain else object)
    return Values(stacked, _names(names), indexes, columns[0].zone)


def _names(columns: Iterable[object]) -> list[str]:
    """Name columns. Of a MultiIndex, only the levels that tell them apart count."""
    names: list[Any] = list(columns)
    if names and all(isinstance(name, tuple) and len(name) == len(names[0]) for name in names):
        levels = [level for level in zip(*names, strict=True) if len(set(level)) > 1]
        return ["_".join(map(text, parts)) for parts in (zip(*levels, strict=True) if levels else names)]
    return list(map(text, names))


def _arrow(table: Any) -> tuple[list[tuple[str, Any]], list[Any]]:
    """Return an Arrow table's columns and index. One that came from pandas has its index in columns, or in a note."""
    noted = (table.schema.pandas_metadata or {}).get("index_columns", [])
    levels = [name for name in noted if name in table.column_names]
    spans = [range(span["start"], span["stop"], span["step"]) for span in noted if isinstance(span, dict)]
    indexes: list[Any] = [span for span in spans if len(span) == table.num_rows]
    if len(levels) == 1:
        indexes = [_column(table[levels[0]]).array]
    elif levels:
        indexes = [_objects(list(zip(*(table[level].to_pylist() for level in levels), strict=True)))]
    kept = [
        (name, column) for name, column in zip(table.column_names, table.columns, strict=True) if name not in levels
    ]
    return kept, indexes


def _pandas(frame: Any) -> Values:
    if frame.ndim == 1:
        return replace(_column(frame), indexes=[frame.index])
    if all(isinstance(kind, np.dtype) and kind.kind == "f" for kind in frame.dtypes):
        return Values(np.asarray(frame), _names(frame.columns), [frame.index])
    return _table([_column(column) for _, column in frame.items()], frame.columns, [frame.index])


def read(value: Any) -> Values:
    """Convert anything that holds rows."""
    if isinstance(value, Values):
        return value
    library = type(value).__module__.partition(".")[0]
    if hasattr(value, "dims") and hasattr(value, "indexes"):  # xarray
        rows, columns = (
            [value.indexes[axis] for axis in value.dims[k : k + 1] if axis in value.indexes] for k in (0, 1)
        )
        return Values(np.asarray(value), _names(columns[0]) if columns and value.ndim == 2 else None, rows)
    if hasattr(value, "__dask_graph__"):
        return read(value.compute())
    if hasattr(value, "iloc"):
        return _pandas(value)
    if hasattr(value, "column_names") and hasattr(value, "schema"):
        kept, indexes = _arrow(value)
        return _table([_column(column) for _, column in kept], [name for name, _ in kept], indexes)
    if library == "polars" and hasattr(value, "collect"):
        return read(value.collect())
    if library == "polars" and hasattr(value, "columns"):
        return _table([_column(column) for column in value.get_columns()], value.columns, ())
    if library in ("pandas", "polars", "pyarrow") and hasattr(value, "__len__"):
        return _column(value)
    if hasattr(value, "detach"):
        # PyTorch hands over no tensor that tracks gradients, lies on a GPU or has a type that NumPy lacks.
        value = value.detach()
        value = value.cpu() if hasattr(value, "cpu") else value
        value = value.float() if str(getattr(value, "dtype", "")).endswith("bfloat16") else value
    if fields := getattr(getattr(value, "dtype", None), "names", None):
        return _table([read(value[field]) for field in fields], fields, ())
    if isinstance(value, np.ma.MaskedArray):
        kind = value.dtype.kind
        blank: Any = np.nan if kind == "f" else np.array("NaT", value.dtype) if kind in "mM" else None
        return Values(np.where(np.ma.getmaskarray(value), blank, np.ma.getdata(value)))
    if isinstance(value, list | tuple):
        return _listed(value)
    return Values(np.asarray(value), _names(value.columns) if hasattr(value, "columns") else None)


def columns_of(table: Any, unnamed: str) -> list[tuple[str, Values]]:
    """Split a data frame, a dictionary or an array into named columns, each of its own type."""
    if isinstance(table, Mapping):
        pairs = list(table.items())
    elif hasattr(table, "column_names") and hasattr(table, "schema"):
        kept, indexes = _arrow(table)
        pairs = [(name, replace(_column(column), indexes=indexes)) for name, column in kept]
    elif getattr(table, "ndim", 2) == 2 and hasattr(table, "columns"):
        pairs = [(name, table[name]) for name in table.columns]
    else:
        values = read(table)
        if len(values.shape) < 2:
            return [(str(getattr(table, "name", None) or unnamed), values)]
        count = values.shape[1]
        names = values.names or ([unnamed] if count == 1 else [f"{unnamed} {k}" for k in range(count)])
        pairs = [(name, replace(values, array=values.array[:, k], names=None)) for k, name in enumerate(names)]
    if not pairs:
        raise ValueError("the table has no columns")
    return [(text(name), _typed(column)) for name, column in pairs]


def _typed(column: Any) -> Values:
    """Keep categories as labels, and numbers with gaps as numbers."""
    values = read(column)
    if str(getattr(column, "dtype", "")) == "category":
        return replace(values, array=_objects(values.texts(are_shown=True)))
    if values.array.dtype.kind == "O" and values.array.ndim == 1:
        present = [item for item in values.array.tolist() if not _is_missing(item)]
        if all(type(item) in (int, float) and abs(item) < 2**53 for item in present):
            return replace(values, array=values.numbers("a column"))
    return values


def _listed(items: Sequence[Any]) -> Values:
    if items and (hasattr(items[0], "detach") or getattr(items[0], "ndim", 0) > 0):
        # Rows with masks, gradients or labels of their own.
        rows = list(map(read, items))
        labels = [list(map(text, index)) for row in rows for index in row.indexes]
        if any(other != labels[0] for other in labels):
            raise ValueError("the rows have different labels; join them in one data frame")
        return replace(_listed([row.array.tolist() for row in rows]), names=labels[0] if labels else None)
    try:
        array = np.asarray(items)
    except ValueError:
        return Values(_objects(items))
    # Keeps a NaN among labels from becoming the text "nan", and large whole numbers apart.
    is_lossy = array.dtype.kind in "US" or (array.dtype.kind == "f" and np.any(np.abs(array) >= 2.0**53))
    return _cells(np.asarray(items, dtype=object) if is_lossy else array)


def join(parts: Sequence[Values]) -> Values:
    """Put rows below rows."""
    if len(parts) == 1:
        return parts[0]
    if any(part.names != parts[0].names for part in parts):
        raise ValueError("the partitions have different columns, or have them in different orders")
    indexes = zip(*(part.indexes for part in parts), strict=False)
    joined = [np.concatenate([row_labels(index) for index in same]) for same in indexes]
    return Values(np.concatenate([part.array for part in parts]), parts[0].names, joined, parts[0].zone)


def stack(draws: Iterable[Any]) -> Any:
    """Put a sampler's draws side by side, as the members of an ensemble."""
    members = list(map(read, draws))
    if not members or not members[0].shape:
        raise ValueError("a sampler needs at least one member, and must return one outcome for each row")
    for member in members[1:]:
        check_alignment([members[0], member])
    return Values(np.stack([member.numbers("a sample") for member in members], axis=1), None, members[0].indexes)


def row_labels(index: Any) -> NDArray[Any]:
    """Return an index in a form that can be sorted, and compared with any other."""
    labels = np.arange(index.start, index.stop, index.step) if isinstance(index, range) else np.asarray(index)
    if labels.dtype.kind in "iu" or (labels.dtype.kind == "f" and np.all(labels % 1 == 0)):
        return labels.astype(np.int64)
    # Arrow holds an index with a zone as bare times in UTC.
    return np.array(replace(Values(labels).timed(), zone=None).texts(), dtype=str)


def _is_count(labels: NDArray[Any]) -> bool:
    return labels.dtype.kind == "i" and bool(np.all(np.diff(labels) == 1))


def check_alignment(values: Iterable[Values]) -> None:
    """Rows are paired by position, which is wrong if their labels are in different orders."""
    for first, second in combinations([index for value in values for index in value.indexes], 2):
        if len(first) != len(second) or (hasattr(first, "equals") and first.equals(second)):
            continue
        ours, theirs = row_labels(first), row_labels(second)
        if ours.dtype.kind != theirs.dtype.kind or np.array_equal(ours, theirs):
            continue
        if np.array_equal(np.sort(ours), np.sort(theirs)):
            raise ValueError(REORDERED)
        # A frame that was made from an array only counts its rows. Counts that are a few rows apart come from a shift.
        counts = [_is_count(ours), _is_count(theirs)]
        if not any(counts) or (all(counts) and abs(ours[0] - theirs[0]) * _SHIFTED <= len(ours)):
            warn(["the indexes differ; the rows are paired by position"])
