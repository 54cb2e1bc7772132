//! Forecasts whose quantiles, samples or classes came one to a row.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::number::Short;
use crate::base::{check, limits};
use crate::family::Quantiles;
use crate::{Error, Result};

/// What the rows of one forecast are told apart by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Level,
    Sample,
    Class,
}

impl Place {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Sample => "sample",
            Self::Class => "class",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Forecast {
    /// The row of the input that stands for it.
    first: usize,
    set: usize,
    values: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Gathered {
    pub(crate) place: Place,
    /// Of each place.
    pub(crate) names: Vec<String>,
    /// What the places are ordered by, which for a level is the level.
    pub(crate) ranks: Vec<f64>,
    /// The distinct lists of places that forecasts have. Samples have only the empty one, since their names mean nothing.
    pub(crate) sets: Vec<Vec<u32>>,
    /// In the order of their first rows.
    forecasts: Vec<Forecast>,
    values: Vec<f64>,
}

impl Gathered {
    fn forecast(&self, first: usize) -> &Forecast {
        let in_place = self.forecasts.get(first).filter(|forecast| forecast.first == first);
        in_place.unwrap_or_else(|| &self.forecasts[self.forecasts.partition_point(|each| each.first < first)])
    }

    /// The number of all values.
    #[cfg(feature = "io")]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// Which of the `sets` the forecast with this first row has.
    pub(crate) fn set(&self, first: usize) -> usize {
        self.forecast(first).set
    }

    /// In the order of its places.
    pub(crate) fn values(&self, first: usize) -> &[f64] {
        &self.values[self.forecast(first).values.clone()]
    }
}

pub(crate) struct Gatherer {
    pub(crate) all: Gathered,
    places: HashMap<String, u32>,
    sets: HashMap<Vec<u32>, usize>,
}

impl Gatherer {
    pub(crate) fn new(place: Place) -> Self {
        let (names, ranks, sets, forecasts, values) = Default::default();
        let all = Gathered { place, names, ranks, sets, forecasts, values };
        Self { all, places: HashMap::new(), sets: HashMap::new() }
    }

    /// Without a `rank`, it comes after those that are known.
    pub(crate) fn place(&mut self, name: &str, rank: Option<f64>) -> u32 {
        self.places.get(name).copied().unwrap_or_else(|| {
            let place = self.all.names.len() as u32;
            self.all.names.push(name.into());
            self.all.ranks.push(rank.unwrap_or(place.into()));
            self.places.insert(name.into(), place);
            place
        })
    }

    pub(crate) fn level(&mut self, level: f64) -> Result<u32> {
        // Levels that were computed may differ in their last digits.
        let level = (Quantiles::level(level)? * 1e7).round() / 1e7;
        let place = self.place(&level.to_string(), Some(level));
        check::at_most("the number of distinct levels", self.all.names.len(), limits::LEVELS).map(|_| place)
    }

    /// Puts one forecast's cells in the order of their places. Gives the later of two that have the same one.
    pub(crate) fn sort<T: Copy>(&self, cells: &mut [(u32, T)]) -> Option<(u32, T)> {
        let rank = |cell: &(u32, T)| self.all.ranks[cell.0 as usize];
        if !cells.is_sorted_by(|a, b| rank(a) < rank(b)) {
            cells.sort_by(|a, b| rank(a).total_cmp(&rank(b)).then(a.0.cmp(&b.0)));
        }
        cells.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1])
    }

    /// Such as "the level 0.1 twice".
    pub(crate) fn twice(&self, place: u32) -> String {
        format!("{} twice", self.all.described(place))
    }

    /// Adds a forecast whose places are [sorted](Self::sort), and whose first row comes after those of the others.
    pub(crate) fn push(
        &mut self,
        first: usize,
        places: impl Iterator<Item = u32> + Clone,
        values: impl Iterator<Item = f64>,
    ) {
        let all = &mut self.all;
        let places = places.take(if all.place == Place::Sample { 0 } else { usize::MAX });
        let last = all.forecasts.last().map(|last| last.set);
        let set = last.filter(|&set| all.sets[set].iter().copied().eq(places.clone())).unwrap_or_else(|| {
            *self.sets.entry(places.collect()).or_insert_with_key(|set| {
                all.sets.push(set.clone());
                all.sets.len() - 1
            })
        });
        let start = all.values.len();
        all.values.extend(values);
        all.forecasts.push(Forecast { first, set, values: start..all.values.len() });
    }
}

impl Gathered {
    fn described(&self, place: u32) -> String {
        match self.place {
            Place::Level => format!("the level {}", Short::precise(self.ranks[place as usize])),
            other => format!("the {} {:?}", other.noun(), self.names[place as usize]),
        }
    }

    /// Fails unless the forecasts with these first rows have the same places. `key` names one.
    pub(crate) fn check_alike(&self, firsts: &[usize], key: &dyn Fn(usize) -> String) -> Result<()> {
        let mut sets: Vec<usize> = firsts.iter().map(|&first| self.set(first)).collect();
        sets.dedup();
        sets.sort_unstable();
        sets.dedup();
        let mut all: Vec<u32> = sets.iter().flat_map(|&set| &self.sets[set]).copied().collect();
        all.sort_unstable();
        all.dedup();
        let lack = |&first: &usize| {
            let own = Some(&self.sets[self.set(first)]).filter(|own| own.len() < all.len())?;
            let place = self.described(*all.iter().find(|place| !own.contains(place))?);
            let message = format!("the forecast {:?} lacks {place}, which others have", key(first));
            Some(Error::input(message).at_row(first))
        };
        firsts.iter().find_map(lack).map_or(Ok(()), Err)
    }
}
