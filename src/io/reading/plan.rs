//! From the options to the columns that give each part of an input.

use std::ops::Deref;

use arrow_schema::DataType;

use super::filter::Condition;
use super::select::{self, check_distinct, describe, existing, find};
use super::slot::{Form, NAMES, Part, Slot};
use super::{Purpose, Tables};
use crate::analysis::{FamilyInfo, OPTIONS, Section};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::input::Row;
use crate::io::cells::Codes;
use crate::io::format::Role;
use crate::io::table::{Blanks, Kind, Table, Told};
use crate::options::{Columns, Config};
use crate::{Error, Result};

/// Parameters that one number cannot stand for. `--members 50` would be meant as a count.
const NEVER_CONSTANT: [&str; 4] = ["members", "member-weights", "weights", "cov"];

/// The options that say how the rows were sampled or are told apart, and what their columns hold.
fn sampling(options: &Config) -> Vec<(&'static str, &Option<Columns>, Part, &'static str)> {
    let files = &options.files;
    let marks = files.marks().map(|(option, list, what)| (option, list, Part::Mark(option), what));
    let others = [
        ("long", &files.long, Part::Levels, "levels"),
        ("sample-weights", &files.sample_weights, Part::Weights, "sample weights"),
        ("cluster", &files.cluster, Part::Clusters, "clusters"),
        ("time", &files.time, Part::Times, "times"),
        ("model", &files.model, Part::Models, "models"),
        ("id", &files.id, Part::Ids, "identifiers"),
    ];
    [&marks[..], &others].concat()
}

#[derive(Default)]
pub(in crate::io) struct Plan {
    pub(in crate::io) slots: Vec<Slot>,
    /// The parameters that are one number in all rows.
    pub(in crate::io) constants: Vec<(&'static str, f64)>,
    pub(super) conditions: Vec<Condition>,
    /// Whether no option named the columns of the probabilities.
    pub(super) columns_by_default: bool,
    pub(super) told: Told,
}

struct Planner<'p> {
    tables: &'p Tables,
    options: &'p Config,
    plan: Plan,
}

/// The columns that hold no predictions or outcomes unless they are named, since other options name them.
fn claimed(table: &Table, options: &Config) -> Vec<usize> {
    let lists = sampling(options).into_iter().map(|(option, list, ..)| (option, list));
    let lists = lists.chain([
        ("join", &options.files.join),
        ("top-labels", &options.files.top_labels),
        ("key", &options.files.key),
    ]);
    lists.filter_map(|(option, list)| find(table, option, list.as_deref()?, &[]).ok()).flatten().collect()
}

/// The number that stands for a parameter in every row, where no column has that name.
fn constant(table: &Table, option: &str, text: &str) -> Option<f64> {
    let is_position = table.is_delimited() && !table.has_names && text.parse::<usize>().is_ok();
    text.parse().ok().filter(|_| !is_position && !NEVER_CONSTANT.contains(&option))
}

impl Planner<'_> {
    fn add(&mut self, part: Part, role: Role, columns: &[usize], form: Form) -> Result<()> {
        self.plan.slots.push(Slot::new(part, role, self.tables.of(role), columns, form, self.options)?);
        Ok(())
    }

    fn assume(&mut self, role: Role, what: &str, columns: &[usize]) {
        let note = describe(self.tables.of(role), what, columns);
        self.plan.told.add(super::prefix(role), &[note], &[]);
    }

    /// The columns of the predictions' table that these parts have taken so far.
    fn taken(&self, is_part: impl Fn(Part) -> bool) -> Vec<usize> {
        let slots =
            self.plan.slots.iter().filter(|slot| slot.role == Role::Predictions && is_part(slot.part));
        slots.flat_map(Slot::columns).collect()
    }

    /// In a file of their own they need not be named.
    fn outcomes(&mut self) -> Result<()> {
        let options = self.options;
        let role = self.tables.holder_of_outcomes();
        let table = self.tables.of(role);
        let columns = match options.files.target.as_deref().or((role == Role::Outcomes).then_some("*")) {
            Some(list) => {
                find(table, "target", list, &claimed(table, options)).map_err(super::within(role))?
            }
            None if table.stored == 1 => {
                return Err(Error::input("the file holds no outcomes")
                    .with_hint(format!("name their file with {}", flag("targets-file"))));
            }
            None => {
                let message = format!(
                    "name the outcomes with {}, or their file with {}",
                    flag("target"),
                    flag("targets-file")
                );
                return Err(Error::input(message).with_hint(existing(table)));
            }
        };
        let form = match (&columns[..], FamilyInfo::row_of(options.family()), options.files.event.is_some()) {
            ([_], ..) if options.files.top_labels.is_some() => Form::Tokens,
            ([_], Some(Row::Objects), _) => Form::Tokens,
            (&[own], Some(Row::Classes), false) => {
                let others =
                    (0..table.names.len()).filter(|&other| other != own).map(|other| &table.names[other]);
                let of_predictions = self.tables.main.names.iter().filter(|_| role == Role::Outcomes);
                Form::Classes(others.chain(of_predictions).cloned().collect())
            }
            ([_], Some(Row::Event), false) => {
                Form::Classes(options.input.positive.as_deref().map(Into::into).into_iter().collect())
            }
            _ => Form::Numbers,
        };
        if role == Role::Predictions {
            self.assume(role, "outcomes", &columns);
        }
        self.add(Part::Outcomes, role, &columns, form)
    }

    fn conditions(&mut self) -> Result<()> {
        for text in self.options.files.conditions.iter() {
            let condition = Condition::new(text, self.tables, self.options)?;
            let mut outcomes = self
                .plan
                .slots
                .iter()
                .filter(|slot| slot.part == Part::Outcomes && slot.role == condition.role);
            if outcomes.any(|slot| slot.columns().any(|column| column == condition.column)) {
                let warning = format!(
                    "{} chooses rows by their outcome, which can make a calibrated model look wrong",
                    condition.option()
                );
                self.plan.told.warnings.push(warning);
            }
            self.plan.conditions.push(condition);
        }
        Ok(())
    }

    /// Each part comes from whichever table has its column.
    fn sampling(&mut self, is_wanted: impl Fn(Part) -> bool) -> Result<()> {
        let options = self.options;
        let needs_key = [
            ("long", &options.files.long, "that the rows of one forecast share"),
            ("model", &options.files.model, "that tell the tasks apart"),
        ];
        if let Some((option, _, what)) =
            needs_key.iter().find(|row| row.1.is_some() && options.files.key.is_none())
        {
            return Err(Error::input(format!("{} needs {}, the columns {what}", flag(option), flag("key"))));
        }
        let has_levels = FamilyInfo::row_of(options.family()) == Some(Row::Levels);
        for (option, list, part, what) in sampling(options) {
            let Some(list) = list.as_deref().filter(|_| is_wanted(part)) else { continue };
            let role = self.tables.holder(|table| find(table, option, list, &[]).is_ok());
            let table = self.tables.of(role);
            let columns = if part == Part::Ids {
                // An identifier must not depend on the order in which its columns are named.
                let mut columns = find(table, option, list, &[])?;
                columns.sort_by_key(|&column| &table.names[column]);
                columns
            } else {
                vec![select::one(table, option, list)?]
            };
            let has_lengths = table
                .field(columns[0])
                .is_some_and(|field| matches!(field.data_type(), DataType::Duration(_)));
            let form = match part {
                Part::Clusters | Part::Ids => Form::Keys,
                Part::Models => Form::Labels(NAMES),
                Part::Levels if !has_levels && table.kind(columns[0], options)? != Kind::Numbers => {
                    Form::Labels(NAMES)
                }
                Part::Times if has_lengths => Form::Seconds,
                Part::Times if table.kind(columns[0], options)? != Kind::Numbers => Form::Labels(&[]),
                Part::Mark("event") if table.kind(columns[0], options)? != Kind::Numbers => {
                    Form::Labels(&["none"])
                }
                _ => Form::Numbers,
            };
            self.add(part, role, &columns, form)?;
            self.assume(role, what, &columns);
        }
        let Some(list) = options.files.key.as_deref() else { return Ok(()) };
        let role = self.tables.holder(|table| find(table, "key", list, &[]).is_ok());
        let mut columns = find(self.tables.of(role), "key", list, &[])?;
        // The long layout's key may well name the model too, which no two models would then share.
        let models = self.taken(|part| part == Part::Models);
        if role == Role::Predictions && columns.len() > 1 {
            columns.retain(|column| !models.contains(column));
        }
        self.add(Part::Keys, role, &columns, Form::Keys)
    }

    /// The columns of an option that must not tell the outcome, from whichever table has them.
    fn beside_outcomes(
        &self,
        option: &str,
        list: &str,
        passed: &[usize],
    ) -> Result<(Role, Vec<usize>, Option<usize>)> {
        let role = self.tables.holder(|table| find(table, option, list, &[]).is_ok());
        let columns =
            find(self.tables.of(role), option, list, if role == Role::Predictions { passed } else { &[] })?;
        let is_outcome = |slot: &&Slot| {
            slot.role == role
                && (slot.part == Part::Outcomes || slot.part == Part::Mark("event") && option == "features")
        };
        let outcome = self
            .plan
            .slots
            .iter()
            .filter(is_outcome)
            .flat_map(Slot::columns)
            .find(|column| columns.contains(column));
        Ok((role, columns, outcome))
    }

    fn subgroups(&mut self) -> Result<()> {
        let Some(list) = self.options.files.by.as_deref() else { return Ok(()) };
        let (role, columns, outcome) =
            self.beside_outcomes("by", list, &self.taken(|part| part == Part::Outcomes))?;
        if outcome.is_some() {
            let message =
                format!("{} cannot be the outcome: within one outcome, no model is calibrated", flag("by"));
            return Err(Error::input(message).with_hint("the report already looks at each class"));
        }
        columns
            .into_iter()
            .try_for_each(|column| self.add(Part::Subgroups, role, &[column], Form::Labels(NAMES)))
    }

    fn has_texts(&self) -> bool {
        FamilyInfo::row_of(self.options.family()) == Some(Row::Objects)
    }

    /// A pattern passes over text, as `.pred_*` must over `.pred_class`.
    fn parameter(&mut self, option: &str, list: &str, taken: &[usize]) -> Result<Vec<usize>> {
        let table = &self.tables.main;
        let columns = find(table, option, list, taken)?;
        if !list.contains('*') || self.has_texts() {
            return Ok(columns);
        }
        let is_named = |column: usize| list.split(',').any(|part| part.trim() == table.names[column]);
        let kinds = table.kinds(&columns, self.options)?;
        let texts =
            columns.iter().zip(kinds).filter(|&(&column, kind)| kind == Kind::Text && !is_named(column));
        let texts: Vec<usize> = texts.map(|(&column, _)| column).collect();
        if texts.is_empty() || texts.len() == columns.len() {
            return Ok(columns);
        }
        let note =
            format!("{} passes over the text in {}", flag(option), listed(&select::names(table, &texts)));
        self.plan.told.assumptions.push(note);
        Ok(columns.into_iter().filter(|column| !texts.contains(column)).collect())
    }

    /// A column's name can be a number. Where another option takes that column too, the number was probably meant.
    fn check_numbered(&self, outcomes: &[usize]) -> Result<()> {
        let used = [&self.taken(|part| matches!(part, Part::Parameter(_))), outcomes].concat();
        for slot in self.plan.slots.iter().rev() {
            let Part::Parameter(name) = slot.part else { continue };
            let Some(text) = self
                .options
                .parameters
                .get(name)
                .map(Deref::deref)
                .filter(|text| text.parse::<i64>().is_ok())
            else {
                continue;
            };
            if used.iter().filter(|&&column| column == slot.fields[0].column).count() > 1 {
                let message = format!(
                    "{} names the column {text}, which another option takes too",
                    flag(name).set(text)
                );
                return Err(
                    Error::input(message).with_hint(format!("for the number in every row, write {text}.0"))
                );
            }
        }
        Ok(())
    }

    fn parameters(&mut self, outcomes: &[usize], taken: &[usize]) -> Result<()> {
        let table = &self.tables.main;
        for name in OPTIONS.iter().filter(|info| info.section == Section::Parameters).map(|info| info.name) {
            let Some(list) = self.options.parameters.get(name).map(Deref::deref) else { continue };
            match (self.parameter(name, list, taken), constant(table, name, list)) {
                (Err(_), Some(value)) => self.plan.constants.push((name, value)),
                (Err(error), None) if list.parse::<usize>().is_ok() && !NEVER_CONSTANT.contains(&name) => {
                    return Err(error.with_hint(format!(
                        "{}; for the number in every row, write {list}.0",
                        existing(table)
                    )));
                }
                (columns, _) => {
                    let columns = columns?;
                    let form =
                        if self.has_texts() && name == "members" { Form::Tokens } else { Form::Numbers };
                    self.add(Part::Parameter(name), Role::Predictions, &columns, form)?;
                    self.assume(Role::Predictions, name, &columns);
                }
            }
        }
        let constants =
            self.plan.constants.iter().map(|(name, value)| format!("{name} is {value} in every row"));
        self.plan.told.assumptions.extend(constants);
        self.check_numbered(outcomes)
    }

    /// A column of numbers with a few words among them holds codes. Among many different numbers, a word is a fault.
    fn features(&mut self) -> Result<()> {
        let Some(list) = self.options.files.features.as_deref() else { return Ok(()) };
        let used = self.taken(|part| matches!(part, Part::Outcomes | Part::Parameter(_)));
        let (role, columns, outcome) = self.beside_outcomes(
            "features",
            list,
            &[used, claimed(&self.tables.main, self.options)].concat(),
        )?;
        let table = self.tables.of(role);
        if let Some(name) = outcome.map(|column| &table.names[column]) {
            let message = format!(
                "{name:?} is the outcome, so it cannot be a feature: within one outcome, no model is calibrated"
            );
            return Err(Error::input(message));
        }
        let kinds = table.kinds(&columns, self.options)?;
        let numeric: Vec<usize> = columns
            .iter()
            .zip(kinds)
            .filter(|(_, kind)| *kind == Kind::Numbers)
            .map(|(&column, _)| column)
            .collect();
        let untyped: Vec<usize> =
            numeric.iter().copied().filter(|&column| table.field(column).is_none()).collect();
        let profiles = table.profiles(&untyped, &Codes::new(self.options))?;
        let is_of_codes = |column: usize| {
            untyped
                .iter()
                .zip(&profiles)
                .any(|(&own, profile)| own == column && profile.has_words && !profile.has_many_numbers())
        };
        for &column in &columns {
            let form = if numeric.contains(&column) && !is_of_codes(column) {
                Form::Numbers
            } else {
                Form::Labels(&["none"])
            };
            self.add(Part::Feature, role, &[column], form)?;
        }
        self.assume(role, "features", &columns);
        Ok(())
    }

    /// The groups and features that a map reads. A feature such as `x[2]` is part of the column `x`.
    fn of_map(&mut self) -> Result<()> {
        let table = &self.tables.main;
        let mut added = Vec::new();
        for (name, is_number) in &self.options.of_map {
            let named = |name: &str| {
                table.names.iter().position(|own| own == name).or_else(|| select::one(table, "by", name).ok())
            };
            let column =
                named(name).or_else(|| named(name.strip_suffix(']')?.rsplit_once('[')?.0)).ok_or_else(
                    || Error::input(format!("the map needs the column {name:?}")).with_hint(existing(table)),
                )?;
            if !added.contains(&column) {
                added.push(column);
                let form = if *is_number { Form::Numbers } else { Form::Labels(NAMES) };
                self.add(Part::Feature, Role::Predictions, &[column], form)?;
            }
        }
        Ok(())
    }

    /// Every numeric column that has no other use.
    fn default_probabilities(&mut self, taken: &[usize]) -> Result<()> {
        let table = &self.tables.main;
        let sorts = |condition: &&Condition| condition.role == Role::Predictions && !condition.is_order();
        let sorting = self.plan.conditions.iter().filter(sorts).map(|condition| condition.column);
        let taken: Vec<usize> =
            taken.iter().copied().chain(self.taken(|part| part == Part::Feature)).chain(sorting).collect();
        let free: Vec<usize> = (0..table.names.len())
            .filter(|column| !taken.contains(column) && !table.is_aside(*column))
            .collect();
        let kinds = table.kinds(&free, self.options)?;
        let columns: Vec<usize> = free
            .into_iter()
            .zip(kinds)
            .filter(|(_, kind)| *kind == Kind::Numbers)
            .map(|(column, _)| column)
            .collect();
        if columns.is_empty() {
            let first = table.batches_of(table.glance_size(), &[], Blanks::Inner).next().transpose()?;
            check::rows("a data set", first.map_or(0, |batch| batch.rows), 1)?;
            return Err(Error::input("no numeric column is left to hold the probabilities")
                .with_hint(existing(table)));
        }
        let columns = check_distinct(table, "probs", columns)?;
        self.plan.columns_by_default = true;
        self.assume(Role::Predictions, "probs", &columns);
        self.add(Part::Parameter("probs"), Role::Predictions, &columns, Form::Numbers)
    }
}

impl Plan {
    pub(super) fn new(tables: &Tables, purpose: Purpose, options: &Config) -> Result<Self> {
        let is_sample = matches!(purpose, Purpose::Sample | Purpose::Hub);
        let mut planner = Planner { tables, options, plan: Self::default() };
        let outcomes = if purpose == Purpose::Repair {
            // New predictions may well lack the outcomes that the map was fitted on.
            options
                .files
                .target
                .as_deref()
                .and_then(|list| find(&tables.main, "target", list, &[]).ok())
                .unwrap_or_default()
        } else if purpose == Purpose::Hub {
            Vec::new()
        } else {
            planner.outcomes()?;
            planner.taken(|part| part == Part::Outcomes)
        };
        if purpose != Purpose::Locations {
            planner.conditions()?;
            planner.sampling(|part| is_sample || part == Part::Levels)?;
        }
        if is_sample {
            planner.subgroups()?;
        }
        let taken =
            [outcomes.clone(), planner.taken(|part| part == Part::Subgroups), claimed(&tables.main, options)]
                .concat();
        planner.parameters(&outcomes, &taken)?;
        if let Some(list) = options.files.top_labels.as_deref() {
            let columns = find(&tables.main, "top-labels", list, &outcomes)?;
            planner.assume(Role::Predictions, "top labels", &columns);
            planner.add(Part::TopLabels, Role::Predictions, &columns, Form::Tokens)?;
        }
        match purpose {
            Purpose::Sample | Purpose::Hub => planner.features()?,
            Purpose::Repair => planner.of_map()?,
            Purpose::Locations => {}
        }
        let has_parameters = !planner.plan.constants.is_empty()
            || !planner.taken(|part| matches!(part, Part::Parameter(_))).is_empty();
        if !has_parameters && FamilyInfo::row_of(options.family()) == Some(Row::Classes) {
            planner.default_probabilities(&taken)?;
        }
        Ok(planner.plan)
    }

    /// The columns of a table that are read at all.
    pub(super) fn columns(&self, role: Role) -> Vec<usize> {
        let tested = self
            .conditions
            .iter()
            .filter(|condition| condition.role == role)
            .map(|condition| condition.column);
        self.slots.iter().filter(|slot| slot.role == role).flat_map(Slot::columns).chain(tested).collect()
    }

    /// Those that are read as amounts, and so settle the decimal mark.
    pub(super) fn amounts(&self, role: Role) -> Vec<usize> {
        let ordered =
            self.conditions.iter().filter(|condition| condition.role == role && condition.is_order());
        let slots = self.slots.iter().filter(|slot| slot.role == role && slot.form == Form::Numbers);
        slots.flat_map(Slot::columns).chain(ordered.map(|condition| condition.column)).collect()
    }
}
