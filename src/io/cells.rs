//! Numbers as text files spell them.

use std::borrow::Cow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::fault::quoted;
use crate::Error;
use crate::base::flag::flag;
use crate::base::names::canonical;
use crate::options::Config;

/// The decimal mark of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
    /// Cells such as 1,234 could be read either way.
    Open,
}

pub(super) fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 10] = ["", "NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "null", "None", "missing"];
    SPELLINGS.iter().any(|spelling| cell.trim().eq_ignore_ascii_case(spelling))
}

/// Whether `separator` could be grouping the thousands of this whole number.
fn is_grouped(digits: &str, separator: char) -> bool {
    let mut groups = digits.trim_start_matches(['-', '+', '−']).split(separator);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let head = groups.next().unwrap_or("");
    digits.contains(separator)
        && (1..=3).contains(&head.len())
        && is_digits(head)
        && !head.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn with_mark(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    if let Some(share) = cell.strip_suffix('%') {
        // Shifting the exponent gives the double nearest the decimal, which dividing may not.
        return format!(
            "{}e-2",
            with_mark(share.trim_end_matches(['%', ' ', '\u{a0}', '\u{202f}']), decimal, thousands)?
        )
        .parse()
        .ok();
    }
    let whole = cell.split(decimal).next().unwrap_or("");
    let mut text = Cow::Borrowed(cell);
    if let Some(separator) = [thousands, ' ', '\u{a0}', '\u{202f}', '\'']
        .into_iter()
        .find(|&separator| is_grouped(whole, separator))
    {
        text = (whole.replace(separator, "") + &cell[whole.len()..]).into();
    }
    if text.contains(thousands) {
        return None;
    }
    text.replace(decimal, ".").replace('−', "-").replace('∞', "inf").parse().ok()
}

/// The cell read with a decimal point, and with a decimal comma.
fn readings(cell: &str) -> [Option<f64>; 2] {
    [with_mark(cell, '.', ','), with_mark(cell, ',', '.')]
}

pub(super) fn is_number(cell: &str) -> bool {
    !is_missing(cell) && (cell.parse::<f64>().is_ok() || readings(cell).iter().any(Option::is_some))
}

/// The mark that a cell proves, since it is a number with that one alone.
pub(super) fn proof(cell: &str) -> Option<Mark> {
    match cell.contains(['.', ',']).then(|| readings(cell))? {
        [Some(_), None] => Some(Mark::Point),
        [None, Some(_)] => Some(Mark::Comma),
        _ => None,
    }
}

/// Whether the cell is one number with a decimal point and another with a decimal comma, as 1.234 is.
#[inline]
pub(super) fn is_ambiguous(cell: &str) -> bool {
    let before_three = cell.len().checked_sub(4).map(|position| cell.as_bytes()[position]);
    matches!(before_three, Some(sign @ (b'.' | b',')) if cell.len() <= "−999.999".len() && is_grouped(cell, sign.into()))
}

/// The decimal mark of one file, and whether its cells have borne it out.
#[derive(Debug)]
pub(super) struct Decimals {
    pub(super) mark: Mark,
    /// Whether it was taken from the first cell that proves one.
    is_inferred: bool,
    has_ambiguous: AtomicBool,
    has_contrary: AtomicBool,
}

impl Decimals {
    pub(super) fn new(mark: Mark, is_inferred: bool) -> Self {
        Self { mark, is_inferred, has_ambiguous: false.into(), has_contrary: false.into() }
    }

    /// As [`number`], and notes a cell that casts doubt on the mark.
    #[inline]
    pub(super) fn read(&self, cell: &str) -> Result<f64, Problem> {
        let is_watched = self.is_inferred && self.mark != Mark::Open;
        if is_watched && !self.has_ambiguous.load(Relaxed) && is_ambiguous(cell) {
            self.has_ambiguous.store(true, Relaxed);
        }
        if let Some(value) = plain(cell, self.mark) {
            return Ok(value);
        }
        if is_watched && proof(cell).is_some_and(|mark| mark != self.mark) {
            self.has_contrary.store(true, Relaxed);
        }
        number(cell, self.mark)
    }

    /// Once all cells are read. A file with both marks is fine, unless some cell could have either.
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.has_ambiguous.load(Relaxed) && self.has_contrary.load(Relaxed) {
            let message = "some numbers have a decimal point and some a decimal comma, so one like 1,234 could have either";
            return Err(Error::input(message).with_hint(say_which()));
        }
        Ok(())
    }
}

fn say_which() -> String {
    let [comma, point] = ["comma", "point"].map(|mark| flag("decimal").set(mark));
    format!("say which is the decimal mark with {comma} or {point}")
}

pub(super) enum Problem {
    NotANumber,
    Ambiguous,
}

impl Problem {
    pub(super) fn error(self, cell: &str, place: &str) -> Error {
        let cell = quoted(cell);
        match self {
            Self::NotANumber => Error::input(format!("{cell} in {place} is not a number"))
                .with_hint(format!("if it stands for a missing value, say so with {}", flag("missing"))),
            Self::Ambiguous => {
                Error::input(format!("{cell} in {place} could have a decimal mark or a thousands separator"))
                    .with_hint(say_which())
            }
        }
    }
}

/// One digit, a point and more digits, as probabilities have, if they are so few that one division rounds them rightly (Clinger 1990).
#[inline]
fn short_decimal(cell: &[u8]) -> Option<f64> {
    const POWERS: [f64; 15] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let [whole @ b'0'..=b'9', b'.', fraction @ ..] = cell else { return None };
    let power = POWERS.get(fraction.len())?;
    let mut digits = i64::from(whole - b'0');
    let mut are_digits = true;
    for digit in fraction.iter().map(|byte| byte.wrapping_sub(b'0')) {
        are_digits &= digit <= 9;
        digits = 10 * digits + i64::from(digit);
    }
    are_digits.then(|| digits as f64 / power)
}

/// A number as a program writes it, which is what nearly all cells are.
#[inline]
fn plain(cell: &str, mark: Mark) -> Option<f64> {
    match (mark, cell.as_bytes()) {
        (_, &[digit @ b'0'..=b'9']) => Some((digit - b'0').into()),
        (Mark::Point, bytes) => short_decimal(bytes).or_else(|| cell.parse().ok()),
        (Mark::Comma, _) if !cell.contains('.') => cell.replace(',', ".").parse().ok(),
        _ => None,
    }
}

pub(super) fn boolean(cell: &str) -> Option<bool> {
    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|value| value == 1)
}

/// A missing value is NaN, and true and false are 1 and 0.
pub(super) fn number(cell: &str, mark: Mark) -> Result<f64, Problem> {
    if let Some(value) = plain(cell, mark) {
        return Ok(value);
    }
    if is_missing(cell) {
        return Ok(f64::NAN);
    }
    match (readings(cell), mark) {
        ([Some(value), _], Mark::Point)
        | ([_, Some(value)], Mark::Comma)
        | ([Some(value), None] | [None, Some(value)], _) => Ok(value),
        ([Some(point), Some(comma)], Mark::Open) => {
            if point == comma {
                Ok(point)
            } else {
                Err(Problem::Ambiguous)
            }
        }
        _ => boolean(cell).map(f64::from).ok_or(Problem::NotANumber),
    }
}

/// What the option `missing` names.
#[derive(Default)]
pub(super) struct Codes {
    written: Vec<String>,
    forms: Vec<String>,
    pub(super) numbers: Vec<f64>,
}

impl Codes {
    pub(super) fn new(options: &Config) -> Self {
        let written: Vec<String> = options.files.missing.iter().map(|code| code.trim().into()).collect();
        let value = |code: &String| code.parse().ok().or_else(|| number(code, Mark::Open).ok());
        Self {
            forms: written.iter().map(|code| canonical(code)).collect(),
            numbers: written.iter().filter_map(value).collect(),
            written,
        }
    }

    /// Whether a cell is a code to the letter, whichever number the file's decimal mark would make of it.
    #[inline]
    pub(super) fn spells(&self, cell: &str) -> bool {
        self.written.iter().any(|code| code == cell)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    pub(super) fn has(&self, cell: &str) -> bool {
        !self.forms.is_empty() && self.forms.contains(&canonical(cell))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::numeric::simd::testing::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn short_decimals_are_the_nearest_doubles(cell in "[0-9]\\.[0-9]{0,16}[e,/:]?[0-9]?") {
            prop_assert_eq!(plain(&cell, Mark::Point), cell.parse().ok());
        }
    }
}
