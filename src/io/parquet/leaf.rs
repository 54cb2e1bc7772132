//! One leaf of a Parquet schema, decoded value by value. The crate's row interface would walk the
//! whole schema for each column, and knows no nanoseconds.

use std::ops::Range;
use std::sync::Arc;

use npyz::half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::record::Field;
use parquet::schema::types::ColumnDescriptor;

use crate::base::check;
use crate::{Error, Result, limits};

const BATCH: usize = 1 << 14;
const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// What a leaf's values stand for. Times have the nanoseconds in their unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Number,
    Unsigned,
    Decimal,
    Half,
    Boolean,
    Instant(i128),
    Clock(i128),
    Text,
    Uuid,
    /// Always null.
    Nothing,
}

impl Meaning {
    pub(super) fn of(leaf: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (leaf.logical_type_ref(), leaf.converted_type(), leaf.physical_type()) {
            (Some(LogicalType::Timestamp(time)), ..) => Self::Instant(nanoseconds(&time.unit)),
            (Some(LogicalType::Time(time)), ..) => Self::Clock(nanoseconds(&time.unit)),
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (Some(LogicalType::Unknown), ..) => Self::Nothing,
            (_, Old::DATE, _) => Self::Instant(DAY),
            (_, Old::TIMESTAMP_MILLIS, _) => Self::Instant(1_000_000),
            (_, Old::TIMESTAMP_MICROS, _) => Self::Instant(1_000),
            (_, Old::TIME_MILLIS, _) => Self::Clock(1_000_000),
            (_, Old::TIME_MICROS, _) => Self::Clock(1_000),
            (_, Old::DECIMAL, _) => Self::Decimal,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64, _) => Self::Unsigned,
            (.., Physical::INT96) => Self::Instant(1),
            (.., Physical::BOOLEAN) => Self::Boolean,
            (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Self::Text,
            _ => Self::Number,
        }
    }

    /// What it is in words, unless it can be read as numbers.
    pub(super) fn other_than_numbers(self) -> Option<&'static str> {
        match self {
            Self::Instant(_) | Self::Clock(_) => Some("dates or times"),
            Self::Text | Self::Uuid => Some("text"),
            _ => None,
        }
    }
}

pub(super) enum Cell {
    Null,
    Double(f64),
    Single(f32),
    Whole(i128),
    Boolean(bool),
    Text(String),
}

fn clock(nanoseconds: i128) -> String {
    let (seconds, fraction) = (nanoseconds / SECOND, format!(".{:09}", nanoseconds % SECOND));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn instant(nanoseconds: i128) -> String {
    let (days, time) = (nanoseconds.div_euclid(DAY), nanoseconds.rem_euclid(DAY));
    // The crate's calendar ends at about ±260,000 years.
    let date =
        if days.abs() < 90_000_000 { Field::Date(days as i32).to_string() } else { format!("day {days}") };
    if time == 0 { date } else { format!("{date} {}", clock(time)) }
}

impl Cell {
    fn whole(value: i128, meaning: Meaning) -> Self {
        match meaning {
            Meaning::Instant(unit) => Self::Text(instant(value * unit)),
            Meaning::Clock(unit) => Self::Text(clock(value * unit)),
            _ => Self::Whole(value),
        }
    }

    fn decimal(field: Field) -> Self {
        Self::Text(field.to_string().trim_end_matches('.').into())
    }

    fn bytes(bytes: &[u8], meaning: Meaning) -> Self {
        let hex = |part: &[u8]| part.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        match (meaning, bytes, str::from_utf8(bytes)) {
            (Meaning::Half, &[low, high], _) => Self::Single(f16::from_le_bytes([low, high]).to_f32()),
            (Meaning::Uuid, ..) if bytes.len() == 16 => {
                Self::Text([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"))
            }
            (.., Ok(text)) => Self::Text(text.into()),
            _ => Self::Text(format!("0x{}", hex(bytes))),
        }
    }

    /// Only for a leaf of numbers, whose only texts are decimals.
    pub(super) fn number(self) -> f64 {
        match self {
            Self::Null => f64::NAN,
            Self::Double(value) => value,
            Self::Single(value) => value.into(),
            Self::Whole(value) => value as f64,
            Self::Boolean(value) => value.into(),
            Self::Text(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    pub(super) fn text(self) -> String {
        match self {
            Self::Double(value) if !value.is_nan() => value.to_string(),
            Self::Single(value) if !value.is_nan() => value.to_string(),
            Self::Whole(value) => value.to_string(),
            Self::Boolean(value) => value.to_string(),
            Self::Text(text) => text,
            _ => String::new(),
        }
    }
}

/// A leaf's values, with nulls in their places.
pub(super) struct Leaf<T> {
    pub(super) values: Vec<T>,
    /// For lists, where each row ends among the values. A null list has none.
    pub(super) ends: Vec<usize>,
    /// For lists of lists, the length that all inner lists share, if they do.
    pub(super) inner: Option<usize>,
}

struct Decoder<'d, T> {
    descriptor: &'d ColumnDescriptor,
    convert: fn(Cell) -> T,
    leaf: &'d mut Leaf<T>,
    /// Where each inner list starts among the values.
    starts: &'d mut Vec<usize>,
}

pub(super) fn undecodable(name: &str) -> Error {
    Error::input(format!("the file is damaged: a page of {name:?} fails its checksum or cannot be decoded"))
}

impl<T> Decoder<'_, T> {
    /// Reads one row group, and returns the number of its rows.
    fn run<D: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<D>,
        cell: impl Fn(D::T) -> Cell,
    ) -> Result<usize> {
        let descriptor = self.descriptor;
        let (mut definitions, mut repetitions, mut values, mut rows) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        loop {
            definitions.clear();
            repetitions.clear();
            let (records, _, levels) = reader
                .read_records(BATCH, Some(&mut definitions), Some(&mut repetitions), &mut values)
                .map_err(|_| undecodable(&descriptor.path().parts()[0]))?;
            if levels == 0 {
                return Ok(rows + records);
            }
            rows += records;
            check::at_most("the number of values", self.leaf.values.len() + levels, limits::VALUES)?;
            if descriptor.max_rep_level() == 0 && values.len() == levels {
                self.leaf.values.extend(values.drain(..).map(|value| (self.convert)(cell(value))));
                continue;
            }
            let mut values = values.drain(..);
            for level in 0..levels {
                let definition = definitions.get(level).copied().unwrap_or(0);
                let repetition = repetitions.get(level).copied();
                if repetition == Some(0) {
                    self.leaf.ends.push(self.leaf.values.len());
                }
                // Below this level it is the list that is null or empty, and not an element.
                if definition < descriptor.repeated_ancestor_def_level() {
                    continue;
                }
                if descriptor.max_rep_level() == 2 && repetition < Some(2) {
                    self.starts.push(self.leaf.values.len());
                }
                let value = if definition == descriptor.max_def_level() { values.next() } else { None };
                self.leaf.values.push((self.convert)(value.map_or(Cell::Null, &cell)));
                self.leaf.ends.last_mut().into_iter().for_each(|end| *end += 1);
            }
        }
    }
}

/// Opens the pages of a column in a row group, which has so many rows.
pub(super) type Pages<'p> = &'p dyn Fn(&ColumnChunkMetaData, usize) -> Option<Box<dyn PageReader>>;

/// Reads the leaf at this position from some row groups.
pub(super) fn read<T>(
    pages: Pages<'_>,
    (metadata, groups): (&ParquetMetaData, Range<usize>),
    position: usize,
    convert: fn(Cell) -> T,
) -> Result<Leaf<T>> {
    let descriptor = metadata.file_metadata().schema_descr().column(position);
    let (meaning, damaged) = (Meaning::of(&descriptor), || undecodable(&descriptor.path().parts()[0]));
    let (mut leaf, mut starts) = (Leaf { values: Vec::new(), ends: Vec::new(), inner: None }, Vec::new());
    let mut decoder = Decoder { descriptor: &descriptor, convert, leaf: &mut leaf, starts: &mut starts };
    let binary = |value: ByteArray| match meaning {
        Meaning::Decimal => Field::convert_byte_array(&descriptor, value).map_or(Cell::Null, Cell::decimal),
        _ => Cell::bytes(value.data(), meaning),
    };
    for group in metadata.row_groups()[groups].iter().filter(|group| group.num_rows() > 0) {
        let rows = group.num_rows() as usize;
        let pages = pages(group.column(position), rows).ok_or_else(damaged)?;
        let found = match get_column_reader(Arc::clone(&descriptor), pages) {
            ColumnReader::BoolColumnReader(reader) => decoder.run(reader, Cell::Boolean),
            ColumnReader::FloatColumnReader(reader) => decoder.run(reader, Cell::Single),
            ColumnReader::DoubleColumnReader(reader) => decoder.run(reader, Cell::Double),
            ColumnReader::Int32ColumnReader(reader) => decoder.run(reader, |value| match meaning {
                Meaning::Decimal => Cell::decimal(Field::convert_int32(&descriptor, value)),
                Meaning::Unsigned => Cell::Whole(value.cast_unsigned().into()),
                _ => Cell::whole(value.into(), meaning),
            }),
            ColumnReader::Int64ColumnReader(reader) => decoder.run(reader, |value| match meaning {
                Meaning::Decimal => Cell::decimal(Field::convert_int64(&descriptor, value)),
                Meaning::Unsigned => Cell::Whole(value.cast_unsigned().into()),
                _ => Cell::whole(value.into(), meaning),
            }),
            ColumnReader::Int96ColumnReader(reader) => decoder.run(reader, |value| {
                let within_second = i128::from(value.data()[0]) + (i128::from(value.data()[1]) << 32);
                Cell::whole(i128::from(value.to_seconds()) * SECOND + within_second % SECOND, meaning)
            }),
            ColumnReader::ByteArrayColumnReader(reader) => decoder.run(reader, binary),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                decoder.run(reader, |value| binary(value.into()))
            }
        }?;
        if found != rows {
            return Err(damaged());
        }
    }
    starts.push(leaf.values.len());
    let mut lengths = starts.windows(2).map(|pair| pair[1] - pair[0]);
    leaf.inner = lengths.next().filter(|&first| lengths.all(|length| length == first));
    Ok(leaf)
}

impl<T> Leaf<T> {
    pub(super) fn row(&self, row: usize) -> &[T] {
        &self.values[row.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[row]]
    }
}
