//! One Parquet file: its columns, and what pandas noted about them.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parquet::column::page::PageReader;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, SerializedPageReader};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use serde_json::Value;

use super::leaf::{self, Cell, Leaf, Meaning};
use crate::base::check;
use crate::io::table::Kind;
use crate::io::{damaged, unreadable};
use crate::{Error, Result, limits};

/// The parquet crate panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged()))
}

/// How a column is laid out in the leaves of the schema.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// One leaf, within this many lists.
    Plain(i16),
    /// Spark's struct of `type`, `size`, `indices` and `values`.
    Vector,
    /// Any other struct, or a map.
    Nested,
}

#[derive(Clone)]
pub(super) enum Store {
    Bytes(Bytes),
    /// Each read opens it anew, since threads would otherwise share one position in it.
    File(PathBuf),
}

fn pages(
    source: impl ChunkReader + 'static,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> Option<Box<dyn PageReader>> {
    Some(Box::new(SerializedPageReader::new(Arc::new(source), chunk, rows, None).ok()?))
}

fn total(groups: &[RowGroupMetaData], count: fn(&RowGroupMetaData) -> i64) -> usize {
    groups
        .iter()
        .fold(0, |total, group| total.saturating_add(usize::try_from(count(group)).unwrap_or(usize::MAX)))
}

fn values(group: &RowGroupMetaData) -> i64 {
    group.columns().iter().map(ColumnChunkMetaData::num_values).fold(0, i64::saturating_add)
}

#[derive(Clone)]
pub(super) struct Part {
    store: Store,
    metadata: Arc<ParquetMetaData>,
    /// The row groups that are read.
    groups: Range<usize>,
    pub(super) rows: usize,
    pub(super) names: Vec<String>,
    /// The leaves of each column.
    leaves: Vec<Range<usize>>,
    /// The columns that pandas saved its index in.
    pub(super) index: Vec<String>,
    /// The start and step of an index that pandas only described.
    pub(super) range: Option<(i64, i64)>,
    /// Parquet has no type for these, and stores them as whole numbers.
    durations: Vec<String>,
}

impl Part {
    pub(super) fn new(store: Store) -> Result<Self> {
        let metadata = guarded(|| {
            let reader = ParquetMetaDataReader::new();
            match &store {
                Store::Bytes(bytes) => reader.parse_and_finish(bytes),
                Store::File(path) => reader.parse_and_finish(&File::open(path).map_err(unreadable)?),
            }
            .map_err(|_| damaged())
        })?;
        let (rows, groups) =
            (total(metadata.row_groups(), RowGroupMetaData::num_rows), 0..metadata.num_row_groups());
        let schema = metadata.file_metadata().schema_descr();
        let (mut names, mut leaves) = (Vec::new(), Vec::<Range<usize>>::new());
        for leaf in 0..schema.num_columns() {
            match leaves.last_mut() {
                Some(last) if schema.get_column_root_idx(last.start) == schema.get_column_root_idx(leaf) => {
                    last.end += 1
                }
                _ => {
                    names.push(schema.get_column_root(leaf).name().to_owned());
                    leaves.push(leaf..leaf + 1);
                }
            }
        }
        let notes = metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let pandas: Value = notes
            .filter(|note| note.key == "pandas")
            .find_map(|note| serde_json::from_str(note.value.as_deref()?).ok())
            .unwrap_or_default();
        let list = |key: &str| pandas[key].as_array().into_iter().flatten();
        let range = list("index_columns").find_map(|index| {
            let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
            // Arrow keeps the note when it drops rows, and the range then no longer fits.
            let (start, step) = (start?, step?);
            let beyond = i128::from(start) + i128::from(step) * rows as i128 - i128::from(stop?);
            (beyond.abs() < i128::from(step).abs()).then_some((start, step))
        });
        let index = list("index_columns").filter_map(|name| Some(name.as_str()?.to_owned())).collect();
        let durations = list("columns")
            .filter(|column| column["numpy_type"].as_str().is_some_and(|kind| kind.starts_with("timedelta")))
            .filter_map(|column| Some(column["field_name"].as_str()?.to_owned()))
            .collect();
        Ok(Self { store, metadata: Arc::new(metadata), groups, rows, names, leaves, index, range, durations })
    }

    fn groups(&self) -> &[RowGroupMetaData] {
        &self.metadata.row_groups()[self.groups.clone()]
    }

    /// In all columns.
    pub(super) fn values(&self) -> usize {
        total(self.groups(), values)
    }

    /// Fails if it is too large to be read at once.
    pub(super) fn check_size(&self) -> Result<()> {
        check::at_most("the number of rows", self.rows, limits::ROWS)?;
        let size = total(self.groups(), |group| group.total_byte_size() / 8);
        check::at_most("the decompressed size in numbers", size, limits::VALUES).map(drop)
    }

    /// Runs of whole row groups that have rows, each with at least `least` values if that many are left.
    pub(super) fn runs(&self, least: usize) -> impl Iterator<Item = Self> + use<> {
        let (mut runs, mut start, mut held) = (Vec::new(), self.groups.start, 0);
        for end in self.groups.start + 1..=self.groups.end {
            held = total(&self.metadata.row_groups()[end - 1..end], values).saturating_add(held);
            if held >= least || end == self.groups.end {
                runs.push(start..end);
                (start, held) = (end, 0);
            }
        }
        let whole = self.clone();
        let part = move |groups: Range<usize>| {
            let rows = total(&whole.metadata.row_groups()[groups.clone()], RowGroupMetaData::num_rows);
            Some(Self { groups, rows, range: None, ..whole.clone() }).filter(|_| rows > 0)
        };
        runs.into_iter().filter_map(part)
    }

    /// The position of each column, by name.
    pub(super) fn positions(&self) -> HashMap<&String, usize> {
        self.names.iter().zip(0..).collect()
    }

    fn schema(&self) -> &SchemaDescriptor {
        self.metadata.file_metadata().schema_descr()
    }

    /// The leaf that holds the column's values.
    fn last(&self, column: usize) -> &ColumnDescriptor {
        &self.schema().columns()[self.leaves[column].end - 1]
    }

    fn layout(&self, column: usize) -> Layout {
        let leaves = &self.schema().columns()[self.leaves[column].clone()];
        let fields = || leaves.iter().map(|leaf| leaf.path().parts().get(1).map_or("", String::as_str));
        match leaves {
            [leaf] if leaf.path().parts().len() == 1 || (1..=2).contains(&leaf.max_rep_level()) => {
                Layout::Plain(leaf.max_rep_level())
            }
            _ if fields().eq(["type", "size", "indices", "values"])
                && leaves.iter().map(|leaf| leaf.max_rep_level()).eq([0, 0, 1, 1]) =>
            {
                Layout::Vector
            }
            _ => Layout::Nested,
        }
    }

    pub(super) fn has_lists(&self, column: usize) -> bool {
        matches!(self.layout(column), Layout::Plain(1..))
    }

    /// What the column holds in words, unless it is numbers.
    pub(super) fn other_than_numbers(&self, column: usize) -> Option<&'static str> {
        if self.layout(column) == Layout::Nested {
            return Some("structs, maps or deeply nested lists");
        }
        let duration = self.durations.contains(&self.names[column]).then_some("lengths of time");
        duration.or(Meaning::of(self.last(column)).other_than_numbers())
    }

    pub(super) fn kind(&self, column: usize) -> Kind {
        let is_null = self.metadata.row_groups().iter().all(|group| {
            let chunk = group.columns().get(self.leaves[column].end - 1);
            chunk.is_some_and(|chunk| {
                chunk.statistics().and_then(|known| known.null_count_opt())
                    == u64::try_from(chunk.num_values()).ok()
            })
        });
        match Meaning::of(self.last(column)) {
            _ if self.other_than_numbers(column).is_some() => Kind::Text,
            Meaning::Boolean | Meaning::Nothing => Kind::Other,
            _ if is_null => Kind::Other,
            _ => Kind::Numbers,
        }
    }

    fn leaf<T>(&self, position: usize, convert: fn(Cell) -> T) -> Result<Leaf<T>> {
        let pages = |chunk: &ColumnChunkMetaData, rows: usize| match &self.store {
            Store::Bytes(bytes) => pages(bytes.clone(), chunk, rows),
            // A damaged footer could claim a page larger than memory.
            Store::File(path) => {
                let (file, (start, length)) = (File::open(path).ok()?, chunk.byte_range());
                (start.checked_add(length)? <= file.metadata().ok()?.len())
                    .then(|| pages(file, chunk, rows))?
            }
        };
        let leaf = guarded(|| leaf::read(&pages, (&self.metadata, self.groups.clone()), position, convert))?;
        let is_list = self.schema().column(position).max_rep_level() > 0;
        let rows = if is_list { leaf.ends.len() } else { leaf.values.len() };
        if rows == self.rows { Ok(leaf) } else { Err(damaged()) }
    }

    pub(super) fn texts(&self, column: usize) -> Result<Vec<String>> {
        if self.layout(column) != Layout::Plain(0) {
            let name = &self.names[column];
            return Err(Error::input(format!(
                "{name:?} holds lists or structs, but one value for each row is needed"
            )));
        }
        Ok(self.leaf(self.leaves[column].start, Cell::text)?.values)
    }

    /// With `ends` even if the column holds no lists.
    pub(super) fn numbers(&self, column: usize) -> Result<Leaf<f64>> {
        let mut leaf = self.leaf(self.leaves[column].end - 1, Cell::number)?;
        match self.layout(column) {
            Layout::Vector => return self.densified(column, &leaf),
            Layout::Plain(0) => leaf.ends = (1..=self.rows).collect(),
            Layout::Plain(2) if leaf.inner.is_none() && !leaf.values.is_empty() => {
                return Err(Error::input(format!(
                    "the inner lists of {:?} differ in length",
                    self.names[column]
                )));
            }
            _ => {}
        }
        Ok(leaf)
    }

    /// A sparse vector, of type 0, lists only the entries that are not 0.
    fn densified(&self, column: usize, stored: &Leaf<f64>) -> Result<Leaf<f64>> {
        let field = |k: usize| self.leaf(self.leaves[column].start + k, Cell::number);
        let (types, sizes, indices) = (field(0)?, field(1)?, field(2)?);
        let mut dense = Leaf { values: Vec::new(), ends: Vec::new(), inner: None };
        for row in 0..self.rows {
            if types.values[row] == 0.0 {
                let (start, size) = (dense.values.len(), sizes.values[row] as usize);
                check::at_most("the number of columns", size, limits::COLUMNS)?;
                dense
                    .values
                    .resize(check::at_most("the number of values", start + size, limits::VALUES)?, 0.0);
                for (&index, &value) in indices.row(row).iter().zip(stored.row(row)) {
                    *dense.values[start..].get_mut(index as usize).ok_or_else(damaged)? = value;
                }
            } else {
                dense.values.extend_from_slice(stored.row(row));
            }
            dense.ends.push(dense.values.len());
        }
        Ok(dense)
    }
}
