"""The keywords of all functions. ``write_options.py`` writes this file from the library's table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

# fmt: off


class _SampleWeights(TypedDict, total=False):
    sample_weights: ArrayLike | None
    """How many cases each row stands for."""
    sample_weight: ArrayLike | None
    """The same, as scikit-learn spells it."""
    cluster: Any
    """Rows with one label may depend on each other."""
    time: Any
    """When each forecast was made: numbers or dates."""
    steps_ahead: int | None
    """Each outcome is known H periods after its forecast; periods are the times, or else the rows."""
    first_label: int | None
    """Labels are column positions, counted from N."""
    ignore_label: Any
    """Leave out rows with this outcome, such as -100, and say how many."""
    seed: int | None
    """The seed of everything random [default: 0]."""


class _Event(TypedDict, total=False):
    event: ArrayLike | None
    """The outcomes are times: true if the event came then, false if the row was censored."""
    entry: ArrayLike | None
    """For censored times: when each row came under observation."""
    cause: int | str | None
    """For competing risks: the event code whose cumulative incidence is predicted."""
    censored: int | str | None
    """The event code that means censoring [default: 0]."""
    horizon: float | None
    """For censored times: the time at which to judge the risks."""


class _Id(TypedDict, total=False):
    id: Any
    """What to call the rows where a report names them."""
    classes: Any
    """The names of the columns of class probabilities."""
    threads: int | None
    """The most threads to use, which no result depends on [default: all cores]."""
    positive: Any
    """For bernoulli: the label whose probability is given, unless outcomes are 0/1 or true/false."""
    normalise: bool | None
    """Divide each row of class probabilities by its sum."""
    channels: Literal["first", "last"] | None
    """For images and sequences: where the classes are after the rows' axis, if the shapes leave it open."""
    drop_missing: bool | None
    """Leave out rows with a missing value, and say how many."""
    skip_missing_classes: bool | None
    """For categorical: each row's classes are those that it has a number for."""
    skip_missing_members: bool | None
    """For ensemble and sequences: each row's members are those that it has."""
    levels: ArrayLike | None
    """For quantiles: the level of each column, or those to take of the long layout. For the pinball loss of other
    families: its levels [default: 0.05 to 0.95]."""
    times: ArrayLike | None
    """For survival-curve and incidence-curve: the time of each column."""


class _By(TypedDict, total=False):
    by: Any
    """Each row's subgroup, or a data frame of them."""


class _Model(TypedDict, total=False):
    model: Any
    """For a ranking of models one below the other: each row's."""
    key: Any
    """For a ranking: what tells the tasks apart, or a data frame of that."""
    baseline: Any
    """In a ranking: the model whose relative skill is 1."""


class _Features(TypedDict, total=False):
    features: Any
    """A data frame to search for subgroups in which the model fails."""


class _Quantities(TypedDict, total=False):
    quantities: Mapping[str, Callable[..., Any]] | None
    """For samples: more to rank outcomes by, each f(y) or f(y, row)."""


class _Locations(TypedDict, total=False):
    locations: tuple[Any, Any] | None
    """Predictions and outcomes at which ucme and cme probe."""
    biased: bool | None
    """The biased SKCE."""
    location_count: int | None
    """How many test locations to sample, if none are given [default: up to 10]."""


class _ByBins(TypedDict, total=False):
    by_bins: int | None
    """Cut each numeric column of the subgroups into N ranges [default: 4, if it has many values]."""


class _Transform(TypedDict, total=False):
    transform: Literal["log1p", "log", "sqrt"] | None
    """For quantiles and ensembles: score predictions and outcomes on this scale."""


class _Lens(TypedDict, total=False):
    lens: str | Sequence[str] | Callable[[Any, Any], Any] | None
    """confidence, top-K, class:NAME, classwise, groups:A+B,C, threshold:X, interval:A,B, quantile:TAU, pit,
    cells:N, partition:X,Y, coordinate:K or projection:V,W; join several with |."""


class _Tolerance(TypedDict, total=False):
    tolerance: float | None
    """For report: decide whether the true calibration error is within T, such as 0.02. For monitor: ignore gaps
    up to T."""


class _Draws(TypedDict, total=False):
    draws: int | None
    """Resamples [default: 999]; an estimate then comes with its range under calibration."""


class _RedrawAll(TypedDict, total=False):
    redraw_all: bool | None
    """Keep to the exact test and hold all rows, also where large data would be summed in one pass."""


class _Censoring(TypedDict, total=False):
    censoring: Literal["prediction", "marginal"] | None
    """What the chance of being censored may depend on; marginal is one Kaplan–Meier curve [default:
    prediction]."""
    min_size: int | None
    """For median-variance: the fewest rows in a bin [default: 10]."""


class _Interval(TypedDict, total=False):
    interval: float | None
    """For coverage: the level of the central interval, such as 0.8. For set-coverage: that of the set [default:
    0.9]."""
    score: Literal["brier", "log", "spherical"] | None
    """For decomposition [default: brier]."""


class _Estimator(TypedDict, total=False):
    estimator: Literal["skce", "ucme", "ece", "mce", "total-variation", "wasserstein", "rms-ece",
        "debiased-ece", "smooth-ece", "ks", "kuiper", "ici", "brier", "log-loss", "spherical", "crps",
        "energy", "pinball", "wis", "integrated-brier", "rps", "fair-crps", "fair-brier"] | None
    """For the consistency test [default: ece for classes, else skce]."""
    resample_predictions: bool | None
    """For the consistency test: the published variant, whose level fails with sparse bins."""
    block_variance: Literal["blocks", "pairs"] | None
    """How the block test estimates its variance [default: blocks]."""


class _Kind(TypedDict, total=False):
    kind: Literal["reliability", "simplex", "pit", "spline", "smooth", "cumulative", "decision",
        "rootogram", "timeline", "coverage"] | None
    """The diagram [default: the one that suits the family]."""


class _FitOnly(TypedDict, total=False):
    fit_only: bool | None
    """With a method: skip the check on held-out rows."""


class _Prior(TypedDict, total=False):
    prior: ArrayLike | None
    """Each class's share where the model is used, if not as where the map was fitted; for one event, its rate."""


class _Kernel(TypedDict, total=False):
    kernel: Literal["exponential", "gaussian", "matern-1.5", "matern-2.5", "inverse-multiquadric"] | None
    """The kernel on predictions [default: exponential]."""
    exponent: float | None
    """Makes the exponential kernel exp(-(d/l)^NU), with 0 < NU <= 2."""
    metric: Literal["euclidean", "parameters", "total-variation", "wasserstein"] | None
    """The distance between predictions [default: a positive definite one in the data's units]."""
    length_scale: float | str | ArrayLike | None
    """A number, median (robust and quick; the default) or exact-median (as published)."""
    target_kernel: Literal["white", "exponential", "gaussian", "matern-1.5", "matern-2.5",
        "inverse-multiquadric"] | None
    """The kernel on outcomes [default: white for classes, exponential for laplace, else gaussian]."""
    target_length_scale: float | str | ArrayLike | None
    """A number, one for each dimension, or median (the default)."""
    integration: Literal["auto", "closed-form", "summation", "quadrature", "monte-carlo"] | None
    """How outcomes drawn from a prediction are integrated out [default: auto, the first that applies]."""
    samples: int | None
    """Monte Carlo draws per row [default: 8]."""
    block_size: int | None
    """The SKCE in blocks of B rows, in linear time [default for the block test: the root of the rows]."""


class _AllowSlow(TypedDict, total=False):
    allow_slow: bool | None
    """Run even a job that is expected to take more than an hour."""


class _Binning(TypedDict, total=False):
    binning: Literal["uniform", "equal-mass", "equal-events", "median-variance", "isotonic"] | None
    """How predictions are put into bins [default: uniform]."""
    bins: int | None
    """Bins per coordinate [default: 10]; for median-variance, the most bins in all."""
    closed: Literal["right", "left"] | None
    """Which edge belongs to a bin [default: right]."""


class _Distance(TypedDict, total=False):
    distance: Literal["total-variation", "cityblock", "euclidean", "squared-euclidean", "kl",
        "wasserstein"] | None
    """Between a bin's frequencies and its mean prediction [default: total-variation]."""


class ReportOptions(_SampleWeights, _Event, _Id, _By, _Features, _Quantities, _ByBins, _Transform, _Lens,
    _Tolerance, _Draws, _RedrawAll, _Censoring, _Kernel, _AllowSlow, _Binning, _Distance, total=False):
    """The keywords of ``report``."""


class EstimateOptions(_SampleWeights, _Event, _Id, _By, _Locations, _ByBins, _Transform, _Lens, _Draws,
    _Censoring, _Interval, _Kernel, _AllowSlow, _Binning, _Distance, total=False):
    """The keywords of ``estimate``."""


class TestOptions(_SampleWeights, _Event, _Id, _Quantities, _Locations, _Lens, _Draws, _RedrawAll, _Censoring,
    _Estimator, _Kernel, _AllowSlow, _Binning, _Distance, total=False):
    """The keywords of ``test``."""


class DiagramOptions(_SampleWeights, _Event, _Id, _By, _ByBins, _Transform, _Lens, _Censoring, _Kind,
    _Binning, total=False):
    """The keywords of ``diagram``."""


class RecalibrateOptions(_SampleWeights, _Event, _Id, _By, _Features, _ByBins, _Draws, _RedrawAll, _Censoring,
    _FitOnly, _Binning, _Distance, total=False):
    """The keywords of ``recalibrate``."""


class ApplyOptions(_Id, _By, _Features, _Prior, total=False):
    """The keywords of ``apply``."""


class CompareOptions(_SampleWeights, _Event, _Id, _By, _Model, _ByBins, _Transform, _Lens, _Draws, _Censoring,
    _Kind, _Binning, _Distance, total=False):
    """The keywords of ``compare``."""


class MonitorOptions(_SampleWeights, _Event, _Id, _By, _Quantities, _Lens, _Tolerance, total=False):
    """The keywords of ``monitor``."""


class AccumulateOptions(_SampleWeights, _Id, _Lens, _Kernel, _Binning, _Distance, total=False):
    """The keywords of ``accumulate``."""


class Options(_SampleWeights, _Event, _Id, _By, _Model, _Features, _Quantities, _Locations, _ByBins,
    _Transform, _Lens, _Tolerance, _Draws, _RedrawAll, _Censoring, _Interval, _Estimator, _Kind, _FitOnly,
    _Prior, _Kernel, _AllowSlow, _Binning, _Distance, total=False):
    """All keywords. None means the default."""
