use std::borrow::Cow;

use rand::RngExt;

use super::movable::scaled_log_loss;
use super::{Density, LocationScale, LogDensityGradient, PredictiveDistribution, Univariate};
use crate::base::{check, limits};
use crate::numeric::special::{beta_tails, incomplete_beta, invert, ln_beta, normal_cdf, normal_hazard};
use crate::numeric::tails::Tails;
use crate::{Embed, Error, Generator, Result};

/// With more degrees of freedom, a tail is that of a normal score, but for a share of about t⁴/ν².
const NEARLY_NORMAL: f64 = 1e10;

/// Student's t distribution, shifted and scaled. Its coordinates are location, scale and ν.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StudentT {
    parameters: [f64; 3],
    sampler: rand_distr::StudentT<f64>,
}

impl StudentT {
    /// From a location, a scale above 0 and the degrees of freedom ν, from 0.5 up. Infinity gives
    /// the normal distribution; it is kept as [`limits::MAGNITUDE`], so that coordinates are finite.
    pub fn new(loc: f64, scale: f64, df: f64) -> Result<Self> {
        // With fewer degrees of freedom, ordinary draws overflow when squared.
        let df = match df {
            0.5.. => df.min(limits::MAGNITUDE),
            _ => return Err(Error::invalid("the number of degrees of freedom", df, "at least 0.5")),
        };
        let parameters = [check::finite("the location", loc)?, check::positive("the scale", scale)?, df];
        let sampler = rand_distr::StudentT::new(df).map_err(|error| Error::degenerate(error.to_string()))?;
        Ok(Self { parameters, sampler })
    }

    /// The location.
    pub fn loc(&self) -> f64 {
        self.parameters[0]
    }

    /// The scale.
    pub fn scale(&self) -> f64 {
        self.parameters[1]
    }

    /// The degrees of freedom ν.
    pub fn df(&self) -> f64 {
        self.parameters[2]
    }

    /// The quantile of the unshifted, unscaled T.
    pub(crate) fn standard_quantile(&self, level: f64) -> f64 {
        if level == 0.5 {
            return 0.0;
        }
        invert(&|t| self.tail(t), level.min(1.0 - level), -1e150, -1e-17).copysign(level - 0.5)
    }

    /// P(T > |t|) for the unshifted, unscaled T.
    fn tail(&self, t: f64) -> f64 {
        let ratio = (t * t / self.df()).min(f64::MAX);
        if self.df() > NEARLY_NORMAL {
            return normal_cdf(-((self.df() - 0.5) * ratio.ln_1p()).sqrt());
        }
        0.5 * incomplete_beta(self.df() / 2.0, 0.5, 1.0 / (1.0 + ratio), ratio / (1.0 + ratio))
    }

    fn tails(&self, y: f64) -> Tails {
        let ratio = (((y - self.loc()) / self.scale()).powi(2) / self.df()).min(f64::MAX);
        let tail = if self.df() > NEARLY_NORMAL {
            -normal_hazard(((self.df() - 0.5) * ratio.ln_1p()).sqrt())
        } else {
            beta_tails(self.df() / 2.0, 0.5, 1.0 / (1.0 + ratio), ratio / (1.0 + ratio)).lower
                - std::f64::consts::LN_2
        };
        if y < self.loc() { Tails::of_lower(tail) } else { Tails::of_upper(tail) }
    }
}

impl PredictiveDistribution for StudentT {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.loc() + self.scale() * rng.sample(self.sampler)
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for StudentT {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.parameters.coordinates()
    }
}

impl Univariate for StudentT {
    fn cdf(&self, y: f64) -> f64 {
        let tail = self.tail((y - self.loc()) / self.scale());
        if y < self.loc() { tail } else { 1.0 - tail }
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.tails(y).lower
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        0.0 - self.tails(y).upper
    }

    fn quantile(&self, level: f64) -> f64 {
        self.loc() + self.scale() * self.standard_quantile(level)
    }

    fn spread(&self) -> f64 {
        // Close to half the central 68% interval, and finite where the variance is not.
        self.scale() * (1.0 + 0.6 / self.df())
    }

    /// Jordan, Krüger and Lerch (2019). Their formula for ν > 1 is analytic in ν, and so holds
    /// wherever the integral is finite: for ν > ½.
    fn crps(&self, y: f64) -> f64 {
        const STEP: f64 = 2e-5;
        let (df, t) = (self.df(), (y - self.loc()) / self.scale());
        if df <= 0.5 {
            return f64::INFINITY;
        }
        let term = |df: f64| {
            let beta = ln_beta(0.5, df / 2.0);
            let decay = ((1.0 - df) / 2.0 * (t * t / df).ln_1p()).exp();
            2.0 * df.sqrt() * (-beta).exp() * (decay - (ln_beta(0.5, df - 0.5) - beta).exp()) / (df - 1.0)
        };
        // The term is 0/0 at ν = 1 but smooth there, so it is interpolated across.
        let rest = if (df - 1.0).abs() < STEP {
            let (low, high) = (term(1.0 - STEP), term(1.0 + STEP));
            low.midpoint(high) + (high - low) * (df - 1.0) / (2.0 * STEP)
        } else {
            term(df)
        };
        self.scale() * (t.abs() * (1.0 - 2.0 * self.tail(t)) + rest)
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        (self.df() > 2.0).then(|| (self.loc(), self.scale() * (self.df() / (self.df() - 2.0)).sqrt()))
    }
}

impl Density for StudentT {
    fn log_density(&self, y: &f64) -> f64 {
        let (df, t) = (self.df(), (y - self.loc()) / self.scale());
        -(df + 1.0) / 2.0 * (t * t / df).ln_1p() - 0.5 * df.ln() - ln_beta(0.5, df / 2.0) - self.scale().ln()
    }
}

impl LogDensityGradient for StudentT {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        let t = (super::gradient::on_line(y)? - self.loc()) / self.scale();
        Ok(vec![-(self.df() + 1.0) * t / (self.df() + t * t) / self.scale()])
    }
}

impl LocationScale for StudentT {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Self::new(offset + factor * self.loc(), factor * self.scale(), self.df())
    }

    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        scaled_log_loss(self, y, factor)
    }
}
