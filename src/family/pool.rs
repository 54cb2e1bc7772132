//! Objects that have nothing but a distance, such as graphs, rankings or molecules.

use std::borrow::Cow;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rand::RngExt;

use super::PredictiveDistribution;
use crate::base::check;
use crate::numeric::summary::sorted;
use crate::{Embed, Generator, Result};

/// The members and outcomes of all rows, each by its number.
pub(crate) trait Space: Send + Sync {
    fn distances(&self, from: usize, to: &[usize]) -> Result<Vec<f64>>;

    /// If the objects are sequences.
    fn text(&self, _item: usize) -> Option<&str> {
        None
    }
}

/// A value that an input shares with its rows, and that equals only itself.
pub(crate) struct Shared<T: ?Sized>(pub(crate) AssertUnwindSafe<Arc<T>>);

impl<T: ?Sized> Shared<T> {
    pub(crate) fn new(value: Arc<T>) -> Self {
        Self(AssertUnwindSafe(value))
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self::new(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// One row's *items*: its members, and last its outcome. If the prediction is right, any of them could be the outcome.
///
/// As a family its outcome is an item's mean distance to the others.
#[derive(Debug, Clone)]
pub(crate) struct Pool {
    pub(crate) space: Shared<dyn Space>,
    /// The input's row.
    pub(crate) source: usize,
    pub(crate) items: Vec<usize>,
    /// Each item's mean distance to the others.
    pub(crate) remoteness: Vec<f64>,
}

impl Pool {
    pub(crate) fn new(space: Shared<dyn Space>, source: usize, items: Vec<usize>) -> Result<Self> {
        let mut this = Self { space, source, remoteness: Vec::new(), items };
        let count = this.items.len();
        let mut all = vec![Vec::with_capacity(count); count];
        for later in 1..count {
            for (earlier, distance) in this.distances(this.items[later], later)?.into_iter().enumerate() {
                all[earlier].push(distance);
                all[later].push(distance);
            }
        }
        // Sorted, so that equal items tie whatever their places.
        this.remoteness =
            all.into_iter().map(|own| sorted(own).iter().sum::<f64>() / (count - 1) as f64).collect();
        Ok(this)
    }

    /// From any item to the first `count` of these.
    pub(crate) fn distances(&self, from: usize, count: usize) -> Result<Vec<f64>> {
        crate::base::monitor::interrupt();
        let all = self.space.0.distances(from, &self.items[..count])?;
        all.into_iter().map(|distance| check::non_negative("a distance", distance)).collect()
    }

    pub(crate) fn members(&self) -> usize {
        self.items.len() - 1
    }

    /// The mean distance from a member to the outcome.
    pub(crate) fn to_outcome(&self) -> f64 {
        self.remoteness[self.members()]
    }

    /// The mean distance between two members that are not the same one; 0 if there is but one.
    pub(crate) fn between_members(&self) -> f64 {
        let members = self.members();
        let total: f64 = self.remoteness[..members].iter().sum();
        if members > 1 { (total - self.to_outcome()).max(0.0) / (members - 1) as f64 } else { 0.0 }
    }

    /// The energy score (Gneiting and Raftery 2007).
    pub(crate) fn energy(&self) -> f64 {
        self.to_outcome() - (1.0 - (self.members() as f64).recip()) * self.between_members() / 2.0
    }
}

impl PredictiveDistribution for Pool {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.remoteness[rng.random_range(0..self.remoteness.len())]
    }
}

impl Embed for Pool {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        sorted(self.remoteness.clone()).into()
    }
}
