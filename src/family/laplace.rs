use std::borrow::Cow;
use std::f64::consts::{LN_2, SQRT_2};

use rand::RngExt;
use rand::distr::Open01;

use super::movable::scaled_log_loss;
use super::{Density, LocationScale, LogDensityGradient, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::numeric::tails::Tails;
use crate::{Embed, Generator, Result};

/// The Laplace distribution, with density exp(−|y − μ|/β)/(2β). Its coordinates are μ and β.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Laplace([f64; 2]);

impl Laplace {
    /// From the location μ and the scale β > 0.
    pub fn new(loc: f64, scale: f64) -> Result<Self> {
        Ok(Self([check::finite("the location", loc)?, check::positive("the scale", scale)?]))
    }

    /// The location μ.
    pub fn loc(&self) -> f64 {
        self.0[0]
    }

    /// The scale β.
    pub fn scale(&self) -> f64 {
        self.0[1]
    }

    fn tails(&self, y: f64) -> Tails {
        let tail = -(y - self.loc()).abs() / self.scale() - LN_2;
        if y < self.loc() { Tails::of_lower(tail) } else { Tails::of_upper(tail) }
    }
}

impl PredictiveDistribution for Laplace {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.sample(Open01))
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Laplace {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Laplace {
    fn cdf(&self, y: f64) -> f64 {
        let tail = 0.5 * (-(y - self.loc()).abs() / self.scale()).exp();
        if y < self.loc() { tail } else { 1.0 - tail }
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.tails(y).lower
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        0.0 - self.tails(y).upper
    }

    fn quantile(&self, level: f64) -> f64 {
        self.loc() + (self.scale() * (2.0 * level.min(1.0 - level)).ln()).copysign(level - 0.5)
    }

    fn spread(&self) -> f64 {
        SQRT_2 * self.scale()
    }

    fn crps(&self, y: f64) -> f64 {
        let gap = (y - self.loc()).abs();
        gap + self.scale() * ((-gap / self.scale()).exp() - 0.75)
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.loc(), 2f64.sqrt() * self.scale()))
    }
}

impl Density for Laplace {
    fn log_density(&self, y: &f64) -> f64 {
        -(y - self.loc()).abs() / self.scale() - (2.0 * self.scale()).ln()
    }
}

/// At the kink it is 0, the mean of the two sides.
impl LogDensityGradient for Laplace {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        let y = super::gradient::on_line(y)?;
        Ok(vec![(f64::from(y < self.loc()) - f64::from(y > self.loc())) / self.scale()])
    }
}

impl LocationScale for Laplace {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Self::new(offset + factor * self.loc(), factor * self.scale())
    }

    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        scaled_log_loss(self, y, factor)
    }
}
