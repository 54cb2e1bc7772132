use std::borrow::Cow;
use std::f64::consts::PI;

use rand::RngExt;
use rand::distr::Open01;

use super::gradient::on_line;
use super::movable::scaled_log_loss;
use super::{Density, LocationScale, LogDensityGradient, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::{Embed, Generator, Result};

/// The logistic distribution, with F(y) = 1/(1 + exp(−(y − μ)/s)). Its coordinates are μ and s.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Logistic([f64; 2]);

impl Logistic {
    /// From the location μ and the scale s > 0. The standard deviation is s·π/√3.
    pub fn new(loc: f64, scale: f64) -> Result<Self> {
        Ok(Self([check::finite("the location", loc)?, check::positive("the scale", scale)?]))
    }

    /// The location μ.
    pub fn loc(&self) -> f64 {
        self.0[0]
    }

    /// The scale s.
    pub fn scale(&self) -> f64 {
        self.0[1]
    }

    /// 2·ln(1 + exp(−|y − μ|/s)), which both scores have beside the distance itself.
    fn rounding(&self, y: f64) -> f64 {
        2.0 * (-(y - self.loc()).abs() / self.scale()).exp().ln_1p()
    }
}

impl PredictiveDistribution for Logistic {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.sample(Open01))
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Logistic {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Logistic {
    fn cdf(&self, y: f64) -> f64 {
        (1.0 + ((self.loc() - y) / self.scale()).exp()).recip()
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        let z = (y - self.loc()) / self.scale();
        z.max(0.0) + (-z.abs()).exp().ln_1p()
    }

    fn log_cdf(&self, y: f64) -> f64 {
        ((y - self.loc()) / self.scale()).min(0.0) - self.rounding(y) / 2.0
    }

    fn quantile(&self, level: f64) -> f64 {
        self.loc() + self.scale() * (level / (1.0 - level)).ln()
    }

    fn spread(&self) -> f64 {
        self.scale() * PI / 3f64.sqrt()
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.loc(), self.spread()))
    }

    /// Jordan, Krüger and Lerch (2019).
    fn crps(&self, y: f64) -> f64 {
        (y - self.loc()).abs() + self.scale() * (self.rounding(y) - 1.0)
    }
}

impl Density for Logistic {
    fn log_density(&self, &y: &f64) -> f64 {
        -(y - self.loc()).abs() / self.scale() - self.rounding(y) - self.scale().ln()
    }
}

impl LogDensityGradient for Logistic {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        Ok(vec![((self.loc() - on_line(y)?) / (2.0 * self.scale())).tanh() / self.scale()])
    }
}

impl LocationScale for Logistic {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Self::new(offset + factor * self.loc(), factor * self.scale())
    }

    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        scaled_log_loss(self, y, factor)
    }
}
