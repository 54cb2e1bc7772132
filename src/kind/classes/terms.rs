//! The residuals of classes, row by row. Probabilities count as weights, as in a redraw.

use super::probes::{self, CLASSES, LOG_LOSS, MAIN, Residual};
use crate::Result;
use crate::ability::Classes;
use crate::base::parallel;
use crate::design::{Running, Term};
use crate::engine::normal::Source;
use crate::engine::ranks::Terms;
use crate::engine::{NO_CHANCE, Probe, largest};
use crate::numeric::simd;
use std::ops::Range;

/// Of very many classes, the frequencies of at least this many are followed.
pub(super) const WATCHED: usize = 2000;
/// Beyond so many classes for each row, the rest expect too few rows to show anything.
const PER_ROW: usize = 4;

pub(super) struct Chances<'a> {
    pub(super) data: Classes<'a>,
    /// Each row's likeliest class.
    pub(super) tops: Vec<usize>,
    /// One over the sum of each row's probabilities.
    factors: Vec<f64>,
    /// The classes whose frequencies are followed, in rising order.
    pub(super) watched: Vec<usize>,
    /// If the chances are an ensemble's, with the outcome as one more member: those of the members alone.
    pub(super) members: Option<Classes<'a>>,
}

/// All classes, unless they are so many that most can never occur in these rows; then the likeliest. Under a design
/// each costs a sum for every independent unit.
fn watched(data: &Classes<'_>) -> Vec<usize> {
    let most = if data.design().is_plain() { WATCHED.max(PER_ROW * data.len()) } else { WATCHED };
    if data.count() <= most {
        return (0..data.count()).collect();
    }
    let mut totals = vec![0.0; data.count()];
    (0..data.len()).for_each(|row| simd::add_scaled(&mut totals, 1.0, data.row(row)));
    let mut watched = largest(totals, most);
    watched.sort_unstable();
    watched
}

impl<'a> Chances<'a> {
    pub(super) fn new(data: Classes<'a>) -> Result<Self> {
        let of_row = |row: usize| match data.row(row) {
            [_] => Ok((data.top_class(row), 1.0)),
            all => Ok((data.top_class(row), simd::sum(all).recip())),
        };
        let (tops, factors) =
            parallel::rows(data.len(), 3.0 * data.count() as f64, of_row)?.into_iter().unzip();
        Ok(Self { watched: watched(&data), data, tops, factors, members: None })
    }

    pub(super) fn chance(&self, row: usize, class: usize) -> f64 {
        (self.data.probability(row, class) * self.factors[row]).min(1.0)
    }

    /// The class that the main event is about.
    pub(super) fn main(&self, row: usize) -> usize {
        if self.data.count() == 2 { 1 } else { self.tops[row] }
    }

    /// The class whose probability is this axis.
    pub(super) fn class_along(&self, axis: usize, row: usize) -> usize {
        axis.checked_sub(1).unwrap_or_else(|| self.main(row))
    }

    /// The mean and the variance of the loss, which stops where a class has the chance `least`.
    pub(super) fn expected_loss(&self, row: usize, least: f64) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for p in (0..self.data.count()).map(|class| self.chance(row, class)) {
            let loss = -p.max(least).ln();
            sums = [sums[0] + p * loss, sums[1] + p * loss * loss];
        }
        [sums[0], (sums[1] - sums[0] * sums[0]).max(0.0)]
    }

    pub(super) fn sources(&self, probe: &Probe<Residual>) -> Vec<Source> {
        probes::sources(probe.residual, probe.place, self.data.count(), &self.watched)
    }

    /// For any channel but the log loss: whether its event occurred, and the chance of that.
    #[inline]
    fn event(&self, row: usize, channel: usize) -> (bool, f64) {
        let class = if channel == MAIN { self.main(row) } else { self.watched[channel - CLASSES] };
        let occurred = self.data.outcome(row) == class;
        let chance = self.chance(row, class);
        if channel == MAIN && self.data.count() > 2 { (!occurred, 1.0 - chance) } else { (occurred, chance) }
    }
}

impl Terms for Chances<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.data.len(), CLASSES + if self.data.count() == 2 { 0 } else { self.watched.len() }]
    }

    fn fill(&self, row: usize, out: &mut [Term]) {
        for (channel, out) in out.iter_mut().enumerate() {
            *out = if channel == LOG_LOSS {
                let [mean, variance] = self.expected_loss(row, NO_CHANCE);
                Term::new(-self.chance(row, self.data.outcome(row)).max(NO_CHANCE).ln() - mean, variance)
            } else {
                let (occurred, chance) = self.event(row, channel);
                Term::event(occurred, chance)
            };
        }
    }

    fn along(&self, axis: usize, row: usize) -> [f64; 2] {
        let p = self.data.probability(row, self.class_along(axis, row));
        [p, p * (1.0 - p)]
    }

    fn single(&self, row: usize, channel: usize) -> (Term, [f64; 2]) {
        let (occurred, chance) = self.event(row, channel);
        (Term::event(occurred, chance), Running::cubes_of_event(chance))
    }

    fn alike(&self) -> Range<usize> {
        CLASSES..if self.data.count() > probes::FEW { self.shape()[1] } else { CLASSES }
    }

    fn groups(&self) -> (usize, &[usize]) {
        (self.data.count(), &self.tops)
    }

    fn impossible(&self) -> Option<usize> {
        let data = &self.data;
        (0..data.len()).any(|row| data.probability(row, data.outcome(row)) == 0.0).then_some(LOG_LOSS)
    }
}
