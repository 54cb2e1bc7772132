//! Probabilities of 0, which no map of their logarithms can move until they are lifted.

use crate::base::parallel;
use crate::{Design, Result};

/// Where no 0 was seen, a new one is taken for what single precision rounds away next to 1.
const ROUNDED_AWAY: f64 = f32::EPSILON as f64 / 4.0;
/// A finite logarithm below this is a mask or a saturated logit, since no double holds its probability.
const UNDERFLOW: f64 = -708.0;

/// What some rows say of their probabilities of 0.
#[derive(Default)]
pub(super) struct Zeros {
    /// Their weight, and that of those whose class came.
    all: f64,
    missed: f64,
    /// The logarithm of the least probability that a double holds.
    least: f64,
}

impl Zeros {
    /// `write` gives the logarithms of a row's `count` probabilities.
    pub(super) fn of(
        write: &(dyn Fn(usize, &mut [f64]) + Sync),
        count: usize,
        classes: &[usize],
        design: &Design,
    ) -> Result<Self> {
        let parts = parallel::chunks(classes.len(), 1024, 20.0 + count as f64, &|rows| {
            let mut found = Self::default();
            let mut logs = vec![0.0; count];
            for row in rows {
                write(row, &mut logs);
                let zeros = logs.iter().filter(|&&log| log == f64::NEG_INFINITY).count();
                found.all += design.weight(row) * zeros as f64;
                found.missed += design.weight(row) * f64::from(logs[classes[row]] == f64::NEG_INFINITY);
                found.least = logs.iter().copied().filter(|&log| log > UNDERFLOW).fold(found.least, f64::min);
            }
            Ok(found)
        })?;
        Ok(parts.into_iter().fold(Self::default(), |sum, part| Self {
            all: sum.all + part.all,
            missed: sum.missed + part.missed,
            least: sum.least.min(part.least),
        }))
    }

    pub(super) fn occur(&self) -> bool {
        self.all > 0.0
    }

    pub(super) fn were_wrong(&self) -> bool {
        self.missed > 0.0
    }

    /// How often such a class came, with half a row more of either kind. It is at most half of the least other
    /// probability and of an equal share, so that the classes keep their order.
    pub(super) fn floor(&self, count: usize) -> f64 {
        let rate = (self.missed + 0.5) / (self.all + 1.0);
        let rate = if self.occur() { rate } else { ROUNDED_AWAY };
        rate.min(self.least.exp().min(1.0 / count as f64) / 2.0)
    }
}

/// Whatever lies between 0 and the floor rises too, so that the order stays.
pub(super) fn lift(logs: &mut [f64], floor: Option<f64>) {
    if let Some(floor) = floor.map(f64::ln) {
        let is_lifted = |log: f64| log == f64::NEG_INFINITY || UNDERFLOW < log && log < floor;
        logs.iter_mut().filter(|log| is_lifted(**log)).for_each(|log| *log = floor);
    }
}
