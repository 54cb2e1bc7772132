//! Residuals and redraws for classes, summed against the features.

use std::borrow::Cow;
use std::ops::Range;

use rand::Rng;

use super::battery::LANES;
use super::features::{BLOCK, CONSTANT, Features, WIDTH};
use crate::ability::Classes;
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::numeric::aligned::Aligned;
use crate::numeric::simd;
use crate::numeric::summary::{quantile, sorted};
use crate::{Generator, Result};

/// Probability 1 as an integer, so that a draw is a comparison with 31 random bits.
const ONE: u32 = 1 << 31;
pub(super) const BINS: usize = 10;
/// Rows whose features stay in the first-level cache while every lane adds them up.
const STRIP: usize = 64;

/// The totals of one data set are Σ φ·(1{y = c} − p_c) for each class c, then the hits of the top
/// class in each bin of confidence, less their expectation, then the log score.
pub(super) struct ClassTotals {
    classes: usize,
    /// The classes that have totals of their own, in their order. Any others share one more.
    pub(super) watched: Vec<usize>,
    /// Each class's place among the totals, and the number of those.
    slots: Vec<u32>,
    pub(super) count: usize,
    features: Features,
    /// Each block's cumulative probabilities, a row after another.
    cumulative: Vec<Vec<u32>>,
    /// Each row's top class and bin of confidence.
    top: Vec<(u32, u8)>,
    /// The expectation of the totals before centring.
    expected: Vec<f64>,
    /// Of each class's count, then of each bin's hits.
    variances: Vec<f64>,
}

/// log₂ within 0.005, in a form that vectorises. Any fixed function keeps the test exact.
#[inline(always)]
fn rough_log(count: u32) -> f32 {
    let bits = (count as f32).max(0.5).to_bits();
    let mantissa = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000);
    (bits >> 23) as f32 + (2.024_666 - 0.344_848 * mantissa) * mantissa - 128.674_88
}

/// All classes, unless they are so many that most can never occur in these rows; then the likeliest.
fn watched(data: &Classes<'_>) -> Vec<usize> {
    let most = (4 * data.len()).max(2000);
    if data.count() <= most {
        return (0..data.count()).collect();
    }
    let mut totals = vec![0.0; data.count()];
    (0..data.len()).for_each(|row| simd::add_scaled(&mut totals, 1.0, data.row(row)));
    let mut watched = super::describe::largest(totals, most);
    watched.sort_unstable();
    watched
}

impl ClassTotals {
    pub(super) fn new(data: &Classes<'_>) -> Result<Self> {
        let (n, m) = (data.len(), data.count());
        let all = |row: usize| match *data.row(row) {
            [p] => Cow::Owned(vec![1.0 - p, p]),
            ref all => Cow::Borrowed(all),
        };
        // Square roots spread out the confident predictions, where much of the evidence lies.
        let features = Features::new(n, &|row| all(row).iter().map(|p| p.sqrt()).collect())?;
        let tops = parallel::rows(n, m as f64, |row| Ok(data.top_class(row)))?;
        let confidence = |row: usize| data.probability(row, tops[row]);
        let order = sorted((0..n).map(confidence).collect());
        let edges: Vec<f64> = (1..BINS).map(|bin| quantile(&order, bin as f64 / BINS as f64)).collect();
        let top: Vec<(u32, u8)> = (0..n)
            .map(|row| (tops[row] as u32, edges.partition_point(|&edge| edge < confidence(row)) as u8))
            .collect();

        let cumulative = parallel::chunks(n, BLOCK, 3.0 * m as f64, &|rows| {
            let mut block = Vec::with_capacity(rows.len() * m);
            for probabilities in rows.map(all) {
                let (total, mut sum) = (probabilities.iter().sum::<f64>(), 0.0);
                block.extend(probabilities.iter().map(|p| {
                    sum += p;
                    (sum / total * f64::from(ONE) + 0.5) as u32
                }));
            }
            Ok(block)
        })?;
        let watched = watched(data);
        let (count, mut slots) = (m.min(watched.len() + 1), vec![watched.len() as u32; m]);
        watched.iter().zip(0..).for_each(|(&class, slot)| slots[class] = slot);
        let mut this = Self {
            classes: m,
            watched,
            slots,
            count,
            features,
            cumulative,
            top,
            expected: Vec::new(),
            variances: Vec::new(),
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
        (this.expected, this.variances) = (vec![0.0; count * WIDTH + BINS + 1], vec![0.0; count + BINS]);
        for (&slot, (totals, variance)) in this.slots.iter().zip(parts.iter().flatten()) {
            simd::add_scaled(&mut this.expected[slot as usize * WIDTH..][..WIDTH], 1.0, totals);
            this.variances[slot as usize] += variance;
        }
        for row in 0..n {
            let (bin, p) = (usize::from(this.top[row].1), share(&this, row, this.top[row].0 as usize));
            this.expected[count * WIDTH + bin] += p;
            this.variances[count + bin] += p * (1.0 - p);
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
    pub(super) fn totals(
        &self,
        part: Range<usize>,
        lanes: usize,
        given: Option<&dyn Fn(usize, usize) -> usize>,
        rng: &mut Generator,
    ) -> Result<Vec<Vec<f64>>> {
        let size = self.count * WIDTH;
        // The first part centres the sum of all.
        let centring = self.expected.iter().map(|expected| if part.start == 0 { -expected } else { 0.0 });
        let mut totals = vec![centring.collect::<Vec<f64>>(); lanes];
        let (mut hits, mut log_scores) = ([[0u32; LANES]; BINS], [0.0f64; LANES]);
        let mut sums = Aligned::<f32>::zeros(lanes * size);
        // Single-precision sums are moved to double before they grow large.
        for stretch in split(part, STRIP * self.classes.max(64)) {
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
                            *drawn = if self.count < self.classes {
                                classes.map(|class| self.slots[class as usize])
                            } else {
                                classes
                            };
                        }
                        for (lane, sums) in sums.as_chunks_mut::<WIDTH>().0.chunks_mut(self.count).enumerate()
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

    /// How often a class occurred beyond its expectation, and the variance of that.
    pub(super) fn of_class(&self, totals: &[f64], class: usize) -> (f64, f64) {
        (totals[class * WIDTH + CONSTANT], self.variances[class])
    }

    /// The same for the likeliest class, in one bin of confidence.
    pub(super) fn of_bin(&self, totals: &[f64], bin: usize) -> (f64, f64) {
        (totals[self.count * WIDTH + bin], self.variances[self.count + bin])
    }

    /// For outcomes of probability 0, whose infinite loss no redraw can match.
    pub(super) fn add_impossible(&self, totals: &mut [f64], count: usize) {
        totals[self.count * WIDTH + BINS] += 1e6 * count as f64;
    }

    pub(super) fn log_score(&self, totals: &[f64]) -> f64 {
        totals[self.count * WIDTH + BINS]
    }
}
