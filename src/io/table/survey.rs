//! What a column holds. That is settled once for a whole table, from no more rows than it takes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::numbers::other_than_numbers;
use super::ragged::depth;
use super::texts::from_json;
use super::{Blanks, Column, EXACT, Style, Table};
use crate::Result;
use crate::io::cells::{self, Codes, Mark, is_missing, is_number};
use crate::io::format::{Spelling, csv};
use crate::options::Config;

/// The cells from which a column's kind is judged.
const SAMPLE: usize = 60;

/// What a column holds, judged by its type or its first cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Kind {
    Numbers,
    /// Also dates, times and identifiers.
    Text,
    /// Booleans, or nothing at all.
    Other,
}

fn kind_of(data_type: &DataType) -> Kind {
    match data_type {
        DataType::Null | DataType::Boolean => Kind::Other,
        other if other_than_numbers(other).is_some() => Kind::Text,
        _ => Kind::Numbers,
    }
}

/// What a cell of text looks like.
pub(in crate::io) enum Cell<'c> {
    Missing,
    Boolean(bool),
    Number(Cow<'c, str>),
    /// A JSON array of numbers, with its depth.
    List(usize),
    Word,
}

impl<'c> Cell<'c> {
    fn of_text(text: Cow<'c, str>) -> Self {
        match cells::boolean(&text) {
            Some(truth) => Self::Boolean(truth),
            None if is_number(&text) => Self::Number(text),
            None if is_missing(&text) => Self::Missing,
            None => Self::Word,
        }
    }

    fn of_json(text: Cow<'c, str>) -> Self {
        let is_of_numbers = || !["\"", "{", "true", "false"].iter().any(|other| text.contains(other));
        match text.as_bytes().first() {
            Some(b'[') if is_of_numbers() => Self::List(depth(&text)),
            Some(b'[' | b'{' | b'"') => Self::Word,
            _ => Self::of_text(text),
        }
    }
}

impl Column {
    /// A JSON column does if its first value is one.
    pub(in crate::io) fn may_hold_lists(&self) -> bool {
        match self.spelling {
            Spelling::Json => self
                .array
                .as_string::<i32>()
                .iter()
                .flatten()
                .find(|cell| !is_missing(cell))
                .is_none_or(|cell| depth(cell) > 0),
            _ => self.array.data_type().is_nested(),
        }
    }

    /// Whether its format says that it holds numbers, or truth values.
    pub(in crate::io) fn has_numeric_type(&self) -> bool {
        self.spelling == Spelling::Typed && kind_of(self.array.data_type()) != Kind::Text
    }

    /// A column with a type is seen as JSON would spell it.
    pub(in crate::io) fn cells<'c>(&'c self) -> Result<Box<dyn Fn(usize) -> Cell<'c> + 'c>> {
        Ok(match self.spelling {
            Spelling::Typed => {
                let json = self.json()?;
                Box::new(move |row| Cell::of_json(json(row)))
            }
            Spelling::Json => Box::new(|row| Cell::of_json(self.array.as_string::<i32>().value(row).into())),
            Spelling::Csv | Spelling::Plain => {
                let text = self.texts(Style::Label)?;
                Box::new(move |row| Cell::of_text(text(row)))
            }
        })
    }
}

/// The first cells of a column that hold something.
#[derive(Clone, Copy, Default)]
struct Sample {
    numbers: usize,
    words: usize,
    booleans: usize,
}

impl Sample {
    fn room(self) -> usize {
        SAMPLE - self.numbers - self.words - self.booleans
    }

    fn add(&mut self, column: &Column, codes: &Codes) -> Result<()> {
        if column.spelling == Spelling::Typed {
            let present = self.room().min(column.array.len() - column.array.logical_null_count());
            *match kind_of(column.array.data_type()) {
                Kind::Numbers => &mut self.numbers,
                Kind::Text => &mut self.words,
                Kind::Other => &mut self.booleans,
            } += present;
            return Ok(());
        }
        let cell = column.cells()?;
        let written = column.array.as_string::<i32>();
        let text = if column.spelling == Spelling::Json { from_json } else { csv::trimmed };
        for row in (0..written.len()).filter(|&row| !codes.has(&text(written.value(row)))) {
            match cell(row) {
                _ if self.room() == 0 => break,
                Cell::Missing => {}
                Cell::Boolean(_) => self.booleans += 1,
                Cell::Number(_) | Cell::List(_) => self.numbers += 1,
                Cell::Word => self.words += 1,
            }
        }
        Ok(())
    }

    /// By majority, so that a column with one bad cell is reported and not passed over.
    fn kind(self) -> Kind {
        match self {
            Self { numbers: 1.., .. } if self.numbers >= self.words + self.booleans => Kind::Numbers,
            Self { numbers: 0, words: 1.., booleans: 0 } => Kind::Text,
            _ => Kind::Other,
        }
    }
}

/// How all cells of a column are spelled.
#[derive(Clone, Default)]
pub(in crate::io) struct Profile {
    pub(in crate::io) has_words: bool,
    has_booleans: bool,
    /// How deeply its lists are nested.
    depths: BTreeSet<usize>,
    /// The first of the different numbers.
    numbers: BTreeSet<String>,
    has_fraction: bool,
    /// Some number has more to it than a double or a whole number keeps.
    has_ornament: bool,
    /// A whole number that a double cannot hold.
    has_large: bool,
    /// Whether zeros fill up the front or the end of some number, and the lengths that those parts have.
    padding: [(bool, BTreeSet<usize>); 2],
}

impl Profile {
    /// With more different numbers than this, a column is one of measurements, and a word in it is a fault.
    const CODES: usize = 100;

    fn add_number(&mut self, text: &str, mark: Mark) {
        /// A double's shortest spelling has no more.
        const DIGITS: usize = 17;
        if self.numbers.len() <= Self::CODES && !self.numbers.contains(text) {
            self.numbers.insert(text.into());
        }
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let (whole, fraction) =
            unsigned.split_once(if mark == Mark::Comma { ',' } else { '.' }).unwrap_or((unsigned, ""));
        if !is_digits(whole) || !is_digits(fraction) {
            // A power of ten is a number's spelling, unless it is as short as the code 1E5.
            let is_power =
                text.contains("e-") || text.contains("e+") || text.contains("E-") || text.contains("E+");
            let is_plain = text.replace(',', ".").parse::<f64>().is_ok_and(|value| {
                !text.starts_with('+') && (is_power || value.is_infinite() || !fraction.is_empty())
            });
            self.has_fraction = true;
            self.has_ornament |= !is_plain;
            return;
        }
        let pads_front = whole.len() > 1 && whole.starts_with('0');
        let pads_end = fraction.ends_with('0') && fraction != "0";
        self.padding[0].0 |= pads_front;
        self.padding[0].1.insert(whole.len());
        self.padding[1].0 |= pads_end && fraction.contains(|digit| digit != '0');
        self.padding[1].1.insert(fraction.len());
        let is_whole = unsigned == whole;
        let digits = whole.bytes().chain(fraction.bytes()).skip_while(|&digit| digit == b'0').count();
        let is_too_long = if is_whole { text.parse::<i64>().is_err() } else { digits > DIGITS };
        self.has_fraction |= !is_whole || text == "-0";
        self.has_large |= is_whole && whole.parse().is_ok_and(|value: f64| value >= EXACT);
        self.has_ornament |= pads_front || pads_end || is_too_long;
    }

    fn add(&mut self, column: &Column, codes: &Codes) -> Result<()> {
        let cell = column.cells()?;
        let text = column.texts(Style::Exact)?;
        for row in 0..column.array.len() {
            match cell(row) {
                Cell::Missing => {}
                Cell::Boolean(_) => self.has_booleans = true,
                Cell::List(depth) => {
                    // A double would lose digits of a long identifier.
                    let is_long = |part: &str| {
                        part.len() > f64::DIGITS as usize && part.bytes().all(|byte| byte.is_ascii_digit())
                    };
                    self.has_words |= text(row).split(['[', ']', ',', ' ', '-']).any(is_long);
                    self.has_fraction |= text(row).contains(['.', 'e', 'E', 'I', 'N']);
                    self.depths.insert(depth);
                }
                Cell::Number(number) if !codes.has(&number) => self.add_number(&number, column.mark()),
                Cell::Number(_) => {}
                Cell::Word => self.has_words |= !codes.has(&text(row)),
            }
        }
        Ok(())
    }

    /// Whether its cells are told apart by their spelling, as 1.1 and 1.10, or 7 and 007. Zeros that only make all numbers
    /// equally long are no sign of that.
    pub(in crate::io) fn is_of_codes(&self) -> bool {
        self.has_words || self.padding.iter().any(|(is_padded, lengths)| *is_padded && lengths.len() > 1)
    }

    pub(in crate::io) fn has_many_numbers(&self) -> bool {
        self.numbers.len() > Self::CODES
    }

    /// The type that loses nothing of any cell.
    pub(in crate::io) fn storage(&self) -> DataType {
        match (self.has_words, self.has_booleans, !self.numbers.is_empty(), self.depths.first()) {
            (false, true, false, None) => DataType::Boolean,
            (false, false, false, Some(&depth)) if self.depths.len() == 1 => {
                let leaf = if self.has_fraction { DataType::Float64 } else { DataType::Int64 };
                (0..depth).fold(leaf, |inner, _| DataType::new_list(inner, true))
            }
            (false, false, true, None) if !self.has_ornament && !self.has_fraction => DataType::Int64,
            (false, false, true, None) if !self.has_ornament && !self.has_large => DataType::Float64,
            _ => DataType::Utf8,
        }
    }
}

impl Table {
    fn kind_by_type(&self, column: usize) -> Option<Kind> {
        let field = self.field(column)?;
        // A column of numbers that are all null holds nothing.
        Some(kind_of(field.data_type())).filter(|&kind| kind != Kind::Numbers || !field.is_nullable())
    }

    pub(in crate::io) fn kinds(&self, columns: &[usize], options: &Config) -> Result<Vec<Kind>> {
        let codes = Codes::new(options);
        let mut kinds: Vec<Option<Kind>> = columns.iter().map(|&column| self.kind_by_type(column)).collect();
        // The first batch settles most columns, and only the others are followed further.
        for most in [1, usize::MAX] {
            let open: Vec<usize> = (0..columns.len()).filter(|&k| kinds[k].is_none()).collect();
            let mut samples = vec![Sample::default(); open.len()];
            let mut batches = self
                .batches_of(
                    self.glance_size(),
                    &open.iter().map(|&k| columns[k]).collect::<Vec<_>>(),
                    Blanks::Inner,
                )
                .take(most);
            while samples.iter().any(|sample| sample.room() > 0)
                && let Some(batch) = batches.next().transpose()?
            {
                for (sample, &k) in samples.iter_mut().zip(&open) {
                    batch.columns[columns[k]].iter().try_for_each(|column| sample.add(column, &codes))?;
                }
            }
            for (sample, k) in samples.into_iter().zip(open) {
                kinds[k] = (sample.room() == 0 || most > 1).then(|| sample.kind());
            }
        }
        Ok(kinds.into_iter().flatten().collect())
    }

    pub(in crate::io) fn kind(&self, column: usize, options: &Config) -> Result<Kind> {
        Ok(self.kinds(&[column], options)?[0])
    }

    /// Reads all rows. Cells that are among the `codes` do not count.
    pub(in crate::io) fn profiles(&self, columns: &[usize], codes: &Codes) -> Result<Vec<Profile>> {
        let mut profiles = vec![Profile::default(); columns.len()];
        for batch in
            self.batches(columns, Blanks::Inner).take(if columns.is_empty() { 0 } else { usize::MAX })
        {
            let batch = batch?;
            let open = profiles
                .iter_mut()
                .zip(columns)
                .filter(|(profile, _)| !profile.has_words || !profile.has_many_numbers());
            for (profile, &column) in open {
                batch.columns[column].iter().try_for_each(|cells| profile.add(cells, codes))?;
            }
        }
        Ok(profiles)
    }
}
