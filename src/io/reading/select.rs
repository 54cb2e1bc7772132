//! Which columns are which.

use wildmatch::WildMatch;

use crate::base::flag::flag;
use crate::base::names::listed;
use crate::base::text::normal;
use crate::io::format::pandas::UNNAMED;
use crate::io::table::Table;
use crate::{Error, Result};

/// The advice for a name that is not there.
pub(super) fn existing(table: &Table) -> String {
    let is_shown = |name: &&String| !name.is_empty() && (*name != UNNAMED || table.range().is_none());
    let names: Vec<&String> = table.names.iter().filter(is_shown).collect();
    let is_fraction =
        |name: &&String| name.contains(['.', ',']) && name.replace(',', ".").parse::<f64>().is_ok();
    let listing = format!("the columns are {}", listed(&names));
    if table.has_names && table.is_delimited() && names.iter().any(is_fraction) {
        return format!("{listing}; if that is a row of data, give {}", flag("no-header"));
    }
    listing
}

/// The columns that a list of names and patterns picks. Patterns pass over `taken` and the index.
pub(super) fn find(table: &Table, option: &str, list: &str, taken: &[usize]) -> Result<Vec<usize>> {
    let all = || 0..table.names.len();
    let parts: Vec<&str> = if table.names.iter().any(|name| name == list) {
        vec![list]
    } else {
        list.split(',').map(str::trim).collect()
    };
    let mut columns = Vec::new();
    for part in parts {
        let named = |fold: fn(&str) -> String| {
            all().filter(|&column| fold(&table.names[column]) == fold(part)).collect::<Vec<_>>()
        };
        let matching = |pattern: WildMatch| {
            all()
                .filter(|column| {
                    !taken.contains(column)
                        && !table.is_aside(*column)
                        && pattern.matches(&normal(&table.names[*column]))
                })
                .collect::<Vec<_>>()
        };
        let is_pattern = part.contains('*') && named(str::to_owned).is_empty();
        let attempts = if is_pattern {
            [
                matching(WildMatch::new(&normal(part))),
                matching(WildMatch::new_case_insensitive(&normal(part))),
            ]
        } else {
            [named(str::to_owned), named(|name| normal(name).to_lowercase().replace([' ', '-'], "_"))]
        };
        match attempts.into_iter().find(|found| !found.is_empty()) {
            None => {
                return Err(Error::input(format!(
                    "{} names {part:?}, which matches no column",
                    flag(option)
                ))
                .with_hint(existing(table)));
            }
            Some(found) if !is_pattern && found.len() > 1 => {
                return Err(Error::input(format!("{} columns are called {part:?}", found.len())));
            }
            Some(found) => columns.extend(found),
        }
    }
    check_distinct(table, option, columns)
}

pub(super) fn check_distinct(table: &Table, option: &str, columns: Vec<usize>) -> Result<Vec<usize>> {
    let mut seen = std::collections::HashSet::new();
    match columns.iter().find(|&&column| !seen.insert(&table.names[column])) {
        Some(&column) => Err(Error::input(format!(
            "the column {:?} occurs twice in {}",
            table.names[column],
            flag(option)
        ))),
        None => Ok(columns),
    }
}

pub(super) fn one(table: &Table, option: &str, name: &str) -> Result<usize> {
    match find(table, option, name, &[])?[..] {
        [column] => Ok(column),
        _ => Err(Error::input(format!("{} takes one column", flag(option)))),
    }
}

pub(super) fn names<'t>(table: &'t Table, columns: &[usize]) -> Vec<&'t String> {
    columns.iter().map(|&column| &table.names[column]).collect()
}

pub(super) fn describe(table: &Table, role: &str, columns: &[usize]) -> String {
    match &names(table, columns)[..] {
        [first, _, _, _, .., last] => format!("{role} from {} columns, {first} to {last}", columns.len()),
        few => format!("{role} from {}", listed(few)),
    }
}
