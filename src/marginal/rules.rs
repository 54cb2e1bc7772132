//! The three numerical marginalisers.

use std::cmp::Ordering;

use super::atoms::{Atoms, Discretise, Points};
use super::{Marginaliser, Residuals};
use crate::base::monitor::{interrupt, interrupt_at};
use crate::base::random::Purpose;
use crate::base::{check, limits};
use crate::family::{Discrete, Univariate};
use crate::{Dataset, Generator, Kernel, PredictiveDistribution, Result};

type Order<T> = Option<fn(&T, &T) -> Option<Ordering>>;

fn residuals<'a, D: PredictiveDistribution + 'a, R: Discretise<D>>(
    rule: &R,
    kernel: &'a dyn Kernel<D::Target>,
    data: &Dataset<D>,
    order: Order<D::Target>,
) -> Result<Residuals<'a, D::Target>> {
    Ok(Atoms::new(rule, data, &|_, a, b| kernel.eval(a, b))?.into_residuals(R::METHOD, kernel, order))
}

/// Sums over the prediction's support, leaving out a tail of probability at most 10⁻¹⁵.
///
/// Each SKCE term is then off by at most 4·tail·sup|k|, which estimates report as their
/// integration error. Equal outcomes are merged across rows, so a pair of rows costs one inner
/// product. The outcomes' `PartialOrd` must be a total order on the support.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summation {
    tail: f64,
}

impl Default for Summation {
    fn default() -> Self {
        Self { tail: 1e-15 }
    }
}

impl Summation {
    /// With the default tail.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the probability that each row may leave out, from 0 to 0.1.
    #[must_use]
    pub fn tail(self, tail: f64) -> Self {
        Self { tail }
    }
}

impl<D: Discrete> Discretise<D> for Summation {
    const METHOD: &'static str = "summation";

    fn discretise(
        &self,
        _: u64,
        p: &D,
        y: &D::Target,
        k: &dyn Fn(&D::Target, &D::Target) -> f64,
    ) -> Result<Points<D::Target>> {
        let tail = check::within("the tail", self.tail, 0.0, 0.1)?;
        Ok(Points { points: p.support(tail), diagonal: None, error: Some(4.0 * tail * k(y, y).abs()) })
    }
}

impl<D: Discrete<Target: PartialOrd>, K: Kernel<D::Target>> Marginaliser<D, K> for Summation {
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a,
    {
        residuals(self, kernel, data, Some(PartialOrd::partial_cmp))
    }
}

/// Integrates on the prediction's [`nodes`](Univariate::nodes), doubling them for each row until
/// the row's own SKCE term changes by less than 10⁻⁸, or there are 257.
///
/// The largest last change is reported as the integration error. It overstates the error for a
/// smooth kernel, where the rule converges exponentially. A kernel with a kink, such as the
/// exponential, converges as 1/nodes², to about 10⁻⁴.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quadrature {
    max_nodes: usize,
}

impl Default for Quadrature {
    fn default() -> Self {
        Self { max_nodes: 257 }
    }
}

impl Quadrature {
    /// With the default limit on nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most nodes per row, from 33 to 10,000.
    #[must_use]
    pub fn max_nodes(self, max_nodes: usize) -> Self {
        Self { max_nodes }
    }
}

impl<D: Univariate> Discretise<D> for Quadrature {
    const METHOD: &'static str = "quadrature";

    fn discretise(&self, _: u64, p: &D, y: &f64, k: &dyn Fn(&f64, &f64) -> f64) -> Result<Points<f64>> {
        let most = check::count("the number of nodes", self.max_nodes, 33, 10_000)?;
        let expectations = |nodes: &[(f64, f64)]| {
            let with =
                |t: &f64, nodes: &[(f64, f64)]| nodes.iter().map(|(z, weight)| weight * k(z, t)).sum::<f64>();
            let pairs = nodes
                .iter()
                .enumerate()
                .inspect(|_| interrupt())
                .map(|(a, (z, weight))| weight * (2.0 * with(z, &nodes[..a]) + weight * k(z, z)));
            (with(y, nodes), pairs.sum::<f64>())
        };
        let (mut count, mut coarse) = (17, expectations(&p.nodes(17)));
        loop {
            count = 2 * count - 1;
            let points = p.nodes(count);
            let fine = expectations(&points);
            let change = 2.0 * (fine.0 - coarse.0).abs() + (fine.1 - coarse.1).abs();
            if change <= 1e-8 * k(y, y).abs() || 2 * count - 1 > most {
                // The nodes leave out 10⁻¹⁰ of the mass, which no refinement shows.
                return Ok(Points { points, diagonal: None, error: Some(change + 4e-10 * k(y, y).abs()) });
            }
            coarse = fine;
        }
    }
}

impl<D: Univariate, K: Kernel<f64>> Marginaliser<D, K> for Quadrature {
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, f64>>
    where
        D: 'a,
    {
        residuals(self, kernel, data, None)
    }
}

/// Averages over draws from each prediction: 8 by default, with seed 0.
///
/// Every row has draws of its own, and a row's term with itself leaves out pairs of a draw with
/// itself. So each SKCE term is unbiased for any number of draws, though the "biased" estimate can
/// then be negative. M draws multiply the variance under calibration by about (1 + 1/M)², and a
/// pair of rows costs up to (M + 1)² kernel values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MonteCarlo {
    samples: usize,
    seed: u64,
}

impl Default for MonteCarlo {
    fn default() -> Self {
        Self { samples: 8, seed: 0 }
    }
}

impl MonteCarlo {
    /// With the default draws and seed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of draws per row, at least 1.
    #[must_use]
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Refuses more draws than can be held for so many rows at once.
    pub(crate) fn check_draws(&self, rows: usize) -> Result<()> {
        let total = check::draws(self.samples)?.saturating_mul(rows);
        check::at_most("the number of draws over all rows", total, limits::ATOMS)
            .map(drop)
            .map_err(|error| error.with_hint("take fewer draws for each row"))
    }

    /// It does not name the family, so it is compiled once for each type of outcome.
    fn draw<T>(
        &self,
        stream: u64,
        sample: &dyn Fn(&mut Generator) -> T,
        y: &T,
        k: &dyn Fn(&T, &T) -> f64,
    ) -> Result<Points<T>> {
        let mut rng = Generator::keyed(self.seed, Purpose::MonteCarlo, stream);
        let m = check::draws(self.samples)?.max(2);
        let draws: Vec<T> = (0..m).inspect(|_| interrupt()).map(|_| sample(&mut rng)).collect();
        // Each draw is paired with its next few, which is unbiased and keeps the cost linear.
        let lags = (m / 2).min(16);
        let pairs =
            (0..m).inspect(|&a| interrupt_at(a)).flat_map(|a| (1..=lags).map(move |lag| (a, (a + lag) % m)));
        let between = pairs.map(|(a, b)| k(&draws[a], &draws[b])).sum::<f64>() / (m * lags) as f64;
        let with_outcome = draws.iter().map(|z| k(z, y)).sum::<f64>() / m as f64;
        let points = draws.into_iter().take(self.samples).map(|z| (z, 1.0 / self.samples as f64)).collect();
        Ok(Points { points, diagonal: Some(k(y, y) - 2.0 * with_outcome + between), error: None })
    }
}

impl<D: PredictiveDistribution> Discretise<D> for MonteCarlo {
    const METHOD: &'static str = super::SAMPLED;

    fn check_rows(&self, rows: usize) -> Result<()> {
        self.check_draws(rows)
    }

    fn discretise(
        &self,
        stream: u64,
        p: &D,
        y: &D::Target,
        k: &dyn Fn(&D::Target, &D::Target) -> f64,
    ) -> Result<Points<D::Target>> {
        self.draw(stream, &|rng| p.sample(rng), y, k)
    }
}

impl<D: PredictiveDistribution, K: Kernel<D::Target>> Marginaliser<D, K> for MonteCarlo {
    fn residuals<'a>(&self, kernel: &'a K, data: &Dataset<D>) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a,
    {
        residuals(self, kernel, data, None)
    }
}
