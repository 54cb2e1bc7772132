//! Families on an interval.

use std::borrow::Cow;

use rand::RngExt;

use super::{Density, PredictiveDistribution, Univariate};
use crate::base::check;
use crate::numeric::special::{beta_front, beta_tails, incomplete_beta, invert, ln_beta, ln_binomial};
use crate::numeric::tails::Tails;
use crate::{Embed, Error, Generator, Result};

/// The beta distribution on \[0, 1\], with mean a/(a + b). Its coordinates are a and b.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Beta {
    parameters: [f64; 2],
    sampler: rand_distr::Beta<f64>,
}

/// The log density at an end of the support, where it behaves as x^(shape − 1).
pub(super) fn log_density_at_edge(shape: f64, at_shape_one: f64) -> f64 {
    if shape == 1.0 { at_shape_one } else { f64::INFINITY.copysign(1.0 - shape) }
}

impl Beta {
    /// From two shapes, each between 10⁻⁶ and 10⁹.
    pub fn new(a: f64, b: f64) -> Result<Self> {
        let parameters =
            [check::within("the shape a", a, 1e-6, 1e9)?, check::within("the shape b", b, 1e-6, 1e9)?];
        let sampler = rand_distr::Beta::new(a, b).map_err(|error| Error::degenerate(error.to_string()))?;
        Ok(Self { parameters, sampler })
    }

    /// The first shape.
    pub fn a(&self) -> f64 {
        self.parameters[0]
    }

    /// The second shape.
    pub fn b(&self) -> f64 {
        self.parameters[1]
    }

    fn tails(&self, y: f64) -> Tails {
        if y == 0.0 { Tails::of_lower(self.cdf(y).ln()) } else { beta_tails(self.a(), self.b(), y, 1.0 - y) }
    }
}

impl PredictiveDistribution for Beta {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        rng.sample(self.sampler)
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Beta {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.parameters.coordinates()
    }
}

/// Outcomes of 0 and 1 stand for all that round to them: with b = 0.1, one draw in forty is 1.
impl Univariate for Beta {
    fn cdf(&self, y: f64) -> f64 {
        let y = if y == 0.0 { y.next_up() } else { y };
        incomplete_beta(self.a(), self.b(), y, 1.0 - y)
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.tails(y).lower
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        0.0 - self.tails(y).upper
    }

    fn quantile(&self, level: f64) -> f64 {
        invert(&|y| self.cdf(y), level, 0.0, 1.0)
    }

    fn cdf_below(&self, y: f64) -> f64 {
        let complement = if y == 1.0 { f64::EPSILON / 4.0 } else { 1.0 - y };
        incomplete_beta(self.a(), self.b(), y, complement)
    }

    fn location(&self) -> f64 {
        self.a() / (self.a() + self.b())
    }

    fn spread(&self) -> f64 {
        let sum = self.a() + self.b();
        (self.a() * self.b() / (sum + 1.0)).sqrt() / sum
    }

    /// Taillardat, Mestre, Zamo and Naveau (2016), with I(a + 1, b) written through I(a, b): as
    /// published, terms of the size of the mean cancel.
    fn crps(&self, y: f64) -> f64 {
        let (a, b, complement) = (self.a(), self.b(), 1.0 - y);
        let front = if y > 0.0 && y < 1.0 { beta_front(a, b, y, complement) } else { 0.0 };
        let signed = 2.0 * incomplete_beta(a, b, y, complement) - 1.0;
        // 2·B(2a, 2b)/B(a, b)², by the duplication formula so that large shapes do not cancel.
        let ratio = (ln_beta(0.5, a + b) - ln_beta(0.5, a) - ln_beta(0.5, b)).exp();
        ((y * b - complement * a) * signed + 2.0 * front - ratio) / (a + b)
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.location(), self.spread()))
    }
}

impl Density for Beta {
    fn log_density(&self, &y: &f64) -> f64 {
        let (a, b) = (self.a(), self.b());
        match y {
            0.0 => log_density_at_edge(a, b.ln()),
            1.0 => log_density_at_edge(b, a.ln()),
            0.0..1.0 => ln_binomial(a, b, y, 1.0 - y) + (a * b / (a + b)).ln() - y.ln() - (-y).ln_1p(),
            _ => f64::NEG_INFINITY,
        }
    }
}

/// The uniform distribution on an interval. Its coordinates are the two ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Uniform([f64; 2]);

impl Uniform {
    /// The law of a calibrated PIT.
    pub(crate) const STANDARD: Self = Self([0.0, 1.0]);

    /// From the ends, `low` < `high`.
    pub fn new(low: f64, high: f64) -> Result<Self> {
        let ends = [check::finite("the lower end", low)?, check::finite("the upper end", high)?];
        check::positive("the upper end minus the lower", high - low)?;
        Ok(Self(ends))
    }

    /// The lower end.
    pub fn low(&self) -> f64 {
        self.0[0]
    }

    /// The upper end.
    pub fn high(&self) -> f64 {
        self.0[1]
    }

    fn width(&self) -> f64 {
        self.high() - self.low()
    }
}

impl PredictiveDistribution for Uniform {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.quantile(rng.random())
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Uniform {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Uniform {
    fn cdf(&self, y: f64) -> f64 {
        ((y - self.low()) / self.width()).clamp(0.0, 1.0)
    }

    fn quantile(&self, level: f64) -> f64 {
        self.low() + level * self.width()
    }

    fn spread(&self) -> f64 {
        self.width() / 12f64.sqrt()
    }

    fn crps(&self, y: f64) -> f64 {
        let u = self.cdf(y);
        (y - y.clamp(self.low(), self.high())).abs() + self.width() * (u * u - u + 1.0 / 3.0)
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        Some((self.quantile(0.5), (self.high() - self.low()) / 12f64.sqrt()))
    }
}

impl Density for Uniform {
    fn log_density(&self, y: &f64) -> f64 {
        if (self.low()..=self.high()).contains(y) { -self.width().ln() } else { f64::NEG_INFINITY }
    }
}
