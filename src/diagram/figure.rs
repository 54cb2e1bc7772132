//! Any diagram, with its title.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Chart, NullDistribution, PitDiagram, Reliability, Simplex};

/// Any of the [diagrams](crate::diagram). In JSON the field `kind` tells which.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Diagram {
    /// For binary predictions.
    Reliability(Reliability),
    /// For three classes.
    Simplex(Simplex),
    /// For the real line.
    Pit(PitDiagram),
    /// For a resampling test.
    Null(NullDistribution),
    /// Any other. Its `key` tells which.
    Chart(Chart),
}

/// A diagram with a title that says what it shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// The title.
    pub title: String,
    /// The data.
    #[serde(flatten)]
    pub diagram: Diagram,
}

impl From<NullDistribution> for Figure {
    fn from(null: NullDistribution) -> Self {
        Self { title: format!("Null distribution of the {}", null.name), diagram: Diagram::Null(null) }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.diagram {
            Diagram::Reliability(diagram) => diagram.fmt(f),
            Diagram::Simplex(diagram) => diagram.fmt(f),
            Diagram::Pit(diagram) => diagram.fmt(f),
            Diagram::Null(diagram) => diagram.fmt(f),
            Diagram::Chart(chart) => chart.fmt(f),
        }
    }
}
