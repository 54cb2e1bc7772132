//! Relative skill (Cramer et al. 2022): the geometric mean of a model's ratios to all models, each on their common tasks.

use super::entrant::if_enough;
use crate::base::parallel;
use crate::estimator::Span;
use crate::numeric::simd::dot;
use crate::repair::Difference;
use crate::{Design, Result};

/// A model without any loss counts as so many times better, which keeps the others' ratios finite.
const LEAST_RATIO: f64 = 1e-12;
/// The exponential of more is not finite.
const LARGEST_LOG: f64 = 700.0;

/// One model's side of the table of tasks. Both are 0 where it has no answer.
pub(super) struct Answers {
    pub(super) weights: Vec<f64>,
    /// Times the weights.
    pub(super) losses: Vec<f64>,
    pub(super) answered: Vec<f64>,
}

pub(super) struct Skills<'s> {
    models: Vec<&'s Answers>,
    /// For each pair: the first's total loss on their common tasks, and the weight and the number of those.
    totals: Vec<Vec<[f64; 3]>>,
    /// Ratios of losses need one sign. Otherwise their differences stand for the logarithms of the ratios.
    has_ratios: bool,
}

impl<'s> Skills<'s> {
    /// All losses must be finite.
    pub(super) fn new(models: Vec<&'s Answers>, has_ratios: bool) -> Result<Self> {
        let cost = models.iter().map(|own| (models.len() * own.losses.len()) as f64).sum();
        let totals = parallel::map(models.len(), cost, &|a| {
            let own = models[a];
            Ok(models
                .iter()
                .map(|other| [&own.losses, &own.weights, &own.answered].map(|all| dot(all, &other.answered)))
                .collect())
        })?;
        Ok(Self { models, totals, has_ratios })
    }

    /// Those that share a task with it, itself included.
    pub(super) fn rivals(&self, a: usize) -> impl Iterator<Item = usize> {
        (0..self.models.len()).filter(move |&b| self.totals[a][b][1] > 0.0)
    }

    /// The fewest tasks that it shares with any of those.
    pub(super) fn least_shared(&self, a: usize) -> f64 {
        self.rivals(a).map(|b| self.totals[a][b][2]).fold(f64::INFINITY, f64::min)
    }

    /// Those that no chain of common tasks links with the first.
    pub(super) fn unlinked(&self) -> Vec<usize> {
        let mut rest: Vec<usize> = (1..self.models.len()).collect();
        let mut open = vec![0];
        while let Some(a) = open.pop() {
            open.extend(rest.extract_if(.., |b| self.totals[a][*b][2] > 0.0));
        }
        rest
    }

    /// By how much the first's mean loss is higher on their common tasks.
    pub(super) fn gap(&self, a: usize, b: usize) -> f64 {
        (self.totals[a][b][0] - self.totals[b][a][0]) / self.totals[a][b][1]
    }

    /// Both totals of a pair.
    fn floored(&self, a: usize, b: usize) -> [f64; 2] {
        let both = [self.totals[a][b][0], self.totals[b][a][0]];
        both.map(|total| total.max(LEAST_RATIO * (both[0] + both[1])).max(f64::MIN_POSITIVE))
    }

    fn log(&self, a: usize) -> f64 {
        let of_pair = |b: usize| {
            let [ours, theirs] = self.floored(a, b);
            if self.has_ratios { (ours / theirs).ln() } else { self.gap(a, b) }
        };
        self.rivals(a).map(of_pair).sum::<f64>() / self.rivals(a).count() as f64
    }

    /// What each task adds to the error of that logarithm, to first order.
    fn influence(&self, a: usize) -> Vec<f64> {
        let own = self.models[a];
        let share = 1.0 / self.rivals(a).count() as f64;
        let mut all = vec![0.0; own.losses.len()];
        for b in self.rivals(a).filter(|&b| b != a) {
            let other = self.models[b];
            let totals = if self.has_ratios { self.floored(a, b) } else { [self.totals[a][b][1]; 2] };
            let [ours, theirs] = totals.map(|total| share / total);
            let centre = if self.has_ratios { 0.0 } else { ours * self.gap(a, b) };
            let sides = own
                .losses
                .iter()
                .zip(&own.weights)
                .zip(&own.answered)
                .zip(other.losses.iter().zip(&other.answered));
            for (sum, (((loss, weight), answered), (its_loss, it_answered))) in all.iter_mut().zip(sides) {
                *sum += (ours * loss - centre * weight) * it_answered - theirs * its_loss * answered;
            }
        }
        all
    }

    /// Each model's skill over that of the `baseline`, with its 95% interval if the tasks allow one.
    pub(super) fn all(&self, baseline: Option<usize>, design: &Design) -> Result<Vec<(f64, Option<Span>)>> {
        let n = self.models.first().map_or(0, |own| own.losses.len());
        let zeros = vec![0.0; n];
        let (base, of_base) = baseline.map_or((0.0, zeros.clone()), |b| (self.log(b), self.influence(b)));
        let exp = |log: f64| log.clamp(-LARGEST_LOG, LARGEST_LOG).exp();
        parallel::map(self.models.len(), (self.models.len().pow(2) * n) as f64, &|a| {
            let log = self.log(a) - base;
            let influence = self.influence(a);
            let term = |task: usize| (influence[task] - of_base[task]) * n as f64 / design.weight(task);
            let error = if_enough(Difference::new(&(0..n).map(term).collect::<Vec<_>>(), &zeros, design))?;
            let reach = error.map(|error| error.interval.high - error.difference);
            let reach = reach.filter(|&reach| reach > 0.0 && baseline != Some(a));
            Ok((exp(log), reach.map(|reach| Span { low: exp(log - reach), high: exp(log + reach) })))
        })
    }
}
