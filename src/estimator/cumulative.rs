//! Calibration errors from the running sum of the residuals.

use super::bounds::above;
use super::{Estimate, Estimator, Span};
use crate::base::parallel;
use crate::design::{Stance, Sum, Term};
use crate::family::Bernoulli;
use crate::numeric::special::normal_cdf;
use crate::{Dataset, Result};

/// How far C(u) = Σ (y − p)/n, over the rows with p ≤ u, strays from 0 (Arrieta-Ibarra et al. 2022). Tied
/// rows enter together. It needs no bins; [`CumulativeTest`](crate::hypothesis::CumulativeTest) is its test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cumulative {
    /// max |C|.
    KolmogorovSmirnov,
    /// max C − min C: the largest error of any one range of predictions.
    Kuiper,
}

/// Each distinct prediction u with C(u).
pub(crate) fn running(data: &Dataset<Bernoulli>) -> Vec<(f64, f64)> {
    let (mut pairs, mut sum) = (residuals(data).collect::<Vec<_>>(), 0.0);
    parallel::sort_pairs(&mut pairs);
    let step = |tied: &[(f64, f64)]| {
        sum += tied.iter().map(|pair| pair.1).sum::<f64>();
        (tied[0].0, sum)
    };
    pairs.chunk_by(|a, b| a.0 == b.0).map(step).collect()
}

/// The sum of feature(p)·(y − p).
pub(crate) fn residual_sum(data: &Dataset<Bernoulli>, feature: fn(f64) -> f64) -> Result<Sum> {
    let (predictions, targets) = (&data.predictions()[..], &data.targets()[..]);
    data.design().sum(data.len(), &|row| {
        let p = predictions[row].p();
        Term::event(targets[row], p).times(feature(p))
    })
}

/// The standard error of the mean residual, and the number of independent rows that would give it.
pub(super) fn noise(data: &Dataset<Bernoulli>) -> Result<(f64, f64)> {
    let sum = residual_sum(data, |_| 1.0)?;
    let error = sum.error(Stance::Observed).hypot(sum.total() / sum.units().sqrt()) / sum.weight();
    Ok((error, sum.effective_rows().unwrap_or(sum.units())))
}

impl Cumulative {
    pub(crate) fn called(self) -> &'static str {
        match self {
            Self::KolmogorovSmirnov => "Kolmogorov–Smirnov",
            Self::Kuiper => "Kuiper",
        }
    }

    /// The chance that it is `x` or more for a standard Brownian motion on \[0, 1\].
    pub(crate) fn tail(self, x: f64) -> f64 {
        let term = |k: f64| match self {
            Self::KolmogorovSmirnov => 4.0 * normal_cdf(-(2.0 * k - 1.0) * x),
            Self::Kuiper => 8.0 * k * normal_cdf(-k * x),
        };
        // Below that the series is slow, and its sum is 1 to all digits.
        if x < 0.15 {
            return 1.0;
        }
        (1..=80).rev().fold(0.0, |rest, k| term(k.into()) - rest).clamp(0.0, 1.0)
    }

    /// Where `tail` is 0.05.
    pub(crate) fn critical(self) -> f64 {
        match self {
            Self::KolmogorovSmirnov => 2.2414,
            Self::Kuiper => 2.4977,
        }
    }
}

impl Estimator<Bernoulli> for Cumulative {
    fn estimate(&self, data: &Dataset<Bernoulli>) -> Result<f64> {
        let (low, high) =
            running(data).iter().fold((0.0, 0.0), |(low, high), &(_, sum)| (sum.min(low), sum.max(high)));
        Ok(if *self == Self::Kuiper { high - low } else { high.max(low.abs()) })
    }

    fn name(&self) -> String {
        format!("{} calibration error", self.called())
    }

    /// Both are norms, so noise moves them by no more than its own size.
    fn summary(&self, data: &Dataset<Bernoulli>) -> Result<Estimate> {
        let (value, (error, rows)) = (self.estimate(data)?, noise(data)?);
        let bounds = Span {
            low: (value - self.critical() * error).max(0.0),
            high: above(value, error, rows).min(1.0),
        };
        Ok(Estimate { bounds: Some(bounds), ..Estimate::new(self.name(), value, data.len()) })
    }

    fn honours_design(&self) -> bool {
        true
    }
}

/// Each row's prediction, with its share of the mean of y − p.
pub(crate) fn residuals(data: &Dataset<Bernoulli>) -> impl Iterator<Item = (f64, f64)> {
    let share = |row: usize| data.design().weight(row) / data.len() as f64;
    data.iter().enumerate().map(move |(row, (p, &y))| (p.p(), share(row) * (f64::from(y) - p.p())))
}
