//! Reads predictions from CSV, TSV, `.npy`, `.npz` and, with the `parquet` feature, Parquet files.
//! Needs the `io` feature.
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
mod batches;
mod cells;
mod filter;
mod npy;
mod pairing;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod runs;
mod sampling;
mod select;
mod separator;
mod table;
mod text;
mod windows;
mod write;

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

pub use apply::{Written, apply};
pub use batches::report;
use flate2::read::MultiGzDecoder;
use table::Table;
pub use write::Format;

use crate::analysis::{Input, Options, kept};
use crate::base::check;
use crate::base::flag::flag;
use crate::{Error, Result, limits};

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// What a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Predictions,
    Outcomes,
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the file cannot be read: {error}"))
}

fn damaged() -> Error {
    Error::input("the file is cut short or damaged").with_hint("save or copy it again")
}

/// The system's errors are worth passing on. A decoder's are its own jargon.
fn broken(error: std::io::Error) -> Error {
    if error.raw_os_error().is_some() || error.kind() == std::io::ErrorKind::OutOfMemory {
        unreadable(error)
    } else {
        damaged()
    }
}

fn read_all(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes).map_err(broken)?;
    check::at_most("the number of bytes", bytes.len(), limits::BYTES)?;
    Ok(bytes)
}

/// The first bytes, and the number of all.
fn peek(source: &mut dyn Source) -> std::io::Result<(Vec<u8>, u64)> {
    let mut magic = Vec::new();
    source.take(6).read_to_end(&mut magic)?;
    let size = source.seek(std::io::SeekFrom::End(0))?;
    source.rewind().map(|()| (magic, size))
}

fn parse<'s>(mut source: Box<dyn Source + 's>, role: Role, options: &Options) -> Result<Table<'s>> {
    if peek(&mut *source).map_err(unreadable)?.0.starts_with(b"\x1f\x8b") {
        source = Box::new(Cursor::new(read_all(MultiGzDecoder::new(source))?));
    }
    let (magic, size) = peek(&mut *source).map_err(unreadable)?;
    let whole = |source| {
        check::at_most("the number of bytes", size as usize, limits::BYTES).and_then(|_| read_all(source))
    };
    match magic.as_slice() {
        b"\x93NUMPY" => Ok(npy::single(source, size)),
        [b'P', b'K', 3 | 5, 4 | 6, ..] => npy::archive(source),
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..] => parquet::Parquet::of_bytes(whole(source)?)?.whole(),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..] => Err(Error::input("reading Parquet needs the `parquet` feature")),
        [0x1f, 0x8b, ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | b"\xfd7zXZ\0"
        | [b'B', b'Z', b'h', _, b'1', b'A'] => {
            Err(Error::input("the file is compressed twice, or with Zstandard, xz or bzip2")
                .with_hint("unpack it, or pipe it in and give - as the file"))
        }
        [0x80, 2..=5, ..] => Err(Error::input("the file is a Python pickle, which is never loaded")
            .with_hint("save it with numpy.savez, or as CSV or Parquet")),
        _ => text::table(&whole(source)?, role, options),
    }
}

/// The first bytes of a file that can be read again, unlike a pipe.
fn magic(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(Some(path).filter(|path| *path != Path::new("-") && path.is_file())?).ok()?;
    peek(&mut file).ok().map(|(magic, _)| magic)
}

fn cannot_read(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

fn open(path: &Path, role: Role, options: &Options) -> Result<Table<'static>> {
    if path == Path::new("-") {
        return parse(Box::new(Cursor::new(read_all(std::io::stdin().lock())?)), role, options);
    }
    #[cfg(feature = "parquet")]
    if let Some(parquet) = parquet::Parquet::open(path)? {
        return parquet.whole();
    }
    if path.is_dir() {
        return Err(cannot_read(path, "a folder of Parquet files needs the `parquet` feature"));
    }
    let file = File::open(path).map_err(|error| cannot_read(path, error))?;
    // A pipe cannot seek.
    if path.is_file() {
        parse(Box::new(file), role, options)
    } else {
        parse(Box::new(Cursor::new(read_all(file)?)), role, options)
    }
}

/// Reads the columns that the options name from a file, from a folder of Parquet files, or from
/// standard input if the path is `-`. The options `targets-file` and `locations` name further files.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Input<'static>> {
    assemble(open(path.as_ref(), Role::Predictions, options)?, options)
}

/// As [`read`], from a file's content.
pub fn read_bytes(bytes: &[u8], options: &Options) -> Result<Input<'static>> {
    assemble(parse(Box::new(Cursor::new(bytes)), Role::Predictions, options)?, options)
}

fn within(file: &'static str) -> impl Fn(Error) -> Error {
    move |error| Error::input(format!("in the {file}: {error}"))
}

/// The outcomes in these columns. Rows with an ignored label are left out first, since they may
/// hold anything.
fn outcomes(table: &mut Table<'_>, columns: &[usize], options: &Options) -> Result<Input<'static>> {
    let mut input = Input { is_from_file: true, ..Input::new(options.family())? };
    if let (&[column], true) = (columns, options.has("ignore-label"))
        && !table.columns.has_lists(column)
    {
        let labels = table.columns.texts(column)?;
        if !table.left_out.is_empty() {
            check::lengths(table.left_out.len(), labels.len())?;
        }
        let note = kept::ignore(&labels, options, &mut table.left_out);
        table.assumptions.extend((!table.is_batch).then_some(note));
        input.has_ignored = true;
    }
    input.targets = Some(table.outcomes(columns, options)?);
    Ok(input)
}

fn alone(mut table: Table<'_>, is_main: bool, options: &Options) -> Result<Input<'static>> {
    table.settle();
    let columns = select::targets(&table, options, false)?;
    let kinds = if is_main { filter::apply(&mut table, None, &columns, options)? } else { Vec::new() };
    let mut input = outcomes(&mut table, &columns, options)?;
    input.assumptions.push(select::describe(&table, "outcomes", &columns));
    if is_main {
        input = sampling::add(input, &mut table, None, options)?;
    }
    Ok(select::input(&mut table, input, columns, &kinds, is_main, options)?.0)
}

fn paired<'s>(mut table: Table<'s>, mut own: Table<'s>, options: &Options) -> Result<Input<'static>> {
    let within = within("targets file");
    pairing::settle(&mut table, &mut own);
    let columns = select::targets(&own, options, true).map_err(&within)?;
    pairing::check_order(&mut table, &mut own, &columns).map_err(&within)?;
    let kinds = filter::apply(&mut table, Some(&mut own), &columns, options)?;
    own.left_out = std::mem::take(&mut table.left_out);
    let input = outcomes(&mut own, &columns, options).map_err(|error| {
        let hint =
            format!("all {} columns were taken as outcomes: choose with {}", columns.len(), flag("target"));
        within(if columns.len() > 1 && !options.has("target") { error.with_hint(hint) } else { error })
    })?;
    table.left_out.clone_from(&own.left_out);
    let input = sampling::add(input, &mut table, Some(&mut own), options)?;
    let has_header = own.is_text() && own.has_names;
    let prefixed = |notes: Vec<String>| notes.into_iter().map(|note| format!("in the targets file, {note}"));
    table.assumptions.extend(prefixed(own.assumptions));
    table.warnings.extend(prefixed(own.warnings));
    let (input, _) = select::input(&mut table, input, Vec::new(), &kinds, true, options)?;
    if let Some((_, array)) = input.parameters.first()
        && has_header
    {
        let hint = if array.rows() == own.lines.len() + 1 {
            format!("if the targets file has no header, add one; {} covers both files", flag("no-header"))
        } else {
            format!("the outcomes were read from line {} on", own.lines.first().unwrap_or(&1))
        };
        check::lengths(array.rows(), own.lines.len()).map_err(|error| error.with_hint(hint))?;
    }
    Ok(input)
}

fn assemble(table: Table<'_>, options: &Options) -> Result<Input<'static>> {
    let input = match options.get("targets-file") {
        Some(path) => paired(
            table,
            open(Path::new(path), Role::Outcomes, options).map_err(within("targets file"))?,
            options,
        ),
        None => alone(table, true, options),
    }?;
    let Some(path) = options.get("locations") else { return Ok(input) };
    let locations =
        open(Path::new(path), Role::Predictions, options).and_then(|table| alone(table, false, options));
    Ok(input.locations(locations.map_err(within("locations"))?))
}
