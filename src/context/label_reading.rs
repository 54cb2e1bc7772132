//! How labels became classes, which all batches of one result must agree on.

use std::fmt;

use serde::{Deserialize, Serialize};

// The spellings of version 1 of the stored formats. They are frozen, whatever users are told.
const POSITIONS: &str = "labels are column positions, counted from ";
const NAMES: &str = "labels are matched by name with the classes ";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum LabelReading {
    /// Counted from this number.
    Positions(i64),
    /// With the list of the classes.
    Names(String),
}

impl LabelReading {
    pub(crate) fn of_stored(text: &str) -> Option<Self> {
        match text.strip_prefix(POSITIONS) {
            Some(first) => first.parse().ok().map(Self::Positions),
            None => text.strip_prefix(NAMES).map(|classes| Self::Names(classes.into())),
        }
    }
}

impl TryFrom<String> for LabelReading {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::of_stored(&text).ok_or("the stored reading of the labels is unknown")
    }
}

impl From<LabelReading> for String {
    fn from(reading: LabelReading) -> Self {
        match reading {
            LabelReading::Positions(first) => format!("{POSITIONS}{first}"),
            LabelReading::Names(classes) => format!("{NAMES}{classes}"),
        }
    }
}

impl fmt::Display for LabelReading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Positions(first) => write!(f, "labels are column positions, counted from {first}"),
            Self::Names(classes) => write!(f, "labels are matched by name with the classes {classes}"),
        }
    }
}
