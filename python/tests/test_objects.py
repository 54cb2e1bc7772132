"""Any objects, sequences, quantities, and functions as lenses."""

import numpy as np
import pandas as pd
import pytest

import calibrant


def differing(a, b):
    return len(a ^ b)


def test_objects_reach_the_distance_unchanged():
    members, y = [[{1}, {1, 2}], [set(), {3}, {4}]], [{2}, {3, 4}]
    wanted = (1.5 - 1 / 4 + 4 / 3 - 4 / 9) / 2
    assert calibrant.energy(calibrant.Ensemble(members, distance=differing), y) == pytest.approx(wanted)
    with pytest.raises(ValueError, match="order"):
        calibrant.energy(calibrant.Ensemble(pd.Series(members), distance=differing), pd.Series(y, index=[1, 0]))
    with pytest.raises(ValueError, match="distance"):
        calibrant.energy(calibrant.Ensemble(members, distance=lambda a, b: np.nan), y)


def test_sequences_come_as_lists_or_as_a_frame():
    members = [["sitting", "mitten"], ["a", None]]
    for given in (members, pd.DataFrame(members)):
        value = calibrant.energy(calibrant.Sequences(given), ["kitten", "b"], skip_missing_members=True)
        assert value == (2 - 3 / 4 + 1) / 2
    with pytest.raises(ValueError, match="skip_missing_members"):
        calibrant.energy(calibrant.Sequences(members), ["kitten", "b"])
    with pytest.raises(TypeError, match="list"):
        calibrant.energy(calibrant.Sequences(["ab", "cd"]), ["ab", "cd"])


def test_a_quantity_of_vectors_is_named():
    rng = np.random.default_rng(1)
    members, y = rng.normal(size=(100, 9, 3)), rng.normal(size=(100, 3))
    y[:, 2] = np.copysign(y[:, 2], y[:, 0] * y[:, 1])
    report = calibrant.report(calibrant.Ensemble(members), y, quantities={"product": np.prod, "sum": sum})
    assert report.findings[0].quantity == "product"
    with pytest.raises(ValueError, match="quantities"):
        calibrant.energy(calibrant.Ensemble(members), y, quantities={"sum": sum})
    with pytest.raises(TypeError, match="samples"):
        calibrant.report(calibrant.Normal(0, 1), y[:, 0], quantities={"size": abs})


def test_a_lens_forgets_all_but_the_law_of_its_value():
    rng = np.random.default_rng(2)
    mean, y = rng.normal(size=(2, 400))

    def standardised(y, p):
        return (y - p.mean) / p.sd

    assert calibrant.test(calibrant.Normal(mean, 2**0.5), y).p_value <= 0.01
    tests = [
        calibrant.test(calibrant.Normal(m, 2**0.5), y, lens=standardised) for m, y in rng.normal(size=(12, 2, 400))
    ]
    assert sum(test.p_value <= 0.05 for test in tests) <= 2
    assert calibrant.test(calibrant.Normal(mean, 1.0), y, lens=standardised).p_value <= 0.01
    probs, labels = rng.dirichlet([1, 1, 1], 200), rng.integers(0, 3, 200)
    own = calibrant.ece(probs, labels, lens=lambda y, p: y == p.argmax())
    assert own == pytest.approx(calibrant.ece(probs, labels, lens="confidence"))


def test_the_users_exceptions_come_out():
    def fails(*_):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        calibrant.report([0.5] * 4, [0, 1] * 2, lens=fails)
    with pytest.raises(KeyError, match="mine"):
        calibrant.Watch().update(calibrant.Ensemble([[1, 2]], distance=fails), [3])


def test_none_is_a_missing_object_and_a_distance_has_no_direction():
    model = calibrant.Ensemble([["a", None, "b"]] * 4, distance=lambda a, b: float(a != b))
    with pytest.warns(calibrant.CalibrantWarning, match="2 of 4 rows"):
        assert calibrant.energy(model, ["a", None, "b", np.nan], drop_missing=True, skip_missing_members=True) == 0.25
    with pytest.raises(ValueError, match="both directions"):
        calibrant.energy(calibrant.Ensemble([[1, 2]] * 4, distance=lambda a, b: max(a - b, 0)), [0] * 4)


def test_whole_floats_match_the_numbers_of_top_labels():
    top = calibrant.Categorical([[0.5, 0.25]] * 2, top_labels=[[3, 7]] * 2)
    assert calibrant.log_loss(top, [3.0, 7.0]) == pytest.approx(-np.log([0.5, 0.25]).mean())


@pytest.mark.parametrize(("chains", "correlation"), [(4, 0.9), (1, -0.9)])
def test_chains_that_take_turns_or_alternate_are_thinned(chains, correlation):
    rng = np.random.default_rng(3)
    rejected = 0
    for _ in range(8):
        draws = rng.normal(size=(300, 100, chains))
        for step in range(1, 100):
            draws[:, step] = correlation * draws[:, step - 1] + (1 - correlation**2) ** 0.5 * draws[:, step]
        rejected += calibrant.test(calibrant.Ensemble(draws.reshape(300, -1)), rng.normal(size=300)).p_value <= 0.05
    assert rejected <= 2
