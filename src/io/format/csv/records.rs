//! Delimited text as rows of cells. This is the one place that knows where a cell ends.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::io::cells::{is_missing, is_number};
use crate::io::format::Blank;

/// The separator of a file of one column. Text with this byte has been refused.
pub(in crate::io) const NONE: u8 = 0;

/// What a cell holds, without the quotes around it.
pub(in crate::io) fn content(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) {
        None => cell.into(),
        Some((inner, "")) if !inner.contains('"') => inner.into(),
        // Text goes on after the quotes, so they are part of it.
        Some((_, rest)) if !rest.trim().is_empty() => cell.into(),
        Some((inner, rest)) => (inner.replace("\"\"", "\"") + rest).into(),
    }
}

/// The content without spaces around it, or around its quotes.
pub(in crate::io) fn trimmed(cell: &str) -> Cow<'_, str> {
    match content(cell.trim()) {
        Cow::Borrowed(text) => text.trim().into(),
        Cow::Owned(text) => text.trim().to_owned().into(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Its cells are in [`Records::cells`].
    Row,
    /// So are this one's, and one of them holds a line break.
    TallRow,
    Comment,
    /// A quote opens, and the text ends before it closes.
    Open,
}

pub(super) struct Record {
    /// Without the line break that ends it.
    pub(super) bytes: Range<usize>,
    pub(super) shape: Shape,
}

pub(super) struct Records<'t> {
    bytes: &'t [u8],
    /// Where the next record starts.
    pub(super) position: usize,
    separator: u8,
    /// The numbers of cells that a row can have.
    widths: Option<RangeInclusive<usize>>,
    /// Made at the first quote, since that takes as long as a hundred rows.
    quoted: Option<Reader>,
    /// Of the last row, with their quotes.
    pub(super) cells: Vec<Range<usize>>,
}

/// Whether a line starts as only a comment or a header does, and not as `#11` or `#N/A`.
pub(super) fn is_remark(line: &[u8]) -> bool {
    matches!(line, [b'#'] | [b'#', b' ' | b'\t' | b'#', ..])
}

impl<'t> Records<'t> {
    /// Without `widths`, only the lines that [look like it](is_remark) are comments.
    pub(super) fn new(bytes: &'t [u8], separator: u8, widths: Option<RangeInclusive<usize>>) -> Self {
        Self { bytes, position: 0, separator, widths, quoted: None, cells: Vec::new() }
    }

    /// A line that starts with `#` is a row all the same if it could be one, so that no data are passed over.
    fn is_comment(&self, line: &[u8]) -> bool {
        let is_remark = is_remark(line);
        let Some(widths) = &self.widths else { return is_remark };
        // Without the hash, the line is split as any row is.
        let line = [b"_", &line[1..]].concat();
        let mut row = Records::new(&line, self.separator, None);
        if row.next().is_some_and(|record| record.shape == Shape::Open) {
            return false;
        }
        let is_numeric =
            |cell: &Range<usize>| is_number(&trimmed(&String::from_utf8_lossy(&line[cell.clone()])));
        let has_number = row.cells.iter().skip(1).any(is_numeric);
        let fits = widths.contains(&row.cells.len());
        if is_remark { !(fits && has_number) } else { !(fits || has_number || line.contains(&b'"')) }
    }

    /// Where the cell that starts with a quote here ends.
    fn end_of_quoted(&mut self, mut position: usize) -> Option<usize> {
        let quoted =
            self.quoted.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator).build());
        let mut unused = [0; 256];
        while position < self.bytes.len() {
            let (result, read, _) = quoted.read_field(&self.bytes[position..], &mut unused);
            position += read;
            if matches!(result, ReadFieldResult::Field { .. }) {
                return Some(position - 1);
            }
        }
        // The reader takes an open quote for a cell that runs to the end. Only a closed one ends at a separator.
        let (result, ..) = quoted.read_field(&[self.separator], &mut unused);
        matches!(result, ReadFieldResult::Field { .. }).then_some(position)
    }

    fn end_at(&self, start: usize, separator: u8) -> usize {
        let ends = |&byte: &u8| byte == separator || byte == b'\n' || byte == b'\r';
        self.bytes[start..].iter().position(ends).map_or(self.bytes.len(), |length| start + length)
    }

    fn finish(&mut self, end: usize, shape: Shape) -> Record {
        let start = self.position;
        // Python on Windows can end a line with two returns and a feed.
        let length = match self.bytes[end..] {
            [b'\r', b'\r', b'\n', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            [_, ..] => 1,
            [] => 0,
        };
        self.position = end + length;
        Record { bytes: start..end, shape }
    }

    /// The number of cells of the last row, up to the last that is not empty.
    pub(super) fn extent(&self, text: &str) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !trimmed(&text[cell.clone()]).is_empty())
            .map_or(0, |last| last + 1)
    }

    pub(super) fn blank(&self, text: &str) -> Blank {
        let first = self.cells.first().and_then(|cell| self.bytes[cell.clone()].first());
        match first {
            Some(byte) if byte.is_ascii_alphanumeric() => Blank::No,
            _ if self.extent(text) > 0 => Blank::No,
            _ if self.cells.len() > 1 || first == Some(&b'"') => Blank::Cells,
            _ => Blank::Line,
        }
    }

    /// Whether the quotes of the last row, which is tall, hold other rows. Either the second quote is in the middle of a
    /// cell, or each line would be a row like the first.
    pub(super) fn has_stray_quotes(&self, text: &str, record: &Record) -> bool {
        let is_malformed = |cell: &Range<usize>| {
            let cell = text[cell.clone()].trim_end();
            let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            cell.contains(['\n', '\r']) && inner.is_none_or(|inner| inner.replace("\"\"", "").contains('"'))
        };
        let lines = text[record.bytes.clone()].split(['\n', '\r']).filter(|line| !line.is_empty());
        let mut lines = lines.map(|line| split(line, self.separator));
        let fits = |cells: &[&str]| self.widths.as_ref().is_some_and(|widths| widths.contains(&cells.len()));
        let first = lines.next().unwrap_or_default();
        let is_like_first = |cells: Vec<&str>| {
            let mut below_numbers = first.iter().zip(&cells).filter(|(above, _)| is_number(above.trim()));
            fits(&cells)
                && below_numbers.clone().any(|(_, cell)| is_number(cell.trim()))
                && below_numbers.all(|(_, cell)| is_number(cell.trim().trim_matches('"')) || is_missing(cell))
        };
        self.cells.iter().any(is_malformed) || fits(&first) && lines.all(is_like_first)
    }
}

/// The cells of a line whose quotes mean nothing.
pub(super) fn split(line: &str, separator: u8) -> Vec<&str> {
    line.split(char::from(separator)).filter(|cell| separator != b' ' || !cell.is_empty()).collect()
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut start = self.position;
        if *self.bytes.get(start)? == b'#' {
            let end = self.end_at(start, b'\n');
            if self.is_comment(&self.bytes[start..end]) {
                return Some(self.finish(end, Shape::Comment));
            }
        }
        let mut shape = Shape::Row;
        self.cells.clear();
        loop {
            let end = if self.bytes.get(start) == Some(&b'"') {
                let Some(end) = self.end_of_quoted(start) else {
                    return Some(self.finish(self.bytes.len(), Shape::Open));
                };
                if self.bytes[start..end].iter().any(|byte| b"\r\n".contains(byte)) {
                    shape = Shape::TallRow;
                }
                end
            } else {
                self.end_at(start, self.separator)
            };
            // Spaces align columns, so a run of them is one separator.
            if start < end || self.separator != b' ' {
                self.cells.push(start..end);
            }
            if self.bytes.get(end) != Some(&self.separator) {
                return Some(self.finish(end, shape));
            }
            start = end + 1;
        }
    }
}
