//! Maps that differ between rows: one for all, and after it one for each group, label or subgroup that needs it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::methods::{self, Job, among};
use super::paired::Difference;
use super::proof::{finite_score, is_beyond};
use crate::base::number::Short;
use crate::context::Context;
use crate::design::Covariate;
use crate::finding::Condition;
use crate::recalibration::Fit;
use crate::view::{Data, View};
use crate::{Error, Result, search};

pub(super) const METHOD: &str = "stepwise";
/// The methods that a part of the rows can afford. Others serve only where none of these applies.
const SIMPLE: [&str; 14] = [
    "temperature",
    "power",
    "platt",
    "beta",
    "class-biases",
    "vector",
    "scale",
    "shift-scale",
    "relative-shift-scale",
    "factor",
    "negative-binomial",
    "coordinate-scale",
    "baseline-hazard",
    "cloglog",
];
/// What each parameter must add to twice the log likelihood. Akaike's 2 would give many right groups a step.
const PRICE: f64 = 3.0;
/// A part needs so many rows for each parameter.
const ROWS_EACH: usize = 10;
/// The most subgroups of the features that get a step.
const SUBGROUPS: usize = 60;

/// One map of a stepwise [`Map`](super::Map), with the rows that it is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The rows must meet all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// In an array of rows × labels: the position of the one label that it is for, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<usize>,
    /// Whether its rows are one of the user's groups, and no subgroup that a search found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_group: bool,
    /// As the option `method` names it.
    pub method: String,
    /// What that method learned.
    pub fit: Fit,
}

impl Step {
    pub(super) fn for_all(method: &str, fit: Fit) -> Self {
        Self {
            conditions: Vec::new(),
            element: None,
            is_group: false,
            method: method.into(),
            fit: Fit { fitted_loss: 0.0, ..fit },
        }
    }

    pub(super) fn is_for_all(&self) -> bool {
        self.conditions.is_empty() && self.element.is_none()
    }
}

impl fmt::Display for Step {
    /// Its rows.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            _ if self.is_for_all() => write!(f, "all rows"),
            Some(label) => write!(f, "label {label}"),
            None => write!(
                f,
                "{}",
                self.conditions.iter().map(Condition::to_string).collect::<Vec<_>>().join(" and ")
            ),
        }
    }
}

/// What tells the rows of a view apart.
pub(super) struct Known {
    n: usize,
    pub(super) columns: Vec<Covariate>,
    /// The rows of each label.
    pub(super) labels: Vec<Vec<usize>>,
}

impl Known {
    pub(super) fn new(view: &View<'_>, columns: Vec<Covariate>) -> Self {
        let mut labels: Vec<Vec<usize>> = Vec::new();
        for (row, &label) in view.labels.iter().flat_map(|all| all.iter()).enumerate() {
            labels.resize(labels.len().max(label + 1), Vec::new());
            labels[label].push(row);
        }
        Self { n: view.data.len(), columns, labels }
    }

    pub(super) fn rows(&self, step: &Step) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = match step.element {
            Some(label) => self.labels.get(label).cloned().unwrap_or_default(),
            None => (0..self.n).collect(),
        };
        for condition in &step.conditions {
            let column =
                self.columns.iter().find(|column| *column.name == condition.column).ok_or_else(|| {
                    Error::input(format!("the map needs the column {:?}", condition.column)).with_hint(
                        "give the groups and features that it was fitted with, under the same names",
                    )
                })?;
            let holds = condition.on(column)?;
            rows.retain(|&row| holds(column.values[row]));
        }
        Ok(rows)
    }
}

/// The rows after these steps, in their order.
pub(super) fn applied<'a>(view: &View<'a>, steps: &[Step], known: &Known) -> Result<View<'a>> {
    let mut view = view.clone();
    // Steps for different rows are written back together.
    let mut parts: Vec<(Vec<usize>, Data<'static>)> = Vec::new();
    let mut is_taken = vec![false; known.n];
    for step in steps.iter().filter(|step| step.method != "none") {
        let rows = known.rows(step)?;
        if rows.iter().any(|&row| is_taken[row]) {
            view = view.replaced(&std::mem::take(&mut parts))?;
            is_taken.fill(false);
        }
        if step.is_for_all() {
            view = view.holding(methods::apply(&view, &step.method, &step.fit)?);
        } else if !rows.is_empty() {
            let data = methods::apply(&view.select(&rows)?, &step.method, &step.fit)
                .map_err(|error| among(error, &rows))?;
            rows.iter().for_each(|&row| is_taken[row] = true);
            parts.push((rows, data));
        }
    }
    view.replaced(&parts)
}

/// Which steps are to be fitted.
pub(super) struct Plan<'p> {
    pub(super) known: Known,
    /// The rows of each group and label, as steps that do nothing yet.
    pub(super) parts: Vec<Step>,
    pub(super) is_searched: bool,
    /// The method for all rows, unless that is none.
    pub(super) base: Option<(&'p str, &'p dyn Job)>,
    /// The method for each part, if the user named one.
    pub(super) asked: Option<&'p str>,
    pub(super) is_floored: bool,
}

impl Plan<'_> {
    /// The method that gains most on these rows, less the price of its parameters.
    fn best(
        &self,
        part: &View<'_>,
        asked: Option<&str>,
        context: &Context<'_>,
    ) -> Result<Option<(&'static str, Fit)>> {
        let levels = part.data.rows().levels().unwrap_or(&methods::ANY_LEVELS);
        let mut jobs = match methods::jobs(part, levels, self.is_floored, context) {
            Err(error) if is_beyond(&error) => return Ok(None),
            jobs => jobs?,
        };
        match asked {
            Some(name) => jobs.retain(|job| job.0 == name),
            None if jobs.iter().any(|job| SIMPLE.contains(&job.0)) => {
                jobs.retain(|job| SIMPLE.contains(&job.0))
            }
            None => {}
        }
        let n = part.data.len();
        let score = finite_score(&[part], context);
        let mut tried = Vec::new();
        for (name, job) in jobs {
            let names = tried.iter().map(|each: &(_, _, _)| each.0);
            if asked.is_none() && !methods::is_worth_trying(name, part, &names.collect::<Vec<_>>()) {
                continue;
            }
            let (fit, data) = match job.fit().and_then(|fit| Ok((job.apply(&fit)?, fit))) {
                Err(error) if is_beyond(&error) => continue,
                found => found.map(|(data, fit)| (fit, data))?,
            };
            if data.family() != part.data.family() {
                continue;
            }
            if asked.is_some() {
                return Ok(Some((name, fit)));
            }
            let losses = part
                .losses(score, context)
                .and_then(|before| Ok((before, part.holding(data).losses(score, context)?)));
            let gain =
                losses.and_then(|(before, after)| Difference::new(&before, &after, part.data.design()));
            let is_affordable = n >= ROWS_EACH * methods::freedom(name, &fit);
            tried.extend(
                gain.ok().filter(|gain| gain.difference > 0.0 && is_affordable).map(|gain| (name, fit, gain)),
            );
        }
        // A gain from fitting is about half of a chi-squared, and its standard error about the root of that. So this is
        // the unit in which any score under any design counts as a log likelihood.
        let Some(greatest) =
            tried.iter().map(|each| each.2).max_by(|a, b| a.difference.total_cmp(&b.difference))
        else {
            return Ok(None);
        };
        let unit = (greatest.standard_error.powi(2) / (2.0 * greatest.difference)).max(f64::MIN_POSITIVE);
        let merit = |(name, fit, gain): &(&str, Fit, Difference)| {
            2.0 * gain.difference / unit - PRICE * methods::freedom(name, fit) as f64
        };
        let best = tried
            .into_iter()
            .filter(|each| merit(each) > 0.0)
            .reduce(|a, b| if merit(&b) > merit(&a) { b } else { a });
        Ok(best.map(|(name, fit, _)| (name, fit)))
    }

    /// The steps that the rows `seen` call for, and all rows after those.
    pub(super) fn fit<'a>(
        &self,
        view: &View<'a>,
        seen: &[usize],
        context: &Context<'_>,
    ) -> Result<(Vec<Step>, View<'a>)> {
        let context = &context.silent();
        let mut steps = Vec::new();
        let mut view = view.clone();
        if let Some((name, job)) = self.base {
            let (fit, data) = job.after(seen)?;
            steps.push(Step::for_all(name, fit));
            view = view.holding(data);
        }
        let fitted = |view: &View<'_>, place: &Step, asked: Option<&str>| -> Result<Step> {
            let mut rows = self.known.rows(place)?;
            rows.retain(|row| seen.binary_search(row).is_ok());
            let best = (rows.len() > 1).then(|| self.best(&view.select(&rows)?, asked, context));
            let (method, fit) = best
                .transpose()
                .map_err(|error| among(error, &rows))?
                .flatten()
                .unwrap_or(("none", Fit::default()));
            Ok(Step { method: method.into(), fit: Fit { fitted_loss: 0.0, ..fit }, ..place.clone() })
        };
        // The groups come first, and the labels then.
        for round in self.parts.chunk_by(|a, b| a.element.is_some() == b.element.is_some()) {
            let more =
                round.iter().map(|place| fitted(&view, place, self.asked)).collect::<Result<Vec<_>>>()?;
            view = applied(&view, &more, &self.known)?;
            steps.extend(more);
        }
        for _ in (0..SUBGROUPS).filter(|_| self.is_searched) {
            let own = view.select(seen)?;
            let Some(conditions) = search::furthest(&own.kind().residuals(context)?, own.data.design())?
            else {
                break;
            };
            let step = fitted(&view, &Step { conditions, ..Step::for_all("none", Fit::default()) }, None)?;
            if step.method == "none" {
                break;
            }
            view = applied(&view, std::slice::from_ref(&step), &self.known)?;
            steps.push(step);
        }
        Ok((steps, view))
    }
}

impl Condition {
    /// Whether a value of this column meets it. Files and languages spell one number or truth value in several ways.
    fn on<'c>(&'c self, column: &'c Covariate) -> Result<Box<dyn Fn(f64) -> bool + 'c>> {
        let is_in = move |number: f64| {
            self.above.is_none_or(|edge| number > edge) && self.up_to.is_none_or(|edge| number <= edge)
        };
        let number = |text: &str| text.replace(',', ".").parse::<f64>().ok();
        let plain = |text: &str| match text.to_lowercase().as_str() {
            "true" => "1".to_owned(),
            "false" => "0".to_owned(),
            _ => text
                .strip_suffix(".0")
                .filter(|whole| whole.parse::<i64>().is_ok())
                .unwrap_or(text)
                .to_owned(),
        };
        if self.equals.is_none() && self.above.is_none() && self.up_to.is_none() {
            return Ok(Box::new(f64::is_nan));
        }
        let Some(levels) = &column.levels else {
            let wanted = self.equals.as_deref().map(|label| number(&plain(label)));
            return Ok(Box::new(move |value| {
                is_in(value) && wanted.is_none_or(|wanted| wanted == Some(value))
            }));
        };
        let holds = |level: &String| match &self.equals {
            Some(label) if levels.contains(label) => Ok(level == label),
            Some(label) => Ok(plain(level) == plain(label)),
            None => number(level).map(is_in).ok_or_else(|| {
                let edge = Short::whole(self.above.or(self.up_to).unwrap_or_default());
                Error::input(format!("the map compares {} with {edge}, but it holds {level:?}", self.column))
            }),
        };
        let holds: Vec<bool> = levels.iter().map(holds).collect::<Result<_>>()?;
        Ok(Box::new(move |value| !value.is_nan() && holds[value as usize]))
    }
}
