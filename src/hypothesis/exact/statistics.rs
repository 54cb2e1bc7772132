//! The statistics for outcomes other than classes.

use std::ops::Range;

use super::battery::{Aim, Alarm, Battery, Lanes, Reading, Side, Slope, Statistic};
use super::describe::{self, Fault};
use super::features::{CONSTANT, SCALES, WIDTH};
use super::null::{Null, Scheme};
use super::recombined::Additive;
use super::residuals::{ALL, BIAS, MEDIAN, NO_CHANCE, Residuals, SKEW, SPREAD, TAILS, WAVES};
use super::totals::Totals;
use crate::ability::Rows;
use crate::{Generator, Result};

/// The weight of each residual's square in the kernel statistic of shape: smooth faults count most.
const KERNEL_WEIGHTS: [f64; SKEW] = [0.0, 1.0, 1.0, 0.8, 0.4];

/// Each slope with its weight, its residual, and whether it runs along the spread.
const SLOPES: [(Slope, f64, usize, bool); 3] = [
    (Slope::BiasAlongLocation, 0.1, BIAS, false),
    (Slope::SpreadAlongSpread, 0.05, SPREAD, true),
    (Slope::SpreadAlongLocation, 0.05, SPREAD, false),
];

impl Totals {
    fn each(&self, part: impl Fn(usize) -> f64) -> Vec<f64> {
        (0..self.dimension).map(part).collect()
    }

    fn mean(&self, totals: &[f64], k: usize, kind: usize) -> f64 {
        self.channel(totals, k, kind).at(CONSTANT) / self.n as f64
    }

    /// The variance of the normal scores about their own mean, so that a bias alone does not read
    /// as too narrow. Large Mahalanobis distances mean the same as a large variance.
    fn variance(&self, totals: &[f64], k: usize) -> f64 {
        let bias = self.mean(totals, k, BIAS);
        if k == self.dimension {
            1.0 + 2f64.sqrt() * bias
        } else {
            1.0 + self.mean(totals, k, SPREAD) - f64::from(self.n > 1) * bias * bias
        }
    }

    /// How many times more a residual scatters than under calibration, and at least 1. Statistics
    /// are divided by it, or predictions that are merely too narrow would set off every other one.
    fn noise(&self, totals: &[f64], k: usize, kind: usize) -> f64 {
        let square = 1.0 + self.mean(totals, k, SPREAD);
        match kind {
            BIAS => (square - self.mean(totals, k, kind).powi(2)).max(1.0).sqrt(),
            SPREAD => square.max(1.0),
            // The waves are bounded by √2.
            _ => square.clamp(1.0, 2.0).sqrt(),
        }
    }

    fn pair_noise(&self, totals: &[f64], pair: usize) -> f64 {
        let (j, k) = self.pairs[pair];
        self.noise(totals, j, BIAS) * self.noise(totals, k, BIAS)
    }

    fn steadied(&self, totals: &[f64], k: usize, kind: usize, feature: usize) -> f64 {
        self.channel(totals, k, kind).at(feature) / self.n as f64 / self.noise(totals, k, kind)
    }

    fn norm(&self, totals: &[f64], k: usize, kind: usize, scale: usize) -> f64 {
        let norm = self.channel(totals, k, kind).norm(scale);
        norm.map_or(0.0, |norm| norm / self.noise(totals, k, kind).powi(2))
    }

    /// The third central moment of the normal scores.
    fn skew(&self, totals: &[f64], k: usize) -> f64 {
        let [bias, spread, skew] = [BIAS, SPREAD, SKEW].map(|kind| self.mean(totals, k, kind));
        (skew - 3.0 * bias * spread + 2.0 * bias.powi(3)) / self.noise(totals, k, BIAS).powi(3)
    }

    /// The first feature that is a location, or a spread.
    fn first_feature(&self, slope: usize) -> usize {
        CONSTANT + 1 + if SLOPES[slope].3 { self.dimension } else { 0 }
    }

    fn slopes(&self, totals: &[f64], slope: usize) -> Vec<f64> {
        let features = (self.first_feature(slope)..WIDTH).take(self.dimension);
        features.enumerate().map(|(k, feature)| self.steadied(totals, k, SLOPES[slope].2, feature)).collect()
    }

    /// Less the product of the two biases, which is no dependence.
    fn dependence(&self, totals: &[f64], _: usize) -> Vec<f64> {
        let excess = |(pair, &(j, k)): (usize, &(usize, usize))| {
            let biases = self.mean(totals, j, BIAS) * self.mean(totals, k, BIAS);
            (self.product(totals, pair).at(CONSTANT) / self.n as f64 - biases) / self.pair_noise(totals, pair)
        };
        self.pairs.iter().enumerate().map(excess).collect()
    }

    /// The kernel statistic of one coordinate's residuals other than the bias.
    fn local_shape(&self, totals: &[f64], k: usize, scale: usize) -> f64 {
        // The bias of the Mahalanobis distance is a spread.
        let weight =
            |kind: usize| if (k, kind) == (self.dimension, BIAS) { 1.0 } else { KERNEL_WEIGHTS[kind] };
        (0..self.residuals().min(SKEW)).map(|kind| weight(kind) * self.norm(totals, k, kind, scale)).sum()
    }

    fn local_shapes(&self, totals: &[f64], scale: usize) -> Vec<f64> {
        let of_pair = |pair: usize| {
            self.product(totals, pair)
                .norm(scale)
                .map_or(0.0, |norm| norm / self.pair_noise(totals, pair).powi(2))
        };
        let singles = (0..self.coordinates).map(|k| self.local_shape(totals, k, scale));
        vec![singles.chain((0..self.pairs.len()).map(of_pair)).sum()]
    }

    fn statistics(&self, is_located: bool) -> Vec<Statistic<Self>> {
        use Side::{Both, High, Low};
        let new = Statistic::<Self>::new;
        let mut all = vec![new(Aim::Bias, Both, 0.2, |s, t, _| s.each(|k| s.steadied(t, k, BIAS, CONSTANT)))];
        for side in [High, Low] {
            all.push(new(Aim::Spread, side, 0.13, |s, t, _| {
                (0..s.coordinates).map(|k| s.variance(t, k)).collect()
            }));
            all.extend((self.dimension > 1).then(|| {
                new(Aim::JointSpread, side, 0.1, |s, t, _| vec![s.each(|k| s.variance(t, k)).iter().sum()])
            }));
        }
        for (setting, &(slope, weight, ..)) in SLOPES.iter().enumerate() {
            if is_located && self.first_feature(setting) < WIDTH {
                all.push(Statistic { setting, ..new(Aim::Trend(slope), Both, weight, Self::slopes) });
            }
        }
        if self.residuals() == ALL {
            all.extend([
                new(Aim::Median, Both, 0.12, |s, t, _| s.each(|k| s.mean(t, k, MEDIAN))),
                new(Aim::Shape, High, 0.08, |s, t, _| {
                    s.each(|k| WAVES.map(|kind| s.mean(t, k, kind).powi(2)).sum())
                }),
                new(Aim::Skew, Both, 0.04, |s, t, _| s.each(|k| s.skew(t, k))),
                new(Aim::Tails, High, 0.05, |s, t, _| s.each(|k| s.mean(t, k, TAILS))),
            ]);
        }
        all.extend((!self.pairs.is_empty()).then(|| new(Aim::Dependence, Both, 0.15, Self::dependence)));
        for setting in 0..SCALES.len() {
            let biases = new(Aim::LocalBias, High, 0.05, |s, t, scale| {
                vec![s.each(|k| s.norm(t, k, BIAS, scale)).iter().sum()]
            });
            let shapes = new(Aim::LocalShape, High, 0.02, Self::local_shapes);
            all.extend([biases, shapes].map(|statistic| Statistic { setting, ..statistic }));
        }
        all
    }
}

pub(super) struct OnCoordinates<'a> {
    null: Null<'a>,
    sums: Totals,
    statistics: Vec<Statistic<Totals>>,
}

impl<'a> OnCoordinates<'a> {
    pub(super) fn new(rows: &'a dyn Rows, seed: u64) -> Result<Self> {
        let null = Null::new(rows, seed)?;
        let sums = Totals::new(&null)?;
        Ok(Self { statistics: sums.statistics(!null.summaries.is_empty()), sums, null })
    }
}

impl Battery for OnCoordinates<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        let (mut rng, mut out) = (Generator::new(0), vec![Residuals::default(); self.null.coordinates()]);
        let side = |row: usize| {
            self.null
                .fill(row, Lanes::Observed, &mut rng, &mut out)
                .map(|()| f64::from(3.0 * out[0][BIAS] + 0.4).floor())
        };
        (0..self.sums.n).map(side).collect()
    }

    fn totals(&self, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        self.of_rows(0..self.sums.n, lanes, rng)
    }

    fn additive(&self) -> Option<&dyn Additive> {
        let Scheme::Line(pits) = &self.null.scheme else { return None };
        pits.observed().iter().all(|&[low, high]| high > NO_CHANCE && low < 1.0 - NO_CHANCE).then_some(self)
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        self.statistics.iter().map(|statistic| statistic.read(&self.sums, totals)).collect()
    }

    fn describe(&self, totals: &[f64], alarms: &[Alarm]) -> Result<Vec<Fault>> {
        let sums = &self.sums;
        let local =
            |k: usize, scale: usize| sums.norm(totals, k, BIAS, scale) + sums.local_shape(totals, k, scale);
        let suspects = describe::largest(sums.each(|k| local(k, 0) + local(k, 1)), 2);
        describe::coordinates(&self.null, alarms, &suspects)
    }
}

impl Additive for OnCoordinates<'_> {
    fn of_rows(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        self.sums.of(&self.null, rows, lanes, rng)
    }
}
