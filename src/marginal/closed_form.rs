//! Closed forms in general, and those of classes and mixtures.

use super::{Marginaliser, Residuals};
use crate::family::{Bernoulli, Categorical, Classifier, Mixture};
use crate::gram::Points;
use crate::kernel::White;
use crate::{Dataset, Gram, Kernel, PredictiveDistribution, Result};

/// The two expectations of the kernel `K` on outcomes, in closed form.
///
/// Built in: categorical with [`White`]; Bernoulli with any kernel; normal with the Gaussian and
/// the exponential; Laplace with the exponential; multivariate normal with the Gaussian; and
/// mixtures of any family that has one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no closed form for the kernel `{K}`",
    note = "implement `ClosedForm<{K}>` (`expect` and `expect_pair`), or integrate with `MonteCarlo`, `Quadrature` or `Summation`"
)]
pub trait ClosedForm<K: Kernel<Self::Target>>: PredictiveDistribution {
    /// A(p, y) = E k(Z, y), for Z drawn from this prediction.
    fn expect(&self, kernel: &K, y: &Self::Target) -> f64;

    /// C(p, p′) = E k(Z, Z′), for independent Z and Z′ from the two predictions.
    fn expect_pair(&self, kernel: &K, other: &Self) -> f64;

    /// The matrix k(yᵢ, yⱼ) − A(pᵢ, yⱼ) − A(pⱼ, yᵢ) + C(pᵢ, pⱼ). Override it only for speed.
    fn gram<'a>(kernel: K, data: Dataset<Self>) -> Gram<'a>
    where
        K: 'a,
        Self: 'a,
    {
        entry_by_entry(kernel, data)
    }
}

pub(super) fn entry_by_entry<'a, K: Kernel<D::Target> + 'a, D: ClosedForm<K> + 'a>(
    kernel: K,
    data: Dataset<D>,
) -> Gram<'a> {
    Gram::from_fn(data.len(), move |i, j| {
        let (p, y) = (data.predictions(), data.targets());
        (kernel.eval(&y[i], &y[j]) - p[i].expect(&kernel, &y[j]))
            - (p[j].expect(&kernel, &y[i]) - p[i].expect_pair(&kernel, &p[j]))
    })
    .costing(100.0)
}

/// Integrates by the family's [`ClosedForm`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Analytic;

impl Analytic {
    pub(crate) const METHOD: &'static str = super::CLOSED_FORM;

    pub(super) fn owning<'a, K, D>(kernel: K, data: &Dataset<D>) -> Residuals<'a, D::Target>
    where
        K: Kernel<D::Target> + Clone + 'a,
        D: ClosedForm<K> + 'a,
    {
        let (copy, rows, data) = (kernel.clone(), data.clone(), data.clone());
        let at = move |row: usize, t: &D::Target| {
            kernel.eval(&data.targets()[row], t) - data.predictions()[row].expect(&kernel, t)
        };
        Residuals::new(Self::METHOD, move || D::gram(copy, rows), at)
    }
}

impl<K: Kernel<D::Target> + Clone, D: ClosedForm<K>> Marginaliser<D, K> for Analytic {
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a,
    {
        Ok(Self::owning(kernel.clone(), data))
    }
}

impl ClosedForm<White> for Categorical<'_> {
    fn expect(&self, _: &White, y: &usize) -> f64 {
        self.probability(*y)
    }

    fn expect_pair(&self, _: &White, other: &Self) -> f64 {
        self.probabilities().iter().zip(other.probabilities()).map(|(p, q)| p * q).sum()
    }

    fn gram<'a>(_: White, data: Dataset<Self>) -> Gram<'a>
    where
        Self: 'a,
    {
        Gram::classes(Points::embedded(data.predictions().clone()), data.targets().clone())
    }
}

/// A binary residual is (y − p)·(k(true, ·) − k(false, ·)), so the matrix has rank one.
pub(super) fn binary_gram<'a>(kernel: &impl Kernel<bool>, data: &Dataset<Bernoulli>) -> Gram<'a> {
    let norm = kernel.eval(&true, &true) + kernel.eval(&false, &false) - 2.0 * kernel.eval(&true, &false);
    Gram::features(Points::on_line(data.iter().map(|(p, &y)| f64::from(y) - p.p()).collect()), norm)
}

impl<K: Kernel<bool>> ClosedForm<K> for Bernoulli {
    fn expect(&self, kernel: &K, y: &bool) -> f64 {
        self.p() * kernel.eval(&true, y) + (1.0 - self.p()) * kernel.eval(&false, y)
    }

    fn expect_pair(&self, kernel: &K, other: &Self) -> f64 {
        other.p() * self.expect(kernel, &true) + (1.0 - other.p()) * self.expect(kernel, &false)
    }

    fn gram<'a>(kernel: K, data: Dataset<Self>) -> Gram<'a>
    where
        K: 'a,
    {
        binary_gram(&kernel, &data)
    }
}

impl<D: PredictiveDistribution> Dataset<Mixture<D>> {
    /// A row for each component, with the weights that pool their residuals: since the weights
    /// sum to 1, a mixture's residual is the weighted sum of its components'.
    pub(super) fn components(&self) -> (Dataset<D>, std::sync::Arc<crate::gram::Weights>) {
        let (components, weights) = Mixture::flatten(self.predictions());
        let targets =
            self.iter().flat_map(|(p, y)| std::iter::repeat_n(y, p.weights().len()).cloned()).collect();
        // Room for every component keeps the streams of different slices apart.
        let first_stream = self.stream(0).wrapping_mul(crate::limits::COLUMNS as u64);
        (Dataset::unchecked(components, targets).with_first_stream(first_stream), weights)
    }
}

impl<K: Kernel<D::Target>, D: ClosedForm<K>> ClosedForm<K> for Mixture<D> {
    fn expect(&self, kernel: &K, y: &D::Target) -> f64 {
        self.average(|component| component.expect(kernel, y))
    }

    fn expect_pair(&self, kernel: &K, other: &Self) -> f64 {
        self.average(|a| other.average(|b| a.expect_pair(kernel, b)))
    }

    fn gram<'a>(kernel: K, data: Dataset<Self>) -> Gram<'a>
    where
        K: 'a,
        Self: 'a,
    {
        let (components, weights) = data.components();
        D::gram(kernel, components).pool(weights)
    }
}
