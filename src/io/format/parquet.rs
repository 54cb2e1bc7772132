//! Parquet.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::TypePtr;

use super::{Job, Jobs, Layout, Piece, Request, Source, Spelling, Store};
use crate::io::fault::{cannot_read, damaged, guarded, unreadable};
use crate::{Error, Result};

/// Row groups of up to so many pieces are decoded whole, on any thread. Larger ones go piece by piece.
const PIECES: usize = 2;

pub(in crate::io) struct Parquet {
    store: Store,
    metadata: ArrowReaderMetadata,
}

fn in_footer(error: ParquetError) -> Error {
    match error.to_string().to_lowercase() {
        text if text.contains("utf8") || text.contains("utf-8") => {
            Error::input("the file's metadata hold bytes that are not text, or the file is damaged")
                .with_hint("save it without them, as with replace_schema_metadata()")
        }
        _ if matches!(error, ParquetError::NYI(_) | ParquetError::ArrowError(_)) => unreadable(error),
        _ => damaged(),
    }
}

fn undecodable() -> Error {
    Error::input("the file is damaged: a page fails its checksum or cannot be decoded")
}

/// Spark's old timestamps are microseconds. As nanoseconds, a date such as 9999-12-31 would wrap around.
fn with_sparks_times(metadata: ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ParquetError> {
    let schema = metadata.schema();
    let stored = metadata.parquet_schema().root_schema().get_fields();
    let is_old = |k: usize| stored[k].is_primitive() && stored[k].get_physical_type() == Physical::INT96;
    // Where Arrow wrote the file, its own note gives the unit.
    let notes = metadata.metadata().file_metadata().key_value_metadata();
    let has_unit = notes.into_iter().flatten().any(|note| note.key == parquet::arrow::ARROW_SCHEMA_META_KEY);
    if has_unit || !(0..stored.len()).any(is_old) {
        return Ok(metadata);
    }
    let retyped = |(k, field): (usize, &Arc<Field>)| match field.as_ref().clone() {
        field if is_old(k) => field.with_data_type(DataType::Timestamp(TimeUnit::Microsecond, None)),
        field => field,
    };
    let fields: Vec<Field> = schema.fields().iter().enumerate().map(retyped).collect();
    let schema = Arc::new(Schema::new_with_metadata(fields, schema.metadata.clone()));
    ArrowReaderMetadata::try_new(
        Arc::clone(metadata.metadata()),
        ArrowReaderOptions::new().with_schema(schema),
    )
}

/// Reads only the footer.
pub(super) fn open(store: Store) -> Result<(Source, Layout)> {
    let size = store.size()?;
    let metadata = guarded(|| {
        let metadata = match &store {
            Store::Bytes(bytes) => ArrowReaderMetadata::load(bytes, ArrowReaderOptions::new()),
            Store::File(path) => {
                ArrowReaderMetadata::load(&File::open(path).map_err(unreadable)?, ArrowReaderOptions::new())
            }
        };
        let metadata = metadata.and_then(with_sparks_times).map_err(in_footer)?;
        // A damaged footer could claim a page larger than memory.
        let is_inside = |(start, length): (u64, u64)| start.saturating_add(length) <= size;
        let is_sound = |group: &RowGroupMetaData| {
            group.num_rows() >= 0 && group.columns().iter().all(|chunk| is_inside(chunk.byte_range()))
        };
        if metadata.metadata().row_groups().iter().all(is_sound) { Ok(metadata) } else { Err(damaged()) }
    })?;
    let layout = Layout::new(Arc::clone(metadata.schema()), Spelling::Typed);
    Ok((Source::Parquet(Parquet { store, metadata }), layout))
}

/// Row groups that are read together.
#[derive(Clone, Default)]
struct Run {
    groups: Range<usize>,
    rows: usize,
    /// In the columns that are read.
    values: usize,
}

impl Run {
    fn piece_rows(&self, request: &Request) -> usize {
        request.rows(self.values.div_ceil(self.rows.max(1)))
    }
}

impl Parquet {
    fn groups(&self) -> &[RowGroupMetaData] {
        self.metadata.metadata().row_groups()
    }

    pub(super) fn rows(&self) -> usize {
        self.groups().iter().map(|group| group.num_rows() as usize).fold(0, usize::saturating_add)
    }

    pub(in crate::io) fn group_rows(&self, group: usize) -> Option<usize> {
        self.groups().get(group).map(|group| group.num_rows() as usize)
    }

    /// A column's type, as it is stored.
    pub(in crate::io) fn root(&self, column: usize) -> TypePtr {
        Arc::clone(&self.metadata.parquet_schema().root_schema().get_fields()[column])
    }

    /// Adds the bytes that a row group has for one of a column's leaves to the row group of another file.
    pub(in crate::io) fn copy<W: Write + Send>(
        &self,
        group: usize,
        column: usize,
        leaf: usize,
        to: &mut SerializedRowGroupWriter<'_, W>,
    ) -> Result<(), ParquetError> {
        let schema = self.metadata.parquet_schema();
        let before =
            (0..schema.num_columns()).take_while(|&leaf| schema.get_column_root_idx(leaf) < column).count();
        let group = &self.groups()[group];
        let metadata = group.column(before + leaf).clone();
        let bytes_written = metadata.compressed_size() as u64;
        let rows_written = group.num_rows() as u64;
        let chunk = ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        match &self.store {
            Store::Bytes(bytes) => to.append_column(bytes, chunk),
            Store::File(path) => to.append_column(&File::open(path)?, chunk),
        }
    }

    /// Small row groups are joined, up to about one piece.
    fn runs(&self, mask: &ProjectionMask, request: &Request) -> Vec<Run> {
        let mut runs = vec![Run::default()];
        for (k, group) in self.groups().iter().enumerate() {
            let chunks = group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf));
            if runs.last().is_some_and(|run| PIECES * run.rows > run.piece_rows(request)) {
                runs.push(Run { groups: k..k, ..Run::default() });
            }
            let Some(run) = runs.last_mut() else { continue };
            run.groups.end = k + 1;
            run.rows = run.rows.saturating_add(group.num_rows() as usize);
            run.values =
                chunks.map(|(_, chunk)| chunk.num_values() as usize).fold(run.values, usize::saturating_add);
        }
        runs.retain(|run| run.rows > 0);
        runs
    }

    fn reader(&self, run: &Run, mask: ProjectionMask, rows: usize) -> Result<ParquetRecordBatchReader> {
        let metadata = self.metadata.clone();
        let groups = run.groups.clone().collect();
        macro_rules! built {
            ($input:expr) => {
                ParquetRecordBatchReaderBuilder::new_with_metadata($input, metadata)
                    .with_row_groups(groups)
                    .with_projection(mask)
                    .with_batch_size(rows)
                    .build()
            };
        }
        let reader = match &self.store {
            Store::Bytes(bytes) => built!(bytes.clone()),
            Store::File(path) => built!(File::open(path).map_err(|error| cannot_read(path, error))?),
        };
        reader.map_err(|_| undecodable())
    }

    /// The run in pieces of so many rows. They must add up to what the footer says.
    fn pieces(
        &self,
        run: Run,
        mask: ProjectionMask,
        rows: usize,
    ) -> impl Iterator<Item = Result<Piece>> + use<> {
        let mut reader = guarded(|| self.reader(&run, mask, rows));
        let mut left = run.rows;
        std::iter::from_fn(move || {
            let mut next = || {
                let reader = reader.as_mut().map_err(|error| error.clone())?;
                let batch = guarded(|| reader.next().and_then(Result::ok).ok_or_else(undecodable))?;
                if batch.num_rows() == rows.min(left) { Ok(batch.into()) } else { Err(undecodable()) }
            };
            let piece = (left > 0).then(&mut next)?;
            left -= rows.min(left);
            Some(piece)
        })
    }

    pub(super) fn jobs(&self, request: Request) -> Jobs<'_> {
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), request.columns.iter().copied());
        Box::new(self.runs(&mask, &request).into_iter().flat_map(move |run| -> Jobs<'_> {
            let mask = mask.clone();
            let rows = run.piece_rows(&request);
            if run.rows > PIECES * rows {
                return Box::new(self.pieces(run, mask, rows).map(Job::Done));
            }
            let whole =
                move || self.pieces(run.clone(), mask, run.rows).next().unwrap_or_else(|| Err(damaged()));
            Box::new(std::iter::once(Job::Later(Box::new(whole))))
        }))
    }
}
