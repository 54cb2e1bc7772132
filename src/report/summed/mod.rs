//! Rows that are summed in one pass for a report, beside a sample of them for what needs rows.

mod sample;
mod stream;
mod totals;

pub(crate) use stream::Stream;
pub use totals::ReportTotals;

use crate::Result;
use crate::context::Context;
use crate::kind::{Batch, Detail, Sums};
use crate::view::View;

/// The sums and the sample of rows that are all at hand. `position` gives each one's place in the input.
pub(super) fn of_view<'a>(
    view: &View<'a>,
    position: &(dyn Fn(usize) -> usize + Sync),
    detail: Detail,
    context: &Context<'_>,
) -> Result<(Sums, View<'a>)> {
    let options = context.options;
    let unrounded = view.unrounded_at(position)?;
    let add = |view: &View<'a>, rows: Vec<usize>, lane: &mut Option<Sums>| {
        let batch = Batch::of_piece(view, &unrounded, (&rows, position), &options.bins, detail)?;
        Sums::add(lane, &batch, &Context::new(options))
    };
    Ok((view.in_pieces(&add, Sums::merge)?, sample::of_view(view, position, detail, context.seed)?))
}
