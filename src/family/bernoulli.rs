use std::borrow::Cow;

use rand::RngExt;

use super::categorical::in_unit_interval;
use super::{Classifier, Density, Discrete, PredictiveDistribution};
use crate::numeric::logistic::logit;
use crate::{Embed, Error, Generator, Result};

/// The probability p that a yes-or-no outcome is `true`.
///
/// It counts as the single number p: the ECE is the usual binary one, and the Brier score is
/// (p − y)². Probabilities of exactly 0 and 1 are allowed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bernoulli {
    p: f64,
    /// Kept where given, since p rounds to 1 from a logit of 37. Otherwise 0.
    logit: f64,
}

impl Bernoulli {
    /// From a probability in \[0, 1\]. One that rounding took up to 10⁻⁴ outside is moved back.
    #[inline]
    pub fn new(p: f64) -> Result<Self> {
        if in_unit_interval(p) {
            Ok(Self::clamped(p))
        } else {
            Err(Error::invalid("the probability", p, "between 0 and 1"))
        }
    }

    /// From the log odds, which may be infinite. The logarithmic score is then exact.
    pub fn from_logit(logit: f64) -> Result<Self> {
        if logit.is_nan() {
            return Err(Error::invalid("the logit", logit, "a number"));
        }
        Ok(Self { p: 1.0 / (1.0 + (-logit).exp()), logit })
    }

    /// The probability of `true`.
    pub fn p(&self) -> f64 {
        self.p
    }

    /// ln(p/(1 − p)), as it was given if it was. It is ±∞ for a certain prediction.
    pub fn log_odds(&self) -> f64 {
        if self.logit == 0.0 { logit(self.p) } else { self.logit }
    }

    /// The same probability, with the log odds that it has lost, if they are finite.
    pub(crate) fn with_log_odds(self, logit: f64) -> Self {
        if logit.is_finite() { Self { logit, ..self } } else { self }
    }

    pub(crate) fn clamped(p: f64) -> Self {
        // Adding 0 turns −0 into 0, which sorts differently.
        Self { p: p.clamp(0.0, 1.0) + 0.0, logit: 0.0 }
    }
}

impl PredictiveDistribution for Bernoulli {
    type Target = bool;

    fn sample(&self, rng: &mut Generator) -> bool {
        rng.random::<f64>() < self.p
    }

    fn finite_support(&self) -> Option<Vec<(Self::Target, f64)>> {
        Some(self.support(0.0))
    }
}

impl Embed for Bernoulli {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.p.coordinates()
    }
}

impl Classifier for Bernoulli {
    fn probabilities(&self) -> &[f64] {
        std::slice::from_ref(&self.p)
    }

    fn class(target: &bool) -> usize {
        usize::from(*target)
    }

    fn log_probability(&self, class: usize) -> f64 {
        if class < 2 { self.log_density(&(class == 1)) } else { f64::NEG_INFINITY }
    }
}

impl Density for Bernoulli {
    fn log_density(&self, target: &bool) -> f64 {
        if self.logit == 0.0 {
            // Without a branch on the outcome, which no processor can foresee. The last term is what 1 − p lost by rounding.
            let chance = [1.0 - self.p, self.p][usize::from(*target)];
            let lost = [(1.0 - chance) - self.p, 0.0][usize::from(*target)];
            return chance.ln() + lost / chance.max(0.5);
        }
        let logit = if *target { self.logit } else { -self.logit };
        logit.min(0.0) - (-logit.abs()).exp().ln_1p()
    }
}

impl Discrete for Bernoulli {
    fn support(&self, _tail: f64) -> Vec<(bool, f64)> {
        vec![(false, 1.0 - self.p), (true, self.p)]
    }
}
