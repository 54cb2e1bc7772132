"""Repairs."""

import json
import math
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _axes, _convert, _core, _inputs, _scipy
from ._convert import Outcomes, Predictions
from ._families import Family
from ._functions import _run
from ._messages import warn
from ._options import ApplyOptions, RecalibrateOptions
from ._partial import SurvivalCurve
from ._results import _Result, _write_whole
from ._values import columns_of, read, text


class Map:
    """A fitted repair. Call it on new predictions; it can be pickled, saved and loaded."""

    def __init__(self, stored: str, proof: _Result | None = None) -> None:
        _core.check_map(stored)
        self._stored, self._proof = stored, proof

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a map that was saved here or by the command line."""
        return cls(Path(path).read_text(encoding="utf-8"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as versioned JSON, whole or not at all."""
        _write_whole(path, self._stored.encode())

    @property
    def method(self) -> str:
        """The method that was asked for or chosen, which can be ``none``."""
        return str(json.loads(self._stored)["method"])

    @property
    def parameters(self) -> dict[str, float]:
        """What was fitted, by name."""
        return {each["name"]: each["value"] for each in json.loads(self._stored)["parameters"]}

    def to_dict(self) -> dict[str, Any]:
        """Return the program's JSON, with the ``proof`` on held-out rows. A loaded map has only its own fields."""
        return dict(json.loads(self._stored)) if self._proof is None else self._proof.to_dict()

    def __call__(self, predictions: Predictions, *, seed: int | None = None, **options: Unpack[ApplyOptions]) -> Any:
        """Repair predictions: an array gives an array, and anything else a ``Family``.

        They keep their shape, their labels and single precision. Dask collections give Dask collections.
        ``seed`` is for a SciPy distribution that must be sampled.
        """
        columns, rest = _convert.split(options)
        are_kept = not rest.get("drop_missing") and all(column is None for column in columns.values())
        if are_kept and seed is None and _inputs.are_partitioned([predictions], None, {}):
            from ._mapped import lazily  # Dask is optional.

            if (repaired := lazily(partial(self, **options), predictions)) is not None:
                return repaired
        named, columns = _inputs.computed(predictions, columns)
        predictions, _, _, channels = _inputs.by_name(named, None, {})
        if _scipy.is_frozen(predictions):
            predictions = _scipy.convert(predictions, _scipy.rows(predictions), seed or 0)
        elif seed is not None:
            raise TypeError("a map draws nothing, so seed= is only for a SciPy distribution")
        if not isinstance(predictions, Family) and json.loads(self._stored)["family"] == "survival-curve":
            predictions = SurvivalCurve(predictions)
        is_bare = not isinstance(predictions, Family)
        sources = [predictions] if is_bare else list(predictions._parameters.values())
        given = [read(each) for each in sources]
        count = max((each.shape[0] for each in given if each.shape), default=1)
        types = {each.array.dtype.name for each in given if each.shape}
        is_single = bool(types) and types <= {"float16", "float32"}
        arguments = _convert.call(predictions, np.zeros(count), rest | columns | channels)
        family, parameters, levels, rows, warnings = _core.apply(self._stored, *arguments, is_single)
        warn(warnings)
        long = getattr(predictions, "_columns", {})
        arrays = {}
        for name, flat, axes in parameters:
            is_listed = name in ("quantiles", "members", "survival", "incidence") and not long
            values = flat.reshape(len(rows), *(axes if is_listed or math.prod(axes) > 1 else ()))
            arrays[name.replace("-", "_")] = _labelled_like(sources, _inputs.named_like(named, values), rows)
        if is_bare:
            return arrays["probs"]
        repaired = object.__new__(next((kind for kind in Family.__subclasses__() if _is(kind, family)), Family))
        Family.__init__(repaired, **arrays)
        repaired._name = family
        repaired._options = {"levels": levels} if levels and not long else {}
        repaired._options |= {name: value for name, value in predictions._options.items() if name == "times"}
        repaired._columns = long if len(rows) == count else _selected(long, rows)
        if all(map(_axes.is_named, arrays.values())):
            repaired._dim = getattr(named, "_dim", None)
        if family == "categorical":
            names = getattr(predictions, "_classes", None)
            names = given[0].names if names is None else names
            repaired._classes = None if names is None else list(map(text, names))
        return repaired

    def __repr__(self) -> str:
        return f"<Map by {self.method}>" if self._proof is None else repr(self._proof)


def _labelled_like(sources: list[Any], values: Any, rows: NDArray[np.uintp]) -> Any:
    """Give an array the columns' names and the index of the table that it came from, by which it is checked later."""
    if not isinstance(values, np.ndarray):
        return values
    for source in sources:
        is_alike = tuple(getattr(source, "shape", ())[1:]) == values.shape[1:]
        if is_alike and hasattr(source, "iloc"):
            labels = {"columns": source.columns} if values.ndim == 2 else {"name": source.name}
            return type(source)(values, index=source.index[rows], **labels)
        if is_alike and hasattr(source, "schema") and values.ndim == 2:
            columns = dict(zip(getattr(source, "column_names", source.columns), values.T, strict=True))
            return getattr(type(source), "from_pydict", type(source))(columns)
    return values


def _selected(long: Mapping[str, Any], rows: NDArray[np.uintp]) -> dict[str, Any]:
    """Return the levels and keys of these rows of the long layout."""
    if not long:
        return {}
    keys = {name: values[rows] for name, values in columns_of(long["key"], "key")}
    return {"long": read(long["long"])[rows], "key": keys}


def _is(kind: type[Family], family: str) -> bool:
    return getattr(kind, "_name", None) == family


def recalibrate(
    predictions: Predictions, y: Outcomes, method: str | None = None, **options: Unpack[RecalibrateOptions]
) -> Map:
    """Fit a map that repairs the predictions, and check it on held-out rows.

    Without ``method``, cross-validation chooses the simplest that is about as good as the best, or ``none``.

    >>> repair = recalibrate([0.95] * 400, [0, 1, 1, 1] * 100)
    >>> repair.method, repair([0.95]).round(3).tolist()
    ('temperature', [0.75])
    """
    result = _Result(*_run("recalibrate", "", predictions, y, {**options, "method": method})[:2])
    return Map(json.dumps(result.to_dict()["map"]), result)
