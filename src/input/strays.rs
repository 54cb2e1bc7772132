//! Finds the columns that keep rows of probabilities from summing to 1, such as an identifier or
//! the predicted class. Dividing by the sum would hide them.

use std::borrow::Cow;

use super::array::Array;
use crate::base::flag::flag;
use crate::base::names::listed;

const ROWS: usize = 32;
/// Lets through probabilities that were rounded to two decimals.
const TOLERANCE: f64 = 0.025;

/// All columns of whole numbers and at most one other, or else a single column.
fn find(array: &Array<'_>) -> Option<Vec<usize>> {
    let complete = |row: &Cow<'_, [f64]>| row.iter().all(|value| !value.is_nan());
    let rows: Vec<_> = array.each_row().filter(complete).take(ROWS).collect();
    let sums: Vec<f64> = rows.iter().map(|row| row.iter().sum()).collect();
    let is_one = |sum: f64| (sum - 1.0).abs() <= TOLERANCE;
    if sums.iter().all(|&sum| is_one(sum)) {
        return None;
    }
    let is_whole =
        |&k: &usize| rows.iter().all(|row| row[k].fract() == 0.0) && rows.iter().any(|row| row[k] != 0.0);
    let whole: Vec<usize> = (0..array.width()).filter(is_whole).collect();
    [whole, Vec::new()].into_iter().find_map(|mut strays| {
        let without = |(row, sum): (&Cow<'_, [f64]>, &f64)| sum - strays.iter().map(|&k| row[k]).sum::<f64>();
        let rest: Vec<f64> = rows.iter().zip(&sums).map(without).collect();
        if !rest.iter().all(|&sum| is_one(sum)) {
            let fits = |&k: &usize| rows.iter().zip(&rest).all(|(row, sum)| is_one(sum - row[k]));
            strays.push((0..array.width()).rev().filter(|k| strays.binary_search(k).is_err()).find(fits)?);
        }
        // One row of weights can fit by chance.
        (rows.len() >= 3 && array.width() - strays.len() >= 2).then_some(strays)
    })
}

/// What to tell the user, if the rows sum to 1 without some of their columns.
pub(super) fn hint(array: &Array<'_>) -> Option<String> {
    let name = |k: usize| array.names.get(k).cloned().unwrap_or_else(|| format!("column {}", k + 1));
    let names: Vec<String> = find(array)?.into_iter().map(name).collect();
    Some(format!(
        "without {} the rows sum to 1, so give only the other columns with {}",
        listed(&names),
        flag("probs")
    ))
}
