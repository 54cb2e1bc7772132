"""Repairs, comparisons, watches, features, quantiles and censored times, from Python."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

import calibrant
from calibrant.sklearn import RecalibratedClassifier


def test_a_map_is_the_programs_and_survives_storage(penguins, root, tmp_path):
    repair, stored = calibrant.recalibrate(*penguins), calibrant.Map.load(root / "tests/fixtures/map-v1.json")
    repair.save(tmp_path / "map.json")
    powers = penguins[0].to_numpy() ** (1 / repair.parameters["temperature"])
    for each in (repair, stored, pickle.loads(pickle.dumps(repair)), calibrant.Map.load(tmp_path / "map.json")):
        assert each(penguins[0]).to_numpy() == pytest.approx(powers / powers.sum(axis=1, keepdims=True))
    assert calibrant.log_loss(repair(calibrant.Categorical(penguins[0])), penguins[1]) < 0.11
    with pytest.raises(ValueError, match="in that order"):
        repair(penguins[0].iloc[:, ::-1])


def test_families_come_back_as_families(rng):
    y = rng.normal(0, 2, 500)
    with pytest.warns(calibrant.CalibrantWarning, match="far outside"):
        scaled = calibrant.recalibrate(calibrant.Normal(0.0, 1.0), y, "scale")(stats.norm([1.0, 2.0], 3.0))
    assert isinstance(scaled, calibrant.Normal)
    assert scaled.parameters["sd"] == pytest.approx(3 * np.sqrt(np.mean(y**2)))
    members = rng.normal(size=(500, 8))
    wider = calibrant.recalibrate(calibrant.Ensemble(members), y, "scale")(calibrant.Ensemble(members))
    assert np.array_equal(wider.parameters["members"].argsort(), members.argsort())
    quantiles = calibrant.recalibrate(calibrant.Normal(0.0, 1.0), y, "pit")(calibrant.Normal(np.zeros(500), 1.0))
    assert calibrant.estimate(quantiles, y, "coverage", interval=0.8).value == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tokens_and_pixels_keep_their_shape_and_precision(rng, dtype):
    logits = rng.normal(size=(30, 6, 5, 3)).astype(dtype)
    y = (2 * logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)
    repair = calibrant.recalibrate(calibrant.Categorical(logits=logits), y, "temperature", fit_only=True)
    expected = softmax(logits.astype(float) / repair.parameters["temperature"], axis=-1)
    for axis in (1, -1):
        found = repair(np.moveaxis(softmax(logits, axis=-1), -1, axis))
        assert found.dtype == dtype
        assert np.moveaxis(found, axis, -1) == pytest.approx(expected, rel=1e-5)
    named = xr.DataArray(logits, dims=("image", "row", "column", "kind")).transpose("kind", ...)
    found = repair(calibrant.Categorical(logits=named, dim="kind"))
    assert found.parameters["probs"].transpose(..., "kind").to_numpy() == pytest.approx(expected, rel=1e-5)
    assert calibrant.log_loss(found, y) == pytest.approx(calibrant.log_loss(expected, y))
    with pytest.warns(calibrant.CalibrantWarning, match="far outside"):
        sure = repair(calibrant.Categorical(logits=np.float32([[0, -99, -99]])))
    assert sure.parameters["probs"].min() > 0


def test_the_long_layout_comes_back_long(rng):
    levels, y = np.array([0.25, 0.5, 0.75]), rng.normal(0, 2, 200)
    wide = calibrant.Quantiles(np.tile(stats.norm.ppf(levels), (200, 1)), levels)
    repair, order = calibrant.recalibrate(wide, y, "pit"), rng.permutation(600)
    values, level, key = wide.parameters["quantiles"].ravel()[order], levels[order % 3], order // 3
    found = repair(calibrant.Quantiles.long(values, level, key))
    assert found.parameters["quantiles"] == pytest.approx(repair(wide).parameters["quantiles"].ravel()[order])
    assert calibrant.pinball(found, y[key]) == pytest.approx(calibrant.pinball(repair(wide), y))
    with pytest.warns(calibrant.CalibrantWarning):
        found = repair(calibrant.Quantiles.long(np.where(key == 0, np.nan, values), level, key), drop_missing=True)
    assert calibrant.estimate(found, y[key[key > 0]], "pinball").n == 199


def test_a_keyword_that_a_function_cannot_honour_is_refused(rng):
    p, y, site = rng.random(100), rng.integers(2, size=100), np.arange(100) % 2
    repair = calibrant.recalibrate(p, y, "platt")
    for keyword, call in [
        ("by", lambda: repair(p, by=site)),
        ("bins", lambda: repair(p, bins=5)),
        ("seed", lambda: repair(p, seed=1)),
        ("by", lambda: calibrant.brier(p, y, by=site)),
        ("tolerance", lambda: calibrant.test(p, y, tolerance=0.1)),
        ("separator", lambda: calibrant.report(p, y, separator=";")),
    ]:
        with pytest.raises((ValueError, TypeError), match=rf"\b{keyword}\b"):
            call()


def test_threads_on_one_watch_lose_no_batch(rng):
    watch, chances = calibrant.Watch(), rng.random((24, 200))
    with ThreadPoolExecutor(4) as pool:
        counts = [status.n for status in pool.map(watch.update, chances, rng.random(chances.shape) < chances)]
    assert sorted(counts) == list(range(200, 4801, 200))


@pytest.mark.filterwarnings("ignore")
def test_the_wrapper_is_a_scikit_learn_estimator():
    check_estimator(RecalibratedClassifier(cv=2))


def test_compare_is_a_paired_t_test(rng):
    p, q, y = rng.random(80), rng.random(80), rng.integers(2, size=80)
    expected, found = stats.ttest_rel((p - y) ** 2, (q - y) ** 2), calibrant.compare(p, q, y, "brier")
    assert (found.p_value, *found.interval) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert [line.get_label() for line in found.figure.plot(plt.subplots()[1]).get_lines()][1] == "first model"


def test_a_watch_goes_on_after_storage(penguins, tmp_path):
    probs, y = penguins
    watch = calibrant.Watch()
    watch.update(probs[:40], y[:40])
    watch.save(tmp_path / "state.json")
    for each in (pickle.loads(pickle.dumps(watch)), calibrant.Watch.load(tmp_path / "state.json")):
        assert each.update(probs[40:], y[40:]).alarm == calibrant.Watch().update(probs, y).alarm != None  # noqa: E711
        with pytest.raises(ValueError, match="already fed"):
            each.update(probs[40:], y[40:])
        assert each.status.n == 100


def test_features_and_groups_are_the_programs(root, program):
    path = root / "data/penguins/sex.csv"
    table, flags = (
        pd.read_csv(path),
        [path, "--family", "bernoulli", "--probs", "by_mass", "--target", "male", "--json"],
    )
    found = calibrant.report(table.by_mass, table.male, features=table[["flipper", "species"]])
    assert found.findings == json.loads(program("report", *flags, "--features", "flipper,species"))["findings"]
    groups = calibrant.estimate(table.by_mass, table.male, "slope", by=table[["species", "year"]].iloc[:, 1:]).groups
    assert groups == json.loads(program("estimate", "slope", *flags, "--by", "year"))["groups"]
    for figure in found.figures:
        assert figure.plot(plt.subplots()[1]).get_legend().get_texts()
    plt.close("all")


def test_quantiles_in_both_layouts(root):
    table = pd.read_csv(root / "data/penguins/body_mass_quantiles.csv")
    wide = calibrant.Quantiles(table.iloc[:, :5], [0.05, 0.25, 0.5, 0.75, 0.95])
    rows = table.reset_index().melt(["index", "body_mass_g"]).sample(frac=1, random_state=0)
    long = calibrant.Quantiles.long(rows["value"], rows["variable"].str[1:].astype(float), rows[["index"]])
    expected = calibrant.estimate(wide, table.body_mass_g, "wis").value
    assert calibrant.estimate(long, rows.body_mass_g, "wis").value == pytest.approx(expected)


def test_survival_curves_as_other_libraries_give_them(rng):
    times, rate = np.array([0.5, 1.0, 2.0, 4.0]), rng.uniform(0.2, 1, 60)
    curves, time, event = np.exp(-np.outer(rate, times)), rng.exponential(1 / rate), rng.random(60) < 0.7
    expected = calibrant.brier(calibrant.SurvivalCurve(curves, times), time, event=event, horizon=2)
    steps = np.array([SimpleNamespace(x=times, y=curve) for curve in curves])
    outcomes = np.rec.fromarrays([event, time], names="status,days")
    assert calibrant.brier(steps, outcomes, horizon=2) == expected
    assert calibrant.brier(pd.DataFrame(curves.T, index=times), time, event=event, horizon=2) == expected


def test_a_map_keeps_the_labels_of_a_table(rng):
    probs = rng.dirichlet([1, 1, 1], 400)
    columns = np.array([2, 0, 1])
    table, y = pd.DataFrame(probs**2 / (probs**2).sum(1, keepdims=True), columns=columns), columns[probs.argmax(1)]
    y[::2] = rng.choice(3, 200)
    repair = calibrant.recalibrate(table, y, "temperature")
    assert calibrant.brier(repair(table), y) == calibrant.brier(repair(table.to_numpy()), y, classes=columns)
    mean = pd.Series(rng.normal(size=400))
    outcomes = mean + rng.normal(size=400)
    wider = calibrant.recalibrate(calibrant.Normal(mean, 0.5), outcomes, "scale")
    with pytest.raises(ValueError, match="order"):
        calibrant.crps(wider(calibrant.Normal(mean.sort_values(), 0.5)), outcomes)
    with pytest.warns(calibrant.CalibrantWarning, match="indexes differ"):
        calibrant.crps(calibrant.Normal(mean[1:], 1.0), outcomes[:-1])
