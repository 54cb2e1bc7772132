//! The user's own quantities, beside whatever kind the rows have. Each of the two gets half of the level.

use super::super::bets::{Bet, Bets, Reading};
use super::super::traits::Watched;
use super::super::{
    Contents, Kind, Named, Remedy, Reported, Summary, Surprise, Tested, Unseen, Worded, errors,
};
use super::faults;
use super::pre_ranks::PreRanks;
use crate::base::flag::flag;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::engine::Settings;
use crate::estimator::Estimate;
use crate::estimator::variational::Learned;
use crate::finding::{Finding, FindingKind};
use crate::hypothesis::TestResult;
use crate::method::Scoring;
use crate::search::Residuals;
use crate::view::{Quantities, View};
use crate::{Design, Error, Result};

/// Quantities that get an error and a picture of their own.
const SHOWN: usize = 3;

struct Both<'v> {
    base: Box<dyn Kind + 'v>,
    quantities: &'v Quantities,
    design: &'v Design,
}

pub(in super::super) fn with_quantities<'v>(
    base: Box<dyn Kind + 'v>,
    view: &'v View<'_>,
) -> Box<dyn Kind + 'v> {
    match &view.quantities {
        Some(quantities) => Box::new(Both { base, quantities, design: view.data.design() }),
        None => base,
    }
}

impl Both<'_> {
    fn pre_ranks(&self) -> Result<PreRanks> {
        PreRanks::of_quantities(self.quantities, self.design)
    }

    fn position(&self, finding: &Finding) -> Option<usize> {
        self.quantities.names.iter().position(|name| Some(name) == finding.quantity.as_ref())
    }

    fn others(&self, findings: &[Finding]) -> Vec<Finding> {
        findings.iter().filter(|finding| self.position(finding).is_none()).cloned().collect()
    }
}

impl Tested for Both<'_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        let half = Settings { level: settings.level / 2.0, ..settings };
        let can_reject = |level: f64| (settings.draws + 1) as f64 * level >= 1.0;
        if can_reject(settings.level) && !can_reject(half.level) {
            let error = Error::input("beside quantities, so few draws cannot reject");
            return Err(error.with_hint(format!("raise {}", flag("draws"))));
        }
        let base = self.base.test(half, context)?;
        let own = faults::test(&self.pre_ranks()?, None, half)?;
        context.assume("the outcomes are also ranked by each quantity; all p-values allow for that");
        let doubled = |p_value: f64| (2.0 * p_value).min(1.0);
        let mut findings = [&base.findings[..], &own.findings].concat();
        findings.iter_mut().for_each(|finding| finding.p_value = doubled(finding.p_value));
        if own.p_value <= base.p_value {
            findings.rotate_left(base.findings.len());
        }
        let louder = if own.p_value <= base.p_value { own } else { base };
        Ok(TestResult { p_value: doubled(louder.p_value), findings, ..louder })
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        Ok(self.base.residuals(context)?.into_iter().chain(self.pre_ranks()?.residuals(context)?).collect())
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        Ok(self.base.learned(context)?.into_iter().chain(self.pre_ranks()?.learned(context)?).collect())
    }
}

impl Named for Both<'_> {
    fn scoring(&self, name: &str, context: &Context<'_>) -> Result<Option<Scoring>> {
        self.base.scoring(name, context)
    }

    fn other_test(&self, name: &str, _: &Context<'_>) -> Result<Option<TestResult>> {
        if name == "exact" {
            Ok(None)
        } else {
            Err(Error::unsupported(format!("the {name} test takes no quantities")))
        }
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        self.base.figure(name, context)
    }
}

impl Reported for Both<'_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let mut contents = self.base.contents(&self.others(findings), context)?;
        let pre_ranks = self.pre_ranks()?;
        let mut shown: Vec<usize> = findings.iter().filter_map(|finding| self.position(finding)).collect();
        let others: Vec<usize> = (0..pre_ranks.all.len()).filter(|k| !shown.contains(k)).collect();
        shown.extend(others);
        let leads = findings.first().is_some_and(|first| self.position(first).is_some());
        for (place, k) in shown.into_iter().take(SHOWN).enumerate() {
            contents.errors.push(pre_ranks.error(k, findings, context)?);
            let place = if leads { place } else { contents.figures.len() };
            contents.figures.insert(place, pre_ranks.figure(k, context)?);
        }
        Ok(Contents { errors: errors::in_order(contents.errors, findings, |_| Ok(None))?, ..contents })
    }

    fn headline(&self, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        match findings.first().and_then(|first| self.position(first)) {
            Some(k) => self.pre_ranks()?.error(k, findings, context),
            None => self.base.headline(&self.others(findings), context),
        }
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        self.base.summary(context)
    }

    fn surprises(&self) -> Result<Option<Vec<Surprise>>> {
        self.base.surprises()
    }
}

impl Worded for Both<'_> {
    fn unseen(&self, errors: f64, worth: f64, context: &Context<'_>) -> Result<Unseen> {
        self.base.unseen(errors, worth, context)
    }

    fn blind(&self) -> Option<&'static str> {
        self.base.blind()
    }

    fn gap(&self) -> &'static str {
        self.base.gap()
    }

    fn meaning(&self, key: &str) -> &'static str {
        self.base.meaning(key)
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        self.base.remedy(fault)
    }

    fn advice(&self, finding: &Finding) -> Option<Remedy> {
        let own = Remedy::Advice(
            "find out why the model gets this quantity wrong; a shift or a rescaling may not repair that.",
        );
        self.position(finding).map(|_| own).or_else(|| self.base.advice(finding))
    }
}

impl Watched for Both<'_> {
    fn bets(&self, tolerance: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let base = self.base.bets(tolerance, context)?;
        let own = self.pre_ranks()?.bets()?;
        let count = base.all.len();
        let gauged = base.gauges.len();
        let ratios = move |row: usize, before: u64, out: &mut [f64], readings: &mut [Reading]| {
            (base.ratios)(row, before, &mut out[..count], &mut readings[..gauged])?;
            (own.ratios)(row, before, &mut out[count..], &mut readings[gauged..])
        };
        let later =
            own.all.into_iter().map(|bet| Bet { gauge: bet.gauge.map(|gauge| gauged + gauge), ..bet });
        Ok(Bets::new(
            base.all.into_iter().chain(later).collect(),
            [base.gauges, own.gauges].concat(),
            Box::new(ratios),
        ))
    }
}
