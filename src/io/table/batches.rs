//! A table's rows in their order, decoded on all threads, and without the blank ones that are no rows.

use std::collections::VecDeque;
use std::ops::Range;
use std::slice;

use super::member::Member;
use super::{Batch, Table, Told};
use crate::Result;
use crate::base::monitor::checkpoint;
use crate::base::parallel;
use crate::io::format::{Blank, Job, Jobs, Piece, Request};

/// So many pieces are decoded at once.
const ROUND: usize = 8;
/// A longer piece, as a Parquet file has them, is handed on in parts. The values of one then stay in the caches.
const MOST_ROWS: usize = 1 << 16;

/// Which blank rows of text count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Blanks {
    /// Empty cells between rows of data are missing values, and those around them are a spreadsheet's margin.
    Inner,
    /// The first so many rows count, so that they pair with another file's.
    Counted { with_empty_lines: bool, rows: usize },
}

impl Blanks {
    pub(in crate::io) const ALL: Self = Self::Counted { with_empty_lines: true, rows: usize::MAX };
}

/// What was passed over.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::io) struct Skipped {
    empty_rows: usize,
    /// Between the rows of a file of one column, where they may have been missing values.
    empty_lines: usize,
    comments: usize,
    /// Not passed over, though they start as a comment does.
    remarks: usize,
}

impl Skipped {
    pub(in crate::io) fn tell(self, told: &mut Told) {
        let Self { empty_rows, empty_lines, comments, remarks } = self;
        told.warnings.extend((remarks > 0).then(|| {
            format!("lines that start with # but have all the cells of a row were read as rows: {remarks}")
        }));
        told.assumptions.extend(
            (empty_rows > 0).then(|| format!("rows with only empty cells were skipped: {empty_rows}")),
        );
        told.assumptions.extend(
            (comments > 0).then(|| format!("lines that start with # were skipped as comments: {comments}")),
        );
        told.warnings.extend(
            (empty_lines > 0).then(|| format!("empty lines between the rows were skipped: {empty_lines}")),
        );
    }
}

pub(in crate::io) struct Batches<'t> {
    table: &'t Table,
    request: Request,
    blanks: Blanks,
    /// The files that are not yet begun, and the one that is.
    members: slice::Iter<'t, Member>,
    jobs: Option<(&'t Member, Jobs<'t>)>,
    /// It grows, since a reader may want only the first rows.
    round: usize,
    ready: VecDeque<Result<Batch>>,
    /// The file of the last row that holds something.
    begun: Option<&'t Member>,
    /// Blank rows below that one, which count only if another follows.
    pending: Vec<Batch>,
    rows: usize,
    /// Counts the rows as they are stored.
    stored_rows: usize,
    has_failed: bool,
    pub(in crate::io) skipped: Skipped,
}

impl<'t> Batches<'t> {
    pub(super) fn new(
        table: &'t Table,
        members: Range<usize>,
        columns: &[usize],
        size: usize,
        blanks: Blanks,
    ) -> Self {
        let mut columns = columns.to_vec();
        columns.sort_unstable();
        columns.dedup();
        let with_empty_lines =
            table.names.len() == 1 || matches!(blanks, Blanks::Counted { with_empty_lines: true, .. });
        Self {
            table,
            request: Request { columns, size, with_empty_lines },
            blanks,
            members: table.members[members].iter(),
            jobs: None,
            round: 1,
            ready: VecDeque::new(),
            begun: None,
            pending: Vec::new(),
            rows: 0,
            stored_rows: 0,
            has_failed: false,
            skipped: Skipped::default(),
        }
    }

    fn next_job(&mut self) -> Option<(&'t Member, Job<'t>)> {
        loop {
            if let Some(job) = self.jobs.as_mut().and_then(|(member, jobs)| Some((*member, jobs.next()?))) {
                return Some(job);
            }
            let member = self.members.next()?;
            self.jobs = Some((member, member.jobs(&self.request)));
        }
    }

    /// The next pieces. One that is already decoded ends the round, since more would only take memory.
    fn next_round(&mut self) -> Result<Vec<(&'t Member, Result<Piece>)>> {
        checkpoint()?;
        let mut jobs = Vec::new();
        while jobs.len() < self.round && !matches!(jobs.last(), Some((_, Job::Done(_)))) {
            let Some(job) = self.next_job() else { break };
            jobs.push(job);
        }
        self.round = ROUND.min(2 * self.round);
        parallel::consume(jobs, &|(member, job)| match job {
            Job::Done(piece) => Ok((member, piece)),
            Job::Later(work) => Ok((member, work())),
        })
    }

    fn count(&mut self, blanks: &[Blank], are_between_rows: bool) {
        let count = |kind: Blank| blanks.iter().filter(|&&blank| blank == kind).count();
        if are_between_rows {
            self.skipped.empty_lines += if self.table.names.len() == 1 { count(Blank::Line) } else { 0 };
        } else {
            self.skipped.empty_rows += count(Blank::Cells);
        }
    }

    fn drop_pending(&mut self) {
        std::mem::take(&mut self.pending).iter().for_each(|batch| self.count(&batch.blanks, false));
    }

    /// Hands on rows that are between others.
    fn emit(&mut self, mut batch: Batch) -> Result<()> {
        let keeps_lines = matches!(self.blanks, Blanks::Counted { with_empty_lines: true, .. });
        let counts = |batch: &Batch, row: usize| keeps_lines || batch.blanks.get(row) != Some(&Blank::Line);
        if let Blanks::Counted { rows, .. } = self.blanks
            && batch.rows > rows - self.rows
        {
            let wanted = (0..batch.rows).filter(|&row| counts(&batch, row)).take(rows - self.rows);
            let (taken, last) = wanted.fold((0, 0), |(taken, _), row| (taken + 1, row + 1));
            let end = if taken < rows - self.rows { batch.rows } else { last };
            self.skipped.empty_rows += (end..batch.rows).filter(|&row| counts(&batch, row)).count();
            batch = batch.slice(0..end);
        }
        if !keeps_lines && batch.blanks.contains(&Blank::Line) {
            self.count(&batch.blanks, true);
            batch = batch.take((0..batch.rows).filter(|&row| counts(&batch, row)).map(Some))?;
        }
        batch.first = self.rows;
        self.rows += batch.rows;
        if batch.rows > MOST_ROWS && batch.comments.is_empty() {
            let length = batch.rows.div_ceil(batch.rows.div_ceil(MOST_ROWS / 2));
            self.ready.extend(parallel::split(0..batch.rows, length).map(|rows| Ok(batch.slice(rows))));
            return Ok(());
        }
        self.ready.extend((batch.rows > 0 || !batch.comments.is_empty()).then_some(Ok(batch)));
        Ok(())
    }

    fn settle(&mut self, member: &'t Member, piece: Piece) -> Result<()> {
        self.skipped.remarks += piece.remarks;
        let mut batch = member.batch(piece, &self.request.columns, self.stored_rows, &self.table.names);
        self.stored_rows += batch.rows;
        self.skipped.comments += batch.comments.len();
        let is_begun = self.begun.is_some_and(|begun| std::ptr::eq(begun, member));
        if !is_begun {
            self.drop_pending();
        }
        let is_solid = |blank: &Blank| *blank == Blank::No;
        let (start, end) =
            match (batch.blanks.iter().position(is_solid), batch.blanks.iter().rposition(is_solid)) {
                _ if batch.blanks.is_empty() || self.blanks != Blanks::Inner => (0, batch.rows),
                (Some(first), Some(last)) => (if is_begun { 0 } else { first }, last + 1),
                _ if is_begun => (0, 0),
                _ => (batch.rows, batch.rows),
            };
        self.count(&batch.blanks[..start], false);
        if start < end {
            self.begun = Some(member);
            std::mem::take(&mut self.pending).into_iter().try_for_each(|batch| self.emit(batch))?;
        }
        if end - start < batch.rows {
            self.pending.extend((end < batch.rows).then(|| batch.slice(end..batch.rows)));
            batch = Batch { comments: std::mem::take(&mut batch.comments), ..batch.slice(start..end) };
        }
        self.emit(batch)
    }

    fn refill(&mut self) -> Result<bool> {
        let round = self.next_round()?;
        let has_more = !round.is_empty();
        for (member, piece) in round {
            self.settle(member, piece.map_err(|error| member.locate(error))?)?;
        }
        if !has_more {
            self.drop_pending();
        }
        Ok(has_more)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        while self.ready.is_empty() && !self.has_failed {
            match self.refill() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    self.has_failed = true;
                    self.ready.push_back(Err(error));
                }
            }
        }
        self.ready.pop_front()
    }
}
