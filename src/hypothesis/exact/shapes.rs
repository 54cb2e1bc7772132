//! The statistics on the totals of [`Levels`], and their wording.

use std::sync::Arc;

use super::battery::Statistic;
use super::features::{self, CONSTANT, SCALES, WIDTH};
use super::levels::{Levels, residual};
use super::{Finding, FindingKind};
use crate::base::number::Short;
use crate::numeric::summary::arg_max;

/// The weight of each residual's square in the kernel statistics: smooth faults count most.
const KERNEL_WEIGHTS: [f64; residual::ALL] = [1.0, 0.25, 0.0, 0.25, 0.2, 0.1, 0.0];

pub(super) struct Shapes {
    pub(super) levels: Levels,
    /// The outcome's dimension. A coordinate beyond it is the Mahalanobis distance.
    pub(super) dimension: usize,
    /// Each row's predicted locations and then spreads, if the family has them.
    pub(super) summaries: Vec<Vec<f64>>,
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
        self.finding(
            kind,
            k,
            headline,
            &format!(
                "outcomes lie {side} the predictions, by about {:.2} predicted standard deviations",
                bias.abs()
            ),
        )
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
                let about = if ratio > 1.3 { "at least" } else { "about" };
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

    fn region(&self, totals: &[f64], scale: usize) -> Finding {
        let candidates: Vec<(usize, usize)> =
            (0..self.dimension).flat_map(|k| [(k, residual::BIAS), (k, residual::SPREAD)]).collect();
        // The spread's residual has twice the variance of the bias's.
        let strength = |&(k, kind): &(usize, usize)| {
            features::norm(self.channel(totals, k, kind), scale) / (1 + kind) as f64
        };
        let (k, kind) = candidates[arg_max(candidates.iter().map(strength))];
        let [high, low] = self.levels.features.extremes(scale, self.channel(totals, k, kind));
        let (rows, fault) = match (high.1 >= -low.1, kind) {
            (true, residual::BIAS) => (high.0, "outcomes lie above the predictions"),
            (false, residual::BIAS) => (low.0, "outcomes lie below the predictions"),
            (true, _) => (high.0, "outcomes stray further than predicted"),
            (false, _) => (low.0, "outcomes stray less than predicted"),
        };
        let range = |position: usize| {
            let (from, to) = features::bulk(&rows, |row| self.summaries[row][position]);
            format!("{} to {}", Short::new(from), Short::new(to))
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

    fn kernel(&self, totals: &[f64], scale: usize) -> f64 {
        let (kinds, single) = (self.levels.residuals(), self.levels.coordinates * self.levels.residuals());
        let weight = |channel: usize| if channel < single { KERNEL_WEIGHTS[channel % kinds] } else { 0.25 };
        totals
            .chunks(WIDTH)
            .enumerate()
            .map(|(channel, totals)| weight(channel) * features::norm(totals, scale))
            .sum()
    }

    fn trends<'a>(self: &Arc<Self>) -> Vec<Statistic<'a>> {
        let (d, slots) = (self.dimension, WIDTH - CONSTANT - 1);
        let kinds = [
            (
                0.1,
                residual::BIAS,
                0,
                d.min(slots),
                ["Predicted locations vary too much", "Predicted locations vary too little"],
                [
                    "high predictions are too high and low ones too low, relative to each other",
                    "high predictions are too low and low ones too high, relative to each other",
                ],
            ),
            (
                0.05,
                residual::SPREAD,
                d,
                d.min(slots.saturating_sub(d)),
                ["Predicted spreads vary too much", "Predicted spreads vary too little"],
                [
                    "wide predictions are too wide and narrow ones too narrow, relative to each other",
                    "wide predictions are too narrow and narrow ones too wide, relative to each other",
                ],
            ),
        ];
        let trend = |(weight, kind, first, count, headlines, details): (
            f64,
            usize,
            usize,
            usize,
            [&'static str; 2],
            [&'static str; 2],
        )| {
            let (a, b) = (Arc::clone(self), Arc::clone(self));
            let slope = move |t: &[f64], k: usize| a.mean(t, k, kind, CONSTANT + 1 + first + k);
            let signed = slope.clone();
            Statistic::largest(
                weight,
                count,
                move |t, k| slope(t, k).abs(),
                move |t, k, _| {
                    let side = usize::from(signed(t, k) > 0.0);
                    b.finding(FindingKind::Trend, k, headlines[side], details[side])
                },
            )
        };
        kinds.into_iter().filter(|kind| kind.3 > 0 && !self.summaries.is_empty()).map(trend).collect()
    }

    pub(super) fn statistics<'a>(self: &Arc<Self>) -> Vec<Statistic<'a>> {
        let (d, all, shared) = (self.dimension, self.levels.coordinates, || Arc::clone(self));
        let (mut statistics, a, b) = (self.trends(), shared(), shared());
        statistics.push(Statistic::largest(
            0.2,
            d,
            move |t, k| a.mean(t, k, residual::BIAS, CONSTANT).abs(),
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
                residual::WAVES.skip(1).map(|kind| a.mean(t, k, kind, CONSTANT).powi(2)).sum()
            };
            statistics.push(Statistic::largest(0.08, d, waves, move |_, k, _| {
                b.finding(FindingKind::Shape, k, "Wrong shape", "the PIT values are not uniform")
            }));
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
            let (a, b, first) = (shared(), shared(), all * self.levels.residuals());
            // Less the product of the two biases, which is no dependence.
            let excess = move |t: &[f64], pair: usize| {
                let (bias, (j, k)) = (|k| a.mean(t, k, residual::BIAS, CONSTANT), a.levels.pairs[pair]);
                t[(first + pair) * WIDTH + CONSTANT] / a.levels.n as f64 - bias(j) * bias(k)
            };
            let signed = excess.clone();
            statistics.push(Statistic::largest(0.15, self.levels.pairs.len(), move |t, pair| excess(t, pair).abs(), move |t, pair, _| {
                let ((j, k), side) = (b.levels.pairs[pair], if signed(t, pair) > 0.0 { "higher" } else { "lower" });
                Finding::new(FindingKind::Dependence, format!("Wrong dependence: the covariance of coordinates {j} and {k} is {side} than predicted."))
            }));
        }
        for scale in 0..SCALES.len() {
            let (a, b) = (shared(), shared());
            statistics.push(Statistic::new(
                0.09,
                move |t| a.kernel(t, scale),
                move |t, _| b.region(t, scale),
            ));
        }
        statistics
    }
}
