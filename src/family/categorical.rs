use std::borrow::Cow;

use num_traits::ToPrimitive;

use super::{Classifier, Density, Discrete, PredictiveDistribution};
use crate::base::random::weighted_index;
use crate::base::{check, limits};
use crate::numeric::simd;
use crate::numeric::tails::VANISHING;
use crate::{Embed, Error, ErrorKind, Generator, Result};

/// Rows rounded to two decimals stay within this of 1; logits and scores do not.
const SUM_TOLERANCE: f64 = 0.02;

/// Probabilities of the classes 0, 1, …, m − 1. It borrows its row or owns it.
///
/// A row is used as given, since renormalising would move values across bin edges; only draws
/// treat it as weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Categorical<'a> {
    probabilities: Cow<'a, [f64]>,
    /// Kept only where a probability has underflowed.
    logarithms: Option<Box<[f64]>>,
}

/// Sums of rounded numbers, and 1 − Σp, land a little outside \[0, 1\].
pub(super) fn in_unit_interval(p: f64) -> bool {
    (-1e-4..=1.0 + 1e-4).contains(&p)
}

fn widen<T: ToPrimitive>(values: &[T]) -> Result<Vec<f64>> {
    check_classes(values.len())?;
    Ok(values.iter().map(|value| value.to_f64().unwrap_or(f64::NAN)).collect())
}

fn check_classes(classes: usize) -> Result<usize> {
    check::count("the number of classes", classes, 2, limits::COLUMNS)
}

impl<'a> Categorical<'a> {
    /// From a slice or a vector of at least two probabilities that sum to 1 within 0.02.
    pub fn new(probabilities: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let mut probabilities = probabilities.into();
        check_classes(probabilities.len())?;
        let sum = simd::sum(&probabilities);
        #[expect(clippy::manual_range_contains, reason = "without branches the loop vectorises")]
        let inside = probabilities.iter().fold(true, |inside, &p| inside & (p >= 0.0) & (p <= 1.0));
        if (sum - 1.0).abs() <= SUM_TOLERANCE + 1e-12
            && (inside || probabilities.iter().all(|&p| in_unit_interval(p)))
        {
            if !inside {
                probabilities.to_mut().iter_mut().for_each(|p| *p = p.clamp(0.0, 1.0));
            }
            return Ok(Self { probabilities, logarithms: None });
        }
        probabilities.iter().try_for_each(|&p| check::finite("a probability", p).map(drop))?;
        let smallest = probabilities.iter().copied().fold(f64::INFINITY, f64::min);
        let largest = probabilities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let error = Error::from(ErrorKind::NotProbabilities { smallest, largest, sum });
        Err(error
            .with_hint("use `Categorical::from_logits` for logits, or `from_weights` to divide by the sum"))
    }

    /// As [`Categorical::new`], from another number type such as `f32`.
    pub fn from_slice<T: ToPrimitive>(probabilities: &[T]) -> Result<Self> {
        Self::new(widen(probabilities)?)
    }

    /// From non-negative weights, which are divided by their sum.
    pub fn from_weights<T: ToPrimitive>(weights: &[T]) -> Result<Self> {
        Ok(Self { probabilities: normalised(widen(weights)?)?.into(), logarithms: None })
    }

    /// The softmax of logits, of which some may be −∞. The logarithmic score is exact, even where
    /// a probability underflows.
    pub fn from_logits<T: ToPrimitive>(logits: &[T]) -> Result<Self> {
        Self::of_logits(widen(logits)?)
    }

    pub(crate) fn of_logits(mut shifted: Vec<f64>) -> Result<Self> {
        check_classes(shifted.len())?;
        let largest = simd::largest(&shifted);
        // Without branches the loop vectorises.
        let is_tame = |tame: bool, &logit: &f64| tame & (logit >= largest - 650.0);
        let is_tame = largest.abs() < 1e15
            && simd::vectorised(
                #[inline(always)]
                || shifted.iter().fold(true, is_tame),
            );
        if !is_tame {
            let mut possible = shifted.iter().filter(|&&logit| logit != f64::NEG_INFINITY);
            possible.try_for_each(|&logit| check::finite("a logit", logit).map(drop))?;
            check::finite("the largest logit", largest)?;
        }
        shifted.iter_mut().for_each(|logit| *logit -= largest);
        let mut logarithms =
            (!is_tame && shifted.iter().any(|&logit| logit < -650.0)).then(|| Box::<[f64]>::from(&*shifted));
        simd::exp_in_place(&mut shifted);
        let sum = simd::sum(&shifted);
        simd::vectorised(
            #[inline(always)]
            || shifted.iter_mut().for_each(|p| *p /= sum),
        );
        logarithms.iter_mut().flatten().for_each(|logit| *logit -= sum.ln());
        Ok(Self { probabilities: shifted.into(), logarithms })
    }

    /// Writes the logarithm of each probability.
    pub(crate) fn write_logs(&self, out: &mut [f64]) {
        if let Some(logarithms) = &self.logarithms {
            return out.copy_from_slice(logarithms);
        }
        out.copy_from_slice(&self.probabilities);
        if simd::vectorised(
            #[inline(always)]
            || out.iter().fold(true, |all, &p| all & (p >= f64::MIN_POSITIVE)),
        ) {
            simd::ln_in_place(out);
        } else {
            out.iter_mut().for_each(|p| *p = p.ln());
        }
    }

    /// The same probabilities. If any has underflowed, `logarithms` gives those of all.
    pub(crate) fn with_logarithms(self, logarithms: impl FnOnce() -> Vec<f64>) -> Self {
        let is_needed = self.probabilities.iter().any(|&p| p < VANISHING);
        Self { logarithms: is_needed.then(|| logarithms().into()), ..self }
    }

    /// From the sums of probabilities that a lens forms, which rounding may push past 0 or 1.
    pub(crate) fn clamped(mut probabilities: Vec<f64>) -> Self {
        probabilities.iter_mut().for_each(|p| *p = p.clamp(0.0, 1.0));
        Self { probabilities: probabilities.into(), logarithms: None }
    }
}

/// Non-negative weights divided by their sum.
pub(super) fn normalised(mut weights: Vec<f64>) -> Result<Vec<f64>> {
    weights.iter().try_for_each(|&weight| check::non_negative("a weight", weight).map(drop))?;
    let sum: f64 = weights.iter().sum();
    if sum == 0.0 {
        return Err(Error::invalid("the sum of the weights", 0.0, "positive"));
    }
    weights.iter_mut().for_each(|weight| *weight /= sum);
    Ok(weights)
}

impl PredictiveDistribution for Categorical<'_> {
    type Target = usize;

    fn sample(&self, rng: &mut Generator) -> usize {
        weighted_index(&self.probabilities, rng)
    }

    fn check(&self, &label: &usize) -> Result<()> {
        let classes = self.probabilities.len();
        if label < classes { Ok(()) } else { Err(ErrorKind::LabelOutOfRange { label, classes }.into()) }
    }

    fn dimension(&self) -> usize {
        self.probabilities.len()
    }

    fn finite_support(&self) -> Option<Vec<(Self::Target, f64)>> {
        Some(self.support(0.0))
    }
}

impl Embed for Categorical<'_> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        Cow::Borrowed(&self.probabilities)
    }
}

impl Classifier for Categorical<'_> {
    fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    fn class(target: &usize) -> usize {
        *target
    }

    fn log_probability(&self, class: usize) -> f64 {
        match (self.logarithms.as_ref().and_then(|logarithms| logarithms.get(class)), self.probability(class))
        {
            (Some(&exact), _) => exact,
            // Sparse rows are common, and the logarithm of 0 is slow.
            (None, 0.0) => f64::NEG_INFINITY,
            (None, p) => p.ln(),
        }
    }
}

impl Density for Categorical<'_> {
    fn log_density(&self, &label: &usize) -> f64 {
        self.log_probability(label)
    }
}

impl Discrete for Categorical<'_> {
    fn support(&self, _tail: f64) -> Vec<(usize, f64)> {
        self.probabilities.iter().copied().enumerate().collect()
    }
}
