//! What the search of the covariates adds up for quantile forecasts.

use super::probes::USUAL_TAILS;
use crate::base::number::Short;
use crate::family::Quantiles;
use crate::search::{Residuals, shares, stepped};
use crate::{Dataset, Result};

/// Steps at these levels follow a shift nearly as well as a normal score does.
const STEPS: [f64; 3] = [0.2, 0.5, 0.8];

/// Too many outcomes above, below, outside and inside. One that equals a quantile counts for the forecast.
pub(super) fn residuals(data: &Dataset<Quantiles>) -> Result<Vec<Residuals>> {
    let (n, levels, cells) =
        (data.len(), &data.predictions()[0].levels, data.map(20.0, |p, &y| Ok(p.cells(y)))?);
    let (last, name) = (levels.len() - 1, |k: usize| Short::precise(levels[k]));
    let nearest = |level: f64| {
        (0..=last)
            .min_by(|&a, &b| (levels[a] - level).abs().total_cmp(&(levels[b] - level).abs()))
            .unwrap_or(0)
    };
    let above = |row: usize, k: usize| (cells[row][0] > k, 1.0 - levels[k]);
    let below = |row: usize, k: usize| (cells[row][1] <= k, levels[k]);
    let make = |word: &str, place: String, chain: &dyn Fn(usize) -> [(bool, f64); 3]| {
        let words = move |observed, predicted| {
            format!("{observed} of the outcomes lie {place}, where at most {predicted} should")
        };
        Residuals {
            label: format!("Too many outcomes {word} (+)"),
            index: None,
            rows: (0..n).map(|row| stepped(&[&chain(row).map(|event| (1.0, event))])).collect(),
            is_one_sided: true,
            shown: vec![shares(format!("share-{word}"), true, n, |row| chain(row)[1], words)],
        }
    };
    let [low, middle, high] = STEPS.map(nearest);
    let mut all = vec![
        make("above", format!("above the {} quantile", name(middle)), &|row| {
            [low, middle, high].map(|k| above(row, k))
        }),
        make("below", format!("below the {} quantile", name(middle)), &|row| {
            [high, middle, low].map(|k| below(row, k))
        }),
    ];
    let ends = USUAL_TAILS.map(|tail| (nearest(tail), nearest(1.0 - tail)));
    if ends[0].0 < ends[0].1 {
        let between = format!("the {} and {} quantiles", name(ends[1].0), name(ends[1].1));
        let either = |a: (bool, f64), b: (bool, f64)| (a.0 || b.0, a.1 + b.1);
        let inside = |row: usize, (low, high): (usize, usize)| {
            (above(row, low).0 && below(row, high).0, levels[high] - levels[low])
        };
        all.push(make("outside", format!("outside {between}"), &|row| {
            ends.map(|(low, high)| either(below(row, low), above(row, high)))
        }));
        all.push(make("inside", format!("between {between}"), &|row| {
            [2, 1, 0].map(|k| inside(row, ends[k]))
        }));
    }
    Ok(all)
}
