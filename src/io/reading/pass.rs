//! One pass over the rows of a reading: batches are paired, filtered and turned into values, on all threads.

use super::filter::Tally;
use super::join::Matches;
use super::rows::Rows;
use super::slot::{Part, Slot};
use super::totals::{Sheet, Totals};
use super::{Purpose, Reading, prefix, within};
use crate::base::flag::flag;
use crate::base::monitor::Progress;
use crate::base::parallel;
use crate::input::kept;
use crate::io::cells::Codes;
use crate::io::format::Role;
use crate::io::table::{Batch, Batches, Leniency, Told};
use crate::{Error, Result};

/// So many batches are worked on at once.
const ROUND: usize = 8;

/// The same rows of both tables.
pub(super) struct Pair {
    pub(super) main: Batch,
    targets: Option<Batch>,
    matches: Option<Matches>,
}

impl Pair {
    pub(super) fn of(&self, role: Role) -> &Batch {
        self.targets.as_ref().filter(|_| role == Role::Outcomes).unwrap_or(&self.main)
    }
}

pub(super) struct Pairs<'r> {
    main: Batches<'r>,
    /// If they are paired by position.
    targets: Option<Batches<'r>>,
    /// What is left of a batch of each.
    rest: [Option<Batch>; 2],
}

impl Pairs<'_> {
    pub(super) fn next(&mut self) -> Result<Option<Pair>> {
        let Some(targets) = &mut self.targets else {
            return Ok(self.main.next().transpose()?.map(|main| Pair { main, targets: None, matches: None }));
        };
        let next = |rest: Option<Batch>, batches: &mut Batches<'_>| {
            rest.map(Ok)
                .into_iter()
                .chain(batches)
                .find(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0))
                .transpose()
        };
        let ours = next(self.rest[0].take(), &mut self.main)?;
        let theirs = next(self.rest[1].take(), targets).map_err(within(Role::Outcomes))?;
        match (ours, theirs) {
            (None, None) => Ok(None),
            (Some(ours), Some(theirs)) => {
                let rows = ours.rows.min(theirs.rows);
                self.rest = [&ours, &theirs].map(|batch| Some(batch.slice(rows..batch.rows)));
                Ok(Some(Pair {
                    main: ours.slice(0..rows),
                    targets: Some(theirs.slice(0..rows)),
                    matches: None,
                }))
            }
            _ => Err(Error::input("the lengths differ: one of the two files changed while it was read")),
        }
    }
}

impl Reading<'_> {
    /// The columns in use and these `others` of the predictions' table, in batches of this size.
    pub(super) fn pairs(&self, size: usize, others: &[usize]) -> Pairs<'_> {
        let keys = self.join.iter().flat_map(|join| join.keys.columns());
        let columns: Vec<usize> =
            keys.chain(self.plan.columns(Role::Predictions)).chain(others.iter().copied()).collect();
        let targets = self.tables.targets.as_ref().filter(|_| self.join.is_none());
        Pairs {
            main: self.tables.main.batches_of(size, &columns, self.blanks),
            targets: targets
                .map(|table| table.batches_of(size, &self.plan.columns(Role::Outcomes), self.blanks)),
            rest: [None, None],
        }
    }

    /// Gives an error about a row of one table the place that it has there.
    pub(super) fn locate(&self, pair: &Pair, role: Role, error: Error) -> Error {
        within(role)(match (role, &self.join, &pair.matches) {
            (Role::Outcomes, Some(join), Some(matches)) => join.locate(matches, error),
            _ => pair.of(role).locate(error),
        })
    }

    /// The outcomes, if rows are left out by their label. Arrays of labels are left to the analysis.
    pub(super) fn ignorable(&self) -> Option<&Slot> {
        let is_single = |slot: &&Slot| {
            slot.part == Part::Outcomes && matches!(&slot.fields[..], [field] if field.width() == 1)
        };
        self.plan.slots.iter().find(is_single).filter(|_| !self.options.input.ignore_label.is_empty())
    }

    /// Finds the pair's outcomes, and which rows fail a condition. Those may hold anything.
    pub(super) fn filter(&self, pair: &mut Pair) -> Result<(Vec<bool>, Vec<Tally>)> {
        if let Some(join) = &self.join {
            let (targets, matches) = join.take(&pair.main, &self.tables.main, self.options)?;
            pair.targets = Some(targets);
            pair.matches = Some(matches);
        }
        let codes = Codes::new(self.options);
        let mut left_out = vec![false; if self.plan.conditions.is_empty() { 0 } else { pair.main.rows }];
        let mut tallies = Vec::new();
        for condition in &self.plan.conditions {
            let column =
                pair.of(condition.role).column(condition.column, &self.tables.of(condition.role).names);
            let tally = column.and_then(|column| condition.apply(column, &codes, &mut left_out));
            tallies.push(tally.map_err(|error| self.locate(pair, condition.role, error))?);
        }
        pair.matches.iter().try_for_each(|matches| {
            matches.check(&left_out, self.options).map_err(|error| pair.main.locate(error))
        })?;
        Ok((left_out, tallies))
    }

    fn ignore(&self, slot: &Slot, pair: &Pair, left_out: &mut Vec<bool>) -> Result<Tally> {
        let column = pair.of(slot.role).column(slot.fields[0].column, &self.tables.of(slot.role).names)?;
        let labels = match slot.fields[0].axes() {
            [] => column.labels(&|_| true, &Codes::default())?,
            axes => column
                .numbers(axes, &Leniency::new(left_out, self.options))?
                .iter()
                .map(f64::to_string)
                .collect(),
        };
        let count = |left_out: &[bool]| left_out.iter().filter(|&&out| out).count();
        let before = count(left_out);
        kept::ignore(&labels, &self.options.input.ignore_label, left_out);
        Ok(Tally { failed: count(left_out) - before, rows: labels.len() - before, seen: Vec::new() })
    }

    fn read(&self, pair: &mut Pair) -> Result<(Rows, Vec<Tally>, Option<Sheet>)> {
        let (mut left_out, mut tallies) = self.filter(pair)?;
        if let Some(slot) = self.ignorable() {
            tallies.push(
                self.ignore(slot, pair, &mut left_out)
                    .map_err(|error| self.locate(pair, slot.role, error))?,
            );
        }
        let leniency = Leniency::new(&left_out, self.options);
        let read = |slot: &Slot| {
            let values = slot.read(
                pair.of(slot.role),
                &self.tables.of(slot.role).names,
                &leniency,
                self.keeps_singles,
            );
            values.map_err(|mut error| {
                if slot.part == Part::Outcomes && slot.fields.len() > 1 && self.options.files.target.is_none()
                {
                    error = error.with_hint(format!(
                        "all {} columns were taken as outcomes: choose with {}",
                        slot.fields.len(),
                        flag("target")
                    ));
                }
                self.locate(pair, slot.role, error)
            })
        };
        let values: Vec<_> = self.plan.slots.iter().map(read).collect::<Result<_>>()?;
        let main = &pair.main;
        let is_sheet = self.purpose == Purpose::Sample && self.tables.main.has_names;
        let kept = (0..if is_sheet { main.rows } else { 0 }).filter(|&row| !leniency.skips(row));
        let totals = Sheet::new(&self.plan.slots, &values, kept, main);
        Ok((Rows { count: main.rows, values, left_out, lines: main.places() }, tallies, totals))
    }

    /// Its batches also hold these `others` of the predictions' columns.
    pub(in crate::io) fn pass(&self, others: &[usize]) -> Pass<'_> {
        let tallies =
            vec![Tally::default(); self.plan.conditions.len() + usize::from(self.ignorable().is_some())];
        Pass {
            reading: self,
            pairs: self.pairs(self.tables.main.size, others),
            tallies,
            totals: Totals::default(),
            progress: Progress::new(self.tables.main.likely_rows()),
        }
    }
}

pub(in crate::io) struct Pass<'r> {
    reading: &'r Reading<'r>,
    pairs: Pairs<'r>,
    /// For each condition, and then for the ignored labels.
    tallies: Vec<Tally>,
    totals: Totals,
    progress: Progress,
}

impl Pass<'_> {
    /// What `work` makes of each of the next few pairs, on all threads.
    pub(super) fn raw_round<T: Send>(&mut self, work: &(dyn Fn(Pair) -> Result<T> + Sync)) -> Result<Vec<T>> {
        let mut pairs = Vec::new();
        let mut fault = Ok(());
        while pairs.len() < ROUND && fault.is_ok() {
            match self.pairs.next() {
                Ok(Some(pair)) => pairs.push(pair),
                Ok(None) => break,
                Err(error) => fault = Err(error),
            }
        }
        self.progress.advance(pairs.iter().map(|pair| pair.main.rows).sum());
        let done = parallel::consume(pairs, work)?;
        fault.map(|()| done)
    }

    pub(super) fn count(&mut self, tallies: &[Tally], totals: Option<Sheet>) {
        self.tallies.iter_mut().zip(tallies).for_each(|(tally, more)| tally.add(more));
        totals.into_iter().for_each(|sheet| self.totals.add(sheet));
    }

    /// What `work` makes of each of the next few batches and its values. Nothing is left when that is empty.
    pub(in crate::io) fn round<T: Send>(
        &mut self,
        work: &(dyn Fn(Batch, Rows) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let reading = self.reading;
        let done = self.raw_round(&|mut pair| {
            let (rows, tallies, totals) = reading.read(&mut pair)?;
            Ok((work(pair.main, rows)?, tallies, totals))
        })?;
        let count = |(result, tallies, totals): (T, Vec<Tally>, Option<Sheet>)| {
            self.count(&tallies, totals);
            result
        };
        Ok(done.into_iter().map(count).collect())
    }

    /// The values of some rows that were taken from a [raw round](Self::raw_round).
    pub(super) fn rows_of(&self, main: Batch) -> Result<Rows> {
        Ok(self.reading.read(&mut Pair { main, targets: None, matches: None })?.0)
    }

    /// Checks what only all rows together show, and tells how they were read. The rows that were left out are counted only
    /// `with_counts`.
    pub(in crate::io) fn finish(self, with_counts: bool) -> Result<Told> {
        let Reading { tables, plan, options, .. } = self.reading;
        let mut told = plan.told.clone();
        for (role, table) in tables.each() {
            table.check_marks().map_err(within(role))?;
            let mut own = table.told.clone();
            let batches =
                if role == Role::Predictions { Some(&self.pairs.main) } else { self.pairs.targets.as_ref() };
            batches.iter().for_each(|batches| batches.skipped.tell(&mut own));
            told.add(prefix(role), &own.assumptions, &own.warnings);
        }
        let mut tallies = self.tallies.iter();
        let mut counts = Vec::new();
        for (condition, tally) in plan.conditions.iter().zip(&mut tallies) {
            counts.push(condition.conclude(tally, &mut told)?);
        }
        counts.extend(
            tallies.map(|tally| kept::note_of_ignored(tally.failed, tally.rows, &options.input.ignore_label)),
        );
        told.assumptions.extend(counts.into_iter().filter(|_| with_counts));
        told.assumptions
            .extend(options.files.missing.iter().map(|code| format!("{code} is read as a missing value")));
        self.totals.check(&tables.main, self.reading.blanks)?;
        Ok(told)
    }
}
