"""Calibrant tells whether a probabilistic model's predictions can be taken at face value, and where not.

Every function takes the predictions first, then the outcomes, then the command line's options as
keywords (``--block-size 8`` is ``block_size=8``).

>>> import calibrant
>>> calibrant.ece([0.25, 0.75], [0, 1], bins=2)
0.25
>>> calibrant.report(calibrant.Normal(mean=[0.0, 1.0], sd=1.0), [0.3, 1.2]).p_value > 0.05
True
"""

from . import _tabled
from ._accumulator import Accumulator
from ._compare import Comparison, Ranking, compare
from ._core import VERSION, DegenerateError
from ._families import (
    Bernoulli,
    Beta,
    Binomial,
    Categorical,
    Ensemble,
    Family,
    Gamma,
    Hurdle,
    Laplace,
    LogNormal,
    MvNormal,
    NegativeBinomial,
    Normal,
    NormalMixture,
    Poisson,
    Sampler,
    Sequences,
    StudentT,
    Uniform,
    ZeroInflated,
)
from ._functions import (
    brier,
    crps,
    decomposition,
    diagram,
    ece,
    energy,
    estimate,
    fair_brier,
    fair_crps,
    log_loss,
    mce,
    pinball,
    report,
    rps,
    skce,
    spherical,
    test,
    ucme,
)
from ._messages import CalibrantWarning, SmallSampleWarning
from ._options import Options
from ._partial import IncidenceCurve, Quantiles, SurvivalCurve
from ._records import Record, Table
from ._repair import Map, recalibrate
from ._results import Decomposition, Diagram, Estimate, Report, TestResult
from ._scorer import scorer
from ._tabled import *  # noqa: F403
from ._watch import Status, Watch

__version__ = VERSION

__all__ = [
    "Accumulator",
    "Bernoulli",
    "Beta",
    "Binomial",
    "CalibrantWarning",
    "Categorical",
    "Comparison",
    "Decomposition",
    "DegenerateError",
    "Diagram",
    "Ensemble",
    "Estimate",
    "Family",
    "Gamma",
    "Hurdle",
    "IncidenceCurve",
    "Laplace",
    "LogNormal",
    "Map",
    "MvNormal",
    "NegativeBinomial",
    "Normal",
    "NormalMixture",
    "Options",
    "Poisson",
    "Quantiles",
    "Ranking",
    "Record",
    "Report",
    "Sampler",
    "Sequences",
    "SmallSampleWarning",
    "Status",
    "StudentT",
    "SurvivalCurve",
    "Table",
    "TestResult",
    "Uniform",
    "Watch",
    "ZeroInflated",
    "brier",
    "compare",
    "crps",
    "decomposition",
    "diagram",
    "ece",
    "energy",
    "estimate",
    "fair_brier",
    "fair_crps",
    "log_loss",
    "mce",
    "pinball",
    "recalibrate",
    "report",
    "rps",
    "scorer",
    "skce",
    "spherical",
    "test",
    "ucme",
]
__all__ += _tabled.__all__
