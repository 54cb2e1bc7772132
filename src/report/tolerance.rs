//! Whether the error is small enough.

use serde::{Deserialize, Serialize};

use super::Report;
use crate::analysis::{Context, View};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::estimator::{Estimate, Span};
use crate::{Error, Result};

/// How the true calibration error compares with a tolerance. Either of the first two is wrong at most
/// about 2.5% of the time for each error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Decision {
    /// The upper bound of every binned error is at most the tolerance.
    Within,
    /// The lower bound of one is above it.
    Beyond,
    /// Neither.
    Undecided,
}

/// What a [`Decision`] rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tolerance {
    /// The tolerance.
    pub value: f64,
    /// The key of the error that decided, or that left it open.
    pub key: String,
    /// If undecided: about how many rows like these would settle it, unless the error seems too near.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows_needed: Option<usize>,
    /// The decision in words, with what the tolerance bounds.
    pub text: String,
}

pub(crate) fn asked(context: &Context<'_>) -> Result<Option<f64>> {
    match context.options.method.tolerance {
        Some(value) if !(value > 0.0 && value < 1.0) => Err(Error::invalid(
            flag("tolerance").to_string(),
            value,
            "above 0 and below 1, such as 0.02 for two points",
        )),
        value => Ok(value),
    }
}

fn meaning(error: &Estimate, view: &View<'_>, context: &Context<'_>) -> String {
    if context.options.bins.distance.is_given() {
        return format!(
            "It is the mean {} between predicted and observed frequencies in the bins.",
            context.options.bins.divergence().name()
        );
    }
    match (error.key.as_deref(), view.data.classes()) {
        (Some("pit-error" | "local-pit-error"), _) => {
            "It is the share of the outcomes that fall in the wrong part of their predictions; no interval made of those \
             parts has its coverage off by more, on average."
        }
        (Some("quantile-error"), _) => "It is the mean gap between a quantile's level and the share of outcomes below it.",
        (Some("risk-error"), _) => "It is the mean gap between a predicted risk and the share of rows that have their event by then.",
        (Some("horizon-ece"), _) => "It is the mean gap between predicted and observed risk at that time, in groups.",
        (_, None) => "It is the mean share of the predicted probability that lies in the wrong one of four ranges of the outcome.",
        (Some("class-ece"), _) => "It is the mean gap between that class's probability and its frequency, in bins.",
        _ if view.binary("", &context.silent()).is_ok() && error.key.as_deref() != Some("confidence-ece") => {
            "It is the mean gap between predicted probability and observed frequency, in bins; some rows can be further off."
        }
        _ => "It is the mean gap between the likeliest class's probability and how often it is right, in bins; other \
              classes can be further off.",
    }
    .into()
}

/// How many times the rows would part the bounds from the tolerance, if the true error is as it seems.
fn growth(error: &Estimate, bounds: Span, tolerance: f64) -> f64 {
    let noise = error.calibrated_range.map_or(0.0, |range| (range.low + range.high) / 2.0);
    let truth = (error.value.powi(2) - noise * noise).max(0.0).sqrt();
    let reach = if truth < tolerance {
        bounds.high - truth
    } else {
        (truth - bounds.low).max(bounds.high - error.value)
    };
    // Twice the rows that would settle it half of the time.
    (2.0 * (reach / (tolerance - truth)).powi(2)).max(1.5)
}

/// To two digits, upward.
fn rounded(rows: f64) -> usize {
    let unit = 10f64.powf((rows.log10().floor() - 1.0).max(0.0));
    ((rows / unit).ceil() * unit) as usize
}

pub(super) fn decide(
    report: &Report,
    errors: &[Estimate],
    value: f64,
    view: &View<'_>,
    context: &Context<'_>,
) -> Result<(Decision, Tolerance)> {
    let binned = errors.iter().filter(|error| error.key.as_deref() != Some("skce"));
    let bounded: Vec<(&Estimate, Span)> = binned.filter_map(|error| Some((error, error.bounds?))).collect();
    let largest =
        |end: fn(&Span) -> f64| bounded.iter().copied().max_by(|a, b| end(&a.1).total_cmp(&end(&b.1)));
    let (Some(lowest), Some(highest)) = (largest(|span| span.low), largest(|span| span.high)) else {
        let error = Error::unsupported(format!(
            "{} needs an error with bounds, which these bins do not give",
            flag("tolerance")
        ));
        return Err(error.with_hint("use uniform or equal-mass bins, and the default distance"));
    };
    let (decision, (error, bounds), lead) = match () {
        () if lowest.1.low > value => (Decision::Beyond, lowest, "Beyond"),
        () if highest.1.high <= value => (Decision::Within, highest, "Within"),
        () => (Decision::Undecided, highest, "Undecided at"),
    };
    let factor = (decision == Decision::Undecided).then(|| growth(error, bounds, value));
    let rows_needed = factor.filter(|&factor| factor < 1e4).map(|factor| rounded(factor * report.n as f64));
    let settle = match (factor, rows_needed) {
        (_, Some(rows)) => format!(
            " About {rows} rows like these would settle it, unless the error is nearer to the tolerance than it seems."
        ),
        (Some(_), _) => " Even 10000 times the rows might not settle it.".into(),
        _ => String::new(),
    };
    if let Some(rate) =
        report.measure("predicted-rate").filter(|rate| rate.value.min(1.0 - rate.value) < value)
    {
        context.warn(format!(
            "the tolerance is an absolute gap, and above the mean risk of {}, so even risks that are off by half would pass",
            Short::new(rate.value.min(1.0 - rate.value))
        ));
    }
    if view.is_finite() && view.data.classes().is_some() && view.data.design().is_plain() {
        context.assume("the tolerance also counts the error that comes from the ensemble's finite size");
    }
    let text = format!(
        "{lead} the tolerance of {}: the true {} lies between {} and {}. {}{settle}",
        Short::precise(value),
        error.short_name(),
        Short::new(bounds.low),
        Short::new(bounds.high),
        meaning(error, view, context),
    );
    Ok((decision, Tolerance { value, key: error.key.clone().unwrap_or_default(), rows_needed, text }))
}
