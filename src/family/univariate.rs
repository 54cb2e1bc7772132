//! What predictions on the real line have in common.

use rand::RngExt;

use super::PredictiveDistribution;
use crate::Generator;
use crate::base::monitor::interrupt;
use crate::numeric::special::{normal_cdf, normal_density};
use crate::numeric::tails::{FAR, ln_difference};

/// Nodes reach this many standard normal scores to each side, which leaves out 8·10⁻¹¹.
const REACH: f64 = 6.5;

/// All outcomes with their probabilities, if they are few and all point masses.
fn point_masses<D: Univariate>(p: &D) -> Option<Vec<(f64, f64)>> {
    const TAIL: f64 = 1e-12;
    let (mut masses, mut level) = (Vec::new(), TAIL);
    while level < 1.0 - TAIL {
        let y = p.quantile(level);
        if p.cdf(y) <= p.cdf_below(y) || masses.len() == 1000 {
            return None;
        }
        masses.push((y, p.cdf(y) - p.cdf_below(y)));
        level = p.cdf(y) + TAIL;
    }
    Some(masses)
}

/// Quantiles at the same levels, and so with the same weights, for every prediction.
pub(crate) fn at_normal_scores(p: &impl Univariate, count: usize) -> Vec<(f64, f64)> {
    let count = count.max(3);
    let scores = (0..count).map(|k| REACH * (2.0 * k as f64 / (count - 1) as f64 - 1.0));
    let total: f64 = scores.clone().map(normal_density).sum();
    scores.map(|z| (p.quantile(normal_cdf(z)), normal_density(z) / total)).collect()
}

/// The cumulative hazard of a prediction whose `log_between` does not rest on it.
pub(super) fn hazard_from_parts(p: &impl Univariate, y: f64) -> f64 {
    match p.cdf(y) {
        risk if risk < 1.0 - FAR => 0.0 - (-risk).ln_1p(),
        _ => 0.0 - p.log_between(y, f64::INFINITY),
    }
}

/// A prediction on the real line, counts included.
///
/// The two required methods give a family quadrature, the CRPS, the pinball loss, the lenses for
/// real outcomes and the PIT diagrams. Override the others where closed forms exist.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no distribution function on the real line",
    note = "implement `Univariate` (`cdf` and `quantile`), or use `MonteCarlo`, which needs only `sample`"
)]
pub trait Univariate: PredictiveDistribution<Target = f64> {
    /// F(y) = P(Z ≤ y).
    fn cdf(&self, y: f64) -> f64;

    /// The smallest y with F(y) ≥ `level`, for a level strictly between 0 and 1.
    fn quantile(&self, level: f64) -> f64;

    /// P(Z < y). A family with point masses must override this.
    fn cdf_below(&self, y: f64) -> f64 {
        self.cdf(y)
    }

    /// −ln P(Z > y), for censored outcomes. The default is infinite once F rounds to 1, near 37.
    fn cumulative_hazard(&self, y: f64) -> f64 {
        0.0 - (-self.cdf(y).min(1.0)).ln_1p()
    }

    /// ln F(y), for the log loss of an event far in the lower tail. The default is −∞ once F underflows.
    fn log_cdf(&self, y: f64) -> f64 {
        self.cdf(y).ln()
    }

    /// ln P(low < Z ≤ high), for `low` < `high`, of which either may be infinite. By default it comes from
    /// the nearer tail, and so is as exact as [`log_cdf`](Self::log_cdf) and the cumulative hazard.
    fn log_between(&self, low: f64, high: f64) -> f64 {
        let below = if low.is_finite() { self.log_cdf(low) } else { f64::NEG_INFINITY };
        if below < -std::f64::consts::LN_2 {
            return ln_difference(if high.is_finite() { self.log_cdf(high) } else { 0.0 }, below);
        }
        let above = if high.is_finite() { -self.cumulative_hazard(high) } else { f64::NEG_INFINITY };
        ln_difference(-self.cumulative_hazard(low), above)
    }

    /// The probability integral transform F(y), drawn uniformly from the jump if F has one at y.
    /// It is uniform on \[0, 1\] when y is drawn from this prediction.
    fn pit(&self, y: f64, rng: &mut Generator) -> f64 {
        let (low, high) = (self.cdf_below(y), self.cdf(y));
        (low + rng.random::<f64>() * (high - low)).clamp(0.0, 1.0)
    }

    /// A central value; by default the median.
    fn location(&self) -> f64 {
        self.quantile(0.5)
    }

    /// A width like the standard deviation; by default half the central 68% interval.
    fn spread(&self) -> f64 {
        (self.quantile(normal_cdf(1.0)) - self.quantile(normal_cdf(-1.0))) / 2.0
    }

    /// The mean and the standard deviation, if both are finite. Findings state their sizes in
    /// these. By default they are integrated numerically.
    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let mut nodes = self.nodes(33);
        let has_masses = nodes.iter().any(|&(y, _)| self.cdf(y) - self.cdf_below(y) > 1e-4);
        if has_masses {
            nodes = point_masses(self).unwrap_or_else(|| self.nodes(2049));
        }
        let mean: f64 = nodes.iter().map(|(y, weight)| weight * y).sum();
        let part = |(y, weight): &(f64, f64)| weight * (y - mean).powi(2);
        let variance: f64 = nodes.iter().map(part).sum();
        // If the furthest nodes still count, the integral has not converged and may be infinite.
        let furthest: f64 = nodes.first().into_iter().chain(nodes.last()).map(part).sum();
        (variance.is_finite() && (has_masses || furthest <= 1e-3 * variance)).then(|| (mean, variance.sqrt()))
    }

    /// Outcomes and weights for E f(Z) ≈ Σ w·f(z). By default `count` quantiles at equally spaced
    /// normal scores: a trapezoid rule, which converges exponentially for smooth f.
    fn nodes(&self, count: usize) -> Vec<(f64, f64)> {
        at_normal_scores(self, count)
    }

    /// The continuous ranked probability score ∫ (F(x) − 1{y ≤ x})² dx. By default it is
    /// integrated numerically, as twice the pinball loss over all levels.
    fn crps(&self, y: f64) -> f64 {
        if let Some(masses) = point_masses(self) {
            let part =
                |&(x, mass): &(f64, f64)| mass * (x - y) * (f64::from(y < x) - self.cdf(x) + mass / 2.0);
            return 2.0 * masses.iter().map(part).sum::<f64>();
        }
        let kink = self.cdf(y);
        let tolerance = 1e-12 * (self.spread() + (y - self.location()).abs());
        let pinball = |level: f64| (f64::from(level > kink) - level) * (self.quantile(level) - y);
        // The rule assumes a smooth integrand, so each side of the kink is integrated alone.
        let side = |from: f64, to: f64| {
            if from < to { quadrature::integrate(pinball, from, to, tolerance).integral } else { 0.0 }
        };
        2.0 * (side(0.0, kink) + side(kink, 1.0))
    }

    /// ∫ (F − G)², which the CRPS of a mixture needs. By default it is integrated numerically, as
    /// the expected excess CRPS when outcomes follow the narrower of the two.
    fn cramer_distance(&self, other: &Self) -> f64 {
        let (narrow, wide) = if self.spread() <= other.spread() { (self, other) } else { (other, self) };
        let nodes = narrow.nodes(257).into_iter().inspect(|_| interrupt());
        nodes.map(|(y, weight)| weight * (wide.crps(y) - narrow.crps(y))).sum()
    }
}
