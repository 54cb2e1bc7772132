//! Predictions without outcomes, as a map takes them, and the way back to the layout that they came in.

use super::build::{Part, build};
use super::families::FamilyInfo;
use super::{Analysis, Context, Input};
use crate::base::flag::flag;
use crate::input::Row;
use crate::input::array::Array;
use crate::input::shapes::{shape, squeezed};
use crate::input::structure::{class_axis, transposed};
use crate::options::{Channels, Config};
use crate::{Error, Result};

/// The stand-in outcome of an element that holds no prediction. That of all others is 0, which every family can have.
const PADDING: f64 = -1.0;

pub(crate) struct Bare<'a> {
    given: &'a Input<'a>,
    /// With outcomes that stand in.
    input: Input<'a>,
    options: Config,
    /// The axes of an image or a sequence; none if each row holds one prediction.
    elements: Vec<usize>,
    /// Where their classes are.
    channels: Option<Channels>,
    is_batch: bool,
}

/// The axes of the elements in an array of class probabilities or logits, and the place of the classes.
fn of_classes(
    (name, array): &(String, Array<'_>),
    classes: usize,
    options: &Config,
) -> Result<(Vec<usize>, Option<Channels>)> {
    let mut axes = squeezed(&array.axes);
    if axes.len() < 2 || array.width() == classes {
        return Ok((Vec::new(), None));
    }
    let fits = |channels: Channels| axes[channels.place(&axes)] == classes;
    let channels = class_axis(name, array, &fits, options)?.ok_or_else(|| {
        let shape = shape(array.rows(), &array.axes);
        Error::input(format!("the map is for {classes} classes, but {} has the shape {shape}", flag(name)))
    })?;
    axes.remove(channels.place(&axes));
    Ok((axes, Some(channels)))
}

impl<'a> Bare<'a> {
    /// The number of `classes` tells which axis holds them. An outcome that is a vector has a `dimension`.
    pub(crate) fn new(
        given: &'a Input<'a>,
        classes: usize,
        dimension: Option<usize>,
        options: &Config,
    ) -> Result<Self> {
        if given.long.is_some() && (given.row != Row::Levels || options.input.levels.is_given()) {
            let error =
                Error::unsupported("in the long layout, a map takes only quantiles, at all their levels");
            return Err(error.with_hint("give samples and classes a column each"));
        }
        let widest = given.parameters.iter().max_by_key(|(_, array)| array.width());
        let (elements, channels) = match (FamilyInfo::of(given)?.row, widest) {
            (Row::Classes, Some(parameter)) => of_classes(parameter, classes, options)?,
            (Row::Numbers | Row::Event, Some((_, array))) => (squeezed(&array.axes), None),
            _ => (Vec::new(), None),
        };
        let mut input = Input {
            lines: given.lines.clone(),
            left_out: given.left_out.clone(),
            long: given.long.clone(),
            keys: given.keys.clone(),
            columns_by_default: given.columns_by_default,
            ..Input::empty(&given.family, given.row)
        };
        for (name, array) in &given.parameters {
            input = input.parameter(name, array.slice(0..array.rows()));
        }
        // No option may speak of the outcomes that stand in.
        let mut options = options.clone();
        options.input.positive = None;
        options.input.channels = channels;
        options.files.id = None;
        let mut bare = Self { given, input, options, elements, channels, is_batch: false };
        let rows = widest.map_or(0, |(_, array)| array.rows());
        let outcomes = bare.stand_ins(rows);
        if outcomes.contains(&PADDING) {
            bare.options.input.ignore_label = vec![PADDING.to_string()];
        }
        bare.input =
            bare.input.targets(match dimension.filter(|_| matches!(given.row, Row::Vectors | Row::Held)) {
                Some(dimension) => Array::new(vec![0.0; rows * dimension], dimension)?,
                None => Array::shaped(outcomes, &bare.elements)?,
            });
        Ok(bare)
    }

    #[cfg(feature = "io")]
    pub(crate) fn for_batch(self) -> Self {
        Self { is_batch: true, ..self }
    }

    fn count(&self) -> usize {
        self.elements.iter().product()
    }

    /// The values of one entry of the first axis, element after element.
    fn by_element(&self, array: &Array<'_>, entry: usize) -> Vec<f64> {
        let values = array.numbers(entry);
        match self.channels {
            Some(Channels::First) => transposed(&values, values.len() / self.count()).collect(),
            _ => values.into_owned(),
        }
    }

    /// Sequences are padded, and images masked, with missing values or with probabilities that are all 0.
    fn stand_ins(&self, rows: usize) -> Vec<f64> {
        let count = self.count();
        let mut outcomes = vec![0.0; rows * count];
        for (name, array) in self.given.parameters.iter().filter(|_| count > 1) {
            if array.width() % count != 0 {
                continue;
            }
            let may_be_zero = self.channels.is_some() && name == "probs";
            for (entry, outcomes) in (0..array.rows()).zip(outcomes.chunks_mut(count)) {
                let values = self.by_element(array, entry);
                for (element, outcome) in values.chunks(array.width() / count).zip(outcomes) {
                    if element.iter().all(|x| x.is_nan()) || may_be_zero && element.iter().all(|&x| x == 0.0)
                    {
                        *outcome = PADDING;
                    }
                }
            }
        }
        outcomes
    }

    /// With a row for each prediction. It has no design, and what it would say of its outcomes is of no use.
    pub(crate) fn analysis(&self) -> Result<Analysis<'_>> {
        let context = Context::new(&self.options).after(&[], &self.given.warnings);
        let context = if self.is_batch { context.for_batch() } else { context };
        Analysis::check_options(&self.input, &self.options)?;
        let mut spent: Vec<&str> = self.options.idle().collect();
        let (view, origin) = build(&self.input, Part::Bare, &self.options, &context)?;
        spent.retain(|&name| self.options.idle().all(|idle| idle != name));
        let [_, mut warnings] = context.told();
        warnings.extend(context.of_all.iter().flat_map(|of_all| of_all.take()));
        let assumptions = self.given.assumptions.clone();
        Ok(Analysis { origin, spent, assumptions, warnings, ..Analysis::showing(view) })
    }

    /// The input's rows that [`laid_out`](Self::laid_out) gives.
    pub(crate) fn rows(&self, analysis: &Analysis<'_>) -> Vec<usize> {
        if self.count() > 1 {
            let entries = self.input.targets.as_ref().map_or(0, |targets| targets.rows());
            return (0..entries).filter(|&entry| self.given.left_out.get(entry) != Some(&true)).collect();
        }
        let mut rows: Vec<usize> =
            (0..analysis.view.data.len()).flat_map(|row| analysis.origin.all_rows(row)).collect();
        rows.sort_unstable();
        rows
    }

    /// Those rows of each parameter.
    pub(crate) fn as_given(&self, analysis: &Analysis<'_>) -> Result<Vec<(String, Array<'static>)>> {
        let rows = self.rows(analysis);
        let taken = |(name, array): &(String, Array<'_>)| {
            let values: Vec<f64> = rows.iter().flat_map(|&row| array.row(row)).copied().collect();
            Ok((name.clone(), Array::shaped(values, &array.axes)?))
        };
        self.given.parameters.iter().map(taken).collect()
    }

    /// A parameter with equally many `values` for each row of the analysis, as the input would hold it. An element
    /// without a prediction stays as it was.
    pub(crate) fn laid_out(
        &self,
        analysis: &Analysis<'_>,
        name: &str,
        values: Vec<f64>,
    ) -> Result<Array<'static>> {
        let width = values.len() / analysis.view.data.len();
        let count = self.count();
        let rows = self.rows(analysis);
        let place = |entry: usize| rows.partition_point(|&row| row < entry);
        if self.given.long.is_some() {
            let mut column = vec![f64::NAN; rows.len()];
            let sources = (0..analysis.view.data.len()).flat_map(|row| analysis.origin.all_rows(row));
            sources.zip(values).for_each(|(row, value)| column[place(row)] = value);
            return Ok(Array::column(column));
        }
        let same = self.given.get(name).filter(|array| array.width() == width * count);
        // Probabilities take the shape of the logits, and a constant that of the other parameters.
        let arrays = self.given.parameters.iter().map(|(_, array)| array);
        let alike = same.into_iter().chain(arrays).find(|array| array.width() == width * count);
        let axes = alike.map_or_else(|| [&self.elements[..], &[width]].concat(), |array| array.axes.clone());
        if count == 1 {
            return Array::shaped(values, &axes);
        }
        let mut all: Vec<f64> = match same {
            Some(array) => rows.iter().flat_map(|&entry| self.by_element(array, entry)).collect(),
            None => vec![f64::NAN; rows.len() * count * width],
        };
        for (row, own) in values.chunks(width).enumerate() {
            let source = analysis.source(row);
            all[(place(source / count) * count + source % count) * width..][..width].copy_from_slice(own);
        }
        if self.channels == Some(Channels::First) {
            all = all.chunks(count * width).flat_map(|entry| transposed(entry, count)).collect();
        }
        Array::shaped(all, &axes)
    }
}
