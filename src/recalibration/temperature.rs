//! The fit of a temperature, by Newton's method on its inverse. It keeps no copy of the logits.

use super::Fit;
use super::logits::{separated, unconverged};
use crate::base::flag::flag;
use crate::base::monitor::interrupt;
use crate::base::parallel;
use crate::numeric::simd;
use crate::{Design, Error, Result};

pub(super) struct Rows<'r> {
    /// Writes the logarithms of a row's `count` probabilities. That of its outcome is finite.
    pub(super) logs: &'r (dyn Fn(usize, &mut [f64]) + Sync),
    pub(super) count: usize,
    pub(super) classes: &'r [usize],
    pub(super) design: &'r Design,
}

impl Rows<'_> {
    /// The mean log loss, its first two derivatives, and the mean lead of the likeliest class over the outcome.
    fn at(&self, inverse: f64) -> Result<[f64; 4]> {
        let n = self.classes.len();
        let parts = parallel::chunks(n, (n / 64).max(64), 20.0 + 3.0 * self.count as f64, &|rows| {
            let (mut sums, mut logs, mut shares) = ([0.0; 4], vec![0.0; self.count], vec![0.0; self.count]);
            for row in rows {
                interrupt();
                (self.logs)(row, &mut logs);
                let top = simd::largest(&logs);
                let own = logs[self.classes[row]] - top;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for (log, share) in logs.iter_mut().zip(&mut shares) {
                            *log = if *log - top > -1e100 { *log - top } else { -1e100 };
                            *share = if inverse * *log > -750.0 { inverse * *log } else { -750.0 };
                        }
                    },
                );
                simd::exp_in_place(&mut shares);
                let [total, first, second] = simd::sums(
                    &shares,
                    &logs,
                    #[inline(always)]
                    |share, log| [share, share * log, share * log * log],
                );
                let (mean, weight) = (first / total, self.design.weight(row) / n as f64);
                let terms = [total.ln() - inverse * own, mean - own, second / total - mean * mean, -own];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            }
            Ok(sums)
        })?;
        Ok(std::array::from_fn(|k| parts.iter().map(|part| part[k]).sum()))
    }

    pub(super) fn temperature(&self) -> Result<Fit> {
        let (inverse, loss) = self.best()?.ok_or_else(|| {
            Error::degenerate(
                "no finite temperature is best: the predictions do no better than equal chances",
            )
            .with_hint(format!("use {}", flag("method").set("power")))
        })?;
        Ok(Fit::new([("temperature", inverse.recip())], loss))
    }

    /// The inverse of a temperature, of either sign. Every logarithm must be finite.
    pub(super) fn power(&self) -> Result<Fit> {
        let [loss, slope, ..] = self.at(0.0)?;
        let sign = if slope > 0.0 { -1.0 } else { 1.0 };
        let signed = |row: usize, out: &mut [f64]| {
            (self.logs)(row, out);
            out.iter_mut().for_each(|log| *log *= sign);
        };
        let best = if slope == 0.0 { None } else { Rows { logs: &signed, ..*self }.best()? };
        let (power, loss) = best.map_or((0.0, loss), |(size, loss)| (sign * size, loss));
        Ok(Fit::new([("power", power)], loss))
    }

    /// The best positive inverse with its loss, unless the loss is least at 0.
    fn best(&self) -> Result<Option<(f64, f64)>> {
        // The slope rises, and has its root between `low` and `high`.
        let (mut inverse, mut low, mut high) = (1.0, 0.0, f64::INFINITY);
        for _ in 0..200 {
            let [loss, slope, curvature, lead] = self.at(inverse)?;
            if lead == 0.0 {
                return Err(separated());
            }
            (low, high) = if slope > 0.0 { (low, inverse) } else { (inverse, high) };
            let step = -slope / curvature;
            // The error after a step is about the step's square.
            if step.abs() < 1e-6 * inverse || high - low < 1e-11 * inverse {
                let step = if step.abs() < 1e-6 * inverse { step } else { 0.0 };
                return Ok(Some((inverse + step, loss + slope * step / 2.0)));
            }
            let next = (inverse + step).max(inverse / 4.0).min(4.0 * inverse);
            inverse = if low < next && next < high { next } else { low.midpoint(high.min(8.0 * inverse)) };
            if inverse * lead.max(1.0) < 1e-12 {
                return Ok(None);
            }
            if inverse >= 1e12 {
                return Err(separated());
            }
        }
        Err(unconverged())
    }
}
