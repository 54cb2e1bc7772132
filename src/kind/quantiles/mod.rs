//! Quantile forecasts. K quantiles cut the line into K + 1 cells of known probability.
//!
//! An outcome that equals a quantile may belong to either side of it. Each probe looks to one side, and gives such an
//! outcome the cell that speaks least for its fault. Of equal quantiles, only the lowest level bounds the share below,
//! and only the highest the share above, so the others are not counted.

mod bets;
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
mod search;
#[cfg(test)]
mod worlds;

pub(crate) use read::quantiles;

use std::sync::Arc;

use super::row::Row;
use super::{Subject, Test, Tested};
use crate::context::Context;
use crate::engine::{self, Alarms, Battery, Settings};
use crate::estimator::variational::Learned;
use crate::family::Quantiles;
use crate::hypothesis::TestResult;
use crate::search::Residuals;
use crate::view::View;
use crate::{Dataset, Result};

pub(super) const ROW: Row = Row {
    of: |Subject { view, .. }| {
        let given = view.data.typed()?;
        Some(Box::new(Forecasts { view, given, data: judged::judged(given) }))
    },
    read: None,
    test: None,
    shortcut: Some(interval_score::from_arrays),
    #[cfg(test)]
    worlds: worlds::ALL,
};

struct Forecasts<'v, 'a> {
    view: &'v View<'a>,
    /// As they are scored.
    given: &'v Dataset<Quantiles>,
    /// As their calibration is judged.
    data: Dataset<Quantiles>,
}

impl Forecasts<'_, '_> {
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
}

fn test(data: &Dataset<Quantiles>) -> Result<Test<'_>> {
    let placed = Arc::new(probes::Placed::new(data)?);
    let design = data.design();
    let battery: Box<dyn Battery> = match design.is_plain() {
        true => Box::new(redraws::Redraws::new(Arc::clone(&placed))),
        false => {
            Box::new(engine::ranks::battery(&*placed, design, &placed.table, &|probe| placed.sources(probe))?)
        }
    };
    let describe = move |alarms: &Alarms| faults::describe(&placed, &alarms.all);
    Test::new(battery, Box::new(describe), design, data.len())
}
