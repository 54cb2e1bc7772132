//! Subgroups that the user names, and the features to search for others.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::array::Array;
use super::origin::Origin;
use super::{Input, Targets};
use crate::base::flag::flag;
use crate::base::text::normal;
use crate::base::{check, limits};
use crate::context::Context;
use crate::design::Covariate;
use crate::finding::Condition;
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

    fn given_rows(&self) -> usize {
        self.targets
            .as_ref()
            .map(Targets::rows)
            .or(self.parameters.first().map(|(_, array)| array.rows()))
            .unwrap_or(0)
    }

    /// The columns of its groups, as labels.
    pub(crate) fn group_columns(&self, origin: &Origin<'_>, n: usize) -> Result<Vec<Covariate>> {
        let columns = self.group_labels(origin, n)?.into_iter();
        let design = columns.fold(Design::new(), |design, (name, labels)| design.factor(name, labels));
        Ok(design.covariates().to_vec())
    }

    pub(crate) fn with_features(&self, mut design: Design, origin: &Origin<'_>, n: usize) -> Result<Design> {
        let entries = || (0..n).map(|row| origin.entry(row));
        for (name, values) in &self.features {
            check::size(
                &format!("the number of rows of the feature {name:?}"),
                values.rows(),
                self.given_rows(),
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

    /// Only a ranking pairs the models' tasks.
    pub(crate) fn warn_of_models(&self, origin: &Origin<'_>, n: usize, context: &Context<'_>) {
        if self.groups.iter().any(|(name, _)| name.to_lowercase().contains("model")) {
            context.warn(
                "scores are not comparable between models that answer different tasks; compare ranks them on the tasks that they share",
            );
        } else if let Some(models) = &self.models
            && (1..n).any(|row| models.of[origin.entry(row)] != models.of[origin.entry(0)])
        {
            context.warn(format!(
                "the forecasts of several models are judged as one; choose one with {}, or rank them with compare",
                flag("where").set("model_id=NAME")
            ));
        }
    }

    /// What the subgroups are, and each row's.
    pub(crate) fn subgroups(
        &self,
        origin: &Origin<'_>,
        n: usize,
        options: &Config,
        context: &Context<'_>,
    ) -> Result<Option<(String, Vec<String>)>> {
        subgroups(self.group_labels(origin, n)?, options, context)
    }

    /// Each column of its groups, by name.
    pub(crate) fn group_labels(&self, origin: &Origin<'_>, n: usize) -> Result<Vec<(&str, Vec<&str>)>> {
        let mut all = Vec::new();
        for (name, labels) in &self.groups {
            check::size("the number of rows of subgroups", labels.len(), self.given_rows())?;
            all.push((name.as_str(), (0..n).map(|row| labels[origin.entry(row)].trim()).collect()));
        }
        Ok(all)
    }
}

/// What the subgroups of these columns are, and each row's.
pub(crate) fn subgroups(
    columns: Vec<(&str, Vec<&str>)>,
    options: &Config,
    context: &Context<'_>,
) -> Result<Option<(String, Vec<String>)>> {
    if options.input.by_bins.is_some() && columns.is_empty() {
        return Err(Error::input(format!("{} needs {}", flag("by-bins"), flag("by"))));
    }
    let count =
        options.input.by_bins.map(|count| check::count("the number of ranges", count, 2, limits::SUBGROUPS));
    let count = count.transpose()?;
    let mut all = None::<(String, Vec<String>)>;
    for (name, labels) in columns {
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
            None => (name.into(), labels),
        });
    }
    Ok(all)
}

pub(crate) const MISSING: &str = "(missing)";

/// Whether these labels become ranges of numbers.
pub(crate) fn is_cut(labels: &[&str]) -> bool {
    cut(labels, None).is_some()
}

/// Each label's number and the edges of their ranges, if all are numbers and too many to be levels.
fn cut(labels: &[&str], count: Option<usize>) -> Option<(Vec<f64>, Vec<f64>)> {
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
    Some((values, edges))
}

/// The conditions that make each subgroup of these columns.
pub(crate) fn conditions(columns: &[Covariate], count: Option<usize>) -> Vec<Vec<Condition>> {
    let n = columns.first().map_or(0, |column| column.values.len());
    let mut cells = Vec::new();
    for Covariate { name, values, levels } in columns {
        let levels = levels.as_deref().unwrap_or_default();
        let labels: Vec<&str> = values
            .iter()
            .map(|&value| if value.is_nan() { "" } else { levels[value as usize].as_str() })
            .collect();
        let missing = Condition { column: name.to_string(), above: None, up_to: None, equals: None };
        // The first cell of a column holds its missing values.
        let mut all = vec![vec![missing.clone()]];
        let of: Vec<usize> = if let Some((numbers, edges)) = cut(&labels, count) {
            let above =
                |k: usize| Some(Condition { above: Some(edges[k.checked_sub(1)?]), ..missing.clone() });
            let up_to = |k: usize| Some(Condition { up_to: Some(*edges.get(k)?), ..missing.clone() });
            all.extend((0..=edges.len()).map(|k| above(k).into_iter().chain(up_to(k)).collect()));
            numbers
                .iter()
                .map(|&x| if x.is_nan() { 0 } else { 1 + edges.partition_point(|&edge| edge < x) })
                .collect()
        } else {
            all.extend(
                levels.iter().map(|level| vec![Condition { equals: Some(level.clone()), ..missing.clone() }]),
            );
            values.iter().map(|&value| if value.is_nan() { 0 } else { 1 + value as usize }).collect()
        };
        cells.push((all, of));
    }
    let found: BTreeSet<Vec<usize>> =
        (0..n).map(|row| cells.iter().map(|(_, of)| of[row]).collect()).collect();
    found
        .iter()
        .map(|own| own.iter().zip(&cells).flat_map(|(&cell, (all, _))| all[cell].clone()).collect())
        .collect()
}

/// The name of each label's range.
fn ranges(labels: &[&str], count: Option<usize>) -> Option<Vec<String>> {
    let (values, edges) = cut(labels, count)?;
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
