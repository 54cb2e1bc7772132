//! NeurIPS 2019, Figures 83 and 84: calibration errors and p-values of 14 pretrained networks on
//! the CIFAR-10 test set. The replicates here are the resamples of each test.

mod common;

use std::path::{Path, PathBuf};

use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::compare::Comparison;
use common::dirichlet::Data;
use common::figure::{BLACK, Key, Panel, SKY, Sheet};
use common::neurips::{self, DRAWS, KERNEL_TESTS, KernelTests, share_of_hits};
use common::published::{self, numbers};
use common::run::{Run, in_parallel};
use common::sample::column;
use common::table::Table;
use common::{Result, consistency};

/// Reproduces Figures 83 and 84 of the NeurIPS 2019 paper.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    run: Run,
    /// The folder with labels.csv and one CSV file of predictions for each network
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

const WHERE_TO_GET: &str = "this example needs the networks' predictions, which state no licence and so are not \
    included.\nGet the folder experiments/data/PyTorch-CIFAR10 of https://github.com/devmotion/CalibrationPaper \
    and run\n  cargo run --example neurips_cifar10 -- --data DIR";

const ESTIMATORS: [(&str, &str); 5] = [
    ("ECE_uniform", "ECE, uniform bins"),
    ("ECE_medvar", "ECE, median-variance bins"),
    ("V", "biased SKCE"),
    ("U", "unbiased SKCE"),
    ("U2", "linear SKCE"),
];

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = csv::ReaderBuilder::new().has_headers(false).from_path(path);
    let rows = rows.and_then(|mut reader| reader.deserialize().collect());
    rows.map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

fn load(folder: &Path, network: &str) -> Result<Data<'static>> {
    let labels = read::<usize>(&folder.join("labels.csv"))?.into_iter().map(|label| label.checked_sub(1));
    let labels: Vec<usize> = labels.collect::<Option<_>>().ok_or("the labels must count from 1")?;
    let rows = read::<Vec<f64>>(&folder.join(format!("{network}.csv")))?;
    Dataset::from_results(rows.into_iter().map(Categorical::new), labels)
        .map_err(|error| format!("{network}: {error}").into())
}

struct Analysis {
    estimates: Vec<f64>,
    /// By the paper's conventions.
    p_values: Vec<f64>,
    calibrant_p_values: Vec<f64>,
}

fn analyse(data: &Data, draws: usize, rng: &mut Generator) -> Result<Analysis> {
    let uniform = consistency::uniform(data, draws, rng.random())?;
    let adaptive = consistency::rebinned(MedianVariance::new(100), data, draws, rng.random())?;
    let kernel_tests = KernelTests::run(&neurips::median_kernel(data)?, data, draws, rng.random())?;
    let results = || [&uniform, &adaptive].into_iter().chain(&kernel_tests.0);
    Ok(Analysis {
        // The statistic of a consistency test or a bound is its estimate.
        estimates: results().take(ESTIMATORS.len()).map(|result| result.statistic).collect(),
        p_values: [&uniform, &adaptive]
            .map(share_of_hits)
            .into_iter()
            .chain(kernel_tests.as_published()?)
            .collect(),
        calibrant_p_values: results().map(|result| result.p_value).collect(),
    })
}

fn bars(title: &str, quantity: &str, networks: &[&str], ours: &[f64], theirs: &[f64]) -> Panel {
    let panel = Panel::new(title, "", quantity).categories(networks);
    let panel = ours.iter().enumerate().fold(panel, |panel, (k, &value)| panel.bar(k as f64, value, SKY));
    panel.points(
        &theirs.iter().enumerate().map(|(k, &value)| (k as f64, value)).collect::<Vec<_>>(),
        BLACK,
        0,
    )
}

fn experiment(options: Options) -> Result<()> {
    let (run, folder, paper) = (options.run, options.data.ok_or(WHERE_TO_GET)?, published::neurips()?);
    let rows = paper["cifar10_estimates"]["rows"].as_object().ok_or("the published networks are missing")?;
    let networks: Vec<&str> = rows.keys().map(String::as_str).collect();
    let data = networks.iter().map(|network| load(&folder, network)).collect::<Result<Vec<_>>>()?;
    let draws = run.replicates(250, DRAWS);
    let results = in_parallel("networks", networks.len(), |k| {
        analyse(&data[k], draws, &mut run.generator(networks[k], 0))
    })?;

    let published =
        |part: &str| networks.iter().map(|network| numbers(&paper[part]["rows"][network])).collect();
    let (their_estimates, their_p_values): (Result<Vec<_>>, Result<Vec<_>>) =
        (published("cifar10_estimates"), published("cifar10_tests"));
    let (their_estimates, their_p_values) = (their_estimates?, their_p_values?);
    let mut comparison = Comparison::new(7);

    let (mut table, mut estimate_panels) = (Table::new(&["estimator", "network", "estimate"]), Vec::new());
    for (k, (key, name)) in ESTIMATORS.into_iter().enumerate() {
        let ours: Vec<f64> = results.iter().map(|result| result.estimates[k]).collect();
        let theirs = column(&their_estimates, k);
        for (row, network) in networks.iter().enumerate() {
            comparison.exact(&format!("{key} {network}"), theirs[row], ours[row]);
            table.row(&[&key, network, &ours[row]]);
        }
        estimate_panels.push(bars(name, "estimate", &networks, &ours, &theirs));
    }
    run.table("estimates", &table)?;

    let (mut table, mut test_panels) =
        (Table::new(&["test", "network", "p_as_in_the_paper", "p_by_calibrant"]), Vec::new());
    let resampling = [("C_uniform", "C, uniform bins"), ("C_medvar", "C, median-variance bins")];
    for (k, (key, name)) in resampling.into_iter().chain(KERNEL_TESTS).enumerate() {
        let ours: Vec<f64> = results.iter().map(|result| result.p_values[k]).collect();
        let theirs = column(&their_p_values, k);
        for (row, network) in networks.iter().enumerate() {
            let quantity = format!("p of {key} {network}");
            match key {
                "C_uniform" | "C_medvar" | "A_U" => {
                    comparison.rate(&quantity, theirs[row], DRAWS, ours[row], draws)
                }
                _ => comparison.exact(&quantity, theirs[row], ours[row]),
            }
            table.row(&[&key, network, &ours[row], &results[row].calibrant_p_values[k]]);
        }
        test_panels.push(bars(name, "p-value", &networks, &ours, &theirs).y_limits(-0.05, 1.05).level());
    }
    run.table("p-values", &table)?;

    let sheet = |title: &str, panels| {
        let sheet = Sheet::new(title, 3, (350.0, 250.0), panels);
        sheet.key("reproduced", SKY, Key::Fill).key("published", BLACK, Key::Marker(0))
    };
    run.figure("figure-83", sheet("Calibration errors of networks on CIFAR-10", estimate_panels))?;
    run.figure("figure-84", sheet("Calibration tests of networks on CIFAR-10", test_panels).level_key())?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Options::parse()))
}
