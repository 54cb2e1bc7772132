//! Delimited text. Cells that came from such text go out as they were written.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{Format, Heading, Origin, Out, Sink};
use crate::Result;
use crate::base::number::counted;
use crate::base::parallel;
use crate::io::cells::Mark;
use crate::io::fault::unwritable;
use crate::io::format::csv::{NONE, content, trimmed};
use crate::io::format::{Source, Spelling};
use crate::io::table::{Batch, Column, Style, Told};

/// Whether a spreadsheet would run the text. A handle, a phone number or a dash starts alike, but calls nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_function = |before: &str| {
        before.chars().rev().take_while(|c| c.is_alphanumeric() || "._".contains(*c)).any(char::is_alphabetic)
    };
    let calls_function = || text.match_indices('(').any(|(at, _)| is_function(&text[..at]));
    let calls_program = || text.split_once('|').is_some_and(|(_, topic)| topic.contains('!'));
    text.starts_with('=') || text.starts_with(['+', '-', '@']) && (calls_function() || calls_program())
}

/// Some lines, and how many of their cells got an apostrophe.
struct Text {
    separator: char,
    text: String,
    guarded: usize,
}

impl Text {
    fn push_content(&mut self, text: &str) {
        let is_formula = is_formula(text);
        self.guarded += usize::from(is_formula);
        let is_quoted =
            text.is_empty() || text.starts_with("# ") || text.contains([self.separator, '"', '\n', '\r']);
        self.text.extend(is_quoted.then_some('"').into_iter().chain(is_formula.then_some('\'')));
        if is_quoted {
            self.text.extend([&text.replace('"', "\"\""), "\""]);
        } else {
            self.text.push_str(text);
        }
    }

    /// A cell of a delimited file, which may have had another separator.
    fn push_written(&mut self, cell: &str) {
        let is_intact = match cell.as_bytes() {
            [first, ..] if first.is_ascii_alphanumeric() => {
                !cell.bytes().any(|byte| char::from(byte) == self.separator)
            }
            [b'"', .., b'"'] => !is_formula(&content(cell)),
            [b'"', ..] => !cell.contains(self.separator) && !is_formula(&cell.replace('"', "")),
            _ => !cell.contains(self.separator) && !is_formula(cell),
        };
        if is_intact { self.text.push_str(cell) } else { self.push_content(&content(cell)) }
    }

    /// A title or a comment, whose parts a spreadsheet takes for cells too.
    fn push_remark(&mut self, remark: &str) {
        for part in remark.split_inclusive([self.separator, '\n', '\r']) {
            let inner = part.strip_prefix('"').unwrap_or(part);
            let is_formula = is_formula(inner);
            self.guarded += usize::from(is_formula);
            self.text.extend([&part[..part.len() - inner.len()], if is_formula { "'" } else { "" }, inner]);
        }
    }
}

/// Adds a row's cell of one column.
type Cells<'c> = Box<dyn Fn(usize, &mut Text) + 'c>;

struct Manner {
    separator: char,
    line_break: &'static str,
    encoding: &'static Encoding,
    has_decimal_comma: bool,
}

impl Manner {
    fn cells<'c>(&self, column: Option<&'c Column>) -> Result<Cells<'c>> {
        let Some(column) = column else { return Ok(Box::new(|_, _| {})) };
        if column.spelling == Spelling::Csv {
            let cells = column.array.as_string::<i32>();
            return Ok(Box::new(|row, to| to.push_written(cells.value(row))));
        }
        let is_null = column.nulls();
        if let Some(numbers) =
            column.array.as_primitive_opt::<Float64Type>().filter(|_| !self.has_decimal_comma)
        {
            return Ok(Box::new(move |row, to| {
                if !is_null(row) {
                    to.text.push_str(zmij::Buffer::new().format(numbers.value(row)));
                }
            }));
        }
        let text = column.texts(Style::Exact)?;
        let has_comma = self.has_decimal_comma && column.array.data_type().is_numeric();
        Ok(Box::new(move |row, to| match text(row) {
            _ if is_null(row) => {}
            text if has_comma => to.push_content(&text.replace('.', ",")),
            text => to.push_content(&text),
        }))
    }

    fn text(&self) -> Text {
        Text { separator: self.separator, text: String::new(), guarded: 0 }
    }

    fn lines(&self, batch: &Batch) -> Result<Text> {
        let columns: Vec<Cells<'_>> =
            batch.columns.iter().map(|column| self.cells(column.as_ref())).collect::<Result<_>>()?;
        let mut lines = self.text();
        let mut comments = batch.comments.iter().peekable();
        for row in 0..=batch.rows {
            while let Some((_, comment)) =
                comments.next_if(|(line, _)| batch.lines.get(row).is_none_or(|own| line < own))
            {
                lines.push_remark(comment);
                lines.text.push_str(self.line_break);
            }
            if row == batch.rows {
                break;
            }
            for cells in &columns {
                cells(row, &mut lines);
                lines.text.push(self.separator);
            }
            lines.text.pop();
            lines.text.push_str(self.line_break);
        }
        Ok(lines)
    }

    fn encoded<'t>(&self, text: &'t str) -> Result<Cow<'t, [u8]>> {
        if [UTF_16LE, UTF_16BE].contains(&self.encoding) {
            let bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(bytes).collect());
        }
        match self.encoding.encode(text) {
            (bytes, _, false) => Ok(bytes),
            _ => Err(unwritable(format!("{} lacks some of its characters", self.encoding.name()))),
        }
    }
}

pub(super) struct Csv<'w> {
    to: Out<'w>,
    manner: Manner,
    guarded: usize,
}

impl<'w> Csv<'w> {
    pub(super) fn new(format: Format, heading: &Heading<'_>, to: Out<'w>) -> Result<Self> {
        let first = heading.table.first();
        let dialect = if let Source::Csv(old) = &first.source { Some(&old.dialect) } else { None };
        let has_decimal_comma = first.decimals.as_ref().is_some_and(|decimals| decimals.mark == Mark::Comma);
        let separator = match dialect.map(|dialect| dialect.separator) {
            _ if format == Format::Tsv => '\t',
            Some(b'\t' | b' ' | NONE) | None if has_decimal_comma => ';',
            Some(b'\t' | b' ' | NONE) | None => ',',
            Some(own) => own.into(),
        };
        let line_break = dialect.map_or("\n", |dialect| dialect.line_break);
        let manner = Manner {
            separator,
            line_break,
            encoding: dialect.map_or(UTF_8, |dialect| dialect.encoding),
            has_decimal_comma,
        };
        let mut head = manner.text();
        if let Some(dialect) = dialect {
            head.text.extend(dialect.has_byte_order_mark.then_some('\u{feff}'));
            head.push_remark(&dialect.title);
        }
        for (field, origin) in heading.schema.fields().iter().zip(&heading.origins) {
            let is_own = |cell: &&String| trimmed(cell).trim_start_matches("# ") == field.name();
            let kept = if let Origin::Kept(column) = origin { Some(*column) } else { None };
            let column = kept.or_else(|| heading.table.names.iter().position(|name| name == field.name()));
            match dialect
                .zip(column)
                .and_then(|(dialect, column)| dialect.header.get(column)?.as_ref())
                .filter(is_own)
            {
                Some(cell) => head.push_written(cell),
                None => head.push_content(field.name()),
            }
            head.text.push(separator);
        }
        head.text.pop();
        head.text.push_str(line_break);
        let mut csv = Self { to, manner, guarded: 0 };
        csv.put(&head).map(|()| csv)
    }

    fn put(&mut self, lines: &Text) -> Result<()> {
        self.guarded += lines.guarded;
        self.to.write_all(&self.manner.encoded(&lines.text)?).map_err(unwritable)
    }
}

impl Sink for Csv<'_> {
    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let manner = &self.manner;
        parallel::consume(batches, &|batch| manner.lines(&batch))?
            .iter()
            .try_for_each(|lines| self.put(lines))
    }

    fn finish(self: Box<Self>, told: &mut Told) -> Result<()> {
        let cells = counted(self.guarded, "cell");
        told.warnings.extend((self.guarded > 0).then(|| {
            format!("{cells} that a spreadsheet would run as a formula got an apostrophe in front")
        }));
        Ok(())
    }
}
