//! NumPy's `.npy` and `.npz`.

use std::io::{BufReader, Read};

use npyz::half::f16;
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};
use num_traits::AsPrimitive;
use zip::ZipArchive;

use super::table::{Columns, Table, Values};
use super::{Source, unreadable};
use crate::base::check;
use crate::{Error, Result, limits};

/// Bytes per read; they stay in cache until they are converted.
const CHUNK: usize = 1 << 17;

fn element_type(header: &NpyHeader) -> Result<TypeStr> {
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

fn is_numeric(header: &NpyHeader) -> bool {
    element_type(header).is_ok_and(|element| {
        matches!(element.type_char(), TypeChar::Float | TypeChar::Int | TypeChar::Uint | TypeChar::Bool)
    })
}

fn widen<const N: usize, T: AsPrimitive<f64>>(
    mut reader: impl Read,
    count: usize,
    swap: bool,
    decode: impl Fn([u8; N]) -> T,
) -> Result<Vec<f64>> {
    let (mut values, mut buffer) = (Vec::new(), vec![[0; N]; (CHUNK / N).min(count)]);
    values.try_reserve_exact(count).map_err(unreadable)?;
    while values.len() < count {
        let chunk = &mut buffer[..(count - values.len()).min(CHUNK / N)];
        reader.read_exact(chunk.as_flattened_mut()).map_err(unreadable)?;
        if swap {
            chunk.iter_mut().for_each(|bytes| bytes.reverse());
        }
        values.extend(chunk.iter().map(|&bytes| decode(bytes).as_()));
    }
    // Reading to the end is what makes an archive verify its checksum.
    match reader.read(&mut [0]).map_err(unreadable)? {
        0 => Ok(values),
        _ => Err(Error::input("more data follow the array")
            .with_hint("save one array to each .npy file, or several with numpy.savez")),
    }
}

/// From Fortran order to rows that are each flattened in C order.
fn reordered(values: &[f64], shape: &[usize]) -> Vec<f64> {
    let mut offsets = vec![0];
    let mut stride = shape[0];
    for &length in &shape[1..] {
        offsets =
            offsets.iter().flat_map(|offset| (0..length).map(move |index| offset + index * stride)).collect();
        stride *= length;
    }
    (0..shape[0]).flat_map(|row| offsets.iter().map(move |offset| values[row + offset])).collect()
}

/// `size` is the number of bytes that `reader` holds, which bounds what the header may claim.
fn array(mut reader: impl Read, size: u64) -> Result<Values> {
    let header = NpyHeader::from_reader(&mut reader).map_err(unreadable)?;
    let element = element_type(&header)?;
    let shape: Vec<usize> =
        header.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX)).collect();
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
        (TypeChar::Float, 8) => widen(reader, count, swap, f64::from_le_bytes),
        (TypeChar::Float, 4) => widen(reader, count, swap, f32::from_le_bytes),
        (TypeChar::Float, 2) => widen(reader, count, swap, |bytes| f16::from_le_bytes(bytes).to_f32()),
        (TypeChar::Int, 8) => widen(reader, count, swap, i64::from_le_bytes),
        (TypeChar::Int, 4) => widen(reader, count, swap, i32::from_le_bytes),
        (TypeChar::Int, 2) => widen(reader, count, swap, i16::from_le_bytes),
        (TypeChar::Int, 1) => widen(reader, count, swap, i8::from_le_bytes),
        (TypeChar::Uint, 8) => widen(reader, count, swap, u64::from_le_bytes),
        (TypeChar::Uint, 4) => widen(reader, count, swap, u32::from_le_bytes),
        (TypeChar::Uint, 2) => widen(reader, count, swap, u16::from_le_bytes),
        (TypeChar::Uint | TypeChar::Bool, 1) => widen(reader, count, swap, u8::from_le_bytes),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) if width == 1 => {
            return NpyFile::with_header(header, BufReader::new(reader))
                .into_vec()
                .map(Values::Text)
                .map_err(unreadable);
        }
        _ => Err(Error::input(format!("arrays of type {element} are not supported"))
            .with_hint("save it with .astype(float)")),
    }?;
    Ok(Values::Numbers(
        if header.order() == Order::Fortran && width > 1 { reordered(&values, &shape) } else { values },
        width,
    ))
}

/// The one array of an `.npy` file.
struct Single<'s>(Box<dyn Source + 's>, u64);

impl Columns for Single<'_> {
    fn is_numeric(&mut self, _: usize) -> bool {
        // An array that cannot be read counts, so that its own error is shown.
        let is_text = |header: NpyHeader| element_type(&header).is_ok() && !is_numeric(&header);
        !self.0.rewind().and_then(|()| NpyHeader::from_reader(&mut self.0)).is_ok_and(is_text)
    }

    fn values(&mut self, _: usize) -> Result<Values> {
        self.0.rewind().map_err(unreadable)?;
        array(&mut self.0, self.1)
    }
}

pub(super) fn single<'s>(source: Box<dyn Source + 's>, size: u64) -> Result<Table<'s>> {
    Ok(Table { has_names: false, ..Table::new(vec!["the array".into()], Single(source, size)) })
}

/// The arrays of an `.npz` file, with their positions in it.
struct Archive<'s>(ZipArchive<Box<dyn Source + 's>>, Vec<(usize, String)>);

impl Columns for Archive<'_> {
    fn is_numeric(&mut self, column: usize) -> bool {
        let header =
            self.0.by_index(self.1[column].0).ok().and_then(|entry| NpyHeader::from_reader(entry).ok());
        header.is_none_or(|header| {
            header.uses_pickled_array() || (is_numeric(&header) && !header.shape().is_empty())
        })
    }

    fn values(&mut self, column: usize) -> Result<Values> {
        let (position, name) = &self.1[column];
        let entry = self.0.by_index(*position).map_err(unreadable)?;
        // Deflate packs at most 1032 bytes into one, whatever the archive claims.
        let size = entry.size().min(entry.compressed_size().saturating_mul(1032));
        array(entry, size).map_err(|error| match error.kind() {
            crate::ErrorKind::Input(_) => Error::input(format!("in {name:?}: {error}")),
            _ => error,
        })
    }
}

pub(super) fn archive<'s>(source: Box<dyn Source + 's>) -> Result<Table<'s>> {
    let mut archive = ZipArchive::new(source).map_err(unreadable)?;
    let mut arrays = Vec::new();
    for position in 0..check::at_most("the number of arrays", archive.len(), limits::COLUMNS)? {
        let entry = archive.by_index_raw(position).map_err(unreadable)?;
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
    Ok(Table::new(arrays.iter().map(|array| array.1.clone()).collect(), Archive(archive, arrays)))
}
