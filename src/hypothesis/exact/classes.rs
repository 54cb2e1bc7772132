//! The statistics for classification.

use std::sync::Arc;

use rand::Rng;

use super::battery::{Battery, LANES, Lanes, Statistic};
use super::features::{self, BLOCK, CONSTANT, Features, SCALES, WIDTH};
use super::{Finding, FindingKind};
use crate::base::monitor::checkpoint;
use crate::base::number::percent;
use crate::base::parallel::{self, split};
use crate::family::{Categorical, Classifier, Mixture};
use crate::numeric::aligned::Aligned;
use crate::numeric::simd;
use crate::numeric::summary::{arg_max, quantile, sorted};
use crate::{Dataset, Generator, PredictiveDistribution, Result};

/// Probability 1 as an integer, so that a draw is a comparison with 31 random bits.
const ONE: u32 = 1 << 31;
const BINS: usize = 10;
/// Rows whose features stay in the first-level cache while every lane adds them up.
const STRIP: usize = 64;

/// The totals of one data set are Σ φ·(1{y = c} − p_c) for each class c, then the hits of the top
/// class in each bin of confidence, less their expectation, then the log score.
struct Classes {
    n: usize,
    classes: usize,
    features: Features,
    /// Each block's cumulative probabilities, a row after another.
    cumulative: Vec<Vec<u32>>,
    /// Each row's top class and bin of confidence.
    top: Vec<(u32, u8)>,
    /// The expectation of the totals before centring.
    expected: Vec<f64>,
    /// Of each class's count, then of each bin's hits.
    variances: Vec<f64>,
    /// The sum of the classes' variances.
    total_variance: f64,
    bin_sizes: [usize; BINS],
}

/// log₂ within 0.005, in a form that vectorises. Any fixed function keeps the test exact.
#[inline(always)]
fn rough_log(count: u32) -> f32 {
    let bits = (count as f32).max(0.5).to_bits();
    let mantissa = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000);
    (bits >> 23) as f32 + (2.024_666 - 0.344_848 * mantissa) * mantissa - 128.674_88
}

/// A z-score whose denominator grows with the excess, as in Bernstein's inequality, so that a rare
/// class that occurs once does not drown out the others.
fn tempered(excess: f64, variance: f64) -> f64 {
    excess / (variance + excess.abs() / 3.0 + 1e-9).sqrt()
}

impl Classes {
    fn new<D: Classifier>(predictions: &[D], seed: u64) -> Result<Self> {
        let (n, m) = (predictions.len(), predictions[0].classes());
        // Square roots spread out the confident predictions, where much of the evidence lies.
        let features =
            Features::new(n, seed, &|row| (0..m).map(|c| predictions[row].probability(c).sqrt()).collect())?;
        let tops = parallel::rows(n, m as f64, |row| Ok(predictions[row].top_class()))?;
        let confidence = |row: usize| predictions[row].probability(tops[row]);
        let order = sorted((0..n).map(confidence).collect());
        let edges: Vec<f64> = (1..BINS).map(|bin| quantile(&order, bin as f64 / BINS as f64)).collect();
        let top: Vec<(u32, u8)> = (0..n)
            .map(|row| (tops[row] as u32, edges.partition_point(|&edge| edge < confidence(row)) as u8))
            .collect();

        let cumulative = parallel::chunks(n, BLOCK, 3.0 * m as f64, &|rows| {
            let mut block = Vec::with_capacity(rows.len() * m);
            for p in &predictions[rows] {
                let (total, mut sum) = ((0..m).map(|c| p.probability(c)).sum::<f64>(), 0.0);
                block.extend((0..m).map(|c| {
                    sum += p.probability(c);
                    (sum / total * f64::from(ONE) + 0.5) as u32
                }));
            }
            Ok(block)
        })?;
        let mut this = Self {
            n,
            classes: m,
            features,
            cumulative,
            top,
            expected: Vec::new(),
            variances: Vec::new(),
            total_variance: 0.0,
            bin_sizes: [0; BINS],
        };
        let share =
            |this: &Self, row: usize, class: usize| f64::from(this.width(row, class)) / f64::from(ONE);
        let parts = parallel::chunks(m, m.div_ceil(64).clamp(2, 32), 10.0 * n as f64, &|classes| {
            let mut sums = vec![([0.0; WIDTH], 0.0); classes.len()];
            for rows in split(0..n, STRIP) {
                checkpoint()?;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for (class, (totals, variance)) in classes.clone().zip(&mut sums) {
                            let mut part = [0.0f32; WIDTH];
                            for (row, features) in rows.clone().zip(this.features.rows(rows.clone())) {
                                let p = share(&this, row, class);
                                *variance += p * (1.0 - p);
                                (0..WIDTH).for_each(|f| part[f] += p as f32 * features[f]);
                            }
                            (0..WIDTH).for_each(|f| totals[f] += f64::from(part[f]));
                        }
                    },
                );
            }
            Ok(sums)
        })?;
        let (totals, variances): (Vec<_>, Vec<_>) = parts.into_iter().flatten().unzip();
        (this.expected, this.variances) = (totals.into_flattened(), variances);
        this.expected.resize(m * WIDTH + BINS + 1, 0.0);
        this.total_variance = this.variances.iter().sum();
        this.variances.resize(m + BINS, 0.0);
        for row in 0..n {
            let (bin, p) = (usize::from(this.top[row].1), share(&this, row, this.top[row].0 as usize));
            this.expected[m * WIDTH + bin] += p;
            this.variances[m + bin] += p * (1.0 - p);
            this.bin_sizes[bin] += 1;
        }
        Ok(this)
    }

    #[inline(always)]
    fn ends(&self, row: usize) -> &[u32] {
        &self.cumulative[row / BLOCK][row % BLOCK * self.classes..][..self.classes]
    }

    /// A class's probability, out of `ONE`.
    #[inline(always)]
    fn width(&self, row: usize, class: usize) -> u32 {
        let ends = self.ends(row);
        ends[class] - if class == 0 { 0 } else { ends[class - 1] }
    }

    /// Draws a class for each lane, and gives its probability.
    #[inline(always)]
    fn draw(&self, row: usize, lanes: usize, rng: &mut Generator) -> [[u32; LANES]; 2] {
        let mut bytes = [[0; 4]; LANES];
        rng.fill_bytes(bytes.as_flattened_mut());
        let (draws, ends) = (bytes.map(|bytes| u32::from_le_bytes(bytes) >> 1), self.ends(row));
        if ends.len() > 64 {
            return self.given(row, lanes, |lane| ends.partition_point(|&end| end <= draws[lane]));
        }
        let (mut classes, mut low, mut high) = ([0; LANES], [0; LANES], [ONE; LANES]);
        for &end in &ends[..ends.len() - 1] {
            for lane in 0..LANES {
                let is_past = end <= draws[lane];
                classes[lane] += u32::from(is_past);
                low[lane] = if is_past { end } else { low[lane] };
                high[lane] = high[lane].min(if is_past { ONE } else { end });
            }
        }
        [classes, std::array::from_fn(|lane| high[lane] - low[lane])]
    }

    #[inline(always)]
    fn given(&self, row: usize, lanes: usize, class: impl Fn(usize) -> usize) -> [[u32; LANES]; 2] {
        let (mut classes, mut widths) = ([0; LANES], [0; LANES]);
        for lane in 0..lanes {
            let class = class(lane).min(self.classes - 1);
            (classes[lane], widths[lane]) = (class as u32, self.width(row, class));
        }
        [classes, widths]
    }

    /// `given(row, lane)` is an outcome; without it they are drawn.
    fn totals(
        &self,
        lanes: usize,
        given: Option<&dyn Fn(usize, usize) -> usize>,
        rng: &mut Generator,
    ) -> Result<Vec<Vec<f64>>> {
        let size = self.classes * WIDTH;
        let mut totals = vec![self.expected.iter().map(|expected| -expected).collect::<Vec<f64>>(); lanes];
        let (mut hits, mut log_scores) = ([[0u32; LANES]; BINS], [0.0f64; LANES]);
        let mut sums = Aligned::<f32>::zeros(lanes * size);
        // Single-precision sums are moved to double before they grow large.
        for stretch in split(0..self.n, STRIP * self.classes.max(64)) {
            for rows in split(stretch, STRIP) {
                checkpoint()?;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let mut drawn = [[0; LANES]; STRIP];
                        for (row, drawn) in rows.clone().zip(&mut drawn) {
                            let [classes, widths] = match given {
                                Some(given) => self.given(row, lanes, |lane| given(row, lane)),
                                None => self.draw(row, lanes, rng),
                            };
                            let (top, hits) = (self.top[row].0, &mut hits[usize::from(self.top[row].1)]);
                            for lane in 0..LANES {
                                hits[lane] += u32::from(classes[lane] == top);
                                log_scores[lane] -= f64::from(rough_log(widths[lane]));
                            }
                            *drawn = classes;
                        }
                        for (lane, sums) in
                            sums.as_chunks_mut::<WIDTH>().0.chunks_mut(self.classes).enumerate()
                        {
                            for (features, drawn) in self.features.rows(rows.clone()).iter().zip(&drawn) {
                                let (sums, features) = (&mut sums[drawn[lane] as usize], *features);
                                (0..WIDTH).for_each(|f| sums[f] += features[f]);
                            }
                        }
                    },
                );
            }
            for (totals, sums) in totals.iter_mut().zip(sums.chunks_mut(size)) {
                totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += f64::from(std::mem::take(sum)));
            }
        }
        for (lane, totals) in totals.iter_mut().enumerate() {
            (0..BINS).for_each(|bin| totals[size + bin] += f64::from(hits[bin][lane]));
            totals[size + BINS] = log_scores[lane];
        }
        Ok(totals)
    }

    fn excess_hits<'t>(&self, totals: &'t [f64]) -> &'t [f64] {
        &totals[self.classes * WIDTH..][..BINS]
    }

    /// How many times more the class counts vary than predicted, since each extra miss of the top
    /// class moves two of them. Without it, overconfidence alone would show as biased classes.
    fn inflation(&self, totals: &[f64]) -> f64 {
        let by_chance = self.variances[self.classes..].iter().sum::<f64>().sqrt();
        let misses = -self.excess_hits(totals).iter().sum::<f64>() - by_chance;
        1.0 + 2.0 * misses.max(0.0) / (self.total_variance + 1.0)
    }

    /// "right in x of rows but claims y", over some bins of confidence.
    fn hit_rate(&self, totals: &[f64], bins: std::ops::Range<usize>) -> String {
        let rows = self.bin_sizes[bins.clone()].iter().sum::<usize>().max(1) as f64;
        let [claimed, excess] = [&self.expected[..], totals]
            .map(|all| self.excess_hits(all)[bins.clone()].iter().sum::<f64>() / rows);
        format!(
            "the likeliest class is given {} on average and is right {} of the time",
            percent(claimed),
            percent(claimed + excess)
        )
    }

    fn confidence(&self, totals: &[f64], over: bool, by_log_score: bool) -> Finding {
        let (kind, word) = if over {
            (FindingKind::Overconfident, "Overconfident")
        } else {
            (FindingKind::Underconfident, "Underconfident")
        };
        let excess =
            tempered(self.excess_hits(totals).iter().sum(), self.variances[self.classes..].iter().sum());
        let text = match (by_log_score && (if over { -excess } else { excess }) < 1.5, over) {
            (true, true) => "outcomes given a small probability occur too often".to_owned(),
            (true, false) => "outcomes given a small probability occur too rarely".to_owned(),
            (false, _) => self.hit_rate(totals, 0..BINS),
        };
        Finding::new(kind, format!("{word}: {text}."))
    }

    fn class_bias(&self, totals: &[f64], class: usize, names: &[String]) -> Finding {
        let [predicted, excess] =
            [&self.expected[..], totals].map(|all| all[class * WIDTH + CONSTANT] / self.n as f64);
        let (kind, word) =
            if excess < 0.0 { (FindingKind::BiasedUp, "over") } else { (FindingKind::BiasedDown, "under") };
        let (name, occurs) = (
            class_name(names, class),
            percent(((predicted + excess) * self.n as f64).round() / self.n as f64),
        );
        Finding::new(
            kind,
            format!(
                "Class {name} is {word}predicted: it is given {} on average and occurs in {occurs} of rows.",
                percent(predicted)
            ),
        )
        .about(Some(class))
    }

    fn region(&self, totals: &[f64], scale: usize, outcomes: &[usize], names: &[String]) -> Finding {
        let norms = totals.chunks_exact(WIDTH).take(self.classes).map(|totals| features::norm(totals, scale));
        let class = if self.classes == 2 { 1 } else { arg_max(norms) };
        let [high, low] = self.features.extremes(scale, &totals[class * WIDTH..]);
        let rows = if high.1 >= -low.1 { high.0 } else { low.0 };
        let p = |row: usize| f64::from(self.width(row, class)) / f64::from(ONE);
        let mean = |f: &dyn Fn(usize) -> f64| {
            percent(rows.iter().map(|&row| f(row)).sum::<f64>() / rows.len() as f64)
        };
        let (from, to) = features::bulk(&rows, p);
        let (from, to) = (percent(from), percent(to));
        let given = if from == to { from } else { format!("{from} to {to} (on average {})", mean(&p)) };
        let text = format!(
            "Worst region: {} rows that mostly give class {} {given}; it occurs in {} of them.",
            rows.len(),
            class_name(names, class),
            mean(&|row| f64::from(outcomes[row] == class)),
        );
        Finding {
            rows: rows.into_iter().take(10).collect(),
            ..Finding::new(FindingKind::Region, text).about(Some(class))
        }
    }
}

fn class_name(names: &[String], class: usize) -> String {
    names.get(class).cloned().unwrap_or_else(|| class.to_string())
}

/// Over- and underconfidence are the commonest faults, so they get nearly half of the level.
fn statistics<'a>(classes: &Arc<Classes>, outcomes: Vec<usize>) -> Vec<Statistic<'a>> {
    let (m, outcomes, shared) = (classes.classes, Arc::new(outcomes), || Arc::clone(classes));
    let mut statistics = Vec::new();
    for (over, sign) in [(true, 1.0), (false, -1.0)] {
        let (a, b, c) = (shared(), shared(), shared());
        statistics.push(Statistic::new(
            0.19,
            move |t| sign * t[m * WIDTH + BINS],
            move |t, _| a.confidence(t, over, true),
        ));
        statistics.push(Statistic::new(
            0.04,
            move |t| -sign * b.excess_hits(t).iter().sum::<f64>(),
            move |t, _| c.confidence(t, over, false),
        ));
    }
    // Of two classes, the second says it all.
    let (first, a, b) = (usize::from(m == 2), shared(), shared());
    statistics.push(Statistic::largest(
        0.22,
        m - first,
        move |t, k| {
            tempered(t[(first + k) * WIDTH + CONSTANT], a.variances[first + k] * a.inflation(t)).abs()
        },
        move |t, k, names| b.class_bias(t, first + k, names),
    ));
    let (a, b) = (shared(), shared());
    let by_bin = move |t: &[f64]| -> [f64; BINS] {
        std::array::from_fn(|bin| tempered(a.excess_hits(t)[bin], a.variances[m + bin]).powi(2))
    };
    let worst = by_bin.clone();
    statistics.push(Statistic::new(
        0.08,
        move |t| by_bin(t).iter().sum(),
        move |t, _| {
            let bin = arg_max(worst(t));
            Finding::new(
                FindingKind::Region,
                format!(
                    "Worst region: in {} rows of similar confidence, {}.",
                    b.bin_sizes[bin],
                    b.hit_rate(t, bin..bin + 1)
                ),
            )
        },
    ));
    for scale in 0..SCALES.len() {
        let (a, outcomes) = (shared(), Arc::clone(&outcomes));
        let value = move |t: &[f64]| t.chunks_exact(WIDTH).map(|totals| features::norm(totals, scale)).sum();
        statistics.push(Statistic::new(0.08, value, move |t, names| a.region(t, scale, &outcomes, names)));
    }
    statistics
}

pub(super) fn battery<'a, D: Classifier + 'a>(data: &Dataset<D>, seed: u64) -> Result<Battery<'a, D>> {
    Ok(on_classes(Classes::new(data.predictions(), seed)?, data, D::class))
}

/// A mixture of classifiers is the classifier with their mean probabilities.
pub(super) fn mixture_battery<'a, D: Classifier + 'a>(
    data: &Dataset<Mixture<D>>,
    seed: u64,
) -> Result<Battery<'a, Mixture<D>>> {
    let means = data.map(500.0, |mixture, _| {
        let mean = |class: usize| mixture.average(|p| p.probability(class));
        Ok(Categorical::clamped((0..mixture.components()[0].classes()).map(mean).collect()))
    })?;
    Ok(on_classes(Classes::new(&means, seed)?, data, D::class))
}

fn on_classes<'a, D: PredictiveDistribution + 'a>(
    classes: Classes,
    data: &Dataset<D>,
    class: impl Fn(&D::Target) -> usize + Send + Sync + 'a,
) -> Battery<'a, D> {
    let classes = Arc::new(classes);
    Battery {
        lanes: (32_000 / classes.classes).clamp(1, LANES),
        statistics: statistics(&classes, data.targets().iter().map(&class).collect()),
        totals: Box::new(move |lanes, rng| match lanes {
            Lanes::Given(batch) => {
                classes.totals(batch.len(), Some(&|row, lane| class(&batch[lane].targets()[row])), rng)
            }
            Lanes::Redrawn(count) => classes.totals(count, None, rng),
        }),
    }
}
