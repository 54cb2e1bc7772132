//! The report on a file that need not fit in memory.

use std::path::Path;

use super::format::Role;
use super::reading::{Pass, Purpose, Reading, Rows};
use super::table::Table;
use crate::analysis::{Input, Options};
use crate::base::flag::flag;
use crate::options::{Command, Config};
use crate::report::{ReportTotals, Stream};
use crate::{ErrorKind, Report, Result};

type Opener<'o> = &'o dyn Fn(&Config) -> Result<Table>;

/// Sums the rows that are `held`, and all that the pass has yet to give.
fn summed(reading: &Reading<'_>, mut pass: Pass<'_>, held: Rows, options: &Options) -> Result<ReportTotals> {
    let mut stream = Stream::new(options, 0)?;
    let mut inputs = vec![reading.input(held)?];
    while !inputs.is_empty() {
        stream.add(
            &inputs
                .iter()
                .filter(|input| input.entries(reading.options) != Ok(0))
                .collect::<Vec<&Input<'_>>>(),
        )?;
        inputs.clear();
        inputs = pass.round(&|_, rows| reading.input(rows))?;
    }
    let told = pass.finish(false)?;
    stream.tell(&told.assumptions, &told.warnings);
    stream.finish()
}

/// Holds the rows until they are so many that they are better summed.
fn of_reading(reading: &Reading<'_>, table: Opener<'_>, options: &Options) -> Result<Report> {
    let mut pass = reading.pass(&[]);
    let mut held = Rows::default();
    let mut first = None;
    loop {
        let round = pass.round(&|_, rows| Ok(rows))?;
        if round.is_empty() {
            return reading.rest(pass, held)?.report(options);
        }
        round.into_iter().try_for_each(|rows| held.append(rows))?;
        if first.is_none() && held.count > 0 {
            first = Some(reading.input(held.head())?);
        }
        // What is wrong with the input is told by the report on all of it.
        if first.as_ref().is_some_and(|first| ReportTotals::suits(first, held.kept(), options) == Ok(true)) {
            break;
        }
    }
    let totals = summed(reading, pass, held, options)?;
    if totals.is_large() {
        return totals.report_or_recount(|options| of_table(table, options));
    }
    match reading.whole() {
        Err(error) if matches!(error.kind(), ErrorKind::LimitExceeded { .. }) => totals.report(),
        input => input?.report(options),
    }
}

/// The table is opened again if its labels have to be counted from another number.
pub(super) fn of_table(table: Opener<'_>, options: &Options) -> Result<Report> {
    let config = &options.parsed_for(Command::Report)?;
    let mut reading = Reading::new(table(config)?, Purpose::Sample, config)?;
    let Some(option) = ReportTotals::obstacle(config) else {
        reading.keeps_singles = true;
        return of_reading(&reading, table, options);
    };
    let input = reading.whole().map_err(|error| match error.kind() {
        ErrorKind::LimitExceeded { .. } => {
            error.with_hint(format!("without this {}, a report reads the file in batches", flag(option)))
        }
        _ => error,
    });
    input?.report(options)
}

/// The report on what [`read`](super::read) gives. Large data are [summed](ReportTotals) as they are read, unless their family
/// or an option needs all rows at once.
pub fn report(path: impl AsRef<Path>, options: &Options) -> Result<Report> {
    let path = path.as_ref();
    if options.parsed_for(Command::Report)?.files.hub {
        return super::read(path, options)?.report(options);
    }
    // A pipe gives its bytes only once.
    let store = (!path.is_dir()).then(|| super::format::Store::new(path)).transpose()?;
    let table = |options: &Config| match &store {
        Some(store) => Table::of_store(store.clone(), Role::Predictions, options),
        None => Table::open(path, Role::Predictions, options),
    };
    of_table(&table, options)
}
