//! Reads predictions from CSV, TSV, JSON, Arrow IPC, `.npy`, `.npz` and, with the `parquet` feature, Parquet files, and writes
//! them back repaired. Needs the `io` feature.
//!
//! The format is told from the content, which may be compressed with gzip.
//! The [`Options`] are those of the command line:
//!
//! ```
//! use calibrant::analysis::{Analysis, Options};
//!
//! let options = Options::new().with("target", "species")?;
//! let input = calibrant::io::read_bytes(b"cat;dog;species\n0,75;0,25;Cat\n", &options)?;
//! let answer = Analysis::new(&input, &options)?.estimate("brier", &options)?;
//! assert_eq!(answer.result.value(), 0.125);
//! # Ok::<(), calibrant::Error>(())
//! ```

mod apply;
mod axes;
mod cells;
mod fault;
mod format;
mod large;
mod reading;
mod table;
#[cfg(test)]
mod tests;
mod write;

use std::path::{Path, PathBuf};

pub use apply::{Written, apply, apply_to};
use format::{Role, Store};
pub use large::{estimate, report};
use reading::{Purpose, Reading};
use table::Table;
pub use write::Format;

use crate::Result;
use crate::analysis::{Input, Options};

/// Reads the columns that the options name from a file, from a folder of files, or from
/// standard input if the path is `-`. The options `targets-file` and `locations` name further files.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Input<'static>> {
    read_for(path, "", options)
}

/// As [`read`], for the estimate or score of this name, which chooses among the output types of a hub.
pub fn read_for(path: impl AsRef<Path>, score: &str, options: &Options) -> Result<Input<'static>> {
    let options = &options.parsed()?;
    if options.files.hub {
        return reading::hub(path.as_ref(), score, options);
    }
    Reading::new(Table::open(path.as_ref(), Role::Predictions, options)?, Purpose::Sample, options)?.whole()
}

/// As [`read`], for a [monitor](crate::watch). With the options `join` and `id`, predictions that have no outcome yet are left
/// for a later batch. Nothing, if all are.
pub fn read_arrived(path: impl AsRef<Path>, options: &Options) -> Result<Option<Input<'static>>> {
    if options.get("join").and(options.get("id")).is_none() {
        return read(path, options).map(Some);
    }
    match read(path, &options.clone().with("drop-missing", true)?) {
        Err(error) if matches!(error.kind(), crate::ErrorKind::TooFewRows { .. }) => Ok(None),
        input => Ok(input?.arrived()),
    }
}

/// As [`read`], from a file's content.
pub fn read_bytes(bytes: &[u8], options: &Options) -> Result<Input<'static>> {
    let options = &options.parsed()?;
    if options.files.hub {
        return Err(crate::Error::input("a hub is a folder, not one file"));
    }
    Reading::new(Table::of_store(Store::held(bytes)?, Role::Predictions, options)?, Purpose::Sample, options)?
        .whole()
}

/// The files that [`read`] would take from a folder, in their order.
pub fn files(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    Ok(table::folder::files(folder.as_ref())?.into_iter().map(|(path, _)| path).collect())
}
