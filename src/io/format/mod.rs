//! The file formats. Each gives its columns as Arrow arrays, a few rows at a time, and knows no rule about their meaning.

pub(super) mod csv;
mod ipc;
mod json;
pub(super) mod npy;
pub(super) mod pandas;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
mod store;
mod text;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
pub(super) use store::Store;

use crate::options::Config;
use crate::{Error, Result};

/// How a format stores its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// With a type for each column, and nulls. Text is text, whatever it says.
    Typed,
    /// As text without nulls, so that a word such as NA may mark a gap.
    Plain,
    /// Like `Plain`, and each cell still has its quotes and spaces.
    Csv,
    /// Each cell is its JSON text.
    Json,
}

/// What a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Predictions,
    Outcomes,
}

/// What a file says of itself.
pub(super) struct Layout {
    pub(super) schema: SchemaRef,
    /// Of its columns of text.
    pub(super) spelling: Spelling,
    /// False where the names are only positions, which say nothing about classes.
    pub(super) has_names: bool,
    pub(super) assumptions: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Layout {
    fn new(schema: SchemaRef, spelling: Spelling) -> Self {
        Self { schema, spelling, has_names: true, assumptions: Vec::new(), warnings: Vec::new() }
    }

    fn of_text(names: &[String], spelling: Spelling) -> Self {
        let fields: Vec<Field> = names.iter().map(|name| Field::new(name, DataType::Utf8, true)).collect();
        Self::new(Arc::new(Schema::new(fields)), spelling)
    }
}

/// What is wanted of a file.
#[derive(Clone)]
pub(super) struct Request {
    /// In rising order.
    pub(super) columns: Vec<usize>,
    /// About so many numbers, or bytes of text, make a piece.
    pub(super) size: usize,
    /// Whether an empty line is a row.
    pub(super) with_empty_lines: bool,
}

impl Request {
    /// The rows of a piece, if each has so many numbers. A row costs more than its numbers, so it counts as several.
    fn rows(&self, width: usize) -> usize {
        const LEAST_WIDTH: usize = 8;
        (self.size / width.max(LEAST_WIDTH)).max(1)
    }
}

/// Whether a row of text is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blank {
    No,
    /// Nothing is on the line.
    Line,
    /// It has only empty cells, as `,,` or `""`.
    Cells,
}

/// Some rows of one file.
#[derive(Default)]
pub(super) struct Piece {
    pub(super) rows: usize,
    /// For each column that was asked for.
    pub(super) arrays: Vec<ArrayRef>,
    /// For each row of a text file.
    pub(super) lines: Vec<usize>,
    /// For each row, or empty if none is blank.
    pub(super) blanks: Vec<Blank>,
    /// Each with its line.
    pub(super) comments: Vec<(usize, String)>,
    /// The rows that start as a comment does.
    pub(super) remarks: usize,
}

impl From<RecordBatch> for Piece {
    fn from(batch: RecordBatch) -> Self {
        Self { rows: batch.num_rows(), arrays: batch.columns().to_vec(), ..Self::default() }
    }
}

/// A piece, or the work that gives it.
pub(super) enum Job<'s> {
    Done(Result<Piece>),
    /// It can run on any thread.
    Later(Box<dyn FnOnce() -> Result<Piece> + Send + 's>),
}

pub(super) type Jobs<'s> = Box<dyn Iterator<Item = Job<'s>> + 's>;

/// An open file.
pub(super) enum Source {
    Csv(csv::Csv),
    Json(json::Json),
    Arrays(npy::Arrays),
    Ipc(ipc::Ipc),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Parquet),
}

/// Opens a file whose first bytes tell its format.
type Opener = fn(Store) -> Result<(Source, Layout)>;

fn refusal(message: &str, hint: &str) -> Result<(Source, Layout)> {
    Err(Error::input(message).with_hint(hint))
}

/// Text has no signature.
fn opener(signature: &[u8]) -> Option<Opener> {
    Some(match signature {
        b"\x93NUMPY" => npy::single,
        [b'P', b'K', 3 | 5, 4 | 6, ..] => |store| npy::archive(store.unpacked()?),
        b"ARROW1" => |store| ipc::open(ipc::Ipc::File(store.unpacked()?)),
        [0xff, 0xff, 0xff, 0xff, ..] => |store| ipc::open(ipc::Ipc::Stream(store)),
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..] => |store| parquet::open(store.unpacked()?),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..] => |_| refusal("the file is Parquet", "turn on the `parquet` feature"),
        [b'F', b'E', b'A', b'1', ..] => {
            |_| refusal("the file is in the first version of Feather", "save it in version 2")
        }
        [0x1f, 0x8b, ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | b"\xfd7zXZ\0"
        | [b'B', b'Z', b'h', _, b'1', b'A'] => |_| {
            refusal(
                "the file is compressed twice, or with Zstandard, xz or bzip2",
                "unpack it, or pipe it in and give - as the file",
            )
        },
        [0x80, 2..=5, ..] => |_| {
            refusal(
                "the file is a Python pickle, which is never loaded",
                "save it with numpy.savez, or as CSV or Parquet",
            )
        },
        _ => return None,
    })
}

impl Source {
    /// The format is told from the content.
    pub(super) fn open(store: Store, role: Role, options: &Config) -> Result<(Self, Layout)> {
        if let Some(open) = opener(&store.signature()?) {
            return open(store);
        }
        let text = text::Text::new(store, options)?;
        let head = text.head()?;
        if json::is_json(&head.text) { json::open(text) } else { csv::open(text, &head, role, options) }
    }

    /// Whether it would be opened as text.
    pub(super) fn is_text_in(store: &Store) -> Result<bool> {
        Ok(opener(&store.signature()?).is_none())
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::Csv(_) | Self::Json(_))
    }

    /// The number of rows of these columns, if it is known without reading them.
    pub(super) fn rows(&self, columns: &[usize]) -> Option<usize> {
        match self {
            Self::Csv(_) | Self::Ipc(_) => None,
            Self::Json(json) => Some(json.rows),
            Self::Arrays(arrays) => Some(arrays.rows(columns)),
            #[cfg(feature = "parquet")]
            Self::Parquet(parquet) => Some(parquet.rows()),
        }
    }

    pub(super) fn jobs(&self, request: Request) -> Jobs<'_> {
        let jobs = match self {
            Self::Csv(csv) => csv.jobs(request),
            Self::Json(json) => json.jobs(request),
            Self::Arrays(arrays) => arrays.jobs(request),
            Self::Ipc(ipc) => ipc.jobs(request),
            #[cfg(feature = "parquet")]
            Self::Parquet(parquet) => Ok(parquet.jobs(request)),
        };
        jobs.unwrap_or_else(|error| Box::new(std::iter::once(Job::Done(Err(error)))))
    }
}

/// The commonest value; the largest of equals.
fn commonest(values: impl IntoIterator<Item = usize>) -> usize {
    let mut counts = std::collections::BTreeMap::<usize, usize>::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}

/// The numbers in one row of a column of this type, as far as the type tells.
fn width(data_type: &DataType) -> usize {
    match data_type {
        DataType::FixedSizeList(inner, length) => width(inner.data_type()).saturating_mul(*length as usize),
        _ => 1,
    }
}
