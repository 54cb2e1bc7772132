//! Some of the rows, and what a kind must do to have them summed in one pass.

use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use super::Describe;
use crate::ability::{Position, Rounding};
use crate::design::{Census, Running, Seat, Term};
use crate::engine::Battery;
use crate::engine::grid::Quick;
use crate::options::BinOptions;
use crate::view::View;
use crate::{Error, Result};

/// What is summed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only what the test needs.
    Test,
    /// All that a report needs, but in wider cells, since there may be hundreds of such sums.
    Subgroup,
    Report,
}

pub(crate) struct Batch<'b, 'a> {
    pub(super) view: View<'a>,
    /// The same, as the test takes it; and the rounding that this allows for.
    pub(super) judged: View<'a>,
    pub(super) rounding: Option<Rounding>,
    pub(super) seats: Vec<Seat>,
    /// Each row's place among those of all batches.
    pub(super) positions: Vec<usize>,
    /// Errors on these will be exact.
    pub(super) bins: &'b BinOptions,
    pub(super) detail: Detail,
}

impl<'b, 'a> Batch<'b, 'a> {
    pub(crate) fn new(
        view: &View<'a>,
        positions: Vec<usize>,
        bins: &'b BinOptions,
        detail: Detail,
    ) -> Result<Self> {
        let unrounded = view.unrounded_at(&|row| positions[row])?;
        Ok(Self::judged_as(view, unrounded, positions, bins, detail))
    }

    /// A piece of a view that is at hand whole, and has been `unrounded` so. It has these `rows` there.
    pub(crate) fn of_piece(
        view: &View<'a>,
        (unrounded, rounding): &(View<'a>, Option<Rounding>),
        (rows, position): (&[usize], Position<'_>),
        bins: &'b BinOptions,
        detail: Detail,
    ) -> Result<Self> {
        let judged = if rounding.is_some() { unrounded.select(rows)? } else { view.clone() };
        Ok(Self::judged_as(
            view,
            (judged, *rounding),
            rows.iter().map(|&row| position(row)).collect(),
            bins,
            detail,
        ))
    }

    fn judged_as(
        view: &View<'a>,
        (judged, rounding): (View<'a>, Option<Rounding>),
        positions: Vec<usize>,
        bins: &'b BinOptions,
        detail: Detail,
    ) -> Self {
        let design = view.data.design();
        let seats = positions.iter().enumerate().map(|(row, &position)| design.seat(row, position)).collect();
        Self { view: view.clone(), judged, rounding, seats, positions, bins, detail }
    }

    /// The rows of one subgroup. All rows show better than these whether they were rounded.
    pub(crate) fn subgroup(&self, rows: &[usize]) -> Result<Self> {
        let view = self.view.select(rows)?;
        Ok(Self {
            judged: if self.rounding.is_some() { self.judged.select(rows)? } else { view.clone() },
            view,
            seats: rows.iter().map(|&row| self.seats[row]).collect(),
            positions: rows.iter().map(|&row| self.positions[row]).collect(),
            detail: Detail::Subgroup,
            ..*self
        })
    }

    /// Gathers the rows that have one `key` and one pool, whose terms are alike, so that each term is added once for all of
    /// them. `seat` gives a row's.
    pub(super) fn alike(
        keys: impl Iterator<Item = (usize, usize)>,
        seat: impl Fn(usize) -> Seat,
    ) -> Vec<Alike> {
        let mut places = HashMap::<_, usize, BuildHasherDefault<Quick>>::default();
        let mut all = Vec::new();
        for (row, key) in keys {
            let Seat { weight, pool } = seat(row);
            let place = *places.entry([key, pool.map_or(usize::MAX, usize::from)]).or_insert_with(|| {
                all.push(Alike { row, seat: Seat { weight: 0.0, pool }, count: 0.0, squares: 0.0 });
                all.len() - 1
            });
            all[place].seat.weight += weight;
            all[place].count += 1.0;
            all[place].squares += weight * weight;
        }
        all
    }
}

pub(super) struct Alike {
    /// The first of them.
    pub(super) row: usize,
    /// With the weight of all.
    seat: Seat,
    count: f64,
    /// Of their weights.
    squares: f64,
}

impl Alike {
    pub(super) fn add_to(&self, sum: &mut Running, term: Term) {
        // The square of a vanishing weight can underflow.
        let effective = (self.seat.weight / self.squares * self.seat.weight).max(1.0).min(self.count);
        sum.add_many(term, self.seat, [self.count, effective]);
    }
}

pub(super) fn unlike() -> Error {
    Error::input("all batches must hold predictions of one kind")
}

/// A kind's sums. The `census` counts the same rows.
pub(super) trait Summable: Sized {
    /// Without rows yet, if the batch is of this kind.
    fn empty(batch: &Batch<'_, '_>, census: &Census) -> Option<Self>;

    fn add_batch(&mut self, batch: &Batch<'_, '_>, census: &Census) -> Result<()>;

    fn add_sums(&mut self, other: &Self) -> Result<()>;

    /// Whether stored sums have all their parts.
    fn is_complete(&self, census: &Census) -> bool;

    fn test<'a>(
        &'a self,
        census: &'a Census,
        class_names: &'a [String],
    ) -> Result<(Box<dyn Battery>, Describe<'a>)>;
}
