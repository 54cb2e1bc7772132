//! Maps of counts: a factor for their means, and more scatter.

use super::{Fit, Recalibrator, check_possible, mean_loss};
use crate::family::{Density, NegativeBinomial, ScalableMean, Univariate};
use crate::numeric::minimise::along_line;
use crate::{Dataset, Error, Result};

/// How often a factor and a size are fitted in turn.
const ROUNDS: usize = 2;

fn mean(p: &impl Univariate) -> f64 {
    p.mean_and_sd().map_or_else(|| p.location(), |(mean, _)| mean)
}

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

/// Makes counts a negative binomial, with a factor on their mean and one size for all rows. The fit minimises the log loss.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overdispersion;

impl Overdispersion {
    /// The recalibrator.
    pub fn new() -> Self {
        Self
    }
}

impl<D: Univariate> Recalibrator<D> for Overdispersion {
    type Map = Fit;
    type Output = NegativeBinomial;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        let means = data.map(10.0, |p, _| Ok(mean(p)))?;
        let counts = data.targets();
        check_possible(
            means
                .iter()
                .zip(counts.iter())
                .map(|(&mean, &count)| if mean > 0.0 || count == 0.0 { 0.0 } else { f64::INFINITY }),
        )?;
        let n = data.len();
        let design = data.design();
        let loss = |[factor, size]: [f64; 2]| {
            let of_row = |row: usize| {
                NegativeBinomial::new(factor.exp() * means[row], size.exp())
                    .map(|p| -p.log_density(&counts[row]))
            };
            mean_loss(design, n, &|row| Ok(of_row(row).unwrap_or(f64::INFINITY)))
        };
        let ratio = design.mean(n, |row| counts[row]) / design.mean(n, |row| means[row]);
        let excess = design.mean(n, |row| (counts[row] - ratio * means[row]).powi(2) - counts[row]);
        let size = design.mean(n, |row| (ratio * means[row]).powi(2)) / excess;
        let endless =
            || Error::degenerate("no finite size is best, since the counts scatter no more than a Poisson's");
        let mut logs = (ratio.is_normal() && size.is_normal() && size > 0.0)
            .then(|| [ratio.ln(), size.ln()])
            .ok_or_else(endless)?;
        // The two are all but orthogonal, so each hardly moves the other.
        for _ in 0..ROUNDS {
            logs[1] = along_line(&|size| loss([logs[0], size]), logs[1], 15.0)?.ok_or_else(endless)?;
            logs[0] = along_line(&|factor| loss([factor, logs[1]]), logs[0], 15.0)?.ok_or_else(endless)?;
        }
        Ok(Fit::new(["factor", "size"].into_iter().zip(logs.map(f64::exp)), loss(logs)?))
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<NegativeBinomial> {
        let [factor, size] = fit.values()?;
        NegativeBinomial::new(factor * mean(prediction), size)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
