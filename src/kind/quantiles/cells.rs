//! The residuals and the shares of summed quantile forecasts.

use nalgebra::DMatrix;

use super::probes::{CENTRE, Scale};
use super::shares::{Region, Share, Shares};
use super::sums::{QuantileSums, Slice};
use crate::Result;
use crate::design::{Census, Running, Sum};
use crate::engine::cells::{Block, Summed, least};
use crate::engine::grid::{self, Merge};
use crate::engine::stretch::Cell;
use crate::finding::evidence::{Sums, Term};
use crate::finding::thirds::{ALL_THIRDS, Thirds};

pub(super) struct Sliced<'s> {
    sums: &'s QuantileSums,
    census: &'s Census,
    pub(super) scale: Scale,
    slices: [Vec<&'s grid::Cell<Slice>>; 2],
    thirds: [Thirds; 2],
}

impl<'s> Sliced<'s> {
    pub(super) fn new(sums: &'s QuantileSums, census: &'s Census) -> Self {
        let slices = sums.axes.each_ref().map(|grid| grid.cells());
        let size = |cell: &&grid::Cell<Slice>| (cell.ends[1], cell.sums.channels[0].rows());
        let thirds = slices.each_ref().map(|cells| Thirds::of_cells(&Vec::from_iter(cells.iter().map(size))));
        Self { sums, census, scale: Scale::new(&sums.levels), slices, thirds }
    }

    fn within(&self, (axis, thirds): Region<'_>) -> Slice {
        let slices = self.slices[axis].iter().zip(&self.thirds[axis].of);
        Slice::of_all(slices.filter(|(_, third)| thirds.contains(third)).map(|(cell, _)| &cell.sums))
    }

    /// As a [`Slice`] has it.
    fn share(&self, slice: &Slice, share: Share) -> [f64; 4] {
        slice.shares.get(share.place(self.scale.levels.len())).copied().unwrap_or_default()
    }

    fn term(&self, slice: &Slice, share: Share) -> Term {
        let [_, weight, observed, expected] = self.share(slice, share);
        Term { weight, observed, expected, variance: (expected * (1.0 - expected / weight)).max(0.0) }
    }
}

impl Summed for Sliced<'_> {
    /// The channels go together as they do in rows without ties.
    fn overall(&self) -> Vec<Block> {
        let all: Vec<Running> =
            self.within((CENTRE, &ALL_THIRDS)).channels.into_iter().chain(self.sums.others.clone()).collect();
        let Scale { scores, chances, .. } = &self.scale;
        let covariance = |j: usize, k: usize| {
            let product: f64 = (0..chances.len()).map(|c| chances[c] * scores[j].0[c] * scores[k].0[c]).sum();
            product * (all[j].variance() / scores[j].1 * all[k].variance() / scores[k].1).sqrt()
        };
        let covariances = DMatrix::from_fn(all.len(), all.len(), covariance);
        vec![Block::Linked(all, covariances)]
    }

    fn cells(&self, channel: usize, axis: usize) -> Vec<Cell> {
        self.slices[axis].iter().map(|cell| (cell.ends, cell.sums.channels[channel].clone())).collect()
    }

    fn impossible(&self) -> Option<(usize, f64)> {
        None
    }

    fn opposite(&self, channel: usize) -> Option<usize> {
        Some(channel ^ 1)
    }
}

impl Shares for Sliced<'_> {
    fn scale(&self) -> &Scale {
        &self.scale
    }

    fn thirds(&self, axis: usize) -> &Thirds {
        &self.thirds[axis]
    }

    fn weight(&self, axis: usize, cell: usize) -> f64 {
        // In rows of the mean weight, as where the rows are at hand.
        self.slices[axis][cell].sums.channels[0].weight() / self.census.mean_weight()
    }

    fn excesses(&self, region: Region<'_>) -> Vec<[[f64; 2]; 2]> {
        let slice = self.within(region);
        let excess = |share: Share| {
            let term = self.term(&slice, share).times(self.census.mean_weight().recip());
            [term.observed - term.expected, term.variance]
        };
        (0..self.scale.levels.len()).map(|k| [Share::Below(k), Share::Above(k)].map(excess)).collect()
    }

    /// Under a design a share counts as noisy as the noisier of the bias and the spread.
    fn sums(&self, share: Share, region: Region<'_>) -> Sums {
        let slice = self.within(region);
        let total @ Term { weight, observed, expected, .. } = self.term(&slice, share);
        if weight == 0.0 {
            return Sums::default();
        }
        let is_clustered = self.census.is_clustered();
        let inflation = |sum: &&Running| sum.sum(is_clustered).inflation();
        let noisiest = slice.channels.iter().max_by(|a, b| inflation(a).total_cmp(&inflation(b)));
        let like = noisiest.filter(|_| is_clustered).unwrap_or(&slice.channels[0]);
        let chance = expected / weight;
        let squares = observed * (1.0 - chance).powi(2) + (weight - observed) * chance * chance;
        Sums::of_gaps(total, squares, observed / like.weight() * like.rows() as f64, like, is_clustered)
    }

    fn is_open(&self, share: Share, region: Region<'_>) -> [bool; 2] {
        let [open, known, ..] = self.share(&self.within(region), share);
        [open == 0.0, known == 0.0]
    }

    fn contrasted(&self, channel: usize, axis: usize, features: [f64; 3]) -> Result<Sum> {
        let features = Vec::from_iter(self.thirds[axis].of.iter().map(|&third| features[third]));
        let both = [channel, channel ^ 1].map(|channel| self.cells(channel, axis));
        Ok(least([&both[0], &both[1]], &features).sum(self.census.is_clustered()))
    }

    fn has_equals(&self) -> bool {
        self.sums.has_equals
    }
}
