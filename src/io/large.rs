//! Reports and estimates on a file that need not fit in memory.

use std::path::Path;

use super::format::{Role, Store};
use super::reading::{Purpose, Reading, Rows};
use super::table::{Table, Told};
use crate::analysis::{Answer, EstimateTotals, Input, Options, Value};
use crate::base::flag::flag;
use crate::batch::EstimateStream;
use crate::context::counting::{self, Doubt};
use crate::options::{Command, Config};
use crate::report::{ReportTotals, Stream};
use crate::{ErrorKind, Report, Result};

type Opener<'o> = &'o dyn Fn(&Config) -> Result<Table>;

/// A pipe gives its bytes only once, so a file is not opened anew for a second reading.
fn opener(path: &Path) -> Result<impl Fn(&Config) -> Result<Table>> {
    let store = (!path.is_dir()).then(|| Store::new(path)).transpose()?;
    Ok(move |options: &Config| match &store {
        Some(store) => Table::of_store(store.clone(), Role::Predictions, options),
        None => Table::open(path, Role::Predictions, options),
    })
}

enum Read {
    Held(Box<Input<'static>>),
    Summed(Told),
}

/// Holds the rows until they are so many that summing `suits` them, and from then on gives all to `add`. If they prove to
/// be such as cannot be summed, they are read again and held.
fn read(
    reading: &Reading<'_>,
    suits: &dyn Fn(&Input<'_>, usize) -> Result<bool>,
    add: &mut dyn FnMut(&[&Input<'_>]) -> Result<()>,
) -> Result<Read> {
    let mut pass = reading.pass(&[]);
    let mut held = Vec::<Rows>::new();
    let mut first = None;
    // What is wrong with the input is told by the job on all of it.
    while first.as_ref().is_none_or(|first| suits(first, held.iter().map(Rows::kept).sum()) != Ok(true)) {
        let round = pass.round(&|_, rows| Ok(rows))?;
        let is_hopeless = first.as_ref().is_some_and(|first| suits(first, usize::MAX) != Ok(true));
        if round.is_empty() || is_hopeless {
            let mut all = Rows::default();
            held.into_iter().chain(round).try_for_each(|rows| all.append(rows))?;
            return Ok(Read::Held(Box::new(reading.rest(pass, all)?)));
        }
        held.extend(round);
        if let (None, Some(rows)) = (&first, held.iter().find(|rows| rows.count > 0)) {
            first = Some(reading.input(rows.head())?);
        }
    }
    let mut inputs = held.into_iter().map(|rows| reading.input(rows)).collect::<Result<Vec<_>>>()?;
    while !inputs.is_empty() {
        match add(&Vec::from_iter(inputs.iter().filter(|input| input.entries(reading.options) != Ok(0)))) {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported(_)) => {
                drop((inputs, pass));
                return Ok(Read::Held(Box::new(reading.whole()?)));
            }
            added => added?,
        }
        inputs.clear();
        inputs = pass.round(&|_, rows| reading.input(rows))?;
    }
    pass.finish(false).map(Read::Summed)
}

/// The table is opened again if its labels have to be counted from another number.
pub(super) fn report_of(table: Opener<'_>, options: &Options) -> Result<Report> {
    let config = &options.parsed_for(Command::Report)?;
    let mut reading = Reading::new(table(config)?, Purpose::Sample, config)?;
    if let Some(option) = ReportTotals::obstacle(config) {
        let input = reading.whole().map_err(|error| match error.kind() {
            ErrorKind::LimitExceeded { .. } => {
                error.with_hint(format!("without this {}, a report reads the file in batches", flag(option)))
            }
            _ => error,
        });
        return input?.report(options);
    }
    reading.keeps_singles = true;
    let mut stream = Stream::new(options, 0)?;
    let suits = |first: &Input<'_>, rows: usize| ReportTotals::suits(first, rows, options);
    match read(&reading, &suits, &mut |inputs| stream.add(inputs))? {
        Read::Held(input) => return input.report(options),
        Read::Summed(told) => stream.cutter.told.add_told(&told.assumptions, &told.warnings),
    }
    let totals = stream.finish()?;
    let are_distinct = reading.are_distinct(&totals.groups().columns());
    if totals.is_large() && are_distinct {
        return totals.report_or_recount(|options| report_of(table, options));
    }
    match reading.whole() {
        Err(error) if are_distinct && matches!(error.kind(), ErrorKind::LimitExceeded { .. }) => {
            totals.report()
        }
        input => input?.report(options),
    }
}

pub(super) fn estimate_of(table: Opener<'_>, name: &str, options: &Options) -> Result<Answer<Value>> {
    let config = &options.parsed_for(Command::Estimate)?;
    let mut reading = Reading::new(table(config)?, Purpose::Sample, config)?;
    let Ok(mut stream) = EstimateStream::new(name, options, 0) else {
        return reading.whole()?.estimate(name, options);
    };
    reading.keeps_singles = true;
    let suits = |first: &Input<'_>, rows: usize| EstimateTotals::suits(name, first, rows, options);
    match read(&reading, &suits, &mut |inputs| stream.add(inputs))? {
        Read::Held(input) => return input.estimate(name, options),
        Read::Summed(told) => stream.cutter.told.add_told(&told.assumptions, &told.warnings),
    }
    let totals = stream.finish()?;
    let (notes, groups) = totals.notes_and_groups();
    if totals.rows() == 0 || !reading.are_distinct(&groups.columns()) {
        return reading.whole()?.estimate(name, options);
    }
    let Some(first) = notes.doubt.map_or(Ok(None), Doubt::overruled)? else { return totals.estimate() };
    let mut answer = estimate_of(table, name, &options.clone().with("first-label", first)?)?;
    answer.warnings.push(counting::chosen(first));
    Ok(answer)
}

/// The report on what [`read`](super::read) gives. Large data are [summed](ReportTotals) as they are read, unless their family
/// or an option needs all rows at once.
pub fn report(path: impl AsRef<Path>, options: &Options) -> Result<Report> {
    if options.parsed_for(Command::Report)?.files.hub {
        return super::read(path, options)?.report(options);
    }
    report_of(&opener(path.as_ref())?, options)
}

/// The estimate of this name on what [`read_for`](super::read_for) gives. Large data are [summed](EstimateTotals) as they are
/// read, where that can be done.
pub fn estimate(path: impl AsRef<Path>, name: &str, options: &Options) -> Result<Answer<Value>> {
    if options.parsed_for(Command::Estimate)?.files.hub {
        return super::read_for(path, name, options)?.estimate(name, options);
    }
    estimate_of(&opener(path.as_ref())?, name, options)
}
