//! The errors that every format shares.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::{Error, Result};

pub(super) fn unreadable(error: impl Display) -> Error {
    Error::input(format!("the file cannot be read: {error}"))
}

pub(super) fn unwritable(error: impl Display) -> Error {
    Error::input(format!("the file cannot be written: {error}"))
}

pub(super) fn cannot_read(path: &Path, error: impl Display) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

pub(super) fn damaged() -> Error {
    Error::input("the file is cut short or damaged").with_hint("save or copy it again")
}

pub(super) fn out_of_memory() -> Error {
    Error::input("the data do not fit in memory")
}

/// The system's errors are worth passing on. A decoder's are its own jargon.
pub(super) fn broken(error: std::io::Error) -> Error {
    match error.kind() {
        std::io::ErrorKind::OutOfMemory => out_of_memory(),
        _ if error.raw_os_error().is_some() => unreadable(error),
        _ => damaged(),
    }
}

/// The Arrow and Parquet crates panic on some damaged files.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged()))
}

pub(super) fn within(file: &'static str) -> impl Fn(Error) -> Error + Copy {
    move |error| match error.kind() {
        crate::ErrorKind::Cancelled => error,
        crate::ErrorKind::TooFewRows { method, needed, found } => {
            let method = format!("in the {file}, {method}");
            crate::ErrorKind::TooFewRows { method, needed: *needed, found: *found }.into()
        }
        _ => Error::input(format!("in the {file}: {error}")),
    }
}

/// The start of a user's text, in quotes.
pub(super) fn quoted(text: &str) -> String {
    /// Enough to find the cell by.
    const SHOWN: usize = 40;
    format!("{:?}", text.chars().take(SHOWN).collect::<String>())
}
