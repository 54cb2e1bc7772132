//! The test for large data, from sums that take one pass and can be merged.
//!
//! The sums are kept in narrow cells along each number of the predictions that the test looks along. The
//! statistics are like those under a design, and the faults are named by the same rules as for rows.

mod class_test;
mod classes;
mod grid;
mod line;
mod line_test;
mod moments;
mod risks;
mod scores;
mod stretch;

use class_test::Counted;
pub(crate) use classes::ClassSums;
pub(crate) use line::LineSums;
use line_test::Sliced;
use serde::{Deserialize, Serialize};

use super::run::{Settings, on_battery};
use crate::ability::{Classes, Pits, Rows};
use crate::base::check;
use crate::binning::UniformBins;
use crate::design::{Census, Seat};
use crate::hypothesis::TestResult;
use crate::{Error, Result};

/// Some of the rows.
pub(crate) struct Batch<'b> {
    pub(crate) rows: &'b dyn Rows,
    pub(crate) outcomes: Outcomes<'b>,
    pub(crate) seats: Vec<Seat>,
    /// Each row's place among those of all batches.
    pub(crate) positions: Vec<usize>,
}

pub(crate) enum Outcomes<'b> {
    Classes(Classes<'b>),
    Line(Pits),
}

impl<'b> Batch<'b> {
    pub(crate) fn new(rows: &'b dyn Rows, positions: Vec<usize>) -> Result<Self> {
        let outcomes = match rows.classes()? {
            Some(classes) => Outcomes::Classes(classes),
            None => Outcomes::Line(Pits::new(rows)?.ok_or_else(unlike)?),
        };
        let seats =
            positions.iter().enumerate().map(|(row, &position)| rows.design().seat(row, position)).collect();
        Ok(Self { rows, outcomes, seats, positions })
    }
}

fn unlike() -> Error {
    Error::input("all batches must hold predictions of one kind")
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum ByKind {
    Classes(Box<ClassSums>),
    Line(Box<LineSums>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Summed {
    pub(crate) census: Census,
    pub(crate) sums: ByKind,
}

impl Summed {
    /// Without rows yet, for batches like this one. Errors on these `bins` will be exact.
    pub(crate) fn new(batch: &Batch<'_>, bins: UniformBins) -> Self {
        let census = Census::new(batch.rows.design());
        let sums = match &batch.outcomes {
            Outcomes::Classes(classes) => ByKind::Classes(Box::new(ClassSums::new(classes, bins, &census))),
            Outcomes::Line(_) => ByKind::Line(Box::new(LineSums::new(&census))),
        };
        Self { census, sums }
    }

    /// Whether stored sums have all their parts.
    pub(crate) fn is_whole(&self) -> bool {
        match &self.sums {
            ByKind::Classes(sums) => sums.is_whole(&self.census),
            ByKind::Line(sums) => sums.is_whole(),
        }
    }

    pub(crate) fn add(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.census.add(batch.rows.design(), &batch.seats)?;
        match (&mut self.sums, &batch.outcomes) {
            (ByKind::Classes(sums), Outcomes::Classes(classes)) => {
                check::size("the number of classes", classes.count(), sums.count)?;
                sums.add(classes, &batch.seats, &self.census);
                Ok(())
            }
            (ByKind::Line(sums), Outcomes::Line(pits)) => {
                sums.add(batch.rows, pits, &batch.seats, &batch.positions)
            }
            _ => Err(unlike()),
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        self.census.merge(&other.census)?;
        match (&mut self.sums, &other.sums) {
            (ByKind::Classes(ours), ByKind::Classes(theirs)) if ours.count == theirs.count => {
                ours.merge(theirs)
            }
            (ByKind::Line(ours), ByKind::Line(theirs)) => ours.merge(theirs),
            _ => return Err(unlike()),
        }
        Ok(())
    }

    pub(crate) fn test(&self, settings: Settings<'_>) -> Result<TestResult> {
        let (census, units) = (&self.census, self.census.units()?);
        let battery = match &self.sums {
            ByKind::Classes(sums) => Counted::new(sums, census).battery().ok_or_else(unlike)?,
            ByKind::Line(sums) => Sliced::new(sums, census).battery(),
        };
        let result = on_battery(Box::new(battery), census.rows(), settings)?;
        Ok(match census.is_plain() {
            true => TestResult { name: "large-sample test".into(), effective_rows: None, ..result },
            false => TestResult {
                name: format!("large-sample test ({})", census.in_words()),
                caution: units.caution(),
                ..result
            },
        })
    }
}
