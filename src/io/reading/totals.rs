//! The row of totals that a spreadsheet adds above or below its data. As a prediction it would swamp all others.

use super::select::names;
use super::slot::{Form, Part, Slot, Values};
use crate::analysis::labels::listed;
use crate::base::flag::flag;
use crate::io::fault::quoted;
use crate::io::format::Role;
use crate::io::table::{Blanks, Style, Table};
use crate::{Error, Result};

/// No spreadsheet has more columns of one parameter, and following them would take time.
const COLUMNS: usize = 128;
/// A total that was rounded to three digits is still this close.
const CLOSE: f64 = 0.005;
/// Without a label, a total must be of so many rows, and so many times the largest of them. Chance then cannot explain it.
const ROWS: usize = 5;
const DOMINANCE: f64 = 2.5;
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

#[derive(Clone, Copy, Default)]
struct Sum {
    sum: f64,
    /// The two largest magnitudes.
    largest: [f64; 2],
    /// In the first row that is kept, and in the last.
    ends: [f64; 2],
    varies: bool,
}

impl Sum {
    fn of(value: f64) -> Self {
        let counted = if value.is_nan() { 0.0 } else { value };
        Self { sum: counted, largest: [counted.abs(), 0.0], ends: [value; 2], varies: false }
    }

    fn and(self, later: Self) -> Self {
        let [ours, theirs] = [self.largest, later.largest];
        Self {
            sum: self.sum + later.sum,
            largest: [ours[0].max(theirs[0]), ours[0].min(theirs[0]).max(ours[1]).max(theirs[1])],
            ends: [self.ends[0], later.ends[1]],
            varies: self.varies || later.varies || self.ends[1] != later.ends[0],
        }
    }

    /// Whether the value at one end is the sum of the others, divided by this.
    fn matches(&self, end: usize, divisor: f64) -> bool {
        let own = self.ends[end];
        self.varies && own != 0.0 && (own - (self.sum - own) / divisor).abs() <= CLOSE * own.abs()
    }

    fn dominates(&self, end: usize) -> bool {
        self.ends[end].abs() > DOMINANCE * self.largest[1]
    }
}

/// The sums of the predictions' and outcomes' columns over the rows that are kept.
#[derive(Default)]
pub(super) struct Totals {
    sums: Vec<(usize, Sum)>,
    rows: usize,
    /// The first of those rows, and the last.
    ends: [usize; 2],
}

impl Totals {
    /// `kept` are rows of a batch, which has so many `above` it.
    pub(super) fn new(
        slots: &[Slot],
        values: &[Values],
        kept: impl Iterator<Item = usize> + Clone,
        above: usize,
    ) -> Self {
        let Some(first) = kept.clone().next() else { return Self::default() };
        let mut sums = Vec::new();
        for (slot, values) in slots.iter().zip(values) {
            let width = slot.fields.len();
            let is_followed =
                matches!(slot.part, Part::Outcomes | Part::Parameter(_)) && slot.role == Role::Predictions;
            if let (Values::Doubles(values), true) = (
                values,
                is_followed && slot.form == Form::Numbers && slot.width() == width && width <= COLUMNS,
            ) {
                let sum =
                    |k: usize| kept.clone().map(|row| Sum::of(values[row * width + k])).reduce(Sum::and);
                sums.extend(slot.columns().enumerate().filter_map(|(k, column)| Some((column, sum(k)?))));
            }
        }
        let (rows, last) = kept.fold((0, first), |(rows, _), row| (rows + 1, row));
        Self { sums, rows, ends: [above + first, above + last] }
    }

    pub(super) fn add(&mut self, later: Self) {
        if self.rows == 0 {
            *self = later;
        } else if later.rows > 0 {
            self.sums.iter_mut().zip(later.sums).for_each(|((_, sum), (_, more))| *sum = sum.and(more));
            self.rows += later.rows;
            self.ends[1] = later.ends[1];
        }
    }

    fn columns(&self, is_match: impl Fn(&Sum) -> bool) -> Vec<usize> {
        self.sums.iter().filter(|(_, sum)| is_match(sum)).map(|(column, _)| *column).collect()
    }

    fn check_end(&self, end: usize, table: &Table, blanks: Blanks) -> Result<()> {
        let others = self.rows - 1;
        let evident = self.columns(|sum| others >= ROWS && sum.matches(end, 1.0) && sum.dominates(end));
        // Below subtotals, the others add up to twice the total.
        let summed = self.columns(|sum| sum.matches(end, 1.0) || sum.matches(end, 2.0));
        let averaged = self.columns(|sum| sum.matches(end, others as f64));
        let (what, columns) = if summed.is_empty() { ("mean", averaged) } else { ("sum", summed) };
        if columns.len() < if what == "sum" { 1 } else { 2 } {
            return Ok(());
        }
        let row = self.ends[end];
        let all: Vec<usize> = (0..table.names.len()).collect();
        let holds_row = |batch: &Result<crate::io::table::Batch>| {
            batch.as_ref().is_ok_and(|batch| row < batch.first + batch.rows)
        };
        let Some(Ok(batch)) = table.batches(&all, blanks).find(holds_row) else { return Ok(()) };
        let cell = |column: &usize| {
            Some(batch.columns[*column].as_ref()?.texts(Style::Label).ok()?(row - batch.first).into_owned())
        };
        let is_word = |cell: &String| WORDS.iter().any(|word| cell.to_lowercase().starts_with(word));
        let label = all.iter().filter_map(cell).find(is_word);
        if label.is_none() && evident.len() < 2 {
            return Ok(());
        }
        let which = label.map_or("this".into(), |label| quoted(&label));
        let message = format!(
            "{which} is a row of totals: it holds the {what} of the other rows in {}",
            listed(&names(table, &columns))
        );
        let error =
            Error::input(message).with_hint(format!("delete it, or leave it out with {}", flag("where")));
        Err(batch.locate(error.at_row(row - batch.first)))
    }

    /// Once all rows are added.
    pub(super) fn check(&self, table: &Table, blanks: Blanks) -> Result<()> {
        /// A total of one row is that row again.
        const FEWEST: usize = 3;
        (0..2).filter(|_| self.rows >= FEWEST).try_for_each(|end| self.check_end(end, table, blanks))
    }
}
