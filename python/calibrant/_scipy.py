"""Frozen ``scipy.stats`` distributions as families. SciPy itself is never imported."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _families as families
from ._messages import warn

# These take every parameter, `loc` and `scale` included.
_SHIFTED: dict[str, Callable[..., families.Family]] = {
    "norm": lambda loc, scale: families.Normal(loc, scale),
    "laplace": lambda loc, scale: families.Laplace(loc, scale),
    "t": lambda df, loc, scale: families.StudentT(loc, scale, df),
    "uniform": lambda loc, scale: families.Uniform(loc, loc + scale),
}
# These need loc = 0.
_SCALED: dict[str, Callable[..., families.Family]] = {
    "lognorm": lambda s, scale: families.LogNormal(np.log(scale), s),
    "gamma": lambda a, scale: families.Gamma(a, scale),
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


def is_frozen(value: object) -> bool:
    """Tell whether this is a distribution of SciPy's."""
    return type(value).__module__.startswith("scipy.stats")


def convert(frozen: Any, rows: int, seed: int) -> families.Family:
    """Return the built-in family that equals the distribution, or else samples from it."""
    if type(frozen).__name__ == "multivariate_normal_frozen":
        return families.MvNormal(np.tile(frozen.mean, (rows, 1)), cov=np.tile(frozen.cov, (rows, 1, 1)))
    if not hasattr(frozen, "dist"):
        raise TypeError("expected a frozen distribution on the line, such as scipy.stats.norm(mean, sd)")
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0.0, "scale": 1.0} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    values = {name: np.asarray(value, dtype=np.float64) for name, value in given.items()}
    kind = frozen.dist.name
    if kind in _SHIFTED:
        return _SHIFTED[kind](**values)
    if np.all(values.pop("loc") == 0):
        if kind in _SCALED:
            return _SCALED[kind](**values)
        if kind in _STANDARD and np.all(values.pop("scale") == 1):
            return _STANDARD[kind](**values)
    warn([f"{kind} has no built-in family, so 100 samples stand for each prediction; scores are theirs"], stacklevel=6)
    return families.Sampler(lambda rng: frozen.rvs(size=rows, random_state=rng), seed=seed)
