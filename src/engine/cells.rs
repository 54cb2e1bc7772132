//! The basis for rows that were summed in narrow cells: waves along those cells.
//!
//! For plain rows the variances and correlations are those that calibration implies. Under a design they come from
//! the pools.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::normal::{Basis, Normal, Scores, Source, serve, tracks};
use super::stretch::{Cell, Scan};
use super::waves::trend;
use super::waves::wave;
use super::{Probe, Scale};
use crate::Result;
use crate::design::Sum;
use crate::design::{Census, Running};
use crate::numeric::simd;

/// Expected events that a sum needs before its square may be added to others: the usual rule for a χ².
const ENOUGH: f64 = 5.0;
/// A wave that ties have shortened to less than this only repeats the slower ones.
const SHORTEST_WAVE: f64 = 0.05;

/// Channels over all rows, and how they go together in plain rows.
pub(crate) enum Block {
    /// With the covariance of each pair.
    Linked(Vec<Running>, DMatrix<f64>),
    /// Counts of many like events. Each with a bound on the sum of its squared correlations with the others, which is never above 1.
    Overlapping(Vec<(Running, f64)>),
}

/// A kind's residuals, as they were summed. Channel 0 shows the plainest fault that all rows can share.
pub(crate) trait Summed {
    /// All channels, in their order.
    fn overall(&self) -> Vec<Block>;
    /// In rising order.
    fn cells(&self, channel: usize, axis: usize) -> Vec<Cell>;
    /// If some outcomes were given no chance: the channel that tells of it, and their score.
    fn impossible(&self) -> Option<(usize, f64)>;

    /// As [`Terms::opposite`](super::ranks::Terms::opposite).
    fn opposite(&self, _channel: usize) -> Option<usize> {
        None
    }

    fn groups(&self, _channel: usize) -> Vec<Running> {
        Vec::new()
    }
}

/// As [`wave`], but the first is the normal score of the rank, which follows a straight trend better.
fn trend_or_wave(k: usize, low: f64, width: f64) -> f64 {
    if k == 0 { trend(low, width) } else { wave(k, low, width) }
}

/// The sum of all cells, each times its feature.
pub(crate) fn weighed(cells: &[Cell], features: &[f64]) -> Running {
    let mut sum = Running::default();
    cells.iter().zip(features).for_each(|((_, cell), &feature)| sum.merge_times(cell, feature));
    sum
}

/// The same for a residual of which only the least value is known. Negative features take the second cells, of its opposite.
pub(crate) fn least(cells: [&[Cell]; 2], features: &[f64]) -> Running {
    let mut sum = Running::default();
    for (k, &feature) in features.iter().enumerate() {
        sum.merge_times(&cells[usize::from(feature < 0.0)][k].1, feature.abs());
    }
    sum
}

struct Cells<'c> {
    summed: &'c dyn Summed,
    census: &'c Census,
    scores: Scores,
    /// By position: the sum, and its overlap unless the null knows its correlations.
    sums: BTreeMap<usize, (Running, Option<f64>)>,
    waves: BTreeMap<[usize; 2], Vec<usize>>,
    groups: BTreeMap<usize, Vec<usize>>,
}

impl Cells<'_> {
    fn add(&mut self, sum: Running, overlap: Option<f64>) -> usize {
        let position = self.scores.push(0.0);
        let (score, direction) = match self.census.is_plain() {
            true => (sum.score(), Vec::new()),
            false => (sum.sum(self.census.is_clustered()).z(), sum.direction()),
        };
        self.scores.set(position, score, direction, sum.variance() == 0.0);
        self.sums.insert(position, (sum, overlap));
        position
    }

    fn add_block(&mut self, block: Block) {
        match block {
            Block::Overlapping(all) => {
                let sums: Vec<Sum> = all.iter().map(|(sum, _)| sum.sum(self.census.is_clustered())).collect();
                let positions: Vec<usize> =
                    all.into_iter().map(|(sum, overlap)| self.add(sum, Some(overlap))).collect();
                if !self.census.is_plain() {
                    // So many sums have more directions than there are pools.
                    for (position, score) in
                        positions.into_iter().zip(Sum::scores_of_alike(&Vec::from_iter(&sums)))
                    {
                        self.scores.set(
                            position,
                            score,
                            Vec::new(),
                            self.sums[&position].0.variance() == 0.0,
                        );
                    }
                }
            }
            Block::Linked(all, covariances) => {
                let correlations = covariances.map_with_location(|j, k, covariance| {
                    let value = covariance / (all[j].variance() * all[k].variance()).sqrt();
                    if j == k { 1.0 } else { Some(value).filter(|value| value.is_finite()).unwrap_or(0.0) }
                });
                let first = self.sums.len();
                all.into_iter().for_each(|sum| _ = self.add(sum, None));
                if self.census.is_plain() {
                    self.scores.link(first..self.sums.len(), correlations);
                }
            }
        }
    }

    fn has_enough(&self, sum: &Running, among: usize) -> bool {
        sum.variance() > 0.0 && (!self.census.is_plain() || sum.expected_count() >= ENOUGH * among as f64)
    }

    /// They are uncorrelated with each other and with a fault that all rows share. Ties leave fewer, and so do few
    /// expected events.
    fn along(&self, [channel, axis]: [usize; 2]) -> Vec<Running> {
        let cells = &self.summed.cells(channel, axis);
        let opposite = self.summed.opposite(channel).map(|channel| self.summed.cells(channel, axis));
        let total: f64 = cells.iter().map(|(_, cell)| cell.size()).sum();
        let masses: Vec<f64> = cells.iter().map(|(_, cell)| cell.size() / total).collect();
        let product =
            |a: &[f64], b: &[f64]| (0..a.len()).map(|cell| masses[cell] * a[cell] * b[cell]).sum::<f64>();
        let mut waves: Vec<(Running, Vec<f64>)> = Vec::new();
        for k in 0..Scale::Fine.waves() {
            let over = |below: &mut f64, &mass: &f64| {
                Some(trend_or_wave(k, std::mem::replace(below, *below + mass), mass))
            };
            let mut values: Vec<f64> = masses.iter().scan(0.0, over).collect();
            for (_, earlier) in &waves {
                let shared = product(&values, earlier);
                simd::add_scaled(&mut values, -shared, earlier);
            }
            let length = product(&values, &values).sqrt();
            values.iter_mut().for_each(|value| *value /= length);
            if length > SHORTEST_WAVE {
                let sum = opposite
                    .as_ref()
                    .map_or_else(|| weighed(cells, &values), |other| least([cells, other], &values));
                waves.extend(self.has_enough(&sum, waves.len() + 1).then_some((sum, values)));
            }
        }
        waves.into_iter().map(|(sum, _)| sum).collect()
    }

    /// Nothing is kept of how such sums go together from one channel to another.
    fn add_local(&mut self, sums: Vec<Running>) -> Vec<usize> {
        sums.into_iter().map(|sum| self.add(sum, Some(1.0))).collect()
    }
}

impl Basis for Cells<'_> {
    fn overall(&mut self, channel: usize) -> usize {
        channel
    }

    fn waves(&mut self, track: [usize; 2], count: usize, _: usize) -> Vec<usize> {
        if !self.waves.contains_key(&track) {
            let positions = self.add_local(self.along(track));
            self.waves.insert(track, positions);
        }
        self.waves[&track].iter().copied().take(count).collect()
    }

    fn groups(&mut self, channel: usize) -> Vec<usize> {
        if !self.groups.contains_key(&channel) {
            let positions = self.add_local(self.summed.groups(channel));
            self.groups.insert(channel, positions);
        }
        self.groups[&channel].clone()
    }

    fn stretch(&mut self, sources: &[Source]) -> Result<usize> {
        Ok(self.scores.push(scan(self.summed, self.census, sources)?.score))
    }

    fn is_dense(&self, position: usize, among: usize) -> bool {
        self.has_enough(&self.sums[&position].0, among)
    }

    fn added(&mut self, positions: &[usize]) -> Option<usize> {
        let all =
            self.census.is_plain().then(|| Running::of_all(positions.iter().map(|k| &self.sums[k].0)))?;
        // That they exclude each other at most doubles the variance.
        Some(self.scores.push(all.score() / std::f64::consts::SQRT_2))
    }

    fn pooled(&mut self, positions: &[usize]) -> Option<usize> {
        if !self.census.is_plain() {
            return None;
        }
        let mean = positions.len() as f64;
        let mut squares = 0.0;
        let mut variance = 0.0;
        for (sum, overlap) in positions.iter().map(|position| &self.sums[position]) {
            let overlap = (*overlap)?;
            squares += sum.total().powi(2) / sum.variance();
            variance += 2.0 + (1.0 + overlap) / sum.expected_count() + 2.0 * overlap;
        }
        // The cube root of a χ² is about normal (Wilson and Hilferty 1931).
        let scatter = variance / (9.0 * mean * mean);
        Some(self.scores.push(((squares / mean).cbrt() - 1.0 + scatter) / scatter.sqrt()))
    }
}

/// Looks for a narrow fault in these residuals.
pub(crate) fn scan(summed: &dyn Summed, census: &Census, sources: &[Source]) -> Result<Scan> {
    let axes: Vec<_> =
        tracks(sources).into_iter().map(|(_, [channel, axis])| summed.cells(channel, axis)).collect();
    Scan::new(&axes, &|track, run| {
        let sum = Running::of_all(axes[track][run].iter().map(|(_, cell)| cell));
        Ok((!census.is_plain()).then(|| sum.sum(census.is_clustered()).z()))
    })
}

pub(crate) fn battery<R>(
    summed: &dyn Summed,
    census: &Census,
    probes: &[Probe<R>],
    sources: &dyn Fn(&Probe<R>) -> Vec<Source>,
) -> Result<Normal> {
    let (scores, sums, waves, groups) = Default::default();
    let mut basis = Cells { summed, census, scores, sums, waves, groups };
    summed.overall().into_iter().for_each(|block| basis.add_block(block));
    summed.impossible().into_iter().for_each(|(channel, score)| basis.scores.raise(channel, score));
    let served = serve(&mut basis, probes, sources)?;
    Ok(Normal::new(basis.scores, served, &basis.sums[&0].0.sum(census.is_clustered())))
}
