//! Bins whose edges lie along each coordinate.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Binning, at_rank, copies, cumulated};
use crate::base::{check, limits};
use crate::numeric::summary::sorted;
use crate::{Error, Result};

/// Which of its two edges belongs to a bin. The end bins always include 0 and 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Closed {
    /// Bins are (a, b].
    #[default]
    Right,
    /// Bins are [a, b).
    Left,
}

impl Closed {
    fn is_past(self, x: f64, edge: f64) -> bool {
        x > edge || (self == Self::Left && x == edge)
    }

    fn name(self) -> &'static str {
        if self == Self::Left { "left-closed" } else { "right-closed" }
    }
}

/// A cell of the grid, as the pairs (coordinate, interval) whose interval is not the first. With
/// many classes nearly all are the first.
pub(crate) type Cell = Vec<(u32, u32)>;

fn numbered(cells: impl Iterator<Item = Cell>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    cells
        .map(|cell| {
            let next = numbers.len();
            *numbers.entry(cell).or_insert(next)
        })
        .collect()
}

fn check_bins(bins: usize) -> Result<usize> {
    check::count("the number of bins", bins, 1, limits::BINS)
}

/// L bins of equal width along each coordinate. Only occupied cells are stored, so any number of
/// classes works. The edges are the doubles nearest k/L.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct UniformBins {
    bins: usize,
    closed: Closed,
}

impl UniformBins {
    /// With `bins` right-closed bins per coordinate, at least 1.
    pub fn new(bins: usize) -> Self {
        Self { bins, closed: Closed::Right }
    }

    /// Sets which edge belongs to a bin.
    #[must_use]
    pub fn closed(self, closed: Closed) -> Self {
        Self { closed, ..self }
    }

    #[inline]
    pub(crate) fn interval(&self, x: f64) -> usize {
        /// Further from an edge than this share of a bin, no rounding can move a number across it.
        const CLEAR: f64 = 1e-6;
        let scaled = x * self.bins as f64;
        let guess = (scaled as u32 as usize).min(self.bins - 1);
        if (scaled - guess as f64 - 0.5).abs() < 0.5 - CLEAR {
            return guess;
        }
        // ⌊L·x⌋ can be one off beside an edge, so the edges themselves decide.
        let is_past = |edge: usize| self.closed.is_past(x, edge as f64 / self.bins as f64);
        if guess > 0 && !is_past(guess) {
            guess - 1
        } else {
            guess + usize::from(guess + 1 < self.bins && is_past(guess + 1))
        }
    }

    /// The cell of a point, once `assign` has accepted the number of bins.
    pub(crate) fn cell(&self, point: &[f64]) -> Cell {
        let may_leave_the_first = 0.5 / self.bins as f64;
        let large = point.iter().enumerate().filter(|&(_, &x)| x > may_leave_the_first);
        large
            .map(|(k, &x)| (k as u32, self.interval(x) as u32))
            .filter(|&(_, interval)| interval > 0)
            .collect()
    }
}

impl Binning for UniformBins {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        check_bins(self.bins)?;
        if points.iter().all(|point| point.len() == 1) {
            return Ok(points.iter().map(|point| self.interval(point[0])).collect());
        }
        Ok(numbered(points.iter().map(|point| self.cell(point))))
    }

    fn name(&self) -> String {
        format!("{} uniform {} bins", self.bins, self.closed.name())
    }
}

/// L bins along each coordinate, with edges at the j/L sample quantiles (linear interpolation).
/// Equal predictions always share a bin, so ties can leave fewer bins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EqualMass(UniformBins);

impl EqualMass {
    /// With `bins` right-closed bins per coordinate, at least 1.
    pub fn new(bins: usize) -> Self {
        Self(UniformBins::new(bins))
    }

    /// Sets which edge belongs to a bin.
    #[must_use]
    pub fn closed(self, closed: Closed) -> Self {
        Self(self.0.closed(closed))
    }

    fn intervals(&self, points: &[&[f64]], k: usize, copies: Option<&[f64]>) -> Vec<usize> {
        let (UniformBins { bins, closed }, values) = (self.0, points.iter().map(|point| point[k]));
        // No value lies strictly between two neighbours, so one of them stands for an
        // interpolated edge, free of rounding.
        let ranks = |count: usize| {
            (1..bins).map(move |j| {
                if closed == Closed::Left { ((count - 1) * j).div_ceil(bins) } else { (count - 1) * j / bins }
            })
        };
        let edges: Vec<f64> = match copies {
            Some(copies) => {
                let order = cumulated(values.zip(copies.iter().copied()).collect());
                ranks(order[order.len() - 1].1.round() as usize)
                    .map(|rank| at_rank(&order, rank as f64))
                    .collect()
            }
            None => {
                let order = sorted(values.collect());
                ranks(order.len()).map(|rank| order[rank]).collect()
            }
        };
        points.iter().map(|point| edges.partition_point(|&edge| closed.is_past(point[k], edge))).collect()
    }

    fn cells(&self, points: &[&[f64]], copies: Option<&[f64]>) -> Result<Vec<usize>> {
        check_bins(self.0.bins)?;
        let width = points.iter().map(|point| point.len()).min().unwrap_or(0);
        let refine = |cells: Vec<usize>, intervals: Vec<usize>| {
            numbered(
                cells.into_iter().zip(intervals).map(|(cell, interval)| vec![(cell as u32, interval as u32)]),
            )
        };
        Ok((0..width).map(|k| self.intervals(points, k, copies)).reduce(refine).unwrap_or_default())
    }
}

impl Binning for EqualMass {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        self.cells(points, None)
    }

    fn assign_weighted(&self, points: &[&[f64]], _: &[usize], weights: &[f64]) -> Result<Vec<usize>> {
        let mut copies = copies(weights);
        // A few rows that each stand for many need finer ranks than their own number.
        if copies.iter().any(|count| count.fract() != 0.0) {
            copies.iter_mut().for_each(|count| *count *= 1e6);
        }
        self.cells(points, Some(&copies))
    }

    fn name(&self) -> String {
        format!("{} equal-mass {} bins", self.0.bins, self.0.closed.name())
    }
}

/// For binary predictions: L right-closed bins that each expect about as many events. Where events are
/// rare, uniform bins put all rows in one, and most equal-mass bins expect none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EqualEvents(usize);

impl EqualEvents {
    /// With `bins` bins, at least 1.
    pub fn new(bins: usize) -> Self {
        Self(bins)
    }
}

impl Binning for EqualEvents {
    fn assign(&self, points: &[&[f64]], classes: &[usize]) -> Result<Vec<usize>> {
        self.assign_weighted(points, classes, &vec![1.0; points.len()])
    }

    fn assign_weighted(&self, points: &[&[f64]], _: &[usize], weights: &[f64]) -> Result<Vec<usize>> {
        let bins = check_bins(self.0)?;
        if points.iter().any(|point| !matches!(point.len(), 1 | 2)) {
            let error = Error::unsupported("equal-events bins need binary predictions");
            return Err(error.with_hint("look through a binary lens, such as confidence"));
        }
        let risks = || points.iter().map(|point| point[point.len() - 1]);
        let order = cumulated(risks().zip(weights).map(|(p, weight)| (p, p * weight)).collect());
        let Some(&(_, total)) = order.last() else { return Ok(Vec::new()) };
        let edge = |j: usize| {
            let events = total * j as f64 / bins as f64 * (1.0 - 1e-9);
            order[order.partition_point(|pair| pair.1 < events)].0
        };
        let edges: Vec<f64> = (1..bins).map(edge).collect();
        Ok(risks().map(|p| edges.partition_point(|&edge| edge < p)).collect())
    }

    fn name(&self) -> String {
        format!("{} bins of equal expected events", self.0)
    }
}
