"""Arrow's types mean what they say, and equal values make one group however they are stored."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import calibrant

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
EAST = timezone(timedelta(hours=2))


def groups(by):
    return sorted(each.n for each in calibrant.estimate([0.2, 0.4, 0.6, 0.8], [0, 1, 0, 1], "brier", by=by).groups)


@pytest.mark.parametrize("wrap", [lambda array: array, lambda array: pa.chunked_array([array]), pl.from_arrow])
def test_a_null_in_a_dictionary_is_missing(wrap):
    labels, probs = wrap(pa.array(["a", None, "b"]).dictionary_encode()), [[0.8, 0.2], [0.5, 0.5], [0.4, 0.6]]
    with pytest.raises(ValueError, match=r"row 2.*missing"):
        calibrant.log_loss(probs, labels, classes=["a", "b"])
    with pytest.raises(ValueError, match=r"row 2.*missing"):
        calibrant.log_loss(probs, [0, 1, 1], cluster=labels)


def test_a_tensor_keeps_its_permutation(rng):
    members, y = rng.normal(size=(20, 3, 3)), rng.normal(size=(20, 3))
    stored = pa.FixedSizeListArray.from_arrays(members.transpose(0, 2, 1).ravel(), 9)
    tensors = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.float64(), [3, 3], permutation=[1, 0]), stored)
    assert np.array_equal(tensors.to_numpy_ndarray(), members)
    assert calibrant.energy(calibrant.Ensemble(tensors), y) == calibrant.energy(calibrant.Ensemble(members), y)


def test_the_fields_of_a_struct_name_the_classes():
    rows = [{"b": 0.2, "a": 0.8}, {"b": 0.6, "a": 0.4}]
    for column in (pa.array(rows), pl.Series(rows), rows):
        assert calibrant.log_loss(column, ["a", "b"]) == pytest.approx(-np.log([0.8, 0.6]).mean())


@pytest.mark.parametrize(
    "by",
    [
        np.array([0.0, -0.0, 1.0, 1.0]),
        [Decimal("1.10"), Decimal("1.1"), Decimal(2), Decimal("2.0")],
        [NOON, NOON.astimezone(EAST), NOON.replace(tzinfo=EAST), NOON - timedelta(hours=2)],
        pd.Series(
            [np.timedelta64(1, "h"), timedelta(minutes=60), np.timedelta64(1, "m"), pd.Timedelta("60s")], dtype="O"
        ),
        # The hour that comes twice when the clocks go back.
        pd.Series(pd.to_datetime(["2024-10-27 00:30"] * 2 + ["2024-10-27 01:30"] * 2, utc=True).tz_convert("CET")),
    ],
)
def test_equal_values_are_one_group(by):
    assert groups(by) == [2, 2]


@pytest.mark.filterwarnings("ignore::calibrant.SmallSampleWarning")
@pytest.mark.parametrize("kind", ["M8[15m]", "m8[15m]", "M8[2D]", "M8[M]", "m8[M]"])
def test_numpy_times_in_steps(rng, kind):
    p, y, ticks = rng.random(120), rng.integers(2, size=120), np.arange(120) // 2
    found, expected = (calibrant.estimate(p, y, "brier", time=time) for time in (ticks.astype(kind), ticks))
    assert found.standard_error == pytest.approx(expected.standard_error)


def test_a_watch_knows_an_identifier_in_any_form():
    hours = pd.date_range(NOON, periods=4, freq="h")
    steps = np.arange(4).astype("m8[h]")
    for first, again in [
        (np.arange(4), np.arange(4.0)),
        (hours, hours.tz_convert(EAST)),
        (steps, steps.astype("m8[s]")),
    ]:
        watch = calibrant.Watch()
        watch.update([0.2, 0.4, 0.6], [0, 1, 1], id=first[:3])
        assert watch.update([0.4, 0.6, 0.8], [1, 1, 0], id=again[1:]).n == 4
