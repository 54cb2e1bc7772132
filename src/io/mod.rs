//! Reads predictions from CSV, TSV, `.npy`, `.npz` and, with the `parquet` feature, Parquet files.
//! Needs the `io` feature.
//!
//! The format is told from the content. The [`Options`] are those of the command line:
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

mod cells;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod select;
mod table;
mod text;

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use table::Table;

use crate::analysis::{Input, Options};
use crate::base::check;
use crate::{Error, Result, limits};

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the file cannot be read: {error}"))
}

fn read_all(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check::at_most("the number of bytes", bytes.len(), limits::BYTES)?;
    Ok(bytes)
}

fn parse<'s>(mut source: Box<dyn Source + 's>, options: &Options) -> Result<Table<'s>> {
    let mut magic = Vec::new();
    source.by_ref().take(6).read_to_end(&mut magic).map_err(unreadable)?;
    let size = source
        .seek(std::io::SeekFrom::End(0))
        .and_then(|size| source.rewind().map(|()| size))
        .map_err(unreadable)?;
    let whole = |source| {
        check::at_most("the number of bytes", size as usize, limits::BYTES).and_then(|_| read_all(source))
    };
    match magic.as_slice() {
        b"\x93NUMPY" => npy::single(source, size),
        [b'P', b'K', 3 | 5, 4 | 6, ..] => npy::archive(source),
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..] => parquet::table(whole(source)?),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..] => Err(Error::input("reading Parquet needs the `parquet` feature")),
        [0x1f, 0x8b, ..] => Err(Error::input("the file is compressed with gzip")
            .with_hint("unpack it, or pipe it in: zcat FILE | calibrant report -")),
        [0x80, 2..=5, ..] => Err(Error::input("the file is a Python pickle, which is never loaded")
            .with_hint("save it with numpy.savez, or as CSV or Parquet")),
        _ => text::table(&whole(source)?, options),
    }
}

fn open(path: &Path, options: &Options) -> Result<Table<'static>> {
    let describe = |error: std::io::Error| Error::input(format!("cannot read {}: {error}", path.display()));
    if path == Path::new("-") {
        return parse(Box::new(Cursor::new(read_all(std::io::stdin().lock())?)), options);
    }
    let file = File::open(path).map_err(describe)?;
    let kind = file.metadata().map_err(describe)?;
    if kind.is_dir() {
        return Err(describe(std::io::ErrorKind::IsADirectory.into()));
    }
    // A pipe cannot seek.
    if kind.is_file() {
        parse(Box::new(file), options)
    } else {
        parse(Box::new(Cursor::new(read_all(file)?)), options)
    }
}

/// Reads the columns that the options name from a file, or from standard input if the path is
/// `-`. The options `targets-file` and `locations` name further files.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Input<'static>> {
    assemble(open(path.as_ref(), options)?, options)
}

/// As [`read`], from a file's content.
pub fn read_bytes(bytes: &[u8], options: &Options) -> Result<Input<'static>> {
    assemble(parse(Box::new(Cursor::new(bytes)), options)?, options)
}

/// Rows are paired by position, which is wrong if the two files know them in different orders.
fn check_order(predictions: &mut Table<'_>, targets: &mut Table<'_>) -> Result<()> {
    if let Some(mut ours) = targets.index()
        && let Some(mut theirs) = predictions.index().filter(|theirs| *theirs != ours)
    {
        ours.sort_unstable();
        theirs.sort_unstable();
        if ours == theirs {
            return Err(Error::input("the index holds the predictions' rows in another order")
                .with_hint("sort both files by it, or save one without it to pair the rows by position"));
        }
    }
    Ok(())
}

fn assemble(mut table: Table<'_>, options: &Options) -> Result<Input<'static>> {
    let within = |name: &'static str| move |error: Error| Error::input(format!("in the {name}: {error}"));
    let mut below_header = None;
    let targets = options.get("targets-file").map(|path| {
        let mut own = open(Path::new(path), options)?;
        check_order(&mut table, &mut own)?;
        below_header = Some(own.lines.len()).filter(|&rows| own.has_names && rows > 0);
        let columns = select::targets(&own, options, true)?;
        Ok((own.outcomes(&columns, options)?, own.assumptions))
    });
    let input = select::input(
        table,
        targets.transpose().map_err(within("targets file"))?,
        options.get("by"),
        options,
    )?;
    if let (Some(rows), Some((_, array))) = (below_header, input.parameters.first())
        && array.rows() == rows + 1
    {
        check::lengths(array.rows(), rows).map_err(|error| {
            error.with_hint("if the targets file has no header, add one; --no-header covers both files")
        })?;
    }
    let Some(path) = options.get("locations") else { return Ok(input) };
    let locations =
        open(Path::new(path), options).and_then(|table| select::input(table, None, None, options));
    Ok(input.locations(locations.map_err(within("locations"))?))
}
