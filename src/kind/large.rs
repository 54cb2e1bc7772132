//! When data are summed in one pass, and how threads share that.

use std::sync::{Mutex, PoisonError};

use super::batch::{Batch, Detail};
use super::labels;
use super::{Subject, Sums};
use crate::Result;
use crate::base::monitor::Progress;
use crate::base::parallel::{self, split};
use crate::context::Context;
use crate::engine::Settings;
use crate::hypothesis::TestResult;
use crate::view::View;

/// With more rows, redrawing takes over half a second, and finds no more than their sums do. With more numbers, a copy of them
/// takes over 128 MB.
const MOST_ROWS: usize = 50_000;
const MOST_NUMBERS: usize = 1 << 24;
/// The large-sample test's level was measured from about so many rows on.
pub(crate) const FEWEST_ROWS: usize = 1000;
/// A piece fits the processor's last cache, and keeps its thread busy for some milliseconds.
const PIECE_NUMBERS: usize = 1 << 21;
const PIECE_ROWS: usize = 1 << 15;

pub(crate) const LANES: usize = 8;

/// Whether redrawing so many predictions, of `width` numbers each, would be slow or would need much memory.
pub(crate) fn is_large(rows: usize, width: usize) -> bool {
    rows > MOST_ROWS || rows >= FEWEST_ROWS && rows.saturating_mul(width) > MOST_NUMBERS
}

/// Rows of this width that one thread takes at a time.
pub(crate) fn piece(width: usize) -> usize {
    (PIECE_NUMBERS / width.max(1)).clamp(1, PIECE_ROWS)
}

/// Adds a piece, which holds these of all rows, to a lane.
type AddRows<'f, 'a, T> = dyn Fn(&View<'a>, Vec<usize>, &mut Option<T>) -> Result<()> + Sync + 'f;

/// Totals that take the pieces in turn. Their number is fixed, so no rounding depends on the threads.
pub(crate) struct Lanes<T> {
    lanes: [Mutex<Option<T>>; LANES],
    next: usize,
}

impl<T: Send> Lanes<T> {
    pub(crate) fn new() -> Self {
        Self { lanes: Default::default(), next: 0 }
    }

    /// Lets `add` put each of `count` pieces into a lane. The error is that of the first piece that has one.
    pub(crate) fn add(
        &mut self,
        count: usize,
        add: &(dyn Fn(usize, &mut Option<T>) -> Result<()> + Sync),
    ) -> Result<()> {
        let mut progress = Progress::new(count);
        for round in split(0..count, LANES) {
            parallel::map(round.len(), f64::INFINITY, &|k| {
                let lane = &self.lanes[(self.next + k) % self.lanes.len()];
                add(round.start + k, &mut lane.lock().unwrap_or_else(PoisonError::into_inner))
            })?;
            self.next += round.len();
            progress.advance(round.len());
        }
        Ok(())
    }

    pub(crate) fn merged(self, merge: fn(&mut T, &T) -> Result<()>) -> Result<Option<T>> {
        let mut all = self
            .lanes
            .into_iter()
            .filter_map(|lane| lane.into_inner().unwrap_or_else(PoisonError::into_inner));
        all.next()
            .map(|first| all.try_fold(first, |mut sum, other| merge(&mut sum, &other).map(|()| sum)))
            .transpose()
    }
}

impl<'a> View<'a> {
    /// The numbers that its first prediction was given as.
    pub(crate) fn width(&self) -> usize {
        let rows = self.data.rows();
        rows.members(0).map_or_else(|| rows.prediction(0).len(), |members| members.len()).max(1)
    }

    /// A series has none of the independent units that sums need.
    pub(crate) fn can_be_summed(&self) -> bool {
        self.kind().can_be_summed() && !self.data.design().is_series()
    }

    /// Whether it is large, and is to be summed.
    pub(crate) fn is_summed(&self, context: &Context<'_>) -> bool {
        let is_large = is_large(self.data.len(), self.width());
        !context.options.method.redraw_all.get()
            && is_large
            && self.can_be_summed()
            && self.data.design().has_usual_scale()
            && context.options.bins.can_be_summed()
    }

    /// Sums the rows piece by piece. `add` takes one, with the numbers of its rows.
    pub(crate) fn in_pieces<T: Send>(
        &self,
        add: &AddRows<'_, 'a, T>,
        merge: fn(&mut T, &T) -> Result<()>,
    ) -> Result<T> {
        let n = self.data.len();
        let length = piece(self.width());
        let mut lanes = Lanes::new();
        lanes.add(n.div_ceil(length), &|k, lane| {
            let rows: Vec<usize> = (k * length..n.min((k + 1) * length)).collect();
            add(&self.select(&rows)?, rows, lane).map_err(|error| error.shifted(k * length))
        })?;
        lanes.merged(merge)?.ok_or_else(|| self.refuse("summing no rows"))
    }

    pub(crate) fn default_test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        Subject { view: self, sums: None }.test(self, settings, context)
    }

    /// The test of the rows' kind. Their number chooses only whether they are summed for it.
    fn own_test(&self, settings: Settings, context: &Context<'_>) -> Result<TestResult> {
        if !self.is_summed(context) {
            return self.kind().test(settings, context);
        }
        let bins = &context.options.bins;
        let unrounded = self.unrounded_at(&|row| row)?;
        let add = |view: &View<'a>, rows: Vec<usize>, lane: &mut Option<Sums>| {
            let batch = Batch::of_piece(view, &unrounded, (&rows, &|row| row), bins, Detail::Test)?;
            Sums::add_own(lane, &batch).map(drop)
        };
        let sums = self.in_pieces(&add, Sums::merge)?;
        unrounded.1.iter().for_each(|rounding| context.assume(rounding.to_string()));
        sums.test(&self.names, settings)
    }
}

impl Subject<'_, '_> {
    /// `all` has all rows, if they are at hand.
    pub(crate) fn test(
        self,
        all: &View<'_>,
        settings: Settings,
        context: &Context<'_>,
    ) -> Result<TestResult> {
        labels::beside(all, settings, context, |settings| match self.sums {
            Some(sums) => sums.test(&self.view.names, settings),
            None => self.view.own_test(settings, context),
        })
    }
}
