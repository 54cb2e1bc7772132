//! The residuals and the measures of summed predictions on the line.

use nalgebra::DMatrix;

use super::amounts::PROBED;
use super::faults::Errors;
use super::probes::FAR_TAILS;
use super::residuals::{ALL, BIAS, SKEW, SPREAD, TAILS};
use super::sums::{LineSums, Slice};
use crate::ability::Band;
use crate::design::{Census, Running};
use crate::engine::NO_CHANCE;
use crate::engine::cells::{Block, Summed};
use crate::engine::grid::Merge;
use crate::engine::stretch::Cell;
use crate::finding::evidence::{Measure, Sums, Term, Unit};
use crate::finding::ranges::{Axis, Ruler};
use crate::kind::events::Events;

pub(super) struct Sliced<'s> {
    sums: &'s LineSums,
    census: &'s Census,
    all: Slice,
}

impl<'s> Sliced<'s> {
    pub(super) fn new(sums: &'s LineSums, census: &'s Census) -> Self {
        Self { sums, census, all: sums.overall() }
    }

    /// Under a design a measure counts as noisy as the residual that is most like it.
    fn of_slice(&self, slice: &Slice, measure: Measure, centre: f64, is_left_out: bool) -> Sums {
        let (is_clustered, weight) = (self.census.is_clustered(), slice.residuals[BIAS].weight());
        let inflation = |kind: &usize| slice.residuals[*kind].sum(is_clustered).inflation();
        match measure {
            _ if weight == 0.0 => Sums::default(),
            Measure::Mean(unit) => {
                let [first, second, _, _, variance, ..] =
                    slice.powers[usize::from(unit != Unit::Sds && !is_left_out)];
                let total = Term { weight, observed: first, expected: 0.0, variance };
                Sums::of_gaps(total, second, 0.0, &slice.residuals[BIAS], is_clustered)
            }
            Measure::Scatter(unit) => {
                let (unit, c) = (usize::from(unit != Unit::Sds), centre);
                let [e, ee, eee, eeee, v, ve, vee, vv] = slice.powers[unit];
                let squares = (ee - 2.0 * c * e + c * c * weight).max(0.0);
                let fourth = (eeee - 4.0 * c * eee + 6.0 * c * c * ee - 4.0 * c.powi(3) * e
                    + c.powi(4) * weight)
                    .max(0.0);
                let crossed = vee - 2.0 * c * ve + c * c * v;
                let products = [[weight, squares, v], [squares, fourth, crossed], [v, crossed, vv]];
                let (total, like) = (
                    Term { weight, observed: squares, expected: v, variance: 0.0 },
                    &slice.residuals[SPREAD],
                );
                let largest = like.noisy_weight() * (slice.largest[unit] - c.abs()).max(0.0).powi(2);
                Sums::of_moments(total, products, 0.0, like, is_clustered).reaching(largest.min(squares))
            }
            Measure::Band(band) => {
                let [observed, expected] = slice.in_band(band);
                let chance = expected / weight;
                let total = Term { weight, observed, expected, variance: expected * (1.0 - chance) };
                let squares = observed * (1.0 - chance).powi(2) + (weight - observed) * chance * chance;
                let noisiest = (0..SKEW).max_by(|a, b| inflation(a).total_cmp(&inflation(b))).unwrap_or(BIAS);
                let like = &slice.residuals[if is_clustered { noisiest } else { BIAS }];
                let is_impossible = matches!(band, Band::Outside(NO_CHANCE, _));
                let hits = if is_impossible {
                    slice.impossible as f64
                } else {
                    observed / weight * like.rows() as f64
                };
                Sums::of_gaps(total, squares, hits, like, is_clustered)
            }
            _ => Sums::default(),
        }
    }
}

impl Summed for Sliced<'_> {
    fn overall(&self) -> Vec<Block> {
        let sums = self.all.residuals.iter().chain(&self.sums.others).cloned().collect();
        let linked = Block::Linked(sums, DMatrix::from_row_slice(ALL, ALL, &self.sums.covariances));
        let alone = |events: &Events| Block::Linked(vec![events.gaps.clone()], DMatrix::identity(1, 1));
        std::iter::once(linked).chain(self.sums.far.iter().map(alone)).collect()
    }

    fn cells(&self, channel: usize, axis: usize) -> Vec<Cell> {
        let cells = self.sums.axes[axis].cells().into_iter();
        cells.map(|cell| (cell.ends, cell.sums.residuals[channel].clone())).collect()
    }

    fn impossible(&self) -> Option<(usize, f64)> {
        // Among very many rows even these are expected.
        let expected = 2.0 * NO_CHANCE * self.rows() as f64;
        let excess = [self.all.impossible as f64 - expected, 0.0, expected];
        (self.all.impossible > 0)
            .then(|| (TAILS, Running::of_plain(self.rows(), excess, [expected, 0.0]).score()))
    }
}

impl Errors for Sliced<'_> {
    fn rows(&self) -> usize {
        self.census.rows()
    }

    fn units(&self) -> &[Unit] {
        match self.sums.seen {
            seen if seen.no_moments => &[],
            seen if seen.no_variance => &[Unit::Outcome],
            _ => &[Unit::Sds, Unit::Outcome],
        }
    }

    fn is_heavy(&self) -> bool {
        let (seen, [short, long]) = (self.sums.seen, self.sums.tails);
        seen.no_moments || !seen.variance || !seen.mass && PROBED * long > short
    }

    fn is_ensemble(&self) -> bool {
        self.sums.is_ensemble()
    }

    fn sums(&self, measure: Measure, centre: f64) -> Sums {
        let far = FAR_TAILS.iter().zip(&self.sums.far).find(|(band, _)| measure == Measure::Band(**band));
        far.map_or_else(
            || self.of_slice(&self.all, measure, centre, false),
            |(_, events)| events.sums(self.census),
        )
    }

    fn rulers(&self) -> Vec<Ruler<'_>> {
        let (seen, names) = (self.sums.seen, [[Axis::Mean, Axis::Location], [Axis::Sd, Axis::Spread]]);
        let ruler = |k: usize| {
            let cells = self.sums.left_out.get(k).unwrap_or(&self.sums.axes[k]).cells();
            let sizes: Vec<_> =
                cells.iter().map(|cell| (cell.ends, cell.sums.residuals[BIAS].rows())).collect();
            let sums = move |measure, centre, chosen: &[usize]| {
                self.of_slice(
                    &Slice::of_all(chosen.iter().map(|&cell| &cells[cell].sums)),
                    measure,
                    centre,
                    self.is_ensemble(),
                )
            };
            let axis = match self.is_ensemble() {
                true => [Axis::OthersMean, Axis::OthersSd][k],
                false => names[k][usize::from(seen.no_moments || seen.other_axes[k])],
            };
            Ruler::of_cells(axis, &sizes, Box::new(sums))
        };
        vec![ruler(0), ruler(1)]
    }
}
