"""Members and outcomes that are any objects, and the user's own functions of them."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._values import Values, read

#: Each row's members, and each row's outcome.
Items = tuple[Sequence[Sequence[Any]], Sequence[Any]]
_Parameters = list[tuple[str, list[float]]]


def _listed(name: str, values: Any) -> list[Any]:
    if hasattr(values, "dims"):
        values = np.asarray(values)
    if isinstance(values, str | bytes | Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {type(values).__name__}")
    if hasattr(values, "columns"):
        table: Any = values
        return [list(row) for row in (table.to_numpy(dtype=object) if hasattr(table, "iloc") else table.rows())]
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def _is_gap(item: object) -> bool:
    return (isinstance(item, float) and math.isnan(item)) or type(item).__name__ == "NAType"


def items(members: Any, y: Any) -> tuple[list[list[Any]], list[Any]]:
    """Return the objects themselves, in lists."""

    def present(name: str, values: Any) -> list[Any]:
        return [None if _is_gap(item) else item for item in _listed(name, values)]

    return [present("each row of the members", row) for row in _listed("the members", members)], present("y", y)


def labelled(*columns: Any) -> list[Values]:
    """Return stand-ins that have the labels of the rows of pandas' columns."""
    return [read(column.index.to_series().isna()) for column in columns if hasattr(column, "iloc")]


def sequence(value: Any) -> str:
    """Return a member or an outcome as text, which is empty if it is missing."""
    if isinstance(value, str | bytes):
        return value.decode() if isinstance(value, bytes) else str(value)
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise TypeError(f"a sequence must be a string, not {type(value).__name__}; for others, give Ensemble a distance")


def _with_row(function: Callable[..., Any]) -> Callable[[Any, int], Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return lambda item, _: function(item)
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    needed = sum(each.kind in positional and each.default is each.empty for each in parameters)
    return function if needed == 2 else lambda item, _: function(item)


def quantities(
    functions: Any, given: Items, is_missing: Callable[[Any], bool]
) -> list[tuple[str, NDArray[np.float64], NDArray[np.float64]]]:
    """Return each quantity's name, and its values for the members and for the outcomes."""
    if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
        raise TypeError('quantities must name each function, as in {"length": len}')
    members, outcomes = given
    found = []
    for name, function in functions.items():
        of = _with_row(function)
        values = np.full((len(members), max(map(len, members), default=1) + 1), np.nan)
        for row, (own, outcome) in enumerate(zip(members, outcomes, strict=False)):
            for place, item in [*enumerate(own), (-1, outcome)]:
                if not is_missing(item):
                    values[row, place] = float(of(item, row))
        found.append((str(name), values[:, :-1].copy(), values[:, -1].copy()))
    return found


def lens(function: Callable[[Any, Any], Any]) -> Callable[[list[float], _Parameters], float]:
    """Wrap ψ(y, p) so that it takes what the library gives."""

    def plain(values: list[float]) -> Any:
        return values[0] if len(values) == 1 else np.array(values)

    def psi(y: list[float], parameters: _Parameters) -> float:
        name, values = parameters[0]
        if name == "members":
            return float(function(plain(y), np.reshape(values, (-1, len(y)) if len(y) > 1 else -1)))
        if name == "probs" and len(parameters) == 1:
            return float(function(int(y[0]), plain(values)))
        named = {name.replace("-", "_"): plain(values) for name, values in parameters}
        return float(function(plain(y), SimpleNamespace(**named)))

    return psi
