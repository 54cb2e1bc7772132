//! Whether the parameters' axes and columns line up with the outcomes'. Widths alone can fit by
//! chance: 5 members of 3 coordinates are as wide as 15 members of one.

use super::array::Array;
use super::labels::order_by_name;
use super::{Input, Targets};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::{Error, Result};

pub(crate) fn squeezed(axes: &[usize]) -> Vec<usize> {
    axes.iter().copied().filter(|&axis| axis != 1).collect()
}

pub(crate) fn shape(rows: usize, axes: &[usize]) -> String {
    axes.iter().fold(rows.to_string(), |text, axis| format!("{text} × {axis}"))
}

fn check_axes(name: &str, array: &Array<'_>, outcome: &[usize]) -> Result<()> {
    let axes = squeezed(&array.axes);
    let (fits, wanted) = match name {
        "members" => (
            // With one number as each outcome, a single long axis can only hold the members.
            array.axes.len() == 1
                || squeezed(&array.axes[1..]) == outcome
                || outcome.is_empty() && axes.len() == 1,
            "rows × members × an outcome's shape",
        ),
        "cov" => (
            axes.len() < 2 || axes == [outcome.iter().product::<usize>(); 2],
            "rows × dimensions × dimensions",
        ),
        _ => (axes.len() < 2 || axes == outcome, "rows × columns"),
    };
    if fits {
        return Ok(());
    }
    let [ours, theirs] = [&array.axes, outcome].map(|axes| shape(array.rows(), axes));
    let error = Error::input(format!(
        "{} has the shape {ours}, which does not fit outcomes of shape {theirs}",
        flag(name)
    ));
    Err(error.with_hint(format!("it must be {wanted}")))
}

/// Refuses arrays that have the same columns in different orders.
pub(super) fn check_order<'b>(arrays: impl Iterator<Item = &'b Array<'b>>) -> Result<()> {
    let paired: Vec<&[String]> = arrays.map(|array| &array.names[..]).collect();
    for (k, ours) in paired.iter().enumerate() {
        for theirs in &paired[..k] {
            if order_by_name(ours, theirs).is_some_and(|order| !order.is_sorted()) {
                let [ours, theirs] = [ours, theirs].map(|names| listed(names));
                let error = Error::input(format!("the columns {theirs} and {ours} are in different orders"));
                return Err(error.with_hint("they are paired by position, so give them in one order"));
            }
        }
    }
    Ok(())
}

impl Input<'_> {
    pub(super) fn check_shapes(&self) -> Result<()> {
        let outcomes = match &self.targets {
            Some(Targets::Numbers(array)) => Some(array),
            _ => None,
        };
        let outcome = outcomes.map_or(Vec::new(), |array| squeezed(&array.axes));
        self.parameters.iter().try_for_each(|(name, array)| check_axes(name, array, &outcome))?;
        for array in self.parameters.iter().map(|(_, array)| array).chain(outcomes) {
            if !array.names.is_empty() {
                check::size("the number of column names", array.names.len(), array.width())?;
            }
        }
        // Classes are matched by name. All other columns are paired by position.
        let is_of_classes = |name: &str| ["probs", "logits", "log-probs"].contains(&name);
        let others =
            self.parameters.iter().filter_map(|(name, array)| (!is_of_classes(name)).then_some(array));
        check_order(others.chain(outcomes))
    }
}
