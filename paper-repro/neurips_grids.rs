//! NeurIPS 2019, Figures 3 to 82: eight estimators and twelve tests, over the number of classes m,
//! the share π of labels that ignore the prediction, and four settings of a and β.

mod common;

use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::compare::Comparison;
use common::dirichlet::{Beta, Data, Model, ROWS};
use common::figure::{BLACK, Key, Panel};
use common::neurips::{self, DRAWS, KERNEL_TESTS, KernelTests, TvKernel, share_of_hits, test_error};
use common::published::{self, count, number, numbers};
use common::run::Run;
use common::sample::{Histogram, column, extremes, mean, sd};
use common::table::Table;
use common::{Result, consistency};
use serde_json::Value;

/// Reproduces Figures 3 to 82 of the NeurIPS 2019 paper.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    shared: consistency::Options,
    /// Only this setting of a and β [default: all four]
    #[arg(long, value_parser = SETTINGS.map(|setting| setting.0))]
    setting: Option<String>,
}

/// Its name in files, a and β.
type Setting = (&'static str, f64, Beta);

const SETTINGS: [Setting; 4] = [
    ("a1-uniform", 1.0, Beta::Uniform),
    ("a0.1-uniform", 0.1, Beta::Uniform),
    ("a1-first", 1.0, Beta::First),
    ("a0.1-first", 0.1, Beta::First),
];
const LENGTH_SCALES: [&str; 2] = ["median", "mean"];
const MIN_BIN_SIZE: usize = 5;

/// The keys among the published values, and the names.
const ESTIMATORS: [(&str, &str); 8] = [
    ("ECE_uniform", "ECE, uniform bins"),
    ("ECE_medvar", "ECE, median-variance bins"),
    ("V_median", "Biased SKCE, median length scale"),
    ("U_median", "Unbiased SKCE, median length scale"),
    ("U2_median", "Linear SKCE, median length scale"),
    ("V_mean", "Biased SKCE, mean length scale"),
    ("U_mean", "Unbiased SKCE, mean length scale"),
    ("U2_mean", "Linear SKCE, mean length scale"),
];

/// One panel of a grid: its row, its column and its model.
struct Cell {
    row: usize,
    column: usize,
    model: Model,
}

impl Cell {
    fn all(grid: &Value, a: f64, beta: Beta) -> Result<Vec<Self>> {
        let mut cells = Vec::new();
        for (row, m) in numbers(&grid["m"])?.into_iter().enumerate() {
            for (column, pi) in numbers(&grid["pi"])?.into_iter().enumerate() {
                cells.push(Self { row, column, model: Model { classes: m as usize, a, pi, beta } });
            }
        }
        Ok(cells)
    }

    fn name(&self) -> String {
        let Model { classes, a, pi, beta } = self.model;
        format!("a={a} beta={} m={classes} pi={pi}", beta.name())
    }

    fn title(&self) -> String {
        format!("m = {}, π = {}", self.model.classes, self.model.pi)
    }

    fn published<'a>(&self, values: &'a Value) -> &'a Value {
        &values[format!("a={:.1},beta={}", self.model.a, self.model.beta.name())][self.row][self.column]
    }

    /// In the order of `LENGTH_SCALES`.
    fn kernels(&self, data: &Data) -> Result<[TvKernel; 2]> {
        Ok([neurips::median_kernel(data)?, neurips::kernel(self.model.mean_distance())?])
    }
}

/// Our estimates, with the published mean and standard deviation above them.
fn estimate_panel(title: &str, sample: &[f64], truth: f64, their_mean: f64, their_sd: f64) -> Panel {
    let histogram = Histogram::automatic(sample);
    let height = 1.12 * extremes(&histogram.shares).1;
    neurips::histogram_panel(title, &histogram, sample, truth, |panel| {
        let ends = [their_mean - their_sd, their_mean + their_sd].map(|x| (x, height));
        panel.line(&ends, BLACK).points(&[(their_mean, height)], BLACK, 0)
    })
}

fn estimate_grids(
    run: &Run,
    paper: &Value,
    settings: &[Setting],
    replicates: usize,
    comparison: &mut Comparison,
) -> Result<()> {
    let (grid, theirs) = (&paper["estimate_grids"], count(&paper["replicates"])?);
    let mut table = Table::new(&["estimator", "a", "beta", "m", "pi", "replicates", "mean", "sd", "truth"]);
    for &(setting, a, beta) in settings {
        let mut panels: [Vec<Panel>; 8] = Default::default();
        for cell in Cell::all(grid, a, beta)? {
            let (model, name) = (cell.model, cell.name());
            let estimates = run.simulate(&format!("estimates, {name}"), replicates, |rng| {
                let data = model.sample(ROWS, rng)?;
                let mut values = vec![
                    Ece::new(UniformBins::new(10)).estimate(&data)?,
                    Ece::new(MedianVariance::new(MIN_BIN_SIZE)).estimate(&data)?,
                ];
                for kernel in cell.kernels(&data)? {
                    values.extend(neurips::skce_estimates(&kernel, &data)?);
                }
                Ok(values)
            })?;
            for (k, (key, _)) in ESTIMATORS.into_iter().enumerate() {
                let sample = column(&estimates, k);
                // Unless it is 0, the true SKCE is taken as the mean of U, as in the paper.
                let truth = match k {
                    _ if model.is_calibrated() => 0.0,
                    0..2 => model.true_ece(),
                    2..5 => mean(&column(&estimates, 3)),
                    _ => mean(&column(&estimates, 6)),
                };
                let published = number(cell.published(&grid["mean"][key]))?;
                let their_sd = number(cell.published(&grid["sd"][key]))?;
                // These standard deviations are also rounded to two digits.
                let spread = their_sd * (1.05 + neurips::SD_PRECISION);
                comparison.mean(&format!("{key} {name} mean"), published, spread, theirs, &sample);
                let (centre, sd) = (mean(&sample), sd(&sample));
                table.row(&[
                    &key,
                    &a,
                    &beta.name(),
                    &model.classes,
                    &model.pi,
                    &replicates,
                    &centre,
                    &sd,
                    &truth,
                ]);
                panels[k].push(estimate_panel(&cell.title(), &sample, truth, published, their_sd));
            }
            comparison.exact(
                &format!("true ECE {name}"),
                number(cell.published(&grid["true_ECE"]))?,
                model.true_ece(),
            );
        }
        for ((key, estimator), panels) in ESTIMATORS.into_iter().zip(panels) {
            let title = format!("{estimator}; a = {a}, β {}; {replicates} data sets", beta.name());
            run.figure(
                &format!("estimates-{key}-{setting}"),
                neurips::histogram_sheet(&title, 5, panels).key("published mean ± sd", BLACK, Key::Marker(0)),
            )?;
        }
    }
    run.table("estimates", &table)
}

/// The p-values of the twelve tests in one cell, in the order of `test_names`.
fn p_values(run: &Run, cell: &Cell, replicates: usize, slow: usize) -> Result<Vec<Vec<f64>>> {
    let resampled = run.simulate(&format!("consistency tests, {}", cell.name()), slow, |rng| {
        let data = cell.model.sample(ROWS, rng)?;
        let uniform = consistency::uniform(&data, DRAWS, rng.random())?;
        let adaptive = consistency::rebinned(MedianVariance::new(MIN_BIN_SIZE), &data, DRAWS, rng.random())?;
        Ok([share_of_hits(&uniform), share_of_hits(&adaptive)])
    })?;
    let kernel_tests = run.simulate(&format!("kernel tests, {}", cell.name()), replicates, |rng| {
        let data = cell.model.sample(ROWS, rng)?;
        let mut values = Vec::new();
        for kernel in cell.kernels(&data)? {
            values.extend(KernelTests::run(&kernel, &data, DRAWS, rng.random())?.as_published()?);
        }
        Ok(values)
    })?;
    Ok((0..2).map(|k| column(&resampled, k)).chain((0..10).map(|k| column(&kernel_tests, k))).collect())
}

/// The keys among the published values, and the names.
fn test_names() -> Vec<(String, String)> {
    let resampling = [("C_uniform", "C, uniform bins"), ("C_medvar", "C, median-variance bins")];
    let kernel_tests = LENGTH_SCALES.into_iter().flat_map(|scale| {
        KERNEL_TESTS.map(|(key, name)| (format!("{key}_{scale}"), format!("{name}, {scale} length scale")))
    });
    resampling.map(|(key, name)| (key.to_owned(), name.to_owned())).into_iter().chain(kernel_tests).collect()
}

fn test_grids(
    run: &Run,
    paper: &Value,
    settings: &[Setting],
    replicates: usize,
    slow: usize,
    comparison: &mut Comparison,
) -> Result<()> {
    let (grid, theirs, tests) = (&paper["test_grids"], count(&paper["replicates"])?, test_names());
    let mut table = Table::new(&["test", "a", "beta", "m", "pi", "replicates", "alpha", "error"]);
    for &(setting, a, beta) in settings {
        let mut panels: [Vec<Panel>; 12] = Default::default();
        for cell in Cell::all(grid, a, beta)? {
            let (model, calibrated) = (cell.model, cell.model.is_calibrated());
            for (k, p_values) in p_values(run, &cell, replicates, slow)?.iter().enumerate() {
                let (key, ours) = (&tests[k].0, p_values.len());
                let errors = numbers(cell.published(&grid["error"][key]))?;
                let published: Vec<_> = numbers(&grid["alpha"])?.into_iter().zip(errors).collect();
                for &(alpha, error) in &published {
                    let quantity = format!("{key} {} error at alpha={alpha}", cell.name());
                    comparison.rate(&quantity, error, theirs, test_error(p_values, alpha, calibrated), ours);
                    let kind = if calibrated { "I" } else { "II" };
                    comparison.pool_last(format!("{key} type {kind} error at alpha={alpha}"));
                }
                for (alpha, error) in neurips::error_curve(p_values, calibrated) {
                    table.row(&[key, &a, &beta.name(), &model.classes, &model.pi, &ours, &alpha, &error]);
                }
                panels[k].push(neurips::error_panel(&cell.title(), p_values, calibrated, &published));
            }
        }
        for ((key, test), panels) in tests.iter().zip(panels) {
            let ours = if key.starts_with("C_") { slow } else { replicates };
            let title = format!("Errors of the test {test}; a = {a}, β {}; {ours} data sets", beta.name());
            run.figure(&format!("errors-{key}-{setting}"), neurips::error_sheet(&title, panels))?;
        }
    }
    run.table("errors", &table)
}

fn experiment(options: Options) -> Result<()> {
    let (run, paper) = (&options.shared.run, published::neurips()?);
    let is_wanted = |setting: &Setting| options.setting.as_ref().is_none_or(|name| name == setting.0);
    let settings: Vec<Setting> = SETTINGS.into_iter().filter(is_wanted).collect();
    let replicates = run.replicates(40, count(&paper["replicates"])?);
    let slow = options.shared.consistency_replicates(replicates);
    let mut comparison = Comparison::new(4);
    estimate_grids(run, &paper, &settings, replicates, &mut comparison)?;
    test_grids(run, &paper, &settings, replicates, slow, &mut comparison)?;
    comparison.finish(run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Options::parse()))
}
