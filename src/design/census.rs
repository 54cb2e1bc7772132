//! The rows, the weights and the clusters of all batches.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::seat::USUAL;
use super::{Design, Running, Seat, Term, Units, single_cluster, unlike};
use crate::base::error::{Error, Result};
use crate::base::number::counted;

/// Clusters are counted up to this number.
const COUNTED: usize = 10_000;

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
        match self.is_plain() {
            true => self.all.merge(&Running::of_values([seats.len() as f64, 0.0, 0.0])),
            false => seats.iter().for_each(|&seat| self.all.add(Term::value(0.0), seat)),
        }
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

    pub(crate) fn mean_weight(&self) -> f64 {
        self.all.weight() / self.rows() as f64
    }

    pub(crate) fn has_usual_scale(&self) -> bool {
        USUAL.contains(&self.mean_weight())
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
        Ok(Units { count: sum.units(), name, needed: 20.0 })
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
