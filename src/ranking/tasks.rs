//! Which rows of the models answer the same task.

use std::collections::HashMap;

use super::entrant::Entrant;
use crate::analysis::Input;
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::base::{check, limits};
use crate::repair::check_alike;
use crate::{Design, Error, Result};

/// In place of a row, for a task that a model does not answer.
pub(super) const UNANSWERED: u32 = u32::MAX;

/// They are numbered as they first appear.
pub(super) struct Tasks<'a> {
    /// For each model: its row for each task.
    pub(super) rows: Vec<Vec<u32>>,
    pub(super) design: Design,
    /// Each column of the subgroups, by name.
    pub(super) groups: Vec<(&'a str, Vec<&'a str>)>,
}

/// For each input: one number for each of its keys, which all inputs share. Without keys, rows meet by position.
fn numbers(inputs: &[&Input<'_>]) -> Result<Vec<Option<Vec<usize>>>> {
    if inputs.iter().any(|input| input.keys.is_none() && (input.models.is_some() || inputs[0].keys.is_some()))
        || inputs.iter().any(|input| input.keys.is_some() != inputs[0].keys.is_some())
    {
        return Err(Error::input(format!("each model needs {}, which tells the tasks apart", flag("key"))));
    }
    let mut known = HashMap::<&str, usize>::new();
    let mut all = Vec::new();
    for input in inputs {
        let numbered = input.keys.as_ref().map(|keys| {
            let number = |name| {
                let next = known.len();
                *known.entry(name).or_insert(next)
            };
            keys.names.iter().map(String::as_str).map(number).collect()
        });
        all.push(numbered);
    }
    Ok(all)
}

fn check_pair(
    both: [&Entrant<'_>; 2],
    pairs: &[[usize; 2]],
    key: &dyn Fn(usize) -> String,
    score: &str,
) -> Result<()> {
    let refusal = format!("the models {:?} and {:?} cannot be compared", both[0].name, both[1].name);
    let [ours, theirs] = both.map(|each| &each.view.names);
    let is_shared = |name: &String| theirs.contains(name);
    if ours != theirs && ours.iter().any(is_shared) && (score == "rps" || !ours.iter().all(is_shared)) {
        return Err(Error::input(format!(
            "{refusal}: their classes are {}; and {}",
            listed(ours),
            listed(theirs)
        )));
    }
    check_alike(&both[0].view, &both[1].view, pairs, score).map_err(|error| {
        let task = error.row().map_or(String::new(), |row| format!(" in {}", key(row)));
        let told = Error::input(format!("{refusal}: {}{task}", error.kind()));
        error.hint().into_iter().fold(told, Error::with_hint)
    })
}

impl<'a> Tasks<'a> {
    pub(super) fn new(entrants: &[Entrant<'a>], inputs: &[&'a Input<'a>], score: &str) -> Result<Self> {
        let numbers = numbers(inputs)?;
        let elements = entrants[0].analysis.origin.per_entry();
        // By the number of a key and the element within it.
        let mut known = Vec::<u32>::new();
        // The model that answers a task first, and its row.
        let mut owners = Vec::<(usize, usize)>::new();
        let mut designs = Vec::new();
        let mut all = Self { rows: Vec::new(), design: Design::new(), groups: Vec::new() };
        for (model, entrant) in entrants.iter().enumerate() {
            let (input, origin, name) = (inputs[entrant.source], &entrant.analysis.origin, &entrant.name);
            check::size(
                &format!("the number of elements in a row of {name:?}"),
                origin.per_entry(),
                elements,
            )?;
            let keys = input.keys.as_ref().zip(numbers[entrant.source].as_ref());
            if keys.is_none() && origin.given != entrants[0].analysis.origin.given {
                let message =
                    format!("the models {:?} and {name:?} have different numbers of rows", entrants[0].name);
                return Err(Error::input(message).with_hint(format!("pair them by {}", flag("key"))));
            }
            let key = |row: usize| match keys {
                Some((keys, _)) => format!("the task {:?}", keys.name(origin.entry(row))),
                None => format!("row {}", origin.entry(row) + 1),
            };
            let refuse = |row: usize, message: String| Err(origin.locate(Error::input(message).at_row(row)));
            let groups = input.group_labels(origin, entrant.losses.len())?;
            if model == 0 {
                all.groups = groups.iter().map(|(name, _)| (*name, Vec::new())).collect();
            }
            check::size("the number of columns of subgroups", groups.len(), all.groups.len())?;
            let mut rows = vec![UNANSWERED; owners.len()];
            let mut new = Vec::new();
            let mut shared = vec![Vec::new(); model];
            for row in 0..entrant.losses.len() {
                let entry = origin.entry(row);
                if keys.is_some_and(|(keys, _)| keys.name(entry).is_empty()) {
                    return refuse(row, "a key is missing".into());
                }
                let number = keys.map_or(entry, |(keys, numbers)| numbers[keys.of[entry] as usize]);
                let place = number * elements + origin.row(row) % elements;
                known.resize(known.len().max(place + 1), UNANSWERED);
                if known[place] == UNANSWERED {
                    known[place] = owners.len() as u32;
                    owners.push((model, row));
                    rows.push(row as u32);
                    new.push(row);
                    all.groups.iter_mut().zip(&groups).for_each(|(all, own)| all.1.push(own.1[row]));
                    continue;
                }
                let task = known[place] as usize;
                if std::mem::replace(&mut rows[task], row as u32) != UNANSWERED {
                    let error = refuse(row, format!("the model {name:?} answers {} twice", key(row)));
                    let hint = format!("{} must name all columns that tell tasks apart", flag("key"));
                    return error.map_err(|error| error.with_hint(hint));
                }
                if let Some((all, _)) =
                    all.groups.iter().zip(&groups).find(|(all, own)| all.1[task] != own.1[row])
                {
                    return refuse(
                        row,
                        format!("{} has another {} for {name:?} than for other models", key(row), all.0),
                    );
                }
                let (owner, its_row) = owners[task];
                if let Some(part) =
                    entrant.view.data.design().difference(row, entrants[owner].view.data.design(), its_row)
                {
                    return refuse(
                        row,
                        format!("{} has another {part} for {name:?} than for other models", key(row)),
                    );
                }
                shared[owner].push([its_row, row]);
            }
            for (owner, pairs) in entrants.iter().zip(shared).filter(|(_, pairs)| !pairs.is_empty()) {
                check_pair([owner, entrant], &pairs, &key, score)?;
            }
            check::at_most(
                "the number of models times that of tasks",
                entrants.len() * owners.len(),
                limits::VALUES,
            )?;
            designs.extend((!new.is_empty()).then(|| entrant.view.data.design().select(&new)));
            all.rows.push(rows);
        }
        all.rows.iter_mut().for_each(|rows| rows.resize(owners.len(), UNANSWERED));
        let design = Design::joined(&designs);
        all.design =
            design.ok_or_else(|| Error::input("all models need the same weights, clusters and times"))?;
        Ok(all)
    }
}
