//! The test under a design, where redraws of the outcomes would not imitate chance.
//!
//! Each sum of feature × residual becomes a normal score by its variance among the independent units.
//! Correlated normal numbers then stand for the redraws.

mod classes;
mod coordinates;
mod waves;

pub(super) use waves::wave;

use super::battery::{Aim, Alarm, Battery, Lanes, Reading, Side};
use super::describe::Fault;
use crate::ability::Rows;
use crate::design::{Sum, Sums};
use crate::{Generator, Result};

/// The score of an outcome that was given no chance. No design can excuse it.
pub(super) const IMPOSSIBLE: f64 = 40.0;

/// A statistic. Each of its parts adds up some of the scores, or their squares.
pub(super) struct Group {
    aim: Aim,
    side: Side,
    weight: f64,
    parts: Vec<Vec<usize>>,
    is_squared: bool,
}

impl Group {
    pub(super) fn each(aim: Aim, side: Side, weight: f64, scores: impl IntoIterator<Item = usize>) -> Self {
        Self { aim, side, weight, parts: scores.into_iter().map(|k| vec![k]).collect(), is_squared: false }
    }

    pub(super) fn squares(aim: Aim, weight: f64, parts: impl IntoIterator<Item = Vec<usize>>) -> Self {
        Self { aim, side: Side::High, weight, parts: parts.into_iter().collect(), is_squared: true }
    }
}

fn sum_of_squares(scores: &[f64], which: impl IntoIterator<Item = usize>) -> f64 {
    which.into_iter().map(|k| scores[k].powi(2)).sum()
}

pub(super) type Describe<'a> = Box<dyn Fn(&[f64], &[Alarm]) -> Result<Vec<Fault>> + Sync + 'a>;
type Draw = Box<dyn Fn(&mut Generator) -> Vec<f64> + Sync>;

pub(super) struct Designed<'a> {
    observed: Vec<f64>,
    /// Gives the scores of a calibrated model.
    draw: Draw,
    effective_rows: f64,
    groups: Vec<Group>,
    describe: Describe<'a>,
}

impl<'a> Designed<'a> {
    pub(super) fn new(rows: &'a dyn Rows, seed: u64) -> Result<Self> {
        rows.classes()?.map_or_else(|| coordinates::battery(rows, seed), classes::battery)
    }

    /// `plainest` is the sum of the plainest fault that all rows can share.
    pub(super) fn of_scores(
        observed: Vec<f64>,
        draw: Draw,
        plainest: &Sum,
        mut groups: Vec<Group>,
        describe: Describe<'a>,
    ) -> Self {
        groups.retain(|group| group.weight > 0.0 && group.parts.iter().any(|part| !part.is_empty()));
        Self {
            observed,
            draw,
            effective_rows: plainest.effective_rows().unwrap_or(plainest.units()),
            groups,
            describe,
        }
    }

    /// The first sum is the plainest. `impossible` is the score that an impossible outcome sets, if there is one.
    fn of_sums(sums: Sums, impossible: Option<usize>, groups: Vec<Group>, describe: Describe<'a>) -> Self {
        let score = |(k, sum): (usize, &Sum)| if Some(k) == impossible { IMPOSSIBLE } else { sum.z() };
        let (observed, plainest) = (sums.all.iter().enumerate().map(score).collect(), sums.all[0].clone());
        Self::of_scores(observed, Box::new(move |rng| sums.draw(rng)), &plainest, groups, describe)
    }
}

impl Battery for Designed<'_> {
    fn effective_rows(&self) -> Option<f64> {
        Some(self.effective_rows)
    }

    fn sketch(&self) -> Result<Vec<f64>> {
        Ok(self.observed.iter().map(|z| (30.0 * z + 0.4).floor()).collect())
    }

    fn totals(&self, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        Ok(match lanes {
            Lanes::Redrawn(count) => (0..count).map(|_| (self.draw)(rng)).collect(),
            _ => vec![self.observed.clone()],
        })
    }

    fn read(&self, scores: &[f64]) -> Vec<Reading> {
        let read = |group: &Group| {
            let part = |part: &Vec<usize>| match group.is_squared {
                true => sum_of_squares(scores, part.iter().copied()),
                false => part.iter().map(|&k| scores[k]).sum(),
            };
            Reading {
                aim: group.aim,
                side: group.side,
                weight: group.weight,
                parts: group.parts.iter().map(part).collect(),
            }
        };
        self.groups.iter().map(read).collect()
    }

    fn describe(&self, scores: &[f64], alarms: &[Alarm]) -> Result<Vec<Fault>> {
        (self.describe)(scores, alarms)
    }
}
