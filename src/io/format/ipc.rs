//! Arrow IPC: a file, as Feather is, or a stream.

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::{Job, Jobs, Layout, Request, Source, Spelling, Store, width};
use crate::base::parallel::split;
use crate::io::fault::{broken, damaged, guarded};
use crate::{Error, Result};

pub(in crate::io) enum Ipc {
    File(Store),
    Stream(Store),
}

fn fault(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, error) => broken(error),
        _ => damaged(),
    }
}

pub(super) fn open(ipc: Ipc) -> Result<(Source, Layout)> {
    let schema = ipc.reader(None)?.schema();
    Ok((Source::Ipc(ipc), Layout::new(schema, Spelling::Typed)))
}

impl Ipc {
    /// A file has one dictionary for each column of categories, and a stream may replace it.
    pub(in crate::io) fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }

    fn reader(&self, columns: Option<Vec<usize>>) -> Result<Box<dyn RecordBatchReader>> {
        guarded(|| {
            Ok(match self {
                Self::File(store) => {
                    Box::new(FileReader::try_new(store.open()?, columns).map_err(fault)?) as _
                }
                Self::Stream(store) => {
                    Box::new(StreamReader::try_new(store.stream()?, columns).map_err(fault)?) as _
                }
            })
        })
    }

    pub(super) fn jobs(&self, request: Request) -> Result<Jobs<'_>> {
        let mut reader = self.reader(Some(request.columns.clone()))?;
        let stored =
            std::iter::from_fn(move || guarded(|| reader.next().transpose().map_err(fault)).transpose());
        Ok(Box::new(stored.flat_map(move |batch| match batch {
            Ok(batch) => {
                let width = batch.columns().iter().map(|array| width(array.data_type())).sum();
                let pieces = split(0..batch.num_rows(), request.rows(width));
                pieces.map(|rows| Job::Done(Ok(batch.slice(rows.start, rows.len()).into()))).collect()
            }
            Err(error) => vec![Job::Done(Err(error))],
        })))
    }
}
