//! A family's kernels and its ways to integrate out Z.

use std::marker::PhantomData;

use crate::family::{Discrete, Univariate};
use crate::kernel::{Metric, White};
use crate::marginal::{ClosedForms, Integrate, Marginaliser, MonteCarlo, Quadrature, Residuals, Summation};
use crate::pair::DefaultKernel;
use crate::{Dataset, Kernel, PredictiveDistribution, Result};

pub(crate) type TargetKernel<'a, D> = Box<dyn Kernel<Target<D>> + 'a>;
/// Tells the compiler that the family outlives what a function returns.
type Outlives<'a, D> = PhantomData<&'a D>;
type MakeMetric<D> = for<'a> fn(&[D], Outlives<'a, D>) -> Result<Box<dyn Metric<D> + 'a>>;
type MakeKernel<D> = for<'a> fn(&[D], Outlives<'a, D>) -> Result<TargetKernel<'a, D>>;
type Rule<D> =
    for<'a> fn(&'a TargetKernel<'a, D>, &Dataset<D>, Outlives<'a, D>) -> Result<Residuals<'a, Target<D>>>;

pub(crate) struct Kernels<D: PredictiveDistribution> {
    /// The default metric in words, the metric, and the kernel on outcomes.
    pub(crate) default: Option<(&'static str, MakeMetric<D>, MakeKernel<D>)>,
    /// Whether the default metric takes its scales from the data.
    pub(crate) is_adaptive: bool,
    pub(crate) total_variation: Option<MakeMetric<D>>,
    pub(crate) wasserstein: Option<MakeMetric<D>>,
    pub(crate) white: Option<MakeKernel<D>>,
    pub(crate) closed_forms: Option<fn() -> ClosedForms<D>>,
    pub(crate) automatic: Option<Rule<D>>,
    pub(crate) summation: Option<Rule<D>>,
    pub(crate) quadrature: Option<Rule<D>>,
}

impl<D: PredictiveDistribution> Clone for Kernels<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: PredictiveDistribution> Copy for Kernels<D> {}

impl<D: PredictiveDistribution> Kernels<D> {
    pub(super) const NONE: Self = Self {
        default: None,
        is_adaptive: false,
        total_variation: None,
        wasserstein: None,
        white: None,
        closed_forms: None,
        automatic: None,
        summation: None,
        quadrature: None,
    };

    pub(super) fn with_default(self, metric: &'static str) -> Self
    where
        D: DefaultKernel,
    {
        let on_predictions: MakeMetric<D> = |predictions, _| Ok(Box::new(D::metric(predictions)?));
        let on_targets: MakeKernel<D> = |predictions, _| Ok(Box::new(D::target_kernel(predictions)?));
        Self { default: Some((metric, on_predictions, on_targets)), ..self }
    }

    pub(super) fn with_automatic(self) -> Self
    where
        D: Integrate,
    {
        Self { automatic: Some(|kernel, data, _| D::residuals(kernel, data)), ..self }
    }

    pub(super) fn with_closed_forms(self) -> Self
    where
        D: Integrate,
    {
        Self { closed_forms: Some(D::closed_forms), ..self }
    }

    pub(super) fn with_quadrature(self) -> Self
    where
        D: Univariate,
    {
        Self { quadrature: Some(|kernel, data, _| Quadrature::new().residuals(kernel, data)), ..self }
    }

    pub(super) fn with_summation(self) -> Self
    where
        D: Discrete<Target: PartialOrd>,
    {
        Self {
            summation: Some(|kernel, data, _| Summation::new().residuals(kernel, data)),
            white: Some(|_, _| Ok(Box::new(White))),
            ..self
        }
    }
}

/// A marginaliser that is chosen at run time.
pub(crate) enum Integration<D: PredictiveDistribution> {
    /// The first of the family's exact ways that applies, or else sampling.
    Best(Kernels<D>, MonteCarlo),
    Rule(Rule<D>),
    Sampled(MonteCarlo),
}

impl<'k, D: PredictiveDistribution> Marginaliser<D, TargetKernel<'k, D>> for Integration<D> {
    fn residuals<'a>(
        &self,
        kernel: &'a TargetKernel<'k, D>,
        data: &Dataset<D>,
    ) -> Result<Residuals<'a, D::Target>>
    where
        D: 'a,
    {
        match self {
            Self::Rule(rule) => rule(kernel, data, PhantomData),
            Self::Sampled(sampling) => sampling.residuals(kernel, data),
            Self::Best(ways, sampling) => {
                let closed = ways.closed_forms.and_then(|forms| forms().residuals(kernel, data));
                match (closed, ways.automatic.or(ways.summation).or(ways.quadrature)) {
                    (Some(residuals), _) => Ok(residuals),
                    (None, Some(rule)) => rule(kernel, data, PhantomData),
                    (None, None) => sampling.residuals(kernel, data),
                }
            }
        }
    }
}

pub(super) type Target<D> = <D as PredictiveDistribution>::Target;
