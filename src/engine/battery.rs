//! A kind's probes on one basis, with their null.

use std::ops::Range;

use super::Reading;
use crate::ability::Rows;
use crate::{Generator, Result};

/// Data sets per pass.
pub(crate) const LANES: usize = 32;
/// Keeps 0/0 out of the score of a count that cannot vary.
const LEAST_VARIANCE: f64 = 1e-9;

/// The data sets of one pass, which share their predictions with the observed data.
#[derive(Clone, Copy)]
pub(crate) enum Lanes<'b> {
    Observed,
    /// This many, which the battery draws itself, in whatever form is fastest for it.
    Redrawn(usize),
    Given(&'b [&'b dyn Rows]),
}

impl Lanes<'_> {
    pub(crate) fn count(self) -> usize {
        match self {
            Self::Observed => 1,
            Self::Redrawn(count) => count,
            Self::Given(batch) => batch.len(),
        }
    }
}

pub(crate) trait Battery: Sync {
    /// A rough sketch of the outcomes, which neither units nor rounding change. It keys the null's random numbers.
    fn sketch(&self) -> Result<Vec<f64>>;

    /// The sums of each data set. `rows` are all rows, unless it [is additive](Self::is_additive).
    fn totals(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>>;

    /// One reading for each probe of the kind's table, in its order.
    fn read(&self, totals: &[f64]) -> Vec<Reading>;

    /// The most data sets per pass.
    fn lanes(&self) -> usize {
        LANES
    }

    /// Whether the totals add up over blocks of the rows and are few enough to keep many of, and no outcome was
    /// impossible.
    fn is_additive(&self) -> bool {
        false
    }

    /// Where the null is approximate: how many independent rows of equal weight the rows amount to.
    fn effective_rows(&self) -> Option<f64> {
        None
    }
}

/// A z-score of a count whose denominator grows with the excess, as in Bernstein's inequality, so that a rare
/// event that occurs once does not drown out the others.
pub(crate) fn tempered(excess: f64, variance: f64) -> f64 {
    excess / (variance + excess.abs() / 3.0 + LEAST_VARIANCE).sqrt()
}

/// Rounds a statistic of counts to six decimals, so that equal counts tie in whichever order they were added up.
pub(crate) fn tied(statistic: f64) -> f64 {
    (statistic * 1e6).round() / 1e6
}
