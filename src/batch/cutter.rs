//! Inputs that follow each other, in pieces for the threads.

use std::ops::Range;

use super::Notes;
use crate::Result;
use crate::analysis::FamilyInfo;
use crate::base::check;
use crate::base::parallel::split;
use crate::input::Input;
use crate::kind::large;
use crate::options::{Config, LensKind};

/// Positions times the elements of a row must not overflow.
const LAST_FIRST_ROW: usize = 1 << 48;

/// Whether a lens takes each row alone, and draws nothing.
fn is_by_row(lens: &LensKind) -> bool {
    use LensKind::{Class, Confidence, Consecutive, Groups, Interval, Partition, Threshold, Top};
    matches!(
        lens,
        Confidence | Top(_) | Class | Consecutive(_) | Groups(_) | Threshold(_) | Interval(..) | Partition(_)
    )
}

/// An option that needs all rows at once: one that does so for any job, or one of a job's `own`.
pub(crate) fn obstacle(options: &Config, own: &[(&'static str, bool)]) -> Option<&'static str> {
    let files = &options.files;
    let all = [
        ("by-bins", options.input.by_bins.is_some()),
        ("features", files.features.is_some()),
        ("id", files.id.is_some()),
        ("time", files.time.is_some()),
        ("steps-ahead", options.input.steps_ahead.is_some()),
        ("event", files.event.is_some()),
        ("long", files.long.is_some()),
        ("hub", files.hub),
        ("locations", files.locations.is_given()),
        ("family", files.family.as_deref().is_some_and(FamilyInfo::is_held)),
        ("lens", !options.method.lens.iter().all(|lens| is_by_row(&lens.kind))),
    ];
    all.iter().chain(own).find(|&&(_, is_obstacle)| is_obstacle).map(|&(name, _)| name)
}

/// Some entries of an input.
pub(crate) struct Cut<'i> {
    input: &'i Input<'i>,
    entries: Range<usize>,
    /// The place of the first among all.
    pub(crate) first: usize,
}

impl<'i> Cut<'i> {
    pub(crate) fn input(&self) -> Input<'i> {
        self.input.slice(self.entries.clone())
    }
}

pub(crate) struct Cutter {
    /// What was said of the inputs as wholes.
    pub(crate) told: Notes,
    /// The places of the entries so far.
    pub(crate) taken: Range<usize>,
}

impl Cutter {
    pub(crate) fn new(first: usize) -> Result<Self> {
        check::at_most("the number of the first row", first, LAST_FIRST_ROW)?;
        Ok(Self { told: Notes::default(), taken: first..first })
    }

    pub(crate) fn cut<'i>(&mut self, inputs: &[&'i Input<'i>], options: &Config) -> Result<Vec<Cut<'i>>> {
        let mut cuts = Vec::new();
        for &input in inputs {
            let count = input.entries(options)?;
            let longest =
                large::piece(input.width()).min((large::piece(1) / input.per_entry(options)?).max(1));
            // Pieces of one length keep the threads equally busy.
            let length = count.div_ceil(count.div_ceil(longest).max(1)).max(1);
            let cut = |entries: Range<usize>| Cut { input, first: self.taken.end + entries.start, entries };
            cuts.extend(split(0..count, length).map(cut));
            self.told.add_told(&input.assumptions, &input.warnings);
            self.taken.end += count;
        }
        Ok(cuts)
    }
}
