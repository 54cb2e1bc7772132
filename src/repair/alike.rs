//! Whether one score means the same for two models.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::flag::flag;
use crate::family::Pool;
use crate::view::View;
use crate::{Dataset, Error, Result};

/// Of objects, only sequences can be told from each other by more than their distances.
fn text(pools: &Dataset<Pool>, row: usize) -> Option<&str> {
    let pool = &pools.predictions()[row];
    pool.space.0.text(*pool.items.last()?)
}

/// `pairs` has the rows of both that answer one task. An error's row is the second model's.
pub(crate) fn check_alike(
    first: &View<'_>,
    second: &View<'_>,
    pairs: &[[usize; 2]],
    score: &str,
) -> Result<()> {
    let rows = [first.data.rows(), second.data.rows()];
    let width = |view: &View<'_>| view.data.as_classes().map(|classes| classes.row(0).len());
    let marks = |k: usize| {
        [&first.marks, &second.marks][k]
            .as_ref()
            .map(|all| all.select(&pairs.iter().map(|pair| pair[k]).collect::<Vec<_>>()))
    };
    let refuse = |cause: &str| Err(Error::input(cause));
    match () {
        () if first.classwise => return Err(first.refuse("a comparison")),
        () if rows[0].quantiles().is_some() != rows[1].quantiles().is_some() => {
            return refuse("both must give quantiles, at the same levels");
        }
        () if width(first) != width(second) => {
            return refuse("both must give a probability to the same classes");
        }
        () if marks(0) != marks(1) => return refuse("their times or events differ"),
        () if score == "log-loss" && first.has_counts() != second.has_counts() => {
            return refuse("one's log loss is of a probability, and the other's of a density");
        }
        () if first.kind().points_of(score) != second.kind().points_of(score) => {
            let error = Error::input(format!("{score} cannot compare curves with different times"));
            return Err(error.with_hint(format!("use brier with a {}", flag("horizon"))));
        }
        () => {}
    }
    if let [Some(ours), Some(theirs)] = rows.map(|rows| rows.quantiles().map(Dataset::predictions)) {
        let levels = |&[a, b]: &[usize; 2]| [&ours[a].levels, &theirs[b].levels];
        let are_shared =
            |a: &[usize; 2], b: &[usize; 2]| (0..2).all(|k| Arc::ptr_eq(levels(a)[k], levels(b)[k]));
        if pairs.chunk_by(are_shared).any(|run| levels(&run[0])[0] != levels(&run[0])[1]) {
            return Err(Error::input("both must give quantiles, at the same levels")
                .with_hint(format!("choose those that all have with {}", flag("levels"))));
        }
    }
    // Classes may stand in another order.
    let mut classes = HashMap::new();
    let pools = [first.data.typed::<Pool>(), second.data.typed()];
    let differs = |&&[a, b]: &&[usize; 2]| match (first.data.classes(), pools) {
        (Some(_), _) => *classes.entry(rows[0].class(a)).or_insert(rows[1].class(b)) != rows[1].class(b),
        (_, [Some(ours), Some(theirs)]) => text(ours, a) != text(theirs, b),
        _ => rows[0].outcome(a) != rows[1].outcome(b),
    };
    // A lens may make the outcome depend on the prediction.
    let pair = pairs.iter().filter(|_| first.aspects.is_empty()).find(differs);
    pair.map_or(Ok(()), |pair| Err(Error::input("their outcomes differ").at_row(pair[1])))
}
