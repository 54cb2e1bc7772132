//! One model's row of a ranking.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::number::extended;
use crate::estimator::{Estimate, Span};
use crate::hypothesis::Finding;
use crate::report::{Conclusion, Coverage};

/// One model's place in a [`Ranking`](super::Ranking).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// What the user calls it.
    pub name: String,
    /// The number of tasks that it answers.
    pub n: usize,
    /// Its mean loss on those, which does not compare with that of a model with other tasks.
    #[serde(with = "extended")]
    pub score: f64,
    /// The geometric mean of its ratios to all models, each on their common tasks. Lower is better. If any loss is negative,
    /// the exponential of a difference stands for each ratio.
    #[serde(with = "extended")]
    pub relative_skill: f64,
    /// Its 95% interval under the design, unless under ten tasks or clusters make most of the score.
    pub interval: Option<Span>,
    /// The set holds all models of the lowest expected loss at least 95% of the time.
    pub in_best_set: bool,
    /// If it is not in that set: a model that is clearly better.
    pub beaten_by: Option<String>,
    /// Those of the interval score. For any other: what a simple repair would remove, and the rest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, f64>,
    /// Of the test of its calibration, which is not adjusted for the number of models.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p_value: Option<f64>,
    /// What that test comes to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<Conclusion>,
    /// If it is rejected: the first thing that is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
    /// Its headline calibration error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Estimate>,
    /// For the real line: how many outcomes its central intervals hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
}

impl Model {
    /// Last, until it is ranked.
    pub(super) fn new(name: &str, n: usize, score: f64) -> Self {
        Self {
            name: name.into(),
            n,
            score,
            relative_skill: f64::INFINITY,
            interval: None,
            in_best_set: false,
            beaten_by: None,
            parts: BTreeMap::new(),
            p_value: None,
            conclusion: None,
            finding: None,
            error: None,
            coverage: Vec::new(),
        }
    }
}
