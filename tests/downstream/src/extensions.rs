//! A closed form, a kernel, a lens, an estimator and the exact test for the new family.

use std::borrow::Cow;

use calibrant::Result;
use calibrant::marginal::ClosedForm;
use calibrant::prelude::*;

use crate::Waiting;

/// For a kernel of the library. The outcome is not negative.
impl ClosedForm<Exponential> for Waiting {
    fn expect(&self, kernel: &Exponential, &y: &f64) -> f64 {
        let (rate, decay) = (1.0 / self.mean, 1.0 / kernel.length_scale_along(0));
        let gap = (rate - decay).abs() * y;
        let shrinkage = if gap == 0.0 { 1.0 } else { -(-gap).exp_m1() / gap };
        rate * y * (-rate.min(decay) * y).exp() * shrinkage + rate / (rate + decay) * (-rate * y).exp()
    }

    /// Whichever wait is longer outlasts the other by a fresh wait of its own.
    fn expect_pair(&self, kernel: &Exponential, other: &Self) -> f64 {
        let part = |p: &Self| p.mean * p.expect(kernel, &0.0);
        (part(self) + part(other)) / (self.mean + other.mean)
    }
}

/// k(y, y′) = 1/(1 + y + y′), the inner product of the functions e^(−s·y) under the weight e^−s.
#[derive(Debug, Clone, Copy)]
pub struct Reciprocal;

impl Kernel<f64> for Reciprocal {
    fn eval(&self, a: &f64, b: &f64) -> f64 {
        1.0 / (1.0 + a + b)
    }

    fn range(&self) -> Option<(f64, f64)> {
        Some((0.0, 1.0))
    }
}

/// Does the wait last longer than this?
#[derive(Debug, Clone, Copy)]
pub struct Survives(pub f64);

impl CalibrationLens<Waiting> for Survives {
    type Induced = Bernoulli;

    fn prediction(&self, p: &Waiting) -> Result<Bernoulli> {
        Bernoulli::new((-self.0 / p.mean).exp())
    }

    fn target(&self, _: &Waiting, &y: &f64, _: &mut Generator) -> Result<bool> {
        Ok(y > self.0)
    }
}

/// How far the mean of outcome over predicted mean lies from 1.
#[derive(Debug, Clone, Copy)]
pub struct MeanExcess;

impl Estimator<Waiting> for MeanExcess {
    fn estimate(&self, data: &Dataset<Waiting>) -> Result<f64> {
        Ok((data.iter().map(|(p, y)| y / p.mean).sum::<f64>() / data.len() as f64 - 1.0).abs())
    }
}

impl Embed for Waiting {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        vec![self.mean.ln()].into()
    }
}

impl Testable for Waiting {}
