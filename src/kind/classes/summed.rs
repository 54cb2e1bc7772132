//! Classes in one pass.

use super::super::Describe;
use super::super::batch::{Batch, Summable, unlike};
use super::cells::Counted;
use super::sums::ClassSums;
use super::{faults, probes};
use crate::Result;
use crate::base::check;
use crate::design::Census;
use crate::engine::{self, Battery};

impl Summable for ClassSums {
    fn empty(batch: &Batch<'_, '_>, census: &Census) -> Option<Self> {
        Some(Self::new(&batch.view.data.as_classes()?, batch.bins.uniform(), census, batch.detail))
    }

    fn add_batch(&mut self, batch: &Batch<'_, '_>, census: &Census) -> Result<()> {
        let classes = batch.judged.data.as_classes().ok_or_else(unlike)?;
        check::size("the number of classes", classes.count(), self.count)?;
        self.add(&classes, &batch.seats, census);
        Ok(())
    }

    fn add_sums(&mut self, other: &Self) -> Result<()> {
        (self.count == other.count).then(|| self.merge(other)).ok_or_else(unlike)
    }

    fn is_complete(&self, census: &Census) -> bool {
        self.is_whole(census)
    }

    fn test<'a>(
        &'a self,
        census: &'a Census,
        names: &'a [String],
    ) -> Result<(Box<dyn Battery>, Describe<'a>)> {
        let counted = Counted::new(self, census);
        let table = probes::table(self.count);
        let battery = engine::cells::battery(&counted, census, &table, &|probe| counted.sources(probe))?;
        Ok((Box::new(battery), Box::new(move |alarms| faults::describe(&counted, alarms, names))))
    }
}
