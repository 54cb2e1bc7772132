//! The files of a folder as Spark, Dask and Arrow write it: `year=2024/part-0.parquet`.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::io::fault::cannot_read;
use crate::{Error, Result};

/// Columns and their values, from the names of the folders above a file.
pub(in crate::io) type Keys = Vec<(String, String)>;

/// Sorts `part.2` before `part.10`.
fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}

fn key(name: &str) -> Option<(String, String)> {
    let decoded =
        |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), String::from);
    let (column, value) = name.split_once('=')?;
    Some((
        decoded(column),
        if value == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { decoded(value) },
    ))
}

/// Refuses the root of a table whose log says which of its files still count.
fn check_plain(folder: &Path) -> Result<()> {
    let notes = std::fs::read_dir(folder.join("metadata")).into_iter().flatten().flatten();
    let is_iceberg =
        notes.into_iter().any(|note| note.file_name().to_string_lossy().contains(".metadata.json"));
    let kinds = [
        ("a Delta", folder.join("_delta_log").is_dir()),
        ("a Hudi", folder.join(".hoodie").is_dir() || folder.join(".hoodie_partition_metadata").exists()),
        ("an Iceberg", is_iceberg),
        ("a Paimon", ["snapshot", "manifest", "schema"].iter().all(|name| folder.join(name).is_dir())),
    ];
    kinds.iter().find(|kind| kind.1).map_or(Ok(()), |(kind, _)| {
        let message = format!(
            "{} belongs to {kind} table, whose files also hold rows that were deleted",
            folder.display()
        );
        Err(Error::input(message).with_hint("export the table as Parquet"))
    })
}

fn below(folder: &Path, keys: &Keys) -> Result<Vec<(PathBuf, Keys)>> {
    check_plain(folder)?;
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| cannot_read(folder, error))?;
    entries.sort_by_cached_key(|entry| natural(&entry.file_name().to_string_lossy()));
    let mut found = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        // Markers, checksums and summaries: `_SUCCESS`, `.part-0.crc`, `_metadata`.
        if name.starts_with(['_', '.']) && !name.contains('=') {
            continue;
        }
        // A link to a folder is not followed, since it could lead in a circle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(below(&entry.path(), &keys.iter().cloned().chain(key(&name)).collect())?);
        } else {
            found.push((entry.path(), keys.clone()));
        }
    }
    Ok(found)
}

/// Every file below `folder`, in the order of their names.
pub(in crate::io) fn files(folder: &Path) -> Result<Vec<(PathBuf, Keys)>> {
    let real = folder.canonicalize().map_err(|error| cannot_read(folder, error))?;
    real.ancestors().skip(1).try_for_each(check_plain)?;
    below(folder, &Keys::new())
}

/// Whether a file's name says that its text is data. Any text at all would be read as a table of one column.
pub(super) fn is_named_as_data(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.starts_with("part") && !name.ends_with(".parquet")
        || [".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".part"].iter().any(|ending| name.ends_with(ending))
}
