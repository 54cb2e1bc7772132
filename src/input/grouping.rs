//! Subgroups that the user names, and the features to search for others.

use std::collections::{BTreeMap, HashSet};

use super::array::Array;
use super::origin::Origin;
use super::{Input, Targets};
use crate::base::flag::flag;
use crate::base::text::normal;
use crate::base::{check, limits};
use crate::context::Context;
use crate::options::Config;
use crate::search::{range_names, round_edges};
use crate::{Design, Error, Result};

impl<'a> Input<'a> {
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

    pub(crate) fn with_features(&self, mut design: Design, origin: &Origin<'_>, n: usize) -> Result<Design> {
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
    pub(crate) fn subgroups(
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
