//! The ability of a model that can be neither sampled nor normalised.

use crate::Result;
use crate::base::check;

/// A prediction on ℝ^d that knows ∇ log p, which the papers call its score.
///
/// The gradient does not depend on the normalising constant, so energy models and approximate
/// posteriors have it. It is all that [`KccsdTest`](crate::hypothesis::KccsdTest) needs: the type
/// need not be a [`PredictiveDistribution`](super::PredictiveDistribution).
///
/// The density must be positive and continuous on all of ℝ^d, and smooth but for kinks. Give a bounded outcome, and its density,
/// on a scale without bounds, such as the logarithm.
///
/// ```
/// use calibrant::family::LogDensityGradient;
///
/// /// p(y) ∝ exp(−(y − centre)⁴/4).
/// struct Quartic { centre: f64 }
///
/// impl LogDensityGradient for Quartic {
///     fn log_density_gradient(&self, y: &[f64]) -> calibrant::Result<Vec<f64>> {
///         Ok(vec![(self.centre - y[0]).powi(3)])
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no gradient of its log density",
    note = "implement `LogDensityGradient` for it, or use `ExactTest` if it can be sampled"
)]
pub trait LogDensityGradient: Send + Sync {
    /// ∇ log p(y), the gradient in y and not in the parameters: one number for each of `y`.
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>>;
}

/// The one coordinate of a point on the line.
pub(super) fn on_line(y: &[f64]) -> Result<f64> {
    check::size("the dimension of the outcome", y.len(), 1).map(|()| y[0])
}
