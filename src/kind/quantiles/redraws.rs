//! The basis for independent rows: thirds of both axes. A redraw then takes only the counts in their cells.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::Binomial;

use super::probes::{Placed, Score};
use crate::engine::tied;
use crate::engine::{Battery, Lanes, Part, Place, Reading, tempered};
use crate::numeric::simd;
use crate::{Generator, Result};

/// Set 3a + b holds the rows in third a of the first axis and b of the second.
const SETS: usize = 9;
/// The steps of the sketch in one unit, and an offset that keeps round totals off their edges.
const SKETCH: [f64; 2] = [30.0, 0.4321];

/// The totals of one data set are each channel's sum, in one set after another.
pub(super) struct Redraws<'d> {
    placed: Arc<Placed<'d>>,
    sizes: [u64; SETS],
    observed: Vec<f64>,
    /// For each cell, all channels.
    scores: Vec<Vec<f64>>,
    /// For each probe: its feature in each set, if it tells rows apart.
    features: Vec<Option<[f64; SETS]>>,
}

impl<'d> Redraws<'d> {
    pub(super) fn new(placed: Arc<Placed<'d>>) -> Self {
        let channels = placed.scores.len();
        let mut sizes = [0; SETS];
        let mut observed = vec![0.0; SETS * channels];
        for row in 0..placed.cells.len() {
            let set = 3 * placed.thirds[0].of[row] + placed.thirds[1].of[row];
            sizes[set] += 1;
            (0..channels).for_each(|k| observed[set * channels + k] += placed.term(row, k).residual);
        }
        let in_cell = |cell: usize| placed.scores.iter().map(|(scores, _)| scores[cell]).collect();
        let feature = |place: Place| match place {
            Place::Slope(axis) | Place::Bend(axis) => {
                let contrast = placed.thirds[axis].contrast(place == Place::Bend(axis), |_| 1.0)?;
                Some(std::array::from_fn(|set| contrast[[set / 3, set % 3][axis]]))
            }
            _ => Some([1.0; SETS]),
        };
        let scores = (0..placed.chances.len()).map(in_cell).collect();
        let features = placed.table.iter().map(|probe| feature(probe.place)).collect();
        Self { placed, sizes, observed, scores, features }
    }

    fn redrawn(&self, rng: &mut Generator) -> Vec<f64> {
        let mut totals = vec![0.0; self.observed.len()];
        for (totals, mut left) in totals.chunks_mut(self.placed.scores.len()).zip(self.sizes) {
            let mut rest = 1.0;
            for (cell, chance) in self.placed.chances.iter().enumerate() {
                let binomial =
                    Binomial::new(left, chance / rest).ok().filter(|_| cell < self.placed.levels.len());
                let count = binomial.map_or(left, |binomial| rng.sample(binomial));
                left -= count;
                rest -= chance;
                simd::add_scaled(totals, count as f64, &self.scores[cell]);
            }
        }
        totals
    }
}

impl Battery for Redraws<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        Ok(self.observed.iter().map(|total| (SKETCH[0] * total + SKETCH[1]).floor()).collect())
    }

    fn totals(&self, _: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        Ok(match lanes {
            Lanes::Redrawn(count) => (0..count).map(|_| self.redrawn(rng)).collect(),
            _ => vec![self.observed.clone()],
        })
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        let n = self.placed.cells.len() as f64;
        let sum = |channel: usize, features: &[f64; SETS]| -> f64 {
            let sets = totals.chunks(self.placed.scores.len()).zip(features);
            sets.map(|(totals, &feature)| feature.abs() * totals[channel ^ usize::from(feature < 0.0)]).sum()
        };
        let mut readings = Vec::with_capacity(self.features.len());
        for (probe, features) in self.placed.table.iter().zip(&self.features) {
            let part = |channel: usize| {
                let total = sum(channel, features.as_ref()?);
                let value = match probe.residual.score {
                    Score::Level => tempered(total, n * self.placed.scores[channel].1),
                    _ => total / n.sqrt(),
                };
                Some(Part::whole(tied(value)))
            };
            readings.push(probe.reading(self.placed.channels(probe.residual).filter_map(part).collect()));
        }
        readings
    }
}
