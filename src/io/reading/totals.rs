//! The row of totals that a spreadsheet adds above or below its data. As a prediction it would swamp all others.

use std::sync::Arc;

use super::select::names;
use super::slot::{Form, Part, Slot, Values};
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::io::fault::quoted;
use crate::io::format::Role;
use crate::io::table::{Batch, Blanks, Style, Table};
use crate::{Error, Result};

/// No spreadsheet has more columns of one parameter, and following them would take time.
const COLUMNS: usize = 128;
/// A total that was rounded to three digits is still this close.
const CLOSE: f64 = 0.005;
/// Without a label, a total must be of so many rows, and so many times the largest of them. Chance then cannot explain it.
const ROWS: usize = 5;
const DOMINANCE: f64 = 2.5;
/// So many rows may end a sheet: a total, a mean and a footnote.
const TAIL: usize = 3;
/// A total of one row is that row again.
const FEWEST: usize = 2;
/// How the labels of such rows start, in the languages that spreadsheets are most used in.
const WORDS: [&str; 14] = [
    "total",
    "grand total",
    "sum",
    "som",
    "all",
    "overall",
    "mean",
    "average",
    "avg",
    "gesamt",
    "mittel",
    "moyenne",
    "media",
    "合計",
];

#[derive(Clone, Copy)]
struct Sum {
    sum: f64,
    /// The two largest magnitudes.
    largest: [f64; 2],
    smallest: f64,
}

/// A missing value adds nothing.
fn counted(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

impl Sum {
    fn of(value: f64) -> Self {
        Self { sum: counted(value), largest: [counted(value).abs(), 0.0], smallest: value.abs() }
    }

    /// Few values are among the largest so far, or the smallest.
    #[inline]
    fn add(&mut self, value: f64) {
        if value.abs() <= self.largest[1] && value.abs() >= self.smallest {
            self.sum += value;
        } else {
            *self = self.and(Self::of(value));
        }
    }

    fn and(self, later: Self) -> Self {
        let [ours, theirs] = [self.largest, later.largest];
        Self {
            sum: self.sum + later.sum,
            largest: [ours[0].max(theirs[0]), ours[0].min(theirs[0]).max(ours[1]).max(theirs[1])],
            smallest: self.smallest.min(later.smallest),
        }
    }
}

/// A row at one end of a file, with its value in each column that is followed.
struct Edge {
    row: usize,
    values: Vec<f64>,
}

/// A row whose numbers are those of a total.
struct Suspect {
    row: usize,
    what: &'static str,
    columns: Vec<usize>,
    /// Whether the numbers prove it, without a label.
    is_evident: bool,
}

/// The sums of the predictions' and outcomes' columns over the rows of one file that are kept.
pub(super) struct Sheet {
    file: Option<Arc<str>>,
    sums: Vec<(usize, Sum)>,
    rows: usize,
    has_left_out: bool,
    first: Edge,
    tail: Vec<Edge>,
}

impl Sheet {
    /// `kept` are rows of the batch.
    pub(super) fn new(
        slots: &[Slot],
        values: &[Values],
        kept: impl DoubleEndedIterator<Item = usize> + Clone,
        batch: &Batch,
    ) -> Option<Self> {
        // Each with its numbers, the width of their rows, and its place in a row.
        let mut columns = Vec::<(usize, &[f64], usize, usize)>::new();
        for (slot, values) in slots.iter().zip(values) {
            let width = slot.fields.len();
            let is_followed = matches!(slot.part, Part::Outcomes | Part::Parameter(_))
                && slot.role == Role::Predictions
                && slot.form == Form::Numbers;
            if let Values::Doubles(values) = values
                && is_followed
                && slot.width() == width
                && width <= COLUMNS
            {
                columns.extend(slot.columns().enumerate().map(|(k, column)| (column, &values[..], width, k)));
            }
        }
        let sum = |&(column, values, width, k): &(usize, &[f64], usize, usize)| {
            let mut own = kept.clone().map(|row| values[row * width + k]);
            let mut sum = Sum::of(own.next()?);
            own.for_each(|value| sum.add(value));
            Some((column, sum))
        };
        let edge = |row: usize| Edge {
            row: batch.first + row,
            values: columns.iter().map(|&(_, values, width, k)| counted(values[row * width + k])).collect(),
        };
        let mut tail: Vec<Edge> = kept.clone().rev().take(TAIL).map(edge).collect();
        tail.reverse();
        let rows = kept.clone().count();
        Some(Self {
            file: batch.file.clone(),
            first: edge(kept.clone().next()?),
            sums: columns.iter().map(sum).collect::<Option<_>>()?,
            rows,
            has_left_out: rows < batch.rows,
            tail,
        })
    }

    fn add(&mut self, later: Self) {
        self.sums.iter_mut().zip(later.sums).for_each(|((_, sum), (_, more))| *sum = sum.and(more));
        self.rows += later.rows;
        self.has_left_out |= later.has_left_out;
        self.tail.extend(later.tail);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    /// Whether an edge is the total of the rows other than the `margin`, to which it belongs.
    fn suspect(&self, edge: &Edge, margin: &[Edge]) -> Option<Suspect> {
        let others = Some(self.rows - margin.len()).filter(|&others| others >= FEWEST)?;
        // The test gets the edge's value, the sum of the others, and the second largest magnitude.
        let columns = |test: &dyn Fn(f64, f64, f64) -> bool| -> Vec<usize> {
            let holds = |&(k, (_, sum)): &(usize, &(usize, Sum))| {
                let rest = sum.sum - margin.iter().map(|edge| edge.values[k]).sum::<f64>();
                sum.smallest < sum.largest[0]
                    && edge.values[k] != 0.0
                    && test(edge.values[k], rest, sum.largest[1])
            };
            self.sums.iter().enumerate().filter(holds).map(|(_, (column, _))| *column).collect()
        };
        let is_near = |own: f64, total: f64| (own - total).abs() <= CLOSE * own.abs();
        let evident = columns(&|own, rest, second| is_near(own, rest) && own.abs() > DOMINANCE * second);
        let readings = [
            // Below subtotals, the others add up to twice the total.
            ("the sum", 1, columns(&|own, rest, _| is_near(own, rest) || is_near(own, rest / 2.0))),
            ("the mean", 2, columns(&|own, rest, _| is_near(own, rest / others as f64))),
            (
                "more than the sum",
                2,
                columns(&|own, rest, second| self.has_left_out && own / rest > 1.0 && own.abs() > second),
            ),
        ];
        let (what, _, columns) = readings.into_iter().find(|(_, least, columns)| columns.len() >= *least)?;
        Some(Suspect { row: edge.row, what, columns, is_evident: others >= ROWS && evident.len() >= 2 })
    }

    fn suspects(&self) -> impl Iterator<Item = Suspect> {
        let margins = (0..self.tail.len()).rev().map(|start| &self.tail[start..]);
        let margins = [std::slice::from_ref(&self.first)].into_iter().chain(margins);
        margins.flat_map(|margin| margin.iter().filter_map(|edge| self.suspect(edge, margin)))
    }
}

impl Suspect {
    /// The batch has its row, with all columns.
    fn check(&self, batch: &Batch, table: &Table) -> Result<()> {
        let row = self.row - batch.first;
        let mut cells =
            batch.columns.iter().flatten().filter_map(|column| Some(column.texts(Style::Label).ok()?(row)));
        let label = cells.find(|cell| WORDS.iter().any(|word| cell.to_lowercase().starts_with(word)));
        if label.is_none() && !self.is_evident {
            return Ok(());
        }
        let message = format!(
            "{} is a row of totals: it holds {} of the other rows in {}",
            label.map_or("this".into(), |label| quoted(&label)),
            self.what,
            listed(&names(table, &self.columns))
        );
        let error =
            Error::input(message).with_hint(format!("delete it, or leave it out with {}", flag("where")));
        Err(batch.locate(error.at_row(row)))
    }
}

/// The file that is being read, and the suspects of those before it.
#[derive(Default)]
pub(super) struct Totals {
    sheet: Option<Sheet>,
    suspects: Vec<Suspect>,
}

impl Totals {
    pub(super) fn add(&mut self, later: Sheet) {
        match &mut self.sheet {
            Some(sheet) if sheet.file == later.file => sheet.add(later),
            sheet => self.suspects.extend(sheet.replace(later).iter().flat_map(Sheet::suspects)),
        }
    }

    /// Once all rows are added. Only if some row is suspect is the table read again, for its label.
    pub(super) fn check(mut self, table: &Table, blanks: Blanks) -> Result<()> {
        self.suspects.extend(self.sheet.iter().flat_map(Sheet::suspects));
        self.suspects.sort_by_key(|suspect| suspect.row);
        let all: Vec<usize> = (0..table.names.len()).collect();
        let mut batches = table.batches(&all, blanks);
        let mut suspects = self.suspects.iter().peekable();
        while suspects.peek().is_some()
            && let Some(Ok(batch)) = batches.next()
        {
            while let Some(suspect) = suspects.next_if(|suspect| suspect.row < batch.first + batch.rows) {
                suspect.check(&batch, table)?;
            }
        }
        Ok(())
    }
}
