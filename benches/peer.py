"""The pair sums in NumPy, to compare with: symmetric, in cache-sized tiles, on every core.

Each kernel has length scale 1.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Floats = NDArray[np.float64]
Terms = Callable[[slice, slice], Floats]
TILE = 256


def terms(data: Mapping[str, Floats]) -> Terms:
    """Return the function that gives a tile of SKCE terms."""
    if "probs" not in data:
        return _normal_terms(data["mean"], data["sd"], data["y"])
    probs, labels = data["probs"], data["y"].astype(int)
    halves = np.einsum("ij,ij->i", probs, probs) / 2
    errors = np.eye(probs.shape[1])[labels] - probs

    def tile(rows: slice, columns: slice) -> Floats:
        products = probs[rows] @ probs[columns].T
        if probs.shape[1] > 200:
            # Looking up two probabilities is cheaper than a second product.
            brackets = errors[rows].take(labels[columns], 1) - probs[columns].take(labels[rows], 1).T
            brackets += products
        else:
            brackets = errors[rows] @ errors[columns].T
        products -= halves[rows, None]
        products -= halves[columns]
        products *= -2
        np.sqrt(products.clip(0, None, out=products), out=products)
        products *= -1
        brackets *= np.exp(products, out=products)
        return np.asarray(brackets)

    return tile


def _normal_terms(mean: Floats, sd: Floats, y: Floats) -> Terms:
    def overlap(a: Floats, b: Floats, variance: Floats) -> Floats:
        return np.asarray(np.exp(np.subtract.outer(a, b) ** 2 / (-2 * variance)) * variance**-0.5)

    def tile(rows: slice, columns: slice) -> Floats:
        ours, theirs = sd[rows, None] ** 2, sd[columns] ** 2
        brackets = overlap(y[rows], y[columns], np.ones(1))
        brackets -= overlap(mean[rows], y[columns], 1 + ours)
        brackets -= overlap(y[rows], mean[columns], 1 + theirs)
        brackets += overlap(mean[rows], mean[columns], 1 + ours + theirs)
        squares = np.subtract.outer(mean[rows], mean[columns]) ** 2
        squares += np.subtract.outer(sd[rows], sd[columns]) ** 2
        return np.asarray(brackets * np.exp(-np.sqrt(squares)))

    return tile


def _over_pairs(n: int, tile: Terms, summarise: Callable[[Floats, slice, slice], Floats]) -> Floats:
    """Add up `summarise` over the tiles above the diagonal."""
    spans = [slice(start, start + TILE) for start in range(0, n, TILE)]

    def band(k: int) -> Floats:
        parts = [summarise(np.triu(tile(spans[k], spans[k]), 1), spans[k], spans[k])]
        parts += [summarise(tile(spans[k], other), spans[k], other) for other in spans[k + 1 :]]
        return np.asarray(np.sum(parts, axis=0))

    with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as threads:
        return np.asarray(np.sum(list(threads.map(band, range(len(spans)))), axis=0))


def skce(data: Mapping[str, Floats]) -> float:
    """Return the unbiased SKCE."""
    n = len(data["y"])
    return float(_over_pairs(n, terms(data), lambda tile, *_: np.asarray(tile.sum()))) / (n * (n - 1) / 2)


def bootstrap(data: Mapping[str, Floats], draws: int = 1000) -> float:
    """Return the bootstrap test's p-value, less the diagonal's small share of each resample."""
    n = len(data["y"])
    weights = np.ones((n, draws + 1))
    weights[:, 1:] = np.random.default_rng(0).multinomial(n, [1 / n] * n, draws).T - 1
    forms = _over_pairs(
        n, terms(data), lambda tile, rows, columns: np.einsum("ir,ir->r", weights[rows], tile @ weights[columns])
    )
    return float(np.mean(forms >= forms[0]))
