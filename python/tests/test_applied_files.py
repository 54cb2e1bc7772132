"""The program's `apply` hands on the types that Arrow, pandas and NumPy really write."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

OTHERS = {
    "fee": pa.array([Decimal("0.10"), None, Decimal("98765432109876543.21")], pa.decimal128(20, 2)),
    "serial": pa.array([2**64 - 1, None, 0], pa.uint64()),
    "born": pa.array([dt.date(1900, 1, 1), None, dt.date(2000, 2, 29)]),
    "seen": pa.array([1, None, 2 * 10**18], pa.timestamp("ns", "Asia/Kolkata")),
    "wait": pa.array([1, None, -5], pa.duration("us")),
    "word": pa.array(["None", None, ""]),
    "blob": pa.array([b"\xff\x00", None, b""]),
    "path": pa.array([[{"x": 1}, None], None, []]),
    "grade": pa.array(["b", None, "a"]).dictionary_encode(),
}
WRITERS = {"parquet": pq.write_table, "arrow": feather.write_feather}
READERS = {"parquet": pq.read_table, "arrow": feather.read_table}


@pytest.fixture
def apply(program, tmp_path, monkeypatch):
    """Halve the temperature, which turns 0.25 into 0.1."""
    monkeypatch.chdir(tmp_path)
    saved = {"format_version": 1, "method": "temperature", "family": "bernoulli", "classes": ["0", "1"]}
    (tmp_path / "map").write_text(json.dumps({**saved, "parameters": [{"name": "temperature", "value": 0.5}]}))
    return lambda old, new, *flags: program(
        "apply", "map", old, "--family=bernoulli", "--probs=p", "--out", new, *flags
    )


@pytest.mark.parametrize("old", WRITERS)
@pytest.mark.parametrize("new", READERS)
@pytest.mark.parametrize("rows", [2, 3])
def test_types_and_values_stay(apply, old, new, rows):
    WRITERS[old](pa.table({"k": [0, 1, 2], "p": pa.array([0.25, 0.5, 0.75], pa.float32()), **OTHERS}), "old")
    apply("old", f"new.{new}", *(["--where=k<2"] if rows == 2 else []))
    before, after = READERS[old]("old")[:rows], READERS[new](f"new.{new}")
    assert after["p"].type == pa.float32()
    assert after["p"].to_pylist() == pytest.approx([0.1, 0.5, 0.9][:rows])
    assert after.column_names == before.column_names
    for name in OTHERS:
        assert after[name].cast(before[name].type).to_pylist() == before[name].to_pylist(), name
        assert after[name].type == before[name].type or (name, old, new) == ("grade", "parquet", "arrow")


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 11, 2), pd.Index(["x", "y", "z"], name="case")])
@pytest.mark.parametrize("rows", [[0, 1, 2], [0, 2]])
def test_pandas_gets_its_frame_back(apply, capfd, index, rows):
    grade = pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True)
    old = pd.DataFrame({"p": 0.5, "k": pd.array([1, 2, None], "Int64"), "grade": grade}, index=index)
    old.to_parquet("old")
    apply("old", "new.parquet", *(["--where=k!=2"] if len(rows) == 2 else []))
    new, kept = pd.read_parquet("new.parquet"), old.iloc[rows]
    if len(rows) == 2:
        assert "have no order" in capfd.readouterr().err
        new, kept = new.astype({"grade": str}), kept.astype({"grade": str})
    pd.testing.assert_frame_equal(new, kept, check_index_type=False)


def test_an_archive_keeps_its_other_arrays(apply):
    others = {"day": np.array([0, 1], "M8[15m]"), "name": np.array(["007", "é"]), "seed": np.array(3, ">i2")}
    np.savez("old.npz", p=np.full((2, 4, 4), 0.25, "f4"), **others)
    apply("old.npz", "new.npz")
    with np.load("new.npz") as new:
        np.testing.assert_allclose(new["probs"], np.full((2, 4, 4), 0.1, "f4"), rtol=1e-6, strict=True)
        for name, array in others.items():
            np.testing.assert_array_equal(new[name], array, strict=True)


def test_times_stay_times(apply):
    far, second = dt.datetime(9999, 12, 31), dt.datetime(2024, 3, 1, 10)
    pq.write_table(pa.table({"p": [0.5], "t": [far]}), "spark", flavor="spark", store_schema=False)
    apply("spark", "new.csv")
    assert pd.read_csv("new.csv").t[0].startswith("9999-12-31")
    times = {"t": pa.array([second], pa.timestamp("s")), "d": pa.array([second.date()], pa.date64())}
    feather.write_feather(pa.table({"p": [0.5], **times}), "coarse")
    apply("coarse", "new.parquet")
    assert pq.read_table("new.parquet").to_pylist() == [{"p": 0.5, "t": second, "d": second.date()}]


@pytest.mark.parametrize("step", "YQMD")
def test_periods_are_spelled_as_pandas_does(apply, step):
    periods = pd.period_range("1969-11-30", periods=5, freq=step)
    pd.DataFrame({"p": 0.5, "when": periods, "n": pd.array([1, None, 3, 4, 5])}).to_parquet("old")
    apply("old", "new.csv")
    apply("old", "new.npz")
    with np.load("new.npz") as new:
        assert list(pd.read_csv("new.csv", dtype=str).when) == list(new["when"]) == list(periods.astype(str))
        np.testing.assert_array_equal(new["n"], [1, np.nan, 3, 4, 5])
