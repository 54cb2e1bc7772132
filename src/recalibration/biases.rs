//! A temperature, with a shrunken bias for each class whose count is clearly off. It keeps no copy of the logits, and so
//! suits a vocabulary.

use super::temperature::Rows;
use super::{Fit, Parameter};
use crate::base::parallel;
use crate::numeric::simd::{add_scaled, exp_in_place, largest};
use crate::{Error, Result};

/// A class counts as frequent if it came, or was expected, so often.
const FREQUENT: f64 = 5.0;
/// The biases and the temperature are fitted in turn, until no bias moves by more than this, or so many times.
const SETTLED: f64 = 1e-3;
const ROUNDS: usize = 12;

/// How often each class is expected under softmax(ln p/T + b).
fn expected(rows: &Rows<'_>, temperature: f64, biases: &[f64]) -> Result<Vec<f64>> {
    let n = rows.classes.len();
    let parts = parallel::chunks(n, (n / 16).max(64), 20.0 + 3.0 * rows.count as f64, &|some| {
        let mut sums = vec![0.0; rows.count];
        let mut shares = vec![0.0; rows.count];
        for row in some {
            (rows.logs)(row, &mut shares);
            shares.iter_mut().zip(biases).for_each(|(log, bias)| *log = *log / temperature + bias);
            let top = largest(&shares);
            shares.iter_mut().for_each(|logit| *logit = (*logit - top).max(-700.0));
            exp_in_place(&mut shares);
            add_scaled(&mut sums, rows.design.weight(row) / shares.iter().sum::<f64>(), &shares);
        }
        Ok(sums)
    })?;
    let mut sums = vec![0.0; rows.count];
    parts.iter().for_each(|part| add_scaled(&mut sums, 1.0, part));
    Ok(sums)
}

pub(super) fn fit(rows: &Rows<'_>) -> Result<Fit> {
    let mut fit = rows.temperature()?;
    let mut biases = vec![0.0; rows.count];
    let mut observed = vec![0.0; rows.count];
    rows.classes.iter().enumerate().for_each(|(row, &class)| observed[class] += rows.design.weight(row));
    let total: f64 = observed.iter().sum();
    let mut chosen = Vec::new();
    for _ in 0..ROUNDS {
        let temperature = fit.parameters[0].value;
        let expected = expected(rows, temperature, &biases)?;
        let frequent: Vec<usize> =
            (0..rows.count).filter(|&k| observed[k].max(expected[k]) >= FREQUENT).collect();
        // The largest of so many normal numbers lies about this far out. Roots of counts have a standard error of ½.
        let by_chance = (2.0 * (frequent.len().max(2) as f64).ln()).sqrt();
        let is_off = |k: &usize| {
            2.0 * ((observed[*k] + 0.375).sqrt() - (expected[*k] + 0.375).sqrt()).abs() > by_chance
        };
        let new: Vec<usize> = frequent.into_iter().filter(|k| is_off(k) && !chosen.contains(k)).collect();
        chosen.extend(new);
        let mut furthest: f64 = 0.0;
        for &k in &chosen {
            // Toward the bias at which observed − expected equals it, as under a standard normal prior.
            let odds = |count: f64| ((count + 0.5) / (total - count + 0.5).max(0.5)).ln();
            let step = (odds((observed[k] - biases[k]).max(0.0)) - odds(expected[k])) * (expected[k] + 0.5)
                / (expected[k] + 1.5);
            biases[k] += step;
            furthest = furthest.max(step.abs());
        }
        if furthest < SETTLED {
            break;
        }
        let shifted = |row: usize, out: &mut [f64]| {
            (rows.logs)(row, out);
            chosen.iter().for_each(|&k| out[k] += temperature * biases[k]);
        };
        fit = Rows { logs: &shifted, ..*rows }.temperature()?;
        biases.iter_mut().for_each(|bias| *bias *= temperature / fit.parameters[0].value);
    }
    chosen.sort_unstable();
    let points: Vec<(f64, f64)> = chosen.iter().map(|&k| ((k + 1) as f64, biases[k])).collect();
    fit.parameters.extend(Fit::of_points(["class", "b"], &points, 0.0).parameters);
    Ok(fit)
}

/// From the logarithms of the probabilities to new logits.
pub(super) fn logits(fit: &Fit, logs: &[f64]) -> Result<Vec<f64>> {
    let count = fit.parameters.len() / 2;
    let all: &[Parameter] = fit.exactly(2 * count + 1)?;
    let temperature = crate::base::check::positive("the temperature", all[0].value)?;
    let mut logits: Vec<f64> = logs.iter().map(|log| log / temperature).collect();
    for (class, bias) in all[1..=count].iter().zip(&all[count + 1..]) {
        let place =
            (class.value.fract() == 0.0).then(|| logits.get_mut((class.value as usize).checked_sub(1)?));
        *place
            .flatten()
            .ok_or_else(|| Error::invalid(&class.name, class.value, "the position of a class, from 1"))? +=
            bias.value;
    }
    Ok(logits)
}
