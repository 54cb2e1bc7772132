//! Right-censored times by name.

use std::sync::Arc;

use super::super::{Limits, Named};
use super::follow_up::Censoring;
use super::{Censored, GIVEN_PREDICTION};
use crate::ability::Loss;
use crate::analysis::builder::Builder;
use crate::analysis::{Analysis, Context, Diagram, Figure, Scoring, View};
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::base::{check, parallel};
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::family::{SurvivalCurve, Univariate};
use crate::hypothesis::TestResult;
use crate::numeric::special::chi_squared_survival;
use crate::{Abilities, Error, Reportable, Result, limits};

/// The rows that each bin of a χ² should expect.
const BIN_ROWS: usize = 5;
const INDEPENDENT: &str = "the Brier score and observed/expected at the horizon also take censoring to be independent of the prediction";

impl Reportable for SurvivalCurve {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named("survival-curve").cdf().density()
    }
}

pub(crate) fn survival_curves<'a>(builder: &Builder<'a, '_>, context: &Context<'_>) -> Result<View<'a>> {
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
pub(crate) fn censor(view: &mut View<'_>, times: Option<Vec<f64>>, events: Vec<bool>) -> Result<()> {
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
    view.marks = Some(Arc::new(Censoring { times: times.into(), events: events.into() }));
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

impl Censored<'_, '_> {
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

impl Named for Censored<'_, '_> {
    fn limits(&self) -> Option<Limits> {
        let (name, methods) = match self.has_curves() {
            true => (
                "censored times",
                "the tests exact and d-calibration, the diagram, and the estimates log-loss, brier and oe-ratio",
            ),
            false => (
                "risks of a censored event",
                "the default test, the diagram, and the estimates brier and oe-ratio",
            ),
        };
        Some(Limits { name, methods, grid: |options| &options.input.times, has_outcomes: false })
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

    fn other_test(&self, name: &str, context: &Context<'_>) -> Result<Option<TestResult>> {
        if name != "d-calibration" || !self.has_curves() {
            return Ok(None);
        }
        self.seen().design.refuse_test("D-calibration")?;
        let bins = check::count("the number of bins", context.options.bins.count(), 2, limits::BINS)?;
        let n = self.view.data.len();
        let statistic = self.hazards(context)?.d_calibration(bins);
        let p_value = chi_squared_survival(bins - 1, statistic);
        let doubt = (n < BIN_ROWS * bins).then(|| format!("the bins expect fewer than {BIN_ROWS} rows each"));
        Ok(Some(
            TestResult::new(format!("D-calibration ({bins} bins)"), statistic, p_value, n).doubted(doubt),
        ))
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        let is_wanted = |figure: &Figure| match (name, &figure.diagram) {
            (None, _) => true,
            (Some(name), Diagram::Chart(chart)) => name == chart.key,
            (Some(name), _) => name == "reliability",
        };
        Ok(self.errors(context)?.into_iter().map(|(_, figure)| figure).find(is_wanted))
    }
}
