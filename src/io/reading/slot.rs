//! One part of an input: which columns give it, and how their cells become its values.

use std::collections::HashMap;

use arrow_array::cast::AsArray;

use crate::base::check;
use crate::input::Targets;
use crate::input::array::Array;
use crate::io::cells::{Codes, boolean};
use crate::io::fault::out_of_memory;
use crate::io::format::{Role, Spelling};
use crate::io::table::Style;
use crate::io::table::{Batch, Column, EXACT, Kind, Leniency, Table, fixed_axes, key};
use crate::options::Config;
use crate::{Error, Result, limits};
use serde_json::Value as Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Part {
    Outcomes,
    Parameter(&'static str),
    Weights,
    Clusters,
    Times,
    /// By the option that names it.
    Mark(&'static str),
    Levels,
    Keys,
    Models,
    Ids,
    Subgroups,
    Feature,
    TopLabels,
}

#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Numbers,
    /// Lengths of time.
    Seconds,
    /// Class labels. Each of these names, or its last word, may be one though it reads as missing.
    Classes(Vec<String>),
    /// As they are spelled. These words are no missing values.
    Labels(&'static [&'static str]),
    /// Labels that meet those of other rows and files, each in its one [form](key). Those of several columns are joined.
    Keys,
    /// Labels exactly as they are, spaces and all, in columns or in lists. Those of a row are joined by [`BETWEEN_TOKENS`].
    Tokens,
}

/// No token holds it, since it is no character of any script.
pub(super) const BETWEEN_TOKENS: char = '\u{ffff}';

/// The words for a missing value that may well be names: of a country, a region or a treatment.
pub(super) const NAMES: &[&str] = &["none", "na"];

/// A column of a slot.
#[derive(Clone)]
pub(in crate::io) struct Field {
    pub(in crate::io) column: usize,
    /// Of one row, once they are known. A single number has none.
    pub(in crate::io) axes: Option<Vec<usize>>,
    /// Whether it holds words, among which 1.0 is not 1, and NA is a name.
    is_text: bool,
}

impl Field {
    pub(in crate::io) fn axes(&self) -> &[usize] {
        self.axes.as_deref().unwrap_or_default()
    }

    pub(in crate::io) fn width(&self) -> usize {
        self.axes().iter().fold(1, |width, &length| width.saturating_mul(length))
    }
}

#[derive(Clone)]
pub(in crate::io) struct Slot {
    pub(in crate::io) part: Part,
    pub(super) role: Role,
    pub(in crate::io) fields: Vec<Field>,
    pub(super) form: Form,
}

/// A slot's values in some rows. An empty label is missing, and so is NaN.
#[derive(Clone)]
pub(super) enum Values {
    Doubles(Vec<f64>),
    Singles(Vec<f32>),
    Labels(Vec<String>),
}

fn extend<T>(all: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>) -> Result<()> {
    check::at_most("the number of values", all.len() + more.len(), limits::VALUES)?;
    all.try_reserve(more.len())
        .or_else(|_| all.try_reserve_exact(more.len()))
        .map_err(|_| out_of_memory())?;
    all.extend(more);
    Ok(())
}

impl Values {
    pub(super) fn doubles(self) -> Vec<f64> {
        match self {
            Self::Doubles(values) => values,
            Self::Singles(values) => values.into_iter().map(f64::from).collect(),
            Self::Labels(_) => Vec::new(),
        }
    }

    pub(super) fn labels(self) -> Vec<String> {
        let spell = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
        match self {
            Self::Labels(labels) => labels,
            numbers => numbers.doubles().into_iter().map(spell).collect(),
        }
    }

    /// Batches may differ in how they hold their values, though not in what those are.
    pub(super) fn append(&mut self, more: Self) -> Result<()> {
        match (&mut *self, more) {
            (Self::Singles(all), Self::Singles(more)) => extend(all, more.into_iter()),
            (Self::Labels(all), more) => extend(all, more.labels().into_iter()),
            (_, more @ Self::Labels(_)) => {
                *self = Self::Labels(std::mem::replace(self, Self::Labels(Vec::new())).labels());
                self.append(more)
            }
            (Self::Doubles(all), more) => extend(all, more.doubles().into_iter()),
            (_, more) => {
                *self = Self::Doubles(std::mem::replace(self, Self::Labels(Vec::new())).doubles());
                self.append(more)
            }
        }
    }
}

/// The labels as numbers, if each is spelled as a program spells a small whole number. That spares a text for each row.
fn class_numbers(column: &Column, codes: &Codes) -> Option<Vec<f64>> {
    let cells = column
        .array
        .as_string_opt::<i32>()
        .filter(|_| matches!(column.spelling, Spelling::Csv | Spelling::Json))?;
    let number = |cell: Option<&str>| match cell?.as_bytes() {
        &[digit @ b'0'..=b'9'] => Some(f64::from(digit - b'0')),
        [b'1'..=b'9', ..] => cell?.parse::<u32>().ok().map(f64::from),
        _ => None,
    };
    let numbers = || Vec::from_iter(cells.iter().map(|cell| number(cell).unwrap_or(f64::NAN)));
    let may_be = codes.is_empty() && cells.iter().take(1).all(|cell| number(cell).is_some());
    may_be.then(numbers).filter(|all| !all.iter().any(|number| number.is_nan()))
}

fn tokens(columns: &[&Column], rows: usize) -> Result<Vec<String>> {
    let mut all = vec![Vec::<String>::new(); rows];
    for column in columns {
        let text = column.texts(Style::Exact)?;
        for (row, own) in all.iter_mut().enumerate() {
            let cell = text(row);
            let list = (column.may_hold_lists() && !column.is_text_at(row))
                .then(|| serde_json::from_str(&cell).ok());
            let spelled = |value: Json| match value {
                Json::String(text) => text,
                Json::Null => String::new(),
                other => other.to_string(),
            };
            match list.flatten() {
                Some(Json::Array(values)) => own.extend(values.into_iter().map(spelled)),
                _ => own.push(cell.into()),
            }
        }
    }
    Ok(all.iter().map(|own| own.join(&BETWEEN_TOKENS.to_string())).collect())
}

fn is_among(words: &[&str], label: &str) -> bool {
    words.iter().any(|word| label.eq_ignore_ascii_case(word))
}

impl Slot {
    pub(super) fn new(
        part: Part,
        role: Role,
        table: &Table,
        columns: &[usize],
        form: Form,
        options: &Config,
    ) -> Result<Self> {
        let has_words = matches!(form, Form::Keys | Form::Labels(_));
        let kinds =
            if has_words { table.kinds(columns, options)? } else { vec![Kind::Numbers; columns.len()] };
        let field = |(&column, kind): (&usize, Kind)| {
            let is_scalar = has_words || form == Form::Tokens || table.is_all_delimited();
            let axes = if is_scalar {
                Some(Vec::new())
            } else {
                table.field(column).and_then(|field| fixed_axes(&field))
            };
            Field { column, axes, is_text: kind == Kind::Text }
        };
        Ok(Self { part, role, fields: columns.iter().zip(kinds).map(field).collect(), form })
    }

    pub(in crate::io) fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        self.fields.iter().map(|field| field.column)
    }

    pub(in crate::io) fn width(&self) -> usize {
        self.fields.iter().map(Field::width).fold(0, usize::saturating_add)
    }

    /// The axes of a row. Columns are joined along the first.
    pub(super) fn shape(&self, names: &[String]) -> Result<Vec<usize>> {
        let inner = |field: &Field| {
            field.axes().iter().skip(1).copied().filter(|&axis| axis != 1).collect::<Vec<_>>()
        };
        let first = &self.fields[0];
        if let Some(other) = self.fields.iter().find(|field| inner(field) != inner(first)) {
            return Err(Error::input(format!(
                "{:?} and {:?} have different shapes",
                names[first.column], names[other.column]
            )));
        }
        let length = self.fields.iter().map(|field| field.axes().first().unwrap_or(&1)).sum();
        Ok(std::iter::once(length).chain(first.axes().iter().skip(1).copied()).collect())
    }

    fn numbers(&self, columns: &[&Column], rows: usize, leniency: &Leniency<'_>) -> Result<Vec<f64>> {
        if let ([column], [field]) = (columns, &self.fields[..]) {
            return column.numbers(field.axes(), leniency);
        }
        // The first bad cell is the one to name, whichever column has it.
        let mut fault = None::<Error>;
        let width = self.width();
        let mut all = vec![0.0; rows * width];
        let mut start = 0;
        for (column, field) in columns.iter().zip(&self.fields) {
            match (column.numbers(field.axes(), leniency), field.width()) {
                (Ok(own), 1) => {
                    all.iter_mut().skip(start).step_by(width).zip(own).for_each(|(to, value)| *to = value)
                }
                (Ok(own), length) => {
                    all.chunks_mut(width)
                        .zip(own.chunks(length))
                        .for_each(|(to, row)| to[start..][..length].copy_from_slice(row));
                }
                (Err(error), _) => fault = fault.into_iter().chain([error]).min_by_key(Error::row),
            }
            start += field.width();
        }
        fault.map_or(Ok(all), Err)
    }

    fn classes(&self, column: &Column, names: &[String], leniency: &Leniency<'_>) -> Result<Values> {
        let axes = self.fields[0].axes();
        if column.has_numeric_type() || !axes.is_empty() {
            let numbers = column.numbers(axes, leniency)?;
            if !axes.is_empty()
                || !column.array.data_type().is_integer()
                || !numbers.iter().any(|value| value.abs() >= EXACT)
            {
                return Ok(Values::Doubles(numbers));
            }
        }
        if let Some(numbers) = class_numbers(column, &leniency.codes) {
            return Ok(Values::Doubles(numbers));
        }
        let is_whole_word = |prefix: &str| !prefix.ends_with(char::is_alphanumeric);
        let is_class = |label: &str| {
            names.iter().any(|name| {
                name.to_lowercase().strip_suffix(&label.to_lowercase()).is_some_and(is_whole_word)
            })
        };
        column.labels(&is_class, &leniency.codes).map(Values::Labels)
    }

    /// A key with a missing part is missing, unless it only tells forecasts apart.
    fn keys(&self, columns: &[&Column], codes: &Codes) -> Result<Vec<String>> {
        let mut each = columns.iter().zip(&self.fields).map(|(column, field)| {
            let labels = column.labels(&|label| field.is_text && is_among(NAMES, label), codes)?;
            Ok::<Vec<String>, Error>(labels.iter().map(|label| key(label, field.is_text)).collect())
        });
        // Quotes keep "a, b" with "c" apart from "a" with "b, c".
        let part = |label: &str| if label.contains([',', '"']) { format!("{label:?}") } else { label.into() };
        let first = each.next().unwrap_or(Ok(Vec::new()))?;
        let first = if columns.len() > 1 { first.iter().map(|label| part(label)).collect() } else { first };
        each.try_fold(first, |keys, labels| {
            let join = |(key, label): (String, String)| match key.is_empty() && label.is_empty() {
                true => key,
                false => format!("{key}, {}", part(&label)),
            };
            Ok(keys.into_iter().zip(labels?).map(join).collect())
        })
    }

    /// Errors count the batch's rows. `names` are those of its table.
    pub(super) fn read(
        &self,
        batch: &Batch,
        names: &[String],
        leniency: &Leniency<'_>,
        keeps_singles: bool,
    ) -> Result<Values> {
        let columns: Vec<&Column> =
            self.columns().map(|column| batch.column(column, names)).collect::<Result<_>>()?;
        let first = columns[0];
        let codes = &leniency.codes;
        let may_keep = keeps_singles
            && matches!(self.part, Part::Parameter(_))
            && columns.len() == 1
            && codes.is_empty();
        if let Some(singles) = may_keep.then(|| first.singles(self.fields[0].axes())).flatten() {
            return Ok(Values::Singles(singles));
        }
        Ok(match &self.form {
            Form::Numbers => Values::Doubles(self.numbers(&columns, batch.rows, leniency)?),
            Form::Seconds => {
                Values::Doubles(first.seconds().map_or_else(|| first.numbers(&[], leniency), Ok)?)
            }
            Form::Classes(names) => self.classes(first, names, leniency)?,
            Form::Labels(words) => Values::Labels(first.labels(&|label| is_among(words, label), codes)?),
            Form::Keys => Values::Labels(self.keys(&columns, codes)?),
            Form::Tokens => Values::Labels(tokens(&columns, batch.rows)?),
        })
    }

    pub(super) fn array(&self, values: Values, table: &Table) -> Result<Array<'static>> {
        let shape = self.shape(&table.names)?;
        let array = match values {
            Values::Singles(values) => Array::single(values, &shape)?,
            values => Array::shaped(values.doubles(), &shape)?,
        };
        if table.has_names && array.width() == self.fields.len() {
            return array.named(self.columns().map(|column| &table.names[column]));
        }
        Ok(array)
    }

    pub(super) fn targets(&self, values: Values, table: &Table) -> Result<Targets<'static>> {
        match values {
            Values::Labels(labels) => {
                Ok(Targets::Labels(labels, format!("column {:?}", table.names[self.fields[0].column])))
            }
            numbers => self.array(numbers, table).map(Targets::Numbers),
        }
    }

    /// Gives labels that are one, as 1 and 1.0 or a moment in two zones, the spelling of the first.
    pub(super) fn groups(&self, values: Values) -> Vec<String> {
        let mut labels = values.labels();
        let mut firsts = HashMap::<String, usize>::new();
        let mut known = HashMap::<&str, usize>::new();
        // Beside words, numbers are codes, as they are to a condition.
        let is_word = |label: &String| label.starts_with(char::is_alphabetic) && boolean(label).is_none();
        let is_text = self.fields[0].is_text || labels.iter().any(is_word);
        let mut first_of = |label: &str, row: usize| *firsts.entry(key(label, is_text)).or_insert(row);
        let firsts = labels
            .iter()
            .enumerate()
            .map(|(row, label)| (row, *known.entry(label).or_insert_with(|| first_of(label, row))));
        let changes: Vec<(usize, usize)> =
            firsts.filter(|&(row, first)| labels[row] != labels[first]).collect();
        changes.into_iter().for_each(|(row, first)| labels[row] = labels[first].clone());
        labels
    }
}
