//! A fitted map, as it is saved and applied.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::methods;
use super::scope::Scope;
use super::steps::{self, Known, Step};
use crate::Design;
use crate::analysis::Analysis;
use crate::analysis::bare::Bare;
use crate::analysis::{Input, Options};
use crate::base::flag::flag;
use crate::base::names::{canonical, listed};
use crate::base::version::FormatVersion;
use crate::context::Context;
use crate::context::answer::Answer;
use crate::input::array::Array;
use crate::input::labels::order_by_name;
use crate::options::{Command, Config};
use crate::recalibration::{Fit, Parameter, VectorMap};
use crate::view::View;
use crate::{Error, Result};

/// A fitted repair. It serialises, and refuses predictions unlike those that it was fitted to. One that no fit
/// could give is refused when it is loaded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "super::validity::Unchecked")]
#[non_exhaustive]
pub struct Map {
    pub(super) format_version: FormatVersion,
    /// As the option `method` names it.
    pub method: String,
    /// The family that it takes.
    pub family: String,
    /// The classes that it takes, in order; empty for other outcomes.
    pub classes: Vec<String>,
    /// In the order that its [recalibrator](crate::recalibration) states.
    pub parameters: Vec<Parameter>,
    /// What a probability of 0 counts as before the map. With one, the map gives neither 0 nor 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<f64>,
    /// Whether it was fitted to amounts or counts, and so makes no ensemble and no quantile negative.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub non_negative: bool,
    /// For the method `stepwise`: the maps that follow each other, each on its own rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// The rows that it was fitted to. A stored map can lack them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fitted_on: Option<Scope>,
}

/// Predictions after a [`Map`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Repaired {
    /// Their family, as the option names it. A map of the PIT gives quantiles.
    pub family: String,
    /// Each parameter by its option's name. Classes always come as `probs`. Images, sequences and the long
    /// layout keep their shape.
    pub parameters: Vec<(String, Array<'static>)>,
    /// The levels, if they are quantiles.
    pub levels: Vec<f64>,
    /// The input's rows that they stand for, from 0: all, unless the options leave some out.
    pub rows: Vec<usize>,
}

impl Repaired {
    /// A repaired value in single precision. Rounding makes no outcome impossible, and no spread 0.
    pub fn single(value: f64, is_probability: bool) -> f32 {
        match value as f32 {
            0.0 if value > 0.0 => 0f32.next_up(),
            1.0 if is_probability && value < 1.0 => 1f32.next_down(),
            rounded => rounded,
        }
    }
}

/// An ensemble keeps its members sorted, so each goes back to the place of its rank.
fn in_given_order(sorted: &[f64], given: &[f64]) -> Vec<f64> {
    let mut places: Vec<usize> = (0..given.len()).filter(|&k| !given[k].is_nan()).collect();
    places.sort_by(|&a, &b| given[a].total_cmp(&given[b]));
    let mut members = vec![f64::NAN; given.len()];
    places
        .into_iter()
        .zip(crate::numeric::summary::sorted(sorted.to_vec()))
        .for_each(|(place, member)| members[place] = member);
    members
}

impl Map {
    pub(super) fn new(method: &str, view: &View<'_>, fit: Fit, steps: Vec<Step>, scope: Scope) -> Self {
        Self {
            format_version: FormatVersion,
            method: method.into(),
            family: view.data.family().into(),
            classes: view.names.clone(),
            parameters: fit.parameters,
            floor: fit.floor,
            non_negative: fit.non_negative,
            steps,
            fitted_on: Some(scope),
        }
    }

    /// A map that is the same for all rows is one step.
    pub(super) fn all_steps(&self) -> Cow<'_, [Step]> {
        if self.method == steps::METHOD {
            return Cow::Borrowed(&self.steps);
        }
        let fit = Fit {
            parameters: self.parameters.clone(),
            fitted_loss: 0.0,
            floor: self.floor,
            non_negative: self.non_negative,
        };
        vec![Step::for_all(&self.method, fit)].into()
    }

    /// Those of the quantiles that it gives, if it maps the PIT.
    fn levels(&self) -> Vec<f64> {
        let steps = self.all_steps();
        steps
            .iter()
            .map(|step| methods::levels_of(&step.method, &step.fit.parameters))
            .find(|levels| !levels.is_empty())
            .unwrap_or_default()
    }

    pub(super) fn dimension(&self) -> Option<usize> {
        self.fitted_on.as_ref()?.dimension
    }

    /// The columns that its steps read, each with whether they compare it as a number.
    #[cfg(feature = "io")]
    pub(crate) fn columns(&self) -> Vec<(String, bool)> {
        let mut all = std::collections::BTreeMap::<String, bool>::new();
        for condition in self.steps.iter().flat_map(|step| &step.conditions) {
            *all.entry(condition.column.clone()).or_default() |=
                condition.above.or(condition.up_to).is_some();
        }
        all.into_iter().collect()
    }

    /// What tells these rows apart, once it is what the map needs.
    fn known(
        &self,
        analysis: &Analysis<'_>,
        view: &View<'_>,
        input: &Input<'_>,
        context: &Context<'_>,
    ) -> Result<Known> {
        let n = view.data.len();
        let features = input.with_features(Design::new(), &analysis.origin, n)?;
        let known =
            Known::new(view, [features.covariates(), &input.group_columns(&analysis.origin, n)?].concat());
        if !known.columns.is_empty() && self.fitted_on.as_ref().is_none_or(|scope| scope.columns.is_empty()) {
            let option = flag(if input.groups.is_empty() { "features" } else { "by" });
            return Err(Error::input(format!("the map is the same for all rows, so it takes no {option}")));
        }
        let labels = self.steps.iter().filter(|step| step.element.is_some()).count();
        let given = if view.labels.is_some() { analysis.origin.per_entry() } else { 1 };
        if labels > 0 && given != labels {
            return Err(Error::input(format!(
                "the map is for {labels} labels in each row, but these predictions have {given}"
            )));
        }
        for column in &known.columns {
            let is_own = |step: &&Step| {
                step.conditions.iter().any(|each| each.equals.is_some() && each.column == *column.name)
            };
            // Groups are all listed, also those that need no step. Subgroups of features are not.
            let groups = self.steps.iter().filter(is_own).filter(|step| step.is_group);
            let mut is_seen = vec![groups.clone().next().is_none(); n];
            for step in groups {
                known.rows(step)?.into_iter().for_each(|row| is_seen[row] = true);
            }
            if is_seen.iter().zip(column.values.iter()).any(|(is_seen, value)| !is_seen && !value.is_nan()) {
                context.warn(format!(
                    "some groups of {} are new to the map, and get only what it does to all rows",
                    column.name
                ));
            }
        }
        Ok(known)
    }

    /// The rows after all steps, and under the prior that the options name.
    fn repaired<'a>(&self, view: &View<'a>, known: &Known, context: &Context<'_>) -> Result<View<'a>> {
        let scope = self.fitted_on.clone().unwrap_or_default();
        if self.method != "none" {
            scope.warn_if_left(view, context)?;
        }
        let view = steps::applied(view, &self.all_steps(), known)?;
        let Some(prior) = &context.options.apply.prior else { return Ok(view) };
        let classes = view
            .data
            .as_classes()
            .filter(|_| view.labels.is_none() && self.steps.iter().all(|step| step.element.is_none()));
        let classes = classes.ok_or_else(|| {
            Error::input(format!("{} is for predictions of one class or event", flag("prior")))
        })?;
        Ok(view.holding(scope.under_prior(&classes, prior)?))
    }

    /// Members of vectors in their given order, which an ensemble forgets.
    fn moved_members(
        &self,
        given: &Array<'_>,
        rows: &[usize],
        known: &Known,
        dimension: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let mut all: Vec<Vec<f64>> = rows.iter().map(|&row| given.row(row).to_vec()).collect();
        for step in self.all_steps().iter() {
            let Some(map) = VectorMap::named(&step.method) else { continue };
            known
                .rows(step)?
                .into_iter()
                .try_for_each(|row| map.move_members(&step.fit, &mut all[row], dimension))?;
        }
        Ok(all)
    }

    fn check(&self, view: &View<'_>, input: &Input<'_>, options: &Config) -> Result<()> {
        self.validate()?;
        let refuse = |ours: String, theirs: String| {
            Err(Error::input(format!("the map is for {ours}, but these predictions {theirs}")))
        };
        if view.data.family() != self.family {
            return refuse(format!("the family {}", self.family), format!("are {}", view.data.family()));
        }
        if view.names.len() != self.classes.len() {
            return refuse(format!("{} classes", self.classes.len()), format!("have {}", view.names.len()));
        }
        let names = &input.parameters[0].1.names;
        let order = self.fitted_on.as_ref().map_or(&[][..], |scope| &scope.order);
        let is_moved =
            |(place, name): (usize, &String)| order.contains(name) && order.get(place) != Some(name);
        if input.parameters.iter().any(|(_, array)| array.names.iter().enumerate().any(is_moved)) {
            return refuse(
                format!("the columns {}, in that order", listed(order)),
                "have them in another".into(),
            );
        }
        let are_counted = |names: &[String]| {
            (0..2).any(|first| (first..).zip(names).all(|(k, name)| *name == k.to_string()))
        };
        let is_in_order = match order_by_name(names, &self.classes) {
            Some(order) => order.is_sorted(),
            None => are_counted(names) || are_counted(&self.classes),
        };
        if names.len() == self.classes.len() && !is_in_order {
            return refuse(
                format!("the classes {}, in that order", listed(&self.classes)),
                format!("have {}", listed(names)),
            );
        }
        if let Some(label) = options
            .input
            .positive
            .as_deref()
            .filter(|label| self.classes.last().is_some_and(|own| canonical(own) != canonical(label)))
        {
            return refuse(
                format!("the label {}", self.classes[self.classes.len() - 1]),
                format!("are for {label}"),
            );
        }
        let given = view
            .data
            .rows()
            .quantiles()
            .map(|data| &data.predictions()[0])
            .filter(|_| !self.levels().is_empty());
        if given.is_some_and(|given| {
            !self.levels().iter().map(|&level| given.position(level)).eq((0..given.levels.len()).map(Some))
        }) {
            let levels: Vec<String> = self.levels().iter().map(f64::to_string).collect();
            return refuse(format!("the levels {}", listed(&levels)), "have others".into());
        }
        Ok(())
    }

    /// Repairs the predictions of an input, which needs no outcomes. In images and sequences, an element whose
    /// values are all missing, or whose probabilities are all 0, is padding and stays as it is.
    pub fn apply(&self, input: &Input<'_>, options: &Options) -> Result<Answer<Repaired>> {
        input.check_parts(Command::Apply)?;
        let options = &options.parsed_for(Command::Apply)?;
        self.apply_to_bare(&Bare::new(input, self.classes.len(), self.dimension(), options)?, input, options)
    }

    /// As [`apply`](Self::apply), without the notes that would differ from batch to batch.
    #[cfg(feature = "io")]
    pub(crate) fn apply_to_batch(&self, input: &Input<'_>, options: &Config) -> Result<Answer<Repaired>> {
        input.check_parts(Command::Apply)?;
        self.apply_to_bare(
            &Bare::new(input, self.classes.len(), self.dimension(), options)?.for_batch(),
            input,
            options,
        )
    }

    fn apply_to_bare(
        &self,
        bare: &Bare<'_>,
        input: &Input<'_>,
        options: &Config,
    ) -> Result<Answer<Repaired>> {
        let analysis = bare.analysis()?;
        analysis.answer_for_batch(options, |view, context| {
            self.check(view, input, options)?;
            let rows: Vec<usize> = (0..view.data.len()).map(|row| analysis.source(row)).collect();
            let known = self.known(&analysis, view, input, context)?;
            let steps = self.all_steps();
            let after = self.repaired(view, &known, context)?;
            let levels = after.data.rows().levels().unwrap_or_default().to_vec();
            let has_cov = input.get("cov").is_some() || steps.iter().any(|step| step.method == "covariance");
            let mut found = match input.get("members").zip(self.dimension()) {
                Some((given, dimension)) => Some(vec![(
                    "members",
                    self.moved_members(given, &rows, &known, dimension)?.iter().collect(),
                )]),
                None => methods::parameters(&after.data, has_cov),
            };
            let has_floor = steps.iter().any(|step| step.fit.floor.is_some());
            if let Some([(_, probabilities)]) = found.as_deref_mut().filter(|_| has_floor) {
                // Their logarithms are finite, but the numbers themselves can round to an end.
                let inside = |p: &mut f64| *p = p.clamp(f64::MIN_POSITIVE, 1f64.next_down());
                probabilities.values.iter_mut().for_each(inside);
            }
            if let (Some([(_, members)]), Some(given), Some(_)) =
                (found.as_deref_mut(), input.get("members"), view.data.rows().samples())
            {
                let ordered = |(own, &row): (&[f64], &usize)| match levels.is_empty() && !own.is_empty() {
                    true => in_given_order(own, given.row(row)),
                    false => own.to_vec(),
                };
                *members = members.rows().zip(&rows).map(ordered).collect();
            }
            let parameters = match found {
                Some(found) => found
                    .into_iter()
                    .map(|(name, own)| Ok((name.into(), bare.laid_out(&analysis, name, own.values)?)))
                    .collect::<Result<_>>()?,
                None => bare.as_given(&analysis)?,
            };
            Ok(Repaired {
                family: if after.data.family() == view.data.family() {
                    input.family.clone()
                } else {
                    after.data.family().into()
                },
                parameters,
                levels,
                rows: bare.rows(&analysis),
            })
        })
    }
}
