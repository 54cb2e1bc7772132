//! Events against the predicted hazard.
//!
//! On the clock of its own cumulative hazard Λ, each row has its event at rate 1 if the model is calibrated.
//! So in any stretch of that clock, events less the time spent there have mean 0, and that time as variance.

use super::follow_up::{FollowUp, Tally};
use crate::ability::{Rows, histogram};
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

pub(crate) struct Hazards<'f> {
    /// Λ just before each row's time, and at it. They differ for an event on a point mass, which counts as
    /// spread evenly over the PIT values of that mass.
    clocks: Vec<[f64; 2]>,
    events: Vec<bool>,
    design: &'f Design,
    /// Between the stretches, which expect equally many events.
    pub(crate) edges: Vec<f64>,
}

impl<'f> Hazards<'f> {
    /// Rows count as censored at `end`.
    pub(crate) fn new(rows: &dyn Rows, seen: FollowUp<'f>, end: f64) -> Result<Self> {
        let events: Vec<bool> =
            seen.events.iter().zip(seen.times).map(|(&event, &time)| event && time <= end).collect();
        let clocks = parallel::rows(rows.len(), 200.0, |row| {
            let p = rows
                .line(row)
                .ok_or_else(|| Error::unsupported("censoring needs a distribution function"))?;
            let time = seen.times[row].min(end);
            let at =
                check::computed("the distribution function", p.cumulative_hazard(time))?.clamp(0.0, MOST);
            let below = if events[row] { p.cdf_below(time).max(0.0) } else { 1.0 };
            Ok([if p.cdf(time) - below > LEAST_MASS { (-(-below).ln_1p()).min(at) } else { at }, at])
        })?;
        let mut this = Self { clocks, events, design: seen.design, edges: Vec::new() };
        this.edges = this.equal_edges();
        Ok(this)
    }

    /// The row's events, and its time, before the clock reads `edge`.
    fn up_to(&self, row: usize, edge: f64) -> [f64; 2] {
        let [from, to] = self.clocks[row];
        if from == to {
            return [(self.events[row] && to <= edge).into(), to.min(edge)];
        }
        // The mean of min(Λ, edge) over S = exp(−Λ) between the two ends.
        let ([high, low], cut) = ([from, to].map(|clock| (-clock).exp()), edge.clamp(from, to));
        let at_cut = (-cut).exp();
        let time = high * (1.0 + from) - at_cut * (1.0 + cut) + edge.min(to) * (at_cut - low);
        [(high - at_cut) / (high - low), time / (high - low)]
    }

    fn equal_edges(&self) -> Vec<f64> {
        let mut times: Vec<(f64, f64)> =
            (0..self.clocks.len()).map(|row| (self.up_to(row, MOST)[1], self.design.weight(row))).collect();
        parallel::sort_pairs(&mut times);
        let total: f64 = times.iter().map(|(time, weight)| time * weight).sum();
        let count = ((total / STRETCH_EVENTS) as usize).clamp(2, STRETCHES);
        let (mut edges, mut spent, mut left) = (Vec::new(), 0.0, times.len() as f64);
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
    pub(crate) fn tallies(&self, row: usize) -> impl Iterator<Item = Tally> {
        self.edges.iter().chain(&[MOST]).scan([0.0; 2], move |before, &edge| {
            let now = self.up_to(row, edge);
            let [events, time] = std::mem::replace(before, now);
            let expected = (now[1] - time).max(0.0);
            Some(Tally { observed: now[0] - events, expected, variance: expected })
        })
    }

    /// The events that a row expects in all.
    pub(crate) fn exposure(&self, row: usize) -> f64 {
        self.up_to(row, MOST)[1]
    }

    /// Each row's events and expected events, with their variance.
    pub(crate) fn totals(&self) -> Vec<[f64; 3]> {
        (0..self.clocks.len())
            .map(|row| self.up_to(row, MOST))
            .map(|[events, time]| [events, time, time])
            .collect()
    }

    /// At the predicted risk of each edge: the share of the rows that would have had their event by then, had
    /// none been censored. The rate is taken as constant within a stretch.
    pub(crate) fn gaps(&self) -> Result<Gaps> {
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

    /// Pearson's χ² of the survival probabilities in equal bins. A censored row is spread over all that are
    /// lower than its own (Haider et al. 2020).
    pub(crate) fn d_calibration(&self, bins: usize) -> f64 {
        let spread = |(&[from, to], &is_event): (&[f64; 2], &bool)| {
            [if is_event { (-to).exp() } else { 0.0 }, (-from).exp()]
        };
        let intervals: Vec<[f64; 2]> = self.clocks.iter().zip(&self.events).map(spread).collect();
        let expected = intervals.len() as f64 / bins as f64;
        histogram(intervals.iter(), bins).iter().map(|count| (count - expected).powi(2) / expected).sum()
    }
}
