//! The 2-Wasserstein distance of each family.

use super::metric::embedded;
use super::{Euclidean, Geometry, LocationSpread, Metric};
use crate::base::monitor::interrupt;
use crate::family::{
    Bernoulli, Beta, Binomial, Density, Discrete, Ensemble, Gamma, Laplace, LogNormal, MvNormal,
    NegativeBinomial, Normal, Poisson, StudentT, Uniform, Univariate, ZeroModified, at_normal_scores,
};
use crate::gram::{Norm, Points};
use crate::numeric::special::{normal_cdf, normal_density};
use crate::{Column, Error, Gram, Result};

/// The 2-Wasserstein distance W₂ between predictions.
///
/// | Family | W₂² | Hilbertian |
/// |---|---|---|
/// | Normal, Laplace, uniform | Δmean² + Δsd² | yes |
/// | Bernoulli | \|p − q\| | yes |
/// | Counts, scalar ensembles | ∫ (F⁻¹ − G⁻¹)², exactly | yes |
/// | Log-normal | the same, in closed form | yes |
/// | Gamma, beta | the same, on 129 quantiles | yes |
/// | Student t (ν > 2) | the same, on 130 nodes and the variance beyond them | yes |
/// | Multivariate normal, diagonal | ‖Δmean‖² + ‖Δsd‖² | yes |
/// | Multivariate normal, full | the Bures distance | **no** |
///
/// Kernels on the Bures distance are not positive definite. It is here to reproduce published
/// work; [`Euclidean`] on the same predictions is safe. For mixtures see
/// [`MixtureWasserstein`](super::MixtureWasserstein).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wasserstein;

/// Implements the metric for families on the line, given their distance and distance matrix.
macro_rules! on_the_line {
    ($($family:ty),+ => $distance:expr, $distances:expr, $check:expr) => {$(
        impl Metric<$family> for Wasserstein {
            fn distance(&self, a: &$family, b: &$family) -> f64 {
                $distance(a, b)
            }

            fn distances<'a>(&'a self, xs: Column<$family>) -> Gram<'a> where $family: 'a {
                $distances(xs)
            }

            fn check(&self, x: &$family) -> Result<()> {
                $check(x)
            }

            fn geometry(&self, _xs: &[$family]) -> Geometry {
                Geometry::Hilbertian
            }
        }
    )+};
}

on_the_line!(Normal, Laplace, Uniform => |a, b| LocationSpread.distance(a, b), |xs| LocationSpread.distances(xs), |_| Ok(()));
on_the_line!(LogNormal => between_log_normals, |xs: Column<_>| Gram::from_fn(xs.len(), move |i, j| between_log_normals(&xs[i], &xs[j])), |_| Ok(()));
on_the_line!(Gamma, Beta => |a, b| Euclidean::new().distance(&quantiles(a), &quantiles(b)), |xs: Column<_>| embedded(&xs, quantiles), |_| Ok(()));
on_the_line!(StudentT => |a, b| Euclidean::new().distance(&with_tails(a), &with_tails(b)), |xs: Column<_>| embedded(&xs, with_tails), has_variance);
on_the_line!(Poisson, NegativeBinomial, Binomial, Ensemble<f64> => by_steps, all_by_steps, |_| Ok(()));
on_the_line!(Bernoulli => between_coins, |xs: Column<_>| Gram::from_fn(xs.len(), move |i, j| between_coins(&xs[i], &xs[j])), |_| Ok(()));

impl<D: Univariate + Density + Discrete> Metric<ZeroModified<D>> for Wasserstein {
    fn distance(&self, a: &ZeroModified<D>, b: &ZeroModified<D>) -> f64 {
        by_steps(a, b)
    }

    fn distances<'a>(&'a self, xs: Column<ZeroModified<D>>) -> Gram<'a>
    where
        ZeroModified<D>: 'a,
    {
        all_by_steps(xs)
    }

    fn geometry(&self, _xs: &[ZeroModified<D>]) -> Geometry {
        Geometry::Hilbertian
    }
}

fn between_coins(a: &Bernoulli, b: &Bernoulli) -> f64 {
    (a.p() - b.p()).abs().sqrt()
}

/// E(X − Y)² for X and Y driven by one normal score, written so that nothing cancels.
fn between_log_normals(p: &LogNormal, q: &LogNormal) -> f64 {
    let [a, b] = [p, q].map(|p| (p.log_mean() + p.log_sd().powi(2)).exp());
    ((a - b).powi(2) - 2.0 * a * b * (-0.5 * (p.log_sd() - q.log_sd()).powi(2)).exp_m1()).sqrt()
}

/// The location, the weighted quantiles of one side, and the root of the variance beyond them,
/// which is most of it when ν is near 2.
fn with_tails(t: &StudentT) -> Vec<f64> {
    const STEP: f64 = 0.2;
    let scores = (0..65).map(|k| -STEP * (f64::from(k) + 0.5));
    let node = |z: f64| t.standard_quantile(normal_cdf(z)) * (2.0 * STEP * normal_density(z)).sqrt();
    let mut point: Vec<f64> = scores.map(node).collect();
    let beyond = t.df() / (t.df() - 2.0) - point.iter().map(|x| x * x).sum::<f64>();
    // Less than this is the quantiles' rounding, which the root would magnify.
    point.push((beyond - 1e-9).max(0.0).sqrt());
    point.into_iter().map(|x| t.scale() * x).chain([t.loc()]).collect()
}

fn has_variance(t: &StudentT) -> Result<()> {
    if t.df() > 2.0 {
        Ok(())
    } else {
        Err(Error::invalid("the number of degrees of freedom", t.df(), "above 2 for W₂ to be finite"))
    }
}

/// Quantiles, weighted so that their Euclidean distance is the L² distance of quantile functions.
fn weighted(nodes: &[(f64, f64)]) -> Vec<f64> {
    nodes.iter().map(|(node, weight)| node * weight.sqrt()).collect()
}

fn quantiles<D: Univariate>(p: &D) -> Vec<f64> {
    weighted(&at_normal_scores(p, 129))
}

/// Walks two sorted supports in step, matching their masses in order.
fn between_supports(a: &[(f64, f64)], b: &[(f64, f64)]) -> f64 {
    let (mut a, mut b) = (a.iter().copied(), b.iter().copied());
    let (mut ours, mut theirs, mut total) = (a.next(), b.next(), 0.0);
    while let (Some((x, p)), Some((y, q))) = (ours, theirs) {
        total += p.min(q) * (x - y).powi(2);
        ours = if p <= q { a.next() } else { Some((x, p - q)) };
        theirs = if q <= p { b.next() } else { Some((y, q - p)) };
    }
    total.sqrt()
}

fn by_steps<D: Univariate>(a: &D, b: &D) -> f64 {
    between_supports(&a.nodes(0), &b.nodes(0))
}

fn all_by_steps<'a, D: Univariate>(xs: Column<D>) -> Gram<'a> {
    let supports: Vec<_> = xs.iter().inspect(|_| interrupt()).map(|p| p.nodes(0)).collect();
    let masses = |row: usize| supports[row].iter().map(|node| node.1);
    if (1..xs.len()).all(|row| masses(row).eq(masses(0))) {
        return embedded(&supports, |nodes| weighted(nodes));
    }
    let cost = 6.0 * supports.iter().map(Vec::len).sum::<usize>() as f64 / xs.len() as f64;
    Gram::from_fn(xs.len(), move |i, j| between_supports(&supports[i], &supports[j])).costing(cost)
}

impl Metric<MvNormal> for Wasserstein {
    fn distance(&self, a: &MvNormal, b: &MvNormal) -> f64 {
        if a == b
            || (a.diagonal_sd().is_some() && b.diagonal_sd().is_some())
            || a.mean().len() != b.mean().len()
        {
            return Euclidean::new().distance(a, b);
        }
        // The Bures term is min ‖L − L′Q‖² over rotations Q. Unlike the formula with traces, this
        // is a sum of squares, so it cannot cancel or turn negative.
        let (ours, theirs) = (a.factor(), b.factor());
        let svd = (theirs.transpose() * &ours).svd_unordered(true, true);
        let bures =
            svd.u.zip(svd.v_t).map_or(f64::NAN, |(u, v_t)| (ours - theirs * (u * v_t)).norm_squared());
        (crate::numeric::simd::squared_distance(a.mean(), b.mean()) + bures).sqrt()
    }

    fn distances<'a>(&'a self, xs: Column<MvNormal>) -> Gram<'a>
    where
        MvNormal: 'a,
    {
        if self.geometry(&xs) == Geometry::Hilbertian {
            return Gram::distances(Points::embedded(xs), Norm::Euclidean);
        }
        let cost = 1000.0 + 30.0 * (xs[0].mean().len() as f64).powi(3);
        Gram::from_fn(xs.len(), move |i, j| self.distance(&xs[i], &xs[j])).costing(cost)
    }

    fn geometry(&self, xs: &[MvNormal]) -> Geometry {
        if xs.iter().all(|p| p.diagonal_sd().is_some()) { Geometry::Hilbertian } else { Geometry::Unknown }
    }
}
