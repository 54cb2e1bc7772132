//! Weighted logistic regression with an offset, by damped Newton steps from 0.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::base::parallel;

/// One row, whose log odds are offset + x·coefficients.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case<const K: usize> {
    pub(crate) x: [f64; K],
    pub(crate) offset: f64,
    pub(crate) occurred: bool,
    pub(crate) weight: f64,
}

pub(crate) type Cases<'c, const K: usize> = &'c (dyn Fn(usize) -> Case<K> + Sync);

#[derive(Debug, Clone)]
pub(crate) struct Fit<const K: usize> {
    pub(crate) coefficients: [f64; K],
    /// The weighted sum of the log losses, and that at the start.
    pub(crate) loss: f64,
    pub(crate) first_loss: f64,
    /// Of the information. Directions that the rows say nothing of are left out.
    pub(crate) inverse: DMatrix<f64>,
    /// If not, the outcomes are separated, and the loss falls for ever.
    pub(crate) has_converged: bool,
}

pub(crate) fn logit(p: f64) -> f64 {
    p.ln() - (-p).ln_1p()
}

pub(crate) fn expit(odds: f64) -> f64 {
    let small = (-odds.abs()).exp();
    (if odds > 0.0 { 1.0 } else { small }) / (1.0 + small)
}

pub(crate) fn dot<const K: usize>(a: &[f64; K], b: &[f64; K]) -> f64 {
    (0..K).map(|k| a[k] * b[k]).sum()
}

impl<const K: usize> Case<K> {
    pub(crate) fn chance(&self, coefficients: &[f64; K]) -> f64 {
        expit(self.offset + dot(&self.x, coefficients))
    }
}

/// To twelve digits, for x from 0 to 1, in a third of the time of `ln_1p`.
fn log_of_one_plus(x: f64) -> f64 {
    if x < 1e-4 { x * (1.0 - x * (0.5 - x / 3.0)) } else { (1.0 + x).ln() }
}

/// The loss, minus its gradient, and the information.
fn at<const K: usize>(
    n: usize,
    cases: Cases<'_, K>,
    coefficients: &[f64; K],
) -> Result<(f64, DVector<f64>, DMatrix<f64>)> {
    let parts = parallel::chunks(n, 16_384, 40.0, &|rows| {
        let (mut loss, mut gradient, mut information) = (0.0, [0.0; K], [[0.0; K]; K]);
        for Case { x, offset, occurred, weight } in rows.map(cases) {
            let sign = if occurred { 1.0 } else { -1.0 };
            let margin = sign * (offset + dot(&x, coefficients));
            let small = (-margin.abs()).exp();
            let (missed, variance) =
                (if margin > 0.0 { small } else { 1.0 } / (1.0 + small), small / (1.0 + small).powi(2));
            loss += weight * ((-margin).max(0.0) + log_of_one_plus(small));
            for j in 0..K {
                gradient[j] += weight * sign * missed * x[j];
                (0..K).for_each(|k| information[j][k] += weight * variance.max(1e-100) * x[j] * x[k]);
            }
        }
        Ok((
            loss,
            DVector::from_row_slice(&gradient),
            DMatrix::from_row_slice(K, K, information.as_flattened()),
        ))
    })?;
    let zero = (0.0, DVector::zeros(K), DMatrix::zeros(K, K));
    Ok(parts.into_iter().fold(zero, |sum, part| (sum.0 + part.0, sum.1 + part.1, sum.2 + part.2)))
}

/// The generalised inverse, and the rank.
pub(crate) fn inverted(information: DMatrix<f64>) -> (DMatrix<f64>, usize) {
    let scales =
        information.diagonal().map(|value| if value.is_normal() { value.sqrt().recip() } else { 0.0 });
    let outer = &scales * scales.transpose();
    let eigen = information.component_mul(&outer).symmetric_eigen();
    let inverses = eigen.eigenvalues.map(|value| if value > 1e-13 { value.recip() } else { 0.0 });
    let inverse = &eigen.eigenvectors * DMatrix::from_diagonal(&inverses) * eigen.eigenvectors.transpose();
    (inverse.component_mul(&outer), inverses.iter().filter(|&&inverse| inverse > 0.0).count())
}

pub(crate) fn fit<const K: usize>(n: usize, cases: Cases<'_, K>) -> Result<Fit<K>> {
    let (loss, mut gradient, information) = at(n, cases, &[0.0; K])?;
    let ((inverse, mut rank), mut highest) = (inverted(information), 0);
    let mut fit = Fit { coefficients: [0.0; K], loss, first_loss: loss, inverse, has_converged: false };
    for _ in 0..80 {
        let (step, size) =
            (&fit.inverse * &gradient, fit.coefficients.iter().fold(1.0, |size, b| b.abs().max(size)));
        let gain = step.dot(&gradient);
        highest = rank.max(highest);
        if step.amax() < 1e-8 * size || gain < 1e-18 {
            fit.has_converged = step.amax() < 1e-5 * size && rank == highest;
            break;
        }
        let mut length = (2.0 * size / step.amax()).min(1.0);
        let information = loop {
            let moved = std::array::from_fn(|k| fit.coefficients[k] + length * step[k]);
            let (loss, slope, information) = at(n, cases, &moved)?;
            // So near the least loss, its rounding would hide the gain.
            if loss < fit.loss || gain < 1e-9 * fit.loss || length * step.amax() < 1e-9 {
                (fit.coefficients, fit.loss, gradient) = (moved, loss, slope);
                break information;
            }
            length /= 2.0;
        };
        (fit.inverse, rank) = inverted(information);
    }
    Ok(fit)
}

impl<const K: usize> Fit<K> {
    /// How far one row moves each coefficient, per unit of its weight and of its residual.
    pub(crate) fn leverage(&self, case: &Case<K>) -> [f64; K] {
        std::array::from_fn(|j| (0..K).map(|k| self.inverse[(j, k)] * case.x[k]).sum())
    }
}
