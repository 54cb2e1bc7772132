//! A monitor's bets on outcomes that have coordinates.

use super::Coordinates;
use crate::ability::{Pits, Rounding, Rows};
use crate::base::error::Result;
use crate::base::random::{Generator, Purpose};
use crate::context::Context;
use crate::family::Univariate;
use crate::kind::bets::{Bets, GAUGED, MOVED, Reading, WATCHED, by_move, moved, of_line, read_line};
use crate::kind::traits::Watched;
use crate::view::View;

/// With the outcome they make 64 ranks, which show the moves nearly as well as a distribution function.
const DRAWS: usize = 63;

/// A family without a distribution function gets the rank of coordinate k among draws.
pub(super) fn pit(rows: &dyn Rows, (row, k): (usize, usize), (seed, stream): (u64, u64)) -> Result<[f64; 2]> {
    if rows.line(row).is_some() {
        return Pits::of_row(rows, row);
    }
    let (draws, y) =
        (rows.draws(row, DRAWS, &mut Generator::keyed(seed, Purpose::Reference, stream))?, rows.outcome(row));
    let own = draws.iter().skip(k).step_by(y.len());
    let ranks = [own.clone().filter(|&&x| x < y[k]).count(), own.filter(|&&x| x <= y[k]).count() + 1];
    Ok(ranks.map(|rank| rank as f64 / (DRAWS + 1) as f64))
}

/// The rows to watch, and the step to which their outcomes were rounded, where the predictions cannot be rounded alike.
fn unrounded<'a>(line: View<'a>, context: &Context<'_>) -> Result<(View<'a>, Option<f64>)> {
    let (unrounded, rounding) = line.unrounded_at(&|row| row)?;
    rounding.iter().for_each(|rounding| context.assume(rounding.to_string()));
    Ok(match rounding {
        Some(Rounding::Outcomes { step, .. }) if !line.data.rows().is_ensemble() => (line, Some(step)),
        _ => (unrounded, None),
    })
}

impl Watched for Coordinates<'_, '_> {
    fn bets(&self, _: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let view = self.0.view;
        let dimension = view.data.rows().dimension();
        if dimension > WATCHED {
            context.warn(format!("only the first {WATCHED} of {dimension} coordinates are watched"));
        }
        let lines = (0..dimension.min(WATCHED))
            .map(|k| unrounded(view.coordinate(k)?, context))
            .collect::<Result<Vec<_>>>()?;
        let place = |k: usize| if dimension > 1 { format!(" of coordinate {k}") } else { String::new() };
        let all = (0..lines.len()).flat_map(|k| by_move(&place(k), k)).collect();
        let gauges = (0..lines.len()).flat_map(|k| of_line(&place(k))).collect();
        let seed = context.seed;
        let ratios = move |row: usize, before: u64, out: &mut [f64], readings: &mut [Reading]| {
            for (k, (out, readings)) in out.chunks_mut(MOVED).zip(readings.chunks_mut(GAUGED)).enumerate() {
                let rows = lines[k].0.data.rows();
                let ends = match lines[k].1.zip(rows.line(row)) {
                    Some((step, p)) => [-0.5, 0.5].map(|side| p.cdf(rows.outcome(row)[0] + side * step)),
                    None => pit(rows, (row, k), (seed, before))?,
                };
                moved(ends, out);
                read_line(ends, readings);
            }
            Ok(())
        };
        Ok(Bets::new(all, gauges, Box::new(ratios)))
    }
}
