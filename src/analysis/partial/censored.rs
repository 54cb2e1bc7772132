//! Right-censored times by name.

use std::sync::Arc;

use super::super::builder::Builder;
use super::super::data::Data;
use super::super::scores::Scoring;
use super::super::{Analysis, Context, Diagram, Figure, View, jobs};
use super::{Partial, error, level_chart};
use crate::ability::Loss;
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::base::{check, parallel};
use crate::diagram::Reliability;
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::family::{SurvivalCurve, Univariate};
use crate::hypothesis::TestResult;
use crate::hypothesis::exact::{Residuals, Settings, at_horizon, of_hazards};
use crate::numeric::summary::{quantile, sorted};
use crate::survival::{AtHorizon, FollowUp, Hazards};
use crate::{Abilities, Column, Error, Reportable, Result, limits};

const GIVEN_PREDICTION: &str =
    "censoring is taken to be independent of the event's time, given the prediction";
const INDEPENDENT: &str = "the Brier score and observed/expected at the horizon also take censoring to be independent of the prediction";

/// Each row's time, and whether its event came then.
#[derive(Debug, Clone)]
pub(crate) struct Censoring {
    times: Column<f64>,
    events: Column<bool>,
}

impl PartialEq for Censoring {
    fn eq(&self, other: &Self) -> bool {
        self.times[..] == other.times[..] && self.events[..] == other.events[..]
    }
}

impl Censoring {
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            times: rows.iter().map(|&row| self.times[row]).collect(),
            events: rows.iter().map(|&row| self.events[row]).collect(),
        }
    }

    pub(crate) fn events(&self) -> usize {
        self.events.iter().filter(|&&event| event).count()
    }
}

impl Reportable for SurvivalCurve {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named("survival-curve").cdf().density()
    }
}

pub(in crate::analysis) fn survival_curves<'a>(
    builder: &Builder<'a, '_>,
    context: &Context<'_>,
) -> Result<View<'a>> {
    let (times, values) = builder.on_grid("survival", "times", &builder.options.input.times)?;
    times.iter().try_for_each(|&time| check::non_negative("a time of the grid", time).map(drop))?;
    if let Some(pair) = times.windows(2).find(|pair| pair[1] <= pair[0]) {
        let [first, second] = [pair[0], pair[1]].map(Short::precise);
        return Err(Error::input(format!("the times of the grid must rise, but {second} follows {first}")));
    }
    let times: Arc<[f64]> = times.into();
    context.assume(format!(
        "the curves are linear between their {}; rows count as censored at the last, {}",
        counted(times.len(), "point"),
        Short::precise(times[times.len() - 1])
    ));
    builder.by_row(|row| SurvivalCurve::new(&times, (0..times.len()).map(|k| values(row, k)).collect()))
}

/// `times` are needed only for risks, whose data set cannot hold them.
pub(in crate::analysis) fn censor(
    view: &mut View<'_>,
    times: Option<Vec<f64>>,
    events: Vec<bool>,
) -> Result<()> {
    let rows = view.data.rows();
    if times.is_none() && (rows.line(0).is_none() || rows.is_ensemble()) {
        let hint = format!(
            "give a family with a distribution function, or {}, or risks with {} and {}",
            flag("family").set("survival-curve"),
            flag("family").set("bernoulli"),
            flag("horizon")
        );
        return Err(view.refuse("censoring").with_hint(hint));
    }
    let times = times.unwrap_or_else(|| (0..rows.len()).map(|row| rows.outcome(row)[0]).collect());
    check::size("the number of event indicators", events.len(), times.len())?;
    for (row, &time) in times.iter().enumerate() {
        check::non_negative("the time", time).map_err(|error| error.at_row(row))?;
    }
    view.censoring = Some(Censoring { times: times.into(), events: events.into() });
    Ok(())
}

impl Analysis<'_> {
    /// Takes the outcomes as right-censored times: where `events` is false, the event came later than the
    /// outcome. The family needs a distribution function.
    ///
    /// ```
    /// use calibrant::analysis::{Analysis, Options};
    /// use calibrant::{family::Weibull, prelude::*};
    ///
    /// let data = Dataset::from_results([1.0; 2].map(|scale| Weibull::new(1.0, scale)), [0.5, 1.5])?;
    /// let analysis = Analysis::from(&data).censored([true, false])?;
    /// assert_eq!(analysis.estimate("log-loss", &Options::new())?.result.value(), 1.0);
    /// # Ok::<(), calibrant::Error>(())
    /// ```
    pub fn censored(mut self, events: impl IntoIterator<Item = bool>) -> Result<Self> {
        censor(&mut self.view, None, events.into_iter().collect()).map(|()| self)
    }
}

pub(super) struct Censored<'v, 'a> {
    pub(super) view: &'v View<'a>,
    pub(super) censoring: &'v Censoring,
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
        !matches!(self.view.data, Data::Binary(_))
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

    fn log_losses(&self) -> Result<Vec<f64>> {
        let (rows, seen, end) = (self.view.data.rows(), self.seen(), self.end());
        parallel::rows(rows.len(), 100.0, |row| {
            let loss = match seen.events[row] && seen.times[row] <= end {
                true => rows.loss(Loss::Logarithmic, row, None),
                false => rows.line(row).map(|p| p.cumulative_hazard(seen.times[row].min(end))),
            };
            crate::score::checked(loss.unwrap_or(f64::NAN))
        })
    }
}

impl Partial for Censored<'_, '_> {
    fn described(&self) -> [&'static str; 2] {
        match self.has_curves() {
            true => [
                "censored times",
                "the tests exact and d-calibration, the diagram, and the estimates log-loss, brier and oe-ratio",
            ],
            false => [
                "risks of a censored event",
                "the default test, the diagram, and the estimates brier and oe-ratio",
            ],
        }
    }

    fn scoring(&self, name: &str, context: &Context<'_>) -> Result<Option<Scoring>> {
        Ok(match name {
            "log-loss" if self.has_curves() && self.view.data.rows().has(Loss::Logarithmic) => {
                context.assume(GIVEN_PREDICTION);
                Some(
                    Scoring::of_rows("censored log loss".into(), self.log_losses()?)
                        .within(f64::NEG_INFINITY, "the predicted density or survival is 0"),
                )
            }
            "brier" => {
                let error = || {
                    Error::input(format!(
                        "the Brier score of censored times needs a time, in {}",
                        flag("horizon")
                    ))
                };
                let at = self.horizon(context)?.ok_or_else(error)?;
                context.assume(INDEPENDENT);
                Some(Scoring::of_rows(
                    format!("Brier score at time {}", Short::precise(at.horizon)),
                    at.brier(),
                ))
            }
            _ => None,
        })
    }

    fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Option<Estimate>> {
        if name != "oe-ratio" {
            return Ok(None);
        }
        let (estimate, name) = match self.horizon(context)? {
            Some(at) => {
                context.assume(INDEPENDENT);
                (at.ratio()?, format!("observed/expected at time {}", Short::precise(at.horizon)))
            }
            None => (
                ObservedOverExpected::of(self.seen().design, &self.hazards(context)?.totals())?,
                "observed/expected events during follow-up".into(),
            ),
        };
        Ok(Some(Estimate { name, ..estimate }))
    }

    fn exact(&self, settings: Settings<'_>, context: &Context<'_>) -> Result<TestResult> {
        let design = self.seen().design;
        let Some(at) = (!self.has_curves()).then(|| self.horizon(context)).transpose()?.flatten() else {
            let time: f64 =
                Short::new(quantile(&sorted(self.censoring.times.to_vec()), 0.5)).rounded().min(self.end());
            return of_hazards(&self.hazards(context)?, (&self.risks(time)?, time), design, settings);
        };
        let (grouped, mut tops) = (at.grouped()?, at.risks.clone());
        for rows in &grouped.groups {
            let top = rows.iter().map(|&row| at.risks[row]).fold(0.0, f64::max);
            rows.iter().for_each(|&row| tops[row] = top);
        }
        at_horizon(&grouped.tallies, (&tops, at.horizon), design, settings)
            .inspect(|_| warn_of_short(&at, &grouped.groups, context))
    }

    fn test(&self, name: &str, context: &Context<'_>) -> Result<Option<TestResult>> {
        if name != "d-calibration" || !self.has_curves() {
            return Ok(None);
        }
        self.seen().design.refuse_test("D-calibration")?;
        let bins = check::count("the number of bins", context.options.bins.count(), 2, limits::BINS)?;
        Ok(Some(TestResult::d_calibration(&self.hazards(context)?, bins, self.view.data.len())))
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        if !self.has_curves() {
            return Err(
                super::refuse(self, "a search of features").with_hint("it needs the whole predicted curves")
            );
        }
        Ok(vec![Residuals::of_hazards(&self.hazards(context)?.totals())])
    }

    fn errors(&self, context: &Context<'_>) -> Result<Vec<(Estimate, Figure)>> {
        let (n, mut all) = (self.view.data.len(), Vec::new());
        if let Some(at) = self.horizon(context)? {
            let (grouped, time) = (at.grouped()?, Short::precise(at.horizon));
            warn_of_short(&at, &grouped.groups, context);
            let (gaps, bins) = (at.gaps(&grouped)?, "Kaplan–Meier in groups of like risk");
            let diagram = Diagram::Reliability(Reliability::of_gaps(bins.into(), &gaps, false)?);
            all.push((
                error(["horizon-ece", &format!("ECE at time {time}"), bins], &gaps, n, context.seed)?,
                self.view.titled(&format!("Risk of the event by time {time}"), diagram),
            ));
        }
        if self.has_curves() {
            let gaps = self.hazards(context)?.gaps()?;
            let caption = "Each row is followed until its own predicted risk reaches the value on the axis. Points above 0 \
                           mean that more rows had their event by then than predicted. Censoring is allowed for.";
            let chart = level_chart(&gaps, [caption, "Predicted risk so far"])?;
            let names = [
                "risk-error",
                "risk error",
                "mean gap between a predicted risk so far and the share of events by then",
            ];
            all.push((
                error(names, &gaps, n, context.seed)?,
                self.view.titled("Events during follow-up", Diagram::Chart(chart)),
            ));
        }
        Ok(all)
    }

    fn summary(&self, context: &Context<'_>) -> Result<[Vec<Estimate>; 2]> {
        let (n, seen, at) = (self.view.data.len(), self.seen(), self.horizon(context)?);
        let names = [
            ("brier", at.is_some()),
            ("log-loss", self.has_curves() && self.view.data.rows().has(Loss::Logarithmic)),
        ];
        let scores = names.into_iter().filter(|name| name.1);
        let scores = scores.filter_map(|name| jobs::score_if_defined(self.view, name.0, context).transpose());
        let end = at.as_ref().map_or(self.end(), |at| at.horizon);
        let events = (0..n).filter(|&row| seen.events[row] && seen.times[row] <= end).count();
        let censored = (0..n).filter(|&row| !seen.events[row] && seen.times[row] < end).count();
        let mut measures = vec![
            Estimate::plain("events", events as f64, n),
            Estimate::plain("censored", censored as f64, n),
        ];
        if let Some(at) = &at {
            let rates = [
                ("observed-rate", at.observed()),
                ("predicted-rate", seen.design.mean(n, |row| at.risks[row])),
            ];
            measures.extend(
                rates
                    .into_iter()
                    .chain([("horizon", at.horizon)])
                    .map(|(key, value)| Estimate::plain(key, value, n)),
            );
        }
        measures.extend(jobs::named(self.view, "oe-ratio", context).ok());
        Ok([scores.collect::<Result<_>>()?, measures])
    }
}

fn warn_of_short(at: &AtHorizon<'_>, groups: &[Vec<usize>], context: &Context<'_>) {
    let short = at.risks.len() - groups.iter().map(Vec::len).sum::<usize>();
    if short > 0 {
        context.warn(format!(
            "the curve at the horizon, and any test there, leave out {}: of those with a like risk, none was followed that long",
            counted(short, "row")
        ));
    }
}
