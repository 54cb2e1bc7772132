//! The weights, clusters and times of an input.

use std::ops::Range;

use super::array::Array;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Times<'a> {
    Numbers(Array<'a>),
    Texts(Vec<String>),
}

/// Each part has a value for each entry of the first axis. Numbers may have one for each element.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sampling<'a> {
    pub(super) weights: Option<Array<'a>>,
    pub(super) clusters: Option<Vec<String>>,
    pub(super) times: Option<Times<'a>>,
    pub(super) steps: Option<usize>,
}

impl Sampling<'_> {
    /// For rows that have no times.
    pub(super) fn slice(&self, rows: Range<usize>) -> Sampling<'_> {
        let weights = self.weights.as_ref().map(|weights| weights.slice(rows.clone()));
        Sampling {
            weights,
            clusters: self.clusters.as_ref().map(|labels| labels[rows].to_vec()),
            ..Sampling::default()
        }
    }

    pub(super) fn is_series(&self) -> bool {
        self.times.is_some() || self.steps.is_some()
    }

    /// The option that stands for each part, and whether that is there.
    pub(super) fn parts(&self) -> [(&'static str, bool); 4] {
        [
            ("sample-weights", self.weights.is_some()),
            ("cluster", self.clusters.is_some()),
            ("time", self.times.is_some()),
            ("steps-ahead", self.steps.is_some()),
        ]
    }

    /// The first part in which two rows differ.
    pub(super) fn difference(&self, a: usize, b: usize) -> Option<&'static str> {
        let times = self.times.as_ref().is_some_and(|times| match times {
            Times::Numbers(array) => array.differs(a, b),
            Times::Texts(texts) => texts[a] != texts[b],
        });
        let parts = [
            (self.weights.as_ref().is_some_and(|weights| weights.differs(a, b)), "sample weights"),
            (self.clusters.as_ref().is_some_and(|labels| labels[a] != labels[b]), "clusters"),
            (times, "times"),
        ];
        parts.into_iter().find(|part| part.0).map(|part| part.1)
    }
}
