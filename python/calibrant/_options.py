"""The keywords of all functions. ``write_options.py`` writes this file from the library's table."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

# fmt: off

class SharedOptions(TypedDict, total=False):
    """The keywords of ``recalibrate`` and ``compare``. None means the default."""

    sample_weights: ArrayLike | None
    """How many cases each row stands for."""
    sample_weight: ArrayLike | None
    """The same, as scikit-learn spells it."""
    cluster: Any
    """Rows with one label may depend on each other."""
    time: Any
    """When each forecast was made: numbers or dates."""
    event: ArrayLike | None
    """The outcomes are times: true if the event came then, false if the row was censored."""
    id: Any
    """What to call the rows where a report names them."""
    by: Any
    """Each row's subgroup, or a data frame of them."""
    features: Any
    """For report: a data frame to search for subgroups in which the model fails."""
    classes: Any
    """The names of the columns of class probabilities."""
    locations: tuple[Any, Any] | None
    """Predictions and outcomes at which ucme and cme probe."""
    threads: int | None
    """The most threads to use, which no result depends on [default: all cores]."""
    by_bins: int | None
    """Cut each numeric column of the subgroups into N ranges [default: 4, if it has many values]."""
    steps_ahead: int | None
    """Each outcome is known H periods after its forecast; periods are the times, or else the rows."""
    first_label: int | None
    """Labels are column positions, counted from N."""
    positive: Any
    """For bernoulli: the label whose probability is given, unless outcomes are 0/1 or true/false."""
    normalise: bool | None
    """Divide each row of class probabilities by its sum."""
    channels: Literal["first", "last"] | None
    """For images and sequences: where the classes are after the rows' axis, if the shapes leave it open."""
    drop_missing: bool | None
    """Leave out rows with a missing value, and say how many."""
    ignore_label: Any
    """Leave out rows with this outcome, such as -100, and say how many."""
    skip_missing_members: bool | None
    """For ensemble: each row's members are those that it has."""
    lens: str | Sequence[str] | None
    """confidence, top-K, class:NAME, classwise, groups:A+B,C, threshold:X, interval:A,B, quantile:TAU, pit,
    cells:N, partition:X,Y, coordinate:K or projection:V,W; join several with |."""
    tolerance: float | None
    """For report: decide whether the true calibration error is within T, such as 0.02. For monitor: ignore gaps
    up to T."""
    fit_only: bool | None
    """For recalibrate with a method: skip the check on held-out rows."""
    seed: int | None
    """The seed of everything random [default: 0]."""
    draws: int | None
    """Resamples [default: 999]; an estimate then comes with its range under calibration."""
    redraw_all: bool | None
    """Keep to the exact test and hold all rows, also where large data would be summed in one pass."""
    estimator: Literal["skce", "ucme", "ece", "mce", "total-variation", "wasserstein", "rms-ece",
        "debiased-ece", "smooth-ece", "ks", "kuiper", "ici", "brier", "log-loss", "spherical", "crps",
        "energy", "pinball", "wis", "rps", "fair-crps", "fair-brier"] | None
    """For the consistency test [default: ece for classes, else skce]."""
    resample_predictions: bool | None
    """For the consistency test: the published variant, whose level fails with sparse bins."""
    levels: ArrayLike | None
    """For quantiles: the level of each column. For the pinball loss of other families: its levels [default: 0.05
    to 0.95]."""
    times: ArrayLike | None
    """For survival-curve: the time of each column."""
    horizon: float | None
    """For censored times: the time at which to judge the risks."""
    interval: float | None
    """For coverage: the level of the central interval, such as 0.8."""
    kind: Literal["reliability", "simplex", "pit", "spline", "smooth", "cumulative", "decision",
        "rootogram", "timeline", "coverage"] | None
    """For diagram [default: the one that suits the family]."""
    kernel: Literal["exponential", "gaussian", "matern-1.5", "matern-2.5", "inverse-multiquadric"] | None
    """The kernel on predictions [default: exponential]."""
    exponent: float | None
    """Makes the exponential kernel exp(-(d/l)^NU), with 0 < NU <= 2."""
    metric: Literal["euclidean", "parameters", "total-variation", "wasserstein"] | None
    """The distance between predictions [default: a positive definite one in the data's units]."""
    length_scale: float | str | ArrayLike | None
    """A number, median (robust and quick; the default) or exact-median (as published)."""
    target_kernel: Literal["white", "gaussian", "exponential", "matern-1.5", "matern-2.5",
        "inverse-multiquadric"] | None
    """The kernel on outcomes [default: white for classes, exponential for laplace, else gaussian]."""
    target_length_scale: float | str | ArrayLike | None
    """A number, one for each dimension, or median (the default)."""
    integration: Literal["auto", "closed-form", "summation", "quadrature", "monte-carlo"] | None
    """How outcomes drawn from a prediction are integrated out [default: auto, the first that applies]."""
    samples: int | None
    """Monte Carlo draws per row [default: 8]."""
    biased: bool | None
    """The biased SKCE."""
    block_size: int | None
    """The SKCE in blocks of B rows, in linear time [default for the block test: the root of the rows]."""
    block_variance: Literal["blocks", "pairs"] | None
    """How the block test estimates its variance [default: blocks]."""
    location_count: int | None
    """How many test locations to sample, if none are given [default: up to 10]."""
    allow_slow: bool | None
    """Run even a job that is expected to take more than an hour."""
    binning: Literal["uniform", "equal-mass", "equal-events", "median-variance", "isotonic"] | None
    """How predictions are put into bins [default: uniform]."""
    bins: int | None
    """Bins per coordinate [default: 10]; for median-variance, the most bins in all."""
    min_size: int | None
    """For median-variance: the fewest rows in a bin [default: 10]."""
    closed: Literal["right", "left"] | None
    """Which edge belongs to a bin [default: right]."""
    distance: Literal["total-variation", "cityblock", "euclidean", "squared-euclidean", "kl",
        "wasserstein"] | None
    """Between a bin's frequencies and its mean prediction [default: total-variation]."""


class Options(SharedOptions, total=False):
    """The keywords of the other functions."""

    score: Literal["brier", "log", "spherical"] | None
    """For decomposition [default: brier]."""
