//! A random sample that depends only on the rows' positions, and so not on their batches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ability::Classes;
use crate::analysis::{Analysis, Input, Options};
use crate::base::number::entries;
use crate::base::random::digest;
use crate::batch::{Notes, Piece};
use crate::family::{Bernoulli, Categorical};
use crate::input::array::Array;
use crate::kind::Detail;
use crate::kind::large::FEWEST_ROWS;
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, Design, Error, Result};

/// The sample holds about so many numbers, which is 32 MB, within these numbers of rows.
const NUMBERS: usize = 1 << 22;
const ROWS: [usize; 2] = [64, 20_000];
/// The options that say what parameters mean.
const OF_PARAMETERS: [&str; 2] = ["levels", "skip-missing-members"];

/// A subgroup with too few rows for the large-sample test is in its sample whole.
fn size(view: &View<'_>, detail: Detail) -> usize {
    if detail == Detail::Subgroup { FEWEST_ROWS } else { (NUMBERS / view.width()).clamp(ROWS[0], ROWS[1]) }
}

/// Of some rows, each with its position: the `size` lowest tickets up to `limit`, each with its row.
fn drawn(
    rows: impl Iterator<Item = (usize, usize)>,
    size: usize,
    seed: u64,
    limit: u64,
) -> Vec<(u64, usize)> {
    let key = digest(seed, &[0.0]);
    // No two positions have the same.
    let tickets = rows.map(|(row, position)| (digest(key ^ position as u64, &[0.0; 2]), row));
    let mut lowest: Vec<(u64, usize)> = tickets.filter(|&(ticket, _)| ticket <= limit).collect();
    if lowest.len() > size {
        lowest.select_nth_unstable(size);
        lowest.truncate(size);
    }
    lowest
}

pub(super) fn of_view<'a>(
    view: &View<'a>,
    position: &dyn Fn(usize) -> usize,
    detail: Detail,
    seed: u64,
) -> Result<View<'a>> {
    let all = (0..view.data.len()).map(|row| (row, position(row)));
    let mut rows: Vec<usize> =
        drawn(all, size(view, detail), seed, u64::MAX).into_iter().map(|(_, row)| row).collect();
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
    /// No row with a higher ticket can join it.
    pub(super) fn limit(&self) -> u64 {
        self.rows.last_key_value().filter(|_| self.rows.len() >= self.size).map_or(u64::MAX, |last| *last.0)
    }

    /// From some `rows` of a piece, for a sample that has this `limit`.
    pub(super) fn new(
        Piece { view, positions, input, first, .. }: &Piece<'_, '_>,
        rows: impl Iterator<Item = usize>,
        (detail, limit): (Detail, u64),
        seed: u64,
    ) -> Self {
        let design = view.data.design();
        let classes = view.data.as_classes();
        let parameters = if classes.is_some() { &[][..] } else { &input.parameters };
        let copy = |row: usize| {
            let position = positions[row];
            let given = |(_, array): &(String, Array<'_>)| array.numbers(position - first).into_owned();
            let (numbers, outcome) = match &classes {
                Some(classes) => (classes.row(row).to_vec(), classes.outcome(row) as f64),
                None => (parameters.iter().flat_map(given).collect(), view.data.rows().outcome(row)[0]),
            };
            Row {
                position,
                numbers: numbers.into_iter().map(f64::to_bits).collect(),
                outcome,
                weight: design.all_weights().map(|_| design.seat(row, position).weight),
                cluster: design.label(row),
            }
        };
        let size = size(view, detail);
        let drawn = drawn(rows.map(|row| (row, positions[row])), size, seed, limit);
        Self {
            size,
            parameters: parameters.iter().map(|(name, array)| (name.clone(), array.width())).collect(),
            rows: drawn.into_iter().map(|(ticket, row)| (ticket, copy(row))).collect(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn merge(&mut self, other: Self) {
        if self.rows.is_empty() {
            *self = other;
            return;
        }
        for (ticket, row) in other.rows {
            if ticket > self.limit() {
                break;
            }
            self.rows.insert(ticket, row);
            if self.rows.len() > self.size {
                self.rows.pop_last();
            }
        }
    }

    /// Runs `work` on the rows, in their order, and on the options that it took to read them.
    pub(super) fn with_view<T>(
        &self,
        notes: &Notes,
        options: &Options,
        work: impl FnOnce(&View<'_>, &[&'static str]) -> Result<T>,
    ) -> Result<T> {
        if self.parameters.is_empty() && notes.names.is_empty() {
            return Err(Error::input("a part of the stored sums is missing"));
        }
        let mut rows: Vec<&Row> = self.rows.values().collect();
        rows.sort_unstable_by_key(|row| row.position);
        let numbers = |row: &Row, first: usize, width: usize| -> Vec<f64> {
            row.numbers.iter().skip(first).take(width).map(|&bits| f64::from_bits(bits)).collect()
        };
        let (mut input, mut first) = (Input::new(&notes.family)?, 0);
        let outcomes = rows.iter().map(|row| row.outcome);
        let mut spent = Vec::new();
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
            let mut given = OF_PARAMETERS.into_iter().filter_map(|name| Some((name, options.get(name)?)));
            let options = given.try_fold(Options::new(), |all, (name, value)| all.with(name, value))?;
            let analysis = Analysis::new(&input, &options)?;
            spent = analysis.spent;
            analysis.view.data
        };
        let design = Design::of_parts(
            rows.iter().map(|row| row.weight).collect(),
            rows.iter().map(|row| row.cluster).collect(),
            None,
        );
        let mut view = View::new(data.designed(design)?).named(notes.names.clone());
        view.aspects.clone_from(&notes.aspects);
        work(&view, &spent)
    }
}
