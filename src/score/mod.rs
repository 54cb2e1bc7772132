//! Proper scoring rules, as losses: lower is better.
//!
//! [`MeanScore`](crate::estimator::MeanScore) averages one over a data set, and [`Decomposition`]
//! splits that average into calibration, resolution and uncertainty.

mod decomposition;
mod energy;

pub use decomposition::Decomposition;
pub use energy::Energy;

use crate::base::check;
use crate::family::{Classifier, Density, Ensemble, Univariate};
use crate::{Dataset, Error, PredictiveDistribution, Result};

/// A loss for a prediction once its outcome is known.
#[diagnostic::on_unimplemented(
    message = "the score `{Self}` is not defined for predictions of `{D}`",
    note = "`Brier` and `Spherical` take classes, `Crps` and `Pinball` the real line, `Energy` vectors too, and `LogLoss` any `Density`"
)]
pub trait Score<D: PredictiveDistribution>: Send + Sync {
    /// The loss, which may be +∞.
    fn loss(&self, prediction: &D, target: &D::Target) -> f64;

    /// The score and its convention in words, for output.
    fn name(&self) -> String {
        "custom score".into()
    }

    /// What makes this loss infinite, completing "the score is infinite in 3 rows, where …".
    fn why_infinite(&self) -> String {
        "the prediction has no mean".into()
    }
}

impl<D: PredictiveDistribution, S: Score<D> + ?Sized> Score<D> for Box<S> {
    fn loss(&self, prediction: &D, target: &D::Target) -> f64 {
        (**self).loss(prediction, target)
    }

    fn name(&self) -> String {
        (**self).name()
    }

    fn why_infinite(&self) -> String {
        (**self).why_infinite()
    }
}

/// NaN and −∞ are errors, since no mean could hold them.
#[inline]
pub(crate) fn checked(loss: f64) -> Result<f64> {
    if loss == f64::NEG_INFINITY {
        return Err(Error::degenerate("the density at the outcome is infinite, so the score is not defined"));
    }
    check::computed("the score", loss)
}

pub(crate) fn losses<D: PredictiveDistribution>(score: &dyn Score<D>, data: &Dataset<D>) -> Result<Vec<f64>> {
    let losses = data.map(100.0, |prediction, target| Ok(score.loss(prediction, target)))?;
    let first = losses.iter().position(|&loss| loss.is_nan() || loss == f64::NEG_INFINITY);
    first
        .into_iter()
        .try_for_each(|row| checked(losses[row]).map(drop).map_err(|error| error.at_row(row)))?;
    Ok(losses)
}

/// ‖e_y − p‖², summed over the classes; (y − p)² for a Bernoulli prediction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Brier;

impl<D: Classifier> Score<D> for Brier {
    fn loss(&self, p: &D, y: &D::Target) -> f64 {
        match p.probabilities() {
            [p] => (D::class(y) as f64 - p).powi(2),
            all => {
                all.iter().enumerate().map(|(class, p)| (f64::from(class == D::class(y)) - p).powi(2)).sum()
            }
        }
    }

    fn name(&self) -> String {
        "Brier score".into()
    }
}

/// The logarithmic score as a loss: −ln p(y), in nats and without clipping.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LogLoss;

impl<D: Density> Score<D> for LogLoss {
    fn loss(&self, p: &D, y: &D::Target) -> f64 {
        0.0 - p.log_density(y)
    }

    fn name(&self) -> String {
        "log loss".into()
    }

    fn why_infinite(&self) -> String {
        "the outcome had predicted probability 0; rounding often causes that".into()
    }
}

/// −p_y/‖p‖, over all classes, from −1 to 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spherical;

impl<D: Classifier> Score<D> for Spherical {
    fn loss(&self, p: &D, y: &D::Target) -> f64 {
        -p.probability(D::class(y))
            / (0..p.classes()).map(|class| p.probability(class).powi(2)).sum::<f64>().sqrt()
    }

    fn name(&self) -> String {
        "spherical score".into()
    }
}

/// The ranked probability score Σₖ (P(class ≤ k) − 1{y ≤ k})², for classes in their order. It is not
/// divided by their number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rps;

impl<D: Classifier> Score<D> for Rps {
    fn loss(&self, p: &D, y: &D::Target) -> f64 {
        let (mut cdf, mut total) = (0.0, 0.0);
        for class in 0..p.classes() {
            cdf += p.probability(class);
            total += (cdf - f64::from(D::class(y) <= class)).powi(2);
        }
        total
    }

    fn name(&self) -> String {
        "ranked probability score".into()
    }
}

/// The continuous ranked probability score ∫ (F(x) − 1{y ≤ x})² dx, in the outcome's units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Crps;

impl<D: Univariate> Score<D> for Crps {
    fn loss(&self, p: &D, y: &f64) -> f64 {
        p.crps(*y)
    }

    fn name(&self) -> String {
        "CRPS".into()
    }
}

/// mean |xⱼ − y| − Σⱼₖ |xⱼ − xₖ| / (2m(m − 1)) for m members (Ferro 2014). Its expectation is the CRPS
/// of the distribution that they were drawn from, whatever m is. For one member it is +∞.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FairCrps;

impl Score<Ensemble<f64>> for FairCrps {
    fn loss(&self, p: &Ensemble<f64>, &y: &f64) -> f64 {
        let m = p.members().len() as f64;
        if p.weights().is_some() && p.concentration() < 1.0 {
            let error: f64 = p.shares().map(|(member, weight)| weight * (member - y).abs()).sum();
            return error - (error - p.crps(y)) / (1.0 - p.concentration());
        }
        // On sorted members it is a sum of terms that are not negative.
        let pinball =
            |(k, &member): (usize, &f64)| (member - y) * (f64::from(y < member) - k as f64 / (m - 1.0));
        if m < 2.0 {
            f64::INFINITY
        } else {
            2.0 / m * p.members().iter().enumerate().map(pinball).sum::<f64>() + 0.0
        }
    }

    fn name(&self) -> String {
        "fair CRPS".into()
    }

    fn why_infinite(&self) -> String {
        "the ensemble has only one member".into()
    }
}

/// (τ − 1{y < q_τ})·(y − q_τ) for the predicted quantile q_τ, averaged over levels τ.
#[derive(Debug, Clone, PartialEq)]
pub struct Pinball {
    levels: Vec<f64>,
}

/// The levels 0.05, 0.10, …, 0.95.
impl Default for Pinball {
    fn default() -> Self {
        Self { levels: (1..20).map(|k| f64::from(k) / 20.0).collect() }
    }
}

impl Pinball {
    /// At these levels, each strictly between 0 and 1.
    pub fn new(levels: &[f64]) -> Result<Self> {
        check::count("the number of levels", levels.len(), 1, crate::limits::COLUMNS)?;
        Ok(Self {
            levels: levels
                .iter()
                .map(|&level| check::level("a quantile's level", level))
                .collect::<Result<_>>()?,
        })
    }
}

impl<D: Univariate> Score<D> for Pinball {
    fn loss(&self, p: &D, y: &f64) -> f64 {
        let loss = |&level: &f64| {
            let excess = y - p.quantile(level);
            (level - f64::from(excess < 0.0)) * excess
        };
        self.levels.iter().map(loss).sum::<f64>() / self.levels.len() as f64
    }

    fn name(&self) -> String {
        match self.levels[..] {
            [level] => format!("pinball loss at level {level}"),
            ref levels => format!(
                "pinball loss over {} levels from {} to {}",
                levels.len(),
                levels[0],
                levels[levels.len() - 1]
            ),
        }
    }
}
