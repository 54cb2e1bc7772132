//! Kernels by name.

use std::marker::PhantomData;

use crate::ability::{Able, Integration, TargetKernel};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::hypothesis::Testable;
use crate::kernel::{
    Euclidean, Exponential, Gaussian, InverseMultiquadric, Matern, Metric, PowerExponential, Standard,
    median_distance, median_heuristic,
};
use crate::marginal::{Marginaliser, MonteCarlo};
use crate::options::{IntegrationName, KernelName, LengthScale, MetricName, TargetKernelName, TargetScales};
use crate::pair::{PairKernel, TensorProduct, gaussian, target_scales};
use crate::{Dataset, Embed, Error, Kernel, Result};

type Chosen<'a, D> = TensorProduct<Box<dyn Kernel<D> + 'a>, TargetKernel<'a, D>, Integration<D>>;

pub(crate) struct Request<'r> {
    pub(crate) context: &'r Context<'r>,
    pub(crate) refuse: &'r dyn Fn(&str) -> Error,
    /// The default for the option of that name.
    pub(crate) integration: IntegrationName,
    /// The rows that default scales are taken from, if not all.
    pub(crate) basis: Option<&'r [usize]>,
}

impl Request<'_> {
    fn refuse_option(&self, name: &str, value: impl std::fmt::Display) -> Error {
        (self.refuse)(&flag(name).set(value).to_string())
    }

    /// The length scale on predictions, and where it came from.
    fn length_scale(
        &self,
        median: &dyn Fn() -> Result<f64>,
        exact: &dyn Fn() -> Result<f64>,
    ) -> Result<(f64, &'static str)> {
        Ok(match self.context.options.kernel.length_scale.get().unwrap_or(LengthScale::Median) {
            LengthScale::Median => (median()?, " (median)"),
            LengthScale::ExactMedian => match exact()? {
                0.0 => {
                    let error =
                        Error::degenerate("the median distance is 0, since most predictions are equal");
                    return Err(error.with_hint(format!("use {}", flag("length-scale").set("median"))));
                }
                median => (median, " (exact median)"),
            },
            LengthScale::Fixed(scale) => (scale, ""),
        })
    }

    /// The name of the kernel on predictions, and its exponent. It tells the user all of it.
    fn on_predictions(&self, metric: &str, (scale, source): (f64, &str)) -> (KernelName, Option<f64>) {
        let name = self.context.options.kernel.name.get().unwrap_or(KernelName::Exponential);
        let exponent =
            if name == KernelName::Exponential { *self.context.options.kernel.exponent.get() } else { None };
        let power = exponent.map_or(String::new(), |exponent| format!(" with exponent {exponent}"));
        let scale = Short::new(scale);
        self.context.assume(format!(
            "kernel on predictions: {name}{power} on {metric}, length scale {scale}{source}"
        ));
        (name, exponent)
    }

    /// The length scale on outcomes, the metric that it is for, and both in words.
    fn on_targets(
        &self,
        dimension: usize,
        median: &dyn Fn() -> Result<Vec<f64>>,
    ) -> Result<(f64, Euclidean, String)> {
        let (scales, source) = match self.context.options.kernel.target_scales.get() {
            None | Some(TargetScales::Median) => (median()?, " (median)"),
            Some(TargetScales::Fixed(scales)) => (scales.clone(), ""),
        };
        let short: Vec<String> = scales.iter().map(|&scale| Short::new(scale).to_string()).collect();
        let words = format!("length scale {}{source}", crate::base::names::listed(&short));
        if let [scale] = scales[..] {
            return Ok((scale, Euclidean::new(), words));
        }
        check::size("the number of target length scales", scales.len(), dimension)?;
        Ok((1.0, Euclidean::per_dimension(&scales)?, words))
    }

    fn sampling(&self, rows: usize) -> Result<MonteCarlo> {
        let sampling = MonteCarlo::new().seed(self.context.seed);
        let Some(samples) = *self.context.options.kernel.samples.get() else { return Ok(sampling) };
        sampling.samples(samples).check_draws(rows)?;
        Ok(sampling.samples(samples))
    }
}

fn radial<'a, X: Send + Sync + 'a>(
    name: KernelName,
    length_scale: f64,
    metric: Box<dyn Metric<X> + 'a>,
) -> Result<Box<dyn Kernel<X> + 'a>> {
    Ok(match name {
        KernelName::Gaussian => Box::new(Gaussian::new(length_scale)?.on(metric)),
        KernelName::Matern15 => Box::new(Matern::new(length_scale, 1.5)?.on(metric)),
        KernelName::Matern25 => Box::new(Matern::new(length_scale, 2.5)?.on(metric)),
        KernelName::InverseMultiquadric => Box::new(InverseMultiquadric::new(length_scale)?.on(metric)),
        KernelName::Exponential => Box::new(Exponential::new(length_scale)?.on(metric)),
    })
}

fn on_predictions<'a, D: Testable + 'a>(
    able: &Able<D>,
    basis: &[D],
    request: &Request<'_>,
) -> Result<Box<dyn Kernel<D> + 'a>> {
    let (kernels, data) = (able.abilities.kernels, &able.data);
    let wanted = *request.context.options.kernel.metric.get();
    let needed = |make: Option<_>, name| make.map(Some).ok_or_else(|| request.refuse_option("metric", name));
    let make = match wanted {
        None => kernels.default.map(|(_, make, _)| make),
        Some(MetricName::Euclidean | MetricName::Parameters) => None,
        Some(name @ MetricName::Wasserstein) => needed(kernels.wasserstein, name)?,
        Some(name @ MetricName::TotalVariation) => needed(kernels.total_variation, name)?,
    };
    let usual = kernels.default.map_or("parameters", |(words, ..)| words);
    let words = &wanted.map_or(usual.into(), |name| name.to_string());
    let metric: Box<dyn Metric<D> + 'a> = match make {
        Some(make) => make(basis, PhantomData)?,
        None => Box::new(Euclidean::new()),
    };
    let exact = || {
        let cost = 2.0 + metric.distances(probe(data).predictions().clone()).cost();
        refuse_hours(4.0 * cost * pairs(data.len(), None), request.context)?;
        median_distance(&metric, data.predictions())
    };
    let scale = request.length_scale(&|| median_heuristic(&metric, basis), &exact)?;
    match request.on_predictions(words, scale) {
        (_, Some(exponent)) => Ok(Box::new(PowerExponential::new(scale.0, exponent)?.on(metric))),
        (name, None) => radial(name, scale.0, metric),
    }
}

/// The kernel on outcomes, and the same in words.
fn on_targets<'a, D: Testable + 'a>(
    able: &Able<D>,
    basis: &[D],
    request: &Request<'_>,
) -> Result<(TargetKernel<'a, D>, String)> {
    use TargetKernelName::{Radial, White};

    let (kernels, dimension) = (able.abilities.kernels, able.data.targets()[0].coordinates().len());
    let default: TargetKernel<'a, D> = match kernels.default {
        Some((.., make)) => make(basis, PhantomData)?,
        None => Box::new(gaussian(basis)?),
    };
    let (usual, scales) = match default.standard() {
        Some(Standard::Gaussian(kernel)) => (
            Some(Radial(KernelName::Gaussian)),
            Some((0..dimension).map(|k| kernel.length_scale_along(k)).collect::<Vec<_>>()),
        ),
        Some(Standard::Exponential(kernel)) => {
            (Some(Radial(KernelName::Exponential)), Some(vec![kernel.length_scale_along(0)]))
        }
        other => (other.map(|_| White), None),
    };
    match request.context.options.kernel.target.get().or(usual) {
        None => Ok((default, "the family's own".into())),
        Some(White) if usual == Some(White) => Ok((default, "white".into())),
        Some(White) => {
            let white = kernels.white.ok_or_else(|| request.refuse_option("target-kernel", "white"))?;
            Ok((white(basis, PhantomData)?, "white".into()))
        }
        Some(Radial(name)) => {
            let (scale, metric, words) =
                request.on_targets(dimension, &|| scales.clone().map_or_else(|| target_scales(basis), Ok))?;
            Ok((radial(name, scale, Box::new(metric))?, format!("{name}, {words}")))
        }
    }
}

/// The kernel that the options name.
pub(crate) fn choose<'a, D: Testable + 'a>(able: &Able<D>, request: &Request<'_>) -> Result<Chosen<'a, D>> {
    let (kernels, context, one) = (able.abilities.kernels, request.context, able.data.slice(0..1));
    let basis = request.basis.map_or_else(|| Ok(able.data.clone()), |rows| able.data.select(rows))?;
    let first = on_predictions(able, basis.predictions(), request)?;
    let (second, described) = on_targets(able, basis.predictions(), request)?;
    let best = Integration::Best(kernels, MonteCarlo::new());
    let (is_sampled, is_closed) =
        best.residuals(&second, &one).map(|each| (each.is_sampled(), each.is_closed_form()))?;
    let by_rule = |rule: Option<_>, name| {
        rule.map(Integration::Rule).ok_or_else(|| request.refuse_option("integration", name))
    };
    let rule = match context.options.kernel.integration.get().unwrap_or(request.integration) {
        IntegrationName::MonteCarlo => Integration::Sampled(request.sampling(able.data.len())?),
        IntegrationName::Auto if is_sampled => Integration::Sampled(request.sampling(able.data.len())?),
        IntegrationName::ClosedForm if !is_closed => {
            return Err((request.refuse)(&format!("a closed form for the target kernel ({described})")));
        }
        IntegrationName::Auto | IntegrationName::ClosedForm => best,
        name @ IntegrationName::Summation => by_rule(kernels.summation, name)?,
        name @ IntegrationName::Quadrature => by_rule(kernels.quadrature, name)?,
    };
    let kernel = TensorProduct::new(first, second).integrate(rule);
    context.assume(format!("kernel on outcomes: {described}; by {}", kernel.residuals(&one)?.method()));
    if !kernel.is_positive_definite(&able.data) {
        context.warn(NOT_DEFINITE);
    }
    Ok(kernel)
}

const NOT_DEFINITE: &str = "this kernel is not positive definite, so the SKCE can be negative and a test can miss \
                            miscalibration; the default kernel is";

/// A few rows, to learn what a kernel costs.
pub(crate) fn probe<D: crate::PredictiveDistribution>(data: &Dataset<D>) -> Dataset<D> {
    data.slice(0..data.len().min(32))
}

pub(crate) fn pairs(n: usize, block_size: Option<usize>) -> f64 {
    n as f64 * block_size.unwrap_or(n).min(n) as f64 / 2.0
}

pub(crate) fn refuse_hours(nanoseconds: f64, context: &Context<'_>) -> Result<()> {
    let hours = nanoseconds / 3.6e12 / rayon::current_num_threads() as f64;
    if hours < 1.0 || context.options.kernel.allow_slow {
        return Ok(());
    }
    let error = Error::unsupported(format!(
        "this quadratic job would take about {} hours",
        Short::new(hours.round())
    ));
    Err(error.with_hint(format!(
        "the exact test and the SKCE with {} take linear time; {} runs it anyway",
        flag("block-size").set(256),
        flag("allow-slow")
    )))
}
