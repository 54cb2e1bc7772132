//! Bins and divergences by name.

use super::{Context, Options};
use crate::Result;
use crate::binning::{
    Binning, Cityblock, Closed, Divergence, EarthMover, EqualEvents, EqualMass, Isotonic, KullbackLeibler,
    MedianVariance, SquaredEuclidean, UniformBins,
};
use crate::kernel::{Euclidean, TotalVariation};

fn closed(context: &Context<'_>) -> Closed {
    if context.text("closed") == Some("left") { Closed::Left } else { Closed::Right }
}

pub(crate) fn uniform_bins(context: &Context<'_>) -> Result<UniformBins> {
    Ok(UniformBins::new(context.count("bins")?.unwrap_or(10)).closed(closed(context)))
}

/// Whether narrow cells along the predictions can be joined to these bins.
pub(crate) fn can_be_summed(options: &Options) -> bool {
    let is_few = |text: &str| text.trim().parse().is_ok_and(|bins: usize| (1..=200).contains(&bins));
    options.get("bins").is_none_or(is_few)
        && !matches!(options.get("binning"), Some("isotonic" | "median-variance"))
}

pub(crate) fn binning(context: &Context<'_>) -> Result<Box<dyn Binning>> {
    binning_or("uniform", context)
}

pub(crate) fn binning_or(usual: &str, context: &Context<'_>) -> Result<Box<dyn Binning>> {
    Ok(match context.text("binning").unwrap_or(usual) {
        "equal-mass" => {
            Box::new(EqualMass::new(context.count("bins")?.unwrap_or(10)).closed(closed(context)))
        }
        "median-variance" => {
            let bins = MedianVariance::new(context.count("min-size")?.unwrap_or(10));
            Box::new(context.count("bins")?.into_iter().fold(bins, MedianVariance::max_bins))
        }
        "equal-events" => Box::new(EqualEvents::new(context.count("bins")?.unwrap_or(10))),
        "isotonic" => Box::new(Isotonic),
        _ => Box::new(uniform_bins(context)?),
    })
}

pub(crate) fn divergence(context: &Context<'_>) -> Box<dyn Divergence> {
    match context.text("distance") {
        Some("cityblock") => Box::new(Cityblock),
        Some("euclidean") => Box::new(Euclidean::new()),
        Some("squared-euclidean") => Box::new(SquaredEuclidean),
        Some("kl") => Box::new(KullbackLeibler),
        Some("wasserstein") => Box::new(EarthMover),
        _ => Box::new(TotalVariation),
    }
}
