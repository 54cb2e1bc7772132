//! The size of an input, and pieces of it.

use std::ops::Range;

use super::{Input, Targets};
use crate::base::check;
use crate::base::error::{Error, Result};
use crate::context::Context;
use crate::options::Config;

impl Input<'_> {
    /// The length of the first axis, once all arrays agree on it.
    pub(crate) fn entries(&self, options: &Config) -> Result<usize> {
        let entries = self.targets.as_ref().ok_or_else(|| Error::input("the outcomes are missing"))?.rows();
        self.parameters.iter().try_for_each(|(_, array)| check::lengths(array.rows(), entries))?;
        let mut groups = self.groups.iter().map(|(_, labels)| labels.len());
        groups.try_for_each(|rows| check::size("the number of rows of subgroups", rows, entries))?;
        self.check_lengths(entries, options).map(|_| entries)
    }

    /// The number of parameters in one entry of the first axis.
    pub(crate) fn width(&self) -> usize {
        self.parameters.iter().map(|(_, array)| array.width()).sum::<usize>().max(1)
    }

    /// The number of predictions in one entry of the first axis.
    pub(crate) fn per_entry(&self, options: &Config) -> Result<usize> {
        let first = self.slice(0..self.entries(options)?.min(16));
        Ok(first.flattened(options, &Context::new(options))?.elements.iter().product())
    }

    /// Whether it has nothing but predictions, outcomes, weights, clusters and subgroups.
    pub(crate) fn is_basic(&self) -> bool {
        let has_more =
            self.ids.is_some() || !self.marks.is_empty() || self.long.is_some() || self.locations.is_some();
        let has_more = has_more || self.models.is_some() || !self.order.is_empty();
        let has_functions = self.space.is_some() || self.lens.is_some() || !self.quantities.is_empty();
        !has_more && !has_functions && self.features.is_empty() && !self.sampling.is_series()
    }

    /// Whether it has nothing but predictions and outcomes, all of which count.
    pub(crate) fn is_bare(&self) -> bool {
        self.is_basic()
            && self.groups.is_empty()
            && self.sampling == Default::default()
            && self.left_out.is_empty()
    }

    /// Borrows some [`entries`](Self::entries) of a basic input, without its notes.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Input<'_> {
        let targets = self.targets.as_ref().map(|targets| match targets {
            Targets::Numbers(array) => Targets::Numbers(array.slice(rows.clone())),
            Targets::Labels(labels, name) => Targets::Labels(labels[rows.clone()].to_vec(), name.clone()),
        });
        Input {
            parameters: self
                .parameters
                .iter()
                .map(|(name, array)| (name.clone(), array.slice(rows.clone())))
                .collect(),
            targets,
            groups: self
                .groups
                .iter()
                .map(|(name, all)| (name.clone(), all[rows.clone()].to_vec()))
                .collect(),
            sampling: self.sampling.slice(rows.clone()),
            lines: self.lines.slice(rows.clone()),
            left_out: self.left_out.get(rows).unwrap_or_default().to_vec(),
            has_ignored: self.has_ignored,
            has_rest: self.has_rest,
            is_from_file: self.is_from_file,
            columns_by_default: self.columns_by_default,
            ..Input::empty(&self.family, self.row)
        }
    }
}
