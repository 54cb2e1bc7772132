//! Families that hold their own repairs.

use super::{Density, Univariate};
use crate::Result;

/// A family that holds a + b·Z whenever it holds Z.
pub trait LocationScale: Univariate {
    /// The distribution of `offset` + `factor`·Z, for a positive factor.
    fn affine(&self, offset: f64, factor: f64) -> Result<Self>;

    /// The loss that a fit minimises: that of the prediction `factor`·Z at the outcome `factor`·y. The
    /// default is the CRPS.
    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        factor * self.crps(y)
    }
}

/// [`LocationScale::scaled_loss`] by the log loss.
pub(super) fn scaled_log_loss(p: &impl Density<Target = f64>, y: f64, factor: f64) -> f64 {
    factor.ln() - p.log_density(&y)
}

/// A family of counts or amounts whose mean can be multiplied.
pub trait ScalableMean: Univariate + Density {
    /// The prediction with a positive `factor` times this mean.
    fn with_mean_times(&self, factor: f64) -> Result<Self>;
}
