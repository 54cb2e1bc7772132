//! The rows of a report, at any size.

use super::Sums;
use crate::base::error::Result;
use crate::design::Term;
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

    /// Unless the rows are independent and of equal weight: their design in words.
    pub(crate) fn design(self) -> Option<String> {
        let design = self.view.data.design();
        match self.sums.map(Sums::census) {
            Some(census) => (!census.is_plain()).then(|| census.in_words()),
            None => (!design.is_plain()).then(|| design.in_words()),
        }
    }

    /// The number of the scarcest independent units, and what they are.
    pub(crate) fn units(self) -> Result<(f64, &'static str)> {
        let units = match self.sums.map(Sums::census) {
            _ if self.design().is_none() => return Ok((self.rows() as f64, "rows")),
            Some(census) => census.units()?,
            None => self.view.data.design().units(self.rows())?,
        };
        Ok((units.count, units.name))
    }

    /// How many independent rows would give the mean of some value as precisely, as far as dependence goes.
    pub(crate) fn worth(self, value: &(dyn Fn(usize) -> f64 + Sync)) -> Result<f64> {
        let n = self.view.data.len();
        let inflation = self.view.data.design().sum(n, &|row| Term::value(value(row)))?.inflation();
        // In a sample each row has fewer neighbours.
        let all = self.rows() as f64;
        Ok(all / (1.0 + (inflation - 1.0) * all / n as f64))
    }

    /// For a diagram of the view's own rows.
    pub(crate) fn of_rows(self, figure: Figure) -> Figure {
        if self.sums.is_none() {
            return figure;
        }
        Figure { title: format!("{} (a sample of {} rows)", figure.title, self.view.data.len()), ..figure }
    }
}
