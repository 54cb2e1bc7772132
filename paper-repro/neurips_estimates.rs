//! NeurIPS 2019, Figure 1, and the talk's two slides of it: the distributions of the ECE and of
//! three SKCE estimators on one calibrated and two uncalibrated models.

mod common;

use calibrant::prelude::*;
use clap::Parser;
use common::Result;
use common::compare::Comparison;
use common::dirichlet::{MODELS, ROWS};
use common::figure::{BLACK, Key, Panel};
use common::neurips::{self, SD_PRECISION};
use common::published::{self, count, number, numbers};
use common::run::Run;
use common::sample::{Histogram, column, mean};
use common::table::Table;

/// The keys among the published values, and the names.
const ESTIMATORS: [(&str, &str); 4] =
    [("ECE_uniform", "ECE"), ("V", "biased SKCE"), ("U", "unbiased SKCE"), ("U2", "linear SKCE")];

fn experiment(run: Run) -> Result<()> {
    let paper = published::neurips()?;
    let theirs = count(&paper["replicates"])?;
    let mut comparison = Comparison::new(5);
    let mut table = Table::new(&["model", "ECE_uniform", "V", "U", "U2"]);

    let mut results = Vec::new();
    for (name, model) in MODELS {
        let estimates = run.simulate(name, run.replicates(4000, theirs), |rng| {
            let data = model.sample(ROWS, rng)?;
            let [v, u, u2] = neurips::skce_estimates(&neurips::median_kernel(&data)?, &data)?;
            Ok([Ece::new(UniformBins::new(10)).estimate(&data)?, v, u, u2])
        })?;
        estimates.iter().for_each(|[ece, v, u, u2]| table.row(&[&name, ece, v, u, u2]));
        for (k, (key, _)) in ESTIMATORS.into_iter().enumerate() {
            let (cell, sample) = (&paper["estimates"][key][name], column(&estimates, k));
            let sd = number(&cell["sd"])?;
            let spread = sd * (1.0 + SD_PRECISION);
            comparison.mean(&format!("{key} {name} mean"), number(&cell["mean"])?, spread, theirs, &sample);
            comparison.sd(&format!("{key} {name} sd"), sd, SD_PRECISION, theirs, &sample);
        }
        let true_ece = number(&paper["estimates"]["ECE_uniform"][name]["true_line"])?;
        comparison.exact(&format!("true ECE {name}"), true_ece, model.true_ece());
        results.push(estimates);
    }
    run.table("estimates", &table)?;

    let draw = |file: &str, title: &str, rows: &[usize]| {
        let mut panels = Vec::new();
        for &k in rows {
            let (key, estimator) = ESTIMATORS[k];
            for ((name, model), estimates) in MODELS.iter().zip(&results) {
                let (cell, sample) = (&paper["estimates"][key][name], column(estimates, k));
                let (start, width) = (number(&cell["hist_start"])?, number(&cell["hist_width"])?);
                let shares =
                    numbers(&cell["hist_counts"])?.iter().map(|count| count / theirs as f64).collect();
                // The SKCE has no closed form here; like the paper, we take the mean of U.
                let truth = if k == 0 { model.true_ece() } else { mean(&column(estimates, 2)) };
                let ours = Histogram::new(&sample, start, width);
                let outline = |panel: Panel| panel.outline(&Histogram { start, width, shares }, BLACK);
                panels.push(neurips::histogram_panel(
                    &format!("{estimator} on {name}"),
                    &ours,
                    &sample,
                    truth,
                    outline,
                ));
            }
        }
        let title = format!("{title}; only M1 is calibrated; {} data sets", results[0].len());
        run.figure(file, neurips::histogram_sheet(&title, 3, panels).key("published", BLACK, Key::Line))
    };
    draw("figure-1", "Estimates of calibration errors", &[0, 1, 2, 3])?;
    draw("talk-ece", "Estimates of the ECE", &[0])?;
    draw("talk-skce", "Estimates of the SKCE", &[1, 2, 3])?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
