//! Proper scores that are summed over batches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::batch::Batch;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::number::entries;
use crate::context::Context;
use crate::design::{Census, Running, Term};
use crate::estimator::{Estimate, Span};
use crate::method::{Scoring, estimators};
use crate::view::View;
/// The square of a larger loss could overflow a sum.
pub(super) const LARGEST_LOSS: f64 = 1e125;

/// The scores that a report shows, by name.
pub(super) fn scorings(view: &View<'_>, context: &Context<'_>) -> Vec<(&'static str, Scoring)> {
    let known = |name: &'static str| Some((name, estimators::scoring(view, name, context).ok()??));
    ["brier", "crps", "energy"].into_iter().find_map(known).into_iter().chain(known("log-loss")).collect()
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Scored {
    /// The finite losses. Those of the Brier score are kept by the outcome's class, which the skill needs.
    #[serde(with = "entries")]
    losses: BTreeMap<usize, Running>,
    /// The number of infinite ones, and the position of the first.
    infinite: Option<(usize, usize)>,
    /// Why the score has no value.
    refusal: Option<String>,
}

impl Scored {
    pub(super) fn add(&mut self, name: &str, scoring: &Scoring, batch: &Batch<'_, '_>) -> Result<()> {
        let view = &batch.view;
        let losses = match scoring.losses(&view.data) {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                self.refusal.get_or_insert(error.without_row().to_string());
                return Ok(());
            }
            losses => losses?,
        };
        let classes = view.data.as_classes().filter(|_| name == "brier");
        let is_plain = view.data.design().is_plain();
        let mut plain = vec![[0.0; 3]; classes.as_ref().map_or(1, |classes| classes.count())];
        for (row, &loss) in losses.iter().enumerate() {
            let class = classes.as_ref().map_or(0, |classes| classes.outcome(row));
            let kept = loss.clamp(-LARGEST_LOSS, LARGEST_LOSS);
            if !loss.is_finite() {
                self.add_infinite((1, batch.positions[row]));
            } else if is_plain {
                let [rows, total, squares] = plain[class];
                plain[class] = [rows + 1.0, total + kept, squares + kept * kept];
            } else {
                self.losses.entry(class).or_default().add(Term::value(kept), batch.seats[row]);
            }
        }
        for (class, sums) in plain.into_iter().enumerate().filter(|(_, sums)| sums[0] > 0.0) {
            self.losses.entry(class).or_default().merge(&Running::of_values(sums));
        }
        Ok(())
    }

    fn add_infinite(&mut self, (count, first): (usize, usize)) {
        self.infinite =
            Some(self.infinite.map_or((count, first), |ours| (ours.0 + count, ours.1.min(first))));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.losses.iter().for_each(|(&class, theirs)| self.losses.entry(class).or_default().merge(theirs));
        other.infinite.into_iter().for_each(|theirs| self.add_infinite(theirs));
        self.refusal = self.refusal.take().or_else(|| other.refusal.clone());
    }

    pub(super) fn mean(&self) -> f64 {
        Running::of_all(self.losses.values()).mean()
    }

    pub(super) fn infinite(&self) -> usize {
        self.infinite.map_or(0, |(count, _)| count)
    }

    pub(super) fn estimate(&self, scoring: &Scoring, census: &Census, sample: &View<'_>) -> Result<Estimate> {
        if let Some(refusal) = &self.refusal {
            return Err(Error::degenerate(refusal));
        }
        let (name, cause) = scoring.words();
        let all = Running::of_all(self.losses.values());
        let estimate = Estimate::new(name, all.mean(), census.rows());
        Ok(match self.infinite {
            Some((count, first)) => estimate.infinite(count, first, &cause),
            None => scoring.bounded(estimate.with_error(&all.sum(census.is_clustered())), &sample.data),
        })
    }

    /// For the Brier score. Its `factor` is ½ for one event, and 1 if it is summed over the classes.
    pub(super) fn skill(&self, factor: f64, census: &Census) -> Result<Estimate> {
        if self.losses.len() < 2 {
            return Err(Error::degenerate("the skill needs outcomes that differ, but all are equal"));
        }
        let all = Running::of_all(self.losses.values());
        let rate = |class: &Running| class.weight() / all.weight();
        let squares: f64 = self.losses.values().map(|class| rate(class).powi(2)).sum();
        let usual = factor * (1.0 - squares);
        let mut moves = Running::default();
        for class in self.losses.values() {
            let reference = factor * (1.0 - 2.0 * rate(class) + squares);
            moves.merge_times(&class.clone().shifted(-all.mean() / usual * reference), -1.0 / usual);
        }
        let estimate =
            Estimate::new("Brier skill against the base rate", 1.0 - all.mean() / usual, census.rows());
        let estimate = estimate.with_error(&moves.sum(census.is_clustered())).keyed("skill");
        let bounds = estimate.bounds.map(|span| Span { high: span.high.min(1.0), ..span });
        Ok(Estimate { bounds, ..estimate })
    }
}
