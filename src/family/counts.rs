//! Families on 0, 1, 2, …. Outcomes are `f64` holding whole numbers, so that everything written
//! for the real line applies to them.

use std::borrow::Cow;
use std::f64::consts::PI;

use rand::RngExt;

use super::count_table::CountTable;
use super::{Density, Discrete, PredictiveDistribution, ScalableMean, Univariate};
use crate::base::{check, limits};
use crate::numeric::logistic::expit;
use crate::numeric::special::{
    beta_tails, gamma_tails, incomplete_beta, ln_binomial, ln_poisson, normal_quantile, upper_gamma_of_large,
};
use crate::numeric::tails::{FAR, Tails};
use crate::{Embed, Generator, Result};

/// A count that no accepted distribution reaches.
const BEYOND_ALL_COUNTS: f64 = 100.0 * limits::COUNT;

/// Beyond this variance a table of the probabilities takes longer than the formulas.
const LONG: f64 = 2e4;

/// The Poisson distribution. Outcomes are whole numbers; its coordinate is the mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Poisson([f64; 1]);

fn check_mean(mean: f64) -> Result<f64> {
    check::within("the mean", mean, 0.0, limits::COUNT)
}

fn draw_poisson(mean: f64, rng: &mut Generator) -> f64 {
    // rand_distr refuses a mean of 0, whose only outcome is 0.
    rand_distr::Poisson::new(mean).map_or(0.0, |poisson| rng.sample(poisson))
}

impl Poisson {
    /// From a mean between 0 and [`limits::COUNT`].
    pub fn new(mean: f64) -> Result<Self> {
        Ok(Self([check_mean(mean)?]))
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.0[0]
    }

    fn variance(&self) -> f64 {
        self.mean()
    }

    fn table(&self) -> CountTable {
        CountTable::new(self.mean().floor(), 0.0, |k| self.mean() / (k + 1.0))
    }

    /// F(y) as an incomplete gamma function, where the table would be long.
    fn cdf_without_table(&self, y: f64) -> Option<f64> {
        let count = y.floor().clamp(0.0, BEYOND_ALL_COUNTS);
        (self.mean() > LONG).then(|| upper_gamma_of_large(count + 1.0, self.mean()))
    }

    /// The variance is mean + excess·mean².
    fn excess(&self) -> f64 {
        0.0
    }

    fn draw(&self, rng: &mut Generator) -> f64 {
        draw_poisson(self.mean(), rng)
    }

    fn log_mass(&self, k: f64) -> f64 {
        ln_poisson(k, self.mean())
    }

    fn tails_at_count(&self, k: f64) -> Tails {
        gamma_tails(k + 1.0, self.mean()).mirrored()
    }
}

/// The negative binomial distribution, with variance mean + mean²/size. Outcomes are whole
/// numbers; its coordinates are mean and size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NegativeBinomial([f64; 2]);

impl NegativeBinomial {
    /// From a mean up to [`limits::COUNT`] and a size above 0, which need not be whole. The
    /// variance over the mean, and the standard deviation, may each be up to
    /// [`limits::DISPERSION`]. An infinite size gives the Poisson distribution; it is kept as
    /// [`limits::MAGNITUDE`], so that coordinates are finite.
    pub fn new(mean: f64, size: f64) -> Result<Self> {
        let size = if size > limits::MAGNITUDE { limits::MAGNITUDE } else { size };
        let parameters = [check_mean(mean)?, check::positive("the size", size)?];
        check::within("the variance divided by the mean", 1.0 + mean / size, 1.0, limits::DISPERSION)?;
        // Sums over the support hold up to 40 numbers for each unit of it.
        check::within("the standard deviation", Self(parameters).variance().sqrt(), 0.0, limits::DISPERSION)?;
        Ok(Self(parameters))
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.0[0]
    }

    /// The size, which is 1/α for the dispersion α.
    pub fn size(&self) -> f64 {
        self.0[1]
    }

    fn variance(&self) -> f64 {
        self.mean() * (1.0 + self.mean() / self.size())
    }

    fn table(&self) -> CountTable {
        let (size, q) = (self.size(), self.mean() / (self.mean() + self.size()));
        let mode = (self.mean() * (1.0 - 1.0 / size)).max(0.0).floor();
        CountTable::new(mode, q, |k| q * (k + size) / (k + 1.0))
    }

    /// F(y) as an incomplete beta function, where the table would be long.
    fn cdf_without_table(&self, y: f64) -> Option<f64> {
        let [mean, size] = self.0;
        let at = |k: f64| incomplete_beta(size, k + 1.0, size / (mean + size), mean / (mean + size));
        if size == limits::MAGNITUDE {
            return Poisson([mean]).cdf_without_table(y);
        }
        let is_long = mean > 10.0 * size || self.variance() > LONG && size < 1e12;
        is_long.then(|| if y < 0.0 { 0.0 } else { at(y.floor().min(BEYOND_ALL_COUNTS)) })
    }

    fn excess(&self) -> f64 {
        self.size().recip()
    }

    fn draw(&self, rng: &mut Generator) -> f64 {
        let rate = rand_distr::Gamma::new(self.size(), self.mean() / self.size())
            .map_or(0.0, |gamma| rng.sample(gamma));
        draw_poisson(rate, rng)
    }

    fn log_mass(&self, k: f64) -> f64 {
        let [mean, size] = self.0;
        if size == limits::MAGNITUDE {
            return ln_poisson(k, mean);
        }
        if k == 0.0 {
            return -size * (mean / size).ln_1p();
        }
        ln_binomial(size, k, size / (mean + size), mean / (mean + size)) - (k / size).ln_1p()
    }

    fn tails_at_count(&self, k: f64) -> Tails {
        let [mean, size] = self.0;
        if size == limits::MAGNITUDE {
            return Poisson([mean]).tails_at_count(k);
        }
        beta_tails(size, k + 1.0, size / (mean + size), mean / (mean + size))
    }
}

/// The number of successes in independent trials. Its coordinates are the trials and their chance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Binomial([f64; 2]);

impl Binomial {
    /// From the number of trials, up to [`limits::COUNT`], and the chance of each.
    pub fn new(trials: u64, p: f64) -> Result<Self> {
        let trials = check::within("the number of trials", trials as f64, 0.0, limits::COUNT)?;
        Ok(Self([trials, super::Bernoulli::new(p)?.p()]))
    }

    /// The number of trials.
    pub fn trials(&self) -> u64 {
        self.0[0] as u64
    }

    /// The chance of success in one trial.
    pub fn p(&self) -> f64 {
        self.0[1]
    }

    fn mean(&self) -> f64 {
        self.0[0] * self.p()
    }

    fn variance(&self) -> f64 {
        self.mean() * (1.0 - self.p())
    }

    fn table(&self) -> CountTable {
        let [n, p] = self.0;
        let ratio = |k: f64| if k < n { (n - k) * p / ((k + 1.0) * (1.0 - p)) } else { 0.0 };
        CountTable::new(((n + 1.0) * p).floor().min(n), 0.0, ratio)
    }

    /// F(y) as an incomplete beta function, where the table would be long.
    fn cdf_without_table(&self, y: f64) -> Option<f64> {
        let ([n, p], k) = (self.0, y.floor());
        let at = || {
            if (0.0..n).contains(&k) {
                incomplete_beta(n - k, k + 1.0, 1.0 - p, p)
            } else {
                f64::from(k >= n)
            }
        };
        (self.variance() > LONG).then(at)
    }

    fn excess(&self) -> f64 {
        -self.0[0].recip()
    }

    fn draw(&self, rng: &mut Generator) -> f64 {
        rand_distr::Binomial::new(self.trials(), self.p()).map_or(0.0, |binomial| rng.sample(binomial) as f64)
    }

    fn log_mass(&self, k: f64) -> f64 {
        let [n, p] = self.0;
        if k > n { f64::NEG_INFINITY } else { ln_binomial(k, n - k, p, 1.0 - p) }
    }

    fn tails_at_count(&self, k: f64) -> Tails {
        let [n, p] = self.0;
        if k >= n { Tails::outside(true) } else { beta_tails(n - k, k + 1.0, 1.0 - p, p) }
    }
}

/// The least count at which `cdf` reaches `level`, by growing steps from `start`, and then by halving.
fn least_count(cdf: &dyn Fn(f64) -> f64, level: f64, start: f64, mut step: f64) -> f64 {
    let (mut low, mut high) = (start - step, start + step);
    while low >= 0.0 && cdf(low) >= level {
        (high, low, step) = (low, low - 2.0 * step, 2.0 * step);
    }
    while high < BEYOND_ALL_COUNTS && cdf(high) < level {
        (low, high, step) = (high, high + 2.0 * step, 2.0 * step);
    }
    low = low.max(-1.0);
    while high - low > 1.0 {
        let middle = ((low + high) / 2.0).floor();
        (low, high) = if cdf(middle) >= level { (low, middle) } else { (middle, high) };
    }
    high
}

/// E|Z − Z′|/2, for a count whose variance is mean + excess·mean². It is Wei and Held's (2014) hypergeometric
/// function, as Euler's integral, by the trapezoid rule in the log odds.
fn half_mean_difference(variance: f64, excess: f64) -> f64 {
    const STEP: f64 = 0.25;
    let first = -(variance * (1.0 + excess)).ln() - 72.0;
    let term = |k: u32| {
        let odds = first + STEP * f64::from(k);
        let (share, rest) = (expit(odds), expit(-odds));
        let (rate, step) = (4.0 * variance * share, (4.0 * variance * share * excess).max(-1.0));
        let exponent = if step == 0.0 { rate } else { rate * (1.0 + excess) * step.ln_1p() / step };
        rest * (share * rest).sqrt() * (-exponent).exp()
    };
    2.0 * STEP * variance / PI * (0..((25.0 - first) / STEP) as u32).map(term).sum::<f64>()
}

/// Connects the traits to the formulas above.
macro_rules! count_family {
    ($family:ty, is_finite: $is_finite:literal) => {
        impl PredictiveDistribution for $family {
            type Target = f64;

            fn sample(&self, rng: &mut Generator) -> f64 {
                self.draw(rng)
            }

            fn check(&self, target: &f64) -> Result<()> {
                check::whole("the count", *target).map(drop)
            }

            fn finite_support(&self) -> Option<Vec<(f64, f64)>> {
                $is_finite.then(|| self.support(0.0))
            }
        }

        impl Embed for $family {
            fn coordinates(&self) -> Cow<'_, [f64]> {
                self.0.coordinates()
            }
        }

        impl Discrete for $family {
            fn support(&self, tail: f64) -> Vec<(f64, f64)> {
                self.table().support(tail)
            }
        }

        impl Density for $family {
            fn log_density(&self, &k: &f64) -> f64 {
                if k >= 0.0 && k.fract() == 0.0 { self.log_mass(k) } else { f64::NEG_INFINITY }
            }
        }

        impl $family {
            /// The distribution function is faster in the bulk, but leaves the far tails out.
            fn tails(&self, y: f64) -> Tails {
                match self.cdf(y) {
                    risk if (FAR..1.0 - FAR).contains(&risk) => Tails::of_lower(risk.ln()),
                    _ if y < 0.0 || y == f64::INFINITY => Tails::outside(y > 0.0),
                    _ => self.tails_at_count(y.floor()),
                }
            }
        }

        impl Univariate for $family {
            fn cdf(&self, y: f64) -> f64 {
                self.cdf_without_table(y).unwrap_or_else(|| self.table().cdf(y))
            }

            fn quantile(&self, level: f64) -> f64 {
                if self.cdf_without_table(0.0).is_some() {
                    // Cornish and Fisher's first term misses by about the square of the skew.
                    let (z, sd) = (normal_quantile(level.clamp(1e-300, 1.0 - 1e-16)), self.spread());
                    let skew = ((1.0 + 2.0 * self.mean() * self.excess()) / sd).min(1.0);
                    let start = (self.mean() + sd * (z + skew * (z * z - 1.0) / 6.0)).max(0.0).round();
                    return least_count(
                        &|y| self.cdf(y),
                        level,
                        start,
                        (sd * skew * skew / 4.0).ceil().max(1.0),
                    );
                }
                self.table().quantile(level)
            }

            fn log_cdf(&self, y: f64) -> f64 {
                self.tails(y).lower
            }

            fn cumulative_hazard(&self, y: f64) -> f64 {
                0.0 - self.tails(y).upper
            }

            fn cdf_below(&self, y: f64) -> f64 {
                self.cdf(y.ceil() - 1.0)
            }

            fn location(&self) -> f64 {
                self.mean()
            }

            fn spread(&self) -> f64 {
                self.variance().sqrt()
            }

            fn mean_and_sd(&self) -> Option<(f64, f64)> {
                Some((self.location(), self.spread()))
            }

            fn nodes(&self, _count: usize) -> Vec<(f64, f64)> {
                self.support(1e-15)
            }

            fn crps(&self, y: f64) -> f64 {
                let (mean, variance) = (self.mean(), self.variance());
                // With a small size the two terms would cancel.
                match self.cdf_without_table(y).filter(|_| variance > LONG && self.excess() < 1e3) {
                    Some(cdf) => {
                        let next = y.floor() + 1.0;
                        let short = next * self.log_density(&next).exp() * variance / mean;
                        (y - mean) * (2.0 * cdf - 1.0) + 2.0 * short
                            - half_mean_difference(variance, self.excess())
                    }
                    None => self.table().crps(y),
                }
            }
        }
    };
}

count_family!(Poisson, is_finite: false);
count_family!(NegativeBinomial, is_finite: false);
count_family!(Binomial, is_finite: true);

impl ScalableMean for Poisson {
    fn with_mean_times(&self, factor: f64) -> Result<Self> {
        Self::new(factor * self.mean())
    }
}

/// It keeps its size.
impl ScalableMean for NegativeBinomial {
    fn with_mean_times(&self, factor: f64) -> Result<Self> {
        Self::new(factor * self.mean(), self.size())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_poissons_agree_with_their_tables() {
        for mean in [20_000.5, 3e5, 4e7] {
            let (poisson, table) = (Poisson([mean]), Poisson([mean]).table());
            for z in [-200.0, -6.0, -2.5, -0.3, 0.0, 0.001, 1.0, 5.0, 300.0] {
                let y = mean + z * mean.sqrt();
                let expected = table.cdf(y);
                assert!((poisson.cdf(y) - expected).abs() <= 1e-17 + 1e-10 * expected, "{mean} {z}");
            }
            for level in [1e-9, 0.025, 0.5, 0.99] {
                assert_eq!(poisson.quantile(level), table.quantile(level));
            }
        }
    }

    fn agrees_with_its_table(p: &impl Univariate, table: &CountTable) {
        for level in [1e-6, 0.01, 0.4, 0.9, 0.9999] {
            let y = table.quantile(level);
            assert_eq!(p.quantile(level), y);
            assert!((p.cdf(y) - table.cdf(y)).abs() < 1e-10);
            for y in [y, y + 0.3, -y] {
                assert!((p.crps(y) / table.crps(y) - 1.0).abs() < 1e-9, "{} at {y}", p.location());
            }
        }
    }

    #[test]
    fn the_formulas_for_long_supports_agree_with_the_tables() -> Result<()> {
        for p in [Poisson::new(2.1e4)?, Poisson::new(3e6)?] {
            agrees_with_its_table(&p, &p.table());
        }
        for (mean, size) in [(1e6, 1e5), (3e4, 1e9), (3e4, f64::INFINITY), (500.0, 3.0), (40.0, 0.01)] {
            let p = NegativeBinomial::new(mean, size)?;
            agrees_with_its_table(&p, &p.table());
        }
        for p in [Binomial::new(100_000, 0.5)?, Binomial::new(1_000_000_000, 0.9999)?] {
            agrees_with_its_table(&p, &p.table());
        }
        Ok(())
    }
}
