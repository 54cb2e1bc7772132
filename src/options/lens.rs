//! Lenses as the option `lens` writes them, before they meet any predictions.

use super::field::{Field, Value, parse};
use super::info::ValueKind;
use crate::{Error, Result};

macro_rules! spellings {
    () => {
        "confidence, top-K, class:NAME, classwise, groups:A+B,C, threshold:X, interval:A,B, quantile:TAU, pit, cells:N, \
         partition:X,Y, coordinate:K or projection:V,W"
    };
}

pub(super) const HELP: &str = concat!(spellings!(), "; join several with |");

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum LensKind {
    Confidence,
    Top(usize),
    /// The class is the lens's argument.
    Class,
    Classwise,
    /// So many groups of neighbouring classes.
    Consecutive(usize),
    /// The names of each group's classes.
    Groups(Vec<Vec<String>>),
    Threshold(f64),
    Interval(f64, f64),
    Quantile(f64),
    Pit,
    Cells(usize),
    Partition(Vec<f64>),
    Coordinate(usize),
    Projection(Vec<f64>),
}

#[derive(Debug, Clone)]
pub(crate) struct NamedLens {
    pub(crate) kind: LensKind,
    /// As it was written. Stored states and the names of classes quote these two.
    pub(crate) text: String,
    pub(crate) argument: String,
}

impl NamedLens {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let spec = text.trim();
        let top = spec.strip_prefix("top-k:").or_else(|| spec.strip_prefix("top-")).map(|k| ("top", k));
        let (name, argument) = top.or_else(|| spec.split_once(':')).unwrap_or((spec, ""));
        let option = format!("lens {name}");
        let count = || parse(&option, argument, "a whole number");
        let number = || parse(&option, argument, "a number after a colon");
        let numbers = || Vec::<f64>::parse(&option, argument);
        let members = |group: &str| group.split('+').map(Into::into).collect();
        let kind = match name {
            "confidence" if argument.is_empty() => LensKind::Confidence,
            "top" => LensKind::Top(count()?),
            "class" => LensKind::Class,
            "classwise" if argument.is_empty() => LensKind::Classwise,
            "groups" => match argument.parse() {
                Ok(count) => LensKind::Consecutive(count),
                Err(_) => LensKind::Groups(argument.split(',').map(members).collect()),
            },
            "threshold" => LensKind::Threshold(number()?),
            "interval" => match numbers()?[..] {
                [low, high] => LensKind::Interval(low, high),
                _ => return Err(Error::input("the interval lens takes two numbers, as in interval:0,10")),
            },
            "quantile" => LensKind::Quantile(number()?),
            "pit" if argument.is_empty() => LensKind::Pit,
            "cells" => LensKind::Cells(count()?),
            "partition" => LensKind::Partition(numbers()?),
            "coordinate" => LensKind::Coordinate(count()?),
            "projection" => LensKind::Projection(numbers()?),
            _ => {
                let error = Error::unsupported(format!("there is no lens {spec:?}"));
                return Err(error.with_hint(concat!("choose from ", spellings!())));
            }
        };
        Ok(Self { kind, text: text.into(), argument: argument.into() })
    }
}

impl Field for Vec<NamedLens> {
    const KIND: ValueKind = ValueKind::Lenses;

    fn given(_: &str, text: &str) -> Result<Self> {
        text.split('|').map(NamedLens::parse).collect()
    }
}
