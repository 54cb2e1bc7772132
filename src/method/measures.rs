//! Measures that have a sign or a direction of their own, and so are no calibration errors.

use super::Scoring;
use crate::base::flag::flag;
use crate::base::parallel;
use crate::context::Context;
use crate::estimator::{Estimate, ObservedOverExpected, Span};
use crate::family::{Bernoulli, Gamma, Univariate};
use crate::options::{LensKind, NamedLens};
use crate::score::Crps;
use crate::view::View;
use crate::{Error, Estimator, Result};

pub(super) fn of_event(
    estimator: &dyn Estimator<Bernoulli>,
    view: &View<'_>,
    context: &Context<'_>,
) -> Result<Estimate> {
    estimator.summary(&view.binary(&format!("the {}", estimator.name()), context)?)
}

pub(super) fn ratio(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    match view.moments() {
        Some(rows) => ObservedOverExpected::of(view.data.design(), &rows?),
        None => of_event(&ObservedOverExpected, view, context),
    }
}

/// Outcomes above a threshold, over their predicted number. Of independent rows that count is small, so it gets the bounds of
/// a Poisson count (Garwood 1936).
pub(super) fn tail_ratio(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    let Some(NamedLens { kind: LensKind::Threshold(_), argument, .. }) = context.options.method.lens.last()
    else {
        return Err(Error::input(format!(
            "the tail ratio needs a threshold, as with {}",
            flag("lens").set("threshold:30")
        )));
    };
    let below = view.pooled(context)?.binary("the tail ratio", context)?;
    let rows = below.map(10.0, |p, &is_below| {
        let above = (1.0 + p.log_odds().exp()).recip();
        Ok([f64::from(!is_below), above, above * (1.0 - above)])
    })?;
    let mut ratio = ObservedOverExpected::of(below.design(), &rows)?;
    ratio.name = format!("observed/expected outcomes above {argument}");
    if below.design().is_plain() {
        let [count, expected] = [0, 1].map(|k| rows.iter().map(|row| row[k]).sum::<f64>());
        let end = |shape: f64, level: f64| Gamma::new(shape, 1.0).map(|law| law.quantile(level) / expected);
        ratio.bounds = Some(Span {
            low: if count > 0.0 { end(count, 0.025)? } else { 0.0 },
            high: end(count + 1.0, 0.975)?,
        });
    }
    Ok(ratio)
}

/// Each row's Brier score, had the prediction been the classes' overall frequencies.
fn of_base_rates(view: &View<'_>) -> Option<Vec<f64>> {
    let classes = view.data.as_classes()?;
    let (n, mut rates) = (classes.len(), vec![0.0; classes.count()]);
    (0..n).for_each(|row| rates[classes.outcome(row)] += classes.design().weight(row) / n as f64);
    let (squares, factor) = (
        rates.iter().map(|rate| rate * rate).sum::<f64>(),
        if classes.row(0).len() == 1 { 0.5 } else { 1.0 },
    );
    Some((0..n).map(|row| factor * (1.0 - 2.0 * rates[classes.outcome(row)] + squares)).collect())
}

/// Each row's CRPS, had the prediction been the distribution of all outcomes.
fn of_climatology(view: &View<'_>) -> Vec<f64> {
    let (rows, design, n) = (view.data.rows(), view.data.design(), view.data.len());
    let mut order: Vec<(f64, f64)> = (0..n).map(|row| (rows.outcome(row)[0], row as f64)).collect();
    parallel::sort_pairs(&mut order);
    let least = order[0].0;
    // The mean distance to the outcomes changes by (share below − share above) per unit.
    let (mut distance, mut below, mut last) =
        (design.mean(n, |row| rows.outcome(row)[0] - least), 0.0, least);
    let mut distances = vec![0.0; n];
    for (y, row) in order {
        distance += (y - last) * (2.0 * below - 1.0);
        (distances[row as usize], below, last) =
            (distance, below + design.weight(row as usize) / n as f64, y);
    }
    let half = design.mean(n, |row| distances[row]) / 2.0;
    distances.into_iter().map(|distance| distance - half).collect()
}

/// 1 − score / the score of ignoring the predictions.
pub(super) fn skill(view: &View<'_>, _: &Context<'_>) -> Result<Estimate> {
    if view.classwise || view.data.vector_dimension().is_some() {
        return Err(view.refuse("the skill"));
    }
    let (scoring, name, reference) = match of_base_rates(view) {
        Some(losses) => (Scoring::brier(), "Brier skill against the base rate", losses),
        None => (Scoring::on_the_line(Crps), "CRPS skill against climatology", of_climatology(view)),
    };
    let (losses, design) = (scoring.losses(&view.data)?, view.data.design());
    let (n, rows) = (losses.len(), view.data.rows());
    let [loss, usual] = [&losses, &reference].map(|all| design.mean(n, |row| all[row]));
    if (0..n).all(|row| rows.outcome(row) == rows.outcome(0)) {
        return Err(Error::degenerate("the skill needs outcomes that differ, but all are equal"));
    }
    if !(loss / usual).is_finite() {
        return Err(Error::degenerate("the skill has no value, since a score is infinite"));
    }
    let moves: Vec<f64> =
        losses.iter().zip(&reference).map(|(ours, its)| (loss / usual * its - ours) / usual).collect();
    let estimate = Estimate::new(name, 1.0 - loss / usual, n).with_error(&design.about_mean(&moves)?);
    Ok(Estimate { bounds: estimate.bounds.map(|span| Span { high: span.high.min(1.0), ..span }), ..estimate })
}
