//! A fitted map, as it is saved and applied.

use serde::{Deserialize, Serialize};

use super::methods;
use crate::analysis::bare::Bare;
use crate::analysis::{Input, Options};
use crate::base::names::{canonical, listed};
use crate::base::version::FormatVersion;
use crate::context::answer::Answer;
use crate::input::array::Array;
use crate::input::labels::order_by_name;
use crate::kind::CensoredMap;
use crate::options::{Command, Config};
use crate::recalibration::{Fit, Parameter};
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
    pub(super) fn new(method: &str, view: &View<'_>, fit: Fit) -> Self {
        Self {
            format_version: FormatVersion,
            method: method.into(),
            family: view.data.family().into(),
            classes: view.names.clone(),
            parameters: fit.parameters,
            floor: fit.floor,
            non_negative: fit.non_negative,
        }
    }

    fn fit(&self) -> Fit {
        Fit {
            parameters: self.parameters.clone(),
            fitted_loss: 0.0,
            floor: self.floor,
            non_negative: self.non_negative,
        }
    }

    fn levels(&self) -> Vec<f64> {
        let count = if self.method == "pit" { self.parameters.len() / 2 } else { 0 };
        self.parameters[..count].iter().map(|level| level.value).collect()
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
        let given =
            view.data.rows().quantiles().map(|data| &data.predictions()[0]).filter(|_| self.method == "pit");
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
        self.apply_to_bare(&Bare::new(input, self.classes.len(), options)?, input, options)
    }

    /// As [`apply`](Self::apply), without the notes that would differ from batch to batch.
    #[cfg(feature = "io")]
    pub(crate) fn apply_to_batch(&self, input: &Input<'_>, options: &Config) -> Result<Answer<Repaired>> {
        input.check_parts(Command::Apply)?;
        self.apply_to_bare(&Bare::new(input, self.classes.len(), options)?.for_batch(), input, options)
    }

    fn apply_to_bare(
        &self,
        bare: &Bare<'_>,
        input: &Input<'_>,
        options: &Config,
    ) -> Result<Answer<Repaired>> {
        let analysis = bare.analysis()?;
        analysis.answer_for_batch(options, |view, _| {
            self.check(view, input, options)?;
            let rows: Vec<usize> = (0..view.data.len()).map(|row| analysis.source(row)).collect();
            let mut levels = view.data.rows().levels().unwrap_or_default().to_vec();
            let mut found = if self.method == "none" {
                methods::parameters(&view.data)
            } else if let Some(map) = CensoredMap::named(&self.method) {
                methods::parameters(&map.apply(&[self.fit()], &|_| 0, view)?)
            } else {
                levels = self.levels();
                let jobs =
                    methods::jobs(view, if levels.is_empty() { &[0.25, 0.75] } else { &levels }, false)?;
                methods::parameters(&methods::find(&jobs, &self.method, view)?.apply(&self.fit())?)
            };
            if let (Some([(_, probabilities)]), Some(_)) = (found.as_deref_mut(), self.floor) {
                // Their logarithms are finite, but the numbers themselves can round to an end.
                let inside = |p: &mut f64| *p = p.clamp(f64::MIN_POSITIVE, 1f64.next_down());
                probabilities.iter_mut().flatten().for_each(inside);
            }
            if let (Some([(_, members)]), Some(given), Some(_)) =
                (found.as_deref_mut(), input.get("members"), view.data.rows().samples())
            {
                members
                    .iter_mut()
                    .zip(&rows)
                    .filter(|(own, _)| levels.is_empty() && !own.is_empty())
                    .for_each(|(own, &row)| *own = in_given_order(own, given.row(row)));
            }
            let parameters = match found {
                Some(found) => found
                    .into_iter()
                    .map(|(name, own)| Ok((name.into(), bare.laid_out(&analysis, name, own.concat())?)))
                    .collect::<Result<_>>()?,
                None => bare.as_given(&analysis)?,
            };
            Ok(Repaired {
                family: if levels.is_empty() { input.family.clone() } else { "quantiles".into() },
                parameters,
                levels,
                rows: bare.rows(&analysis),
            })
        })
    }
}
