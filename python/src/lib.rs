//! `calibrant._core`: arrays in, JSON out. The Python package adds only conveniences.

mod batch;
mod repair;
mod running;
mod spelling;
mod totals;

use std::collections::BTreeMap;
use std::fmt::Display;

use batch::Batch;
use calibrant::Report;
use calibrant::analysis::{self, Analysis, FAMILIES, Figure, OPTIONS, OptionInfo, Options, Section};
use calibrant::diagram::NullDistribution;
use calibrant::plot::Plot;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use running::{refusal, watched};
use serde::Serialize;

/// A result as JSON and as text, with the JSON of a test's null distribution, or of a picture of subgroups.
type Outcome = (String, String, Option<String>);

type Names = Vec<&'static str>;

fn is_keyword(info: &OptionInfo) -> bool {
    !matches!(info.section, Section::Files | Section::Parameters)
}

fn bad_json(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("this is not what Calibrant stored: {error}"))
}

fn outcome(result: &(impl Serialize + Display)) -> PyResult<Outcome> {
    Ok((serde_json::to_string(result).map_err(bad_json)?, result.to_string(), None))
}

fn parse(options: &BTreeMap<String, String>) -> PyResult<Options> {
    options.iter().try_fold(Options::new(), |options, (name, value)| {
        let dashed = name.replace('_', "-");
        if !OPTIONS.iter().any(|info| info.name == dashed && is_keyword(info)) {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument {name:?}")));
        }
        options.with(&dashed, value).map_err(refusal)
    })
}

/// Each family's class, its name in the library, and its parameters.
#[pyfunction]
fn families() -> Vec<(String, &'static str, Vec<&'static str>)> {
    let described = |family: &analysis::FamilyInfo| {
        (spelling::class(family.name), family.name, family.parameters.iter().map(|each| each.name).collect())
    };
    FAMILIES.iter().map(described).collect()
}

/// Each option's name, the kind of its value, its choices, its help, and the commands that take it. The kind is
/// empty for one that is about files, and so is no keyword as such.
#[pyfunction]
fn options() -> Vec<(&'static str, String, Names, &'static str, Names)> {
    let described = |info: &OptionInfo| {
        let kind = if is_keyword(info) { format!("{:?}", info.kind) } else { String::new() };
        let commands = info.commands.iter().map(|command| command.name()).collect();
        (info.name, kind, info.choices.to_vec(), info.help, commands)
    };
    OPTIONS.iter().map(described).collect()
}

/// Runs `report`, `estimate`, `test`, `diagram` or `recalibrate`.
#[pyfunction]
fn run(
    py: Python<'_>,
    command: &str,
    name: &str,
    batch: Batch<'_>,
    options: BTreeMap<String, String>,
    threads: usize,
) -> PyResult<Outcome> {
    let (input, options) = (batch.input()?, parse(&options)?);
    watched(py, threads, || {
        match command {
            "report" => return outcome(&input.report(&options).map_err(refusal)?),
            "estimate" => return outcome(&input.estimate(name, &options).map_err(refusal)?),
            "value" => return outcome(&input.value(name, &options).map_err(refusal)?),
            _ => {}
        }
        let analysis = Analysis::new(&input, &options).map_err(refusal)?;
        match command {
            "diagram" => {
                let answer = analysis.diagram(&options).map_err(refusal)?;
                let picture = (!answer.groups.is_empty()).then(|| outcome(&answer.picture())).transpose()?;
                outcome(&answer).map(|(json, text, _)| (json, text, picture.map(|picture| picture.0)))
            }
            "test" => {
                let answer = analysis.test(name, &options).map_err(refusal)?;
                let null = NullDistribution::new(&answer.result)
                    .ok()
                    .map(|null| outcome(&Figure::from(null)))
                    .transpose()?;
                outcome(&answer).map(|(json, text, _)| (json, text, null.map(|null| null.0)))
            }
            _ => outcome(&analysis.recalibrate(&options).map_err(refusal)?),
        }
    })
}

/// A stored report as text, as a page, its table of subgroups, and as Markdown.
#[pyfunction]
fn render_report(py: Python<'_>, json: &str, title: &str) -> PyResult<(String, String, String, String)> {
    let report: Report = serde_json::from_str(json).map_err(bad_json)?;
    watched(py, 0, || {
        Ok((report.to_string(), report.html_about(title), report.group_table(), report.markdown()))
    })
}

/// A stored figure as `text`, `svg`, `png` or `pdf`. The `texts` are its size, its title, and the labels of its two axes.
#[pyfunction]
fn render_figure(
    py: Python<'_>,
    json: &str,
    format: &str,
    deviation: bool,
    stretch: bool,
    texts: [Option<String>; 4],
) -> PyResult<Vec<u8>> {
    let figure: Figure = serde_json::from_str(json).map_err(bad_json)?;
    let plot = Plot::figure(&figure);
    let plot = if deviation { plot.deviation() } else { plot };
    let plot = if stretch { plot.stretch() } else { plot };
    let [size, title, x_label, y_label] = texts;
    let plot = title.into_iter().fold(plot, Plot::title);
    let plot = y_label.into_iter().fold(x_label.into_iter().fold(plot, Plot::x_label), Plot::y_label);
    watched(py, 0, || {
        let size = size.as_deref().map(str::parse).transpose().map_err(refusal)?;
        let plot = size.into_iter().fold(plot, Plot::size);
        plot.check().map_err(refusal)?;
        match format {
            "png" => plot.png().map_err(refusal),
            "pdf" => plot.pdf().map_err(refusal),
            "svg" => Ok(plot.svg().into_bytes()),
            _ => Ok(calibrant::printable(&figure.to_string()).into_bytes()),
        }
    })
}

#[pyclass(module = "calibrant._core")]
struct Accumulator(analysis::Accumulator);

#[pymethods]
impl Accumulator {
    #[new]
    fn new(quantities: Vec<String>, options: BTreeMap<String, String>) -> PyResult<Self> {
        analysis::Accumulator::new(&quantities, &parse(&options)?).map(Self).map_err(refusal)
    }

    #[staticmethod]
    fn from_json(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(bad_json)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(bad_json)
    }

    fn update(&mut self, py: Python<'_>, batch: Batch<'_>) -> PyResult<()> {
        let input = batch.input()?;
        watched(py, 0, || self.0.update(&input).map_err(refusal))
    }

    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(&other.0).map_err(refusal)
    }

    /// The rows so far, and those that filled no block.
    fn counts(&self) -> (usize, usize) {
        (self.0.rows(), self.0.left_over())
    }

    /// An estimate by name, `test` or `diagram`.
    fn result(&self, name: &str) -> PyResult<Outcome> {
        match name {
            "test" => outcome(&self.0.test().map_err(refusal)?),
            "diagram" => outcome(&self.0.diagram().map_err(refusal)?),
            _ => outcome(&self.0.estimate(name).map_err(refusal)?),
        }
    }
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::repair::{apply, check_map, compare, rank, ranking_page, status_page, watch};
    #[pymodule_export]
    use super::running::DegenerateError;
    #[pymodule_export]
    use super::totals::{Totals, suits_totals};
    #[pymodule_export]
    use super::{Accumulator, families, options, render_figure, render_report, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn start(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        calibrant::Flag::spell_with(super::spelling::keyword);
        Ok(())
    }
}
