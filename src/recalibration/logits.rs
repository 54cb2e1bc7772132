//! Fits of maps that are linear in the logarithms of the probabilities. Their losses are convex.

use super::Fit;
use crate::base::{check, limits, parallel};
use crate::numeric::logistic::{self, Case};
use crate::numeric::minimise::descend;
use crate::numeric::odds::{Odds, SATURATED, mask_beyond};
use crate::numeric::simd::{dot, exp_in_place};
use crate::numeric::summary::{quantile, sorted};
use crate::{Design, Error, Result};

const TOLERANCE: f64 = 1e-8;
/// Every class of the Dirichlet map reads a masked logit, so that cannot be set aside. One that lies this many
/// times beyond the least mask would leave the fit too few digits, and counts as a probability of 0.
const HOPELESS: f64 = 100.0;

type Backward<'f> = &'f (dyn Fn(usize, &[f64], &mut [f64]) + Sync);

/// The logarithms of each row's probabilities, which may be −∞, though not that of its outcome.
pub(super) struct Logs<'d> {
    pub(super) values: Vec<f64>,
    pub(super) count: usize,
    pub(super) classes: Vec<usize>,
    pub(super) design: &'d Design,
}

impl Logs<'_> {
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.count..][..self.count]
    }

    /// For each class, the logarithm below which it counts as masked. No outcome is.
    fn masks(&self) -> Vec<f64> {
        let mut misses = vec![0.0f64; self.count];
        for (row, &class) in self.classes.iter().enumerate() {
            misses[class] = misses[class].max(-self.row(row)[class]);
        }
        let usual = quantile(&sorted(misses.clone()), 0.5);
        misses.into_iter().map(|miss| -mask_beyond(miss.max(usual))).collect()
    }

    /// The mean log loss of the logits that `forward` writes, and its gradient. `backward` adds a row's part,
    /// given the slopes along its logits.
    pub(super) fn sloped(
        &self,
        size: usize,
        forward: &(dyn Fn(usize, &mut [f64]) + Sync),
        backward: Backward<'_>,
    ) -> Result<(f64, Vec<f64>)> {
        let n = self.classes.len();
        let parts = parallel::chunks(n, (n / 32).max(512), (10 * self.count + size) as f64, &|rows| {
            let (mut loss, mut gradient, mut logits) = (0.0, vec![0.0; size], vec![0.0; self.count]);
            for row in rows {
                forward(row, &mut logits);
                let (top, class, weight) = (
                    logits.iter().copied().fold(f64::MIN, f64::max),
                    self.classes[row],
                    self.design.weight(row) / n as f64,
                );
                let own = logits[class] - top;
                logits.iter_mut().for_each(|logit| *logit = (*logit - top).max(-700.0));
                exp_in_place(&mut logits);
                let sum: f64 = logits.iter().sum();
                loss += weight * (sum.ln() - own);
                logits.iter_mut().for_each(|share| *share *= weight / sum);
                logits[class] -= weight;
                backward(row, &logits, &mut gradient);
            }
            Ok((loss, gradient))
        })?;
        Ok(parts.into_iter().fold((0.0, vec![0.0; size]), |(loss, mut all), part| {
            all.iter_mut().zip(part.1).for_each(|(sum, more)| *sum += more);
            (loss + part.0, all)
        }))
    }
}

/// A factor of 0 also switches off an infinite logarithm.
pub(super) fn times(factor: f64, log: f64) -> f64 {
    if factor == 0.0 { 0.0 } else { factor * log }
}

fn finite(log: f64) -> f64 {
    if log.is_finite() { log } else { 0.0 }
}

pub(super) fn check_positive(logs: &[f64]) -> Result<()> {
    if logs.iter().all(|log| log.is_finite()) { Ok(()) } else { Err(not_positive()) }
}

fn not_positive() -> Error {
    Error::degenerate("this Dirichlet map takes no probability of 0, and no class that a logit has masked")
}

pub(super) fn separated() -> Error {
    Error::degenerate("no finite map is best: the predictions separate the outcomes, so ever more extreme ones would fit better")
        .with_hint("use more rows, or a simpler method")
}

pub(super) fn unconverged() -> Error {
    Error::degenerate("the fit did not converge, since the rows say too little of some parameters")
        .with_hint("use a simpler method")
}

/// Rows that are certain, and so right, have no loss under any rising map.
fn regression<const K: usize>(
    logs: &Logs<'_>,
    x: impl Fn(&[f64]) -> [f64; K] + Sync,
) -> Result<logistic::Fit<K>> {
    let odds = logs.values.chunks(2).map(|row| row[1] - row[0]).collect();
    Odds::new(odds, |row| logs.classes[row] == 1).fit(&|row| {
        let (x, is_open) = (x(logs.row(row)).map(finite), logs.row(row).iter().all(|log| log.is_finite()));
        Case {
            x,
            offset: 0.0,
            occurred: logs.classes[row] == 1,
            weight: f64::from(is_open) * logs.design.weight(row),
        }
    })
}

pub(super) fn platt(logs: &Logs<'_>) -> Result<Fit> {
    let fit = regression(logs, |row| [row[1] - row[0], 1.0])?;
    fit.has_converged
        .then(|| Fit::new(["a", "b"].into_iter().zip(fit.coefficients), 0.0))
        .ok_or_else(separated)
}

/// The best of the fits that hold none, one or both of a and b at 0, and leave the others positive.
pub(super) fn beta(logs: &Logs<'_>) -> Result<Fit> {
    let mut allowed = Vec::new();
    for [a, b] in [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
        let fit = regression(logs, |row| [times(a, row[1]), times(-b, row[0]), 1.0])?;
        allowed.extend((fit.coefficients[0] >= 0.0 && fit.coefficients[1] >= 0.0).then_some(fit));
        if a * b == 1.0 && !allowed.is_empty() {
            break;
        }
    }
    let best = allowed.into_iter().min_by(|a, b| a.loss.total_cmp(&b.loss)).filter(|fit| fit.has_converged);
    best.map(|fit| Fit::new(["a", "b", "c"].into_iter().zip(fit.coefficients), 0.0)).ok_or_else(separated)
}

/// The vector map, or with `is_full` the Dirichlet map.
pub(super) fn linear(logs: &Logs<'_>, is_full: bool) -> Result<Fit> {
    let (n, count) = (logs.classes.len(), logs.count);
    let (width, mut is_seen) = (if is_full { count } else { 1 }, vec![false; count]);
    check::at_most("the number of the map's parameters", count * (width + 1), limits::PARAMETERS)?;
    logs.classes.iter().for_each(|&class| is_seen[class] = true);
    if let Some(class) = is_seen.iter().position(|&is_seen| !is_seen) {
        return Err(Error::degenerate(format!(
            "no finite map is best, since the class in column {} never occurs",
            class + 1
        )));
    }
    let mut masks = logs.masks();
    if is_full {
        let is_ruled_out =
            |row: &usize| logs.row(*row).iter().zip(&masks).any(|(log, mask)| *log < HOPELESS * mask);
        return match (0..n).find(is_ruled_out) {
            Some(row) => Err(not_positive().at_row(row)),
            None => descended(logs, true),
        };
    }
    // As for `Odds`: masked logits are set aside, and the fit stands if it leaves them masked.
    loop {
        let is_masked = |log: f64, k: usize| log.is_finite() && log < masks[k];
        let places = || logs.values.iter().zip((0..count).cycle());
        if !places().any(|(&log, k)| is_masked(log, k)) {
            return descended(logs, false);
        }
        let values =
            places().map(|(&log, k)| if is_masked(log, k) { f64::NEG_INFINITY } else { log }).collect();
        let fit = descended(&Logs { values, classes: logs.classes.clone(), ..*logs }, false)?;
        let logit = |row: usize, k: usize| {
            fit.parameters[k].value * logs.row(row)[k] + fit.parameters[count + k].value
        };
        let comes_back = |row: usize, k: usize| {
            is_masked(logs.row(row)[k], k) && logit(row, k) > logit(row, logs.classes[row]) - SATURATED
        };
        let unmasked: Vec<usize> = (0..count).filter(|&k| (0..n).any(|row| comes_back(row, k))).collect();
        if unmasked.is_empty() {
            return Ok(fit);
        }
        unmasked.into_iter().for_each(|k| masks[k] = f64::NEG_INFINITY);
    }
}

/// The fit of `linear`, by descent.
fn descended(logs: &Logs<'_>, is_full: bool) -> Result<Fit> {
    let n = logs.classes.len();
    let count = logs.count;
    let width = if is_full { count } else { 1 };
    // On standard scales the descent needs far fewer steps.
    let means: Vec<f64> = (0..count).map(|k| logs.design.mean(n, |row| finite(logs.row(row)[k]))).collect();
    let sds: Vec<f64> = (0..count)
        .map(|k| logs.design.mean(n, |row| (finite(logs.row(row)[k]) - means[k]).powi(2)).sqrt().max(1e-3))
        .collect();
    let standard: Vec<f64> = logs
        .values
        .iter()
        .zip((0..count).cycle())
        .map(|(&log, k)| finite((log - means[k]) / sds[k]))
        .collect();
    let first = |k: usize| if is_full { 0 } else { k };
    let x = |row: usize, k: usize| &standard[row * count + first(k)..][..width];
    let forward = |all: &[f64], row: usize, out: &mut [f64]| {
        for (k, (out, own)) in out.iter_mut().zip(all.chunks(width + 1)).enumerate() {
            let product = if is_full { dot(&own[..width], x(row, k)) } else { own[0] * x(row, k)[0] };
            *out = if logs.row(row)[k].is_finite() { product + own[width] } else { f64::NEG_INFINITY };
        }
    };
    let backward = |row: usize, slopes: &[f64], all: &mut [f64]| {
        for (k, (slope, own)) in slopes.iter().zip(all.chunks_mut(width + 1)).enumerate() {
            own.iter_mut().zip(x(row, k)).for_each(|(sum, x)| *sum += slope * x);
            own[width] += slope;
        }
    };
    let sloped = |all: &[f64]| logs.sloped(all.len(), &|row, out| forward(all, row, out), &backward);
    // Among saturated logits the loss has no curvature, so those start from equal chances.
    let is_tame = f64::from(sds.iter().all(|&sd| sd < SATURATED));
    let identity = |k: usize| {
        let own = (0..width).map(|j| f64::from(first(k) + j == k) * sds[k]).chain([means[k]]);
        own.map(|value| is_tame * value).collect::<Vec<_>>()
    };
    let near = descend(&sloped, (0..count).flat_map(identity).collect(), 30.0 * TOLERANCE)?
        .ok_or_else(unconverged)?;
    let best = descend(&sloped, near.clone(), TOLERANCE)?.ok_or_else(unconverged)?;
    // Where the loss falls for ever, each further digit costs a long step.
    if best.iter().zip(&near).any(|(best, near)| (best - near).abs() > 0.3) || sloped(&best)?.0 < 1e-6 {
        return Err(separated());
    }
    let (mut factors, mut offsets) = (Vec::new(), Vec::new());
    for (k, own) in best.chunks(width + 1).enumerate() {
        let factor = |j: usize| own[j] / sds[first(k) + j];
        let name = |j: usize| if is_full { format!("W {} {}", k + 1, j + 1) } else { format!("a {}", k + 1) };
        factors.extend((0..width).map(|j| (name(j), factor(j))));
        offsets.push((
            format!("b {}", k + 1),
            own[width] - (0..width).map(|j| factor(j) * means[first(k) + j]).sum::<f64>(),
        ));
    }
    Ok(Fit::new(factors.into_iter().chain(offsets), 0.0))
}
