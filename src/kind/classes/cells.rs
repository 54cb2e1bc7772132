//! The residuals and the measures of summed class probabilities.

use nalgebra::DMatrix;

use super::faults::{Frequencies, RARE};
use super::probes::{self, CLASSES, FEW, LOG_LOSS, MAIN, Residual};
use super::risks::Risks;
use super::slope::slope;
use super::sums::ClassSums;
use crate::Result;
use crate::ability::Classes;
use crate::design::{Census, Running};
use crate::engine::cells::{self, Block, Summed, weighed};
use crate::engine::grid::Merge;
use crate::engine::normal::{IMPOSSIBLE, Source};
use crate::engine::stretch::{Cell, Scan};
use crate::engine::{NO_CHANCE, Probe};
use crate::finding::evidence::{Evidence, Measure, Sums, Term};
use crate::finding::ranges::{Axis, Ruler};
use crate::kind::events::Events;
use crate::numeric::logistic::logit;

#[derive(Clone, Copy)]
pub(super) struct Counted<'s> {
    sums: &'s ClassSums,
    census: &'s Census,
}

fn gaps(cells: Vec<([f64; 2], Events)>) -> Vec<Cell> {
    cells.into_iter().map(|(ends, events)| (ends, events.gaps)).collect()
}

/// As two cells on an axis that is 1 in this group, and 0 in all others.
fn one_against_others(mut groups: Vec<&Events>, group: usize) -> Option<Vec<([f64; 2], Events)>> {
    let own = (group < groups.len()).then(|| groups.remove(group))?;
    Some(vec![([0.0; 2], Events::of_all(groups)), ([1.0; 2], own.clone())])
}

impl<'s> Counted<'s> {
    pub(super) fn new(sums: &'s ClassSums, census: &'s Census) -> Self {
        Self { sums, census }
    }

    pub(super) fn sources(&self, probe: &Probe<Residual>) -> Vec<Source> {
        let count = self.sums.count;
        let watched = Vec::from_iter(0..count.min(self.sums.table.len()));
        probes::sources(probe.residual, probe.place, count, &watched)
    }

    fn along(self, channel: usize) -> Vec<([f64; 2], Events)> {
        let risks = match channel {
            MAIN if self.sums.count == 2 => self.sums.of_class(1),
            MAIN => self.sums.confidence(),
            _ => self.sums.of_class(channel - CLASSES),
        };
        risks.map_or(Vec::new(), |risks| risks.cells(self.census))
    }

    /// This class in the rows of each likeliest class, or in all rows at once.
    fn column(self, class: usize) -> impl Iterator<Item = &'s Events> {
        self.sums.table.iter().skip(class).step_by(self.sums.count)
    }

    fn total(self, risks: &Risks) -> Events {
        Events::of_all(risks.cells(self.census).iter().map(|cell| &cell.1))
    }

    /// The event and the log loss, which less its expectation is −logit p·(y − p).
    fn of_two(self) -> Block {
        let all = self.along(MAIN);
        let odds = |(_, events): &([f64; 2], Events)| {
            -logit((events.expected / events.gaps.weight()).clamp(NO_CHANCE, 1.0 - NO_CHANCE))
        };
        let features = [vec![1.0; all.len()], all.iter().map(odds).collect()];
        let cells = gaps(all);
        let covariance = |j: usize, k: usize| {
            (0..cells.len()).map(|c| features[j][c] * features[k][c] * cells[c].1.variance()).sum()
        };
        let sums = features.iter().map(|features| weighed(&cells, features)).collect();
        Block::Linked(sums, DMatrix::from_fn(2, 2, covariance))
    }

    fn of_classes(self) -> Block {
        let ClassSums { count, ref table, ref products, .. } = *self.sums;
        if count > FEW {
            let overlapping = |(class, each): (usize, &Events)| (each.gaps.clone(), self.sums.overlap(class));
            return Block::Overlapping(table.iter().enumerate().map(overlapping).collect());
        }
        let sums = (0..count).map(|class| Events::of_all(self.column(class)).gaps).collect();
        Block::Linked(
            sums,
            DMatrix::from_fn(count, count, |j, k| -products.get(j * count + k).unwrap_or(&0.0)),
        )
    }
}

impl Summed for Counted<'_> {
    fn overall(&self) -> Vec<Block> {
        if self.sums.count == 2 {
            return vec![self.of_two()];
        }
        let hits = gaps(self.along(MAIN));
        let misses_and_loss = vec![weighed(&hits, &vec![-1.0; hits.len()]), self.sums.log_loss.gaps.clone()];
        vec![Block::Linked(misses_and_loss, DMatrix::repeat(2, 2, -self.sums.covariance)), self.of_classes()]
    }

    fn cells(&self, channel: usize, _: usize) -> Vec<Cell> {
        gaps(self.along(channel))
    }

    fn impossible(&self) -> Option<(usize, f64)> {
        (self.sums.impossible.gaps.rows() > 0).then_some((LOG_LOSS, IMPOSSIBLE))
    }

    fn groups(&self, channel: usize) -> Vec<Running> {
        let gaps = |events: &Events| events.gaps.clone();
        match channel {
            MAIN => self.sums.tops.iter().map(gaps).collect(),
            _ => self.column(channel - CLASSES).map(gaps).collect(),
        }
    }
}

impl Frequencies for Counted<'_> {
    fn classes(&self) -> usize {
        self.sums.count
    }

    fn sums(&self, measure: Measure) -> Option<Sums> {
        let Self { sums, census, .. } = *self;
        Some(match measure {
            Measure::Class(class) if sums.count == 2 => self.total(sums.of_class(class)?).sums(census),
            Measure::Class(class) => Events::of_all(self.column(class)).sums(census),
            Measure::Rare(limit) => sums.rare[RARE.iter().position(|&known| known == limit)?].sums(census),
            Measure::LogLoss => (sums.impossible.gaps.rows() == 0).then(|| sums.log_loss.sums(census))?,
            Measure::Impossible => {
                let (all, found) =
                    (self.total(sums.confidence().or(sums.of_class(1))?).gaps, &sums.impossible.gaps);
                let total = Term { weight: all.weight(), observed: found.weight(), ..Term::default() };
                Sums::of_gaps(total, found.weight(), found.rows() as f64, &all, census.is_clustered())
            }
            _ => self.total(sums.confidence()?).sums(census),
        })
    }

    fn ruler(&self, measure: Measure, axis: Axis) -> Option<Ruler<'_>> {
        let cells = match (measure, axis) {
            (_, Axis::Probability(class)) => self.sums.of_class(class)?.cells(self.census),
            (Measure::Likeliest, Axis::Likeliest(top)) => {
                one_against_others(self.sums.tops.iter().collect(), top)?
            }
            (Measure::Class(class), Axis::Likeliest(top)) if self.sums.count <= FEW => {
                one_against_others(self.column(class).collect(), top)?
            }
            (_, Axis::Likeliest(_)) => return None,
            _ => self.sums.confidence()?.cells(self.census),
        };
        Some(Events::ruler(axis, cells, self.census))
    }

    fn scan(&self, sources: &[Source]) -> Result<Scan> {
        cells::scan(self, self.census, sources)
    }

    fn by_likeliest(&self, class: usize) -> Vec<Term> {
        let all = Events::of_all(self.column(class)).gaps;
        self.column(class).map(|events| events.total().times(all.rows() as f64 / all.weight())).collect()
    }

    fn slope(&self) -> Result<Option<(Evidence, f64)>> {
        self.sums.of_class(1).map_or(Ok(None), |risks| slope(&Classes::Binary(risks.compact(self.census))))
    }
}
