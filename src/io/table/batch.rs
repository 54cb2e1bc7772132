//! Some rows of a table.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, UInt64Array};
use arrow_schema::{Field, FieldRef};

use crate::base::lines::Lines;
use crate::io::cells::{Decimals, Mark};
use crate::io::fault::{cannot_read, unreadable};
use crate::io::format::{Blank, Spelling};
use crate::{Error, Result};

/// Cells as a file stores them. `numbers` and `texts` have the rules by which they are read.
#[derive(Clone)]
pub(in crate::io) struct Column {
    pub(in crate::io) field: FieldRef,
    pub(in crate::io) array: ArrayRef,
    pub(in crate::io) spelling: Spelling,
    /// Only delimited text has any other mark than the point.
    pub(in crate::io) decimals: Option<Arc<Decimals>>,
}

impl Column {
    pub(in crate::io) fn typed(field: FieldRef, array: ArrayRef) -> Self {
        Self { field, array, spelling: Spelling::Typed, decimals: None }
    }

    pub(in crate::io) fn named(name: &str, array: ArrayRef) -> Self {
        Self::typed(Arc::new(Field::new(name, array.data_type().clone(), true)), array)
    }

    pub(in crate::io) fn name(&self) -> &str {
        self.field.name()
    }

    pub(in crate::io) fn mark(&self) -> Mark {
        self.decimals.as_ref().map_or(Mark::Point, |decimals| decimals.mark)
    }

    /// Whether a word such as NA may mark a gap, since the format has no other way to.
    pub(in crate::io) fn lacks_nulls(&self) -> bool {
        matches!(self.spelling, Spelling::Csv | Spelling::Plain)
    }

    fn with(&self, array: ArrayRef) -> Self {
        Self { array, ..self.clone() }
    }
}

#[derive(Clone, Default)]
pub(in crate::io) struct Batch {
    /// The number of the table's rows above it.
    pub(in crate::io) first: usize,
    pub(in crate::io) rows: usize,
    /// For each column of the table, if it was asked for and this file has it.
    pub(in crate::io) columns: Vec<Option<Column>>,
    /// For each row of a text file.
    pub(in crate::io) lines: Vec<usize>,
    /// For each row, or empty if none is blank.
    pub(in crate::io) blanks: Vec<Blank>,
    /// Each with its line.
    pub(in crate::io) comments: Vec<(usize, String)>,
    /// Its file, if the table is a folder.
    pub(in crate::io) file: Option<Arc<str>>,
}

impl Batch {
    /// `names` are those of the table.
    pub(in crate::io) fn column(&self, column: usize, names: &[String]) -> Result<&Column> {
        self.columns[column].as_ref().ok_or_else(|| {
            let lack = format!("it lacks the column {:?}, which other files have", names[column]);
            cannot_read(self.file.as_deref().unwrap_or_default().as_ref(), lack)
        })
    }

    /// Gives an error about one of its rows the place that the row has in the file.
    pub(in crate::io) fn locate(&self, error: Error) -> Error {
        self.places().locate(error).shifted(self.first)
    }

    pub(in crate::io) fn places(&self) -> Lines {
        Lines {
            numbers: self.lines.clone(),
            files: self.file.iter().map(|file| (0, Arc::clone(file))).collect(),
        }
    }

    /// Without the comments.
    pub(in crate::io) fn slice(&self, rows: Range<usize>) -> Self {
        let slice = |column: &Column| column.with(column.array.slice(rows.start, rows.len()));
        Self {
            first: self.first + rows.start,
            rows: rows.len(),
            columns: self.columns.iter().map(|column| column.as_ref().map(slice)).collect(),
            lines: self.lines.get(rows.clone()).unwrap_or_default().to_vec(),
            blanks: self.blanks.get(rows).unwrap_or_default().to_vec(),
            comments: Vec::new(),
            file: self.file.clone(),
        }
    }

    /// These rows, and nulls for a `None`.
    pub(in crate::io) fn take(&self, rows: impl IntoIterator<Item = Option<usize>>) -> Result<Self> {
        let rows: UInt64Array = rows.into_iter().map(|row| row.map(|row| row as u64)).collect();
        let take = |column: &Column| {
            arrow_select::take::take(&column.array, &rows, None).map(|array| column.with(array))
        };
        let columns = self.columns.iter().map(|column| column.as_ref().map(take).transpose());
        let line = |row: Option<u64>| self.lines.get(row.unwrap_or(0) as usize).copied();
        Ok(Self {
            first: self.first,
            rows: rows.len(),
            columns: columns.collect::<Result<_, _>>().map_err(unreadable)?,
            lines: rows.iter().map_while(line).collect(),
            blanks: Vec::new(),
            comments: self.comments.clone(),
            file: self.file.clone(),
        })
    }

    /// Batches of one table as one. `names` are the table's.
    pub(in crate::io) fn joined(batches: &[Self], names: &[String]) -> Result<Self> {
        let join = |k: usize| {
            let Some(first) = batches.iter().find_map(|batch| batch.columns[k].as_ref()) else {
                return Ok(None);
            };
            let is_alike = |column: &Column| {
                (column.spelling, column.mark()) == (first.spelling, first.mark())
                    && column.array.data_type() == first.array.data_type()
            };
            let array = |batch| match Self::column(batch, k, names)? {
                column if is_alike(column) => Ok(column.array.as_ref()),
                _ => {
                    Err(Error::input(format!("the files store the column {:?} in different ways", names[k])))
                }
            };
            let arrays: Vec<_> = batches.iter().map(array).collect::<Result<_>>()?;
            Ok(Some(first.with(arrow_select::concat::concat(&arrays).map_err(unreadable)?)))
        };
        let is_one_file = batches.iter().all(|batch| batch.file.is_none());
        Ok(Self {
            rows: batches.iter().map(|batch| batch.rows).sum(),
            columns: (0..names.len()).map(join).collect::<Result<_>>()?,
            lines: batches.iter().filter(|_| is_one_file).flat_map(|batch| &batch.lines).copied().collect(),
            ..Self::default()
        })
    }
}
