//! Which rows count, and whether two files' rows belong together. They are paired by position, so
//! one row too few or in another place spoils all that follow.

use std::collections::HashSet;

use super::table::{Blank, Table};
use crate::{Error, Result};

/// Columns that both files have and that are compared, in case one identifies the rows.
const SHARED: usize = 8;

/// The number of rows up to the last that holds something.
fn solid(blanks: &[Blank]) -> usize {
    blanks.iter().rposition(|&blank| blank == Blank::No).map_or(0, |last| last + 1)
}

fn count(blanks: &[Blank], kind: Blank) -> usize {
    blanks.iter().filter(|&&blank| blank == kind).count()
}

impl Table<'_> {
    fn retain(&mut self, keep: &[bool]) {
        let skipped =
            self.blanks.iter().zip(keep).filter(|&(&blank, &kept)| blank == Blank::Cells && !kept).count();
        let count = if self.is_batch { String::new() } else { format!(": {skipped}") };
        self.assumptions
            .extend((skipped > 0).then(|| format!("rows with only empty cells were skipped{count}")));
        // In a file of one column they may have been missing values, so they do not go unsaid.
        let lines = self.empty_lines().into_iter().filter(|&row| !keep[row]).count();
        if self.names.len() == 1 && lines > 0 {
            self.warnings.push(format!("empty lines between the rows were skipped: {lines}"));
        }
        let mut kept = keep.iter();
        self.lines.retain(|_| kept.next() == Some(&true));
        self.columns.retain(keep);
        self.blanks.clear();
    }

    /// For a file that is paired with no other. Empty cells between rows of data are missing values,
    /// and those around them are a spreadsheet's margin.
    pub(super) fn settle(&mut self) {
        let data = self.blanks.iter().position(|&blank| blank == Blank::No).unwrap_or(0)..solid(&self.blanks);
        let keep = |(row, &blank): (usize, &Blank)| blank != Blank::Line && data.contains(&row);
        self.retain(&self.blanks.iter().enumerate().map(keep).collect::<Vec<_>>());
    }

    /// The fewest and the most rows that the file can be read as having.
    fn extent(&mut self, with_lines: bool) -> (usize, usize) {
        if !self.is_text() {
            let rows = self.columns.rows();
            return (rows, rows);
        }
        let (body, margin) = self.blanks.split_at(solid(&self.blanks));
        let fewest = body.len() - if with_lines { 0 } else { count(body, Blank::Line) };
        (fewest, fewest + count(margin, Blank::Cells))
    }

    fn settle_at(&mut self, rows: usize, with_lines: bool) {
        let (end, mut taken) = (solid(&self.blanks), 0);
        let keep = |(row, &blank): (usize, &Blank)| {
            let counts = blank != Blank::Line || with_lines && row < end;
            taken += usize::from(counts);
            counts && (row < end || taken <= rows)
        };
        self.retain(&self.blanks.iter().enumerate().map(keep).collect::<Vec<_>>());
    }

    fn empty_lines(&self) -> Vec<usize> {
        (0..solid(&self.blanks)).filter(|&row| self.blanks[row] == Blank::Line).collect()
    }

    /// The row labels that pandas or R saved, if any.
    fn row_labels(&mut self) -> Option<Vec<String>> {
        if let Some((start, step)) = self.range {
            let label = |row: usize| (i128::from(start) + i128::from(step) * row as i128).to_string();
            return Some((0..self.columns.rows()).map(label).collect());
        }
        // A separator at the end of each line makes an unnamed column too.
        (self.index.iter())
            .filter_map(|&column| self.columns.texts(column).ok())
            .filter(|level| level.iter().any(|label| !label.is_empty()))
            .reduce(|labels, level| {
                labels.iter().zip(level).map(|(ours, more)| format!("{ours}\0{more}")).collect()
            })
    }
}

/// Keeps each blank row that stands for a missing value. pandas writes empty cells for one, but R and
/// Polars an empty line, which therefore counts if that makes the files equally long.
pub(super) fn settle(predictions: &mut Table<'_>, targets: &mut Table<'_>) {
    let is_layout = predictions.empty_lines() == targets.empty_lines();
    let mut fitting = |with_lines: bool| {
        let (ours, theirs) = (predictions.extent(with_lines), targets.extent(with_lines));
        let rows = ours.0.max(theirs.0);
        (rows <= ours.1.min(theirs.1)).then_some((rows, with_lines))
    };
    let (rows, with_lines) = fitting(!is_layout).or_else(|| fitting(false)).unwrap_or((0, false));
    predictions.settle_at(rows, with_lines);
    targets.settle_at(rows, with_lines);
}

fn is_reordered(ours: &[String], theirs: &[String]) -> bool {
    fn sorted(labels: &[String]) -> Vec<&String> {
        let mut sorted: Vec<&String> = labels.iter().collect();
        sorted.sort_unstable();
        sorted
    }
    ours != theirs && sorted(ours) == sorted(theirs)
}

/// Whether the labels only count the rows, as those of a frame made from an array do.
fn is_count(labels: &[String]) -> bool {
    [0, 1].iter().any(|first| labels.iter().enumerate().all(|(row, label)| label.parse() == Ok(row + first)))
}

/// Refuses files that know their rows in different orders. `outcomes` are columns of `targets`.
pub(super) fn check_order(
    predictions: &mut Table<'_>,
    targets: &mut Table<'_>,
    outcomes: &[usize],
) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::input(format!("{what} holds the predictions' rows in another order"))
            .with_hint("sort both files by it, or save one without it to pair the rows by position"))
    };
    if let Some(ours) = targets.row_labels()
        && let Some(theirs) = predictions.row_labels()
    {
        if is_reordered(&ours, &theirs) {
            return refuse("the index".into());
        }
        if ours != theirs && ours.len() == theirs.len() && !is_count(&ours) && !is_count(&theirs) {
            targets
                .warnings
                .push("the index differs from the predictions'; the rows are paired by position".into());
        }
    }
    if !predictions.partitions.is_empty() || !targets.partitions.is_empty() {
        targets
            .warnings
            .push("the rows are paired by position, but saving in partitions reorders them".into());
    }
    let shared: Vec<(usize, usize)> = (0..targets.names.len())
        .filter(|column| predictions.has_names && targets.has_names && !outcomes.contains(column))
        .filter_map(|ours| {
            Some((ours, predictions.names.iter().position(|name| *name == targets.names[ours])?))
        })
        .take(SHARED)
        .collect();
    for (column, other) in shared {
        if let Ok(ours) = targets.columns.texts(column)
            && ours.iter().collect::<HashSet<_>>().len() == ours.len()
            && predictions.columns.texts(other).is_ok_and(|theirs| is_reordered(&ours, &theirs))
        {
            return refuse(format!("the column {:?}", targets.names[column]));
        }
    }
    Ok(())
}
