//! A column's cells as numbers, whatever format they came from.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use num_traits::AsPrimitive;

use super::texts::{Style, scalar};
use super::{Column, Ragged};
use crate::base::flag::flag;
use crate::io::cells::{self, Codes, Decimals, Mark, Problem};
use crate::io::fault::unreadable;
use crate::io::format::{Spelling, csv};
use crate::options::Config;
use crate::{Error, Result};

/// From here on, doubles skip whole numbers.
pub(in crate::io) const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// What the options excuse in a column of numbers.
pub(in crate::io) struct Leniency<'l> {
    /// For each row, or empty. A row that is left out may hold anything.
    left_out: &'l [bool],
    pub(in crate::io) codes: Codes,
    /// Whether a short list lacks its last numbers.
    pub(super) pads_lists: bool,
    /// If a short list of classes lacks its last ones: what stands for those.
    pub(in crate::io) absent: Option<f64>,
    /// The advice for a list of another length.
    pub(super) for_short_lists: Option<String>,
}

impl<'l> Leniency<'l> {
    pub(in crate::io) fn new(left_out: &'l [bool], options: &Config) -> Self {
        let pads_lists = options.input.skip_missing_members;
        let advice = || format!("let each row have its own size with {}", flag("skip-missing-members"));
        let for_short_lists = (options.parameters.contains_key("members") && !pads_lists).then(advice);
        let is_logarithm = ["logits", "log-probs"].iter().any(|&name| options.parameters.contains_key(name));
        let absent =
            (options.family() == "categorical").then_some(if is_logarithm { f64::NEG_INFINITY } else { 0.0 });
        let of_classes = || format!("if rows differ in their classes, give {}", flag("skip-missing-classes"));
        let for_short_lists =
            for_short_lists.or(absent.filter(|_| !options.input.skip_missing_classes).map(|_| of_classes()));
        Self { left_out, codes: Codes::new(options), pads_lists, absent, for_short_lists }
    }

    #[inline]
    pub(in crate::io) fn skips(&self, row: usize) -> bool {
        self.left_out.get(row) == Some(&true)
    }

    /// Text outside delimited files has decimal points, and nothing settles what its commas mean.
    #[inline]
    pub(super) fn number(&self, text: &str, decimals: Option<&Decimals>) -> Result<f64, Problem> {
        let number = match decimals {
            _ if self.codes.spells(text) => Ok(f64::NAN),
            Some(decimals) => decimals.read(text),
            None => text.parse().or_else(|_| cells::number(text.trim(), Mark::Open)),
        };
        number.or_else(|problem| if self.codes.has(text) { Ok(f64::NAN) } else { Err(problem) })
    }
}

pub(super) fn undictionaried(array: &ArrayRef) -> Result<ArrayRef> {
    match array.as_any_dictionary_opt() {
        Some(dictionary) => {
            arrow_select::take::take(dictionary.values(), dictionary.keys(), None).map_err(unreadable)
        }
        None => Ok(ArrayRef::clone(array)),
    }
}

/// What values of a type are in words, unless they are numbers.
pub(super) fn other_than_numbers(data_type: &DataType) -> Option<&'static str> {
    match data_type {
        DataType::Null | DataType::Boolean => None,
        DataType::List(inner) | DataType::LargeList(inner) | DataType::FixedSizeList(inner, _) => {
            other_than_numbers(inner.data_type())
        }
        DataType::Dictionary(_, values) => other_than_numbers(values),
        DataType::Struct(parts)
            if parts.iter().map(|part| part.name()).eq(["type", "size", "indices", "values"]) =>
        {
            None
        }
        DataType::Duration(_) | DataType::Interval(_) => Some("lengths of time"),
        other if other.is_numeric() => None,
        other if other.is_temporal() => Some("dates or times"),
        other if other.is_nested() => Some("structs or maps"),
        _ => Some("text"),
    }
}

/// An array of single numbers, with NaN for a null.
pub(in crate::io) fn doubles(array: &dyn Array, name: &str) -> Result<Vec<f64>> {
    macro_rules! widened {
        ($($Type:ident)+) => {
            match array.data_type() {
                $(own if *own == $Type::DATA_TYPE => {
                    Some(array.as_primitive::<$Type>().values().iter().map(|&value| value.as_()).collect())
                })+
                DataType::Boolean => Some(array.as_boolean().values().iter().map(f64::from).collect()),
                DataType::Null => Some(vec![f64::NAN; array.len()]),
                // By way of its digits, a decimal gives the double nearest to it.
                own if own.is_numeric() => scalar(array, None, Style::Label)
                    .map(|digits| (0..array.len()).map(|row| digits(row).parse().unwrap_or(f64::NAN)).collect()),
                _ => None,
            }
        };
    }
    let values: Option<Vec<f64>> = widened!(
        Float64Type Float32Type Float16Type Int64Type Int32Type Int16Type Int8Type UInt64Type UInt32Type UInt16Type UInt8Type
    );
    let mut values = values.ok_or_else(|| {
        let content = other_than_numbers(array.data_type()).unwrap_or("values of an unknown type");
        Error::input(format!("{name:?} holds {content}, but numbers are needed"))
    })?;
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        values
            .iter_mut()
            .zip(nulls)
            .filter(|(_, is_valid)| !is_valid)
            .for_each(|(value, _)| *value = f64::NAN);
    }
    Ok(values)
}

impl Column {
    fn parsed(&self, leniency: &Leniency<'_>) -> Result<Vec<f64>> {
        let decimals = self.decimals.as_deref();
        let read = |row: usize, text: &str| {
            let place = || format!("column {:?}", self.name());
            leniency.number(text, decimals).map_err(|problem| problem.error(text, &place()).at_row(row))
        };
        let mut values = vec![f64::NAN; self.array.len()];
        let wanted = values.iter_mut().enumerate().filter(|(row, _)| !leniency.skips(*row));
        if self.spelling == Spelling::Csv {
            let cells = self.array.as_string::<i32>();
            for (row, value) in wanted {
                let cell = cells.value(row);
                // Nearly all cells have nothing around their digits.
                *value = match cell.as_bytes() {
                    [b'0'..=b'9'] | [b'0'..=b'9' | b'-', .., b'0'..=b'9'] => read(row, cell)?,
                    _ => read(row, csv::trimmed(cell).trim_matches('"'))?,
                };
            }
        } else {
            let text = self.texts(Style::Label)?;
            for (row, value) in wanted {
                *value = read(row, &text(row))?;
            }
        }
        Ok(values)
    }

    /// Row after row, with these axes. A missing value is NaN.
    pub(in crate::io) fn numbers(&self, axes: &[usize], leniency: &Leniency<'_>) -> Result<Vec<f64>> {
        let mut values = if self.spelling != Spelling::Json && self.holds_text() && axes.is_empty() {
            self.parsed(leniency)?
        } else {
            Ragged::new(self, Some(axes.len()), leniency)?.dense(
                self.array.len(),
                axes,
                self.name(),
                leniency,
            )?
        };
        for &code in &leniency.codes.numbers {
            // A code such as -999.9 is another number in single precision.
            let codes = [code, if self.spelling == Spelling::Typed { f64::from(code as f32) } else { code }];
            values.iter_mut().filter(|value| codes.contains(value)).for_each(|value| *value = f64::NAN);
        }
        Ok(values)
    }

    /// Rows of several numbers in single precision or less, if they can be taken as they are stored.
    pub(in crate::io) fn singles(&self, axes: &[usize]) -> Option<Vec<f32>> {
        let mut array =
            Some(&self.array).filter(|_| !axes.is_empty() && self.field.extension_type_name().is_none())?;
        for &length in axes {
            let lists =
                array.as_fixed_size_list_opt().filter(|lists| lists.value_length() as usize == length)?;
            array = Some(lists.values()).filter(|values| lists.null_count() + values.null_count() == 0)?;
        }
        let halves = || {
            Some(array.as_primitive_opt::<Float16Type>()?.values().iter().map(|half| half.to_f32()).collect())
        };
        array.as_primitive_opt::<Float32Type>().map(|singles| singles.values().to_vec()).or_else(halves)
    }

    /// Lengths of time in seconds, whatever their unit, if that is what it holds.
    pub(in crate::io) fn seconds(&self) -> Option<Vec<f64>> {
        let DataType::Duration(unit) = self.array.data_type() else { return None };
        let counts = super::texts::counts(&self.array)?;
        let seconds = |row: usize| super::texts::duration(counts[row], *unit).as_secs_f64();
        Some(
            (0..counts.len())
                .map(|row| if self.array.is_null(row) { f64::NAN } else { seconds(row) })
                .collect(),
        )
    }
}
