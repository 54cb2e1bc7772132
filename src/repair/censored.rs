//! The maps of censored times as jobs. Their fits read more of a row than a recalibrator sees.

use super::methods::{Job, Jobs};
use crate::Result;
use crate::context::Context;
use crate::kind::CensoredRepair;
use crate::recalibration::Fit;
use crate::view::{Data, View};

struct OfCensored<'v, 'a>(&'v View<'a>, CensoredRepair);

impl Job for OfCensored<'_, '_> {
    fn fit(&self) -> Result<Fit> {
        self.1.fit(self.0)
    }

    fn fit_to(&self, rows: &[usize]) -> Result<Fit> {
        self.1.fit(&self.0.select(rows)?).map_err(|error| match error.row() {
            Some(row) => error.at_row(rows[row]),
            None => error,
        })
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        self.1.map.apply(std::slice::from_ref(fit), &|_| 0, self.0)
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        let mut fits = Vec::new();
        let mut held = Vec::new();
        for (fold, [seen, rows]) in
            self.0.data.design().folds(self.0.data.len(), seed)?.into_iter().enumerate()
        {
            fits.push(self.fit_to(&seen)?);
            held.extend(rows.into_iter().map(|row| (row, fold)));
        }
        held.sort_unstable();
        let (rows, folds): (Vec<usize>, Vec<usize>) = held.into_iter().unzip();
        self.1.map.apply(&fits, &|row| folds[row], &self.0.select(&rows)?)
    }
}

/// Nothing, unless the rows are censored times.
pub(super) fn jobs<'v>(view: &'v View<'_>, context: &Context<'_>) -> Result<Option<Jobs<'v>>> {
    let job = |repair: CensoredRepair| (repair.name, Box::new(OfCensored(view, repair)) as _);
    let jobs: Jobs<'v> = CensoredRepair::all(view, context)?.into_iter().map(job).collect();
    Ok((!jobs.is_empty()).then_some(jobs))
}
