//! The long layout, in which each row holds one quantile, sample or class of one forecast.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::array::Array;
use super::coded::Coded;
use super::gathered::{Gathered, Gatherer, Place};
use super::{Input, Long, Row, Targets};
use crate::base::check;
use crate::base::flag::flag;
use crate::options::Config;
use crate::{Error, Result};

/// The first row of each forecast stands for it.
pub(crate) struct Forecasts<'i> {
    pub(crate) firsts: Vec<usize>,
    pub(crate) gathered: Cow<'i, Gathered>,
    /// By first row: the row of each place, where the input has them all.
    pub(crate) rows: HashMap<usize, Vec<usize>>,
}

impl<'a> Input<'a> {
    /// For the long layout: each row's level, the number of its sample or its class, and the key that the rows of one
    /// forecast share. Its outcome, weight, cluster, time and subgroup must be the same in all of them.
    #[must_use]
    pub fn long(self, levels: Array<'a>, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { long: Some(Long::Rows(Targets::Numbers(levels))), ..self }.keys(keys)
    }

    /// As [`long`](Self::long), for samples or classes that have names. Classes are ranked as they first appear.
    #[must_use]
    pub fn long_labels(
        self,
        labels: impl IntoIterator<Item = impl Into<String>>,
        keys: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let labels = Targets::Labels(labels.into_iter().map(Into::into).collect(), String::new());
        Self { long: Some(Long::Rows(labels)), ..self }.keys(keys)
    }

    /// Sets the task that each row answers, by which a [ranking](crate::ranking) pairs the models.
    #[must_use]
    pub fn keys(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keys: Some(Coded::new(keys)), ..self }
    }

    /// Sets the model that made each row's prediction, for a [ranking](crate::ranking).
    #[must_use]
    pub fn models(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { models: Some(Coded::new(names)), ..self }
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

    fn gatherer(&self) -> Result<Gatherer> {
        match self.row {
            Row::Levels => Ok(Gatherer::new(Place::Level)),
            Row::Classes => Ok(Gatherer::new(Place::Class)),
            _ if self.get("members").is_some() && self.parameters.len() == 1 && self.space.is_none() => {
                Ok(Gatherer::new(Place::Sample))
            }
            _ => Err(Error::input(format!(
                "{} is for quantiles, classes, and ensembles of numbers without weights",
                flag("long")
            ))),
        }
    }

    fn gather(&self, places: &Targets<'_>, keys: &Coded, kept: &[usize]) -> Result<Forecasts<'static>> {
        let mut gatherer = self.gatherer()?;
        let (name, values) = &self.parameters[0];
        if gatherer.all.place != Place::Sample {
            check::size(&format!("the number of columns of {}", flag(name)), values.width(), 1)?;
        }
        let refuse = |row: usize, cause: String| {
            Error::input(format!("the forecast {:?} has {cause}", keys.name(row)))
                .with_hint(format!("{} must name all columns that tell forecasts apart", flag("key")))
                .at_row(row)
        };
        let mut known = HashMap::<u64, u32>::new();
        let mut place = |row: usize| match (places, gatherer.all.place) {
            (Targets::Labels(..), Place::Level) => Err(Error::input("the levels must be numbers")),
            (Targets::Labels(labels, _), _) => Ok(gatherer.place(labels[row].trim(), None)),
            (Targets::Numbers(numbers), kind) => {
                let number = numbers.values()[row];
                let place = match known.get(&number.to_bits()) {
                    Some(&place) => return Ok(place),
                    None if kind == Place::Level => gatherer.level(number)?,
                    None => gatherer.place(&number.to_string(), Some(number)),
                };
                known.insert(number.to_bits(), place);
                Ok(place)
            }
        };
        let mut numbers = vec![usize::MAX; keys.names.len()];
        let mut all = Vec::<Vec<(u32, usize)>>::new();
        for &row in kept {
            let number = &mut numbers[keys.of[row] as usize];
            if *number == usize::MAX {
                *number = all.len();
                all.push(Vec::new());
            }
            all[*number].push((place(row).map_err(|error| error.at_row(row))?, row));
        }
        let firsts: Vec<usize> = all.iter().map(|cells| cells[0].1).collect();
        let mut rows = HashMap::new();
        for (mut cells, &first) in all.into_iter().zip(&firsts) {
            if let Some((place, row)) = gatherer.sort(&mut cells) {
                return Err(refuse(row, gatherer.twice(place)));
            }
            let differs = |&(_, row): &(u32, usize)| Some((row, self.difference(first, row)?));
            if let Some((row, what)) = cells.iter().filter_map(differs).min() {
                return Err(refuse(row, format!("two different {what}")));
            }
            let own = cells.iter().flat_map(|cell| values.row(cell.1)).copied();
            gatherer.push(first, cells.iter().map(|cell| cell.0), own);
            rows.insert(first, cells.iter().map(|cell| cell.1).collect());
        }
        Ok(Forecasts { firsts, gathered: Cow::Owned(gatherer.all), rows })
    }

    /// All forecasts need the same classes, and those of a subgroup the same levels, unless an option chooses some.
    fn check_places(&self, forecasts: &Forecasts<'_>, keys: &Coded, options: &Config) -> Result<()> {
        let Forecasts { firsts, gathered, .. } = forecasts;
        let check = |firsts: &[usize]| gathered.check_alike(firsts, &|row| keys.name(row).into());
        match (gathered.place, check(firsts)) {
            (_, Ok(())) => Ok(()),
            (Place::Level, _) if options.input.levels.is_given() => Ok(()),
            (Place::Level, _) => {
                let mut groups = BTreeMap::<Vec<_>, Vec<usize>>::new();
                for &row in firsts {
                    groups
                        .entry(self.groups.iter().map(|(_, all)| all.get(row)).collect())
                        .or_default()
                        .push(row);
                }
                groups.values().try_for_each(|firsts| check(firsts)).map_err(|error| {
                    error.with_hint(format!(
                        "choose levels that all have with {}, or name groups that have their own with {}",
                        flag("levels"),
                        flag("by")
                    ))
                })
            }
            (_, error) => error,
        }
    }

    /// The forecasts in the rows that are `kept`, of so many that were `given`. Errors have rows of the input.
    pub(crate) fn forecasts<'i>(
        &'i self,
        long: &'i Long<'_>,
        kept: Vec<usize>,
        given: usize,
        options: &Config,
    ) -> Result<Forecasts<'i>> {
        let keys = self.keys.as_ref().ok_or_else(|| Error::input("the long layout needs keys"))?;
        check::size("the number of keys", keys.of.len(), given)?;
        let forecasts = match long {
            Long::Rows(places) => {
                check::size("the number of levels", places.rows(), given)?;
                self.gather(places, keys, &kept)?
            }
            Long::Gathered(all) => {
                Forecasts { firsts: kept, gathered: Cow::Borrowed(all), rows: HashMap::new() }
            }
        };
        self.check_places(&forecasts, keys, options).map(|()| forecasts)
    }
}
