//! Random worlds of every kind, whose true error is known.

use std::f64::consts::TAU;

use calibrant::analysis::{Array, Input, Options};
use calibrant::family::Density;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::{Exp1, StandardNormal};
use calibrant::report::Decision;
use calibrant::{Generator, Result};

/// Predictions with their outcomes.
pub struct World {
    pub input: Input<'static>,
    pub options: Options,
    /// The mean total variation; for quantiles and censored times the mean gap in a row's levels or risk.
    pub error: f64,
}

pub type Maker = fn(&mut Generator, usize, &Fault) -> Result<World>;

pub const KINDS: [(&str, Maker); 10] = [
    ("One event", event),
    ("Classes", classes),
    ("Several labels", labels),
    ("Normal", normal),
    ("Counts", counts),
    ("Ensembles", ensembles),
    ("Vectors", vectors),
    ("Quantiles", quantiles),
    ("Censored risks", censored_risks),
    ("Censored curves", censored_curves),
];

/// How a fault runs along the predictions.
pub struct Fault {
    size: f64,
    form: u8,
    waves: f64,
    phase: f64,
    /// What it affects, as far as the kind has a choice.
    aspect: usize,
}

impl Fault {
    pub fn new(rng: &mut Generator, size: f64) -> Self {
        let waves = rng.random_range(0.0..12f64.ln()).exp();
        Self {
            size,
            form: rng.random_range(0..5),
            waves,
            phase: rng.random(),
            aspect: rng.random_range(0..600),
        }
    }

    /// At a prediction that is standard normal over the rows.
    fn at(&self, x: f64) -> f64 {
        let place = standard().cdf(x);
        let wave = (TAU * (self.waves * place + self.phase)).sin();
        let shape = match self.form {
            0 => (self.phase - 0.5).signum(),
            1 => x * (self.phase - 0.5).signum(),
            2 => wave * 1.5,
            3 => wave.signum(),
            _ => 3.0 * f64::from((place - self.phase).rem_euclid(1.0) < 0.3),
        };
        self.size * shape
    }
}

fn standard() -> Normal {
    Normal::new(0.0, 1.0).expect("the spread is positive")
}

fn normals(rng: &mut Generator, n: usize) -> Vec<f64> {
    (0..n).map(|_| rng.sample(StandardNormal)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn sigmoid(x: f64) -> f64 {
    (1.0 + (-x).exp()).recip()
}

/// Its mean over outcomes from the truth is the total variation.
fn excess(predicted: f64, truth: f64) -> f64 {
    (1.0 - predicted / truth).max(0.0)
}

fn world(input: Input<'static>, options: &[(&str, &str)], gaps: &[f64]) -> Result<World> {
    let options = options.iter().try_fold(Options::new(), |all, (name, value)| all.with(name, value))?;
    Ok(World { input, options, error: mean(gaps) })
}

/// Neighbouring columns are off in opposite directions.
fn events(rng: &mut Generator, n: usize, columns: usize, fault: &Fault) -> Result<World> {
    let logits = normals(rng, n * columns);
    let sign = |k: usize| if (k % columns).is_multiple_of(2) { 1.0 } else { -1.0 };
    let truth: Vec<f64> =
        logits.iter().enumerate().map(|(k, &x)| sigmoid(x + sign(k) * fault.at(x))).collect();
    let gaps: Vec<f64> = logits.iter().zip(&truth).map(|(&x, truth)| (sigmoid(x) - truth).abs()).collect();
    let outcomes: Vec<f64> = truth.iter().map(|&chance| rng.random_bool(chance).into()).collect();
    let input = Input::new("bernoulli")?.parameter("logits", Array::new(logits, columns)?);
    world(input.targets(Array::new(outcomes, columns)?), &[], &gaps)
}

fn event(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    events(rng, n, 1, fault)
}

fn labels(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    events(rng, n / 2, 2 + fault.aspect % 3 * 2, fault)
}

fn softmax(logits: &[f64]) -> Vec<f64> {
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit.exp() / total).collect()
}

/// The fault is in the temperature, in one class along its own logit, or among all but the likeliest class.
fn classes(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    let count = rng.random_range(3..=10);
    // Probabilities do not show the logits' mean. A fault along it would be no fault of calibration.
    let mut logits = normals(rng, n * count);
    for row in logits.chunks_mut(count) {
        let centre = mean(row);
        row.iter_mut().for_each(|logit| *logit -= centre);
    }
    let mut outcomes = Vec::new();
    let mut gaps = Vec::new();
    for row in logits.chunks(count) {
        let predicted = softmax(row);
        let top = row.iter().copied().fold(f64::MIN, f64::max);
        let moved = |(k, &logit): (usize, &f64)| match fault.aspect % 3 {
            0 => logit * (1.0 + fault.at(2.0 * top - 2.5)),
            1 => logit + if k == 0 { 2.0 * fault.at(logit) } else { 0.0 },
            _ if logit == top => f64::NEG_INFINITY,
            _ => logit * (1.0 - 2.0 * fault.size),
        };
        let mut truth = softmax(&row.iter().enumerate().map(moved).collect::<Vec<_>>());
        if let Some(likeliest) = truth.iter().position(|&chance| chance == 0.0) {
            truth.iter_mut().for_each(|chance| *chance *= 1.0 - predicted[likeliest]);
            truth[likeliest] = predicted[likeliest];
        }
        gaps.push(predicted.iter().zip(&truth).map(|(p, q)| (p - q).abs()).sum::<f64>() / 2.0);
        outcomes.push(Categorical::new(truth)?.sample(rng) as f64);
    }
    let input = Input::new("categorical")?.parameter("logits", Array::new(logits, count)?);
    world(input.targets(Array::column(outcomes)), &[("first-label", "0")], &gaps)
}

/// The law of a row's error, which the model takes to be standard normal. It is shifted, scaled, or has two modes.
fn errors(fault: &Fault, x: f64) -> Result<[Normal; 2]> {
    let size = fault.at(x);
    let apart = size.abs().min(0.97);
    let [centres, spread] = match fault.aspect % 3 {
        0 => [[size; 2], [1.0; 2]],
        1 => [[0.0; 2], [size.exp(); 2]],
        _ => [[-apart, apart], [(1.0 - apart * apart).sqrt(); 2]],
    };
    Ok([Normal::new(centres[0], spread[0])?, Normal::new(centres[1], spread[1])?])
}

/// Means, outcomes, and the rows' terms of the total variation.
fn on_the_line(rng: &mut Generator, n: usize, fault: &Fault) -> Result<[Vec<f64>; 3]> {
    let means = normals(rng, n);
    let mut outcomes = Vec::new();
    let mut gaps = Vec::new();
    for &x in &means {
        let modes = errors(fault, x)?;
        let error = modes[rng.random_range(0..2)].sample(rng);
        let density = |law: &Normal| law.log_density(&error).exp();
        gaps.push(excess(density(&standard()), modes.iter().map(density).sum::<f64>() / 2.0));
        outcomes.push(x + error);
    }
    Ok([means, outcomes, gaps])
}

fn normal(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    let [means, outcomes, gaps] = on_the_line(rng, n, fault)?;
    let input = Input::new("normal")?.parameter("mean", Array::column(means));
    world(input.parameter("sd", Array::column(vec![1.0; n])).targets(Array::column(outcomes)), &[], &gaps)
}

/// The error is that of the law which the members are drawn from. They show its centre only roughly, so faster waves along
/// that would be no fault of the ensemble.
fn ensembles(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    const MEMBERS: usize = 30;
    let slow = Fault { waves: fault.waves.min(1.5), ..*fault };
    let [means, outcomes, gaps] = on_the_line(rng, n, &slow)?;
    let noise = normals(rng, n * MEMBERS);
    let members: Vec<f64> = noise.iter().enumerate().map(|(k, noise)| means[k / MEMBERS] + noise).collect();
    let input = Input::new("ensemble")?.parameter("members", Array::new(members, MEMBERS)?);
    world(input.targets(Array::column(outcomes)), &[], &gaps)
}

fn counts(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    let level = rng.random_range(0.0..2.0);
    let mut columns = [const { Vec::new() }; 3];
    for x in normals(rng, n) {
        let predicted = (level + x / 2.0).exp();
        let truth = Poisson::new(predicted * (fault.at(x) / predicted.sqrt().max(1.0)).exp())?;
        let count = truth.sample(rng);
        let gap = excess(Poisson::new(predicted)?.log_density(&count).exp(), truth.log_density(&count).exp());
        columns.iter_mut().zip([predicted, count, gap]).for_each(|(column, value)| column.push(value));
    }
    let [means, outcomes, gaps] = columns;
    world(
        Input::new("poisson")?.parameter("mean", Array::column(means)).targets(Array::column(outcomes)),
        &[],
        &gaps,
    )
}

/// One coordinate is wrong, or else two are correlated.
fn vectors(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    let dimension = rng.random_range(2..=5);
    let wrong = rng.random_range(1..dimension);
    let [own, its_outcomes, mut gaps] = on_the_line(rng, n, fault)?;
    let mut means = normals(rng, n * dimension);
    let mut errors = normals(rng, n * dimension);
    let correlation = fault.size.tanh();
    for (row, errors) in errors.chunks_mut(dimension).enumerate() {
        means[row * dimension + wrong] = own[row];
        if fault.aspect.is_multiple_of(4) {
            let truth = Normal::new(correlation * errors[0], (1.0 - correlation * correlation).sqrt())?;
            errors[wrong] = truth.sample(rng);
            let [predicted, truth] = [standard(), truth].map(|law| law.log_density(&errors[wrong]).exp());
            gaps[row] = excess(predicted, truth);
        } else {
            errors[wrong] = its_outcomes[row] - own[row];
        }
    }
    let outcomes: Vec<f64> = means.iter().zip(errors).map(|(mean, error)| mean + error).collect();
    let input = Input::new("mvnormal")?.parameter("mean", Array::new(means, dimension)?);
    let input = input.parameter("sd", Array::new(vec![1.0; n * dimension], dimension)?);
    world(input.targets(Array::new(outcomes, dimension)?), &[], &gaps)
}

fn quantiles(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    const LEVELS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
    let offsets = LEVELS.map(|level| standard().quantile(level));
    let [means, outcomes, _] = on_the_line(rng, n, fault)?;
    let mut gaps = Vec::new();
    for &x in &means {
        let [one, other] = errors(fault, x)?;
        gaps.extend(
            LEVELS.iter().zip(offsets).map(|(level, q)| ((one.cdf(q) + other.cdf(q)) / 2.0 - level).abs()),
        );
    }
    let values: Vec<f64> = means.iter().flat_map(|mean| offsets.map(|offset| mean + offset)).collect();
    let input = Input::new("quantiles")?.parameter("quantiles", Array::new(values, LEVELS.len())?);
    world(input.targets(Array::column(outcomes)), &[("levels", "0.1,0.3,0.5,0.7,0.9")], &gaps)
}

/// Events come at constant rates, and the risks are those by time 1. `predicted` makes an input of the model's rates.
fn censored(
    rng: &mut Generator,
    n: usize,
    fault: &Fault,
    predicted: fn(&[f64]) -> Result<Input<'static>>,
) -> Result<World> {
    let leaving = rng.random_range(0.1..0.8);
    let mut columns = [const { Vec::new() }; 4];
    for x in normals(rng, n) {
        let rate = (x / 2.0 - 0.5).exp();
        let truth = rate * fault.at(x).exp();
        let [event, censoring] = [truth, leaving].map(|rate| rng.sample::<f64, _>(Exp1) / rate);
        let row =
            [rate, event.min(censoring), (event <= censoring).into(), ((-rate).exp() - (-truth).exp()).abs()];
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    let [rates, times, events, gaps] = columns;
    world(
        predicted(&rates)?.targets(Array::column(times)).events(Array::column(events)),
        &[("horizon", "1")],
        &gaps,
    )
}

fn censored_risks(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    censored(rng, n, fault, |rates| {
        let risks: Vec<f64> = rates.iter().map(|rate| -(-rate).exp_m1()).collect();
        Ok(Input::new("bernoulli")?.parameter("probs", Array::column(risks)))
    })
}

fn censored_curves(rng: &mut Generator, n: usize, fault: &Fault) -> Result<World> {
    censored(rng, n, fault, |rates| {
        let scales: Vec<f64> = rates.iter().map(|rate| rate.recip()).collect();
        let input = Input::new("weibull")?.parameter("shape", Array::column(vec![1.0; rates.len()]));
        Ok(input.parameter("scale", Array::column(scales)))
    })
}

/// The decision on a random world of one kind.
///
/// A gross fault is three times its tolerance, in 1000 to 16,000 rows. A slight one is at most 0.4 of it, in 16,000 rows.
pub fn decided(make: Maker, is_gross: bool, rng: &mut Generator) -> Result<Option<Decision>> {
    let n = if is_gross { (1000.0 * rng.random_range(0.0..4.0f64).exp2()) as usize } else { 16_000 };
    let size = if is_gross { rng.random_range(0.4..1.5) } else { rng.random_range(0.0..0.12) };
    let fault = Fault::new(rng, size);
    let World { input, options, error } = make(rng, n, &fault)?;
    let tolerance = if is_gross { error / 3.0 } else { (error / 0.4).max(0.06) };
    // Neither the test's draws nor the SKCE bear on the decision.
    let options = options.with("tolerance", tolerance)?.with("draws", 19)?.with("block-size", 2)?;
    Ok(input.report(&options)?.decision)
}
