//! Observed against expected totals.

use super::{Estimate, Estimator, Span};
use crate::design::{Stance, Term};
use crate::family::{Bernoulli, Univariate};
use crate::{Dataset, Design, Error, Result};

/// Σ y / Σ E y, for events, counts and other amounts: 1 under calibration, and more if the predictions are
/// too low. Its interval is a score interval, so it holds with few events, or none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObservedOverExpected;

const NAME: &str = "observed/expected";

impl ObservedOverExpected {
    /// The estimator.
    pub fn new() -> Self {
        Self
    }

    /// From each row's outcome, predicted mean and predicted variance.
    pub(crate) fn of(design: &Design, rows: &[[f64; 3]]) -> Result<Estimate> {
        if let Some(row) = rows.iter().position(|&[y, mean, _]| y < 0.0 || mean < 0.0) {
            return Err(
                Error::degenerate(format!("{NAME} needs outcomes and means of 0 or more")).at_row(row)
            );
        }
        Self::of_any(design, rows)
    }

    /// As `of`, for stand-ins of the outcomes, which can be negative though their mean is not.
    pub(crate) fn of_any(design: &Design, rows: &[[f64; 3]]) -> Result<Estimate> {
        let [observed, expected] = [0, 1].map(|k| design.mean(rows.len(), |row| rows[row][k]).max(0.0));
        let value = observed / expected;
        if !value.is_finite() {
            return Err(Error::degenerate(format!("{NAME} has no value, since every predicted mean is 0")));
        }
        let sum = design.sum(rows.len(), &|row| {
            let [y, mean, variance] = rows[row];
            // The residual about the fitted ratio, whose variance follows that ratio if it is below 1.
            Term::new(y - value * mean, if observed > 0.0 { variance * value.min(1.0) } else { 0.0 })
        })?;
        let error = sum.error(Stance::Observed) / sum.weight() / expected;
        // The variance of the estimate, per unit of the true ratio.
        let unit = if observed > 0.0 {
            error * error / value
        } else {
            let units = design.units(rows.len())?.count;
            design.mean(rows.len(), |row| rows[row][2].max(rows[row][1])) / units / expected / expected
        };
        Ok(Self::bounded(value, unit, rows.len()))
    }

    /// With its score interval. `unit` is its variance per unit of the true ratio.
    pub(crate) fn bounded(value: f64, unit: f64, n: usize) -> Estimate {
        let step = 1.96 * 1.96 * unit / 2.0;
        let high = value + step + (step * (step + 2.0 * value)).sqrt();
        let bounds = Span { low: if high > 0.0 { value * value / high } else { 0.0 }, high };
        Estimate { bounds: high.is_finite().then_some(bounds), ..Estimate::new(NAME, value, n) }
    }
}

/// The outcome, with the mean and variance of its prediction. An infinite variance is 0, for unknown.
pub(crate) fn moments(p: &impl Univariate, y: f64) -> Result<[f64; 3]> {
    let found = p.mean_and_sd().filter(|(mean, _)| mean.is_finite());
    let (mean, sd) = found.ok_or_else(|| Error::degenerate("the prediction has no known finite mean"))?;
    Ok([y, mean, Some(sd * sd).filter(|variance| variance.is_finite()).unwrap_or(0.0)])
}

macro_rules! ratio {
    ([$($generics:tt)*] $family:ty, $row:expr) => {
        impl<$($generics)*> Estimator<$family> for ObservedOverExpected {
            fn estimate(&self, data: &Dataset<$family>) -> Result<f64> {
                Ok(self.summary(data)?.value)
            }

            fn name(&self) -> String {
                NAME.into()
            }

            fn summary(&self, data: &Dataset<$family>) -> Result<Estimate> {
                Self::of(data.design(), &data.map(10.0, $row)?)
            }

            fn honours_design(&self) -> bool {
                true
            }
        }
    };
}

ratio!([] Bernoulli, |p, &y| Ok([y.into(), p.p(), p.p() * (1.0 - p.p())]));
ratio!([D: Univariate] D, |p, y| moments(p, *y));
