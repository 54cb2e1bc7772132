//! Right-censored times.
//!
//! Their rows cannot be redrawn, since it is unknown when the others would have been censored. So even independent
//! rows get normal scores, and the level is approximate.
//!
//! `hazards` sets events against the predicted hazard that each row was exposed to, which needs censoring to be
//! independent of the outcome only given the prediction. `horizon` looks at one time through Kaplan–Meier curves.

mod faults;
mod follow_up;
mod hazards;
mod horizon;
mod input;
mod kaplan_meier;
mod learned;
mod named;
mod probes;
mod report;
#[cfg(test)]
mod worlds;

pub(crate) use input::censor;
pub(crate) use input::survival_curves;

use super::row::Row;
use super::{Subject, Test, Tested};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::base::{check, parallel};
use crate::context::Context;
use crate::engine::{self, Alarms, Settings};
use crate::estimator::variational::Learned;
use crate::family::{SurvivalCurve, Univariate};
use crate::hypothesis::TestResult;
use crate::numeric::summary::{quantile, sorted};
use crate::search::{Residuals, Shown};
use crate::view::View;
use crate::{Error, Result};
use follow_up::{Censoring, FollowUp};
use hazards::Hazards;
use horizon::AtHorizon;
use probes::Ledger;

const GIVEN_PREDICTION: &str =
    "censoring is taken to be independent of the event's time, given the prediction";
/// With fewer expected events, a count is too far from normal.
const FEWEST_EVENTS: f64 = 10.0;

pub(super) const ROW: Row = Row {
    of: |Subject { view, .. }| {
        Some(Box::new(Censored { view, censoring: Censoring::of(view.marks.as_deref()?)? }))
    },
    read: Some(input::read),
    test: None,
    shortcut: None,
    #[cfg(test)]
    worlds: worlds::ALL,
};

struct Censored<'v, 'a> {
    view: &'v View<'a>,
    censoring: &'v Censoring,
}

impl<'v> Censored<'v, '_> {
    fn seen(&self) -> FollowUp<'v> {
        FollowUp {
            times: &self.censoring.times,
            events: &self.censoring.events,
            design: self.view.data.design(),
        }
    }

    /// Where the predictions end.
    fn end(&self) -> f64 {
        self.view.data.typed::<SurvivalCurve>().map_or(f64::INFINITY, |data| data.predictions()[0].end())
    }

    fn has_curves(&self) -> bool {
        !self.censoring.are_risks
    }

    fn risks(&self, time: f64) -> Result<Vec<f64>> {
        let rows = self.view.data.rows();
        parallel::rows(rows.len(), 100.0, |row| {
            check::computed(
                "the distribution function",
                rows.line(row).map_or_else(|| rows.prediction(row)[0], |p| p.cdf(time)),
            )
        })
    }

    fn hazards(&self, context: &Context<'_>) -> Result<Hazards<'v>> {
        context.assume(GIVEN_PREDICTION);
        Hazards::new(self.view.data.rows(), self.seen(), self.end())
    }

    /// Risks always have one.
    fn horizon(&self, context: &Context<'_>) -> Result<Option<AtHorizon<'v>>> {
        let Some(horizon) = *context.options.method.horizon.get() else {
            let error = Error::input(format!(
                "risks of a censored event need the time that they are for, in {}",
                flag("horizon")
            ));
            return if self.has_curves() { Ok(None) } else { Err(error) };
        };
        if check::positive("the horizon", horizon)? > self.end() {
            let [horizon, end] = [horizon, self.end()].map(Short::precise);
            return Err(Error::input(format!(
                "the horizon {horizon} is past the curves, which end at {end}"
            )));
        }
        context.assume(GIVEN_PREDICTION);
        AtHorizon::new(self.seen(), horizon, self.risks(horizon)?).map(Some)
    }
}

impl Tested for Censored<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        let design = self.seen().design;
        let Some(at) = (!self.has_curves()).then(|| self.horizon(context)).transpose()?.flatten() else {
            let time: f64 =
                Short::new(quantile(&sorted(self.censoring.times.to_vec()), 0.5)).rounded().min(self.end());
            return test(Ledger::over_time(self.hazards(context)?, self.risks(time)?, time, design))?
                .run(settings);
        };
        let (grouped, mut tops) = (at.grouped()?, at.risks.clone());
        for rows in &grouped.groups {
            let top = rows.iter().map(|&row| at.risks[row]).fold(0.0, f64::max);
            rows.iter().for_each(|&row| tops[row] = top);
        }
        test(Ledger::at_horizon(grouped.tallies, tops, at.horizon, design))?
            .run(settings)
            .inspect(|_| horizon::warn_of_short(&at, &grouped.groups, context))
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        let seen = self.seen();
        let of_times = |times: &[AtHorizon<'_>]| learned::learned(times, seen.design, context.seed);
        let mut all = self.horizon(context)?.map(|at| of_times(&[at])).transpose()?.unwrap_or_default();
        if self.has_curves() {
            let order = sorted(seen.times.to_vec());
            let at = |share: &f64| {
                let time = quantile(&order, *share).min(self.end());
                AtHorizon::new(seen, time, self.risks(time)?)
            };
            all.extend(of_times(&learned::FOLLOWED.iter().map(at).collect::<Result<Vec<_>>>()?)?);
        }
        Ok(all)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        if !self.has_curves() {
            let refusal = self.view.check_whole("a search of features");
            refusal.map_err(|error| error.with_hint("it needs the whole predicted curves"))?;
        }
        let totals = self.hazards(context)?.totals();
        let words = |observed: f64, expected: f64| {
            format!("{} times the expected number of events", Short::new(observed / expected))
        };
        Ok(vec![Residuals {
            label: "Events − expected events, per row".into(),
            index: None,
            rows: totals
                .iter()
                .map(|&[events, expected, _]| [events - expected, expected, expected])
                .collect(),
            is_one_sided: false,
            shown: vec![Shown {
                measure: "events-per-row".into(),
                rows: totals,
                range: [0.0, 1.0],
                rises: true,
                words: Box::new(words),
            }],
        }])
    }
}

fn test(ledger: Ledger<'_>) -> Result<Test<'_>> {
    let design = ledger.design;
    let n = ledger.risks.len();
    let battery = engine::ranks::battery(&ledger, design, &ledger.table(), &probes::sources)?;
    let caution = (ledger.expected.iter().sum::<f64>() < FEWEST_EVENTS).then(|| {
        format!("the predictions expect fewer than {FEWEST_EVENTS} events, so the p-value is rough")
    });
    let describe = move |alarms: &Alarms| faults::describe(&ledger, &alarms.all);
    let test = Test::new(Box::new(battery), Box::new(describe), design, n)?;
    let name = if design.is_plain() { "approximate test (censored)".into() } else { test.name };
    Ok(Test { name, caution: test.caution.or(caution), ..test })
}
