use std::borrow::Cow;
use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;

use super::movable::scaled_log_loss;
use super::{Density, LocationScale, LogDensityGradient, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::numeric::special::{normal_cdf, normal_density, normal_hazard, normal_quantile};
use crate::{Embed, Generator, Result};

/// The normal distribution. Its coordinates are the mean and the standard deviation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Normal([f64; 2]);

impl Normal {
    /// From a mean and a standard deviation, not a variance. With `sd` = 0 it is a point mass.
    pub fn new(mean: f64, sd: f64) -> Result<Self> {
        Ok(Self([check::finite("the mean", mean)?, check::non_negative("the standard deviation", sd)?]))
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.0[0]
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        self.0[1]
    }
}

/// E|X| for a normal X.
fn mean_absolute(mean: f64, sd: f64) -> f64 {
    if sd == 0.0 {
        return mean.abs();
    }
    let z = mean.abs() / sd;
    mean.abs() * (1.0 - 2.0 * normal_cdf(-z)) + 2.0 * sd * normal_density(z)
}

impl PredictiveDistribution for Normal {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.mean() + self.sd() * rng.sample::<f64, _>(StandardNormal)
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Normal {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Normal {
    fn cdf(&self, y: f64) -> f64 {
        if self.sd() == 0.0 { f64::from(y >= self.mean()) } else { normal_cdf((y - self.mean()) / self.sd()) }
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        if self.sd() == 0.0 {
            0.0 - (1.0 - self.cdf(y)).ln()
        } else {
            normal_hazard((y - self.mean()) / self.sd())
        }
    }

    fn log_cdf(&self, y: f64) -> f64 {
        if self.sd() == 0.0 { self.cdf(y).ln() } else { -normal_hazard((self.mean() - y) / self.sd()) }
    }

    fn quantile(&self, level: f64) -> f64 {
        self.mean() + self.sd() * normal_quantile(level)
    }

    fn cdf_below(&self, y: f64) -> f64 {
        if self.sd() == 0.0 { f64::from(y > self.mean()) } else { self.cdf(y) }
    }

    fn location(&self) -> f64 {
        self.mean()
    }

    fn spread(&self) -> f64 {
        self.sd()
    }

    fn crps(&self, y: f64) -> f64 {
        mean_absolute(y - self.mean(), self.sd()) - self.sd() / PI.sqrt()
    }

    fn cramer_distance(&self, other: &Self) -> f64 {
        mean_absolute(self.mean() - other.mean(), self.sd().hypot(other.sd()))
            - (self.sd() + other.sd()) / PI.sqrt()
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.location(), self.spread()))
    }
}

impl Density for Normal {
    fn log_density(&self, y: &f64) -> f64 {
        if self.sd() == 0.0 {
            return if *y == self.mean() { f64::INFINITY } else { f64::NEG_INFINITY };
        }
        -0.5 * (((y - self.mean()) / self.sd()).powi(2) + TAU.ln()) - self.sd().ln()
    }
}

impl LogDensityGradient for Normal {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        let sd = check::positive("the standard deviation", self.sd())?;
        Ok(vec![(self.mean() - super::gradient::on_line(y)?) / (sd * sd)])
    }
}

impl LocationScale for Normal {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Self::new(offset + factor * self.mean(), factor * self.sd())
    }

    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        scaled_log_loss(self, y, factor)
    }
}
