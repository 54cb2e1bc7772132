//! Ways to integrate out Z ~ P_X.
//!
//! Kernel methods need each row's residual rᵢ = k(yᵢ, ·) − E k(Zᵢ, ·). A [`Marginaliser`] forms it:
//!
//! | Marginaliser | The family implements | Error |
//! |---|---|---|
//! | [`Analytic`] | [`ClosedForm`] for the kernel | rounding |
//! | [`Summation`] | [`Discrete`](crate::family::Discrete) | bounded by the tail left out |
//! | [`Quadrature`] | [`Univariate`](crate::family::Univariate) | estimated |
//! | [`MonteCarlo`] | nothing more | random, without bias |
//! | [`Automatic`] | [`Integrate`] | that of the first of these that applies |
//!
//! Choose one with [`TensorProduct::integrate`](crate::pair::TensorProduct::integrate).

mod atoms;
mod automatic;
mod closed_form;
mod gaussian;
mod laplace;
mod rules;

use std::fmt;

pub(crate) use atoms::{Atoms, Discretise};
pub use automatic::{Automatic, ClosedForms, Integrate};
pub use closed_form::{Analytic, ClosedForm};
pub use rules::{MonteCarlo, Quadrature, Summation};

use crate::{Dataset, Gram, PredictiveDistribution, Result};

const CLOSED_FORM: &str = "closed form";
const SAMPLED: &str = "Monte Carlo";

/// A way to integrate Z ~ p out of the kernel `K` on outcomes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot integrate the kernel `{K}` over predictions of `{D}`",
    note = "any family can use `.integrate(MonteCarlo::new())`"
)]
pub trait Marginaliser<D: PredictiveDistribution, K>: Send + Sync {
    /// The residuals of these rows.
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a;

    /// What a result should say about a choice that the user did not make.
    #[doc(hidden)]
    fn caveat(&self, _kernel: &K, _data: &Dataset<D>) -> Option<String> {
        None
    }
}

impl<D: PredictiveDistribution, K, M: Marginaliser<D, K> + ?Sized> Marginaliser<D, K> for Box<M> {
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a,
    {
        (**self).residuals(kernel, data)
    }
}

type Evaluate<'a, T> = Box<dyn Fn(usize, &T) -> f64 + 'a>;

/// The functions rᵢ = k(yᵢ, ·) − E k(Zᵢ, ·) on outcomes of type `T`.
pub struct Residuals<'a, T> {
    method: &'static str,
    gram: Box<dyn FnOnce() -> Gram<'a> + 'a>,
    at: Evaluate<'a, T>,
}

impl<'a, T> Residuals<'a, T> {
    /// For a marginaliser of your own. `gram` builds the matrix ⟨rᵢ, rⱼ⟩, which the SKCE needs;
    /// `at(i, t)` is rᵢ(t), which the UCME needs. `method` names the method in output.
    pub fn new(
        method: &'static str,
        gram: impl FnOnce() -> Gram<'a> + 'a,
        at: impl Fn(usize, &T) -> f64 + 'a,
    ) -> Self {
        Self { method, gram: Box::new(gram), at: Box::new(at) }
    }

    /// The name of the method that formed them.
    pub fn method(&self) -> &'static str {
        self.method
    }

    pub(crate) fn is_sampled(&self) -> bool {
        self.method == SAMPLED
    }

    pub(crate) fn is_closed_form(&self) -> bool {
        self.method == CLOSED_FORM
    }

    /// r_row(t).
    ///
    /// # Panics
    /// If there is no such row.
    pub fn at(&self, row: usize, t: &T) -> f64 {
        (self.at)(row, t)
    }

    /// The matrix ⟨rᵢ, rⱼ⟩ = k(yᵢ, yⱼ) − E k(Zᵢ, yⱼ) − E k(yᵢ, Zⱼ) + E k(Zᵢ, Zⱼ).
    pub fn into_gram(self) -> Gram<'a> {
        (self.gram)()
    }
}

impl<T> fmt::Debug for Residuals<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Residuals").field("method", &self.method).finish_non_exhaustive()
    }
}
