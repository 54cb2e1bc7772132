//! The report's sums as a value that users can merge.

use std::ops::Range;
use std::sync::PoisonError;

use serde::{Deserialize, Serialize};

use super::super::{Report, Subgroup, build, groups};
use super::Stream;
use super::sample::Sample;
use super::stream::{Group, Part};
use crate::analysis::{Analysis, FamilyInfo, Input, Options};
use crate::base::flag::flag;
use crate::base::monitor::interruptible;
use crate::base::version::FormatVersion;
use crate::batch::cutter;
use crate::batch::groups::Groups;
use crate::context::Context;
use crate::context::counting::{self, Doubt};
use crate::hypothesis::TestResult;
use crate::kind::{Subject, Sums, large};
use crate::options::{Command, Config};
use crate::report::tolerance::Lessons;
use crate::{Error, ErrorKind, Result};

/// The sample cannot learn errors as small as this, nor tell single labels apart. The rows are then held, up to so
/// many numbers.
const FINE_TOLERANCE: f64 = 0.02;
const HELD_FOR_GATE: usize = 50_000_000;
/// So few rows are held for any tolerance, since all of them teach more than the sample does, at little cost.
const FEW_FOR_GATE: usize = 200_000;

/// With more numbers in a row, the sums and samples of many subgroups would take more room than the rows.
const WIDEST_BY_GROUPS: usize = 256;

/// The sums that a report on large data is made from. They take one pass over the rows, need the same memory for
/// any number of them, merge, and serialise. Beyond rounding, the report does not depend on the batches.
///
/// They take classes, and distributions, ensembles and quantiles on the line, with sample weights, clusters and subgroups.
/// They hold a sample of the rows themselves: up to 20,000 of all, and 1000 of each subgroup. The test is a
/// large-sample one, and the report names what it took from a sample of the rows. Where the rows are not
/// [large](Self::is_large), the exact test of [`Analysis::report`] is better.
///
/// ```
/// use calibrant::analysis::{Array, Input, Options};
/// use calibrant::report::ReportTotals;
///
/// let batch = Input::new("bernoulli")?
///     .parameter("probs", Array::column(vec![0.4; 1000]))
///     .targets(Array::column([0.0, 1.0].repeat(500)));
/// let mut totals = ReportTotals::new(&Options::new())?;
/// for first_row in [0, 1000, 2000] {
///     totals.update(&batch, first_row)?;
/// }
/// assert!(totals.report()?.is_rejected());
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReportTotals {
    format_version: FormatVersion,
    options: Options,
    part: Part,
    sample: Sample,
    /// The stretches of rows that were added, in rising order.
    taken: Vec<Range<usize>>,
    #[serde(default, skip_serializing_if = "Groups::is_empty")]
    groups: Groups<Group>,
}

impl ReportTotals {
    /// With the report's options, which then stay fixed.
    pub fn new(options: &Options) -> Result<Self> {
        let config = options.parsed_for(Command::Report)?;
        build::settings(&Context::new(&config))?;
        match Self::obstacle(&config) {
            Some(option) => {
                Err(Error::unsupported(format!("a report in batches cannot take this {}", flag(option))))
            }
            None => Stream::new(options, 0)?.finish(),
        }
    }

    /// An option that needs all rows at once.
    pub(crate) fn obstacle(options: &Config) -> Option<&'static str> {
        let own = [
            ("redraw-all", options.method.redraw_all.is_given()),
            ("binning", !options.bins.can_be_summed()),
            ("transform", options.input.transform.is_some()),
        ];
        cutter::obstacle(options, &own)
    }

    /// Which members count follows from the places of their rows, if they have weights.
    fn takes(input: &Input<'_>) -> bool {
        input.is_basic() && !FamilyInfo::is_held(&input.family) && input.get("member-weights").is_none()
    }

    /// Whether a report on `rows` rows, of which `first` holds some, should be made from these sums.
    pub fn suits(first: &Input<'_>, rows: usize, options: &Options) -> Result<bool> {
        let options = &options.parsed_for(Command::Report)?;
        if Self::obstacle(options).is_some() || !Self::takes(first) {
            return Ok(false);
        }
        let count = first.per_entry(options)?;
        let is_fine = options
            .method
            .tolerance
            .is_some_and(|tolerance| tolerance < FINE_TOLERANCE || rows <= FEW_FOR_GATE);
        if (is_fine || first.has_labels(&[count])) && rows.saturating_mul(first.width()) <= HELD_FOR_GATE {
            return Ok(false);
        }
        let has_groups = !first.groups.is_empty();
        if has_groups
            && (options.method.tolerance.is_some() || first.width().div_ceil(count) > WIDEST_BY_GROUPS)
        {
            return Ok(false);
        }
        Ok(large::is_large(rows.saturating_mul(count), first.width().div_ceil(count)))
    }

    /// Adds a batch, whose rows are number `first_row` and those after it among all, counted from 0. Batches may come in
    /// any order. One that fails, as it does if it repeats a row, leaves the sums as they were.
    pub fn update(&mut self, input: &Input<'_>, first_row: usize) -> Result<()> {
        if !Self::takes(input) {
            let error = Error::unsupported("a report in batches takes classes or predictions on the line");
            return Err(error.with_hint("beside them it takes only sample weights, clusters and subgroups"));
        }
        if !input.groups.is_empty() && self.options.get("tolerance").is_some() {
            let message = format!("{} needs all rows of each subgroup at once", flag("tolerance"));
            return Err(Error::unsupported(message));
        }
        let mut stream = Stream::new(&self.options, first_row)?;
        stream.add(&[input])?;
        self.merge(&stream.finish()?)
    }

    /// Adds the sums of other rows, which were made with the same options.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.options != other.options {
            return Err(Error::unsupported("sums with different options cannot be merged"));
        }
        let mut taken = [&self.taken[..], &other.taken].concat();
        taken.sort_by_key(|rows| rows.start);
        if let Some(pair) = taken.windows(2).find(|pair| pair[1].start < pair[0].end) {
            return Err(Error::input("this row was added twice").at_row(pair[1].start));
        }
        taken.dedup_by(|next, last| (next.start == last.end).then(|| last.end = next.end).is_some());
        if self.rows() > 0 && other.rows() > 0 && self.groups.is_empty() != other.groups.is_empty() {
            return Err(Error::input("all batches must have subgroups, or none"));
        }
        self.groups.check(&other.groups)?;
        self.part.merge(&other.part)?;
        self.groups.merge(&other.groups, Group::merge)?;
        self.sample.merge(other.sample.clone());
        self.taken = taken;
        Ok(())
    }

    /// The number of predictions so far, without those that were left out.
    pub fn rows(&self) -> usize {
        self.part.sums.as_ref().map_or(0, Sums::rows)
    }

    /// Whether a report on these rows in memory would sum them too. It would not if options left out most of them,
    /// or if the rows are so sorted that batches misjudged their rounding, or whether members are a chain.
    pub fn is_large(&self) -> bool {
        let has_usual_scale = self.part.sums.as_ref().is_some_and(|sums| sums.census().has_usual_scale());
        has_usual_scale && large::is_large(self.rows(), self.part.notes.width) && self.is_judged_alike()
    }

    fn is_judged_alike(&self) -> bool {
        let Some(sums) = self.part.sums.as_ref().filter(|_| self.part.notes.names.is_empty()) else {
            return true;
        };
        self.sample.with_view(&self.part.notes, &self.options, |view, _| sums.agrees_with(view)) != Ok(false)
    }

    fn sums(&self) -> Result<&Sums> {
        self.part.notes.doubt.map_or(Ok(()), Doubt::check)?;
        self.part.sums.as_ref().ok_or_else(|| Error::degenerate("there are no rows to score"))
    }

    /// The report's test alone.
    pub fn test(&self) -> Result<TestResult> {
        let options = self.options.parsed()?;
        let context = Context::new(&options);
        self.sums()?.test(&self.part.notes.names, build::settings(&context)?)
    }

    /// As `report`, but if all rows together show that the labels count from another number, what `again` gives.
    pub(crate) fn report_or_recount(&self, again: impl FnOnce(&Options) -> Result<Report>) -> Result<Report> {
        let Some(first) = self.part.notes.doubt.map_or(Ok(None), Doubt::overruled)? else {
            return self.report();
        };
        let mut report = again(&self.options.clone().with("first-label", first)?)?;
        report.warnings.push(counting::chosen(first));
        Ok(report)
    }

    #[cfg(feature = "io")]
    pub(crate) fn groups(&self) -> &Groups<Group> {
        &self.groups
    }

    /// A subgroup that is in its sample whole needs no sums.
    fn of_group<T>(&self, group: &Group, work: impl FnOnce(Subject<'_, '_>) -> Result<T>) -> Result<T> {
        let sums = group.sums.as_ref().filter(|sums| sums.rows() > group.sample.len());
        group.sample.with_view(&self.part.notes, &self.options, |view, _| work(Subject { view, sums }))
    }

    fn subgroups(&self, draws: usize, context: &Context<'_>) -> Result<Option<(String, Vec<Subgroup>)>> {
        let Some((by, all)) = self.groups.named(context)? else { return Ok(None) };
        let names: Vec<&str> = all.iter().map(|(name, _)| name.as_str()).collect();
        let of_group = |k: usize, judge: groups::Judge<'_>, _: &Context<'_>| {
            let mut group = self.of_group(all[k].1, judge)?;
            group.findings.iter_mut().for_each(|finding| finding.rows.clear());
            Ok(group)
        };
        Ok(Some((by, groups::judge_each(&names, &of_group, draws, context)?)))
    }

    fn draw_subgroups(&self, report: &mut Report, context: &Context<'_>) -> Result<()> {
        let quiet = context.silent();
        let Some((_, all)) = self.groups.named(&quiet)? else { return Ok(()) };
        report.add_groups(&|name| {
            let (_, group) = all.iter().find(|(known, _)| known == name)?;
            self.of_group(group, |subject| subject.kind().diagram(&quiet)).ok().flatten()
        });
        Ok(())
    }

    /// Runs `work` on the sums and their sample, with all that the batches had to tell.
    pub(crate) fn with_subject<T>(
        &self,
        work: impl FnOnce(Subject<'_, '_>, Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let sums = Some(self.sums()?);
        let options = self.options.parsed()?;
        self.sample.with_view(&self.part.notes, &self.options, |view, spent| {
            let mut context = self.part.notes.context(&options)?;
            context.spent = spent;
            interruptible(|| work(Subject { view, sums }, context))
        })
    }

    /// The report on all rows so far.
    pub fn report(&self) -> Result<Report> {
        self.with_subject(|subject, context| {
            if self.rows() < large::FEWEST_ROWS {
                context.warn(
                    "these are too few rows for a large-sample test; the report on all rows at once is exact",
                );
            } else if subject.sums.map(|sums| sums.agrees_with(subject.view)).transpose()? == Some(false) {
                context.warn(
                    "some batches did not show how the outcomes were rounded, or whether members are a chain, so a \
                     rejection may be false; shuffle the rows, or give longer batches",
                );
            }
            let settings = build::settings(&context)?;
            let (by, groups) = self.subgroups(settings.draws, &context)?.unzip();
            let test = subject.test(subject.view, settings, &context)?;
            let report = Report::of_test(test, subject, &Error::without_row, &context)?;
            let mut report = Report { by, groups: groups.unwrap_or_default(), ..report };
            self.draw_subgroups(&mut report, &context)?;
            let report = report.concluded(subject, &|| Lessons::new(subject.view, &context), &context)?;
            let answer = context.finish(report);
            Ok(Report { assumptions: answer.assumptions, warnings: answer.warnings, ..answer.result })
        })
    }
}

impl Input<'_> {
    /// The report of [`Analysis::new`] on this input. Large data are checked and [summed](ReportTotals) a few rows at a
    /// time, so that no copy of them is held.
    pub fn report(&self, options: &Options) -> Result<Report> {
        // What is wrong with the input is told below.
        if self.entries(&options.parsed()?).and_then(|rows| ReportTotals::suits(self, rows, options))
            == Ok(true)
        {
            build::settings(&Context::new(&options.parsed()?))?;
            let mut stream = Stream::new(options, 0)?;
            match stream.add(&[self]).and_then(|()| stream.finish()) {
                Ok(totals) if totals.is_large() => {
                    return totals.report_or_recount(|options| self.report(options));
                }
                Err(error) if !matches!(error.kind(), ErrorKind::Unsupported(_)) => return Err(error),
                _ => {}
            }
        }
        Analysis::new(self, options)?.report(options)
    }
}

impl Stream<'_> {
    pub(crate) fn finish(self) -> Result<ReportTotals> {
        let mut part = self.lanes.merged(Part::merge)?.unwrap_or_default();
        let mut notes = self.cutter.told;
        notes.merge(&part.notes)?;
        part.notes = notes;
        Ok(ReportTotals {
            format_version: FormatVersion,
            options: self.options.clone(),
            part,
            sample: self.sample.into_inner().unwrap_or_else(PoisonError::into_inner),
            taken: Vec::from_iter(Some(self.cutter.taken).filter(|rows| !rows.is_empty())),
            groups: self.groups,
        })
    }
}
