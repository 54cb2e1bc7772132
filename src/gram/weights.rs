//! How much each atom counts in each row.

use std::ops::Range;

/// The weights of consecutive runs of atoms, one run for each row.
#[derive(Debug)]
pub(crate) struct Weights {
    pub(crate) offsets: Vec<usize>,
    pub(crate) values: Vec<f64>,
}

impl Weights {
    pub(crate) fn new() -> Self {
        Self { offsets: vec![0], values: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = f64>) {
        self.values.extend(row);
        self.offsets.push(self.values.len());
    }

    pub(crate) fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn atoms(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn atoms_per_row(&self) -> f64 {
        self.values.len() as f64 / self.rows().max(1) as f64
    }

    /// The rows that own some of `atoms`, each with its share of them.
    pub(crate) fn owners(&self, atoms: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> + Clone {
        let first = self.offsets.partition_point(|&offset| offset <= atoms.start) - 1;
        (first..self.rows())
            .map(move |row| (row, self.offsets[row].max(atoms.start)..self.offsets[row + 1].min(atoms.end)))
            .take_while(move |(_, share)| share.start < atoms.end)
    }
}
