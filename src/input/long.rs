//! The long layout, in which each row holds one quantile of one forecast.

use std::collections::HashMap;

use super::array::Array;
use super::{Input, Long, Row, Targets};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::base::{check, limits};
use crate::{Error, Result};

/// The first row of each forecast stands for it.
pub(crate) struct Gathered {
    pub(crate) firsts: Vec<usize>,
    pub(super) levels: Vec<f64>,
    /// By first row: the row of each level.
    pub(crate) rows: HashMap<usize, Vec<usize>>,
}

impl<'a> Input<'a> {
    /// For quantiles in the long layout: each row's level, and the key that the rows of one forecast share.
    /// Its outcome, weight, cluster, time and subgroup must be the same in all of them.
    #[must_use]
    pub fn long(self, levels: Array<'a>, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { long: Some(Long { levels, keys: keys.into_iter().map(Into::into).collect() }), ..self }
    }

    /// What differs between two rows, though a forecast has only one.
    fn difference(&self, a: usize, b: usize) -> Option<&'static str> {
        let outcomes = match self.targets.as_ref()? {
            Targets::Numbers(array) => array.differs(a, b),
            Targets::Labels(labels, _) => labels[a] != labels[b],
        };
        let groups = self.groups.iter().any(|(_, groups)| groups.get(a) != groups.get(b));
        outcomes
            .then_some("outcomes")
            .or(groups.then_some("subgroups"))
            .or_else(|| self.sampling.difference(a, b))
    }

    /// Errors have rows of the input.
    pub(crate) fn gathered(&self, long: &Long<'_>, kept: &[usize], given: usize) -> Result<Gathered> {
        if self.row != Row::Levels {
            return Err(Error::input(format!("{} is for {}", flag("long"), flag("family").set("quantiles"))));
        }
        check::size("the number of levels", long.levels.values().len(), given)?;
        check::size("the number of keys", long.keys.len(), given)?;
        // Levels that were computed may differ in their last digits.
        let level = |row: usize| (long.levels.values()[row] * 1e7).round() / 1e7;
        kept.iter().try_for_each(|&row| {
            check::level("the level", level(row)).map(drop).map_err(|error| error.at_row(row))
        })?;
        let mut levels = crate::numeric::summary::sorted(kept.iter().map(|&row| level(row)).collect());
        levels.dedup();
        check::at_most("the number of distinct levels", levels.len(), limits::LEVELS)?;
        let (mut first_of, mut all) =
            (HashMap::new(), Gathered { firsts: Vec::new(), levels, rows: HashMap::new() });
        for &row in kept {
            let (key, place) = (&long.keys[row], all.levels.partition_point(|&known| known < level(row)));
            let first = *first_of.entry(key).or_insert(row);
            all.firsts.extend((first == row).then_some(row));
            let rows = all.rows.entry(first).or_insert_with(|| vec![usize::MAX; all.levels.len()]);
            let cause = match self.difference(first, row) {
                _ if std::mem::replace(&mut rows[place], row) != usize::MAX => {
                    format!("the level {} twice", Short::precise(level(row)))
                }
                Some(what) => format!("two different {what}"),
                None => continue,
            };
            let hint = format!("{} must name all columns that tell forecasts apart", flag("key"));
            return Err(Error::input(format!("the forecast {key:?} has {cause}"))
                .with_hint(hint)
                .at_row(row));
        }
        for &first in &all.firsts {
            if let Some(place) = all.rows[&first].iter().position(|&row| row == usize::MAX) {
                let (key, level) = (&long.keys[first], Short::precise(all.levels[place]));
                return Err(Error::input(format!(
                    "the forecast {key:?} lacks the level {level}, which others have"
                ))
                .at_row(first));
            }
        }
        Ok(all)
    }
}
