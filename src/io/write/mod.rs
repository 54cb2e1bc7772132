//! A table, written a few batches at a time.

mod csv;
mod json;
mod npz;
#[cfg(feature = "parquet")]
mod parquet;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatch, new_null_array};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{FieldRef, Schema, SchemaRef};

use super::fault::unwritable;
use super::format::Source;
use super::table::{Batch, Table, Told};
use crate::{Error, Result};

/// The formats that repaired predictions are written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As the file that was read is written, if that is CSV too. Text that a spreadsheet would run gets an apostrophe in front.
    Csv,
    /// An array for each parameter, named after its option.
    Npz,
    /// Needs the `parquet` feature.
    Parquet,
    /// As `Csv`, with tabs.
    Tsv,
    /// A JSON object on each line.
    JsonLines,
    /// An array of JSON objects.
    Json,
    /// An Arrow IPC file, which is also called Feather.
    Arrow,
}

impl Format {
    /// By the ending of a file's name.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let ending = path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match ending.as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "jsonl" | "ndjson" => Self::JsonLines,
            "json" => Self::Json,
            "npz" => Self::Npz,
            "parquet" => Self::Parquet,
            "arrow" | "feather" => Self::Arrow,
            _ => {
                return Err(Error::input(
                    "the name of the new file must end in .csv, .tsv, .jsonl, .json, .npz, .parquet, .arrow or .feather",
                ));
            }
        })
    }

    pub(super) fn is_delimited(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }

    /// Whether it has a schema, with room for notes such as those of pandas.
    pub(super) fn has_schema(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }

    /// Whether it can take whole columns of this table as they are stored, without reading them.
    pub(super) fn copies_from(self, table: &Table) -> bool {
        match (self, table.only().map(|member| &member.source)) {
            (Self::Npz, Some(Source::Arrays(_))) => table.has_names,
            #[cfg(feature = "parquet")]
            (Self::Parquet, Some(Source::Parquet(_))) => true,
            _ => false,
        }
    }
}

/// Where a column of the new file comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    New,
    /// This column of the old table, in the batches.
    Kept(usize),
    /// The same, but the batches lack it, since the format [copies](Format::copies_from) it.
    Copied(usize),
}

/// What is known of the new file before its rows.
pub(super) struct Heading<'t> {
    pub(super) table: &'t Table,
    pub(super) schema: SchemaRef,
    pub(super) origins: Vec<Origin>,
}

pub(super) trait Sink {
    /// Their columns are those of the heading. One that is absent is all null.
    fn write(&mut self, batches: Vec<Batch>) -> Result<()>;

    fn finish(self: Box<Self>, told: &mut Told) -> Result<()>;
}

type Out<'w> = &'w mut (dyn Write + Send);

fn array(batch: &Batch, k: usize, field: &FieldRef) -> arrow_array::ArrayRef {
    batch.columns[k]
        .as_ref()
        .map_or_else(|| new_null_array(field.data_type(), batch.rows), |column| Arc::clone(&column.array))
}

impl Sink for FileWriter<Out<'_>> {
    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let schema: Arc<Schema> = Arc::clone(self.schema());
        for batch in batches.iter().filter(|batch| batch.rows > 0) {
            let arrays =
                schema.fields().iter().enumerate().map(|(k, field)| array(batch, k, field)).collect();
            RecordBatch::try_new(Arc::clone(&schema), arrays)
                .and_then(|batch| Self::write(self, &batch))
                .map_err(unwritable)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Told) -> Result<()> {
        Self::finish(&mut self).map_err(unwritable)
    }
}

pub(super) fn sink<'w>(format: Format, heading: Heading<'w>, to: Out<'w>) -> Result<Box<dyn Sink + 'w>> {
    Ok(match format {
        Format::Csv | Format::Tsv => Box::new(csv::Csv::new(format, &heading, to)?),
        Format::JsonLines | Format::Json => Box::new(json::Json::new(format, &heading, to)),
        Format::Npz => Box::new(npz::Npz::new(heading, to)?),
        Format::Arrow => Box::new(FileWriter::try_new(to, &heading.schema).map_err(unwritable)?),
        #[cfg(feature = "parquet")]
        Format::Parquet => Box::new(parquet::Parquet::new(heading, to).map_err(unwritable)?),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => return Err(Error::input("writing Parquet needs the `parquet` feature")),
    })
}
