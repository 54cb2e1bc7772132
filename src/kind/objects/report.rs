//! What a report shows and says of objects.

use super::super::{Contents, Named, Remedy, Reported, Summary, Unseen, Worded, errors};
use super::Objects;
use super::pre_ranks::{self, PreRanks};
use crate::Result;
use crate::base::number::{Short, upward};
use crate::context::Context;
use crate::estimator::Estimate;
use crate::finding::{Finding, FindingKind};

impl Objects<'_, '_> {
    /// The pre-rank that the first of the findings names, and then the own ones.
    fn shown(&self, findings: &[Finding], context: &Context<'_>) -> Result<PreRanks> {
        let mut all = pre_ranks::own(self.data);
        if let Some(name) = findings.first().and_then(|finding| finding.quantity.as_ref()) {
            let named = pre_ranks::all(self.data, context.seed).into_iter().find(|each| each.name() == *name);
            all.retain(|other| Some(other) != named.as_ref());
            all.splice(0..0, named);
        }
        PreRanks::of_pools(self.data, all)
    }
}

impl Reported for Objects<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let shown = self.shown(findings, context)?;
        let each = 0..shown.all.len();
        let errors = each.clone().map(|k| shown.error(k, findings, context)).collect::<Result<_>>()?;
        Ok(Contents {
            errors: errors::in_order(errors, findings, |_| Ok(None))?,
            figures: each.map(|k| shown.figure(k, context)).collect::<Result<_>>()?,
            scores: self.summary(context)?.scores,
            ..Contents::default()
        })
    }

    fn headline(&self, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        self.shown(findings, context)?.error(0, findings, context)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        Ok(Summary { scores: Vec::from_iter(self.own(self.view, "energy", context)?), ..Summary::default() })
    }
}

impl Worded for Objects<'_, '_> {
    fn unseen(&self, errors: f64, worth: f64, _: &Context<'_>) -> Result<Unseen> {
        let gap = Short::new(upward(errors / worth.sqrt(), 0.01));
        let text = format!(
            "outcomes that lie about {gap} standard deviations further out than their members could go unseen even if all rows \
             share that, and so could any fault that the distance does not show"
        );
        Ok(Unseen { spread: None, text })
    }

    fn blind(&self) -> Option<&'static str> {
        let are_lone = self.data.predictions().iter().all(|pool| pool.members() == 1);
        are_lone.then_some("an ensemble of one member says nothing of its spread")
    }

    fn gap(&self) -> &'static str {
        "the mean total variation between a prediction and the law of its outcome, as far as their ranks show it"
    }

    fn meaning(&self, _: &str) -> &'static str {
        "It is the share of the outcomes that fall in the wrong place among their members."
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        Some(Remedy::Advice(match fault {
            FindingKind::TooNarrow => {
                "draw more varied members, as at a higher temperature, and check them on other rows."
            }
            FindingKind::TooWide => {
                "draw less varied members, as at a lower temperature, and check them on other rows."
            }
            FindingKind::BiasedUp | FindingKind::BiasedDown | FindingKind::Shape => {
                "compare some outcomes with their members in this respect, and mend the model there."
            }
            _ => return None,
        }))
    }
}
