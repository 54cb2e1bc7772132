//! The option `join`: outcomes that are held, and found for each prediction by its key.

use std::collections::HashMap;

use super::plan::Plan;
use super::slot::{Form, Part, Slot};
use super::{Tables, select, within};
use crate::base::flag::flag;
use crate::io::cells::Codes;
use crate::io::fault::quoted;
use crate::io::format::Role;
use crate::io::table::{Batch, Blanks, Leniency, Style, Table, Told, key};
use crate::options::Config;
use crate::{Error, Result};

/// The row that has a key.
#[derive(Clone, Copy)]
struct Found {
    row: usize,
    /// Whether it meets the conditions on its own file. Such a row comes before any other, as a revised outcome must.
    is_wanted: bool,
    /// A later row with the same key and other values.
    rival: Option<usize>,
}

pub(super) struct Join {
    /// In the predictions' table.
    pub(super) keys: Slot,
    held: Batch,
    found: HashMap<String, Found>,
}

/// The rows of the targets for one batch of predictions.
pub(super) struct Matches {
    keys: Vec<String>,
    found: Vec<Option<Found>>,
}

fn keys(slot: &Slot, batch: &Batch, table: &Table, options: &Config) -> Result<Vec<String>> {
    Ok(slot.read(batch, &table.names, &Leniency::new(&[], options), false)?.labels())
}

fn index(
    held: &Batch,
    slot: &Slot,
    targets: &Table,
    plan: &Plan,
    options: &Config,
) -> Result<HashMap<String, Found>> {
    let mut unwanted = vec![false; held.rows];
    for condition in plan.conditions.iter().filter(|condition| condition.role == Role::Outcomes) {
        let column = held.column(condition.column, &targets.names)?;
        condition.apply(column, &Codes::new(options), &mut unwanted).map_err(|error| held.locate(error))?;
    }
    let used = plan.slots.iter().filter(|slot| slot.role == Role::Outcomes).flat_map(Slot::columns);
    let texts: Vec<_> =
        used.map(|column| held.column(column, &targets.names)?.texts(Style::Exact)).collect::<Result<_>>()?;
    let differ = |a: usize, b: usize| texts.iter().any(|text| key(&text(a), false) != key(&text(b), false));
    let mut index = HashMap::<String, Found>::new();
    for (row, key) in
        keys(slot, held, targets, options)?.into_iter().enumerate().filter(|(_, key)| !key.is_empty())
    {
        let own = Found { row, is_wanted: !unwanted[row], rival: None };
        let found = index.entry(key).or_insert(own);
        if own.is_wanted && !found.is_wanted {
            *found = own;
        } else if own.is_wanted && found.rival.is_none() && found.row != row && differ(found.row, row) {
            found.rival = Some(row);
        }
    }
    Ok(index)
}

impl Join {
    pub(super) fn new(
        list: &str,
        tables: &Tables,
        plan: &Plan,
        told: &mut Told,
        options: &Config,
    ) -> Result<Self> {
        let lacking = || {
            Error::input(format!("{} needs {}, the file to pair with", flag("join"), flag("targets-file")))
        };
        let targets = tables.targets.as_ref().ok_or_else(lacking)?;
        let slot = |role: Role| {
            let columns = select::find(tables.of(role), "join", list, &[])?;
            Slot::new(Part::Keys, role, tables.of(role), &columns, Form::Keys, options)
        };
        let keys = slot(Role::Predictions)?;
        let hold = || {
            let theirs = slot(Role::Outcomes)?;
            if theirs.fields.len() != keys.fields.len() {
                return Err(Error::input(format!(
                    "{} matches other columns than in the predictions",
                    flag("join")
                )));
            }
            let columns: Vec<usize> = theirs.columns().chain(plan.columns(Role::Outcomes)).collect();
            let batches: Vec<Batch> = targets.batches(&columns, Blanks::Inner).collect::<Result<_>>()?;
            let held = Batch::joined(&batches, &targets.names)?;
            crate::base::check::rows("a data set", held.rows, 1)?;
            index(&held, &theirs, targets, plan, options).map(|found| (held, found))
        };
        let (held, found) = hold().map_err(within(Role::Outcomes))?;
        let columns: Vec<usize> = keys.columns().collect();
        told.assumptions.push(select::describe(&tables.main, "outcomes paired by keys", &columns));
        Ok(Self { keys, held, found })
    }

    /// A prediction without an outcome gets nulls.
    pub(super) fn take(&self, batch: &Batch, main: &Table, options: &Config) -> Result<(Batch, Matches)> {
        let keys = keys(&self.keys, batch, main, options)?;
        let found: Vec<Option<Found>> = keys.iter().map(|key| self.found.get(key).copied()).collect();
        Ok((self.held.take(found.iter().map(|found| found.map(|found| found.row)))?, Matches { keys, found }))
    }

    /// Gives an error about a row that was taken the place that it has in its file.
    pub(super) fn locate(&self, matches: &Matches, error: Error) -> Error {
        match error.row().and_then(|row| matches.found[row]) {
            Some(found) => self.held.locate(error.at_row(found.row)),
            None => error.without_row(),
        }
    }
}

impl Matches {
    /// Fails at the first prediction that counts, and has no outcome or two.
    pub(super) fn check(&self, left_out: &[bool], options: &Config) -> Result<()> {
        let drops = options.input.drop_missing;
        for (row, found) in self.found.iter().enumerate().filter(|(row, _)| left_out.get(*row) != Some(&true))
        {
            let key = || quoted(&self.keys[row]);
            let error = match *found {
                None if !drops => Error::input(format!("the targets file has no outcome for {}", key()))
                    .with_hint(format!("leave such rows out with {}", flag("drop-missing"))),
                Some(Found { row: first, rival: Some(second), .. }) => {
                    let rows = format!("rows {} and {}", first + 1, second + 1);
                    Error::input(format!(
                        "the targets file has two different outcomes for {}, in its {rows}",
                        key()
                    ))
                    .with_hint(format!(
                        "{} must name all columns that tell outcomes apart, or {} choose among them",
                        flag("join"),
                        flag("where")
                    ))
                }
                _ => continue,
            };
            return Err(error.at_row(row));
        }
        Ok(())
    }
}
