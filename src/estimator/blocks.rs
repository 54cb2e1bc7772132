use serde::{Deserialize, Serialize};

use super::Estimate;
use crate::base::version::FormatVersion;
use crate::base::{check, parallel};
use crate::gram::Sums;
use crate::numeric::simd;
use crate::numeric::summary::{Moments, Total};
use crate::pair::PairKernel;
use crate::{Dataset, Error, Gram, PredictiveDistribution, Result};

/// Rows per task. Blocks within a task share one preparation of the kernel.
pub(super) const CHUNK: usize = 1024;

/// Accumulates the block [`Skce`](super::Skce) over batches, and gives its
/// [test](BlockTotals::test).
///
/// Blocks do not reach across batches: the rows at the end of a batch that fill no block are
/// counted and left out. So batches whose lengths are multiples of the block size give the result
/// of one pass over all rows. Every batch must come with the same kernel, fixed in advance.
///
/// Accumulators that will be merged need [`MonteCarlo`](crate::marginal::MonteCarlo) seeds of their
/// own, or their blocks are not independent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BlockTotals {
    format_version: FormatVersion,
    block_size: usize,
    biased: bool,
    /// Of the blocks' estimates η_b.
    estimates: Moments,
    /// Σ hᵢⱼ² over the pairs within blocks.
    squares: Total,
    left_over: usize,
    integration_error: Option<f64>,
}

impl Sums {
    /// V or U of a block of `size` rows.
    pub(crate) fn estimate(&self, size: usize, biased: bool) -> Result<f64> {
        let size = size as f64;
        let value = if biased {
            (2.0 * self.upper + self.diagonal) / (size * size)
        } else {
            2.0 * self.upper / (size * (size - 1.0))
        };
        finite(value)
    }
}

fn finite(estimate: f64) -> Result<f64> {
    check::computed("the SKCE", if estimate.is_finite() { estimate } else { f64::NAN })
}

impl BlockTotals {
    /// For unbiased estimates in blocks of at least 2 rows.
    pub fn new(block_size: usize) -> Self {
        Self::with_bias(block_size, false)
    }

    pub(super) fn with_bias(block_size: usize, biased: bool) -> Self {
        let (estimates, squares) = Default::default();
        Self {
            format_version: FormatVersion,
            block_size,
            biased,
            estimates,
            squares,
            left_over: 0,
            integration_error: None,
        }
    }

    /// Adds a batch.
    pub fn update<D: PredictiveDistribution>(
        &mut self,
        kernel: &impl PairKernel<D>,
        data: &Dataset<D>,
    ) -> Result<()> {
        data.design().refuse(
            "the SKCE in batches",
            "the SKCE of a whole data set can, and so can the ECE and the scores in batches",
        )?;
        // Monte Carlo draws that recurred in every batch would never average out.
        let data = data.clone().with_first_stream(data.stream(self.rows().saturating_add(self.left_over)));
        self.add(data.len(), &|rows| {
            kernel.terms(&data.slice(rows.clone())).map_err(|error| error.shifted(rows.start))
        })
    }

    fn add<'a>(
        &mut self,
        n: usize,
        terms: &(dyn Fn(std::ops::Range<usize>) -> Result<Gram<'a>> + Sync),
    ) -> Result<()> {
        let size = check::count(
            "the block size",
            self.block_size,
            if self.biased { 1 } else { 2 },
            crate::limits::ROWS,
        )?;
        let empty = Self::with_bias(size, self.biased);
        let parts =
            parallel::chunks(n / size * size, CHUNK.next_multiple_of(size), 100.0 + size as f64, &|rows| {
                let gram = terms(rows)?;
                let mut part = Self { integration_error: gram.error(), ..empty.clone() };
                let mut estimates = Vec::new();
                if size == 2 && !empty.biased {
                    // A block's estimate is then its one term.
                    estimates = gram.pairs()?;
                    part.squares.add(simd::dot(&estimates, &estimates));
                } else {
                    for block in parallel::split(0..gram.size(), size) {
                        let sums = gram.sums(block)?;
                        estimates.push(sums.estimate(size, empty.biased)?);
                        part.squares.add(sums.squares);
                    }
                }
                part.estimates = Moments::of(&estimates);
                finite(part.estimates.mean()).map(|_| part)
            })?;
        self.left_over += n % size;
        parts.iter().try_for_each(|part| self.merge(part))
    }

    /// Adds the blocks of another accumulator with the same block size.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if (self.block_size, self.biased) != (other.block_size, other.biased) {
            return Err(Error::unsupported("accumulators with different block sizes cannot be merged"));
        }
        self.estimates.merge(&other.estimates);
        self.squares.merge(other.squares);
        self.left_over = self.left_over.saturating_add(other.left_over);
        self.integration_error =
            self.integration_error.into_iter().chain(other.integration_error).reduce(f64::max);
        Ok(())
    }

    /// The number of rows in whole blocks.
    pub fn rows(&self) -> usize {
        self.estimates.count().saturating_mul(self.block_size)
    }

    /// The number of rows that filled no block.
    pub fn left_over(&self) -> usize {
        self.left_over
    }

    pub(crate) fn block_size(&self) -> usize {
        self.block_size
    }

    /// The mean of h² over the pairs within blocks.
    pub(crate) fn mean_square(&self) -> f64 {
        self.squares.value() / (self.rows() as f64 * (self.block_size as f64 - 1.0) / 2.0)
    }

    /// Fails unless there are `blocks` whole blocks.
    pub(crate) fn require(&self, blocks: usize, method: &str) -> Result<()> {
        let needed = blocks.saturating_mul(self.block_size.max(1));
        if self.rows() >= needed {
            return Ok(());
        }
        let seen = self.rows().saturating_add(self.left_over);
        let method = format!("{method} in blocks of {}", self.block_size);
        check::rows(&method, if seen < needed { seen } else { self.rows() }, needed)
    }

    /// The value of [`estimate`](Self::estimate), without the words that take longer than a few rows.
    pub(super) fn value(&self) -> Result<f64> {
        self.require(1, "the SKCE")?;
        Ok(self.estimates.mean())
    }

    /// The mean of the blocks' estimates, with its standard error if there are two or more.
    pub fn estimate(&self) -> Result<Estimate> {
        let value = self.value()?;
        let name = name(self.biased, Some(self.block_size));
        Ok(Estimate {
            standard_error: self.estimates.standard_error(),
            integration_error: self.integration_error,
            note: (self.left_over > 0)
                .then(|| format!("rows left out because they fill no block: {}", self.left_over)),
            ..Estimate::new(name, value, self.rows())
        })
    }
}

pub(super) fn name(biased: bool, block_size: Option<usize>) -> String {
    let blocks = block_size.map_or(String::new(), |size| format!(", blocks of {size}"));
    format!("SKCE ({}{blocks})", if biased { "biased" } else { "unbiased" })
}
