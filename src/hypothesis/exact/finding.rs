use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::number::Short;

/// One way in which the predictions are off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is off.
    pub kind: FindingKind,
    /// The same in a sentence, with its size.
    pub text: String,
    /// The p-value, adjusted for everything else that was looked at.
    pub p_value: f64,
    /// The position of the class or coordinate concerned, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// For a region: the indices, from 0, of up to ten rows at its centre.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<usize>,
    /// False in every finding that leaves the test.
    #[serde(skip)]
    pub(super) is_artefact: bool,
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
}

impl Finding {
    pub(super) fn new(kind: FindingKind, text: String) -> Self {
        Self { kind, text, p_value: 1.0, index: None, rows: Vec::new(), is_artefact: false }
    }

    pub(super) fn about(self, index: Option<usize>) -> Self {
        Self { index, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (p = {})", self.text, Short::new(self.p_value))
    }
}

/// The significant findings by falling score, without repeats. Plain faults come before shapes and
/// regions, which any plain fault also produces.
pub(super) fn strongest(mut scored: Vec<(f64, Finding)>, level: f64) -> Vec<Finding> {
    use FindingKind::{Custom, Region, Shape, Trend};
    let is_subtle = |finding: &Finding| matches!(finding.kind, Shape | Region);
    scored.retain(|(_, finding)| finding.p_value <= level);
    // A rejection always keeps a finding.
    if scored.iter().any(|(_, finding)| !finding.is_artefact) {
        scored.retain(|(_, finding)| !finding.is_artefact);
    }
    scored.sort_by(|a, b| is_subtle(&a.1).cmp(&is_subtle(&b.1)).then(b.0.total_cmp(&a.0)));
    let mut findings: Vec<Finding> = Vec::new();
    for (_, finding) in scored {
        let repeats = |earlier: &Finding| match finding.kind {
            Custom | Trend => false,
            Region => earlier.kind == Region,
            kind => earlier.kind == kind && earlier.index == finding.index,
        };
        if !findings.iter().any(repeats) {
            findings.push(Finding { is_artefact: false, ..finding });
        }
    }
    findings
}
