"""Families whose classes follow from the library's table."""

import pickle
import runpy

import numpy as np
import pytest
from scipy import stats

import calibrant


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (calibrant.Weibull(1.7, scale=np.linspace(1, 3, 200)), stats.weibull_min(1.7, scale=np.linspace(1, 3, 200))),
        (calibrant.Logistic(loc=np.linspace(1, 3, 200), scale=0.4), stats.logistic(np.linspace(1, 3, 200), 0.4)),
    ],
)
def test_they_agree_with_scipy(ours, theirs):
    y = theirs.rvs(random_state=1)
    assert calibrant.log_loss(ours, y) == pytest.approx(-theirs.logpdf(y).mean(), rel=1e-12)
    assert calibrant.crps(theirs, y) == calibrant.crps(pickle.loads(pickle.dumps(ours)), y)
    assert calibrant.report(ours, y).p_value > 0.05
    assert calibrant.report(ours, y + 0.6).findings[0]["kind"] == "biased-down"


def test_their_types_and_repairs_follow_from_the_table(root, rng):
    stubs = runpy.run_path(str(root / "python/write_options.py"))["family_stubs"]()
    assert stubs == (root / "python/calibrant/_tabled.pyi").read_text(encoding="utf-8")
    y, narrow = rng.logistic(1, 2, 300), calibrant.Logistic(0.0, np.ones(300))
    repaired = calibrant.recalibrate(narrow, y, "shift-scale")(narrow)
    assert isinstance(repaired, calibrant.Logistic)
    assert [values[0] for values in repaired.parameters.values()] == pytest.approx(stats.logistic.fit(y), rel=1e-4)


def test_a_missing_parameter_is_named():
    with pytest.raises(TypeError, match="scale"):
        calibrant.Weibull(shape=2.0)


def test_a_gate_can_cover_subgroups():
    noise = np.random.default_rng(1).normal(size=200)
    site = np.arange(200) % 2
    report = calibrant.report(calibrant.Normal(np.zeros(200), 1.0), 0.8 * noise + 1.2 * (site - 0.5), by=site)
    assert report.subgroup_p_value < 0.05 < report.p_value
    assert calibrant.report(calibrant.Normal(np.zeros(200), 1.0), noise).subgroup_p_value is None


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (calibrant.Poisson(np.linspace(0.5, 6, 600)), stats.poisson(np.linspace(0.5, 6, 600))),
        (calibrant.NegativeBinomial(np.full(600, 6.0), 2.0), stats.nbinom(np.full(600, 2.0), 0.25)),
        (calibrant.Binomial(8, np.linspace(0.1, 0.9, 600)), stats.binom(8, np.linspace(0.1, 0.9, 600))),
    ],
)
def test_zeros_with_a_model_of_their_own(ours, theirs, rng):
    grid, zero = np.arange(200)[:, None], rng.uniform(0.2, 0.5, 600)
    inflated = zero * (grid == 0) + (1 - zero) * theirs.pmf(grid)
    hurdle = np.where(grid == 0, zero, (1 - zero) * theirs.pmf(grid) / theirs.sf(0))
    for family, masses in [(calibrant.ZeroInflated(ours, zero), inflated), (calibrant.Hurdle(ours, zero), hurdle)]:
        cdf = masses.cumsum(axis=0)
        y = (cdf < rng.random(600)).sum(axis=0)
        assert calibrant.log_loss(family, y) == pytest.approx(-np.log(masses[y, np.arange(600)]).mean(), rel=1e-10)
        assert calibrant.crps(family, y) == pytest.approx(((cdf - (y <= grid)) ** 2).sum(axis=0).mean(), rel=1e-10)
        assert calibrant.report(ours, y).p_value < 0.01 < calibrant.report(family, y).p_value


def test_only_counts_take_extra_zeros():
    with pytest.raises(TypeError, match="not Normal"):
        calibrant.ZeroInflated(calibrant.Normal(0.0, 1.0), 0.5)


def test_rows_have_their_own_classes():
    wanted = pytest.approx(-np.log([0.25, 0.5]).mean())
    lists = [[0.75, 0.25], [0.2, 0.3, 0.5]]
    assert calibrant.log_loss(lists, [1, 2], first_label=0) == wanted
    logits = calibrant.Categorical(logits=[np.log(row) for row in lists])
    assert calibrant.log_loss(logits, [1, 2], first_label=0) == wanted
    top = calibrant.Categorical(log_probs=np.log([[0.5, 0.25], [0.5, 0.1]]), top_labels=[["the", "The"], ["b", "a"]])
    assert calibrant.log_loss(top, ["a", "b"]) == wanted


def test_whole_weights_are_repeated_members():
    weighted = calibrant.Ensemble([[0, 1], [2, -1]], member_weights=[[1, 2], [2, 1]])
    repeated = calibrant.Ensemble([[0, 1, 1], [2, 2, -1]])
    assert calibrant.crps(weighted, [0.5, 4]) == pytest.approx(calibrant.crps(repeated, [0.5, 4]))
    with pytest.raises(ValueError, match="members with weights"):
        calibrant.recalibrate(weighted, [0.5, 4])
