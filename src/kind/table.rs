//! The table of kinds.

use super::{Kind, Subject, Test, censored, classes, coordinates, quantiles};
use crate::ability::Rows;
use crate::analysis::{Analysis, Answer, Input, Options, Value};
use crate::base::check;
use crate::{Result, limits};

/// Rows have the first kind that takes them. The last takes any.
pub(super) const KINDS: &[Row] = &[censored::ROW, quantiles::ROW, classes::ROW, coordinates::ROW];

type Of = for<'s, 'a> fn(Subject<'s, 'a>) -> Option<Box<dyn Kind + 's>>;
type OfRows = for<'a> fn(&'a dyn Rows, &'a [String], u64) -> Result<Option<Test<'a>>>;
type Shortcut = fn(&Input<'_>, &str, &Options) -> Result<Option<Answer<Value>>>;

pub(super) struct Row {
    /// The rows as this kind, if they are of it.
    pub(super) of: Of,
    /// The same for a typed data set, with the names of its classes and a seed: its test, ready to run.
    pub(super) test: Option<OfRows>,
    /// The estimate of this name straight from the arrays, where building the rows would take far longer.
    pub(super) shortcut: Option<Shortcut>,
    /// Data whose truth is known, for the test that walks every kind.
    #[cfg(test)]
    pub(super) worlds: &'static [super::walk::World],
}

pub(super) fn kind_of<'s>(subject: Subject<'s, '_>) -> Box<dyn Kind + 's> {
    KINDS.iter().find_map(|row| (row.of)(subject)).expect("the last kind takes any rows")
}

pub(super) fn test_of<'a>(rows: &'a dyn Rows, class_names: &'a [String], seed: u64) -> Result<Test<'a>> {
    check::at_most("the number of rows of the exact test", rows.len(), limits::EXACT_TEST_ROWS)
        .map_err(|error| error.with_hint("use a sample of the rows, or the block test"))?;
    let test = KINDS.iter().find_map(|row| row.test?(rows, class_names, seed).transpose());
    test.expect("the last kind takes any rows")
}

impl Input<'_> {
    /// The estimate of [`Analysis::new`] on this input, without a copy of the rows where that can be done.
    pub fn estimate(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        let direct = KINDS.iter().find_map(|row| row.shortcut?(self, name, options).transpose());
        direct.unwrap_or_else(|| Analysis::new(self, options)?.estimate(name, options))
    }
}
