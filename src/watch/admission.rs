//! Which rows of a batch count, and in what order.

use super::state::Watch;
use crate::analysis::Analysis;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::context::Context;
use crate::kind::Progress;
use crate::view::View;
use crate::{Error, Result};

/// The number of rows in this `order` whose horizon has passed: all up to the last period in which a row was followed that long.
/// Counting a later one as soon as it has its event would favour the events.
fn ripe(order: &[usize], progress: &[Progress], times: Option<&[f64]>) -> usize {
    let last = order.iter().rposition(|&row| progress[row] == Progress::Followed);
    let end = match (last, times) {
        (Some(last), Some(times)) => order.partition_point(|&row| times[row] <= times[order[last]]),
        (last, _) => last.map_or(0, |last| last + 1),
    };
    if order[end..].iter().any(|&row| progress[row] == Progress::Open) { end } else { order.len() }
}

impl Watch {
    /// The rows that count, in their order. None of them has counted before.
    pub(super) fn admit(
        &mut self,
        batch: &Analysis<'_>,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<usize>> {
        let times = view.data.design().given_times();
        let mut order: Vec<usize> = (0..view.data.len()).collect();
        if let Some(times) = times {
            order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        }
        if context.options.files.id.is_some() && !batch.has_ids() {
            return Err(Error::input(format!("{} is set, but the input has no identifiers", flag("id"))));
        }
        let progress = view.kind().progress(context)?;
        if batch.has_ids() && !view.has_outcomes() && progress.is_none() {
            let message =
                format!("with {}, a row counts once, so its later follow-up would be lost", flag("id"));
            return Err(Error::input(message)
                .with_hint(format!("give {}, and each row waits for that", flag("horizon"))));
        }
        // Without times or identifiers, a row that waited could not be fed again.
        if let Some(progress) = progress.filter(|_| times.is_some() || batch.has_ids()) {
            let waiting = order.split_off(ripe(&order, &progress, times)).len();
            if waiting > 0 {
                context.assume(format!(
                    "left for a later batch, since their horizon has not passed: the last {}",
                    counted(waiting, "row")
                ));
            }
        }
        if batch.has_ids() {
            order = self.identifiers.admit(batch, &order, context)?;
        }
        let (Some(&first), Some(&last)) = (order.first(), order.last()) else { return Ok(order) };
        if let Some(times) = times {
            // The rows from before there were identifiers are known by their times alone.
            let closed = if batch.has_ids() { self.closed_time } else { self.last_time };
            if closed.is_some_and(|latest| times[first] <= latest) {
                let error = Error::input("this time is not after all that were already fed").at_row(first);
                let hint = format!(
                    "feed only new rows, and all those of one time together; or start a state with {}, which takes late rows",
                    flag("id")
                );
                return Err(error.with_hint(hint));
            }
            self.last_time = Some(self.last_time.map_or(times[last], |latest| latest.max(times[last])));
            context.assume(
                "rows count in the order of their times, and those of one time may depend on each other",
            );
            return Ok(order);
        }
        if !batch.has_ids() {
            self.history.add(self.history.check(view.data.rows(), &order, context)?);
        } else if !self.history.is_empty() {
            // The rows from before there were identifiers are known by their values alone.
            self.history.check(view.data.rows(), &order, context)?;
        }
        context.assume("the rows are in the order in which they happened");
        Ok(order)
    }
}
