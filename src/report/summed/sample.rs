//! A random sample that depends only on the rows' positions, and so not on their batches.

use std::collections::{BTreeMap, BinaryHeap};

use serde::{Deserialize, Serialize};

use crate::ability::Classes;
use crate::analysis::{Analysis, Input, Options};
use crate::base::number::entries;
use crate::base::random::digest;
use crate::batch::{Notes, Piece};
use crate::family::{Bernoulli, Categorical};
use crate::input::array::Array;
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, Design, Result};

/// The sample holds about so many numbers, which is 32 MB, within these numbers of rows.
const NUMBERS: usize = 1 << 22;
const ROWS: [usize; 2] = [64, 20_000];

fn size(view: &View<'_>) -> usize {
    (NUMBERS / view.data.rows().prediction(0).len().max(1)).clamp(ROWS[0], ROWS[1])
}

/// The rows that would be in the sample, of those whose ticket is at most `limit`.
fn drawn(view: &View<'_>, position: &dyn Fn(usize) -> usize, seed: u64, mut limit: u64) -> Vec<(u64, usize)> {
    let (size, key, mut lowest) = (size(view), digest(seed, &[0.0]), BinaryHeap::new());
    for row in 0..view.data.len() {
        // The lowest are taken. No two positions have the same.
        let ticket = digest(key ^ position(row) as u64, &[0.0; 2]);
        if ticket <= limit {
            lowest.push((ticket, row));
            limit = if lowest.len() > size { lowest.pop().map_or(limit, |last| last.0) } else { limit };
        }
    }
    lowest.into_vec()
}

pub(super) fn of_view<'a>(view: &View<'a>, position: &dyn Fn(usize) -> usize, seed: u64) -> Result<View<'a>> {
    let mut rows: Vec<usize> =
        drawn(view, position, seed, u64::MAX).into_iter().map(|(_, row)| row).collect();
    rows.sort_unstable();
    view.select(&rows)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Row {
    position: usize,
    /// The bits of the class probabilities, or of the parameters, which may be infinite.
    numbers: Vec<u64>,
    outcome: f64,
    weight: Option<f64>,
    cluster: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sample {
    size: usize,
    /// The names and widths of the parameters; none for classes.
    parameters: Vec<(String, usize)>,
    #[serde(with = "entries")]
    rows: BTreeMap<u64, Row>,
}

impl Sample {
    fn insert(&mut self, ticket: u64, row: impl FnOnce() -> Row) {
        if ticket <= self.limit() {
            self.rows.insert(ticket, row());
            if self.rows.len() > self.size {
                self.rows.pop_last();
            }
        }
    }

    fn limit(&self) -> u64 {
        self.rows.last_key_value().filter(|_| self.rows.len() >= self.size).map_or(u64::MAX, |last| *last.0)
    }

    pub(super) fn add(&mut self, Piece { view, positions, input, first }: &Piece<'_>, seed: u64) {
        let (rows, design, classes) = (view.data.rows(), view.data.design(), view.data.as_classes());
        let parameters = if classes.is_some() { &[][..] } else { &input.parameters };
        self.size = size(view);
        self.parameters = parameters.iter().map(|(name, array)| (name.clone(), array.width())).collect();
        for (ticket, row) in drawn(view, &|row| positions[row], seed, self.limit()) {
            self.insert(ticket, || {
                let (position, given) = (positions[row], |(_, array): &(String, Array<'_>)| {
                    array.numbers(positions[row] - first).into_owned()
                });
                let (numbers, outcome) = match &classes {
                    Some(classes) => (classes.row(row).to_vec(), classes.outcome(row) as f64),
                    None => (parameters.iter().flat_map(given).collect(), rows.outcome(row)[0]),
                };
                let weight = design.all_weights().map(|_| design.seat(row, position).weight);
                Row {
                    position,
                    numbers: numbers.into_iter().map(f64::to_bits).collect(),
                    outcome,
                    weight,
                    cluster: design.label(row),
                }
            });
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        if self.rows.is_empty() {
            (self.size, self.parameters) = (other.size, other.parameters.clone());
        }
        other.rows.iter().for_each(|(&ticket, row)| self.insert(ticket, || row.clone()));
    }

    /// Runs `work` on the rows, in their order.
    pub(super) fn with_view<T>(&self, notes: &Notes, work: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        let mut rows: Vec<&Row> = self.rows.values().collect();
        rows.sort_unstable_by_key(|row| row.position);
        let numbers = |row: &Row, first: usize, width: usize| -> Vec<f64> {
            row.numbers.iter().skip(first).take(width).map(|&bits| f64::from_bits(bits)).collect()
        };
        let (mut input, mut first) = (Input::new(&notes.family)?, 0);
        let outcomes = rows.iter().map(|row| row.outcome);
        let data: Data<'_> = if self.parameters.is_empty() {
            let all = rows.iter().map(|row| numbers(row, 0, usize::MAX));
            match rows.iter().all(|row| row.numbers.len() == 1) {
                true => Classes::Binary(Dataset::from_results(
                    all.map(|p| Bernoulli::new(p[0])),
                    outcomes.map(|y| y == 1.0),
                )?),
                false => Classes::Listed(Dataset::new(
                    all.map(Categorical::clamped),
                    outcomes.map(|y| y as usize),
                )?),
            }
            .into()
        } else {
            for (name, width) in &self.parameters {
                let values: Vec<f64> = rows.iter().flat_map(|row| numbers(row, first, *width)).collect();
                (input, first) = (input.parameter(name, Array::new(values, *width)?), first + width);
            }
            input = input.targets(Array::column(outcomes.collect::<Vec<_>>()));
            Analysis::new(&input, &Options::new())?.view.data
        };
        let design = Design::of_parts(
            rows.iter().map(|row| row.weight).collect(),
            rows.iter().map(|row| row.cluster).collect(),
            None,
        );
        let mut view = View::new(data.designed(design)?).named(notes.names.clone());
        view.aspects.clone_from(&notes.aspects);
        work(&view)
    }
}
