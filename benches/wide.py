"""Time every command on every kind of prediction, and print one table for each interface and size.

    cargo build --release
    python benches/wide.py [program] [python] [r] [ROWS ...] [--wider 10] [--only REGEX]

`python` and `r` need those packages installed. The program's time is the whole process on an `.npz` file.
"""

import argparse
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from compare import LEVELS, PROGRAM, Arrays, best

COMMANDS = ["report", "estimate", "test", "diagram", "recalibrate", "compare", "monitor"]
#: Slower work is timed only once.
REPEATED_SECONDS = 0.5


@dataclass
class Kind:
    """Predictions that are a little off. `score` is what `estimate` and `compare` are asked for."""

    name: str
    family: str
    parameters: Arrays
    y: Any
    score: str
    levels: list[float] = field(default_factory=list)
    event: Any = None


def kinds(n: int, wider: int) -> Iterator[Callable[[], Kind]]:
    """Each is made when it is called."""
    rng = np.random.default_rng(n)
    centre, scale, noise = rng.normal(size=n), rng.uniform(0.5, 2, n), 1.05 * rng.normal(size=n)
    y, risk = centre + scale * noise, 1 / (1 + np.exp(1 - 1.5 * centre))

    def classes(count: int) -> Kind:
        z = 2 * rng.standard_normal((n, count), dtype="float32")
        outcomes = (z / 1.1 + rng.gumbel(size=z.shape)).argmax(axis=1)
        return Kind(f"{count} classes", "categorical", {"logits": z}, outcomes, "log-loss")

    def ensemble(count: int) -> Kind:
        members = centre[:, None] + scale[:, None] * rng.normal(size=(n, count))
        return Kind(f"{count} members", "ensemble", {"members": members}, y, "crps")

    def quantiles(levels: Any) -> Kind:
        values = centre[:, None] + 0.57 * scale[:, None] * np.log(levels / (1 - levels))
        return Kind(f"{len(levels)} quantiles", "quantiles", {"quantiles": values}, y, "pinball", levels.tolist())

    def vectors(count: int) -> Kind:
        mean, sd = rng.normal(size=(n, count)), rng.uniform(0.5, 2, (n, count))
        outcomes = mean + 1.05 * sd * rng.normal(size=mean.shape)
        return Kind(f"Normal, {count} coordinates", "mvnormal", {"mean": mean, "sd": sd}, outcomes, "log-loss")

    def censored() -> Kind:
        times, ends = 1.1 * scale * rng.weibull(1.5, n), rng.uniform(0, 4, n)
        weibull = {"shape": np.full(n, 1.5), "scale": scale}
        return Kind("Censored Weibull", "weibull", weibull, np.minimum(times, ends), "log-loss", event=times <= ends)

    if wider == 1:
        yield lambda: Kind("Binary", "bernoulli", {"probs": risk}, rng.random(n) < risk**1.05, "brier")
        yield lambda: Kind("Normal", "normal", {"mean": centre, "sd": scale}, y, "crps")
        yield lambda: Kind("Log-normal", "log-normal", {"log-mean": centre, "log-sd": scale}, np.exp(y), "crps")
        yield lambda: Kind("Poisson", "poisson", {"mean": 3 * scale}, rng.poisson(3.1 * scale), "log-loss")
        yield censored
    yield partial(classes, 10 * wider)
    yield partial(ensemble, 20 * wider)
    yield partial(quantiles, np.array(LEVELS) if wider == 1 else np.arange(1, 10 * wider) / (10 * wider))
    yield partial(vectors, 3 * wider)


def seconds(work: Callable[[], Any]) -> float:
    """Return the least of a few times."""
    first = best(work, 1)[0]
    return first if first > REPEATED_SECONDS else min(first, best(work)[0])


def of_program(kind: Kind, folder: Path) -> Iterator[float | None]:
    """None where the command does not take this kind."""
    columns = kind.parameters | {"target": kind.y} | ({} if kind.event is None else {"event": kind.event})
    np.savez(path := folder / "data.npz", **columns)
    flags = [f"--family={kind.family}", *(f"--{name}={name}" for name in columns), "--json"]
    flags += [f"--levels={','.join(map(str, kind.levels))}"] if kind.levels else []
    versus = [f"--versus-{name}={name}" for name in kind.parameters]
    words = {"estimate": [kind.score, path], "test": ["exact", path], "compare": [kind.score, path, *versus]}
    for command in COMMANDS:
        line = [str(word) for word in [PROGRAM, command, *words.get(command, [path]), *flags]]
        try:
            yield seconds(partial(run_program, line))
        except ValueError:
            yield None


def run_program(line: list[str]) -> None:
    """A monitor's alarm is an answer too."""
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise ValueError(done.stderr)


def of_python(kind: Kind, _: Path) -> Iterator[float | None]:
    """On arrays in memory."""
    import calibrant

    family = next(name for name in dir(calibrant) if name.lower() == kind.family.replace("-", ""))
    arguments = {name.replace("-", "_"): values for name, values in kind.parameters.items()}
    make = getattr(calibrant, family)
    p = make(*arguments.values(), kind.levels) if kind.levels else make(**arguments)
    options: dict[str, Any] = {} if kind.event is None else {"event": kind.event}
    calls: dict[str, Callable[..., Any]] = {
        "estimate": partial(calibrant.estimate, p, kind.y, kind.score),
        "compare": partial(calibrant.compare, p, p, kind.y, kind.score),
        "monitor": lambda **options: calibrant.Watch().update(p, kind.y, **options),
    }
    warnings.simplefilter("ignore")
    for command in COMMANDS:
        try:
            yield seconds(partial(calls.get(command) or partial(getattr(calibrant, command), p, kind.y), **options))
        except ValueError:
            yield None


def of_r(kind: Kind, folder: Path) -> Iterator[float | None]:
    """On vectors and matrices in memory."""

    def read(name: str, values: Any) -> str:
        np.asfortranarray(values, dtype="float64").T.tofile(folder / name)
        return f"drop(matrix(readBin('{name}', 'double', {values.size}), {len(values)}))"

    given = [f"{name.replace('-', '_')} = {read(name, values)}" for name, values in kind.parameters.items()]
    given += [f"levels = c({', '.join(map(str, kind.levels))})"] if kind.levels else []
    y = read("y", kind.y + (kind.family == "categorical"))
    calls = {"estimate": f"estimate(p, y, '{kind.score}')", "compare": f"compare(p, p, y, '{kind.score}')"}
    script = [
        "library(calibrant)",
        f"p <- predictions('{kind.family}', {', '.join(given)})",
        f"y <- {y}" if kind.event is None else f"y <- survival::Surv({y}, {read('event', kind.event)})",
        "once <- function(work) { start <- Sys.time(); work(); as.numeric(Sys.time() - start, units = 'secs') }",
        f"least <- function(work) if ((t <- once(work)) > {REPEATED_SECONDS}) t else min(replicate(3, once(work)))",
        "show <- function(work) cat(tryCatch(least(work), calibrant_error = function(e) NaN), '')",
        *(f"show(function() {calls.get(command, f'{command}(p, y)')})" for command in COMMANDS),
    ]
    done = subprocess.run(
        ["Rscript", "-"], input="\n".join(script), cwd=folder, capture_output=True, text=True, check=True
    )
    return (None if word == "NaN" else float(word) for word in done.stdout.split())


INTERFACES = {"program": of_program, "python": of_python, "r": of_r}


def table(interface: str, n: int, wider: int, only: str) -> None:
    """In seconds."""
    print(f"| {interface}, {n:,} rows | {' | '.join(f'`{command}`' for command in COMMANDS)} |")
    print("|---|" + "--:|" * len(COMMANDS))
    for kind in (make() for make in kinds(n, wider)):
        if re.search(only, kind.name):
            with tempfile.TemporaryDirectory() as folder:
                times = ["–" if time is None else f"{time:.2g}" for time in INTERFACES[interface](kind, Path(folder))]
            print(f"| {kind.name} | {' | '.join(times)} |", flush=True)
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", nargs="*")
    parser.add_argument("--wider", type=int, default=1)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    sizes = [int(float(word)) for word in given.choices if word not in INTERFACES] or [100, 10**4, 10**6]
    for name in [word for word in given.choices if word in INTERFACES] or INTERFACES:
        for rows in sizes:
            table(name, rows, given.wider, given.only)
