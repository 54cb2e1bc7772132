//! The statistics and the faults of summed predictions on the line.

use super::super::battery::Side::{Both, High, Low};
use super::super::battery::{Aim, Slope};
use super::super::describe::{self, Axis, Errors, Measure, Ruler, Sums, Term, Unit};
use super::super::designed::{Designed, Group};
use super::super::residuals::{ALL, BIAS, MEDIAN, NO_CHANCE, SKEW, SPREAD, TAILS, WAVES};
use super::grid::Merge;
use super::line::{LineSums, Slice};
use super::scores::{Scores, trend_or_wave};
use crate::ability::Band;
use crate::design::{Census, Running};

pub(super) struct Sliced<'s> {
    sums: &'s LineSums,
    census: &'s Census,
    all: Slice,
}

impl<'s> Sliced<'s> {
    pub(super) fn new(sums: &'s LineSums, census: &'s Census) -> Self {
        Self { sums, census, all: sums.overall() }
    }

    pub(super) fn battery(self) -> Designed<'s> {
        let (sums, mut scores) = (self.sums, Scores::new(self.census));
        let overall: Vec<&Running> = self.all.residuals.iter().chain(&sums.others).collect();
        scores.add_together(&overall, |j, k| sums.covariances[j * ALL + k]);
        if self.all.impossible > 0 {
            // Among very many rows even these are expected.
            let expected = 2.0 * NO_CHANCE * self.rows() as f64;
            let excess = [self.all.impossible as f64 - expected, 0.0, expected];
            let score = Running::of_plain(self.rows(), excess, [expected, 0.0]).score();
            scores.observed[TAILS] = scores.observed[TAILS].max(score);
        }
        let shapes = WAVES.filter(|&kind| scores.is_dense(overall[kind], WAVES.len())).collect();
        let mut groups = vec![
            Group::each(Aim::Bias, Both, 0.24, [BIAS]),
            Group::each(Aim::Spread, High, 0.13, [SPREAD]),
            Group::each(Aim::Spread, Low, 0.13, [SPREAD]),
            Group::each(Aim::Median, Both, 0.1, [MEDIAN]),
            Group::each(Aim::Skew, Both, 0.04, [SKEW]),
            Group::each(Aim::Tails, High, 0.05, [TAILS]),
            Group::squares(Aim::Shape, 0.08, [shapes]),
        ];
        let axes = sums.axes.each_ref().map(|grid| grid.cells());
        // For the location and for the spread.
        let mut waves = |kind: usize, count: usize| {
            axes.each_ref().map(|cells| {
                let cells: Vec<&Running> = cells.iter().map(|cell| &cell.sums.residuals[kind]).collect();
                scores
                    .waves(&cells, count, trend_or_wave)
                    .iter()
                    .map(|wave| scores.add(&wave.0))
                    .collect::<Vec<usize>>()
            })
        };
        let (biases, spreads) = (waves(BIAS, 10), waves(SPREAD, 4));
        let first = |all: &[usize], count: usize| all[..count.min(all.len())].to_vec();
        groups.extend([
            Group::each(Aim::Trend(Slope::BiasAlongLocation), Both, 0.1, first(&biases[0], 1)),
            Group::each(Aim::Trend(Slope::SpreadAlongLocation), Both, 0.05, first(&spreads[0], 1)),
            Group::each(Aim::Trend(Slope::SpreadAlongSpread), Both, 0.05, first(&spreads[1], 1)),
            Group::squares(Aim::LocalBias, 0.1, biases.each_ref().map(|all| first(all, 3))),
            Group::squares(Aim::LocalBias, 0.05, biases),
            Group::squares(Aim::LocalShape, 0.04, spreads),
            Group::squares(Aim::LocalShape, 0.02, WAVES.flat_map(|kind| waves(kind, 2))),
        ]);
        let plainest = overall[BIAS].clone();
        scores.battery(&plainest, groups, Box::new(move |_, alarms| Ok(describe::of_line(&self, alarms))))
    }

    /// Under a design a measure counts as noisy as the residual that is most like it.
    fn of_slice(&self, slice: &Slice, measure: Measure, centre: f64) -> Sums {
        let (is_clustered, weight) = (self.census.is_clustered(), slice.residuals[BIAS].weight());
        let inflation = |kind: &usize| slice.residuals[*kind].sum(is_clustered).inflation();
        match measure {
            _ if weight == 0.0 => Sums::default(),
            Measure::Mean(unit) => {
                let [first, second, _, _, variance, ..] = slice.powers[usize::from(unit != Unit::Sds)];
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
        seen.no_moments || !seen.variance || !seen.mass && 9 * long > short
    }

    fn is_ensemble(&self) -> bool {
        false
    }

    fn sums(&self, measure: Measure, centre: f64) -> Sums {
        self.of_slice(&self.all, measure, centre)
    }

    fn rulers(&self) -> Vec<Ruler<'_>> {
        let (seen, names) = (self.sums.seen, [[Axis::Mean, Axis::Location], [Axis::Sd, Axis::Spread]]);
        let ruler = |k: usize| {
            let cells = self.sums.axes[k].cells();
            let sizes: Vec<_> =
                cells.iter().map(|cell| (cell.ends, cell.sums.residuals[BIAS].rows())).collect();
            let sums = move |measure, centre, chosen: &[usize]| {
                self.of_slice(&Slice::of_all(chosen.iter().map(|&cell| &cells[cell].sums)), measure, centre)
            };
            Ruler::of_cells(
                names[k][usize::from(seen.no_moments || seen.other_axes[k])],
                &sizes,
                Box::new(sums),
            )
        };
        vec![ruler(0), ruler(1)]
    }
}
