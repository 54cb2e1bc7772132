//! What the test looks for in quantile forecasts, and their residuals.

use std::sync::OnceLock;

use crate::design::Term;
use crate::engine::Place::{All, Bend};
use crate::engine::normal::Source;
use crate::engine::ranks::Terms;
use crate::engine::{Aim, Place, Pooling, Probe, Side, Slope};
use crate::family::Quantiles;
use crate::finding::thirds::Thirds;
use crate::numeric::special::{normal_density, normal_quantile};
use crate::{Dataset, Result};

/// The axes: the middle quantile, and the distance between the outer ones.
pub(super) const CENTRE: usize = 0;
pub(super) const WIDTH: usize = 1;
/// The lower ends of the usual central intervals, of 50%, 80% and 95%.
pub(super) const USUAL_TAILS: [f64; 3] = [0.25, 0.1, 0.025];

/// A score of the outcome's cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Score {
    /// The mean of a standard normal z in that cell.
    Bias,
    /// That of z² − 1.
    Spread,
    /// For each quantile, whether the outcome is above it.
    Level,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Residual {
    pub(super) score: Score,
    pub(super) is_negated: bool,
}

/// One quantile shows only a bias. The shares were chosen on the manual's tables of power.
fn table(levels: usize) -> Vec<Probe<Residual>> {
    let rows = [
        (Aim::Bias, Score::Bias, All, 1.0),
        (Aim::Spread, Score::Spread, All, 1.0),
        (Aim::Shape, Score::Level, All, 0.5),
        (Aim::Trend(Slope::BiasAlongLocation), Score::Bias, Place::Slope(CENTRE), 0.7),
        (Aim::LocalBias, Score::Bias, Bend(CENTRE), 0.15),
        (Aim::LocalBias, Score::Bias, Place::Slope(WIDTH), 0.1),
        (Aim::Trend(Slope::SpreadAlongSpread), Score::Spread, Place::Slope(WIDTH), 0.3),
        (Aim::Trend(Slope::SpreadAlongLocation), Score::Spread, Place::Slope(CENTRE), 0.15),
    ];
    let both_ways = |(aim, score, place, share)| {
        [false, true].map(|is_negated| {
            Probe::new(aim, Residual { score, is_negated }, place, Pooling::Largest(Side::High), share)
        })
    };
    rows.into_iter().filter(|row| levels > 1 || row.1 == Score::Bias).flat_map(both_ways).collect()
}

/// What follows from the levels alone. Each score is a channel, and its negative the next one.
pub(super) struct Scale {
    pub(super) levels: Vec<f64>,
    /// The level of the centre.
    pub(super) middle: usize,
    pub(super) table: Vec<Probe<Residual>>,
    /// Of each cell.
    pub(super) chances: Vec<f64>,
    /// For each channel: each cell's score, with mean 0, and their variance.
    pub(super) scores: Vec<(Vec<f64>, f64)>,
}

/// The rows in their cells.
pub(super) struct Placed<'d> {
    pub(super) data: &'d Dataset<Quantiles>,
    pub(super) scale: Scale,
    /// For each row, the first and the last cell that hold its outcome.
    pub(super) cells: Vec<[usize; 2]>,
    thirds: OnceLock<[Thirds; 2]>,
    /// The least and the greatest value that an outcome can have, if the rows show such ends; else NaN.
    ends: [f64; 2],
    /// For each row, whether some of its levels are not [counted](Self::is_counted).
    pub(super) has_ties: Vec<bool>,
}

/// The least of all quantiles, if outcomes reach it and none is lower. With a `sign` of −1, the greatest.
fn end(data: &Dataset<Quantiles>, sign: f64) -> f64 {
    let least =
        |all: &mut dyn Iterator<Item = &f64>| all.fold(f64::INFINITY, |least, value| least.min(sign * value));
    let of_outcomes = least(&mut data.targets().iter());
    let of_quantiles = least(&mut data.predictions().iter().flat_map(|p| &p.values));
    if of_outcomes == of_quantiles { sign * of_outcomes } else { f64::NAN }
}

pub(super) fn value(p: &Quantiles, axis: usize, middle: usize) -> f64 {
    if axis == CENTRE { p.values[middle] } else { p.values[p.values.len() - 1] - p.values[0] }
}

impl Scale {
    pub(super) fn new(levels: &[f64]) -> Self {
        let count = levels.len();
        let middle = levels.partition_point(|&level| level < 0.5).min(count - 1);
        let chances: Vec<f64> =
            [&[0.0], levels, &[1.0]].concat().windows(2).map(|ends| ends[1] - ends[0]).collect();
        let normal_means = |power: i32| -> Vec<f64> {
            let term =
                |&level: &f64| normal_quantile(level).powi(power) * normal_density(normal_quantile(level));
            let edge = |k: usize| k.checked_sub(1).and_then(|k| levels.get(k)).map_or(0.0, term);
            (0..=count).map(|cell| (edge(cell) - edge(cell + 1)) / chances[cell]).collect()
        };
        let above = |k: usize| (0..=count).map(|cell| levels[k] - f64::from(cell <= k)).collect();
        let both_ways = |score: Vec<f64>| {
            let variance = score.iter().zip(&chances).map(|(score, chance)| chance * score * score).sum();
            let negated = score.iter().map(|score| -score).collect();
            [(score, variance), (negated, variance)]
        };
        let scores = (0..2).map(normal_means).chain((0..count).map(above)).flat_map(both_ways).collect();
        Self { levels: levels.to_vec(), middle, table: table(count), chances, scores }
    }

    pub(super) fn channels(&self, Residual { score, is_negated }: Residual) -> impl Iterator<Item = usize> {
        let scores =
            if score == Score::Level { 2..2 + self.levels.len() } else { score as usize..score as usize + 1 };
        scores.map(move |score| 2 * score + usize::from(is_negated))
    }

    pub(super) fn sources(&self, probe: &Probe<Residual>) -> Vec<Source> {
        self.channels(probe.residual).map(|channel| Source::single(None, channel, [CENTRE, WIDTH])).collect()
    }

    /// The level as far from the other end.
    pub(super) fn mirror(&self, k: usize) -> usize {
        self.levels.len() - 1 - k
    }
}

impl<'d> Placed<'d> {
    pub(super) fn new(data: &'d Dataset<Quantiles>) -> Result<Self> {
        let scale = Scale::new(&data.predictions()[0].levels);
        let count = scale.levels.len();
        let cells = data.map(20.0, |p, &y| Ok(p.cells(y)))?;
        let ends = [1.0, -1.0].map(|sign| end(data, sign));
        let has_ties = data.map(20.0, |p, _| {
            Ok(!p.values.is_sorted_by(|a, b| a < b)
                || p.values[0] == ends[0]
                || p.values[count - 1] == ends[1])
        })?;
        Ok(Self { data, scale, cells, thirds: OnceLock::new(), ends, has_ties })
    }

    pub(super) fn thirds(&self, axis: usize) -> &Thirds {
        let along = |axis: usize| {
            Vec::from_iter(self.data.predictions().iter().map(|p| value(p, axis, self.scale.middle)))
        };
        &self.thirds.get_or_init(|| [CENTRE, WIDTH].map(|axis| Thirds::new(&along(axis))))[axis]
    }

    /// Whether level k is the tightest bound on the share above its quantile, or below it, and any outcome can lie there.
    pub(super) fn is_counted(&self, row: usize, k: usize, is_above: bool) -> bool {
        let values = &self.data.predictions()[row].values;
        let neighbour = if is_above { values.get(k + 1) } else { values[..k].last() };
        neighbour != Some(&values[k]) && values[k] != self.ends[usize::from(is_above)]
    }

    /// A score takes a step at each level. This leaves out those that are not counted.
    fn term_with_ties(&self, row: usize, channel: usize) -> Term {
        let [first, last] = self.cells[row];
        let (scores, variance) = &self.scale.scores[channel];
        if let Some(k) = (channel / 2).checked_sub(Score::Level as usize) {
            let is_above = channel.is_multiple_of(2);
            let residual = scores[if is_above { first } else { last }];
            return if self.is_counted(row, k, is_above) {
                Term::new(residual, *variance)
            } else {
                Term::default()
            };
        }
        let mut residual = 0.0;
        let mut height = 0.0;
        let mut moments = [0.0; 2];
        for (k, level) in self.scale.levels.iter().enumerate() {
            let step = scores[k + 1] - scores[k];
            if self.is_counted(row, k, step > 0.0) {
                residual += step * (level - f64::from(if step > 0.0 { first <= k } else { last <= k }));
                height += step;
            }
            let chance = self.scale.chances[k + 1];
            moments = [moments[0] + chance * height, moments[1] + chance * height * height];
        }
        Term::new(residual, (moments[1] - moments[0] * moments[0]).max(0.0))
    }

    /// The least that a channel can be in this row.
    #[inline]
    pub(super) fn term(&self, row: usize, channel: usize) -> Term {
        if self.has_ties[row] {
            return self.term_with_ties(row, channel);
        }
        let [first, last] = self.cells[row];
        let (scores, variance) = &self.scale.scores[channel];
        Term::new(scores[first..=last].iter().copied().fold(f64::INFINITY, f64::min), *variance)
    }
}

impl Terms for Placed<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.cells.len(), self.scale.scores.len()]
    }

    fn fill(&self, row: usize, out: &mut [Term]) {
        out.iter_mut().enumerate().for_each(|(channel, out)| *out = self.term(row, channel));
    }

    fn along(&self, axis: usize, row: usize) -> [f64; 2] {
        [value(&self.data.predictions()[row], axis, self.scale.middle), 1.0]
    }

    fn opposite(&self, channel: usize) -> Option<usize> {
        Some(channel ^ 1)
    }
}
