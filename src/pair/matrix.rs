use nalgebra::{DMatrix, DVector};

use super::{PairKernel, check_each};
use crate::base::check;
use crate::family::Classifier;
use crate::gram::Points;
use crate::{Dataset, Error, Gram, Kernel, Result};

/// The matrix-valued kernel K(p, p′) = Σ κ_l(p, p′)·A_l for classification, with the SKCE term
/// (e_y − p)ᵀ·K(p, p′)·(e_y′ − p′) (Widmann, Lindsten and Zachariah 2019).
///
/// With universal κ_l it detects all miscalibration if Σ A_l is positive definite. To mix kernels
/// of different types, box them.
#[derive(Debug, Clone, PartialEq)]
pub struct MatrixValued<K> {
    /// Each κ with a root R of its matrix, A = RᵀR.
    parts: Vec<(K, DMatrix<f64>)>,
}

impl<K> MatrixValued<K> {
    /// κ·A, for a symmetric, positive semi-definite A with a row for each class.
    pub fn new(kernel: K, matrix: &DMatrix<f64>) -> Result<Self> {
        Self { parts: Vec::new() }.plus(kernel, matrix)
    }

    /// Adds another κ·A.
    pub fn plus(mut self, kernel: K, matrix: &DMatrix<f64>) -> Result<Self> {
        check::count("the number of rows of the matrix", matrix.nrows(), 2, crate::limits::DIMENSIONS)?;
        check::size("the number of columns of the matrix", matrix.ncols(), matrix.nrows())?;
        matrix.iter().try_for_each(|&entry| check::finite("an entry of the matrix", entry).map(drop))?;
        let (slack, eigen) = (1e-10 * matrix.amax(), matrix.clone().symmetric_eigen());
        if (matrix - matrix.transpose()).amax() > slack || eigen.eigenvalues.min() < -slack {
            return Err(Error::degenerate("the matrix is not symmetric and positive semi-definite"));
        }
        let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        self.parts.push((kernel, roots * eigen.eigenvectors.transpose()));
        Ok(self)
    }
}

/// R·(e_y − p) for each row.
fn turned<D: Classifier>(
    root: &DMatrix<f64>,
    kernel: &impl Kernel<D>,
    data: &Dataset<D>,
) -> Result<Vec<DVector<f64>>> {
    check_each(kernel, data.predictions())?;
    check::size("the number of rows of the matrix", root.ncols(), data.predictions()[0].classes())?;
    let residual =
        |p: &D, y| DVector::from_fn(root.ncols(), |c, _| f64::from(c == D::class(y)) - p.probability(c));
    Ok(data.iter().map(|(p, y)| root * residual(p, y)).collect())
}

impl<D: Classifier, K: Kernel<D>> PairKernel<D> for MatrixValued<K> {
    fn terms<'a>(&'a self, data: &Dataset<D>) -> Result<Gram<'a>>
    where
        D: 'a,
    {
        let part = |(kernel, root): &'a (K, DMatrix<f64>)| -> Result<Gram<'a>> {
            let residuals = Gram::features(Points::embedded(turned(root, kernel, data)?.into()), 1.0);
            Ok(kernel.gram(data.predictions().clone()).times(residuals))
        };
        self.parts[1..].iter().try_fold(part(&self.parts[0])?, |sum, next| Ok(sum.plus(part(next)?)))
    }

    fn witness(&self, data: &Dataset<D>, locations: &Dataset<D>) -> Result<Vec<f64>> {
        let mut values = vec![0.0; data.len() * locations.len()];
        for (kernel, root) in &self.parts {
            let rows = turned(root, kernel, data)?.into_iter().zip(data.predictions());
            for ((residual, p), values) in rows.zip(values.chunks_mut(locations.len())) {
                for (value, (q, t)) in values.iter_mut().zip(locations.iter()) {
                    *value += kernel.eval(q, p) * root.column(D::class(t)).dot(&residual);
                }
            }
        }
        Ok(values)
    }

    /// ‖e_y − p‖² ≤ 2, so H = 2·Σ sup|κ_l|·‖A_l‖.
    fn bound(&self) -> Option<f64> {
        let part = |(kernel, root): &(K, DMatrix<f64>)| {
            let largest_eigenvalue = root.row_iter().map(|row| row.norm_squared()).fold(0.0, f64::max);
            kernel.range().map(|(low, high)| 2.0 * high.max(-low) * largest_eigenvalue)
        };
        self.parts.iter().map(part).sum()
    }

    fn is_positive_definite(&self, data: &Dataset<D>) -> bool {
        self.parts.iter().all(|(kernel, _)| kernel.is_positive_definite(data.predictions()))
    }
}
