//! Parquet. Columns that are copied keep their bytes, and with them the order of their categories.

use std::sync::Arc;

use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type};

use super::{Heading, Origin, Out, Sink, array};
use crate::io::fault::unwritable;
use crate::io::format::{Source, parquet as old};
use crate::io::table::{Batch, Told};

/// A row group is held until it is whole, so it ends at about so many bytes, unless it must end where the old one does.
const GROUP_BYTES: usize = 32 << 20;

pub(super) struct Parquet<'w> {
    heading: Heading<'w>,
    /// The file that columns are copied from.
    old: Option<&'w old::Parquet>,
    file: SerializedFileWriter<Out<'w>>,
    factory: ArrowRowGroupWriterFactory,
    /// For each leaf of the schema: its column, and its writer in the row group that is begun.
    roots: Vec<usize>,
    writers: Vec<ArrowColumnWriter>,
    /// That group's number in the old file, and its rows so far.
    group: usize,
    rows: usize,
}

impl<'w> Parquet<'w> {
    pub(super) fn new(heading: Heading<'w>, to: Out<'w>) -> Result<Self> {
        let copies = heading.origins.iter().any(|origin| matches!(origin, Origin::Copied(_)));
        let old = if let Source::Parquet(old) = &heading.table.first().source {
            copies.then_some(old)
        } else {
            None
        };
        let converted = ArrowSchemaConverter::new().convert(&heading.schema)?;
        let types = converted.root_schema().get_fields().iter().zip(&heading.origins).map(|(new, origin)| {
            match (origin, old) {
                (&Origin::Copied(column), Some(old)) => old.root(column),
                _ => Arc::clone(new),
            }
        });
        let root = Type::group_type_builder("schema").with_fields(types.collect()).build()?;
        let notes =
            heading.schema.metadata.iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(notes.collect()));
        // Repaired numbers hardly repeat.
        for leaf in (0..converted.num_columns())
            .filter(|&leaf| heading.origins[converted.get_column_root_idx(leaf)] == Origin::New)
        {
            properties = properties
                .set_column_dictionary_enabled(ColumnPath::clone(converted.column(leaf).path()), false);
        }
        let mut properties = properties.build();
        add_encoded_arrow_schema_to_metadata(&heading.schema, &mut properties);
        let file = SerializedFileWriter::new(to, Arc::new(root), Arc::new(properties))?;
        let roots = (0..file.schema_descr().num_columns())
            .map(|leaf| file.schema_descr().get_column_root_idx(leaf))
            .collect();
        let factory = ArrowRowGroupWriterFactory::try_new(&file, Arc::clone(&heading.schema))?;
        Ok(Self { heading, old, file, factory, roots, writers: Vec::new(), group: 0, rows: 0 })
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (leaf, writer) in std::mem::take(&mut self.writers).into_iter().enumerate() {
            let root = self.roots[leaf];
            match (self.heading.origins[root], self.old) {
                (Origin::Copied(column), Some(old)) => old.copy(
                    self.group,
                    column,
                    leaf - self.roots.partition_point(|&own| own < root),
                    &mut group,
                )?,
                _ => writer.close()?.append_to_row_group(&mut group)?,
            }
        }
        self.group += 1;
        self.rows = 0;
        group.close().map(drop)
    }

    fn add(&mut self, batch: &Batch) -> Result<()> {
        if self.writers.is_empty() {
            self.writers = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        for (k, field) in self
            .heading
            .schema
            .fields()
            .iter()
            .enumerate()
            .filter(|(k, _)| !matches!(self.heading.origins[*k], Origin::Copied(_)))
        {
            let writers = &mut self.writers[self.roots.partition_point(|&root| root < k)..];
            compute_leaves(field, &array(batch, k, field))?
                .iter()
                .zip(writers)
                .try_for_each(|(leaf, writer)| writer.write(leaf))?;
        }
        self.rows += batch.rows;
        Ok(())
    }

    fn add_in_groups(&mut self, mut batch: Batch) -> Result<()> {
        while batch.rows > 0 {
            let room = self
                .old
                .and_then(|old| old.group_rows(self.group))
                .map_or(usize::MAX, |rows| rows - self.rows);
            if room == 0 {
                self.group += 1;
                continue;
            }
            let rows = batch.rows.min(room);
            self.add(&batch.slice(0..rows))?;
            if rows == room
                || self.old.is_none()
                    && self.writers.iter().map(ArrowColumnWriter::memory_size).sum::<usize>() > GROUP_BYTES
            {
                self.end_group()?;
            }
            batch = batch.slice(rows..batch.rows);
        }
        Ok(())
    }
}

impl Sink for Parquet<'_> {
    fn write(&mut self, batches: Vec<Batch>) -> crate::Result<()> {
        batches.into_iter().try_for_each(|batch| self.add_in_groups(batch)).map_err(unwritable)
    }

    fn finish(mut self: Box<Self>, _: &mut Told) -> crate::Result<()> {
        if self.rows > 0 {
            self.end_group().map_err(unwritable)?;
        }
        self.file.close().map(drop).map_err(unwritable)
    }
}
