//! What is summed in one pass, and merges. Users store these sums, so their layout names the kinds that have any.

use serde::{Deserialize, Serialize};

use super::Test;
use super::classes::{self, ClassSums};
use super::coordinates::{self, LineSums, Means, Shares};
use super::scores::{Scored, scorings};
use crate::ability::{Classes, Pits, Rows};
use crate::analysis::{Context, View};
use crate::base::check;
use crate::binning::UniformBins;
use crate::design::{Census, Seat};
use crate::engine::Settings;
use crate::hypothesis::TestResult;
use crate::{Error, Result};

/// Some of the rows.
pub(super) struct Batch<'b> {
    pub(super) rows: &'b dyn Rows,
    pub(super) outcomes: Outcomes<'b>,
    pub(super) seats: Vec<Seat>,
    /// Each row's place among those of all batches.
    pub(super) positions: Vec<usize>,
}

pub(super) enum Outcomes<'b> {
    Classes(Classes<'b>),
    Line(Pits),
}

impl<'b> Batch<'b> {
    pub(super) fn new(rows: &'b dyn Rows, positions: Vec<usize>) -> Result<Self> {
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
pub(super) enum ByKind {
    Classes(Box<ClassSums>),
    Line(Box<LineSums>),
}

/// All that the test needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Summed {
    pub(super) census: Census,
    pub(super) sums: ByKind,
}

impl Summed {
    /// Without rows yet, for batches like this one. Errors on these `bins` will be exact.
    pub(super) fn new(batch: &Batch<'_>, bins: UniformBins) -> Self {
        let census = Census::new(batch.rows.design());
        let sums = match &batch.outcomes {
            Outcomes::Classes(classes) => ByKind::Classes(Box::new(ClassSums::new(classes, bins, &census))),
            Outcomes::Line(_) => ByKind::Line(Box::new(LineSums::new(&census))),
        };
        Self { census, sums }
    }

    /// Whether stored sums have all their parts.
    pub(super) fn is_whole(&self) -> bool {
        match &self.sums {
            ByKind::Classes(sums) => sums.is_whole(&self.census),
            ByKind::Line(sums) => sums.is_whole(),
        }
    }

    pub(super) fn add(&mut self, batch: &Batch<'_>) -> Result<()> {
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

    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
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

    pub(super) fn test<'a>(&'a self, class_names: &'a [String]) -> Result<Test<'a>> {
        let census = &self.census;
        let units = census.units()?;
        let (battery, describe) = match &self.sums {
            ByKind::Classes(sums) => classes::of_sums(sums, census, class_names)?,
            ByKind::Line(sums) => coordinates::of_sums(sums, census)?,
        };
        let name = "large-sample test".into();
        let plain = Test { battery, describe, n: census.rows(), name, effective_rows: None, caution: None };
        Ok(match census.is_plain() {
            true => plain,
            false => Test {
                name: format!("{} ({})", plain.name, census.in_words()),
                effective_rows: plain.battery.effective_rows(),
                caution: units.caution(),
                ..plain
            },
        })
    }
}

/// All that a report needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub(super) test: Summed,
    pub(super) scores: Vec<Scored>,
    /// These two stay empty for classes.
    pub(super) amounts: Means,
    pub(super) shares: Shares,
}

impl Sums {
    /// Adds rows that have these positions among all, to sums that may have none yet.
    pub(crate) fn add(
        sums: &mut Option<Self>,
        view: &View<'_>,
        positions: Vec<usize>,
        context: &Context<'_>,
    ) -> Result<()> {
        let batch = Batch::new(view.data.rows(), positions)?;
        let context = context.silent();
        let scorings = scorings(view, &context);
        let bins = context.options.bins.uniform();
        let this = sums.get_or_insert_with(|| Self {
            test: Summed::new(&batch, bins),
            scores: vec![Scored::default(); scorings.len()],
            amounts: Means::default(),
            shares: Shares::default(),
        });
        this.test.add(&batch)?;
        for (scored, (name, scoring)) in this.scores.iter_mut().zip(&scorings) {
            scored.add(name, scoring, view, &batch)?;
        }
        if let Outcomes::Line(pits) = &batch.outcomes {
            this.amounts.add(view, &batch.seats);
            this.shares.add(pits, &batch, context.options.bins.count());
        }
        Ok(())
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.test.is_whole()
            && match self.test.sums {
                ByKind::Classes(_) => !self.scores.is_empty(),
                ByKind::Line(_) => self.shares.is_whole(),
            }
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        self.test.merge(&other.test)?;
        self.scores.iter_mut().zip(&other.scores).for_each(|(ours, theirs)| ours.merge(theirs));
        self.amounts.merge(&other.amounts);
        self.shares.merge(&other.shares);
        Ok(())
    }

    pub(crate) fn census(&self) -> &Census {
        &self.test.census
    }

    pub(crate) fn rows(&self) -> usize {
        self.census().rows()
    }

    pub(crate) fn test(&self, class_names: &[String], settings: Settings) -> Result<TestResult> {
        self.test.test(class_names)?.run(settings)
    }
}
