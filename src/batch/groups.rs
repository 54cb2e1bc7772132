//! Something for each subgroup, from batch to batch.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::base::flag::flag;
use crate::base::number::entries;
use crate::context::Context;
use crate::input::grouping::{is_cut, members, subgroups};
use crate::options::Config;
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "T: Serialize + serde::de::DeserializeOwned")]
pub(crate) struct Groups<T> {
    columns: Vec<String>,
    /// By its label in each column.
    #[serde(with = "entries")]
    pub(crate) each: BTreeMap<Vec<String>, T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { columns: Vec::new(), each: BTreeMap::new() }
    }
}

/// What the subgroups are, and each one's name with its value.
pub(crate) type Named<'g, T> = (String, Vec<(String, &'g T)>);

/// Each column by its name, with its label in each of some subgroups.
type Columns<'g> = Vec<(&'g str, Vec<&'g str>)>;

fn columns<'g>(names: &'g [String], keys: impl Iterator<Item = &'g Vec<String>> + Clone) -> Columns<'g> {
    let labels = |k: usize| keys.clone().map(|key| key.get(k).map_or("", String::as_str)).collect();
    names.iter().enumerate().map(|(k, name)| (name.as_str(), labels(k))).collect()
}

/// A batch with a gap may spell 1 as 1.0. Only all rows together show whether those are one label.
fn has_two_spellings(labels: &[&str]) -> bool {
    let labels: BTreeSet<&str> = labels.iter().copied().collect();
    labels.iter().any(|label| label.strip_suffix(".0").is_some_and(|whole| labels.contains(whole)))
}

impl Groups<Vec<usize>> {
    /// The rows of each, from the columns of all rows.
    pub(super) fn of_rows(columns: &Columns<'_>) -> Result<Self> {
        let mut numbers = vec![0; columns.first().map_or(0, |(_, labels)| labels.len())];
        let mut count = 0;
        for (_, labels) in columns {
            let mut known = HashMap::new();
            for (number, label) in numbers.iter_mut().zip(labels) {
                let next = known.len();
                *number = *known.entry((*number, *label)).or_insert(next);
            }
            count = known.len();
        }
        let mut rows = vec![Vec::new(); count];
        numbers.into_iter().enumerate().for_each(|(row, number)| rows[number].push(row));
        let key = |row: usize| columns.iter().map(|(_, labels)| labels[row].to_owned()).collect();
        let groups = Self {
            columns: columns.iter().map(|(name, _)| (*name).to_owned()).collect(),
            each: rows.into_iter().map(|rows| (key(rows[0]), rows)).collect(),
        };
        groups.check(&Self::default()).map(|()| groups)
    }
}

impl<T> Groups<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.each.is_empty()
    }

    pub(crate) fn columns(&self) -> Columns<'_> {
        columns(&self.columns, self.each.keys())
    }

    pub(crate) fn try_map<U>(&self, mut f: impl FnMut(&[String], &T) -> Result<U>) -> Result<Groups<U>> {
        let each = self.each.iter().map(|(key, value)| Ok((key.clone(), f(key, value)?)));
        Ok(Groups { columns: self.columns.clone(), each: each.collect::<Result<_>>()? })
    }

    /// Fails unless these and the `other` ones together are subgroups as they stand. Ranges of numbers follow from all rows.
    pub(crate) fn check<U>(&self, other: &Groups<U>) -> Result<()> {
        if !self.is_empty() && !other.is_empty() && self.columns != other.columns {
            return Err(Error::input("all batches must have the same columns of subgroups"));
        }
        let keys: BTreeSet<&Vec<String>> = self.each.keys().chain(other.each.keys()).collect();
        let all = columns(if self.is_empty() { &other.columns } else { &self.columns }, keys.iter().copied());
        let are_unsettled = all.iter().any(|(_, labels)| is_cut(labels) || has_two_spellings(labels));
        let options = Config::default();
        let names = subgroups(all, &options, &Context::new(&options))?.unwrap_or_default().1;
        if are_unsettled || !members(&names).is_ok_and(|members| members.len() == keys.len()) {
            let message =
                format!("in batches, {} takes only a column with a few distinct values", flag("by"));
            return Err(Error::unsupported(message));
        }
        Ok(())
    }

    /// Makes room for the `other` ones.
    pub(crate) fn admit<U>(&mut self, other: &Groups<U>) -> Result<()>
    where
        T: Default,
    {
        if self.columns != other.columns || other.each.keys().any(|key| !self.each.contains_key(key)) {
            self.check(other)?;
        }
        for key in other.each.keys() {
            self.columns.clone_from(&other.columns);
            self.each.entry(key.clone()).or_default();
        }
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self, merge: fn(&mut T, &T) -> Result<()>) -> Result<()>
    where
        T: Default,
    {
        self.admit(other)?;
        let mut pairs = self.each.iter_mut().filter_map(|(key, ours)| Some((ours, other.each.get(key)?)));
        pairs.try_for_each(|(ours, theirs)| merge(ours, theirs))
    }

    /// With the names and in the order that they have where all rows are at hand.
    pub(crate) fn named(&self, context: &Context<'_>) -> Result<Option<Named<'_, T>>> {
        if self.is_empty() {
            return Ok(None);
        }
        let Some((by, names)) = subgroups(self.columns(), context.options, context)? else { return Ok(None) };
        let values: Vec<&T> = self.each.values().collect();
        let named = members(&names)?.into_iter().map(|(name, places)| (name.into(), values[places[0]]));
        Ok(Some((by, named.collect())))
    }
}
