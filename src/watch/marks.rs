//! What a state keeps of a row: a hash of 64 bits.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::base::random::digest;

const DIGITS: usize = 16;

/// Stored as one string of hexadecimal digits, since many readers of JSON round large numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Marks(pub(super) Vec<u64>);

impl Marks {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds marks at the end, and gives the oldest ones beyond `most`, which it drops.
    pub(super) fn push(&mut self, marks: &[u64], most: usize) -> std::vec::Drain<'_, u64> {
        self.0.extend(marks);
        self.0.drain(..self.0.len().saturating_sub(most))
    }
}

impl From<Marks> for String {
    fn from(marks: Marks) -> Self {
        marks.0.iter().fold(Self::with_capacity(DIGITS * marks.0.len()), |mut text, mark| {
            // Writing to a string cannot fail.
            _ = write!(text, "{mark:0DIGITS$x}");
            text
        })
    }
}

impl TryFrom<String> for Marks {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mark = |start: usize| u64::from_str_radix(text.get(start..start + DIGITS)?, 16).ok();
        let marks: Option<Vec<u64>> = (0..text.len()).step_by(DIGITS).map(mark).collect();
        marks.map(Self).ok_or("the state is damaged")
    }
}

/// It is stored, so it must be the same on every machine and in every release.
pub(super) fn digest_of_text(text: &str) -> u64 {
    let bytes = text.bytes().fold(0, |state, byte| digest(state, &[byte.into()]));
    digest(bytes, &[text.len() as f64])
}
