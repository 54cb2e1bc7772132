//! ICLR 2021, Figures 2, 10 and 11: the errors of four calibration tests for Gaussian predictions,
//! against the sample size and against time.

mod common;

use calibrant::estimator::Ucme;
use calibrant::hypothesis::CmeTest;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::Result;
use common::compare::Comparison;
use common::figure::{Panel, Scale};
use common::gaussian::{self, Model, Point, SIZES};
use common::neurips::share_of_hits;
use common::published::{self, count, number};
use common::run::{Run, Table, best_time};
use common::sample::{column, mean};

const ALPHA: f64 = 0.05;
const KEYS: [&str; 4] = ["U2", "Usqrt", "U", "CME"];
const NAMES: [&str; 4] = ["blocks of 2", "blocks of √n", "bootstrap", "CME"];

/// A data set with what its tests draw at random.
struct Trial {
    data: Dataset<MvNormal>,
    /// The paper draws these once, and does not print them. Drawing them for each data set gives
    /// the error averaged over locations, which does not hinge on the seed.
    locations: Dataset<MvNormal>,
    seed: u64,
}

impl Trial {
    fn new(model: Model, n: usize, rng: &mut Generator) -> Result<Self> {
        Ok(Self { data: model.sample(n, rng)?, locations: model.locations(rng)?, seed: rng.random() })
    }

    /// The CME test's covariance is singular unless there are more rows than locations. Calibrant
    /// refuses that case, and the published value for it is rounding noise.
    fn tests(&self) -> &'static [&'static str] {
        if self.data.len() > self.locations.len() { &KEYS } else { &KEYS[..3] }
    }

    fn p_value(&self, test: &str) -> Result<f64> {
        let (kernel, data) = (gaussian::kernel(Wasserstein)?, &self.data);
        Ok(match test {
            "U2" => BlockTest::new(kernel, 2).run(data)?.p_value,
            "Usqrt" => BlockTest::new(kernel, data.len().isqrt()).run(data)?.p_value,
            "U" => share_of_hits(&BootstrapTest::new(kernel).draws(1000).seed(self.seed).run(data)?),
            _ => CmeTest::new(Ucme::new(kernel, self.locations.clone())).run(data)?.p_value,
        })
    }
}

fn experiment(run: Run) -> Result<()> {
    let paper = &published::iclr()?["tests"];
    let theirs = count(&paper["replicates"])?;
    let replicates = run.replicates(200, theirs);
    let mut comparison = Comparison::new(3);
    let mut table = Table::new(&["model", "test", "n", "error", "seconds"]);
    for (dimension, file) in [(1, "figure-10"), (10, "figures-2-11")] {
        let mut panels: Vec<Panel> = Vec::new();
        for calibrated in [true, false] {
            let model = Model { dimension, calibrated };
            let (name, mut curves) = (model.name().replace(',', " "), <[Vec<Point>; 4]>::default());
            for (size, n) in SIZES.into_iter().enumerate() {
                let wrong = run.simulate(&format!("{name} n={n}"), replicates, |rng| {
                    let trial = Trial::new(model, n, rng)?;
                    let is_wrong = |test: &&str| Ok(f64::from((trial.p_value(test)? < ALPHA) == calibrated));
                    trial.tests().iter().map(is_wrong).collect::<Result<Vec<_>>>()
                })?;
                let timed = Trial::new(model, n, &mut run.generator("timing", 0))?;
                for (k, key) in timed.tests().iter().enumerate() {
                    let (reproduced, seconds) =
                        (mean(&column(&wrong, k)), best_time(5, || timed.p_value(key))?);
                    let published = number(&paper[model.name()][key]["error"][size])?;
                    comparison.rate(
                        &format!("{key} {name} n={n} error"),
                        published,
                        theirs,
                        reproduced,
                        replicates,
                    );
                    table.row(&[&name, key, &n, &reproduced, &seconds]);
                    curves[k].push(Point { n, seconds, published, reproduced });
                }
            }
            let (title, quantity) = if calibrated {
                ("calibrated model", "type I error")
            } else {
                ("uncalibrated model", "type II error")
            };
            panels.extend(
                gaussian::panels(title, quantity, Scale::Linear, &curves)
                    .map(|panel| panel.y_limits(-0.03, 1.0)),
            );
        }
        let title = format!("Errors of calibration tests at level {ALPHA}, d = {dimension}");
        run.figure(file, gaussian::sheet(&title, &NAMES, panels))?;
    }
    run.table("errors", &table)?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
