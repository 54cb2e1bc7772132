//! NumPy files, a few rows at a time.

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use npyz::{NpyHeader, Order};
use zip::{CompressionMethod, ZipArchive};

use super::batches::{Batches, Job, NUMBERS};
use super::npy::{self, Element};
use super::records::commonest;
use super::table::{Columns, Kind, Numbers, Request, Table};
use super::{alone, broken, damaged, magic, paired};
use crate::Result;
use crate::analysis::Options;
use crate::base::check;
use crate::base::parallel::split;

/// More arrays would need too many open files.
const ARRAYS: usize = 200;

/// An array that is read once, from its first row to its last.
struct Cursor {
    name: String,
    header: NpyHeader,
    reader: CrcReader<Box<dyn Read>>,
    checksum: Option<u32>,
    /// The rows that `bytes` holds.
    rows: Range<usize>,
    bytes: Vec<u8>,
}

impl Cursor {
    fn new(name: String, reader: Box<dyn Read>, checksum: Option<u32>) -> Option<Self> {
        let mut reader = CrcReader::new(reader);
        let header = NpyHeader::from_reader(&mut reader).ok()?;
        let is_by_row = header.order() == Order::C || !npy::has_lists(&header);
        is_by_row.then_some(Self { name, header, reader, checksum, rows: 0..0, bytes: Vec::new() })
    }

    fn length(&self) -> usize {
        npy::shape(&self.header).first().copied().unwrap_or(0)
    }

    fn width(&self) -> usize {
        npy::shape(&self.header).iter().skip(1).fold(1, |width, &length| width.saturating_mul(length))
    }

    /// `all` is the number of rows that every array must have.
    fn read<E: Element>(&mut self, rows: &Range<usize>, all: usize) -> Result<(Vec<E>, Vec<usize>)> {
        check::size(&format!("the number of rows of {:?}", self.name), self.length(), all)?;
        if self.rows != *rows {
            let each = npy::element_type(&self.header)?.num_bytes().unwrap_or(0).saturating_mul(self.width());
            let [skipped, wanted] =
                [rows.start - self.rows.end, rows.len()].map(|count| count.saturating_mul(each) as u64);
            self.bytes.clear();
            std::io::copy(&mut (&mut self.reader).take(skipped), &mut std::io::sink()).map_err(broken)?;
            (&mut self.reader).take(wanted).read_to_end(&mut self.bytes).map_err(broken)?;
            self.rows = rows.clone();
            let is_last = rows.end == all && npy::end(&mut self.reader).map(|()| true)?;
            if self.bytes.len() as u64 != wanted
                || is_last && self.checksum.is_some_and(|sum| sum != self.reader.crc().sum())
            {
                return Err(damaged());
            }
        }
        let shape = [&[rows.len()], &npy::shape(&self.header)[1..]].concat();
        npy::body(&self.header, &shape, &mut &self.bytes[..], self.bytes.len() as u64)
    }
}

/// Nothing, unless every array of the file can be read row by row.
fn cursors(path: &Path) -> Option<Vec<Cursor>> {
    let open = || File::open(path).ok();
    if magic(path)? == b"\x93NUMPY" {
        return Some(vec![Cursor::new(npy::ONLY.into(), Box::new(BufReader::new(open()?)), None)?]);
    }
    let mut archive = magic(path)?.starts_with(b"PK").then(|| ZipArchive::new(open()?).ok())??;
    let arrays = npy::listed(&mut archive).ok().filter(|arrays| arrays.len() <= ARRAYS)?;
    // The archive lends only one entry at a time.
    let cursor = |(position, name): (usize, String)| {
        let (entry, mut file) =
            (archive.by_index_raw(position).ok().filter(|entry| !entry.encrypted())?, open()?);
        file.seek(SeekFrom::Start(entry.data_start()?)).ok()?;
        let packed = BufReader::new(file.take(entry.compressed_size()));
        let reader: Box<dyn Read> = match entry.compression() {
            CompressionMethod::Stored => Box::new(packed),
            CompressionMethod::Deflated => Box::new(DeflateDecoder::new(packed)),
            _ => return None,
        };
        Cursor::new(name, reader, Some(entry.crc32()))
    };
    arrays.into_iter().map(cursor).collect()
}

#[derive(Clone)]
struct Window {
    cursors: Rc<RefCell<Vec<Cursor>>>,
    rows: Range<usize>,
    all: usize,
}

impl Window {
    fn read<E: Element>(&self, column: usize) -> Result<(Vec<E>, Vec<usize>)> {
        self.cursors.borrow_mut()[column].read(&self.rows, self.all)
    }

    fn table(&self, rows: Range<usize>) -> Table<'static> {
        let cursors = self.cursors.borrow();
        let table = Table::new(
            cursors.iter().map(|cursor| cursor.name.clone()).collect(),
            Self { rows, ..self.clone() },
        );
        Table { has_names: cursors[0].checksum.is_some(), is_batch: true, ..table }
    }
}

impl Columns for Window {
    fn rows(&mut self) -> usize {
        self.rows.len()
    }

    fn kind(&mut self, column: usize) -> Kind {
        let cursor = &self.cursors.borrow()[column];
        npy::kind_in(Some(&cursor.header), cursor.checksum.is_some())
    }

    fn has_lists(&mut self, column: usize) -> bool {
        npy::has_lists(&self.cursors.borrow()[column].header)
    }

    fn singles(&mut self, column: usize) -> Option<Result<(Vec<f32>, Vec<usize>)>> {
        let has_singles = npy::has_singles(&self.cursors.borrow()[column].header);
        has_singles.then(|| self.read(column))
    }

    fn texts(&mut self, column: usize) -> Result<Vec<String>> {
        npy::labels(self.read(column)?)
    }

    fn numbers(&mut self, request: &Request<'_>) -> Result<Numbers> {
        Numbers::side_by_side(request, |column| {
            self.read(column).map(|(values, axes)| Numbers { values, axes })
        })
    }
}

/// Nothing, unless the file and any file of targets can be read row by row.
pub(super) fn batches<'o>(path: &Path, options: &'o Options) -> Option<Batches<'o>> {
    let main = cursors(path)?;
    let rows = commonest(&main.iter().map(Cursor::length).collect::<Vec<_>>());
    let width = main
        .iter()
        .filter(|cursor| cursor.length() == rows)
        .map(Cursor::width)
        .fold(0, usize::saturating_add)
        .max(1);
    let window = |cursors| Window { cursors: Rc::new(RefCell::new(cursors)), rows: 0..0, all: rows };
    let targets = match options.get("targets-file") {
        Some(path) => Some(window(cursors(Path::new(path))?)),
        None => None,
    };
    let (main, length) = (window(main), (NUMBERS / width).clamp(1, 1 << 18));
    let job = move |rows: Range<usize>| {
        let (numbers, table) = (rows.len() * width, main.table(rows.clone()));
        let input = match &targets {
            Some(targets) => paired(table, targets.table(rows), options),
            None => alone(table, true, options),
        };
        Job { numbers, read: Box::new(move || input) }
    };
    Some(Batches {
        rows,
        numbers: rows.saturating_mul(width),
        jobs: Box::new(split(0..rows, length).map(job)),
    })
}
