//! The rows whose outcomes were least expected.

use super::WorstRow;
use crate::Result;
use crate::analysis::Analysis;
use crate::base::number::Short;
use crate::view::View;

/// As many as a reader would look up.
const COUNT: usize = 10;

/// None, unless the rows have identifiers and their kind can tell.
pub(super) fn rows(analysis: &Analysis<'_>, view: &View<'_>) -> Result<Vec<WorstRow>> {
    let surprises = if analysis.has_ids() { view.kind().surprises()? } else { None };
    let Some(all) = surprises else { return Ok(Vec::new()) };
    let mut rows: Vec<usize> = (0..all.len()).collect();
    rows.sort_by(|&a, &b| {
        all[a].chance.total_cmp(&all[b].chance).then(all[b].distance.total_cmp(&all[a].distance))
    });
    Ok(rows
        .into_iter()
        .take(COUNT)
        .map(|row| WorstRow { id: analysis.id(row), chance: all[row].chance })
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
