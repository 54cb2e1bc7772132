//! NumPy's `.npy` and `.npz`. Each array is a column, whose rows are its first axis.

mod elements;
mod header;

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, Schema};
pub(in crate::io) use elements::NOT_A_TIME;
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use header::Element;
pub(in crate::io) use header::{Header, NATIVE};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::store::Seekable;
use super::{Job, Jobs, Layout, Piece, Request, Source, Spelling, Store, commonest};
use crate::base::check;
use crate::base::parallel::split;
use crate::io::axes::{nested, offsets};
use crate::io::fault::{broken, damaged, out_of_memory};
use crate::{Error, ErrorKind, Result, limits};

type Archive = ZipArchive<Box<dyn Seekable>>;

/// The name of the array of an `.npy` file.
const ONLY: &str = "the array";
/// Deflate packs at most so many bytes into one, whatever an archive claims.
const MOST_PACKED: u64 = 1032;
/// More arrays would need too many open files, so each is read at once.
const OPEN_FILES: usize = 200;

/// Where an archive has an array.
struct Member {
    position: usize,
    bytes: Range<u64>,
    is_deflated: bool,
    checksum: u32,
}

struct Entry {
    name: String,
    member: Option<Member>,
    /// An array that cannot be read is no fault until it is asked for.
    form: Result<(Header, Element)>,
}

pub(in crate::io) struct Arrays {
    store: Store,
    entries: Vec<Entry>,
}

/// Fails unless the array has rows, and `size` bytes can hold them.
fn form(reader: &mut dyn Read, size: u64) -> Result<(Header, Element)> {
    let header = Header::read(reader)?;
    let element = header.element()?;
    let &rows = header
        .shape
        .first()
        .ok_or_else(|| Error::input("the array is a single value, not one for each row"))?;
    check::at_most("the number of values in a row", header.width(), limits::VALUES)?;
    check::rows("a data set", rows.min(header.width()), 1)?;
    let count = rows.saturating_mul(header.width());
    if (count as u64).saturating_mul(element.bytes as u64) > size {
        check::at_most("the number of values", count, limits::VALUES)?;
        let message =
            format!("the file is cut short: its header claims {count} values, but it has {size} bytes");
        return Err(Error::input(message));
    }
    Ok((header, element))
}

fn opened(store: Store, entries: Vec<Entry>) -> (Source, Layout) {
    let field = |entry: &Entry| {
        // Pickled or damaged arrays count as numbers, so that their own error is shown where numbers are sought.
        let unread = if entry.may_be_numbers() { DataType::Float64 } else { DataType::Null };
        let data_type = entry.form.as_ref().map_or(unread, |(header, element)| header.data_type(element));
        let has_nulls = entry.form.as_ref().is_ok_and(|(_, element)| element.data_type.is_temporal());
        Field::new(&entry.name, data_type, has_nulls)
    };
    let schema = Schema::new(entries.iter().map(field).collect::<Vec<_>>());
    let layout =
        Layout { has_names: entries[0].member.is_some(), ..Layout::new(Arc::new(schema), Spelling::Plain) };
    (Source::Arrays(Arrays { store, entries }), layout)
}

pub(super) fn single(store: Store) -> Result<(Source, Layout)> {
    let size = store.size()?.saturating_mul(if store.is_packed()? { MOST_PACKED } else { 1 });
    let form = Ok(form(&mut store.stream()?, size)?);
    Ok(opened(store, vec![Entry { name: ONLY.into(), member: None, form }]))
}

fn unzipped(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => broken(error),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::input("the archive is encrypted, or packed in a way that NumPy does not use")
        }
        _ => damaged(),
    }
}

pub(super) fn archive(store: Store) -> Result<(Source, Layout)> {
    let mut archive = ZipArchive::new(store.open()?).map_err(unzipped)?;
    let file_size = store.size()?;
    let mut entries = Vec::new();
    for position in 0..check::at_most("the number of arrays", archive.len(), limits::COLUMNS)? {
        let name = String::from_utf8_lossy(archive.by_index_raw(position).map_err(unzipped)?.name_raw())
            .into_owned();
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let mut stored = archive.by_index(position).map_err(unzipped)?;
        let start = stored.data_start().ok_or_else(damaged)?;
        let packed = stored.compressed_size().min(file_size);
        let is_deflated = stored.compression() == CompressionMethod::Deflated;
        let member = Member {
            position,
            bytes: start..start.saturating_add(packed),
            is_deflated,
            checksum: stored.crc32(),
        };
        let size = stored.size().min(packed.saturating_mul(MOST_PACKED));
        entries.push(Entry { name: name.into(), member: Some(member), form: form(&mut stored, size) });
    }
    if entries.is_empty() {
        let message =
            "the file is a zip archive without NumPy arrays, such as an Excel workbook or a PyTorch file";
        return Err(Error::input(message).with_hint("save it as CSV, or with numpy.savez"));
    }
    Ok(opened(store, entries))
}

impl Entry {
    fn may_be_numbers(&self) -> bool {
        self.form.as_ref().is_err_and(|error| [header::pickled(), damaged()].contains(error))
    }

    fn rows(&self) -> Option<usize> {
        self.form.as_ref().ok().map(|(header, _)| header.shape[0])
    }

    fn locate(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Input(_) if self.member.is_some() => {
                Error::input(format!("in {:?}: {error}", self.name))
            }
            _ => error,
        }
    }
}

/// An array that is read once, from its first row to its last.
struct Cursor<'a> {
    entry: &'a Entry,
    header: &'a Header,
    element: &'a Element,
    /// None once all of it is held.
    reader: Option<CrcReader<Box<dyn Read + Send>>>,
    held: Vec<u8>,
}

impl<'a> Cursor<'a> {
    fn new(store: &Store, entry: &'a Entry, is_held: bool) -> Result<Self> {
        let (header, element) = entry.form.as_ref().map_err(Error::clone)?;
        // The archive lends only one entry at a time, so each gets a reader of its own.
        let reader: Box<dyn Read + Send> = match &entry.member {
            None => store.stream()?,
            Some(member) => {
                let mut file = store.open()?;
                file.seek(SeekFrom::Start(member.bytes.start)).map_err(broken)?;
                let packed = file.take(member.bytes.end - member.bytes.start);
                if member.is_deflated { Box::new(DeflateDecoder::new(packed)) } else { Box::new(packed) }
            }
        };
        let mut reader = CrcReader::new(reader);
        Header::read(&mut reader)?;
        let mut cursor = Self { entry, header, element, reader: Some(reader), held: Vec::new() };
        if is_held || header.fortran_order && header.width() > 1 {
            check::at_most("the number of values", header.shape[0] * header.width(), limits::VALUES)?;
            cursor.held = cursor.bytes(0..header.shape[0])?;
            cursor.reader = None;
        }
        Ok(cursor)
    }

    /// Rows from the bytes that are held, in C order.
    fn held_rows(&self, rows: Range<usize>) -> Vec<u8> {
        let size = self.element.bytes;
        if !self.header.fortran_order {
            return self.held[rows.start * self.header.width() * size..rows.end * self.header.width() * size]
                .to_vec();
        }
        let strides = self.header.shape.iter().scan(1, |stride, length| {
            *stride *= length;
            Some(*stride)
        });
        let offsets = offsets(self.header.axes().iter().copied().zip(strides));
        let mut bytes = Vec::with_capacity(rows.len() * offsets.len() * size);
        for row in rows {
            offsets
                .iter()
                .for_each(|offset| bytes.extend_from_slice(&self.held[(row + offset) * size..][..size]));
        }
        bytes
    }

    fn bytes(&mut self, rows: Range<usize>) -> Result<Vec<u8>> {
        let Some(reader) = &mut self.reader else { return Ok(self.held_rows(rows)) };
        let length = rows.len() * self.header.width() * self.element.bytes;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length).map_err(|_| out_of_memory())?;
        if reader.take(length as u64).read_to_end(&mut bytes).map_err(broken)? < length {
            return Err(damaged());
        }
        if rows.end < self.header.shape[0] {
            return Ok(bytes);
        }
        if reader.read(&mut [0]).map_err(broken)? > 0 {
            return Err(Error::input("more data follow the array")
                .with_hint("save one array to each .npy file, or several with numpy.savez"));
        }
        let is_intact = self.entry.member.as_ref().is_none_or(|member| member.checksum == reader.crc().sum());
        if is_intact { Ok(bytes) } else { Err(damaged()) }
    }

    fn read(&mut self, rows: Range<usize>) -> Result<ArrayRef> {
        let elements = self.bytes(rows).and_then(|bytes| elements::array(bytes, self.element));
        Ok(nested(elements.map_err(|error| self.entry.locate(error))?, self.header.axes()))
    }
}

impl Arrays {
    /// The length of the first of these arrays, or else the commonest.
    pub(super) fn rows(&self, columns: &[usize]) -> usize {
        let first = columns.iter().find_map(|&column| self.entries[column].rows());
        first.unwrap_or_else(|| commonest(self.entries.iter().filter_map(Entry::rows)))
    }

    /// Whether the array can be read as a column of so many rows.
    pub(in crate::io) fn is_column(&self, column: usize, rows: usize) -> bool {
        self.entries[column].rows() == Some(rows)
    }

    /// The archive, and where it has each column.
    pub(in crate::io) fn archive(&self) -> Result<Option<(Archive, Vec<usize>)>> {
        let positions: Option<_> =
            self.entries.iter().map(|entry| Some(entry.member.as_ref()?.position)).collect();
        positions
            .map(|positions| Ok((ZipArchive::new(self.store.open()?).map_err(unzipped)?, positions)))
            .transpose()
    }

    pub(super) fn jobs(&self, request: Request) -> Result<Jobs<'_>> {
        let rows = self.rows(&request.columns);
        let cursor = |&column: &usize| {
            let entry = &self.entries[column];
            let cursor = Cursor::new(&self.store, entry, request.columns.len() > OPEN_FILES);
            let cursor = cursor.map_err(|error| entry.locate(error))?;
            let first = &self.entries[request.columns[0]].name;
            match cursor.header.shape[0] {
                own if own == rows => Ok(cursor),
                own => Err(Error::input(format!(
                    "the lengths differ: {first:?} has {rows} rows, but {:?} has {own}",
                    entry.name
                ))),
            }
        };
        let mut cursors: Vec<Cursor<'_>> = request.columns.iter().map(cursor).collect::<Result<_>>()?;
        let length = request.rows(cursors.iter().map(|cursor| cursor.header.width()).sum());
        Ok(Box::new(split(0..rows, length).map(move |rows| {
            let arrays = cursors.iter_mut().map(|cursor| cursor.read(rows.clone())).collect::<Result<_>>();
            Job::Done(arrays.map(|arrays| Piece { rows: rows.len(), arrays, ..Piece::default() }))
        })))
    }
}
