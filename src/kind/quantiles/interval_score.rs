//! The weighted interval score straight from the arrays. Building the rows would take ten times as long.

use fearless_simd::{Simd, dispatch, f64x4, prelude::*};

use super::scores::PARTS;
use crate::base::parallel;
use crate::base::text::one_line;
use crate::context::Value;
use crate::context::answer::Answer;
use crate::estimator::{Estimate, Span};
use crate::family::Quantiles;
use crate::input::{Input, Targets};
use crate::kind::row::Usual;
use crate::numeric::simd::level;
use crate::numeric::summary::Moments;
use crate::options::Config;
use crate::{Result, limits};

/// Four neighbouring levels. With d = quantile − outcome, a level adds a·d + b·max(d, 0) to the score.
struct Run {
    first: usize,
    a: [f64; 4],
    b: [f64; 4],
}

/// Writes each row's score, and adds Σ max(d, 0) and Σ d for each level. Tells whether all rows are sound.
#[inline(always)]
fn add<S: Simd>(
    simd: S,
    runs: &[Run],
    (values, outcomes): (&[f64], &[f64]),
    losses: &mut [f64],
    totals: &mut [[[f64; 4]; 2]],
) -> bool {
    let (count, zero) = (values.len() / outcomes.len(), f64x4::splat(simd, 0.0));
    let (mut is_sound, mut least_step) = (true, zero);
    for ((row, &y), loss) in values.chunks_exact(count).zip(outcomes).zip(losses) {
        let mut lanes = zero;
        for (run, [above, all]) in runs.iter().zip(&mut *totals) {
            let five = &row[run.first.min(count - 5)..][..5];
            let steps = f64x4::from_slice(simd, &five[1..]) - f64x4::from_slice(simd, &five[..4]);
            let gaps = f64x4::from_slice(simd, &row[run.first..][..4]) - y;
            let excess = gaps.max(zero);
            least_step = least_step.min(steps);
            lanes += f64x4::from_slice(simd, &run.a) * gaps + f64x4::from_slice(simd, &run.b) * excess;
            (f64x4::from_slice(simd, above) + excess).store_slice(above);
            (f64x4::from_slice(simd, all) + gaps).store_slice(all);
        }
        *loss = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        // A NaN anywhere shows in the loss.
        is_sound &= row[0].abs() + row[count - 1].abs() + y.abs() + loss.abs() <= limits::MAGNITUDE;
    }
    is_sound && least_step.as_slice().iter().all(|&step| step >= 0.0)
}

/// The scores' moments, and the totals. Nothing if any row may need an error.
fn sums(runs: &[Run], values: &[f64], outcomes: &[f64]) -> Option<(Moments, Vec<[[f64; 4]; 2]>)> {
    let (mut losses, mut totals) = (vec![0.0; outcomes.len()], vec![[[0.0; 4]; 2]; runs.len()]);
    let is_sound = dispatch!(level(), simd => add(simd, runs, (values, outcomes), &mut losses, &mut totals));
    is_sound.then(|| (Moments::of(&losses), totals))
}

/// Nothing, unless the rows are plain and sound, and their levels rise.
pub(super) fn from_arrays(
    input: &Input<'_>,
    name: &str,
    config: &Config,
    usual: Usual<'_>,
) -> Result<Option<Answer<Value>>> {
    if name != "wis" || input.family != "quantiles" {
        return Ok(None);
    }
    let levels = config.input.levels.get().as_deref().unwrap_or_default();
    let (Some(values), Some(Targets::Numbers(outcomes)), Ok(n @ 2..)) =
        (input.get("quantiles"), &input.targets, input.entries(config))
    else {
        return Ok(None);
    };
    let is_plain =
        input.is_bare() && config.input.ignore_label.is_empty() && config.input.transform.is_none();
    if !is_plain || levels.len() < 5 || !levels.is_sorted() {
        return Ok(None);
    }
    let Ok(levels) = levels.iter().map(|&level| Quantiles::level(level)).collect::<Result<Vec<_>>>() else {
        return Ok(None);
    };
    // Two rows, the usual way, check all else and give the words.
    let Ok(mut answer) = usual(&input.slice(0..2)) else {
        return Ok(None);
    };
    let (count, factor, values, outcomes) =
        (levels.len(), 2.0 / levels.len() as f64, values.values(), outcomes.values());
    // The last run overlaps the one before it, and counts only its new levels.
    let run = |start: usize| {
        let first = start.min(count - 4);
        let b: [f64; 4] = std::array::from_fn(|k| if first + k < start { 0.0 } else { factor });
        Run { first, a: std::array::from_fn(|k| -levels[first + k] * b[k]), b }
    };
    let runs: Vec<Run> = (0..count).step_by(4).map(run).collect();
    let parts = parallel::chunks(n, (16_384 / count).max(16), count as f64, &|rows| {
        Ok(sums(&runs, &values[rows.start * count..rows.end * count], &outcomes[rows]))
    })?;
    let (mut losses, mut means) = (Moments::default(), [0.0; 3]);
    for part in parts {
        let Some((moments, totals)) = part else { return Ok(None) };
        losses.merge(&moments);
        for (run, [above, all]) in runs.iter().zip(totals) {
            for (k, level) in (0..4).zip(run.first..) {
                let (weight, side) = (run.b[k] / n as f64, (2 * level + 1).cmp(&count) as i8);
                means[0] += weight * f64::from(side) * levels[level.min(count - 1 - level)] * all[k];
                means[1] += weight * f64::from(1 - side) / 2.0 * above[k];
                means[2] += weight * f64::from(1 + side) / 2.0 * (above[k] - all[k]);
            }
        }
    }
    let Value::Estimate(words) = answer.result else { return Ok(None) };
    let parts = PARTS.into_iter().zip(means).map(|(name, mean)| (name.into(), mean.max(0.0))).collect();
    let estimate = Estimate {
        value: losses.mean(),
        n,
        standard_error: losses.standard_error(),
        bounds: None,
        parts,
        ..words
    };
    let bounds = estimate.interval().map(|span| Span { low: span.low.max(0.0), ..span });
    answer.result = Value::Estimate(Estimate { bounds, ..estimate });
    answer.assumptions.splice(0..0, input.assumptions.iter().map(|text| one_line(text)));
    answer.warnings.splice(0..0, input.warnings.iter().map(|text| one_line(text)));
    Ok(Some(answer))
}
