//! Predictions that are given only at some times.

use std::borrow::Cow;
use std::sync::Arc;

use rand::RngExt;

use crate::ability::{Abilities, Reportable};
use crate::base::check;
use crate::base::number::Short;
use crate::{Embed, Error, Generator, PredictiveDistribution, Result};

/// Single precision can take a curve so far the wrong way, or out of [0, 1].
const ROUNDING: f64 = 1e-6;
/// Times that differ by less, relatively, are one time that was computed in two ways.
const SAME_TIME: f64 = 1e-9;

pub(super) fn is_same_time(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME_TIME * a
}

/// The times of a curve, which all rows share.
#[derive(Debug, PartialEq)]
pub(super) struct Grid {
    /// Rising, from 0 or more.
    pub(super) times: Vec<f64>,
    /// The column that each was given in.
    pub(super) columns: Vec<usize>,
    /// Whether the curves give the risk so far, and not the chance of no event.
    pub(super) is_incidence: bool,
}

impl Grid {
    pub(super) fn new(given: &[f64], is_incidence: bool) -> Result<Self> {
        given.iter().try_for_each(|&time| check::non_negative("a time of the grid", time).map(drop))?;
        let mut columns: Vec<usize> = (0..given.len()).collect();
        columns.sort_by(|&a, &b| given[a].total_cmp(&given[b]));
        let times: Vec<f64> = columns.iter().map(|&column| given[column]).collect();
        if let Some(pair) = times.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::input(format!("the grid has the time {} twice", Short::precise(pair[0]))));
        }
        if times.last().is_none_or(|&last| last == 0.0) {
            return Err(Error::input("the grid needs a time after 0"));
        }
        Ok(Self { times, columns, is_incidence })
    }

    pub(super) fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The last point at or before this time.
    pub(super) fn point(&self, time: f64) -> Option<usize> {
        self.times.partition_point(|&own| own <= time * (1.0 + SAME_TIME)).checked_sub(1)
    }

    /// The last point after 0 that is not past this horizon.
    pub(super) fn horizon(&self, wanted: f64) -> Result<f64> {
        let refuse = |place: &str, time: f64| {
            let [wanted, time] = [wanted, time].map(Short::precise);
            Error::input(format!("the horizon {wanted} is {place} {time}"))
        };
        if wanted > self.end() * (1.0 + SAME_TIME) {
            return Err(refuse("past the curves, which end at", self.end()));
        }
        let found = self.point(wanted).map(|point| self.times[point]).filter(|&time| time > 0.0);
        found.ok_or_else(|| {
            refuse("before the curves' first point,", self.times[usize::from(self.times[0] == 0.0)])
        })
    }

    /// The risk that a value of a curve stands for, and the other way round.
    pub(super) fn risk(&self, value: f64) -> f64 {
        if self.is_incidence { value } else { 1.0 - value }
    }
}

/// A survival curve, or a cumulative incidence. It says nothing between its points or past the last, and so has no
/// distribution function.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Curve<const IS_INCIDENCE: bool> {
    grid: Arc<Grid>,
    /// In the order of the times.
    values: Vec<f64>,
}

impl<const IS_INCIDENCE: bool> Curve<IS_INCIDENCE> {
    pub(super) const PARAMETER: &str = if IS_INCIDENCE { "incidence" } else { "survival" };

    pub(super) fn new(grid: &Arc<Grid>, mut values: Vec<f64>) -> Result<Self> {
        let (what, sign) =
            if IS_INCIDENCE { ("a cumulative incidence", 1.0) } else { ("a survival probability", -1.0) };
        let mut last = grid.risk(0.0);
        for (value, &time) in values.iter_mut().zip(&grid.times) {
            if !(-ROUNDING..=1.0 + ROUNDING).contains(value) {
                check::within(what, *value, 0.0, 1.0)?;
            }
            if sign * (*value - last) < -ROUNDING {
                return Err(Self::wrong_way(last, *value, time));
            }
            if sign * (*value - last) > 0.0 {
                last = value.clamp(0.0, 1.0);
            }
            *value = last;
        }
        Ok(Self { grid: Arc::clone(grid), values })
    }

    fn wrong_way(from: f64, to: f64, time: f64) -> Error {
        let [from, to, time] = [from, to, time].map(Short::precise);
        let (fault, hint) = match IS_INCIDENCE {
            true => ("the cumulative incidence falls", "give the risk so far, not the chance of no event"),
            false => ("the survival curve rises", "give the chance of no event so far, not the risk"),
        };
        Error::input(format!("{fault}, from {from} to {to} at time {time}")).with_hint(hint)
    }
}

impl<const IS_INCIDENCE: bool> PredictiveDistribution for Curve<IS_INCIDENCE> {
    type Target = f64;

    /// The first point by which the event has come, or else the last.
    fn sample(&self, rng: &mut Generator) -> f64 {
        let level: f64 = rng.random();
        let point = self.values.partition_point(|&value| self.grid.risk(value) <= level);
        self.grid.times[point.min(self.values.len() - 1)]
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl<const IS_INCIDENCE: bool> Embed for Curve<IS_INCIDENCE> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        Cow::Borrowed(&self.values)
    }
}

impl<const IS_INCIDENCE: bool> Reportable for Curve<IS_INCIDENCE> {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named(if IS_INCIDENCE { "incidence-curve" } else { "survival-curve" }).written(
            |curve: &Self, out| {
                let mut given = vec![0.0; curve.values.len()];
                curve
                    .grid
                    .columns
                    .iter()
                    .zip(&curve.values)
                    .for_each(|(&column, &value)| given[column] = value);
                out(Self::PARAMETER, &given);
            },
        )
    }
}
