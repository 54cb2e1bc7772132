//! The rows whose outcomes were least expected.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::analysis::{Analysis, View};
use crate::base::number::Short;
use crate::base::parallel;
use crate::family::Univariate;

const COUNT: usize = 10;

/// A row whose outcome was among the least expected. Even a calibrated model has some: among n rows,
/// chances near 1/n are usual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorstRow {
    /// What the user calls it.
    pub id: String,
    /// The predicted probability of its class, or of an outcome as far out on its side.
    pub chance: f64,
}

pub(super) fn rows(analysis: &Analysis<'_>, view: &View<'_>) -> Result<Vec<WorstRow>> {
    let (rows, classes) = (view.data.rows(), view.data.as_classes());
    // Chances tie at 0 beyond all members, and where they underflow; then the distance decides.
    let of_row = |row: usize| match (&classes, rows.line(row), rows.outcome(row)[0]) {
        (Some(classes), ..) => match classes.probability(row, classes.outcome(row)) {
            0.0 => {
                let log = classes.log_probability(row, classes.outcome(row));
                (log.exp(), -log, row)
            }
            chance => (chance, 0.0, row),
        },
        (_, Some(p), y) => {
            match p.cdf(y).min((-p.cumulative_hazard(y)).exp() + (p.cdf(y) - p.cdf_below(y))).max(0.0) {
                0.0 => (0.0, (y - p.location()).abs() / p.spread().max(1e-300), row),
                chance => (chance, 0.0, row),
            }
        }
        _ => (1.0, 0.0, row),
    };
    let mut all = parallel::rows(rows.len(), 200.0, |row| Ok(of_row(row)))?;
    all.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
    Ok(all
        .into_iter()
        .take(COUNT)
        .map(|(chance, _, row)| WorstRow { id: analysis.id(row), chance })
        .collect())
}

impl super::Report {
    pub(crate) fn worst_in_words(&self, most: usize) -> Option<String> {
        let named: Vec<String> = self
            .worst_rows
            .iter()
            .take(most)
            .map(|row| format!("{} ({})", row.id, Short::new(row.chance)))
            .collect();
        (!named.is_empty())
            .then(|| format!("Least expected outcomes, with their predicted chance: {}.", named.join(", ")))
    }
}
