//! Penalised maps for real networks: a temperature, then one spline for all classes, then structured matrix scaling
//! (Berta, Holzmüller, Jordan and Bach 2026). Each fit is convex.

use nalgebra::{DMatrix, DVector};

use super::logits::{Logs, unconverged};
use super::{Fit, Parameter};
use crate::Result;
use crate::base::{check, limits, parallel};
use crate::numeric::minimise::{descend, newton};
use crate::numeric::simd::{add_scaled, dot, exp_in_place, largest};
use crate::numeric::summary::{quantile, sorted};

const KNOTS: usize = 10;
/// The change in the slope, and then the value at each knot.
const TERMS: usize = KNOTS + 1;
/// The temperature, the first and the last knot, and those terms.
const OF_SPLINE: usize = 3 + TERMS;
/// The knots run from this quantile of all log odds to the opposite one of each row's largest.
const OUTERMOST: f64 = 0.01;
/// So many probabilities place the knots.
const SAMPLE: usize = 200_000;
/// Double precision resolves no log odds beyond this, and the matrix reads no logarithm below minus this.
const FURTHEST: f64 = 36.0;
/// The matrix's fit ends where each parameter is within so many of its standard errors of being best.
const SETTLED: f64 = 0.01;

pub(super) fn names(count: usize, has_matrix: bool) -> Vec<String> {
    let spline = ["temperature", "first knot", "last knot", "a"].map(String::from);
    let classes = 1..=if has_matrix { count } else { 0 };
    let matrix = classes.clone().flat_map(|j| (1..=count).map(move |k| format!("W {j} {k}")));
    let knots = (1..=KNOTS).map(|k| format!("g {k}"));
    spline.into_iter().chain(knots).chain(matrix).chain(classes.map(|k| format!("b {k}"))).collect()
}

/// Makes logits the logarithms of their probabilities.
fn normalise(logits: &mut [f64]) {
    let top = largest(logits);
    let shift = top + logits.iter().map(|logit| (logit - top).exp()).sum::<f64>().ln();
    logits.iter_mut().for_each(|logit| *logit -= shift);
}

fn odds(log: f64) -> f64 {
    (log - (-log.min(0.0).exp_m1()).ln()).clamp(-FURTHEST, FURTHEST)
}

/// What the spline reads of one probability.
#[derive(Clone, Copy)]
struct Place {
    /// Its logarithm, but no lower than at the first knot. Beyond that the map keeps all ratios, whatever its slope.
    log: f64,
    knot: usize,
    /// Of the way to the next knot.
    share: f64,
}

impl Place {
    fn new(log: f64, [first, last]: [f64; 2]) -> Self {
        let steps = ((odds(log) - first) / (last - first)).clamp(0.0, 1.0) * (KNOTS - 1) as f64;
        let knot = (steps as usize).min(KNOTS - 2);
        Self { log: log.max(first.min(0.0) - std::f64::consts::LN_2), knot, share: steps - knot as f64 }
    }

    fn terms(self) -> [(usize, f64); 3] {
        [(0, self.log), (1 + self.knot, 1.0 - self.share), (2 + self.knot, self.share)]
    }

    fn change(self, terms: &[f64]) -> f64 {
        self.terms().iter().map(|&(term, x)| terms[term] * x).sum()
    }
}

fn knots(logs: &Logs<'_>) -> [f64; 2] {
    let rows = (0..logs.classes.len()).step_by(logs.values.len().div_ceil(SAMPLE)).map(|row| logs.row(row));
    let all = sorted(rows.clone().flatten().filter(|log| **log > -FURTHEST).map(|&log| odds(log)).collect());
    let first = quantile(&all, OUTERMOST);
    let last = quantile(&sorted(rows.map(|row| odds(largest(row))).collect()), 1.0 - OUTERMOST);
    [first, last.max(first + 1.0)]
}

/// By the summed log loss, plus half of each term's square.
fn spline(logs: &Logs<'_>, places: &[Place]) -> Result<Vec<f64>> {
    let n = logs.classes.len();
    let curved = |terms: &[f64]| {
        let parts = parallel::chunks(n, (n / 32).max(512), 100.0 + 30.0 * logs.count as f64, &|rows| {
            let mut loss = 0.0;
            let mut gradient = [0.0; TERMS];
            let mut hessian = [[0.0; TERMS]; TERMS];
            let mut shares = vec![0.0; logs.count];
            for row in rows {
                let own = &places[row * logs.count..][..logs.count];
                let class = logs.classes[row];
                let weight = logs.design.weight(row);
                (0..logs.count).for_each(|k| shares[k] = logs.row(row)[k] + own[k].change(terms));
                let top = largest(&shares);
                loss += weight * (top - shares[class]);
                shares.iter_mut().for_each(|logit| *logit = (*logit - top).max(-700.0));
                exp_in_place(&mut shares);
                let total: f64 = shares.iter().sum();
                loss += weight * total.ln();
                let mut mean = [0.0; TERMS];
                for (place, share) in own.iter().zip(&shares) {
                    for (j, x) in place.terms() {
                        mean[j] += share / total * x;
                        place
                            .terms()
                            .iter()
                            .for_each(|&(k, z)| hessian[j][k] += weight * share / total * x * z);
                    }
                }
                own[class].terms().iter().for_each(|&(j, x)| gradient[j] -= weight * x);
                for j in 0..TERMS {
                    gradient[j] += weight * mean[j];
                    (0..TERMS).for_each(|k| hessian[j][k] -= weight * mean[j] * mean[k]);
                }
            }
            Ok((loss, gradient, hessian))
        })?;
        let start =
            (dot(terms, terms) / 2.0, DVector::from_column_slice(terms), DMatrix::identity(TERMS, TERMS));
        Ok(parts.iter().fold(start, |(loss, gradient, hessian), part| {
            let more = DMatrix::from_column_slice(TERMS, TERMS, part.2.as_flattened());
            (loss + part.0, gradient + DVector::from_column_slice(&part.1), hessian + more)
        }))
    };
    newton(&curved, vec![0.0; TERMS])?.ok_or_else(unconverged)
}

/// For each class, its row of W and then its b. The penalties are K(K − 1)·W² off the diagonal, and K·W² and K·b² on it.
fn matrix(logs: &Logs<'_>) -> Result<Vec<f64>> {
    let n = logs.classes.len();
    let count = logs.count;
    let width = count + 1;
    let size = check::at_most("the number of the map's parameters", count * width, limits::PARAMETERS)?;
    let x: Vec<f64> = logs
        .values
        .chunks(count)
        .flat_map(|row| row.iter().map(|log| log.max(-FURTHEST)).chain([1.0]))
        .collect();
    let x = |row: usize| &x[row * width..][..width];
    let is_own = |place: usize| [place / width, count].contains(&(place % width));
    let penalties: Vec<f64> =
        (0..size).map(|place| (count * if is_own(place) { 1 } else { count - 1 }) as f64).collect();
    // In units of its own standard error, each parameter is about as steep as any other.
    let mut curvatures: Vec<f64> = penalties.iter().map(|penalty| 2.0 * penalty).collect();
    for row in 0..n {
        let squares: Vec<f64> = x(row).iter().map(|x| x * x).collect();
        for (own, chance) in curvatures.chunks_mut(width).zip(logs.row(row).iter().map(|log| log.exp())) {
            add_scaled(own, logs.design.weight(row) * chance * (1.0 - chance), &squares);
        }
    }
    let errors: Vec<f64> = curvatures.iter().map(|curvature| curvature.sqrt().recip()).collect();
    let plain =
        |scaled: &[f64]| scaled.iter().zip(&errors).map(|(value, error)| value * error).collect::<Vec<f64>>();
    let sloped = |scaled: &[f64]| {
        let all = plain(scaled);
        let forward = |row: usize, out: &mut [f64]| {
            (0..count).for_each(|k| out[k] = logs.row(row)[k] + dot(&all[k * width..][..width], x(row)));
        };
        let backward = |row: usize, slopes: &[f64], sums: &mut [f64]| {
            sums.chunks_mut(width).zip(slopes).for_each(|(own, &slope)| add_scaled(own, slope, x(row)));
        };
        let (loss, gradient) = logs.sloped(size, &forward, &backward)?;
        let penalty: f64 = all.iter().zip(&penalties).map(|(value, penalty)| penalty * value * value).sum();
        let slope = |k: usize| (n as f64 * gradient[k] + 2.0 * penalties[k] * all[k]) * errors[k];
        Ok((n as f64 * loss + penalty, (0..size).map(slope).collect()))
    };
    Ok(plain(&descend(&sloped, vec![0.0; size], SETTLED)?.ok_or_else(unconverged)?))
}

/// From the logarithms as they were given, and their best temperature.
pub(super) fn fit(given: &Logs<'_>, temperature: f64, has_matrix: bool) -> Result<Fit> {
    let count = given.count;
    let mut logs = Logs {
        values: given.values.iter().map(|log| log / temperature).collect(),
        classes: given.classes.clone(),
        ..*given
    };
    logs.values.chunks_mut(count).for_each(normalise);
    let ends = knots(&logs);
    let places = parallel::rows(logs.values.len(), 30.0, |k| Ok(Place::new(logs.values[k], ends)))?;
    let terms = spline(&logs, &places)?;
    let mut values = [&[temperature, ends[0], ends[1], 1.0 + terms[0]], &terms[1..]].concat();
    if has_matrix {
        logs.values.iter_mut().zip(&places).for_each(|(log, place)| *log += place.change(&terms));
        logs.values.chunks_mut(count).for_each(normalise);
        let all = matrix(&logs)?;
        values.extend(all.chunks(count + 1).flat_map(|own| &own[..count]));
        values.extend(all.chunks(count + 1).map(|own| own[count]));
    }
    Ok(Fit::new(names(count, has_matrix).into_iter().zip(values), 0.0))
}

/// From the logarithms of the probabilities to new logits.
pub(super) fn logits(fit: &Fit, logs: &[f64], has_matrix: bool) -> Result<Vec<f64>> {
    let count = logs.len();
    let all = fit.exactly(OF_SPLINE + if has_matrix { count * (count + 1) } else { 0 })?;
    let temperature = check::positive("the temperature", all[0].value)?;
    let ends = [all[1].value, all[2].value];
    check::positive("the distance between the knots", ends[1] - ends[0])?;
    let terms: [f64; TERMS] = std::array::from_fn(|k| all[3 + k].value - f64::from(k == 0));
    let mut logits: Vec<f64> = logs.iter().map(|log| log / temperature).collect();
    normalise(&mut logits);
    logits.iter_mut().for_each(|log| *log += Place::new(*log, ends).change(&terms));
    if !has_matrix {
        return Ok(logits);
    }
    normalise(&mut logits);
    let (matrix, offsets) = all[OF_SPLINE..].split_at(count * count);
    let product =
        |own: &[Parameter]| own.iter().zip(&logits).map(|(w, log)| w.value * log.max(-FURTHEST)).sum::<f64>();
    Ok(matrix
        .chunks(count)
        .zip(offsets)
        .zip(&logits)
        .map(|((own, b), log)| log + product(own) + b.value)
        .collect())
}
