use std::borrow::Cow;
use std::sync::Arc;

use rand::RngExt;

use super::PredictiveDistribution;
use crate::base::check;
use crate::base::number::Short;
use crate::{Embed, Error, Generator, Result, limits};

/// A forecast of a few quantiles. It is no whole distribution, so it stays private, and only methods
/// that look at the given levels alone may take it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Quantiles {
    /// Rising, from 0 to 1. Subgroups may have their own.
    pub(crate) levels: Arc<[f64]>,
    /// They never fall, and can be infinite.
    pub(crate) values: Vec<f64>,
}

impl Quantiles {
    pub(crate) fn new(levels: &Arc<[f64]>, values: Vec<f64>) -> Result<Self> {
        if let Some(&value) =
            values.iter().find(|value| value.is_nan() || value.abs() > limits::MAGNITUDE && value.is_finite())
        {
            check::finite("a quantile", value)?;
        }
        if let Some(k) = (1..values.len()).find(|&k| values[k] < values[k - 1]) {
            let [low, high, first, second] =
                [levels[k - 1], levels[k], values[k - 1], values[k]].map(Short::precise);
            let error = Error::input(format!(
                "the quantiles cross: that of level {low} is {first}, but that of level {high} is {second}"
            ));
            return Err(error
                .with_hint("check that the levels follow the columns' order, or sort each row's quantiles"));
        }
        Ok(Self { levels: Arc::clone(levels), values })
    }

    /// A level as it was meant, though single precision may have held it.
    pub(crate) fn level(given: f64) -> Result<f64> {
        /// A few steps of single precision.
        const NOISE: f64 = 2e-7;
        check::within("a level", given, 0.0, 1.0)
            .map_err(|error| error.with_hint("levels are shares, such as 0.05 for 5%"))?;
        let [round, near] = [1e4, 1e6].map(|unit| (given * unit).round() / unit);
        let is_single = f64::from(given as f32) == given && (given * 65_536.0).fract() != 0.0;
        let level = match () {
            () if (round - given).abs() < NOISE => round,
            () if is_single => near,
            () => given,
        };
        Ok(if level > 0.0 && level < 1.0 { level } else { given + 0.0 })
    }

    pub(crate) fn is_unbounded(&self) -> bool {
        self.values[0].is_infinite() || self.values[self.values.len() - 1].is_infinite()
    }

    /// Whether it has no infinite bound, and neither of the levels 0 and 1.
    pub(crate) fn is_ordinary(&self) -> bool {
        !self.is_unbounded() && self.levels[0] > 0.0 && self.levels[self.levels.len() - 1] < 1.0
    }

    /// The quantiles cut the line into cells. These are the first and the last that hold `y`.
    pub(crate) fn cells(&self, y: f64) -> [usize; 2] {
        [self.values.partition_point(|&q| q < y), self.values.partition_point(|&q| q <= y)]
    }

    pub(crate) fn pinball(&self, y: f64) -> f64 {
        // An end of the range costs nothing while it holds the outcome, even at infinity: `max` passes over 0 × ∞.
        let loss = |(level, &q): (&f64, &f64)| ((level - f64::from(y < q)) * (y - q)).max(0.0);
        self.levels.iter().zip(&self.values).map(loss).sum::<f64>() / self.values.len() as f64
    }

    /// For symmetric levels: the dispersion, overprediction and underprediction, which add up to the
    /// weighted interval score (Bracher et al. 2021).
    pub(crate) fn interval_score(&self, y: f64) -> [f64; 3] {
        let (count, mut parts) = (self.values.len(), [0.0; 3]);
        for k in 0..count.div_ceil(2) {
            let (low, high) = (self.values[k], self.values[count - 1 - k]);
            let factor = if 2 * k + 1 == count { 1.0 } else { 2.0 } / count as f64;
            let terms = [(self.levels[k] * (high - low)).max(0.0), (low - y).max(0.0), (y - high).max(0.0)];
            parts.iter_mut().zip(terms).for_each(|(part, term)| *part += factor * term);
        }
        parts
    }

    pub(crate) fn position(&self, level: f64) -> Option<usize> {
        self.levels.iter().position(|given| (given - level).abs() < 1e-9)
    }
}

impl PredictiveDistribution for Quantiles {
    type Target = f64;

    /// Only the draw's cell means anything.
    fn sample(&self, rng: &mut Generator) -> f64 {
        let level: f64 = rng.random();
        match self.levels.partition_point(|&given| given < level) {
            0 => self.values[0].next_down(),
            cell => self.values[cell - 1].next_up(),
        }
    }

    fn check(&self, target: &f64) -> Result<()> {
        check::outcome(*target)
    }
}

impl Embed for Quantiles {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        Cow::Borrowed(&self.values)
    }
}
