//! Right-censored times by name.

use super::super::Named;
use super::{Censored, GIVEN_PREDICTION};
use crate::ability::Loss;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::base::{check, parallel};
use crate::context::Context;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::family::Univariate;
use crate::hypothesis::TestResult;
use crate::kind::bets::Bets;
use crate::kind::traits::Watched;
use crate::method::Scoring;
use crate::numeric::special::chi_squared_survival;
use crate::view::Marks;
use crate::{Error, Result, limits};

/// The rows that each bin of a χ² should expect.
const BIN_ROWS: usize = 5;
const INDEPENDENT: &str = "the Brier score and observed/expected at the horizon also take censoring to be independent of the prediction";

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

impl Watched for Censored<'_, '_> {
    fn bets(&self, _: f64, _: &Context<'_>) -> Result<Bets<'_>> {
        Err(self.censoring.limits().refuse("a monitor"))
    }
}
