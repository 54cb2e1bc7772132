//! The values of some rows, and the input that they make.

use super::Reading;
use super::slot::BETWEEN_TOKENS;
use super::slot::{Form, NAMES, Part, Slot, Values};
use crate::Error;
use crate::analysis::Input;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::lines::Lines;
use crate::input::array::Array;
use crate::input::{Long, Targets};
use crate::io::table::Table;
use crate::{Result, limits};

#[derive(Default)]
pub(in crate::io) struct Rows {
    pub(in crate::io) count: usize,
    /// For each slot.
    pub(super) values: Vec<Values>,
    /// For each row, or empty if no option leaves any out.
    pub(in crate::io) left_out: Vec<bool>,
    pub(super) lines: Lines,
}

impl Rows {
    pub(in crate::io) fn append(&mut self, later: Self) -> Result<()> {
        if self.count == 0 {
            *self = later;
            return Ok(());
        }
        self.lines.append(self.count, later.lines, later.count);
        self.count = check::at_most("the number of rows", self.count + later.count, limits::ROWS)?;
        self.left_out.extend(later.left_out);
        self.values
            .iter_mut()
            .zip(later.values)
            .filter(|_| later.count > 0)
            .try_for_each(|(all, more)| all.append(more))
    }

    /// The number that no option leaves out.
    pub(in crate::io) fn kept(&self) -> usize {
        self.count - self.left_out.iter().filter(|&&out| out).count()
    }

    /// A copy of the first few, which is enough to tell their shape.
    pub(in crate::io) fn head(&self) -> Self {
        const ROWS: usize = 16;
        let count = self.count.min(ROWS);
        let head = |values: &Values| match values {
            Values::Doubles(all) => Values::Doubles(all[..all.len() / self.count * count].to_vec()),
            Values::Singles(all) => Values::Singles(all[..all.len() / self.count * count].to_vec()),
            Values::Labels(all) => Values::Labels(all[..count].to_vec()),
        };
        Self { count, values: self.values.iter().map(head).collect(), ..Self::default() }
    }

    pub(super) fn widen(&mut self) {
        for values in self.values.iter_mut().filter(|values| matches!(values, Values::Singles(_))) {
            *values = Values::Doubles(std::mem::replace(values, Values::Doubles(Vec::new())).doubles());
        }
    }
}

/// Only a text file has no other way to mark a gap.
fn doubtful_cluster(labels: &[String], slot: &Slot, table: &Table) -> Option<String> {
    let is_doubtful = |label: &&String| NAMES.iter().any(|word| label.eq_ignore_ascii_case(word));
    let label = table.field(slot.fields[0].column).is_none().then(|| labels.iter().find(is_doubtful))??;
    Some(format!(
        "{label} is taken as the name of a cluster; if it marks a missing one, give {}",
        flag("missing").set(label)
    ))
}

impl Reading<'_> {
    /// Without the notes that only a whole [pass](super::Pass) can give.
    pub(in crate::io) fn input(&self, rows: Rows) -> Result<Input<'static>> {
        let mut input = Input::new(self.options.family())?;
        let mut levels = None;
        let none = std::iter::repeat_with(|| Values::Doubles(Vec::new()));
        for (slot, values) in self.plan.slots.iter().zip(rows.values.into_iter().chain(none)) {
            let table = self.tables.of(slot.role);
            let name = &table.names[slot.fields[0].column];
            input = match (slot.part, &slot.form) {
                (Part::Outcomes, _) => Input { targets: Some(slot.targets(values, table)?), ..input },
                (Part::TopLabels, _) => {
                    let Some(Targets::Labels(outcomes, _)) = input.targets.take() else {
                        return Err(Error::input(format!(
                            "{} needs outcomes in one column",
                            flag("top-labels")
                        )));
                    };
                    let joined = values.labels();
                    let labels: Vec<Vec<&str>> =
                        joined.iter().map(|row| row.split(BETWEEN_TOKENS).collect()).collect();
                    input.top_labels(&labels, &outcomes)
                }
                (Part::Parameter(_), Form::Tokens) => {
                    let Some(Targets::Labels(outcomes, _)) = input.targets.take() else {
                        return Err(Error::input("sequences need outcomes in one column"));
                    };
                    // Spaces around a cell come from how the file was saved.
                    let text = |cell: &str| match cell.trim() {
                        cell if self.options.files.missing.iter().any(|code| code == cell) => String::new(),
                        cell => cell.into(),
                    };
                    let members = values
                        .labels()
                        .iter()
                        .map(|row| row.split(BETWEEN_TOKENS).map(text).collect())
                        .collect();
                    input
                        .sequences(members, outcomes.iter().map(|cell| text(cell)).collect())
                        .map_err(|error| rows.lines.locate(error))?
                }
                (Part::Parameter(name), _) => input.parameter(name, slot.array(values, table)?),
                (Part::Weights, _) => input.sample_weights(slot.array(values, table)?),
                (Part::Mark(option), _) => input.marked(option, slot.targets(values, table)?),
                (Part::Times, Form::Labels(_)) => input.dates(values.labels()),
                (Part::Times, _) => input.times(slot.array(values, table)?),
                (Part::Ids, _) => input.ids(values.labels()),
                (Part::Subgroups, _) => input.and_by(name, slot.groups(values)),
                (Part::Feature, Form::Numbers) => input.feature(name, slot.array(values, table)?),
                (Part::Feature, _) => input.factor(name, slot.groups(values)),
                (Part::Clusters, _) => {
                    let labels = values.labels();
                    input.warnings.extend(doubtful_cluster(&labels, slot, table));
                    input.clusters(labels)
                }
                (Part::Levels, _) => {
                    levels = Some(slot.targets(values, table)?);
                    input
                }
                (Part::Keys, _) => {
                    Input { long: levels.take().map(Long::Rows), ..input }.keys(values.labels())
                }
                (Part::Models, _) => input.models(values.labels()),
            };
        }
        for &(name, value) in &self.plan.constants {
            input = input.parameter(name, Array::column(vec![value; rows.count]));
        }
        Ok(Input {
            lines: rows.lines,
            left_out: rows.left_out,
            has_ignored: self.ignorable().is_some(),
            is_from_file: true,
            columns_by_default: self.plan.columns_by_default,
            ..input
        })
    }
}
