//! The units of a design that are about independent.

use std::f64::consts::PI;

use crate::base::random::digest;
use crate::numeric::summary::sorted;

/// More cosines would gain less than 2% on a critical value.
const COSINES: usize = 64;
/// Periods are added up in at most this many slots before the cosines are taken.
const SLOTS: usize = 8 * COSINES;

#[derive(Debug, Default)]
pub(crate) struct Layout {
    /// Each row's cluster, numbered in a way that the order of the rows does not change.
    pub(crate) clusters: Option<Ranks>,
    pub(crate) periods: Option<Ranks>,
    /// The rows by cluster and then by period; empty without clusters.
    pub(super) order: Vec<u32>,
    /// For each cosine, its factor in each slot.
    pub(super) cosines: Vec<Vec<f64>>,
}

/// Each row's place among the distinct values.
#[derive(Debug)]
pub(crate) struct Ranks {
    pub(crate) of: Vec<u32>,
    pub(crate) count: usize,
}

impl Ranks {
    fn new<X: PartialOrd + Copy>(values: &[X], mut distinct: Vec<X>) -> Self {
        distinct.dedup();
        let mut last = 0;
        let rank = |value: &X| {
            if distinct[last] != *value {
                last = distinct.partition_point(|other| other < value);
            }
            last as u32
        };
        Self { of: values.iter().map(rank).collect(), count: distinct.len() }
    }

    /// Which of `parts` runs of consecutive ranks a row is in.
    #[inline]
    pub(crate) fn part(&self, row: usize, parts: usize) -> usize {
        (u64::from(self.of[row]) * parts as u64 / self.count as u64) as usize
    }
}

/// Equal-weighted cosines (Lazarus, Lewis, Stock and Watson 2018): the mean square of a series'
/// slowest few cosine sums estimates the variance of its total.
fn cosines(periods: usize, steps: usize) -> Vec<Vec<f64>> {
    let (length, slots) = (periods as f64, periods.min(SLOTS));
    let wanted = ((0.4 * length.powf(2.0 / 3.0)) as usize).clamp(16, COSINES);
    let count = wanted.min((periods - 1) / (2 * steps - 1)).max(1);
    let cosine = |k: usize| {
        let half = PI * k as f64 / length / 2.0;
        // A sum of `steps` shocks has a little less variance at this frequency than at 0.
        let damping = ((steps as f64 * half).sin() / (steps as f64 * half.sin())).max(0.6);
        let factor = (2.0 / count as f64).sqrt() / damping;
        (0..slots).map(|slot| factor * (PI * k as f64 * (slot as f64 + 0.5) / slots as f64).cos()).collect()
    };
    (1..=count).map(cosine).collect()
}

impl Layout {
    pub(super) fn new(clusters: Option<&[u64]>, times: Option<&[f64]>, steps: usize) -> Self {
        let clusters = clusters.map(|labels| {
            // Mixed, so that neighbouring ranks have nothing in common.
            let keys: Vec<u64> = labels.iter().map(|&label| digest(label, &[0.0])).collect();
            let mut distinct = keys.clone();
            distinct.dedup();
            distinct.sort_unstable();
            Ranks::new(&keys, distinct)
        });
        let periods = times.map(|times| Ranks::new(times, sorted(times.to_vec())));
        let mut order = Vec::new();
        if let Some(clusters) = &clusters {
            order = (0..clusters.of.len() as u32).collect();
            let period = |row: usize| periods.as_ref().map_or(0, |periods| periods.of[row]);
            order.sort_by_cached_key(|&row| (clusters.of[row as usize], period(row as usize)));
        }
        let cosines = periods.as_ref().map_or(Vec::new(), |periods| cosines(periods.count, steps));
        Self { clusters, periods, order, cosines }
    }

    pub(crate) fn cluster_count(&self) -> Option<usize> {
        self.clusters.as_ref().map(|clusters| clusters.count)
    }

    pub(crate) fn period_count(&self) -> Option<usize> {
        self.periods.as_ref().map(|periods| periods.count)
    }

    /// A series has as many stretches as the cosines can tell apart.
    pub(crate) fn stretches(&self) -> usize {
        self.cosines.len() + 1
    }

    pub(super) fn slots(&self) -> usize {
        self.cosines.first().map_or(0, Vec::len)
    }
}
