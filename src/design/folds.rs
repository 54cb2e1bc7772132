//! Folds for cross-validation that keep dependent rows apart.

use rand::seq::SliceRandom;

use super::Design;
use crate::base::random::Purpose;
use crate::{Error, Generator, Result};

const FOLDS: usize = 5;

/// The rows to fit on, and those to judge the fit on.
pub(crate) type Fold = [Vec<usize>; 2];

impl Design {
    /// A random half of the rows or of the clusters. Each `draw` is another.
    pub(crate) fn half(&self, n: usize, seed: u64, draw: u64) -> Vec<usize> {
        let layout = self.layout();
        let mut units: Vec<usize> = (0..layout.cluster_count().unwrap_or(n)).collect();
        units.shuffle(&mut Generator::keyed(seed, Purpose::Folds, 1 + draw));
        let unit = |row: usize| layout.clusters.as_ref().map_or(row, |clusters| clusters.of[row] as usize);
        (0..n).filter(|&row| units[unit(row)].is_multiple_of(2)).collect()
    }

    /// Whole clusters are held out together. A series is judged only by fits to its past, so its first
    /// sixth is never held out.
    pub(crate) fn folds(&self, n: usize, seed: u64) -> Result<Vec<Fold>> {
        let layout = self.layout();
        let mut units: Vec<usize> = (0..layout.cluster_count().unwrap_or(n)).collect();
        units.shuffle(&mut Generator::keyed(seed, Purpose::Folds, 0));
        let unit =
            |row: usize| units[layout.clusters.as_ref().map_or(row, |clusters| clusters.of[row] as usize)];
        let rows = |is_in: &dyn Fn(usize) -> bool| (0..n).filter(|&row| is_in(row)).collect::<Vec<_>>();
        let mut folds = Vec::new();
        for fold in 0..FOLDS {
            let Some(periods) = &layout.periods else {
                folds.push([false, true].map(|is_held| rows(&|row| (unit(row) % FOLDS == fold) == is_held)));
                continue;
            };
            let start = ((fold + 1) * periods.count).div_ceil(FOLDS + 1);
            for half in layout.clusters.as_ref().map_or(&[None][..], |_| &[Some(0), Some(1)]) {
                folds.push([
                    rows(&|row| {
                        periods.of[row] as usize + self.steps() <= start && *half != Some(unit(row) % 2)
                    }),
                    rows(&|row| {
                        periods.part(row, FOLDS + 1) == fold + 1
                            && half.is_none_or(|half| half == unit(row) % 2)
                    }),
                ]);
            }
        }
        folds.retain(|fold| fold.iter().all(|rows| !rows.is_empty()));
        if folds.is_empty() {
            return Err(Error::degenerate("there are too few independent rows to hold any out"));
        }
        Ok(folds)
    }
}
