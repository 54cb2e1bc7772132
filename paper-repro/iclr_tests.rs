//! ICLR 2021, Figures 2, 10 and 11: the errors of four calibration tests for Gaussian predictions,
//! against the sample size and against time.

mod common;

use calibrant::ErrorKind;
use calibrant::estimator::Ucme;
use calibrant::hypothesis::CmeTest;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::bootstrap::Bootstrap;
use common::compare::Comparison;
use common::figure::{LINEAR, OTHER, Panel, ROOT_BLOCKS, Scale, UNBIASED};
use common::gaussian::{self, Method, Model, Point, SIZES};
use common::neurips::share_of_hits;
use common::published::{self, count, number};
use common::run::{Run, best_time};
use common::sample::mean;
use common::table::Table;
use common::{LEVEL, Result};

const KEYS: [&str; 4] = ["U2", "Usqrt", "U", "CME"];
const METHODS: [Method; 4] = [
    ("blocks of 2", LINEAR),
    ("blocks of √n", ROOT_BLOCKS),
    ("unbiased (bootstrap)", UNBIASED),
    ("CME", OTHER),
];

/// A data set with what its tests draw at random.
struct Trial {
    data: Dataset<MvNormal>,
    /// The paper draws these once, and does not print them. Drawing them for each data set gives
    /// the error averaged over locations, which does not hinge on the seed.
    locations: Dataset<MvNormal>,
    bootstrap: Bootstrap,
}

impl Trial {
    fn new(model: Model, n: usize, rng: &mut Generator) -> Result<Self> {
        let (data, locations) = (model.sample(n, rng)?, model.locations(rng)?);
        let bootstrap = Bootstrap::new(gaussian::kernel(Wasserstein)?, &data, rng.random())?;
        Ok(Self { data, locations, bootstrap })
    }

    /// The CME test's covariance is singular unless there are more rows than locations. Calibrant
    /// refuses that case, and the published value for it is rounding noise.
    fn tests(&self) -> &'static [&'static str] {
        if self.data.len() > self.locations.len() { &KEYS } else { &KEYS[..3] }
    }

    /// `None` if the CME test finds its covariance singular all the same, to working precision.
    fn p_value(&self, test: &str) -> Result<Option<f64>> {
        let (kernel, data) = (gaussian::kernel(Wasserstein)?, &self.data);
        Ok(Some(match test {
            "U2" => BlockTest::new(kernel, 2).run(data)?.p_value,
            "Usqrt" => BlockTest::new(kernel, data.len().isqrt()).run(data)?.p_value,
            "U" => share_of_hits(&self.bootstrap.run(kernel, data, 1000)?),
            _ => match CmeTest::new(Ucme::new(kernel, self.locations.clone())).run(data) {
                Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => return Ok(None),
                result => result?.p_value,
            },
        }))
    }
}

fn experiment(run: Run) -> Result<()> {
    let paper = &published::iclr()?["tests"];
    let theirs = count(&paper["replicates"])?;
    let at_largest = run.replicates(200, theirs);
    let mut comparison = Comparison::new(3);
    let mut table = Table::new(&["model", "test", "n", "error", "refused", "seconds"]);
    for (dimension, file) in [(1, "figure-10"), (10, "figures-2-11")] {
        let mut panels: Vec<Panel> = Vec::new();
        for calibrated in [true, false] {
            let model = Model { dimension, calibrated };
            let (name, mut curves) = (model.name().replace(',', " "), <[Vec<Point>; 4]>::default());
            for (size, n) in SIZES.into_iter().enumerate() {
                let cell = format!("{name} n={n}");
                // Small data sets are cheap, so they get more replicates, up to the paper's number.
                let replicates = (at_largest * SIZES[SIZES.len() - 1] / n).min(theirs).max(at_largest);
                let p_values = run.simulate(&cell, replicates, |rng| {
                    let trial = Trial::new(model, n, rng)?;
                    trial.tests().iter().map(|test| trial.p_value(test)).collect::<Result<Vec<_>>>()
                })?;
                let timed = Trial::new(model, n, &mut run.generator("timing", 0))?;
                for (k, key) in timed.tests().iter().enumerate() {
                    let decided = p_values.iter().filter_map(|row| row[k]);
                    let wrong: Vec<f64> = decided.map(|p| f64::from((p < LEVEL) == calibrated)).collect();
                    let (reproduced, ours) = (mean(&wrong), wrong.len());
                    let published = number(&paper[model.name()][key]["error"][size])?;
                    let published_seconds = number(&paper[model.name()][key]["seconds"][size])?;
                    let seconds = best_time(run.timing(), || timed.p_value(key))?;
                    comparison.rate(&format!("{key} {cell} error"), published, theirs, reproduced, ours);
                    comparison.pool_last(format!("{key} type {} error", if calibrated { "I" } else { "II" }));
                    table.row(&[&name, key, &n, &reproduced, &(replicates - ours), &seconds]);
                    curves[k].push(Point { n, seconds, published, published_seconds, reproduced });
                }
            }
            let (title, quantity) = if calibrated {
                ("calibrated model", "type I error")
            } else {
                ("uncalibrated model", "type II error")
            };
            panels.extend(
                gaussian::panels(title, quantity, Scale::Root, &METHODS, &curves)
                    .map(|panel| panel.y_limits(-0.001, 1.0).level()),
            );
        }
        let title = format!("Errors of calibration tests at level {LEVEL}, d = {dimension}");
        run.figure(file, gaussian::sheet(&title, &METHODS, panels).level_key())?;
    }
    run.table("errors", &table)?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
