//! The order in which a report is made, at any size.

use super::tolerance::Lessons;
use super::verdict::Blindness;
use super::{Conclusion, LEVEL, Level, Report, advice, features, groups, summed, tolerance, verdict, worst};
use crate::analysis::{Analysis, Command, Options, methods};
use crate::base::flag::flag;
use crate::base::version::FormatVersion;
use crate::context::Context;
use crate::engine::Settings;
use crate::hypothesis::TestResult;
use crate::input::grouping::members;
use crate::kind::{Detail, Subject};
use crate::view::View;
use crate::view::dependence::warn_of_dependence;
use crate::{Error, Result};

/// With fewer draws, a test that has half of the level cannot reject.
const FEWEST_DRAWS_OF_HALF: usize = 39;

impl Analysis<'_> {
    /// The report, with any of the options for lens, seed, draws, bins and kernel.
    pub fn report(&self, options: &Options) -> Result<Report> {
        let answer = self.answer(Command::Report, options, |view, context| build(self, view, context))?;
        Ok(Report { assumptions: answer.assumptions, warnings: answer.warnings, ..answer.result })
    }
}

/// The test's settings, once the options that need no rows are checked.
pub(super) fn settings(context: &Context<'_>) -> Result<Settings> {
    let draws = methods::draws(context)?;
    tolerance::asked(context).map(|_| Settings { draws, seed: context.seed, level: LEVEL })
}

impl Report {
    /// With the test, and all that the rows' kind shows beside it. `locate` says where an error's row came from.
    pub(super) fn of_test(
        test: TestResult,
        subject: Subject<'_, '_>,
        locate: &dyn Fn(Error) -> Error,
        context: &Context<'_>,
    ) -> Result<Self> {
        test.caution.iter().for_each(|caution| context.warn(caution));
        let view = subject.view;
        let mut contents = subject.kind().contents(&test.findings, context)?;
        if subject.sums.is_some() {
            context.assume(format!(
                "so many rows are summed in one pass, for a large-sample test; {} holds and redraws them all",
                flag("redraw-all")
            ));
            context.assume(format!(
                "from a sample of {} rows: {}",
                view.data.len(),
                contents.sampled.join(", ")
            ));
        }
        if let Some(reason) = contents.left_out {
            context.assume(format!("some measures are left out: {}", locate(reason)));
        }
        for error in contents.errors.iter_mut().filter(|error| error.n < test.n) {
            error.name.insert_str(0, "sample's ");
            error.label = error.label.take().map(|label| format!("sample's {label}"));
        }
        for score in &mut contents.scores {
            score.label.get_or_insert_with(|| score.name.clone());
        }
        let design = subject.design();
        let is_exact =
            design.is_none() && subject.sums.is_none() && view.has_outcomes() && !view.data.is_thinned();
        Ok(Self {
            format_version: FormatVersion,
            version: env!("CARGO_PKG_VERSION").into(),
            family: view.data.family().into(),
            n: test.n,
            p_value: test.p_value,
            level: if is_exact { Level::Exact } else { Level::Approximate },
            design,
            effective_rows: test.effective_rows,
            conclusion: None,
            unseen: None,
            verdict: String::new(),
            summary: String::new(),
            decision: None,
            tolerance: None,
            measures: contents.measures,
            worst_rows: Vec::new(),
            next: String::new(),
            errors: contents.errors,
            scores: contents.scores,
            decomposition: contents.decomposition,
            coverage: contents.coverage,
            findings: test.findings,
            zero_probability: contents.zero_probability,
            by: None,
            groups: Vec::new(),
            figures: contents.figures,
            seed: context.seed,
            draws: test.draws.unwrap_or_default(),
            assumptions: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// Concludes, decides on the tolerance if there is one, and then puts all in words.
    pub(super) fn concluded(
        mut self,
        subject: Subject<'_, '_>,
        lessons: &dyn Fn() -> Result<Lessons>,
        context: &Context<'_>,
    ) -> Result<Self> {
        self.lead_with_fault();
        let kind = subject.kind();
        let blindness = Blindness::of(subject, self.draws)?;
        self.conclusion = Some(Conclusion::new(self.p_value, blindness.as_ref()));
        if self.conclusion == Some(Conclusion::NotRejected) {
            self.unseen = Some(verdict::unseen(&self, subject, context)?);
        }
        let decide = |value: f64| tolerance::decide(&self, &lessons()?, value, &*kind, context);
        (self.decision, self.tolerance) = tolerance::asked(context)?.map(decide).transpose()?.unzip();
        self.next = advice::next(&self, blindness.as_ref(), &*kind);
        (self.verdict, self.summary) = verdict::words(&self, blindness.as_ref());
        Ok(self)
    }
}

/// From all rows, from each subgroup, and from each label of an array of rows × labels.
fn lessons(analysis: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Lessons> {
    let mut lessons = Lessons::new(view, context)?;
    if let Some((_, groups)) = &analysis.groups {
        let groups = members(groups)?.into_iter().map(|(name, rows)| (name.into(), rows));
        lessons.add(view, "group", groups.collect(), context)?;
    }
    if let Some(labels) = &view.labels {
        let mut rows: Vec<usize> = (0..labels.len()).collect();
        rows.sort_by_key(|&row| labels[row]);
        let each = rows.chunk_by(|&a, &b| labels[a] == labels[b]);
        lessons.add(
            view,
            "label",
            each.map(|rows| (labels[rows[0]].to_string(), rows.to_vec())).collect(),
            context,
        )?;
    }
    Ok(lessons)
}

fn build(analysis: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Report> {
    let mut settings = settings(context)?;
    let by = analysis.groups.as_ref();
    let groups =
        by.map(|(_, groups)| groups::judge(analysis, view, groups, settings.draws, context)).transpose()?;
    let sum = || summed::of_view(view, &|row| analysis.source(row), Detail::Report, context);
    let summed = view.is_summed(context).then(sum).transpose()?;
    let subject = match &summed {
        Some((sums, sample)) => Subject { view: sample, sums: Some(sums) },
        None => Subject { view, sums: None },
    };

    // The test on all rows and the search each get half of the level.
    let is_searched = !view.data.design().covariates().is_empty();
    if is_searched && settings.draws < FEWEST_DRAWS_OF_HALF {
        let message = format!(
            "beside a search of features, the test needs {FEWEST_DRAWS_OF_HALF} draws or more to reject"
        );
        return Err(Error::input(message).with_hint(format!("raise {}", flag("draws"))));
    }
    settings.level /= if is_searched { 2.0 } else { 1.0 };
    let mut test = subject.test(view, settings, context)?;
    let profiles = if is_searched { features::add(&mut test, view, settings, context)? } else { Vec::new() };
    warn_of_dependence(view, context)?;

    let locate = |error: Error| if summed.is_some() { error.without_row() } else { analysis.locate(error) };
    let mut report = Report::of_test(test, subject, &locate, context)?;
    report.by = by.map(|(name, _)| name.clone());
    report.groups = groups.unwrap_or_default();
    report.figures.splice(0..0, profiles);
    report.add_parts(view, by.map(|(_, groups)| &groups[..]), context)?;
    report.worst_rows = worst::rows(analysis, view)?;
    if is_searched {
        report.level = Level::Approximate;
    }
    report.concluded(subject, &|| lessons(analysis, view, context), context)
}
