//! From a hub's rows to its forecasts. Only one model's cells are held at a time.

use std::collections::{BTreeSet, HashMap};

use super::Columns;
use super::columns::{coded, distinct, joined};
use super::oracle::{Oracle, Outcome};
use super::output::{Output, listed_at, rank};
use crate::base::{check, limits};
use crate::input::coded::Coded;
use crate::input::gathered::{Gatherer, Place};
use crate::io::reading::filter::Tally;
use crate::io::reading::pass::{Pair, Pass};
use crate::io::reading::{Reading, Rows};
use crate::io::table::{Batch, Leniency};
use crate::{Error, Result};

/// The rows of one output type in a batch.
pub(super) struct Piece {
    /// The first row of each forecast.
    firsts: Batch,
    /// Of those rows.
    models: Coded,
    labels: Vec<Coded>,
    keys: Vec<String>,
    ids: Vec<String>,
    /// Each row's forecast, identifier and value.
    cells: Vec<(u32, u32, f64)>,
    types: BTreeSet<String>,
    /// Its model, unless the options leave out all its rows.
    entered: Option<String>,
    tallies: Vec<Tally>,
}

impl Piece {
    pub(super) fn new(
        mut pair: Pair,
        reading: &Reading<'_>,
        columns: &Columns,
        output: Output,
    ) -> Result<Self> {
        let (mut left_out, tallies) = reading.filter(&mut pair)?;
        let batch = &pair.main;
        let names = &reading.tables.main.names;
        [columns.output_type, columns.id]
            .iter()
            .try_for_each(|&column| batch.column(column, names).map(drop))?;
        let types = coded(batch, Some(columns.output_type))?;
        let is_wanted: Vec<bool> =
            types.names.iter().map(|name| name.eq_ignore_ascii_case(output.name())).collect();
        let mut is_seen = vec![false; is_wanted.len()];
        left_out.resize(batch.rows, false);
        let first = left_out.iter().position(|out| !out);
        for (out, &own) in left_out.iter_mut().zip(&types.of) {
            is_seen[own as usize] |= !*out;
            *out |= !is_wanted[own as usize];
        }
        let rows: Vec<usize> = (0..batch.rows).filter(|&row| !left_out[row]).collect();
        let values =
            batch.column(columns.value, names)?.numbers(&[], &Leniency::new(&left_out, reading.options));
        let values = values.map_err(|error| batch.locate(error))?;
        let ids = coded(batch, Some(columns.id))?;
        let parts = columns.tasks.iter().chain([&columns.model]).map(|&column| coded(batch, Some(column)));
        let parts: Vec<Coded> = parts.collect::<Result<_>>()?;
        let entered = first.zip(parts.last()).map(|(row, models)| models.name(row).into());
        let codes: Vec<u32> =
            rows.iter().flat_map(|&row| parts.iter().map(move |part| part.of[row])).collect();
        let (forecasts, firsts) = distinct(rows.len(), |k| &codes[k * parts.len()..][..parts.len()]);
        let firsts: Vec<usize> = firsts.into_iter().map(|k| rows[k]).collect();
        let of_firsts =
            |part: Coded| Coded { of: firsts.iter().map(|&row| part.of[row]).collect(), names: part.names };
        let mut labels: Vec<Coded> = parts.into_iter().map(of_firsts).collect();
        let models = labels.pop().unwrap_or_default();
        Ok(Self {
            keys: (0..firsts.len()).map(|k| joined(labels.iter().map(|part| part.name(k)))).collect(),
            firsts: batch.take(firsts.iter().copied().map(Some))?,
            models,
            labels,
            cells: rows
                .iter()
                .zip(forecasts)
                .map(|(&row, forecast)| (forecast, ids.of[row], values[row]))
                .collect(),
            ids: ids.names,
            types: types
                .names
                .into_iter()
                .zip(is_seen)
                .filter_map(|(name, seen)| seen.then_some(name))
                .collect(),
            entered,
            tallies,
        })
    }
}

pub(super) struct Task {
    pub(super) labels: Vec<String>,
    pub(super) outcome: Option<Outcome>,
    /// The last model that answered it, and its place among that one's open forecasts.
    last: Option<(usize, usize)>,
}

pub(super) struct Forecasts<'h> {
    output: Output,
    oracle: &'h Oracle,
    orders: Vec<Vec<String>>,
    known: HashMap<String, u32>,
    pub(super) tasks: Vec<Task>,
    /// These have a row for each forecast whose outcome is known.
    pub(super) keys: Coded,
    pub(super) models: Coded,
    pub(super) rows: Rows,
    pub(super) gatherer: Gatherer,
    /// For classes: the outcomes' names.
    pub(super) classes: Vec<String>,
    /// The cells of the present model's forecasts.
    open: Vec<Vec<(u32, f64)>>,
    /// The number of forecasts whose outcome is not known.
    pub(super) waiting: usize,
    pub(super) types: BTreeSet<String>,
    /// The models that have rows of any type.
    pub(super) entered: BTreeSet<String>,
}

impl<'h> Forecasts<'h> {
    pub(super) fn new(output: Output, oracle: &'h Oracle, orders: Vec<Vec<String>>) -> Self {
        let gatherer = Gatherer::new(match output {
            Output::Quantile => Place::Level,
            Output::Sample => Place::Sample,
            Output::Pmf | Output::Cdf => Place::Class,
        });
        let (known, tasks, keys, models, rows, classes, open, waiting, types, entered) = Default::default();
        Self {
            output,
            oracle,
            orders,
            known,
            tasks,
            keys,
            models,
            rows,
            gatherer,
            classes,
            open,
            waiting,
            types,
            entered,
        }
    }

    fn place(&mut self, id: &str) -> Result<u32> {
        let refuse = |wanted: &str| Error::input(format!("the output_type_id {id:?} is no {wanted}"));
        match self.output {
            Output::Quantile => self.gatherer.level(id.parse().map_err(|_| refuse("level"))?),
            _ if id.is_empty() => Err(Error::input("an output_type_id is missing")),
            Output::Sample => Ok(self.gatherer.place(id, None)),
            Output::Pmf => Ok(self.gatherer.place(id, listed_at(id, &self.orders).or_else(|| rank(id, &[])))),
            Output::Cdf => {
                let threshold = rank(id, &self.orders).ok_or_else(|| refuse("number or date"))?;
                let name = id.parse::<f64>().map_or_else(|_| id.into(), |number| number.to_string());
                Ok(self.gatherer.place(&format!("up to {name}"), Some(threshold)))
            }
        }
    }

    fn task(&mut self, piece: &Piece, forecast: usize) -> Result<u32> {
        let key = &piece.keys[forecast];
        if let Some(&task) = self.known.get(key) {
            return Ok(task);
        }
        let labels: Vec<String> = piece.labels.iter().map(|part| part.name(forecast).into()).collect();
        let task = self.tasks.len() as u32;
        self.tasks.push(Task { outcome: self.oracle.outcome(&labels)?, labels, last: None });
        self.keys.names.push(key.clone());
        self.known.insert(key.clone(), task);
        Ok(task)
    }

    /// The chances up to each threshold become those of the classes between them.
    fn differenced(&mut self, cells: &mut Vec<(u32, f64)>, outcome: f64) {
        /// Rounding can let a distribution function fall by so much.
        const ROUNDING: f64 = 1e-9;
        cells.push((self.gatherer.place("higher", Some(f64::INFINITY)), 1.0));
        let mut below = 0.0;
        for (_, value) in cells.iter_mut() {
            let step = *value - std::mem::replace(&mut below, *value);
            *value = if (-ROUNDING..0.0).contains(&step) { 0.0 } else { step };
        }
        let all = &self.gatherer.all;
        let class = cells.iter().map(|cell| cell.0 as usize).find(|&place| all.ranks[place] >= outcome);
        self.classes.push(class.map(|place| all.names[place].clone()).unwrap_or_default());
    }

    /// Ends the present model.
    pub(super) fn close(&mut self) -> Result<()> {
        let start = self.keys.of.len() - self.open.len();
        for (row, mut cells) in (start..).zip(std::mem::take(&mut self.open)) {
            if let Some((place, _)) = self.gatherer.sort(&mut cells) {
                let [model, task] = [&self.models, &self.keys].map(|all| all.name(row));
                let twice = self.gatherer.twice(place);
                return Err(Error::input(format!("the model {model:?} gives {twice} for the task {task:?}")));
            }
            match self.tasks[self.keys.of[row] as usize].outcome.clone() {
                Some(Outcome::Class(name)) => self.classes.push(name),
                Some(Outcome::Number(outcome)) if self.output == Output::Cdf => {
                    self.differenced(&mut cells, outcome)
                }
                _ => {}
            }
            self.gatherer.push(row, cells.iter().map(|cell| cell.0), cells.iter().map(|cell| cell.1));
        }
        check::at_most("the number of values", self.gatherer.all.len(), limits::VALUES).map(drop)
    }

    pub(super) fn add(&mut self, piece: Piece, pass: &mut Pass<'_>) -> Result<()> {
        pass.count(&piece.tallies, None);
        self.types.extend(piece.types.iter().cloned());
        self.entered.extend(piece.entered.clone());
        let in_file = |error: Error| error.in_file(piece.firsts.file.as_deref());
        let Some(model) = piece.models.of.first().map(|_| piece.models.name(0)) else { return Ok(()) };
        if self.models.names.last().is_none_or(|last| last != model) {
            self.close()?;
            self.models.names.push(model.into());
        }
        if self.models.names.iter().filter(|name| *name == model).count() > 1
            || (0..piece.keys.len()).any(|forecast| piece.models.name(forecast) != model)
        {
            return Err(in_file(Error::input("its model_id is not that of its folder")));
        }
        let model = self.models.names.len() - 1;
        let mut new = Vec::new();
        let mut slots = Vec::new();
        for forecast in 0..piece.keys.len() {
            let number = self.task(&piece, forecast)?;
            let task = &mut self.tasks[number as usize];
            if task.last.is_none_or(|(last, _)| last != model) {
                task.last = Some((model, self.open.len()));
                if task.outcome.is_some() {
                    new.push(Some(forecast));
                    self.open.push(Vec::with_capacity(piece.cells.len() / piece.keys.len() + 1));
                    self.keys.of.push(number);
                    self.models.of.push(model as u32);
                } else {
                    self.waiting += 1;
                }
            }
            slots.push(task.last.filter(|_| task.outcome.is_some()).map(|(_, slot)| slot));
        }
        let mut places = vec![None; piece.ids.len()];
        for &(forecast, id, value) in &piece.cells {
            let Some(slot) = slots[forecast as usize] else { continue };
            let place = match places[id as usize] {
                Some(place) => place,
                None => {
                    let place = self.place(&piece.ids[id as usize]);
                    let place =
                        place.map_err(|error| in_file(error.of_task(&piece.keys[forecast as usize])))?;
                    *places[id as usize].insert(place)
                }
            };
            self.open[slot].push((place, value));
        }
        if new.is_empty() {
            return Ok(());
        }
        self.rows.append(pass.rows_of(piece.firsts.take(new)?)?)
    }
}
