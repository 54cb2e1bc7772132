"""Writes the table that tails.rs checks: `python tails.py > tails.csv`, with mpmath installed.

Each row has ln P(Z ≤ y) and ln P(Z > y). Both are integrals or sums of the plain density, at 60 digits.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
Density = Callable[[mp.mpf], mp.mpf]

#: Each family's support, and its log density or mass as a function of the parameters and the outcome.
FAMILIES: dict[str, tuple[float, float, Callable[..., mp.mpf]]] = {
    "normal": (-mp.inf, mp.inf, lambda m, s, y: mp.log(mp.npdf(y, m, s))),
    "laplace": (-mp.inf, mp.inf, lambda m, s, y: -abs(y - m) / s - mp.log(2 * s)),
    "logistic": (-mp.inf, mp.inf, lambda m, s, y: -mp.log(4 * s * mp.cosh((y - m) / (2 * s)) ** 2)),
    "student": (
        -mp.inf,
        mp.inf,
        lambda v, y: -(v + 1) / 2 * mp.log1p(y * y / v) - mp.log(mp.sqrt(v) * mp.beta(0.5, v / 2)),
    ),
    "lognormal": (0, mp.inf, lambda m, s, y: mp.log(mp.npdf(mp.log(y), m, s) / y)),
    "gamma": (0, mp.inf, lambda a, s, y: (a - 1) * mp.log(y / s) - y / s - mp.loggamma(a) - mp.log(s)),
    "weibull": (0, mp.inf, lambda k, s, y: mp.log(k / s) + (k - 1) * mp.log(y / s) - (y / s) ** k),
    "beta": (0, 1, lambda a, b, y: (a - 1) * mp.log(y) + (b - 1) * mp.log1p(-y) - mp.log(mp.beta(a, b))),
}
COUNTS: dict[str, Callable[..., mp.mpf]] = {
    "poisson": lambda m, k: k * mp.log(m) - m - mp.loggamma(k + 1),
    "negative_binomial": lambda m, r, k: (
        mp.log(mp.binomial(k + r - 1, k)) - r * mp.log1p(m / r) + k * mp.log(m / (m + r))
    ),
    "binomial": lambda n, p, k: mp.log(mp.binomial(n, k) * p**k * (1 - p) ** (n - k)),
}
#: The parameters, outcomes in the lower tail, and outcomes in the upper one.
CASES: list[tuple[str, list[float], list[float], list[float]]] = [
    ("normal", [1, 2], [-9000, -71, -20], [2, 25, 72, 400]),
    ("laplace", [1, 2], [-9000, -3], [100, 4000]),
    ("logistic", [1, 2], [-9000, -3], [100, 4000]),
    ("student", [3], [-1e40, -2], [1e7]),
    ("student", [400], [-3000], [12, 500]),
    ("student", [1e9], [-50], [9]),
    ("student", [1e14], [-50], [9]),
    ("lognormal", [0, 0.25], [1e-9, 0.5], [20, 1e8]),
    ("gamma", [0.01, 1], [], [3, 40, 2000]),
    ("gamma", [3.5, 2], [1e-120, 1], [90, 5000]),
    ("gamma", [1e6, 1], [9e5, 999_000], [1.01e6, 2e6]),
    ("weibull", [40, 3], [1e-9, 1, 2.9], [3.5]),
    ("beta", [300, 2.5], [0.01, 0.9], [1 - 1e-10]),
    ("beta", [2, 5000], [1e-200], [0.01, 0.6]),
    ("poisson", [2], [0], [3, 14, 30, 400]),
    ("poisson", [900], [0, 10, 600], [1200, 3000]),
    ("poisson", [1e5], [5e4, 98_000], [103_000, 2e5]),
    ("negative_binomial", [3, 0.5], [], [5, 300, 9000]),
    ("negative_binomial", [2000, 900], [0, 20, 1400], [2900, 9000]),
    ("negative_binomial", [900, 1e15], [3, 600], [1200, 3000]),
    ("negative_binomial", [900, 1e30], [3, 600], [1200, 3000]),
    ("binomial", [5000, 0.3], [0, 10, 1200], [1900, 4999]),
]


def integral(log_density: Density, y: mp.mpf, end: mp.mpf) -> mp.mpf:
    """From y to an end of the support, in pieces that grow, and relative to the density at y."""
    step = min(abs(y) * mp.mpf("1e-14"), abs(end - y) / 1000) * mp.sign(end - y)
    points = [y]
    while abs(step) < abs(end - y) and log_density(points[-1]) > log_density(y) - 200:
        points.append(y + step)
        step *= 4
    points += [end] if abs(step) >= abs(end - y) else []
    relative = mp.quad(lambda x: mp.exp(log_density(x) - log_density(y)) / abs(y), points)
    return log_density(y) + mp.log(abs(relative * y))


def total(log_mass: Density, first: mp.mpf, step: int) -> mp.mpf:
    """Outwards from a count, until the terms are negligible."""
    count, terms = first, [mp.exp(log_mass(first))]
    while count + step >= 0 and terms[-1] > terms[0] * mp.mpf("1e-30"):
        count += step
        terms.append(mp.exp(log_mass(count)))
    return mp.log(mp.fsum(terms))


def tail(family: str, parameters: list[mp.mpf], y: mp.mpf, is_upper: bool) -> mp.mpf:
    """The logarithm of the smaller tail."""
    if family in COUNTS:
        return total(lambda k: COUNTS[family](*parameters, k), y + is_upper, 1 if is_upper else -1)
    low, high, log_density = FAMILIES[family]
    return integral(lambda x: log_density(*parameters, x), y, high if is_upper else low)


if __name__ == "__main__":
    print("family,parameters,y,lower,upper")
    for name, given, *sides in CASES:
        for side, outcomes in enumerate(sides):
            for outcome in outcomes:
                small = tail(name, [mp.mpf(x) for x in given], mp.mpf(outcome), side == 1)
                both = [float(small), float(mp.log1p(-mp.exp(small)))]
                print(name, " ".join(map(str, given)), outcome, *(both[::-1] if side else both), sep=",")
