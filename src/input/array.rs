//! Numbers as they were given, before any check.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::base::{check, limits};

#[derive(Debug, Clone, PartialEq)]
enum Values<'a> {
    Double(Cow<'a, [f64]>),
    Single(Cow<'a, [f32]>, Widened),
}

/// A copy in double precision, once one was needed. It takes no part in comparisons.
#[derive(Debug, Clone, Default)]
struct Widened(Arc<OnceLock<Vec<f64>>>);

impl PartialEq for Widened {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Double(values) => values.len(),
            Self::Single(values, _) => values.len(),
        }
    }
}

/// Numbers in rows of equal width, borrowed or owned. NaN marks a missing value.
#[derive(Debug, Clone, PartialEq)]
pub struct Array<'a> {
    values: Values<'a>,
    width: usize,
    /// The axes of one row, whose product is the width.
    pub(crate) axes: Vec<usize>,
    /// One for each column or class, or none.
    pub(crate) names: Vec<String>,
}

impl<'a> Array<'a> {
    /// From the values row after row. For a matrix in each row, see [`shaped`](Self::shaped).
    pub fn new(values: impl Into<Cow<'a, [f64]>>, width: usize) -> Result<Self> {
        Self::of(Values::Double(values.into()), width)
    }

    fn of(values: Values<'a>, width: usize) -> Result<Self> {
        check::count("the number of columns", width, 1, limits::VALUES)?;
        check::size("the number of values", values.len(), values.len().next_multiple_of(width))?;
        Ok(Self { values, width, axes: vec![width], names: Vec::new() })
    }

    /// From values in C order whose rows have these axes, such as `[members, coordinates]`. Unlike
    /// rows that were flattened, they are checked against the outcomes' axes.
    pub fn shaped(values: impl Into<Cow<'a, [f64]>>, axes: &[usize]) -> Result<Self> {
        Self::with_axes(Values::Double(values.into()), axes)
    }

    /// As [`shaped`](Self::shaped), in single precision. Class probabilities, logits and large data are widened
    /// only a few rows at a time.
    pub fn single(values: impl Into<Cow<'a, [f32]>>, axes: &[usize]) -> Result<Self> {
        Self::with_axes(Values::Single(values.into(), Widened::default()), axes)
    }

    fn with_axes(values: Values<'a>, axes: &[usize]) -> Result<Self> {
        let array = Self::of(values, axes.iter().fold(1, |width, &axis| axis.saturating_mul(width)))?;
        Ok(if axes.is_empty() { array } else { Self { axes: axes.to_vec(), ..array } })
    }

    /// With one value for each row.
    pub fn column(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { values: Values::Double(values.into()), width: 1, axes: vec![1], names: Vec::new() }
    }

    /// Names the columns. Labels are matched with the names of class probabilities, and errors
    /// cite them. For rows with several axes, they can be the names of the classes alone.
    pub fn named(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if !self.axes.contains(&names.len()) || names.len() == 1 {
            check::size("the number of column names", names.len(), self.width)?;
        }
        Ok(Self { names, ..self })
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// The number of values in each row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The axes of one row, whose product is the width.
    pub fn axes(&self) -> &[usize] {
        &self.axes
    }

    /// The values, row after row. Those in single precision are copied for this, once.
    pub fn values(&self) -> &[f64] {
        match &self.values {
            Values::Double(values) => values,
            Values::Single(values, widened) => widened.0.get_or_init(|| widen(values)),
        }
    }

    /// The values, unless they would have to be copied.
    pub(crate) fn doubles(&self) -> Option<&[f64]> {
        matches!(self.values, Values::Double(_)).then(|| self.values())
    }

    /// One row, without a copy of the others.
    pub(crate) fn numbers(&self, row: usize) -> Cow<'_, [f64]> {
        match &self.values {
            Values::Double(_) => self.row(row).into(),
            Values::Single(values, _) => widen(&values[row * self.width..][..self.width]).into(),
        }
    }

    pub(crate) fn each_row(&self) -> impl Iterator<Item = Cow<'_, [f64]>> {
        (0..self.rows()).map(|row| self.numbers(row))
    }

    /// Borrows these rows.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Array<'_> {
        let range = rows.start * self.width..rows.end * self.width;
        let values = match &self.values {
            Values::Double(values) => Values::Double(values[range].into()),
            Values::Single(values, _) => Values::Single(values[range].into(), Widened::default()),
        };
        Array { values, width: self.width, axes: self.axes.clone(), names: self.names.clone() }
    }

    /// Borrows all values, as rows of another width.
    pub(super) fn reshaped(&self, width: usize) -> Result<Array<'_>> {
        Array::of(self.slice(0..self.rows()).values, width)
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values()[row * self.width..][..self.width]
    }

    pub(super) fn differs(&self, a: usize, b: usize) -> bool {
        self.row(a).iter().zip(self.row(b)).any(|(a, b)| a != b && !(a.is_nan() && b.is_nan()))
    }

    /// Names the first column that is missing in this row. `what` stands for the whole array.
    pub(super) fn missing(&self, row: usize, what: &str) -> Option<String> {
        let column = self.numbers(row).iter().position(|value| value.is_nan())?;
        Some(match self.names.get(column) {
            Some(name) => format!("column {name:?}"),
            None if self.width == 1 => what.into(),
            None => format!("column {} of {what}", column + 1),
        })
    }
}
