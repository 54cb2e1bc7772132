//! From tables to an input, by the same rules at every size.
//!
//! A [`Reading`] first settles all that holds for a whole file: the `plan` of its columns, its decimal mark, the shapes of
//! its lists, and how its rows meet their outcomes (`pairing` or `join`). A `pass` then reads the batches by that alone.

mod filter;
mod hub;
mod join;
mod pairing;
mod pass;
mod plan;
mod rows;
mod select;
mod slot;
mod totals;

use std::path::Path;

pub(super) use hub::read as hub;
use join::Join;
use pass::Pass;
use plan::Plan;
pub(super) use rows::Rows;
use slot::Values;
pub(super) use slot::{Part, Slot};

use super::fault;
use super::format::{Role, Spelling};
use super::table::{Blanks, Leniency, Ragged, Table};
use crate::analysis::Input;
use crate::base::check;
use crate::options::Config;
use crate::{Error, Result, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Predictions with their outcomes, and all that is known of the rows.
    Sample,
    /// The same, but for the outcomes, which a hub has its own ways to find.
    Hub,
    /// Test locations, which are no sample.
    Locations,
    /// Predictions alone.
    Repair,
}

pub(super) struct Tables {
    pub(super) main: Table,
    targets: Option<Table>,
}

impl Tables {
    fn of(&self, role: Role) -> &Table {
        self.targets.as_ref().filter(|_| role == Role::Outcomes).unwrap_or(&self.main)
    }

    fn each(&self) -> impl Iterator<Item = (Role, &Table)> {
        [(Role::Predictions, &self.main)]
            .into_iter()
            .chain(self.targets.iter().map(|table| (Role::Outcomes, table)))
    }

    /// The first table that has something, or else the predictions', so that an error lists their columns.
    fn holder(&self, has: impl Fn(&Table) -> bool) -> Role {
        self.each().find(|(_, table)| has(table)).map_or(Role::Predictions, |(role, _)| role)
    }

    fn holder_of_outcomes(&self) -> Role {
        if self.targets.is_some() { Role::Outcomes } else { Role::Predictions }
    }
}

/// Says which file an error is about, unless it is the predictions'.
fn within(role: Role) -> impl Fn(Error) -> Error {
    move |error| if role == Role::Outcomes { fault::within("targets file")(error) } else { error }
}

/// The same for a note.
fn prefix(role: Role) -> &'static str {
    if role == Role::Outcomes { "in the targets file, " } else { "" }
}

pub(super) struct Reading<'o> {
    pub(super) options: &'o Config,
    purpose: Purpose,
    pub(super) tables: Tables,
    pub(super) plan: Plan,
    blanks: Blanks,
    join: Option<Join>,
    /// Whether arrays in single precision stay so. Probabilities that are all held are used in place, and so are better
    /// widened at once.
    pub(super) keeps_singles: bool,
}

impl<'o> Reading<'o> {
    pub(super) fn new(main: Table, purpose: Purpose, options: &'o Config) -> Result<Self> {
        let is_sample = purpose == Purpose::Sample;
        let open = |path: &Path| Table::open(path, Role::Outcomes, options).map_err(within(Role::Outcomes));
        let mut targets =
            options.files.targets_file.as_deref().filter(|_| is_sample).map(open).transpose()?;
        targets.iter_mut().for_each(|targets| targets.size = main.size);
        let mut tables = Tables { main, targets };
        let mut plan = Plan::new(&tables, purpose, options)?;
        tables.main.settle_marks(&plan.amounts(Role::Predictions), purpose == Purpose::Repair, options)?;
        if let Some(targets) = &mut tables.targets {
            targets
                .settle_marks(&plan.amounts(Role::Outcomes), false, options)
                .map_err(within(Role::Outcomes))?;
        }
        let mut told = std::mem::take(&mut plan.told);
        let join = options
            .files
            .join
            .as_deref()
            .filter(|_| is_sample)
            .map(|list| Join::new(list, &tables, &plan, &mut told, options));
        let join = join.transpose()?;
        plan.told = told;
        let blanks = if join.is_some() { Blanks::Inner } else { pairing::settle(&mut tables, &plan)? };
        let mut reading = Self {
            options,
            purpose,
            tables,
            plan,
            blanks,
            join,
            keeps_singles: options.parameters.contains_key("logits"),
        };
        reading.settle_axes()?;
        Ok(reading)
    }

    /// A list whose type leaves its length open has that of the first row that is kept. Where rows may lack members or
    /// classes, it has that of the longest. The first rows show whether they differ in their classes.
    fn settle_axes(&mut self) -> Result<()> {
        let mut takes_longest =
            self.options.input.skip_missing_members || self.options.input.skip_missing_classes;
        let mut slots = self.plan.slots.clone();
        let is_open =
            |slots: &[Slot]| slots.iter().flat_map(|slot| &slot.fields).any(|field| field.axes.is_none());
        let was_open = is_open(&slots);
        let mut pairs = self.pairs(self.tables.main.glance_size(), &[]);
        while (is_open(&slots) || was_open && takes_longest)
            && let Some(mut pair) = pairs.next()?
        {
            let (left_out, _) = self.filter(&mut pair)?;
            let leniency = Leniency::new(&left_out, self.options);
            for slot in &mut slots {
                let is_of_classes = leniency.absent.is_some() && matches!(slot.part, Part::Parameter(_));
                let can_grow =
                    is_of_classes || matches!(slot.part, Part::Parameter("members" | "member-weights"));
                let may_grow = takes_longest && can_grow;
                for field in slot.fields.iter_mut().filter(|field| field.axes.is_none() || may_grow) {
                    let column = pair.of(slot.role).column(field.column, &self.tables.of(slot.role).names)?;
                    if !column.may_hold_lists() {
                        // A file in which the column has only nulls says nothing.
                        let is_known =
                            column.spelling == Spelling::Csv || !column.array.data_type().is_null();
                        field.axes = field.axes.take().or(is_known.then(Vec::new));
                        continue;
                    }
                    let lists = Ragged::new(column, None, &leniency)
                        .map_err(|error| self.locate(&pair, slot.role, error))?;
                    let mut axes = (0..pair.main.rows)
                        .filter(|&row| !leniency.skips(row))
                        .filter_map(|row| lists.axes(row));
                    let differs = |axes: Vec<usize>, first: &[usize]| axes.len() == 1 && axes != first;
                    let first = axes.clone().next().unwrap_or_default();
                    takes_longest |= is_of_classes && axes.clone().any(|axes| differs(axes, &first));
                    field.axes = if takes_longest && can_grow {
                        axes.chain(field.axes.take()).max()
                    } else {
                        axes.next()
                    };
                }
            }
        }
        drop(pairs);
        slots.iter().try_for_each(|slot| slot.shape(&self.tables.of(slot.role).names).map(drop))?;
        self.plan.slots = slots;
        Ok(())
    }

    /// Whether no two labels of subgroups, which came from different batches, are spellings of one.
    pub(super) fn are_distinct(&self, columns: &[(&str, Vec<&str>)]) -> bool {
        let slots = self.plan.slots.iter().filter(|slot| slot.part == Part::Subgroups);
        slots.zip(columns).all(|(slot, (_, labels))| {
            slot.groups(Values::Labels(labels.iter().map(|&label| label.into()).collect())) == *labels
        })
    }

    /// Fails at once if the rows are known to be too many to hold.
    fn check_size(&self) -> Result<()> {
        let Some(rows) = self.tables.main.rows(&self.plan.columns(Role::Predictions)) else { return Ok(()) };
        let width = self.plan.slots.iter().map(Slot::width).max().unwrap_or(1);
        check::at_most("the number of values", rows.saturating_mul(width), limits::VALUES)?;
        check::at_most("the number of rows", rows, limits::ROWS).map(drop)
    }

    /// All rows that a pass has yet to give, after those that are `held`.
    pub(super) fn rest(&self, mut pass: Pass<'_>, mut held: Rows) -> Result<Input<'static>> {
        loop {
            let round = pass.round(&|_, rows| Ok(rows))?;
            if round.is_empty() {
                break;
            }
            round.into_iter().try_for_each(|rows| held.append(rows))?;
        }
        if !self.options.parameters.contains_key("logits") {
            held.widen();
        }
        let mut told = pass.finish(true)?;
        let input = self.input(held)?;
        told.add("", &[], &input.warnings);
        Ok(Input { assumptions: told.assumptions, warnings: told.warnings, ..input })
    }

    pub(super) fn whole(&self) -> Result<Input<'static>> {
        self.check_size()?;
        let input = self.rest(self.pass(&[]), Rows::default())?;
        let Some(path) =
            self.options.files.locations.peek().as_deref().filter(|_| self.purpose == Purpose::Sample)
        else {
            return Ok(input);
        };
        let table = Table::open(path, Role::Predictions, self.options);
        let locations =
            table.and_then(|table| Reading::new(table, Purpose::Locations, self.options)?.whole());
        Ok(input.locations(locations.map_err(fault::within("locations"))?))
    }
}
