use std::borrow::Cow;

use super::categorical::normalised;
use super::gradient::on_line;
use super::movable::scaled_log_loss;
use super::univariate::hazard_from_parts;
use super::{
    Density, Discrete, LocationScale, LogDensityGradient, MvNormal, Normal, PredictiveDistribution,
    Univariate,
};
use crate::base::monitor::interrupt;
use crate::base::random::weighted_index;
use crate::base::{check, limits};
use crate::numeric::special::{invert, log_sum_exp};
use crate::{Embed, Generator, Result};

/// A weighted mixture of predictions of any one family, such as a deep ensemble's.
///
/// It has every closed form that its components have. Rows may differ in their number of
/// components.
#[derive(Debug, Clone, PartialEq)]
pub struct Mixture<D> {
    components: Vec<D>,
    weights: Vec<f64>,
}

impl<D: PredictiveDistribution> Mixture<D> {
    /// From components and non-negative weights, which are divided by their sum. Components of
    /// weight 0 are left out.
    pub fn new(components: impl Into<Vec<D>>, weights: impl Into<Vec<f64>>) -> Result<Self> {
        let (components, weights) = (components.into(), weights.into());
        check::count("the number of components", components.len(), 1, limits::COLUMNS)?;
        check::size("the number of weights", weights.len(), components.len())?;
        for component in &components {
            check::size("the dimension of a component", component.dimension(), components[0].dimension())?;
        }
        let (components, weights) =
            components.into_iter().zip(normalised(weights)?).filter(|part| part.1 > 0.0).unzip();
        Ok(Self { components, weights })
    }

    /// With equal weights.
    pub fn equal(components: impl Into<Vec<D>>) -> Result<Self> {
        let components = components.into();
        let weights = vec![1.0; components.len()];
        Self::new(components, weights)
    }

    /// The components.
    pub fn components(&self) -> &[D] {
        &self.components
    }

    /// The weights, which are positive and sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Σ πₐ·f(pₐ).
    pub(crate) fn average(&self, f: impl Fn(&D) -> f64) -> f64 {
        interrupt();
        self.components.iter().zip(&self.weights).map(|(component, weight)| weight * f(component)).sum()
    }

    /// ln Σ πₐ·exp f(pₐ).
    fn log_average(&self, f: impl Fn(&D) -> f64) -> f64 {
        let parts = self.components.iter().zip(&self.weights);
        log_sum_exp(&parts.map(|(component, weight)| weight.ln() + f(component)).collect::<Vec<_>>())
    }

    fn gather(&self, atoms: impl Fn(&D) -> Vec<(D::Target, f64)>) -> Vec<(D::Target, f64)> {
        let parts = self.components.iter().zip(&self.weights);
        parts
            .flat_map(|(component, weight)| atoms(component).into_iter().map(move |(z, p)| (z, weight * p)))
            .collect()
    }
}

impl<D: PredictiveDistribution> PredictiveDistribution for Mixture<D> {
    type Target = D::Target;

    fn sample(&self, rng: &mut Generator) -> D::Target {
        self.components[weighted_index(&self.weights, rng)].sample(rng)
    }

    fn check(&self, target: &D::Target) -> Result<()> {
        self.components.iter().try_for_each(|component| component.check(target))
    }

    fn dimension(&self) -> usize {
        self.components[0].dimension()
    }

    fn finite_support(&self) -> Option<Vec<(Self::Target, f64)>> {
        let is_finite = self.components.iter().all(|component| component.finite_support().is_some());
        is_finite.then(|| self.gather(|component| component.finite_support().unwrap_or_default()))
    }
}

/// The weighted mean and standard deviation of the components' coordinates. This is a summary:
/// different mixtures can share it, so the default kernel uses [`Lift`](crate::kernel::Lift).
impl<D: PredictiveDistribution + Embed> Embed for Mixture<D> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        let points: Vec<_> = self.components.iter().map(Embed::coordinates).collect();
        let average = |k: usize, f: &dyn Fn(f64) -> f64| -> f64 {
            points
                .iter()
                .zip(&self.weights)
                .map(|(point, weight)| weight * f(point.get(k).copied().unwrap_or(0.0)))
                .sum()
        };
        let dimension = points.iter().map(|point| point.len()).max().unwrap_or(0);
        let both = |k: usize| {
            // Counting from the first makes the spread of equal coordinates exactly 0.
            let first = points[0].get(k).copied().unwrap_or(0.0);
            let mean = first + average(k, &|x| x - first);
            [mean, average(k, &|x| (x - mean).powi(2)).sqrt()]
        };
        (0..dimension).flat_map(both).collect()
    }
}

impl<D: Univariate> Univariate for Mixture<D> {
    fn cdf(&self, y: f64) -> f64 {
        self.average(|component| component.cdf(y)).min(1.0)
    }

    fn log_cdf(&self, y: f64) -> f64 {
        self.log_between(f64::NEG_INFINITY, y)
    }

    fn cumulative_hazard(&self, y: f64) -> f64 {
        hazard_from_parts(self, y)
    }

    fn log_between(&self, low: f64, high: f64) -> f64 {
        self.log_average(|component| component.log_between(low, high)).min(0.0)
    }

    fn quantile(&self, level: f64) -> f64 {
        // It lies between the components' quantiles.
        let quantiles = self.components.iter().map(|component| component.quantile(level));
        let (low, high) = quantiles.fold((f64::MAX, f64::MIN), |(low, high), q| (low.min(q), high.max(q)));
        invert(&|y| self.cdf(y), level, low, high)
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.average(|component| component.cdf_below(y)).min(1.0)
    }

    fn location(&self) -> f64 {
        self.average(D::location)
    }

    fn spread(&self) -> f64 {
        let centre = self.location();
        self.average(|component| component.spread().powi(2) + (component.location() - centre).powi(2)).sqrt()
    }

    /// Each component's own nodes: the mixture's quantile function is steep between its modes.
    fn nodes(&self, count: usize) -> Vec<(f64, f64)> {
        self.gather(|component| component.nodes(count))
    }

    fn crps(&self, y: f64) -> f64 {
        let own = self.average(|component| component.crps(y));
        if own.is_infinite() {
            return own;
        }
        let (p, w) = (&self.components, &self.weights);
        let pairs = (0..p.len())
            .inspect(|_| interrupt())
            .flat_map(|a| (0..a).map(move |b| w[a] * w[b] * p[a].cramer_distance(&p[b])));
        own - pairs.sum::<f64>()
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let parts = self.components.iter().map(D::mean_and_sd).collect::<Option<Vec<_>>>()?;
        let weighted = || parts.iter().zip(&self.weights);
        let centre: f64 = weighted().map(|((mean, _), weight)| weight * mean).sum();
        let variance: f64 =
            weighted().map(|((mean, sd), weight)| weight * (sd * sd + (mean - centre).powi(2))).sum();
        Some((centre, variance.sqrt()))
    }
}

impl<D: Density> Density for Mixture<D> {
    fn log_density(&self, y: &D::Target) -> f64 {
        self.log_average(|component| component.log_density(y))
    }
}

impl<D: Discrete> Discrete for Mixture<D> {
    fn support(&self, tail: f64) -> Vec<(D::Target, f64)> {
        self.gather(|component| component.support(tail))
    }
}

/// The components' gradients, each weighted by the chance that its component drew `target`.
pub(super) fn blend<D: Density + LogDensityGradient>(
    mixture: &Mixture<D>,
    y: &[f64],
    target: &D::Target,
) -> Result<Vec<f64>> {
    let parts = || mixture.components().iter().zip(mixture.weights());
    let gradients = parts().map(|(p, _)| p.log_density_gradient(y)).collect::<Result<Vec<_>>>()?;
    let logs: Vec<f64> = parts().map(|(p, weight)| weight.ln() + p.log_density(target)).collect();
    // Far out, the logarithm of the sum rounds to that of its largest term, so the shares are summed anew.
    let scale = log_sum_exp(&logs);
    let total: f64 = logs.iter().map(|log| (log - scale).exp()).sum();
    let mut blended = vec![0.0; y.len()];
    for (gradient, log) in gradients.iter().zip(logs) {
        check::size("the dimension of a component's gradient", gradient.len(), y.len())?;
        let share = (log - scale).exp() / total;
        blended.iter_mut().zip(gradient).for_each(|(sum, value)| *sum += share * value);
    }
    Ok(blended)
}

impl<D: Density<Target = f64> + LogDensityGradient> LogDensityGradient for Mixture<D> {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        blend(self, y, &on_line(y)?)
    }
}

impl LogDensityGradient for Mixture<MvNormal> {
    fn log_density_gradient(&self, y: &[f64]) -> Result<Vec<f64>> {
        blend(self, y, &y.to_vec())
    }
}

impl LocationScale for Mixture<Normal> {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        let components = self.components().iter().map(|each| each.affine(offset, factor));
        Self::new(components.collect::<Result<Vec<_>>>()?, self.weights())
    }

    fn scaled_loss(&self, y: f64, factor: f64) -> f64 {
        scaled_log_loss(self, y, factor)
    }
}
