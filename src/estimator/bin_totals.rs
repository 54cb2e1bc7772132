use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::binned::Aggregate;
use crate::base::check;
use crate::base::version::FormatVersion;
use crate::binning::{Bin, Binned, Cell, Divergence, UniformBins};
use crate::family::Classifier;
use crate::numeric::summary::Total;
use crate::{Dataset, Error, Result};

/// Accumulates uniform bins over batches, for the ECE, the MCE and the
/// [reliability diagram](crate::diagram::Reliability::from_totals).
///
/// The results do not depend on the batching beyond rounding. Memory grows with the number of
/// occupied bins times the number of classes.
///
/// ```
/// use calibrant::{estimator::BinTotals, prelude::*};
///
/// let mut totals = BinTotals::new(UniformBins::new(10));
/// for (p, y) in [(0.75, true), (0.75, false)] {
///     totals.update(&Dataset::from_results([Bernoulli::new(p)], [y])?)?;
/// }
/// assert_eq!(totals.ece(TotalVariation)?.value, 0.25);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct BinTotals {
    binning: UniformBins,
    cells: BTreeMap<Cell, Sums>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Sums {
    count: usize,
    predictions: Vec<Total>,
    hits: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format_version: FormatVersion,
    binning: UniformBins,
    cells: Vec<(Cell, Sums)>,
}

impl From<BinTotals> for Stored {
    fn from(totals: BinTotals) -> Self {
        Self {
            format_version: FormatVersion,
            binning: totals.binning,
            cells: totals.cells.into_iter().collect(),
        }
    }
}

impl TryFrom<Stored> for BinTotals {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let mut totals = Self::new(stored.binning);
        for (cell, sums) in stored.cells {
            check::count(
                "the count of a stored bin",
                sums.count,
                sums.hits.iter().copied().fold(1, usize::max),
                1 << 53,
            )?;
            check::count("the number of stored classes", sums.hits.len(), 1, crate::limits::COLUMNS)?;
            check::size("the number of stored sums", sums.predictions.len(), sums.hits.len())?;
            totals.add(cell, &sums)?;
        }
        Ok(totals)
    }
}

impl BinTotals {
    /// Without any rows yet.
    pub fn new(binning: UniformBins) -> Self {
        Self { binning, cells: BTreeMap::new() }
    }

    /// Fails before it changes anything if the number of classes differs.
    fn add(&mut self, cell: Cell, sums: &Sums) -> Result<()> {
        let width = self.cells.values().next().map_or(sums.hits.len(), |first| first.hits.len());
        check::size("the number of probabilities in a row", sums.hits.len(), width)?;
        let empty = || Sums { count: 0, predictions: vec![Total::default(); width], hits: vec![0; width] };
        let ours = self.cells.entry(cell).or_insert_with(empty);
        ours.count += sums.count;
        ours.predictions.iter_mut().zip(&sums.predictions).for_each(|(total, more)| total.merge(*more));
        ours.hits.iter_mut().zip(&sums.hits).for_each(|(hits, more)| *hits += more);
        Ok(())
    }

    /// Adds a batch.
    pub fn update<D: Classifier>(&mut self, data: &Dataset<D>) -> Result<()> {
        let bins = Binned::of(&self.binning, data)?;
        let sums = bins.map(&data.classes(), |bin| {
            let count = bin.count as f64;
            let predictions = bin.prediction.iter().map(|mean| Total::from(mean * count)).collect();
            Sums {
                count: bin.count,
                predictions,
                hits: bin.frequency.iter().map(|f| (f * count).round() as usize).collect(),
            }
        });
        let cell = |members: &[usize]| self.binning.cell(data.predictions()[members[0]].probabilities());
        let cells: Vec<Cell> = bins.members().map(cell).collect();
        cells.into_iter().zip(&sums).try_for_each(|(cell, sums)| self.add(cell, sums))
    }

    /// Adds the rows of another accumulator with the same bins.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.binning != other.binning {
            return Err(Error::unsupported("accumulators with different bins cannot be merged"));
        }
        other.cells.iter().try_for_each(|(cell, sums)| self.add(cell.clone(), sums))
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.cells.values().map(|sums| sums.count).sum()
    }

    pub(crate) fn binning(&self) -> &UniformBins {
        &self.binning
    }

    pub(crate) fn map<T>(&self, f: impl Fn(Bin<'_>) -> T) -> Result<Vec<T>> {
        check::rows("an accumulator", self.rows(), 1)?;
        let summarise = |sums: &Sums| {
            let prediction: Vec<f64> =
                sums.predictions.iter().map(|total| total.value() / sums.count as f64).collect();
            let frequency: Vec<f64> = sums.hits.iter().map(|&hits| hits as f64 / sums.count as f64).collect();
            f(Bin { count: sums.count, prediction: &prediction, frequency: &frequency })
        };
        Ok(self.cells.values().map(summarise).collect())
    }

    fn error(&self, aggregate: Aggregate, divergence: &dyn Divergence) -> Result<Estimate> {
        let value = aggregate.over(&self.map(|bin| Aggregate::term(bin, divergence))?)?;
        Ok(Aggregate::estimate(aggregate.name(&self.binning, divergence), value, self.rows()))
    }

    /// The [`Ece`](super::Ece) of all rows so far.
    pub fn ece(&self, divergence: impl Divergence) -> Result<Estimate> {
        self.error(Aggregate::Mean, &divergence)
    }

    /// The [`Mce`](super::Mce) of all rows so far.
    pub fn mce(&self, divergence: impl Divergence) -> Result<Estimate> {
        self.error(Aggregate::Maximum, &divergence)
    }
}
