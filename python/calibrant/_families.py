"""Predictive families. Each holds arrays with one row for each prediction."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._values import stack


class Family:
    """Predictions for many rows. A parameter given as one number holds for all of them."""

    _name: str
    _classes: Sequence[object] | None = None
    #: The named axis of the classes or members.
    _dim: Hashable | None = None
    #: Between two members or outcomes, if they are any objects.
    _distance: Callable[[Any, Any], float] | None = None
    #: Keywords and columns that belong to the predictions, such as their levels.
    _options: Mapping[str, Any] = MappingProxyType({})
    _columns: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, **parameters: ArrayLike | None) -> None:
        self._parameters: dict[str, Any] = {name: value for name, value in parameters.items() if value is not None}

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's values, by its name."""
        return dict(self._parameters)

    def __repr__(self) -> str:
        if self._distance is not None or self._name == "sequences":
            return f"<{type(self).__name__} with {len(self._parameters['members'])} rows>"
        shapes = ", ".join(f"{name}: {np.shape(value)}" for name, value in self._parameters.items())
        return f"<{type(self).__name__} with shapes {shapes}>"


class Categorical(Family):
    """Class probabilities or logits, a column for each class. A bare 2-D array means ``probs``.

    Labels are matched with ``classes``, or else with a data frame's columns, or else are positions.
    Images and sequences have one axis more than their outcomes: the last, or the one after the rows.
    In an array of xarray's, ``dim`` names that axis; by default it is the one that the outcomes lack.
    Rows may be lists of different lengths. With ``top_labels``, each row has only its own likeliest labels, one for
    each probability, and the rest is one more class. ``log_probs`` are not normalised again, as ``logits`` are.
    """

    _name = "categorical"

    def __init__(
        self,
        probs: ArrayLike | None = None,
        *,
        logits: ArrayLike | None = None,
        log_probs: ArrayLike | None = None,
        top_labels: Any = None,
        classes: Sequence[object] | None = None,
        dim: Hashable | None = None,
    ) -> None:
        super().__init__(probs=probs, logits=logits, log_probs=log_probs, top_labels=top_labels)
        self._classes = classes
        self._dim = dim

    @classmethod
    def long(cls, probs: ArrayLike, label: Any, key: Any) -> Self:
        """Take one class in each row, with its ``label``. ``key`` has the columns that a forecast's rows share."""
        family = cls(probs)
        family._columns = {"long": label, "key": key}
        return family


class Bernoulli(Family):
    """The probability, or the log odds, of one event. A bare 1-D array means ``probs``.

    For several labels or pixels in each row, give an array of the outcomes' shape.
    """

    _name = "bernoulli"

    def __init__(self, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> None:
        super().__init__(probs=probs, logits=logits)


class Normal(Family):
    """Normal predictions; ``sd`` is a standard deviation, not a variance."""

    _name = "normal"

    def __init__(self, mean: ArrayLike, sd: ArrayLike) -> None:
        super().__init__(mean=mean, sd=sd)


class Laplace(Family):
    """Laplace predictions, with density exp(−|y − loc|/scale)/(2·scale)."""

    _name = "laplace"

    def __init__(self, loc: ArrayLike, scale: ArrayLike) -> None:
        super().__init__(loc=loc, scale=scale)


class StudentT(Family):
    """Shifted and scaled t predictions with ``df`` degrees of freedom."""

    _name = "student-t"

    def __init__(self, loc: ArrayLike, scale: ArrayLike, df: ArrayLike) -> None:
        super().__init__(loc=loc, scale=scale, df=df)


class LogNormal(Family):
    """Predictions whose logarithm is normal with this mean and standard deviation."""

    _name = "log-normal"

    def __init__(self, log_mean: ArrayLike, log_sd: ArrayLike) -> None:
        super().__init__(log_mean=log_mean, log_sd=log_sd)


class Gamma(Family):
    """Gamma predictions, with mean shape × scale."""

    _name = "gamma"

    def __init__(self, shape: ArrayLike, scale: ArrayLike) -> None:
        super().__init__(shape=shape, scale=scale)


class Beta(Family):
    """Beta predictions, with mean a/(a + b)."""

    _name = "beta"

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        super().__init__(a=a, b=b)


class Uniform(Family):
    """Uniform predictions between two ends."""

    _name = "uniform"

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        super().__init__(low=low, high=high)


class Poisson(Family):
    """Poisson predictions of counts."""

    _name = "poisson"

    def __init__(self, mean: ArrayLike) -> None:
        super().__init__(mean=mean)


class NegativeBinomial(Family):
    """Counts with variance mean + mean²/size. Give ``size``, or ``alpha`` = 1/size."""

    _name = "negative-binomial"

    def __init__(self, mean: ArrayLike, size: ArrayLike | None = None, *, alpha: ArrayLike | None = None) -> None:
        super().__init__(mean=mean, size=size, alpha=alpha)


class Binomial(Family):
    """The number of successes in ``trials`` trials, each with the chance ``probs``."""

    _name = "binomial"

    def __init__(self, trials: ArrayLike, probs: ArrayLike) -> None:
        super().__init__(trials=trials, probs=probs)


class _ZeroModified(Family):
    def __init__(self, counts: Poisson | NegativeBinomial | Binomial, **zeros: ArrayLike) -> None:
        if not isinstance(counts, Poisson | NegativeBinomial | Binomial):
            raise TypeError(
                f"counts must be calibrant's Poisson, NegativeBinomial or Binomial, not {type(counts).__name__}"
            )
        if any(value is None for value in zeros.values()):
            raise TypeError("the probability of the zeros must be numbers, not None")
        super().__init__(**counts._parameters, **zeros)
        self._name = counts._name


class ZeroInflated(_ZeroModified):
    """With probability ``zero_inflation`` the outcome is 0, and otherwise a draw from ``counts``.

    >>> ZeroInflated(Poisson([2.0, 3.0]), 0.25)
    <ZeroInflated with shapes mean: (2,), zero_inflation: ()>
    """

    def __init__(self, counts: Poisson | NegativeBinomial | Binomial, zero_inflation: ArrayLike) -> None:
        super().__init__(counts, zero_inflation=zero_inflation)


class Hurdle(_ZeroModified):
    """With probability ``hurdle_zero`` the outcome is 0, and otherwise a draw from ``counts`` that is not 0."""

    def __init__(self, counts: Poisson | NegativeBinomial | Binomial, hurdle_zero: ArrayLike) -> None:
        super().__init__(counts, hurdle_zero=hurdle_zero)


class MvNormal(Family):
    """Normal predictions of vectors: ``mean`` is (n, d), with ``sd`` (n, d) or ``cov`` (n, d, d)."""

    _name = "mvnormal"

    def __init__(self, mean: ArrayLike, *, sd: ArrayLike | None = None, cov: ArrayLike | None = None) -> None:
        super().__init__(mean=mean, sd=sd, cov=cov)


class NormalMixture(Family):
    """Mixtures of k normals: each array is (n, k). The weights are equal unless given."""

    _name = "normal-mixture"

    def __init__(self, mean: ArrayLike, sd: ArrayLike, weights: ArrayLike | None = None) -> None:
        super().__init__(mean=mean, sd=sd, weights=weights)


class Ensemble(Family):
    """Samples from any prediction: (n, members), or (n, members, d) for vectors. ``member_weights`` are (n, members).

    In an array of xarray's, ``member_dim`` names the members' axis; by default it is the one that the outcomes lack.
    With ``distance(a, b)``, members and outcomes are any objects, and each row is a list of them.
    """

    _name = "ensemble"

    def __init__(
        self,
        members: Any,
        *,
        member_weights: ArrayLike | None = None,
        member_dim: Hashable | None = None,
        distance: Callable[[Any, Any], float] | None = None,
    ) -> None:
        if distance is not None and (not callable(distance) or member_weights is not None or member_dim is not None):
            raise TypeError("distance must be a function of two objects, and takes no member_weights or member_dim")
        super().__init__(members=members, member_weights=member_weights)
        self._dim = member_dim
        self._distance = distance

    @staticmethod
    def long(members: ArrayLike, sample: Any, key: Any) -> "Ensemble":
        """Take one member in each row, with its number. ``key`` has the columns that a forecast's rows share."""
        family = Ensemble(members)
        family._columns = {"long": sample, "key": key}
        return family


class Sequences(Family):
    """Samples of text, such as proteins, under the edit distance: a list of strings for each row."""

    _name = "sequences"

    def __init__(self, members: Any) -> None:
        super().__init__(members=members)


class Sampler(Ensemble):
    """Any family that can be sampled, as an ensemble of ``members`` draws.

    ``sample(rng)`` returns one outcome for each row. A bare function means ``Sampler(function)``.

    >>> Sampler(lambda rng: rng.gumbel(loc=[0.0, 1.0, 2.0]), members=20)
    <Sampler with shapes members: (3, 20)>
    """

    def __init__(self, sample: Callable[[np.random.Generator], ArrayLike], members: int = 100, seed: int = 0) -> None:
        # A stream of its own, or outcomes simulated with the same seed would be among the members.
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0xCA11B,)))
        super().__init__(stack(sample(rng) for _ in range(members)))
