use std::fmt;

use serde::{Deserialize, Serialize};

use super::binomial_band;
use crate::ability::{Pits, histogram};
use crate::base::check;
use crate::binning::Gaps;
use crate::estimator::Span;
use crate::family::{Uniform, Univariate};
use crate::numeric::summary::sorted;
use crate::{Dataset, Design, Result};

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
    /// The observed share of rows, by their weights.
    pub frequency: f64,
    /// The number of rows; rounded, where outcomes on point masses are shared among bins.
    pub count: usize,
    /// Where the share falls 95% of the time under calibration.
    pub calibrated_range: Span,
}

/// Rounding must not put a share that cannot vary outside its band.
fn steady(share: f64) -> f64 {
    (share * 1e10).round() / 1e10
}

impl PitDiagram {
    /// The points of the curve.
    pub(crate) const STEPS: usize = 100;

    /// From data seen through the [`Pit`](crate::lens::Pit) or [`Rank`](crate::lens::Rank) lens,
    /// with 1 to 1000 bins.
    pub fn new(data: &Dataset<Uniform>, bins: usize) -> Result<Self> {
        Self::of(&Pits::continuous(data.iter().map(|(p, &y)| p.cdf(y))), data.design(), bins, 0)
    }

    /// An outcome on a point mass is spread over its PIT values, and the bands come from redraws.
    pub(crate) fn of(pits: &Pits, design: &Design, bins: usize, seed: u64) -> Result<Self> {
        check::count("the number of bins", bins, 1, 1000)?;
        if !design.is_plain() {
            let gaps = [pits.gaps(design, None, bins, false)?, pits.gaps(design, None, Self::STEPS, true)?];
            let counts = [bins, Self::STEPS].map(|cells| histogram(pits.observed().iter(), cells));
            return Self::of_gaps(gaps.each_ref(), [&counts[0], &counts[1]]);
        }
        let mut diagram =
            Self::of_values(pits.observed().iter().map(|interval| interval[1]).collect(), bins)?;
        if !pits.has_masses() {
            return Ok(diagram);
        }
        let n = pits.observed().len() as f64;
        let shares = |intervals: &[[f64; 2]]| -> Vec<f64> {
            let curve = histogram(intervals.iter(), Self::STEPS).into_iter().scan(0.0, |sum, count| {
                *sum += count;
                Some(*sum)
            });
            histogram(intervals.iter(), bins)
                .into_iter()
                .chain(curve)
                .map(|count| steady(count / n))
                .collect()
        };
        let (observed, redrawn) = (shares(pits.observed()), pits.of_redraws(seed, &shares)?);
        for (k, point) in diagram.bins.iter_mut().chain(&mut diagram.curve).enumerate() {
            let range = Span::central(&sorted(redrawn.iter().map(|shares| shares[k]).collect()));
            (point.frequency, point.count) = (observed[k], (observed[k] * n).round() as usize);
            point.calibrated_range = range.unwrap_or(point.calibrated_range);
        }
        Ok(diagram)
    }

    /// From the gaps in the bins and up to each step of the curve, and the numbers of rows in each bin and step.
    pub(crate) fn of_gaps([apart, summed]: [&Gaps; 2], counts: [&[f64]; 2]) -> Result<Self> {
        let points = |gaps: &Gaps, counts: &mut dyn Iterator<Item = f64>| -> Result<Vec<PitPoint>> {
            let point = |((k, [low, high]), count): ((usize, [f64; 2]), f64)| {
                let [frequency, low, high] = [gaps.observed[k], low, high].map(steady);
                let (level, calibrated_range) = ((k + 1) as f64 / gaps.width as f64, Span { low, high });
                PitPoint {
                    level,
                    mean_prediction: gaps.expected[k],
                    frequency,
                    count: count.round() as usize,
                    calibrated_range,
                }
            };
            Ok(gaps.bands()?.into_iter().enumerate().zip(counts).map(point).collect())
        };
        let mut up_to =
            counts[1].iter().scan(0.0, |sum, count| Some(std::mem::replace(sum, *sum + count) + count));
        Ok(Self { bins: points(apart, &mut counts[0].iter().copied())?, curve: points(summed, &mut up_to)? })
    }

    fn of_values(values: Vec<f64>, bins: usize) -> Result<Self> {
        let (n, values) = (values.len(), sorted(values));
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
            curve: (1..=Self::STEPS).map(|step| point(step, Self::STEPS, 0)).collect::<Result<_>>()?,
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
