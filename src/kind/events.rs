//! How often an event occurred, and how often it should have, summed over batches.

use serde::{Deserialize, Serialize};

use crate::design::{Census, Running, Seat, Term};
use crate::engine::grid::Merge;
use crate::finding::evidence;
use crate::finding::ranges::{Axis, Ruler};

/// Observed less expected, with the sum of what was expected.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    pub(crate) gaps: Running,
    pub(crate) expected: f64,
}

impl Merge for Events {
    fn merge(&mut self, other: &Self) {
        self.gaps.merge(&other.gaps);
        self.expected += other.expected;
    }
}

impl Events {
    #[inline]
    pub(crate) fn add(&mut self, occurred: bool, chance: f64, seat: Seat) {
        self.gaps.add(Term::event(occurred, chance), seat);
        self.gaps.add_cubes(Running::cubes_of_event(chance));
        self.expected += seat.weight * chance;
    }

    pub(crate) fn total(&self) -> evidence::Term {
        let Self { gaps, expected } = self;
        let observed = (expected + gaps.total()).max(0.0);
        evidence::Term { weight: gaps.weight(), observed, expected: *expected, variance: gaps.variance() }
    }

    pub(crate) fn sums(&self, census: &Census) -> evidence::Sums {
        let (total, gaps) = (self.total(), &self.gaps);
        let hits = total.observed * gaps.rows() as f64 / gaps.weight();
        evidence::Sums::of_gaps(total, gaps.squares(), hits, gaps, census.is_clustered())
    }

    /// From each cell's ends and events.
    pub(crate) fn ruler(axis: Axis, cells: Vec<([f64; 2], Self)>, census: &Census) -> Ruler<'_> {
        let sizes: Vec<_> = cells.iter().map(|(ends, events)| (*ends, events.gaps.rows())).collect();
        let sums = move |_, _, chosen: &[usize]| {
            Self::of_all(chosen.iter().map(|&cell| &cells[cell].1)).sums(census)
        };
        Ruler::of_cells(axis, &sizes, Box::new(sums))
    }
}
