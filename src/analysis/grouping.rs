//! Subgroups that the user names, and the features to search for others.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Array;
use super::input::{Input, Targets};
use crate::options::{Command, Config};

use super::origin::Origin;
use super::{Analysis, Answer, Context, Options, View};
use crate::base::flag::flag;
use crate::base::text::normal;
use crate::base::{check, limits};
use crate::search::{range_names, round_edges};
use crate::{Design, Error, ErrorKind, Result};

/// A result for the rows of one subgroup. In JSON the result's fields stand beside `group` and `rows`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group<T> {
    /// The value that its rows share.
    pub group: String,
    /// Their number.
    pub rows: usize,
    /// The result.
    #[serde(flatten)]
    pub result: T,
}

impl<'a> Input<'a> {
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

    /// Adds numbers for the report to search, as [`Design::covariate`] does: one feature for each column.
    #[must_use]
    pub fn feature(mut self, name: impl Into<String>, values: Array<'a>) -> Self {
        self.features.push((name.into(), Targets::Numbers(values)));
        self
    }

    /// Adds labels for the report to search, as [`Design::factor`] does.
    #[must_use]
    pub fn factor(
        mut self,
        name: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let labels = labels.into_iter().map(|label| normal(label.into().trim())).collect();
        self.features.push((name.into(), Targets::Labels(labels, String::new())));
        self
    }

    pub(super) fn with_features(&self, mut design: Design, origin: &Origin<'_>, n: usize) -> Result<Design> {
        let entries = || (0..n).map(|row| origin.entry(row));
        for (name, values) in &self.features {
            check::size(
                &format!("the number of rows of the feature {name:?}"),
                values.rows(),
                self.targets.as_ref().map_or(0, Targets::rows),
            )?;
            let array = match values {
                Targets::Labels(labels, _) => {
                    design = design.factor(name, entries().map(|entry| &labels[entry]));
                    continue;
                }
                Targets::Numbers(array) => array,
            };
            for k in 0..check::at_most("the number of features", array.width(), limits::FEATURES)? {
                let name = if array.width() == 1 { name.clone() } else { format!("{name}[{k}]") };
                design = design.covariate(&name, entries().map(|entry| array.row(entry)[k]));
            }
        }
        Ok(design)
    }

    /// What the subgroups are, and each row's.
    pub(super) fn subgroups(
        &self,
        origin: &Origin<'_>,
        n: usize,
        options: &Config,
        context: &Context<'_>,
    ) -> Result<Option<(String, Vec<String>)>> {
        if options.input.by_bins.is_some() && self.groups.is_empty() {
            return Err(Error::input(format!("{} needs {}", flag("by-bins"), flag("by"))));
        }
        let count = options
            .input
            .by_bins
            .map(|count| check::count("the number of ranges", count, 2, limits::SUBGROUPS));
        let (count, mut all) = (count.transpose()?, None::<(String, Vec<String>)>);
        for (name, labels) in &self.groups {
            check::size(
                "the number of rows of subgroups",
                labels.len(),
                self.targets.as_ref().map_or(0, Targets::rows),
            )?;
            let labels: Vec<&str> = (0..n).map(|row| labels[origin.entry(row)].trim()).collect();
            let labels = ranges(&labels, count)
                .inspect(|_| {
                    context.assume(format!(
                        "{name} is cut into ranges of about equally many rows; {} sets their number",
                        flag("by-bins")
                    ));
                })
                .unwrap_or_else(|| labels.into_iter().map(Into::into).collect());
            let shown = |label: &str| if label.is_empty() { MISSING.into() } else { label.to_owned() };
            all = Some(match all {
                Some((names, earlier)) => (
                    format!("{names} and {name}"),
                    earlier.iter().zip(&labels).map(|(a, b)| format!("{}, {}", shown(a), shown(b))).collect(),
                ),
                None => (name.clone(), labels),
            });
        }
        Ok(all)
    }
}

const MISSING: &str = "(missing)";

/// The range of each label, if all are numbers and too many to be levels.
fn ranges(labels: &[&str], count: Option<usize>) -> Option<Vec<String>> {
    let number = |label: &&str| {
        if label.is_empty() {
            Some(f64::NAN)
        } else {
            label.replace(',', ".").parse().ok().filter(|value: &f64| value.abs() < 9e15)
        }
    };
    let values: Vec<f64> = labels.iter().map(number).collect::<Option<_>>()?;
    let distinct = labels.iter().collect::<HashSet<_>>().len();
    let are_whole = values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
    if distinct <= count.unwrap_or(if are_whole { limits::SUBGROUPS } else { 20 }) {
        return None;
    }
    let edges = round_edges(&values, count.unwrap_or(4));
    let names = range_names(&edges);
    Some(
        values
            .iter()
            .map(|&value| {
                if value.is_nan() {
                    String::new()
                } else {
                    names[edges.partition_point(|&edge| edge < value)].clone()
                }
            })
            .collect(),
    )
}

/// The rows of each subgroup, by name.
pub(crate) fn members(groups: &[String]) -> Result<Vec<(&str, Vec<usize>)>> {
    let mut members = BTreeMap::<&str, Vec<usize>>::new();
    for (row, group) in groups.iter().enumerate() {
        members.entry(if group.is_empty() { MISSING } else { group }).or_default().push(row);
    }
    check::at_most("the number of subgroups", members.len(), limits::SUBGROUPS).map_err(|error| {
        error.with_hint(format!("{} takes a column with a few distinct values", flag("by")))
    })?;
    // Numbers, and ranges of them, go by their size.
    let size = |name: &str| match name
        .trim_start_matches(['≤', '>', ' '])
        .split([' ', ','])
        .next()
        .and_then(|first| first.parse().ok())
    {
        Some(_) if name.starts_with('≤') => f64::MIN,
        size => size.unwrap_or(f64::MAX),
    };
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by(|a, b| size(a.0).total_cmp(&size(b.0)));
    Ok(members)
}

impl<'a> Analysis<'a> {
    /// As `answer`, for all rows and then for each subgroup.
    pub(super) fn answer_by<T>(
        &self,
        command: Command,
        options: &Options,
        work: impl Fn(&View<'a>, &Context<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let mut groups = Vec::new();
        let answer = self.answer(command, options, |view, context| {
            let whole = work(view, context)?;
            let Some((_, labels)) = &self.groups else { return Ok(whole) };

            for (name, rows) in members(labels)? {
                let part = view.select(&rows)?;
                match part.data.design().check_units().and_then(|()| work(&part, &context.silent())) {
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::Degenerate(_) | ErrorKind::TooFewRows { .. }
                        ) =>
                    {
                        let error: Error = error
                            .row()
                            .and_then(|row| rows.get(row))
                            .into_iter()
                            .fold(error, |error, &row| error.at_row(row));
                        context.warn(format!("the subgroup {name} is left out: {}", self.locate(error)));
                    }
                    result => groups.push(Group { group: name.into(), rows: rows.len(), result: result? }),
                }
            }
            Ok(whole)
        })?;
        Ok(answer.with_groups(groups))
    }
}
