//! Which rows of an input are scored.

use std::collections::HashMap;

use super::Row;
use super::array::Array;
use super::objects::NO_MEMBER;
use super::{Input, Targets};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::names::{canonical, listed};
use crate::context::Context;
use crate::options::Config;
use crate::{Error, Result};

/// Marks the rows that are ignored, and says how many were not left out already.
fn mark(
    rows: usize,
    mut is_ignored: impl FnMut(usize) -> bool,
    ignored: &[String],
    left_out: &mut Vec<bool>,
) -> String {
    left_out.resize(rows, false);
    let (mut count, mut rows) = (0, 0);
    for (row, out) in left_out.iter_mut().enumerate().filter(|(_, out)| !**out) {
        *out = is_ignored(row);
        (count, rows) = (count + usize::from(*out), rows + 1);
    }
    note_of_ignored(count, rows, ignored)
}

pub(crate) fn note_of_ignored(count: usize, rows: usize, ignored: &[String]) -> String {
    format!("{} left out {count} of {rows} rows", flag("ignore-label").set(listed(ignored)))
}

/// Marks the rows whose label `ignore-label` names.
pub(crate) fn ignore(labels: &[String], ignored: &[String], left_out: &mut Vec<bool>) -> String {
    let (forms, mut known): (Vec<String>, _) =
        (ignored.iter().map(|label| canonical(label)).collect(), HashMap::new());
    let is_ignored =
        |row: usize| *known.entry(&labels[row]).or_insert_with(|| forms.contains(&canonical(&labels[row])));
    mark(labels.len(), is_ignored, ignored, left_out)
}

/// As `ignore`, without spelling out each pixel.
fn ignore_numbers(values: &[f64], ignored: &[String], left_out: &mut Vec<bool>) -> String {
    let number = |form: String| form.parse().ok().filter(|code: &f64| canonical(&code.to_string()) == form);
    let codes: Vec<f64> = ignored.iter().map(|label| canonical(label)).filter_map(number).collect();
    let is_ignored =
        |row: usize| codes.iter().any(|&code| code == values[row] || code.is_nan() && values[row].is_nan());
    mark(values.len(), is_ignored, ignored, left_out)
}

impl Input<'_> {
    /// The rows that a filter or an ignored label leaves out, with a note if that is news.
    fn unwanted(&self, options: &Config) -> Result<(Vec<bool>, Option<String>)> {
        let mut left_out = self.left_out.clone();
        let ignored = &options.input.ignore_label;
        let note = match &self.targets {
            _ if ignored.is_empty() || self.has_ignored => None,
            Some(Targets::Labels(labels, _)) => Some(ignore(labels, ignored, &mut left_out)),
            Some(Targets::Numbers(array)) if array.width() == 1 => {
                Some(ignore_numbers(array.values(), ignored, &mut left_out))
            }
            _ => return Err(Error::input(format!("{} needs outcomes in one column", flag("ignore-label")))),
        };
        Ok((left_out, note))
    }

    /// Leaves out the rows without an outcome. Nothing, if no other is left.
    #[cfg(feature = "io")]
    pub(crate) fn arrived(mut self) -> Option<Self> {
        let targets = self.targets.as_ref()?;
        self.left_out.resize(targets.rows(), false);
        let mut waiting = 0;
        for (row, out) in self.left_out.iter_mut().enumerate().filter(|(_, out)| !**out) {
            *out = match targets {
                Targets::Numbers(array) => array.numbers(row).iter().all(|value| value.is_nan()),
                Targets::Labels(labels, _) => labels[row].trim().is_empty(),
            };
            waiting += usize::from(*out);
        }
        self.assumptions.push(format!("predictions that still wait for their outcome: {waiting}"));
        self.left_out.contains(&false).then_some(self)
    }

    /// The number of whole members in a row, and the number that it has room for.
    fn members(&self, members: &Array<'_>, row: usize) -> (usize, usize) {
        let width = match &self.targets {
            Some(Targets::Numbers(array)) => array.width(),
            _ => 1,
        };
        let all = members.row(row).chunks(width);
        let all = all.filter(|member| self.space.is_none() || member[0] != NO_MEMBER);
        (all.clone().filter(|member| member.iter().all(|x| !x.is_nan())).count(), all.count())
    }

    /// Names the first column that is missing in this row, and for that reason fails it.
    fn missing(&self, row: usize, options: &Config) -> Option<String> {
        let in_parameter = |(name, array): &(String, Array<'_>)| {
            let column = array.missing(row, name)?;
            let is_excused = options.input.skip_missing_members
                && (name == "member-weights" || name == "members" && self.members(array, row).0 > 0);
            let is_absent =
                options.input.skip_missing_classes && array.numbers(row).iter().any(|x| !x.is_nan());
            (!is_excused && !is_absent).then_some(column)
        };
        let in_outcomes = || match self.targets.as_ref()? {
            Targets::Numbers(array) => array.missing(row, "the outcomes"),
            Targets::Labels(labels, name) => labels[row].trim().is_empty().then(|| name.clone()),
        };
        let in_sampling = || self.missing_in_sampling(row).map(Into::into);
        self.parameters.iter().find_map(in_parameter).or_else(in_outcomes).or_else(in_sampling)
    }

    fn tell_of_members(&self, rows: impl Iterator<Item = usize>, context: &Context<'_>) -> Result<()> {
        let members = self.get("members").ok_or_else(|| {
            let (option, family) = (flag("skip-missing-members"), flag("family").set("ensemble"));
            Error::input(format!("{option} is for {family}, not {}", self.family))
        })?;
        let (mut short, mut all, mut fewest) = (0, 0, usize::MAX);
        for (present, room) in rows.map(|row| self.members(members, row)) {
            (short, all, fewest) = (short + usize::from(present < room), all + 1, fewest.min(present));
        }
        context.assume(format!(
            "{short} of {all} rows lack members and are scored on those that they have, the smallest on {fewest}"
        ));
        Ok(())
    }

    fn drop_weightless(&self, kept: &mut Vec<usize>, context: &Context<'_>) -> Result<()> {
        let given = kept.len();
        kept.retain(|&row| !self.is_weightless(row));
        match given - kept.len() {
            0 => {}
            count if count < given => {
                context.assume(format!("a sample weight of 0 left out {count} of {given} rows"))
            }
            _ => return Err(Error::degenerate("all sample weights are zero, so no row counts")),
        }
        Ok(())
    }

    /// The rows that are left, if the options leave any of these `rows` out.
    pub(crate) fn kept(
        &self,
        rows: usize,
        options: &Config,
        context: &Context<'_>,
    ) -> Result<Option<Vec<usize>>> {
        self.check_shapes()?;
        if context.is_batch() && options.input.skip_missing_members {
            context.assume("rows that lack members are scored on those that they have");
        }
        let context = if context.is_batch() { &context.silent() } else { context };
        let (left_out, note) = self.unwanted(options)?;
        note.into_iter().for_each(|note| context.assume(note));
        let has_weightless = self.weights().is_some_and(|weights| weights.values().contains(&0.0));
        let mut kept: Option<Vec<usize>> =
            (options.input.drop_missing || left_out.contains(&true) || has_weightless)
                .then(|| (0..rows).filter(|&row| left_out.get(row) != Some(&true)).collect());
        if let Some(kept) = &mut kept {
            // These come first, since such a row may hold anything.
            self.drop_weightless(kept, context)?;
            let wanted = kept.len();
            if options.input.drop_missing {
                kept.retain(|&row| self.missing(row, options).is_none());
            }
            if kept.len() < wanted {
                context.warn(format!(
                    "{} of {wanted} rows were dropped for a missing value; results number the rows that are left",
                    wanted - kept.len()
                ));
            } else if wanted < rows {
                context.assume("results number the rows that are left");
            }
        }
        let n = kept.as_ref().map_or(rows, Vec::len);
        check::rows(if n < rows { "what is left after dropping" } else { "a data set" }, n, 1)?;
        if options.input.skip_missing_members {
            self.tell_of_members((0..n).map(|row| kept.as_ref().map_or(row, |kept| kept[row])), context)?;
        }
        Ok(kept)
    }

    /// How many of a batch's rows are unwanted, weightless, missing a value, and scored. Each counts once.
    pub(crate) fn fates(&self, options: &Config) -> Option<[usize; 4]> {
        let entries = self.targets.as_ref()?.rows();
        let flat = self.flattened(options, &Context::new(options)).ok()?;
        let (left_out, _) =
            flat.check_sampling(entries, options).and_then(|()| flat.unwanted(options)).ok()?;
        let (rows, drops, mut counts) = (flat.targets.as_ref()?.rows(), options.input.drop_missing, [0; 4]);
        if !drops && left_out.is_empty() && flat.weights().is_none() {
            return Some([0, 0, 0, rows]);
        }
        for row in 0..rows {
            counts[match () {
                () if left_out.get(row) == Some(&true) => 0,
                () if flat.is_weightless(row) => 1,
                () if drops && flat.missing(row, options).is_some() => 2,
                () => 3,
            }] += 1;
        }
        Some(counts)
    }

    /// The number of a batch's rows, if none of them is to be scored.
    pub(crate) fn void(&self, options: &Config) -> Option<usize> {
        self.fates(options).filter(|fates| fates[3] == 0).map(|fates| fates.iter().sum())
    }

    /// The error for a row, if it lacks a value.
    pub(crate) fn refuse_missing(&self, row: usize, options: &Config) -> Option<Error> {
        let code = options.files.missing.iter().map(|code| format!(", {code}")).collect::<String>();
        let error = Error::input(format!(
            "a value is missing (empty{code} or NaN) in {}",
            self.missing(row, options)?
        ));
        let drop = format!("leave such rows out with {}", flag("drop-missing"));
        let is_short = self.get("members").is_some_and(|members| {
            let (present, room) = self.members(members, row);
            (1..room).contains(&present) && !options.input.skip_missing_members
        });
        let has_some = |(_, array): &(String, Array<'_>)| {
            let values = array.numbers(row);
            values.iter().any(|x| x.is_nan()) && values.iter().any(|x| !x.is_nan())
        };
        if self.row == Row::Classes
            && !options.input.skip_missing_classes
            && self.parameters.iter().any(has_some)
        {
            let option = flag("skip-missing-classes");
            return Some(
                error.with_hint(format!("{drop}, or let each row have its own classes with {option}")),
            );
        }
        Some(error.with_hint(if is_short {
            format!(
                "score each row on the members that it has with {}, or {drop}",
                flag("skip-missing-members")
            )
        } else {
            drop
        }))
    }
}
