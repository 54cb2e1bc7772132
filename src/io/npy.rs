//! NumPy's `.npy` and `.npz`.

use std::io::{BufReader, Read};

use jiff::{Span, civil};
use npyz::half::f16;
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TimeUnits, TypeChar, TypeStr};
use num_traits::AsPrimitive;
use zip::ZipArchive;
use zip::result::ZipError;

use super::records::{SAMPLE, commonest};
use super::table::{Columns, Kind, Numbers, Request, Table};
use super::{Source, broken, damaged, unreadable};
use crate::base::check;
use crate::{Error, ErrorKind, Result, limits};

/// Bytes per read; they stay in cache until they are converted.
const CHUNK: usize = 1 << 17;
/// The name of the array of an `.npy` file.
pub(super) const ONLY: &str = "the array";

pub(super) fn element_type(header: &NpyHeader) -> Result<TypeStr> {
    match header.dtype() {
        _ if header.uses_pickled_array() => {
            Err(Error::input("the array holds pickled Python objects, which are never loaded")
                .with_hint("save it with .astype(float), or labels with .astype(str)"))
        }
        DType::Plain(element) => Ok(element),
        _ => Err(Error::input("the array has a structured type")
            .with_hint("save each field as an array of its own, with numpy.savez")),
    }
}

fn kind(header: &NpyHeader) -> Kind {
    match element_type(header).map(|element| element.type_char()) {
        Ok(TypeChar::Float | TypeChar::Int | TypeChar::Uint | TypeChar::Bool)
            if !header.shape().is_empty() =>
        {
            Kind::Numbers
        }
        Ok(TypeChar::UnicodeStr | TypeChar::ByteStr) => Kind::Text,
        _ => Kind::Other,
    }
}

/// An array that cannot be read counts as numbers, so that its own error is shown.
pub(super) fn kind_in(header: Option<&NpyHeader>, is_archived: bool) -> Kind {
    match header {
        Some(header) if is_archived && !header.uses_pickled_array() || kind(header) == Kind::Text => {
            kind(header)
        }
        _ => Kind::Numbers,
    }
}

/// What an element is read as.
pub(super) trait Element: Clone {
    fn from_number(number: impl AsPrimitive<f64> + ToString) -> Self;
    fn from_text(text: String) -> Option<Self>;
}

impl Element for f64 {
    fn from_number(number: impl AsPrimitive<f64> + ToString) -> Self {
        number.as_()
    }

    fn from_text(_: String) -> Option<Self> {
        None
    }
}

/// Only for arrays that have no more digits.
impl Element for f32 {
    fn from_number(number: impl AsPrimitive<f64> + ToString) -> Self {
        number.as_() as Self
    }

    fn from_text(_: String) -> Option<Self> {
        None
    }
}

/// Keeps every digit of a 64-bit identifier.
impl Element for String {
    fn from_number(number: impl AsPrimitive<f64> + ToString) -> Self {
        if number.as_().is_nan() { Self::new() } else { number.to_string() }
    }

    fn from_text(text: String) -> Option<Self> {
        Some(text)
    }
}

fn elements<const N: usize, T: AsPrimitive<f64> + ToString, E: Element>(
    mut reader: impl Read,
    count: usize,
    swap: bool,
    decode: impl Fn([u8; N]) -> T,
) -> Result<Vec<E>> {
    let (mut values, mut buffer) = (Vec::new(), vec![[0; N]; (CHUNK / N).min(count)]);
    values.try_reserve_exact(count).map_err(|_| Error::input("the array does not fit in memory"))?;
    while values.len() < count {
        let chunk = &mut buffer[..(count - values.len()).min(CHUNK / N)];
        reader.read_exact(chunk.as_flattened_mut()).map_err(broken)?;
        if swap {
            chunk.iter_mut().for_each(|bytes| bytes.reverse());
        }
        values.extend(chunk.iter().map(|&bytes| E::from_number(decode(bytes))));
    }
    end(reader).map(|()| values)
}

/// Spells a `datetime64`, which counts its units from 1970. NaT is empty.
fn date(count: &str, unit: Option<TimeUnits>) -> Result<String> {
    let Some(count) = count.parse().ok().filter(|&count| count != i64::MIN) else { return Ok(String::new()) };
    let set = match unit {
        Some(TimeUnits::Year) => Span::try_years::<i64>,
        Some(TimeUnits::Month) => Span::try_months,
        Some(TimeUnits::Week) => Span::try_weeks,
        Some(TimeUnits::Day) => Span::try_days,
        Some(TimeUnits::Hour) => Span::try_hours,
        Some(TimeUnits::Minute) => Span::try_minutes,
        Some(TimeUnits::Second) => Span::try_seconds,
        Some(TimeUnits::Millisecond) => Span::try_milliseconds,
        Some(TimeUnits::Microsecond) => Span::try_microseconds,
        Some(TimeUnits::Nanosecond) => Span::try_nanoseconds,
        _ => return Err(Error::input("the array holds times finer than nanoseconds")),
    };
    let moment = set(Span::new(), count)
        .and_then(|span| civil::datetime(1970, 1, 1, 0, 0, 0, 0).checked_add(span))
        .map_err(|_| Error::input("the array holds a date beyond the year 9999"))?;
    Ok(if moment.time() == civil::Time::midnight() { moment.date().to_string() } else { moment.to_string() })
}

/// Reading to the end is what makes an archive verify its checksum.
pub(super) fn end(mut reader: impl Read) -> Result<()> {
    match reader.read(&mut [0]).map_err(broken)? {
        0 => Ok(()),
        _ => Err(Error::input("more data follow the array")
            .with_hint("save one array to each .npy file, or several with numpy.savez")),
    }
}

/// From Fortran order to rows that are each flattened in C order.
fn reordered<E: Clone>(values: &[E], shape: &[usize]) -> Vec<E> {
    let mut offsets = vec![0];
    let mut stride = shape[0];
    for &length in &shape[1..] {
        offsets =
            offsets.iter().flat_map(|offset| (0..length).map(move |index| offset + index * stride)).collect();
        stride *= length;
    }
    (0..shape[0]).flat_map(|row| offsets.iter().map(move |offset| values[row + offset].clone())).collect()
}

/// The elements, and the axes of a row. `size` is the number of bytes that `reader` holds, which
/// bounds what the header may claim.
fn array<E: Element>(mut reader: &mut dyn Read, size: u64) -> Result<(Vec<E>, Vec<usize>)> {
    let header = NpyHeader::from_reader(&mut reader).map_err(broken)?;
    body(&header, &shape(&header), reader, size)
}

pub(super) fn shape(header: &NpyHeader) -> Vec<usize> {
    header.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX)).collect()
}

pub(super) fn has_lists(header: &NpyHeader) -> bool {
    header.shape().iter().skip(1).any(|&length| length > 1)
}

pub(super) fn has_singles(header: &NpyHeader) -> bool {
    has_lists(header)
        && element_type(header)
            .is_ok_and(|each| each.type_char() == TypeChar::Float && each.size_field() <= 4)
}

pub(super) fn labels((texts, axes): (Vec<String>, Vec<usize>)) -> Result<Vec<String>> {
    check::size("the number of columns of labels", axes.iter().product(), 1).map(|()| texts)
}

/// As `array`, for what follows the header, taken to have this `shape`.
pub(super) fn body<E: Element>(
    header: &NpyHeader,
    shape: &[usize],
    mut reader: &mut dyn Read,
    size: u64,
) -> Result<(Vec<E>, Vec<usize>)> {
    let element = element_type(header)?;
    let Some((&rows, rest)) = shape.split_first() else {
        return Err(Error::input("the array is a single value, not one for each row"));
    };
    check::at_most("the number of rows", rows, limits::ROWS)?;
    let width = rest.iter().fold(1, |width: usize, &length| width.saturating_mul(length));
    let count = check::at_most("the number of values", rows.max(1).saturating_mul(width), limits::VALUES)?;
    check::rows("a data set", rows.min(width), 1)?;
    if (count as u64).saturating_mul(element.size_field().max(1)) > size {
        return Err(Error::input(format!(
            "the file is cut short: its header claims {count} values, but it has {size} bytes"
        )));
    }
    let swap = element.endianness() == Endianness::Big;
    let values = match (element.type_char(), element.size_field()) {
        (TypeChar::Float, 8) => elements(reader, count, swap, f64::from_le_bytes),
        (TypeChar::Float, 4) => elements(reader, count, swap, f32::from_le_bytes),
        (TypeChar::Float, 2) => elements(reader, count, swap, |bytes| f16::from_le_bytes(bytes).to_f32()),
        (TypeChar::Int, 8) => elements(reader, count, swap, i64::from_le_bytes),
        (TypeChar::Int, 4) => elements(reader, count, swap, i32::from_le_bytes),
        (TypeChar::Int, 2) => elements(reader, count, swap, i16::from_le_bytes),
        (TypeChar::Int, 1) => elements(reader, count, swap, i8::from_le_bytes),
        (TypeChar::Uint, 8) => elements(reader, count, swap, u64::from_le_bytes),
        (TypeChar::Uint, 4) => elements(reader, count, swap, u32::from_le_bytes),
        (TypeChar::Uint, 2) => elements(reader, count, swap, u16::from_le_bytes),
        (TypeChar::Uint | TypeChar::Bool, 1) => elements(reader, count, swap, u8::from_le_bytes),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => {
            let texts = NpyFile::with_header(header.clone(), &mut reader)
                .data::<String>()
                .ok()
                .and_then(|texts| texts.take(count).collect::<std::io::Result<Vec<_>>>().ok());
            let texts = texts.ok_or_else(|| {
                Error::input("the array's text is not UTF-8, or the file is cut short or damaged")
            })?;
            let texts = end(reader).map(|()| texts.into_iter().map(E::from_text).collect::<Option<_>>())?;
            texts.ok_or_else(|| Error::input("the array holds text, but numbers are needed"))
        }
        (TypeChar::DateTime, 8) => {
            let counts: Vec<String> = elements(reader, count, swap, i64::from_le_bytes)?;
            let numbers = || Error::input("the array holds dates or times, but numbers are needed");
            counts
                .iter()
                .map(|count| E::from_text(date(count, element.time_units())?).ok_or_else(numbers))
                .collect()
        }
        (TypeChar::TimeDelta, _) => {
            Err(Error::input("the array holds lengths of time").with_hint("save it with .astype(float)"))
        }
        _ => Err(Error::input(format!("arrays of type {element} are not supported"))
            .with_hint("save it with .astype(float)")),
    }?;
    let values =
        if header.order() == Order::Fortran && width > 1 { reordered(&values, shape) } else { values };
    Ok((values, if rest.is_empty() { vec![1] } else { rest.to_vec() }))
}

enum Arrays<'s> {
    /// An `.npy` file, with its size.
    Single(Box<dyn Source + 's>, u64),
    /// An `.npz` file, with each array's position and name.
    Archive(ZipArchive<Box<dyn Source + 's>>, Vec<(usize, String)>),
}

impl Arrays<'_> {
    /// Runs `read` on an array's bytes and their number.
    fn open<T>(&mut self, column: usize, read: fn(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        match self {
            Self::Single(source, size) => {
                source.rewind().map_err(unreadable)?;
                read(&mut BufReader::new(source), *size)
            }
            Self::Archive(archive, arrays) => {
                let (position, name) = &arrays[column];
                let entry = archive.by_index(*position).map_err(unzipped)?;
                // Deflate packs at most 1032 bytes into one, whatever the archive claims.
                let size = entry.size().min(entry.compressed_size().saturating_mul(1032));
                read(&mut BufReader::new(entry), size).map_err(|error| match error.kind() {
                    ErrorKind::Input(_) => Error::input(format!("in {name:?}: {error}")),
                    _ => error,
                })
            }
        }
    }

    fn header(&mut self, column: usize) -> Option<NpyHeader> {
        self.open(column, |reader, _| NpyHeader::from_reader(reader).map_err(broken)).ok()
    }
}

impl Columns for Arrays<'_> {
    fn rows(&mut self) -> usize {
        let count = if let Self::Archive(_, arrays) = self { arrays.len().min(SAMPLE) } else { 1 };
        let length = |column| usize::try_from(*self.header(column)?.shape().first()?).ok();
        commonest(&(0..count).filter_map(length).collect::<Vec<_>>())
    }

    fn kind(&mut self, column: usize) -> Kind {
        kind_in(self.header(column).as_ref(), matches!(self, Self::Archive(..)))
    }

    fn has_lists(&mut self, column: usize) -> bool {
        self.header(column).as_ref().is_some_and(has_lists)
    }

    fn singles(&mut self, column: usize) -> Option<Result<(Vec<f32>, Vec<usize>)>> {
        has_singles(&self.header(column)?).then(|| self.open(column, array))
    }

    fn texts(&mut self, column: usize) -> Result<Vec<String>> {
        self.open(column, |reader, size| labels(array(reader, size)?))
    }

    fn numbers(&mut self, request: &Request<'_>) -> Result<Numbers> {
        Numbers::side_by_side(request, |column| {
            self.open(column, array).map(|(values, axes)| Numbers { values, axes })
        })
    }
}

pub(super) fn single<'s>(source: Box<dyn Source + 's>, size: u64) -> Table<'s> {
    Table { has_names: false, ..Table::new(vec![ONLY.into()], Arrays::Single(source, size)) }
}

pub(super) fn unzipped(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => broken(error),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::input("the archive is encrypted, or packed in a way that NumPy does not use")
        }
        _ => damaged(),
    }
}

/// The position and the name of each array.
pub(super) fn listed(archive: &mut ZipArchive<impl Source>) -> Result<Vec<(usize, String)>> {
    let mut arrays = Vec::new();
    for position in 0..check::at_most("the number of arrays", archive.len(), limits::COLUMNS)? {
        let entry = archive.by_index_raw(position).map_err(unzipped)?;
        arrays.extend(
            String::from_utf8_lossy(entry.name_raw())
                .strip_suffix(".npy")
                .map(|name| (position, name.to_owned())),
        );
    }
    if arrays.is_empty() {
        let error = Error::input(
            "the file is a zip archive without NumPy arrays, such as an Excel workbook or a PyTorch file",
        );
        return Err(error.with_hint("save it as CSV, or with numpy.savez"));
    }
    Ok(arrays)
}

pub(super) fn archive<'s>(source: Box<dyn Source + 's>) -> Result<Table<'s>> {
    let mut archive = ZipArchive::new(source).map_err(unzipped)?;
    let arrays = listed(&mut archive)?;
    Ok(Table::new(arrays.iter().map(|array| array.1.clone()).collect(), Arrays::Archive(archive, arrays)))
}
