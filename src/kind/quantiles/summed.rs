//! Quantile forecasts in one pass.

use std::collections::BTreeMap;

use super::super::Describe;
use super::super::batch::{Batch, Detail, Summable, unlike};
use super::super::scored::Scored;
use super::cells::Sliced;
use super::probes::Placed;
use super::shares::Share;
use super::sums::{MOST_LEVELS, QuantileSums, SLICES, Slice};
use super::{faults, judged};
use crate::Result;
use crate::design::{Census, Running};
use crate::engine::grid::Grid;
use crate::engine::{self, Alarms, Battery};
use crate::numeric::simd;

impl Summable for QuantileSums {
    fn empty(batch: &Batch<'_, '_>, _: &Census) -> Option<Self> {
        let levels = judged::shared_levels(batch.view.data.rows().quantiles()?.predictions());
        let count = levels.len();
        Some(Self {
            levels,
            axes: [Grid::new(SLICES), Grid::new(SLICES)],
            others: vec![Running::default(); 2 * count],
            gaps: vec![Running::default(); count],
            cells: [vec![[0.0; 2]; count + 1], vec![[0.0; 2]; count + 1]],
            has_equals: false,
            score: Scored::default(),
            parts: BTreeMap::new(),
        })
    }

    fn add_batch(&mut self, batch: &Batch<'_, '_>, _: &Census) -> Result<()> {
        let given = batch.view.data.rows().quantiles().ok_or_else(unlike)?;
        let narrowed = judged::narrowed(given);
        let data = narrowed.as_ref().unwrap_or(given);
        if *data.predictions()[0].levels != self.levels[..] {
            return Err(unlike());
        }
        let unrounded = match &narrowed {
            Some(data) => {
                &batch.view.holding(data.clone().into()).unrounded_at(&|row| batch.positions[row])?.0
            }
            None => &batch.judged,
        };
        let judged = unrounded.data.rows().quantiles().ok_or_else(unlike)?;
        let placed = Placed::new(judged)?;
        self.add_tested(&placed, batch);
        if batch.detail == Detail::Test {
            return Ok(());
        }
        for (row, (p, &y)) in data.iter().enumerate() {
            for (cells, own) in self.cells.iter_mut().zip([p.cells(y), placed.cells[row]]) {
                (0..2).for_each(|end| cells[own[end]][end] += batch.seats[row].weight);
            }
        }
        self.add_score(given, batch)
    }

    fn add_sums(&mut self, other: &Self) -> Result<()> {
        if self.levels != other.levels {
            return Err(unlike());
        }
        self.axes.iter_mut().zip(&other.axes).for_each(|(ours, theirs)| ours.merge(theirs));
        let sums = self.others.iter_mut().zip(&other.others).chain(self.gaps.iter_mut().zip(&other.gaps));
        sums.for_each(|(ours, theirs)| ours.merge(theirs));
        for (ours, theirs) in self.cells.iter_mut().zip(&other.cells) {
            simd::add_scaled(ours.as_flattened_mut(), 1.0, theirs.as_flattened());
        }
        self.has_equals |= other.has_equals;
        self.score.merge(&other.score);
        other.parts.iter().for_each(|(part, sum)| *self.parts.entry(part.clone()).or_default() += sum);
        Ok(())
    }

    fn is_complete(&self, _: &Census) -> bool {
        let count = self.levels.len();
        let is_filled = |grid: &Grid<Slice>| {
            let cells = grid.cells();
            !cells.is_empty() && cells.iter().all(|cell| cell.sums.shares.len() == Share::all(count).count())
        };
        (1..=MOST_LEVELS).contains(&count)
            && [&[0.0], &self.levels[..], &[1.0]].concat().is_sorted_by(|a, b| a < b)
            && [self.others.len(), self.gaps.len()] == [2 * count, count]
            && self.cells.iter().all(|cells| cells.len() == count + 1)
            && self.axes.iter().all(is_filled)
    }

    fn test<'a>(&'a self, census: &'a Census, _: &'a [String]) -> Result<(Box<dyn Battery>, Describe<'a>)> {
        let sliced = Sliced::new(self, census);
        let scale = &sliced.scale;
        let battery = engine::cells::battery(&sliced, census, &scale.table, &|probe| scale.sources(probe))?;
        Ok((Box::new(battery), Box::new(move |alarms: &Alarms| faults::describe(&sliced, &alarms.all))))
    }
}
