//! The basis for independent rows: what each probe reads from the totals of a redraw.

use std::ops::Range;
use std::sync::Arc;

use super::null::{Null, Scheme};
use super::probes::Residual;
use super::residuals::{BIAS, Residuals, SKEW, SPREAD, WAVES};
use super::totals::Totals;
use crate::engine::{Battery, Lanes, NO_CHANCE, Part, Place, Probe, Reading};
use crate::{Generator, Result};

/// The steps of the sketch in one unit, and an offset that keeps round scores off their edges.
const SKETCH: [f32; 2] = [3.0, 0.4];

impl Totals {
    fn mean(&self, totals: &[f64], k: usize, kind: usize) -> f64 {
        self.channel(totals, k, kind).total() / self.n as f64
    }

    /// The variance of the normal scores about their own mean, so that a bias alone does not read
    /// as too narrow. Large Mahalanobis distances mean the same as a large variance.
    fn variance(&self, totals: &[f64], k: usize) -> f64 {
        let bias = self.mean(totals, k, BIAS);
        if k == self.shape.dimension {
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

    /// The third central moment of the normal scores.
    fn skew(&self, totals: &[f64], k: usize) -> f64 {
        let [bias, spread, skew] = [BIAS, SPREAD, SKEW].map(|kind| self.mean(totals, k, kind));
        (skew - 3.0 * bias * spread + 2.0 * bias.powi(3)) / self.noise(totals, k, BIAS).powi(3)
    }

    fn of_pair(&self, totals: &[f64], pair: usize, place: Place) -> f64 {
        let (j, k) = self.shape.pairs[pair];
        let channel = self.product(totals, pair);
        let value = match place {
            Place::Regions(scale) => channel.norm(scale).sqrt(),
            // The product of the two biases is no dependence.
            _ => channel.total() / self.n as f64 - self.mean(totals, j, BIAS) * self.mean(totals, k, BIAS),
        };
        value / (self.noise(totals, j, BIAS) * self.noise(totals, k, BIAS))
    }

    fn of_coordinate(&self, totals: &[f64], k: usize, probe: &Probe<Residual>) -> Option<f64> {
        // The bias of the Mahalanobis distance is a spread.
        let kinds = if k == self.shape.dimension { Residual::Bias } else { probe.residual }.kinds();
        let kind = kinds.start;
        Some(match (probe.place, probe.residual) {
            (Place::Regions(scale), _) => {
                let norm =
                    |kind| self.channel(totals, k, kind).norm(scale) / self.noise(totals, k, kind).powi(2);
                kinds.map(norm).sum::<f64>().sqrt()
            }
            (Place::Slope(axis), _) => self.slope(totals, k, [kind, axis, 0])? / self.noise(totals, k, kind),
            (Place::Bend(axis), _) => self.slope(totals, k, [kind, axis, 1])? / self.noise(totals, k, kind),
            (_, Residual::Bias) => self.mean(totals, k, kind) / self.noise(totals, k, kind),
            (_, Residual::Spread | Residual::Scatter) => self.variance(totals, k),
            (_, Residual::Waves) => WAVES.map(|kind| self.mean(totals, k, kind).powi(2)).sum::<f64>().sqrt(),
            (_, Residual::Skew) => self.skew(totals, k),
            _ => self.mean(totals, k, kind),
        })
    }

    fn parts(&self, totals: &[f64], probe: &Probe<Residual>) -> Vec<Part> {
        let shape = &self.shape;
        if probe.residual == Residual::Far {
            return self.far_tails(totals).into_iter().map(|score| Part::of(0, score)).collect();
        }
        if probe.residual == Residual::Product {
            let part = |pair| {
                Part::of(shape.index_of_pair(pair, probe.place), self.of_pair(totals, pair, probe.place))
            };
            return (0..shape.pairs.len()).map(part).collect();
        }
        let count = shape.dimension + usize::from(shape.has_distance && probe.residual == Residual::Scatter);
        (0..count).filter_map(|k| Some(Part::of(k, self.of_coordinate(totals, k, probe)?))).collect()
    }
}

pub(super) struct Redraws<'a> {
    null: Arc<Null<'a>>,
    sums: Totals,
    probes: Vec<Probe<Residual>>,
}

impl<'a> Redraws<'a> {
    pub(super) fn new(null: Arc<Null<'a>>) -> Result<Self> {
        let sums = Totals::new(&null)?;
        Ok(Self { probes: sums.shape.table(), sums, null })
    }
}

impl Battery for Redraws<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        let (mut rng, mut out) = (Generator::new(0), vec![Residuals::default(); self.null.coordinates()]);
        let side = |row: usize| {
            self.null
                .fill(row, Lanes::Observed, &mut rng, &mut out)
                .map(|()| f64::from(SKETCH[0] * out[0][BIAS] + SKETCH[1]).floor())
        };
        (0..self.sums.n).map(side).collect()
    }

    fn totals(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        self.sums.of(&self.null, rows, lanes, rng)
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        let mean = |k: usize| self.sums.mean(totals, k, BIAS);
        let joint = self.null.joint.as_ref().map(|joint| {
            let products = self.sums.products(totals);
            let n = self.sums.n as f64;
            (joint, joint.correlations(products, &mean, n), joint.forms(products, &mean, n))
        });
        let parts = |probe: &Probe<Residual>| match (probe.residual, &joint) {
            (Residual::Form(form), Some((.., forms))) => vec![Part::whole(forms[form as usize])],
            (Residual::Pair, Some((joint, found, _))) => {
                joint.gaps(found.clone()).enumerate().map(|(pair, gap)| Part::of(pair, gap)).collect()
            }
            _ => self.sums.parts(totals, probe),
        };
        self.probes.iter().map(|probe| probe.reading(parts(probe))).collect()
    }

    fn is_additive(&self) -> bool {
        let Scheme::Line(pits) = &self.null.scheme else { return false };
        pits.observed().iter().all(|&[low, high]| high > NO_CHANCE && low < 1.0 - NO_CHANCE)
    }
}
