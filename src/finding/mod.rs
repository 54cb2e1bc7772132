//! From alarms to faults that have a name and a size; and then, apart from that, to sentences.

pub(crate) mod evidence;
pub(crate) mod fault;
pub(crate) mod ranges;
mod rulers;
pub(crate) mod thirds;
pub(crate) mod wording;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::number::Short;
use crate::estimator::Span;

/// One way in which the predictions are off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is off.
    pub kind: FindingKind,
    /// The same in a sentence, with its size.
    pub text: String,
    /// The p-value of the statistic that found it, adjusted for everything else that was looked at.
    pub p_value: f64,
    /// The position of the class or coordinate concerned, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// In an array of rows × labels: the position of the label concerned, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<usize>,
    /// For objects and the user's own quantities: the name of the number by which the outcomes were ranked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<String>,
    /// For a region: the indices, from 0, of its first ten rows. Summed rows leave it empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<usize>,
    /// What `size` is, such as `mean-in-sds` or `share-above-0.99`. The manual lists them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    /// The observed value. For a trend it is the contrast of its two regions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
    /// What calibrated predictions would give in place of `size`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<f64>,
    /// An approximate 95% interval for `size`. It does not allow for the search that found the fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Span>,
    /// Whether `size` is above or below `expected`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    /// The predictions concerned: one set for a region, and the low and the high one for a trend.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// For a subgroup: what its rows have in common.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

/// How an observed value compares with its expectation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Direction {
    /// It is above.
    Higher,
    /// It is below.
    Lower,
}

/// All the predictions for which one number lies in a range.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    /// That number, such as `mean`, `sd`, `confidence` or `probability`.
    pub axis: String,
    /// The class or coordinate that it belongs to, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// It is above this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    /// It is at most this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<f64>,
    /// The number of rows.
    pub n: usize,
    /// The observed value in these rows.
    pub size: f64,
    /// What calibrated predictions would give there.
    pub expected: f64,
}

/// The kinds of [`Finding`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// Class probabilities are too extreme.
    Overconfident,
    /// Class probabilities are too cautious.
    Underconfident,
    /// A class is predicted more often than it occurs, or predictions lie above the outcomes.
    BiasedUp,
    /// A class is predicted less often than it occurs, or predictions lie below the outcomes.
    BiasedDown,
    /// Outcomes scatter more than predicted.
    TooNarrow,
    /// Outcomes scatter less than predicted.
    TooWide,
    /// The error changes steadily with the predicted location or spread.
    Trend,
    /// Skew or tails are not as predicted.
    Shape,
    /// Coordinates depend on each other otherwise than predicted.
    Dependence,
    /// Some region of the predictions is off.
    Region,
    /// A statistic that the user added.
    Custom,
    /// The test rejects, but no single fault is clear enough to name.
    Unclear,
    /// The rows that meet some conditions on the covariates, or those of one label, are off, unlike the others.
    Subgroup,
}

impl Finding {
    pub(crate) fn new(kind: FindingKind, text: String) -> Self {
        let (index, rows, measure, size, expected, interval, direction, regions) = Default::default();
        Self {
            kind,
            text,
            p_value: 1.0,
            index,
            element: None,
            quantity: None,
            rows,
            measure,
            size,
            expected,
            interval,
            direction,
            regions,
            conditions: Vec::new(),
        }
    }

    pub(crate) fn sized(self, measure: String, size: f64, expected: f64, [low, high]: [f64; 2]) -> Self {
        Self {
            measure: Some(measure),
            size: Some(size),
            expected: Some(expected),
            interval: (high - low).is_finite().then_some(Span { low, high }),
            direction: Some(if size > expected { Direction::Higher } else { Direction::Lower }),
            ..self
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (p = {})", self.text, Short::new(self.p_value))
    }
}

/// One of the conditions that define a subgroup. With none of the last three, the value is missing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// The covariate.
    pub column: String,
    /// It is above this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    /// It is at most this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<f64>,
    /// It is this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equals: Option<String>,
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.above, self.up_to, &self.equals) {
            (Some(edge), ..) => write!(f, "{} > {}", self.column, Short::whole(edge)),
            (_, Some(edge), _) => write!(f, "{} ≤ {}", self.column, Short::whole(edge)),
            (.., Some(level)) => write!(f, "{} = {level}", self.column),
            _ => write!(f, "{} is missing", self.column),
        }
    }
}
