//! Counts whose zeros have a model of their own.

use std::borrow::Cow;

use rand::RngExt;

use super::univariate::hazard_from_parts;
use super::{Density, Discrete, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::base::random::weighted_index;
use crate::numeric::special::{invert, log_sum_exp};
use crate::{Embed, Error, Generator, Result, limits};

/// Below this probability of a positive count, F − F(0) loses digits and redrawing takes long.
const RARE: f64 = 0.01;
/// Below this one, the sums over a family's support leave out too much of the positive counts.
const NEVER: f64 = 1e-12;
/// The probability that sums over the support leave out.
const TAIL: f64 = 1e-18;

/// Zero-inflated or hurdle counts: any count family with another probability of 0. The positive
/// counts keep their proportions.
///
/// Its coordinates are those of the family, and then the probability of 0.
///
/// ```
/// use calibrant::family::{Univariate, ZeroModified};
/// use calibrant::prelude::*;
///
/// let visits = Poisson::new(2.0)?;
/// assert_eq!(ZeroModified::inflated(visits, 0.25)?.location(), 1.5);
/// assert_eq!(ZeroModified::hurdle(visits, 0.25)?.cdf(0.0), 0.25);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[doc(alias("ZeroInflated", "Hurdle", "zero-truncated"))]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ZeroModified<D> {
    counts: D,
    zero: f64,
    /// Kept apart, since `zero` can underflow.
    log_zero: f64,
    /// What the family's probability of each positive count is multiplied by.
    factor: f64,
}

fn check_counts(counts: &impl Univariate) -> Result<()> {
    match counts.cdf_below(0.0) {
        0.0 => Ok(()),
        below => Err(Error::invalid("the probability of a negative count", below, "0")),
    }
}

/// The family's own probability of a positive count.
fn positive(counts: &impl Density<Target = f64>) -> f64 {
    0.0 - counts.log_density(&0.0).exp_m1()
}

impl<D: Univariate + Density + Discrete> ZeroModified<D> {
    /// With probability `extra` the outcome is 0, and otherwise a draw from `counts`, which may be 0
    /// as well.
    pub fn inflated(counts: D, extra: f64) -> Result<Self> {
        let extra = check::within("the probability of an extra zero", extra, 0.0, 1.0)?;
        check_counts(&counts)?;
        let own = counts.log_density(&0.0);
        let zero = (extra + (1.0 - extra) * own.exp()).min(1.0);
        let log_zero = log_sum_exp(&[extra.ln(), (-extra).ln_1p() + own]).min(0.0);
        Ok(Self { counts, zero, log_zero, factor: 1.0 - extra })
    }

    /// With probability `zero` the outcome is 0, and otherwise a draw from `counts` that is not 0.
    /// A `zero` of 0 gives zero-truncated counts. Unless it is 1, `counts` must be positive with a
    /// probability of at least 10⁻¹².
    pub fn hurdle(counts: D, zero: f64) -> Result<Self> {
        let zero = check::within("the hurdle's probability of 0", zero, 0.0, 1.0)?;
        check_counts(&counts)?;
        let name = "the probability of a positive count before the hurdle";
        let factor = if zero == 1.0 {
            0.0
        } else {
            (1.0 - zero) / check::within(name, positive(&counts), NEVER, 1.0)?
        };
        Ok(Self { counts, zero, log_zero: zero.ln(), factor })
    }

    /// The family before its zeros were changed.
    pub fn counts(&self) -> &D {
        &self.counts
    }

    /// The positive counts with their probabilities, in rising order.
    fn positives(&self, tail: f64) -> Vec<(f64, f64)> {
        let mut support = self.counts.support(tail / self.factor.max(1.0));
        support.retain(|&(count, _)| count > 0.0 && self.factor > 0.0);
        support.sort_by(|a, b| a.0.total_cmp(&b.0));
        support.into_iter().map(|(count, mass)| (count, self.factor * mass)).collect()
    }

    /// The mean and the standard deviation, from those of the family.
    fn moments(&self, (mean, sd): (f64, f64)) -> (f64, f64) {
        let variance = self.factor * (sd * sd + (1.0 - self.factor) * mean * mean);
        (self.factor * mean, variance.max(0.0).sqrt())
    }

    fn centre_and_width(&self) -> (f64, f64) {
        self.mean_and_sd().unwrap_or_else(|| self.moments((self.counts.location(), self.counts.spread())))
    }
}

impl<D: Univariate + Density + Discrete> PredictiveDistribution for ZeroModified<D> {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        if rng.random::<f64>() < self.zero {
            return 0.0;
        }
        if positive(&self.counts) < RARE {
            let (counts, masses): (Vec<f64>, Vec<f64>) = self.positives(TAIL).into_iter().unzip();
            return counts.get(weighted_index(&masses, rng)).copied().unwrap_or(0.0);
        }
        loop {
            let count = self.counts.sample(rng);
            if count != 0.0 {
                return count;
            }
        }
    }

    fn check(&self, target: &f64) -> Result<()> {
        self.counts.check(target)
    }
}

impl<D: Embed> Embed for ZeroModified<D> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.counts.coordinates().iter().copied().chain([self.zero]).collect()
    }
}

impl<D: Univariate + Density + Discrete> Density for ZeroModified<D> {
    fn log_density(&self, count: &f64) -> f64 {
        if *count == 0.0 { self.log_zero } else { self.factor.ln() + self.counts.log_density(count) }
    }
}

impl<D: Univariate + Density + Discrete> Discrete for ZeroModified<D> {
    fn support(&self, tail: f64) -> Vec<(f64, f64)> {
        (self.zero > 0.0).then_some((0.0, self.zero)).into_iter().chain(self.positives(tail)).collect()
    }
}

impl<D: Univariate + Density + Discrete> Univariate for ZeroModified<D> {
    fn cdf(&self, y: f64) -> f64 {
        if y < 1.0 {
            return if y < 0.0 { 0.0 } else { self.zero };
        }
        if self.factor * RARE > 1.0 {
            let above = self.positives(TAIL).into_iter().rev().take_while(|&(count, _)| count > y);
            return (1.0 - above.map(|(_, mass)| mass).sum::<f64>()).max(self.zero);
        }
        match self.counts.cdf(y) {
            1.0.. => 1.0,
            own => {
                (self.zero + self.factor * (own - self.counts.log_density(&0.0).exp())).clamp(self.zero, 1.0)
            }
        }
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.log_between(f64::NEG_INFINITY, y)
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        hazard_from_parts(self, y)
    }

    fn log_between(&self, low: f64, high: f64) -> f64 {
        let zero = if low < 0.0 && high >= 0.0 { self.log_zero } else { f64::NEG_INFINITY };
        if high < 1.0 {
            return zero;
        }
        log_sum_exp(&[zero, self.factor.ln() + self.counts.log_between(low.max(0.0), high)]).min(0.0)
    }

    fn quantile(&self, level: f64) -> f64 {
        if level <= self.zero {
            return 0.0;
        }
        let own = 1.0 - (1.0 - level) / self.factor;
        let guess = self.counts.quantile(own.clamp(f64::MIN_POSITIVE, 1f64.next_down()));
        // Rounding can put the family's level on the other side of a step.
        if self.cdf(guess) >= level && self.cdf(guess - 1.0) < level {
            return guess;
        }
        invert(&|y| self.cdf(y), level, 0.0, limits::MAGNITUDE).floor()
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.cdf(y.ceil() - 1.0)
    }

    fn location(&self) -> f64 {
        self.centre_and_width().0
    }

    fn spread(&self) -> f64 {
        self.centre_and_width().1
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        self.counts.mean_and_sd().map(|own| self.moments(own))
    }

    fn nodes(&self, _count: usize) -> Vec<(f64, f64)> {
        self.support(1e-15)
    }

    fn crps(&self, y: f64) -> f64 {
        let support = self.support(TAIL);
        let (mut total, mut cdf, mut survival) = (0.0, 0.0, 0.0);
        // F is constant between neighbouring counts.
        for pair in support.windows(2) {
            cdf += pair[0].1;
            total += cdf * cdf * (pair[1].0.min(y) - pair[0].0).max(0.0);
        }
        // Summed from the top, since 1 − F has no digits left in a long, thin tail.
        for pair in support.windows(2).rev() {
            survival += pair[1].1;
            total += survival * survival * (pair[1].0 - pair[0].0.max(y)).max(0.0);
        }
        let [first, last] = [support.first(), support.last()].map(|end| end.map_or(0.0, |end| end.0));
        total + (first - y).max(0.0) + (y - last).max(0.0)
    }
}
