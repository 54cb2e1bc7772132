"""Reports on data that are read in batches, or lie in partitions, against the report on arrays in memory."""

import gzip
import json
import os
import subprocess
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from dask.distributed import Client, LocalCluster

import calibrant

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")
OPTIONS = {"draws": 99, "block_size": 16}
FLAGS = ("--json", "--draws=99", "--block-size=16")


def assert_alike(ours, theirs, path=""):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), path
        for key in theirs.keys() - {"assumptions"}:
            assert_alike(ours[key], theirs[key], f"{path}/{key}")
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, path)
    else:
        assert ours == (pytest.approx(theirs, rel=1e-6, abs=1e-10) if isinstance(theirs, float) else theirs), path


@pytest.fixture(scope="module")
def wide():
    """Just enough numbers to be read in batches."""
    rng = np.random.default_rng(2)
    logits = rng.standard_normal((34_000, 500), dtype="f4") * 2
    y = (logits / 1.1 + rng.gumbel(size=logits.shape)).argmax(1)
    expected = calibrant.report(calibrant.Categorical(logits=logits), y, **OPTIONS).to_dict()
    assert (expected["level"], expected["findings"][0]["kind"]) == ("approximate", "overconfident")
    return logits, y, expected


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(3), 240_000
    p = rng.random(n)
    columns = {"p": p, "y": rng.random(n) < p - 0.05 * (p > 0.8), "z": p + 1.05 * rng.standard_normal(n)}
    return pd.DataFrame(columns | {"w": rng.uniform(0.5, 2, n), "site": rng.integers(300, size=n)})


@pytest.mark.parametrize("form", ["npz", "compressed", "npy", "parquet"])
def test_arrays_in_batches(program, tmp_path, wide, form):
    logits, y, expected = wide
    flags = [tmp_path / "a.npz", "--logits=x", "--target=y"]
    if form == "npy":
        np.save(tmp_path / "x.npy", logits)
        np.save(tmp_path / "y.npy", y)
        flags = [tmp_path / "x.npy", "--logits=*", "--targets-file", tmp_path / "y.npy"]
    elif form == "parquet":
        table, flags[0] = pa.table({"x": pa.FixedSizeListArray.from_arrays(logits.ravel(), 500), "y": y}), tmp_path
        for k, (start, length) in enumerate([(0, 7), (7, 20_000), (20_007, None)]):
            pq.write_table(table.slice(start, length), tmp_path / f"{k}.parquet", row_group_size=6000)
    else:
        (np.savez if form == "npz" else np.savez_compressed)(flags[0], x=logits, y=y)
    assert_alike(json.loads(program("report", *flags, *FLAGS)), expected)


def test_an_error_in_a_late_batch_names_its_row(program, tmp_path, wide, capfd):
    logits = wide[0].copy()
    logits[33_000, 4] = np.nan
    np.savez(tmp_path / "a.npz", x=logits, y=wide[1])
    with pytest.raises(subprocess.CalledProcessError):
        program("report", tmp_path / "a.npz", "--logits=x", "--target=y")
    assert "row 33001" in capfd.readouterr().err


def test_text_in_batches(program, tmp_path, frame, capfd):
    path, flags = tmp_path / "a.csv", ["--family=bernoulli", "--probs=p", "--target=y", *FLAGS]
    pyarrow.csv.write_csv(pa.table(frame.assign(note="two\nlines, " + "x" * 90)), path)
    text = b"A title\n" + path.read_bytes()
    path.write_bytes(text)
    expected = calibrant.report(frame.p, frame.y, cluster=frame.site, **OPTIONS).to_dict()
    assert_alike(json.loads(program("report", path, "--cluster=site", *flags)), expected)
    assert json.loads(program("report", path, "--where=site<30", *flags))["n"] == (frame.site < 30).sum()
    path.write_bytes(gzip.compress(text + b"1.5,true,0,1,7,a\n", 1))
    with pytest.raises(subprocess.CalledProcessError):
        program("report", path, *flags)
    assert "line 480003" in capfd.readouterr().err


def of_frame(frame, family, is_designed):
    design = {"sample_weights": frame.w, "cluster": frame.site} if is_designed else {}
    data = (calibrant.Normal(frame.p, 1), frame.z) if family == "normal" else (frame.p, frame.y)
    return calibrant.report(*data, tolerance=0.005, **design, **OPTIONS).to_dict()


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **settings) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize(("family", "is_designed"), [("binary", False), ("binary", True), ("normal", False)])
def test_any_partitioning_gives_one_report(cluster, frame, family, is_designed):
    expected = of_frame(frame, family, is_designed)
    assert expected["findings"]
    uneven = dd.from_pandas(frame, 1).repartition(divisions=[0, 3, 100_000, len(frame) - 1])
    for lazy in [dd.from_pandas(frame, 11), uneven]:
        assert_alike(of_frame(lazy, family, is_designed), expected)


def test_arrays_with_other_chunks(cluster, wide):
    logits, y, expected = wide
    lazy = calibrant.Categorical(logits=da.from_array(logits, (9000, 200))), da.from_array(y, 5000)
    assert_alike(calibrant.report(*lazy, **OPTIONS).to_dict(), expected)


def test_a_killed_worker_changes_nothing(cluster, frame, tmp_path):
    def die_once(part):
        if len(part) and part.index[0] > 150_000 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return part

    p = da.from_array(frame.p.to_numpy(), 30_000)
    y = dd.from_pandas(frame.y, 8).map_partitions(die_once).to_dask_array(lengths=[30_000] * 8)
    found = calibrant.report(p, y, tolerance=0.005, **OPTIONS).to_dict()
    assert (tmp_path / "died").exists()
    assert_alike(found, of_frame(frame, "binary", False))


def test_few_rows_are_gathered_and_bad_ones_named(frame):
    few = frame[:900]
    assert of_frame(dd.from_pandas(few, 4), "binary", False) == of_frame(few, "binary", False)
    bad = frame.assign(p=frame.p.mask(frame.index == 200_000, 2.0))
    with pytest.raises(ValueError, match="row 200001"):
        of_frame(dd.from_pandas(bad, 5), "binary", False)


def test_single_precision_is_borrowed(wide):
    tracemalloc.start()
    calibrant.report(calibrant.Categorical(logits=wide[0]), wide[1], **OPTIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide[0].nbytes / 10


def test_redraw_all_is_exact(frame):
    assert calibrant.report(frame.p, frame.y, redraw_all=True, **OPTIONS).level == "exact"


def never_gathered(monkeypatch):
    def refuse(*_):
        raise AssertionError("the rows were gathered")

    monkeypatch.setattr(calibrant._lazy, "computed", refuse)


def predictions(frame, family):
    """With their outcomes, and a score."""
    if family == "binary":
        return frame.p, frame.y, "brier"
    if family == "normal":
        return calibrant.Normal(frame.p, 1), frame.z, "crps"
    if family == "quantiles":
        return calibrant.Quantiles(frame[["low", "p", "high"]], [0.1, 0.5, 0.9]), frame.z, "wis"
    return calibrant.Ensemble(frame[[f"m{k}" for k in range(5)]]), frame.z, "crps"


@pytest.fixture(scope="module")
def forecasts(frame):
    rows, rng = frame[:70_000], np.random.default_rng(4)
    members = {f"m{k}": rows.p + rng.standard_normal(len(rows)) for k in range(5)}
    region = np.where(rows.site == 0, "small", np.where(rows.site < 100, "north", "south"))
    return rows.assign(low=rows.p - 1.28, high=rows.p + 1.28, region=region, **members)


@pytest.mark.parametrize("family", ["binary", "normal", "quantiles", "ensemble"])
def test_every_kind_that_sums_stays_on_its_partitions(cluster, forecasts, family, monkeypatch):
    def results(frame):
        *data, score = predictions(frame, family)
        estimate = calibrant.estimate(*data, score, by=frame.region, sample_weights=frame.w)
        options = {key: value for key, value in OPTIONS.items() if (key, family) != ("block_size", "quantiles")}
        return [calibrant.report(*data, by=frame.region, **options).to_dict(), estimate.to_dict()]

    expected = results(forecasts)
    assert [len(each["groups"]) for each in expected] == [3, 3]
    never_gathered(monkeypatch)
    assert_alike(results(dd.from_pandas(forecasts, 5)), expected)


def test_subgroups_that_need_ranges_are_gathered(forecasts):
    def groups(frame):
        return calibrant.estimate(frame.p, frame.y, "ece", by=frame.w).to_dict()["groups"]

    assert len(groups(forecasts)) == 4
    assert_alike(groups(dd.from_pandas(forecasts, 3)), groups(forecasts))


@pytest.mark.parametrize("is_clustered", [False, True])
def test_two_models_on_partitions(cluster, forecasts, is_clustered, monkeypatch):
    def compared(frame):
        design = {"cluster": frame.site} if is_clustered else {}
        return calibrant.compare(frame.p, frame.p**1.2, frame.y, "brier", **design).to_dict()

    expected = compared(forecasts)
    never_gathered(monkeypatch)
    found = compared(dd.from_pandas(forecasts, 4))
    for key in ("n", "difference", "standard_error", "scores"):
        assert_alike(found[key], expected[key])
    assert found["interval"] == pytest.approx(expected["interval"], abs=0.1 * expected["standard_error"])
    assert [each["value"] for each in found["errors"]] == pytest.approx([each["value"] for each in expected["errors"]])
    assert abs(found["resolution"]["difference"]) < 1e-3
    assert found["figure"]["title"] == "Reliability"


def test_a_map_leaves_partitions_where_they_are(cluster, forecasts, monkeypatch):
    of_risks = calibrant.recalibrate(forecasts.p, forecasts.y, "platt", fit_only=True)
    of_normals = calibrant.recalibrate(calibrant.Normal(forecasts.p, 1), forecasts.z, "shift-scale", fit_only=True)
    risks, normals = of_risks(forecasts.p), of_normals(calibrant.Normal(forecasts.p, 1)).parameters
    never_gathered(monkeypatch)
    lazy = dd.from_pandas(forecasts, 4)
    pd.testing.assert_series_equal(of_risks(lazy.p[lazy.index >= 20_000]).compute(), risks[20_000:])
    np.testing.assert_array_equal(of_risks(da.from_array(forecasts.p.to_numpy(), 9000)).compute(), risks)
    for name, values in of_normals(calibrant.Normal(lazy.p, 1)).parameters.items():
        np.testing.assert_array_equal(values.compute(), normals[name])
