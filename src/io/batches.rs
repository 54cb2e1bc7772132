//! The report on a file that need not fit in memory.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::{read, runs, windows};
use crate::analysis::{Input, Options};
use crate::base::flag::flag;
use crate::base::parallel;
use crate::report::{ReportTotals, Stream};
use crate::{ErrorKind, Report, Result};

/// About so many numbers make a batch.
pub(super) const NUMBERS: usize = 1 << 21;
/// So many batches are held at once, or fewer large ones. A file that has no more is read whole.
const HELD: usize = 8;

pub(super) struct Job<'o> {
    pub(super) numbers: usize,
    /// It can run on any thread. An error counts rows from the batch's first.
    pub(super) read: Box<dyn FnOnce() -> Result<Input<'static>> + Send + 'o>,
}

pub(super) struct Batches<'o> {
    /// Of the whole file. For text they are guesses.
    pub(super) rows: usize,
    pub(super) numbers: usize,
    pub(super) jobs: Box<dyn Iterator<Item = Job<'o>> + 'o>,
}

fn batches<'o>(path: &Path, options: &'o Options) -> Result<Option<Batches<'o>>> {
    let arrays = windows::batches(path, options);
    // The rows of other files could be paired only by holding both.
    if arrays.is_some() || options.has("targets-file") {
        return Ok(arrays);
    }
    #[cfg(feature = "parquet")]
    if let Some(parquet) = super::parquet::Parquet::open(path)? {
        return Ok(Some(parquet.batches(options)));
    }
    Ok(runs::batches(path, options))
}

/// Nothing, if the rows are better held all at once.
fn summed(Batches { rows, mut jobs, .. }: Batches<'_>, options: &Options) -> Result<Option<ReportTotals>> {
    let mut stream = Stream::new(options, 0);
    loop {
        let (mut round, mut numbers) = (Vec::new(), 0);
        while round.len() < HELD
            && numbers < HELD * NUMBERS
            && let Some(job) = jobs.next()
        {
            numbers += job.numbers;
            round.push(Mutex::new(Some(job.read)));
        }
        if round.is_empty() {
            return stream.finish().map(Some);
        }
        let take = |k: usize| round[k].lock().unwrap_or_else(PoisonError::into_inner).take();
        let results = parallel::map(round.len(), f64::INFINITY, &|k| Ok(take(k).map(|read| read())))?;
        let inputs: Vec<&Input<'_>> =
            results.iter().flatten().map_while(|result| result.as_ref().ok()).collect();
        if stream.position() == 0
            && let Some(first) = inputs.first()
            && !ReportTotals::suits(first, rows, options)?
        {
            return Ok(None);
        }
        stream.add(&inputs)?;
        if let Some(error) = results.into_iter().flatten().find_map(Result::err) {
            return Err(error.shifted(stream.position()));
        }
    }
}

/// The report on what [`read`] gives. A large file, or a folder of Parquet files, is read in batches and
/// [summed](ReportTotals), unless its family or an option needs all rows at once.
pub fn report(path: impl AsRef<Path>, options: &Options) -> Result<Report> {
    let (path, obstacle) = (path.as_ref(), ReportTotals::obstacle(options));
    let batches = if obstacle.is_none() { batches(path, options)? } else { None };
    let batches = batches.filter(|batches| batches.numbers > HELD * NUMBERS);
    let totals = batches.map(|batches| summed(batches, options)).transpose()?.flatten();
    if let Some(totals) = totals.as_ref().filter(|totals| totals.is_large()) {
        return totals.report_or_recount(|options| report(path, options));
    }
    match (read(path, options), totals, obstacle) {
        (Ok(input), ..) => input.report(options),
        (Err(error), ..) if !matches!(error.kind(), ErrorKind::LimitExceeded { .. }) => Err(error),
        (_, Some(totals), _) => totals.report(),
        (Err(error), _, Some(option)) => {
            Err(error.with_hint(format!("without this {}, a report reads the file in batches", flag(option))))
        }
        (Err(error), ..) => Err(error),
    }
}
