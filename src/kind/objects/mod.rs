//! Outcomes that have nothing but a distance, and the user's own quantities of any ensemble.
//!
//! Both are judged by *pre-ranks*: numbers that treat a row's members and its outcome alike, so that the outcome's rank by
//! each is uniform (Allen, Ziegel and Ginsbourger 2024).

mod faults;
mod lines;
mod pre_ranks;
mod probes;
mod quantities;
mod report;
#[cfg(test)]
mod worlds;

pub(super) use quantities::with_quantities;

use super::row::Row;
use super::traits::Watched;
use super::{Named, Subject, Tested, bets::Bets};
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::engine::Settings;
use crate::estimator::variational::Learned;
use crate::family::Pool;
use crate::hypothesis::TestResult;
use crate::method::Scoring;
use crate::search::Residuals;
use crate::view::View;
use crate::{Dataset, Result};
use pre_ranks::PreRanks;

/// Of the pre-ranks that rows share, those that half of the rows show to be furthest off are tried on the other half.
const CHOSEN: usize = 4;

pub(super) const ROW: Row = Row {
    of: |Subject { view, .. }| Some(Box::new(Objects { view, data: view.data.typed()? })),
    read: None,
    test: None,
    shortcut: None,
    #[cfg(test)]
    worlds: worlds::ALL,
};

struct Objects<'v, 'a> {
    view: &'v View<'a>,
    data: &'v Dataset<Pool>,
}

impl Objects<'_, '_> {
    /// Those that depend on no other row.
    fn pre_ranks(&self) -> Result<PreRanks> {
        PreRanks::of_pools(self.data, pre_ranks::own(self.data))
    }
}

impl Tested for Objects<'_, '_> {
    fn test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        context.assume("the null hypothesis is that each outcome is exchangeable with its members");
        let pre_ranks = PreRanks::of_pools(self.data, pre_ranks::all(self.data, context.seed))?;
        faults::test(&pre_ranks, Some(self.data), settings)
    }

    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        self.pre_ranks()?.residuals(context)
    }

    fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        let mut all = self.pre_ranks()?.learned(context)?;
        let n = self.data.len();
        let half = self.data.design().half(n, context.seed, 0);
        let others: Vec<usize> = (0..n).filter(|row| half.binary_search(row).is_err()).collect();
        if !half.is_empty() && !others.is_empty() {
            let choosing = self.data.select(&half)?;
            let tried = PreRanks::of_pools(&choosing, pre_ranks::all(&choosing, context.seed))?;
            let chosen = probes::Scores::new(&tried)?.furthest(CHOSEN);
            all.extend(PreRanks::of_pools(&self.data.select(&others)?, chosen)?.learned(context)?);
        }
        Ok(all)
    }
}

impl Named for Objects<'_, '_> {
    fn scoring(&self, name: &str, _: &Context<'_>) -> Result<Option<Scoring>> {
        let losses = || self.data.predictions().iter().map(Pool::energy).collect();
        Ok((name == "energy")
            .then(|| Scoring::of_rows("energy score".into(), losses()).within(f64::NEG_INFINITY, "")))
    }

    fn figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Option<Figure>> {
        name.is_none_or(|name| name == "pit").then(|| self.pre_ranks()?.figure(0, context)).transpose()
    }
}

impl Watched for Objects<'_, '_> {
    fn bets(&self, _: f64, _: &Context<'_>) -> Result<Bets<'_>> {
        self.pre_ranks()?.bets()
    }
}
