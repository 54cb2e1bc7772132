//! A text file as a stream of UTF-8, in runs of whole rows.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Store;
use crate::base::flag::flag;
use crate::io::fault::broken;
use crate::options::Config;
use crate::{Error, Result, limits};

pub(super) struct Text {
    store: Store,
    pub(super) encoding: &'static Encoding,
    pub(super) has_byte_order_mark: bool,
}

/// The first lines, from which the separator and the header are judged.
pub(super) struct Head {
    pub(super) text: String,
    /// Whether that is all of the file.
    pub(super) is_all: bool,
    /// The byte by which lines are counted.
    pub(super) newline: u8,
}

pub(super) fn count(bytes: &[u8], wanted: u8) -> usize {
    // A count in one byte lets the loop use wide vectors.
    let in_part =
        |part: &[u8]| part.iter().fold(0u8, |count, &byte| count.wrapping_add((byte == wanted).into()));
    bytes.chunks(u8::MAX.into()).map(|part| usize::from(in_part(part))).sum()
}

/// What is not yet handed out of a file.
pub(super) struct Runs {
    reader: Box<dyn Read + Send>,
    pub(super) rest: Vec<u8>,
    /// Whether `rest` reaches to the end of the file.
    pub(super) is_all: bool,
    /// Of the first byte of `rest`, from 1.
    pub(super) line: usize,
    newline: u8,
}

impl Runs {
    /// Reads on until `rest` has so many bytes.
    pub(super) fn fill(&mut self, length: usize) -> Result<()> {
        let wanted = length.saturating_sub(self.rest.len());
        self.rest.reserve_exact(wanted);
        self.is_all |=
            (&mut self.reader).take(wanted as u64).read_to_end(&mut self.rest).map_err(broken)? < wanted;
        Ok(())
    }

    /// Doubles `rest`, for a row that does not end in it. False at the limit.
    pub(super) fn grow(&mut self) -> Result<bool> {
        let may_grow = self.rest.len() < limits::ROW_BYTES;
        if may_grow {
            self.fill(2 * self.rest.len())?;
        }
        Ok(may_grow)
    }

    pub(super) fn line_at(&self, position: usize) -> usize {
        self.line + count(&self.rest[..position], self.newline)
    }

    pub(super) fn too_long(&self) -> Error {
        Error::input(format!("the row is longer than the limit of {} MiB", limits::ROW_BYTES >> 20))
            .at_line(Some(self.line))
    }

    pub(super) fn take(&mut self, length: usize) -> Vec<u8> {
        self.line = self.line_at(length);
        let rest = self.rest.split_off(length);
        std::mem::replace(&mut self.rest, rest)
    }
}

impl Text {
    pub(super) fn new(store: Store, options: &Config) -> Result<Self> {
        let label = options.files.encoding.as_deref().unwrap_or("UTF-8");
        let named = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::input(format!("{} cannot be {label:?}", flag("encoding"))).with_hint(
                "give a name such as utf-8, windows-1252, latin1, utf-16le, macintosh or shift_jis",
            )
        })?;
        let marked = Encoding::for_bom(&store.signature()?).map(|(encoding, _)| encoding);
        Ok(Self { store, encoding: marked.unwrap_or(named), has_byte_order_mark: marked.is_some() })
    }

    /// In bytes; 0 if it is packed.
    pub(super) fn size(&self) -> Result<usize> {
        Ok(if self.store.is_packed()? { 0 } else { self.store.size()? as usize })
    }

    pub(super) fn runs(&self, newline: u8) -> Result<Runs> {
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.store.stream()?);
        Ok(Runs { reader: Box::new(reader), rest: Vec::new(), is_all: false, line: 1, newline })
    }

    /// Fails unless the bytes, which start on this line, were text in the file's encoding.
    pub(super) fn checked<'b>(&self, bytes: &'b [u8], line: usize, newline: u8) -> Result<&'b str> {
        let name = self.encoding.name();
        let hint = |example: &str| format!("name its encoding, as with {}", flag("encoding").set(example));
        if bytes.contains(&0) {
            let error =
                Error::input(format!("the file is neither text in {name}, nor NumPy, Parquet or Arrow"));
            return Err(error.with_hint(format!("if it is text, {}", hint("utf-16le"))));
        }
        let refuse = |position: usize| {
            Error::input(format!("the text is not {name}"))
                .at_line(Some(line + count(&bytes[..position], newline)))
                .with_hint(hint("windows-1252"))
        };
        let text = str::from_utf8(bytes).map_err(|error| refuse(error.valid_up_to()))?;
        let replaced = (self.encoding != UTF_8).then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
        replaced.map_or(Ok(text), |position| Err(refuse(position)))
    }

    pub(super) fn head(&self) -> Result<Head> {
        /// Room for a long title above the rows that are judged. Of very long lines a dozen must do.
        const LINES: usize = 400;
        const LONG_LINES: usize = 12;
        const LONG_HEAD: usize = 1 << 20;
        let is_break = |byte: &u8| b"\r\n".contains(byte);
        let mut runs = self.runs(b'\n')?;
        runs.fill(1 << 14)?;
        loop {
            let lines = runs.rest.split(is_break).filter(|line| !line.is_empty()).count();
            let wanted = if runs.rest.len() < LONG_HEAD { LINES } else { LONG_LINES };
            if runs.is_all || lines > wanted || runs.rest.contains(&0) || !runs.grow()? {
                break;
            }
        }
        let newline = if runs.rest.contains(&b'\n') { b'\n' } else { b'\r' };
        // The last line may be cut, even within a character.
        let whole_lines = runs.rest.iter().rposition(is_break).filter(|_| !runs.is_all);
        let text = self.checked(&runs.rest[..whole_lines.unwrap_or(runs.rest.len())], 1, newline)?;
        Ok(Head { text: text.into(), is_all: runs.is_all, newline })
    }
}

/// The cells of one column, as they are gathered.
#[derive(Clone)]
pub(super) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<i32>,
}

impl Strings {
    pub(super) fn new() -> Self {
        Self { bytes: Vec::new(), ends: vec![0] }
    }

    /// A run is far shorter than an offset can count.
    pub(super) fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.ends.push(self.bytes.len() as i32);
    }

    /// The same for a part of some text. A copy of a fixed length needs no call.
    #[inline]
    pub(super) fn push_part(&mut self, text: &[u8], part: Range<usize>) {
        const USUAL: usize = 32;
        let end = self.bytes.len() + part.len();
        match text[part.start..].first_chunk::<USUAL>().filter(|_| part.len() <= USUAL) {
            Some(more) => self.bytes.extend_from_slice(more),
            None => self.bytes.extend_from_slice(&text[part]),
        }
        self.bytes.truncate(end);
        self.ends.push(end as i32);
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len() - 1
    }

    /// The cells must be parts of checked text.
    pub(super) fn finish(self, is_empty_null: bool) -> ArrayRef {
        let nulls =
            is_empty_null.then(|| NullBuffer::from_iter(self.ends.windows(2).map(|ends| ends[0] < ends[1])));
        Arc::new(StringArray::new(OffsetBuffer::new(self.ends.into()), self.bytes.into(), nulls))
    }
}
