//! Some of the rows, and what a kind must do to have them summed in one pass.

use super::Describe;
use crate::ability::Rounding;
use crate::design::{Census, Seat};
use crate::engine::Battery;
use crate::options::BinOptions;
use crate::view::View;
use crate::{Error, Result};

pub(super) struct Batch<'b, 'a> {
    pub(super) view: &'b View<'a>,
    /// The same, as the test takes it; and the rounding that this allows for.
    pub(super) judged: View<'a>,
    pub(super) rounding: Option<Rounding>,
    pub(super) seats: Vec<Seat>,
    /// Each row's place among those of all batches.
    pub(super) positions: Vec<usize>,
    /// Errors on these will be exact.
    pub(super) bins: &'b BinOptions,
    /// Otherwise only what the test needs is summed.
    pub(super) is_for_report: bool,
}

impl<'b, 'a> Batch<'b, 'a> {
    pub(super) fn new(
        view: &'b View<'a>,
        positions: Vec<usize>,
        bins: &'b BinOptions,
        is_for_report: bool,
    ) -> Result<Self> {
        let (judged, rounding) = view.unrounded_at(&|row| positions[row])?;
        let design = view.data.design();
        let seats = positions.iter().enumerate().map(|(row, &position)| design.seat(row, position)).collect();
        Ok(Self { view, judged, rounding, seats, positions, bins, is_for_report })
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
