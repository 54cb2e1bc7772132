//! A file with its predictions repaired, and every other cell as it was.

mod columns;
mod numbers;

use std::fmt;
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::fault::unwritable;
use super::format::Role;
use super::reading::{Purpose, Reading, Rows};
use super::table::{Batch, Table, Told};
use super::write::{self, Format};
use crate::analysis::{OPTIONS, Options, ValueKind};
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::base::parallel;
use crate::context::answer::Answer;
use crate::input::array::Array;
use crate::options::{Command, Config};
use crate::repair::{Map, Repaired};
use crate::{Error, ErrorKind, Result};
use columns::{Columns, Others};

/// A batch is held as cells, as predictions and as text, so it is this many times smaller than one that is only read.
const SMALLER: usize = 4;

/// The result of [`apply`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// The number of rows.
    pub n: usize,
    /// The map's method.
    pub method: String,
    /// The options that read the repaired predictions back, each with its value.
    pub options: Vec<(String, String)>,
    /// The new file, unless [`apply_to`] wrote it. It is not serialised.
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Applied {} to {}. Read the new file with", self.method, counted(self.n, "row"))?;
        for (name, value) in &self.options {
            if OPTIONS.iter().any(|info| info.name == name && info.kind == ValueKind::Switch) {
                write!(f, " {}", flag(name))?;
                continue;
            }
            let is_plain = value.chars().all(|c| c.is_alphanumeric() || ",._-".contains(c));
            write!(
                f,
                " {}",
                flag(name).set(if is_plain {
                    value.clone()
                } else {
                    format!("'{}'", value.replace('\'', "'\\''"))
                })
            )?;
        }
        Ok(())
    }
}

/// The rows of a batch that are left, and their repair if there are any.
struct Mended {
    batch: Batch,
    repaired: Option<Repaired>,
    /// The rows that no condition left out.
    wanted: usize,
    warnings: Vec<String>,
}

/// The part of a whole file's repair that is in a batch.
fn part(whole: &Repaired, batch: &Batch) -> Result<Option<Repaired>> {
    let [start, end] =
        [batch.first, batch.first + batch.rows].map(|row| whole.rows.partition_point(|&own| own < row));
    let part = |(name, array): &(String, Array<'_>)| {
        Ok((name.clone(), Array::shaped(array.slice(start..end).values().to_vec(), array.axes())?))
    };
    let parameters = whole.parameters.iter().map(part).collect::<Result<_>>()?;
    let rows = whole.rows[start..end].iter().map(|row| row - batch.first).collect();
    Ok((start < end).then(|| Repaired {
        family: whole.family.clone(),
        parameters,
        levels: whole.levels.clone(),
        rows,
    }))
}

struct Mender<'m> {
    reading: &'m Reading<'m>,
    map: &'m Map,
    options: &'m Config,
    /// In the long layout the rows of a forecast can be anywhere, so all are repaired at once.
    whole: Option<Answer<Repaired>>,
}

impl Mender<'_> {
    fn mend(&self, batch: Batch, rows: Rows) -> Result<Mended> {
        let wanted = rows.kept();
        let (repaired, warnings) = match &self.whole {
            Some(whole) => (part(&whole.result, &batch)?, whole.warnings.clone()),
            None if wanted == 0 => (None, Vec::new()),
            None => match self.map.apply_to_batch(&self.reading.input(rows)?, self.options) {
                Ok(answer) => (Some(answer.result), answer.warnings),
                Err(error) if matches!(error.kind(), ErrorKind::TooFewRows { .. }) => (None, Vec::new()),
                Err(error) => return Err(error.shifted(batch.first)),
            },
        };
        let left = repaired.as_ref().map_or(&[][..], |repaired| &repaired.rows);
        let batch =
            if left.len() == batch.rows { batch } else { batch.take(left.iter().copied().map(Some))? };
        Ok(Mended { batch, repaired, wanted, warnings })
    }
}

/// The options with which the new file is read.
fn reading_back(
    repaired: &Repaired,
    columns: &Columns,
    format: Format,
    options: &Config,
) -> Vec<(String, String)> {
    let mut all = vec![("family".to_owned(), repaired.family.clone())];
    all.extend(
        repaired
            .parameters
            .iter()
            .enumerate()
            .map(|(position, (name, _))| (name.clone(), columns.list(position))),
    );
    if !repaired.levels.is_empty() && options.files.long.is_none() {
        all.push(("levels".into(), repaired.levels.iter().map(f64::to_string).collect::<Vec<_>>().join(",")));
    }
    let files = &options.files;
    let sign = files.separator.filter(|sign| format == Format::Csv && !sign.0.is_ascii_whitespace());
    let kept = [
        (
            "times",
            options
                .input
                .times
                .get()
                .as_ref()
                .map(|times| times.iter().map(f64::to_string).collect::<Vec<_>>().join(",")),
        ),
        ("long", files.long.as_deref().map(Into::into)),
        ("key", files.key.as_deref().map(Into::into)),
        ("channels", options.input.channels.map(|channels| channels.to_string())),
        ("skip-missing-classes", options.input.skip_missing_classes.then(|| true.to_string())),
        ("skip-missing-members", options.input.skip_missing_members.then(|| true.to_string())),
        ("encoding", files.encoding.clone().filter(|_| format.is_delimited())),
        ("separator", sign.map(|sign| char::from(sign.0).into())),
    ];
    all.extend(kept.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    all
}

pub(super) fn of_table(
    table: Table,
    map: &Map,
    format: Format,
    options: &Config,
    to: &mut (dyn Write + Send),
) -> Result<Answer<Written>> {
    let mut reading = Reading::new(table, Purpose::Repair, options)?;
    reading.tables.main.size = reading.tables.main.size.div_ceil(SMALLER);
    let mut told = Told::default();
    let others = Others::new(
        &reading,
        format,
        !options.files.conditions.is_empty() || options.input.drop_missing,
        &mut told,
    )?;
    let whole =
        options.files.long.is_some().then(|| map.apply_to_batch(&reading.whole()?, options)).transpose()?;
    let mender = Mender { reading: &reading, map, options, whole };
    let mut pass = reading.pass(&others.columns());
    let mut next = || pass.round(&|batch, rows| mender.mend(batch, rows));
    // The new columns follow from the first rows that are repaired.
    let mut round = Vec::<Mended>::new();
    while round.iter().all(|mended| mended.repaired.is_none()) {
        let more = next()?;
        if more.is_empty() {
            break;
        }
        round.extend(more);
    }
    let Some(first) = round.iter().find_map(|mended| mended.repaired.as_ref()) else {
        pass.finish(true)?;
        return Err(Error::input("the file has no rows that are left to repair"));
    };
    let has_elements = |(name, array): &(String, Array<'_>)| {
        name == "probs" && options.family() == "categorical" && array.width() > map.classes.len()
    };
    if format.is_delimited() && first.parameters.iter().any(has_elements) {
        return Err(Error::input("delimited text cannot keep the shape of images or sequences")
            .with_hint("write .npz, .parquet, .arrow or .jsonl"));
    }
    let columns = Columns::new(&reading, &others, first, map, format, &mut told);
    let mut written = Written {
        n: 0,
        method: map.method.clone(),
        options: reading_back(first, &columns, format, options),
        bytes: Vec::new(),
    };
    let mut sink = write::sink(format, columns.heading(&reading.tables.main), &mut *to)?;
    let mut wanted = 0;
    while !round.is_empty() {
        for mended in &round {
            written.n += mended.batch.rows;
            wanted += mended.wanted;
            told.add("", &[], &mended.warnings);
        }
        let compose = |mended: Mended| {
            columns.batch(mended.batch, &mended.repaired.map_or(Vec::new(), |repaired| repaired.parameters))
        };
        sink.write(parallel::consume(round, &compose)?)?;
        round = next()?;
    }
    let mut all = pass.finish(true)?;
    sink.finish(&mut told)?;
    to.flush().map_err(unwritable)?;
    all.warnings.extend(
        (written.n < wanted)
            .then(|| format!("{} of {wanted} rows were dropped for a missing value", wanted - written.n)),
    );
    all.add("", &told.assumptions, &told.warnings);
    Ok(Answer::new(written, all.assumptions, all.warnings))
}

/// Reads predictions as [`read`](super::read) does, though without outcomes, and writes the table again with them repaired.
/// It works in batches, so after an error `to` holds only a part.
///
/// Every other cell stays as it is. Where the new format has types and the old one had none, a column becomes numbers only
/// if that loses no cell's spelling.
pub fn apply_to(
    path: impl AsRef<Path>,
    map: &Map,
    format: Format,
    options: &Options,
    mut to: impl Write + Send,
) -> Result<Answer<Written>> {
    let options = &Config { of_map: map.columns(), ..options.parsed_for(Command::Apply)? };
    of_table(Table::open(path.as_ref(), Role::Predictions, options)?, map, format, options, &mut to)
}

/// As [`apply_to`], with the new file in [`Written::bytes`].
pub fn apply(
    path: impl AsRef<Path>,
    map: &Map,
    format: Format,
    options: &Options,
) -> Result<Answer<Written>> {
    let mut bytes = Vec::new();
    let mut answer = apply_to(path, map, format, options, &mut bytes)?;
    answer.result.bytes = bytes;
    Ok(answer)
}
