//! NeurIPS 2019, Figure 2, and the talk's two slides of it: the errors of six calibration tests
//! on one calibrated and two uncalibrated models. A further figure compares the published
//! consistency test with Calibrant's, which keeps the predictions fixed.

mod common;

use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::compare::Comparison;
use common::consistency::Options;
use common::dirichlet::{MODELS, Model, ROWS};
use common::figure::Panel;
use common::neurips::{self, DRAWS, KERNEL_TESTS, KernelTests, test_error};
use common::published::{self, count, numbers};
use common::run::Run;
use common::sample::column;
use common::table::Table;
use common::{Result, consistency};

/// The p-values of one test on one model.
struct Outcome {
    key: &'static str,
    title: String,
    model: &'static str,
    calibrated: bool,
    p_values: Vec<f64>,
}

/// Calibrant's own consistency test, which has no published values.
const FIXED: &str = "C_fixed";

fn simulate(
    run: &Run,
    name: &'static str,
    model: Model,
    replicates: usize,
    slow: usize,
) -> Result<Vec<Outcome>> {
    let resampled = run.simulate(&format!("{name}, consistency test"), slow, |rng| {
        let data = model.sample(ROWS, rng)?;
        Ok(neurips::share_of_hits(&consistency::uniform(&data, DRAWS, rng.random())?))
    })?;
    // Only the level is at issue here, and 99 draws make it exact at every α of the curve.
    let fixed = run.simulate(&format!("{name}, fixed predictions"), replicates, |rng| {
        let data = model.sample(ROWS, rng)?;
        Ok(ConsistencyTest::new(Ece::new(UniformBins::new(10)))
            .draws(99)
            .seed(rng.random())
            .run(&data)?
            .p_value)
    })?;
    let kernel_tests = run.simulate(&format!("{name}, kernel tests"), replicates, |rng| {
        let data = model.sample(ROWS, rng)?;
        KernelTests::run(&neurips::median_kernel(&data)?, &data, DRAWS, rng.random())?.as_published()
    })?;

    let outcome = |key, test: &str, p_values| Outcome {
        key,
        title: format!("{test} on {name}"),
        model: name,
        calibrated: model.is_calibrated(),
        p_values,
    };
    let mut outcomes = vec![outcome("C_uniform", "C", resampled)];
    outcomes.extend(
        KERNEL_TESTS.iter().enumerate().map(|(k, (key, test))| outcome(key, test, column(&kernel_tests, k))),
    );
    outcomes.push(outcome(FIXED, "C (fixed)", fixed));
    Ok(outcomes)
}

fn experiment(options: Options) -> Result<()> {
    let (run, paper) = (&options.run, published::neurips()?);
    let (theirs, alphas) = (count(&paper["replicates"])?, numbers(&paper["tests"]["alpha"])?);
    let replicates = run.replicates(2000, theirs);
    let slow = options.consistency_replicates(replicates);
    let mut outcomes = Vec::new();
    for (name, model) in MODELS {
        outcomes.extend(simulate(run, name, model, replicates, slow)?);
    }
    let published_errors = |outcome: &Outcome| -> Result<Vec<(f64, f64)>> {
        if outcome.key == FIXED {
            return Ok(Vec::new());
        }
        Ok(alphas
            .iter()
            .copied()
            .zip(numbers(&paper["tests"]["error"][outcome.key][outcome.model])?)
            .collect())
    };

    let mut comparison = Comparison::new(4);
    let mut table = Table::new(&["test", "model", "replicates", "alpha", "error"]);
    for outcome @ Outcome { key, model, calibrated, p_values, .. } in &outcomes {
        let ours = p_values.len();
        for (alpha, error) in neurips::error_curve(p_values, *calibrated) {
            table.row(&[key, model, &ours, &alpha, &error]);
        }
        for (alpha, error) in published_errors(outcome)? {
            let quantity = format!("{key} {model} error at alpha={alpha}");
            comparison.rate(&quantity, error, theirs, test_error(p_values, alpha, *calibrated), ours);
        }
        if *key == FIXED && *calibrated {
            for &alpha in &alphas {
                // The nominal level is exact, as if it came from a vast number of replicates.
                let quantity = format!("{key} {model} error at alpha={alpha} (nominal; not published)");
                comparison.rate(&quantity, alpha, 10_000_000, test_error(p_values, alpha, true), ours);
            }
        }
    }
    run.table("errors", &table)?;

    let draw = |name: &str, title: &str, keys: &[&str]| {
        let rows = keys.iter().flat_map(|key| outcomes.iter().filter(move |outcome| outcome.key == *key));
        let panel = |outcome: &Outcome| -> Result<Panel> {
            Ok(neurips::error_panel(
                &outcome.title,
                &outcome.p_values,
                outcome.calibrated,
                &published_errors(outcome)?,
            ))
        };
        run.figure(name, neurips::error_sheet(title, rows.map(panel).collect::<Result<_>>()?))
    };
    draw(
        "figure-2",
        "Errors of calibration tests; only M1 is calibrated",
        &["C_uniform", "D_V", "D_U", "D_U2", "A_U", "A_U2"],
    )?;
    draw(
        "talk-bounds",
        "Errors of the distribution-free tests; only M1 is calibrated",
        &["D_V", "D_U", "D_U2"],
    )?;
    draw("talk-asymptotic", "Errors of the asymptotic tests; only M1 is calibrated", &["A_U", "A_U2"])?;
    draw(
        "fixed-predictions",
        "Consistency tests: resampled predictions (top), fixed predictions (bottom)",
        &["C_uniform", FIXED],
    )?;
    comparison.finish(run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Options::parse()))
}
