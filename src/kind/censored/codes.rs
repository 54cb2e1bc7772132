//! From the codes in a column of events to each row's fate.

use std::fmt;

use super::follow_up::Fate;
use crate::base::flag::flag;
use crate::{Error, Result};

/// As much of a word as an error shows.
const SHOWN: usize = 40;

/// The words true and false are the numbers 1 and 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Code<'c> {
    Number(f64),
    Word(&'c str),
}

const EVENT: Code<'static> = Code::Number(1.0);
const CENSORED: Code<'static> = Code::Number(0.0);

impl<'c> Code<'c> {
    pub(super) fn of(text: &'c str) -> Self {
        match text.trim() {
            "" => Self::Number(f64::NAN),
            word if word.eq_ignore_ascii_case("true") => EVENT,
            word if word.eq_ignore_ascii_case("false") => CENSORED,
            word => word.parse().map_or(Self::Word(word), Self::Number),
        }
    }

    pub(super) fn is_missing(self) -> bool {
        matches!(self, Self::Number(number) if number.is_nan())
    }
}

impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Word(word) => write!(f, "{:?}", word.chars().take(SHOWN).collect::<String>()),
        }
    }
}

fn unknown(code: Code<'_>) -> Error {
    Error::input(format!(
        "the event code {code} is neither 1 or true, for an event, nor 0 or false, for censoring"
    ))
    .with_hint(format!(
        "for competing risks, name the predicted cause with {}; name another code for censoring with {}",
        flag("cause"),
        flag("censored")
    ))
}

/// The code of the predicted event.
fn event<'c>(codes: &[Code<'c>], cause: Option<Code<'c>>, censored: Option<Code<'c>>) -> Result<Code<'c>> {
    match (cause, censored) {
        (None, None) => match codes.iter().position(|&code| code != EVENT && code != CENSORED) {
            Some(row) => Err(unknown(codes[row]).at_row(row)),
            None => Ok(EVENT),
        },
        (None, Some(censored)) => {
            let mut others = codes.iter().enumerate().filter(|(_, code)| **code != censored);
            let Some((_, &first)) = others.next() else { return Ok(EVENT) };
            let Some((row, second)) = others.find(|(_, code)| **code != first) else { return Ok(first) };
            let error = Error::input(format!(
                "beside {censored}, for censoring, the events have the codes {first} and {second}"
            ));
            Err(error.at_row(row).with_hint(format!("name the predicted cause with {}", flag("cause"))))
        }
        (Some(cause), _) if cause == censored.unwrap_or(CENSORED) => {
            let error =
                Error::input(format!("{} is {cause}, which is the code for censoring", flag("cause")));
            Err(error.with_hint(format!("name another code for censoring with {}", flag("censored"))))
        }
        (Some(cause), _) if !codes.contains(&cause) => {
            Err(Error::input(format!("{} is {cause}, but no row has that event code", flag("cause"))))
        }
        // Censoring would count as a competing event.
        (Some(_), None) if !codes.contains(&CENSORED) => {
            Err(Error::input("no row has the event code 0, so it is open which code means censoring")
                .with_hint(format!(
                    "name it with {}, or give {} if no row is censored",
                    flag("censored"),
                    flag("censored").set("0")
                )))
        }
        (Some(_), Some(censored)) if censored != CENSORED && !codes.contains(&censored) => {
            let error =
                Error::input(format!("{} is {censored}, but no row has that event code", flag("censored")));
            Err(error.with_hint(format!("give {} if no row is censored", flag("censored").set("0"))))
        }
        (Some(cause), _) => Ok(cause),
    }
}

/// No code may be missing.
pub(super) fn fates(codes: &[Code<'_>], cause: Option<&str>, censored: Option<&str>) -> Result<Vec<Fate>> {
    let censored = censored.map(Code::of);
    let event = event(codes, cause.map(Code::of), censored)?;
    let fate = |(row, &code): (usize, &Code<'_>)| match code {
        _ if code == censored.unwrap_or(CENSORED) => Ok(Fate::Censored),
        _ if code == event => Ok(Fate::Event),
        Code::Number(number) if number.fract() != 0.0 => {
            Err(Error::input(format!("the event code {code} is neither a whole number nor a word"))
                .at_row(row))
        }
        _ => Ok(Fate::Competing),
    };
    codes.iter().enumerate().map(fate).collect()
}
