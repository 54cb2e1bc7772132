//! Which of the first lines is the header, and what it calls the columns.

use std::collections::HashSet;
use std::ops::Range;

use super::records::{self, Records, Shape, trimmed};
use crate::base::flag::flag;
use crate::io::cells::{is_missing, is_number};
use crate::io::format::commonest;
use crate::options::Config;
use crate::{Error, Result};

/// Rows from which the separator and the header are judged.
pub(super) const SAMPLE: usize = 60;

/// One of the first lines that hold something.
pub(super) struct Line {
    /// As they are written.
    pub(super) written: Vec<String>,
    pub(super) cells: Vec<String>,
    /// With the line break that ends it.
    pub(super) bytes: Range<usize>,
    /// A comment, or a header as `numpy.savetxt` writes it.
    pub(super) is_remark: bool,
}

impl Line {
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// The number of cells, up to the last that is not empty.
    pub(super) fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// How many of the columns that the options name it has.
    pub(super) fn named(&self, options: &Config) -> usize {
        let has = |name: &&str| self.filled().any(|cell| cell.trim_start_matches("# ") == *name);
        options.columns().filter(|name| !is_number(name)).filter(has).count()
    }
}

/// The first lines, and where a quote opens that the text does not close.
pub(super) fn sample(text: &str, separator: u8) -> (Vec<Line>, Option<usize>) {
    let mut records = Records::new(text.as_bytes(), separator, None);
    let mut lines = Vec::new();
    let mut rows = 0;
    while let Some(record) = records.next().filter(|_| rows < SAMPLE) {
        let written: Vec<&str> = match record.shape {
            Shape::Open => return (lines, Some(record.bytes.start)),
            Shape::Comment => records::split(&text[record.bytes.clone()], separator),
            _ => records.cells.iter().map(|cell| &text[cell.clone()]).collect(),
        };
        let line = Line {
            cells: written.iter().map(|cell| trimmed(cell).into()).collect(),
            written: written.into_iter().map(Into::into).collect(),
            bytes: record.bytes.start..records.position,
            is_remark: record.shape == Shape::Comment,
        };
        if line.extent() > 0 {
            rows += usize::from(!line.is_remark);
            lines.push(line);
        }
    }
    (lines, None)
}

pub(super) fn rows(lines: &[Line]) -> impl Iterator<Item = &Line> + Clone {
    lines.iter().filter(|line| !line.is_remark)
}

/// How many cells most rows fill.
pub(super) fn width(lines: &[Line]) -> usize {
    commonest(rows(lines).map(Line::extent))
}

/// The position of the header, or of the first row of data if there is none.
pub(super) fn first_line(lines: &[Line], options: &Config) -> usize {
    let width = width(lines);
    let has_header = !options.files.no_header;
    let is_full = |line: &Line| {
        let is_comment = !has_header && line.cells[0].starts_with('#') && !is_missing(&line.cells[0]);
        // Rows of data always stay: a missing value in the first must not make it a title.
        let is_data = !has_header && line.filled().all(is_number);
        !is_comment
            && (is_data
                || line.filled().count() >= width.min(2).max(width / 2)
                || line.cells[0].is_empty() && line.extent() == width)
    };
    let first = lines.iter().position(is_full).unwrap_or(0);
    if !has_header {
        return first;
    }
    // A title can have as many cells as the header, which is then a row of words below it.
    let is_words = |line: &Line| line.filled().all(|cell| !is_number(cell) && !is_missing(cell));
    let has_numbers = rows(&lines[first..]).any(|line| line.filled().any(is_number));
    let above_data = (first..lines.len()).take_while(|&k| {
        k == first
            || lines[k].is_remark
            || lines[k - 1].is_remark
            || !is_full(&lines[k])
            || is_words(&lines[k])
    });
    let candidates = above_data.filter(|&k| is_full(&lines[k]) && (k == first || is_words(&lines[k])));
    // Of equals it is the last, unless the rows hold only words themselves.
    let is_last_best = has_numbers && width > 1;
    let merit = |&k: &usize| {
        let line = &lines[k];
        let named = line.named(options);
        let is_plain_header = !line.is_remark && (has_numbers || named > 0) && line.extent() + 1 >= width;
        (named, is_plain_header, if is_last_best && named == 0 { k } else { lines.len() - k })
    };
    candidates.max_by_key(merit).unwrap_or(first)
}

fn are_distinct<'c>(mut cells: impl Iterator<Item = &'c str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| seen.insert(cell))
}

/// The names of the columns, each with its cell as it is written, if it has one.
pub(super) fn names(header: &Line, below: &[Line], width: usize) -> Result<Vec<(String, Option<String>)>> {
    let name = |cell: &String| cell.trim_matches(['"', '\u{feff}']).to_owned();
    let mut names: Vec<_> =
        header.cells.iter().map(name).zip(header.written.iter().cloned().map(Some)).collect();
    // numpy.savetxt starts the header with "# ".
    match names[0].0.strip_prefix("# ") {
        Some(rest) => names[0].0 = rest.trim().into(),
        None if names[0].0 == "#" && names.len() > width => drop(names.remove(0)),
        None => {}
    }
    // pandas calls columns 0, 1, 2, and classes can be -1 and 1; any other row of numbers is data.
    let named = || names.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty());
    if named().all(is_number) && !(named().all(|name| name.parse::<i64>().is_ok()) && are_distinct(named())) {
        return Err(Error::input("the first row holds numbers, not column names")
            .with_hint(format!("if the file has no header, give {}", flag("no-header"))));
    }
    // R's write.table leaves the row names without a header cell.
    if names.len() + 1 == width
        && header.cells.len() < width
        && are_distinct(rows(below).map(|line| line.cells[0].as_str()))
    {
        names.insert(0, (String::new(), None));
    }
    Ok(names)
}

/// Whether names that are all numbers only count the columns, from 0 or from 1.
pub(super) fn is_count(names: &[String]) -> bool {
    let named = || names.iter().filter(|name| !name.is_empty());
    (0..2).any(|from| (from..).zip(named()).all(|(k, name)| name.parse() == Ok(k)))
}
