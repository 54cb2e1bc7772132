//! Minima of smooth functions.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};

use super::simd::dot;
use crate::Result;

/// The least point of a function with one dip, to about 10⁻⁸: a walk downhill from `start`, and then
/// golden sections and parabolas (Brent 1973). `None` if it still falls at a distance of `reach`.
pub(crate) fn along_line(f: &dyn Fn(f64) -> Result<f64>, start: f64, reach: f64) -> Result<Option<f64>> {
    let at = |x: f64| f(x).map(|y| (x, if y.is_nan() { f64::INFINITY } else { y }));
    let (mut low, mut best, mut high) = (at(start - 0.1)?, at(start)?, at(start + 0.1)?);
    while low.1 < best.1 || high.1 < best.1 {
        if (best.0 - start).abs() > reach {
            return Ok(None);
        }
        (low, best, high) = match low.1 < high.1 {
            true => (at(low.0 - 2.0 * (best.0 - low.0))?, low, best),
            false => (best, high, at(high.0 + 2.0 * (high.0 - best.0))?),
        };
    }
    let mut widths = [f64::INFINITY; 2];
    while high.0 - low.0 > 1e-7 * best.0.abs().max(1.0) {
        let (left, right) = (best.0 - low.0, high.0 - best.0);
        let (a, b) = (left * (high.1 - best.1), right * (low.1 - best.1));
        let (vertex, least) = ((right * b - left * a) / (2.0 * (a + b)), 2e-8 * best.0.abs().max(1.0));
        let wider = if left > right { -left } else { right };
        let step = match vertex.is_finite() && left + right < widths[0] / 2.0 {
            true if vertex.abs() < least => least.copysign(wider),
            true => vertex,
            false => 0.382 * wider,
        };
        widths = [widths[1], left + right];
        let next = at(best.0 + step)?;
        match (next.1 < best.1, step < 0.0) {
            (true, true) => (high, best) = (best, next),
            (true, false) => (low, best) = (best, next),
            (false, true) => low = next,
            (false, false) => high = next,
        }
    }
    Ok(best.1.is_finite().then_some(best.0))
}

/// A value with its gradient.
pub(crate) type Sloped<'f> = &'f dyn Fn(&[f64]) -> Result<(f64, Vec<f64>)>;

fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}

/// L-BFGS (Nocedal 1980) on a convex function. `None` unless no slope is above `tolerance` in the end.
pub(crate) fn descend(f: Sloped<'_>, mut x: Vec<f64>, tolerance: f64) -> Result<Option<Vec<f64>>> {
    let ((mut value, mut gradient), mut past) = (f(&x)?, VecDeque::<[Vec<f64>; 2]>::new());
    for _ in 0..3000 {
        if gradient.iter().all(|slope| slope.abs() <= tolerance) {
            return Ok(Some(x));
        }
        let (mut step, mut shares) = (gradient.clone(), Vec::new());
        for [moved, turned] in past.iter().rev() {
            shares.push(dot(moved, &step) / dot(moved, turned));
            step = plus(&step, -shares[shares.len() - 1], turned);
        }
        let scale = past.back().map_or(dot(&step, &step).sqrt().max(1.0).recip(), |[moved, turned]| {
            dot(moved, turned) / dot(turned, turned)
        });
        step.iter_mut().for_each(|part| *part *= scale);
        for ([moved, turned], share) in past.iter().zip(shares.into_iter().rev()) {
            step = plus(&step, share - dot(turned, &step) / dot(moved, turned), moved);
        }
        let (gain, mut length) = (dot(&step, &gradient), 1.0);
        let (next, (lower, slopes)) = loop {
            let next = plus(&x, -length, &step);
            let there = f(&next)?;
            // Near the minimum, rounding hides the fall of the value but not that of the slope.
            let is_level = there.0 <= value + 1e-13 * value.abs() && dot(&step, &there.1) > -0.9 * gain;
            if there.0 <= value - 1e-4 * length * gain || is_level {
                break (next, there);
            }
            length /= 3.0;
            if length < 1e-20 {
                return Ok(None);
            }
        };
        let pair = [plus(&next, -1.0, &x), plus(&slopes, -1.0, &gradient)];
        past.extend((dot(&pair[0], &pair[1]) > 0.0).then_some(pair));
        past.drain(..past.len().saturating_sub(60));
        (x, value, gradient) = (next, lower, slopes);
    }
    Ok(None)
}

/// A value with its gradient and its Hessian.
type Curved<'f> = &'f dyn Fn(&[f64]) -> Result<(f64, DVector<f64>, DMatrix<f64>)>;

/// Damped Newton steps on a strictly convex sum of log losses, until less than a thousandth of a nat is left to gain.
pub(crate) fn newton(f: Curved<'_>, mut x: Vec<f64>) -> Result<Option<Vec<f64>>> {
    let mut here = f(&x)?;
    for _ in 0..100 {
        let Some(step) = here.2.clone().cholesky().map(|factor| factor.solve(&here.1)) else { break };
        let gain = step.dot(&here.1);
        if gain < 2e-3 {
            return Ok(Some(plus(&x, -1.0, step.as_slice())));
        }
        let mut length = 1.0;
        (x, here) = loop {
            let next = plus(&x, -length, step.as_slice());
            let there = f(&next)?;
            if there.0 <= here.0 - 1e-4 * length * gain {
                break (next, there);
            }
            length /= 3.0;
            if length < 1e-20 {
                return Ok(None);
            }
        };
    }
    Ok(None)
}
