//! One file of a table, and where it has the table's columns.

use std::path::Path;
use std::sync::Arc;

use arrow_array::{Int64Array, StringArray};
use arrow_schema::{DataType, FieldRef};

use super::{Batch, Column};
use crate::Error;
use crate::io::cells::Decimals;
use crate::io::fault::cannot_read;
use crate::io::format::{Jobs, Layout, Piece, Request, Source, Spelling, pandas};

pub(in crate::io) enum Place {
    Stored(usize),
    /// The value in its folder's name.
    Key(String),
    Range(pandas::Range),
    Absent,
}

pub(in crate::io) struct Member {
    /// None for a single file.
    pub(super) file: Option<Arc<str>>,
    pub(in crate::io) source: Source,
    pub(in crate::io) layout: Layout,
    pub(in crate::io) places: Vec<Place>,
    pub(in crate::io) decimals: Option<Arc<Decimals>>,
}

impl Member {
    pub(super) fn locate(&self, error: Error) -> Error {
        match &self.file {
            Some(file) if error.line().is_some() => error.in_file(Some(file)),
            Some(file) => cannot_read(Path::new(&**file), error),
            None => error,
        }
    }

    /// The column's field, if the file stores it with a type of its own.
    pub(super) fn typed_field(&self, column: usize) -> Option<&FieldRef> {
        match self.places[column] {
            Place::Stored(own) if !self.source.is_text() => Some(&self.layout.schema.fields()[own]),
            _ => None,
        }
    }

    /// Where the file has these of the table's columns, in rising order.
    pub(super) fn stored(&self, columns: &[usize]) -> Vec<usize> {
        let own =
            |&column: &usize| if let Place::Stored(own) = self.places[column] { Some(own) } else { None };
        let mut stored: Vec<usize> = columns.iter().filter_map(own).collect();
        stored.sort_unstable();
        stored
    }

    pub(super) fn jobs(&self, request: &Request) -> Jobs<'_> {
        self.source.jobs(Request { columns: self.stored(&request.columns), ..*request })
    }

    /// A piece of [`jobs`](Self::jobs) for these `columns`, with so many rows `above` it.
    pub(super) fn batch(&self, piece: Piece, columns: &[usize], above: usize, names: &[String]) -> Batch {
        let stored = self.stored(columns);
        let mut all = vec![None; names.len()];
        for &column in columns {
            all[column] = match &self.places[column] {
                &Place::Stored(own) => {
                    let array = Arc::clone(&piece.arrays[stored.partition_point(|&other| other < own)]);
                    let spelling = if *array.data_type() == DataType::Utf8 {
                        self.layout.spelling
                    } else {
                        Spelling::Typed
                    };
                    let field = Arc::clone(&self.layout.schema.fields()[own]);
                    Some(Column { field, array, spelling, decimals: self.decimals.clone() })
                }
                Place::Key(text) => {
                    let array = Arc::new(StringArray::new_repeated(text, piece.rows));
                    Some(Column { spelling: Spelling::Plain, ..Column::named(&names[column], array) })
                }
                Place::Range(range) => {
                    let label = |row: usize| range.start.wrapping_add(range.step.wrapping_mul(row as i64));
                    let labels = Int64Array::from_iter_values((above..above + piece.rows).map(label));
                    Some(Column::named(&names[column], Arc::new(labels)))
                }
                Place::Absent => None,
            };
        }
        let Piece { rows, lines, blanks, comments, .. } = piece;
        Batch { first: 0, rows, columns: all, lines, blanks, comments, file: self.file.clone() }
    }
}
