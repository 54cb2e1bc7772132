//! Which columns are which.

use wildmatch::WildMatch;

use super::table::Table;
use crate::analysis::labels::listed;
use crate::analysis::{Array, Input, OPTIONS, Options, Section, Targets};
use crate::{Error, Result};

/// Parameters that are often the same in every row, and may then be given as a number.
const CONSTANTS: [&str; 7] = ["df", "trials", "size", "alpha", "shape", "sd", "scale"];

fn existing(table: &Table<'_>) -> String {
    let names: Vec<&String> = table.names.iter().filter(|name| !name.is_empty()).collect();
    let looks_like_data = table.has_names
        && !table.lines.is_empty()
        && names
            .iter()
            .any(|name| name.contains(['.', ',']) && name.replace(',', ".").parse::<f64>().is_ok());
    format!(
        "the columns are {}{}",
        listed(&names),
        if looks_like_data { "; if that is a row of data, give --no-header" } else { "" }
    )
}

/// The columns that a list of names and patterns picks. Patterns pass over `taken` and the index.
fn find(table: &Table<'_>, option: &str, list: &str, taken: &[usize]) -> Result<Vec<usize>> {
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
                        && !table.is_index(*column)
                        && pattern.matches(&table.names[*column])
                })
                .collect::<Vec<_>>()
        };
        let is_pattern = part.contains('*') && named(str::to_owned).is_empty();
        let attempts = if is_pattern {
            [matching(WildMatch::new(part)), matching(WildMatch::new_case_insensitive(part))]
        } else {
            [named(str::to_owned), named(str::to_lowercase)]
        };
        match attempts.into_iter().find(|found| !found.is_empty()) {
            None => {
                return Err(Error::input(format!("--{option} names {part:?}, which matches no column"))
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

fn check_distinct(table: &Table<'_>, option: &str, columns: Vec<usize>) -> Result<Vec<usize>> {
    let mut seen = std::collections::HashSet::new();
    match columns.iter().find(|&&column| !seen.insert(&table.names[column])) {
        Some(&column) => {
            Err(Error::input(format!("the column {:?} occurs twice in --{option}", table.names[column])))
        }
        None => Ok(columns),
    }
}

/// The columns of the outcomes. In a file of their own they need not be named.
pub(super) fn targets(table: &Table<'_>, options: &Options, own_file: bool) -> Result<Vec<usize>> {
    match options.get("target").or(own_file.then_some("*")) {
        Some(list) => find(table, "target", list, &[]),
        None if table.names.len() == 1 => {
            Err(Error::input("the file holds no outcomes").with_hint("name their file with --targets-file"))
        }
        None => Err(Error::input("name the outcomes with --target, or their file with --targets-file")
            .with_hint(existing(table))),
    }
}

pub(super) fn input(
    mut table: Table<'_>,
    outside: Option<(Targets<'static>, Vec<String>)>,
    by: Option<&str>,
    options: &Options,
) -> Result<Input<'static>> {
    let (mut input, mut taken, mut read) = (Input::new(), Vec::new(), Vec::new());
    if let Some((targets, assumptions)) = outside {
        input.targets = Some(targets);
        table
            .assumptions
            .extend(assumptions.iter().map(|assumption| format!("in the targets file, {assumption}")));
    } else {
        taken = targets(&table, options, false)?;
        input.targets = Some(table.outcomes(&taken, options)?);
        read.push(("outcomes", taken.clone()));
    }
    if let Some(name) = by {
        let &[column] = &find(&table, "by", name, &[])?[..] else {
            return Err(Error::input("--by takes one column"));
        };
        input = input.by(table.names[column].clone(), table.labels(column, &["none".into(), "na".into()])?);
        if taken.contains(&column) {
            return Err(Error::input(
                "--by cannot be the outcome: within one outcome, no model is calibrated",
            )
            .with_hint("the report already looks at each class"));
        }
        taken.push(column);
    }
    let mut constants = Vec::new();
    for name in OPTIONS.iter().filter(|info| info.section == Section::Parameters).map(|info| info.name) {
        let Some(list) = options.get(name) else { continue };
        match (find(&table, name, list, &taken), list.parse::<f64>()) {
            (Err(_), Ok(value)) if table.has_names && CONSTANTS.contains(&name) => {
                constants.push((name, value))
            }
            (columns, _) => {
                let columns = columns?;
                input = input.parameter(name, table.array(&columns)?);
                read.push((name, columns));
            }
        }
    }
    if input.parameters.is_empty() && options.family() == "categorical" {
        let candidates: Vec<usize> = (0..table.names.len())
            .filter(|column| !taken.contains(column) && !table.is_index(*column))
            .collect();
        let columns: Vec<usize> =
            candidates.into_iter().filter(|&column| table.columns.is_numeric(column)).collect();
        if columns.is_empty() {
            return Err(Error::input("no numeric column is left to hold the probabilities")
                .with_hint(existing(&table)));
        }
        let columns = check_distinct(&table, "probs", columns)?;
        input = input.parameter("probs", table.array(&columns)?);
        input.columns_by_default = true;
        read.push(("probs", columns));
    }
    let rows = input.parameters.first().map_or(0, |(_, array)| array.rows());
    for (name, value) in constants {
        input = input.parameter(name, Array::column(vec![value; rows]));
        table.assumptions.push(format!("{name} is {value} in every row"));
    }
    let describe = |(role, columns): &(&str, Vec<usize>)| match &columns[..] {
        [first, _, _, _, .., last] => format!(
            "{role} from {} columns, {} to {}",
            columns.len(),
            table.names[*first],
            table.names[*last]
        ),
        _ => format!(
            "{role} from {}",
            listed(&columns.iter().map(|&column| &table.names[column]).collect::<Vec<_>>())
        ),
    };
    input.assumptions = read.iter().map(describe).collect();
    input.assumptions.append(&mut table.assumptions);
    Ok(Input { lines: table.lines, warnings: table.warnings, ..input })
}
