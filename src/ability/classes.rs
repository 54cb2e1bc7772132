//! Any classifier as one of two types.

use crate::family::{Bernoulli, Categorical, Classifier};
use crate::lens::against_the_rest;
use crate::{Dataset, Design, Result};

/// A binary prediction counts as one number, and any other as a list.
#[derive(Clone)]
pub(crate) enum Classes<'a> {
    Binary(Dataset<Bernoulli>),
    Listed(Dataset<Categorical<'a>>),
}

/// Evaluates an expression for either form of [`Classes`].
macro_rules! on_classes {
    ($classes:expr, $data:ident => $body:expr) => {
        match $classes {
            $crate::ability::Classes::Binary($data) => $body,
            $crate::ability::Classes::Listed($data) => $body,
        }
    };
}

pub(crate) use on_classes;

impl Classes<'_> {
    pub(super) fn new<'a>(
        rows: impl Iterator<Item = std::borrow::Cow<'a, [f64]>>,
        outcomes: impl Iterator<Item = usize>,
        design: &Design,
    ) -> Result<Classes<'a>> {
        let mut rows = rows.peekable();
        Ok(if rows.peek().is_some_and(|row| row.len() == 1) {
            Classes::Binary(
                Dataset::from_results(rows.map(|row| Bernoulli::new(row[0])), outcomes.map(|y| y == 1))?
                    .under(design),
            )
        } else {
            Classes::Listed(Dataset::from_results(rows.map(Categorical::new), outcomes)?.under(design))
        })
    }

    pub(super) fn of<D: Classifier>(data: &Dataset<D>) -> Result<Classes<'_>> {
        Self::new(
            data.predictions().iter().map(|p| p.probabilities().into()),
            data.targets().iter().map(D::class),
            data.design(),
        )
    }

    pub(crate) fn len(&self) -> usize {
        on_classes!(self, data => data.len())
    }

    pub(crate) fn design(&self) -> &Design {
        on_classes!(self, data => data.design())
    }

    pub(crate) fn count(&self) -> usize {
        on_classes!(self, data => data.predictions()[0].classes())
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        on_classes!(self, data => data.predictions()[row].probabilities())
    }

    pub(crate) fn probability(&self, row: usize, class: usize) -> f64 {
        on_classes!(self, data => data.predictions()[row].probability(class))
    }

    pub(crate) fn log_probability(&self, row: usize, class: usize) -> f64 {
        on_classes!(self, data => data.predictions()[row].log_probability(class))
    }

    /// Whether the outcome had probability 0, and not just one that underflows.
    pub(crate) fn is_impossible(&self, row: usize) -> bool {
        let outcome = self.outcome(row);
        self.probability(row, outcome) == 0.0 && self.log_probability(row, outcome) == f64::NEG_INFINITY
    }

    /// Of class 1.
    pub(crate) fn log_odds(&self, row: usize) -> f64 {
        on_classes!(self, data => against_the_rest(&data.predictions()[row], 1).map_or(f64::NAN, |event| event.log_odds()))
    }

    pub(crate) fn top_class(&self, row: usize) -> usize {
        on_classes!(self, data => data.predictions()[row].top_class())
    }

    pub(crate) fn outcome(&self, row: usize) -> usize {
        match self {
            Self::Binary(data) => data.targets()[row].into(),
            Self::Listed(data) => data.targets()[row],
        }
    }
}
