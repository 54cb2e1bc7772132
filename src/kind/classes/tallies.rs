//! Counts of one class in some rows, which each redraw makes beside its sums against the landmarks.

use std::ops::Range;

use super::probes::{followed, grouped};
use super::terms::Chances;
use crate::Result;
use crate::base::parallel;
use crate::engine::stretch::Cut;
use crate::engine::tied;
use crate::engine::{LANES, tempered};
use crate::numeric::summary::{quantile, sorted};

/// The bins of a reliability diagram, which stand for regions along the main event's probability.
pub(super) const BINS: usize = 10;

/// First come the main event's bins, then each of a few classes, or else the main event, by the likeliest one, and last the narrow cells
/// along each axis.
pub(super) struct Tallies {
    followed: usize,
    grouped: usize,
    /// Row after row: the first tally of its likeliest class, its bin, and its tally along each axis.
    places: Vec<u16>,
    mains: Vec<u32>,
    pub(super) expected: Vec<f64>,
    pub(super) variances: Vec<f64>,
    /// The runs of cells that count as narrow, each with its variance.
    stretches: Vec<(Range<usize>, f64)>,
}

impl Tallies {
    /// `chance(row, class)` is the probability with which a class is redrawn.
    pub(super) fn new(rows: &Chances<'_>, chance: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let n = rows.data.len();
        let followed = followed(rows.data.count());
        let grouped = grouped(rows.data.count());
        let values =
            |axis: usize| (0..n).map(move |row| rows.data.probability(row, rows.class_along(axis, row)));
        let cuts = parallel::map(1 + followed, (100 * n * (1 + followed)) as f64, &|axis| {
            Ok(Cut::new(axis, values(axis)))
        })?;
        let order = sorted(values(0).collect());
        let edges: Vec<f64> = (1..BINS).map(|bin| quantile(&order, bin as f64 / BINS as f64)).collect();
        let mut starts = vec![BINS + followed * followed + grouped];
        cuts.iter().for_each(|cut| starts.push(starts[starts.len() - 1] + cut.ends.len()));

        let mut places = Vec::with_capacity(n * (3 + followed));
        for (row, value) in values(0).enumerate() {
            places.push((BINS + (followed + grouped.min(1)) * rows.tops[row]) as u16);
            places.push(edges.partition_point(|&edge| edge < value) as u16);
            places.extend(cuts.iter().zip(&starts).map(|(cut, &start)| start as u16 + cut.of[row]));
        }
        let mains = (0..n).map(|row| rows.main(row) as u32).collect();
        let (expected, variances, stretches) = Default::default();
        let mut this = Self { followed, grouped, places, mains, expected, variances, stretches };
        let mut moments = vec![[0.0; 2]; starts[cuts.len()]];
        for row in 0..n {
            this.each(row, |tally, class| {
                let p = chance(row, class as usize);
                moments[tally] = [moments[tally][0] + p, moments[tally][1] + p * (1.0 - p)];
            });
        }
        (this.expected, this.variances) =
            moments.into_iter().map(|[mean, variance]| (mean, variance)).unzip();
        for (cut, start) in cuts.iter().zip(starts) {
            let runs = cut.stretches().map(|run| start + run.start..start + run.end);
            this.stretches.extend(runs.map(|run| (run.clone(), this.variances[run].iter().sum())));
        }
        Ok(this)
    }

    /// Calls back with each tally that a row belongs to, and the class that counts there.
    #[inline(always)]
    fn each(&self, row: usize, mut visit: impl FnMut(usize, u32)) {
        let places = &self.places[row * (3 + self.followed)..][..3 + self.followed];
        visit(places[1].into(), self.mains[row]);
        visit(places[2].into(), self.mains[row]);
        if self.grouped > 0 {
            visit(places[0].into(), self.mains[row]);
        }
        for (class, &cell) in places[3..].iter().enumerate() {
            visit(usize::from(places[0]) + class, class as u32);
            visit(cell.into(), class as u32);
        }
    }

    /// Counts the class that each lane drew in this row.
    #[inline(always)]
    pub(super) fn count(&self, row: usize, drawn: &[u32; LANES], counts: &mut [[u32; LANES]]) {
        self.each(
            row,
            #[inline(always)]
            |tally, class| {
                let counts = &mut counts[tally];
                (0..LANES).for_each(|lane| counts[lane] += u32::from(drawn[lane] == class));
            },
        );
    }

    /// The tallies of one class, by the likeliest class.
    pub(super) fn by_likeliest(&self, class: usize) -> impl Iterator<Item = usize> {
        (0..self.followed).map(move |top| BINS + top * self.followed + class)
    }

    /// From each tally's count less its expectation: the score of the stretch that is furthest off, if there are any.
    pub(super) fn worst_stretch(&self, excess: &[f64]) -> Option<f64> {
        let mut before = Vec::with_capacity(excess.len() + 1);
        before.push(0.0);
        excess.iter().fold(0.0, |sum, excess| {
            before.push(sum + excess);
            sum + excess
        });
        let mut worst = 0.0_f64;
        for (run, variance) in &self.stretches {
            let excess = before[run.end] - before[run.start];
            if excess * excess > worst * worst * variance {
                worst = worst.max(tempered(excess, *variance).abs());
            }
        }
        (!self.stretches.is_empty()).then_some(tied(worst))
    }
}
