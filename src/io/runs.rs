//! Text files, a run of lines at a time. Each run is read as a file of its own, under the file's header.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

use super::batches::{Batches, Job};
use super::cells::Mark;
use super::table::Table;
use super::{Role, alone, broken, magic, text};
use crate::analysis::Options;
use crate::base::check;
use crate::{Result, limits};

const BYTES: usize = 1 << 21;
/// About what a number takes, as text and then as a cell, against one that is read.
const BYTES_PER_NUMBER: usize = 2;

fn lines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

struct Runs {
    reader: Box<dyn Read>,
    rest: Vec<u8>,
}

impl Runs {
    /// Whole lines, which are never only the last few of the file. They are empty at its end.
    fn next(&mut self) -> Result<Vec<u8>> {
        let mut wanted = 2 * BYTES;
        loop {
            let more = wanted.saturating_sub(self.rest.len()) as u64;
            (&mut self.reader).take(more).read_to_end(&mut self.rest).map_err(broken)?;
            if self.rest.len() < wanted {
                return Ok(std::mem::take(&mut self.rest));
            }
            // A line break between quotes belongs to a cell.
            let first = &self.rest[..wanted / 2];
            let mut is_quoted = first.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            let end = first.iter().rposition(|&byte| {
                is_quoted ^= byte == b'"';
                byte == b'\n' && !is_quoted
            });
            if let Some(end) = end.filter(|&end| lines(&first[..end]) > 1) {
                return Ok(self.rest.drain(..=end).collect());
            }
            wanted = check::at_most("the number of bytes", 2 * wanted, limits::BYTES)?;
        }
    }
}

/// Nothing, unless it is a file of text in which a line feed is one byte.
pub(super) fn batches<'o>(path: &Path, options: &'o Options) -> Option<Batches<'o>> {
    let (magic, file) = (magic(path)?, File::open(path).ok()?);
    let encoding = Encoding::for_label(options.get("encoding").unwrap_or("UTF-8").as_bytes())?;
    let (size, is_packed) =
        (usize::try_from(file.metadata().ok()?.len()).ok()?, magic.starts_with(b"\x1f\x8b"));
    let size = if is_packed { size.saturating_mul(3) } else { size };
    if size < 8 * BYTES || !encoding.is_ascii_compatible() {
        return None;
    }
    let mut runs = Runs {
        reader: if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) },
        rest: Vec::new(),
    };
    let mut first = runs.next().ok().filter(|run| !run.contains(&0))?;
    let table = text::table(&first, Role::Predictions, options).ok()?;
    let rows = (size as f64 / first.len() as f64 * table.lines.len() as f64) as usize;
    // A later run may have no number that proves the decimal mark.
    let marked = Arc::new(if table.mark == Mark::Comma {
        options.clone().with("decimal", "comma").ok()?
    } else {
        options.clone()
    });
    let length: usize =
        first.split_inclusive(|&byte| byte == b'\n').take(table.lines.first()? - 1).map(<[u8]>::len).sum();
    let (header, mut first, mut above) = (first.drain(..length).collect::<Vec<u8>>(), Some(first), 0);
    let jobs = std::iter::from_fn(move || {
        let run = match first.take().map_or_else(|| runs.next(), Ok) {
            Ok(run) => Some(run).filter(|run| !run.is_empty())?,
            Err(error) => return Some(Job { numbers: 0, read: Box::new(|| Err(error)) }),
        };
        let (bytes, marked, skipped) = ([&header[..], &run].concat(), Arc::clone(&marked), above);
        above += lines(&run);
        let read = move || {
            let mut table = text::table(&bytes, Role::Predictions, &marked).map_err(|error| {
                let line = error.line().map(|line| line + skipped);
                error.at_line(line)
            })?;
            table.lines.iter_mut().for_each(|line| *line += skipped);
            alone(Table { is_batch: true, ..table }, true, options)
        };
        Some(Job { numbers: run.len() / BYTES_PER_NUMBER, read: Box::new(read) })
    });
    Some(Batches { rows, numbers: size / BYTES_PER_NUMBER, jobs: Box::new(jobs) })
}
