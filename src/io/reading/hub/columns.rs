//! A hub's columns hold few distinct labels in many rows, so each label is read once.

use std::collections::HashMap;
use std::hash::Hash;

use arrow_array::cast::AsArray;

use crate::Result;
use crate::input::coded::Coded;
use crate::io::cells::is_missing;
use crate::io::format::Spelling;
use crate::io::table::{Batch, Style, Table, counts, key};

pub(super) fn position(table: &Table, name: &str) -> Option<usize> {
    table.names.iter().position(|own| own.trim().eq_ignore_ascii_case(name))
}

/// Each row's place among the distinct values, and the first row of each of those.
pub(super) fn distinct<K: Hash + Eq>(rows: usize, value: impl Fn(usize) -> K) -> (Vec<u32>, Vec<usize>) {
    let mut known = HashMap::<K, u32>::new();
    let mut firsts = Vec::new();
    let mut values = Vec::<K>::new();
    // Labels stay or cycle, so the one that followed last time mostly follows again.
    let mut followers = Vec::<u32>::new();
    let mut of = Vec::<u32>::with_capacity(rows);
    for row in 0..rows {
        let own = value(row);
        let last = of.last().copied();
        let guesses = last.map(|last| [followers[last as usize], last]).into_iter().flatten();
        let guess = guesses.into_iter().find(|&place| values[place as usize] == own);
        let place = guess.unwrap_or_else(|| {
            *known.entry(own).or_insert_with(|| {
                followers.push(firsts.len() as u32);
                firsts.push(row);
                values.push(value(row));
                firsts.len() as u32 - 1
            })
        });
        last.into_iter().for_each(|last| followers[last as usize] = place);
        of.push(place);
    }
    (of, firsts)
}

/// The labels in the form in which they meet those of other files. Two spellings can so have one name. A missing label is
/// empty, as are all in a file that lacks the column.
pub(super) fn coded(batch: &Batch, column: Option<usize>) -> Result<Coded> {
    let Some(column) = column.and_then(|column| batch.columns[column].as_ref()) else {
        return Ok(Coded { names: vec![String::new()], of: vec![0; batch.rows] });
    };
    let text = column.texts(Style::Label)?;
    let array = &column.array;
    let (of, firsts) = match array.data_type().is_primitive().then(|| counts(array)).flatten() {
        Some(bits) => distinct(batch.rows, |row| array.is_valid(row).then(|| bits[row])),
        None if column.spelling == Spelling::Csv => {
            let cells = array.as_string::<i32>();
            distinct(batch.rows, |row| cells.value(row))
        }
        None => distinct(batch.rows, &text),
    };
    let name =
        |row: usize| Some(text(row)).filter(|label| !is_missing(label)).map(|label| key(&label, false));
    Ok(Coded { names: firsts.into_iter().map(|row| name(row).unwrap_or_default()).collect(), of })
}

/// Several labels as one. Quotes keep "a, b" with "c" apart from "a" with "b, c".
pub(super) fn joined<'l>(labels: impl Iterator<Item = &'l str>) -> String {
    let mut all = String::new();
    for (k, label) in labels.enumerate() {
        all += if k > 0 { ", " } else { "" };
        if label.contains([',', '"']) { all += &format!("{label:?}") } else { all += label }
    }
    all
}
