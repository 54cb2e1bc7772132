//! The arrays of one call, as `calibrant._convert.Batch` holds them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use calibrant::analysis::{Array, Input, Objects};
use numpy::{Element, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::running::refusal;

#[derive(FromPyObject)]
enum Numbers<'py> {
    Double(PyReadonlyArrayDyn<'py, f64>),
    Single(PyReadonlyArrayDyn<'py, f32>),
}

/// The values, and the axes of a row.
fn lent<'a, T: Element>(array: &'a PyReadonlyArrayDyn<'_, T>) -> PyResult<(&'a [T], &'a [usize])> {
    // `as_slice` also accepts Fortran order, whose rows it would scramble.
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be in C order"));
    }
    Ok((array.as_slice()?, array.shape().get(1..).unwrap_or_default()))
}

#[derive(FromPyObject)]
struct Matrix<'py> {
    values: Numbers<'py>,
    names: Option<Vec<String>>,
}

impl Matrix<'_> {
    /// Borrows the numbers.
    fn array(&self) -> PyResult<Array<'_>> {
        let array = match &self.values {
            Numbers::Double(values) => lent(values).map(|(values, axes)| Array::shaped(values, axes))?,
            Numbers::Single(values) => lent(values).map(|(values, axes)| Array::single(values, axes))?,
        };
        self.names.iter().fold(array, |array, names| array?.named(names)).map_err(refusal)
    }
}

#[derive(FromPyObject)]
struct Rows<'py> {
    family: String,
    parameters: Vec<(String, Matrix<'py>)>,
    numbers: Option<Matrix<'py>>,
    labels: Option<Vec<String>>,
    top_labels: Option<Vec<Vec<String>>>,
    sequences: Option<Vec<Vec<String>>>,
    objects: Option<(Vec<Items<'py>>, Items<'py>, Bound<'py, PyAny>)>,
}

type Items<'py> = Vec<Bound<'py, PyAny>>;

/// The number that a function of the user's gives. Its exception leaves the library by unwinding, and `watched` raises it.
fn called(call: impl FnOnce(Python<'_>) -> PyResult<f64>) -> calibrant::Result<f64> {
    Python::attach(call).map_err(|error| resume_unwind(Box::new(error)))
}

impl Rows<'_> {
    fn input(&self) -> PyResult<Input<'_>> {
        if let Some((members, outcomes, distance)) = &self.objects {
            let distance = distance.clone().unbind();
            let objects = Objects::from_fn(move |a: &Option<Py<PyAny>>, b| {
                called(|py| distance.bind(py).call1((a, b))?.extract())
            });
            let objects = objects.missing(Option::is_none);
            let unbound = |items: &Items<'_>| {
                items.iter().map(|item| (!item.is_none()).then(|| item.clone().unbind())).collect()
            };
            let input = || objects.input(members.iter().map(unbound).collect(), unbound(outcomes));
            // It tries the user's distance.
            return match catch_unwind(AssertUnwindSafe(input)) {
                Ok(input) => input.map_err(refusal),
                Err(payload) => {
                    Err(*payload.downcast::<PyErr>().unwrap_or_else(|other| resume_unwind(other)))
                }
            };
        }
        let input = Input::new(&self.family).map_err(refusal)?;
        if let Some(members) = &self.sequences {
            return input
                .sequences(members.clone(), self.labels.clone().unwrap_or_default())
                .map_err(refusal);
        }
        let mut input = match (&self.top_labels, &self.labels) {
            (Some(top), Some(outcomes)) => input.top_labels(top, outcomes),
            (_, labels) => labels.iter().fold(input, Input::labels),
        };
        for (name, matrix) in &self.parameters {
            input = input.parameter(name, matrix.array()?);
        }
        self.numbers.iter().try_fold(input, |input, numbers| Ok(input.targets(numbers.array()?)))
    }
}

#[derive(FromPyObject)]
struct Design<'py> {
    weights: Option<Matrix<'py>>,
    clusters: Option<Vec<String>>,
    times: Option<Matrix<'py>>,
    dates: Option<Vec<String>>,
    steps: Option<usize>,
    ids: Option<Vec<String>>,
    events: Option<Matrix<'py>>,
    event_labels: Option<Vec<String>>,
    entries: Option<Matrix<'py>>,
    long: Option<Matrix<'py>>,
    long_labels: Option<Vec<String>>,
    keys: Option<Vec<String>>,
    models: Option<Vec<String>>,
    order: Option<Vec<String>>,
}

impl Design<'_> {
    fn add_to<'a>(&'a self, mut input: Input<'a>) -> PyResult<Input<'a>> {
        if let Some(weights) = &self.weights {
            input = input.sample_weights(weights.array()?);
        }
        if let Some(times) = &self.times {
            input = input.times(times.array()?);
        }
        if let Some(events) = &self.events {
            input = input.events(events.array()?);
        }
        if let Some(entries) = &self.entries {
            input = input.entry_times(entries.array()?);
        }
        input = match (&self.long, &self.long_labels, &self.keys) {
            (Some(levels), _, Some(keys)) => input.long(levels.array()?, keys),
            (_, Some(labels), Some(keys)) => input.long_labels(labels, keys),
            (.., keys) => keys.iter().fold(input, Input::keys),
        };
        input = self.models.iter().fold(input, Input::models);
        input = self.order.iter().fold(input, Input::ordered);
        input = self.clusters.iter().fold(input, Input::clusters);
        input = self.event_labels.iter().fold(input, Input::event_labels);
        input = self.dates.iter().fold(input, Input::dates);
        input = self.ids.iter().fold(input, Input::ids);
        Ok(self.steps.into_iter().fold(input, Input::steps_ahead))
    }
}

#[derive(FromPyObject)]
pub struct Batch<'py> {
    rows: Rows<'py>,
    design: Design<'py>,
    by: Vec<(String, Vec<String>)>,
    features: Vec<(String, Option<Matrix<'py>>, Vec<String>)>,
    locations: Option<Rows<'py>>,
    quantities: Vec<(String, Matrix<'py>, Matrix<'py>)>,
    lens: Option<Bound<'py, PyAny>>,
}

impl Batch<'_> {
    pub fn input(&self) -> PyResult<Input<'_>> {
        let mut input = self.design.add_to(self.rows.input()?)?;
        for (name, members, outcomes) in &self.quantities {
            input = input.quantity(name, members.array()?, outcomes.array()?);
        }
        if let Some(lens) = self.lens.clone().map(Bound::unbind) {
            input = input.through(move |y, p| called(|py| lens.bind(py).call1((y, p.to_vec()))?.extract()));
        }
        let input = self.by.iter().fold(input, |input, (name, groups)| input.and_by(name, groups));
        let input = self.features.iter().try_fold(input, |input, (name, values, labels)| match values {
            Some(values) => values.array().map(|array| input.feature(name, array)),
            None => Ok(input.factor(name, labels)),
        })?;
        self.locations.iter().try_fold(input, |input, locations| Ok(input.locations(locations.input()?)))
    }
}
