//! Closed forms of normal predictions (Widmann, Lindsten and Zachariah 2021).

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{DMatrix, DVector};

use super::ClosedForm;
use super::closed_form::entry_by_entry;
use crate::family::{MvNormal, Normal};
use crate::gram::smoothing;
use crate::kernel::{Exponential, Gaussian};
use crate::numeric::special::scaled_erfc;
use crate::{Dataset, Gram};

/// E exp(−X²/2ℓ²) for a normal X.
fn smooth(mean: f64, sd: f64, length_scale: f64) -> f64 {
    let width = length_scale.hypot(sd);
    length_scale / width * (-0.5 * (mean / width).powi(2)).exp()
}

impl ClosedForm<Gaussian> for Normal {
    fn expect(&self, kernel: &Gaussian, y: &f64) -> f64 {
        smooth(self.mean() - y, self.sd(), kernel.length_scale_along(0))
    }

    fn expect_pair(&self, kernel: &Gaussian, other: &Self) -> f64 {
        smooth(self.mean() - other.mean(), self.sd().hypot(other.sd()), kernel.length_scale_along(0))
    }

    fn gram<'a>(kernel: Gaussian, data: Dataset<Self>) -> Gram<'a> {
        let (p, y) = (&**data.predictions(), &**data.targets());
        smoothing::residuals(data.len(), &[kernel.length_scale_along(0)], &|i, _| {
            [y[i], p[i].mean(), p[i].sd()]
        })
    }
}

/// E exp(−|X|/ℓ) for a normal X: the sum over both signs s of e^(σ²/2 − sμ)·Φ(sμ/σ − σ), in units
/// of ℓ. Where that product would be ∞·0 it goes through the scaled complementary error function.
fn kinked(mean: f64, sd: f64, length_scale: f64) -> f64 {
    let (mean, sd) = (mean / length_scale, sd / length_scale);
    if sd < 1e-150 {
        return (-mean.abs()).exp();
    }
    let side = |mean: f64| {
        let x = (sd - mean / sd) * FRAC_1_SQRT_2;
        if x > 0.0 {
            (-0.5 * (mean / sd).powi(2)).exp() * scaled_erfc(x)
        } else {
            (0.5 * sd * sd - mean).exp() * libm::erfc(x)
        }
    };
    0.5 * (side(mean) + side(-mean))
}

impl ClosedForm<Exponential> for Normal {
    fn expect(&self, kernel: &Exponential, y: &f64) -> f64 {
        kinked(self.mean() - y, self.sd(), kernel.length_scale_along(0))
    }

    fn expect_pair(&self, kernel: &Exponential, other: &Self) -> f64 {
        kinked(self.mean() - other.mean(), self.sd().hypot(other.sd()), kernel.length_scale_along(0))
    }
}

/// det(I + S)^−½·exp(−½·vᵀ(I + S)⁻¹v), with v = a − b and S the covariance, in units of ℓ.
fn smooth_vector(a: &[f64], b: &[f64], covariance: DMatrix<f64>, kernel: &Gaussian) -> f64 {
    let (d, scale) = (a.len(), |k: usize| kernel.length_scale_along(k));
    let widened =
        DMatrix::from_fn(d, d, |i, j| covariance[(i, j)] / (scale(i) * scale(j)) + f64::from(i == j));
    let mut gap = DVector::from_fn(d, |k, _| (a[k] - b[k]) / scale(k));
    widened.cholesky().map_or(f64::NAN, |cholesky| {
        cholesky.l_dirty().solve_lower_triangular_mut(&mut gap);
        (-0.5 * (gap.norm_squared() + cholesky.ln_determinant())).exp()
    })
}

impl ClosedForm<Gaussian> for MvNormal {
    fn expect(&self, kernel: &Gaussian, y: &Vec<f64>) -> f64 {
        match self.diagonal_sd() {
            Some(sd) => (0..sd.len())
                .map(|k| smooth(self.mean()[k] - y[k], sd[k], kernel.length_scale_along(k)))
                .product(),
            None => smooth_vector(self.mean(), y, self.covariance(), kernel),
        }
    }

    fn expect_pair(&self, kernel: &Gaussian, other: &Self) -> f64 {
        smooth_vector(self.mean(), other.mean(), self.covariance() + other.covariance(), kernel)
    }

    fn gram<'a>(kernel: Gaussian, data: Dataset<Self>) -> Gram<'a> {
        let (p, y) = (&**data.predictions(), &**data.targets());
        let d = y[0].len();
        let Some(sd) = p.iter().map(MvNormal::diagonal_sd).collect::<Option<Vec<_>>>() else {
            return entry_by_entry(kernel, data).costing(1000.0 + 5.0 * (d as f64).powi(3));
        };
        let scales: Vec<f64> = (0..d).map(|k| kernel.length_scale_along(k)).collect();
        smoothing::residuals(p.len(), &scales, &|i, k| [y[i][k], p[i].mean()[k], sd[i][k]])
    }
}
