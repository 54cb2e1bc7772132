"""Time the whole `calibrant` process, and print the tables of docs/performance.md.

    cargo build --release
    python benches/compare.py [peers] [scale] [extras] [growth]

Needs numpy, threadpoolctl and GNU time.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import peer

PROGRAM = Path(__file__).parent.parent / "target/release/calibrant"
KERNEL = "--kernel exponential --length-scale 1"
BINARY = "--family bernoulli --probs p"
NORMAL = "--family normal --mean mean --sd sd"
LEVELS = [0.01, 0.025, *(k / 20 for k in range(1, 20)), 0.975, 0.99]
Arrays = dict[str, Any]


def classes(n: int, count: int, dtype: str = "float64") -> Arrays:
    """Calibrated predictions from Dirichlet(0.1)."""
    rng = np.random.default_rng(count)
    probs = rng.dirichlet([0.1] * count, n)
    labels = (probs.cumsum(axis=1)[:, :-1] < rng.random(n)[:, None]).sum(axis=1)
    return {"probs": probs.astype(dtype), "y": labels}


def logits(n: int, count: int) -> Arrays:
    """Logits in single precision, which are too sharp by a temperature of 1.2."""
    rng = np.random.default_rng(count)
    z = 3 * rng.standard_normal((n, count), dtype="float32")
    return {"z": z, "y": (z / 1.2 - np.log(rng.standard_exponential(z.shape, dtype="float32") + 1e-30)).argmax(axis=1)}


def forecasts(n: int) -> Arrays:
    """The quantiles of calibrated logistic predictions."""
    rng, levels = np.random.default_rng(0), np.array(LEVELS)
    centre = rng.standard_normal(n)
    return {"q": centre[:, None] + np.log(levels / (1 - levels)), "y": centre + rng.logistic(size=n)}


def normals(n: int) -> Arrays:
    """Calibrated normal predictions."""
    rng = np.random.default_rng(0)
    mean, sd = rng.standard_normal(n), 0.1 + 0.9 * rng.random(n)
    return {"mean": mean, "sd": sd, "y": mean + sd * rng.standard_normal(n)}


def coins(n: int) -> Arrays:
    """Calibrated binary predictions."""
    p, u = np.random.default_rng(0).random((2, n))
    return {"p": p, "y": u < p}


def run(data: Arrays, command: str, flags: str = "", repeats: int = 3) -> tuple[float, float, Arrays]:
    """Return the best time in seconds, the peak memory in MB, and the program's answer."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/data.npz"
        np.savez(path, **data)
        line = ["/usr/bin/time", "-f%M", str(PROGRAM), *command.split(), path, "--target=y", "--json", *flags.split()]
        seconds, done = best(partial(subprocess.run, line, capture_output=True, text=True, check=True), repeats)
    return seconds, int(done.stderr.split()[-1]) / 1000, json.loads(done.stdout)


def best(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the least of several times, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peers() -> None:
    """Quadratic work, against NumPy. Its times leave out starting Python and reading the file."""
    print("| Workload | Rows | NumPy | Calibrant | Times faster |\n|---|---|---|---|---|")
    for name, data in [
        ("SKCE, 10 classes", classes(20_000, 10)),
        ("SKCE, 100 classes", classes(10_000, 100)),
        ("SKCE, 1000 classes", classes(8_000, 1000)),
        ("SKCE, normal", normals(10_000)),
        ("Bootstrap test, 1000 draws", classes(6_000, 10)),
    ]:
        flags = KERNEL if "probs" in data else f"{KERNEL} {NORMAL} --target-length-scale 1"
        if name.startswith("SKCE"):
            theirs, expected = best(partial(peer.skce, data))
            ours, _, answer = run(data, "estimate skce", flags)
            np.testing.assert_allclose(answer["value"], expected, rtol=1e-8)
        else:
            theirs, expected = best(partial(peer.bootstrap, data))
            ours, _, answer = run(data, "test bootstrap", f"{flags} --draws 1000")
            np.testing.assert_allclose(answer["p_value"], expected, atol=0.1)
        print(f"| {name} | {len(data['y']):,} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.1f} |", flush=True)


def scale() -> None:
    """Large inputs, beside the time that NumPy takes to load their file."""
    print("| Job | Time | Peak memory | Loading alone |\n|---|---|---|---|")
    jobs: list[tuple[str, Callable[[], Arrays], str, str]] = [
        ("Report, 3·10⁷ binary rows", partial(coins, 3 * 10**7), "report", BINARY),
        ("Report, 50,000 rows × 1000 logits", partial(logits, 50_000, 1000), "report", "--logits z"),
        ("Report, 3000 tokens × 50,257 logits", partial(logits, 3000, 50_257), "report", "--logits z"),
        ("Exact SKCE, 10⁷ binary rows", partial(coins, 10**7), "estimate skce", f"{BINARY} {KERNEL}"),
    ]
    for name, make, command, flags in jobs:
        data = make()
        seconds, memory, _ = run(data, command, flags, repeats=2)
        print(f"| {name} | {seconds:.2f} s | {memory:.0f} MB | {loading(data):.2f} s |", flush=True)


def loading(data: Arrays) -> float:
    """Return the seconds that NumPy takes to read these arrays back."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/data.npz", **data)
        return best(lambda: dict(np.load(f"{folder}/data.npz")))[0]


def extras() -> None:
    """What a design and a search cost, beside a plain report on 10⁵ binary rows."""
    print("| Job | Time | Times the plain report |\n|---|---|---|")
    n, rng = 10**5, np.random.default_rng(1)
    data = coins(n) | {f"x{k}": rng.normal(size=n) for k in range(30)} | {"g": rng.integers(2000, size=n)}
    data["w"], plain = rng.uniform(0.5, 2, n), run(data, "report", BINARY)[0]
    for name, rows, command, flags in [
        ("Report", data, "report", ""),
        ("With clusters", data, "report", "--cluster g"),
        ("With weights, clusters and time", data, "report", "--cluster g --sample-weights w --steps-ahead 4"),
        ("With a search of 30 features", data, "report", "--features x*"),
    ]:
        seconds = plain if name == "Report" else run(rows, command, f"{BINARY} {flags}")[0]
        print(f"| {name} | {seconds:.2f} s | {seconds / plain:.1f} |", flush=True)


def growth() -> None:
    """Each method on 10 classes, at one size and at ten times that."""
    print("| Command | Rows | Time | Memory | Time at 10× | Memory at 10× |\n|---|---|---|---|---|---|")
    for command, flags, n in [
        ("estimate skce", "", 10_000),
        ("estimate skce", "--block-size 64", 100_000),
        ("estimate ucme", "", 100_000),
        ("estimate ece", "", 100_000),
        ("estimate ece", "--binning median-variance", 100_000),
        ("estimate brier", "", 100_000),
        ("estimate decomposition", "--lens confidence --binning isotonic", 100_000),
        ("estimate wasserstein", "--lens confidence --draws 1", 100_000),
        ("test exact", "", 20_000),
        ("test consistency", "--lens confidence", 20_000),
        ("test consistency", "--estimator skce --draws 99", 1_000),
        ("test bootstrap", "", 3_000),
        ("test block", "--block-size 64", 100_000),
        ("test bound", "", 5_000),
        ("test cme", "", 100_000),
    ]:
        runs = [run(classes(rows, 10), command, flags, repeats=1) for rows in (n, 10 * n)]
        cells = " | ".join(f"{seconds:.3f} s | {memory:.0f} MB" for seconds, memory, _ in runs)
        print(f"| `{f'{command} {flags}'.strip()}` | {n:,} | {cells} |", flush=True)


if __name__ == "__main__":
    TABLES = {"peers": peers, "scale": scale, "extras": extras, "growth": growth}
    for table in sys.argv[1:] or TABLES:
        TABLES[table]()
        print()
