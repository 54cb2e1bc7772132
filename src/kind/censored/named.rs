//! Right-censored times by name.

use super::super::Named;
use super::follow_up::{Fate, Form};
use super::horizon::{self, AtHorizon};
use super::ranking::Ranking;
use super::smooth::Smooth;
use super::{Censored, GIVEN_PREDICTION, cells, discrimination};
use crate::ability::{Loss, histogram};
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::base::{check, parallel};
use crate::context::Context;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::family::Univariate;
use crate::hypothesis::TestResult;
use crate::method::Scoring;
use crate::numeric::special::chi_squared_survival;
use crate::{Error, Result, limits};

/// The rows that each bin of a χ² should expect.
const BIN_ROWS: usize = 5;

type Measure = fn(&AtHorizon<'_>) -> Result<Estimate>;

/// The estimates that need a horizon.
const AT_HORIZON: &[(&str, Measure)] = &[
    ("slope", |at| Smooth::new(at).slope()),
    ("intercept", |at| Smooth::new(at).intercept()),
    ("ici", |at| {
        let smooth = Smooth::new(at);
        Ok(smooth.ici(&smooth.spline()?))
    }),
    ("auc", discrimination::auc),
    ("concordance", discrimination::concordance),
    ("skill", |at| at.skill()),
];

impl Censored<'_, '_> {
    /// The Brier score that a report has. The log loss of a curve depends on its grid, and is infinite wherever the
    /// curve is flat over a cell with an event.
    pub(super) fn brier(&self, context: &Context<'_>) -> Option<&'static str> {
        match context.options.method.horizon.is_given() {
            true => Some("brier"),
            false => (!self.has_hazards()).then_some("integrated-brier"),
        }
    }

    fn log_loss(&self, context: &Context<'_>) -> Result<Option<Scoring>> {
        let (rows, marks) = (self.view.data.rows(), self.censoring);
        let (name, losses) = match &marks.form {
            _ if marks.has_causes => return Ok(None),
            Form::Curves(grid) => {
                let ends = self.predictions().ends(grid.end());
                let name = format!(
                    "log loss in {} to time {}",
                    counted(ends.len(), "cell"),
                    Short::precise(grid.end())
                );
                (name, cells::log_losses(self.predictions(), self.seen(context), &ends)?)
            }
            Form::Distributions if rows.has(Loss::Logarithmic) => {
                context.assume(GIVEN_PREDICTION);
                let losses = parallel::rows(rows.len(), 100.0, |row| {
                    let hazard = |time: f64| rows.line(row).map(|p| p.cumulative_hazard(time));
                    let loss = match marks.fates[row] {
                        Fate::Event => rows.loss(Loss::Logarithmic, row, None),
                        _ => hazard(marks.times[row]),
                    };
                    let before = Some(marks.entry(row)).filter(|&entry| entry > 0.0).and_then(hazard);
                    // A row that was given no chance to last until its entry has an infinite loss.
                    let before = before.filter(|before| before.is_finite()).unwrap_or(0.0);
                    crate::score::checked(loss.unwrap_or(f64::NAN) - before)
                })?;
                ("censored log loss".into(), losses)
            }
            _ => return Ok(None),
        };
        Ok(Some(
            Scoring::of_rows(name, losses)
                .within(f64::NEG_INFINITY, "the predicted density or survival is 0"),
        ))
    }

    /// The mean of the Brier score over time, by trapezoids from 0 at time 0. Without a horizon it goes as far as both
    /// the grid and follow-up reach.
    fn integrated_brier(&self, context: &Context<'_>) -> Result<Scoring> {
        let (predictions, seen) = (self.predictions(), self.seen(context));
        let longest = self.censoring.longest();
        let points = predictions.points(self.horizon(context)?.unwrap_or(longest));
        let Some(&end) = points.last().filter(|&&end| end > 0.0) else {
            let longest = Short::precise(longest);
            return Err(Error::degenerate(format!(
                "follow-up ends at {longest}, before any time that is predicted"
            )));
        };
        let ranking = Ranking::new(&predictions.risks(end)?);
        let mut losses = vec![0.0; seen.len()];
        // From the end, so that a horizon past follow-up is the one that is named.
        for (k, &time) in points.iter().enumerate().rev() {
            let width = points.get(k + 1).unwrap_or(&time) - k.checked_sub(1).map_or(0.0, |k| points[k]);
            let terms = horizon::brier(&horizon::weighing(seen, &ranking, time)?, &predictions.risks(time)?)?;
            losses.iter_mut().zip(terms).for_each(|(loss, term)| *loss += width / (2.0 * end) * term);
        }
        Ok(Scoring::of_rows(format!("integrated Brier score to time {}", Short::precise(end)), losses))
    }

    fn ratio(&self, context: &Context<'_>) -> Result<Estimate> {
        if let Some(at) = self.at_horizon(context)? {
            return at.ratio();
        }
        let predictions = self.predictions();
        let estimate = if self.has_hazards() {
            ObservedOverExpected::of(self.view.data.design(), &self.hazards(context)?.totals())?
        } else if self.censoring.has_causes {
            let end = predictions.points(predictions.well_followed()).pop().unwrap_or_default();
            return AtHorizon::new(self.seen(context), end, predictions.risks(end)?)?.ratio();
        } else {
            cells::ratio(predictions, self.seen(context), &predictions.ends(predictions.end()))?
        };
        Ok(Estimate { name: "observed/expected events during follow-up".into(), ..estimate })
    }

    /// For each row, the range in which the predicted survival at its event's time lies.
    fn survivals(&self, context: &Context<'_>) -> Result<Vec<[f64; 2]>> {
        let marks = self.censoring;
        let Form::Curves(grid) = &marks.form else { return Ok(self.hazards(context)?.survivals()) };
        if marks.entries.is_some() {
            return Err(Error::unsupported(format!(
                "D-calibration of curves does not take {}",
                flag("entry")
            ))
            .with_hint("use the default test"));
        }
        context.assume(GIVEN_PREDICTION);
        let range = |row: usize| {
            let (curve, time) = (self.view.data.rows().prediction(row), marks.times[row]);
            let survival = |point: Option<usize>| point.map_or(1.0, |point| 1.0 - grid.risk(curve[point]));
            let next = grid.times.partition_point(|&point| point < time);
            match marks.has_event_by(row, grid.end()) {
                true => [survival(Some(next)), survival(next.checked_sub(1))],
                false => [0.0, survival(grid.point(time))],
            }
        };
        Ok((0..marks.times.len()).map(range).collect())
    }
}

impl Named for Censored<'_, '_> {
    fn points_of(&self, score: &str) -> Option<&[f64]> {
        match &self.censoring.form {
            Form::Curves(grid) if score != "brier" => Some(&grid.times),
            _ => None,
        }
    }

    fn scoring(&self, name: &str, context: &Context<'_>) -> Result<Option<Scoring>> {
        match name {
            "log-loss" => self.log_loss(context),
            "brier" => {
                let at = self.needed_horizon("the Brier score", context)?;
                Ok(Some(Scoring::of_rows(at.called("Brier score"), horizon::brier(&at.weighing, &at.risks)?)))
            }
            "integrated-brier" if !self.are_risks() => self.integrated_brier(context).map(Some),
            _ => Ok(None),
        }
    }

    fn repair_score(&self, context: &Context<'_>) -> Option<&'static str> {
        self.brier(context).filter(|_| !self.has_hazards())
    }

    fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Option<Estimate>> {
        if name == "oe-ratio" {
            return self.ratio(context).map(Some);
        }
        let Some((_, measure)) = AT_HORIZON.iter().find(|row| row.0 == name) else { return Ok(None) };
        measure(self.needed_horizon(&format!("the estimate {name}"), context)?).map(Some)
    }

    /// Pearson's χ² of the survival probabilities in equal bins. A censored row is spread over all that are lower than
    /// its own (Haider et al. 2020).
    fn other_test(&self, name: &str, context: &Context<'_>) -> Result<Option<TestResult>> {
        if name != "d-calibration" || self.are_risks() || self.censoring.has_causes {
            return Ok(None);
        }
        self.view.data.design().refuse_test("D-calibration")?;
        let bins = check::count("the number of bins", context.options.bins.count(), 2, limits::BINS)?;
        let n = self.view.data.len();
        let expected = n as f64 / bins as f64;
        let counts = histogram(self.survivals(context)?.iter(), bins);
        let statistic = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
        let p_value = chi_squared_survival(bins - 1, statistic);
        let doubt = (n < BIN_ROWS * bins).then(|| format!("the bins expect fewer than {BIN_ROWS} rows each"));
        Ok(Some(
            TestResult::new(format!("D-calibration ({bins} bins)"), statistic, p_value, n).doubted(doubt),
        ))
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        if let Some(name @ ("spline" | "decision")) = name {
            let at = self.needed_horizon(&format!("the {name} diagram"), context)?;
            let smooth = Smooth::new(at);
            if name == "decision" {
                return Ok(Some(self.titled(at, smooth.decision())));
            }
            let spline = smooth.spline()?;
            let measures = [
                ("slope", smooth.slope()),
                ("intercept", smooth.intercept()),
                ("oe-ratio", at.ratio()),
                ("ici", Ok(smooth.ici(&spline))),
                ("auc", discrimination::auc(at)),
            ];
            let measures: Vec<_> =
                measures.into_iter().filter_map(|(key, each)| Some(each.ok()?.keyed(key))).collect();
            return Ok(Some(self.titled(at, smooth.curve(&spline)?.boxed(&measures))));
        }
        let is_wanted = |figure: &Figure| match (name, &figure.diagram) {
            (None, _) => true,
            (Some(name), Diagram::Chart(chart)) => name == chart.key,
            (Some(name), _) => name == "reliability",
        };
        Ok(self.errors(context)?.into_iter().map(|(_, figure)| figure).find(is_wanted))
    }
}
