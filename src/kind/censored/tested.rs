//! The default test of censored times, and what the search and the gate take of them.

use super::super::{Test, Tested};
use super::cells::Cells;
use super::follow_up::Tally;
use super::horizon::AtHorizon;
use super::probes::{self, Ledger, Tallies};
use super::{Censored, faults, learned, mistakes};
use crate::base::number::Short;
use crate::binning::quantiles;
use crate::context::Context;
use crate::engine::{self, Alarms, Settings};
use crate::estimator::variational::Learned;
use crate::hypothesis::TestResult;
use crate::search::{Residuals, Shown};
use crate::{ErrorKind, Result};

/// With fewer expected events, a count is too far from normal.
const FEWEST_EVENTS: f64 = 10.0;

impl Censored<'_, '_> {
    pub(super) fn with_ledger<T>(
        &self,
        context: &Context<'_>,
        job: impl FnOnce(&Ledger<'_>) -> Result<T>,
    ) -> Result<T> {
        let cells: Cells<'_>;
        let (tallies, time) = if self.are_risks() {
            let at = self.needed_horizon("the test", context)?;
            (Tallies::AtHorizon(&at.tallies), at.horizon)
        } else if self.has_hazards() {
            let mut times = self.censoring.times.to_vec();
            let (_, &mut median, _) =
                times.select_nth_unstable_by((self.view.data.len() - 1) / 2, f64::total_cmp);
            (Tallies::OverTime(self.hazards(context)?), Short::new(median).rounded())
        } else {
            cells = self.cells(context)?;
            (Tallies::Cells(&cells), cells.ends[cells.ends.len() - 1])
        };
        let is_of_times = !self.are_risks() && !self.censoring.has_causes;
        job(&Ledger::new(
            tallies,
            self.predictions().risks(time)?,
            time,
            is_of_times,
            self.view.data.design(),
        ))
    }

    /// The times at which the error of whole curves is learned.
    fn lesson_times(&self) -> Vec<f64> {
        let predictions = self.predictions();
        let mut times = quantiles(&self.censoring.times, None, &learned::FOLLOWED);
        if predictions.end().is_finite() {
            let points = predictions.points(predictions.end());
            let point = |time: f64| points[points.partition_point(|&point| point <= time).saturating_sub(1)];
            times = times.into_iter().map(point).collect();
        }
        times.dedup();
        times
    }
}

impl Tested for Censored<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        self.with_ledger(context, |ledger| {
            let design = ledger.design;
            let battery = engine::ranks::battery(ledger, design, &ledger.table(), &probes::sources)?;
            let caution = (ledger.expected.iter().sum::<f64>() < FEWEST_EVENTS).then(|| {
                format!("the predictions expect fewer than {FEWEST_EVENTS} events, so the p-value is rough")
            });
            let describe = |alarms: &Alarms| {
                mistakes::explained(
                    faults::describe(ledger, &alarms.all)?,
                    ledger,
                    self.seen(&context.silent()),
                )
            };
            let test = Test::new(Box::new(battery), Box::new(describe), design, ledger.risks.len())?;
            let name = if design.is_plain() { "approximate test (censored)".into() } else { test.name };
            Test { name, caution: test.caution.or(caution), ..test }.run(settings)
        })
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        let seen = self.seen(context);
        let learn = |times: &[(&[Tally], &[f64])]| learned::learned(times, seen.design, context.seed);
        let at_horizon = self.at_horizon(context)?.map(|at| learn(&[(&at.tallies, &at.risks)]));
        let mut all = at_horizon.transpose()?.unwrap_or_default();
        if self.are_risks() {
            return Ok(all);
        }
        let mut times = Vec::new();
        for time in self.lesson_times() {
            match AtHorizon::new(seen, time, self.predictions().risks(time)?) {
                Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {}
                at => times.push(at?),
            }
        }
        let times: Vec<_> = times.iter().map(|at| (&at.tallies[..], &at.risks[..])).collect();
        // Where hardly any row enters at time 0, only the events during follow-up can teach anything.
        all.extend(match times.is_empty() {
            true => self.with_ledger(context, |ledger| learn(&[(&ledger.totals(), &ledger.risks)]))?,
            false => learn(&times)?,
        });
        Ok(all)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        let totals = self.with_ledger(context, |ledger| Ok(ledger.totals()))?;
        let words = |observed: f64, expected: f64| {
            format!("{} times the expected number of events", Short::new(observed.max(0.0) / expected))
        };
        // The third moment of a count of events is its variance; that of one event also has the factor 1 − 2p.
        let skew = |tally: &Tally| {
            let inflation = tally.variance / (tally.expected * (1.0 - tally.expected));
            match self.are_risks() || self.censoring.has_causes {
                true => tally.variance * inflation.max(1.0) * (1.0 - 2.0 * tally.expected),
                false => tally.variance,
            }
        };
        Ok(vec![Residuals {
            label: "Events − expected events, per row".into(),
            index: None,
            rows: totals.iter().map(|tally| [tally.term().residual, tally.variance, skew(tally)]).collect(),
            is_one_sided: false,
            shown: vec![Shown {
                measure: "events-per-row".into(),
                rows: totals.iter().map(|tally| tally.numbers()).collect(),
                range: [0.0, 1.0],
                rises: true,
                words: Box::new(words),
            }],
        }])
    }
}
