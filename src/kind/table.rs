//! The table of kinds.

use super::row::{Predictions, Row, Usual};
use super::{Kind, Subject, Test, censored, classes, coordinates, objects, quantiles};
use crate::Result;
use crate::ability::Rows;
use crate::context::Value;
use crate::context::answer::Answer;
use crate::input::Input;
use crate::input::builder::Builder;
use crate::options::Config;
use crate::view::View;

/// Rows have the first kind that takes them. The last takes any.
pub(super) const KINDS: &[Row] =
    &[censored::ROW, quantiles::ROW, objects::ROW, classes::ROW, coordinates::ROW];

impl<'s> Subject<'s, '_> {
    pub(crate) fn kind(self) -> Box<dyn Kind + 's> {
        let kind = KINDS.iter().find_map(|row| (row.of)(self)).expect("the last kind takes any rows");
        objects::with_quantities(kind, self.view)
    }
}

impl View<'_> {
    pub(crate) fn kind(&self) -> Box<dyn Kind + '_> {
        Subject { view: self, sums: None }.kind()
    }
}

/// The rows of an input, with whatever their kind reads beside the predictions and the outcomes.
pub(crate) fn read<'a>(builder: &Builder<'a, '_>, predictions: Predictions<'_, 'a>) -> Result<View<'a>> {
    let marked = KINDS.iter().find_map(|row| row.read?(builder, predictions).transpose());
    marked.unwrap_or_else(|| predictions(builder))
}

/// The estimate straight from the arrays, if a kind can give it so.
pub(crate) fn shortcut(
    input: &Input<'_>,
    name: &str,
    options: &Config,
    usual: Usual<'_>,
) -> Result<Option<Answer<Value>>> {
    KINDS.iter().find_map(|row| row.shortcut?(input, name, options, usual).transpose()).transpose()
}

pub(super) fn test_of<'a>(rows: &'a dyn Rows, class_names: &'a [String], seed: u64) -> Result<Test<'a>> {
    let test = KINDS.iter().find_map(|row| row.test?(rows, class_names, seed).transpose());
    test.expect("the last kind takes any rows")
}
