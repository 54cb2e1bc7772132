//! A report's proper scores of whole predictions, from the rows or summed over batches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Subject;
use super::sums::{Batch, Outcomes};
use crate::analysis::{Context, Scoring, View, estimators, jobs};
use crate::base::number::{counted, entries};
use crate::design::{Census, Running, Term};
use crate::estimator::{Estimate, Span};
use crate::{Error, ErrorKind, Result};

/// The square of a larger loss could overflow a sum.
pub(super) const LARGEST_LOSS: f64 = 1e125;

/// The scores that a report shows, by name.
pub(super) fn scorings(view: &View<'_>, context: &Context<'_>) -> Vec<(&'static str, Scoring)> {
    let known = |name: &'static str| Some((name, estimators::scoring(view, name, context).ok()??));
    ["brier", "crps", "energy"].into_iter().find_map(known).into_iter().chain(known("log-loss")).collect()
}

/// The scores, and the number of outcomes that had probability 0.
pub(super) fn scores(
    Subject { view, sums }: Subject<'_, '_>,
    context: &Context<'_>,
) -> Result<(Vec<Estimate>, usize)> {
    let mut scores = Vec::new();
    let mut impossible = 0;
    for (k, (name, scoring)) in scorings(view, context).into_iter().enumerate() {
        let summed = sums.and_then(|sums| Some((sums.scores.get(k)?, sums.census())));
        let score = match summed {
            Some((scored, census)) => scored.estimate(&scoring, census, view),
            None => jobs::score(view, name, context),
        };
        if name == "log-loss" {
            impossible = summed.map_or_else(|| scoring.infinite(&view.data), |(scored, _)| scored.infinite());
        }
        match score {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                context.warn(format!("the score {name} is left out: {error}"));
            }
            score => scores.push(score?.called(name, &scoring.words().0, "")),
        }
    }
    if !view.is_finite() {
        return Ok((scores, impossible));
    }
    for score in scores.iter_mut().filter(|score| score.value.is_infinite()) {
        let rows = counted(impossible, "row");
        score.note = Some(format!("in {rows} no member foresaw the outcome, as with any finite ensemble"));
    }
    Ok((scores, 0))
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
    pub(super) fn add(
        &mut self,
        name: &str,
        scoring: &Scoring,
        view: &View<'_>,
        batch: &Batch<'_>,
    ) -> Result<()> {
        let losses = match scoring.losses(&view.data) {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                self.refusal.get_or_insert(error.without_row().to_string());
                return Ok(());
            }
            losses => losses?,
        };
        for (row, &loss) in losses.iter().enumerate() {
            let class = match &batch.outcomes {
                Outcomes::Classes(classes) if name == "brier" => classes.outcome(row),
                _ => 0,
            };
            match loss.is_finite() {
                true => self
                    .losses
                    .entry(class)
                    .or_default()
                    .add(Term::value(loss.clamp(-LARGEST_LOSS, LARGEST_LOSS)), batch.seats[row]),
                false => self.add_infinite((1, batch.positions[row])),
            }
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

    fn estimate(&self, scoring: &Scoring, census: &Census, sample: &View<'_>) -> Result<Estimate> {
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
