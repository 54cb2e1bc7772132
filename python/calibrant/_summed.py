"""Reports, estimates and comparisons from the sums of Dask's partitions. Importing it imports Dask."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import dask

from . import _convert, _core, _inputs
from ._partitions import Columns
from ._values import Values, columns_of, text

#: In front of the name of a column of subgroups, among the other columns.
_BY = "by:"


def _subgroups(by: Any) -> dict[str, Any]:
    """Split a table into its columns, which stay lazy."""
    if dask.is_dask_collection(by) and hasattr(by, "divisions"):
        by = {name: by[name] for name in by.columns} if by.ndim == 2 else {by.name or "subgroup": by}
    elif dask.is_dask_collection(by) and by.ndim == 1:
        by = {"subgroup": by}
    pairs = by.items() if isinstance(by, Mapping) else columns_of(by, "subgroup")
    return {_BY + text(name): column for name, column in pairs}


def _calls(options: dict[str, Any], models: list[Any], y: Values, columns: dict[str, Any]) -> list[Any]:
    by = {name.removeprefix(_BY): column for name, column in columns.items() if name.startswith(_BY)}
    design = {name: column for name, column in columns.items() if not name.startswith(_BY)}
    return [_convert.call(model, y, options | design | {"by": by or None}) for model in models]


def _suits(name: str | None, options: dict[str, Any], rows: int, *partition: Any) -> bool:
    return _core.suits_totals(name, [call[:2] for call in _calls(options, *partition[:3])], rows)


class _Sums:
    """Native sums, in a form that can be pickled."""

    def __init__(self, core: _core.Totals | str) -> None:
        self.core = _core.Totals.from_json(core) if isinstance(core, str) else core

    @classmethod
    def of(cls, name: str | None, options: dict[str, Any], *partition: Any) -> Self:
        calls = _calls(options, *partition[:3])
        return cls(_core.Totals.of(name, [call[:2] for call in calls], calls[0][2], partition[3]))

    def merged(self, later: "_Sums") -> "_Sums":
        return _Sums(self.core.merged(later.core))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sums, (self.core.to_json(),)


def summed(
    name: str | None, models: Sequence[Any], y: Any, given: Mapping[str, Any]
) -> tuple[str, str, str | None] | None:
    """Return the report, the named estimate or the comparison of two models; None if it needs all rows at once."""
    options = {keyword: value for keyword, value in given.items() if value is not None}
    design = {keyword: options.pop(keyword, None) for keyword in _convert.DESIGN_COLUMNS}
    columns = design | (_subgroups(options.pop("by")) if "by" in options else {})
    *models, y, columns = _inputs.checked(*models, y, columns)
    if len(models) == 1:
        models[0], y, columns, channels = _inputs.by_name(models[0], y, columns)
        options |= channels
    add = partial(_Sums.of, name, options)
    sums: _Sums | None = Columns(models, y, columns).numbered(partial(_suits, name, options), add, _Sums.merged)
    return sums.core.result() if sums else None
