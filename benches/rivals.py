"""Time the Python package beside scikit-learn and scoringrules, on the same arrays in memory.

pip install . scikit-learn scoringrules numba
python benches/rivals.py
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scoringrules
from compare import LEVELS, best, classes, coins, forecasts, logits
from sklearn import metrics
from sklearn.calibration import _TemperatureScaling

import calibrant


def row(job: str, rival: str, theirs: Callable[[], float], ours: Callable[[], float]) -> None:
    """Print both times, if the answers agree."""
    (their_time, expected), (our_time, found) = best(theirs), best(ours)
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    print(f"| {job} | {rival} | {their_time:.2g} s | {our_time:.2g} s | {their_time / our_time:.1f} |", flush=True)


def temperature() -> None:
    """Fit one, without a check on held-out rows."""
    z, y = logits(50_000, 1000).values()
    fit = partial(calibrant.recalibrate, calibrant.Categorical(logits=z), y, "temperature", fit_only=True)
    row(
        "Temperature, 50,000 × 1000 logits",
        "scikit-learn",
        lambda: 1 / _TemperatureScaling().fit(z, y).beta_,
        lambda: fit().parameters["temperature"],
    )


def interval_score() -> None:
    """The rival gets its own layout for free."""
    q, y = forecasts(10**6).values()
    parts = y, q[:, 11].copy(), q[:, :11].copy(), q[:, :11:-1].copy(), 2 * np.array(LEVELS[:11])
    row(
        "Weighted interval score, 10⁶ × 23",
        "scoringrules with Numba",
        lambda: float(scoringrules.weighted_interval_score(*parts, backend="numba").mean()),
        lambda: calibrant.estimate(calibrant.Quantiles(q, LEVELS), y, "wis").value,
    )


def small_calls() -> None:
    """As in a loop of cross-validation."""
    p, y = coins(100).values()
    row("Brier score, 100 rows", "scikit-learn", lambda: metrics.brier_score_loss(y, p), lambda: calibrant.brier(p, y))
    probs, labels = classes(1000, 10).values()
    theirs = partial(metrics.log_loss, labels, probs)
    row("Log loss, 1000 rows × 10", "scikit-learn", theirs, lambda: calibrant.log_loss(probs, labels))


if __name__ == "__main__":
    print("| Job | Rival | Its time | Calibrant | Times faster |\n|---|---|---|---|---|")
    temperature()
    interval_score()
    small_calls()
