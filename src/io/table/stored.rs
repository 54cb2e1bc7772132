//! A column's cells in the type in which another file stores them.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray, UInt64Array};
use arrow_schema::{DataType, FieldRef};

use super::numbers::undictionaried;
use super::ragged::elements;
use super::{Cell, Column, Leniency, Ragged, Style};
use crate::Result;
use crate::io::fault::unwritable;
use crate::io::format::Spelling;
use crate::options::Config;

/// The elements of lists that are all there and all of one shape, with the axes of a row. Single values have none.
pub(in crate::io) fn rectangular(array: &ArrayRef) -> Option<(ArrayRef, Vec<usize>)> {
    let Some((starts, inner)) = elements(array) else { return Some((Arc::clone(array), Vec::new())) };
    let length = starts.get(1)? - starts[0];
    let is_regular =
        length > 0 && array.null_count() == 0 && starts.windows(2).all(|list| list[1] - list[0] == length);
    let (leaves, axes) = is_regular.then(|| rectangular(&inner.slice(starts[0], array.len() * length)))??;
    Some((leaves, [vec![length], axes].concat()))
}

/// The same moments in a unit that Parquet has.
fn retimed(array: &ArrayRef, to: &DataType) -> Option<ArrayRef> {
    const MILLIS: i32 = 1000;
    const MILLIS_OF_DAY: i64 = 86_400_000;
    Some(match to {
        DataType::Timestamp(_, zone) => Arc::new(
            (array.as_primitive_opt::<TimestampSecondType>()?)
                .unary::<_, TimestampMillisecondType>(|seconds| seconds.saturating_mul(MILLIS.into()))
                .with_timezone_opt(zone.clone()),
        ),
        DataType::Time32(_) => Arc::new(
            (array.as_primitive_opt::<Time32SecondType>()?)
                .unary::<_, Time32MillisecondType>(|seconds| seconds.saturating_mul(MILLIS)),
        ),
        DataType::Date32 => Arc::new(
            (array.as_primitive_opt::<Date64Type>()?)
                .unary::<_, Date32Type>(|millis| millis.div_euclid(MILLIS_OF_DAY) as i32),
        ),
        _ => return None,
    })
}

impl Column {
    /// The type must be the column's own, that of its dictionary's values, another unit of its times, or the [`storage`](super::survey::Profile::storage) of its profile.
    pub(in crate::io) fn stored(&self, field: &FieldRef) -> Result<Self> {
        let rows = 0..self.array.len();
        let array = if self.array.data_type() == field.data_type() {
            Arc::clone(&self.array)
        } else {
            undictionaried(&self.array)?
        };
        if array.data_type() == field.data_type() && !matches!(self.spelling, Spelling::Csv | Spelling::Json)
        {
            return Ok(Self::typed(Arc::clone(field), array));
        }
        if let Some(array) = retimed(&array, field.data_type()) {
            return Ok(Self::typed(Arc::clone(field), array));
        }
        let cell = self.cells()?;
        let digits = |row: usize| if let Cell::Number(digits) = cell(row) { Some(digits) } else { None };
        let array: ArrayRef = match field.data_type() {
            other if array.data_type().is_null() => arrow_array::new_null_array(other, array.len()),
            DataType::Int64 => {
                Arc::new(rows.map(|row| digits(row)?.parse::<i64>().ok()).collect::<Int64Array>())
            }
            DataType::Float64 => Arc::new(
                rows.map(|row| digits(row)?.replace(',', ".").parse::<f64>().ok()).collect::<Float64Array>(),
            ),
            DataType::Boolean => Arc::new(
                rows.map(|row| if let Cell::Boolean(truth) = cell(row) { Some(truth) } else { None })
                    .collect::<BooleanArray>(),
            ),
            DataType::Utf8 => {
                let text = self.texts(Style::Exact)?;
                let is_null = self.nulls();
                Arc::new(rows.map(|row| (!is_null(row)).then(|| text(row))).collect::<StringArray>())
            }
            lists => {
                let depth = std::iter::successors(Some(lists), |outer| {
                    if let DataType::List(inner) = outer { Some(inner.data_type()) } else { None }
                });
                let is_whole = depth.clone().last() == Some(&DataType::Int64);
                Ragged::new(self, Some(depth.count() - 1), &Leniency::new(&[], &Config::default()))?
                    .into_lists(is_whole, &|row| matches!(cell(row), Cell::List(_)))
            }
        };
        Ok(Self::typed(Arc::clone(field), array))
    }

    /// Tells the rows that hold nothing, not even an empty text.
    pub(in crate::io) fn nulls(&self) -> impl Fn(usize) -> bool {
        let nulls = self.array.logical_nulls();
        move |row| {
            nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
                || match self.spelling {
                    Spelling::Csv | Spelling::Plain => self.array.as_string::<i32>().value(row).is_empty(),
                    Spelling::Json => self.array.as_string::<i32>().value(row) == "null",
                    Spelling::Typed => false,
                }
        }
    }

    /// One of the `width` numbers in each row of a column of lists of a fixed size.
    pub(in crate::io) fn element(&self, k: usize, width: usize, field: &FieldRef) -> Result<Self> {
        let mut leaves = &self.array;
        while let Some(lists) = leaves.as_fixed_size_list_opt() {
            leaves = lists.values();
        }
        let places: UInt64Array = (0..self.array.len())
            .map(|row| self.array.is_valid(row).then_some((row * width + k) as u64))
            .collect();
        Ok(Self::typed(
            Arc::clone(field),
            arrow_select::take::take(leaves, &places, None).map_err(unwritable)?,
        ))
    }
}
