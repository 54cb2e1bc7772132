//! Classes.

pub(super) mod bets;
mod cells;
mod faults;
mod figures;
mod learned;
mod probes;
mod redraws;
mod report;
mod risks;
mod search;
mod slope;
mod summed;
mod sums;
mod tallies;
mod terms;
#[cfg(test)]
mod worlds;

pub(super) use sums::ClassSums;

use super::row::Row;
use super::test::check_rows;
use super::{Named, Subject, Test, Tested};
use crate::Dataset;
use crate::Result;
use crate::ability::{Classes, Rows};
use crate::context::Context;
use crate::engine::{self, Battery, Settings};
use crate::estimator::variational::Learned;
use crate::family::Bernoulli;
use crate::hypothesis::TestResult;
use crate::search::Residuals;

pub(super) const ROW: Row = Row {
    of: |subject| Some(Box::new(Classified { subject, classes: subject.view.data.as_classes()? })),
    read: None,
    test: Some(|rows, names, _| test(rows, names, None)),
    shortcut: None,
    #[cfg(test)]
    worlds: worlds::ALL,
};

struct Classified<'s, 'a> {
    subject: Subject<'s, 'a>,
    classes: Classes<'a>,
}

impl Named for Classified<'_, '_> {}

impl Tested for Classified<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        let view = self.subject.view;
        if view.classwise {
            return Err(view
                .refuse("the exact test")
                .with_hint("without a lens it already looks at each class"));
        }
        let judged = view.pooled(context)?.unrounded(context)?;
        let members = view.of_members();
        test(judged.data.rows(), &view.names, members)?
            .ok_or_else(|| view.refuse("the exact test"))?
            .run(settings)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        let view = self.subject.view.pooled(context)?.unrounded(context)?;
        Ok(view.data.as_classes().map_or(Vec::new(), |classes| search::residuals(&classes, &view.names)))
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        let view = self.subject.view.pooled(context)?.unrounded(context)?;
        let classes = view.data.as_classes().filter(|_| !view.classwise);
        learned::learned(&classes.ok_or_else(|| view.refuse("the variational ECE"))?, context.seed)
    }

    /// The classes of an ensemble's members are exchanged, and not drawn.
    fn can_be_summed(&self) -> bool {
        !self.subject.view.is_finite() && !self.subject.view.classwise
    }
}

fn test<'a>(
    all: &'a dyn Rows,
    names: &'a [String],
    members: Option<Dataset<Bernoulli>>,
) -> Result<Option<Test<'a>>> {
    let Some(data) = all.classes()? else { return Ok(None) };
    check_rows(all)?;
    let design = all.design();
    let mut rows = terms::Chances::new(data)?;
    rows.members = members.map(Classes::Binary);
    let battery: Box<dyn Battery> = match design.is_plain() {
        true => Box::new(redraws::Redraws::new(&rows)?),
        false => {
            let table = probes::table(rows.data.count());
            Box::new(engine::ranks::battery(&rows, design, &table, &|probe| rows.sources(probe))?)
        }
    };
    let n = rows.data.len();
    Test::new(battery, Box::new(move |alarms| faults::describe(&rows, alarms, names)), design, n).map(Some)
}
