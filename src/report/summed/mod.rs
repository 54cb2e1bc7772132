//! Rows that are summed in one pass for a report, beside a sample of them for what needs rows.

mod sample;
mod stream;
mod totals;

pub(crate) use stream::Stream;
pub use totals::ReportTotals;

use crate::Result;
use crate::analysis::Analysis;
use crate::context::Context;
use crate::kind::Sums;
use crate::view::View;

/// The sums and the sample of rows that are all at hand.
pub(super) fn of_view<'a>(
    analysis: &Analysis<'_>,
    view: &View<'a>,
    context: &Context<'_>,
) -> Result<(Sums, View<'a>)> {
    let options = context.options;
    let add = |view: &View<'_>, rows: Vec<usize>, lane: &mut Option<Sums>| {
        let positions = rows.into_iter().map(|row| analysis.source(row)).collect();
        Sums::add(lane, view, positions, &Context::new(options))
    };
    Ok((
        view.in_pieces(&add, Sums::merge)?,
        sample::of_view(view, &|row| analysis.source(row), context.seed)?,
    ))
}
