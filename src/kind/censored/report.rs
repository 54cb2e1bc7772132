//! What a report shows and says of censored times.

use super::super::errors::{level_chart, of_gaps};
use super::super::{Contents, Named, Remedy, Reported, Summary, Unseen, Worded};
use super::Censored;
use super::horizon::warn_of_short;
use crate::Result;
use crate::ability::Loss;
use crate::base::number::{Short, upward};
use crate::binning::Gaps;
use crate::context::Context;
use crate::diagram::Reliability;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::Estimate;
use crate::finding::{Finding, FindingKind};
use crate::kernel::TotalVariation;
use crate::method::jobs;

impl Censored<'_, '_> {
    /// Each with its diagram. The headline comes first.
    pub(super) fn errors(&self, context: &Context<'_>) -> Result<Vec<(Estimate, Figure)>> {
        let error = |gaps: &Gaps| of_gaps(gaps, &TotalVariation, self.view.data.len(), context.seed);
        let mut all = Vec::new();
        if let Some(at) = self.horizon(context)? {
            let (grouped, time) = (at.grouped()?, Short::precise(at.horizon));
            warn_of_short(&at, &grouped.groups, context);
            let (gaps, bins) = (at.gaps(&grouped)?, "Kaplan–Meier in groups of like risk");
            let diagram = Diagram::Reliability(Reliability::of_gaps(bins.into(), &gaps, false)?);
            all.push((
                error(&gaps)?.called("horizon-ece", &format!("ECE at time {time}"), bins),
                self.view.titled(&format!("Risk of the event by time {time}"), diagram),
            ));
        }
        if self.has_curves() {
            let gaps = self.hazards(context)?.gaps()?;
            let caption = "Each row is followed until its own predicted risk reaches the value on the axis. Points above 0 \
                           mean that more rows had their event by then than predicted. Censoring is allowed for.";
            let chart = level_chart(&gaps, [caption, "Predicted risk so far"])?;
            let conventions = "mean gap between a predicted risk so far and the share of events by then";
            all.push((
                error(&gaps)?.called("risk-error", "risk error", conventions),
                self.view.titled("Events during follow-up", Diagram::Chart(chart)),
            ));
        }
        Ok(all)
    }

    fn measures(&self, context: &Context<'_>) -> Result<Vec<Estimate>> {
        let n = self.view.data.len();
        let seen = self.seen();
        let at = self.horizon(context)?;
        let end = at.as_ref().map_or(self.end(), |at| at.horizon);
        let events = (0..n).filter(|&row| seen.events[row] && seen.times[row] <= end).count();
        let censored = (0..n).filter(|&row| !seen.events[row] && seen.times[row] < end).count();
        let mut totals = vec![("events", events as f64), ("censored", censored as f64)];
        if let Some(at) = &at {
            let predicted = seen.design.mean(n, |row| at.risks[row]);
            totals.extend([
                ("observed-rate", at.observed()),
                ("predicted-rate", predicted),
                ("horizon", at.horizon),
            ]);
        }
        let totals = totals.into_iter().map(|(key, value)| Estimate::plain(key, value, n));
        Ok(totals.chain(self.own(self.view, "oe-ratio", context).ok().flatten()).collect())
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
        Ok(Contents { errors, figures, scores, measures: self.measures(context)?, ..Contents::default() })
    }

    fn headline(&self, _: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        Ok(self.errors(context)?.remove(0).0)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let brier = context.options.method.horizon.is_given().then_some("brier");
        let log_loss =
            (self.has_curves() && self.view.data.rows().has(Loss::Logarithmic)).then_some("log-loss");
        let scores = brier.into_iter().chain(log_loss).filter_map(|name| {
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
        let is_bias = matches!(fault, FindingKind::BiasedUp | FindingKind::BiasedDown);
        (is_bias && !self.has_curves()).then_some(Remedy::SHIFT_THE_ODDS)
    }
}
