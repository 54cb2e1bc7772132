//! The decimal mark of each delimited file of a table.

use std::sync::Arc;

use arrow_array::cast::AsArray;

use super::{Batches, Blanks, Table};
use crate::Result;
use crate::base::parallel;
use crate::io::cells::{self, Decimals, Mark, is_number};
use crate::io::format::{Source, Spelling, csv};
use crate::options::{Config, DecimalMark};

/// What speaks for a file's decimal mark.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Proof(Mark),
    /// No cell proves one, but files like it have this.
    Custom(Mark),
    /// No cell has a mark.
    Silence,
}

impl Table {
    /// The first cell that proves a mark settles it.
    fn mark_of(&self, member: usize, separator: u8, columns: &[usize]) -> Result<Sign> {
        let mut has_comma = false;
        // For each column: whether it has a cell like 1.234, and one without any mark.
        let mut has = vec![[false; 2]; columns.len()];
        for batch in Batches::new(self, member..member + 1, columns, self.glance_size(), Blanks::Inner) {
            let batch = batch?;
            let delimited = |&column: &usize| {
                batch.columns[column].as_ref().filter(|cells| cells.spelling == Spelling::Csv)
            };
            let cells: Vec<_> =
                columns.iter().map(|column| Some(delimited(column)?.array.as_string::<i32>())).collect();
            for row in 0..batch.rows {
                for (cell, has) in
                    cells.iter().zip(&mut has).filter_map(|(cells, has)| Some(((*cells)?.value(row), has)))
                {
                    if !cell.contains(['.', ',']) {
                        has[1] = has[1] || is_number(&csv::trimmed(cell));
                        continue;
                    }
                    let cell = csv::trimmed(cell);
                    if let Some(mark) = cells::proof(&cell) {
                        return Ok(Sign::Proof(mark));
                    }
                    has_comma |= is_number(&cell) && cell.contains(',');
                    has[0] |= is_number(&cell);
                }
            }
        }
        if !has.iter().any(|&[has_mark, _]| has_mark) {
            return Ok(Sign::Silence);
        }
        // Where commas are the decimal mark, semicolons separate cells and points group thousands.
        let may_group = |&[has_point, has_bare]: &[bool; 2]| {
            has_point && (separator == b';' || separator != b',' && has_bare)
        };
        Ok(Sign::Custom(if has_comma || has.iter().any(may_group) { Mark::Open } else { Mark::Point }))
    }

    /// Settles the decimal mark of each delimited file from these columns, which are read as numbers. Where they have no
    /// mark, so that it matters only to a file that `is_written` again, the other columns are asked.
    pub(in crate::io) fn settle_marks(
        &mut self,
        columns: &[usize],
        is_written: bool,
        options: &Config,
    ) -> Result<()> {
        let given = options
            .files
            .decimal
            .map(|mark| if mark == DecimalMark::Comma { Mark::Comma } else { Mark::Point });
        let sign = |k: usize| {
            let Source::Csv(file) = &self.members[k].source else { return Ok(None) };
            let mark = match given {
                Some(mark) => Sign::Proof(mark),
                None if columns.is_empty() => Sign::Custom(Mark::Point),
                None => self.mark_of(k, file.dialect.separator, columns)?,
            };
            let mark = match mark {
                Sign::Silence if is_written && file.dialect.separator != b',' => {
                    let all: Vec<usize> = (0..self.names.len()).collect();
                    match self.mark_of(k, file.dialect.separator, &all)? {
                        Sign::Proof(mark) => Sign::Custom(mark),
                        _ => Sign::Silence,
                    }
                }
                mark => mark,
            };
            Ok(Some((k, mark)))
        };
        let marks = parallel::map(self.members.len(), f64::INFINITY, &sign)?;
        let marks: Vec<(usize, Sign)> = marks.into_iter().flatten().collect();
        // A part of a folder that proves nothing is written as the others are, if they agree.
        let mut proved = marks
            .iter()
            .filter_map(|(_, sign)| if let Sign::Proof(mark) = sign { Some(*mark) } else { None });
        let shared = proved.next().filter(|&first| proved.all(|mark| mark == first));
        if marks.iter().any(|(_, mark)| *mark == Sign::Proof(Mark::Comma)) {
            self.told.assumptions.push("numbers have decimal commas".into());
        }
        for (k, mark) in marks {
            let mark = match mark {
                Sign::Proof(mark) => mark,
                Sign::Custom(mark) => shared.unwrap_or(mark),
                Sign::Silence => shared.unwrap_or(Mark::Point),
            };
            self.members[k].decimals = Some(Arc::new(Decimals::new(mark, given.is_none())));
        }
        Ok(())
    }

    /// Once all rows are read: fails if they belie a mark.
    pub(in crate::io) fn check_marks(&self) -> Result<()> {
        self.members.iter().try_for_each(|member| {
            member
                .decimals
                .iter()
                .try_for_each(|decimals| decimals.check())
                .map_err(|error| member.locate(error))
        })
    }
}
