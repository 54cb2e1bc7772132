//! Whether numeric labels count from 0 or from 1, where they fit both ways.

use serde::{Deserialize, Serialize};

use crate::base::flag::flag;
use crate::{Error, Result};

/// The most that one row adds to the log likelihood ratio, so that a probability of 0 decides nothing alone.
const MOST: f64 = 5.0;
/// Standard errors by which a reading must lead.
const CLEAR: f64 = 3.0;
/// The likelihood ratio that it must reach too. By Markov's inequality, calibrated predictions favour the wrong
/// reading by so much about once in as many files, at worst.
const ODDS: f64 = 1000.0;

/// What the predictions say of labels that fit both ways. It adds up over batches.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Doubt {
    /// The first label of the reading that the rules try first.
    pub(crate) tried: usize,
    /// The log likelihood ratio of counting from 0 to counting from 1, and the sum of its terms' squares.
    lead: f64,
    squares: f64,
}

impl Doubt {
    /// From each row's logarithms of the chance of its label, if that counts from 0 and if it counts from 1.
    pub(crate) fn new(tried: usize, rows: impl Iterator<Item = [f64; 2]>) -> Self {
        let terms = rows.map(|[zero, one]| (zero - one).clamp(-MOST, MOST)).filter(|term| !term.is_nan());
        terms.fold(Self { tried, lead: 0.0, squares: 0.0 }, |sum, term| {
            sum.and(Self { tried, lead: term, squares: term * term })
        })
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self { lead: self.lead + other.lead, squares: self.squares + other.squares, ..self }
    }

    /// The first label that the predictions clearly favour.
    pub(crate) fn favoured(self) -> Option<usize> {
        (self.lead.abs() > ODDS.ln().max(CLEAR * self.squares.sqrt())).then_some(usize::from(self.lead < 0.0))
    }

    /// For a file: the other first label if that is to be taken, or nothing if the one that was tried stands.
    ///
    /// Counting from 1 is tried only where the columns' names do so too. They agree with labels that lack a 0,
    /// so only the predictions can overrule them.
    pub(crate) fn overruled(self) -> Result<Option<usize>> {
        match self.favoured() {
            None if self.tried == 0 => Err(refusal("the predictions favour neither")),
            favoured => Ok(favoured.filter(|&first| first != self.tried)),
        }
    }

    /// Fails unless the reading that was tried stands.
    pub(crate) fn check(self) -> Result<()> {
        self.overruled()?.map_or(Ok(()), |first| Err(refusal(&format!("the predictions favour {first}"))))
    }
}

fn refusal(evidence: &str) -> Error {
    let [zero, one] = [0, 1].map(|first| flag("first-label").set(first));
    Error::input(format!("the labels fit whether they count from 0 or from 1, and {evidence}"))
        .with_hint(format!("give {zero} or {one}"))
}

/// The warning that the predictions chose the first label.
pub(crate) fn chosen(first: usize) -> String {
    format!(
        "the labels fit whether they count from 0 or from 1, and the predictions clearly favour {first}; \
         if they count from {other}, give {}",
        flag("first-label").set(1 - first),
        other = 1 - first
    )
}
