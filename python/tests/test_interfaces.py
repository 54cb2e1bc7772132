"""The program, Python and R give the same JSON. R needs its package in $R_LIBS."""

import json
import os
import re
import subprocess

import pandas as pd
import pytest

import calibrant

needs_r = pytest.mark.skipif("R_LIBS" not in os.environ, reason="the R package is not installed")
LEVELS = "0.05,0.25,0.5,0.75,0.95"
BINARY = "penguins/sex.csv --family bernoulli --probs by_mass --target male"
#: The program's arguments, and the same request in Python and in R, on the table `t`.
REQUESTS = [
    (
        "report penguins/predictions.csv --target species --tolerance 0.3",
        lambda t: calibrant.report(t.iloc[:, :3], t.species, tolerance=0.3),
        "report(t[1:3], t$species, tolerance = 0.3)",
    ),
    (
        "estimate ece penguins/predictions.csv --target species --bins 5",
        lambda t: calibrant.estimate(t.iloc[:, :3], t.species, "ece", bins=5),
        "estimate(as.matrix(t[1:3]), factor(t$species), 'ece', bins = 5)",
    ),
    (
        f"report {BINARY} --features flipper,island --by species --id bird --sample-weights year",
        lambda t: calibrant.report(
            t.by_mass, t.male, features=t[["flipper", "island"]], by=t.species, id=t.bird, sample_weights=t.year
        ),
        "report(t$by_mass, t$male, features = t[c('flipper', 'island')], by = t['species'], id = t$bird, "
        "sample_weights = t$year)",
    ),
    (
        f"test spiegelhalter {BINARY} --cluster flipper",
        lambda t: calibrant.test(t.by_mass, t.male, "spiegelhalter", cluster=t.flipper),
        "test(t$by_mass, t$male, 'spiegelhalter', cluster = t$flipper)",
    ),
    (
        f"diagram {BINARY} --kind spline",
        lambda t: calibrant.diagram(t.by_mass, t.male, kind="spline"),
        "diagram(t$by_mass, t$male, kind = 'spline')",
    ),
    (
        f"compare brier {BINARY} --versus-probs by_bill",
        lambda t: calibrant.compare(t.by_mass, t.by_bill, t.male, "brier"),
        "compare(t$by_mass, t$by_bill, t$male, 'brier')",
    ),
    (f"monitor {BINARY}", lambda t: calibrant.Watch().update(t.by_mass, t.male), "monitor(t$by_mass, t$male)"),
    (
        f"recalibrate penguins/body_mass_quantiles.csv --family quantiles --quantiles q* --levels {LEVELS} "
        "--target body_mass_g",
        lambda t: calibrant.recalibrate(calibrant.Quantiles(t.iloc[:, :5], json.loads(f"[{LEVELS}]")), t.body_mass_g),
        f"recalibrate(predictions('quantiles', quantiles = t[1:5], levels = c({LEVELS})), t$body_mass_g)",
    ),
    (
        "report breast-cancer/predictions.csv --family weibull --shape shape --scale scale --target years "
        "--event event --horizon 5",
        lambda t: calibrant.report(calibrant.Weibull(t["shape"], t.scale), t.years, event=t.event, horizon=5),
        "report(predictions('weibull', shape = t$shape, scale = t$scale), survival::Surv(t$years, t$event), "
        "horizon = 5)",
    ),
]


def run_r(code, root):
    return subprocess.run(["Rscript", "-e", code], cwd=root, stdout=subprocess.PIPE, check=True, text=True).stdout


def comparable(fields):
    """Leave out what says where the columns came from, and spells options."""
    return {key: value for key, value in fields.items() if key not in ("assumptions", "warnings", "next")}


@needs_r
@pytest.mark.filterwarnings("ignore::calibrant.CalibrantWarning", "ignore::calibrant.SmallSampleWarning")
@pytest.mark.parametrize(("arguments", "in_python", "in_r"), REQUESTS)
def test_all_three_agree(root, program, arguments, in_python, in_r):
    name = re.search(r"\S+\.csv", arguments)[0]
    path = root / "data" / name
    expected = comparable(
        json.loads(program(*(path if word == name else word for word in arguments.split()), "--json"))
    )
    assert comparable(in_python(pd.read_csv(path, engine="pyarrow")).to_dict()) == expected
    # R's own reader can be off in the last digit.
    exact = "function(x) tryCatch(jsonlite::fromJSON(sprintf('[%s]', toString(x))), error = function(e) x)"
    table = f"t <- as.data.frame(lapply(read.csv('{path}', colClasses = 'character'), {exact}))"
    assert comparable(json.loads(run_r(f"library(calibrant); {table}; cat(to_json({in_r}))", root))) == expected


@needs_r
def test_the_manual_runs_in_r(root):
    code = re.search(r"(?s)```r\n(.*?)```", (root / "docs/r.md").read_text())[1]
    assert "Not calibrated (p = 0.002)" in run_r("pdf(NULL); " + code.replace("\n\n", "\n").replace("\n", "; "), root)


@needs_r
def test_ctrl_c_stops_a_call_in_r(root):
    code = (
        "system(paste('sleep 2; kill -INT', Sys.getpid()) |> sprintf(fmt = '(%s)'), wait = FALSE); "
        "work <- function() calibrant::test(runif(1e5), rep(0:1, 5e4), draws = 1e6); "
        "cat(tryCatch(work(), interrupt = function(e) 'stopped'), calibrant::brier(0.5, 1))"
    )
    assert run_r(code, root) == "stopped 0.25"
