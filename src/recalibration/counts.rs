//! A factor for the means of counts.

use super::{Fit, Recalibrator, check_possible, mean_loss};
use crate::family::ScalableMean;
use crate::numeric::minimise::along_line;
use crate::{Dataset, Error, Result};

/// Multiplies each mean by the factor that minimises the log loss. A negative binomial keeps its size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeanFactor;

impl MeanFactor {
    /// The recalibrator.
    pub fn new() -> Self {
        Self
    }
}

impl<D: ScalableMean> Recalibrator<D> for MeanFactor {
    type Map = Fit;
    type Output = D;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        check_possible(data.iter().map(|(p, y)| p.log_density(y)))?;
        let n = data.len();
        let design = data.design();
        let (predictions, targets) = (data.predictions(), data.targets());
        let mean = |p: &D| p.mean_and_sd().map_or_else(|| p.location(), |(mean, _)| mean);
        let ratio = design.mean(n, |row| targets[row]) / design.mean(n, |row| mean(&predictions[row]));
        let loss = |log: f64| {
            mean_loss(design, n, &|row| {
                Ok(-predictions[row].with_mean_times(log.exp())?.log_density(&targets[row]))
            })
        };
        let found = if ratio.is_normal() { along_line(&loss, ratio.ln(), 20.0)? } else { None };
        let log =
            found.ok_or_else(|| Error::degenerate("no positive factor is best, since every count is 0"))?;
        Ok(Fit::new([("factor", log.exp())], loss(log)?))
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<D> {
        prediction.with_mean_times(fit.values::<1>()?[0])
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
