//! Lenses on real outcomes and counts.

use rand::RngExt;

use super::CalibrationLens;
use crate::base::random::subsample;
use crate::base::{check, limits};
use crate::family::{Bernoulli, Categorical, Ensemble, Mixture, Uniform, Univariate};
use crate::numeric::special::log_sum_exp;
use crate::numeric::tails::{FAR, ln_complement};
use crate::{Error, Generator, Result};

/// Is low < y ≤ high? Predicted as Bernoulli(F(high) − F(low)), with exact log odds far in the tails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    /// For `low` < `high`, of which either may be infinite.
    pub fn new(low: f64, high: f64) -> Result<Self> {
        if low < high {
            Ok(Self { low, high })
        } else {
            Err(Error::invalid("the interval's lower end", low, format!("below its upper end, {high}")))
        }
    }

    /// Is y ≤ `threshold`?
    pub fn at_most(threshold: f64) -> Result<Self> {
        Self::new(f64::NEG_INFINITY, check::finite("the threshold", threshold)?)
    }
}

impl<D: Univariate> CalibrationLens<D> for Interval {
    type Induced = Bernoulli;

    fn prediction(&self, p: &D) -> Result<Bernoulli> {
        let cdf = |y: f64| if y.is_finite() { p.cdf(y) } else { f64::from(y > 0.0) };
        let event = Bernoulli::new(cdf(self.high) - cdf(self.low))?;
        if event.p() < FAR {
            let inside = p.log_between(self.low, self.high);
            return Ok(Bernoulli::new(inside.exp())?.with_log_odds(inside - ln_complement(inside)));
        }
        if event.p() <= 1.0 - FAR {
            return Ok(event);
        }
        let outside = log_sum_exp(&[
            if self.low.is_finite() { p.log_cdf(self.low) } else { f64::NEG_INFINITY },
            if self.high.is_finite() { -p.cumulative_hazard(self.high) } else { f64::NEG_INFINITY },
        ]);
        Ok(event.with_log_odds(ln_complement(outside) - outside))
    }

    fn target(&self, _: &D, &y: &f64, _: &mut Generator) -> Result<bool> {
        Ok(self.low < y && y <= self.high)
    }
}

/// Is the outcome at or below the predicted τ-quantile? Predicted as Bernoulli(τ).
///
/// Where the prediction has a point mass at that quantile, as counts do, an outcome on it counts
/// as below with just the chance that makes τ exact.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantile(f64);

impl Quantile {
    /// For a level τ strictly between 0 and 1.
    pub fn new(level: f64) -> Result<Self> {
        check::level("the quantile's level", level).map(Self)
    }
}

impl<D: Univariate> CalibrationLens<D> for Quantile {
    type Induced = Bernoulli;

    fn prediction(&self, _: &D) -> Result<Bernoulli> {
        Bernoulli::new(self.0)
    }

    fn target(&self, p: &D, &y: &f64, rng: &mut Generator) -> Result<bool> {
        Ok(p.pit(y, rng) <= self.0)
    }

    fn noise_key(&self, p: &D, &y: &f64) -> Option<f64> {
        Some(p.cdf(y))
    }
}

/// The probability integral transform F(y), [randomised](Univariate::pit) for counts. Predicted
/// as uniform.
///
/// Uniform PIT values mean that all quantiles are right on average, which is weaker than
/// calibration. For ensembles use [`Rank`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pit;

impl<D: Univariate> CalibrationLens<D> for Pit {
    type Induced = Uniform;

    fn prediction(&self, _: &D) -> Result<Uniform> {
        Ok(Uniform::STANDARD)
    }

    fn target(&self, p: &D, &y: &f64, rng: &mut Generator) -> Result<f64> {
        Ok(p.pit(y, rng))
    }

    fn noise_key(&self, p: &D, &y: &f64) -> Option<f64> {
        Some(p.cdf(y))
    }
}

/// The outcome's rank among an ensemble's M members, spread evenly over its share 1/(M + 1) of
/// \[0, 1\]. Predicted as uniform, which it is when the outcome is exchangeable with the members.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rank;

impl CalibrationLens<Ensemble<f64>> for Rank {
    type Induced = Uniform;

    fn prediction(&self, _: &Ensemble<f64>) -> Result<Uniform> {
        Ok(Uniform::STANDARD)
    }

    fn target(&self, p: &Ensemble<f64>, &y: &f64, rng: &mut Generator) -> Result<f64> {
        let below = p.independent().partition_point(|&member| member < y);
        let equal = p.independent()[below..].partition_point(|&member| member <= y) + 1;
        Ok((below as f64 + rng.random::<f64>() * equal as f64) / (p.independent().len() + 1) as f64)
    }

    fn noise_key(&self, p: &Ensemble<f64>, &y: &f64) -> Option<f64> {
        Some(y + std::f64::consts::PI * p.location())
    }
}

/// The cell (a, b] of the line that holds the outcome. Predicted by each cell's probability.
///
/// This gives counts and real outcomes the binned errors and diagrams of classification.
#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    edges: Vec<f64>,
    /// Whether unlikely cells get all their digits, as a logarithmic score needs.
    has_exact_tails: bool,
}

impl Partition {
    /// From at least one edge, in strictly rising order. There is one more cell than edges.
    pub fn new(edges: impl Into<Vec<f64>>) -> Result<Self> {
        let edges = edges.into();
        check::count("the number of edges", edges.len(), 1, limits::COLUMNS - 1)?;
        edges.iter().try_for_each(|&edge| check::finite("an edge", edge).map(drop))?;
        match edges.windows(2).find(|pair| pair[0] >= pair[1]) {
            Some(pair) => Err(Error::invalid("an edge", pair[1], "above the edge before it")),
            None => Ok(Self { edges, has_exact_tails: true }),
        }
    }

    /// Up to `cells` cells, from 2 to 1000, that the predictions find about equally likely on
    /// average. The edges come from at most 256 rows; counts can make some coincide.
    pub fn equally_likely<D: Univariate>(predictions: &[D], cells: usize) -> Result<Self> {
        check::count("the number of cells", cells, 2, 1000)?;
        let rows = subsample(predictions.len(), 256, 0);
        let average =
            Mixture::equal(rows.into_iter().map(|row| predictions[row].clone()).collect::<Vec<_>>())?;
        let mut edges: Vec<f64> =
            (1..cells).map(|cell| average.quantile(cell as f64 / cells as f64)).collect();
        edges.dedup();
        Self::new(edges)
    }

    /// Faster, where no logarithm of the cells' probabilities is taken.
    pub(crate) fn without_exact_tails(self) -> Self {
        Self { has_exact_tails: false, ..self }
    }

    /// The edges between the cells.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }
}

impl<D: Univariate> CalibrationLens<D> for Partition {
    type Induced = Categorical<'static>;

    fn prediction(&self, p: &D) -> Result<Categorical<'static>> {
        let cumulative = self.edges.iter().map(|&edge| p.cdf(edge)).chain([1.0]);
        let mut cells: Vec<f64> =
            cumulative.scan(0.0, |last, cdf| Some(cdf - std::mem::replace(last, cdf))).collect();
        // A cell far below 0 is a fault of the family, which must not be mended.
        let is_far = |cell: f64| cell.abs() < FAR;
        if !self.has_exact_tails || !cells.iter().any(|&cell| is_far(cell)) {
            return Categorical::new(cells);
        }
        let mut logs = Vec::with_capacity(cells.len());
        for (k, cell) in cells.iter_mut().enumerate() {
            if is_far(*cell) {
                let low = k.checked_sub(1).map_or(f64::NEG_INFINITY, |edge| self.edges[edge]);
                logs.push(p.log_between(low, self.edges.get(k).copied().unwrap_or(f64::INFINITY)));
                *cell = logs[k].exp();
            } else {
                logs.push(cell.max(0.0).ln());
            }
        }
        Ok(Categorical::new(cells)?.with_logarithms(|| logs))
    }

    fn target(&self, _: &D, &y: &f64, _: &mut Generator) -> Result<usize> {
        Ok(self.edges.partition_point(|&edge| edge < y))
    }
}
