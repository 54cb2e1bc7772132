//! A column of labels, of which few are distinct.

use std::collections::HashMap;

/// Each distinct label once, in the order in which they first appear.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Coded {
    pub(crate) names: Vec<String>,
    /// For each row, its place among those.
    pub(crate) of: Vec<u32>,
}

impl Coded {
    pub(crate) fn new(labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut known = HashMap::<String, u32>::new();
        let mut all = Self::default();
        for label in labels {
            let place = *known.entry(label.into()).or_insert_with_key(|label| {
                all.names.push(label.clone());
                all.names.len() as u32 - 1
            });
            all.of.push(place);
        }
        all
    }

    pub(crate) fn name(&self, row: usize) -> &str {
        &self.names[self.of[row] as usize]
    }
}
