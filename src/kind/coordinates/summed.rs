//! Whole distributions on the line, in one pass.

use serde::{Deserialize, Serialize};

use super::super::Describe;
use super::super::batch::{Batch, Detail, Summable, unlike};
use super::cells::Sliced;
use super::means::Means;
use super::shares::Shares;
use super::sums::LineSums;
use super::{faults, probes};
use crate::Result;
use crate::ability::Pits;
use crate::design::Census;
use crate::engine::{self, Alarms, Battery};
use crate::finding::wording::Names;

/// The stored format keeps the last two apart from the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct OnTheLine {
    pub(super) test: LineSums,
    #[serde(skip)]
    pub(crate) amounts: Means,
    #[serde(skip)]
    pub(crate) shares: Shares,
}

impl Summable for OnTheLine {
    fn empty(batch: &Batch<'_, '_>, census: &Census) -> Option<Self> {
        let rows = batch.view.data.rows();
        rows.line(0)?;
        Some(Self {
            test: LineSums::new(census, batch.detail, rows.is_ensemble()),
            amounts: Means::default(),
            shares: Shares::default(),
        })
    }

    fn add_batch(&mut self, batch: &Batch<'_, '_>, _: &Census) -> Result<()> {
        let rows = batch.judged.data.rows();
        let pits = Pits::new(rows)?.ok_or_else(unlike)?;
        self.test.add(rows, &pits, &batch.seats, &batch.positions)?;
        if batch.detail != Detail::Test {
            self.amounts.add(&batch.view, &batch.seats);
            self.shares.add(&pits, batch, batch.bins.count());
        }
        Ok(())
    }

    fn add_sums(&mut self, other: &Self) -> Result<()> {
        self.test.merge(&other.test);
        self.amounts.merge(&other.amounts);
        self.shares.merge(&other.shares);
        Ok(())
    }

    fn is_complete(&self, _: &Census) -> bool {
        self.test.is_whole() && self.shares.is_whole()
    }

    fn test<'a>(&'a self, census: &'a Census, _: &'a [String]) -> Result<(Box<dyn Battery>, Describe<'a>)> {
        let sliced = Sliced::new(&self.test, census);
        let shape = probes::Shape::line(!self.test.far.is_empty());
        let battery = engine::cells::battery(&sliced, census, &shape.table(), &|probe| shape.sources(probe))?;
        let names = Names { is_ensemble: self.test.is_ensemble(), ..Names::default() };
        let describe = move |alarms: &Alarms| Ok(names.findings(&faults::of_line(&sliced, &alarms.all)));
        Ok((Box::new(battery), Box::new(describe)))
    }
}
