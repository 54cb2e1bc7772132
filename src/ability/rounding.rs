//! Probabilities and outcomes that were saved with few digits.
//!
//! Rounding is no fault of the model, but a test of the numbers as they stand would find it. So the test takes a data set
//! that is calibrated if the unrounded one was.

use std::fmt;

use rand::RngExt;

use crate::base::number::Short;
use crate::base::parallel;
use crate::base::random::{Purpose, digest};
use crate::family::{Bernoulli, Categorical, Classifier, Ensemble, Quantiles, Univariate};
use crate::numeric::special::normal_quantile;
use crate::numeric::summary::{Moments, quantile, sorted};
use crate::{Dataset, Embed, Error, Generator, PredictiveDistribution, Result};

/// Fewer rows, or fewer different values, can lie on a grid by chance or by their nature.
const FEWEST_ROWS: usize = 20;
const FEWEST_VALUES: usize = 5;
/// How far from its grid, beside its own size, single precision leaves a number.
const PRECISION: f64 = 1.2e-7;
/// Probabilities are rounded to so many decimals at most, or their zeros would hardly ever miss.
const DECIMALS: i32 = 4;
/// Probabilities crowd toward 0, so those that round to it have at most this share of a step as their mean.
const OF_A_STEP: f64 = 0.25;
/// The steps of outcomes, in each decade.
const STEPS: [f64; 4] = [5.0, 2.5, 2.0, 1.0];
/// In the predictions' spreads, the finest step that any likely number of rows would show. Quantiles pay for each tie
/// with power, and so have the second.
const FINEST: [f64; 2] = [0.02, 0.3];
/// A coarser step would hide most faults, so the outcomes are then judged as they stand.
const COARSEST: f64 = 3.0;
/// The share of the outcomes other than 0 that may lie off their grid, as a few that were mended or imputed do.
const STRAYS: f64 = 0.01;
/// So many rows give the usual spread.
const SAMPLE: usize = 64;

/// A row's place among those of all batches.
pub(crate) type Position<'p> = &'p (dyn Fn(usize) -> usize + Sync);
type Unrounded<D> = Result<Option<(Dataset<D>, Rounding)>>;
pub(super) type Unround<D> = fn(&Dataset<D>, Position<'_>) -> Unrounded<D>;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Rounding {
    Probabilities {
        decimals: i32,
    },
    /// With the predictions' usual spread.
    Outcomes {
        step: f64,
        spread: f64,
    },
}

impl Rounding {
    /// Of the outcomes.
    pub(crate) fn step(self) -> Option<f64> {
        if let Self::Outcomes { step, .. } = self { Some(step) } else { None }
    }

    /// That step, over the predictions' usual spread.
    pub(crate) fn in_spreads(self) -> f64 {
        if let Self::Outcomes { step, spread } = self { step / spread } else { 0.0 }
    }

    /// The share of what a row tells of the spread that is left.
    pub(crate) fn information(self) -> f64 {
        match self {
            Self::Probabilities { .. } => 1.0,
            // Sheppard's correction.
            Self::Outcomes { step, spread } => (1.0 + (step / spread).powi(2) / 12.0).powi(-2),
        }
    }
}

impl fmt::Display for Rounding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Probabilities { decimals } => write!(
                f,
                "the probabilities are rounded, so the test lets a 0 stand for up to {}",
                Short::precise(OF_A_STEP / 10f64.powi(decimals))
            ),
            Self::Outcomes { step, .. } => write!(
                f,
                "the outcomes are rounded to steps of {}; the verdict allows for that",
                Short::precise(step)
            ),
        }
    }
}

fn is_multiple(value: f64, step: f64) -> bool {
    (value - (value / step).round() * step).abs() <= (PRECISION * value.abs()).min(step / 100.0)
}

/// So many `strays` may lie off it.
fn is_grid(values: impl Iterator<Item = f64>, step: f64, mut strays: usize) -> bool {
    let mut seen = Vec::new();
    for value in values {
        let steps = (value / step).round();
        if !is_multiple(value, step) {
            let Some(rest) = strays.checked_sub(1) else { return false };
            strays = rest;
        } else if seen.len() < FEWEST_VALUES && !seen.contains(&steps) {
            seen.push(steps);
        }
    }
    seen.len() == FEWEST_VALUES
}

/// For outcomes that are too few to show their grid: the largest power of ten that could be its step.
pub(crate) fn likely_step(outcomes: &[f64], spread: f64) -> Option<f64> {
    let top = spread.is_normal().then(|| (COARSEST * spread).log10().floor() as i32)?;
    let mut steps = (0..).map(|down| 10f64.powi(top - down)).take_while(|&step| step >= FINEST[0] * spread);
    steps.find(|&step| outcomes.iter().all(|&y| is_multiple(y, step)))
}

/// If classes came that had a rounded 0: each 0 becomes the share of them that did, as far as rounding can explain it.
fn of_classes<D: Classifier>(data: &Dataset<D>, lifted: fn(&D, f64) -> D) -> Unrounded<D> {
    let all = || data.predictions().iter().flat_map(|p| p.probabilities()).copied();
    let decimals = (1..=DECIMALS).find(|&decimals| is_grid(all(), 10f64.powi(-decimals), 0));
    let Some(decimals) = decimals.filter(|_| data.len() >= FEWEST_ROWS) else { return Ok(None) };
    let mean = |of: &dyn Fn(&D, usize) -> usize| {
        let count = |row: usize| of(&data.predictions()[row], D::class(&data.targets()[row])) as f64;
        data.design().mean(data.len(), count)
    };
    let misses = mean(&|p, class| usize::from(p.probability(class) == 0.0));
    if misses == 0.0 {
        return Ok(None);
    }
    let zeros = mean(&|p, _| (0..p.classes()).filter(|&class| p.probability(class) == 0.0).count());
    let floor = (misses / zeros).min(OF_A_STEP / 10f64.powi(decimals));
    let predictions = data.predictions().iter().map(|p| lifted(p, floor)).collect();
    let data = Dataset::unchecked(predictions, data.targets().clone()).under(data.design());
    Ok(Some((data, Rounding::Probabilities { decimals })))
}

pub(super) fn of_event(data: &Dataset<Bernoulli>, _: Position<'_>) -> Unrounded<Bernoulli> {
    of_classes(data, |p, floor| Bernoulli::clamped(p.p().clamp(floor, 1.0 - floor)))
}

pub(super) fn of_list<'a>(data: &Dataset<Categorical<'a>>, _: Position<'_>) -> Unrounded<Categorical<'a>> {
    of_classes(data, |p, floor| {
        let total: f64 = p.probabilities().iter().map(|p| p.max(floor)).sum();
        Categorical::clamped(p.probabilities().iter().map(|p| p.max(floor) / total).collect())
    })
}

/// The coarsest step of the outcomes, if it is coarse beside the predictions' spread; and that spread.
fn step<D>(data: &Dataset<D>, finest: f64, spread: impl Fn(&D) -> f64) -> Option<[f64; 2]>
where
    D: PredictiveDistribution<Target = f64>,
{
    let sample = data.predictions().iter().step_by(data.len().div_ceil(SAMPLE));
    let spread = quantile(&sorted(sample.map(|p| spread(p).max(0.0)).collect()), 0.5);
    if data.len() < FEWEST_ROWS || !spread.is_normal() {
        return None;
    }
    let top = (COARSEST * spread).log10().floor() as i32;
    let steps = (0..).flat_map(|down| STEPS.map(|step| step * 10f64.powi(top - down)));
    let mut steps =
        steps.skip_while(|&step| step > COARSEST * spread).take_while(|&step| step >= finest * spread);
    let strays = (STRAYS * data.targets().iter().filter(|&&y| y != 0.0).count() as f64) as usize;
    steps.find(|&step| is_grid(data.targets().iter().copied(), step, strays)).map(|step| [step, spread])
}

/// Each outcome is drawn anew from the part of its prediction that rounds to it.
pub(super) fn of_line<D: Univariate>(data: &Dataset<D>, position: Position<'_>) -> Unrounded<D> {
    let Some([step, spread]) = step(data, FINEST[0], D::spread) else { return Ok(None) };
    let outcomes = parallel::rows(data.len(), 500.0, |row| {
        let p = &data.predictions()[row];
        let y = data.targets()[row];
        let mut rng =
            Generator::keyed(digest(0, &[y, p.location()]), Purpose::Reference, position(row) as u64);
        let ends = [y - step / 2.0, y + step / 2.0];
        let [low, high] = ends.map(|end| p.cdf(end));
        let drawn = (low < high && is_multiple(y, step))
            .then(|| p.quantile(low + (high - low) * rng.random::<f64>()));
        Ok(drawn.filter(|drawn| (ends[0]..=ends[1]).contains(drawn)).unwrap_or(y))
    })?;
    let data = Dataset::unchecked(data.predictions().clone(), outcomes.into()).under(data.design());
    Ok(Some((data, Rounding::Outcomes { step, spread })))
}

/// Members and quantiles are rounded as the outcomes are, unless they were already.
fn of_points<D: PredictiveDistribution<Target = f64>>(
    data: &Dataset<D>,
    found: Option<[f64; 2]>,
    points: fn(&D) -> &[f64],
    with: impl Fn(&D, Vec<f64>) -> Result<D> + Sync,
) -> Unrounded<D> {
    let all = || data.predictions().iter().flat_map(points).copied();
    let Some([step, spread]) = found.filter(|&[step, _]| !is_grid(all(), step, 0)) else { return Ok(None) };
    let rounded = |&value: &f64| (value / step).round() * step;
    let predictions = data.map(100.0, |p, _| with(p, points(p).iter().map(rounded).collect()))?;
    let data = Dataset::unchecked(predictions.into(), data.targets().iter().map(rounded).collect())
        .under(data.design());
    Ok(Some((data, Rounding::Outcomes { step, spread })))
}

pub(super) fn of_members(data: &Dataset<Ensemble>, _: Position<'_>) -> Unrounded<Ensemble> {
    let found = step(data, FINEST[0], |p| Moments::of(p.members()).variance().sqrt());
    of_points(data, found, Ensemble::independent, |_, members| Ensemble::new(members))
}

/// The same for ensembles of anything, if that is numbers.
pub(super) fn of_any_members<T: Embed + Clone>(
    data: &Dataset<Ensemble<T>>,
    position: Position<'_>,
) -> Unrounded<Ensemble<T>> {
    fn converted<A: Embed + Clone, B: Embed + Clone>(
        data: &Dataset<Ensemble<A>>,
    ) -> Result<Dataset<Ensemble<B>>> {
        let convert =
            |a: &A| B::of_number(a.coordinates()[0]).ok_or_else(|| Error::unsupported("this is no number"));
        let (predictions, outcomes): (Vec<_>, Vec<_>) =
            data.map(100.0, |p, y| Ok((p.mapped(convert)?, convert(y)?)))?.into_iter().unzip();
        Ok(Dataset::unchecked(predictions.into(), outcomes.into()).under(data.design()))
    }
    let found = T::of_number(0.0).map(|_| of_members(&converted(data)?, position)).transpose()?.flatten();
    found.map(|(numbers, rounding)| Ok((converted(&numbers)?, rounding))).transpose()
}

pub(super) fn of_quantiles(data: &Dataset<Quantiles>, _: Position<'_>) -> Unrounded<Quantiles> {
    let spread = |Quantiles { levels, values }: &Quantiles| {
        let last = levels.len() - 1;
        (values[last] - values[0]) / (normal_quantile(levels[last]) - normal_quantile(levels[0]))
    };
    of_points(
        data,
        step(data, FINEST[1], spread).filter(|_| {
            data.predictions().iter().flat_map(|p| &p.values).all(|q| q.abs() <= crate::limits::MAGNITUDE)
        }),
        |p| &p.values,
        |p, values| Quantiles::new(&p.levels, values),
    )
}
