//! The order in which a report is made.

use super::summed::Sums;
use super::{
    LEVEL, Level, Report, advice, contents, features, groups, measures, partial, tolerance, verdict, worst,
};
use crate::analysis::dependence::warn_of_dependence;
use crate::analysis::{Analysis, Command, Context, Options, View, methods};
use crate::base::version::FormatVersion;
use crate::estimator::Estimate;
use crate::hypothesis::TestResult;
use crate::{Design, Error, Result};

impl Analysis<'_> {
    /// The report, with any of the options for lens, seed, draws, bins and kernel.
    pub fn report(&self, options: &Options) -> Result<Report> {
        let answer = self.answer(Command::Report, options, |view, context| build(self, view, context))?;
        Ok(Report { assumptions: answer.assumptions, warnings: answer.warnings, ..answer.result })
    }
}

/// The number of draws, once the options that need no rows are checked.
pub(super) fn draws(context: &Context<'_>) -> Result<usize> {
    let draws = methods::draws(context)?;
    if draws < 19 {
        context.warn("with fewer than 19 draws, no p-value can reach 0.05");
    }
    tolerance::asked(context).map(|_| draws)
}

/// One cause usually takes several measures with it, so only the first is told.
pub(super) fn tell_reason(reason: Option<Error>, context: &Context<'_>) {
    reason.into_iter().for_each(|reason| context.assume(format!("some measures are left out: {reason}")));
}

impl Report {
    /// With nothing but the test.
    pub(super) fn of_test(
        test: TestResult,
        level: Level,
        design: Option<String>,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Self {
        test.caution.iter().for_each(|caution| context.warn(caution));
        Self {
            format_version: FormatVersion,
            version: env!("CARGO_PKG_VERSION").into(),
            family: view.data.family().into(),
            n: test.n,
            p_value: test.p_value,
            level,
            design,
            effective_rows: test.effective_rows,
            verdict: String::new(),
            summary: String::new(),
            decision: None,
            tolerance: None,
            measures: Vec::new(),
            worst_rows: Vec::new(),
            next: String::new(),
            errors: Vec::new(),
            scores: Vec::new(),
            decomposition: None,
            coverage: Vec::new(),
            findings: test.findings,
            zero_probability: 0,
            by: None,
            groups: Vec::new(),
            figures: Vec::new(),
            seed: context.seed,
            draws: test.draws.unwrap_or_default(),
            assumptions: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Decides on the tolerance by these `errors`, and words the rest. A design has so many independent `units`.
    pub(super) fn conclude(
        &mut self,
        errors: &[Estimate],
        units: Option<f64>,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<()> {
        let decided =
            tolerance::asked(context)?.map(|value| tolerance::decide(self, errors, value, view, context));
        (self.decision, self.tolerance) = decided.transpose()?.unzip();
        let can_repair =
            view.aspects.is_empty() && (view.partial().is_some() || view.data.vector_dimension().is_none());
        self.next = advice::next(self, view.data.classes().is_some(), can_repair);
        (self.verdict, self.summary) = verdict::words(self, units, view, context);
        Ok(())
    }
}

fn build(analysis: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Report> {
    let (by, draws, design) = (analysis.groups.as_ref(), draws(context)?, view.data.design());
    let groups =
        by.map(|(_, groups)| groups::judge(view, groups, draws, context)).transpose()?.unwrap_or_default();
    let is_searched = !design.covariates().is_empty();
    let level = if is_searched { LEVEL / 2.0 } else { LEVEL };
    let summed = view.is_summed(context).then(|| Sums::of_view(analysis, view, context)).transpose()?;
    let mut test = match &summed {
        Some((sums, _)) => sums.test(draws, level, &view.names, context)?,
        None => methods::exact(view, draws, level, context)?,
    };
    let profiles = if is_searched { features::add(&mut test, view, LEVEL, context)? } else { Vec::new() };
    warn_of_dependence(view, context)?;
    let is_exact = design.is_plain() && view.censoring.is_none() && !is_searched && summed.is_none();
    let words = match &summed {
        Some((sums, _)) => sums.design(),
        None => Some(design).filter(|design| !design.is_plain()).map(Design::in_words),
    };
    let report =
        Report::of_test(test, if is_exact { Level::Exact } else { Level::Approximate }, words, view, context);
    let mut report = Report { by: by.map(|(name, _)| name.clone()), groups, figures: profiles, ..report };
    if analysis.has_ids() && view.data.vector_dimension().is_none() && view.censoring.is_none() {
        report.worst_rows = worst::rows(analysis, view)?;
    }
    if let Some((sums, sample)) = summed {
        return sums.complete(report, &sample, context);
    }
    let mut reasons = Vec::new();
    if let Some(partial) = view.partial() {
        partial::fill(&mut report, &*partial, view, context)?;
    } else {
        report.measures = measures::all(view, context, &mut reasons)?;
        contents::fill(&mut report, view, context, &mut reasons)?;
    }
    tell_reason(reasons.into_iter().next().map(|reason| analysis.locate(reason)), context);
    let units = report.effective_rows.map(|_| design.units(report.n)).transpose()?;
    report.conclude(&report.errors.clone(), units.map(|units| units.count), view, context)?;
    Ok(report)
}
