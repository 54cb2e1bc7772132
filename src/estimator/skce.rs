use super::blocks::name;
use super::dependent_pairs::Pairs;
use super::{BlockTotals, Estimate, Estimator, Prepared, one_by_one};
use crate::base::check;
use crate::pair::PairKernel;
use crate::{Dataset, PredictiveDistribution, Result};

/// The squared kernel calibration error: the mean of the [terms](PairKernel::terms) hᵢⱼ over pairs
/// of rows (Widmann, Lindsten and Zachariah 2019, 2021). With a characteristic kernel its true
/// value is 0 exactly when the model is calibrated.
///
/// | Variant | Formula | Bias | Cost |
/// |---|---|---|---|
/// | default | U = 2/(n(n − 1))·Σ_{i<j} hᵢⱼ | none; can be negative | n² |
/// | [`biased`](Skce::biased) | V = n⁻²·Σ hᵢⱼ | (E hᵢᵢ − SKCE)/n | n² |
/// | [`block_size`](Skce::block_size) B | the mean of U over blocks | none | n·B |
///
/// Memory is linear in n. For Bernoulli predictions with the exponential kernel the exact value
/// takes O(n log n), unless they have clusters or time.
///
/// Under a [`Design`](crate::Design) a pair counts by the product of its weights. The unbiased variants leave
/// out the pairs that may depend on each other: those of one cluster, and those close in time.
///
/// ```
/// use calibrant::prelude::*;
///
/// let data = Dataset::from_results([0.5, 0.5].map(Bernoulli::new), [true, true])?;
/// let kernel = TensorProduct::new(Exponential::new(1.0)?, White);
/// assert_eq!(Skce::new(kernel).estimate(&data)?, 0.5);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Skce<K> {
    pub(crate) kernel: K,
    pub(crate) biased: bool,
    pub(crate) block_size: Option<usize>,
}

impl<K> Skce<K> {
    /// The unbiased estimator over all pairs.
    pub fn new(kernel: K) -> Self {
        Self { kernel, biased: false, block_size: None }
    }

    /// Includes each row's term with itself.
    #[must_use]
    pub fn biased(self) -> Self {
        Self { biased: true, ..self }
    }

    /// Uses only the pairs within blocks of consecutive rows, which takes linear time and gives a
    /// standard error. Rows that fill no block are left out, and the summary says so. Shuffle
    /// sorted rows first.
    #[must_use]
    pub fn block_size(self, block_size: usize) -> Self {
        Self { block_size: Some(block_size), ..self }
    }

    /// The same as [`Estimator::estimate`]. It is repeated here so that a kernel that does not fit
    /// the family gives a compile error that says why.
    pub fn estimate<D: PredictiveDistribution>(&self, data: &Dataset<D>) -> Result<f64>
    where
        K: PairKernel<D>,
    {
        if data.design().is_plain() { self.totals(data)?.value() } else { Ok(self.summary(data)?.value) }
    }

    fn totals<D: PredictiveDistribution>(&self, data: &Dataset<D>) -> Result<BlockTotals>
    where
        K: PairKernel<D>,
    {
        self.check_rows(data.len())?;
        let mut totals = BlockTotals::with_bias(self.block_size.unwrap_or(data.len()), self.biased);
        totals.update(&self.kernel, data)?;
        Ok(totals)
    }

    /// Without a `seed` it has no range under calibration.
    fn under_design<D: PredictiveDistribution>(
        &self,
        data: &Dataset<D>,
        seed: Option<u64>,
    ) -> Result<Estimate>
    where
        K: PairKernel<D>,
    {
        self.check_rows(data.len())?;
        let pairs =
            Pairs { design: data.design(), n: data.len(), biased: self.biased, block_size: self.block_size };
        let terms = |rows: std::ops::Range<usize>| {
            self.kernel.terms(&data.slice(rows.clone())).map_err(|error| error.shifted(rows.start))
        };
        Ok(self.with_caveat(pairs.estimate(&terms, seed)?, data))
    }

    fn with_caveat<D: PredictiveDistribution>(&self, estimate: Estimate, data: &Dataset<D>) -> Estimate
    where
        K: PairKernel<D>,
    {
        let note =
            estimate.note.iter().cloned().chain(self.kernel.caveat(data)).reduce(|a, b| format!("{a}; {b}"));
        Estimate { name: name(self.biased, self.block_size), note, ..estimate }
    }

    fn check_rows(&self, n: usize) -> Result<()> {
        check::rows("the unbiased SKCE", n, if self.biased { 1 } else { 2 })
    }
}

impl<D: PredictiveDistribution, K: PairKernel<D>> Estimator<D> for Skce<K> {
    fn estimate(&self, data: &Dataset<D>) -> Result<f64> {
        Self::estimate(self, data)
    }

    fn name(&self) -> String {
        name(self.biased, self.block_size)
    }

    fn summary(&self, data: &Dataset<D>) -> Result<Estimate> {
        if !data.design().is_plain() {
            return self.under_design(data, None);
        }
        Ok(self.with_caveat(self.totals(data)?.estimate()?, data))
    }

    fn honours_design(&self) -> bool {
        true
    }

    fn summary_with_range(&self, data: &Dataset<D>, seed: u64) -> Result<Option<Estimate>> {
        (!self.biased).then(|| self.under_design(data, Some(seed))).transpose()
    }

    fn prepare<'a>(&'a self, data: &Dataset<D>) -> Result<Prepared<'a, D>>
    where
        D: 'a,
    {
        let n = data.len();
        self.check_rows(n)?;
        if self.block_size.is_some()
            || !data.design().is_plain()
            || (n > 2000 && self.kernel.terms(&data.slice(0..2))?.is_chain())
        {
            return Ok(one_by_one(self));
        }
        Ok(Box::new(move |batch| {
            batch.iter().try_for_each(|data| check::lengths(n, data.len()))?;
            match self.kernel.factors(batch)? {
                Some((shared, own)) => {
                    shared.sums_times(&own)?.iter().map(|sums| sums.estimate(n, self.biased)).collect()
                }
                None => one_by_one(self)(batch),
            }
        }))
    }
}
