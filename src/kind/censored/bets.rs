//! A monitor's bets on censored times. Each row stands alone, so none is weighed by its chance of being censored.

use super::follow_up::{Censoring, Fate};
use super::{Censored, GIVEN_PREDICTION};
use crate::base::flag::flag;
use crate::context::Context;
use crate::family::Univariate;
use crate::hypothesis::FindingKind::{BiasedDown, BiasedUp};
use crate::kind::bets::{Bet, Bets, MOVED, Reading, by_move, moved};
use crate::kind::classes::bets::of_event;
use crate::kind::traits::{Progress, Watched};
use crate::{Error, Result};

/// Stands for a chance of 0 to last so long, whose hazard would be infinite.
const LEAST_SURVIVAL: f64 = 1e-15;

impl Censored<'_, '_> {
    /// A censored row's PIT lies anywhere above that of its exit, and any row's above that of its entry.
    fn bets_on_times(&self, horizon: f64) -> Bets<'_> {
        let (rows, marks) = (self.view.data.rows(), self.censoring);
        let worded = |bet: Bet| match bet.kind {
            BiasedDown => Bet { words: "the event comes later than predicted".into(), gauge: Some(0), ..bet },
            BiasedUp => Bet { words: "the event comes sooner than predicted".into(), gauge: Some(0), ..bet },
            _ => Bet { gauge: None, ..bet },
        };
        let ratios = move |row: usize, _: u64, out: &mut [f64], readings: &mut [Reading]| {
            let p = rows
                .line(row)
                .ok_or_else(|| Error::unsupported("a monitor needs a distribution function"))?;
            let time = marks.times[row].min(horizon);
            let entry = marks.entry(row).min(time);
            let has_event = marks.has_event_by(row, horizon) && marks.entry(row) <= horizon;
            let [start, end] = [if entry > 0.0 { p.cdf(entry) } else { 0.0 }, p.cdf(time)];
            moved(if has_event { [p.cdf(time.next_down()).max(start), end] } else { [end, 1.0] }, out);
            let mut entered = [1.0; MOVED];
            if start > 0.0 {
                moved([start, 1.0], &mut entered);
            }
            out.iter_mut().zip(entered).for_each(|(out, entered)| *out /= entered.max(f64::MIN_POSITIVE));
            let hazard = |risk: f64| -(1.0 - risk).max(LEAST_SURVIVAL).ln();
            readings[0] = [f64::from(has_event), hazard(end) - hazard(start)];
            Ok(())
        };
        Bets::new(by_move("", 0).map(worded).into(), vec!["the event was seen".into()], Box::new(ratios))
    }
}

fn progress(marks: &Censoring, row: usize, horizon: f64) -> Progress {
    match marks.fates[row] {
        _ if marks.times[row] >= horizon => Progress::Followed,
        Fate::Censored => Progress::Open,
        _ => Progress::Ended,
    }
}

impl Watched for Censored<'_, '_> {
    fn bets(&self, tolerance: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        context.assume(GIVEN_PREDICTION);
        let horizon = self.horizon(context)?;
        // Whether any event competes must not depend on the batch.
        if self.has_hazards() && context.options.input.cause.is_none() {
            return Ok(self.bets_on_times(horizon.unwrap_or(f64::INFINITY)));
        }
        let horizon = horizon.ok_or_else(|| {
            Error::input(format!(
                "a monitor judges curves and competing risks at one time, in {}",
                flag("horizon")
            ))
        })?;
        if self.censoring.entries.is_some() {
            return Err(Error::unsupported(
                "a row that entered late says nothing on its own of the risk from time 0, so a monitor takes delayed entry \
                 only with whole distributions of one cause",
            ));
        }
        let risks = self.predictions().risks(horizon)?;
        let marks = self.censoring;
        let of_row = move |row: usize| {
            let is_known = progress(marks, row, horizon) != Progress::Open;
            (risks[row], is_known.then(|| marks.has_event_by(row, horizon)))
        };
        Ok(of_event("the event", tolerance, of_row))
    }

    fn progress(&self, context: &Context<'_>) -> Result<Option<Vec<Progress>>> {
        let rows = 0..self.censoring.times.len();
        Ok(self
            .horizon(context)?
            .map(|horizon| rows.map(|row| progress(self.censoring, row, horizon)).collect()))
    }
}
