//! What a report shows and says of censored times.

use super::super::errors::{level_chart, of_gaps};
use super::super::{Contents, Named, Remedy, Reported, Summary, Unseen, Worded};
use super::follow_up::{Fate, Form};
use super::horizon::AtHorizon;
use super::repair::CensoredMap;
use super::smooth::Smooth;
use super::weighing::FROM_THE_START;
use super::{Censored, discrimination};
use crate::Result;
use crate::base::number::{Short, counted, upward};
use crate::binning::Gaps;
use crate::context::Context;
use crate::diagram::figure::{Diagram, Figure};
use crate::diagram::{Chart, Profile, Reliability, Tallied};
use crate::estimator::Estimate;
use crate::finding::{Finding, FindingKind};
use crate::kernel::TotalVariation;
use crate::method::jobs;

impl Censored<'_, '_> {
    /// Each with its diagram. The headline comes first.
    pub(super) fn errors(&self, context: &Context<'_>) -> Result<Vec<(Estimate, Figure)>> {
        let error = |gaps: &Gaps| of_gaps(gaps, &TotalVariation, self.view.data.len(), context.seed);
        let mut all = Vec::new();
        if let Some(at) = self.at_horizon(context)? {
            let time = Short::precise(at.horizon);
            let (gaps, bins) = (at.gaps()?, "in groups of like risk, allowing for censoring");
            let diagram = Diagram::Reliability(Reliability::of_gaps(bins.into(), &gaps, false)?);
            all.push((
                error(&gaps)?.called("horizon-ece", &format!("ECE at time {time}"), bins),
                self.view.titled(&format!("Risk of the event by time {time}"), diagram),
            ));
        }
        if !self.are_risks() {
            let (gaps, lead, across) = match self.has_hazards() {
                true => (
                    self.hazards(context)?.gaps()?,
                    "Each row is followed until its own predicted risk reaches the value on the axis.",
                    "Predicted risk so far",
                ),
                false => {
                    (self.cells(context)?.gaps()?, "Each point is one time.", "Mean predicted risk so far")
                }
            };
            let caption = format!(
                "{lead} Points above 0 mean that more rows had their event by then than predicted. Censoring is allowed for."
            );
            let conventions = "mean gap between a predicted risk so far and the share of events by then";
            all.push((
                error(&gaps)?.called("risk-error", "risk error", conventions),
                self.view.titled(
                    "Events during follow-up",
                    Diagram::Chart(level_chart(&gaps, [&caption, across])?),
                ),
            ));
        }
        Ok(all)
    }

    /// For the smooth curve and the decision curve.
    pub(super) fn titled(&self, at: &AtHorizon<'_>, chart: Chart) -> Figure {
        let name = if chart.key == "decision" { "Decision curve" } else { "Smooth calibration curve" };
        self.view.titled(&at.called(name), Diagram::Chart(chart))
    }

    fn totals(&self, at: Option<&AtHorizon<'_>>) -> Vec<Estimate> {
        let (marks, n) = (self.censoring, self.view.data.len());
        let end = at.map_or(self.predictions().end(), |at| at.horizon);
        let count = |fate: Fate| {
            let is_in = |time: f64| time < end || time == end && fate != Fate::Censored;
            (0..n).filter(|&row| marks.fates[row] == fate && is_in(marks.times[row])).count() as f64
        };
        let mut totals = vec![("events", count(Fate::Event)), ("censored", count(Fate::Censored))];
        totals.extend(marks.has_causes.then(|| ("competing-events", count(Fate::Competing))));
        if let Some(at) = at {
            totals.extend([
                ("observed-rate", at.observed()),
                ("predicted-rate", at.predicted()),
                ("horizon", at.horizon),
            ]);
        }
        totals.into_iter().map(|(key, value)| Estimate::plain(key, value, n)).collect()
    }

    /// The table and the figures of an external validation (McLernon et al. 2023).
    fn validate(&self, at: &AtHorizon<'_>, contents: &mut Contents) -> Result<()> {
        let smooth = Smooth::new(at);
        contents.add_measure(smooth.slope().map(|slope| slope.keyed("slope")))?;
        contents.add_measure(smooth.intercept().map(|intercept| intercept.keyed("intercept")))?;
        let spline = contents.if_possible(smooth.spline())?;
        contents.measures.extend(spline.iter().map(|spline| smooth.ici(spline).keyed("ici")));
        contents.add_measure(discrimination::auc(at).map(|auc| auc.keyed("auc")))?;
        if let Some(spline) = spline {
            contents.figures.push(self.titled(at, smooth.curve(&spline)?.boxed(&contents.measures)));
        }
        contents.figures.push(self.titled(at, smooth.decision()));
        contents.add_measure(discrimination::concordance(at).map(|share| share.keyed("concordance")))?;
        contents.add_measure(at.skill().map(|skill| skill.called("skill", "scaled Brier score", "")))
    }

    /// Observed over expected events along the risk, as the test counts them.
    fn profile(&self, finding: &Finding, context: &Context<'_>) -> Result<Figure> {
        self.with_ledger(context, |ledger| {
            let totals = ledger.totals();
            let rows =
                Tallied { values: &ledger.risks, design: ledger.design, tally: &|row| totals[row].numbers() };
            let between = |ends: [f64; 2]| Ok(rows.between(ends)?.map(|cell| cell.ratio()));
            let labels = [
                format!("Predicted risk by time {}", Short::new(ledger.time)),
                "Observed / expected events".into(),
            ];
            Profile { labels, ideal: 1.0, edges: &rows.edges(), between: &between }.figure(finding)
        })
    }

    /// Puts the picture that shows this finding first.
    fn lead(&self, figures: &mut Vec<Figure>, finding: &Finding, context: &Context<'_>) -> Result<()> {
        let is_along_risk = !finding.regions.is_empty();
        let is_in_time = !is_along_risk && finding.measure.as_deref() == Some("oe-ratio-difference");
        let shows = |figure: &Figure| {
            let is_aimed = match figure.diagram {
                Diagram::Reliability(_) => !is_in_time,
                _ => !is_along_risk,
            };
            is_aimed && figure.stands_out()
        };
        match figures.iter().position(shows) {
            Some(place) => figures[..=place].rotate_right(1),
            None if is_in_time => drop(figures.splice(0..0, Figure::of_finding(finding))),
            None if is_along_risk || finding.measure.as_deref() == Some("oe-ratio") => {
                figures.insert(0, self.profile(finding, &context.silent())?);
            }
            None => {}
        }
        Ok(())
    }

    /// Whether the rows with the event were given lower risks than the others.
    fn are_reversed(&self) -> bool {
        let (rows, n) = (self.view.data.rows(), self.view.data.len());
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            rows.design().mean(n, |row| {
                of(rows.prediction(row)[0], f64::from(self.censoring.fates[row] == Fate::Event))
            })
        };
        self.are_risks() && mean(&|risk, y| risk * y) < mean(&|risk, _| risk) * mean(&|_, y| y)
    }
}

impl Reported for Censored<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let mut errors = self.errors(context)?;
        if !findings.is_empty() {
            errors.sort_by_key(|(error, _)| error.excess() <= 0.0);
        }
        let (errors, figures) = errors.into_iter().unzip();
        let scores = self.summary(context)?.scores;
        let at = self.at_horizon(context)?;
        let mut contents =
            Contents { errors, figures, scores, measures: self.totals(at), ..Contents::default() };
        contents.measures.extend(self.own(self.view, "oe-ratio", context).ok().flatten());
        at.into_iter().try_for_each(|at| self.validate(at, &mut contents))?;
        findings.iter().take(1).try_for_each(|first| self.lead(&mut contents.figures, first, context))?;
        Ok(contents)
    }

    fn headline(&self, _: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        Ok(self.errors(context)?.remove(0).0)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let log_loss = matches!(self.censoring.form, Form::Distributions).then_some("log-loss");
        let scores = self.brier(context).into_iter().chain(log_loss).filter_map(|name| {
            jobs::if_defined(self.own(self.view, name, context).transpose()?, name, context).transpose()
        });
        Ok(Summary {
            scores: scores.collect::<Result<_>>()?,
            coverage: Vec::new(),
            events: Some(self.censoring.events()),
        })
    }
}

impl Worded for Censored<'_, '_> {
    fn unseen(&self, errors: f64, worth: f64, _: &Context<'_>) -> Result<Unseen> {
        let events = (self.censoring.events() as f64 * worth / self.view.data.len() as f64).max(1.0);
        let factor = Short::precise(1.0 + upward((errors / events.sqrt()).exp_m1(), 0.01));
        let text = format!(
            "a rate of events that is off by a factor of about {factor} could go unseen, and so could larger faults in some rows"
        );
        Ok(Unseen { spread: None, text })
    }

    fn unjudged(&self, context: &Context<'_>) -> Result<Option<(String, f64)>> {
        let at = self.at_horizon(context)?;
        if let Some(count @ 1..) = at.map(|at| at.weighing.unjudged.len()) {
            let text = format!("The risks of {} at the horizon could not be judged.", counted(count, "row"));
            return Ok(Some((text, count as f64 / self.view.data.len() as f64)));
        }
        let end = match () {
            () if self.are_risks() => return Ok(None),
            () if self.has_hazards() => self.predictions().well_followed(),
            () => self.cells(context)?.ends.last().copied().unwrap_or_default(),
        };
        let end = at.map_or(end, |at| end.max(at.horizon));
        let text =
            format!("It holds only up to time {}: too few rows were followed longer.", Short::precise(end));
        Ok((end < self.predictions().end()).then_some((text, 0.0)))
    }

    fn gap(&self) -> &'static str {
        "the mean gap between a row's predicted and true risk"
    }

    fn meaning(&self, key: &str) -> &'static str {
        match key {
            "horizon-ece" => {
                "It is the mean gap between predicted and observed risk at that time, in groups."
            }
            _ => {
                "It is the mean gap between a predicted risk and the share of rows that have their event by then."
            }
        }
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        use FindingKind::{
            BiasedDown, BiasedUp, Overconfident, Shape, TooNarrow, TooWide, Trend, Underconfident,
        };
        let starters = (0..self.view.data.len()).filter(|&row| self.censoring.entry(row) == 0.0).count();
        // Each fold's fit needs the risks from time 0.
        let is_on_grid = self.takes(CensoredMap::Cloglog) && starters >= 2 * FROM_THE_START;
        let has_map = is_on_grid || self.takes(CensoredMap::LogTime);
        match fault {
            Overconfident if self.are_reversed() => {
                Some(Remedy::Advice("give the risk of the event, 1 − S(t), and not the chance of no event."))
            }
            BiasedUp | BiasedDown | TooNarrow | TooWide if has_map => {
                Some(Remedy::Map("a new baseline hazard"))
            }
            Shape if is_on_grid => Some(Remedy::Map("a new baseline hazard")),
            Overconfident | Underconfident | Trend if has_map => Some(Remedy::Map("a new slope")),
            _ => None,
        }
    }
}
