"""From whatever users pass to the plain arrays that the native module takes."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _inputs, _objects, _scipy, _times
from ._families import Bernoulli, Categorical, Family, Sampler, Sequences
from ._partial import censored
from ._values import Values, check_alignment, columns_of, is_list, read, text

#: A family, an array of probabilities, a frozen SciPy distribution or a sampling function.
Predictions: TypeAlias = Any
#: Outcomes: numbers, labels or one-hot rows, in anything that NumPy can read.
Outcomes: TypeAlias = Any

_ORDER = "the predictions come first and the outcomes second, the opposite of scikit-learn's metrics"
#: What the library wants between several values of an option, where that is not a comma.
_JOINTS = {"lens": "|", "ignore_label": "\n"}
#: The keywords that take a value for each row and make up the design.
DESIGN_COLUMNS = ("sample_weights", "sample_weight", "cluster", "time")
#: The keywords that take several columns, with a name for those that have none.
_TABLES = {"by": "subgroup", "features": "feature", "key": "key"}
#: Beyond this many classes, columns are not searched for their names.
_SEARCHED = 2000


@dataclass
class Matrix:
    """Numbers in C order, with the names of their columns."""

    values: NDArray[np.float64] | NDArray[np.float32]
    names: list[str] | None


@dataclass
class Rows:
    """Predictions with their outcomes, which are numbers or labels."""

    family: str
    parameters: list[tuple[str, Matrix]]
    numbers: Matrix | None
    labels: list[str] | None
    #: The labels of the predictions' rows.
    indexes: list[Any]
    top_labels: list[list[str]] | None = None
    #: Each row's members as text. The outcomes are then the labels.
    sequences: list[list[str]] | None = None
    #: Each row's members, the outcomes, and their distance.
    objects: tuple[list[list[Any]], list[Any], Callable[[Any, Any], float]] | None = None


@dataclass
class Design:
    """How the rows were sampled, and what they are called. Times are numbers or else dates."""

    weights: Matrix | None = None
    clusters: list[str] | None = None
    times: Matrix | None = None
    dates: list[str] | None = None
    steps: int | None = None
    ids: list[str] | None = None
    events: Matrix | None = None
    event_labels: list[str] | None = None
    entries: Matrix | None = None
    #: In the long layout: each row's level, sample or class, as numbers or else as labels.
    long: Matrix | None = None
    long_labels: list[str] | None = None
    keys: list[str] | None = None
    models: list[str] | None = None
    #: The outcomes' classes from the lowest, if they are ordered.
    order: list[str] | None = None


@dataclass
class Batch:
    """Everything that one call reads."""

    rows: Rows
    design: Design
    by: list[tuple[str, list[str]]] = field(default_factory=list)
    #: Each has numbers, or else labels.
    features: list[tuple[str, Matrix | None, list[str]]] = field(default_factory=list)
    locations: Rows | None = None
    #: Each has values for the members, and for the outcomes.
    quantities: list[tuple[str, Matrix, Matrix]] = field(default_factory=list)
    lens: Callable[..., float] | None = None


def _position(name: str, classes: list[str]) -> int | None:
    """Find the class that a column such as ``p_cat`` is named after."""
    padded = "_" + re.sub(r"\W", "_", name.lower()) + "_"
    exact = [k for k, label in enumerate(classes) if label == name]
    found = exact or [k for k, label in enumerate(classes) if f"_{label.lower()}_" in padded]
    return found[0] if len(found) == 1 else None


def _column_names(own: list[str] | None, classes: Iterable[object] | None) -> list[str] | None:
    if classes is None:
        return own
    given, counted = list(map(text, classes)), list(map(str, range(len(own or ()))))
    # A frame made from a bare array has the columns 0, 1, 2, which name nothing.
    if own and own not in (given, counted) and len(own) == len(given):
        is_reordered = sorted(own) in (sorted(given), sorted(counted))
        if not is_reordered and len(own) <= _SEARCHED:
            order = [_position(name, given) for name in own]
            is_reordered = set(order) == set(range(len(own))) and order != list(range(len(own)))
            is_reordered = is_reordered and [_position(name, counted) for name in own] != list(range(len(own)))
        if is_reordered:
            raise ValueError("classes= has the table's column names in another order; leave it out, or reorder one")
    return given


def _matrix(name: str, values: Values, rows: int, classes: Iterable[object] | None = None) -> Matrix:
    numbers = values.floats(name)
    return Matrix(np.full(rows, numbers) if numbers.ndim == 0 else numbers, _column_names(values.names, classes))


def _is_prediction(value: object) -> bool:
    return isinstance(value, Family) or _scipy.is_frozen(value) or callable(value)


def _from_array(predictions: Values, outcomes: NDArray[Any]) -> Family:
    array = predictions.array
    if array.ndim == 0:
        raise TypeError("predictions must be a family such as calibrant.Normal, or an array of probabilities")
    if outcomes.dtype.kind == "f" and np.any((outcomes > 0) & (outcomes < 1)):
        are_labels = array.dtype.kind != "f" or np.all(array == np.floor(array))
        if are_labels:
            raise ValueError(f"the arguments look swapped: {_ORDER}")
    probs: Any = replace(predictions, array=predictions.padded("probs", 0).floats("probs"))
    return Bernoulli(probs) if set(probs.shape[1:]) <= {1} else Categorical(probs)


def family(predictions: Predictions, outcomes: Values, seed: int) -> Family:
    """Return the family that any form of predictions stands for."""
    if isinstance(predictions, Family):
        return predictions
    if _scipy.is_frozen(predictions):
        return _scipy.convert(predictions, len(outcomes.array), seed)
    if callable(predictions):
        return Sampler(predictions, seed=seed)
    return _from_array(read(predictions), outcomes.array)


def _are_labels(outcomes: NDArray[Any]) -> bool:
    """Tell whether classes must go as text: they are words, or numbers that a float would round."""
    if outcomes.size != len(outcomes) or outcomes.dtype.kind in "bf":
        return False
    if outcomes.dtype.kind in "iu":
        return bool(np.any(np.abs(outcomes) >= 2.0**53))
    return not any(map(is_list, outcomes.flat[:100]))


def _has_objects(predictions: Predictions) -> bool:
    return isinstance(predictions, Sequences) or getattr(predictions, "_distance", None) is not None


def _of_objects(predictions: Family, y: Outcomes, others: Iterable[Values]) -> Rows:
    given = predictions._parameters["members"]
    check_alignment([*_objects.labelled(given, y), *others])
    members, outcomes = _objects.items(given, y)
    if predictions._distance is not None:
        return Rows("objects", [], None, None, [], objects=(members, outcomes, predictions._distance))
    texts = [list(map(_objects.sequence, row)) for row in members]
    return Rows("sequences", [], None, list(map(_objects.sequence, outcomes)), [], sequences=texts)


def _quantities(functions: Any, given: Rows) -> list[tuple[str, Matrix, Matrix]]:
    members = dict(given.parameters).get("members")
    if given.objects is not None:
        found = _objects.quantities(functions, given.objects[:2], lambda item: item is None)
    elif given.sequences is not None:
        found = _objects.quantities(functions, (given.sequences, given.labels or []), lambda item: not item)
    elif members is not None and given.numbers is not None:
        arrays: Any = (members.values, given.numbers.values)
        if arrays[1].size == len(arrays[1]):
            arrays = (arrays[0].reshape(len(arrays[0]), -1).tolist(), arrays[1].ravel().tolist())
            found = _objects.quantities(functions, arrays, math.isnan)
        else:
            arrays = (arrays[0].reshape(len(arrays[0]), -1, *arrays[1].shape[1:]), arrays[1])
            found = _objects.quantities(functions, arrays, lambda item: bool(np.isnan(item).any()))
    else:
        raise TypeError("quantities need samples: give an Ensemble, a Sampler or Sequences")
    return [(name, Matrix(of_members, None), Matrix(of_outcomes, None)) for name, of_members, of_outcomes in found]


def rows(
    predictions: Predictions, y: Outcomes, classes: Any = None, seed: int = 0, others: Iterable[Values] = ()
) -> Rows:
    """Convert predictions and outcomes, and check that they and the other columns line up."""
    if _is_prediction(y):
        raise TypeError(f"the arguments look swapped: {_ORDER}")
    if _has_objects(predictions) and classes is None:
        return _of_objects(predictions, y, others)
    outcomes = read(y)
    if not outcomes.shape:
        raise TypeError("y must have one outcome for each row")
    chosen, count = family(predictions, outcomes, seed), len(outcomes.array)
    if classes is not None and not isinstance(chosen, Categorical):
        raise TypeError("classes= names the columns of class probabilities; for one event, give positive=")
    given = {name: read(value) for name, value in chosen._parameters.items()}
    check_alignment([*given.values(), outcomes, *others])
    top = given.pop("top_labels", None)
    if isinstance(chosen, Categorical):
        given = {name: values.padded(name, 0 if name == "probs" else -np.inf) for name, values in given.items()}
    parameters = [
        (name.replace("_", "-"), _matrix(name, values, count, chosen._classes if classes is None else classes))
        for name, values in given.items()
    ]
    indexes = [index for values in given.values() for index in values.indexes]
    if top is not None:
        if len(top.shape) not in (1, 2) or len(top.array) != count:
            raise TypeError("top_labels must have a list of labels for each row")
        if outcomes.shape[1:] not in ((), (1,)):
            raise TypeError("y must have one value for each row")
        labels = [list(map(_token, row)) if is_list(row) else [_token(row)] for row in top.array.tolist()]
        tokens = list(map(_token, outcomes.array.ravel().tolist()))
        return Rows(chosen._name, parameters, None, tokens, indexes, labels)
    if isinstance(chosen, Categorical | Bernoulli) and _are_labels(outcomes.array):
        return Rows(chosen._name, parameters, None, outcomes.texts(), indexes)
    return Rows(chosen._name, parameters, _matrix("y", outcomes, count), None, indexes)


def _token(item: object) -> str:
    """Spell a number alike whether or not a gap in its column has made a float of it."""
    return str(int(item)) if isinstance(item, float | np.floating) and float(item).is_integer() else text(item)


def _labels(name: str, values: Values, *, are_shown: bool = False) -> list[str]:
    if values.shape[1:] not in ((), (1,)):
        raise TypeError(f"{name} must have one value for each row")
    return values.texts(are_shown=are_shown)


def _ids(values: Values) -> list[str]:
    """Name rows alike whether or not a gap in their batch has made floats of whole numbers."""
    labels = _labels("id", values)
    return [label.removesuffix(".0") for label in labels] if values.array.dtype.kind == "f" else labels


def _set_times(design: Design, values: Values) -> None:
    _times.check_apart(values.array)
    if values.array.dtype.kind == "m":
        design.times = Matrix(_times.lengths(values.array), None)
    elif values.array.dtype.kind in "biuf":
        design.times = Matrix(values.numbers("time"), None)
    else:
        design.dates = _labels("time", values)


def _design(columns: Mapping[str, Values], steps: object) -> Design:
    design = Design()
    if steps is not None:
        if isinstance(steps, bool) or not isinstance(steps, Integral) or not 1 <= int(steps) < 2**32:
            raise ValueError(f"steps_ahead takes a whole number, 1 or more, not {steps!r}")
        design.steps = int(steps)
    if "sample_weights" in columns and "sample_weight" in columns:
        raise TypeError("give sample_weights or sample_weight, not both")
    for name, values in columns.items():
        if name in ("sample_weights", "sample_weight"):
            design.weights = Matrix(values.numbers(name), values.names)
        elif name == "cluster":
            design.clusters = _labels(name, values)
        elif name == "event" and values.array.dtype.kind in "biuf":
            design.events = Matrix(values.numbers(name), None)
        elif name == "event":
            design.event_labels = _labels(name, values)
        elif name == "entry":
            design.entries = Matrix(values.numbers(name), None)
        elif name == "model":
            design.models = _labels(name, values, are_shown=True)
        elif name == "long" and values.array.dtype.kind in "iuf":
            design.long = Matrix(values.numbers("level"), None)
        elif name == "long":
            design.long_labels = _labels(name, values)
        elif name == "id":
            design.ids = _ids(values)
        elif name == "time":
            _set_times(design, values.timed())
    return design


def batch(
    predictions: Predictions, y: Outcomes, classes: Any, seed: int, given: Mapping[str, Any], steps: object
) -> Batch:
    """Convert predictions, outcomes and the ``given`` columns beside them, of which some may be None."""
    own = getattr(predictions, "_columns", {})
    if own and given.get("key") is not None:
        raise TypeError("the predictions already have their key")
    given = {name: value for name, value in {**given, **own}.items() if value is not None}
    tables = {name: columns_of(given.pop(name), unnamed) for name, unnamed in _TABLES.items() if name in given}
    columns = {name: read(value) for name, value in given.items()}
    everything = [*columns.items(), *((name, values) for name, table in tables.items() for _, values in table)]
    for name, values in everything:
        if not values.shape:
            raise TypeError(f"{name} must have one value for each row")
    converted = Batch(
        rows(predictions, y, classes, seed, [values for _, values in everything]), _design(columns, steps)
    )
    converted.by = [(name, _labels("by", values, are_shown=True)) for name, values in tables.get("by", [])]
    for name, values in tables.get("features", []):
        if values.array.dtype.kind in "iuf":
            converted.features.append((name, Matrix(values.numbers(name), None), []))
        else:
            converted.features.append((name, None, _labels("a feature", values, are_shown=True)))
    if "key" in tables:
        converted.design.keys = _keys(tables["key"], converted.design.models)
    converted.design.order = _order(y)
    return converted


def _keys(table: list[tuple[str, Values]], models: list[str] | None) -> list[str]:
    """Join the columns. That of the models is left out, since no two models would then share a task."""
    parts = [_labels("key", values) for _, values in table]
    parts = [labels for labels in parts if labels != models] or parts
    quoted = [[repr(label) if "," in label else label for label in labels] for labels in parts]
    return list(map(", ".join, zip(*quoted, strict=True)))


def _order(y: Outcomes) -> list[str] | None:
    """Return the classes of pandas' ordered categories, or of Polars' enumeration."""
    kind = getattr(y, "dtype", None)
    is_ordered = getattr(kind, "ordered", False) or type(kind).__name__ == "Enum"
    return list(map(text, getattr(kind, "categories", ()))) if is_ordered else None


def _spell(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.floating):
        # The shortest text of a float32 is not the number that the data hold.
        return str(float(value)) if name in ("horizon", "times") else str(value)
    if isinstance(value, list | tuple | np.ndarray):
        return _JOINTS.get(name, ",").join(_spell(name, item) for item in value)
    return text(value) if isinstance(value, bytes) else str(value)


def options(given: Mapping[str, object]) -> dict[str, str]:
    """Spell keyword options as the library reads them. None means the default."""
    return {name: _spell(name, value) for name, value in given.items() if value is not None}


def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part the keywords that take a value for each row from the rest."""
    rest = dict(given)
    names = ("by", "features", "id", "event", "entry", "model", "key", *DESIGN_COLUMNS)
    return {name: rest.pop(name, None) for name in names}, rest


def call(predictions: Predictions, y: Outcomes, given: Mapping[str, Any]) -> tuple[Batch, dict[str, str], int]:
    """Split a call into its arrays, its options and its number of threads."""
    columns, rest = split(given)
    predictions, y, columns, channels = _inputs.by_name(*_inputs.computed(predictions, y, columns))
    if not _has_objects(predictions):
        predictions, y, columns["event"] = censored(predictions, y, columns["event"])
    own = getattr(predictions, "_options", {})
    if repeated := [name for name in own if rest.get(name) is not None]:
        raise TypeError(f"the predictions already have their {repeated[0]}")
    rest |= {**own, **channels}
    classes, locations, threads = (rest.pop(name, None) for name in ("classes", "locations", "threads"))
    seed = rest.get("seed") or 0
    converted = batch(predictions, y, classes, seed, columns, rest.pop("steps_ahead", None))
    if (functions := rest.pop("quantities", None)) is not None:
        converted.quantities = _quantities(functions, converted.rows)
    if callable(rest.get("lens")):
        converted.lens = _objects.lens(rest.pop("lens"))
    if locations is not None:
        if not isinstance(locations, tuple) or len(locations) != 2:
            raise TypeError("locations must be a pair (predictions, outcomes)")
        converted.locations = rows(*_inputs.by_name(*_inputs.computed(*locations, {}))[:2], classes, seed)
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError("threads must be between 1 and 1024")
    # Threads would only take turns at the user's functions.
    calls_back = converted.lens is not None or converted.rows.objects is not None
    return converted, options(rest), threads or int(calls_back)
