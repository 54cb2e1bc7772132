//! The difference of two models' losses on the same rows.

use serde::{Deserialize, Serialize};

use crate::design::Ranks;
use crate::estimator::Span;
use crate::family::{StudentT, Univariate};
use crate::{Design, Error, Result};

/// The mean of one loss less another, judged by Student's t. For a series this is the test of Diebold and
/// Mariano (1995), with the correction of Harvey, Leybourne and Newbold (1997).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// Positive if the second loss is the lower.
    pub difference: f64,
    /// It allows for the design.
    pub standard_error: f64,
    /// The 95% interval.
    pub interval: Span,
    /// Two-sided, for the hypothesis that both are equally good.
    pub p_value: f64,
}

/// By chance alone, a variance from many rows is not this many times too small.
const FAR_MORE: f64 = 3.0;

fn totals(terms: &[f64], units: &Ranks) -> Vec<f64> {
    let mut totals = vec![0.0; units.count];
    terms.iter().zip(&units.of).for_each(|(term, &unit)| totals[unit as usize] += term);
    totals
}

/// The variance of the sum of these independent, centred terms, and its degrees of freedom.
fn independent(terms: &[f64]) -> [f64; 2] {
    let count = terms.len() as f64;
    [count / (count - 1.0) * terms.iter().map(|term| term * term).sum::<f64>(), count - 1.0]
}

/// As `independent`, for periods that overlap.
fn overlapping(terms: &[f64], steps: usize) -> [f64; 2] {
    let product = |gap: usize| {
        crate::base::monitor::interrupt();
        crate::numeric::simd::dot(&terms[gap..], &terms[..terms.len() - gap])
            * if gap > 0 { 2.0 } else { 1.0 }
    };
    let (products, count, h): (Vec<f64>, _, _) =
        ((0..steps.min(terms.len())).map(product).collect(), terms.len() as f64, steps as f64);
    let tapered = || {
        products
            .iter()
            .enumerate()
            .map(|(gap, product)| (1.0 - gap as f64 / h) * product)
            .sum::<f64>()
            .max(0.0)
    };
    let sum = Some(products.iter().sum::<f64>()).filter(|&sum| sum > 0.0).unwrap_or_else(tapered);
    [count / (count + 1.0 - 2.0 * h + h * (h - 1.0) / count) * sum, count - 1.0]
}

pub(super) fn check_finite(first: &[f64], second: &[f64]) -> Result<()> {
    for (model, losses) in [("first", first), ("second", second)] {
        if let Some(row) = losses.iter().position(|loss| !loss.is_finite()) {
            let error = Error::degenerate(format!(
                "the {model} model's loss is infinite, so the difference has no interval"
            ));
            return Err(error.at_row(row).with_hint("use a bounded score, such as brier or crps"));
        }
    }
    Ok(())
}

impl Difference {
    pub(crate) fn new(first: &[f64], second: &[f64], design: &Design) -> Result<Self> {
        Self::expecting(first, second, design, 0.0)
    }

    /// `expected` is the variance that either model gives the sum of the differences. Where that is far more than they had,
    /// a rare large loss has failed to occur, and it counts.
    pub(crate) fn expecting(first: &[f64], second: &[f64], design: &Design, expected: f64) -> Result<Self> {
        let (n, layout) =
            (crate::base::check::rows("a comparison", first.len(), 2).map(|_| first.len())?, design.layout());
        design.check_units()?;
        check_finite(first, second)?;
        let difference = design.mean(n, |row| first[row] - second[row]);
        let terms: Vec<f64> =
            (0..n).map(|row| design.weight(row) * (first[row] - second[row] - difference)).collect();
        let clusters = layout.clusters.as_ref().map(|clusters| independent(&totals(&terms, clusters)));
        let periods =
            layout.periods.as_ref().map(|periods| overlapping(&totals(&terms, periods), design.steps()));
        let [variance, mut degrees] = match (clusters, periods) {
            (Some(a), Some(b)) => {
                [(a[0] + b[0] - independent(&terms)[0]).max(a[0]).max(b[0]), a[1].min(b[1])]
            }
            (one, other) => one.or(other).unwrap_or_else(|| independent(&terms)),
        };
        if design.all_weights().is_some() {
            degrees = degrees.min(design.units(n)?.count - 1.0).max(1.0);
        }
        Self::of_mean(difference, n, [variance, degrees], expected)
    }

    /// From the mean difference in `n` rows, the variance of their sum, and its degrees of freedom.
    pub(super) fn of_mean(
        difference: f64,
        n: usize,
        [variance, degrees]: [f64; 2],
        expected: f64,
    ) -> Result<Self> {
        let variance = if expected > FAR_MORE * variance { expected } else { variance };
        let standard_error = variance.sqrt() / n as f64;
        let student = StudentT::new(0.0, 1.0, degrees)?;
        let reach = student.quantile(0.975) * standard_error;
        let p_value = match difference.abs() / standard_error {
            _ if difference == 0.0 => 1.0,
            t if t.is_finite() => 2.0 * student.cdf(-t),
            _ => 0.0,
        };
        Ok(Self {
            difference,
            standard_error,
            interval: Span { low: difference - reach, high: difference + reach },
            p_value,
        })
    }
}
