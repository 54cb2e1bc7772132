//! A monitor's bets on outcomes that have coordinates.

use super::Coordinates;
use crate::ability::{Pits, Rows, likely_step};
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

/// The step to which the outcomes were rounded. A short batch must not pass for exact, so it gets the likeliest one.
fn step(line: &View<'_>, context: &Context<'_>) -> Result<Option<f64>> {
    let rows = line.data.rows();
    if let Some(rounding) = line.unrounded_at(&|row| row)?.1 {
        context.assume(rounding.to_string());
        return Ok(rounding.step());
    }
    let is_given = line.aspects.is_empty() && (rows.is_ensemble() || !rows.is_discrete());
    let Some(first) = rows.line(0).filter(|_| is_given) else { return Ok(None) };
    let outcomes: Vec<f64> = (0..rows.len()).map(|row| rows.outcome(row)[0]).collect();
    Ok(likely_step(&outcomes, first.spread()))
}

/// The PIT values of all outcomes that round to this row's.
fn rounded_pit(rows: &dyn Rows, row: usize, step: f64) -> Option<[f64; 2]> {
    let [low, high] = [-0.5, 0.5].map(|side| rows.outcome(row)[0] + side * step);
    let Some(members) = rows.members(row) else {
        return rows.line(row).map(|p| [p.cdf(low), p.cdf(high)]);
    };
    let below = |end: f64| members.iter().filter(|&&x| x < end).count();
    Some([below(low), below(high) + 1].map(|rank| rank as f64 / (members.len() + 1) as f64))
}

impl Watched for Coordinates<'_, '_> {
    fn bets(&self, _: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let view = self.0.view;
        let dimension = view.data.rows().dimension();
        if dimension > WATCHED {
            context.warn(format!("only the first {WATCHED} of {dimension} coordinates are watched"));
        }
        let lines = (0..dimension.min(WATCHED)).map(|k| view.coordinate(k)).collect::<Result<Vec<_>>>()?;
        let steps = lines.iter().map(|line| step(line, context)).collect::<Result<Vec<_>>>()?;
        let place = |k: usize| if dimension > 1 { format!(" of coordinate {k}") } else { String::new() };
        let all = (0..lines.len()).flat_map(|k| by_move(&place(k), k)).collect();
        let gauges = (0..lines.len()).flat_map(|k| of_line(&place(k))).collect();
        let seed = context.seed;
        let ratios = move |row: usize, before: u64, out: &mut [f64], readings: &mut [Reading]| {
            for (k, (out, readings)) in out.chunks_mut(MOVED).zip(readings.chunks_mut(GAUGED)).enumerate() {
                let rows = lines[k].data.rows();
                let rounded = steps[k].and_then(|step| rounded_pit(rows, row, step));
                let ends = rounded.map_or_else(|| pit(rows, (row, k), (seed, before)), Ok)?;
                moved(ends, out);
                read_line(ends, readings);
            }
            Ok(())
        };
        Ok(Bets::new(all, gauges, Box::new(ratios)))
    }
}
