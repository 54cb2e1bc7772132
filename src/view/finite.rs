//! What a finite ensemble leaves behind when a lens turns it into class probabilities.
//!
//! Those are shares of members, which even a perfect ensemble's outcome does not follow. What holds
//! is that any of the members and the outcome is as likely to be the outcome.

use super::data::Data;
use crate::ability::{Classes, Rows};
use crate::base::random::weighted_index;
use crate::family::{Bernoulli, Categorical};
use crate::{Dataset, Design, Generator};

#[derive(Debug, Clone)]
pub(crate) struct Counts {
    /// For each row and class: the members in it, and the outcome.
    counts: Vec<f64>,
    outcomes: Vec<usize>,
    classes: usize,
    is_binary: bool,
    design: Design,
}

impl Counts {
    pub(super) fn new(ensembles: &dyn Rows, shares: &Classes<'_>) -> Self {
        let (n, classes) = (shares.len(), shares.count());
        let mut counts = Vec::with_capacity(n * classes);
        for row in 0..n {
            let members = ensembles.members(row).map_or(0, |members| members.len()) as f64;
            let count = |class: usize| (members * shares.probability(row, class)).round();
            counts.extend((0..classes).map(|class| count(class) + f64::from(shares.outcome(row) == class)));
        }
        let outcomes = (0..n).map(|row| shares.outcome(row)).collect();
        Self {
            counts,
            outcomes,
            classes,
            is_binary: matches!(shares, Classes::Binary(_)),
            design: shares.design().clone(),
        }
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.counts[row * self.classes..][..self.classes]
    }

    pub(crate) fn members(&self, row: usize) -> usize {
        self.row(row).iter().sum::<f64>() as usize - 1
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let counts = rows.iter().flat_map(|&row| self.row(row)).copied().collect();
        Self {
            counts,
            outcomes: rows.iter().map(|&row| self.outcomes[row]).collect(),
            design: self.design.select(rows),
            ..*self
        }
    }

    /// `removed` is 1 if the outcomes do not count as members.
    fn data<'a>(&self, outcomes: &[usize], removed: f64) -> Data<'a> {
        let share = |row: usize, total: f64, class: usize| {
            (self.row(row)[class] - if outcomes[row] == class { removed } else { 0.0 }) / total
        };
        let rows = (0..outcomes.len()).map(|row| (row, self.row(row).iter().sum::<f64>() - removed));
        if self.is_binary {
            let predictions = rows.map(|(row, total)| Bernoulli::clamped(share(row, total, 1)));
            return Dataset::unchecked(
                predictions.collect(),
                outcomes.iter().map(|&class| class == 1).collect(),
            )
            .under(&self.design)
            .into();
        }
        let prediction = |(row, total)| {
            Categorical::clamped((0..self.classes).map(|class| share(row, total, class)).collect())
        };
        Dataset::unchecked(rows.map(prediction).collect(), outcomes.to_vec().into())
            .under(&self.design)
            .into()
    }

    /// For one event: (k + ½)/(M + 1), where k of the M members foresee it.
    pub(super) fn smoothed(&self) -> Option<Dataset<Bernoulli>> {
        let chance = |row: usize| {
            let foreseen = self.row(row)[1] - f64::from(self.outcomes[row] == 1);
            Bernoulli::clamped((foreseen + 0.5) / (self.members(row) + 1) as f64)
        };
        let predictions = (self.classes == 2).then(|| (0..self.outcomes.len()).map(chance).collect())?;
        let events = self.outcomes.iter().map(|&class| class == 1).collect();
        Some(Dataset::unchecked(predictions, events).under(&self.design))
    }

    /// With each outcome as one more member.
    pub(super) fn pooled<'a>(&self) -> Data<'a> {
        self.data(&self.outcomes, 0.0)
    }

    /// With any of the members and the outcome playing the outcome.
    pub(super) fn exchanged<'a>(&self, rng: &mut Generator) -> Data<'a> {
        self.data(
            &self.counts.chunks(self.classes).map(|row| weighted_index(row, rng)).collect::<Vec<_>>(),
            1.0,
        )
    }
}
