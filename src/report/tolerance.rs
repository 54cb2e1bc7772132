//! Whether the error is small enough.

use super::{Decision, Report, Tolerance};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::estimator::{Estimate, Span};
use crate::kind::Kind;
use crate::{Error, Result};

/// The factor on the rows that is advised at least, since fewer more would hardly move the bounds, and at most.
const GROWTH: [f64; 2] = [1.5, 1e4];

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

fn meaning(error: &Estimate, kind: &dyn Kind, context: &Context<'_>) -> String {
    match context.options.bins.distance.is_given() {
        true => format!(
            "It is the mean {} between predicted and observed frequencies in the bins.",
            context.options.bins.divergence().name()
        ),
        false => kind.meaning(error.key.as_deref().unwrap_or_default()).into(),
    }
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
    (2.0 * (reach / (tolerance - truth)).powi(2)).max(GROWTH[0])
}

/// To two digits, upward.
fn rounded(rows: f64) -> usize {
    let unit = 10f64.powf((rows.log10().floor() - 1.0).max(0.0));
    ((rows / unit).ceil() * unit) as usize
}

pub(super) fn decide(
    report: &Report,
    value: f64,
    kind: &dyn Kind,
    context: &Context<'_>,
) -> Result<(Decision, Tolerance)> {
    let binned = report.errors.iter().filter(|error| error.key.as_deref() != Some("skce"));
    let mut bounded: Vec<(&Estimate, Span)> =
        binned.filter_map(|error| Some((error, error.bounds?))).collect();
    // A sample can show that an error is beyond the tolerance. Its upper bound would only stand in the way.
    bounded.retain(|(error, bounds)| error.n == report.n || bounds.low > value);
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
    let rows_needed =
        factor.filter(|&factor| factor < GROWTH[1]).map(|factor| rounded(factor * report.n as f64));
    let settle = match (factor, rows_needed) {
        (_, Some(rows)) => format!(
            " About {rows} rows like these would settle it, unless the error is nearer to the tolerance than it seems."
        ),
        (Some(_), _) => format!(" Even {} times the rows might not settle it.", GROWTH[1]),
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
    let text = format!(
        "{lead} the tolerance of {}: the true {} lies between {} and {}. {}{settle}",
        Short::precise(value),
        error.short_name(),
        Short::new(bounds.low),
        Short::new(bounds.high),
        meaning(error, kind, context),
    );
    Ok((decision, Tolerance { value, key: error.key.clone().unwrap_or_default(), rows_needed, text }))
}
