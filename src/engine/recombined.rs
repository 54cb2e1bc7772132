//! Many redraws from few, for large data.
//!
//! The rows are cut into blocks, and each block is redrawn a few times. Under calibration a block's observed
//! totals are exchangeable with those redraws, and the blocks are independent. So picking one of them at
//! random from each block gives data sets that the observed one is exchangeable with, and the test stays exact.
//! The price is that evidence within one block alone recurs in one of 129 picks.

use rand::RngExt;

use super::landmarks::BLOCK;
use super::{Battery, LANES, Lanes};
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::{Generator, Result};

/// From so many rows on.
pub(crate) const ROWS: usize = 200_000;
const BLOCKS: usize = 32;
const PASSES: usize = 4;

/// For each block: the totals of each redraw, and then the observed ones.
pub(crate) struct Recombined(Vec<Vec<Vec<f64>>>);

impl Recombined {
    /// Unless so few draws are as quick to make one by one.
    pub(crate) fn new(sums: &dyn Battery, n: usize, draws: usize, key: u64) -> Result<Option<Self>> {
        if draws <= 2 * PASSES * LANES {
            return Ok(None);
        }
        let length = n.div_ceil(BLOCKS).next_multiple_of(BLOCK);
        let of_block = |block: usize| {
            // The streams of the picks count up from 0.
            let (mut rng, mut all) = (Generator::keyed(key, Purpose::Exact, !(block as u64)), Vec::new());
            for lanes in [Lanes::Redrawn(LANES); PASSES].into_iter().chain([Lanes::Observed]) {
                all.extend(sums.totals(block * length..n.min((block + 1) * length), lanes, &mut rng)?);
            }
            Ok(all)
        };
        Ok(Some(Self(parallel::map(n.div_ceil(length), 1500.0 * n as f64, &of_block)?)))
    }

    pub(crate) fn draw(&self, rng: &mut Generator) -> Vec<f64> {
        let mut totals = vec![0.0; self.0[0][0].len()];
        for block in &self.0 {
            totals
                .iter_mut()
                .zip(&block[rng.random_range(0..block.len())])
                .for_each(|(total, part)| *total += part);
        }
        totals
    }
}
