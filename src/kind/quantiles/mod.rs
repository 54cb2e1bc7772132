//! Quantile forecasts. K quantiles cut the line into K + 1 cells of known probability.
//!
//! An outcome that equals a quantile may belong to either side of it. Each probe looks to one side, and gives such an
//! outcome the cell that speaks least for its fault. Of equal quantiles, only the lowest level bounds the share below,
//! and only the highest the share above, so the others are not counted.

mod bets;
mod cells;
mod faults;
mod figures;
mod interval_score;
mod judged;
mod learned;
mod named;
mod probes;
mod read;
mod redraws;
mod report;
mod scores;
mod search;
mod shares;
mod summed;
mod sums;
#[cfg(test)]
mod worlds;

pub(crate) use read::quantiles;
pub(super) use sums::QuantileSums;

use std::sync::Arc;

use super::row::Row;
use super::sums::{ByKind, Sums};
use super::{Subject, Test, Tested};
use crate::context::Context;
use crate::design::Census;
use crate::engine::{self, Alarms, Battery, Settings};
use crate::estimator::variational::Learned;
use crate::family::Quantiles;
use crate::hypothesis::TestResult;
use crate::search::Residuals;
use crate::view::View;
use crate::{Dataset, Result};

pub(super) const ROW: Row = Row {
    of: |subject| Some(Box::new(Forecasts::new(subject)?)),
    read: None,
    test: None,
    shortcut: Some(interval_score::from_arrays),
    #[cfg(test)]
    worlds: worlds::ALL,
};

struct Forecasts<'v, 'a> {
    view: &'v View<'a>,
    sums: Option<&'v Sums>,
    /// As they are scored.
    given: &'v Dataset<Quantiles>,
    /// As their calibration is judged.
    data: Dataset<Quantiles>,
}

impl<'v, 'a> Forecasts<'v, 'a> {
    fn new(Subject { view, sums }: Subject<'v, 'a>) -> Option<Self> {
        let given = view.data.typed()?;
        let narrowed = judged::narrowed(given);
        Some(Self { view, sums, given, data: narrowed.unwrap_or_else(|| given.clone()) })
    }

    /// The sums of all rows, if the view holds only a sample.
    fn summed(&self) -> Option<(&'v QuantileSums, &'v Census)> {
        let all = self.sums?;
        let ByKind::Quantiles(sums) = &all.own else { return None };
        Some((sums, all.census()))
    }

    /// As they are judged, and rounded as the outcomes are.
    fn unrounded(&self, context: &Context<'_>) -> Result<Dataset<Quantiles>> {
        let view = self.view.holding(self.data.clone().into()).unrounded(context)?;
        Ok(view.data.rows().quantiles().unwrap_or(&self.data).clone())
    }
}

impl Tested for Forecasts<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        test(&self.unrounded(context)?)?.run(settings)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        search::residuals(&self.unrounded(context)?)
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        learned::learned(&self.unrounded(context)?, context.seed)
    }

    fn can_be_summed(&self) -> bool {
        let all = self.given.predictions();
        all[0].levels.len() <= sums::MOST_LEVELS && judged::have_one_set_of_levels(all)
    }
}

fn test(data: &Dataset<Quantiles>) -> Result<Test<'_>> {
    let placed = Arc::new(probes::Placed::new(data)?);
    let design = data.design();
    let battery: Box<dyn Battery> = match design.is_plain() {
        true => Box::new(redraws::Redraws::new(Arc::clone(&placed))),
        false => Box::new(engine::ranks::battery(&*placed, design, &placed.scale.table, &|probe| {
            placed.scale.sources(probe)
        })?),
    };
    let describe = move |alarms: &Alarms| faults::describe(&*placed, &alarms.all);
    Test::new(battery, Box::new(describe), design, data.len())
}
