//! The option `where`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use arrow_schema::DataType;
use jiff::SignedDuration;

use super::{Tables, select};
use crate::base::flag::flag;
use crate::base::moment::Moment;
use crate::base::names::listed;
use crate::base::text::normal;
use crate::io::cells::{self, Codes, Mark, Problem, is_missing, is_number};
use crate::io::format::Role;
use crate::io::table::{Column, Style, Told};
use crate::options::Config;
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

pub(super) struct Condition {
    text: String,
    pub(super) role: Role,
    pub(super) column: usize,
    name: String,
    test: Test,
    value: String,
    /// Whether the column's numbers are codes, so that 1.10 is not 1.1, nor 007 7.
    is_of_codes: bool,
}

/// A cell or a value in the form in which it is compared.
#[derive(PartialEq)]
enum Key {
    /// Apart from other numbers, since identifiers can have more digits than a double.
    Whole(i128),
    Number(f64),
    Moment(Moment),
    Length(SignedDuration),
    Text(String),
}

impl Key {
    fn new(text: &str, mark: Mark, is_length: bool) -> Result<Self> {
        let text = text.trim();
        if let Some(length) = is_length.then(|| text.parse().ok()).flatten() {
            return Ok(Self::Length(length));
        }
        if let Ok(whole) = text.parse() {
            return Ok(Self::Whole(whole));
        }
        // A date has its first sign after the year.
        let moment = text
            .get(.."2024-".len())
            .filter(|start| start.ends_with(['-', '/']))
            .and_then(|_| Moment::parse(text));
        Ok(match moment.ok_or_else(|| cells::number(text, mark)) {
            Ok(moment) => Self::Moment(moment),
            Err(Ok(number)) if !number.is_nan() => Self::Number(number),
            Err(Err(Problem::Ambiguous)) => return Err(Problem::Ambiguous.error(text, "a condition")),
            _ => Self::Text(normal(text)),
        })
    }

    /// Of a cell to a value. A time without an offset is meant as the cell's own clock shows it.
    fn order(&self, value: &Self) -> Option<Ordering> {
        match (self, value) {
            (Self::Whole(a), Self::Whole(b)) => Some(a.cmp(b)),
            (Self::Whole(a), Self::Number(b)) => (*a as f64).partial_cmp(b),
            (Self::Number(a), Self::Whole(b)) => a.partial_cmp(&(*b as f64)),
            (Self::Number(a), Self::Number(b)) => a.partial_cmp(b),
            (Self::Moment(a), Self::Moment(b)) if b.offset.is_none() => Some(a.clock.cmp(&b.clock)),
            (Self::Moment(a), Self::Moment(b)) => Some(a.since_1970().cmp(&b.since_1970())),
            (Self::Length(a), Self::Length(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

/// How some rows fared under a test.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) failed: usize,
    /// Those that were not left out already.
    pub(super) rows: usize,
    /// The first of their different cells.
    pub(super) seen: Vec<String>,
}

impl Tally {
    /// So many cells are shown, and one more tells that there are others.
    const SHOWN: usize = 12;

    fn see(&mut self, cell: &str) {
        if self.seen.len() <= Self::SHOWN && !self.seen.iter().any(|seen| seen == cell) {
            self.seen.push(cell.into());
        }
    }

    pub(super) fn add(&mut self, later: &Self) {
        self.failed += later.failed;
        self.rows += later.rows;
        later.seen.iter().for_each(|cell| self.see(cell));
    }

    fn cells(&self) -> String {
        let mut shown: Vec<&String> = self.seen.iter().take(Self::SHOWN).collect();
        shown.sort_unstable();
        listed(&shown) + if self.seen.len() > Self::SHOWN { " and more" } else { "" }
    }
}

/// The column, the test and the value. A name may hold a sign itself, so the first split that leaves a known one wins.
fn split(text: &str, is_name: impl Fn(&str) -> bool) -> Result<(&str, Test, &str)> {
    let split = |(at, _): (usize, char)| {
        let &(sign, test) = SIGNS.iter().find(|(sign, _)| text[at..].starts_with(sign))?;
        let value = text[at + sign.len()..].trim();
        let bare = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Some((text[..at].trim(), test, bare.unwrap_or(value)))
    };
    let splits = || text.char_indices().filter_map(split);
    splits().find(|(name, ..)| is_name(name)).or_else(|| splits().next()).ok_or_else(|| {
        Error::input(format!("{} takes COL=VALUE, or !=, <, <=, > or >=, not {text:?}", flag("where")))
            .with_hint("put it in quotes, or the shell takes < and > for itself")
    })
}

impl Condition {
    /// On whichever table has its column.
    pub(super) fn new(text: &str, tables: &Tables, options: &Config) -> Result<Self> {
        let is_name = |name: &str| tables.each().any(|(_, table)| table.names.iter().any(|own| own == name));
        let (name, test, value) = split(text, is_name)?;
        let role = tables.holder(|table| select::one(table, "where", name).is_ok());
        let table = tables.of(role);
        let column = select::one(table, "where", name)?;
        let may_be_code = !matches!(test, Test::Order(_))
            && is_number(value)
            && table.field(column).is_none_or(|field| *field.data_type() == DataType::Utf8);
        let is_of_codes = may_be_code && table.profiles(&[column], &Codes::new(options))?[0].is_of_codes();
        Ok(Self {
            text: text.into(),
            role,
            column,
            name: table.names[column].clone(),
            test,
            value: value.into(),
            is_of_codes,
        })
    }

    /// Whether it reads its column as amounts. Any other only sorts rows into kinds.
    pub(super) fn is_order(&self) -> bool {
        matches!(self.test, Test::Order(_))
    }

    pub(super) fn option(&self) -> impl std::fmt::Display {
        flag("where").set(&self.text)
    }

    /// Marks the rows that fail.
    pub(super) fn apply(&self, column: &Column, codes: &Codes, left_out: &mut [bool]) -> Result<Tally> {
        let text = column.texts(Style::Label)?;
        let is_length = matches!(column.array.data_type(), DataType::Duration(_));
        // A point that the user types is a decimal point, whatever the file has.
        let value = Key::new(
            &self.value,
            if self.value.contains('.') { Mark::Point } else { column.mark() },
            is_length,
        )?;
        let is_absent =
            |cell: &str| cell.is_empty() || codes.has(cell) || column.lacks_nulls() && is_missing(cell);
        let is_value_number = is_number(&self.value);
        let is_same = |row: usize, cell: &str| match () {
            () if self.value.is_empty() => Ok(is_absent(cell)),
            () if is_value_number && (self.is_of_codes || column.is_text_at(row)) => {
                Ok(cell.trim() == self.value)
            }
            () => Key::new(cell, column.mark(), is_length)
                .map(|key| key == value || key.order(&value) == Some(Equal)),
        };
        let incomparable = |cell: &str| {
            Error::input(format!(
                "{cell:?} in column {:?} cannot be compared with {:?}",
                self.name, self.value
            ))
            .with_hint("< and > take numbers, dates such as 2024-03-01, or lengths of time such as 90m")
        };
        let holds = |row: usize, cell: &str| match self.test {
            Test::Is => is_same(row, cell),
            Test::IsNot => is_same(row, cell).map(|same| !same),
            Test::Order(_) if is_absent(cell) || is_missing(cell) => Ok(false),
            Test::Order(wanted) => {
                let order = Key::new(cell, column.mark(), is_length)?.order(&value);
                order.map(|order| wanted.contains(&order)).ok_or_else(|| incomparable(cell))
            }
        };
        let mut tally = Tally::default();
        for (row, out) in left_out.iter_mut().enumerate().filter(|(_, out)| !**out) {
            let cell = text(row);
            *out = !holds(row, &cell).map_err(|error| error.at_row(row))?;
            tally.failed += usize::from(*out);
            tally.rows += 1;
            tally.see(&cell);
        }
        Ok(tally)
    }

    /// Once all rows are tested. Gives the note that counts them.
    pub(super) fn conclude(&self, tally: &Tally, told: &mut Told) -> Result<String> {
        let holds = format!("{:?} holds {}", self.name, tally.cells());
        if tally.failed == tally.rows && tally.rows > 0 {
            return Err(Error::input(format!("{} leaves no rows", self.option())).with_hint(holds));
        }
        if tally.failed == 0 && self.test == Test::IsNot {
            told.warnings.push(format!("{} leaves out nothing: {holds}", self.option()));
        }
        Ok(format!("{} left out {} of {} rows", self.option(), tally.failed, tally.rows))
    }
}
