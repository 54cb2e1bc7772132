//! Events against the predicted hazard.
//!
//! On the clock of its own cumulative hazard Λ, each row has its event at rate 1 if the model is calibrated.
//! So in any stretch of that clock, events less the time spent there have mean 0, and that time as variance.

use super::follow_up::{Censoring, Fate, Tally};
use crate::ability::Rows;
use crate::base::{check, parallel};
use crate::binning::{Bin, Gaps};
use crate::design::Term;
use crate::family::Univariate;
use crate::{Design, Error, Result};

/// What an outcome that was given no chance counts as.
const MOST: f64 = 40.0;
/// Each stretch expects at least so many events, for a count that is about normal.
const STRETCH_EVENTS: f64 = 8.0;
/// A smaller jump of the distribution function is rounding, and no point mass.
const LEAST_MASS: f64 = 1e-7;
/// More stretches would follow the smooth faults that are looked for no better.
const STRETCHES: usize = 10;
/// Keeps finite the factor of a stretch that no row reached.
const LEAST_EXPOSURE: f64 = 1e-100;

pub(super) struct Hazards<'f> {
    /// Λ just before each row's time, and at it. They differ for an event on a point mass, which counts as
    /// spread evenly over the PIT values of that mass.
    clocks: Vec<[f64; 2]>,
    /// Λ at each row's entry; empty if all enter at time 0.
    starts: Vec<f64>,
    fates: &'f [Fate],
    design: &'f Design,
    /// Between the stretches, which expect equally many events.
    pub(super) edges: Vec<f64>,
}

impl<'f> Hazards<'f> {
    pub(super) fn new(rows: &'f dyn Rows, seen: &'f Censoring) -> Result<Self> {
        let line = |row: usize| {
            rows.line(row).ok_or_else(|| Error::unsupported("censoring needs a distribution function"))
        };
        let clock =
            |hazard: f64| check::computed("the distribution function", hazard).map(|at| at.clamp(0.0, MOST));
        let clocks = parallel::rows(rows.len(), 200.0, |row| {
            let (p, time) = (line(row)?, seen.times[row]);
            let at = clock(p.cumulative_hazard(time))?;
            let below = if seen.fates[row] == Fate::Event { p.cdf_below(time).max(0.0) } else { 1.0 };
            Ok([if -(-at).exp_m1() - below > LEAST_MASS { (-(-below).ln_1p()).min(at) } else { at }, at])
        })?;
        let entries = seen.entries.as_deref().unwrap_or_default();
        let starts = parallel::rows(entries.len(), 100.0, |row| match entries[row] {
            0.0 => Ok(0.0),
            entry => Ok(clock(line(row)?.cumulative_hazard(entry))?.min(clocks[row][0])),
        })?;
        let mut this = Self { clocks, starts, fates: &seen.fates, design: rows.design(), edges: Vec::new() };
        this.edges = this.equal_edges();
        Ok(this)
    }

    fn start(&self, row: usize) -> f64 {
        self.starts.get(row).copied().unwrap_or(0.0)
    }

    /// The row's events, and its time under observation, before the clock reads `edge`.
    #[inline]
    fn up_to(&self, row: usize, edge: f64) -> [f64; 2] {
        let [events, time] = self.since_zero(row, edge);
        [events, (time - self.start(row).min(edge)).max(0.0)]
    }

    #[inline]
    fn since_zero(&self, row: usize, edge: f64) -> [f64; 2] {
        let [from, to] = self.clocks[row];
        if from == to {
            return [(self.fates[row] == Fate::Event && to <= edge).into(), to.min(edge)];
        }
        // The mean of min(Λ, edge) over S = exp(−Λ) between the two ends.
        let ([high, low], cut) = ([from, to].map(|clock| (-clock).exp()), edge.clamp(from, to));
        let at_cut = (-cut).exp();
        let time = high * (1.0 + from) - at_cut * (1.0 + cut) + edge.min(to) * (at_cut - low);
        [(high - at_cut) / (high - low), time / (high - low)]
    }

    fn equal_edges(&self) -> Vec<f64> {
        let mut times: Vec<(f64, f64)> = (0..self.clocks.len())
            .map(|row| (self.since_zero(row, MOST)[1], self.design.weight(row)))
            .collect();
        times.extend(self.starts.iter().enumerate().map(|(row, &start)| (start, -self.design.weight(row))));
        parallel::sort_pairs(&mut times);
        let total: f64 = times.iter().map(|(time, weight)| time * weight).sum();
        let count = ((total / STRETCH_EVENTS) as usize).clamp(2, STRETCHES);
        let mut edges = Vec::new();
        let mut spent = 0.0;
        let mut left = (self.clocks.len() - self.starts.len()) as f64;
        for (time, weight) in times {
            let wanted = |found: usize| total * (found + 1) as f64 / count as f64;
            while edges.len() + 1 < count && spent + left * time > wanted(edges.len()) {
                edges.push((wanted(edges.len()) - spent) / left);
            }
            (spent, left) = (spent + time * weight, left - weight);
        }
        edges
    }

    /// For each stretch.
    pub(super) fn tallies(&self, row: usize) -> impl Iterator<Item = Tally> {
        self.edges.iter().chain(&[MOST]).scan([0.0; 2], move |before, &edge| {
            let now = self.up_to(row, edge);
            let [events, time] = std::mem::replace(before, now);
            let expected = (now[1] - time).max(0.0);
            Some(Tally { observed: now[0] - events, expected, variance: expected })
        })
    }

    /// The events that a row expects in all.
    pub(super) fn exposure(&self, row: usize) -> f64 {
        self.up_to(row, MOST)[1]
    }

    /// Each row's events and expected events, with their variance.
    pub(super) fn totals(&self) -> Vec<[f64; 3]> {
        (0..self.clocks.len())
            .map(|row| self.up_to(row, MOST))
            .map(|[events, time]| [events, time, time])
            .collect()
    }

    /// At the predicted risk of each edge: the share of the rows that would have had their event by then, had
    /// none been censored. The rate is taken as constant within a stretch.
    pub(super) fn gaps(&self) -> Result<Gaps> {
        let (n, count) = (self.clocks.len(), self.edges.len());
        if count == 0 {
            return Err(Error::degenerate(
                "the predictions give no chance to an event during any row's follow-up",
            ));
        }
        let mut means = vec![[0.0; 2]; count];
        for row in 0..n {
            let share = self.design.weight(row) / n as f64;
            for (mean, tally) in means.iter_mut().zip(self.tallies(row)) {
                *mean = [mean[0] + share * tally.observed, mean[1] + share * tally.expected];
            }
        }
        let width = |k: usize| self.edges[k] - k.checked_sub(1).map_or(0.0, |k| self.edges[k]);
        let factors: Vec<f64> = (0..count).map(|k| width(k) / means[k][1].max(LEAST_EXPOSURE)).collect();
        let (mut gaps, mut hazard, mut survivals) = (Gaps::new(1), 0.0, Vec::new());
        for (k, &edge) in self.edges.iter().enumerate() {
            hazard += factors[k] * means[k][0];
            survivals.push((-edge.min(hazard)).exp());
            let [prediction, frequency] = [edge, hazard].map(|hazard| [-(-hazard).exp_m1()]);
            gaps.push(Bin { count: n, weight: 1.0, prediction: &prediction, frequency: &frequency });
        }
        Ok(gaps.under(self.design.sums(n, 1, count, &|row, out| {
            let mut sum = [0.0; 2];
            for (k, tally) in self.tallies(row).take(count).enumerate() {
                sum = [
                    sum[0] + factors[k] * (tally.observed - tally.expected),
                    sum[1] + factors[k].powi(2) * tally.variance,
                ];
                out[k] = Term::new(sum[0], sum[1]).times(survivals[k]);
            }
            0
        })?))
    }

    /// For each row, the range in which the predicted survival at its event's time lies, given its entry.
    pub(super) fn survivals(&self) -> Vec<[f64; 2]> {
        let range = |row: usize| {
            let [high, low] = self.clocks[row].map(|clock| (self.start(row) - clock).exp());
            [if self.fates[row] == Fate::Event { low } else { 0.0 }, high]
        };
        (0..self.clocks.len()).map(range).collect()
    }
}
