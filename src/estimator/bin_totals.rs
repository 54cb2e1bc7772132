use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Aggregate, Estimate};
use crate::base::check;
use crate::base::version::FormatVersion;
use crate::binning::{Bin, Binned, Cell, Divergence, Gaps, UniformBins};
use crate::design::{Kept, Term, unlike};
use crate::family::Classifier;
use crate::numeric::summary::Total;
use crate::{Dataset, Error, Result};

/// Accumulates uniform bins over batches, for the ECE, the MCE and the
/// [reliability diagram](crate::diagram::Reliability::from_totals).
///
/// The results do not depend on the batching beyond rounding. Memory grows with the number of
/// occupied bins times the number of classes, and under a [`Design`](crate::Design) with the clusters and
/// periods too.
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
    /// In place of `cells`, for rows with a design.
    designed: Option<Kept<Cell>>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    designed: Option<Kept<Cell>>,
}

impl From<BinTotals> for Stored {
    fn from(totals: BinTotals) -> Self {
        Self {
            format_version: FormatVersion,
            binning: totals.binning,
            cells: totals.cells.into_iter().collect(),
            designed: totals.designed,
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
        stored.designed.into_iter().try_for_each(|kept| totals.add_designed(kept))?;
        Ok(totals)
    }
}

impl BinTotals {
    /// Without any rows yet.
    pub fn new(binning: UniformBins) -> Self {
        Self { binning, cells: BTreeMap::new(), designed: None }
    }

    /// Fails before it changes anything if the number of classes differs.
    fn add(&mut self, cell: Cell, sums: &Sums) -> Result<()> {
        if self.designed.is_some() {
            return Err(unlike());
        }
        let width = self.cells.values().next().map_or(sums.hits.len(), |first| first.hits.len());
        check::size("the number of probabilities in a row", sums.hits.len(), width)?;
        let empty = || Sums { count: 0, predictions: vec![Total::default(); width], hits: vec![0; width] };
        let ours = self.cells.entry(cell).or_insert_with(empty);
        ours.count += sums.count;
        ours.predictions.iter_mut().zip(&sums.predictions).for_each(|(total, more)| total.merge(*more));
        ours.hits.iter_mut().zip(&sums.hits).for_each(|(hits, more)| *hits += more);
        Ok(())
    }

    fn add_designed(&mut self, kept: Kept<Cell>) -> Result<()> {
        match &mut self.designed {
            _ if !self.cells.is_empty() => return Err(unlike()),
            Some(ours) => ours.merge(kept)?,
            None => self.designed = Some(kept),
        }
        Ok(())
    }

    /// Adds a batch.
    pub fn update<D: Classifier>(&mut self, data: &Dataset<D>) -> Result<()> {
        let bins = Binned::of(&self.binning, data)?;
        let cell = |members: &[usize]| self.binning.cell(data.predictions()[members[0]].probabilities());
        let (cells, classes): (Vec<Cell>, _) = (bins.members().map(cell).collect(), data.classes());
        if !data.design().is_plain() {
            let (points, positions) = (data.probabilities(), bins.positions());
            let (width, first) = (points[0].len(), usize::from(points[0].len() == 1));
            let fill = |row: usize, out: &mut [Term]| {
                Binned::terms(points[row], classes[row], out);
                positions[row]
            };
            let shares = |row: usize| {
                points[row]
                    .iter()
                    .copied()
                    .chain((first..first + width).map(|k| f64::from(k == classes[row])))
                    .collect()
            };
            return self.add_designed(Kept::new(data.design(), data.len(), (cells, width), &fill, &shares));
        }
        let sums = bins.map(&classes, |bin| {
            let count = bin.count as f64;
            let predictions = bin.prediction.iter().map(|mean| Total::from(mean * count)).collect();
            Sums {
                count: bin.count,
                predictions,
                hits: bin.frequency.iter().map(|f| (f * count).round() as usize).collect(),
            }
        });
        cells.into_iter().zip(&sums).try_for_each(|(cell, sums)| self.add(cell, sums))
    }

    /// Adds the rows of another accumulator with the same bins.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.binning != other.binning {
            return Err(Error::unsupported("accumulators with different bins cannot be merged"));
        }
        other.designed.iter().try_for_each(|kept| self.add_designed(kept.clone()))?;
        other.cells.iter().try_for_each(|(cell, sums)| self.add(cell.clone(), sums))
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.designed.as_ref().map_or_else(|| self.cells.values().map(|sums| sums.count).sum(), Kept::rows)
    }

    pub(crate) fn binning(&self) -> &UniformBins {
        &self.binning
    }

    pub(crate) fn sparsity(&self) -> Option<String> {
        let designed = self.designed.iter().flat_map(Kept::sets).map(|(count, ..)| count);
        Binned::if_sparse(&Vec::from_iter(self.cells.values().map(|sums| sums.count).chain(designed)))
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.designed.is_none()
    }

    /// The bins, with their noise unless they are too many.
    pub(crate) fn gaps(&self) -> Result<Gaps> {
        check::rows("an accumulator", self.rows(), 1)?;
        let plain = self.cells.values().map(|sums| {
            let (count, hits) = (sums.count as f64, sums.hits.iter().map(|&hits| hits as f64));
            let totals = sums.predictions.iter().map(|total| total.value()).chain(hits);
            (sums.count, count, totals.map(|total| total / count).collect())
        });
        let bins: Vec<(usize, f64, Vec<f64>)> =
            plain.chain(self.designed.iter().flat_map(Kept::sets)).collect();
        let mut gaps = Gaps::new(check::count(
            "the number of stored classes",
            bins[0].2.len() / 2,
            1,
            crate::limits::COLUMNS,
        )?);
        for (count, weight, shares) in bins {
            check::size("the number of stored sums", shares.len(), 2 * gaps.width)?;
            let (prediction, frequency) = shares.split_at(gaps.width);
            gaps.push(Bin { count, weight, prediction, frequency });
        }
        let Some(kept) = self.designed.as_ref().filter(|_| gaps.expected.len() <= Gaps::MOST) else {
            return Ok(gaps);
        };
        let sums = kept.read()?;
        check::size("the number of stored sums", sums.all.len(), gaps.expected.len())?;
        Ok(gaps.under(sums))
    }

    fn error(&self, aggregate: Aggregate, divergence: &dyn Divergence) -> Result<Estimate> {
        let gaps = self.gaps()?;
        let value = aggregate.at(&gaps, &gaps.observed, divergence)?;
        let bounds =
            if gaps.expected.len() <= Gaps::MOST { aggregate.bounds(&gaps, divergence)? } else { None };
        Ok(Estimate {
            bounds,
            ..Aggregate::estimate(aggregate.name(&self.binning, divergence), value, self.rows())
        })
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
