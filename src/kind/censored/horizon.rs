//! Risks of an event by one time.

use super::follow_up::{FollowUp, Tally};
use super::kaplan_meier::KaplanMeier;
use crate::base::number::{Short, counted};
use crate::binning::{Bin, Binned, EqualMass, Gaps};
use crate::context::Context;
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::{Error, Result};

/// The rows have up to so many groups, each of which expects ten events.
const GROUPS: usize = 10;
const GROUP_EVENTS: f64 = 10.0;
/// Where nearly all rows are censored early, this bounds what that adds to the variance.
const LEAST_UNCENSORED: f64 = 1e-3;

pub(crate) struct AtHorizon<'f> {
    seen: FollowUp<'f>,
    pub(crate) horizon: f64,
    pub(crate) risks: Vec<f64>,
    all: KaplanMeier,
}

/// Each row's stand-in for whether it had the event, from the curve of the rows of like risk.
pub(crate) struct Grouped {
    /// All 0 for the rows of groups that were not followed long enough.
    pub(crate) tallies: Vec<Tally>,
    /// The others.
    pub(crate) groups: Vec<Vec<usize>>,
}

impl<'f> AtHorizon<'f> {
    pub(crate) fn new(seen: FollowUp<'f>, horizon: f64, risks: Vec<f64>) -> Result<Self> {
        let longest = seen.times.iter().copied().fold(0.0, f64::max);
        if horizon > longest {
            let [horizon, longest] = [horizon, longest].map(Short::precise);
            return Err(Error::degenerate(format!(
                "the horizon {horizon} is past all follow-up, which ends at {longest}"
            )));
        }
        Ok(Self { seen, horizon, all: KaplanMeier::new(seen, &(0..risks.len()).collect::<Vec<_>>()), risks })
    }

    pub(crate) fn observed(&self) -> f64 {
        self.all.risk(self.horizon)
    }

    /// Each row's term of the Brier score of Graf et al. (1999).
    pub(crate) fn brier(&self) -> Vec<f64> {
        let loss = |(row, risk): (usize, &f64)| match self.seen.times[row] {
            time if time > self.horizon => risk * risk / self.all.uncensored(self.horizon, true),
            time if self.seen.events[row] => (1.0 - risk).powi(2) / self.all.uncensored(time, false),
            _ => 0.0,
        };
        self.risks.iter().enumerate().map(loss).collect()
    }

    fn tallies(&self, curve: &KaplanMeier, rows: &[usize]) -> Vec<Tally> {
        let (seen, observed) = (self.seen, curve.risk(self.horizon));
        let moves: Vec<f64> = rows
            .iter()
            .map(|&row| curve.influence(seen.times[row], seen.events[row], self.horizon))
            .collect();
        let mean = |of: &dyn Fn(usize) -> f64| {
            let weight = |k: usize| seen.design.weight(rows[k]);
            (0..rows.len()).map(|k| weight(k) * of(k)).sum::<f64>() / (0..rows.len()).map(weight).sum::<f64>()
        };
        // How much censoring adds to the variance. Events that failed to occur cannot show that.
        let shown = Some(mean(&|k| moves[k].powi(2)) / (observed * (1.0 - observed)))
            .filter(|ratio| ratio.is_normal());
        let inflation = shown
            .unwrap_or(1.0)
            .max(curve.uncensored(self.horizon / 2.0, false).max(LEAST_UNCENSORED).recip());
        let tally = |(&row, moved): (&usize, &f64)| {
            let risk = self.risks[row];
            Tally { observed: observed + moved, expected: risk, variance: inflation * risk * (1.0 - risk) }
        };
        rows.iter().zip(&moves).map(tally).collect()
    }

    /// The Kaplan–Meier risk over the mean predicted one.
    pub(crate) fn ratio(&self) -> Result<Estimate> {
        let tallies = self.tallies(&self.all, &(0..self.risks.len()).collect::<Vec<_>>());
        let rows: Vec<[f64; 3]> =
            tallies.iter().map(|each| [each.observed, each.expected, each.variance]).collect();
        ObservedOverExpected::of_any(self.seen.design, &rows)
    }

    /// Within a group, censoring can depend on the prediction only a little.
    pub(crate) fn grouped(&self) -> Result<Grouped> {
        let (n, events) = (self.risks.len(), self.risks.iter().map(|risk| risk.min(1.0 - risk)).sum::<f64>());
        // More rows show a smaller bias, and so need finer groups.
        let count = ((events / GROUP_EVENTS) as usize)
            .clamp(1, GROUPS)
            .max((events / (2.0 * GROUP_EVENTS)).sqrt() as usize);
        let points: Vec<&[f64]> = self.risks.chunks(1).collect();
        let bins = Binned::new(&EqualMass::new(count), &points, &vec![0; n], self.seen.design)?;
        let mut grouped = Grouped { tallies: vec![Tally::default(); n], groups: Vec::new() };
        for rows in bins.members() {
            let curve = KaplanMeier::new(self.seen, rows);
            if curve.reaches(self.horizon) {
                rows.iter()
                    .zip(self.tallies(&curve, rows))
                    .for_each(|(&row, tally)| grouped.tallies[row] = tally);
                grouped.groups.push(rows.to_vec());
            }
        }
        Ok(grouped)
    }

    /// Observed against predicted risk, in at most ten sets of the groups.
    pub(crate) fn gaps(&self, grouped: &Grouped) -> Result<Gaps> {
        let (design, mut gaps) = (self.seen.design, Gaps::new(1));
        let mut sets = vec![usize::MAX; self.risks.len()];
        for (set, groups) in grouped.groups.chunks(grouped.groups.len().div_ceil(GROUPS)).enumerate() {
            let rows = groups.concat();
            rows.iter().for_each(|&row| sets[row] = set);
            let total = |of: fn(&Tally) -> f64| {
                rows.iter().map(|&row| design.weight(row) * of(&grouped.tallies[row])).sum::<f64>()
            };
            let weight = total(|_| 1.0);
            let [prediction, frequency] = [total(|each| each.expected), total(|each| each.observed)]
                .map(|sum| [(sum / weight).clamp(0.0, 1.0)]);
            gaps.push(Bin { count: rows.len(), weight, prediction: &prediction, frequency: &frequency });
        }
        // The rows that are left out have a set of their own, after the others.
        let count = gaps.expected.len();
        let sums = design.sums(sets.len(), count + 1, 1, &|row, out| {
            out[0] = grouped.tallies[row].term();
            sets[row].min(count)
        })?;
        Ok(gaps.under(sums))
    }
}

pub(super) fn warn_of_short(at: &AtHorizon<'_>, groups: &[Vec<usize>], context: &Context<'_>) {
    let short = at.risks.len() - groups.iter().map(Vec::len).sum::<usize>();
    if short > 0 {
        context.warn(format!(
            "the curve at the horizon, and any test there, leave out {}: of those with a like risk, none was followed that long",
            counted(short, "row")
        ));
    }
}
