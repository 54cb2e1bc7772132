//! The option `where`.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::{BTreeSet, HashMap};

use super::cells::{self, Mark, Problem, is_missing};
use super::select;
use super::table::{Table, is_code};
use crate::analysis::Options;
use crate::analysis::labels::listed;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::text::normal;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Is,
    IsNot,
    Order(&'static [Ordering]),
}

/// Longer signs come before those that they start with.
const SIGNS: [(&str, Test); 7] = [
    ("==", Test::Is),
    ("!=", Test::IsNot),
    ("<=", Test::Order(&[Less, Equal])),
    (">=", Test::Order(&[Greater, Equal])),
    ("=", Test::Is),
    ("<", Test::Order(&[Less])),
    (">", Test::Order(&[Greater])),
];

pub(super) struct Condition<'o> {
    text: &'o str,
    column: &'o str,
    test: Test,
    value: &'o str,
}

/// A cell or a value in the form in which it is compared.
#[derive(PartialEq)]
enum Key {
    /// Apart from other numbers, since identifiers can have more digits than a double.
    Whole(i128),
    Number(f64),
    /// A date, perhaps with a time, in a spelling that sorts.
    Moment(String),
    Text(String),
}

/// 2024-03-01, or 2024-03-01T12:30 with or without seconds, in UTC or without a zone.
fn moment(text: &str) -> Option<String> {
    const PATTERN: &str = "0000-00-00 00:00:00.000000000";
    let text = text.trim_end_matches('Z').trim_end_matches("+00:00").replace('T', " ");
    let fits = |(found, wanted): (char, char)| found == wanted || wanted == '0' && found.is_ascii_digit();
    (matches!(text.len(), 10 | 16 | 19..=29) && text.chars().zip(PATTERN.chars()).all(fits))
        .then(|| text.clone() + &PATTERN[text.len()..])
}

impl Key {
    fn new(text: &str, mark: Mark) -> Result<Self> {
        let text = text.trim();
        Ok(match (text.parse(), cells::number(text, mark)) {
            (Ok(whole), _) => Self::Whole(whole),
            (_, Ok(number)) if !number.is_nan() => Self::Number(number),
            (_, Err(Problem::Ambiguous)) => return Err(Problem::Ambiguous.error(text, "a condition")),
            _ => moment(text).map_or_else(|| Self::Text(normal(text)), Self::Moment),
        })
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Some(a.cmp(b)),
            (Self::Whole(a), Self::Number(b)) => (*a as f64).partial_cmp(b),
            (Self::Number(a), Self::Whole(b)) => a.partial_cmp(&(*b as f64)),
            (Self::Number(a), Self::Number(b)) => a.partial_cmp(b),
            (Self::Moment(a), Self::Moment(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl<'o> Condition<'o> {
    /// A name may hold a sign itself, so the first split that leaves one of `names` wins.
    fn new(text: &'o str, names: &[&String]) -> Result<Self> {
        let split = |(at, _): (usize, char)| {
            let &(sign, test) = SIGNS.iter().find(|(sign, _)| text[at..].starts_with(sign))?;
            let value = text[at + sign.len()..].trim();
            let bare = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            Some(Self { text, column: text[..at].trim(), test, value: bare.unwrap_or(value) })
        };
        let splits = || text.char_indices().filter_map(split);
        let known = splits().find(|condition| names.iter().any(|name| *name == condition.column));
        known.or_else(|| splits().next()).ok_or_else(|| {
            Error::input(format!("{} takes COL=VALUE, or !=, <, <=, > or >=, not {text:?}", flag("where")))
                .with_hint("put it in quotes, or the shell takes < and > for itself")
        })
    }

    /// Marks the rows that fail, and says how many were not left out already.
    fn apply(&self, table: &mut Table<'_>, options: &Options, left_out: &mut Vec<bool>) -> Result<String> {
        let column = select::one(table, "where", self.column)?;
        let (cells, name) = (table.columns.texts(column)?, table.names[column].clone());
        if left_out.is_empty() {
            left_out.resize(cells.len(), false);
        }
        check::size(&format!("the number of rows of {name:?}"), cells.len(), left_out.len())?;
        // A point that the user types is a decimal point, whatever the file has.
        let value = Key::new(self.value, if self.value.contains('.') { Mark::Point } else { table.mark })?;
        let is_code = is_code(options);
        let is_absent = |cell: &str| is_missing(cell) || is_code(cell);
        let is_same = |cell: &str| {
            let key = Key::new(cell, table.mark)?;
            let both_absent =
                is_absent(cell) && (self.value.is_empty() || cell.is_empty() && is_missing(self.value));
            Ok(key == value || key.order(&value) == Some(Equal) || both_absent)
        };
        let holds = |cell: &str| match self.test {
            Test::Is => is_same(cell),
            Test::IsNot => is_same(cell).map(|same| !same),
            Test::Order(_) if is_absent(cell) => Ok(false),
            Test::Order(wanted) => match Key::new(cell, table.mark)?.order(&value) {
                Some(order) => Ok(wanted.contains(&order)),
                None => Err(Error::input(format!(
                    "{cell:?} in column {name:?} cannot be compared with {:?}",
                    self.value
                ))
                .with_hint("< and > take numbers, or dates such as 2024-03-01")),
            },
        };
        let (mut known, mut failed, mut rows) = (HashMap::new(), 0, 0);
        for (row, (cell, out)) in cells.iter().zip(left_out).enumerate().filter(|(_, (_, out))| !**out) {
            let verdict = known.entry(cell).or_insert_with(|| holds(cell));
            *out = !verdict.clone().map_err(|error| table.locate(error.at_row(row)))?;
            (failed, rows) = (failed + usize::from(*out), rows + 1);
        }
        let values = || listed(&known.keys().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>());
        let option = flag("where").set(self.text);
        if failed == rows && !table.is_batch {
            return Err(Error::input(format!("{option} leaves no rows"))
                .with_hint(format!("{name:?} holds {}", values())));
        }
        if failed == 0 && self.test == Test::IsNot && !table.is_batch {
            table.warnings.push(format!("{option} leaves out nothing: {name:?} holds {}", values()));
        }
        Ok(format!("{option} left out {failed} of {rows} rows"))
    }
}

/// Marks the rows that fail a condition, in whichever table has its column. Returns the columns of
/// `table` that only sort rows into kinds, and so are no predictions.
pub(super) fn apply<'s>(
    table: &mut Table<'s>,
    mut targets: Option<&mut Table<'s>>,
    outcomes: &[usize],
    options: &Options,
) -> Result<Vec<usize>> {
    let (mut left_out, mut kinds) = (Vec::new(), Vec::new());
    for text in options.each("where") {
        let names: Vec<&String> =
            table.names.iter().chain(targets.iter().flat_map(|own| &own.names)).collect();
        let condition = Condition::new(text, &names)?;
        let find = |table: &Table<'_>| select::one(table, "where", condition.column).ok();
        let (ours, theirs) = (find(table), targets.as_deref().and_then(find));
        let tested = if targets.is_some() { theirs.filter(|_| ours.is_none()) } else { ours };
        if tested.is_some_and(|column| outcomes.contains(&column)) {
            table.warnings.push(format!(
                "{} chooses rows by their outcome, which can make a calibrated model look wrong",
                flag("where").set(text)
            ));
        }
        kinds.extend(ours.filter(|_| !matches!(condition.test, Test::Order(_))));
        let holder = targets.as_deref_mut().filter(|_| ours.is_none() && theirs.is_some()).unwrap_or(table);
        let note = condition.apply(holder, options, &mut left_out)?;
        table.assumptions.extend((!table.is_batch).then_some(note));
    }
    table.left_out = left_out;
    Ok(kinds)
}
