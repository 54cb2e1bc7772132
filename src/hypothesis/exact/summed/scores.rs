//! Sums as standard normal scores, and how chance moves them together.
//!
//! For plain rows the variances and correlations are those that calibration implies. Scores whose correlation
//! is not kept count as independent, which is cautious as long as only their maximum matters. Under a design
//! all of that comes from the pools.

use std::ops::Range;

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::super::battery::{Aim, Side};
use super::super::designed::{Describe, Designed, Group, wave};
use crate::Generator;
use crate::design::{Census, POOLS, Running};
use crate::numeric::simd;
use crate::numeric::special::{normal_density, normal_quantile};

/// Expected events that a sum needs before its square may be added to others.
pub(super) const ENOUGH: f64 = 5.0;

/// A wave's mean over a stretch of ranks, by its number and the stretch's start and width.
type Shape = fn(usize, f64, f64) -> f64;

/// As [`wave`], but the first is the normal score of the rank, which follows a straight trend better.
pub(super) fn trend_or_wave(k: usize, low: f64, width: f64) -> f64 {
    let height = |level: f64| normal_density(normal_quantile(level.clamp(1e-15, 1.0 - 1e-15)));
    match k {
        0 if width < 1e-7 => normal_quantile(low.clamp(1e-7, 1.0 - 1e-7)),
        0 => (height(low) - height(low + width)) / width,
        _ => wave(k, low, width),
    }
}

pub(super) struct Scores<'c> {
    census: &'c Census,
    pub(super) observed: Vec<f64>,
    /// For each score: the first of its sources of noise, and their factors.
    directions: Vec<(usize, Vec<f64>)>,
    /// The pools come first.
    sources: usize,
}

impl<'c> Scores<'c> {
    pub(super) fn new(census: &'c Census) -> Self {
        Self { census, observed: Vec::new(), directions: Vec::new(), sources: POOLS }
    }

    fn push(&mut self, score: f64, pools: Vec<f64>, is_certain: bool) -> usize {
        self.observed.push(score);
        if pools.is_empty() && !is_certain {
            self.directions.push((self.sources, vec![1.0]));
            self.sources += 1;
        } else {
            self.directions.push((0, pools));
        }
        self.observed.len() - 1
    }

    /// Returns the score's position.
    pub(super) fn add(&mut self, sum: &Running) -> usize {
        let is_certain = sum.variance() == 0.0;
        match self.census.is_plain() {
            true => self.push(sum.score(), Vec::new(), is_certain),
            false => self.push(sum.sum(self.census.is_clustered()).z(), sum.direction(), is_certain),
        }
    }

    /// For a score that is cautious by itself.
    pub(super) fn add_alone(&mut self, score: f64) -> usize {
        self.push(score, Vec::new(), false)
    }

    /// For sums that have this `covariance` in plain rows.
    pub(super) fn add_together(
        &mut self,
        sums: &[&Running],
        covariance: impl Fn(usize, usize) -> f64,
    ) -> Range<usize> {
        let (first, count) = (self.observed.len(), sums.len());
        sums.iter().for_each(|sum| _ = self.add(sum));
        if self.census.is_plain() && count > 1 {
            let correlation = |j: usize, k: usize| {
                let value = covariance(j.min(k), j.max(k)) / (sums[j].variance() * sums[k].variance()).sqrt();
                if j == k { 1.0 } else { Some(value).filter(|value| value.is_finite()).unwrap_or(0.0) }
            };
            // Unlike the eigenvectors, the symmetric root hardly moves with the rounding of the sums.
            let eigen = DMatrix::from_fn(count, count, correlation).symmetric_eigen();
            let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
            let root = &eigen.eigenvectors * roots * eigen.eigenvectors.transpose();
            for (direction, row) in self.directions[first..].iter_mut().zip(root.row_iter()) {
                if !direction.1.is_empty() {
                    *direction = (self.sources, row.normalize().iter().copied().collect());
                }
            }
            self.sources += count;
        }
        first..first + count
    }

    /// Whether this sum rests on enough events to be one of several squares.
    pub(super) fn is_dense(&self, sum: &Running, among: usize) -> bool {
        sum.variance() > 0.0 && (!self.census.is_plain() || sum.expected_count() >= ENOUGH * among as f64)
    }

    /// Up to `count` waves along these cells, each with its value in every cell. They are uncorrelated with each other
    /// and with a fault that all rows share. Ties leave fewer, and so do few expected events.
    pub(super) fn waves(&self, cells: &[&Running], count: usize, shape: Shape) -> Vec<(Running, Vec<f64>)> {
        let total: f64 = cells.iter().map(|cell| cell.size()).sum();
        let masses: Vec<f64> = cells.iter().map(|cell| cell.size() / total).collect();
        let product =
            |a: &[f64], b: &[f64]| (0..a.len()).map(|cell| masses[cell] * a[cell] * b[cell]).sum::<f64>();
        let mut waves: Vec<(Running, Vec<f64>)> = Vec::new();
        for k in 0..count {
            let over =
                |below: &mut f64, &mass: &f64| Some(shape(k, std::mem::replace(below, *below + mass), mass));
            let mut values: Vec<f64> = masses.iter().scan(0.0, over).collect();
            for (_, earlier) in &waves {
                let shared = product(&values, earlier);
                simd::add_scaled(&mut values, -shared, earlier);
            }
            let length = product(&values, &values).sqrt();
            values.iter_mut().for_each(|value| *value /= length);
            if length > 0.05 {
                let sum = weighed(cells, &values);
                waves.extend(self.is_dense(&sum, waves.len() + 1).then_some((sum, values)));
            }
        }
        waves
    }

    /// The statistic Σ z² of the residuals of several classes. Each comes with a bound on the sum of its squared
    /// correlations with the others, which is never above 1. In plain rows those give one cautious score.
    pub(super) fn of_classes<'s>(
        &mut self,
        aim: Aim,
        weight: f64,
        sums: impl Iterator<Item = (&'s Running, f64)>,
    ) -> Group {
        let (dense, overlaps): (Vec<&Running>, Vec<f64>) =
            sums.filter(|(sum, _)| self.is_dense(sum, 1)).unzip();
        if !self.census.is_plain() || dense.is_empty() {
            return Group::squares(aim, weight, [dense.iter().map(|sum| self.add(sum)).collect()]);
        }
        let (mean, squares) =
            (dense.len() as f64, dense.iter().map(|sum| sum.total().powi(2) / sum.variance()));
        let variance: f64 = dense
            .iter()
            .zip(overlaps)
            .map(|(sum, overlap)| 2.0 + (1.0 + overlap) / sum.expected_count() + 2.0 * overlap)
            .sum();
        // The cube root of a χ² is about normal (Wilson and Hilferty 1931).
        let scatter = variance / (9.0 * mean * mean);
        let score = ((squares.sum::<f64>() / mean).cbrt() - 1.0 + scatter) / scatter.sqrt();
        Group::each(aim, Side::High, weight, [self.add_alone(score)])
    }

    /// `plainest` is the sum of a fault that all rows share.
    pub(super) fn battery<'a>(
        self,
        plainest: &Running,
        groups: Vec<Group>,
        describe: Describe<'a>,
    ) -> Designed<'a> {
        let Self { census, observed, directions, sources } = self;
        let draw = move |rng: &mut Generator| {
            let sources: Vec<f64> = (0..sources).map(|_| rng.sample(StandardNormal)).collect();
            let score = |(first, factors): &(usize, Vec<f64>)| match factors[..] {
                [factor] => factor * sources[*first],
                _ => simd::dot(factors, &sources[*first..]),
            };
            directions.iter().map(score).collect()
        };
        Designed::of_scores(observed, Box::new(draw), &plainest.sum(census.is_clustered()), groups, describe)
    }
}

/// The sum of all cells, each times its feature.
pub(super) fn weighed(cells: &[&Running], features: &[f64]) -> Running {
    let mut sum = Running::default();
    cells.iter().zip(features).for_each(|(cell, &feature)| sum.merge_times(cell, feature));
    sum
}
