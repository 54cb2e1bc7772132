use std::f64::consts::{PI, SQRT_2};

use nalgebra::DVector;

use super::Score;
use crate::base::monitor::interrupt;
use crate::family::{Ensemble, Mixture, MvNormal, Univariate};
use crate::numeric::simd::squared_distance;

/// The energy score E‖Z − y‖ − ½·E‖Z − Z′‖ (Gneiting and Raftery 2007). On the line it is the CRPS.
///
/// For multivariate normals it is a one-dimensional integral, computed to about nine digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Energy;

const NAME: &str = "energy score";

impl<D: Univariate> Score<D> for Energy {
    fn loss(&self, p: &D, y: &f64) -> f64 {
        p.crps(*y)
    }

    fn name(&self) -> String {
        NAME.into()
    }
}

impl Score<Ensemble<Vec<f64>>> for Energy {
    fn loss(&self, p: &Ensemble<Vec<f64>>, y: &Vec<f64>) -> f64 {
        let to_first = |to: &[f64], count: usize| -> f64 {
            interrupt();
            p.shares().take(count).map(|(z, weight)| weight * squared_distance(z, to).sqrt()).sum()
        };
        let between: f64 = p.shares().enumerate().map(|(k, (z, weight))| weight * to_first(z, k)).sum();
        to_first(y, usize::MAX) - between
    }

    fn name(&self) -> String {
        NAME.into()
    }
}

/// E‖X‖ for independent normal coordinates, from ‖x‖ = π^−½·∫₀^∞ (1 − exp(−t²‖x‖²))/t² dt.
fn mean_norm(means: &[f64], variances: &[f64]) -> f64 {
    let square: f64 = means.iter().zip(variances).map(|(mean, variance)| mean * mean + variance).sum();
    // 1 − E exp(−t²‖X‖²), with X scaled to mean square 1 so that the integrand turns near t = 1.
    let complement = |t: f64| {
        interrupt();
        let rate = t * t / square;
        let term = |(mean, variance): (&f64, &f64)| {
            0.5 * (2.0 * rate * variance).ln_1p() + rate * mean * mean / (1.0 + 2.0 * rate * variance)
        };
        -(-means.iter().zip(variances).map(term).sum::<f64>()).exp_m1()
    };
    let near = quadrature::integrate(|t| complement(t) / (t * t), 0.0, 1.0, 1e-12).integral;
    let far = quadrature::integrate(|s| complement(1.0 / s), 0.0, 1.0, 1e-12).integral;
    (square / PI).sqrt() * (near + far)
}

/// E‖X‖ for X with mean a − b and the summed covariance of `parts`.
fn mean_distance(a: &[f64], b: &[f64], parts: &[&MvNormal]) -> f64 {
    let gap = DVector::from_fn(a.len(), |k, _| a[k] - b[k]);
    if let Some(sds) = parts.iter().map(|part| part.diagonal_sd()).collect::<Option<Vec<_>>>() {
        let variances: Vec<f64> = (0..a.len()).map(|k| sds.iter().map(|sd| sd[k] * sd[k]).sum()).collect();
        return mean_norm(gap.as_slice(), &variances);
    }
    let eigen =
        parts[1..].iter().fold(parts[0].covariance(), |sum, part| sum + part.covariance()).symmetric_eigen();
    mean_norm(eigen.eigenvectors.tr_mul(&gap).as_slice(), eigen.eigenvalues.abs().as_slice())
}

impl Score<MvNormal> for Energy {
    fn loss(&self, p: &MvNormal, y: &Vec<f64>) -> f64 {
        mean_distance(p.mean(), y, &[p]) - mean_distance(y, y, &[p]) / SQRT_2
    }

    fn name(&self) -> String {
        NAME.into()
    }
}

impl Score<Mixture<MvNormal>> for Energy {
    fn loss(&self, p: &Mixture<MvNormal>, y: &Vec<f64>) -> f64 {
        p.average(|a| {
            mean_distance(a.mean(), y, &[a]) - 0.5 * p.average(|b| mean_distance(a.mean(), b.mean(), &[a, b]))
        })
    }

    fn name(&self) -> String {
        NAME.into()
    }
}
