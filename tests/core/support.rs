//! Assertions, reference integration and seeded data for all topics.

use calibrant::family::Gamma;
use calibrant::nalgebra::DMatrix;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::{Gram, Result};

/// Asserts |found − expected| ≤ tolerance, which NaN fails.
#[track_caller]
pub fn close(found: f64, expected: f64, tolerance: f64, what: impl std::fmt::Debug) {
    let agree = found == expected || (found - expected).abs() <= tolerance;
    assert!(agree, "{what:?}: found {found:e}, expected {expected:e} within {tolerance:e}");
}

/// Asserts that independent draws have this mean, within 4.5 standard errors.
#[track_caller]
pub fn mean_is(draws: &[f64], expected: f64, what: impl std::fmt::Debug) {
    close(mean(draws.iter().copied()), expected, 4.5 * (variance(draws) / draws.len() as f64).sqrt(), what);
}

/// Asserts that `hits` of `trials` fit this chance, within 4.5 standard errors.
#[track_caller]
pub fn share_is(hits: usize, trials: usize, chance: f64, what: impl std::fmt::Debug) {
    let error = (chance * (1.0 - chance) / trials as f64).max(0.0).sqrt();
    close(hits as f64 / trials as f64, chance, 4.5 * error + 1e-12, what);
}

/// Asserts the Kolmogorov–Smirnov bound that uniform values pass all but 1 time in 10,000.
#[track_caller]
pub fn uniform(mut values: Vec<f64>, what: impl std::fmt::Debug) {
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    for (rank, value) in values.iter().enumerate() {
        close(*value, (rank as f64 + 0.5) / n, 2.23 / n.sqrt(), &what);
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

/// ∫ f from the least to the greatest of `breaks`, by a tanh-sinh rule between each two. It shares
/// no code with the library, and takes kinks and singularities at the breaks.
pub fn integral(breaks: &[f64], f: &dyn Fn(f64) -> f64) -> f64 {
    const STEP: f64 = 1.0 / 16.0;
    let mut breaks = breaks.to_vec();
    breaks.sort_by(f64::total_cmp);
    let piece = |low: f64, high: f64| -> f64 {
        let node = |k: i32| {
            let t = f64::from(k) * STEP;
            let share = 1.0 / (1.0 + (3.0 * t.abs().sinh()).exp());
            let x = if k < 0 { low + share * (high - low) } else { high - share * (high - low) };
            if low < x && x < high { 3.0 * t.cosh() * share * (1.0 - share) * f(x) } else { 0.0 }
        };
        (-80..=80).map(node).sum::<f64>() * STEP * (high - low)
    };
    breaks.windows(2).map(|ends| piece(ends[0], ends[1])).sum()
}

pub fn matrix(gram: &Gram<'_>) -> DMatrix<f64> {
    let n = gram.size();
    let mut entries = vec![0.0; n * n];
    gram.fill(0..n, 0..n, &mut entries);
    DMatrix::from_row_slice(n, n, &entries)
}

/// The mean of h(i, j) over i ≠ j in `rows`.
pub fn u_statistic(rows: std::ops::Range<usize>, h: &dyn Fn(usize, usize) -> f64) -> f64 {
    mean(rows.clone().flat_map(|i| rows.clone().filter(move |&j| j != i).map(move |j| h(i, j))))
}

pub fn gauss(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

/// Calibrated data, with each prediction from `prediction`.
pub fn simulated<D: PredictiveDistribution>(
    n: usize,
    seed: u64,
    prediction: impl Fn(&mut Generator) -> Result<D>,
) -> Dataset<D> {
    let mut rng = Generator::new(seed);
    let predictions: Vec<D> = (0..n).map(|_| prediction(&mut rng).unwrap()).collect();
    Dataset::simulate(predictions, &mut rng).unwrap()
}

/// The same outcomes, with each prediction changed.
pub fn distorted<D: PredictiveDistribution, E: PredictiveDistribution<Target = D::Target>>(
    data: &Dataset<D>,
    change: impl Fn(&D) -> Result<E>,
) -> Dataset<E> {
    Dataset::from_results(data.predictions().iter().map(change), data.targets().to_vec()).unwrap()
}

pub fn dirichlet(classes: usize, alpha: f64, rng: &mut Generator) -> Result<Categorical<'static>> {
    let gamma = Gamma::new(alpha, 1.0)?;
    Categorical::from_weights(&(0..classes).map(|_| gamma.sample(rng)).collect::<Vec<_>>())
}

/// Probabilities raised to a power, which is overconfident above 1.
pub fn sharpened(p: &Categorical<'_>, power: f64) -> Result<Categorical<'static>> {
    Categorical::from_weights(&p.probabilities().iter().map(|p| p.powf(power)).collect::<Vec<_>>())
}

pub fn categoricals(n: usize, classes: usize, seed: u64) -> Dataset<Categorical<'static>> {
    simulated(n, seed, |rng| dirichlet(classes, 0.5, rng))
}

pub fn coins(n: usize, seed: u64) -> Dataset<Bernoulli> {
    simulated(n, seed, |rng| Bernoulli::new(rng.random()))
}

pub fn normal(rng: &mut Generator) -> Result<Normal> {
    Normal::new(gauss(rng), rng.random_range(0.5..1.5))
}

pub fn normals(n: usize, seed: u64) -> Dataset<Normal> {
    simulated(n, seed, normal)
}

/// A mixture of one to four components.
pub fn ragged<D: PredictiveDistribution>(
    rng: &mut Generator,
    component: impl Fn(&mut Generator) -> Result<D>,
) -> Result<Mixture<D>> {
    let count = rng.random_range(1..=4);
    let components = (0..count).map(|_| component(rng)).collect::<Result<Vec<_>>>()?;
    Mixture::new(components, (0..count).map(|_| rng.random_range(0.1..1.0)).collect::<Vec<_>>())
}

pub fn full_normal(dimension: usize, rng: &mut Generator) -> Result<MvNormal> {
    let root = DMatrix::from_fn(dimension, dimension, |_, _| 0.6 * gauss(rng));
    let covariance = &root * root.transpose() + DMatrix::identity(dimension, dimension) * 0.1;
    MvNormal::full(&(0..dimension).map(|_| gauss(rng)).collect::<Vec<_>>(), &covariance)
}

/// e_y − p.
pub fn residual<D: Classifier>(data: &Dataset<D>, row: usize) -> Vec<f64> {
    let (p, y) = (&data.predictions()[row], D::class(&data.targets()[row]));
    (0..p.classes()).map(|class| f64::from(class == y) - p.probability(class)).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}
