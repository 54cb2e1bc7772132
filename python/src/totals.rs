//! The sums of a report, an estimate or a comparison on partitions.

use std::collections::BTreeMap;

use calibrant::ErrorKind;
use calibrant::analysis::{EstimateTotals, Input, Options};
use calibrant::repair::ComparisonTotals;
use calibrant::report::ReportTotals;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::running::{refusal, watched};
use crate::{Outcome, bad_json, outcome, parse};

/// Each model's rows and options.
type Models<'py> = Vec<(Batch<'py>, BTreeMap<String, String>)>;

enum Job<'a> {
    Report(Input<'a>, Options),
    Estimate(&'a str, Input<'a>, Options),
    Comparison(&'a str, Box<[Input<'a>; 2]>, [Options; 2]),
}

impl<'a> Job<'a> {
    /// A report has no `name`.
    fn new(name: Option<&'a str>, models: &'a Models<'_>) -> PyResult<Self> {
        Ok(match (name, &models[..]) {
            (None, [(batch, options)]) => Self::Report(batch.input()?, parse(options)?),
            (Some(name), [(batch, options)]) => Self::Estimate(name, batch.input()?, parse(options)?),
            (Some(name), [first, second]) => Self::Comparison(
                name,
                Box::new([first.0.input()?, second.0.input()?]),
                [parse(&first.1)?, parse(&second.1)?],
            ),
            _ => return Err(PyValueError::new_err("sums are of one model, or of two with a score")),
        })
    }

    fn sums(&self, first_row: usize) -> calibrant::Result<Sums> {
        Ok(match self {
            Self::Report(input, options) => {
                let mut totals = ReportTotals::new(options)?;
                totals.update(input, first_row).map(|()| Sums::Report(totals.into()))?
            }
            Self::Estimate(name, input, options) => {
                let mut totals = EstimateTotals::new(name, options)?;
                totals.update(input, first_row).map(|()| Sums::Estimate(totals.into()))?
            }
            Self::Comparison(name, inputs, options) => {
                let mut totals = ComparisonTotals::new(name, options)?;
                totals.update(inputs, first_row).map(|()| Sums::Comparison(totals.into()))?
            }
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Sums {
    Report(Box<ReportTotals>),
    Estimate(Box<EstimateTotals>),
    Comparison(Box<ComparisonTotals>),
    /// The rows proved to be such as must be gathered.
    Refused,
}

impl Sums {
    fn merged(mut self, later: &Self) -> calibrant::Result<Self> {
        match (&mut self, later) {
            (Self::Report(ours), Self::Report(theirs)) => ours.merge(theirs)?,
            (Self::Estimate(ours), Self::Estimate(theirs)) => ours.merge(theirs)?,
            (Self::Comparison(ours), Self::Comparison(theirs)) => ours.merge(theirs)?,
            _ => return Ok(Self::Refused),
        }
        Ok(self)
    }
}

/// Whether so many rows, of which these are the first, are to be summed.
#[pyfunction]
pub fn suits_totals(name: Option<&str>, models: Models<'_>, rows: usize) -> PyResult<bool> {
    match Job::new(name, &models)? {
        Job::Report(input, options) => ReportTotals::suits(&input, rows, &options).map_err(refusal),
        Job::Estimate(name, input, options) => {
            EstimateTotals::suits(name, &input, rows, &options).map_err(refusal)
        }
        Job::Comparison(name, inputs, options) => Ok(ComparisonTotals::suits(name, &inputs, rows, &options)),
    }
}

#[pyclass(module = "calibrant._core")]
pub struct Totals(Sums);

impl Totals {
    fn unless_refused(sums: calibrant::Result<Sums>) -> PyResult<Self> {
        match sums {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported(_)) => Ok(Self(Sums::Refused)),
            sums => sums.map(Self).map_err(refusal),
        }
    }
}

#[pymethods]
impl Totals {
    #[staticmethod]
    fn of(
        py: Python<'_>,
        name: Option<&str>,
        models: Models<'_>,
        threads: usize,
        first_row: usize,
    ) -> PyResult<Self> {
        let job = Job::new(name, &models)?;
        watched(py, threads, || Self::unless_refused(job.sums(first_row)))
    }

    #[staticmethod]
    fn from_json(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(bad_json)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(bad_json)
    }

    /// Both stay as they are.
    fn merged(&self, py: Python<'_>, later: &Self) -> PyResult<Self> {
        watched(py, 0, || Self::unless_refused(self.0.clone().merged(&later.0)))
    }

    /// Nothing, if the rows must be gathered after all. So they must if so many were left out that the rest get the exact test.
    fn result(&self, py: Python<'_>) -> PyResult<Option<Outcome>> {
        let result = || match &self.0 {
            Sums::Report(totals) if totals.is_large() => {
                outcome(&totals.report().map_err(refusal)?).map(Some)
            }
            Sums::Estimate(totals) if totals.rows() > 0 => {
                outcome(&totals.estimate().map_err(refusal)?).map(Some)
            }
            Sums::Comparison(totals) if totals.is_large() => {
                outcome(&totals.comparison().map_err(refusal)?).map(Some)
            }
            _ => Ok(None),
        };
        watched(py, 0, result)
    }
}
