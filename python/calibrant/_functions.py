"""One function for each thing that the library computes."""

from collections.abc import Mapping
from typing import Any, Unpack

from . import _convert, _core, _inputs
from ._convert import Outcomes, Predictions
from ._messages import warn_of
from ._options import DiagramOptions, EstimateOptions, ReportOptions, TestOptions
from ._results import Decomposition, Diagram, Estimate, Report, TestResult

_Outcome = tuple[str, str, str | None]


def _run(command: str, name: str, predictions: Predictions, y: Outcomes, options: Mapping[str, Any]) -> _Outcome:
    arguments = _convert.call(predictions, y, options)
    outcome = _core.run(command, name, *arguments)
    warn_of(outcome[0])
    return outcome


def _on_partitions(name: str | None, models: list[Any], y: Outcomes, options: Mapping[str, Any]) -> _Outcome | None:
    """Return the result on Dask collections, unless there are none or their rows must be gathered."""
    if not _inputs.are_partitioned(models, y, options):
        return None
    from ._summed import summed  # Dask is optional.

    outcome = summed(name, models, y, options)
    if outcome:
        warn_of(outcome[0])
    return outcome


def _estimate(command: str, name: str, predictions: Predictions, y: Outcomes, options: Mapping[str, Any]) -> Estimate:
    outcome = _on_partitions(name, [predictions], y, options) or _run(command, name, predictions, y, options)
    return Estimate(*outcome[:2])


def _value(name: str, predictions: Predictions, y: Outcomes, options: Mapping[str, Any]) -> float:
    if options.get("by") is not None:
        raise ValueError("a single number takes no by=; estimate() has the groups")
    return _estimate("value", name, predictions, y, options).value


def report(predictions: Predictions, y: Outcomes, **options: Unpack[ReportOptions]) -> Report:
    """Say whether the predictions are calibrated, how far off they are, and where.

    ``tolerance=`` asks whether the error is small enough. ``by=`` takes each row's subgroup, and ``features=``
    a data frame to search for others. ``event=`` marks censored times.
    Like every function here, it also takes ``sample_weights=``
    (or ``sample_weight=``), ``cluster=`` and ``time=`` with a value for each row, and ``steps_ahead=``.
    Large Dask arrays and data frames are summed where they lie.

    >>> result = report([0.9] * 50, [0, 1] * 25)
    >>> result.p_value, result.findings[0]["kind"]
    (0.001, 'biased-up')
    """
    summed = _on_partitions(None, [predictions], y, options)
    return Report(*(summed or _run("report", "", predictions, y, options))[:2])


def test(predictions: Predictions, y: Outcomes, name: str = "exact", **options: Unpack[TestOptions]) -> TestResult:
    """Run any of the program's tests, such as ``exact``, ``bootstrap``, ``spiegelhalter`` or ``d_calibration``.

    >>> test([0.1] * 20, [1] * 20, "consistency", draws=99).p_value
    0.01
    """
    return TestResult(*_run("test", name.replace("_", "-"), predictions, y, options))


test.__test__ = False  # type: ignore[attr-defined]  # Keeps pytest from collecting it.


def estimate(predictions: Predictions, y: Outcomes, name: str, **options: Unpack[EstimateOptions]) -> Estimate:
    """Compute any calibration error or score, with what is known of its precision.

    The names are the program's: those of the functions here, ``smooth_ece``, ``slope``, ``oe_ratio``, ``wis`` and more.
    With ``draws=`` the estimate comes with its range under calibration.

    >>> estimate([0.5] * 4, [0, 1, 1, 1], "ece", draws=99).calibrated_range
    (0.0, 0.5)
    """
    return _estimate("estimate", name.replace("_", "-"), predictions, y, options)


def diagram(predictions: Predictions, y: Outcomes, **options: Unpack[DiagramOptions]) -> Diagram:
    """Compute the diagram that suits the family, or another ``kind=``, such as ``"spline"`` or ``"rootogram"``.

    >>> [entry["frequency"] for entry in diagram([0.2, 0.2, 0.9], [0, 1, 1], bins=2).bins]
    [0.5, 1.0]
    """
    return Diagram(*_run("diagram", "", predictions, y, options))


def decomposition(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> Decomposition:
    """Split a score into calibration, resolution and uncertainty.

    >>> decomposition([0.2, 0.4, 0.6, 0.9], [0, 1, 0, 1], binning="isotonic").resolution
    0.125
    """
    return Decomposition(*_run("estimate", "decomposition", predictions, y, options)[:2])


def ece(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the expected calibration error. Most papers on networks mean ``lens="confidence"``.

    >>> ece([[0.75, 0.25], [0.25, 0.75]], [0, 1], lens="confidence", bins=15)
    0.25
    """
    return _value("ece", predictions, y, options)


def mce(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the largest calibration error of any bin.

    >>> mce([0.25, 0.5], [0, 1])
    0.5
    """
    return _value("mce", predictions, y, options)


def skce(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the squared kernel calibration error, unbiased unless ``biased=True``.

    >>> skce([0.5, 0.5], [1, 1])
    0.5
    """
    return _value("skce", predictions, y, options)


def ucme(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the squared calibration mean embedding, at ``locations=(predictions, y)`` or sampled ones.

    >>> ucme([0.5, 0.5], [1, 1], locations=([0.5], [1]))
    0.25
    """
    return _value("ucme", predictions, y, options)


def brier(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the Brier score: (p − y)² for one probability, and the sum over classes for several.

    >>> brier([0.75], [1]), brier([[0.75, 0.25]], [0])
    (0.0625, 0.125)
    """
    return _value("brier", predictions, y, options)


def log_loss(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the mean of −ln p(y), without clipping.

    >>> log_loss([0.0], [1])
    inf
    """
    return _value("log-loss", predictions, y, options)


def spherical(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the mean of −p(y)/‖p‖.

    >>> spherical([[1.0, 0.0]], [0])
    -1.0
    """
    return _value("spherical", predictions, y, options)


def crps(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the continuous ranked probability score.

    >>> import calibrant
    >>> crps(calibrant.Ensemble([[0.0, 2.0]]), [1.0])
    0.5
    """
    return _value("crps", predictions, y, options)


def energy(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the energy score, which is the CRPS for vectors.

    >>> import calibrant
    >>> energy(calibrant.Ensemble([[[0.0, 0.0]]]), [[3.0, 4.0]])
    5.0
    """
    return _value("energy", predictions, y, options)


def pinball(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the pinball loss of the predicted quantiles, averaged over ``levels``.

    >>> import calibrant
    >>> pinball(calibrant.Normal(0.0, 1.0), [2.0], levels=[0.5])
    1.0
    """
    return _value("pinball", predictions, y, options)


def rps(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the ranked probability score, with the classes in the columns' order.

    >>> rps([[0.25, 0.25, 0.5]], [0])
    0.8125
    """
    return _value("rps", predictions, y, options)


def fair_crps(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the CRPS that an ensemble of two or more members would have with unlimited members.

    >>> import calibrant
    >>> fair_crps(calibrant.Ensemble([[0.0, 2.0]]), [3.0])
    1.0
    """
    return _value("fair-crps", predictions, y, options)


def fair_brier(predictions: Predictions, y: Outcomes, **options: Unpack[EstimateOptions]) -> float:
    """Return the Brier score that an ensemble would have with unlimited members, for the event ``lens=``.

    >>> import calibrant
    >>> fair_brier(calibrant.Ensemble([[0.0, 2.0, 3.0, 4.0]]), [0.5], lens="threshold:1")
    0.5
    """
    return _value("fair-brier", predictions, y, options)
