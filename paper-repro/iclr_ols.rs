//! ICLR 2021, Figures 1, 4 and 5: a straight line fitted to a sine has nearly uniform PIT values,
//! yet the kernel test rejects it.
//!
//! The paper shows one random data set. The figures here show one of ours, and the comparison asks
//! whether the published fit is a plausible draw among many.

mod common;

use std::f64::consts::{PI, TAU};

use calibrant::diagram::PitDiagram;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::compare::Comparison;
use common::figure::{BLACK, BLUE, GREY, Key, Panel, RED, Sheet};
use common::neurips::share_of_hits;
use common::published::{self, count, number};
use common::run::Run;
use common::sample::{column, mean, sd};
use common::table::Table;
use common::{Result, gaussian};

/// The mean and standard deviation of Y given X = x.
fn truth(x: f64) -> (f64, f64) {
    ((PI * x).sin(), 0.15 * (1.0 + x).abs())
}

fn sample(rows: usize, rng: &mut Generator) -> Vec<(f64, f64)> {
    let point = |_| {
        let x = rng.random_range(-1.0..1.0);
        let ((mean, sd), noise) = (truth(x), rng.sample::<f64, _>(calibrant::rand_distr::StandardNormal));
        (x, mean + sd * noise)
    };
    (0..rows).map(point).collect()
}

struct Line {
    intercept: f64,
    slope: f64,
    sigma: f64,
}

impl Line {
    fn fit(points: &[(f64, f64)]) -> Self {
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let (x_mean, y_mean) = (mean(&xs), mean(&ys));
        let with_x =
            |values: &[f64]| xs.iter().zip(values).map(|(x, value)| (x - x_mean) * value).sum::<f64>();
        let slope = with_x(&ys) / with_x(&xs);
        let intercept = y_mean - slope * x_mean;
        let residuals: Vec<f64> = points.iter().map(|(x, y)| y - intercept - slope * x).collect();
        Self { intercept, slope, sigma: sd(&residuals) }
    }

    fn at(&self, x: f64) -> (f64, f64) {
        (self.intercept + self.slope * x, self.sigma)
    }
}

struct Trial {
    training: Vec<(f64, f64)>,
    line: Line,
    validation: Dataset<Normal>,
    p_value: f64,
}

fn trial(draws: usize, rng: &mut Generator) -> Result<Trial> {
    let (training, fresh) = (sample(100, rng), sample(50, rng));
    let line = Line::fit(&training);
    let predictions = fresh.iter().map(|&(x, _)| line.at(x)).map(|(mean, sd)| Normal::new(mean, sd));
    let validation = Dataset::from_results(predictions, fresh.iter().map(|&(_, y)| y))?;
    let test = BootstrapTest::new(gaussian::kernel(Wasserstein)?).draws(draws).seed(rng.random());
    let p_value = share_of_hits(&test.run(&validation)?);
    Ok(Trial { training, line, validation, p_value })
}

/// From light to dark, for densities above 0.05, 0.15, …, 0.95.
fn shade(step: u8) -> (f64, String) {
    let level = (f64::from(step) + 0.5) / 10.0;
    let [red, green, blue] = [(235.0, 8.0), (243.0, 69.0), (251.0, 148.0)]
        .map(|(light, dark)| (light + level * (dark - light)) as u8);
    (level, format!("#{red:02x}{green:02x}{blue:02x}"))
}

/// A normal density exceeds a level on an interval around its mean, so each shade is one band.
fn density_panel(title: &str, law: impl Fn(f64) -> (f64, f64), points: &[(f64, f64)]) -> Panel {
    let mut panel = Panel::new(title, "x", "y").x_limits(-1.0, 1.0).y_limits(-2.0, 2.0);
    for (level, colour) in (0..10).map(shade) {
        let interval = |x: f64| {
            let (mean, sd) = law(x);
            let reach = sd * (-2.0 * (level * sd * TAU.sqrt()).ln()).sqrt();
            reach.is_finite().then_some((x, (mean - reach).max(-2.0), (mean + reach).min(2.0)))
        };
        let band: Vec<_> = (-100..=100).filter_map(|k| interval(f64::from(k) / 100.0)).collect();
        if !band.is_empty() {
            panel = panel.band(&band, &colour, 1.0);
        }
    }
    panel.points(points, RED, 0)
}

fn draw(run: &Run, shown: &Trial) -> Result<()> {
    let uniform = shown.validation.through(Pit)?;
    let curve = PitDiagram::new(&uniform, 1)?.curve;
    let band: Vec<_> =
        curve.iter().map(|at| (at.level, at.calibrated_range.low, at.calibrated_range.high)).collect();
    let mut pit = uniform.targets().to_vec();
    pit.sort_by(f64::total_cmp);
    let share = |rank: usize| rank as f64 / pit.len() as f64;
    let steps = pit.iter().enumerate().flat_map(|(rank, &u)| [(u, share(rank)), (u, share(rank + 1))]);
    let cdf: Vec<_> = [(0.0, 0.0)].into_iter().chain(steps).chain([(1.0, 1.0)]).collect();
    let panels = vec![
        density_panel("true density", truth, &shown.training),
        density_panel("predicted density", |x| shown.line.at(x), &shown.training),
        Panel::new("PIT of 50 fresh points", "quantile level", "share of outcomes below")
            .x_limits(0.0, 1.0)
            .y_limits(0.0, 1.0)
            .band(&band, GREY, 1.0)
            .dashed(&[(0.0, 0.0), (1.0, 1.0)], BLACK)
            .line(&cdf, BLUE),
    ];
    let title = format!("Least squares on one data set; the kernel test gives p = {}", shown.p_value);
    let sheet = [0, 4, 9]
        .map(shade)
        .iter()
        .fold(Sheet::new(&title, 3, (300.0, 290.0), panels), |sheet, (level, colour)| {
            sheet.key(&format!("density {level}"), colour, Key::Fill)
        });
    let sheet = sheet.key("training point", RED, Key::Marker(0)).key("ideal", BLACK, Key::Dashed);
    run.figure("figures-1-4-5", sheet.key("95% at each level", GREY, Key::Fill))?;

    let (mut points, mut values) = (Table::new(&["x", "y"]), Table::new(&["pit"]));
    shown.training.iter().for_each(|(x, y)| points.row(&[x, y]));
    pit.iter().for_each(|u| values.row(&[u]));
    run.table("training", &points)?;
    run.table("pit", &values)
}

fn experiment(run: Run) -> Result<()> {
    let paper = published::iclr()?;
    let (fit, check) = (&paper["ols"], &paper["not_published"]);
    let their_draws = count(&fit["bootstrap_draws"])?;
    draw(&run, &trial(their_draws, &mut run.generator("shown", 0))?)?;

    let draws = if run.full { their_draws } else { 1000 };
    let trials = run.simulate("data sets", run.replicates(1000, 1000), |rng| {
        let Trial { line, p_value, .. } = trial(draws, rng)?;
        Ok([line.intercept, line.slope, line.sigma, p_value])
    })?;
    let mut table = Table::new(&["intercept", "slope", "sigma", "p_value"]);
    trials.iter().for_each(|[intercept, slope, sigma, p]| table.row(&[intercept, slope, sigma, p]));
    run.table("data-sets", &table)?;

    let mut comparison = Comparison::new(7);
    for (k, key) in ["intercept", "slope", "sigma"].into_iter().enumerate() {
        comparison.one_draw(
            &format!("{key} (published for one data set)"),
            number(&fit[key])?,
            &column(&trials, k),
        );
    }
    // A p-value varies too much between data sets to be compared, but the chance of rejection does not.
    let rejected = trials.iter().filter(|&&[.., p]| p < 0.05).count() as f64 / trials.len() as f64;
    let (rate, theirs) = (number(&check["ols_rejection_rate"])?, count(&check["ols_data_sets"])?);
    comparison.rate(
        "share rejected at 0.05 (independent simulation; not published)",
        rate,
        theirs,
        rejected,
        trials.len(),
    );
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
