"""From whatever users pass to the plain arrays that the native module takes."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _scipy
from ._families import Bernoulli, Categorical, Family, Sampler

#: A family, an array of probabilities, a frozen SciPy distribution or a sampling function.
Predictions: TypeAlias = Any
#: Outcomes: numbers, labels or one-hot rows, in anything that NumPy can read.
Outcomes: TypeAlias = Any

_ORDER = "the predictions come first and the outcomes second, the opposite of scikit-learn's metrics"


@dataclass
class Matrix:
    """Numbers in C order, with the names of their columns."""

    values: NDArray[np.float64]
    names: list[str] | None


@dataclass
class Rows:
    """Predictions with their outcomes, which are numbers or labels."""

    family: str
    parameters: list[tuple[str, Matrix]]
    numbers: Matrix | None
    labels: list[str] | None


@dataclass
class Batch:
    """Everything that one call reads."""

    rows: Rows
    by: tuple[str, list[str]] | None = None
    locations: Rows | None = None


def _array(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach"):
        value = value.detach()  # PyTorch refuses to hand over a tensor that tracks gradients.
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), None, np.ma.getdata(value))  # type: ignore[call-overload, no-any-return]
    array = np.asarray(value)
    if array.dtype.kind == "O" and hasattr(value, "isna"):
        return np.where(np.asarray(value.isna()), None, array)  # type: ignore[call-overload, no-any-return]
    if array.dtype.kind == "U" and isinstance(value, list | tuple):
        return np.asarray(value, dtype=object)  # Keeps a NaN among labels from becoming the text "nan".
    return array


def _texts(array: NDArray[Any]) -> list[str]:
    """Missing values become empty."""
    return [
        "" if item is None or item != item else item.decode() if isinstance(item, bytes) else str(item)
        for item in array.tolist()
    ]


def _column_names(value: Any, classes: Iterable[object] | None) -> list[str] | None:
    own, given = (
        None if names is None else list(map(str, names)) for names in (getattr(value, "columns", None), classes)
    )
    # A frame made from a bare array has the columns 0, 1, 2, which name nothing.
    is_named = own is not None and own != list(map(str, range(len(own))))
    if is_named and own and given and own != given and sorted(own) == sorted(given):
        raise ValueError("classes= has the data frame's column names in another order; leave it out, or reorder one")
    return own if given is None else given


def _matrix(name: str, value: Any, rows: int, columns: Iterable[object] | None = None) -> Matrix:
    array = _array(value)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    if array.ndim == 0:
        array = np.broadcast_to(array, rows)
    try:
        # No copy is made of an array that already is float64 in C order.
        values = np.require(array, np.float64, ["C", "A"]).reshape(len(array), np.prod(array.shape[1:], dtype=int))
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be real numbers: {error}") from None
    return Matrix(values, _column_names(value, columns))


def _is_prediction(value: object) -> bool:
    return isinstance(value, Family) or _scipy.is_frozen(value) or callable(value)


def _from_array(predictions: Any, outcomes: NDArray[Any]) -> Family:
    array = _array(predictions)
    if array.ndim not in (1, 2):
        raise TypeError("predictions must be a family such as calibrant.Normal, or probabilities in 1 or 2 dimensions")
    if outcomes.dtype.kind == "f" and np.any((outcomes > 0) & (outcomes < 1)):
        are_labels = array.dtype.kind != "f" or np.all(array == np.floor(array))
        if are_labels:
            raise ValueError(f"the arguments look swapped: {_ORDER}")
    return Bernoulli(predictions) if array.ndim == 1 or array.shape[1] == 1 else Categorical(predictions)


def _check_alignment(values: Iterable[Any]) -> None:
    """Rows are paired by position, which is wrong if pandas knows them in different orders."""
    indexes = [value.index for value in values if hasattr(getattr(value, "index", None), "equals")]
    for index in indexes[1:]:
        if len(index) == len(indexes[0]) and not index.equals(indexes[0]) and index.isin(indexes[0]).all():
            raise ValueError(
                "the pandas indexes hold the same rows in different orders; "
                "reindex one, or pair rows by position with .to_numpy()"
            )


def rows(predictions: Predictions, y: Outcomes, classes: Any = None, seed: int = 0) -> Rows:
    """Convert predictions and outcomes."""
    if _is_prediction(y):
        raise TypeError(f"the arguments look swapped: {_ORDER}")
    outcomes = _array(y)
    if outcomes.ndim == 0:
        raise TypeError("y must have one outcome for each row")
    if isinstance(predictions, Family):
        family = predictions
    elif _scipy.is_frozen(predictions):
        family = _scipy.convert(predictions, len(outcomes), seed)
    elif callable(predictions):
        family = Sampler(predictions, seed=seed)
    else:
        family = _from_array(predictions, outcomes)
    if classes is not None:
        if not isinstance(family, Categorical):
            raise TypeError("classes= names the columns of class probabilities; for one event, give positive=")
        family = copy.copy(family)
        family._classes = classes
    _check_alignment([*family._parameters.values(), y])
    if "members" in family._parameters:
        shape = np.shape(family._parameters["members"])
        if len(shape) == 3 and shape[2:] != (outcomes.shape[1:] or (1,)):
            raise ValueError(f"members of shape {shape} do not fit outcomes of shape {outcomes.shape}")
    parameters = [
        (name.replace("_", "-"), _matrix(name, value, len(outcomes), family._classes))
        for name, value in family._parameters.items()
    ]
    is_one_column = outcomes.size == len(outcomes)
    if isinstance(family, Categorical | Bernoulli) and outcomes.dtype.kind not in "biuf" and is_one_column:
        return Rows(family._name, parameters, None, _texts(outcomes.ravel()))
    return Rows(family._name, parameters, _matrix("y", y, len(outcomes)), None)


def _spell(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, list | tuple | np.ndarray):
        return ("|" if name == "lens" else ",").join(map(str, value))
    return str(value)


def options(given: Mapping[str, object]) -> dict[str, str]:
    """Spell keyword options as the library reads them. None means the default."""
    return {name: _spell(name, value) for name, value in given.items() if value is not None}


def call(predictions: Predictions, y: Outcomes, given: Mapping[str, Any]) -> tuple[Batch, dict[str, str], int]:
    """Split a call into its arrays, its options and its number of threads."""
    rest = dict(given)
    classes, by, locations, threads = (rest.pop(name, None) for name in ("classes", "by", "locations", "threads"))
    seed = rest.get("seed") or 0
    batch = Batch(rows(predictions, y, classes, seed))
    if by is not None:
        groups = _array(by)
        if groups.ndim != 1:
            raise TypeError("by must have one value for each row")
        _check_alignment([y, by])
        batch.by = (str(getattr(by, "name", None) or "subgroup"), _texts(groups))
    if locations is not None:
        if not isinstance(locations, tuple) or len(locations) != 2:
            raise TypeError("locations must be a pair (predictions, outcomes)")
        batch.locations = rows(locations[0], locations[1], classes, seed)
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError("threads must be between 1 and 1024")
    return batch, options(rest), threads or 0
