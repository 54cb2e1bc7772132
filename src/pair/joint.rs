use super::{PairKernel, bound_from_range};
use crate::marginal::{Atoms, Discretise, MonteCarlo};
use crate::{Dataset, Gram, PredictiveDistribution, Result};

/// Any kernel on pairs, from a closure k(p, y, p′, y′), which must be positive definite.
///
/// Z is integrated out by [`MonteCarlo`] unless you choose
/// [`Summation`](crate::marginal::Summation) or [`Quadrature`](crate::marginal::Quadrature). It
/// calls the closure for every two points of every two rows, so prefer a tensor product where one
/// will do.
///
/// ```
/// use calibrant::{pair::Joint, prelude::*};
///
/// // Compares standardised errors, which no product of two kernels does.
/// let kernel = Joint::new(|p: &Normal, y: &f64, q: &Normal, z: &f64| {
///     (-((y - p.mean()) / p.sd() - (z - q.mean()) / q.sd()).powi(2)).exp()
/// });
/// let data = Dataset::from_results([Normal::new(0.0, 1.0), Normal::new(5.0, 2.0)], [3.0, 11.0])?;
/// assert!(Skce::new(kernel.integrate(Quadrature::new())).estimate(&data)? > 1.0);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Joint<F, M = MonteCarlo> {
    kernel: F,
    marginaliser: M,
    range: Option<(f64, f64)>,
}

impl<F> Joint<F> {
    /// From the kernel's formula.
    pub fn new(kernel: F) -> Self {
        Self { kernel, marginaliser: MonteCarlo::new(), range: None }
    }
}

impl<F, M> Joint<F, M> {
    /// Chooses how Z is integrated out.
    pub fn integrate<N>(self, marginaliser: N) -> Joint<F, N> {
        Joint { kernel: self.kernel, marginaliser, range: self.range }
    }

    /// States the kernel's least and greatest value, which distribution-free bounds need.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }
}

impl<D, F, M> PairKernel<D> for Joint<F, M>
where
    D: PredictiveDistribution,
    F: Fn(&D, &D::Target, &D, &D::Target) -> f64 + Send + Sync,
    M: Discretise<D>,
{
    fn terms<'a>(&'a self, data: &Dataset<D>) -> Result<Gram<'a>>
    where
        D: 'a,
    {
        let atoms = Atoms::new(&self.marginaliser, data, &|p, y, z| (self.kernel)(p, y, p, z))?;
        let (p, correct, cost) =
            (data.predictions().clone(), atoms.corrections(), 20.0 * atoms.per_row().powi(2));
        let term = move |i: usize, j: usize| {
            atoms.apply(i, |y| atoms.apply(j, |z| (self.kernel)(&p[i], y, &p[j], z)))
        };
        Ok(correct(Gram::from_fn(data.len(), term).costing(cost)))
    }

    fn witness(&self, data: &Dataset<D>, locations: &Dataset<D>) -> Result<Vec<f64>> {
        let atoms = &Atoms::new(&self.marginaliser, data, &|p, y, z| (self.kernel)(p, y, p, z))?;
        let row = |(i, p)| locations.iter().map(move |(q, t)| atoms.apply(i, |y| (self.kernel)(q, t, p, y)));
        Ok(data.predictions().iter().enumerate().flat_map(row).collect())
    }

    fn bound(&self) -> Option<f64> {
        self.range.map(bound_from_range)
    }
}
