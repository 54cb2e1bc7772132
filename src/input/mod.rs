//! Predictions and outcomes as raw arrays, before any check.

pub(crate) mod array;
pub(crate) mod builder;
mod chain;
pub(crate) mod coded;
pub(crate) mod counts;
pub(crate) mod design;
pub(crate) mod gathered;
pub(crate) mod grouping;
pub(crate) mod kept;
pub(crate) mod labels;
mod long;
mod members;
pub(crate) mod objects;
pub(crate) mod origin;
mod pieces;
mod sampling;
pub(crate) mod shapes;
mod strays;
pub(crate) mod structure;
mod transform;

pub use array::Array;

use std::sync::Arc;

use crate::Error;
use crate::Result;
use crate::base::lines::Lines;
use crate::base::text::normal;
use crate::family::{Shared, Space};
use crate::options::{Command, ROWS};
use crate::view::function::{self, Psi};
use coded::Coded;
use gathered::Gathered;
use sampling::Sampling;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Targets<'a> {
    Numbers(Array<'a>),
    /// With the name of their column, in words. An empty label is missing.
    Labels(Vec<String>, String),
}

impl Targets<'_> {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Numbers(array) => array.rows(),
            Self::Labels(labels, _) => labels.len(),
        }
    }
}

/// The arrays that an [`Analysis`](crate::analysis::Analysis) is built from. The `io` feature reads one from
/// a file.
///
/// Images, sequences and multi-label outputs go in as [`Array::shaped`]: class probabilities with
/// one axis more than the outcomes, or the parameters of a family of numbers in the outcomes' shape.
/// Each element is then a row, and each entry of the first axis a cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct Input<'a> {
    pub(crate) family: String,
    pub(crate) row: Row,
    pub(crate) parameters: Vec<(String, Array<'a>)>,
    pub(crate) targets: Option<Targets<'a>>,
    pub(crate) groups: Vec<(String, Vec<String>)>,
    pub(crate) features: Vec<(String, Targets<'a>)>,
    pub(crate) sampling: Sampling<'a>,
    pub(crate) ids: Option<Vec<String>>,
    /// What a kind of outcome knows of each row beside the outcome, by the option that names its column.
    pub(crate) marks: Vec<(&'static str, Targets<'a>)>,
    pub(crate) long: Option<Long<'a>>,
    /// The objects, if members and outcomes are places among them.
    pub(crate) space: Option<Shared<dyn Space>>,
    /// Each with its name, and its values for the members and for the outcomes.
    pub(crate) quantities: Vec<(String, [Array<'a>; 2])>,
    pub(crate) lens: Option<Shared<Psi>>,
    /// What tells forecasts apart, or the tasks of each model.
    pub(crate) keys: Option<Coded>,
    pub(crate) models: Option<Coded>,
    /// The classes from the lowest, if the outcomes say so.
    pub(crate) order: Vec<String>,
    /// The axes after the first that were made rows of, if any.
    pub(crate) elements: Vec<usize>,
    pub(crate) locations: Option<Box<Input<'a>>>,
    pub(crate) lines: Lines,
    /// For each row, whether the reader left it out; empty if it left none out.
    pub(crate) left_out: Vec<bool>,
    /// Whether those include the rows with an ignored label.
    pub(crate) has_ignored: bool,
    /// Whether the outcomes are places among each row's top labels, or infinite for the rest.
    pub(crate) has_rest: bool,
    /// Whether a file held it, so that no language's convention says where its labels count from.
    pub(crate) is_from_file: bool,
    /// Whether the reader chose the columns of probabilities.
    pub(crate) columns_by_default: bool,
    pub(crate) assumptions: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl<'a> Input<'a> {
    pub(crate) fn empty(family: &str, row: Row) -> Self {
        let (parameters, targets, groups, locations, lines, columns_by_default, assumptions, warnings) =
            Default::default();
        Self {
            family: family.into(),
            row,
            parameters,
            targets,
            groups,
            features: Vec::new(),
            sampling: Sampling::default(),
            ids: None,
            marks: Vec::new(),
            long: None,
            space: None,
            quantities: Vec::new(),
            lens: None,
            keys: None,
            models: None,
            order: Vec::new(),
            elements: Vec::new(),
            locations,
            lines,
            left_out: Vec::new(),
            has_ignored: false,
            has_rest: false,
            is_from_file: false,
            columns_by_default,
            assumptions,
            warnings,
        }
    }

    /// Sets a parameter of the family, such as `probs`, `mean` or `sd`. They are named as in
    /// [`OPTIONS`](crate::analysis::OPTIONS).
    #[must_use]
    pub fn parameter(mut self, name: &str, values: Array<'a>) -> Self {
        self.parameters.retain(|(other, _)| other != name);
        self.parameters.push((name.into(), values));
        self
    }

    /// Sets the outcomes as numbers: values, class numbers or one-hot rows.
    #[must_use]
    pub fn targets(self, targets: Array<'a>) -> Self {
        Self { targets: Some(Targets::Numbers(targets)), ..self }
    }

    /// Sets the outcomes as class labels. An empty label is a missing value.
    #[must_use]
    pub fn labels(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            targets: Some(Targets::Labels(
                labels.into_iter().map(Into::into).collect(),
                "the outcomes".into(),
            )),
            ..self
        }
    }

    /// Says that the labels are ordered, as these are. The ranked probability score then refuses columns in another order.
    #[must_use]
    pub fn ordered(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { order: labels.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the outcomes, where each row has probabilities only for its own likeliest `labels`, as in a language model's log.
    /// The rest of its probability is one more class. Labels match exactly, and an empty outcome is missing.
    #[must_use]
    pub fn top_labels<L: AsRef<str>>(self, labels: &[Vec<L>], outcomes: &[impl AsRef<str>]) -> Self {
        let place = |(row, outcome): (usize, &str)| match labels.get(row).filter(|_| !outcome.is_empty()) {
            Some(own) => {
                own.iter().position(|label| label.as_ref() == outcome).map_or(f64::INFINITY, |k| k as f64)
            }
            None => f64::NAN,
        };
        let places: Vec<f64> = outcomes.iter().map(AsRef::as_ref).enumerate().map(place).collect();
        Self { has_rest: true, ..self.targets(Array::column(places)) }
    }

    /// For an ensemble: one more number by which each outcome is ranked among its members, given for each member and for each
    /// outcome. It may depend on the row, as the likelihood of its data does. Reports, the exact test and monitors take it.
    #[must_use]
    pub fn quantity(mut self, name: impl Into<String>, members: Array<'a>, outcomes: Array<'a>) -> Self {
        self.quantities.push((name.into(), [members, outcomes]));
        self
    }

    /// Looks through the lens ψ(y, p), as [`FromFn`](crate::lens::FromFn) does for a typed data set. ψ gets an outcome's
    /// coordinates or its class's position, and the row's parameters by name: `probs` for any classifier.
    #[must_use]
    pub fn through(
        self,
        psi: impl Fn(&[f64], &[(&str, &[f64])]) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        Self { lens: Some(Shared::new(Arc::new(function::checked(psi)))), ..self }
    }

    /// Makes the outcomes right-censored times: 1 where the event came then, and 0 where it came later. The options
    /// `cause` and `censored` allow other codes.
    #[must_use]
    pub fn events(self, events: Array<'a>) -> Self {
        self.marked("event", Targets::Numbers(events))
    }

    /// As [`events`](Self::events), for codes that are words. An empty one is a missing value.
    #[must_use]
    pub fn event_labels(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.marked("event", Targets::Labels(labels.into_iter().map(Into::into).collect(), String::new()))
    }

    /// For censored times: sets when each row came under observation, counted from time 0 of its prediction.
    #[must_use]
    pub fn entry_times(self, entries: Array<'a>) -> Self {
        self.marked("entry", Targets::Numbers(entries))
    }

    pub(crate) fn marked(mut self, option: &'static str, values: Targets<'a>) -> Self {
        self.marks.retain(|(other, _)| *other != option);
        self.marks.push((option, values));
        self
    }

    pub(crate) fn mark(&self, option: &str) -> Option<&Targets<'a>> {
        self.marks.iter().find(|(other, _)| *other == option).map(|(_, values)| values)
    }

    /// Sets each row's subgroup, and a name for what the subgroups are. Many distinct numbers are cut into ranges.
    #[must_use]
    pub fn by(self, name: impl Into<String>, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { groups: Vec::new(), ..self }.and_by(name, groups)
    }

    /// Parts the subgroups of [`by`](Self::by) further, by another column.
    #[must_use]
    pub fn and_by(
        mut self,
        name: impl Into<String>,
        groups: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.groups.push((name.into(), groups.into_iter().map(|group| normal(&group.into())).collect()));
        self
    }

    /// Sets what to call each row where results name it.
    #[must_use]
    pub fn ids(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ids: Some(ids.into_iter().map(|id| normal(&id.into())).collect()), ..self }
    }

    /// Sets the test locations of the UCME and the CME test, in the same family.
    #[must_use]
    pub fn locations(self, locations: Self) -> Self {
        Self { locations: Some(Box::new(locations)), ..self }
    }

    /// Fails if it holds what an option would name that the command does not take.
    pub(crate) fn check_parts(&self, command: Command) -> Result<()> {
        let own = [
            // A map knows whether it takes these.
            ("by", !self.groups.is_empty() && command != Command::Apply),
            ("features", !self.features.is_empty() && command != Command::Apply),
            ("top-labels", self.has_rest),
            ("locations", self.locations.is_some()),
            ("lens", self.lens.is_some()),
        ];
        if !self.quantities.is_empty()
            && !matches!(command, Command::Report | Command::Test | Command::Monitor)
        {
            return Err(Error::input(format!(
                "quantities are for report, test and monitor, not {}",
                command.name()
            )));
        }
        if matches!(command, Command::Recalibrate | Command::Apply) && self.space.is_some() {
            return Err(Error::unsupported(format!("no map repairs {}", self.family)));
        }
        if matches!(command, Command::Recalibrate | Command::Apply) && self.get("member-weights").is_some() {
            return Err(Error::input("no map repairs members with weights")
                .with_hint("draw members with those chances, and repair these"));
        }
        let marks = self.marks.iter().map(|(option, _)| (*option, true));
        let mut given = own.into_iter().chain(marks).chain(self.sampling.parts()).filter(|part| part.1);
        given.try_for_each(|(name, _)| {
            ROWS.iter().filter(|row| row.name == name).try_for_each(|row| row.check(command))
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Array<'a>> {
        self.parameters.iter().find(|(other, _)| other == name).map(|(_, array)| array)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Long<'a> {
    /// Each row's level, sample or class.
    Rows(Targets<'a>),
    /// The reader has kept only the first row of each forecast, beside all its values.
    #[cfg_attr(not(feature = "io"), allow(dead_code))]
    Gathered(Gathered),
}

/// What one prediction takes of each parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Row {
    /// One number.
    Numbers,
    /// One number, for one event.
    Event,
    /// A number for each class.
    Classes,
    /// Coordinates, components or members.
    Lists,
    /// The same, in a family whose outcomes can be vectors.
    Vectors,
    /// A curve. Every job holds all such rows at once.
    Held,
    /// A number for each level, which may also have a row of its own.
    Levels,
    /// A place among the objects for each member. Every job holds these too.
    Objects,
}
