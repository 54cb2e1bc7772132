use std::borrow::Cow;
use std::f64::consts::LN_2;

use rand::RngExt;
use rand::distr::Open01;
use statrs::function::gamma::gamma_ur;

use super::{Density, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::numeric::tails::{VANISHING, ln_complement};
use crate::{Embed, Generator, Result};

/// The Weibull distribution, with F(y) = 1 − exp(−(y/λ)^k). Its coordinates are k and λ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weibull([f64; 2]);

impl Weibull {
    /// From the shape k, between 0.05 and 10⁴, and the scale λ > 0.
    pub fn new(shape: f64, scale: f64) -> Result<Self> {
        // Below, draws pass `limits::MAGNITUDE`; above, the variance loses its digits.
        Ok(Self([check::within("the shape", shape, 0.05, 1e4)?, check::positive("the scale", scale)?]))
    }

    /// The shape k.
    pub fn shape(&self) -> f64 {
        self.0[0]
    }

    /// The scale λ.
    pub fn scale(&self) -> f64 {
        self.0[1]
    }

    /// The cumulative hazard.
    fn hazard(&self, y: f64) -> f64 {
        (y.max(0.0) / self.scale()).powf(self.shape())
    }

    /// ln E (Y/λ)^power.
    fn ln_moment(&self, power: f64) -> f64 {
        libm::lgamma(1.0 + power / self.shape())
    }
}

impl PredictiveDistribution for Weibull {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.sample(Open01))
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Weibull {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Weibull {
    fn cdf(&self, y: f64) -> f64 {
        -(-self.hazard(y)).exp_m1()
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        self.hazard(y)
    }

    fn log_cdf(&self, y: f64) -> f64 {
        match self.hazard(y) {
            // The risk is then the hazard.
            ..VANISHING => self.shape() * (y.max(0.0).ln() - self.scale().ln()),
            hazard => ln_complement(-hazard),
        }
    }

    fn quantile(&self, level: f64) -> f64 {
        self.scale() * (-(-level).ln_1p()).powf(self.shape().recip())
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let mean = self.scale() * self.ln_moment(1.0).exp();
        Some((mean, mean * (self.ln_moment(2.0) - 2.0 * self.ln_moment(1.0)).exp_m1().sqrt()))
    }

    /// With S = 1 − F it is |y| − 2·∫₀^y S + ∫₀^∞ S², and both integrals are gamma functions.
    fn crps(&self, y: f64) -> f64 {
        let (mean, power, hazard) =
            (self.scale() * self.ln_moment(1.0).exp(), self.shape().recip(), self.hazard(y));
        let survived = if hazard < power + 1.0 {
            // The series of the lower incomplete gamma function, in a form that survives a hazard of 0.
            let terms = (1..200).scan(1.0, |term, k| {
                *term *= hazard / (power + f64::from(k));
                (*term > 1e-17).then_some(*term)
            });
            y.max(0.0) * (-hazard).exp() * (1.0 + terms.sum::<f64>())
        } else {
            mean * (1.0 - gamma_ur(power, hazard.min(1e4)))
        };
        y.abs() - 2.0 * survived + mean * (-LN_2 * power).exp()
    }
}

impl Density for Weibull {
    fn log_density(&self, &y: &f64) -> f64 {
        if y < 0.0 {
            return f64::NEG_INFINITY;
        }
        let growth =
            if self.shape() == 1.0 { 0.0 } else { (self.shape() - 1.0) * (y.ln() - self.scale().ln()) };
        self.shape().ln() - self.scale().ln() + growth - self.hazard(y)
    }
}
