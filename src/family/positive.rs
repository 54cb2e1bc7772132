//! Families on the positive half-line.

use std::borrow::Cow;
use std::f64::consts::{SQRT_2, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Density, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::numeric::special::{
    gamma_tails, incomplete_gamma, invert, ln_beta, ln_poisson, normal_cdf, normal_density, normal_hazard,
    normal_quantile,
};
use crate::numeric::tails::Tails;
use crate::{Embed, Error, Generator, Result};

/// The law of exp(X) for a normal X. Its coordinates are the mean and standard deviation of X.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogNormal([f64; 2]);

impl LogNormal {
    /// From the mean (within ±60) and standard deviation (above 0, up to 8) of the logarithm.
    pub fn new(log_mean: f64, log_sd: f64) -> Result<Self> {
        // Beyond these, ordinary draws pass `limits::MAGNITUDE`.
        let log_mean = check::within("the mean of the logarithm", log_mean, -60.0, 60.0)?;
        let name = "the standard deviation of the logarithm";
        Ok(Self([log_mean, check::within(name, check::positive(name, log_sd)?, 0.0, 8.0)?]))
    }

    /// The mean of the logarithm.
    pub fn log_mean(&self) -> f64 {
        self.0[0]
    }

    /// The standard deviation of the logarithm.
    pub fn log_sd(&self) -> f64 {
        self.0[1]
    }

    fn score(&self, y: f64) -> f64 {
        (y.max(0.0).ln() - self.log_mean()) / self.log_sd()
    }
}

impl PredictiveDistribution for LogNormal {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        (self.log_mean() + self.log_sd() * rng.sample::<f64, _>(StandardNormal)).exp()
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for LogNormal {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for LogNormal {
    fn cdf(&self, y: f64) -> f64 {
        normal_cdf(self.score(y))
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        normal_hazard(self.score(y))
    }

    fn log_cdf(&self, y: f64) -> f64 {
        -normal_hazard(-self.score(y))
    }

    fn quantile(&self, level: f64) -> f64 {
        (self.log_mean() + self.log_sd() * normal_quantile(level)).exp()
    }

    /// Baran and Lerch (2015).
    fn crps(&self, y: f64) -> f64 {
        let (z, sd) = (self.score(y), self.log_sd());
        let mean = (self.log_mean() + sd * sd / 2.0).exp();
        if sd < 1e-3 && y > 0.0 {
            // The terms below cancel to a share sd, so here their differences are taken by hand.
            let middle = (z - sd / 2.0).clamp(-40.0, 40.0);
            let between = sd * normal_density(middle) * (1.0 + sd * sd * (middle * middle - 1.0) / 24.0);
            let excess = (y.ln() - self.log_mean() - sd * sd / 2.0).exp_m1();
            return mean * (excess * libm::erf(z / SQRT_2) + 2.0 * between - libm::erf(sd / 2.0));
        }
        y * (2.0 * normal_cdf(z) - 1.0) - 2.0 * mean * (normal_cdf(z - sd) - normal_cdf(-sd / SQRT_2))
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let variance = self.log_sd().powi(2);
        let mean = (self.log_mean() + variance / 2.0).exp();
        Some((mean, mean * variance.exp_m1().sqrt()))
    }
}

impl Density for LogNormal {
    fn log_density(&self, &y: &f64) -> f64 {
        if y <= 0.0 {
            return f64::NEG_INFINITY;
        }
        -0.5 * (self.score(y).powi(2) + TAU.ln()) - y.ln() - self.log_sd().ln()
    }
}

/// The gamma distribution, with mean shape × scale. Its coordinates are shape and scale.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gamma {
    parameters: [f64; 2],
    sampler: rand_distr::Gamma<f64>,
}

impl Gamma {
    /// From a shape, between 10⁻⁶ and 10⁷, and a scale above 0 (not a rate).
    pub fn new(shape: f64, scale: f64) -> Result<Self> {
        let parameters =
            [check::within("the shape", shape, 1e-6, 1e7)?, check::positive("the scale", scale)?];
        let sampler =
            rand_distr::Gamma::new(shape, scale).map_err(|error| Error::degenerate(error.to_string()))?;
        Ok(Self { parameters, sampler })
    }

    /// The shape.
    pub fn shape(&self) -> f64 {
        self.parameters[0]
    }

    /// The scale.
    pub fn scale(&self) -> f64 {
        self.parameters[1]
    }

    fn tails(&self, y: f64) -> Tails {
        if y <= 0.0 {
            return Tails::of_lower(self.cdf(y).ln());
        }
        gamma_tails(self.shape(), (y / self.scale()).max(0f64.next_up()))
    }
}

impl PredictiveDistribution for Gamma {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        rng.sample(self.sampler)
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Gamma {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.parameters.coordinates()
    }
}

impl Univariate for Gamma {
    /// An outcome of 0 stands for all that underflow to it, which a tiny shape makes common.
    fn cdf(&self, y: f64) -> f64 {
        let least = 0f64.next_up();
        if y < 0.0 { 0.0 } else { incomplete_gamma(self.shape(), (y.max(least) / self.scale()).max(least)) }
    }

    fn quantile(&self, level: f64) -> f64 {
        let high = 2.0 * self.shape() + 200.0;
        self.scale() * invert(&|x| incomplete_gamma(self.shape(), x), level, 0.0, high)
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.tails(y).lower
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        0.0 - self.tails(y).upper
    }

    fn cdf_below(&self, y: f64) -> f64 {
        incomplete_gamma(self.shape(), y / self.scale())
    }

    fn location(&self) -> f64 {
        self.shape() * self.scale()
    }

    fn spread(&self) -> f64 {
        self.shape().sqrt() * self.scale()
    }

    /// Inverting the distribution function is slow. In Temme's variable η, with η²/2 = r − 1 − ln r for the outcome's
    /// ratio r to the mean, the density is a normal one times η/(r − 1), and the trapezoid rule converges as well.
    fn nodes(&self, count: usize) -> Vec<(f64, f64)> {
        if self.shape() < 0.5 {
            return super::univariate::at_normal_scores(self, count);
        }
        let node = |z: f64| {
            let eta = z / self.shape().sqrt();
            let mut log = if eta < 0.0 { eta - eta * eta / 6.0 } else { (eta + eta * eta / 3.0).ln_1p() };
            for _ in (0..50).take_while(|_| eta.abs() > 1e-4) {
                let excess = log.exp_m1();
                let step = (excess - log - eta * eta / 2.0) / excess;
                log -= step;
                if step.abs() < 1e-8 * log.abs() {
                    break;
                }
            }
            let excess = log.exp_m1();
            (self.location() * log.exp(), normal_density(z) * if excess == 0.0 { 1.0 } else { eta / excess })
        };
        let count = count.max(3);
        let mut nodes: Vec<(f64, f64)> =
            (0..count).map(|k| node(6.8 * (2.0 * k as f64 / (count - 1) as f64 - 1.0))).collect();
        let total: f64 = nodes.iter().map(|node| node.1).sum();
        nodes.iter_mut().for_each(|node| node.1 /= total);
        nodes
    }

    /// Scheuerer and Möller (2015), with P(shape + 1, x) written through P(shape, x): as published,
    /// terms of the size of the mean cancel.
    fn crps(&self, y: f64) -> f64 {
        let (shape, x) = (self.shape(), y / self.scale());
        let step = if x > 0.0 { ln_poisson(shape, x).exp() } else { 0.0 };
        let from_outcome = (x - shape) * (2.0 * incomplete_gamma(shape, x) - 1.0) + 2.0 * shape * step;
        self.scale() * (from_outcome - (-ln_beta(0.5, shape)).exp())
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.location(), self.spread()))
    }
}

impl Density for Gamma {
    fn log_density(&self, &y: &f64) -> f64 {
        let shape = self.shape();
        if y / self.scale() >= f64::MIN_POSITIVE {
            return ln_poisson(shape, y / self.scale()) + shape.ln() - y.ln();
        }
        if y > 0.0 {
            // The quotient has underflowed.
            return (shape - 1.0) * y.ln() - shape * self.scale().ln() - libm::lgamma(shape);
        }
        if y == 0.0 {
            super::bounded::log_density_at_edge(shape, -self.scale().ln())
        } else {
            f64::NEG_INFINITY
        }
    }
}
