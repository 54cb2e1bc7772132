//! Calibration errors, mean scores, and accumulators that compute them batch by batch.
//!
//! | Estimator | For | Cost |
//! |---|---|---|
//! | [`Skce`] | any family | n², or n·B in blocks of B |
//! | [`Ucme`] | any family | n × locations |
//! | [`Ece`], [`Mce`], [`TotalVariationError`] | classes | n |
//! | [`WassersteinError`] | classes, few rows | about (n × classes)^2.5 |
//! | [`RmsEce`], [`SmoothEce`], [`Cumulative`], [`Ici`] | one event | n, or a sort |
//! | [`Coefficient`], [`Auc`] | one event | n, or a sort |
//! | [`ObservedOverExpected`] | one event, counts and amounts | n |
//! | [`Classwise`] | classes | classes × its estimator |
//! | [`MeanScore`] | where the score is defined | n |
//!
//! [`BinTotals`], [`ScoreTotals`] and [`BlockTotals`] take batches, merge, and serialise.

mod auc;
mod bin_totals;
mod binned;
mod blocks;
mod bounds;
mod classwise;
mod cumulative;
mod dependent_pairs;
mod mean_score;
mod ratio;
mod regression;
mod skce;
mod smooth;
mod spline;
mod squared;
mod ucme;
pub(crate) mod variational;
mod wasserstein;

use std::collections::BTreeMap;
use std::fmt;

pub use auc::Auc;
pub use bin_totals::BinTotals;
pub use binned::{Ece, Mce, TotalVariationError};
pub use blocks::BlockTotals;
pub(crate) use bounds::Aggregate;
pub use classwise::Classwise;
pub use cumulative::Cumulative;
pub(crate) use cumulative::residuals;
pub(crate) use cumulative::{residual_sum, running};
pub use mean_score::{MeanScore, ScoreTotals};
pub use ratio::ObservedOverExpected;
pub(crate) use ratio::moments;
pub use regression::Coefficient;
use serde::{Deserialize, Serialize};
pub use skce::Skce;
pub use smooth::SmoothEce;
pub(crate) use smooth::of_noise;
pub(crate) use smooth::smoothed;
pub use spline::Ici;
pub(crate) use spline::{Spline, basis as spline_basis};
pub use squared::RmsEce;
pub use ucme::Ucme;
pub use wasserstein::WassersteinError;

use crate::base::number::{Short, extended};
use crate::design::{Stance, Sum};
use crate::{Dataset, PredictiveDistribution, Result};

/// An estimator readied for many data sets that share their predictions. It returns an estimate
/// for each.
pub type Prepared<'a, D> = Box<dyn Fn(&[Dataset<D>]) -> Result<Vec<f64>> + Send + Sync + 'a>;

/// A number computed from predictions and outcomes, larger for worse calibration.
///
/// Any estimator becomes an exact test through
/// [`ConsistencyTest`](crate::hypothesis::ConsistencyTest).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an estimator for predictions of `{D}`",
    note = "binned errors need classes: look through a lens first, as in `data.through(Partition::equally_likely(..)?)`"
)]
pub trait Estimator<D: PredictiveDistribution>: Send + Sync {
    /// The estimate.
    fn estimate(&self, data: &Dataset<D>) -> Result<f64>;

    /// The estimator and its conventions in words, for output.
    fn name(&self) -> String {
        "custom estimator".into()
    }

    /// The estimate with its name and whatever is known of its precision.
    fn summary(&self, data: &Dataset<D>) -> Result<Estimate> {
        check_design(self, data)?;
        let estimate = Estimate::new(self.name(), self.estimate(data)?, data.len());
        let Some(contributions) = self.contributions(data)? else { return Ok(estimate) };
        crate::base::check::size("the number of contributions", contributions.len(), data.len())?;
        Ok(estimate.with_error(&data.design().about_mean(&contributions)?))
    }

    /// Whether [`estimate`](Self::estimate) uses the [sample weights](Dataset::weights), and stays
    /// right if rows depend on each other. If not, data with a [`Design`](crate::Design) are refused.
    fn honours_design(&self) -> bool {
        false
    }

    /// A number for each row, if the estimate varies as their weighted mean does: the terms of a mean,
    /// or the influence function. The summary then has a standard error, under any design.
    fn contributions(&self, _data: &Dataset<D>) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// The summary with its range under calibration, for data with a design, which redraws cannot imitate.
    #[doc(hidden)]
    fn summary_with_range(&self, _data: &Dataset<D>, _seed: u64) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// Does once what depends on the predictions of `data` alone. Override it to speed up
    /// resampling.
    fn prepare<'a>(&'a self, _data: &Dataset<D>) -> Result<Prepared<'a, D>>
    where
        D: 'a,
    {
        Ok(one_by_one(self))
    }
}

pub(crate) fn check_design<D: PredictiveDistribution>(
    estimator: &(impl Estimator<D> + ?Sized),
    data: &Dataset<D>,
) -> Result<()> {
    if estimator.honours_design() {
        return Ok(());
    }
    data.design().refuse(
        &estimator.name(),
        "the ECE, the SKCE and the scores can, and so can an estimator that `honours_design`",
    )
}

fn one_by_one<'a, D: PredictiveDistribution + 'a>(
    estimator: &'a (impl Estimator<D> + ?Sized),
) -> Prepared<'a, D> {
    Box::new(move |batch| batch.iter().map(|data| estimator.estimate(data)).collect())
}

macro_rules! forward {
    ($pointer:ty) => {
        impl<D: PredictiveDistribution, E: Estimator<D> + ?Sized> Estimator<D> for $pointer {
            fn estimate(&self, data: &Dataset<D>) -> Result<f64> {
                (**self).estimate(data)
            }

            fn name(&self) -> String {
                (**self).name()
            }

            fn summary(&self, data: &Dataset<D>) -> Result<Estimate> {
                (**self).summary(data)
            }

            fn honours_design(&self) -> bool {
                (**self).honours_design()
            }

            fn contributions(&self, data: &Dataset<D>) -> Result<Option<Vec<f64>>> {
                (**self).contributions(data)
            }

            fn summary_with_range(&self, data: &Dataset<D>, seed: u64) -> Result<Option<Estimate>> {
                (**self).summary_with_range(data, seed)
            }

            fn prepare<'a>(&'a self, data: &Dataset<D>) -> Result<Prepared<'a, D>>
            where
                D: 'a,
            {
                (**self).prepare(data)
            }
        }
    };
}

forward!(&E);
forward!(Box<E>);

/// A range of values, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The lower end.
    #[serde(with = "extended")]
    pub low: f64,
    /// The upper end.
    #[serde(with = "extended")]
    pub high: f64,
}

impl Span {
    /// Its lower end with more digits than usual, if those would show both ends alike.
    pub(crate) fn digits(&self) -> Option<Short> {
        let are_alike = Short::new(self.low).to_string() == Short::new(self.high).to_string();
        (are_alike && self.high - self.low > 1e-7 * self.high.abs())
            .then(|| Short::apart(self.low, self.high)[0])
    }

    /// The central 95% of sorted draws. From 39 draws on, one more falls outside at most 5% of the time.
    pub(crate) fn central(sorted: &[f64]) -> Option<Self> {
        let outside = ((sorted.len() + 1) / 40).max(1) - 1;
        Some(Self { low: *sorted.get(outside)?, high: sorted[sorted.len() - 1 - outside] })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] =
            [self.low, self.high].map(|end| self.digits().map_or(Short::new(end), |like| like.of(end)));
        write!(f, "{low} to {high}")
    }
}

/// An estimate, with what is needed to read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimator and its conventions, in words.
    pub name: String,
    /// A name that never changes, such as `ece` or `pit-error`, in results that were asked for by name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The start of `name` without the conventions, in a report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The estimate.
    #[serde(with = "extended")]
    pub value: f64,
    /// The number of rows used.
    pub n: usize,
    /// For scores, block estimates and fitted coefficients. It allows for the design.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard_error: Option<f64>,
    /// An approximate 95% interval for the true value, within the values that it can take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Span>,
    /// How far summation (a bound) or quadrature (an estimate) may have moved the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub integration_error: Option<f64>,
    /// Where 95% of estimates would fall if these same predictions were calibrated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibrated_range: Option<Span>,
    /// Terms that add up to the value, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, f64>,
    /// Rows left out, the cause of an infinite value, and the like.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Estimate {
    /// An estimate from `n` rows, with nothing known of its precision.
    pub fn new(name: impl Into<String>, value: f64, n: usize) -> Self {
        Self {
            name: name.into(),
            key: None,
            label: None,
            bounds: None,
            value,
            n,
            standard_error: None,
            integration_error: None,
            calibrated_range: None,
            parts: BTreeMap::new(),
            note: None,
        }
    }

    pub(crate) fn keyed(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// A number that is named after its key.
    pub(crate) fn plain(key: &str, value: f64, n: usize) -> Self {
        Self::new(key.replace('-', " "), value, n).keyed(key)
    }

    pub(crate) fn called(self, key: &str, label: &str, conventions: &str) -> Self {
        let name = if conventions.is_empty() { label.into() } else { format!("{label} ({conventions})") };
        Self { name, label: Some(label.into()), ..self.keyed(key) }
    }

    pub(crate) fn parts_in_words(&self) -> Option<String> {
        self.parts
            .iter()
            .map(|(name, &value)| format!("{name} {}", Short::new(value)))
            .reduce(|a, b| format!("{a} + {b}"))
    }

    /// From the sum of the rows' contributions. The interval allows for few independent units.
    pub(crate) fn with_error(self, sum: &Sum) -> Self {
        let (standard_error, reach) =
            (sum.standard_error(), 1.96 * sum.error(Stance::Observed) / sum.weight());
        let bounds = standard_error.map(|_| Span { low: self.value - reach, high: self.value + reach });
        Self { standard_error, bounds: bounds.filter(|_| reach.is_finite()), ..self }
    }

    /// The bounds, or else the normal 95% interval.
    pub(crate) fn interval(&self) -> Option<Span> {
        let normal = |error: f64| Span { low: self.value - 1.96 * error, high: self.value + 1.96 * error };
        self.bounds.or(self.standard_error.map(normal))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, Short::precise(self.value))?;
        self.parts_in_words().iter().try_for_each(|parts| write!(f, "\n  = {parts}"))?;
        if let Some(error) = self.standard_error {
            write!(f, "\n  standard error {}", Short::new(error))?;
        }
        if let Some(bounds) = self.bounds {
            write!(f, "\n  95% bounds on the true value: {bounds}")?;
        }
        if let Some(error) = self.integration_error {
            write!(f, "\n  integration error up to {}", Short::new(error))?;
        }
        if let Some(range) = self.calibrated_range {
            write!(f, "\n  a calibrated model would score {range}")?;
        }
        self.note.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}
