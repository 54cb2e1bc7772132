//! The statistics on the totals of [`Levels`], and their wording.

use std::sync::Arc;

use super::battery::Statistic;
use super::features::{self, CONSTANT, SCALES, WIDTH};
use super::levels::{Grain, Levels, residual};
use super::{Finding, FindingKind};
use crate::base::number::Short;
use crate::numeric::summary::arg_max;

/// The weight of each residual's square in the kernel statistic of shape: smooth faults count most.
const KERNEL_WEIGHTS: [f64; residual::ALL] = [0.0, 1.0, 0.0, 1.0, 0.8, 0.4, 0.0];

/// A residual that rises or falls with the predicted location or spread.
struct Trend {
    weight: f64,
    residual: usize,
    along_spread: bool,
    /// The headline and the detail if it falls, and if it rises.
    wording: [[&'static str; 2]; 2],
}

const TRENDS: [Trend; 3] = [
    Trend {
        weight: 0.1,
        residual: residual::BIAS,
        along_spread: false,
        wording: [
            ["Predicted locations vary too much", "high predictions are too high and low ones too low"],
            ["Predicted locations vary too little", "high predictions are too low and low ones too high"],
        ],
    },
    Trend {
        weight: 0.05,
        residual: residual::SPREAD,
        along_spread: true,
        wording: [
            ["Predicted spreads vary too much", "wide predictions are too wide and narrow ones too narrow"],
            ["Predicted spreads vary too little", "wide predictions are too narrow and narrow ones too wide"],
        ],
    },
    Trend {
        weight: 0.05,
        residual: residual::SPREAD,
        along_spread: false,
        wording: [
            ["Spread is off along the location", "high predictions are too wide and low ones too narrow"],
            ["Spread is off along the location", "high predictions are too narrow and low ones too wide"],
        ],
    },
];

pub(super) struct Shapes {
    pub(super) levels: Levels,
    /// The outcome's dimension. A coordinate beyond it is the Mahalanobis distance.
    pub(super) dimension: usize,
    /// Each row's predicted locations and then spreads, if the family has them.
    pub(super) summaries: Vec<Vec<f64>>,
    pub(super) grain: Grain,
}

impl Shapes {
    fn channel<'t>(&self, totals: &'t [f64], coordinate: usize, kind: usize) -> &'t [f64] {
        &totals[(coordinate * self.levels.residuals() + kind) * WIDTH..][..WIDTH]
    }

    fn mean(&self, totals: &[f64], coordinate: usize, kind: usize, feature: usize) -> f64 {
        self.channel(totals, coordinate, kind)[feature] / self.levels.n as f64
    }

    /// The variance of the normal scores about their own mean, so that a bias alone does not read
    /// as too narrow. Large Mahalanobis distances mean the same as a large variance.
    fn variance(&self, totals: &[f64], k: usize) -> f64 {
        let bias = self.mean(totals, k, residual::BIAS, CONSTANT);
        let share_kept = if self.levels.n > 1 { 1.0 } else { 0.0 };
        if k == self.dimension {
            1.0 + 2f64.sqrt() * bias
        } else {
            1.0 + self.mean(totals, k, residual::SPREAD, CONSTANT) - share_kept * bias * bias
        }
    }

    /// How many times more a residual scatters than under calibration, and at least 1. Statistics
    /// are divided by it, or predictions that are merely too narrow would show every other fault.
    fn noise(&self, totals: &[f64], k: usize, kind: usize) -> f64 {
        let square = 1.0 + self.mean(totals, k, residual::SPREAD, CONSTANT);
        match kind {
            residual::BIAS => (square - self.mean(totals, k, kind, CONSTANT).powi(2)).max(1.0).sqrt(),
            residual::SPREAD => square.max(1.0),
            // The waves are bounded by √2.
            _ => square.clamp(1.0, 2.0).sqrt(),
        }
    }

    fn pair_noise(&self, totals: &[f64], pair: usize) -> f64 {
        let (j, k) = self.levels.pairs[pair];
        self.noise(totals, j, residual::BIAS) * self.noise(totals, k, residual::BIAS)
    }

    fn steadied(&self, totals: &[f64], k: usize, kind: usize, feature: usize) -> f64 {
        self.mean(totals, k, kind, feature) / self.noise(totals, k, kind)
    }

    fn norm(&self, totals: &[f64], k: usize, kind: usize, scale: usize) -> f64 {
        features::norm(self.channel(totals, k, kind), scale) / self.noise(totals, k, kind).powi(2)
    }

    /// The third central moment of the normal scores.
    fn skew(&self, totals: &[f64], k: usize) -> f64 {
        let [bias, spread, skew] = [residual::BIAS, residual::SPREAD, residual::SKEW]
            .map(|kind| self.mean(totals, k, kind, CONSTANT));
        (skew - 3.0 * bias * spread + 2.0 * bias.powi(3)) / self.noise(totals, k, residual::BIAS).powi(3)
    }

    /// A clear bias presses the normal scores against their ceiling, which narrows and skews them.
    /// It takes at most the share (bias/ceiling)² of their variance.
    fn is_artefact(&self, totals: &[f64], finding: &Finding) -> bool {
        let error = (self.levels.n as f64).sqrt().recip();
        finding.index.map_or(0..self.dimension, |k| k..k + 1).any(|k| {
            let lost = (self.mean(totals, k, residual::BIAS, CONSTANT) / self.grain.ceiling).powi(2);
            self.steadied(totals, k, residual::BIAS, CONSTANT).abs() > 4.0 * error
                && match finding.kind {
                    FindingKind::TooWide => 1.0 - self.variance(totals, k) < lost + 3.0 * error,
                    FindingKind::Shape => lost > 0.1,
                    _ => false,
                }
        })
    }

    fn finding(&self, kind: FindingKind, k: usize, headline: &str, detail: &str) -> Finding {
        let index = (self.dimension > 1 && k < self.dimension).then_some(k);
        let place = index.map_or(String::new(), |k| format!(" in coordinate {k}"));
        Finding::new(kind, format!("{headline}{place}: {detail}.")).about(index)
    }

    fn bias(&self, totals: &[f64], k: usize) -> Finding {
        let bias = self.mean(totals, k, residual::BIAS, CONSTANT);
        let (kind, headline, side) = if bias > 0.0 {
            (FindingKind::BiasedDown, "Biased down", "above")
        } else {
            (FindingKind::BiasedUp, "Biased up", "below")
        };
        let size = bias.abs();
        let about =
            if self.grain.is_coarse || size > self.grain.ceiling / 2.0 { "at least" } else { "about" };
        let detail = format!(
            "outcomes lie {side} the predictions, by {about} {size:.2} predicted standard deviations"
        );
        self.finding(kind, k, headline, &detail)
    }

    fn spread(&self, totals: &[f64], k: Option<usize>, narrow: bool) -> Finding {
        let (kind, headline, more) = if narrow {
            (FindingKind::TooNarrow, "Too narrow", "more")
        } else {
            (FindingKind::TooWide, "Too wide", "less")
        };
        match k.filter(|&k| k < self.dimension) {
            Some(k) => {
                let ratio = self.variance(totals, k).max(0.0).sqrt();
                // Normal scores stop at ±4, which understates a large ratio.
                let about = match (ratio > 1.3 || self.grain.is_coarse, narrow) {
                    (false, _) => "about",
                    (true, true) => "at least",
                    (true, false) => "at most",
                };
                self.finding(
                    kind,
                    k,
                    headline,
                    &format!("outcomes scatter {about} {ratio:.2} times as much as predicted"),
                )
            }
            None => self.finding(
                kind,
                self.dimension,
                headline,
                &format!("taken together, the coordinates scatter {more} than predicted"),
            ),
        }
    }

    fn region(&self, totals: &[f64], scale: usize, kind: usize) -> Finding {
        let k = arg_max((0..self.dimension).map(|k| self.norm(totals, k, kind, scale)));
        let [high, low] = self.levels.features.extremes(scale, self.channel(totals, k, kind));
        let (rows, fault) = match (high.1 >= -low.1, kind) {
            (true, residual::BIAS) => (high.0, "predictions fall short more than elsewhere"),
            (false, residual::BIAS) => (low.0, "predictions overshoot more than elsewhere"),
            (true, _) => (high.0, "outcomes stray further than elsewhere, for their predicted spread,"),
            (false, _) => (low.0, "outcomes stray less than elsewhere, for their predicted spread,"),
        };
        let range = |position: usize| {
            let (from, to) = features::bulk(&rows, |row| self.summaries[row][position]);
            let [from, to] = [from, to].map(|end| Short::new(end).to_string());
            if from == to { from } else { format!("{from} to {to}") }
        };
        let place = if self.summaries.is_empty() {
            format!("like row {}", rows[0] + 1)
        } else {
            format!("mostly centred at {} with spread {}", range(k), range(self.dimension + k))
        };
        let finding = self.finding(
            FindingKind::Region,
            k,
            "Worst region",
            &format!("{fault} in {} rows {place}", rows.len()),
        );
        Finding { rows: rows.into_iter().take(10).collect(), ..finding }
    }

    /// The kernel statistic of the biases alone.
    fn local_bias(&self, totals: &[f64], scale: usize) -> f64 {
        (0..self.dimension).map(|k| self.norm(totals, k, residual::BIAS, scale)).sum()
    }

    /// The kernel statistic of all other residuals.
    fn local_shape(&self, totals: &[f64], scale: usize) -> f64 {
        let (kinds, single) = (self.levels.residuals(), self.levels.coordinates * self.levels.residuals());
        let size = move |channel: usize| match (channel.checked_sub(single), channel / kinds, channel % kinds)
        {
            (Some(pair), ..) => {
                features::norm(&totals[channel * WIDTH..], scale) / self.pair_noise(totals, pair).powi(2)
            }
            // The bias of the Mahalanobis distance is a spread.
            (None, k, residual::BIAS) if k == self.dimension => self.norm(totals, k, residual::BIAS, scale),
            (None, k, kind) => KERNEL_WEIGHTS[kind] * self.norm(totals, k, kind, scale),
        };
        (0..self.levels.channels()).map(size).sum()
    }

    fn trend<'a>(self: &Arc<Self>, trend: &'static Trend) -> Option<Statistic<'a>> {
        let first = CONSTANT + 1 + if trend.along_spread { self.dimension } else { 0 };
        let count = self.dimension.min(WIDTH.saturating_sub(first));
        let (a, b) = (Arc::clone(self), Arc::clone(self));
        let size = move |t: &[f64], k: usize| a.steadied(t, k, trend.residual, first + k).abs();
        let explain = move |t: &[f64], k: usize, _: &[String]| {
            let [headline, detail] =
                trend.wording[usize::from(b.mean(t, k, trend.residual, first + k) > 0.0)];
            b.finding(FindingKind::Trend, k, headline, &format!("{detail}, relative to each other"))
        };
        (count > 0 && !self.summaries.is_empty())
            .then(|| Statistic::largest(trend.weight, count, size, explain))
    }

    fn dependence<'a>(self: &Arc<Self>) -> Statistic<'a> {
        let (a, b, first) =
            (Arc::clone(self), Arc::clone(self), self.levels.coordinates * self.levels.residuals());
        // Less the product of the two biases, which is no dependence.
        let excess = move |t: &[f64], pair: usize| {
            let (bias, (j, k)) = (|k| a.mean(t, k, residual::BIAS, CONSTANT), a.levels.pairs[pair]);
            (t[(first + pair) * WIDTH + CONSTANT] / a.levels.n as f64 - bias(j) * bias(k))
                / a.pair_noise(t, pair)
        };
        let signed = excess.clone();
        let explain = move |t: &[f64], pair: usize, _: &[String]| {
            let ((j, k), side) =
                (b.levels.pairs[pair], if signed(t, pair) > 0.0 { "higher" } else { "lower" });
            let detail = format!("the covariance of coordinates {j} and {k} is {side} than predicted");
            Finding::new(FindingKind::Dependence, format!("Wrong dependence: {detail}."))
        };
        Statistic::largest(0.15, self.levels.pairs.len(), move |t, pair| excess(t, pair).abs(), explain)
    }

    pub(super) fn statistics<'a>(self: &Arc<Self>) -> Vec<Statistic<'a>> {
        let (d, all, shared) = (self.dimension, self.levels.coordinates, || Arc::clone(self));
        let mut statistics: Vec<_> = TRENDS.iter().filter_map(|trend| self.trend(trend)).collect();
        let (a, b) = (shared(), shared());
        statistics.push(Statistic::largest(
            0.2,
            d,
            move |t, k| a.steadied(t, k, residual::BIAS, CONSTANT).abs(),
            move |t, k, _| b.bias(t, k),
        ));
        for (narrow, sign) in [(true, 1.0), (false, -1.0)] {
            let (a, b) = (shared(), shared());
            statistics.push(Statistic::largest(
                0.13,
                all,
                move |t, k| sign * a.variance(t, k),
                move |t, k, _| b.spread(t, Some(k), narrow),
            ));
            if d > 1 {
                let (a, b) = (shared(), shared());
                statistics.push(Statistic::new(
                    0.1,
                    move |t| sign * (0..d).map(|k| a.variance(t, k)).sum::<f64>(),
                    move |t, _| b.spread(t, None, narrow),
                ));
            }
        }
        if self.levels.residuals() == residual::ALL {
            let (a, b) = (shared(), shared());
            let waves = move |t: &[f64], k: usize| {
                residual::WAVES.map(|kind| a.mean(t, k, kind, CONSTANT).powi(2)).sum()
            };
            statistics.push(Statistic::largest(0.08, d, waves, move |_, k, _| {
                b.finding(FindingKind::Shape, k, "Wrong shape", "the PIT values are not uniform")
            }));
            let (a, b) = (shared(), shared());
            let skewed = move |t: &[f64], k: usize, _: &[String]| {
                let side = if b.skew(t, k) > 0.0 { "upper" } else { "lower" };
                let detail = format!("the {side} tail is longer than predicted, relative to the other");
                b.finding(FindingKind::Shape, k, "Skewed", &detail)
            };
            statistics.push(Statistic::largest(0.04, d, move |t, k| a.skew(t, k).abs(), skewed));
            let (a, b) = (shared(), shared());
            statistics.push(Statistic::largest(
                0.05,
                d,
                move |t, k| a.mean(t, k, residual::TAILS, CONSTANT),
                move |_, k, _| {
                    b.finding(
                        FindingKind::Shape,
                        k,
                        "Outliers",
                        "too many outcomes fall far out in the predicted tails",
                    )
                },
            ));
        }
        if !self.levels.pairs.is_empty() {
            statistics.push(self.dependence());
        }
        for scale in 0..SCALES.len() {
            let (a, b, c, e) = (shared(), shared(), shared(), shared());
            statistics.extend([
                Statistic::new(
                    0.05,
                    move |t| a.local_bias(t, scale),
                    move |t, _| b.region(t, scale, residual::BIAS),
                ),
                Statistic::new(
                    0.02,
                    move |t| c.local_shape(t, scale),
                    move |t, _| e.region(t, scale, residual::SPREAD),
                ),
            ]);
        }
        let screened = |statistic: Statistic<'a>| {
            let shapes = shared();
            statistic.screened(move |totals, finding| shapes.is_artefact(totals, finding))
        };
        statistics.into_iter().map(screened).collect()
    }
}
