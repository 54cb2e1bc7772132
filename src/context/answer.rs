//! What the run-time layer returns.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::number::counted;
use crate::base::text::{one_line, printable};
use crate::base::version::FormatVersion;
use crate::estimator::Estimate;
use crate::score::Decomposition;

/// A result with what was assumed on the way. In JSON the result's fields stand at the top level,
/// beside `format_version`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer<T> {
    #[serde(default)]
    format_version: FormatVersion,
    /// The result.
    #[serde(flatten)]
    pub result: T,
    /// For an estimate or a diagram of an input with subgroups: the result for each.
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group<T>>,
    /// What defines the subgroups of a diagram, for its picture.
    #[serde(skip)]
    pub(crate) by: Option<String>,
    /// How the input was read, and the defaults that were taken.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// What may not be as the user meant it. `Display` leaves these out.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Those of the warnings that find no fault with the input, but say that its rows are too few for this method.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<String>,
}

impl<T> Answer<T> {
    pub(crate) fn new(result: T, assumptions: Vec<String>, warnings: Vec<String>) -> Self {
        let (groups, cautions) = Default::default();
        Self { format_version: FormatVersion, result, groups, by: None, assumptions, warnings, cautions }
    }

    pub(crate) fn cautioned(mut self, cautions: impl IntoIterator<Item = String>) -> Self {
        self.cautions.extend(cautions);
        self.warnings.extend(self.cautions.clone());
        self
    }

    pub(crate) fn with_groups(self, groups: Vec<Group<T>>) -> Self {
        Self { groups, ..self }
    }
}

impl<T: fmt::Display> fmt::Display for Answer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.result.to_string()))?;
        self.assumptions.iter().try_for_each(|assumption| write!(f, "\n  {}", one_line(assumption)))?;
        self.groups.iter().try_for_each(|Group { group, rows, result }| {
            write!(
                f,
                "\n\n{} ({})\n{}",
                one_line(group),
                counted(*rows, "row"),
                printable(&result.to_string())
            )
        })
    }
}

/// The result of [`Analysis::estimate`](crate::analysis::Analysis::estimate).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A score with its parts.
    Decomposition(Decomposition),
    /// A calibration error or a mean score.
    Estimate(Estimate),
}

impl Value {
    /// The estimate, or the decomposed score.
    pub fn value(&self) -> f64 {
        match self {
            Self::Decomposition(parts) => parts.value,
            Self::Estimate(estimate) => estimate.value,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decomposition(parts) => parts.fmt(f),
            Self::Estimate(estimate) => estimate.fmt(f),
        }
    }
}

/// A result for the rows of one subgroup. In JSON the result's fields stand beside `group` and `rows`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group<T> {
    /// The value that its rows share.
    pub group: String,
    /// Their number.
    pub rows: usize,
    /// The result.
    #[serde(flatten)]
    pub result: T,
}
