//! The histogram of PIT values as gaps.

use super::Pits;
use crate::binning::{Bin, Gaps};
use crate::design::Term;
use crate::{Design, Result};

/// One edge of the cells, for one row.
#[derive(Clone, Copy, Default)]
struct Edge {
    level: f64,
    /// How much of the outcome lies up to it.
    share: f64,
    /// The point mass that it cuts; a point if it cuts none.
    mass: [f64; 2],
}

impl Edge {
    /// The mean product of the shares up to this edge and up to a later one, under calibration.
    fn product(&self, later: &Self) -> f64 {
        let [low, high] = self.mass;
        if later.level < high {
            low + (self.level - low) * (later.level - low) / (high - low)
        } else {
            self.level
        }
    }

    /// For the cell from `earlier` up to this.
    fn since(&self, earlier: &Self) -> Term {
        let (chance, square) = (self.level - earlier.level, self.product(self) + earlier.product(earlier));
        let variance = (square - 2.0 * earlier.product(self) - chance * chance).max(0.0);
        Term::new(self.share - earlier.share - chance, variance)
    }
}

impl Pits {
    fn edge(&self, row: usize, level: f64) -> Edge {
        let [low, high] = self.observed()[row];
        let share = if high <= level { 1.0 } else { ((level - low) / (high - low)).max(0.0) };
        Edge { level, share, mass: if self.has_masses() { self.locate(row, level) } else { [level; 2] } }
    }

    /// Writes a row's gap in each of some equal cells. With `is_summed`, each cell starts at 0.
    pub(crate) fn terms(&self, row: usize, is_summed: bool, out: &mut [Term]) {
        let (cells, mut earlier) = (out.len() as f64, Edge::default());
        for (cell, out) in out.iter_mut().enumerate() {
            let edge = self.edge(row, (cell + 1) as f64 / cells);
            *out = edge.since(&earlier);
            earlier = if is_summed { earlier } else { edge };
        }
    }

    /// For equal cells, in all rows or in each of some sets that part them, with their noise under a design. With
    /// `is_summed`, each cell starts at 0.
    pub(crate) fn gaps(
        &self,
        design: &Design,
        sets: Option<&[Vec<usize>]>,
        cells: usize,
        is_summed: bool,
    ) -> Result<Gaps> {
        let (n, mut gaps) = (self.observed().len(), Gaps::new(cells));
        let all = [if sets.is_none() { (0..n).collect() } else { Vec::new() }];
        let (sets, level) = (sets.unwrap_or(&all), |cell: usize| (cell + 1) as f64 / cells as f64);
        let prediction: Vec<f64> = (0..cells).map(|cell| level(if is_summed { cell } else { 0 })).collect();
        let mut positions = vec![0; n];
        sets.iter().enumerate().for_each(|(set, rows)| rows.iter().for_each(|&row| positions[row] = set));
        let sums = design.sums(n, sets.len(), cells, &|row, out| {
            self.terms(row, is_summed, out);
            positions[row]
        })?;
        for (rows, sums) in sets.iter().zip(sums.all.chunks(cells)) {
            let shares =
                sums.iter().zip(&prediction).map(|(sum, p)| (p + sum.total() / sum.weight()).clamp(0.0, 1.0));
            let frequency: Vec<f64> = shares.collect();
            gaps.push(Bin {
                count: rows.len(),
                weight: sums[0].weight(),
                prediction: &prediction,
                frequency: &frequency,
            });
        }
        Ok(gaps.under(sums))
    }
}
