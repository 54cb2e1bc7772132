//! Events along their predicted chance.
//!
//! A cell's rows are taken to predict their mean. If the predictions are calibrated, so are these means.

use serde::{Deserialize, Serialize};

use crate::binning::UniformBins;
use crate::design::{Census, Pools, Running, Seat, Term};
use crate::engine::grid::{Cell, Grid, Merge, place_of_chance};
use crate::family::Bernoulli;
use crate::kind::batch::Detail;
use crate::kind::events::Events;
use crate::{Dataset, Design};

/// The most cells: fine enough for a slope and an AUC; the same under a design, where each takes more room; and for one
/// of several classes, whose chances below the floor share a cell.
const FINE: usize = 8000;
const FINE_UNDER_A_DESIGN: usize = 1600;
const COARSE: usize = 300;
const COARSE_FLOOR: f64 = 1e-6;
/// A subgroup gets neither a slope nor an AUC.
const OF_A_SUBGROUP: usize = 800;

/// Without the event and with it: the number of rows, the sum of their weights, and that of the squares.
type Counts = [[f64; 3]; 2];

fn add(ours: &mut Counts, theirs: &Counts) {
    ours.as_flattened_mut().iter_mut().zip(theirs.as_flattened()).for_each(|(ours, theirs)| *ours += theirs);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Outcomes {
    predicted: f64,
    /// The part of that which comes from rows whose probabilities do not add up to 1.
    #[serde(default, skip_serializing_if = "is_zero")]
    surplus: f64,
    pools: Pools<Counts>,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

impl Merge for Outcomes {
    fn merge(&mut self, other: &Self) {
        self.predicted += other.predicted;
        self.surplus += other.surplus;
        other.pools.iter().for_each(|(pool, counts)| add(self.pools.at(pool), counts));
    }
}

/// Rows that have one prediction, outcome and pool.
struct Copies {
    occurred: bool,
    pool: u8,
    weight: f64,
    /// As in a [`Design`].
    copies: [f64; 2],
}

fn copies(pool: u8, counts: &Counts) -> impl Iterator<Item = Copies> + use<> {
    let present = [false, true].into_iter().zip(*counts).filter(|(_, counts)| counts[0] > 0.0);
    present.map(move |(occurred, [rows, weight, squares])| {
        // The square of a vanishing weight can underflow.
        Copies { occurred, pool, weight, copies: [rows, (weight / squares * weight).max(1.0).min(rows)] }
    })
}

impl Cell<Outcomes> {
    fn weight(&self) -> f64 {
        self.sums.pools.iter().map(|(_, counts)| counts[0][1] + counts[1][1]).sum()
    }

    /// As it was given.
    fn chance(&self) -> f64 {
        (self.sums.predicted / self.weight()).max(self.ends[0]).min(self.ends[1])
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Risks {
    grid: Grid<Outcomes>,
    /// No cell reaches across their edges, so errors on them are those of the rows.
    bins: UniformBins,
    floor: f64,
}

impl Risks {
    pub(super) fn fine(bins: UniformBins, census: &Census, detail: Detail) -> Self {
        let most = match detail {
            Detail::Subgroup => OF_A_SUBGROUP,
            _ if census.is_plain() => FINE,
            _ => FINE_UNDER_A_DESIGN,
        };
        Self { grid: Grid::new(most), bins, floor: 0.0 }
    }

    pub(super) fn coarse(bins: UniformBins) -> Self {
        Self { grid: Grid::new(COARSE), bins, floor: COARSE_FLOOR }
    }

    /// `of_row` gives whether the event occurred, its probability as it was given, and its share of the row's total.
    #[inline]
    pub(super) fn add(&mut self, seats: &[Seat], of_row: impl Fn(usize) -> (bool, [f64; 2])) {
        let Self { grid, bins, floor } = self;
        let locate = |row: usize| {
            let (_, [p, _]) = of_row(row);
            (p, bins.interval(p), place_of_chance(p, *floor))
        };
        grid.add_all(seats.len(), locate, |row, cell| {
            let (occurred, [p, chance]) = of_row(row);
            let Seat { weight, pool } = seats[row];
            let counts = &mut cell.pools.at(pool.unwrap_or(0))[usize::from(occurred)];
            *counts = [counts[0] + 1.0, counts[1] + weight, counts[2] + weight * weight];
            cell.predicted += weight * p;
            cell.surplus += weight * (p - chance);
        });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.grid.merge(&other.grid);
    }

    pub(super) fn has_rows(&self) -> bool {
        !self.grid.cells().is_empty()
    }

    /// Each cell's ends and events. Here probabilities count as weights, as in a redraw.
    pub(super) fn cells(&self, census: &Census) -> Vec<([f64; 2], Events)> {
        let of_cell = |cell: &Cell<Outcomes>| {
            let p = (cell.chance() - cell.sums.surplus / cell.weight()).clamp(0.0, 1.0);
            let mut gaps = Running::default();
            for rows in cell.sums.pools.iter().flat_map(|(pool, counts)| copies(pool, counts)) {
                let seat = Seat { weight: rows.weight, pool: (!census.is_plain()).then_some(rows.pool) };
                gaps.add_many(Term::event(rows.occurred, p), seat, rows.copies);
            }
            gaps.add_cubes(Running::cubes_of_event(p).map(|cube| cube * gaps.weight()));
            (cell.ends, Events { gaps, expected: cell.sums.predicted - cell.sums.surplus })
        };
        self.grid.cells().into_iter().map(of_cell).collect()
    }

    /// A few rows that each stand for many. Every method that honours a design takes them for all rows.
    pub(crate) fn compact(&self, census: &Census) -> Dataset<Bernoulli> {
        let mut rows: Vec<(f64, Copies)> = Vec::new();
        for cell in self.grid.cells() {
            let (p, mut all) = (cell.chance(), Counts::default());
            for (pool, counts) in cell.sums.pools.iter() {
                match census.is_clustered() {
                    true => rows.extend(copies(pool, counts).map(|rows| (p, rows))),
                    false => add(&mut all, counts),
                }
            }
            rows.extend(copies(0, &all).map(|rows| (p, rows)));
        }
        let design = Design::of_parts(
            Some(rows.iter().map(|row| row.1.weight).collect()),
            census.is_clustered().then(|| rows.iter().map(|row| row.1.pool.into()).collect()),
            Some(rows.iter().map(|row| row.1.copies).collect()),
        );
        let predictions = rows.iter().map(|row| Bernoulli::clamped(row.0)).collect();
        Dataset::unchecked(predictions, rows.iter().map(|row| row.1.occurred).collect()).under(&design)
    }
}
