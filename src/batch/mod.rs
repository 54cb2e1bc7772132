//! An input as one batch of many, and what the batches say of themselves together.

mod accumulator;
pub(crate) mod cutter;
mod estimate;
pub(crate) mod groups;
mod tally;

pub use accumulator::Accumulator;
#[cfg(feature = "io")]
pub(crate) use estimate::EstimateStream;
pub use estimate::EstimateTotals;
use groups::Groups;

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::context::Context;
use crate::context::counting::Doubt;
use crate::context::label_reading::LabelReading;
use crate::input::Input;
use crate::options::Config;
use crate::view::View;
use crate::{Error, Result};

pub(super) fn extend_once(list: &mut Vec<String>, more: &[String]) {
    for text in more {
        // Notes that count rows differ from batch to batch, and must not grow without end.
        if list.len() < 20 && !list.contains(text) {
            list.push(text.clone());
        }
    }
}

/// Fails unless a later batch, the second of each pair, was read as the earlier ones were.
pub(super) fn check_alike(
    families: [&str; 2],
    classes: [&[String]; 2],
    readings: [Option<&LabelReading>; 2],
) -> Result<()> {
    if families[0] != families[1] {
        return Err(Error::input(format!(
            "{} predictions cannot be added to {} ones",
            families[1], families[0]
        )));
    }
    if classes[0] != classes[1] {
        let [ours, theirs] = classes.map(listed);
        let error = Error::input(format!(
            "the classes of this batch were read as {theirs}, but earlier ones as {ours}"
        ));
        return Err(error.with_hint(format!(
            "give the columns in one order, and numeric labels with {}",
            flag("first-label")
        )));
    }
    match readings {
        [Some(ours), Some(theirs)] if ours != theirs => {
            let error = Error::input(format!("in this batch {theirs}, but in earlier ones {ours}"));
            Err(error.with_hint(format!("fix the reading with {}", flag("first-label"))))
        }
        _ => Ok(()),
    }
}

/// How batches were read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// The numbers of rows that were unwanted, weightless, missing a value, and scored.
    fates: [usize; 4],
    /// Empty until a batch has rows to score.
    pub(crate) family: String,
    /// The number of parameters of one prediction.
    pub(crate) width: usize,
    /// As a [`View`] has them.
    pub(crate) names: Vec<String>,
    pub(crate) aspects: Vec<String>,
    label_reading: Option<LabelReading>,
    /// If the labels of every batch of a file fit both ways.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) doubt: Option<Doubt>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// Further warnings, which every batch had.
    pub(crate) of_all: Vec<String>,
}

impl Notes {
    pub(crate) fn check(&self, other: &Self) -> Result<()> {
        if self.family.is_empty() || other.family.is_empty() {
            return Ok(());
        }
        let readings = [self.label_reading.as_ref(), other.label_reading.as_ref()];
        check_alike([&self.family, &other.family], [&self.names, &other.names], readings)
    }

    /// Whether all rows together bear out how the labels were counted.
    pub(crate) fn is_settled(&self) -> bool {
        self.doubt.is_none_or(|doubt| doubt.check().is_ok())
    }

    /// A run that has all this to tell. Fails if the labels were misread.
    pub(crate) fn context<'o>(&self, options: &'o Config) -> Result<Context<'o>> {
        self.doubt.map_or(Ok(()), Doubt::check)?;
        let context =
            Context::new(options).after(&self.assumptions, &[&self.warnings[..], &self.of_all].concat());
        self.tell_of_left_out(&context);
        Ok(context)
    }

    fn tell_of_left_out(&self, context: &Context<'_>) {
        let [unwanted, weightless, missing, _] = self.fates;
        let rows =
            |from: usize| self.fates[from..].iter().fold(0usize, |sum, &count| sum.saturating_add(count));
        let filters = [
            ("where", &context.options.files.conditions),
            ("ignore-label", &context.options.input.ignore_label),
        ];
        let filters: Vec<String> = filters
            .into_iter()
            .filter(|(_, given)| !given.is_empty())
            .map(|(name, _)| flag(name).to_string())
            .collect();
        if unwanted > 0 && filters.is_empty() {
            context.assume(format!("{unwanted} of {} rows were left out as asked", rows(0)));
        } else if !filters.is_empty() {
            context.assume(format!("{} left out {unwanted} of {} rows", filters.join(" and "), rows(0)));
        }
        if weightless > 0 {
            context.assume(format!("a sample weight of 0 left out {weightless} of {} rows", rows(1)));
        }
        if missing > 0 {
            context.warn(format!("{missing} of {} rows were dropped for a missing value", rows(2)));
        }
    }

    /// Adds what was said of a whole input.
    pub(crate) fn add_told(&mut self, assumptions: &[String], warnings: &[String]) {
        extend_once(&mut self.assumptions, assumptions);
        extend_once(&mut self.warnings, warnings);
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        self.check(other)?;
        if self.family.is_empty() {
            let (assumptions, warnings) =
                (std::mem::take(&mut self.assumptions), std::mem::take(&mut self.warnings));
            *self = Self { fates: self.fates, assumptions, warnings, ..other.clone() };
        } else if !other.family.is_empty() {
            self.doubt = self.doubt.zip(other.doubt).map(|(ours, theirs)| ours.and(theirs));
        }
        self.of_all.retain(|warning| other.family.is_empty() || other.of_all.contains(warning));
        self.fates = std::array::from_fn(|k| self.fates[k].saturating_add(other.fates[k]));
        self.add_told(&other.assumptions, &other.warnings);
        Ok(())
    }
}

/// The rows of a batch that are scored, through the lens.
pub(crate) struct Piece<'p, 'i> {
    pub(crate) view: View<'p>,
    /// Each row's place among the rows of all batches.
    pub(crate) positions: Vec<usize>,
    /// With one prediction in each row, of which the first has the position `first`.
    pub(crate) input: &'i Input<'i>,
    pub(crate) first: usize,
    /// The rows of each subgroup.
    pub(crate) groups: Groups<Vec<usize>>,
}

impl Input<'_> {
    /// Runs `work` on the rows, if any are to be scored. `first` is the place of the first entry among all batches.
    pub(crate) fn as_batch<'p>(
        &'p self,
        first: usize,
        options: &Config,
        work: impl FnOnce(Piece<'p, '_>, &Context<'_>) -> Result<()>,
    ) -> Result<Notes> {
        let fates = self.fates(options);
        if let Some(fates @ [.., 0]) = fates {
            return Ok(Notes { fates, ..Notes::default() });
        }
        let context = Context::new(options).for_batch();
        let analysis = Analysis::within(self, options, &context).map_err(|error| error.shifted(first))?;
        let (origin, locate) = (&analysis.origin, |error| analysis.locate(error).shifted(first));
        let mut view = analysis.view.through_option(&context).map_err(locate)?;
        if let Some(design) = view.data.design().renumbered(|row| first + origin.entry(row)) {
            view.data = view.data.designed(design)?;
        }
        let (names, aspects) = (view.names.clone(), view.aspects.clone());
        // Only outcomes on the line need their parameters again.
        let input = if names.is_empty() { &*self.flattened(options, &context)? } else { self };
        let first = first * origin.per_entry();
        let positions = (0..view.data.len()).map(|row| first + origin.row(row)).collect();
        let groups = Groups::of_rows(&self.group_labels(origin, view.data.len())?)?;
        work(Piece { view, positions, input, first, groups }, &context).map_err(locate)?;
        let ([assumptions, warnings], of_all) =
            (context.told(), context.of_all.unwrap_or_default().into_inner());
        let (family, label_reading) = (self.family.clone(), analysis.label_reading.clone());
        Ok(Notes {
            fates: fates.unwrap_or([0, 0, 0, origin.given]),
            family,
            width: self.width().div_ceil(origin.per_entry()),
            names,
            aspects,
            label_reading,
            doubt: context.doubt.get(),
            assumptions,
            warnings,
            of_all,
        })
    }
}
