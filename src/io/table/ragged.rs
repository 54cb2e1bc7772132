//! Columns whose cells are lists of numbers: Arrow's lists and tensors, Spark's vectors and JSON's arrays.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, ListArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use jiter::{Jiter, Peek};
use serde::Deserialize;

use super::Column;
use super::numbers::{Leniency, doubles, undictionaried};
use crate::base::check;
use crate::io::axes::offsets;
use crate::io::cells::{self, Mark, Problem};
use crate::io::fault::damaged;
use crate::io::format::Spelling;
use crate::{Error, Result, limits};

/// Numbers in lists of any length, nested to one depth. A null list is empty, or holds only NaN.
pub(in crate::io) struct Ragged {
    values: Vec<f64>,
    /// From the rows inwards: where each list starts on the next level, and where the last ends.
    levels: Vec<Vec<usize>>,
}

/// What Arrow notes about a tensor of fixed shape.
#[derive(Deserialize)]
struct Tensor {
    /// As it is stored.
    shape: Vec<usize>,
    /// The stored axis of each of its own.
    permutation: Option<Vec<usize>>,
}

impl Tensor {
    fn of(field: &Field) -> Option<Result<Self>> {
        let DataType::FixedSizeList(_, size) = *field.data_type() else { return None };
        field.extension_type_name().filter(|&name| name == "arrow.fixed_shape_tensor")?;
        let is_sound = |tensor: &Self| {
            let mut order = tensor.order();
            order.sort_unstable();
            tensor.shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length))
                == Some(size as usize)
                && order.into_iter().eq(0..tensor.shape.len())
        };
        let tensor = field.extension_type_metadata().and_then(|notes| serde_json::from_str(notes).ok());
        Some(tensor.filter(is_sound).ok_or_else(damaged))
    }

    fn order(&self) -> Vec<usize> {
        self.permutation.clone().unwrap_or_else(|| (0..self.shape.len()).collect())
    }

    fn axes(&self) -> Vec<usize> {
        self.order().into_iter().map(|axis| self.shape[axis]).collect()
    }

    /// The stored numbers in the tensor's own order and shape.
    fn arranged(&self, stored: &[f64], rows: usize) -> Ragged {
        let stride = |axis: usize| self.shape[axis + 1..].iter().product();
        let offsets = offsets(self.order().into_iter().map(|axis| (self.shape[axis], stride(axis))));
        let values =
            stored.chunks(offsets.len().max(1)).flat_map(|row| offsets.iter().map(|&offset| row[offset]));
        let level = |lists: &mut usize, length: usize| {
            let starts = (0..=*lists).map(|list| list * length).collect();
            *lists *= length;
            Some(starts)
        };
        Ragged { values: values.collect(), levels: self.axes().into_iter().scan(rows, level).collect() }
    }
}

/// The axes of a row, if the type fixes them. A single number has none.
pub(in crate::io) fn fixed_axes(field: &Field) -> Option<Vec<usize>> {
    match (field.data_type(), Tensor::of(field)) {
        (_, Some(tensor)) => tensor.ok().map(|tensor| tensor.axes()),
        (DataType::FixedSizeList(inner, length), _) => {
            Some([vec![*length as usize], fixed_axes(inner)?].concat())
        }
        (other, _) => (!other.is_nested() && !other.is_null()).then(Vec::new),
    }
}

/// Where each list starts among the elements and where the last ends, and those elements.
pub(super) fn elements(array: &dyn Array) -> Option<(Vec<usize>, &ArrayRef)> {
    match array.data_type() {
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            Some((list.offsets().iter().map(|&offset| offset as usize).collect(), list.values()))
        }
        DataType::LargeList(_) => {
            let list = array.as_list::<i64>();
            Some((list.offsets().iter().map(|&offset| offset as usize).collect(), list.values()))
        }
        &DataType::FixedSizeList(_, length) => Some((
            (0..=array.len()).map(|row| row * length as usize).collect(),
            array.as_fixed_size_list().values(),
        )),
        _ => None,
    }
}

/// How deeply the first element of a JSON value is nested.
pub(super) fn depth(json: &str) -> usize {
    json.bytes().filter(|byte| !byte.is_ascii_whitespace()).take_while(|&byte| byte == b'[').count()
}

impl Ragged {
    fn of_array(array: &ArrayRef, name: &str) -> Result<Self> {
        let array = undictionaried(array)?;
        if let Some(vectors) = array
            .as_struct_opt()
            .filter(|parts| parts.column_names() == ["type", "size", "indices", "values"])
        {
            return Self::of_spark(vectors, name);
        }
        let Some((starts, elements)) = elements(&array) else {
            return Ok(Self { values: doubles(&array, name)?, levels: Vec::new() });
        };
        let mut ragged = Self::of_array(&elements.slice(starts[0], starts[array.len()] - starts[0]), name)?;
        ragged.levels.insert(0, starts.iter().map(|start| start - starts[0]).collect());
        for row in (0..array.len()).filter(|&row| array.null_count() > 0 && array.is_null(row)) {
            let span = ragged.span(row);
            ragged.values[span].fill(f64::NAN);
        }
        Ok(ragged)
    }

    /// A sparse vector, of type 0, lists only the entries that are not 0.
    fn of_spark(vectors: &StructArray, name: &str) -> Result<Self> {
        let part = |k: usize, depth: usize| {
            Some(Self::of_array(vectors.column(k), name)?)
                .filter(|part| part.levels.len() == depth)
                .ok_or_else(damaged)
        };
        let types = part(0, 0)?.values;
        let sizes = part(1, 0)?.values;
        let indices = part(2, 1)?;
        let stored = part(3, 1)?;
        let mut values = Vec::new();
        let mut starts = vec![0];
        for row in 0..vectors.len() {
            let start = values.len();
            let entries = &stored.values[stored.span(row)];
            if vectors.is_valid(row) && types[row] == 0.0 {
                let size = check::at_most("the number of columns", sizes[row] as usize, limits::COLUMNS)?;
                values.resize(check::at_most("the number of values", start + size, limits::VALUES)?, 0.0);
                for (&index, &value) in indices.values[indices.span(row)].iter().zip(entries) {
                    *values[start..].get_mut(index as usize).ok_or_else(damaged)? = value;
                }
            } else if vectors.is_valid(row) {
                values.extend_from_slice(entries);
            }
            starts.push(values.len());
        }
        Ok(Self { values, levels: vec![starts] })
    }

    /// Adds the JSON value that the parser is at. `None` if it has another shape, or is no number.
    fn push_json(
        &mut self,
        parser: &mut Jiter<'_>,
        kind: Peek,
        level: usize,
        leniency: &Leniency<'_>,
    ) -> Option<()> {
        if level == self.levels.len() {
            let value = match kind {
                Peek::Null => parser.known_null().ok().map(|()| f64::NAN),
                Peek::True | Peek::False => parser.known_bool(kind).ok().map(f64::from),
                Peek::String => parser.known_str().ok().and_then(|text| leniency.number(text, None).ok()),
                _ => str::from_utf8(parser.known_number_bytes(kind).ok()?)
                    .ok()
                    .and_then(|text| cells::number(text, Mark::Point).ok()),
            };
            self.values.push(value?);
            return Some(());
        }
        let mut next = match kind {
            Peek::Array => parser.known_array().ok()?,
            Peek::Null => parser.known_null().ok().map(|()| None)?,
            // pandas fills a gap among lists with NaN.
            Peek::NaN => parser.known_skip(kind).ok().map(|()| None)?,
            _ => return None,
        };
        while let Some(kind) = next {
            self.push_json(parser, kind, level + 1, leniency)?;
            next = parser.array_step().ok()?;
        }
        let end = self.levels.get(level + 1).map_or(self.values.len(), |inner| inner.len() - 1);
        self.levels[level].push(end);
        Some(())
    }

    fn of_json(column: &Column, depth: Option<usize>, leniency: &Leniency<'_>) -> Result<Self> {
        let cells = column.array.as_string::<i32>();
        let cell =
            |row: usize| if cells.is_null(row) || leniency.skips(row) { "null" } else { cells.value(row) };
        let depth =
            depth.unwrap_or_else(|| (0..cells.len()).map(|row| self::depth(cell(row))).max().unwrap_or(0));
        let mut ragged = Self { values: Vec::with_capacity(cells.len()), levels: vec![vec![0]; depth] };
        for row in 0..cells.len() {
            let mut parser = Jiter::new(cell(row).as_bytes()).with_allow_inf_nan();
            if parser.peek().ok().and_then(|kind| ragged.push_json(&mut parser, kind, 0, leniency)).is_none()
            {
                let place = format!("column {:?}", column.name());
                let error = match depth {
                    0 => Problem::NotANumber.error(cell(row).trim_matches('"'), &place),
                    _ => {
                        Error::input(format!("the cell in {place} is not a list of numbers like the others"))
                    }
                };
                return Err(error.at_row(row));
            }
        }
        Ok(ragged)
    }

    /// `depth` is how deeply JSON must be nested, if that is known.
    pub(in crate::io) fn new(column: &Column, depth: Option<usize>, leniency: &Leniency<'_>) -> Result<Self> {
        if column.spelling == Spelling::Json {
            return Self::of_json(column, depth, leniency);
        }
        let ragged = Self::of_array(&column.array, column.name())?;
        Ok(match Tensor::of(&column.field).transpose()? {
            Some(tensor) => tensor.arranged(&ragged.values, column.array.len()),
            None => ragged,
        })
    }

    /// As Arrow's lists of doubles or of whole numbers, with nulls for NaN and for the rows that are no list.
    pub(super) fn into_lists(self, is_whole: bool, is_list: &dyn Fn(usize) -> bool) -> ArrayRef {
        let leaves: Float64Array =
            self.values.iter().map(|&value| (!value.is_nan()).then_some(value)).collect();
        let leaves: ArrayRef = if is_whole {
            Arc::new(leaves.unary::<_, arrow_array::types::Int64Type>(|value| value as i64))
        } else {
            Arc::new(leaves)
        };
        self.levels.iter().enumerate().rev().fold(leaves, |inner, (level, starts)| {
            let field = Arc::new(Field::new_list_field(inner.data_type().clone(), true));
            let offsets = OffsetBuffer::new(starts.iter().map(|&start| start as i32).collect());
            let nulls = (level == 0).then(|| (0..starts.len() - 1).map(is_list).collect());
            Arc::new(ListArray::new(field, offsets, inner, nulls))
        })
    }

    /// Where a row's numbers are.
    fn span(&self, row: usize) -> Range<usize> {
        self.levels.iter().fold(row..row + 1, |lists, starts| starts[lists.start]..starts[lists.end])
    }

    /// The lengths of a row's list, of the first list in that, and so on. `None` if the row has no number.
    pub(in crate::io) fn axes(&self, row: usize) -> Option<Vec<usize>> {
        self.values[self.span(row)].iter().find(|value| !value.is_nan())?;
        let length = |lists: &mut Range<usize>, starts: &Vec<usize>| {
            let list = lists.find(|&list| starts[list] < starts[list + 1])?;
            *lists = starts[list]..starts[list + 1];
            Some(lists.len())
        };
        Some(self.levels.iter().scan(row..row + 1, length).collect())
    }

    /// Copies a list of this level. Fails with a length that is not that of its axis.
    fn place(
        &self,
        level: usize,
        list: usize,
        axes: &[usize],
        pads: bool,
        to: &mut [f64],
    ) -> Result<(), [usize; 2]> {
        let Some(starts) = self.levels.get(level) else {
            to[0] = self.values[list];
            return Ok(());
        };
        let inner = starts[list]..starts[list + 1];
        if !inner.is_empty() && inner.len() != axes[level] && !(pads && inner.len() < axes[level]) {
            return Err([inner.len(), axes[level]]);
        }
        let parts = to.chunks_mut(to.len() / axes[level]);
        inner.zip(parts).try_for_each(|(list, part)| self.place(level + 1, list, axes, false, part))
    }

    /// Row after row, with these axes. An empty list is a row of missing values.
    pub(super) fn dense(
        self,
        rows: usize,
        axes: &[usize],
        name: &str,
        leniency: &Leniency<'_>,
    ) -> Result<Vec<f64>> {
        let is_regular = |(starts, &length): (&Vec<usize>, &usize)| {
            starts.windows(2).all(|list| list[1] - list[0] == length)
        };
        if self.levels.len() == axes.len() && self.levels.iter().zip(axes).all(is_regular) {
            return Ok(self.values);
        }
        let width = axes.iter().product();
        let mut values =
            vec![
                f64::NAN;
                check::at_most("the number of values", rows.saturating_mul(width), limits::VALUES)?
            ];
        for (row, to) in values.chunks_mut(width).enumerate() {
            if leniency.skips(row) || self.values[self.span(row)].iter().all(|value| value.is_nan()) {
                continue;
            }
            if self.levels.len() != axes.len() {
                return Err(
                    Error::input(format!("the lists in {name:?} are nested to different depths")).at_row(row)
                );
            }
            let absent = leniency.absent.filter(|_| axes.len() == 1);
            to.fill(absent.unwrap_or(f64::NAN));
            self.place(0, row, axes, leniency.pads_lists || absent.is_some(), to).map_err(
                |[found, wanted]| {
                    let error = Error::input(format!(
                        "a list in {name:?} has {found} entries, but must have {wanted}"
                    ));
                    leniency.for_short_lists.iter().fold(error.at_row(row), Error::with_hint)
                },
            )?;
        }
        Ok(values)
    }
}
