//! A forecast hub, as the hubverse lays it out: a folder for each model, and a row for each quantile, sample or class.

mod columns;
mod dependence;
mod forecasts;
mod layout;
mod oracle;
mod output;

use std::collections::BTreeSet;
use std::path::Path;

use columns::position;
use forecasts::{Forecasts, Piece, Task};
use layout::{Layout, MODEL};
use oracle::{Oracle, Outcome};
use output::Output;

use super::{Purpose, Reading, select, within};
use crate::analysis::{Array, Input};
use crate::base::flag::flag;
use crate::base::moment::Moment;
use crate::base::names::listed;
use crate::base::number::counted;
use crate::input::Long;
use crate::io::format::Role;
use crate::io::table::Table;
use crate::options::Config;
use crate::{Error, Result};

struct Columns {
    output_type: usize,
    id: usize,
    value: usize,
    model: usize,
    /// All others.
    tasks: Vec<usize>,
}

impl Columns {
    fn new(table: &Table) -> Result<Self> {
        let needed = |name: &str| {
            position(table, name).ok_or_else(|| {
                Error::input(format!("a hub's files need the column {name}"))
                    .with_hint(select::existing(table))
            })
        };
        let own = [needed("output_type")?, needed("output_type_id")?, needed("value")?, needed(MODEL)?];
        let tasks =
            (0..table.names.len()).filter(|column| !own.contains(column) && !table.index.contains(column));
        let [output_type, id, value, model] = own;
        Ok(Self { output_type, id, value, model, tasks: tasks.collect() })
    }
}

fn check_options(options: &Config) -> Result<()> {
    let files = &options.files;
    let own = [("join", &files.join), ("long", &files.long), ("key", &files.key), ("model", &files.model)];
    let given = own.into_iter().filter(|(_, list)| list.is_some()).map(|(name, _)| name);
    match given.chain(options.parameters.keys().map(String::as_str)).next() {
        Some(name) => Err(Error::input(format!("{} fills in {}; leave that out", flag("hub"), flag(name)))),
        None => Ok(()),
    }
}

/// The labels of tasks without an outcome that no outcome has, as when the location 01 was saved as 1. Dates are yet to come.
fn strangers(tasks: &[Task], names: &[&str], oracle: &Oracle) -> Option<String> {
    oracle.join.iter().zip(&oracle.labels).find_map(|(&k, known)| {
        let labels = tasks.iter().filter(|task| task.outcome.is_none()).map(|task| task.labels[k].as_str());
        let labels: BTreeSet<&str> = labels.filter(|label| !known.contains(*label)).collect();
        let labels: Vec<&str> = labels.into_iter().filter(|label| Moment::parse(label).is_none()).collect();
        (!labels.is_empty()).then(|| format!("the targets file has no {} {}", names[k], listed(&labels)))
    })
}

fn tell(input: &mut Input<'_>, all: &Forecasts<'_>, names: &[&str], oracle: &Oracle) {
    let join: Vec<&str> = oracle.join.iter().map(|&k| names[k]).collect();
    let revised = if oracle.is_revised { ", each in its latest version" } else { "" };
    input.assumptions.push(format!("tasks: {}; outcomes by {}{revised}", listed(names), listed(&join)));
    if all.waiting > 0 {
        let tasks = counted(all.tasks.iter().filter(|task| task.outcome.is_none()).count(), "task");
        let forecasts = counted(all.waiting, "forecast");
        input
            .assumptions
            .push(format!("left out, since they have no outcome yet: {tasks}, with {forecasts}"));
        input.warnings.extend(strangers(&all.tasks, names, oracle));
    }
    let scored: BTreeSet<&str> =
        all.models.of.chunk_by(|a, b| a == b).map(|run| all.models.names[run[0] as usize].as_str()).collect();
    let absent: Vec<&String> = all.entered.iter().filter(|name| !scored.contains(name.as_str())).collect();
    if !absent.is_empty() {
        input.warnings.push(format!(
            "left out, since none of their forecasts is of this type and has an outcome: {}",
            listed(&absent)
        ));
    }
    let Some(k) = names.iter().position(|name| *name == "target") else { return };
    let scored = all.tasks.iter().filter(|task| task.outcome.is_some());
    let targets = Vec::from_iter(scored.map(|task| task.labels[k].as_str()).collect::<BTreeSet<_>>());
    if targets.len() > 1 && input.groups.iter().all(|(name, _)| name != "target") {
        let (choose, part) = (flag("where").set("target=NAME"), flag("by").set("target"));
        input.warnings.push(format!(
            "the targets {} are judged together, whatever their units; choose one with {choose}, or give {part}",
            listed(&targets)
        ));
    }
}

/// The input, or else the output types that there are.
fn of_output(
    layout: &Layout,
    output: Output,
    given: &Config,
) -> Result<Result<Input<'static>, BTreeSet<String>>> {
    let table = layout.forecasts(given)?;
    let columns = Columns::new(&table)?;
    let [family, parameter] = output.family();
    let mut options = given.clone();
    options.set("family", family)?;
    options.set(parameter, &table.names[columns.value])?;
    let reading = Reading::new(table, Purpose::Hub, &options)?;
    let names: Vec<&str> =
        columns.tasks.iter().map(|&column| reading.tables.main.names[column].as_str()).collect();
    let oracle = Oracle::new(layout, &names, output, given).map_err(within(Role::Outcomes))?;
    let mut pass = reading.pass(&Vec::from_iter(0..reading.tables.main.names.len()));
    let mut all = Forecasts::new(output, &oracle, layout.orders(output.name()));
    loop {
        let round = pass.raw_round(&|pair| Piece::new(pair, &reading, &columns, output))?;
        if round.is_empty() {
            break;
        }
        round.into_iter().try_for_each(|piece| all.add(piece, &mut pass))?;
    }
    all.close()?;
    let told = pass.finish(true)?;
    if all.tasks.is_empty() {
        return Ok(Err(all.types));
    }
    if all.rows.count == 0 {
        let example = oracle.unit(&all.tasks[0].labels);
        let error = Error::input(format!("no {} forecast has an outcome in the targets file", output.name()));
        let hint =
            strangers(&all.tasks, &names, &oracle).unwrap_or(format!("the first needs one for {example:?}"));
        return Err(error.with_hint(hint));
    }
    let mut input = reading.input(std::mem::take(&mut all.rows))?;
    input.assumptions = told.assumptions;
    input.assumptions.push(format!("output type: {}", output.name()));
    input.warnings.extend(told.warnings);
    tell(&mut input, &all, &names, &oracle);
    let tasks = || all.keys.of.iter().map(|&task| &all.tasks[task as usize]);
    let scored = all.tasks.iter().filter(|task| task.outcome.is_some());
    let labels =
        [tasks().map(|task| &task.labels[..]).collect(), scored.map(|task| &task.labels[..]).collect()];
    input = dependence::designed(input, labels, &names, layout, &oracle, given);
    let number =
        |task: &Task| if let Some(Outcome::Number(number)) = task.outcome { number } else { f64::NAN };
    input = match output.has_classes() {
        true => input.labels(std::mem::take(&mut all.classes)),
        false => input.targets(Array::column(tasks().map(number).collect::<Vec<_>>())),
    };
    // One value stands for each forecast, and is missing if the forecast is.
    let gathered = all.gatherer.all;
    let skips = given.input.skip_missing_members;
    let one = |row: usize| {
        let values = gathered.values(row);
        *values.iter().find(|value| value.is_nan() != skips).unwrap_or(&values[0])
    };
    input = input.parameter(parameter, Array::column((0..all.keys.of.len()).map(one).collect::<Vec<_>>()));
    Ok(Ok(Input {
        long: Some(Long::Gathered(gathered)),
        keys: Some(all.keys),
        models: Some(all.models),
        ..input
    }))
}

/// The forecasts of the first output type that the hub has, and that the estimate or score of this `name` can take.
pub(in crate::io) fn read(path: &Path, name: &str, options: &Config) -> Result<Input<'static>> {
    check_options(options)?;
    let layout = Layout::new(path)?;
    let is_allowed =
        |output: &&Output| options.files.family.as_deref().is_none_or(|own| own == output.family()[0]);
    let wanted: Vec<Output> = Output::for_name(name).iter().filter(is_allowed).copied().collect();
    if wanted.is_empty() {
        let family = flag("family").set(options.family());
        return Err(Error::input(format!("no output type of a hub suits both this command and {family}")));
    }
    let mut types = None::<BTreeSet<String>>;
    for &output in &wanted {
        if types.as_ref().is_none_or(|types| types.iter().any(|own| own.eq_ignore_ascii_case(output.name())))
        {
            match of_output(&layout, output, options)? {
                Ok(input) => return Ok(input),
                Err(found) => types = Some(found),
            }
        }
    }
    let wanted: Vec<&str> = wanted.iter().map(|output| output.name()).collect();
    Err(Error::input(format!("the hub has no forecasts of the output type {}", wanted.join(" or ")))
        .with_hint(format!("it has {}", listed(&Vec::from_iter(types.unwrap_or_default())))))
}
