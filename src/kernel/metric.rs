//! Distances between predictions or outcomes.

use std::sync::Arc;

use crate::base::check;
use crate::base::embed::differences;
use crate::family::{Classifier, Univariate};
use crate::gram::{Norm, Points};
use crate::{Column, Embed, Gram, Result};

/// What is known about a metric d, which decides the kernels that are positive definite on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Geometry {
    /// d(a, b) = ‖φ(a) − φ(b)‖ in a Hilbert space. Every radial kernel is positive definite.
    Hilbertian,
    /// √d is Hilbertian, as for total variation: exp(−λ·d^ν) is positive definite for ν ≤ 1.
    NegativeType,
    /// No radial kernel is known to be positive definite.
    Unknown,
}

/// A distance, on which [`Radial`](super::Radial) kernels are built.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot measure distances between values of `{X}`",
    note = "implement `Embed` for `{X}`, or put the kernel on an embedding: `.on(Embedding::new(|x| ..))`"
)]
pub trait Metric<X: Send + Sync>: Send + Sync {
    /// d(a, b).
    fn distance(&self, a: &X, b: &X) -> f64;

    /// The matrix d(xᵢ, xⱼ). Override it to prepare the points once.
    fn distances<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        Gram::from_fn(xs.len(), move |i, j| self.distance(&xs[i], &xs[j]))
    }

    /// Refuses a point that this metric cannot measure.
    fn check(&self, _x: &X) -> Result<()> {
        Ok(())
    }

    /// What theory says about this metric on points like these.
    fn geometry(&self, _xs: &[X]) -> Geometry {
        Geometry::Unknown
    }

    /// Lets built-in families find their closed forms.
    #[doc(hidden)]
    fn as_euclidean(&self) -> Option<&Euclidean> {
        None
    }
}

impl<X: Send + Sync, M: Metric<X> + ?Sized> Metric<X> for Box<M> {
    fn distance(&self, a: &X, b: &X) -> f64 {
        (**self).distance(a, b)
    }

    fn distances<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        (**self).distances(xs)
    }

    fn check(&self, x: &X) -> Result<()> {
        (**self).check(x)
    }

    fn geometry(&self, xs: &[X]) -> Geometry {
        (**self).geometry(xs)
    }

    fn as_euclidean(&self) -> Option<&Euclidean> {
        (**self).as_euclidean()
    }
}

/// The Euclidean distance between [coordinates](Embed), each divided by its own scale if given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Euclidean {
    scales: Option<Arc<[f64]>>,
    /// Whether coordinates may be left off the end, as zeros.
    padded: bool,
}

impl Euclidean {
    /// The plain distance.
    pub fn new() -> Self {
        Self::default()
    }

    /// With coordinate k divided by `scales[k]`, each above 0.
    pub fn per_dimension(scales: &[f64]) -> Result<Self> {
        let scales =
            scales.iter().map(|&scale| check::positive("a length scale", scale)).collect::<Result<_>>()?;
        Ok(Self { scales: Some(scales), padded: false })
    }

    pub(crate) fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    pub(crate) fn between_points(&self, a: &[f64], b: &[f64]) -> f64 {
        match (a, b, &self.scales) {
            ([a], [b], None) => (a - b).abs(),
            (_, _, None) => differences(a, b).map(|gap| gap * gap).sum::<f64>().sqrt(),
            _ => differences(a, b)
                .enumerate()
                .map(|(k, gap)| (gap / self.scale(k)).powi(2))
                .sum::<f64>()
                .sqrt(),
        }
    }

    /// Subtracting before dividing keeps a large common offset from costing digits.
    fn scaled(&self, point: &[f64], origin: &[f64]) -> Vec<f64> {
        differences(point, origin).enumerate().map(|(k, gap)| gap / self.scale(k)).collect()
    }

    pub(crate) fn scale(&self, k: usize) -> f64 {
        self.scales.as_ref().and_then(|scales| scales.get(k)).copied().unwrap_or(1.0)
    }
}

impl<X: Embed> Metric<X> for Euclidean {
    fn distance(&self, a: &X, b: &X) -> f64 {
        self.between_points(&a.coordinates(), &b.coordinates())
    }

    fn distances<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        let Some(origin) = xs.first().filter(|_| self.scales.is_some()).map(Embed::coordinates) else {
            return Gram::distances(Points::embedded(xs), Norm::Euclidean);
        };
        embedded(&xs, |x| self.scaled(&x.coordinates(), &origin))
    }

    fn check(&self, x: &X) -> Result<()> {
        let Some(scales) = &self.scales else { return Ok(()) };
        let dimension = x.coordinates().len();
        if self.padded && dimension <= scales.len() {
            return Ok(());
        }
        check::size("the number of length scales", scales.len(), dimension)
    }

    fn geometry(&self, _xs: &[X]) -> Geometry {
        Geometry::Hilbertian
    }

    fn as_euclidean(&self) -> Option<&Euclidean> {
        Some(self)
    }
}

/// ‖φ(a) − φ(b)‖ for your own map φ into ℝ^d, which returns a number, an array or a vector.
///
/// It is Hilbertian whatever φ is. If φ is one-to-one, no miscalibration hides from the kernel.
#[derive(Debug, Clone, Copy)]
pub struct Embedding<F>(F);

impl<F> Embedding<F> {
    /// The metric of the embedding `phi`.
    pub fn new<X, E: Embed>(phi: F) -> Self
    where
        F: Fn(&X) -> E,
    {
        Self(phi)
    }
}

impl<X: Send + Sync, E: Embed, F: Fn(&X) -> E + Send + Sync> Metric<X> for Embedding<F> {
    fn distance(&self, a: &X, b: &X) -> f64 {
        Euclidean::new().distance(&self.0(a), &self.0(b))
    }

    fn distances<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        embedded(&xs, |x| self.0(x).coordinates().into_owned())
    }

    fn check(&self, x: &X) -> Result<()> {
        self.0(x)
            .coordinates()
            .iter()
            .try_for_each(|&value| check::finite("a coordinate of the embedding", value).map(drop))
    }

    fn geometry(&self, _xs: &[X]) -> Geometry {
        Geometry::Hilbertian
    }
}

/// The Euclidean distances between φ(xᵢ).
pub(super) fn embedded<'a, X, R: AsRef<[f64]>>(xs: &[X], phi: impl Fn(&X) -> R) -> Gram<'a> {
    Gram::distances(Points::collect(xs.iter().map(phi)), Norm::Euclidean)
}

/// The Euclidean distance between the pairs ([`location`](Univariate::location),
/// [`spread`](Univariate::spread)). It is in the outcome's units, and is W₂ for normal predictions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LocationSpread;

impl<D: Univariate> Metric<D> for LocationSpread {
    fn distance(&self, a: &D, b: &D) -> f64 {
        (a.location() - b.location()).hypot(a.spread() - b.spread())
    }

    fn distances<'a>(&'a self, xs: Column<D>) -> Gram<'a>
    where
        D: 'a,
    {
        embedded(&xs, |p| [p.location(), p.spread()])
    }

    fn geometry(&self, _xs: &[D]) -> Geometry {
        Geometry::Hilbertian
    }
}

/// ½·Σ|p − q| over the classes, which is |p − q| for Bernoulli predictions.
///
/// Beyond two classes it is not Hilbertian: use it with the exponential kernel, not the Gaussian.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TotalVariation;

impl<D: Classifier> Metric<D> for TotalVariation {
    fn distance(&self, a: &D, b: &D) -> f64 {
        let sum: f64 = differences(a.probabilities(), b.probabilities()).map(f64::abs).sum();
        if a.probabilities().len() == 1 { sum } else { sum / 2.0 }
    }

    fn distances<'a>(&'a self, xs: Column<D>) -> Gram<'a>
    where
        D: 'a,
    {
        if xs.first().is_some_and(|p| p.probabilities().len() == 1) {
            return Gram::distances(
                Points::on_line(xs.iter().map(|p| p.probability(1)).collect()),
                Norm::Euclidean,
            );
        }
        Gram::distances(Points::lent(xs, D::probabilities), Norm::TotalVariation)
    }

    fn geometry(&self, xs: &[D]) -> Geometry {
        if xs.iter().all(|p| p.classes() == 2) { Geometry::Hilbertian } else { Geometry::NegativeType }
    }
}
