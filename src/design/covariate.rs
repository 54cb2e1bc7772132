//! What else is known of each row.

use std::sync::Arc;

use crate::Column;

#[derive(Debug, Clone)]
pub(crate) struct Covariate {
    pub(crate) name: Arc<str>,
    /// A number, or the position of a level. NaN is missing.
    pub(crate) values: Column<f64>,
    /// Sorted; `None` for numbers.
    pub(crate) levels: Option<Arc<[String]>>,
}

impl Covariate {
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self { values: rows.iter().map(|&row| self.values[row]).collect(), ..self.clone() }
    }
}
