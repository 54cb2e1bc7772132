//! The moments of one row's residuals under calibration, which point masses change.

use std::sync::LazyLock;

use super::residuals::{ALL, CELLS, MARK, Residuals, TABLE};
use crate::ability::Pits;
use crate::numeric::simd;
use crate::numeric::special::normal_cdf;

/// The knots lie so many to a standard deviation, as far out as the normal scores go.
const KNOTS: i32 = 16;
const FARTHEST: i32 = 4;

/// The mean product of each residual with every other. Then the mean cubes of their positive and negative parts.
#[derive(Clone, Copy)]
pub(super) struct Moments([[f64; ALL]; ALL + 2]);

/// Levels that crowd toward the tails, each with the moments of the PIT values up to it.
static UP_TO: LazyLock<Vec<(f64, Moments)>> = LazyLock::new(|| {
    let knots: Vec<usize> = (-FARTHEST * KNOTS..=FARTHEST * KNOTS)
        .map(|k| (normal_cdf(f64::from(k) / f64::from(KNOTS)) * CELLS as f64).round() as usize)
        .collect();
    let (mut all, mut sums) = (vec![(0.0, Moments::ZERO)], Moments::ZERO);
    for (count, cell) in (1..).zip(&TABLE.cells) {
        sums.add(cell, 1.0 / CELLS as f64);
        all.extend((knots.contains(&count) || count == CELLS).then_some((count as f64 / CELLS as f64, sums)));
    }
    all
});

impl Moments {
    const ZERO: Self = Self([[0.0; ALL]; ALL + 2]);

    #[inline(always)]
    fn add(&mut self, residuals: &Residuals, chance: f64) {
        // An outcome that was given no chance has a mark in place of its tail.
        let values = residuals.map(|value| f64::from(value.min(MARK)));
        for k in 0..ALL {
            (0..ALL).for_each(|j| self.0[k][j] += chance * values[k] * values[j]);
            self.0[ALL][k] += chance * values[k].max(0.0).powi(3);
            self.0[ALL + 1][k] -= chance * values[k].min(0.0).powi(3);
        }
    }

    fn add_up_to(&mut self, level: f64, sign: f64) {
        let next = UP_TO.partition_point(|knot| knot.0 < level).clamp(1, UP_TO.len() - 1);
        let (low, high) = (&UP_TO[next - 1], &UP_TO[next]);
        let share = (level - low.0) / (high.0 - low.0);
        simd::add_scaled(self.0.as_flattened_mut(), sign * (1.0 - share), low.1.0.as_flattened());
        simd::add_scaled(self.0.as_flattened_mut(), sign * share, high.1.0.as_flattened());
    }

    /// For a prediction without point masses.
    pub(super) fn smooth() -> Self {
        UP_TO[UP_TO.len() - 1].1
    }

    pub(super) fn of(pits: &Pits, row: usize) -> Self {
        Self::of_masses(pits.masses(row))
    }

    /// For so many members without ties.
    pub(super) fn of_ranks(members: usize) -> Self {
        Self::of_masses(
            (0..=members).map(|rank| [rank, rank + 1].map(|end| end as f64 / (members + 1) as f64)),
        )
    }

    fn of_masses(masses: impl Iterator<Item = [f64; 2]>) -> Self {
        let (mut all, mut end) = (Self::ZERO, 0.0);
        for [low, high] in masses.chain([[1.0; 2]]) {
            if low > end {
                all.add_up_to(low, 1.0);
                all.add_up_to(end, -1.0);
            }
            let residuals = TABLE.over([low, high]);
            simd::vectorised(
                #[inline(always)]
                || all.add(&residuals, high - low),
            );
            end = high;
        }
        all
    }

    pub(super) fn products(&self) -> &[f64] {
        self.0[..ALL].as_flattened()
    }

    pub(super) fn variance(&self, kind: usize) -> f64 {
        self.0[kind][kind].max(0.0)
    }

    pub(super) fn cubes(&self, kind: usize) -> [f64; 2] {
        [self.0[ALL][kind], self.0[ALL + 1][kind]]
    }
}
