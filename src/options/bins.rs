//! The bins and the divergence that the options name.

use super::names::{BinningName, DistanceName, Edge};
use super::table::BinOptions;
use crate::binning::{
    Binning, Cityblock, Closed, Divergence, EarthMover, EqualEvents, EqualMass, Isotonic, KullbackLeibler,
    MedianVariance, SquaredEuclidean, UniformBins,
};
use crate::kernel::{Euclidean, TotalVariation};

/// The most bins that narrow cells along the predictions can be joined to.
const SUMMED: usize = 200;

impl BinOptions {
    /// The number of bins, or the usual one.
    pub(crate) fn count(&self) -> usize {
        self.count.get().unwrap_or(10)
    }

    /// Whether the user chose where the edges lie.
    pub(crate) fn has_edges(&self) -> bool {
        self.binning.is_given() || self.count.is_given() || self.closed.is_given()
    }

    fn closed(&self) -> Closed {
        if *self.closed.get() == Some(Edge::Left) { Closed::Left } else { Closed::Right }
    }

    pub(crate) fn uniform(&self) -> UniformBins {
        UniformBins::new(self.count()).closed(self.closed())
    }

    pub(crate) fn can_be_summed(&self) -> bool {
        self.count.peek().is_none_or(|count| (1..=SUMMED).contains(&count))
            && !matches!(self.binning.peek(), Some(BinningName::Isotonic | BinningName::MedianVariance))
    }

    pub(crate) fn binning(&self) -> Box<dyn Binning> {
        self.binning_or(BinningName::Uniform)
    }

    pub(crate) fn binning_or(&self, usual: BinningName) -> Box<dyn Binning> {
        match self.binning.get().unwrap_or(usual) {
            BinningName::Uniform => Box::new(self.uniform()),
            BinningName::EqualMass => Box::new(EqualMass::new(self.count()).closed(self.closed())),
            BinningName::EqualEvents => Box::new(EqualEvents::new(self.count())),
            BinningName::MedianVariance => {
                let bins = MedianVariance::new(self.min_size.get().unwrap_or(10));
                Box::new(self.count.get().map_or(bins, |most| bins.max_bins(most)))
            }
            BinningName::Isotonic => Box::new(Isotonic),
        }
    }

    pub(crate) fn divergence(&self) -> Box<dyn Divergence> {
        match self.distance.get().unwrap_or(DistanceName::TotalVariation) {
            DistanceName::TotalVariation => Box::new(TotalVariation),
            DistanceName::Cityblock => Box::new(Cityblock),
            DistanceName::Euclidean => Box::new(Euclidean::new()),
            DistanceName::SquaredEuclidean => Box::new(SquaredEuclidean),
            DistanceName::KullbackLeibler => Box::new(KullbackLeibler),
            DistanceName::Wasserstein => Box::new(EarthMover),
        }
    }
}
