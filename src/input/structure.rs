//! Images, sequences and multi-label outputs: arrays in which each entry of the first axis holds
//! many predictions. Each of those elements becomes a row.

use std::borrow::Cow;

use super::array::Array;
use super::shapes::{check_order, shape, squeezed};
use super::{Input, Row, Targets};
use crate::base::flag::flag;
use crate::base::{check, limits};
use crate::context::Context;
use crate::family::Categorical;
use crate::options::{Channels, Config};
use crate::{Error, Result};

/// Elements that are looked at to tell which axis sums to 1.
const SAMPLE: usize = 4096;
/// Two coin flips in each of so many rows are all one-hot once in a thousand times.
const BEYOND_CHANCE: usize = 10;

impl Channels {
    /// The position of the classes among the axes of an entry.
    pub(crate) fn place(self, axes: &[usize]) -> usize {
        if self == Self::First { 0 } else { axes.len() - 1 }
    }
}

/// One entry's values, from classes × elements to elements × classes.
pub(crate) fn transposed(entry: &[f64], classes: usize) -> impl Iterator<Item = f64> {
    let count = entry.len() / classes;
    (0..count).flat_map(move |element| entry[element..].iter().step_by(count).copied())
}

/// Whether the first elements are probabilities, but for those that lack a value or are all zero.
fn sums_to_one(array: &Array<'_>, classes: usize, channels: Channels) -> bool {
    let entries = array.values().chunks(array.width());
    let values: Vec<f64> = match channels {
        Channels::First => {
            entries.flat_map(|entry| transposed(entry, classes)).take(SAMPLE * classes).collect()
        }
        Channels::Last => entries.flatten().copied().take(SAMPLE * classes).collect(),
    };
    let mut filled = values.chunks(classes).filter(|row| row.iter().sum::<f64>() > 0.0).peekable();
    filled.peek().is_some() && filled.all(|row| Categorical::new(row).is_ok())
}

/// Where the classes are, among the places that the options allow and that `fits` accepts, if any.
pub(crate) fn class_axis(
    name: &str,
    array: &Array<'_>,
    fits: &dyn Fn(Channels) -> bool,
    options: &Config,
) -> Result<Option<Channels>> {
    let both = [Channels::First, Channels::Last];
    let is_allowed = |channels: Channels| options.input.channels.is_none_or(|place| place == channels);
    let mut fitting: Vec<Channels> =
        both.into_iter().filter(|&each| is_allowed(each) && fits(each)).collect();
    if fitting.is_empty() {
        return Ok(None);
    }
    if fitting.len() > 1 && name == "probs" {
        fitting.retain(|&channels| sums_to_one(array, squeezed(&array.axes)[0], channels));
    }
    if let [channels] = fitting[..] {
        return Ok(Some(channels));
    }
    let [first, last] = both.map(|place| flag("channels").set(place));
    Err(Error::input(format!(
        "{} has the shape {}, which leaves open which axis holds the classes",
        flag(name),
        shape(array.rows(), &array.axes)
    ))
    .with_hint(format!("give {last} for rows × … × classes, or {first} for rows × classes × …")))
}

/// The error for an array of classes that has not the outcomes' axes and one more.
fn misfit(name: &str, array: &Array<'_>, outcome: &[usize], options: &Config) -> Error {
    let wanted = match options.input.channels {
        Some(Channels::First) => "rows × classes × an outcome's shape",
        Some(_) => "rows × an outcome's shape × classes",
        None => "rows × an outcome's shape × classes, or have the classes after the rows",
    };
    let [ours, theirs] = [&array.axes, outcome].map(|axes| shape(array.rows(), axes));
    Error::input(format!(
        "{} has the shape {ours}, which does not fit outcomes of shape {theirs}",
        flag(name)
    ))
    .with_hint(format!("it must be {wanted}"))
}

/// One-hot outcomes with a single 1 in a whole entry make a class of each of its elements.
fn is_one_class(outcomes: &Array<'_>) -> bool {
    outcomes
        .values()
        .chunks(outcomes.width())
        .any(|entry| entry.iter().filter(|&&value| value != 0.0).count() == 1)
}

/// Fails if the outcomes also read as one class in each row. The array's other axis then holds models or draws.
fn check_not_one_hot(logits: &Array<'_>, outcomes: &Array<'_>, channels: Channels) -> Result<()> {
    let is_one_hot = |entry: &[f64]| entry.iter().filter(|&&value| value != 0.0).eq([&1.0]);
    if outcomes.rows() < BEYOND_CHANCE || !outcomes.values().chunks(outcomes.width()).all(is_one_hot) {
        return Ok(());
    }
    let (name, shape) = (flag("logits"), shape(logits.rows(), &logits.axes));
    let error = Error::input(format!("the outcomes are one-hot rows, but {name} has the shape {shape}"));
    Err(error.with_hint(format!(
        "for several models, give the mean of their probabilities; for sequences with these labels, give {}",
        flag("channels").set(channels)
    )))
}

/// The parameters and outcomes with a row for each element, and the axes that the elements had.
struct Flat<'b> {
    parameters: Vec<(String, Array<'b>)>,
    outcomes: Array<'b>,
    elements: Vec<usize>,
    /// Where the classes were.
    channels: Option<Channels>,
}

fn of_classes<'b>(
    (name, array): &'b (String, Array<'_>),
    outcomes: &'b Array<'_>,
    options: &Config,
) -> Result<Option<Flat<'b>>> {
    let (axes, mut elements) = (squeezed(&array.axes), squeezed(&outcomes.axes));
    let is_one_hot = axes == elements;
    if axes.len() < 2 || is_one_hot && is_one_class(outcomes) {
        return Ok(None);
    }
    let channels = if is_one_hot {
        let is_first = options.input.channels == Some(Channels::First);
        elements.remove(if is_first { 0 } else { axes.len() - 1 });
        if is_first { Channels::First } else { Channels::Last }
    } else {
        let fits = |channels: Channels| match channels {
            Channels::First => axes[1..] == elements,
            Channels::Last => axes[..axes.len() - 1] == elements,
        };
        let channels = class_axis(name, array, &fits, options)?;
        let channels = channels.ok_or_else(|| misfit(name, array, &elements, options))?;
        // Probabilities show by their sums where the classes are.
        if name == "logits" && options.input.channels.is_none() && elements.len() == 1 {
            check_not_one_hot(array, outcomes, channels)?;
        }
        channels
    };
    let classes = array.width() / elements.iter().product::<usize>();
    let by_class = |array: &'b Array<'_>| match channels {
        Channels::Last => array.reshaped(classes),
        Channels::First => {
            let entries = array.values().chunks(array.width());
            Array::new(entries.flat_map(|entry| transposed(entry, classes)).collect::<Vec<_>>(), classes)
        }
    };
    let flat = by_class(array)?;
    let flat = if array.names.is_empty() { flat } else { flat.named(&array.names)? };
    let outcomes = if is_one_hot { by_class(outcomes)? } else { Array::column(outcomes.values()) };
    Ok(Some(Flat { parameters: vec![(name.clone(), flat)], outcomes, elements, channels: Some(channels) }))
}

fn of_numbers<'b>(given: &'b [(String, Array<'_>)], outcomes: &'b Array<'_>) -> Result<Option<Flat<'b>>> {
    // With one prediction for each row, several columns of outcomes are a mistake.
    if given.iter().all(|(_, array)| array.width() == 1) {
        return Ok(None);
    }
    let (elements, mut parameters) = (squeezed(&outcomes.axes), Vec::new());
    for (name, array) in given {
        let values: Cow<'b, [f64]> = if array.width() == 1 {
            array.values().iter().flat_map(|&value| std::iter::repeat_n(value, outcomes.width())).collect()
        } else if squeezed(&array.axes) == elements {
            array.values().into()
        } else {
            let [ours, theirs] = [array, outcomes].map(|array| shape(array.rows(), &array.axes));
            let message =
                format!("{} has the shape {ours}, which does not fit outcomes of shape {theirs}", flag(name));
            return Err(
                Error::input(message).with_hint("it must have their shape, or one value for each row")
            );
        };
        parameters.push((name.clone(), Array::column(values)));
    }
    Ok(Some(Flat { parameters, outcomes: Array::column(outcomes.values()), elements, channels: None }))
}

impl Input<'_> {
    fn flat(&self, options: &Config) -> Result<Option<Flat<'_>>> {
        let Some(Targets::Numbers(outcomes)) = &self.targets else { return Ok(None) };
        match (self.row, &self.parameters[..]) {
            _ if outcomes.width() == 1 => Ok(None),
            (Row::Classes, [parameter]) => of_classes(parameter, outcomes, options),
            (Row::Numbers | Row::Event, parameters) => {
                let flat = of_numbers(parameters, outcomes)?;
                let arrays = parameters.iter().map(|(_, array)| array).chain([outcomes]);
                check_order(arrays.chain(self.weights())).map(|()| flat)
            }
            _ => Ok(None),
        }
    }

    /// The input with one prediction in each row, once its lengths are checked.
    pub(crate) fn flattened(&self, options: &Config, context: &Context<'_>) -> Result<Cow<'_, Input<'_>>> {
        let entries = self.targets.as_ref().ok_or_else(|| Error::input("the outcomes are missing"))?.rows();
        check::at_most("the number of rows", entries, limits::ROWS)?;
        self.parameters.iter().try_for_each(|(_, array)| check::lengths(array.rows(), entries))?;
        let flat = self.flat(options)?;
        if options.input.channels.is_some() && flat.as_ref().is_none_or(|flat| flat.channels.is_none()) {
            context.warn(format!("{} has no effect here", flag("channels")));
        }
        let Some(Flat { parameters, outcomes, elements, channels }) = flat else {
            return Ok(Cow::Borrowed(self));
        };
        check::at_most("the number of predictions", outcomes.rows(), limits::ROWS)?;
        context.assume(format!(
            "each entry of the first axis holds {} predictions, which count as rows{}",
            shape(elements[0], &elements[1..]),
            match channels {
                Some(Channels::First) => "; the classes are on the second axis",
                Some(Channels::Last) => "; the classes are on the last axis",
                None => "",
            }
        ));
        let count = elements.iter().product();
        Ok(Cow::Owned(Input {
            parameters,
            targets: Some(Targets::Numbers(outcomes)),
            elements,
            sampling: self.sampling.clone(),
            ids: self.ids.clone(),
            marks: self.marks.clone(),
            long: self.long.clone(),
            keys: self.keys.clone(),
            left_out: self.left_out.iter().flat_map(|&out| std::iter::repeat_n(out, count)).collect(),
            columns_by_default: self.columns_by_default,
            ..Input::empty(&self.family, self.row)
        }))
    }
}
