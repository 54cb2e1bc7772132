//! A hub's outcomes, from its oracle output or its time series.

use std::collections::{BTreeSet, HashMap};

use super::columns::{coded, joined, position};
use super::layout::Layout;
use super::output::{Output, rank};
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::io::format::Role;
use crate::io::reading::select;
use crate::io::table::{Blanks, Leniency, Table};
use crate::options::Config;
use crate::{Error, Result};

/// The output types whose oracle value is the outcome itself.
const OF_NUMBERS: [&str; 5] = ["", "quantile", "sample", "mean", "median"];
pub(super) const TASKS_DATE: [&str; 2] = ["target_end_date", "target_date"];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Outcome {
    /// For thresholds: the lowest that it does not exceed.
    Number(f64),
    Class(String),
}

/// The latest version of one unit's outcome.
#[derive(Default)]
struct Unit {
    as_of: String,
    outcome: Option<Outcome>,
    has_rival: bool,
    /// The highest threshold that it exceeds.
    exceeded: Option<f64>,
}

impl Unit {
    fn set(&mut self, outcome: Outcome) {
        self.has_rival |= self.outcome.as_ref().is_some_and(|earlier| *earlier != outcome);
        self.outcome.get_or_insert(outcome);
    }

    fn bound(&mut self, threshold: f64, is_within: bool) {
        let known = if let Some(Outcome::Number(known)) = self.outcome { known } else { f64::INFINITY };
        let lowest = if is_within { known.min(threshold) } else { known };
        self.outcome = Some(Outcome::Number(lowest));
        if !is_within {
            self.exceeded = Some(self.exceeded.map_or(threshold, |highest| highest.max(threshold)));
        }
        self.has_rival |= self.exceeded.is_some_and(|highest| highest >= lowest);
    }
}

pub(super) struct Oracle {
    /// The places of the columns of the join among a task's.
    pub(super) join: Vec<usize>,
    /// The labels that each of those has.
    pub(super) labels: Vec<BTreeSet<String>>,
    units: HashMap<String, Unit>,
    pub(super) is_revised: bool,
}

/// Each shared column, by its place among the `tasks` and in the table.
fn shared(table: &Table, tasks: &[&str], layout: &Layout) -> Result<Vec<(usize, usize)>> {
    let own_date = layout.date_column()?;
    let date = own_date.iter().map(String::as_str).chain(["date"]).find_map(|name| position(table, name));
    let is_free = |&column: &usize| tasks.iter().all(|name| position(table, name) != Some(column));
    let column =
        |name: &str| position(table, name).or(date.filter(is_free).filter(|_| TASKS_DATE.contains(&name)));
    let all: Vec<_> = tasks.iter().enumerate().filter_map(|(k, name)| Some((k, column(name)?))).collect();
    if all.is_empty() {
        let message = format!("it has none of the tasks' columns ({})", listed(tasks));
        return Err(Error::input(message).with_hint(select::existing(table)));
    }
    Ok(all)
}

fn value_column(table: &Table, options: &Config) -> Result<usize> {
    if let Some(name) = options.files.target.as_deref() {
        return select::one(table, "target", name);
    }
    ["oracle_value", "observation", "value"].iter().find_map(|name| position(table, name)).ok_or_else(|| {
        let message =
            format!("it has no oracle_value or observation; name its outcomes with {}", flag("target"));
        Error::input(message).with_hint(select::existing(table))
    })
}

impl Oracle {
    pub(super) fn new(layout: &Layout, tasks: &[&str], output: Output, options: &Config) -> Result<Self> {
        let mut table = Table::open(&layout.outcomes(options)?, Role::Outcomes, options)?;
        let (join, keys): (Vec<usize>, Vec<usize>) = shared(&table, tasks, layout)?.into_iter().unzip();
        let value = value_column(&table, options)?;
        let others = ["output_type", "output_type_id", "as_of"].map(|name| position(&table, name));
        // Without identifiers, the value of a class or a threshold is the outcome itself.
        let has_indicators = output.has_classes() && others[1].is_some();
        let has_numbers = has_indicators || !output.has_classes();
        table.settle_marks(&Vec::from_iter(has_numbers.then_some(value)), false, options)?;
        let orders = layout.orders(output.name());
        let ranked = |label: &str| {
            rank(label, &orders).ok_or_else(|| Error::input(format!("{label:?} is no number or date")))
        };
        let mut all = Self {
            labels: vec![BTreeSet::new(); join.len()],
            join,
            units: HashMap::new(),
            is_revised: false,
        };
        let columns: Vec<usize> =
            keys.iter().copied().chain([value]).chain(others.into_iter().flatten()).collect();
        for batch in table.batches(&columns, Blanks::Inner) {
            let batch = batch?;
            let parts: Vec<_> =
                keys.iter().map(|&column| coded(&batch, Some(column))).collect::<Result<_>>()?;
            let [types, ids, versions] = others.map(|column| coded(&batch, column));
            let (types, ids, versions) = (types?, ids?, versions?);
            let is_other = |row: usize| match types.name(row) {
                own if output.has_classes() => !own.is_empty() && own != output.name(),
                own => !OF_NUMBERS.contains(&own),
            };
            let left_out: Vec<bool> = (0..batch.rows).map(is_other).collect();
            let read = || batch.column(value, &table.names)?.numbers(&[], &Leniency::new(&left_out, options));
            let numbers = has_numbers.then(read).transpose().map_err(|error| batch.locate(error))?;
            let texts = coded(&batch, (!has_numbers).then_some(value))?;
            all.labels.iter_mut().zip(&parts).for_each(|(labels, part)| labels.extend(part.names.clone()));
            for row in (0..batch.rows).filter(|&row| !left_out[row]) {
                let unit = all.units.entry(joined(parts.iter().map(|part| part.name(row)))).or_default();
                let as_of = versions.name(row);
                all.is_revised |= !unit.as_of.is_empty() && as_of != unit.as_of;
                if as_of > unit.as_of.as_str() {
                    *unit = Unit { as_of: as_of.into(), ..Unit::default() };
                }
                let located = |error: Error| batch.locate(error.at_row(row));
                match (numbers.as_ref().map(|all| all[row]), output) {
                    _ if as_of != unit.as_of => {}
                    (Some(number), _) if number.is_nan() => {}
                    (Some(number), Output::Quantile | Output::Sample) => unit.set(Outcome::Number(number)),
                    (Some(_), _) if ids.name(row).is_empty() => {}
                    (Some(number), _) if number != 0.0 && number != 1.0 => {
                        return Err(located(Error::input(format!(
                            "a class has the value {number}, not 0 or 1"
                        ))));
                    }
                    (Some(number), Output::Cdf) => {
                        unit.bound(ranked(ids.name(row)).map_err(located)?, number == 1.0)
                    }
                    (Some(1.0), _) => unit.set(Outcome::Class(ids.name(row).into())),
                    (Some(_), _) => {}
                    (None, _) if texts.name(row).is_empty() => {}
                    (None, Output::Cdf) => {
                        unit.set(Outcome::Number(ranked(texts.name(row)).map_err(located)?))
                    }
                    (None, _) => unit.set(Outcome::Class(texts.name(row).into())),
                }
            }
        }
        table.check_marks().map(|()| all)
    }

    /// What tells the outcome of a task with these labels from others.
    pub(super) fn unit(&self, task: &[String]) -> String {
        joined(self.join.iter().map(|&k| task[k].as_str()))
    }

    pub(super) fn outcome(&self, task: &[String]) -> Result<Option<Outcome>> {
        let key = self.unit(task);
        match self.units.get(&key) {
            Some(unit) if unit.has_rival => Err(Error::input(format!(
                "the targets file has two different outcomes for {key:?}"
            ))
            .with_hint(
                "it needs every column of the tasks that tells outcomes apart, or as_of for revisions",
            )),
            unit => Ok(unit.and_then(|unit| unit.outcome.clone())),
        }
    }
}
