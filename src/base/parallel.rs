//! The one place that uses threads for loops. Tasks are fixed by the problem and their results
//! come back in order, so that no result depends on the number of threads.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::error::Result;
use super::monitor::{Scope, checkpoint, interrupt, interruptible, unwatched};

/// Below this many nanoseconds of work, waking a thread costs more than it saves.
const WORTH_A_THREAD: f64 = 300_000.0;
/// So many numbers sort in about half a second.
const PIECE: usize = 12_000_000;

/// `task(0)`, `task(1)`, …, or the first error. `nanoseconds` guesses the total work.
pub(crate) fn map<T: Send>(
    tasks: usize,
    nanoseconds: f64,
    task: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    // The loop itself is not generic: rayon's code for each type of result is slow to compile.
    let slots: Vec<Mutex<Option<T>>> = (0..tasks).map(|_| Mutex::new(None)).collect();
    run_all(tasks, nanoseconds, &|index| {
        let value = task(index)?;
        *slots[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
        Ok(())
    })?;
    let mut values = Vec::with_capacity(tasks);
    for slot in slots {
        values.extend(slot.into_inner().unwrap_or_else(PoisonError::into_inner));
    }
    Ok(values)
}

/// Like [`map`], where each task takes one of the items, and is worth a thread.
#[cfg(feature = "io")]
pub(crate) fn consume<S: Send, T: Send>(
    items: Vec<S>,
    task: &(dyn Fn(S) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let items: Vec<Mutex<Option<S>>> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    let take = |index: usize| items[index].lock().unwrap_or_else(PoisonError::into_inner).take();
    let results = map(items.len(), f64::INFINITY, &|index| take(index).map(task).transpose())?;
    Ok(results.into_iter().flatten().collect())
}

fn run_all(tasks: usize, nanoseconds: f64, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    if tasks == 1 {
        return checkpoint().and_then(|()| interruptible(|| task(0)));
    }
    let scope = Scope::begin(tasks);
    let run = |index| Scope::task(scope.as_ref(), || task(index));
    if nanoseconds < WORTH_A_THREAD {
        return (0..tasks).try_for_each(run);
    }
    let results: Vec<Result<()>> =
        unwatched(|| (0..tasks).into_par_iter().with_max_len(1).map(run).collect());
    results.into_iter().collect()
}

/// Like [`map`], over consecutive ranges of `chunk` out of `n` items that cost `each` nanoseconds.
pub(crate) fn chunks<T: Send>(
    n: usize,
    chunk: usize,
    each: f64,
    task: &(dyn Fn(Range<usize>) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    map(n.div_ceil(chunk), n as f64 * each, &|index| task(index * chunk..n.min((index + 1) * chunk)))
}

/// `task` on each of `n` rows, with the row named in an error.
pub(crate) fn rows<T: Send>(n: usize, each: f64, task: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let chunk = (200_000.0 / each).clamp(1.0, 8192.0) as usize;
    let parts = chunks(n, chunk, each, &|rows| {
        let mut part = Vec::with_capacity(rows.len());
        for row in rows {
            // `each` is a guess, and a user's score or family can take a million times as long.
            interrupt();
            part.push(task(row).map_err(|error| error.at_row(row))?);
        }
        Ok(part)
    })?;
    Ok(join(parts))
}

pub(crate) fn join<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| all.extend(part));
    all
}

/// Consecutive ranges of at most `step` that cover `range`.
pub(crate) fn split(range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = range.end;
    range.step_by(step).map(move |start| start..end.min(start + step))
}

/// Sorts pairs by their first number, and ties by the second so that the order is unique.
pub(crate) fn sort_pairs(pairs: &mut [(f64, f64)]) {
    let order = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1));
    if pairs.len() < 20_000 {
        pairs.sort_unstable_by(order);
    } else {
        sort_in_pieces(pairs, order, &|piece| unwatched(|| piece.par_sort_unstable_by(order)));
    }
}

/// A sort cannot be interrupted, so a very long slice is first split at medians.
pub(crate) fn sort_in_pieces<T>(
    items: &mut [T],
    order: impl Fn(&T, &T) -> Ordering + Copy,
    sort: &dyn Fn(&mut [T]),
) {
    interrupt();
    if items.len() <= PIECE {
        return sort(items);
    }
    let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, order);
    sort_in_pieces(low, order, sort);
    sort_in_pieces(high, order, sort);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sort_in_pieces_is_a_sort() {
        let mut items: Vec<u8> = (0..PIECE + 5).map(|k| (k * 37 % 11) as u8).collect();
        sort_in_pieces(&mut items, u8::cmp, &|piece| {
            assert!(piece.len() < PIECE);
            piece.sort_unstable();
        });
        assert!(items.is_sorted());
    }
}
