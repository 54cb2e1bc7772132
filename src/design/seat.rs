//! Weights and clusters of rows that are summed batch by batch.

use std::ops::Range;

use super::{Design, hashed};
use crate::base::random::digest;

/// How one row enters a [`Running`] sum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Seat {
    /// On the user's scale, which all batches share.
    pub(crate) weight: f64,
    /// One of 256 independent parts of the rows. Plain rows need none.
    pub(crate) pool: Option<u8>,
}

impl Seat {
    pub(crate) const PLAIN: Self = Self { weight: 1.0, pool: None };

    /// With a pool even if it is plain, for sums whose correlations are not known otherwise.
    pub(crate) fn pooled(self, position: usize) -> Self {
        Self { pool: self.pool.or(Some(position as u8 % 64)), ..self }
    }
}

impl Design {
    /// Whether its weights, if any, are on a scale that seats can take.
    pub(crate) fn has_usual_scale(&self) -> bool {
        self.weights.is_none() || USUAL.contains(&self.scale)
    }

    /// For the row that has this `position` among those of all batches.
    #[inline]
    pub(crate) fn seat(&self, row: usize, position: usize) -> Seat {
        match (&self.weights, self.label(row)) {
            (None, None) => Seat::PLAIN,
            (weights, label) => Seat {
                weight: weights
                    .as_ref()
                    .map_or(1.0, |weights| (weights[row] * self.scale).clamp(1e-100, 1e40)),
                pool: Some(label.map_or(position as u8, |label| digest(label, &[0.0]) as u8)),
            },
        }
    }

    /// The hash of a row's cluster.
    #[inline]
    pub(crate) fn label(&self, row: usize) -> Option<u64> {
        Some(self.clusters.as_ref()?[row])
    }

    /// If the clusters are the entries of an array: names each by `entry(row)`, its place among all batches.
    pub(crate) fn renumbered(&self, entry: impl Fn(usize) -> usize) -> Option<Self> {
        let rows = 0..self.clusters.as_ref().filter(|_| self.is_counted[0])?.len();
        let clusters = Some(rows.map(|row| hashed(entry(row))).collect());
        Some(Self { clusters, is_counted: [false; 2], layout: Default::default(), ..self.clone() })
    }

    /// From positive weights, the hashes of clusters, and copies.
    pub(crate) fn of_parts(
        weights: Option<Vec<f64>>,
        labels: Option<Vec<u64>>,
        copies: Option<Vec<[f64; 2]>>,
    ) -> Self {
        let (weights, clusters, copies) =
            (weights.map(Into::into), labels.map(Into::into), copies.map(Into::into));
        Self { weights, scale: 1.0, clusters, copies, ..Self::new() }.normalised()
    }
}

/// Mean weights whose powers neither overflow nor vanish.
pub(super) const USUAL: Range<f64> = 1e-25..1e25;
