"""Lines up all the arrays of a call, before each is converted on its own."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from . import _axes, _lazy, _scipy
from ._families import Categorical, Family

#: The keywords that need all rows at once.
_OF_ALL_ROWS = ("features", "id", "event", "entry", "time", "locations", "quantities", "model", "key")


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """Change each array of some predictions, or of a dictionary of columns."""
    if isinstance(value, Family):
        value = copy.copy(value)
        value._parameters = _mapped(change, value._parameters)
        value._columns = _mapped(change, value._columns)
    elif _scipy.is_frozen(value) and hasattr(value, "kwds"):
        value = copy.copy(value)
        value.args = tuple(map(change, value.args))
        value.kwds = _mapped(change, value.kwds)
    elif isinstance(value, Mapping):
        return {name: _mapped(change, each) for name, each in value.items()}
    else:
        return change(value)
    return value


def _arrays(inputs: Sequence[Any]) -> list[Any]:
    found: list[Any] = []
    for each in inputs:
        _mapped(found.append, each)
    return found


def _together(change: Callable[[Sequence[Any]], list[Any]], inputs: Sequence[Any]) -> list[Any]:
    arrays = _arrays(inputs)
    if not any(_lazy.is_dask(array) or _lazy.is_plan(array) for array in arrays):
        return list(inputs)
    changed = iter(change(arrays))
    return [_mapped(lambda _: next(changed), each) for each in inputs]


def computed(*inputs: Any) -> list[Any]:
    """Compute whatever is lazy among these predictions, outcomes and dictionaries of columns."""
    return _together(_lazy.computed, inputs)


def checked(*inputs: Any) -> list[Any]:
    """Leave them lazy, but refuse them where ``computed`` would."""
    return _together(_lazy.checked, inputs)


def are_partitioned(models: Sequence[Any], y: Any, options: Mapping[str, Any]) -> bool:
    """Tell whether these are Dask collections, of which each partition can be converted alone."""
    has_more = any(options.get(name) is not None for name in _OF_ALL_ROWS) or callable(options.get("lens"))
    is_whole = any(
        _scipy.is_frozen(model)
        or callable(model)
        or getattr(model, "_columns", None)
        or getattr(model, "_distance", None)
        or getattr(model, "_name", None) in ("sequences", "survival-curve", "incidence-curve")
        for model in models
    )
    return not has_more and not is_whole and any(hasattr(each, "to_delayed") for each in _arrays([*models, y]))


def by_name(predictions: Any, y: Any, columns: Mapping[str, Any]) -> tuple[Any, Any, Any, dict[str, str]]:
    """Put named axes in the outcomes' order. Also returns the option that says where the classes then are."""
    is_family = isinstance(predictions, Family)
    parameters = predictions._parameters if is_family else {"probs": predictions}
    name = next(iter(parameters), "")
    first: Any = parameters.get(name)
    own = _axes.own_axis(first, name, getattr(predictions, "_dim", None))
    if own is not None:
        # Once it is in its place, the axis needs no name.
        predictions = copy.copy(predictions)
        predictions._dim = None
    if _axes.is_named(y) and own in y.dims:
        # One-hot outcomes have the classes' axis too. An axis that outcomes have holds no members.
        if name == "members":
            own = None
        else:
            y = y.transpose(..., own)
    # Without named outcomes, the predictions set the order.
    named = [each for each in _arrays([y, predictions]) if _axes.is_named(each)]
    if own is not None and not _axes.is_named(y):
        named = [first.isel({own: 0}, drop=True)]
    elif named and named[0] is not y:
        named.sort(key=lambda each: (each is parameters.get("cov"), -each.ndim))
    if not named:
        return predictions, y, columns, {}
    outcomes = named[0]

    def arranged(value: Any, name: str = "an array", own: Any = None, place: int | None = None) -> Any:
        if own is None and not _axes.is_named(value):
            return value
        return _axes.arranged(value, name, outcomes, own, place)

    if outcomes is y:
        columns = _mapped(arranged, columns)
    further = [axis for axis in getattr(first, "dims", ()) if axis not in outcomes.dims]
    has_classes = isinstance(predictions, Categorical) or not is_family
    if has_classes and len(further) == 1 and (own is not None or _axes.is_named(first)):
        is_second = first.ndim > 2 and first.dims[1] == further[0]
        values = _axes.with_classes(arranged(first, name, own, 1 if is_second else None), further[0])
        has_elements = values.array.size > len(values.array) * first.sizes[further[0]]
        channels = {"channels": "first" if is_second else "last"} if has_elements else {}
        return _mapped(lambda _: values, predictions), y, columns, channels
    if not is_family:
        return _mapped(arranged, predictions), y, columns, {}
    predictions = copy.copy(predictions)
    predictions._parameters = {
        name: arranged(value, name, own, 1 if name == "members" else None) for name, value in parameters.items()
    }
    return predictions, y, columns, {}


def named_like(predictions: Any, values: NDArray[Any]) -> Any:
    """Undo ``by_name`` for an array that was computed from these predictions, if they have named axes."""
    named = [each for each in _arrays([predictions]) if _axes.is_named(each)]
    if not named:
        return values
    given = max(named, key=lambda each: each.ndim)
    name = next(iter(getattr(predictions, "_parameters", ())), "probs")
    own = _axes.own_axis(given, name, getattr(predictions, "_dim", None))
    order = [axis for axis in given.dims if axis != own]
    if own is not None:
        order.insert(1 if name == "members" or given.dims[1:2] == (own,) else len(order), own)
    arranged = given.transpose(*order)
    return arranged.copy(data=values).transpose(*given.dims) if arranged.shape == values.shape else values
