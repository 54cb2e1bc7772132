//! Delimited text. The dialect is settled from the first lines, and every run of rows is read by it.

mod header;
mod plain;
mod records;
mod separator;

use std::ops::RangeInclusive;

use encoding_rs::Encoding;
use plain::Plain;
pub(in crate::io) use records::{NONE, content, trimmed};
use records::{Records, Shape};

use super::text::{Head, Runs, Strings, Text, count};
use super::{Blank, Job, Jobs, Layout, Piece, Request, Role, Source, Spelling, commonest};
use crate::analysis::FamilyInfo;
use crate::base::check;
use crate::base::flag::flag;
use crate::input::Row;
use crate::io::cells::is_number;
use crate::options::Config;
use crate::{Error, Result, limits};

/// How a file is written, so that another can be written alike.
#[derive(Clone)]
pub(in crate::io) struct Dialect {
    pub(in crate::io) separator: u8,
    pub(in crate::io) line_break: &'static str,
    pub(in crate::io) encoding: &'static Encoding,
    pub(in crate::io) has_byte_order_mark: bool,
    /// All that stands above the header.
    pub(in crate::io) title: String,
    /// Each column's cell as it is written, if it has one. Empty for a file without a header.
    pub(in crate::io) header: Vec<Option<String>>,
}

pub(in crate::io) struct Csv {
    text: Text,
    pub(in crate::io) dialect: Dialect,
    newline: u8,
    /// The bytes above the first row.
    start: usize,
    /// A short row would move its cells into other columns, unless it is plain which ones it lacks.
    widths: RangeInclusive<usize>,
    /// If all are as long as the first ones; 0 for a packed file.
    pub(in crate::io) likely_rows: usize,
}

fn stray_quote(what: &str, line: usize) -> Error {
    Error::input(format!("a quote opens here and {what}"))
        .at_line(Some(line))
        .with_hint("remove it, or put its cell in quotes and double the quote within")
}

fn unclosed_quote(line: usize) -> Error {
    stray_quote("is never closed", line)
}

pub(super) fn open(text: Text, head: &Head, role: Role, options: &Config) -> Result<(Source, Layout)> {
    let separator = separator::find(&head.text, role, options)?;
    let line_at = |position: usize| 1 + count(&head.text.as_bytes()[..position], head.newline);
    let (lines, open_quote) = header::sample(&head.text, separator);
    if let Some(position) = open_quote.filter(|_| head.is_all || lines.is_empty()) {
        return Err(unclosed_quote(line_at(position)));
    }
    if lines.is_empty() {
        return Err(Error::input("the file is empty"));
    }
    let has_header = !options.files.no_header;
    let width = header::width(&lines);
    let first = header::first_line(&lines, options);
    let first_line = line_at(lines[first].bytes.start);
    let below = &lines[first + usize::from(has_header)..];
    let (names, written): (Vec<String>, Vec<Option<String>>) = if has_header {
        let names = header::names(&lines[first], below, width);
        names.map_err(|error| error.at_line(Some(first_line)))?.into_iter().unzip()
    } else {
        ((1..=width.max(lines[first].extent())).map(|column| column.to_string()).collect(), Vec::new())
    };
    check::at_most("the number of columns", names.len(), limits::COLUMNS)?;
    let mut layout = Layout { has_names: has_header, ..Layout::of_text(&names, Spelling::Csv) };
    if first > 0 {
        layout.assumptions.push(format!("the lines above line {first_line} were skipped as a title"));
    }
    // Classes may have any numbers for names. Other columns with such names are probably data.
    if FamilyInfo::row_of(options.family()) != Some(Row::Classes)
        && names.iter().all(|name| is_number(name))
        && !header::is_count(&names)
    {
        let option = flag("no-header");
        layout
            .warnings
            .push(format!("line {first_line} is read as the header; if it is data, give {option}"));
    }
    let above = if has_header {
        lines[first].bytes.start
    } else {
        lines[..first].last().map_or(0, |line| line.bytes.end)
    };
    let dialect = Dialect {
        separator,
        line_break: if head.text[lines[first].bytes.clone()].ends_with("\r\n") { "\r\n" } else { "\n" },
        encoding: text.encoding,
        has_byte_order_mark: text.has_byte_order_mark,
        title: head.text[..above].into(),
        header: written,
    };
    let usual = commonest(header::rows(below).map(|line| line.cells.len())).min(names.len());
    let start = if has_header { lines[first].bytes.end } else { above };
    let likely_rows = text.size()? / (head.text.len() / line_at(head.text.len())).max(1);
    let csv = Csv { text, dialect, newline: head.newline, start, widths: usual..=names.len(), likely_rows };
    Ok((Source::Csv(csv), layout))
}

impl Csv {
    fn records<'t>(&self, bytes: &'t [u8]) -> Records<'t> {
        Records::new(bytes, self.dialect.separator, Some(self.widths.clone()))
    }

    /// The length of the whole rows at the start of `runs`, which is 0 at the end of the file.
    fn cut(&self, runs: &mut Runs, size: usize) -> Result<usize> {
        runs.fill(size)?;
        while !runs.is_all {
            let lines = runs.rest.iter().rposition(|&byte| byte == self.newline).map_or(0, |last| last + 1);
            let lines = &runs.rest[..lines];
            let open =
                lines.contains(&b'"').then(|| self.records(lines).find(|record| record.shape == Shape::Open));
            let open = open.flatten().map(|record| record.bytes.start);
            let length = open.unwrap_or(lines.len());
            if length > 0 {
                return Ok(length);
            }
            if !runs.grow()? {
                return Err(if open.is_some() { unclosed_quote(runs.line) } else { runs.too_long() });
            }
        }
        Ok(runs.rest.len())
    }

    /// The rows of a run that starts on this line.
    fn decode(&self, bytes: &[u8], mut line: usize, request: &Request) -> Result<Piece> {
        let text = self.text.checked(bytes, line, self.newline)?;
        let mut columns = vec![Strings::new(); request.columns.len()];
        let mut piece = Piece::default();
        let mut records = self.records(bytes);
        let mut plain = Plain::new(bytes, self.dialect.separator, *self.widths.end());
        loop {
            let rows = if self.newline == b'\n' {
                plain.take(&mut records.position, &request.columns, &mut columns)
            } else {
                0
            };
            piece.lines.extend(line..line + rows);
            line += rows;
            let Some(record) = records.next() else { break };
            let own_line = line;
            let counted = if record.shape == Shape::TallRow { record.bytes.start } else { record.bytes.end };
            line += bytes[counted..records.position].iter().filter(|&&byte| byte == self.newline).count();
            match record.shape {
                Shape::Open => return Err(unclosed_quote(own_line)),
                Shape::TallRow if records.has_stray_quotes(text, &record) => {
                    return Err(stray_quote("swallows the rows below, up to the next quote", own_line));
                }
                Shape::Comment => {
                    piece.comments.push((own_line, text[record.bytes].into()));
                    continue;
                }
                Shape::Row | Shape::TallRow => {
                    piece.remarks += usize::from(records::is_remark(&bytes[record.bytes.clone()]))
                }
            }
            let blank = records.blank(text);
            let cells = &records.cells;
            match blank {
                Blank::Line if !request.with_empty_lines => continue,
                Blank::No if self.widths.contains(&cells.len()) => {}
                Blank::No
                    if cells.len() < *self.widths.start() || records.extent(text) > *self.widths.end() =>
                {
                    let found = records.extent(text);
                    let message =
                        format!("the row has {found} cells, but the table has {} columns", self.widths.end());
                    let error = Error::input(message).at_line(Some(own_line));
                    return Err(if text[record.bytes].contains("\\\"") {
                        error.with_hint(
                            "a quote inside a cell must be doubled, as Spark does with escape='\"'",
                        )
                    } else {
                        error
                    });
                }
                Blank::No => {}
                _ => {
                    piece.blanks.resize(piece.lines.len(), Blank::No);
                    piece.blanks.push(blank);
                }
            }
            for (strings, &column) in columns.iter_mut().zip(&request.columns) {
                strings.push(cells.get(column).map_or(&[], |cell| &bytes[cell.clone()]));
            }
            piece.lines.push(own_line);
        }
        piece.rows = piece.lines.len();
        if !piece.blanks.is_empty() {
            piece.blanks.resize(piece.rows, Blank::No);
        }
        Ok(Piece { arrays: columns.into_iter().map(|strings| strings.finish(false)).collect(), ..piece })
    }

    pub(super) fn jobs(&self, request: Request) -> Result<Jobs<'_>> {
        /// Numbers in text take more memory than their bytes: for their offsets, lines and values.
        const BYTES_PER_SIZE: usize = 5;
        let mut runs = self.text.runs(self.newline)?;
        runs.fill(self.start)?;
        runs.take(self.start.min(runs.rest.len()));
        Ok(Box::new(std::iter::from_fn(move || {
            let length = match self.cut(&mut runs, request.size.div_ceil(BYTES_PER_SIZE)) {
                Ok(length) => Some(length).filter(|&length| length > 0)?,
                Err(error) => return Some(Job::Done(Err(error))),
            };
            let line = runs.line;
            let bytes = runs.take(length);
            let request = request.clone();
            Some(Job::Later(Box::new(move || self.decode(&bytes, line, &request))))
        })))
    }
}
