"""Dates, times and durations as text. Equal ones are spelt alike, whatever their unit, zone or type."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

DATES = (date, np.datetime64)
DURATIONS = (timedelta, np.timedelta64)


def _in_numpy(item: Any) -> Any:
    if hasattr(item, "to_numpy"):  # pandas keeps nanoseconds, and gives UTC.
        return item.to_numpy()
    if isinstance(item, datetime) and item.tzinfo is not None:
        return np.datetime64(item.astimezone(UTC).replace(tzinfo=None))
    return np.timedelta64(item) if isinstance(item, DURATIONS) else np.datetime64(item)


def from_objects(items: list[Any]) -> tuple[NDArray[Any], tzinfo | None] | None:
    """Return an array of dates in UTC with the first one's zone, or of durations, if all but None are such."""
    present = [item for item in items if item is not None]
    if not any(all(isinstance(item, kind) for item in present) for kind in (DATES, DURATIONS)):
        return None
    zones = [getattr(item, "tzinfo", None) for item in present]
    if len({zone is None for zone in zones}) > 1:
        raise ValueError("some of the times have a time zone and some have none")
    gap = np.timedelta64("NaT") if isinstance(present[0], DURATIONS) else np.datetime64("NaT")
    return np.array([gap if item is None else _in_numpy(item) for item in items]), zones[0]


def _is_of_months(array: NDArray[Any]) -> bool:
    return np.datetime_data(array.dtype)[0] in ("Y", "M")


def lengths(durations: NDArray[Any]) -> NDArray[np.float64]:
    """Return durations in seconds; or in months, which have no fixed number of seconds."""
    return np.ascontiguousarray(durations / np.timedelta64(1, "M" if _is_of_months(durations) else "s"))


def _duration(duration: np.timedelta64) -> str:
    unit, step = np.datetime_data(duration.dtype)
    count = int(duration.astype(np.int64)) * step
    if unit in ("Y", "M"):
        return f"{count * (12 if unit == 'Y' else 1)} months"
    digits = {"ms": 3, "us": 6, "ns": 9, "ps": 12, "fs": 15, "as": 18}.get(unit, 0)
    whole, part = divmod(abs(count) * {"W": 604_800, "D": 86_400, "h": 3600, "m": 60}.get(unit, 1), 10**digits)
    return f"{'-' * (count < 0)}{whole}.{part:0{digits}}".rstrip("0").rstrip(".") + " seconds"


def texts(array: NDArray[Any], zone: tzinfo | None) -> list[str]:
    """Spell each, and NaT as nothing. Dates with a ``zone`` are held in UTC, and are spelt in that zone."""
    distinct, places = np.unique(array.ravel(), return_inverse=True)
    distinct = distinct[~np.isnat(distinct)]
    if array.dtype.kind == "m":
        spelt = list(map(_duration, distinct))
    elif _is_of_months(array):
        spelt = distinct.astype(str).tolist()
    else:
        shown: Any = "naive" if zone is None else "UTC" if zone is UTC else zone
        spelt = np.datetime_as_string(distinct, "auto", shown).tolist()
    # NaT sorts last.
    return [spelt[place] if place < len(spelt) else "" for place in places.tolist()]


def check_apart(times: NDArray[Any]) -> None:
    """Refuse whole numbers or dates that differ only in digits that the library's floats lack."""
    if times.dtype.kind == "M" and np.datetime_data(times.dtype)[0] == "ns":
        distinct = np.unique(times[~np.isnat(times)]).astype(np.int64)
        rounded = distinct // 10**9 + distinct % 10**9 / 1e9
    elif times.dtype.kind in "iu" and np.any(np.abs(times) >= 2.0**53):
        rounded = np.unique(times).astype(np.float64)
    else:
        return
    if np.any(np.diff(rounded) == 0):
        raise ValueError("some times differ only beyond their 16th digit; round them, or count them from the first")
