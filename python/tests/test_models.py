"""Rankings, the long layout, maps that differ by group, and watched groups."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier

import calibrant
from calibrant.sklearn import RecalibratedClassifier


def test_a_long_frame_and_a_mapping_give_the_programs_ranking(root, program, tmp_path):
    path = root / "data/penguins/models.csv"
    rows = pd.read_csv(path)
    flags = "--family normal --mean mean --sd sd --target body_mass_g --model model --key penguin --json"
    expected = json.loads(program("compare", "crps", path, *flags.split()))["models"]
    predictions = calibrant.Normal(rows["mean"], rows.sd)
    long = calibrant.compare(predictions, rows.body_mass_g, "crps", model=rows.model, key=rows[["model", "penguin"]])
    assert long.to_dict()["models"] == expected
    models = {name: calibrant.Normal(own["mean"].to_numpy(), own.sd.to_numpy()) for name, own in rows.groupby("model")}
    table = calibrant.compare(models, y=rows.body_mass_g[:150].to_numpy(), score="crps").to_frame()
    assert list(table.relative_skill) == pytest.approx([model["relative_skill"] for model in expected])
    long.save(tmp_path / "ranking.html")
    assert "flipper+sex" in (tmp_path / "ranking.html").read_text(encoding="utf-8")
    with pytest.raises(TypeError, match="mapping"):
        calibrant.compare(predictions, rows.body_mass_g, "crps")


def test_an_infinite_loss_comes_last():
    with pytest.warns(calibrant.CalibrantWarning, match="infinite|is 0 or 1") as warnings:
        models = calibrant.compare({"sure": [1.0] * 30, "coin": [0.5] * 30}, [0, 1] * 15, "log_loss").models
    assert any("infinite" in str(each.message) for each in warnings)
    assert [(model.name, model.relative_skill) for model in models] == [("coin", 1), ("sure", np.inf)]


def test_samples_and_classes_one_to_a_row(rng):
    members, y, task = rng.normal(size=(15, 4)), rng.normal(size=15), np.repeat(np.arange(15), 4)
    long = calibrant.Ensemble.long(members.ravel(), np.tile(np.arange(4), 15), task)
    assert calibrant.crps(long, y[task]) == pytest.approx(calibrant.crps(calibrant.Ensemble(members), y))
    names, probs, index = np.array(["low", "mid", "high", "top"]), rng.dirichlet([1] * 4, 15), rng.integers(4, size=15)
    long = calibrant.Categorical.long(probs.ravel(), np.tile(names, 15), task)
    assert calibrant.rps(long, names[index][task]) == pytest.approx(calibrant.rps(probs, index))
    ordered = pd.Series(pd.Categorical.from_codes(index, names, ordered=True))
    with pytest.raises(ValueError, match="ordered as low, mid"):
        calibrant.rps(pd.DataFrame(probs, columns=sorted(names)), ordered)


def test_a_map_differs_by_group_also_in_scikit_learn(rng):
    site = np.tile(["north", "south"], 2000)
    y = rng.random(4000) < np.where(site == "north", 0.2, 0.7)
    repair = calibrant.recalibrate(rng.uniform(0.4, 0.5, 4000), y, by={"site": site})
    assert repair([0.45] * 2, by={"site": site[:2]}) == pytest.approx([0.2, 0.7], abs=0.04)
    X = pd.DataFrame({"site": site})
    blind = DummyClassifier()
    model = RecalibratedClassifier(blind, method=None, by=["site"]).fit(X, y)
    assert model.predict_proba(X[:2])[:, 1] == pytest.approx([0.2, 0.7], abs=0.04)
    model = RecalibratedClassifier(blind, method="none", prior=[0.9, 0.1]).fit(X, y)
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.9, 0.1])


def test_a_watch_names_the_group(rng):
    watch = calibrant.Watch()
    for day in range(24):
        odds, app = rng.normal(size=1500), rng.choice(["phone", "tablet"], 1500, p=[0.9, 0.1])
        y = rng.random(1500) < expit(odds + 1.5 * (app == "tablet") * (day >= 10))
        status = watch.update(expit(odds), y, time=np.full(1500, day), by={"app": app})
    assert (status.subgroups[0].name, status.subgroups[0].alarm.since_time) == ("tablet", "10")
    assert "app tablet" in watch.status.html()
