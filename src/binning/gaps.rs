//! The gaps between observed and expected shares in sets of rows, and what chance does to them.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::design::{Running, Stance, Sum, Sums};
use crate::numeric::special::normal_cdf;
use crate::{Error, Generator, Result};

/// Each set has `width` cells. Lists over cells hold those of one set after those of another.
#[derive(Debug, Clone)]
pub(crate) struct Gaps {
    pub(crate) width: usize,
    counts: Vec<usize>,
    weights: Vec<f64>,
    pub(crate) expected: Vec<f64>,
    pub(crate) observed: Vec<f64>,
    /// Of each cell's gaps, under a design.
    sums: Option<Sums>,
    /// Whether the cells go together as the shares of independent rows do, unless the sums know better.
    is_multinomial: bool,
}

/// The quantile, at the normal score `z`, of a share with this mean and standard deviation: that of the
/// binomial share that has them.
fn share_at(mean: f64, sd: f64, z: f64) -> f64 {
    let (rare, trials) = (mean.min(1.0 - mean), mean * (1.0 - mean) / (sd * sd));
    if !trials.is_normal() {
        return mean;
    }
    if trials * rare >= 10.0 {
        return (mean + sd * z + (1.0 - 2.0 * mean) * (z * z - 1.0) / (6.0 * trials)).clamp(0.0, 1.0);
    }
    let (trials, level) = (trials.round().max(1.0), normal_cdf(if mean > 0.5 { -z } else { z }));
    let (mut hits, mut mass) = (0.0, (trials * (-rare).ln_1p()).exp());
    let mut below = mass;
    while below < level && hits < trials.min(100.0) {
        mass *= (trials - hits) / (hits + 1.0) * rare / (1.0 - rare);
        (hits, below) = (hits + 1.0, below + mass);
    }
    if mean > 0.5 { 1.0 - hits / trials } else { hits / trials }
}

impl Gaps {
    /// The most cells whose noise is followed.
    pub(crate) const MOST: usize = 20_000;

    pub(crate) fn new(width: usize) -> Self {
        let (counts, weights, expected, observed, sums) = Default::default();
        Self { width, counts, weights, expected, observed, sums, is_multinomial: false }
    }

    pub(crate) fn too_many() -> Error {
        Error::unsupported(format!(
            "under a design, ranges and bars take at most {} bins times classes",
            Self::MOST
        ))
        .with_hint("use fewer bins, or a lens such as confidence")
    }

    pub(crate) fn push(&mut self, bin: Bin<'_>) {
        self.counts.push(bin.count);
        self.weights.push(bin.weight);
        self.expected.extend(bin.prediction);
        self.observed.extend(bin.frequency);
    }

    /// Without this the rows count as independent and of equal weight.
    pub(crate) fn under(self, sums: Sums) -> Self {
        Self { sums: Some(sums), ..self }
    }

    /// For sets whose cells expect these shares, from the gaps of one cell after another.
    pub(crate) fn of_running(shares: &[f64], cells: &[Running], is_clustered: bool) -> Self {
        let mut gaps = Self { is_multinomial: true, ..Self::new(shares.len()) };
        for set in cells.chunks(shares.len()) {
            let frequency: Vec<f64> =
                set.iter().zip(shares).map(|(cell, p)| (p + cell.mean()).clamp(0.0, 1.0)).collect();
            gaps.push(Bin {
                count: set[0].rows(),
                weight: set[0].weight(),
                prediction: shares,
                frequency: &frequency,
            });
        }
        gaps.under(Running::sums(cells, is_clustered))
    }

    /// The sets, as if these were their observed shares.
    pub(crate) fn bins<'g>(&'g self, observed: &'g [f64]) -> impl Iterator<Item = Bin<'g>> {
        let shares = self.expected.chunks(self.width).zip(observed.chunks(self.width));
        (self.counts.iter().zip(&self.weights).zip(shares))
            .map(|((&count, &weight), (prediction, frequency))| Bin { count, weight, prediction, frequency })
    }

    /// For each cell, the share of all weight that its set has.
    pub(crate) fn parts(&self) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        (0..self.expected.len()).map(|cell| self.weights[cell / self.width] / total).collect()
    }

    fn sum(&self, cell: usize) -> Option<&Sum> {
        Some(&self.sums.as_ref()?.all[cell])
    }

    /// The effective number of independent units in a cell's set.
    pub(crate) fn units(&self, cell: usize) -> f64 {
        self.sum(cell).map_or(self.counts[cell / self.width] as f64, Sum::units)
    }

    /// Of one row's gap: the larger of the predicted variance and the observed mean square.
    pub(crate) fn row_variance(&self, cell: usize) -> f64 {
        let (p, f) = (self.expected[cell], self.observed[cell]);
        (p * (1.0 - p)).max(f * (1.0 - f) + (f - p).powi(2))
    }

    /// The standard error of a cell's gap. It includes the noise in how many rows fall in the set.
    pub(crate) fn error(&self, cell: usize) -> f64 {
        let Some(sum) = self.sum(cell) else { return (self.row_variance(cell) / self.units(cell)).sqrt() };
        let error = sum.error(Stance::Observed);
        error.hypot(if sum.units() < 1.5 { 0.0 } else { sum.total() / sum.units().sqrt() }) / sum.weight()
    }

    /// A standard normal number for each cell, correlated as the gaps are.
    pub(crate) fn draw(&self, rng: &mut Generator) -> Vec<f64> {
        if let Some(sums) = self.sums.as_ref().filter(|sums| !self.is_multinomial || sums.are_linked()) {
            return sums.draw(rng);
        }
        let mut all: Vec<f64> = self.expected.iter().map(|_| rng.sample(StandardNormal)).collect();
        // The shares of a set add up to 1.
        for (scores, shares) in
            all.chunks_mut(self.width).zip(self.expected.chunks(self.width)).filter(|_| self.width > 1)
        {
            let common: f64 = scores.iter().zip(shares).map(|(z, p)| z * p.sqrt()).sum();
            for (z, p) in scores.iter_mut().zip(shares).filter(|cell| *cell.1 < 0.999) {
                *z = (*z - p.sqrt() * common) / (1.0 - p).sqrt();
            }
        }
        all
    }

    fn designed(&self) -> Result<&[Sum]> {
        self.sums.as_ref().map(|sums| &sums.all[..]).ok_or_else(Self::too_many)
    }

    /// Under a design: where each cell's share falls 95% of the time if the model is calibrated.
    pub(crate) fn bands(&self) -> Result<Vec<[f64; 2]>> {
        let band = |(sum, &p): (&Sum, &f64)| {
            [-1.96, 1.96].map(|z| share_at(p, sum.error(Stance::Calibrated) / sum.weight(), z))
        };
        Ok(self.designed()?.iter().zip(&self.expected).map(band).collect())
    }

    /// Under a design: a function that draws the shares of a calibrated model. Also by how much to widen
    /// their range, since their variances are estimates.
    pub(crate) fn calibrated(&self) -> Result<(impl Fn(&mut Generator) -> Vec<f64> + Sync, f64)> {
        let sums = self.designed()?;
        let sds: Vec<f64> = sums.iter().map(|sum| sum.sd(Stance::Calibrated) / sum.weight()).collect();
        let total =
            |of: fn(&Sum, Stance) -> f64| sums.iter().map(|sum| of(sum, Stance::Calibrated)).sum::<f64>();
        let draw = move |rng: &mut Generator| {
            let cells = self.expected.iter().zip(&sds).zip(self.draw(rng));
            cells.map(|((&p, &sd), z)| share_at(p, sd, z)).collect()
        };
        Ok((draw, (total(Sum::error) / total(Sum::sd)).max(1.0)))
    }
}

/// One non-empty bin. For a binary prediction both lists hold the one number for class 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bin<'a> {
    pub(crate) count: usize,
    /// The sum of its rows' weights.
    pub(crate) weight: f64,
    pub(crate) prediction: &'a [f64],
    pub(crate) frequency: &'a [f64],
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::family::{Binomial, Univariate};
    use crate::numeric::special::normal_quantile;

    #[test]
    fn shares_follow_the_binomial_distribution() {
        for (trials, p) in [(1u32, 0.3), (12, 0.1), (40, 0.93), (5000, 0.001), (400, 0.2), (3000, 0.97)] {
            let (binomial, m) = (Binomial::new(trials.into(), p).unwrap(), f64::from(trials));
            for level in [0.025, 0.4, 0.975] {
                let found = m * share_at(p, (p * (1.0 - p) / m).sqrt(), normal_quantile(level));
                assert!((found - binomial.quantile(level)).abs() < 0.6, "{trials} {p} {level}: {found}");
            }
        }
    }
}
