//! Notices that rows are not independent, where the user did not say so.

use super::View;
use crate::ability::Classes;
use crate::ability::{Pits, Rows};
use crate::base::flag::flag;
use crate::base::parallel;
use crate::base::random::{Purpose, digest};
use crate::context::Context;
use crate::numeric::summary::Moments;
use crate::{Generator, Result};

/// The most rows that are looked at, and the most numbers.
const ROWS: usize = 100_000;
const NUMBERS: usize = 10_000_000;
/// Of a family that can only be sampled.
const DRAWS: usize = 8;

/// The rows that are asked whether their labels are off by one position: at most, and at least.
const SHIFTED: usize = 2000;
const FEWEST_SHIFTED: usize = 50;
/// No one row's loss decides that.
const LEAST_CHANCE: f64 = 1e-6;
/// The loss must be this much above its expectation, and the shift must leave no more than this share of that.
const GROSS: f64 = 0.5;
const EXPLAINED: f64 = 0.25;

/// What the first rows are like.
struct Row {
    /// Bounded, with a mean of about 0.
    residual: f64,
    /// What the rows may be sorted by.
    keys: [f64; 4],
    /// Of the whole prediction, and of the whole outcome.
    digests: [u64; 2],
}

fn first_rows(view: &View<'_>, seed: u64) -> Result<Vec<Row>> {
    let (rows, classes) = (view.data.rows(), view.data.as_classes());
    let n = rows.len().min(ROWS).min(NUMBERS / rows.prediction(0).len().max(1));
    parallel::rows(n, 300.0, |row| {
        let (prediction, y) = (rows.prediction(row), rows.outcome(row));
        let first = |values: &[f64]| values.first().copied().unwrap_or(0.0);
        let (residual, location) = match &classes {
            Some(classes) => {
                let class = if classes.count() == 2 { 1 } else { classes.top_class(row) };
                let p = classes.probability(row, class);
                (f64::from(classes.outcome(row) == class) - p, p)
            }
            None if rows.line(row).is_some() => {
                (Pits::of_row(rows, row)?.iter().sum::<f64>() - 1.0, first(&prediction))
            }
            None => {
                let draws =
                    rows.draws(row, DRAWS, &mut Generator::keyed(seed, Purpose::Reference, row as u64))?;
                let sides =
                    draws.iter().step_by(y.len().max(1)).map(|&x| f64::from(x < y[0]) - f64::from(x > y[0]));
                (sides.sum::<f64>() / DRAWS as f64, first(&prediction))
            }
        };
        Ok(Row {
            residual,
            keys: [first(&y), residual, residual.abs(), location],
            digests: [digest(0, &prediction), digest(0, &y)],
        })
    })
}

/// Independent rows that were sorted look correlated. They may be several sorted pieces, such as folds.
fn is_sorted(rows: &[Row]) -> bool {
    (0..4).any(|k| {
        let count = |order| {
            rows.windows(2)
                .filter(|pair| pair[0].keys[k].partial_cmp(&pair[1].keys[k]) == Some(order))
                .count()
        };
        let (up, down) = (count(std::cmp::Ordering::Less), count(std::cmp::Ordering::Greater));
        up + down > 0 && up.min(down) <= (rows.len() / 20).min(10).max(up.max(down) / 50)
    })
}

/// The correlation of residuals so many rows apart, and its z-score.
fn correlation(residuals: &[f64], lag: usize) -> (f64, f64) {
    let sides = [&residuals[lag..], &residuals[..residuals.len() - lag]];
    let [a, b] = sides.map(Moments::of);
    let products = sides[0].iter().zip(sides[1]).map(|(x, y)| (x - a.mean()) * (y - b.mean()));
    let (sum, squares) =
        products.fold((0.0, 0.0), |sums, product| (sums.0 + product, sums.1 + product * product));
    (sum / (a.variance() * b.variance()).sqrt() / sides[0].len() as f64, sum / f64::sqrt(squares))
}

/// A slow drift, as any sorting leaves, is as correlated far apart as between neighbours.
fn of_neighbours(rows: &[Row]) -> Option<f64> {
    let residuals: Vec<f64> = rows.iter().map(|row| row.residual).collect();
    let ((near, z), (far, _)) =
        (correlation(&residuals, 1), correlation(&residuals, (rows.len() / 20).max(8)));
    (z > 3.0 && near - far.max(0.0) >= (0.3 * near).max(0.1) && !is_sorted(rows)).then_some(near)
}

/// The number of rows that repeat another. Rows with one prediction agree by chance too, but then others
/// disagree; and agreement means nothing where the model or the next prediction has the same outcome.
fn copies(all: &dyn Rows, rows: &[Row], seed: u64) -> Option<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_unstable_by(|&a, &b| {
        rows[a].keys[3].total_cmp(&rows[b].keys[3]).then(rows[a].digests[0].cmp(&rows[b].digests[0]))
    });
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| rows[a].digests[0] == rows[b].digests[0]).collect();
    let (mut rng, mut drawn) = (Generator::keyed(seed, Purpose::Reference, u64::MAX), Vec::new());
    let (mut telling, mut split, mut extra) = (0, 0, 0);
    for pair in groups.windows(2).filter(|pair| pair[0].len() > 1) {
        let outcome = rows[pair[0][0]].digests[1];
        if pair[0].iter().any(|&row| rows[row].digests[1] != outcome) {
            split += 1;
            continue;
        }
        drawn.clear();
        all.draw(pair[0][0], &mut rng, &mut drawn);
        telling += usize::from(rows[pair[1][0]].digests[1] != outcome && digest(0, &drawn) != outcome);
        extra += pair[0].len() - 1;
    }
    (telling >= 6 + 3 * split && extra * 50 >= rows.len()).then_some(extra)
}

/// Whether the outcomes are far less likely than the predictions expect, and those of the next row, or else of the last, are
/// not. A language model's logits are for the next token.
fn shift(classes: &Classes<'_>) -> Option<&'static str> {
    let n = classes.len().min(SHIFTED).min(NUMBERS / classes.count());
    let loss = |row: usize, class: usize| -classes.probability(row, class).max(LEAST_CHANCE).ln();
    let rows = 1..n.checked_sub(1).filter(|_| n >= FEWEST_SHIFTED)?;
    let entropy =
        |row: usize| (0..classes.count()).map(|k| classes.probability(row, k) * loss(row, k)).sum::<f64>();
    let expected: f64 = rows.clone().map(entropy).sum();
    let [last, own, next] = [0, 1, 2].map(|step| {
        (rows.clone().map(|row| loss(row, classes.outcome(row + step - 1))).sum::<f64>() - expected)
            / rows.len() as f64
    });
    let fitting =
        [(next, "next"), (last, "previous")].into_iter().find(|(excess, _)| excess.abs() < EXPLAINED * own);
    fitting.filter(|_| own > GROSS).map(|(_, word)| word)
}

pub(crate) fn warn_of_dependence(view: &View<'_>, context: &Context<'_>) -> Result<()> {
    if let Some(word) = view.data.as_classes().filter(|_| view.has_outcomes()).as_ref().and_then(shift) {
        context.warn(format!(
            "each prediction fits the {word} row's outcome far better than its own, so the labels may be off by one position"
        ));
    }
    if view.data.design().is_dependent() || view.data.len() < 20 || !view.has_outcomes() {
        return Ok(());
    }
    let rows = first_rows(view, context.seed)?;
    let effect = "p-values and ranges take the rows as independent, and can be far too small";
    if let Some(extra) = copies(view.data.rows(), &rows, context.seed) {
        context.warn(format!(
            "about {:.0}% of the rows repeat another row; {effect}; name the copies with {}",
            100.0 * extra as f64 / rows.len() as f64,
            flag("cluster")
        ));
    } else if let Some(near) = Some(&rows[..]).filter(|rows| rows.len() >= 20).and_then(of_neighbours) {
        context.warn(format!(
            "the errors of neighbouring rows have correlation {near:.2}; {effect}; give {} for groups of rows, or {} and {} for a series",
            flag("cluster"),
            flag("steps-ahead"),
            flag("time")
        ));
    }
    Ok(())
}
