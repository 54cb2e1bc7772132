//! A lens from any function. Its prediction is exact where the outcomes can be listed, and else had by sampling.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::CalibrationLens;
use crate::base::random::Purpose;
use crate::family::{Bernoulli, Categorical, Discrete};
use crate::marginal::Integrate;
use crate::{Dataset, Embed, Error, Generator, PredictiveDistribution, Result};

/// The draws behind a prediction's coordinates, which put its mean within a tenth of its standard deviation.
const DRAWS: usize = 128;

type Psi<'f, D, T> = Arc<dyn Fn(&<D as PredictiveDistribution>::Target, &D) -> T + Send + Sync + 'f>;

/// The lens of a closure ψ(y, p).
///
/// ```
/// use calibrant::{Report, lens::FromFn, prelude::*};
///
/// let predictions = (0..100).map(|i| Normal::new(f64::from(i), 2.0).unwrap());
/// let data = Dataset::simulate(predictions, &mut Generator::new(1))?;
/// let absolute_error = data.through(FromFn::new(|y: &f64, p: &Normal| (y - p.mean()).abs()))?;
/// assert!(!Report::new(&absolute_error)?.is_rejected());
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

/// Q, the law of ψ(Z, p) for Z ~ p. Tests and estimators see Q alone, and nothing else of p.
///
/// If p has a [finite support](PredictiveDistribution::finite_support), Q is exact. Where ψ then gives events or
/// classes, the report and the exact test take it as a classifier, and so do [`Dataset::events`] and
/// `Dataset::classes`.
///
/// Its coordinates are the means, then the standard deviations, then the third central moments over the variances.
/// Without a finite support they come from 128 draws that no other row shares, so their law depends on Q alone.
/// Estimators and redraws take fresh draws.
#[derive(Clone)]
pub struct Pushforward<'f, D: PredictiveDistribution, T> {
    original: D,
    psi: Psi<'f, D, T>,
    /// Of the draws behind the coordinates.
    seed: u64,
    coordinates: OnceLock<Vec<f64>>,
}

impl<D: PredictiveDistribution, T> Pushforward<'_, D, T> {
    /// The prediction p. A kernel that reads it asks more than the lens does.
    pub fn original(&self) -> &D {
        &self.original
    }

    fn mapped(&self, atoms: Vec<(D::Target, f64)>) -> Vec<(T, f64)> {
        atoms.into_iter().map(|(y, chance)| ((self.psi)(&y, &self.original), chance)).collect()
    }
}

impl<'f, D: PredictiveDistribution, T: Clone + Send + Sync> CalibrationLens<D> for FromFn<'f, D, T> {
    type Induced = Pushforward<'f, D, T>;

    fn prediction(&self, p: &D) -> Result<Self::Induced> {
        self.prediction_seeded(p, 0)
    }

    fn prediction_seeded(&self, p: &D, seed: u64) -> Result<Self::Induced> {
        Ok(Pushforward { original: p.clone(), psi: Arc::clone(&self.0), seed, coordinates: OnceLock::new() })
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

    fn finite_support(&self) -> Option<Vec<(T, f64)>> {
        Some(self.mapped(self.original.finite_support()?))
    }
}

impl<D: Discrete, T: Clone + Send + Sync> Discrete for Pushforward<'_, D, T> {
    fn support(&self, tail: f64) -> Vec<(T, f64)> {
        self.mapped(self.original.support(tail))
    }
}

/// The coordinates of a law with these values and chances.
fn moments<T: Embed>(atoms: &[(T, f64)]) -> Vec<f64> {
    let points: Vec<_> =
        atoms.iter().filter(|atom| atom.1 > 0.0).map(|(z, chance)| (z.coordinates(), chance)).collect();
    let total: f64 = points.iter().map(|point| point.1).sum();
    let of_coordinate = |k: usize| {
        let moment = |centre: f64, power: i32| {
            let terms =
                points.iter().map(|(z, chance)| *chance * (z.get(k).unwrap_or(&0.0) - centre).powi(power));
            terms.sum::<f64>() / total
        };
        // About one of the values, so that a constant has no variance from rounding.
        let first = points[0].0[k];
        let mean = first + moment(first, 1);
        let variance = moment(mean, 2);
        [mean, variance.sqrt(), if variance > 0.0 { moment(mean, 3) / variance } else { 0.0 }]
    };
    let each: Vec<[f64; 3]> =
        (0..points.first().map_or(0, |point| point.0.len())).map(of_coordinate).collect();
    (0..3).flat_map(|order| each.iter().map(move |moments| moments[order])).collect()
}

impl<D: PredictiveDistribution, T: Embed + Clone> Embed for Pushforward<'_, D, T> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        let drawn = || {
            let mut rng = Generator::keyed(self.seed, Purpose::Lens, 0);
            (0..DRAWS).map(|_| (self.sample(&mut rng), 1.0)).collect()
        };
        self.coordinates.get_or_init(|| moments(&self.finite_support().unwrap_or_else(drawn))).into()
    }
}

impl<D: PredictiveDistribution, T: Clone + Send + Sync> Integrate for Pushforward<'_, D, T> {}

impl<D: PredictiveDistribution, T: Embed + Clone> Dataset<Pushforward<'_, D, T>> {
    /// Each row's exact chances up to the highest class that it reaches, and its outcome. Nothing, unless all values
    /// are classes.
    fn listed(&self) -> Option<Vec<(Vec<f64>, usize)>> {
        let most = self.predictions()[0].original.dimension().max(2) as f64;
        let class = |z: &T| match *z.coordinates() {
            [value] if (0.0..most).contains(&value) && value.fract() == 0.0 => Some(value as usize),
            _ => None,
        };
        let of_row = |(q, z): (&Pushforward<'_, D, T>, &T)| {
            let outcome = class(z)?;
            let mut chances = vec![0.0; (outcome + 1).max(2)];
            for (value, chance) in q.finite_support()? {
                let class = class(&value)?;
                chances.resize(chances.len().max(class + 1), 0.0);
                chances[class] += chance;
            }
            Some((chances, outcome))
        };
        self.iter().map(of_row).collect()
    }

    /// The number of classes, if the lens gives classes whose chances are known.
    pub(crate) fn class_count(&self) -> Option<usize> {
        self.listed()?.iter().map(|(chances, _)| chances.len()).max()
    }

    /// These rows as a classifier, for estimators that need one. The predictions must have a finite support, and ψ
    /// must give whole numbers from 0: no more different ones than the predictions have classes, or else two.
    pub fn classes<'a>(&self) -> Result<Dataset<Categorical<'a>>> {
        let rows = self.listed().ok_or_else(|| {
            Error::unsupported("the lens gives no classes with known chances")
                .with_hint("it must give whole numbers from 0, of predictions that have a finite support")
        })?;
        let count = rows.iter().map(|(chances, _)| chances.len()).max().unwrap_or(0);
        let padded = |(mut chances, outcome): (Vec<f64>, usize)| {
            chances.resize(count, 0.0);
            (Categorical::clamped(chances), outcome)
        };
        let (predictions, outcomes): (Vec<_>, Vec<_>) = rows.into_iter().map(padded).unzip();
        Ok(Dataset::new(predictions, outcomes)?.under(self.design()))
    }

    /// As `classes`, where ψ gives `bool`, or 0 and 1.
    pub fn events(&self) -> Result<Dataset<Bernoulli>> {
        let classes = self.classes()?;
        crate::base::check::size(
            "the number of values of the lens",
            classes.predictions()[0].dimension(),
            2,
        )?;
        classes.through(super::OneVsRest::new(1))
    }
}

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
