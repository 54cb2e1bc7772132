//! The risks that the predictions give, and the times at which they are judged.

use super::follow_up::{Censoring, Fate, Form};
use crate::Result;
use crate::ability::Rows;
use crate::base::number::Short;
use crate::base::{check, parallel};
use crate::binning::quantiles;
use crate::family::Univariate;

/// A finer grid is thinned to the deciles of the event times, so that each cell has events.
const MOST_CELLS: usize = 20;
const DECILES: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
/// A test stops where fewer rows than this, or than this share, would still be uncensored. A few rows of huge weight
/// would make its sums far from normal.
const FEWEST_FOLLOWED: f64 = 20.0;
const LEAST_FOLLOWED: f64 = 0.05;
/// The even steps in which a distribution's Brier score is integrated.
const TRAPEZOIDS: u32 = 50;

#[derive(Clone, Copy)]
pub(super) struct Predictions<'p> {
    pub(super) rows: &'p dyn Rows,
    pub(super) marks: &'p Censoring,
}

impl Predictions<'_> {
    /// Where they end.
    pub(super) fn end(&self) -> f64 {
        if let Form::Curves(grid) = &self.marks.form { grid.end() } else { f64::INFINITY }
    }

    /// The risks by this time. A curve gives that of its last point so far.
    pub(super) fn risks(&self, time: f64) -> Result<Vec<f64>> {
        let rows = self.rows;
        match &self.marks.form {
            Form::Risks => Ok((0..rows.len()).map(|row| rows.prediction(row)[0]).collect()),
            Form::Curves(grid) => {
                let point = grid.point(time);
                let risk = |row: usize| point.map_or(0.0, |point| grid.risk(rows.prediction(row)[point]));
                Ok((0..rows.len()).map(risk).collect())
            }
            Form::Distributions => parallel::rows(rows.len(), 100.0, |row| {
                check::computed("the distribution function", rows.line(row).map_or(f64::NAN, |p| p.cdf(time)))
            }),
        }
    }

    fn deciles(&self, end: f64) -> Vec<f64> {
        let rows = (0..self.rows.len()).filter(|&row| self.marks.has_event_by(row, end));
        let times: Vec<f64> = rows.map(|row| self.marks.times[row]).collect();
        if times.is_empty() { times } else { quantiles(&times, None, &DECILES) }
    }

    /// The times after 0 that a grid has up to `end`; for distributions, even steps up to it.
    pub(super) fn points(&self, end: f64) -> Vec<f64> {
        match &self.marks.form {
            Form::Curves(grid) => {
                grid.times.iter().copied().filter(|&time| time > 0.0 && time <= end).collect()
            }
            _ => (1..=TRAPEZOIDS).map(|k| end * (f64::from(k) / f64::from(TRAPEZOIDS))).collect(),
        }
    }

    /// Where the cells up to this time end.
    pub(super) fn ends(&self, end: f64) -> Vec<f64> {
        let mut ends = self.points(end);
        if let Some(&last) = ends.get(MOST_CELLS).and(ends.last()) {
            let next = |decile: f64| ends[ends.partition_point(|&time| time < decile).min(ends.len() - 1)];
            ends = self.deciles(last).into_iter().map(next).chain([last]).collect();
            ends.dedup();
        }
        ends
    }

    /// The time up to which enough rows were followed for a test; at least the first point of a grid.
    pub(super) fn well_followed(&self) -> f64 {
        let exits = self.marks.exits();
        let least = (FEWEST_FOLLOWED / exits.len() as f64).clamp(LEAST_FOLLOWED, 0.5);
        let mut uncensored = 1.0;
        let is_last = |&(k, fate): &(usize, Fate)| {
            uncensored *= 1.0 - f64::from(fate == Fate::Censored) / (exits.len() - k) as f64;
            uncensored < least
        };
        let last = exits
            .iter()
            .map(|exit| exit.fate)
            .enumerate()
            .find(is_last)
            .map_or(exits.len() - 1, |last| last.0);
        match &self.marks.form {
            Form::Curves(grid) => {
                // Where the last rows all had their event, the cell that holds them is known too.
                let is_known = exits[last].fate != Fate::Censored && !self.marks.has_causes;
                let next = grid.times.iter().find(|&&time| time >= exits[last].time).filter(|_| is_known);
                next.map_or(exits[last].time, |&time| time).max(self.points(grid.end())[0])
            }
            _ => Some(Short::new(exits[last].time).rounded())
                .filter(|&time| time <= exits[last].time)
                .unwrap_or(exits[last].time),
        }
    }
}
