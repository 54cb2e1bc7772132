//! The shares of the outcomes by which faults are named, from the rows or from sums of them.

use super::probes::{Placed, Scale};
use crate::Result;
use crate::ability::Band;
use crate::design::Sum;
use crate::finding::evidence::{Measure, Sums, Term};
use crate::finding::thirds::Thirds;

/// All bands are measured alike.
pub(super) const MEASURE: Measure = Measure::Band(Band::Below(0.5));

/// Outcomes by their place among the quantiles of these numbers. One that equals a quantile counts for the forecast.
#[derive(Clone, Copy)]
pub(super) enum Share {
    Above(usize),
    Below(usize),
    /// Of the interval from this quantile to its mirror image.
    Outside(usize),
    /// Also whether its ends count.
    Within(usize, bool),
}

impl Share {
    /// Of so many levels, in the order of their [places](Self::place).
    pub(super) fn all(count: usize) -> impl Iterator<Item = Self> {
        let of_intervals = |k: usize| [Self::Outside(k), Self::Within(k, false), Self::Within(k, true)];
        (0..count).flat_map(|k| [Self::Below(k), Self::Above(k)]).chain((0..count / 2).flat_map(of_intervals))
    }

    pub(super) fn place(self, count: usize) -> usize {
        match self {
            Self::Below(k) => 2 * k,
            Self::Above(k) => 2 * k + 1,
            Self::Outside(k) => 2 * count + 3 * k,
            Self::Within(k, has_ends) => 2 * count + 3 * k + 1 + usize::from(has_ends),
        }
    }
}

/// Some thirds of one axis.
pub(super) type Region<'r> = (usize, &'r [usize]);

pub(super) trait Shares {
    fn scale(&self) -> &Scale;
    fn thirds(&self, axis: usize) -> &Thirds;
    /// Of a row or a cell of those thirds.
    fn weight(&self, axis: usize, place: usize) -> f64;
    /// For each level, the outcomes below it and above it: their weight, less its expectation, and the variance of that.
    fn excesses(&self, region: Region<'_>) -> Vec<[[f64; 2]; 2]>;
    fn sums(&self, share: Share, region: Region<'_>) -> Sums;
    /// Whether ties leave the share's chance open in no row of the region, and whether in all.
    fn is_open(&self, share: Share, region: Region<'_>) -> [bool; 2];
    /// The least that a channel can be, with a feature for each third of an axis.
    fn contrasted(&self, channel: usize, axis: usize, features: [f64; 3]) -> Result<Sum>;
    /// Whether any outcome equals a quantile.
    fn has_equals(&self) -> bool;
}

impl Placed<'_> {
    /// Nothing, where the row's ties leave the chance open.
    #[inline]
    pub(super) fn event(&self, row: usize, share: Share) -> Option<(bool, f64)> {
        let [first, last] = self.cells[row];
        let scale = &self.scale;
        let above = |k: usize| self.is_counted(row, k, true).then(|| (first > k, 1.0 - scale.levels[k]));
        let below = |k: usize| self.is_counted(row, k, false).then(|| (last <= k, scale.levels[k]));
        let either = |a: (bool, f64), b: (bool, f64)| (a.0 || b.0, a.1 + b.1);
        match share {
            Share::Above(k) => above(k),
            Share::Below(k) => below(k),
            Share::Outside(k) => below(k).into_iter().chain(above(scale.mirror(k))).reduce(either),
            Share::Within(k, true) => {
                let (is_outside, chance) = either(below(k)?, above(scale.mirror(k))?);
                Some((!is_outside, 1.0 - chance))
            }
            Share::Within(k, false) => {
                let (low, high) = above(k).zip(below(scale.mirror(k)))?;
                Some((low.0 && high.0, low.1 + high.1 - 1.0))
            }
        }
    }

    fn rows(&self, (axis, thirds): Region<'_>) -> impl Iterator<Item = usize> {
        let of = &self.thirds(axis).of;
        (0..of.len()).filter(|&row| thirds.contains(&of[row]))
    }
}

impl Shares for Placed<'_> {
    fn scale(&self) -> &Scale {
        &self.scale
    }

    fn thirds(&self, axis: usize) -> &Thirds {
        self.thirds(axis)
    }

    fn weight(&self, _: usize, row: usize) -> f64 {
        self.data.design().weight(row)
    }

    fn excesses(&self, region: Region<'_>) -> Vec<[[f64; 2]; 2]> {
        let mut sums = vec![[[0.0; 2]; 2]; self.scale.levels.len()];
        for row in self.rows(region) {
            let weight = self.data.design().weight(row);
            for (k, sides) in sums.iter_mut().enumerate() {
                for (sum, share) in sides.iter_mut().zip([Share::Below(k), Share::Above(k)]) {
                    let term = self.event(row, share).map_or(Term::default(), Term::event).times(weight);
                    *sum = [sum[0] + term.observed - term.expected, sum[1] + term.variance];
                }
            }
        }
        sums
    }

    fn sums(&self, share: Share, (axis, thirds): Region<'_>) -> Sums {
        let term = |(row, third): (usize, &usize)| match thirds.contains(third) {
            true => self.event(row, share).map_or(Term::default(), Term::event),
            false => Term::default(),
        };
        Sums::over(self.data.design(), MEASURE, self.thirds(axis).of.iter().enumerate().map(term))
    }

    fn is_open(&self, share: Share, region: Region<'_>) -> [bool; 2] {
        [false, true].map(|wanted| self.rows(region).all(|row| self.event(row, share).is_none() == wanted))
    }

    fn contrasted(&self, channel: usize, axis: usize, features: [f64; 3]) -> Result<Sum> {
        let thirds = &self.thirds(axis).of;
        self.data.design().sum(self.cells.len(), &|row| {
            let feature = features[thirds[row]];
            self.term(row, channel ^ usize::from(feature < 0.0)).times(feature.abs())
        })
    }

    fn has_equals(&self) -> bool {
        self.cells.iter().any(|[first, last]| first < last)
    }
}
