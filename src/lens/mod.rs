//! Calibration lenses: one aspect of a prediction, as a prediction of its own.
//!
//! A lens ψ turns the outcome into ψ(y, p) and the prediction into the law of ψ(Z, p), Z ~ p
//! (Vaicenavicius et al. 2019). [`Dataset::through`] applies it, and every estimator, test and
//! diagram takes the result. A calibrated model is calibrated through every lens; passing under
//! one lens says nothing about the rest.
//!
//! | Lens | Takes | Gives |
//! |---|---|---|
//! | [`Confidence`], [`OneVsRest`] | classes | Bernoulli |
//! | [`TopK`], [`Groups`] | classes | categorical |
//! | [`Interval`], [`Quantile`] | the real line | Bernoulli |
//! | [`Partition`] | the real line | categorical |
//! | [`Pit`] | the real line | uniform |
//! | [`Rank`] | ensembles | uniform |
//! | [`Projection`] | vectors | the same family on the line |
//! | [`Compose`] | what its first lens takes | what its second gives |
//! | [`FromFn`] | anything | a [`Pushforward`] |

mod classes;
mod closure;
mod line;
mod projection;

pub(crate) use classes::against_the_rest;
pub use classes::{Confidence, Groups, OneVsRest, TopK};
pub use closure::{FromFn, Pushforward};
pub use line::{Interval, Partition, Pit, Quantile, Rank};
pub use projection::Projection;

use crate::base::parallel;
use crate::base::random::{Purpose, digest};
use crate::{Dataset, Generator, PredictiveDistribution, Result};

/// The outcome type of a lens's induced prediction.
type Induced<L, D> = <<L as CalibrationLens<D>>::Induced as PredictiveDistribution>::Target;

/// A map ψ(y, p) of outcomes, with the prediction that it induces.
///
/// The two methods must agree: if y is drawn from p, `target(p, y)` must have the law
/// `prediction(p)`. [`FromFn`] guarantees that.
#[diagnostic::on_unimplemented(
    message = "the lens `{Self}` does not apply to predictions of `{D}`",
    note = "the table in `calibrant::lens` lists what each lens takes; `FromFn` takes any family"
)]
pub trait CalibrationLens<D: PredictiveDistribution>: Send + Sync {
    /// The family of the induced predictions.
    type Induced: PredictiveDistribution;

    /// The law of ψ(Z, p) for Z ~ p, or an error if the lens does not fit this prediction.
    fn prediction(&self, prediction: &D) -> Result<Self::Induced>;

    /// The same for a lens that describes the law by random draws. [`Dataset::through`] gives each row a `seed` of its
    /// own, since draws from shared random numbers would show p, and not just that law.
    fn prediction_seeded(&self, prediction: &D, _seed: u64) -> Result<Self::Induced> {
        self.prediction(prediction)
    }

    /// ψ(y, p), for a prediction that [`prediction`](Self::prediction) accepted. A randomised lens
    /// draws from `rng`.
    fn target(&self, prediction: &D, target: &D::Target, rng: &mut Generator) -> Result<Induced<Self, D>>;

    /// For a randomised lens: any number that changes with the row, such as F(y). The lens's noise
    /// is keyed by these as well as by the seed. Otherwise every data set would get the same noise,
    /// which decides the verdict where most outcomes tie.
    fn noise_key(&self, _prediction: &D, _target: &D::Target) -> Option<f64> {
        None
    }
}

impl<D: PredictiveDistribution, L: CalibrationLens<D>> CalibrationLens<D> for &L {
    type Induced = L::Induced;

    fn prediction(&self, prediction: &D) -> Result<L::Induced> {
        (**self).prediction(prediction)
    }

    fn prediction_seeded(&self, prediction: &D, seed: u64) -> Result<L::Induced> {
        (**self).prediction_seeded(prediction, seed)
    }

    fn target(&self, prediction: &D, target: &D::Target, rng: &mut Generator) -> Result<Induced<L, D>> {
        (**self).target(prediction, target, rng)
    }

    fn noise_key(&self, prediction: &D, target: &D::Target) -> Option<f64> {
        (**self).noise_key(prediction, target)
    }
}

/// One lens after another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Compose<A, B>(A, B);

impl<A, B> Compose<A, B> {
    /// Applies `first`, then `second` to its result.
    pub fn new(first: A, second: B) -> Self {
        Self(first, second)
    }
}

impl<D: PredictiveDistribution, A: CalibrationLens<D>, B: CalibrationLens<A::Induced>> CalibrationLens<D>
    for Compose<A, B>
{
    type Induced = B::Induced;

    fn prediction(&self, prediction: &D) -> Result<B::Induced> {
        self.1.prediction(&self.0.prediction(prediction)?)
    }

    fn prediction_seeded(&self, prediction: &D, seed: u64) -> Result<B::Induced> {
        self.1.prediction_seeded(&self.0.prediction(prediction)?, seed)
    }

    fn target(&self, prediction: &D, target: &D::Target, rng: &mut Generator) -> Result<Induced<Self, D>> {
        self.1.target(&self.0.prediction(prediction)?, &self.0.target(prediction, target, rng)?, rng)
    }

    fn noise_key(&self, prediction: &D, target: &D::Target) -> Option<f64> {
        self.0.noise_key(prediction, target).or_else(|| {
            let seen = self.0.target(prediction, target, &mut Generator::new(0)).ok()?;
            self.1.noise_key(&self.0.prediction(prediction).ok()?, &seen)
        })
    }
}

impl<D: PredictiveDistribution> Dataset<D> {
    /// These rows as seen through a lens. A randomised lens gets the seed 0.
    pub fn through<L: CalibrationLens<D>>(&self, lens: L) -> Result<Dataset<L::Induced>> {
        self.through_seeded(lens, 0)
    }

    /// As [`Dataset::through`], with a seed for a randomised lens such as [`Pit`] on counts. Its
    /// noise depends on the seed and on [the data](CalibrationLens::noise_key).
    pub fn through_seeded<L: CalibrationLens<D>>(&self, lens: L, seed: u64) -> Result<Dataset<L::Induced>> {
        let predictions = parallel::rows(self.len(), 100.0, |row| {
            lens.prediction_seeded(&self.predictions()[row], digest(seed, &[self.stream(row) as f64]))
        })?;
        let is_randomised = lens.noise_key(&self.predictions()[0], &self.targets()[0]).is_some();
        let seed = match is_randomised {
            true => digest(seed, &self.map(100.0, |p, y| Ok(lens.noise_key(p, y).unwrap_or(0.0)))?),
            false => seed,
        };
        let targets = self.map_random(seed, Purpose::Lens, |p, y, rng| lens.target(p, y, rng))?;
        Ok(Dataset::new(predictions, targets)?.under(self.design()))
    }
}
