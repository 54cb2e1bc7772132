//! The basis for independent rows: sixths of the centre and thirds of the width. A redraw then takes only the counts in their cells.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::Binomial;

use super::probes::Placed;
use super::probes::{CENTRE, WIDTH, value};
use crate::engine::tied;
use crate::engine::trend;
use crate::engine::{Battery, Lanes, Part, Place, Reading, tempered};
use crate::finding::thirds::ALL_THIRDS;
use crate::numeric::simd;
use crate::numeric::summary::sorted;
use crate::{Generator, Result};

/// Set 3a + b holds the rows in sixth a of the centre and third b of the width.
const SETS: usize = 18;
/// The steps of the sketch in one unit, and an offset that keeps round totals off their edges.
const SKETCH: [f64; 2] = [30.0, 0.4321];

/// The totals of one data set are each channel's sum, in one set after another, and then the variances of those.
pub(super) struct Redraws<'d> {
    placed: Arc<Placed<'d>>,
    sizes: [u64; SETS],
    observed: Vec<f64>,
    /// For each cell, all channels.
    scores: Vec<Vec<f64>>,
    /// For each probe: its feature in each set, if it tells rows apart.
    features: Vec<Option<[f64; SETS]>>,
}

/// Each row's third of the centre, halved.
fn sixths(placed: &Placed<'_>) -> Vec<usize> {
    let centre = |row: usize| value(&placed.data.predictions()[row], CENTRE, placed.scale.middle);
    let thirds = &placed.thirds(CENTRE).of;
    let medians = ALL_THIRDS.map(|third| {
        let order = sorted((0..thirds.len()).filter(|&row| thirds[row] == third).map(centre).collect());
        order.get(order.len() / 2).copied()
    });
    thirds
        .iter()
        .zip(0..)
        .map(|(&third, row)| 2 * third + usize::from(Some(centre(row)) > medians[third]))
        .collect()
}

/// The normal score of each set's centre. Nothing, unless that tells rows apart.
fn trends(sizes: &[u64; SETS]) -> Option<[f64; SETS]> {
    let n: u64 = sizes.iter().sum();
    let below = |sixth: usize| sizes[..3 * sixth].iter().sum::<u64>() as f64 / n as f64;
    let width = |sixth: usize| below(sixth + 1) - below(sixth);
    (0..SETS / 3)
        .all(|sixth| width(sixth) < 1.0)
        .then(|| std::array::from_fn(|set| trend(below(set / 3), width(set / 3))))
}

impl<'d> Redraws<'d> {
    pub(super) fn new(placed: Arc<Placed<'d>>) -> Self {
        let channels = placed.scale.scores.len();
        let mut sizes = [0; SETS];
        let mut observed = vec![0.0; 2 * SETS * channels];
        for (row, sixth) in sixths(&placed).into_iter().enumerate() {
            let set = 3 * sixth + placed.thirds(WIDTH).of[row];
            sizes[set] += 1;
            for k in 0..channels {
                let term = placed.term(row, k);
                observed[set * channels + k] += term.residual;
                observed[(SETS + set) * channels + k] += term.variance;
            }
        }
        let in_cell = |cell: usize| placed.scale.scores.iter().map(|(scores, _)| scores[cell]).collect();
        let feature = |place: Place| match place {
            Place::Slope(CENTRE) => trends(&sizes),
            Place::Slope(axis) | Place::Bend(axis) => {
                let contrast = placed.thirds(axis).contrast(place == Place::Bend(axis), |_| 1.0)?;
                Some(std::array::from_fn(|set| contrast[[set / 6, set % 3][axis]]))
            }
            _ => Some([1.0; SETS]),
        };
        let scores = (0..placed.scale.chances.len()).map(in_cell).collect();
        let features = placed.scale.table.iter().map(|probe| feature(probe.place)).collect();
        Self { placed, sizes, observed, scores, features }
    }

    fn redrawn(&self, rng: &mut Generator) -> Vec<f64> {
        let mut totals = vec![0.0; self.observed.len() / 2];
        for (totals, mut left) in totals.chunks_mut(self.placed.scale.scores.len()).zip(self.sizes) {
            let mut rest = 1.0;
            for (cell, chance) in self.placed.scale.chances.iter().enumerate() {
                let binomial =
                    Binomial::new(left, chance / rest).ok().filter(|_| cell < self.placed.scale.levels.len());
                let count = binomial.map_or(left, |binomial| rng.sample(binomial));
                left -= count;
                rest -= chance;
                simd::add_scaled(totals, count as f64, &self.scores[cell]);
            }
        }
        let variances =
            |size: u64| self.placed.scale.scores.iter().map(move |(_, variance)| size as f64 * variance);
        totals.extend(self.sizes.into_iter().flat_map(variances));
        totals
    }
}

impl Battery for Redraws<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        Ok(self.observed[..self.observed.len() / 2]
            .iter()
            .map(|total| (SKETCH[0] * total + SKETCH[1]).floor())
            .collect())
    }

    fn totals(&self, _: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        Ok(match lanes {
            Lanes::Redrawn(count) => (0..count).map(|_| self.redrawn(rng)).collect(),
            _ => vec![self.observed.clone()],
        })
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        let (totals, variances) = totals.split_at(totals.len() / 2);
        let sum = |of: &[f64], channel: usize, features: &[f64; SETS], power: i32| -> f64 {
            let sets = of.chunks(self.placed.scale.scores.len()).zip(features);
            sets.map(|(of, &feature)| feature.abs().powi(power) * of[channel ^ usize::from(feature < 0.0)])
                .sum()
        };
        let mut readings = Vec::with_capacity(self.features.len());
        for (probe, features) in self.placed.scale.table.iter().zip(&self.features) {
            let part = |channel: usize| {
                let features = features.as_ref()?;
                let value = tempered(sum(totals, channel, features, 1), sum(variances, channel, features, 2));
                Some(Part::whole(tied(value)))
            };
            readings
                .push(probe.reading(self.placed.scale.channels(probe.residual).filter_map(part).collect()));
        }
        readings
    }
}
