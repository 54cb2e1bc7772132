//! The cells in which the error of quantiles is learned: each level, along the forecasts' centre and width.

use crate::estimator::variational::{Entry, Learned, learn_along};
use crate::family::Quantiles;
use crate::{Dataset, Result};

/// The mean over the levels. An outcome that equals a quantile counts for the forecast, on either side.
pub(super) fn learned(data: &Dataset<Quantiles>, seed: u64) -> Result<Vec<Learned>> {
    let levels = &data.predictions()[0].levels;
    let count = levels.len();
    let cells = data.map(20.0, |p, &y| Ok(p.cells(y)))?;
    let centres = data.map(20.0, |p, _| Ok(p.values.iter().sum::<f64>()))?;
    let widths = data.map(1.0, |p, _| Ok(p.values[count - 1] - p.values[0]))?;
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; 2])| {
        let [first, last] = cells[row];
        for (k, level) in levels.iter().enumerate() {
            let half = usize::from(*level > 0.5);
            let gaps = [f64::from(last <= k) - level, level - f64::from(first <= k)];
            for (side, gap) in gaps.into_iter().enumerate() {
                take(Entry { gap: gap / count as f64, chance: 0.0 }, [2 * k + side, 2 * half + side]);
            }
        }
    };
    learn_along(data.design(), [&centres, &widths], [2 * count, 4], &events, seed)
}
