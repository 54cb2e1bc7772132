//! Tests of the null hypothesis that the model is calibrated. [`ExactTest`] allows for a
//! [`Design`](crate::Design); those that cannot refuse data that have one.
//!
//! | Test | Level | Cost | Use it |
//! |---|---|---|---|
//! | [`ExactTest`] | exact | n × draws | by default |
//! | [`ConsistencyTest`] | exact | draws × its estimator | to test with an estimator of your choice |
//! | [`BootstrapTest`] | as n grows | n² × draws | for the papers' most powerful test |
//! | [`BlockTest`] | as the blocks grow many | n × block size | on streams and very large data |
//! | [`BoundTest`] | at most α | its estimator | for a guarantee without resampling |
//! | [`CmeTest`] | from hundreds of rows | n × locations | to probe chosen locations |
//! | [`KccsdTest`] | as n grows | n² × draws | for models that have only ∇ log p |
//! | [`CumulativeTest`], [`SpiegelhalterTest`], [`HosmerLemeshowTest`] | as n grows | n | where referees ask for them |

mod binary;
mod block;
mod bootstrap;
mod bound;
mod cme;
mod consistency;
mod kccsd;

use std::fmt;

pub use binary::{CumulativeTest, HosmerLemeshowTest, SpiegelhalterTest};
pub use block::{BlockTest, BlockVariance};
pub use bootstrap::BootstrapTest;
pub use bound::BoundTest;
pub use cme::CmeTest;
pub use consistency::ConsistencyTest;
pub use kccsd::KccsdTest;
use serde::{Deserialize, Serialize};

pub use crate::ability::Testable;
use crate::base::number::{Short, counted, extended};
use crate::estimator::{Estimate, Span};
pub use crate::finding::{Condition, Direction, Finding, FindingKind, Region};
pub use crate::kind::ExactTest;
use crate::numeric::summary::sorted;

/// Resamples of a test unless you say otherwise. The smallest p-value is then 0.001.
pub(crate) const DRAWS: usize = 999;
/// The usual level of a verdict.
pub(crate) const LEVEL: f64 = 0.05;

/// The result of any test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The test, in words.
    pub name: String,
    /// The test statistic; each test says what it is.
    #[serde(with = "extended")]
    pub statistic: f64,
    /// The p-value. From resampling it is (1 + hits)/(1 + draws), never 0.
    pub p_value: f64,
    /// The number of rows used.
    pub n: usize,
    /// Under a design: how many independent rows of equal weight would show a shared fault as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_rows: Option<f64>,
    /// The calibration error that the test rests on, if it rests on one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// The block test's one-sided lower confidence limit for the SKCE.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lower_limit: Option<f64>,
    /// The number of resamples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draws: Option<usize>,
    /// The seed of the resamples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// What the exact test found wrong, strongest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Why the p-value of an approximate test may be wrong for these rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
    /// The statistic of each resample, in rising order. It is not serialised.
    #[serde(skip)]
    pub null: Vec<f64>,
}

impl TestResult {
    pub(crate) fn new(name: impl Into<String>, statistic: f64, p_value: f64, n: usize) -> Self {
        let (estimate, lower_limit, draws, seed, findings, caution, null) = Default::default();
        Self {
            name: name.into(),
            statistic,
            p_value,
            n,
            effective_rows: None,
            estimate,
            lower_limit,
            draws,
            seed,
            findings,
            caution,
            null,
        }
    }

    /// Cautions that the test has too little to go by, if there is a cause.
    pub(crate) fn doubted(self, cause: Option<String>) -> Self {
        let caution = cause.map(|cause| {
            format!("{cause}, so this p-value can be far too small; the exact test holds at any size")
        });
        Self { caution, ..self }
    }

    /// Resamples within `tolerance` of the statistic are ties, and count against rejection.
    pub(crate) fn resampled(
        name: impl Into<String>,
        statistic: f64,
        null: Vec<f64>,
        tolerance: f64,
        n: usize,
        seed: u64,
    ) -> Self {
        let hits = null.iter().filter(|&&value| value >= statistic || value >= statistic - tolerance).count();
        let p_value = (1 + hits) as f64 / (1 + null.len()) as f64;
        Self {
            draws: Some(null.len()),
            seed: Some(seed),
            null: sorted(null),
            ..Self::new(name, statistic, p_value, n)
        }
    }

    /// The central 95% of the resamples.
    pub(crate) fn null_range(&self) -> Option<Span> {
        Span::central(&self.null)
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict =
            if self.p_value <= 0.05 { "calibration is rejected" } else { "calibration is not rejected" };
        write!(f, "{}: p = {}, so {verdict} at level 0.05", self.name, Short::new(self.p_value))?;
        write!(f, "\n  statistic {} on {}", Short::precise(self.statistic), counted(self.n, "row"))?;
        if let Some(rows) = self.effective_rows {
            write!(f, " (worth about {rows:.0} independent ones)")?;
        }
        if let (Some(draws), Some(seed)) = (self.draws, self.seed) {
            write!(f, ", {draws} draws, seed {seed}")?;
        }
        if let Some(estimate) = &self.estimate {
            write!(f, "\n  {}", estimate.to_string().replace('\n', "\n  "))?;
        }
        if let Some(limit) = self.lower_limit {
            write!(f, "\n  lower confidence limit {}", Short::new(limit))?;
        }
        self.caution.iter().try_for_each(|caution| write!(f, "\n  caution: {caution}"))?;
        self.findings.iter().try_for_each(|finding| write!(f, "\n  - {finding}"))
    }
}
