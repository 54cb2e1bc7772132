//! The rows of a report, at any size.

use super::Sums;
use crate::base::error::Result;
use crate::diagram::figure::Figure;
use crate::view::View;

/// The rows of a report: all of them in the view, or else a sample there beside the sums of all.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub(crate) view: &'s View<'a>,
    pub(crate) sums: Option<&'s Sums>,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub(crate) fn rows(self) -> usize {
        self.sums.map_or(self.view.data.len(), Sums::rows)
    }

    /// Unless the rows are independent and of equal weight: their design in words, and its independent units.
    pub(crate) fn design(self) -> Result<Option<(String, f64)>> {
        let design = self.view.data.design();
        Ok(match self.sums.map(Sums::census) {
            Some(census) if !census.is_plain() => Some((census.in_words(), census.units()?.count)),
            None if !design.is_plain() => Some((design.in_words(), design.units(self.rows())?.count)),
            _ => None,
        })
    }

    /// For a diagram of the view's own rows.
    pub(crate) fn of_rows(self, figure: Figure) -> Figure {
        if self.sums.is_none() {
            return figure;
        }
        Figure { title: format!("{} (a sample of {} rows)", figure.title, self.view.data.len()), ..figure }
    }
}
