//! Maps, comparisons and watches.

use std::collections::BTreeMap;

use calibrant::analysis::{Analysis, Answer};
use calibrant::ranking::Ranking;
use calibrant::repair::{Map, Repaired};
use calibrant::watch::{Status, Watch};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::running::{refusal, watched};
use crate::{Outcome, bad_json, outcome, parse};

/// A parameter's name, its values, and the axes of a row.
type Parameter<'py> = (String, Bound<'py, PyAny>, Vec<usize>);

/// The family, its parameters, the levels, the input's rows that remain, and the warnings.
type Applied<'py> = (String, Vec<Parameter<'py>>, Vec<f64>, Bound<'py, PyArray1<usize>>, Vec<String>);

/// Fails unless this is a map that this release reads.
#[pyfunction]
pub fn check_map(json: &str) -> PyResult<()> {
    serde_json::from_str::<Map>(json).map(drop).map_err(bad_json)
}

#[pyfunction]
pub fn apply<'py>(
    py: Python<'py>,
    json: &str,
    batch: Batch<'_>,
    options: BTreeMap<String, String>,
    threads: usize,
    is_single: bool,
) -> PyResult<Applied<'py>> {
    let (map, input, options) =
        (serde_json::from_str::<Map>(json).map_err(bad_json)?, batch.input()?, parse(&options)?);
    let answer = watched(py, threads, || map.apply(&input, &options).map_err(refusal))?;
    let Repaired { family, parameters, levels, rows, .. } = answer.result;
    let parameters = parameters.into_iter().map(|(name, array)| {
        let values = if is_single {
            let single = |&value: &f64| Repaired::single(value, name == "probs");
            PyArray1::from_iter(py, array.values().iter().map(single)).into_any()
        } else {
            PyArray1::from_slice(py, array.values()).into_any()
        };
        (name, values, array.axes().to_vec())
    });
    Ok((family, parameters.collect(), levels, rows.into_pyarray(py), answer.warnings))
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    score: &str,
    batches: [Batch<'_>; 2],
    options: [BTreeMap<String, String>; 2],
    threads: usize,
) -> PyResult<Outcome> {
    let (inputs, options) =
        ([batches[0].input()?, batches[1].input()?], [parse(&options[0])?, parse(&options[1])?]);
    watched(py, threads, || {
        let [first, second] = [0, 1].map(|k| Analysis::new(&inputs[k], &options[k]).map_err(refusal));
        outcome(&first?.compare(&second?, score, &options[0]).map_err(refusal)?)
    })
}

/// Each batch is one model of this name, unless it names its own.
#[pyfunction]
pub fn rank(
    py: Python<'_>,
    score: &str,
    entries: Vec<(String, Batch<'_>, BTreeMap<String, String>)>,
    threads: usize,
) -> PyResult<Outcome> {
    let read =
        entries.iter().map(|(name, batch, options)| Ok((name.as_str(), batch.input()?, parse(options)?)));
    let read: Vec<_> = read.collect::<PyResult<_>>()?;
    let entries: Vec<_> = read.iter().map(|(name, input, options)| (*name, input, options)).collect();
    watched(py, threads, || outcome(&Ranking::of(&entries, score).map_err(refusal)?))
}

/// The page of a stored ranking.
#[pyfunction]
pub fn ranking_page(json: &str, title: &str) -> PyResult<String> {
    Ok(serde_json::from_str::<Answer<Ranking>>(json).map_err(bad_json)?.html_about(title))
}

/// The page of a stored status.
#[pyfunction]
pub fn status_page(json: &str, title: &str) -> PyResult<String> {
    Ok(serde_json::from_str::<Answer<Status>>(json).map_err(bad_json)?.html_about(title))
}

/// The state after a batch, if there is one, and the status then.
#[pyfunction]
pub fn watch(
    py: Python<'_>,
    state: Option<&str>,
    batch: Option<Batch<'_>>,
    options: BTreeMap<String, String>,
    threads: usize,
) -> PyResult<(String, Outcome)> {
    let mut watch: Watch = state.map(serde_json::from_str).transpose().map_err(bad_json)?.unwrap_or_default();
    let (input, options) = (batch.as_ref().map(Batch::input).transpose()?, parse(&options)?);
    watched(py, threads, || {
        let status = match &input {
            Some(input) => outcome(
                &watch
                    .update(&Analysis::new(input, &options).map_err(refusal)?, &options)
                    .map_err(refusal)?,
            ),
            None => outcome(&watch.status()),
        }?;
        Ok((serde_json::to_string(&watch).map_err(bad_json)?, status))
    })
}
