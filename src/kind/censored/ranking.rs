//! The rows in the order of their risks.

use crate::base::parallel;

/// Beyond twice so many rows, neighbours share a level as if they tied. That moves a share of pairs, or a fit, by
/// far less than its standard error, and keeps their work within the cache.
const LEVELS: usize = 16_384;

/// Rows of equal risk always share a level.
pub(super) struct Ranking {
    /// Each row's, from 0.
    levels: Vec<u32>,
    pub(super) count: usize,
}

impl Ranking {
    pub(super) fn new(risks: &[f64]) -> Self {
        let mut order: Vec<(f64, f64)> =
            risks.iter().enumerate().map(|(row, &risk)| (risk, row as f64)).collect();
        parallel::sort_pairs(&mut order);
        let least = (risks.len() / LEVELS).max(1);
        let mut this = Self { levels: vec![0; risks.len()], count: 0 };
        let mut size = least;
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            if size >= least || tied.len() >= least {
                (this.count, size) = (this.count + 1, 0);
            }
            size += tied.len();
            tied.iter().for_each(|pair| this.levels[pair.1 as usize] = this.count as u32 - 1);
        }
        this
    }

    #[inline]
    pub(super) fn level(&self, row: usize) -> usize {
        self.levels[row] as usize
    }

    /// Each level's part, when these rows are cut into at most `count` of about equal mass. Parts rise from 0, and
    /// each has some of the rows.
    pub(super) fn cut(&self, rows: impl Iterator<Item = (usize, f64)>, count: usize) -> Vec<usize> {
        let mut masses = vec![0.0; self.count];
        rows.for_each(|(row, mass)| masses[self.level(row)] += mass);
        let total: f64 = masses.iter().sum();
        let mut below = 0.0;
        let mut last = None;
        let mut part = 0;
        let of = |mass: f64| {
            if mass > 0.0 {
                let wanted = (((below + mass / 2.0) / total * count as f64) as usize).min(count - 1);
                part += usize::from(last.replace(wanted).is_some_and(|last| last < wanted));
                below += mass;
            }
            part
        };
        masses.into_iter().map(of).collect()
    }
}
