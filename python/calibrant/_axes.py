"""Arrays of xarray, whose axes are paired by their names."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ._values import Values, check_alignment, read, text

#: What the members' axis is called in CF files, GRIB files and the usual packages.
_MEMBERS = ("member", "realization", "number", "ensemble")


def is_named(value: Any) -> bool:
    """Tell whether this is an array with named axes. The names that xarray makes up are none."""
    dims = getattr(value, "dims", None) if hasattr(type(value), "dims") else None
    return isinstance(dims, tuple) and dims != tuple(f"dim_{k}" for k in range(len(dims)))


def own_axis(array: Any, parameter: str, given: Hashable | None) -> Hashable | None:
    """Return the axis of the classes or members, if the user or a convention names it."""
    dims = getattr(array, "dims", ())
    if given is not None and given not in dims:
        keyword = "member_dim" if parameter == "members" else "dim"
        has = f"its dimensions are {_listed(dims)}" if dims else "it is no array of xarray's"
        raise ValueError(f"{keyword}={given!r} names no dimension of {parameter}: {has}")
    usual = [name for name in dims if parameter == "members" and name in _MEMBERS]
    return usual[0] if given is None and len(usual) == 1 else given


def _listed(dims: Sequence[Hashable]) -> str:
    return f"({', '.join(map(str, dims))})"


def _check_coordinates(array: Any, outcomes: Any) -> None:
    # Rows, and the columns of a table, are checked as those of any container are.
    for axis in outcomes.dims[1:] if (array.ndim, outcomes.ndim) != (2, 2) else ():
        indexes = [each.indexes[axis] for each in (array, outcomes) if axis in getattr(each, "indexes", ())]
        try:
            check_alignment([Values(np.empty(0), None, indexes)])
        except ValueError:
            raise ValueError(f"the dimension {axis!r} has its labels in different orders; reindex one") from None


def arranged(array: Any, name: str, outcomes: Any, own: Hashable | None, place: int | None) -> Any:
    """Give the array the axes of the outcomes, in their order, and its further axes at ``place`` or else last."""
    axes = [axis for axis in outcomes.dims if axis != own]
    further = [axis for axis in array.dims if axis not in axes]
    lacking = [axis for axis in axes if axis not in array.dims]
    if name == "cov" and lacking == axes[1:] and len(axes) == 2:
        return array.transpose(axes[0], ...)
    if lacking and set(further) - {own}:
        raise ValueError(
            f"{name} has the dimensions {_listed(array.dims)}, which do not fit {_listed(outcomes.dims)}; "
            "rename them, or pair them by position with .to_numpy()"
        )
    _check_coordinates(array, outcomes)
    if lacking and list(array.dims) != axes[:1]:
        array = array.expand_dims({axis: outcomes.sizes[axis] for axis in lacking})
    elif lacking:
        return array
    cut = len(axes) if place is None else place
    return array.transpose(*axes[:cut], *further, *axes[cut:])


def with_classes(array: Any, axis: Hashable) -> Values:
    """Read class probabilities of any shape, with the labels of this axis as the classes' names."""
    labels = getattr(array, "indexes", {}).get(axis)
    return replace(read(array), names=None if labels is None else list(map(text, labels)))
