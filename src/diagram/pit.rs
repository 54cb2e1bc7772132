use std::fmt;

use serde::{Deserialize, Serialize};

use super::binomial_band;
use crate::base::check;
use crate::estimator::Span;
use crate::family::{Uniform, Univariate};
use crate::numeric::summary::sorted;
use crate::{Dataset, Result};

/// The histogram of PIT values and the quantile-calibration curve, with bands that hold 95% of
/// calibrated results at each point alone.
///
/// A U shape means predictions that are too narrow, a hump too wide, and a slope biased.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PitDiagram {
    /// The bins of equal width, empty ones included. Each `level` is a bin's upper edge.
    pub bins: Vec<PitPoint>,
    /// The share of outcomes at or below the predicted quantile, at the levels 0.01, 0.02, …, 1.
    pub curve: Vec<PitPoint>,
}

/// A bin or a point of a [`PitDiagram`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PitPoint {
    /// The quantile level.
    pub level: f64,
    /// The predicted share of rows.
    pub mean_prediction: f64,
    /// The observed share of rows.
    pub frequency: f64,
    /// The number of rows.
    pub count: usize,
    /// Where the share falls 95% of the time under calibration.
    pub calibrated_range: Span,
}

impl PitDiagram {
    /// From data seen through the [`Pit`](crate::lens::Pit) or [`Rank`](crate::lens::Rank) lens,
    /// with 1 to 1000 bins.
    pub fn new(data: &Dataset<Uniform>, bins: usize) -> Result<Self> {
        check::count("the number of bins", bins, 1, 1000)?;
        let (n, values) = (data.len(), sorted(data.iter().map(|(p, &y)| p.cdf(y)).collect()));
        let up_to = |step: usize, steps: usize| {
            if step == 0 { 0 } else { values.partition_point(|&u| u <= step as f64 / steps as f64) }
        };
        let point = |step: usize, steps: usize, first: usize| {
            let count = up_to(step, steps) - up_to(first, steps);
            let mean_prediction = (step - first) as f64 / steps as f64;
            let calibrated_range = binomial_band(n, mean_prediction)?;
            Ok(PitPoint {
                level: step as f64 / steps as f64,
                mean_prediction,
                frequency: count as f64 / n as f64,
                count,
                calibrated_range,
            })
        };
        Ok(Self {
            bins: (1..=bins).map(|bin| point(bin, bins, bin - 1)).collect::<Result<_>>()?,
            curve: (1..=100).map(|step| point(step, 100, 0)).collect::<Result<_>>()?,
        })
    }
}

impl fmt::Display for PitDiagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PIT histogram\n{:>10} {:>10} {:>9}  if calibrated (95%)", "PIT up to", "share", "rows")?;
        for bin in &self.bins {
            let Span { low, high } = bin.calibrated_range;
            let mark = if (low..=high).contains(&bin.frequency) { "" } else { "  outside" };
            write!(
                f,
                "\n{:10.3} {:10.4} {:9}  {low:.4} to {high:.4}{mark}",
                bin.level, bin.frequency, bin.count
            )?;
        }
        Ok(())
    }
}
