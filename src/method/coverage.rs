//! The share of outcomes in central intervals.

use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::estimator::{Estimate, Span};
use crate::family::Univariate;
use crate::view::View;
use crate::{Error, Result};

/// For whole predictions on the line.
pub(super) fn of_line(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    coverage(view, context, &|_, ends| {
        let data = view.data.rows().on_the_line().ok_or_else(|| view.refuse("the coverage"))?;
        data.map(2000.0, |p, &y| Ok(f64::from(p.quantile(ends[0]) <= y && y <= p.quantile(ends[1]))))
    })
}

/// Of the intervals that the option names. `held` takes their level and those of their ends, and gives 1 for each row
/// whose interval holds its outcome, both ends included.
pub(crate) fn coverage(
    view: &View<'_>,
    context: &Context<'_>,
    held: &dyn Fn(f64, [f64; 2]) -> Result<Vec<f64>>,
) -> Result<Estimate> {
    let given = *context.options.estimate.interval.get();
    let level = given.ok_or_else(|| {
        Error::input(format!("the coverage needs a level, as with {}", flag("interval").set("0.8")))
    })?;
    let ends = [1.0 - check::level("the interval's level", level)?, 1.0 + level].map(|twice| twice / 2.0);
    let held = held(level, ends)?;
    let (n, design) = (held.len(), view.data.design());
    let (name, value) = (
        format!("coverage of the central {}% intervals", Short::new(100.0 * level)),
        design.mean(n, |row| held[row]),
    );
    let estimate = Estimate::new(name, value, n).with_error(&design.about_mean(&held)?);
    // Wilson's interval, for as many independent rows as would give this error.
    let shown = estimate.bounds.map(|span| value * (1.0 - value) * (3.92 / (span.high - span.low)).powi(2));
    let step = 1.96 * 1.96 / shown.filter(|rows| rows.is_normal()).unwrap_or(design.units(n)?.count);
    let end = |side: f64| {
        (value + step / 2.0 + side * (step * (value * (1.0 - value) + step / 4.0)).sqrt()) / (1.0 + step)
    };
    Ok(Estimate {
        bounds: Some(Span { low: end(-1.0).clamp(0.0, value), high: end(1.0).clamp(value, 1.0) }),
        ..estimate
    })
}
