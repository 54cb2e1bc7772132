//! Rows by their numbers, as a family. Estimators and tests on it are compiled once and serve all
//! families, since only the kernel or the score needs to know what a number stands for.

use std::num::NonZeroU64;
use std::ops::Range;

use rand::RngExt;

use super::kernels::{self, Request};
use crate::ability::Able;
use crate::base::check;
use crate::hypothesis::Testable;
use crate::pair::PairKernel;
use crate::{Dataset, Generator, Gram, PredictiveDistribution, Result};

/// Test locations are numbered after the rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Numbered(u32);

/// The seed of a draw from the row's prediction, or `None` for the observed outcome.
type Draw = Option<NonZeroU64>;

pub(crate) type AnyKernel<'a> = Box<dyn PairKernel<Numbered> + 'a>;

impl PredictiveDistribution for Numbered {
    type Target = Draw;

    fn sample(&self, rng: &mut Generator) -> Draw {
        Some(NonZeroU64::MIN | rng.random::<u64>())
    }
}

impl Numbered {
    /// These rows with their observed outcomes.
    pub(crate) fn rows(rows: Range<usize>) -> Dataset<Self> {
        Dataset::unchecked(rows.clone().map(|row| Self(row as u32)).collect(), vec![None; rows.len()].into())
    }

    pub(crate) fn row(self) -> usize {
        self.0 as usize
    }
}

struct ByNumber<D: PredictiveDistribution, K> {
    kernel: K,
    data: Dataset<D>,
    locations: Dataset<D>,
}

impl<D: PredictiveDistribution, K> ByNumber<D, K> {
    fn typed(&self, rows: &Dataset<Numbered>) -> Result<Dataset<D>> {
        let (numbers, n) = (&**rows.predictions(), self.data.len());
        let (source, offset) = if numbers[0].row() < n { (&self.data, 0) } else { (&self.locations, n) };
        let first = numbers[0].row() - offset;
        let data = if numbers.is_sorted_by(|a, b| a.0 + 1 == b.0) {
            source.slice(first..first + numbers.len())
        } else {
            source.select(&numbers.iter().map(|number| number.row() - offset).collect::<Vec<_>>())?
        };
        // Rows are observed or drawn all together, so one seed serves them all.
        let data =
            rows.targets()[0].map(|seed| data.redrawn(&mut Generator::new(seed.get()))).unwrap_or(data);
        Ok(data.with_first_stream(rows.stream(0)))
    }
}

impl<D: PredictiveDistribution, K: PairKernel<D>> PairKernel<Numbered> for ByNumber<D, K> {
    fn terms<'a>(&'a self, data: &Dataset<Numbered>) -> Result<Gram<'a>>
    where
        Numbered: 'a,
    {
        self.kernel.terms(&self.typed(data)?)
    }

    fn witness(&self, data: &Dataset<Numbered>, locations: &Dataset<Numbered>) -> Result<Vec<f64>> {
        self.kernel.witness(&self.typed(data)?, &self.typed(locations)?)
    }

    fn bound(&self) -> Option<f64> {
        self.kernel.bound()
    }

    fn is_positive_definite(&self, _: &Dataset<Numbered>) -> bool {
        self.kernel.is_positive_definite(&self.data)
    }

    fn factors<'a>(&'a self, batch: &[Dataset<Numbered>]) -> Result<Option<(Gram<'a>, Vec<Gram<'a>>)>>
    where
        Numbered: 'a,
    {
        self.kernel.factors(&batch.iter().map(|data| self.typed(data)).collect::<Result<Vec<_>>>()?)
    }
}

pub(super) fn kernel<'a, D: Testable + 'a>(
    able: &Able<D>,
    locations: Option<&Dataset<D>>,
    request: &Request<'_>,
) -> Result<AnyKernel<'a>> {
    let (data, locations) = (able.data.clone(), locations.unwrap_or(&able.data).clone());
    let [theirs, ours] = [&locations, &data].map(|data| data.predictions()[0].dimension());
    check::size("the locations' number of classes or dimensions", theirs, ours)?;
    Ok(Box::new(ByNumber { kernel: kernels::choose(able, request)?, data, locations }))
}
