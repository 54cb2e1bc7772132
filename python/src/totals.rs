//! The sums of a report on partitions.

use std::collections::BTreeMap;

use calibrant::report;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::running::{refusal, watched};
use crate::{Outcome, bad_json, outcome, parse};

/// Whether so many rows, of which these are the first, are to be summed.
#[pyfunction]
pub fn suits_totals(batch: Batch<'_>, options: BTreeMap<String, String>, rows: usize) -> PyResult<bool> {
    report::ReportTotals::suits(&batch.input()?, rows, &parse(&options)?).map_err(refusal)
}

#[pyclass(module = "calibrant._core")]
pub struct ReportTotals(report::ReportTotals);

#[pymethods]
impl ReportTotals {
    #[staticmethod]
    fn of(
        py: Python<'_>,
        batch: Batch<'_>,
        options: BTreeMap<String, String>,
        threads: usize,
        first_row: usize,
    ) -> PyResult<Self> {
        let (input, mut totals) =
            (batch.input()?, report::ReportTotals::new(&parse(&options)?).map_err(refusal)?);
        watched(py, threads, || totals.update(&input, first_row).map_err(refusal))?;
        Ok(Self(totals))
    }

    #[staticmethod]
    fn from_json(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(bad_json)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(bad_json)
    }

    /// Both stay as they are.
    fn merged(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        let mut totals = self.0.clone();
        watched(py, 0, || totals.merge(&other.0).map_err(refusal))?;
        Ok(Self(totals))
    }

    /// Nothing, if so many rows were left out that the rest get the exact test.
    fn report(&self, py: Python<'_>) -> PyResult<Option<Outcome>> {
        watched(py, 0, || self.0.is_large().then(|| outcome(&self.0.report().map_err(refusal)?)).transpose())
    }
}
