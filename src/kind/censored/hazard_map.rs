//! The repair of risks and curves: a + b·x for the log cumulative hazard x, with an a for each time.

use std::sync::Arc;

use super::curve::{Curve, Grid, is_same_time};
use super::fit::{self, Pool, link, unlink};
use super::follow_up::{FollowUp, Form};
use super::horizon::AtHorizon;
use super::predictions::Predictions;
use crate::base::number::Short;
use crate::base::{check, parallel};
use crate::family::Bernoulli;
use crate::recalibration::{Fit, Parameter};
use crate::view::Data;
use crate::{Dataset, Error, ErrorKind, Result};

/// A time has an intercept of its own if so many rows had the event by then, and so many had not.
const FEWEST_ROWS: f64 = 5.0;

/// For risks, or for curves with so many points.
pub(super) fn names(points: Option<usize>) -> Vec<String> {
    let Some(points) = points else { return ["horizon", "a", "b"].map(String::from).into() };
    let numbered = |name: &'static str| (1..=points).map(move |k| format!("{name} {k}"));
    numbered("time").chain(numbered("a")).chain(["b".into()]).collect()
}

/// The times, their intercepts and the slope.
fn parts(parameters: &[Parameter]) -> (&[Parameter], &[Parameter], f64) {
    let count = parameters.len() / 2;
    (&parameters[..count], &parameters[count..2 * count], parameters[2 * count].value)
}

pub(super) fn check(parameters: &[Parameter], is_curve: bool, keeps_slope: bool) -> Result<()> {
    let (times, _, slope) = parts(parameters);
    times.iter().try_fold(0.0, |before, time| match time.value > before {
        true => Ok(time.value),
        false => Err(Error::invalid(&time.name, time.value, format!("above {before}"))),
    })?;
    match () {
        () if keeps_slope && slope != 1.0 => Err(Error::invalid("b", slope, "1")),
        () if is_curve => check::non_negative("b", slope).map(drop),
        () => Ok(()),
    }
}

/// Those of these times that have enough rows, and the rows at each.
fn knots(
    predictions: Predictions<'_>,
    seen: FollowUp<'_>,
    times: &[f64],
) -> Result<(Vec<f64>, Vec<Vec<Pool>>)> {
    let mut knots = Vec::new();
    let mut refusal = None;
    for &time in times {
        match AtHorizon::new(seen, time, predictions.risks(time)?) {
            Ok(at) if at.observed().min(1.0 - at.observed()) * seen.len() as f64 >= FEWEST_ROWS => {
                knots.push((time, fit::pools(&at.ranking, &at.tallies, seen.design)));
            }
            Ok(_) => {}
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                refusal = refusal.or(Some(error))
            }
            Err(error) => return Err(error),
        }
    }
    if knots.is_empty() {
        let few = format!("the map needs {FEWEST_ROWS} rows with the event and {FEWEST_ROWS} without it");
        return Err(refusal.unwrap_or_else(|| Error::degenerate(few)));
    }
    Ok(knots.into_iter().unzip())
}

/// The line through these points, which is flat beyond them.
fn between(places: &[f64], values: &[f64], place: f64) -> f64 {
    let next = places.partition_point(|&own| own < place);
    let [from, to] = [next.saturating_sub(1), next.min(places.len() - 1)];
    let share = if from < to { (place - places[from]) / (places[to] - places[from]) } else { 0.0 };
    values[from] + share * (values[to] - values[from])
}

/// Risks have a `horizon`. The `slope` is fitted unless it is given.
pub(super) fn fit(
    predictions: Predictions<'_>,
    seen: FollowUp<'_>,
    horizon: Option<f64>,
    slope: Option<f64>,
) -> Result<Fit> {
    let is_curve = matches!(predictions.marks.form, Form::Curves(_));
    let [times, judged] = match is_curve {
        true => [predictions.points(predictions.end()), predictions.ends(predictions.well_followed())],
        false => [Vec::from_iter(horizon), Vec::from_iter(horizon)],
    };
    let (knots, pools) = knots(predictions, seen, &judged)?;
    let (intercepts, slope) = match fit::parallel_lines(&pools, slope) {
        // A curve would fall along time.
        Some((_, slope)) if is_curve && slope < 0.0 => fit::parallel_lines(&pools, Some(0.0)),
        lines => lines,
    }
    .ok_or_else(|| {
        Error::degenerate("no finite map is best, since the outcomes are separated or the risks all equal")
    })?;

    // An intercept also makes up for what the slope does to the mean risk, which grows along time. Only the rest,
    // the shift of that mean, is smooth enough to be carried to other times.
    let n = seen.len();
    let drift = |time: f64| -> Result<f64> {
        let risks = predictions.risks(time)?;
        let least = 0.5 / n as f64;
        Ok((1.0 - slope) * link(seen.design.mean(n, |row| risks[row]).clamp(least, 1.0 - least)))
    };
    let shifts = knots.iter().zip(intercepts).map(|(&time, intercept)| Ok(intercept - drift(time)?));
    let shifts = shifts.collect::<Result<Vec<f64>>>()?;
    let intercepts = times.iter().map(|&time| Ok(between(&knots, &shifts, time) + drift(time)?));
    let values = [&times[..], &intercepts.collect::<Result<Vec<f64>>>()?, &[slope]].concat();
    // Squares of pseudo-values are no score.
    Ok(Fit::new(names(is_curve.then_some(times.len())).into_iter().zip(values), f64::NAN))
}

/// It is never 0 or 1.
fn repaired(risk: f64, intercept: f64, slope: f64) -> f64 {
    unlink(intercept + slope * link(risk)).clamp(f64::EPSILON, 1.0 - f64::EPSILON)
}

pub(super) fn of_risks(fit: &Fit, data: &Data<'_>) -> Result<Data<'static>> {
    let Data::Binary(able) = data else { return Err(Error::unsupported("the map is for risks or curves")) };
    let risks = parallel::rows(data.len(), 100.0, |row| {
        let (_, intercepts, slope) = parts(&fit.parameters);
        Bernoulli::new(repaired(able.data.predictions()[row].p(), intercepts[0].value, slope))
    })?;
    Ok(Dataset::unchecked(risks.into(), able.data.targets().clone()).under(data.design()).into())
}

pub(super) fn of_curves<const IS_INCIDENCE: bool>(
    fit: &Fit,
    data: &Data<'_>,
    grid: &Arc<Grid>,
) -> Result<Data<'static>> {
    // At time 0 a curve stays as it is.
    let (times, ..) = parts(&fit.parameters);
    let place = |&time: &f64| match times.iter().position(|own| is_same_time(own.value, time)) {
        None if time > 0.0 => {
            Err(Error::input(format!("the map has no point at time {}", Short::precise(time)))
                .with_hint("give the curves at the times that it was fitted to, or at some of them"))
        }
        place => Ok(place),
    };
    let places = grid.times.iter().map(place).collect::<Result<Vec<_>>>()?;
    let rows = data.rows();
    let curves = parallel::rows(data.len(), 100.0 * places.len() as f64, |row| {
        let (_, intercepts, slope) = parts(&fit.parameters);
        let mut highest: f64 = 0.0;
        let value = |(&value, place): (&f64, &Option<usize>)| {
            let risk = grid.risk(value);
            highest = highest.max(place.map_or(risk, |place| repaired(risk, intercepts[place].value, slope)));
            grid.risk(highest)
        };
        Curve::<IS_INCIDENCE>::new(grid, rows.prediction(row).iter().zip(&places).map(value).collect())
    })?;
    let outcomes = (0..data.len()).map(|row| rows.outcome(row)[0]).collect();
    Ok(Dataset::unchecked(curves.into(), outcomes).under(data.design()).into())
}
