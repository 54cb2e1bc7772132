"""Each prediction meets its own outcome, in lazy frames, along named axes and in lifelines' curves."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import stats

import calibrant
from calibrant.dask import accumulate

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"id": range(600), "p": RNG.random(600)}).assign(y=lambda t: RNG.binomial(1, t.p))
BRIER = np.mean((TABLE.p - TABLE.y) ** 2)


def merged():
    return dd.from_pandas(TABLE[["id", "p"]], npartitions=4).merge(dd.from_pandas(TABLE[["id", "y"]], npartitions=3))


@pytest.mark.parametrize("make", [merged, lambda: dd.from_pandas(TABLE, npartitions=4).shuffle("id")])
def test_dask_columns_of_one_shuffle_are_computed_together(make):
    lazy = make()
    assert calibrant.brier(lazy.p, lazy.y) == pytest.approx(BRIER)
    assert calibrant.Accumulator("brier").update(lazy.p, lazy.y).estimate("brier").value == pytest.approx(BRIER)
    assert accumulate(lazy.p, lazy.y, "brier").estimate("brier").value == pytest.approx(BRIER)
    assert calibrant.compare(lazy.p, lazy.p * 0 + 0.5, lazy.y, "brier").difference == pytest.approx(BRIER - 0.25)
    scores = {each.key: each.value for each in calibrant.report(lazy.p, lazy.y, draws=99).scores}
    assert scores["brier"] == pytest.approx(BRIER)


def test_dask_columns_that_are_shuffled_apart_are_refused():
    lazy = merged()
    for y in (lazy.y.compute().to_numpy(), lazy.shuffle("p").y):
        with pytest.raises(ValueError, match="persist"):
            calibrant.brier(lazy.p, y)


def test_a_polars_plan_must_promise_its_order():
    plan = pl.from_pandas(TABLE).lazy()
    for ordered in (plan, plan.filter(pl.col("id") >= 0), plan.group_by("id", maintain_order=True).first()):
        assert calibrant.brier(ordered.select("p"), ordered.select("y")) == pytest.approx(BRIER)
    for loose in (plan.group_by("id").first(), plan.unique("id"), plan.drop("y").join(plan.drop("p"), on="id")):
        with pytest.raises(ValueError, match="collect"):
            calibrant.brier(loose.select("p"), loose.select("y"))


def test_grids_are_paired_by_name(rng):
    mean = xr.DataArray(rng.normal(0, 3, (4, 4, 4)), dims=("time", "lat", "lon"), coords={"lat": range(4)})
    sd = xr.DataArray([1.0, 2.0, 3.0, 4.0], dims="lon")
    y = mean + rng.normal(size=mean.shape)
    expected = -stats.norm.logpdf(y, mean, sd.values).mean()
    for turned in (y, y.transpose("time", "lon", "lat"), y.transpose("lon", "time", "lat")):
        assert calibrant.log_loss(calibrant.Normal(mean, sd), turned) == pytest.approx(expected)
    with pytest.raises(ValueError, match="different orders"):
        calibrant.log_loss(calibrant.Normal(mean, sd), y.isel(lat=slice(None, None, -1)))
    with pytest.raises(ValueError, match="rename"):
        calibrant.log_loss(calibrant.Normal(mean, sd), y.rename(lon="x"))


def test_members_and_classes_are_found_by_name(rng):
    members, y = rng.normal(size=(12, 12)), rng.normal(size=12)
    named, expected = xr.DataArray(members.T, dims=("run", "time")), calibrant.crps(calibrant.Ensemble(members), y)
    assert calibrant.crps(calibrant.Ensemble(named), xr.DataArray(y, dims="time")) == expected
    assert calibrant.crps(calibrant.Ensemble(named, member_dim="run"), y) == expected
    with pytest.raises(ValueError, match="names no dimension"):
        calibrant.crps(calibrant.Ensemble(named, member_dim="member"), y)

    probs, names, labels = rng.dirichlet([1, 1, 1], 30), np.array(["wet", "dry", "fair"]), np.arange(30) % 3
    named = xr.DataArray(probs.T, dims=("state", "time"), coords={"state": names})
    expected = -np.log(probs[range(30), labels]).mean()
    assert calibrant.log_loss(calibrant.Categorical(named, dim="state"), names[labels]) == pytest.approx(expected)
    assert calibrant.log_loss(named, xr.DataArray(names[labels], dims="time")) == pytest.approx(expected)


def test_curves_that_were_sorted_by_stratum(rng):
    times, rate = np.array([0.5, 1.0, 2.0]), rng.uniform(0.2, 2, 60)
    curves, time = pd.DataFrame(np.exp(-np.outer(times, rate)), index=times), rng.exponential(1 / rate)
    options = {"event": np.ones(60), "horizon": 1}
    by_stratum = curves.iloc[:, np.argsort(rng.integers(2, size=60), kind="stable")]
    expected = np.mean((curves.loc[1.0] - (time > 1)) ** 2)
    assert calibrant.brier(by_stratum, pd.Series(time), **options) == pytest.approx(expected)
    with pytest.raises(ValueError, match="stratified"):
        calibrant.brier(by_stratum, time, **options)
