//! Every name that the run-time layer knows. The program's help is generated from this.

use super::families::FAMILIES;
use super::{methods, parameters};
use crate::method::estimators::{self, ESTIMATES};
use crate::options::{Command, OptionInfo, ROWS, Section, ValueKind, column};

/// What [`Analysis::test`](super::Analysis::test) runs.
pub const TESTS: &[&str] = column!(methods::TABLE, 0);
/// A line on each of the [`TESTS`].
pub const TESTS_HELP: &[&str] = column!(methods::TABLE, 1);

const FAMILY_NAMES: &[&str] = column!(FAMILIES, name);

/// All options: the rows of their table, with what the tables of families and estimators add.
pub const OPTIONS: &[OptionInfo] = &{
    let mut all = [ROWS[0]; ROWS.len() + parameters::COUNT];
    let mut k = 0;
    while k < all.len() {
        // The parameters follow the options that say how the input is read.
        all[k] = match k.checked_sub(READING) {
            None => with_choices(ROWS[k]),
            Some(place) if place < parameters::COUNT => parameter(parameters::described(place)),
            Some(_) => with_choices(ROWS[k - parameters::COUNT]),
        };
        k += 1;
    }
    all
};

const READING: usize = {
    let mut count = 0;
    while matches!(ROWS[count].section, Section::Files | Section::Input) {
        count += 1;
    }
    count
};

const fn with_choices(row: OptionInfo) -> OptionInfo {
    let choices = match row.name.as_bytes() {
        b"family" => FAMILY_NAMES,
        b"estimator" => ESTIMATES.split_at(estimators::TESTABLE).0,
        _ => row.choices,
    };
    OptionInfo { choices, ..row }
}

const fn parameter((name, help): (&'static str, &'static str)) -> OptionInfo {
    OptionInfo {
        name,
        placeholder: "COLS",
        choices: &[],
        help,
        section: Section::Parameters,
        kind: ValueKind::Columns,
        commands: Command::ALL,
    }
}
