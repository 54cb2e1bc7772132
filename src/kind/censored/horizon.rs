//! Risks of an event by one time.

use super::follow_up::{FollowUp, Tally};
use super::ranking::Ranking;
use super::weighing::{FROM_THE_START, Weighing, Window};
use crate::base::number::Short;
use crate::binning::{Bin, Gaps};
use crate::estimator::{Estimate, ObservedOverExpected, Span};
use crate::{Error, Result};

/// The diagram has up to so many bins, each of which expects ten events.
const BINS: usize = 10;
const BIN_EVENTS: f64 = 10.0;
/// A smaller share of rows with the event, or without it, is the rounding of none.
const NONE: f64 = 1e-12;

pub(super) struct AtHorizon<'f> {
    pub(super) seen: FollowUp<'f>,
    pub(super) horizon: f64,
    pub(super) risks: Vec<f64>,
    pub(super) ranking: Ranking,
    pub(super) weighing: Weighing,
    /// Each row's stand-in for whether it had the event, which is a pseudo-value, beside its risk.
    pub(super) tallies: Vec<Tally>,
}

/// Fails unless the rows tell the risk by this time.
pub(super) fn weighing(seen: FollowUp<'_>, ranking: &Ranking, horizon: f64) -> Result<Weighing> {
    let longest = seen.rows.longest();
    let time = Short::precise(horizon);
    if horizon > longest {
        let longest = Short::precise(longest);
        return Err(Error::degenerate(format!(
            "the horizon {time} is past all follow-up, which ends at {longest}"
        )));
    }
    Weighing::new(seen, ranking, Window::UpTo(horizon))?.ok_or_else(|| {
        Error::degenerate(format!(
            "the risk by time {time} needs {FROM_THE_START} rows that enter at time 0, and some row under observation \
             at all times up to then"
        ))
        .with_hint("whole curves of one cause can be judged without a horizon")
    })
}

pub(super) fn tallies(seen: FollowUp<'_>, weighing: &Weighing, risks: &[f64]) -> Result<Vec<Tally>> {
    let mut tallies = weighing.tallies(&|row| risks[row])?;
    if seen.rows.entries.is_some() {
        // Even within a group, the rows that lasted until entry have the lower risks. So those are weighed too.
        let weighed = weighing.weighed(&|row| risks[row])?;
        tallies.iter_mut().zip(weighed).for_each(|(tally, risk)| tally.observed += tally.expected - risk);
    }
    Ok(tallies)
}

/// The terms of the Brier score of Graf et al. (1999).
pub(super) fn brier(weighing: &Weighing, risks: &[f64]) -> Result<Vec<f64>> {
    weighing.terms(&|row, y| (f64::from(y) - risks[row]).powi(2))
}

impl<'f> AtHorizon<'f> {
    pub(super) fn new(seen: FollowUp<'f>, horizon: f64, risks: Vec<f64>) -> Result<Self> {
        let ranking = Ranking::new(&risks);
        let weighing = weighing(seen, &ranking, horizon)?;
        let tallies = tallies(seen, &weighing, &risks)?;
        Ok(Self { seen, horizon, risks, ranking, weighing, tallies })
    }

    pub(super) fn observed(&self) -> f64 {
        self.seen.design.mean(self.risks.len(), |row| self.tallies[row].observed).clamp(0.0, 1.0)
    }

    pub(super) fn predicted(&self) -> f64 {
        self.seen.design.mean(self.risks.len(), |row| self.risks[row])
    }

    /// Such as "AUC at time 5".
    pub(super) fn called(&self, name: &str) -> String {
        format!("{name} at time {}", Short::precise(self.horizon))
    }

    /// Fails unless some rows had the event and some had not.
    pub(super) fn check_both(&self, what: &str) -> Result<()> {
        let mut shares = [0.0; 2];
        self.weighing.known().for_each(|(_, y, weight)| shares[usize::from(y)] += weight);
        match shares.iter().position(|&share| share < NONE) {
            Some(lacking) => Err(Error::degenerate(format!(
                "{what} needs rows {} the event by time {}, but there are none",
                ["without", "with"][lacking],
                Short::precise(self.horizon)
            ))),
            None => Ok(()),
        }
    }

    /// The value, with the interval that each row's influence on it gives.
    pub(super) fn estimate(&self, name: &str, value: f64, influence: &[f64]) -> Result<Estimate> {
        let sum = self.seen.design.about_mean(influence)?;
        Ok(Estimate::new(self.called(name), value, self.risks.len()).with_error(&sum))
    }

    /// One less the Brier score over that of the observed risk alone (Kattan and Gerds 2018).
    pub(super) fn skill(&self) -> Result<Estimate> {
        self.check_both("the skill")?;
        let mean = |terms: &[f64]| self.seen.design.mean(terms.len(), |row| terms[row]);
        let (losses, events) = (brier(&self.weighing, &self.risks)?, self.weighing.terms(&|_, y| y.into())?);
        let rate = mean(&events);
        let usual = rate * (1.0 - rate);
        let ratio = mean(&losses) / usual;
        let influence = |(loss, y): (&f64, &f64)| (ratio * (1.0 - 2.0 * rate) * y - loss) / usual;
        let influence: Vec<f64> = losses.iter().zip(&events).map(influence).collect();
        let estimate = self.estimate("scaled Brier score", 1.0 - ratio, &influence)?;
        Ok(Estimate {
            bounds: estimate.bounds.map(|span| Span { high: span.high.min(1.0), ..span }),
            ..estimate
        })
    }

    pub(super) fn ratio(&self) -> Result<Estimate> {
        let rows: Vec<[f64; 3]> = self.tallies.iter().map(|tally| tally.numbers()).collect();
        let estimate = ObservedOverExpected::of_any(self.seen.design, &rows)?;
        Ok(Estimate { name: self.called(&estimate.name), ..estimate })
    }

    /// Observed against predicted risk, in bins of equal mass.
    pub(super) fn gaps(&self) -> Result<Gaps> {
        let (design, n) = (self.seen.design, self.risks.len());
        let events: f64 = self.risks.iter().map(|risk| risk.min(1.0 - risk)).sum();
        let count = ((events / BIN_EVENTS) as usize).clamp(1, BINS);
        let bins = self.ranking.cut((0..n).map(|row| (row, design.weight(row))), count);
        let bin = |row: usize| bins[self.ranking.level(row)];
        let mut totals = vec![(0, 0.0, [0.0; 2]); bins[bins.len() - 1] + 1];
        for (row, tally) in self.tallies.iter().enumerate() {
            let (rows, mass, sums) = &mut totals[bin(row)];
            let weight = design.weight(row);
            *rows += 1;
            *mass += weight;
            *sums = [sums[0] + weight * tally.expected, sums[1] + weight * tally.observed];
        }
        let mut gaps = Gaps::new(1);
        for &(count, weight, sums) in &totals {
            let [prediction, frequency] = sums.map(|sum| [(sum / weight).clamp(0.0, 1.0)]);
            gaps.push(Bin { count, weight, prediction: &prediction, frequency: &frequency });
        }
        Ok(gaps.under(design.sums(n, totals.len(), 1, &|row, out| {
            out[0] = self.tallies[row].term();
            bin(row)
        })?))
    }
}
