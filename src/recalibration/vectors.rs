//! Shifts and linear maps of predictions of vectors.

use nalgebra::{DMatrix, DVector};

use super::{Fit, Recalibrator};
use crate::base::{check, limits};
use crate::family::{Ensemble, MvNormal};
use crate::{Dataset, Design, Error, PredictiveDistribution, Result};

/// Gives the errors the mean and the covariance that they had. Its parameters are a shift b, and then a lower triangular
/// matrix A, row after row.
///
/// A normal with the mean μ and the Cholesky factor L gets μ + Lb and LA. An ensemble's mean moves by b, and its members'
/// deviations from that are multiplied by A.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorMap {
    /// A is diagonal, and only those numbers are listed.
    CoordinateScale,
    /// A is full, and so also mends how the coordinates go together.
    Covariance,
}

impl VectorMap {
    pub(crate) const ALL: [(&'static str, Self); 2] =
        [("coordinate-scale", Self::CoordinateScale), ("covariance", Self::Covariance)];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// The places in A that it fills.
    fn places(self, dimension: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..dimension)
            .flat_map(move |j| (if self == Self::Covariance { 0 } else { j }..=j).map(move |k| (j, k)))
    }

    pub(crate) fn names(self, dimension: usize) -> impl Iterator<Item = String> {
        let name = |(j, k): (usize, usize)| {
            if j == k { format!("scale {}", j + 1) } else { format!("A {} {}", j + 1, k + 1) }
        };
        (1..=dimension).map(|k| format!("shift {k}")).chain(self.places(dimension).map(name))
    }

    /// The Cholesky factor of the mean of each row's sum of products. A row gives its vectors one after another.
    fn factor(self, design: &Design, rows: &[Vec<f64>], dimension: usize) -> Result<DMatrix<f64>> {
        let mut sums = DMatrix::<f64>::zeros(dimension, dimension);
        for (row, vectors) in rows.iter().enumerate() {
            crate::base::monitor::interrupt();
            let weight = design.weight(row) / rows.len() as f64;
            for x in vectors.chunks(dimension) {
                self.places(dimension).for_each(|(j, k)| sums[(j, k)] += weight * x[j] * x[k]);
            }
        }
        let variances = sums.diagonal();
        let factor = sums.cholesky().map(|cholesky| cholesky.unpack());
        // Rounding leaves a singular matrix about this much of a variance.
        factor.filter(|factor| (0..dimension).all(|k| factor[(k, k)].powi(2) > 1e-10 * variances[k])).ok_or_else(|| {
            Error::degenerate("no finite map is best, since the errors or the members do not scatter in every direction")
        })
    }

    /// From each row's error. `claimed` is the Cholesky factor of what their covariance should be.
    fn of_errors(self, design: &Design, mut errors: Vec<Vec<f64>>, claimed: &DMatrix<f64>) -> Result<Fit> {
        let dimension = claimed.nrows();
        let shift: Vec<f64> =
            (0..dimension).map(|k| design.mean(errors.len(), |row| errors[row][k])).collect();
        errors.iter_mut().for_each(|error| error.iter_mut().zip(&shift).for_each(|(x, mean)| *x -= mean));
        let found = self.factor(design, &errors, dimension)?;
        let matrix = claimed.tr_solve_lower_triangular(&found.transpose()).unwrap_or(found).transpose();
        let values = shift.into_iter().chain(self.places(dimension).map(|place| matrix[place]));
        Ok(Fit::new(self.names(dimension).zip(values), f64::NAN))
    }

    fn check_size(self, dimension: usize) -> Result<usize> {
        check::at_most(
            "the number of the map's parameters",
            dimension + self.places(dimension).count(),
            limits::PARAMETERS,
        )
    }

    /// Moves the members of one row, which come one after another. One with a missing number stays as it is.
    pub(crate) fn move_members(self, fit: &Fit, members: &mut [f64], dimension: usize) -> Result<()> {
        let (shift, matrix) = fit.exactly(self.check_size(dimension)?)?.split_at(dimension);
        let mut present: Vec<&mut [f64]> =
            members.chunks_mut(dimension).filter(|member| !member.iter().any(|x| x.is_nan())).collect();
        let mean = mean(present.iter().map(|member| &**member), dimension);
        for member in &mut present {
            let given = member.to_vec();
            (0..dimension).for_each(|k| member[k] = mean[k] + shift[k].value);
            self.places(dimension)
                .zip(matrix)
                .for_each(|((j, k), a)| member[j] += a.value * (given[k] - mean[k]));
        }
        Ok(())
    }
}

fn mean<'m>(members: impl ExactSizeIterator<Item = &'m [f64]>, dimension: usize) -> Vec<f64> {
    let count = members.len() as f64;
    let mut mean = vec![0.0; dimension];
    members.for_each(|member| mean.iter_mut().zip(member).for_each(|(mean, x)| *mean += x / count));
    mean
}

impl Recalibrator<MvNormal> for VectorMap {
    type Map = Fit;
    type Output = MvNormal;

    fn fit(&self, data: &Dataset<MvNormal>) -> Result<Fit> {
        let dimension = data.predictions()[0].dimension();
        self.check_size(dimension)?;
        let errors = data.map(100.0, |p, y| Ok(p.whiten(y)))?;
        self.of_errors(data.design(), errors, &DMatrix::identity(dimension, dimension))
    }

    fn apply(&self, fit: &Fit, prediction: &MvNormal) -> Result<MvNormal> {
        let dimension = prediction.dimension();
        let values: Vec<f64> =
            fit.exactly(self.check_size(dimension)?)?.iter().map(|each| each.value).collect();
        let (shift, entries) = values.split_at(dimension);
        if let (Self::CoordinateScale, Some(sd)) = (self, prediction.diagonal_sd()) {
            let mean: Vec<f64> = (0..dimension).map(|k| prediction.mean()[k] + sd[k] * shift[k]).collect();
            return MvNormal::diagonal(
                &mean,
                &(0..dimension).map(|k| sd[k] * entries[k]).collect::<Vec<_>>(),
            );
        }
        let mut matrix = DMatrix::zeros(dimension, dimension);
        self.places(dimension).zip(entries).for_each(|(place, &entry)| matrix[place] = entry);
        let factor = prediction.factor();
        let mean =
            DVector::from_column_slice(prediction.mean()) + &factor * DVector::from_column_slice(shift);
        let factor = factor * matrix;
        MvNormal::full(mean.as_slice(), &(&factor * factor.transpose()))
    }

    fn honours_weights(&self) -> bool {
        true
    }
}

impl Recalibrator<Ensemble<Vec<f64>>> for VectorMap {
    type Map = Fit;
    type Output = Ensemble<Vec<f64>>;

    fn fit(&self, data: &Dataset<Ensemble<Vec<f64>>>) -> Result<Fit> {
        let dimension = data.predictions()[0].dimension();
        self.check_size(dimension)?;
        let rows = data.map(1000.0, |p, y| {
            let mean = mean(p.members().iter().map(Vec::as_slice), dimension);
            // The mean of M members errs by 1 + 1/M times their variance.
            let count = p.members().len() as f64;
            let unit = ((1.0 + count.recip()) / (count - 1.0).max(1.0)).sqrt();
            let less = |x: &Vec<f64>| x.iter().zip(&mean).map(|(x, mean)| x - mean).collect::<Vec<f64>>();
            Ok((less(y), p.members().iter().flat_map(less).map(|x| unit * x).collect()))
        })?;
        let (errors, deviations): (Vec<Vec<f64>>, Vec<Vec<f64>>) = rows.into_iter().unzip();
        self.of_errors(data.design(), errors, &self.factor(data.design(), &deviations, dimension)?)
    }

    fn apply(&self, fit: &Fit, prediction: &Ensemble<Vec<f64>>) -> Result<Ensemble<Vec<f64>>> {
        let given = prediction.members();
        let mut moved = given.concat();
        let dimension = prediction.dimension();
        self.move_members(fit, &mut moved, dimension)?;
        // By their places, so that weights and the thinning of a chain stay.
        prediction.mapped(|member| {
            let place = given.partition_point(|other| other < member);
            Ok(moved[place * dimension..][..dimension].to_vec())
        })
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
