//! The basis for independent rows: redrawn classes, summed against the landmarks.

use std::borrow::Cow;
use std::ops::Range;

use rand::Rng;

use super::probes::{self, Residual};
use super::tallies::{BINS, Tallies};
use super::terms::Chances;
use crate::ability::Classes;
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::engine::landmarks::{self, BLOCK, CONSTANT, Features, WIDTH};
use crate::engine::{Battery, LANES, Lanes, Part, Place, Probe, Reading, tempered};
use crate::numeric::aligned::Aligned;
use crate::numeric::simd;
use crate::{Generator, Result};
use nalgebra::{DMatrix, DVector};

/// Probability 1 as an integer, so that a draw is a comparison with 31 random bits.
const ONE: u32 = 1 << 31;
/// What an outcome of probability 0 adds to the log loss, which no redraw can match.
const IMPOSSIBLE_LOSS: f64 = 1e6;
/// The totals of all lanes hold at most this many classes, which is 12 MB.
const CLASSES_IN_LANES: usize = 32_000;
/// Rows whose features stay in the first-level cache while every lane adds them up.
const STRIP: usize = 64;
/// Among more classes, a search for each lane is quicker than one pass for all.
const SCANNED: usize = 64;
/// Single-precision sums are moved to double after at least so many strips, before they grow large.
const STRIPS: usize = 64;

/// The counts add up to the rows, so their covariances need this much for each row to be inverted.
const RIDGE: f64 = 1e-9;

/// Each row's cumulative probabilities, out of `ONE`.
struct Ladders {
    classes: usize,
    /// Those of one block of rows after another.
    cumulative: Vec<Vec<u32>>,
}

/// The totals of one data set are Σ φ·(1{y = c} − p_c) for each class c, then the log loss, then the tallies less
/// their expectations.
pub(super) struct Redraws<'a> {
    data: Classes<'a>,
    probes: Vec<Probe<Residual>>,
    /// The classes that have totals of their own, in their order. Any others share one more.
    watched: Vec<usize>,
    /// Each class's place among the totals, and the number of those.
    slots: Vec<u32>,
    count: usize,
    features: Features,
    ladders: Ladders,
    tallies: Tallies,
    /// The expectation of the totals before centring.
    expected: Vec<f64>,
    /// Of each class's count.
    variances: Vec<f64>,
    /// Of a few classes: what one more row of each adds to the log loss, by [`pivots`].
    pivots: Vec<f64>,
}

/// The regression of the log loss on the classes' counts. What it leaves is the slope about the mean.
fn pivots(ladders: &Ladders, n: usize) -> Vec<f64> {
    let m = ladders.classes;
    let mut products = DMatrix::<f64>::zeros(m, m);
    let mut shared = DVector::<f64>::zeros(m);
    for row in 0..n {
        let chances = DVector::from_fn(m, |class, _| ladders.chance(row, class));
        let losses = DVector::from_fn(m, |class, _| -f64::from(rough_log(ladders.width(row, class))));
        let mean = chances.dot(&losses);
        products.syger(-1.0, &chances, &chances, 1.0);
        for class in 0..m {
            products[(class, class)] += chances[class] + RIDGE;
            shared[class] += chances[class] * (losses[class] - mean);
        }
    }
    products.cholesky().map_or(vec![0.0; m], |factors| factors.solve(&shared).data.into())
}

/// log₂ within 0.005, in a form that vectorises. Any fixed function keeps the test exact.
#[inline(always)]
fn rough_log(count: u32) -> f32 {
    let bits = (count as f32).max(0.5).to_bits();
    let mantissa = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000);
    (bits >> 23) as f32 + (2.024_666 - 0.344_848 * mantissa) * mantissa - 128.674_88
}

impl Ladders {
    fn chance(&self, row: usize, class: usize) -> f64 {
        f64::from(self.width(row, class)) / f64::from(ONE)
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
        if ends.len() > SCANNED {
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
}

impl<'a> Redraws<'a> {
    pub(super) fn new(rows: &Chances<'a>) -> Result<Self> {
        let data = &rows.data;
        let n = data.len();
        let m = data.count();
        let all = |row: usize| match *data.row(row) {
            [p] => Cow::Owned(vec![1.0 - p, p]),
            ref all => Cow::Borrowed(all),
        };
        // Square roots spread out the confident predictions, where much of the evidence lies.
        let features = Features::new(n, &|row| all(row).iter().map(|p| p.sqrt()).collect())?;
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
        let ladders = Ladders { classes: m, cumulative };
        let watched = rows.watched.clone();
        let count = m.min(watched.len() + 1);
        let mut slots = vec![watched.len() as u32; m];
        watched.iter().zip(0..).for_each(|(&class, slot)| slots[class] = slot);
        let parts = parallel::chunks(m, m.div_ceil(64).clamp(2, 32), 10.0 * n as f64, &|classes| {
            let mut sums = vec![([0.0; WIDTH], 0.0); classes.len()];
            for rows in split(0..n, STRIP) {
                checkpoint()?;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for (class, (totals, variance)) in classes.clone().zip(&mut sums) {
                            let mut part = [0.0f32; WIDTH];
                            for (row, features) in rows.clone().zip(features.rows(rows.clone())) {
                                let p = ladders.chance(row, class);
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
        let mut expected = vec![0.0; count * WIDTH + 1];
        let mut variances = vec![0.0; count];
        for (&slot, (totals, variance)) in slots.iter().zip(parts.iter().flatten()) {
            simd::add_scaled(&mut expected[slot as usize * WIDTH..][..WIDTH], 1.0, totals);
            variances[slot as usize] += variance;
        }
        let tallies = Tallies::new(rows, |row, class| ladders.chance(row, class))?;
        expected.extend(&tallies.expected);
        let probes = probes::table(m);
        let pivots = if m <= probes::FEW { pivots(&ladders, n) } else { Vec::new() };
        Ok(Self {
            data: data.clone(),
            probes,
            watched,
            slots,
            count,
            features,
            ladders,
            tallies,
            expected,
            variances,
            pivots,
        })
    }

    /// `given(row, lane)` is an outcome; without it they are drawn.
    fn sum(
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
        let mut counts = vec![[0u32; LANES]; self.tallies.expected.len()];
        let mut log_scores = [0.0f64; LANES];
        let mut sums = Aligned::<f32>::zeros(lanes * size);
        for stretch in split(part, STRIP * self.slots.len().max(STRIPS)) {
            for rows in split(stretch, STRIP) {
                checkpoint()?;
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let mut drawn = [[0; LANES]; STRIP];
                        for (row, drawn) in rows.clone().zip(&mut drawn) {
                            let [classes, widths] = match given {
                                Some(given) => self.ladders.given(row, lanes, |lane| given(row, lane)),
                                None => self.ladders.draw(row, lanes, rng),
                            };
                            self.tallies.count(row, &classes, &mut counts);
                            for lane in 0..LANES {
                                log_scores[lane] -= f64::from(rough_log(widths[lane]));
                            }
                            *drawn = if self.count < self.slots.len() {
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
            totals[size] = log_scores[lane];
            totals[size + 1..]
                .iter_mut()
                .zip(&counts)
                .for_each(|(total, counts)| *total += f64::from(counts[lane]));
        }
        Ok(totals)
    }

    fn parts(&self, probe: &Probe<Residual>, totals: &[f64]) -> Vec<Part> {
        let (sums, rest) = totals.split_at(self.count * WIDTH);
        let excess = &rest[1..];
        let tally = |k: usize| tempered(excess[k], self.tallies.variances[k]);
        let each = |value: &dyn Fn(usize, &[f64]) -> f64| {
            let part = |(slot, sums)| Part {
                index: self.watched.get::<usize>(slot).copied(),
                value: value(slot, sums),
            };
            sums.chunks_exact(WIDTH).enumerate().map(part).collect()
        };
        match (probe.residual, probe.place) {
            (Residual::LogLoss, _) => vec![Part::whole(rest[0])],
            (_, Place::Slope(_)) => {
                let counted =
                    sums.chunks_exact(WIDTH).zip(&self.pivots).map(|(sums, pivot)| pivot * sums[CONSTANT]);
                vec![Part::whole(counted.sum::<f64>() - rest[0])]
            }
            (Residual::Events, _) => Vec::from_iter(self.tallies.worst_stretch(excess).map(Part::whole)),
            (Residual::Main, Place::All) => vec![Part::whole(-excess[..BINS].iter().sum::<f64>())],
            (Residual::Main, Place::Groups) => {
                (0..self.slots.len()).map(|top| Part::of(top, tally(BINS + top))).collect()
            }
            (Residual::Main, _) => (0..BINS).map(tally).map(Part::whole).collect(),
            (Residual::Class, Place::Regions(scale)) => each(&|_, sums| landmarks::norm(sums, scale).sqrt()),
            (Residual::Class, Place::Groups) => {
                let of_class =
                    |class: usize| self.tallies.by_likeliest(class).map(move |k| Part::of(class, tally(k)));
                (0..self.count).flat_map(of_class).collect()
            }
            (Residual::Class, _) => each(&|slot, sums| tempered(sums[CONSTANT], self.variances[slot])),
        }
    }
}

impl Battery for Redraws<'_> {
    fn sketch(&self) -> Result<Vec<f64>> {
        Ok((0..self.data.len()).map(|row| self.data.outcome(row) as f64).collect())
    }

    fn totals(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        let outcome = |row: usize, lane: usize| match lanes {
            Lanes::Given(batch) => batch[lane].class(row),
            _ => self.data.outcome(row),
        };
        if let Lanes::Redrawn(count) = lanes {
            return self.sum(rows, count, None, rng);
        }
        let mut all = self.sum(rows.clone(), lanes.count(), Some(&outcome), rng)?;
        for (lane, totals) in all.iter_mut().enumerate() {
            let impossible =
                rows.clone().filter(|&row| self.data.probability(row, outcome(row, lane)) == 0.0);
            totals[self.count * WIDTH] += IMPOSSIBLE_LOSS * impossible.count() as f64;
        }
        Ok(all)
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        self.probes.iter().map(|probe| probe.reading(self.parts(probe, totals))).collect()
    }

    fn lanes(&self) -> usize {
        (CLASSES_IN_LANES / self.count).clamp(1, LANES)
    }

    fn is_additive(&self) -> bool {
        let is_possible = |row: usize| self.data.probability(row, self.data.outcome(row)) > 0.0;
        self.data.count() <= probes::FEW && (0..self.data.len()).all(is_possible)
    }
}
