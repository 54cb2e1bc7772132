//! A lower bound on the gap between predictions and the law of their outcomes, which no choice of bins can hide from.
//!
//! For any set A of outcomes that is chosen without a row's own, 1[y ∈ A] − P(A) has at most the total variation as its
//! mean (Berta et al. 2026, "A variational estimator for Lp calibration errors"). Here the pairs of prediction and outcome
//! are cut into cells, and A holds the cells that occurred too often in the other folds.

use super::{Estimate, Span};
use crate::base::monitor::interrupt_at;
use crate::base::random::digest;
use crate::design::{Stance, Term};
use crate::numeric::special::normal_quantile;
use crate::numeric::summary::sorted;
use crate::{Design, Error, Result};

/// So many ways to cut are tried at once.
pub(crate) const CUTS: usize = 8;
const FOLDS: usize = 5;
/// The folds' terms correlate, since each was learned from the others. That at most doubles the variance of their mean.
const CORRELATED: f64 = std::f64::consts::SQRT_2;
/// The chance that a lower bound is too high.
const ONE_SIDE: f64 = 0.025;

/// One event of one row.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Whether it occurred, less its chance.
    pub(crate) gap: f64,
    /// That chance, if a row's events exclude each other; else 0.
    pub(crate) chance: f64,
}

/// What one cut shows on the rows that it was not learned from.
#[derive(Debug, Clone)]
pub(crate) struct Learned {
    pub(crate) value: f64,
    pub(crate) error: f64,
    /// The part of the outcome or of the rows, such as "coordinate 5", unless it is all of them.
    pub(crate) place: Option<String>,
}

/// Gives each event of a row, with its cell in every cut.
type Events<'e> = &'e (dyn Fn(usize, &mut dyn FnMut(Entry, [usize; CUTS])) + Sync);

/// A row is held out with its stretch of time, and with its cluster.
struct Folds<'d> {
    design: &'d Design,
    /// Along time and across clusters. A count of 1 holds nothing out.
    counts: [usize; 2],
    seed: u64,
}

impl<'d> Folds<'d> {
    fn new(design: &'d Design, seed: u64) -> Self {
        let layout = design.layout();
        let [has_time, has_clusters] =
            [layout.period_count(), layout.cluster_count()].map(|count| count.is_some_and(|count| count > 1));
        let counts = [has_time, has_clusters || !has_time].map(|is_parted| if is_parted { FOLDS } else { 1 });
        Self { design, counts, seed }
    }

    fn of(&self, row: usize) -> usize {
        let layout = self.design.layout();
        let stretch = layout.periods.as_ref().map_or(0, |periods| periods.part(row, self.counts[0]));
        let unit = match &layout.clusters {
            Some(clusters) if clusters.count > 1 => clusters.of[row].into(),
            _ => digest(digest(self.seed, &[row as f64]), &[0.0]),
        };
        stretch * self.counts[1] + (unit % self.counts[1] as u64) as usize
    }

    fn are_apart(&self, a: usize, b: usize) -> bool {
        let [stretches, units] = self.counts;
        (stretches == 1 || a / units != b / units) && (units == 1 || a % units != b % units)
    }
}

/// Each cut has so many cells as `sizes` says.
pub(crate) fn learn(
    design: &Design,
    n: usize,
    sizes: [usize; CUTS],
    events: Events<'_>,
    seed: u64,
) -> Result<Vec<Learned>> {
    let folds = Folds::new(design, seed);
    let starts: [usize; CUTS] = std::array::from_fn(|cut| sizes[..cut].iter().sum());
    let cells: usize = sizes.iter().sum();
    let mut gaps = vec![vec![0.0; cells]; folds.counts.iter().product()];
    for row in 0..n {
        interrupt_at(row);
        let gaps = &mut gaps[folds.of(row)];
        let weight = design.weight(row);
        events(row, &mut |entry, cells| {
            (0..CUTS).for_each(|cut| gaps[starts[cut] + cells[cut]] += weight * entry.gap);
        });
    }
    let too_often = |fold: usize| -> Vec<bool> {
        let others: Vec<_> = (0..gaps.len()).filter(|&other| folds.are_apart(fold, other)).collect();
        (0..cells).map(|cell| others.iter().map(|&other| gaps[other][cell]).sum::<f64>() > 0.0).collect()
    };
    let sets: Vec<Vec<bool>> = (0..gaps.len()).map(too_often).collect();
    let sums = design.sums(n, 1, CUTS, &|row, out| {
        let set = &sets[folds.of(row)];
        let mut totals = [Entry { gap: 0.0, chance: 0.0 }; CUTS];
        events(row, &mut |entry, cells| {
            for (cut, total) in totals.iter_mut().enumerate() {
                let share = f64::from(set[starts[cut] + cells[cut]]);
                total.gap += share * entry.gap;
                total.chance += share * entry.chance;
            }
        });
        for (out, Entry { gap, chance }) in out.iter_mut().zip(totals) {
            *out = Term { variance: (chance * (1.0 - chance)).max(0.0), ..Term::value(gap) };
        }
        0
    })?;
    let learned = sums.all.iter().map(|sum| Learned {
        value: sum.total() / sum.weight(),
        error: CORRELATED * sum.error(Stance::Observed) / sum.weight(),
        place: None,
    });
    Ok(learned.collect())
}

/// Each value's place among all, from 0 to below 1. Equal values share one.
pub(crate) fn places(values: &[f64]) -> Vec<f64> {
    let order = sorted(values.to_vec());
    let place = |value: f64| order.partition_point(|&x| x < value) + order.partition_point(|&x| x <= value);
    values.iter().map(|&value| place(value) as f64 / (2 * order.len()) as f64).collect()
}

/// Which of so many equal parts a place is in.
#[inline]
pub(crate) fn part(place: f64, parts: usize) -> usize {
    ((place * parts as f64) as usize).min(parts - 1)
}

/// Visits each event of a row, with its slots.
type SlottedEvents<'e> = &'e (dyn Fn(usize, &mut dyn FnMut(Entry, [usize; 2])) + Sync);

/// As [`learn`], where each event has a fine and a coarse slot, of so many in all, and each prediction a place on two axes,
/// such as its location and its spread. The finer the parts of an axis, the fewer slots they can afford.
pub(crate) fn learn_along(
    design: &Design,
    axes: [&[f64]; 2],
    slots: [usize; 2],
    events: SlottedEvents<'_>,
    seed: u64,
) -> Result<Vec<Learned>> {
    const FINE: usize = 0;
    const COARSE: usize = 1;
    let n = axes[0].len();
    // The number of parts that suits a smooth fault grows with the cube root of the rows.
    let smooth = (1.5 * (n as f64).cbrt()) as usize;
    let cuts: [(usize, [usize; 2]); CUTS] = [
        (FINE, [1, 1]),
        (FINE, [4, 1]),
        (FINE, [1, 4]),
        (COARSE, [4, 4]),
        (COARSE, [10, 1]),
        (COARSE, [1, 10]),
        (COARSE, [smooth, 1]),
        (COARSE, [n.isqrt(), 1]),
    ];
    let axes = axes.map(places);
    let sizes = cuts.map(|(kind, [first, second])| slots[kind] * first * second);
    let of_row = |row: usize, take: &mut dyn FnMut(Entry, [usize; CUTS])| {
        let starts = cuts.map(|(kind, [first, second])| {
            (part(axes[0][row], first) * second + part(axes[1][row], second)) * slots[kind]
        });
        events(row, &mut |entry, slot| {
            take(entry, std::array::from_fn(|cut| starts[cut] + slot[cuts[cut].0]))
        });
    };
    learn(design, n, sizes, &of_row, seed)
}

impl Learned {
    pub(crate) fn at(self, place: &str) -> Self {
        let place = self.place.map_or(place.into(), |own| format!("{own} of {place}"));
        Self { place: Some(place), ..self }
    }

    /// The standard errors by which each of so many values is lowered, so that all are below the truth together.
    pub(crate) fn allowance(tries: usize) -> f64 {
        -normal_quantile(ONE_SIDE / tries as f64)
    }

    /// The one that is highest when each is lowered by so many standard errors.
    pub(crate) fn highest(all: &[Self], errors: f64) -> Option<&Self> {
        let known = all.iter().filter(|each| each.low(errors).is_finite());
        known.max_by(|a, b| a.low(errors).total_cmp(&b.low(errors)))
    }

    pub(crate) fn low(&self, errors: f64) -> f64 {
        self.value - errors * self.error
    }

    /// The best bound of them all, from `n` rows. It bounds the `gap`, in words.
    pub(crate) fn estimate(all: &[Self], gap: &str, n: usize) -> Result<Estimate> {
        let allowance = Self::allowance(all.len());
        let best = Self::highest(all, allowance).filter(|_| n >= FOLDS);
        let best =
            best.ok_or_else(|| Error::degenerate("there are too few independent rows to hold any out"))?;
        Ok(Estimate {
            standard_error: Some(best.error),
            bounds: Some(Span { low: best.low(allowance).clamp(0.0, 1.0), high: 1.0 }),
            note: best.place.as_ref().map(|place| format!("it is largest in {place}")),
            ..Estimate::new(format!("variational ECE ({gap}, from below)"), best.value.clamp(0.0, 1.0), n)
        })
    }
}
