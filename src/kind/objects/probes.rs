//! What the test looks for in pre-ranks, their residuals, and the basis for independent rows.

use std::ops::Range;

use rand::RngExt;

use super::pre_ranks::{PreRank, PreRanks};
use crate::base::parallel;
use crate::design::Term;
use crate::engine::Place::{All, Bend};
use crate::engine::Pooling::{Largest, SumOfSquares};
use crate::engine::normal::Source;
use crate::engine::ranks::Terms;
use crate::engine::{Aim, Battery, Lanes, Part, Place, Probe, Reading, Side, Slope, largest, tempered, tied};
use crate::finding::thirds::Thirds;
use crate::numeric::simd;
use crate::numeric::special::{normal_density, normal_quantile};
use crate::numeric::summary::Moments;
use crate::{Generator, Result};

/// The steps of the sketch in one unit, and an offset that keeps round scores off their edges.
const SKETCH: [f64; 2] = [3.0, 0.4];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Residual {
    /// For each own pre-rank: the mean of a standard normal z over the outcome's ranks, and that of z² − 1.
    Bias,
    Spread,
    /// The same bias, by each landmark.
    Landmarks,
    /// The same by each letter; and whether each pair is present, less its share among the row's items.
    Text,
}

/// Each pre-rank's bias is the channel of its number. The spreads of the own ones follow.
pub(super) struct Scores<'p> {
    pub(super) pre_ranks: &'p PreRanks,
    own: usize,
    channels: usize,
    /// For each row: the channels of one item after another, and last their variances.
    rows: Vec<Vec<f32>>,
    /// For each own pre-rank: its mean among each row's items, and the thirds of that.
    pub(super) axes: Vec<(Vec<f64>, Thirds)>,
    pub(super) table: Vec<Probe<Residual>>,
}

/// At each edge between two ranks: φ(z) and z·φ(z).
fn edges(count: usize) -> Vec<[f64; 2]> {
    let at = |rank: usize| {
        let z = normal_quantile(rank as f64 / count as f64);
        [normal_density(z), z * normal_density(z)]
    };
    [[0.0; 2]].into_iter().chain((1..count).map(at)).chain([[0.0; 2]]).collect()
}

/// Gives each item with its bias and its spread.
fn normal_scores(values: &[f64], edges: &[[f64; 2]], mut take: impl FnMut(usize, [f64; 2])) {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut rank = 0;
    for tie in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let chance = tie.len() as f64 / values.len() as f64;
        let scores = [0, 1].map(|k| (edges[rank][k] - edges[rank + tie.len()][k]) / chance);
        tie.iter().for_each(|&item| take(item, scores));
        rank += tie.len();
    }
}

impl<'p> Scores<'p> {
    pub(super) fn new(pre_ranks: &'p PreRanks) -> Result<Self> {
        let all = &pre_ranks.all;
        let own = all.iter().take_while(|pre_rank| pre_rank.is_own()).count();
        let channels = all.len() + own;
        let cost = 30.0 * (channels * pre_ranks.values(0, 0).len()) as f64;
        let rows = parallel::rows(pre_ranks.len(), cost, |row| {
            let count = pre_ranks.values(row, 0).len();
            let edges = edges(count);
            let mut scores = vec![0.0f32; (count + 1) * channels];
            for (k, pre_rank) in all.iter().enumerate() {
                let values = pre_ranks.values(row, k);
                if let PreRank::Pair(_) = pre_rank {
                    let share = values.iter().sum::<f64>() / count as f64;
                    (0..count).for_each(|item| scores[item * channels + k] = (values[item] - share) as f32);
                    continue;
                }
                normal_scores(values, &edges, |item, [bias, spread]| {
                    scores[item * channels + k] = bias as f32;
                    if k < own {
                        scores[item * channels + all.len() + k] = spread as f32;
                    }
                });
            }
            let (items, variances) = scores.split_at_mut(count * channels);
            for item in items.chunks(channels) {
                variances.iter_mut().zip(item).for_each(|(sum, score)| *sum += score * score / count as f32);
            }
            Ok(scores)
        })?;
        let axis = |k: usize| {
            let means: Vec<f64> =
                (0..rows.len()).map(|row| Moments::of(pre_ranks.values(row, k)).mean()).collect();
            let thirds = Thirds::new(&means);
            (means, thirds)
        };
        let axes = (0..own).map(axis).collect();
        let mut this = Self { pre_ranks, own, channels, rows, axes, table: Vec::new() };
        this.table = this.probes();
        Ok(this)
    }

    /// A wrong diversity is the commonest fault, and has the largest share.
    fn probes(&self) -> Vec<Probe<Residual>> {
        use Residual::{Bias, Landmarks, Spread, Text};
        let both = Largest(Side::Both);
        let all = [
            Probe::new(Aim::Bias, Bias, All, both, 0.5),
            Probe::new(Aim::Spread, Spread, All, both, 0.12),
            Probe::new(Aim::Trend(Slope::BiasAlongLocation), Bias, Place::Slope(0), both, 0.08),
            Probe::new(Aim::LocalBias, Bias, Bend(0), both, 0.03),
            Probe::new(Aim::Shape, Landmarks, All, both, 0.1),
            Probe::new(Aim::Shape, Landmarks, All, SumOfSquares, 0.1),
            Probe::new(Aim::Shape, Text, All, both, 0.2),
            Probe::new(Aim::Shape, Text, All, SumOfSquares, 0.1),
        ];
        all.into_iter().filter(|probe| self.parts(probe.residual).next().is_some()).collect()
    }

    /// Each pre-rank that has this residual, with its channel.
    fn parts(&self, residual: Residual) -> impl Iterator<Item = [usize; 2]> {
        let all = &self.pre_ranks.all;
        let has = move |pre_rank: &PreRank| match residual {
            Residual::Bias | Residual::Spread => pre_rank.is_own(),
            Residual::Landmarks => matches!(pre_rank, PreRank::Landmark(..)),
            Residual::Text => matches!(pre_rank, PreRank::Letter(_) | PreRank::Pair(_)),
        };
        let first = if residual == Residual::Spread { all.len() } else { 0 };
        (0..all.len()).filter(move |&k| has(&all[k])).map(move |k| [k, first + k])
    }

    pub(super) fn sources(&self, probe: &Probe<Residual>) -> Vec<Source> {
        self.parts(probe.residual).map(|[k, channel]| Source::single(Some(k), channel, [k])).collect()
    }

    fn items(&self, row: usize) -> usize {
        self.rows[row].len() / self.channels - 1
    }

    /// The item after the outcome holds the variances.
    fn of_item(&self, row: usize, item: usize) -> &[f32] {
        &self.rows[row][item * self.channels..][..self.channels]
    }

    /// Those that rows share and that are furthest off, the furthest first.
    pub(super) fn furthest(&self, count: usize) -> Vec<PreRank> {
        let mut sums = vec![Term::default(); self.channels];
        let mut terms = sums.clone();
        for row in 0..self.rows.len() {
            self.fill(row, &mut terms);
            for (sum, term) in sums.iter_mut().zip(&terms) {
                let term = term.times(self.pre_ranks.design.weight(row));
                *sum = Term::new(sum.residual + term.residual, sum.variance + term.variance);
            }
        }
        let shared = &sums[self.own..self.pre_ranks.all.len()];
        let sizes = shared.iter().map(|sum| tempered(sum.residual, sum.variance).abs()).collect();
        largest(sizes, count).into_iter().map(|k| self.pre_ranks.all[self.own + k].clone()).collect()
    }
}

impl Terms for Scores<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.channels]
    }

    fn fill(&self, row: usize, out: &mut [Term]) {
        let [scores, variances] = [1, 0].map(|back| self.of_item(row, self.items(row) - back));
        (0..self.channels).for_each(|k| out[k] = Term::new(scores[k].into(), variances[k].into()));
    }

    fn along(&self, axis: usize, row: usize) -> [f64; 2] {
        [self.axes[axis].0[row], self.of_item(row, self.items(row))[axis].into()]
    }
}

/// Lets another item play each outcome. The totals are each channel's sum, and then each own bias's in the thirds of its axis.
pub(super) struct Redraws<'p> {
    scores: &'p Scores<'p>,
    variances: Vec<f64>,
    /// For each own pre-rank: the features of its thirds in a slope, and in a bend.
    contrasts: Vec<[Option<[f64; 3]>; 2]>,
}

impl<'p> Redraws<'p> {
    pub(super) fn new(scores: &'p Scores<'p>) -> Self {
        let mut variances = vec![0.0; scores.channels + 3 * scores.own];
        (0..scores.rows.len()).for_each(|row| Self::add(scores, row, scores.items(row), &mut variances));
        let contrasts =
            |(_, thirds): &(_, Thirds)| [false, true].map(|is_bend| thirds.contrast(is_bend, |_| 1.0));
        Self { scores, variances, contrasts: scores.axes.iter().map(contrasts).collect() }
    }

    #[inline(always)]
    fn add(scores: &Scores<'_>, row: usize, item: usize, totals: &mut [f64]) {
        let own = scores.of_item(row, item);
        totals.iter_mut().zip(own).for_each(|(total, &score)| *total += f64::from(score));
        for (k, (_, thirds)) in scores.axes.iter().enumerate() {
            totals[scores.channels + 3 * k + thirds.of[row]] += f64::from(own[k]);
        }
    }
}

impl Battery for Redraws<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        let bias = |row: usize| f64::from(self.scores.of_item(row, self.scores.items(row) - 1)[0]);
        Ok((0..self.scores.rows.len()).map(|row| (SKETCH[0] * bias(row) + SKETCH[1]).floor()).collect())
    }

    fn totals(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        let mut all = vec![vec![0.0; self.variances.len()]; lanes.count()];
        simd::vectorised(
            #[inline(always)]
            || {
                for row in rows {
                    let count = self.scores.items(row);
                    for totals in &mut all {
                        let item = if matches!(lanes, Lanes::Observed) {
                            count - 1
                        } else {
                            rng.random_range(0..count)
                        };
                        Self::add(self.scores, row, item, totals);
                    }
                }
            },
        );
        Ok(all)
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        let part = |place: Place, [k, channel]: [usize; 2]| {
            let [excess, variance] = if place == All {
                [totals[channel], self.variances[channel]]
            } else {
                let features = self.contrasts[k][usize::from(matches!(place, Bend(_)))]?;
                let thirds = self.scores.channels + 3 * k;
                let sum =
                    |of: &[f64], power: i32| (0..3).map(|j| features[j].powi(power) * of[thirds + j]).sum();
                [sum(totals, 1), sum(&self.variances, 2)]
            };
            Some(Part::of(k, tied(tempered(excess, variance))))
        };
        let read = |probe: &Probe<Residual>| {
            probe.reading(
                self.scores.parts(probe.residual).filter_map(|each| part(probe.place, each)).collect(),
            )
        };
        self.scores.table.iter().map(read).collect()
    }
}
