//! Weights and clusters of rows that are summed batch by batch.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Design, Running, Term, Units, hashed, single_cluster, unlike};
use crate::base::number::counted;
use crate::base::random::digest;
use crate::{Error, Result};

/// Clusters are counted up to this number.
const COUNTED: usize = 10_000;
/// Mean weights whose powers neither overflow nor vanish.
const USUAL: Range<f64> = 1e-25..1e25;

/// How one row enters a [`Running`] sum.
#[derive(Debug, Clone, Copy)]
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

/// What is known of the design of all rows so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Census {
    pub(crate) is_weighted: bool,
    /// The lowest hashes of the clusters.
    clusters: Option<BTreeSet<u64>>,
    all: Running,
}

impl Census {
    pub(crate) fn new(design: &Design) -> Self {
        let clusters = design.clusters.as_ref().map(|_| BTreeSet::new());
        Self { is_weighted: design.weights.is_some(), clusters, all: Running::default() }
    }

    pub(crate) fn is_clustered(&self) -> bool {
        self.clusters.is_some()
    }

    pub(crate) fn is_plain(&self) -> bool {
        !self.is_weighted && !self.is_clustered()
    }

    pub(crate) fn rows(&self) -> usize {
        self.all.rows()
    }

    fn check(&self, other: &Self) -> Result<()> {
        let is_alike = self.is_weighted == other.is_weighted && self.is_clustered() == other.is_clustered();
        if is_alike { Ok(()) } else { Err(unlike()) }
    }

    fn count(&mut self, labels: impl Iterator<Item = u64>) {
        let Some(known) = &mut self.clusters else { return };
        for label in labels {
            if (known.len() <= COUNTED || Some(&label) < known.last())
                && known.insert(label)
                && known.len() > COUNTED + 1
            {
                known.pop_last();
            }
        }
    }

    pub(crate) fn add(&mut self, design: &Design, seats: &[Seat]) -> Result<()> {
        self.check(&Self::new(design))?;
        seats.iter().for_each(|&seat| self.all.add(Term::value(0.0), seat));
        self.count(
            design.clusters.iter().flat_map(|labels| labels.chunk_by(|a, b| a == b)).map(|run| run[0]),
        );
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        self.check(other)?;
        self.all.merge(&other.all);
        self.count(other.clusters.iter().flatten().copied());
        Ok(())
    }

    pub(crate) fn has_usual_scale(&self) -> bool {
        USUAL.contains(&(self.all.weight() / self.rows() as f64))
    }

    /// The scarcest kind of independent unit. Fails if there is only one cluster.
    pub(crate) fn units(&self) -> Result<Units> {
        if !self.has_usual_scale() {
            return Err(Error::unsupported("in batches, the mean weight must lie between 1e-25 and 1e25")
                .with_hint("rescale the weights"));
        }
        let (sum, name) = match &self.clusters {
            Some(known) if known.len() == 1 => return Err(single_cluster()),
            Some(_) => (self.all.sum(true), "clusters"),
            None => (self.all.sum(false), "rows"),
        };
        Ok(Units { count: sum.units(), name, needed: 20.0, heavy_rows: sum.heavy_rows() })
    }

    /// As [`Design::in_words`].
    pub(crate) fn in_words(&self) -> String {
        let clusters = self.clusters.as_ref().map(|known| match known.len() {
            count @ ..=COUNTED => format!("in {}", counted(count, "cluster")),
            _ => format!("in over {COUNTED} clusters"),
        });
        [self.is_weighted.then(|| "weighted".into()), clusters]
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join(", ")
    }
}
