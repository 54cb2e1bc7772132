//! Predictions and outcomes, checked once.

use std::fmt;
use std::ops::Range;

use crate::base::random::Purpose;
use crate::base::{check, parallel};
use crate::{Column, Design, Generator, PredictiveDistribution, Result};

/// Predictions with their outcomes: at least one row, equal lengths, one dimension, and every
/// outcome in the target space. Every method takes this, so none checks twice.
///
/// Cloning and slicing share the rows.
///
/// ```
/// use calibrant::prelude::*;
///
/// let probabilities = [0.7, 0.2, 0.1, 0.1, 0.8, 0.1];
/// let data = Dataset::from_results(probabilities.chunks(3).map(Categorical::new), [0, 1])?;
/// assert_eq!(data.len(), 2);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset<D: PredictiveDistribution> {
    predictions: Column<D>,
    targets: Column<D::Target>,
    /// Numbers the rows' random streams, so that a slice draws what the whole would.
    first_stream: u64,
    design: Design,
}

impl<D: PredictiveDistribution> Dataset<D> {
    /// Checks the rows and takes them.
    pub fn new(
        predictions: impl IntoIterator<Item = D>,
        targets: impl IntoIterator<Item = D::Target>,
    ) -> Result<Self> {
        let data = Self::unchecked(predictions.into_iter().collect(), targets.into_iter().collect());
        check::lengths(data.predictions.len(), data.targets.len())?;
        check::rows("a data set", data.len(), 1)?;
        let dimension = data.predictions[0].dimension();
        for (row, (prediction, target)) in data.iter().enumerate() {
            check::size("the number of classes or dimensions", prediction.dimension(), dimension)
                .and_then(|()| prediction.check(target))
                .map_err(|error| error.at_row(row))?;
        }
        Ok(data)
    }

    /// As [`Dataset::new`], from the results of a family's constructor. The first error is
    /// returned with its row.
    pub fn from_results(
        predictions: impl IntoIterator<Item = Result<D>>,
        targets: impl IntoIterator<Item = D::Target>,
    ) -> Result<Self> {
        let numbered = predictions
            .into_iter()
            .enumerate()
            .map(|(row, result)| result.map_err(|error| error.at_row(row)));
        Self::new(numbered.collect::<Result<Vec<D>>>()?, targets)
    }

    /// Draws an outcome from each prediction, which makes data that are calibrated by construction.
    pub fn simulate(predictions: impl IntoIterator<Item = D>, rng: &mut Generator) -> Result<Self> {
        let predictions: Vec<D> = predictions.into_iter().collect();
        let targets: Vec<D::Target> = predictions.iter().map(|prediction| prediction.sample(rng)).collect();
        Self::new(predictions, targets)
    }

    pub(crate) fn unchecked(predictions: Column<D>, targets: Column<D::Target>) -> Self {
        Self { predictions, targets, first_stream: 0, design: Design::new() }
    }

    /// Gives the rows weights, clusters or times, in place of any that they had, and drops those of
    /// weight 0. Fails if they all share one cluster or time; a monitor takes such a batch as an
    /// [`Input`](crate::analysis::Input).
    pub fn with_design(self, design: Design) -> Result<Self> {
        let data = self.designed(design)?;
        data.design.check_units().map(|()| data)
    }

    /// As `with_design`, for rows that may be only one batch of many.
    pub(crate) fn designed(self, design: Design) -> Result<Self> {
        let (design, kept) = design.checked(self.len())?;
        Ok(Self { design, ..kept.map(|rows| self.select(&rows)).unwrap_or(Ok(self))? })
    }

    /// For rows that stand one for one for those that have this design.
    pub(crate) fn under(self, design: &Design) -> Self {
        Self { design: design.clone(), ..self }
    }

    /// How the rows were sampled.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The sample weights, if there are any. They are positive and have mean 1.
    pub fn weights(&self) -> Option<&[f64]> {
        self.design.all_weights()
    }

    /// The number of rows, which is never 0.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.predictions.len()
    }

    /// The predictions.
    pub fn predictions(&self) -> &Column<D> {
        &self.predictions
    }

    /// The outcomes.
    pub fn targets(&self) -> &Column<D::Target> {
        &self.targets
    }

    /// Each prediction with its outcome.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&D, &D::Target)> + Clone {
        self.predictions.iter().zip(self.targets.iter())
    }

    /// A copy of the rows at these indices, in their order: a subgroup or a shuffle.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        check::rows("a data set", rows.len(), 1)?;
        rows.iter().try_for_each(|&row| check::at_most("a row index", row, self.len() - 1).map(drop))?;
        let predictions = rows.iter().map(|&row| self.predictions[row].clone()).collect();
        let targets = rows.iter().map(|&row| self.targets[row].clone()).collect();
        Ok(Self { design: self.design.select(rows), ..Self::unchecked(predictions, targets) })
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let first_stream = self.stream(rows.start);
        Self {
            predictions: self.predictions.slice(rows.clone()),
            targets: self.targets.slice(rows.clone()),
            design: self.design.slice(rows),
            first_stream,
        }
    }

    /// The same predictions, with outcomes drawn from them.
    pub(crate) fn redrawn(&self, rng: &mut Generator) -> Self {
        Self {
            targets: self.predictions.iter().map(|prediction| prediction.sample(rng)).collect(),
            ..self.clone()
        }
    }

    pub(crate) fn stream(&self, row: usize) -> u64 {
        self.first_stream.wrapping_add(row as u64)
    }

    pub(crate) fn with_first_stream(self, first_stream: u64) -> Self {
        Self { first_stream, ..self }
    }

    /// `f` of each row, in parallel; one call takes about `each` nanoseconds.
    pub(crate) fn map<T: Send>(
        &self,
        each: f64,
        f: impl Fn(&D, &D::Target) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (predictions, targets) = (&*self.predictions, &*self.targets);
        parallel::rows(self.len(), each, |row| f(&predictions[row], &targets[row]))
    }

    /// As `map`, with random numbers.
    pub(crate) fn map_random<T: Send>(
        &self,
        seed: u64,
        purpose: Purpose,
        f: impl Fn(&D, &D::Target, &mut Generator) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (predictions, targets) = (&*self.predictions, &*self.targets);
        let parts = parallel::chunks(self.len(), 1024, 100.0, &|rows| {
            let mut rng = Generator::keyed(seed, purpose, self.stream(rows.start));
            rows.map(|row| f(&predictions[row], &targets[row], &mut rng).map_err(|error| error.at_row(row)))
                .collect()
        })?;
        Ok(parallel::join(parts))
    }
}

impl<D: PredictiveDistribution> fmt::Debug for Dataset<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset").field("rows", &self.len()).finish_non_exhaustive()
    }
}
