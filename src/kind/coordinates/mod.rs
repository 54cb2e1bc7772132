//! Outcomes that have coordinates: the line, ensembles, vectors, and families that can only be sampled.

mod amounts;
mod bets;
mod cells;
mod far;
mod faults;
mod figures;
mod joint;
mod learned;
mod margin;
mod means;
mod members;
mod moments;
mod null;
mod pre_ranks;
mod probes;
mod redraws;
mod report;
mod residuals;
mod search;
mod shares;
mod summed;
mod sums;
mod terms;
mod totals;
mod vectors;
#[cfg(test)]
mod worlds;

pub(super) use means::Means;
pub(super) use report::unseen;
pub(super) use shares::Shares;
pub(super) use summed::OnTheLine;

use std::sync::Arc;

use super::row::Row;
use super::test::check_rows;
use super::{Named, Subject, Test, Tested};
use crate::Result;
use crate::ability::Rows;
use crate::context::Context;
use crate::engine::{self, Alarms, Battery, Settings};
use crate::estimator::variational::Learned;
use crate::finding::wording::Names;
use crate::hypothesis::TestResult;
use crate::search::Residuals;

pub(super) const ROW: Row = Row {
    of: |subject| Some(Box::new(Coordinates(subject))),
    read: None,
    test: Some(|rows, _, seed| test(rows, seed).map(Some)),
    shortcut: None,
    #[cfg(test)]
    worlds: worlds::ALL,
};

const EXCHANGEABLE: &str = "the null hypothesis is that each outcome is exchangeable with its members";

pub(super) struct Coordinates<'s, 'a>(pub(super) Subject<'s, 'a>);

impl Coordinates<'_, '_> {
    /// Whether each prediction is a distribution on the line, in the outcome's own units.
    fn is_distribution(&self) -> bool {
        let view = self.0.view;
        view.data.vector_dimension().is_none() && !view.is_finite() && !view.is_pit
    }
}

impl Named for Coordinates<'_, '_> {}

impl Tested for Coordinates<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        let view = self.0.view.unrounded(context)?;
        let rows = view.data.rows();
        if rows.is_ensemble() {
            context.assume(EXCHANGEABLE);
        }
        test(rows, context.seed)?.run(settings)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        let view = &self.0.view.unrounded(context)?;
        let dimension = view.data.rows().dimension();
        let mut means = view.moments().and_then(Result::ok);
        let mut all = Vec::new();
        for k in 0..dimension {
            all.extend(search::residuals(
                &view.pits(k, context)?,
                (dimension > 1).then_some(k),
                means.take(),
            ));
        }
        Ok(all)
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        learned::learned(&self.0.view.unrounded(context)?, context)
    }

    fn can_be_summed(&self) -> bool {
        let view = self.0.view;
        view.data.vector_dimension().is_none() && !view.is_pit && view.data.rows().line(0).is_some()
    }
}

fn test(rows: &dyn Rows, seed: u64) -> Result<Test<'_>> {
    check_rows(rows)?;
    let null = Arc::new(null::Null::new(rows, seed)?);
    let shape = probes::Shape::of(&null);
    let battery: Box<dyn Battery> = match rows.design().is_plain() {
        true => Box::new(redraws::Redraws::new(Arc::clone(&null))?),
        false => {
            let terms = terms::Scored::new(&null, rows.keyed(seed))?;
            Box::new(engine::ranks::battery(&terms, rows.design(), &shape.table(), &|probe| {
                shape.sources(probe)
            })?)
        }
    };
    let names = Names { classes: &[], is_vector: rows.dimension() > 1, is_ensemble: rows.is_ensemble() };
    let describe = move |alarms: &Alarms| Ok(names.findings(&vectors::coordinates(&null, alarms)?));
    Test::new(battery, Box::new(describe), rows.design(), rows.len())
}
