//! A kind's row in the table.

use super::test::Test;
use super::{Kind, Subject};
use crate::ability::Rows;
use crate::base::error::Result;
use crate::context::Value;
use crate::context::answer::Answer;
use crate::input::Input;
use crate::input::builder::Builder;
use crate::options::Config;
use crate::view::View;
pub(super) type Of = for<'s, 'a> fn(Subject<'s, 'a>) -> Option<Box<dyn Kind + 's>>;

pub(super) type OfRows = for<'a> fn(&'a dyn Rows, &'a [String], u64) -> Result<Option<Test<'a>>>;

/// The estimate of an input, by way of its rows.
pub(crate) type Usual<'u> = &'u dyn Fn(&Input<'_>) -> Result<Answer<Value>>;
type Shortcut = fn(&Input<'_>, &str, &Config, Usual<'_>) -> Result<Option<Answer<Value>>>;
/// Builds the rows as their family does.
pub(crate) type Predictions<'p, 'a> = &'p dyn Fn(&Builder<'a, '_>) -> Result<View<'a>>;
type Read = for<'a> fn(&Builder<'a, '_>, Predictions<'_, 'a>) -> Result<Option<View<'a>>>;

pub(super) struct Row {
    /// The rows as this kind, if they are of it.
    pub(super) of: Of,
    /// For a kind that has columns of its own: the rows, if the input has those.
    pub(super) read: Option<Read>,
    /// For a typed data set of this kind, with the names of its classes and a seed: its test, ready to run.
    pub(super) test: Option<OfRows>,
    /// The estimate of this name straight from the arrays, where building the rows would take far longer.
    pub(super) shortcut: Option<Shortcut>,
    /// Data whose truth is known, for the test that walks every kind.
    #[cfg(test)]
    pub(super) worlds: &'static [super::walk::World],
}
