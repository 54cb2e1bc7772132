//! Each family's predictions, from the arrays of its parameters.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::array::Array;
use super::coded::Coded;
use super::gathered::Gathered;
use super::origin::Origin;
use super::{Input, Targets, labels, strays};
use crate::base::flag::flag;
use crate::base::names::{listed, positions_by_name};
use crate::base::text::one_line;
use crate::base::{check, limits, parallel};
use crate::context::Context;
use crate::context::label_reading::LabelReading;
use crate::family::{Bernoulli, Categorical, Classifier, Mixture, MvNormal, Normal};
use crate::options::{Config, Tracked};
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, Error, ErrorKind, PredictiveDistribution, Result};

pub(crate) struct Builder<'a, 'b> {
    /// As it was given, to lend its class probabilities.
    pub(crate) given: &'a Input<'a>,
    /// With one prediction in each row.
    pub(crate) input: &'b Input<'b>,
    pub(crate) targets: &'b Targets<'b>,
    pub(crate) origin: &'b Origin<'b>,
    pub(crate) n: usize,
    pub(crate) options: &'b Config,
    pub(crate) gathered: Option<&'b Gathered>,
}

/// Gives a parameter's value in a row of the input, at a point of its grid.
type OnGrid<'b> = Box<dyn Fn(usize, usize) -> f64 + Sync + 'b>;

impl<'a, 'b> Builder<'a, 'b> {
    pub(super) fn has(&self, name: &str) -> bool {
        self.input.get(name).is_some()
    }

    pub(super) fn array(&self, name: &str) -> Result<&'b Array<'b>> {
        self.input.get(name).ok_or_else(|| Error::input(format!("{} is needed", flag(name))))
    }

    /// An array whose rows must have one of these widths.
    pub(super) fn shaped(&self, name: &str, widths: &[usize]) -> Result<&'b Array<'b>> {
        let array = self.array(name)?;
        if !widths.contains(&array.width()) {
            check::size(&format!("the number of columns of {}", flag(name)), array.width(), widths[0])?;
        }
        Ok(array)
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        (0..self.n).map(|row| self.origin.row(row))
    }

    pub(super) fn each<T: Send>(
        &self,
        width: usize,
        make: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let origin = self.origin;
        if width == 1 {
            // Joining the threads' parts would cost more than it saves.
            let mut all = Vec::with_capacity(self.n);
            for row in 0..self.n {
                all.push(make(origin.row(row)).map_err(|error| error.at_row(row))?);
            }
            return Ok(all);
        }
        parallel::rows(self.n, 10.0 + width as f64, |row| make(origin.row(row)))
    }

    pub(super) fn numbers(&self) -> Result<&'b Array<'b>> {
        match self.targets {
            Targets::Numbers(array) => Ok(array),
            Targets::Labels(..) => Err(Error::input(format!(
                "the outcomes of the {} family must be numbers",
                self.input.family.as_str()
            ))),
        }
    }

    pub(crate) fn times(&self) -> Result<Vec<f64>> {
        let Targets::Numbers(times) = self.targets else {
            return Err(Error::input("censored outcomes must be times, as numbers"));
        };
        check::size("the number of columns of outcomes", times.width(), 1)?;
        Ok(self.sources().map(|row| times.values()[row]).collect())
    }

    pub(super) fn with_values<D: PredictiveDistribution<Target = f64>>(
        &self,
        predictions: Vec<D>,
    ) -> Result<Dataset<D>> {
        let targets = self.numbers()?;
        check::size("the number of columns of outcomes", targets.width(), 1)?;
        let outcomes = self.sources().map(|row| targets.values()[row]);
        if self.options.input.transform.is_none() {
            return Dataset::new(predictions, outcomes);
        }
        Dataset::new(
            predictions,
            self.each(1, |row| self.options.transformed("the outcome", targets.values()[row]))?,
        )
    }

    pub(super) fn with_vectors<D: PredictiveDistribution<Target = Vec<f64>>>(
        &self,
        predictions: Vec<D>,
    ) -> Result<Dataset<D>> {
        let targets = self.numbers()?;
        Dataset::new(predictions, self.each(1, |row| self.transformed("the outcome", targets.row(row)))?)
    }

    pub(super) fn transformed(&self, what: &str, values: &[f64]) -> Result<Vec<f64>> {
        let mut values = values.to_vec();
        for value in &mut values {
            *value = self.options.transformed(what, *value)?;
        }
        Ok(values)
    }

    pub(crate) fn scalar<D: PredictiveDistribution<Target = f64>, const N: usize>(
        &self,
        names: [&str; N],
        make: impl Fn([f64; N]) -> Result<D> + Sync,
    ) -> Result<View<'a>>
    where
        Dataset<D>: Into<Data<'a>>,
    {
        let columns = self.columns(names)?;
        self.by_row(|row| make(columns.map(|column| column[row])))
    }

    /// Parameters that have one number for each row.
    pub(super) fn columns<const N: usize>(&self, names: [&str; N]) -> Result<[&'b [f64]; N]> {
        let mut columns = [&[][..]; N];
        for (column, name) in columns.iter_mut().zip(names) {
            *column = self.shaped(name, &[1])?.values();
        }
        Ok(columns)
    }

    /// A parameter that has a column for each of the numbers in the option `grid`.
    pub(crate) fn on_grid(
        &self,
        name: &str,
        grid: &str,
        points: &Tracked<Option<Vec<f64>>>,
    ) -> Result<(Vec<f64>, OnGrid<'b>)> {
        let missing =
            || Error::input(format!("{} must give a number for each column of {}", flag(grid), flag(name)));
        let points = points.get().clone().ok_or_else(missing)?;
        let array = self.shaped(name, &[points.len()])?;
        Ok((points, Box::new(move |row, k| array.row(row)[k])))
    }

    /// `make` takes a row of the input.
    pub(crate) fn by_row<D: PredictiveDistribution<Target = f64>>(
        &self,
        make: impl Fn(usize) -> Result<D> + Sync,
    ) -> Result<View<'a>>
    where
        Dataset<D>: Into<Data<'a>>,
    {
        Ok(View::new(self.with_values(self.each(1, make)?)?.into()))
    }

    fn warn_if_hard(&self, array: &Array<'_>, context: &Context<'_>) {
        if self.n >= 20 && array.each_row().all(|row| row.iter().all(|&value| value == 0.0 || value == 1.0)) {
            context.warn_of_all(
                "every prediction is 0 or 1; if these are predicted labels, give their probabilities",
            );
        }
    }

    /// A row's logits, or else its probabilities. A class that it lacks has no chance.
    fn of_classes(&self, array: &Array<'_>, row: usize) -> Vec<f64> {
        let mut values = array.numbers(row).into_owned();
        if self.has("log-probs") {
            values.iter_mut().for_each(|value| *value = value.exp());
        }
        if self.options.input.skip_missing_classes && values.iter().any(|value| !value.is_nan()) {
            let absent = if self.has("logits") { f64::NEG_INFINITY } else { 0.0 };
            values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = absent);
        }
        values
    }

    /// Each row's top labels, and the rest as one more class.
    fn with_rest(&self, array: &Array<'_>, context: &Context<'_>) -> Result<View<'a>> {
        if self.has("logits") || self.options.input.normalise || self.options.input.first_label.is_some() {
            let [top, probs, logs] = ["top-labels", "probs", "log-probs"].map(flag);
            return Err(Error::input(format!(
                "{top} needs {probs} or {logs} as they are, and matches labels exactly"
            )));
        }
        let count = array.width();
        let places = self.numbers()?.values();
        let make = |row: usize| {
            let mut all = self.of_classes(array, row);
            all.push((1.0 - all.iter().sum::<f64>()).max(0.0));
            let class = match places[row] {
                f64::INFINITY => count,
                place if place < count as f64 => place as usize,
                _ => {
                    return Err(Error::input(format!(
                        "there are more top labels than the {count} probabilities"
                    )));
                }
            };
            Ok((Categorical::new(all)?, class))
        };
        let (predictions, classes): (Vec<_>, Vec<_>) = self.each(count + 1, make)?.into_iter().unzip();
        context.assume("each row's classes are its own top labels, and the rest as one");
        if predictions
            .iter()
            .any(|p| p.probabilities()[..count].iter().all(|&top| top < p.probabilities()[count]))
        {
            let lens = flag("lens").set("class:0");
            context.assume(format!(
                "in some rows the rest is the likeliest class; {lens} looks at the first label alone"
            ));
        }
        if classes.iter().all(|&class| class == count) {
            context
                .warn_of_all("no outcome is among its row's top labels; they must be spelled exactly alike");
        }
        let names = (1..=count).map(|rank| format!("top {rank}")).chain(["the rest".into()]).collect();
        Ok(View::new(Dataset::new(predictions, classes)?.into()).named(names))
    }

    /// Each row of the long layout names its class, so the outcomes must be such names.
    fn gathered_classes(&self, gathered: &Gathered, context: &Context<'_>) -> Result<View<'a>> {
        let places = &gathered.sets[gathered.set(self.origin.row(0))];
        let names: Vec<String> = places.iter().map(|&place| gathered.names[place as usize].clone()).collect();
        let normalise = self.options.input.normalise;
        let predictions = self.each(names.len(), |row| match gathered.values(row) {
            values if self.has("logits") => Categorical::of_logits(values.to_vec()),
            values if self.has("log-probs") => {
                Categorical::new(values.iter().map(|log| log.exp()).collect::<Vec<_>>())
            }
            values if normalise => Categorical::from_weights(values),
            values => Categorical::new(values.to_vec()),
        });
        let predictions = predictions.map_err(|error| match error.kind() {
            ErrorKind::NotProbabilities { .. } => {
                error.with_hint(format!("divide each forecast by its sum with {}", flag("normalise")))
            }
            _ => error,
        })?;
        if self.options.input.first_label.is_some() {
            return Err(Error::input(format!("give {} or {}, not both", flag("first-label"), flag("long"))));
        }
        let labels = Coded::new(self.sources().map(|row| match self.targets {
            Targets::Labels(labels, _) => labels[row].trim().to_owned(),
            Targets::Numbers(array) => {
                array.row(row).iter().map(f64::to_string).collect::<Vec<_>>().join(", ")
            }
        }));
        let positions = positions_by_name(&labels.names, &names);
        let class = |row: usize| {
            positions[labels.of[row] as usize].ok_or_else(|| {
                let label = labels.name(row);
                Error::input(format!("the label {label:?} is none of the classes ({})", listed(&names)))
                    .at_row(row)
            })
        };
        let classes = (0..self.n).map(class).collect::<Result<Vec<_>>>()?;
        context.read_labels(LabelReading::Names(listed(&names)));
        let names = names.iter().map(|name| one_line(name)).collect();
        Ok(View::new(Dataset::new(predictions, classes)?.into()).named(names))
    }

    pub(crate) fn categorical(&self, context: &Context<'_>) -> Result<View<'a>> {
        if let Some(gathered) = self.gathered {
            return self.gathered_classes(gathered, context);
        }
        let (logits, normalise) = (self.input.get("logits"), self.options.input.normalise);
        let logs = self.input.get("log-probs");
        let array = logits.or(logs).map_or_else(|| self.array("probs"), Ok)?;
        if self.input.has_rest {
            return self.with_rest(array, context);
        }
        let taken = if array.names.is_empty() {
            format!("{} columns", array.width())
        } else {
            format!("the columns {}", listed(&array.names))
        };
        if array.width() == 1 {
            let error =
                Error::input("categorical predictions need a column for each class, but there is only one");
            return Err(error.with_hint(format!(
                "for the probability of one event, give {} with {}",
                flag("family").set("bernoulli"),
                flag("probs")
            )));
        }
        let strays = logits.or(logs).is_none().then(|| strays::hint(array)).flatten();
        if let Some(hint) = strays.as_ref().filter(|_| normalise) {
            if self.input.columns_by_default {
                return Err(Error::input(format!("{taken} are not all probabilities")).with_hint(hint));
            }
            context.warn(hint);
        }
        // Values that had to be moved do not outlive this call.
        let lent = self
            .given
            .get("probs")
            .and_then(Array::doubles)
            .filter(|&all| array.doubles().is_some_and(|ours| std::ptr::eq(all, ours)));
        let probabilities = |row: usize| match lent {
            Some(all) if !self.options.input.skip_missing_classes => {
                Cow::Borrowed(&all[row * array.width()..][..array.width()])
            }
            _ => Cow::Owned(self.of_classes(array, row)),
        };
        let make = |row: usize| match (logits, normalise) {
            (Some(_), _) => Categorical::of_logits(self.of_classes(array, row)),
            (None, true) => Categorical::from_weights(&probabilities(row)),
            (None, false) => Categorical::new(probabilities(row)),
        };
        let predictions = self.each(array.width(), make).map_err(|error| {
            if let Some(hint) = labels::multi_label_hint(self.targets, array).as_ref().or(strays.as_ref()) {
                return error.with_hint(hint);
            }
            let others = if self.input.columns_by_default {
                format!("{taken} were taken as probabilities: choose others with {}, or ", flag("probs"))
            } else {
                String::new()
            };
            match error.kind() {
                ErrorKind::NotProbabilities { .. } => error.with_hint(format!(
                    "{others}give logits with {}, or divide each row by its sum with {}",
                    flag("logits").of("categorical"),
                    flag("normalise")
                )),
                _ => error,
            }
        })?;
        if logits.is_some() && array.each_row().all(|row| Categorical::new(row).is_ok()) {
            context.warn_of_all(format!(
                "the logits look like probabilities; if they are, give them with {}",
                flag("probs")
            ));
        }
        self.warn_if_hard(array, context);
        if normalise && logits.is_none() {
            context.assume(format!("each row of {taken} is divided by its sum"));
        }
        let (labels, names) =
            labels::classes(self.targets, &mut self.sources(), array, self.given, self.options, context)?;
        Ok(View::new(Dataset::new(predictions, labels)?.into()).named(names))
    }

    pub(crate) fn bernoulli(&self, context: &Context<'_>) -> Result<View<'a>> {
        let is_logit = self.input.get("logits").is_some();
        let array = self.shaped(if is_logit { "logits" } else { "probs" }, &[1]).map_err(|error| {
            error.with_hint(format!(
                "with a column for each class, give {}",
                flag("family").set("categorical")
            ))
        })?;
        let values = array.values();
        let predictions = self.each(1, |row| {
            if is_logit { Bernoulli::from_logit(values[row]) } else { Bernoulli::new(values[row]) }
        });
        let predictions = predictions.map_err(|error| {
            error.with_hint(format!(
                "give logits with {}, and percentages divided by 100",
                flag("logits").of("bernoulli")
            ))
        })?;
        self.warn_if_hard(array, context);
        let (events, names) = labels::events(self.targets, self.sources(), self.options, context)?;
        Ok(View::new(Dataset::new(predictions, events)?.into()).named(names))
    }

    pub(crate) fn mvnormal(&self) -> Result<Data<'a>> {
        let mean = self.array("mean")?;
        let d = check::at_most("the dimension", mean.width(), limits::DIMENSIONS)?;
        let predictions = if self.input.get("cov").is_some() {
            let cov = self.shaped("cov", &[d * d])?;
            self.each(100 * d * d, |row| {
                MvNormal::full(mean.row(row), &DMatrix::from_row_slice(d, d, cov.row(row)))
            })?
        } else {
            let sd = self.shaped("sd", &[d, 1])?;
            self.each(20 * d, |row| MvNormal::diagonal(mean.row(row), &sd.row(row).repeat(d / sd.width())))?
        };
        Ok(self.with_vectors(predictions)?.into())
    }

    pub(crate) fn mixture(&self) -> Result<Data<'a>> {
        let mean = self.array("mean")?;
        let sd = self.shaped("sd", &[mean.width(), 1])?;
        let weights =
            self.input.get("weights").map(|_| self.shaped("weights", &[mean.width()])).transpose()?;
        let make = |row: usize| {
            let components = mean
                .row(row)
                .iter()
                .zip(sd.row(row).iter().cycle())
                .map(|(&mean, &sd)| Normal::new(mean, sd));
            let components = components.collect::<Result<Vec<_>>>()?;
            match weights {
                Some(weights) => Mixture::new(components, weights.row(row)),
                None => Mixture::equal(components),
            }
        };
        Ok(self.with_values(self.each(20 * mean.width(), make)?)?.into())
    }
}
