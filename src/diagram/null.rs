use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::number::{Short, extended};
use crate::hypothesis::TestResult;
use crate::{Error, Result};

/// The histogram of a resampling test's statistic under calibration, with the observed value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NullDistribution {
    /// The test, in words.
    pub name: String,
    /// The observed statistic.
    #[serde(with = "extended")]
    pub statistic: f64,
    /// The test's p-value.
    pub p_value: f64,
    /// The bins' edges, one more than there are counts.
    pub edges: Vec<f64>,
    /// The number of resamples in each bin. Infinite ones count in the end bins.
    pub counts: Vec<usize>,
}

impl NullDistribution {
    /// From the result of the exact, consistency or bootstrap test.
    pub fn new(result: &TestResult) -> Result<Self> {
        let finite = || result.null.iter().copied().filter(|value| value.is_finite());
        let (Some(low), Some(high)) = (finite().reduce(f64::min), finite().reduce(f64::max)) else {
            let error = Error::unsupported(format!("this test has no resamples to draw: {}", result.name));
            return Err(error.with_hint("use the exact, consistency or bootstrap test"));
        };
        let bins = if high > low { result.null.len().isqrt().clamp(1, 40) } else { 1 };
        let width = if high > low { (high - low) / bins as f64 } else { low.abs().max(1.0) / 100.0 };
        let mut counts = vec![0; bins];
        result.null.iter().for_each(|value| counts[(((value - low) / width) as usize).min(bins - 1)] += 1);
        let edges = (0..=bins).map(|edge| low + edge as f64 * width).collect();
        Ok(Self {
            name: result.name.clone(),
            statistic: result.statistic,
            p_value: result.p_value,
            edges,
            counts,
        })
    }
}

impl fmt::Display for NullDistribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Null distribution of the {}; observed {}, p = {}",
            self.name,
            Short::new(self.statistic),
            Short::new(self.p_value)
        )?;
        let bins = self.edges.windows(2).zip(&self.counts);
        bins.into_iter().try_for_each(|(edges, count)| {
            write!(f, "\n{:>10} to {:<10} {count:8}", Short::new(edges[0]), Short::new(edges[1]))
        })
    }
}
