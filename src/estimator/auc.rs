//! How well binary predictions rank the rows.

use super::regression::check_both;
use super::{Estimate, Estimator, Span};
use crate::family::Bernoulli;
use crate::numeric::logistic::{expit, logit};
use crate::numeric::tails::{FAR, VANISHING};
use crate::{Dataset, Result};

/// The chance that a row with the event was given a higher probability than a row without it, ties
/// counting half. Higher is better, and it says nothing of calibration.
///
/// Its standard error is that of DeLong, DeLong and Clarke-Pearson (1988).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Auc;

impl Auc {
    /// The estimator.
    pub fn new() -> Self {
        Self
    }

    /// For any share of pairs. On the log odds its interval stays within 0 and 1. A perfect ranking shows no spread.
    pub(crate) fn on_log_odds(estimate: Estimate) -> Estimate {
        let value = estimate.value;
        let end = |end: f64| expit(logit(value) + (end - value) / (value * (1.0 - value)));
        let bounds = estimate.bounds.filter(|_| value * (1.0 - value) > 1e-12);
        Estimate { bounds: bounds.map(|span| Span { low: end(span.low), high: end(span.high) }), ..estimate }
    }
}

/// Rises with the prediction. Near 0 and 1 probabilities tie where the log odds do not, and those lie beyond
/// all probabilities there.
fn rank(prediction: &Bernoulli) -> f64 {
    if (VANISHING..1.0 - FAR).contains(&prediction.p()) { prediction.p() } else { prediction.log_odds() }
}

impl Estimator<Bernoulli> for Auc {
    fn estimate(&self, data: &Dataset<Bernoulli>) -> Result<f64> {
        Ok(self.summary(data)?.value)
    }

    fn name(&self) -> String {
        "AUC".into()
    }

    fn summary(&self, data: &Dataset<Bernoulli>) -> Result<Estimate> {
        check_both(data, "the AUC")?;
        let (n, design, targets) = (data.len(), data.design(), &data.targets()[..]);
        let mut order: Vec<(f64, f64)> =
            (0..n).map(|row| (rank(&data.predictions()[row]), row as f64)).collect();
        crate::base::parallel::sort_pairs(&mut order);
        let class = |row: usize| usize::from(targets[row]);
        let shares = [0, 1].map(|k| design.mean(n, |row| (class(row) == k).into()));
        // For each row, the share of the other class that it is rightly ranked against.
        let (mut placed, mut below) = (vec![0.0; n], [0.0; 2]);
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            let (before, rows) = (below, tied.iter().map(|pair| pair.1 as usize));
            rows.clone()
                .for_each(|row| below[class(row)] += design.weight(row) / n as f64 / shares[class(row)]);
            let right = [1.0 - (before[1] + below[1]) / 2.0, (before[0] + below[0]) / 2.0];
            rows.for_each(|row| placed[row] = right[class(row)]);
        }
        let value = (design.mean(n, |row| placed[row] * class(row) as f64) / shares[1]).clamp(0.0, 1.0);
        (0..n).for_each(|row| placed[row] = (placed[row] - value) / shares[class(row)]);
        Ok(Self::on_log_odds(Estimate::new(self.name(), value, n).with_error(&design.about_mean(&placed)?)))
    }

    fn honours_design(&self) -> bool {
        true
    }
}
