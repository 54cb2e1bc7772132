//! ICLR 2021, Figures 1, 4 and 5: a straight line fitted to a sine has nearly uniform PIT values,
//! yet the kernel test rejects it.
//!
//! The paper shows one random data set. We simulate many, and draw a typical one of those that the
//! kernel test rejects. The comparison asks whether the published fit is a plausible draw among them.

mod common;

use std::f64::consts::{PI, TAU};

use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::compare::Comparison;
use common::figure::{BLACK, BLUE, COLOURS, GREY, Key, ORANGE, Panel, RED, ROOT_BLOCKS, Sheet, UNBIASED};
use common::neurips::share_of_hits;
use common::published::{self, count, number};
use common::run::Run;
use common::sample::{column, mean, sd};
use common::table::Table;
use common::{LEVEL, Result, bootstrap, gaussian};

/// The rows on which a fit is judged.
const FRESH: usize = 50;
/// Sets of uniform numbers behind the PIT's test, which give its level to about ±0.0015.
const UNIFORM_SETS: usize = 20_000;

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
    /// Of the fresh rows, in rising order.
    pit: Vec<f64>,
    /// Of the kernel test.
    p_value: f64,
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

/// The corners of the empirical distribution function of sorted values in \[0, 1\].
fn staircase(values: &[f64]) -> Vec<(f64, f64)> {
    let share = |rank: usize| rank as f64 / values.len() as f64;
    let steps = values.iter().enumerate().flat_map(|(rank, &u)| [(u, share(rank)), (u, share(rank + 1))]);
    [(0.0, 0.0)].into_iter().chain(steps).chain([(1.0, 1.0)]).collect()
}

/// The Kolmogorov–Smirnov distance of sorted values from the uniform distribution.
fn distance_from_uniform(values: &[f64]) -> f64 {
    staircase(values).iter().map(|(u, share)| (u - share).abs()).fold(0.0, f64::max)
}

/// The Kolmogorov–Smirnov test of the PIT, by the sorted distances of uniform numbers.
struct PitTest(Vec<f64>);

impl PitTest {
    fn new(rng: &mut Generator) -> Self {
        let distance = |_| distance_from_uniform(&sorted((0..FRESH).map(|_| rng.random()).collect()));
        Self(sorted((0..UNIFORM_SETS).map(distance).collect()))
    }

    fn p_value(&self, pit: &[f64]) -> f64 {
        let found = distance_from_uniform(pit);
        1.0 - self.0.partition_point(|&distance| distance < found) as f64 / UNIFORM_SETS as f64
    }

    /// The test rejects a curve that strays this far from the diagonal anywhere. A band for each
    /// level alone would be left by many calibrated curves.
    fn reach(&self) -> f64 {
        self.0[((1.0 - LEVEL) * UNIFORM_SETS as f64) as usize]
    }
}

fn trial(draws: usize, rng: &mut Generator) -> Result<Trial> {
    let (training, fresh) = (sample(100, rng), sample(FRESH, rng));
    let line = Line::fit(&training);
    let predictions = fresh.iter().map(|&(x, _)| line.at(x)).map(|(mean, sd)| Normal::new(mean, sd));
    let validation = Dataset::from_results(predictions, fresh.iter().map(|&(_, y)| y))?;
    let test = bootstrap::run(gaussian::kernel(Wasserstein)?, &validation, draws, rng.random())?;
    let p_value = share_of_hits(&test);
    let pit = sorted(validation.through(Pit)?.targets().to_vec());
    Ok(Trial { training, line, pit, p_value })
}

/// Of the data sets that the kernel test rejects, as it does the paper's, the one whose PIT is at
/// the median distance from uniform. A run too small to have one takes it from all.
fn typical(trials: &[Trial]) -> &Trial {
    let none_rejected = trials.iter().all(|trial| trial.p_value >= LEVEL);
    let mut pool: Vec<&Trial> =
        trials.iter().filter(|trial| none_rejected || trial.p_value < LEVEL).collect();
    pool.sort_by(|a, b| distance_from_uniform(&a.pit).total_cmp(&distance_from_uniform(&b.pit)));
    pool[pool.len() / 2]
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
    panel.points(points, ORANGE, 0)
}

fn draw(run: &Run, trials: &[Trial], shown: &Trial, pit_test: &PitTest) -> Result<()> {
    let reach = pit_test.reach();
    let band = sorted(vec![0.0, reach, 1.0 - reach, 1.0]);
    let band: Vec<_> = band.iter().map(|&u| (u, (u - reach).max(0.0), (u + reach).min(1.0))).collect();
    let unit_square = |title: &str, x_label: &str, y_label: &str| {
        Panel::new(title, x_label, y_label).x_limits(0.0, 1.0).y_limits(0.0, 1.02)
    };
    let diagonal = [(0.0, 0.0), (1.0, 1.0)];
    let rejections =
        |p_value: &dyn Fn(&Trial) -> f64| staircase(&sorted(trials.iter().map(p_value).collect()));
    let (kernel_colour, pit_colour) = (COLOURS[UNBIASED], COLOURS[ROOT_BLOCKS]);
    let panels = vec![
        density_panel("true density", truth, &shown.training),
        density_panel("predicted density", |x| shown.line.at(x), &shown.training),
        unit_square(&format!("PIT of {FRESH} fresh points"), "quantile level", "share of outcomes below")
            .band(&band, GREY, 0.7)
            .dashed(&diagonal, BLACK)
            .line(&staircase(&shown.pit), BLUE),
        unit_square(&format!("both tests on {} data sets", trials.len()), "level α", "share rejected")
            .x_ticks(&[LEVEL, 0.25, 0.5, 0.75, 1.0])
            .dashed(&diagonal, BLACK)
            .line(&rejections(&|trial| trial.p_value), kernel_colour)
            .line(&rejections(&|trial| pit_test.p_value(&trial.pit)), pit_colour)
            .vertical(LEVEL, RED, true),
    ];
    let by_kernel = if shown.p_value < 0.001 { "< 0.001".into() } else { format!("= {:.3}", shown.p_value) };
    let by_pit = pit_test.p_value(&shown.pit);
    let title =
        format!("A line fitted to a sine: p = {by_pit:.2} by its PIT, and p {by_kernel} by the kernel test");
    let sheet = Sheet::new(&title, 2, (350.0, 310.0), panels);
    let sheet = [0, 4, 9].map(shade).iter().fold(sheet, |sheet, (level, colour)| {
        sheet.key(&format!("density above {level}"), colour, Key::Fill)
    });
    let sheet = sheet
        .key("training point", ORANGE, Key::Marker(0))
        .key("PIT of the fitted line", BLUE, Key::Line)
        .key("if calibrated", BLACK, Key::Dashed)
        .key("95% of such curves", GREY, Key::Fill)
        .key("kernel test", kernel_colour, Key::Line)
        .key("test of the PIT", pit_colour, Key::Line)
        .level_key();
    run.figure("figures-1-4-5", sheet)?;

    let (mut points, mut values) = (Table::new(&["x", "y"]), Table::new(&["pit"]));
    shown.training.iter().for_each(|(x, y)| points.row(&[x, y]));
    shown.pit.iter().for_each(|u| values.row(&[u]));
    run.table("training", &points)?;
    run.table("pit", &values)
}

fn experiment(run: Run) -> Result<()> {
    let paper = published::iclr()?;
    let (fit, check) = (&paper["ols"], &paper["not_published"]);
    let their_draws = count(&fit["bootstrap_draws"])?;
    let draws = if run.full { their_draws } else { 1000 };
    let trials = run.simulate("data sets", run.replicates(1000, 1000), |rng| trial(draws, rng))?;
    let (shown, pit_test) = (typical(&trials), PitTest::new(&mut run.generator("uniform", 0)));
    draw(&run, &trials, shown, &pit_test)?;

    const KEYS: [&str; 5] = ["intercept", "slope", "sigma", "p_value", "p_value_of_pit"];
    let values = |Trial { line, pit, p_value, .. }: &Trial| {
        [line.intercept, line.slope, line.sigma, *p_value, pit_test.p_value(pit)]
    };
    let mut pictured = Table::of_pictured();
    for (key, value) in KEYS.into_iter().zip(values(shown)).take(4) {
        pictured.beside(&format!("pictured {key}"), number(&fit[key])?, value);
    }
    run.table("pictured", &pictured)?;
    let (trials, mut table) = (trials.iter().map(values).collect::<Vec<_>>(), Table::new(&KEYS));
    trials
        .iter()
        .for_each(|[intercept, slope, sigma, p, of_pit]| table.row(&[intercept, slope, sigma, p, of_pit]));
    run.table("data-sets", &table)?;

    let mut comparison = Comparison::new(7);
    for (k, key) in KEYS.into_iter().enumerate().take(3) {
        comparison.one_draw(
            &format!("{key} (published for one data set)"),
            number(&fit[key])?,
            &column(&trials, k),
        );
    }
    // A p-value varies too much between data sets to be compared, but the chance of rejection does not.
    let rejected = trials.iter().filter(|&&[.., p, _]| p < LEVEL).count() as f64 / trials.len() as f64;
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
