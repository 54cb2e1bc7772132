"""Frozen ``scipy.stats`` distributions as families. SciPy itself is never imported."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from . import _families as families
from . import _tabled
from ._messages import warn
from ._values import Values, check_alignment, read

# These take every parameter, `loc` and `scale` included.
_SHIFTED: dict[str, Callable[..., families.Family]] = {
    "norm": lambda loc, scale: families.Normal(loc, scale),
    "laplace": lambda loc, scale: families.Laplace(loc, scale),
    "logistic": _tabled.Logistic,
    "t": lambda df, loc, scale: families.StudentT(loc, scale, df),
    "uniform": lambda loc, scale: families.Uniform(loc, loc + scale),
}
# These need loc = 0.
_SCALED: dict[str, Callable[..., families.Family]] = {
    "lognorm": lambda s, scale: families.LogNormal(np.log(scale), s),
    "gamma": lambda a, scale: families.Gamma(a, scale),
    "weibull_min": lambda c, scale: _tabled.Weibull(c, scale),
    "expon": lambda scale: families.Gamma(1.0, scale),
    "chi2": lambda df, scale: families.Gamma(df / 2, 2 * scale),
}
# These need scale = 1 too.
_STANDARD: dict[str, Callable[..., families.Family]] = {
    "beta": families.Beta,
    "bernoulli": lambda p: families.Bernoulli(p),
    "poisson": lambda mu: families.Poisson(mu),
    "binom": lambda n, p: families.Binomial(n, p),
    "nbinom": lambda n, p: families.NegativeBinomial(n * (1 - p) / p, n),
}
# SciPy's newer classes, such as `scipy.stats.Normal`.
_CLASSES: dict[str, Callable[..., families.Family]] = {
    "Normal": lambda mu=0.0, sigma=1.0: families.Normal(mu, sigma),
    "StandardNormal": lambda: families.Normal(0.0, 1.0),
    "Logistic": lambda: _tabled.Logistic(0.0, 1.0),
    "Uniform": lambda a, b: families.Uniform(a, b),
    "Binomial": lambda n, p: families.Binomial(n, p),
}


def is_frozen(value: object) -> bool:
    """Tell whether this is a distribution of SciPy's."""
    return type(value).__module__.startswith("scipy.stats")


def _built_in(kind: str, values: dict[str, Any]) -> families.Family | None:
    values = dict(values)
    if kind in _SHIFTED:
        return _SHIFTED[kind](**values)
    if np.all(values.pop("loc") == 0):
        if kind in _SCALED:
            return _SCALED[kind](**values)
        if kind in _STANDARD and np.all(values.pop("scale") == 1):
            return _STANDARD[kind](**values)
    return None


def _sampled(kind: str, draw: Callable[[Any], Any], is_missing: Any, seed: int) -> families.Family:
    warn([f"{kind} has no built-in family, so 100 samples stand for each prediction; scores are theirs"])
    return families.Sampler(lambda rng: np.where(is_missing, np.nan, draw(rng)), seed=seed)


def _family(frozen: Any, values: dict[str, Any], rows: int, seed: int) -> families.Family:
    kind, is_missing = type(frozen).__name__, reduce(np.logical_or, map(np.isnan, values.values()), np.False_)
    if kind in _CLASSES:
        return _CLASSES[kind](**values)
    if not hasattr(frozen, "dist"):
        shape = () if np.shape(frozen.support()[0]) else (rows,)
        return _sampled(kind, lambda rng: frozen.sample(shape, rng=rng), is_missing, seed)
    if (family := _built_in(frozen.dist.name, values)) is not None:
        return family
    if np.any(is_missing):
        # SciPy refuses to sample any row if one lacks a parameter, so those borrow a whole row's.
        whole = np.argmin(is_missing)
        values = {
            name: np.where(is_missing, np.broadcast_to(value, is_missing.shape).flat[whole], value)
            for name, value in values.items()
        }
    if not hasattr(frozen.dist, "pdf"):
        values = {name: value for name, value in values.items() if name != "scale"}
    return _sampled(
        frozen.dist.name, lambda rng: frozen.dist.rvs(**values, size=rows, random_state=rng), is_missing, seed
    )


def _parameters(frozen: Any) -> dict[str, Any]:
    """Return the parameters as they were given, with their masks and indexes."""
    if hasattr(frozen, "dist"):
        names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return {"loc": 0.0, "scale": 1.0} | dict(zip(names, frozen.args, strict=False)) | dict(frozen.kwds)
    if not hasattr(frozen, "sample") or isinstance(frozen, type):
        raise TypeError("expected a frozen distribution on the line, such as scipy.stats.norm(mean, sd)")
    # The public attributes are bare arrays.
    original = getattr(frozen, "_original_parameters", None)
    public = [name for name in ("mu", "sigma", "a", "b", "n", "p") if original is None and hasattr(frozen, name)]
    return dict(original or {name: getattr(frozen, name) for name in public})


def rows(frozen: Any) -> int:
    """Return the number of predictions that the parameters make."""
    if type(frozen).__name__ == "multivariate_normal_frozen":
        return 1
    return max((shape[0] for value in _parameters(frozen).values() if (shape := read(value).shape)), default=1)


def convert(frozen: Any, rows: int, seed: int) -> families.Family:
    """Return the built-in family that equals the distribution, or else samples from it."""
    if type(frozen).__name__ == "multivariate_normal_frozen":
        return families.MvNormal(np.tile(frozen.mean, (rows, 1)), cov=np.tile(frozen.cov, (rows, 1, 1)))
    given: dict[str, Values] = {name: read(value) for name, value in _parameters(frozen).items()}
    check_alignment(given.values())
    family = _family(frozen, {name: values.numbers(name) for name, values in given.items()}, rows, seed)
    indexes = [index for values in given.values() for index in values.indexes]
    family._parameters = {
        name: replace(read(value), indexes=indexes if np.shape(value) else ())
        for name, value in family._parameters.items()
    }
    return family
