//! The part of quantile forecasts whose calibration can be judged. Scores take them as they were given.

use std::sync::Arc;

use crate::family::Quantiles;
use crate::{Dataset, limits};

/// The levels between 0 and 1 that all have. No outcome may fall beyond the ends of a range, so those have no cells to test.
pub(super) fn shared_levels(all: &[Quantiles]) -> Vec<f64> {
    let mut levels: Vec<f64> =
        all[0].levels.iter().copied().filter(|&level| level > 0.0 && level < 1.0).collect();
    for pair in all.windows(2).filter(|pair| !Arc::ptr_eq(&pair[0].levels, &pair[1].levels)) {
        levels.retain(|&level| pair[1].position(level).is_some());
    }
    levels
}

pub(super) fn have_one_set_of_levels(all: &[Quantiles]) -> bool {
    all.iter().all(|p| Arc::ptr_eq(&p.levels, &all[0].levels) || p.levels == all[0].levels)
}

/// At the shared levels, unless they are so already. An infinite bound becomes one beyond all outcomes.
pub(super) fn narrowed(given: &Dataset<Quantiles>) -> Option<Dataset<Quantiles>> {
    let all = given.predictions();
    if have_one_set_of_levels(all) && all.iter().all(Quantiles::is_ordinary) {
        return None;
    }
    let levels: Arc<[f64]> = shared_levels(all).into();
    let far = limits::MAGNITUDE.next_up();
    let narrowed = |p: &Quantiles| {
        let values = levels.iter().filter_map(|&level| Some(p.values[p.position(level)?].clamp(-far, far)));
        Quantiles { levels: Arc::clone(&levels), values: values.collect() }
    };
    Some(
        Dataset::unchecked(all.iter().map(narrowed).collect(), given.targets().clone()).under(given.design()),
    )
}
