//! A lens from any function, with its prediction had by sampling.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::CalibrationLens;
use crate::marginal::Integrate;
use crate::{Embed, Generator, PredictiveDistribution, Result};

type Psi<'f, D, T> = Arc<dyn Fn(&<D as PredictiveDistribution>::Target, &D) -> T + Send + Sync + 'f>;

/// The lens of a closure ψ(y, p).
///
/// ```
/// use calibrant::{lens::FromFn, prelude::*};
///
/// let predictions = (0..100).map(|i| Normal::new(f64::from(i), 2.0).unwrap());
/// let data = Dataset::simulate(predictions, &mut Generator::new(1))?;
/// let absolute_error = data.through(FromFn::new(|y: &f64, p: &Normal| (y - p.mean()).abs()))?;
/// assert!(ExactTest::new().run(&absolute_error)?.p_value > 0.05);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Clone)]
pub struct FromFn<'f, D: PredictiveDistribution, T>(Psi<'f, D, T>);

impl<'f, D: PredictiveDistribution, T> FromFn<'f, D, T> {
    /// From ψ, which takes the outcome and then the prediction.
    pub fn new(psi: impl Fn(&D::Target, &D) -> T + Send + Sync + 'f) -> Self {
        Self(Arc::new(psi))
    }
}

/// The law of ψ(Z, p) for Z ~ p, which can be sampled but not written down.
///
/// It has the coordinates of p, and kernels on its outcomes are integrated by Monte Carlo.
#[derive(Clone)]
pub struct Pushforward<'f, D: PredictiveDistribution, T> {
    original: D,
    psi: Psi<'f, D, T>,
}

impl<D: PredictiveDistribution, T> Pushforward<'_, D, T> {
    /// The prediction p.
    pub fn original(&self) -> &D {
        &self.original
    }
}

impl<'f, D: PredictiveDistribution, T: Clone + Send + Sync> CalibrationLens<D> for FromFn<'f, D, T> {
    type Induced = Pushforward<'f, D, T>;

    fn prediction(&self, p: &D) -> Result<Self::Induced> {
        Ok(Pushforward { original: p.clone(), psi: Arc::clone(&self.0) })
    }

    fn target(&self, p: &D, y: &D::Target, _: &mut Generator) -> Result<T> {
        Ok(self.0(y, p))
    }
}

impl<D: PredictiveDistribution, T: Clone + Send + Sync> PredictiveDistribution for Pushforward<'_, D, T> {
    type Target = T;

    fn sample(&self, rng: &mut Generator) -> T {
        (self.psi)(&self.original.sample(rng), &self.original)
    }
}

impl<D: PredictiveDistribution + Embed, T> Embed for Pushforward<'_, D, T> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.original.coordinates()
    }
}

impl<D: PredictiveDistribution, T: Clone + Send + Sync> Integrate for Pushforward<'_, D, T> {}

impl<D: PredictiveDistribution, T> fmt::Debug for FromFn<'_, D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromFn").finish_non_exhaustive()
    }
}

impl<D: PredictiveDistribution + fmt::Debug, T> fmt::Debug for Pushforward<'_, D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pushforward").field("original", &self.original).finish_non_exhaustive()
    }
}
