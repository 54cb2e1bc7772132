//! The design that the weights, clusters and times of an input make.

use super::array::Array;
use super::origin::Origin;
use super::sampling::{Sampling, Times};
use super::shapes::{shape, squeezed};
use super::{Input, Long, Targets};
use crate::base::check;
use crate::base::error::{Error, Result};
use crate::base::flag::flag;
use crate::base::moment::Moment;
use crate::base::text::normal;
use crate::context::Context;
use crate::design::Design;
use crate::options::Config;

pub(super) fn time(text: &str, is_date: bool) -> Result<f64> {
    let (time, wanted) = if is_date {
        let seconds = Moment::parse(text).map(|moment| moment.since_1970().as_secs_f64());
        (seconds, "a date such as 2024-03-01 or 2024-03-01T12:30")
    } else {
        (text.parse().ok(), "a number, as the first is")
    };
    time.ok_or_else(|| {
        let shown: String = text.chars().take(40).collect();
        Error::input(format!("the time {shown:?} is not {wanted}")).with_hint(
            "give numbers, or dates as year-month-day; other spellings leave open which is the day",
        )
    })
}

impl<'a> Input<'a> {
    /// Sets how many cases each row stands for, as [`Design::weights`] does. Arrays with structure
    /// take one for each entry of the first axis, or one for each outcome.
    #[must_use]
    pub fn sample_weights(mut self, weights: Array<'a>) -> Self {
        self.sampling.weights = Some(weights);
        self
    }

    /// Sets each row's cluster, as [`Design::clusters`] does. An empty label is a missing value.
    /// Arrays with structure take one for each entry of the first axis.
    #[must_use]
    pub fn clusters(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sampling.clusters = Some(labels.into_iter().map(|label| normal(&label.into())).collect());
        self
    }

    /// Sets when each forecast was made, as [`Design::times`] does. Arrays with structure take one
    /// for each entry of the first axis, or one for each outcome.
    #[must_use]
    pub fn times(mut self, times: Array<'a>) -> Self {
        self.sampling.times = Some(Times::Numbers(times));
        self
    }

    /// Sets the times as text: all ISO 8601 dates, with or without a time and an offset, or else
    /// all numbers. An empty one is a missing value.
    #[must_use]
    pub fn dates(mut self, dates: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let texts = dates.into_iter().map(|date| date.into().trim().to_owned()).collect();
        self.sampling.times = Some(Times::Texts(texts));
        self
    }

    /// As [`Design::steps_ahead`], in place of the option `steps-ahead`.
    #[must_use]
    pub fn steps_ahead(mut self, steps: usize) -> Self {
        self.sampling.steps = Some(steps);
        self
    }

    /// Fails unless each part has `entries` rows, and is there if the options name its column. Returns their arrays.
    pub(super) fn check_lengths(
        &self,
        entries: usize,
        options: &Config,
    ) -> Result<Vec<(&'static str, &Array<'a>)>> {
        let Sampling { weights, clusters, times, .. } = &self.sampling;
        let (numbers, texts) = match times {
            Some(Times::Numbers(array)) => (Some(array), None),
            Some(Times::Texts(texts)) => (None, Some(texts)),
            None => (None, None),
        };
        let (levels, places) = match &self.long {
            Some(Long::Rows(Targets::Numbers(array))) => (Some(array), None),
            Some(Long::Rows(Targets::Labels(labels, _))) => (None, Some(labels)),
            _ => (None, None),
        };
        for (name, coded) in [("keys", &self.keys), ("models", &self.models)] {
            let rows = coded.as_ref().map_or(entries, |coded| coded.of.len());
            check::size(&format!("the number of {name}"), rows, entries)?;
        }
        let files = &options.files;
        let parts = [
            ("sample-weights", &files.sample_weights, "sample weights", weights.as_ref(), None),
            ("cluster", &files.cluster, "clusters", None, clusters.as_ref()),
            ("time", &files.time, "times", numbers, texts),
            ("long", &files.long, "levels", levels, places),
            ("id", &files.id, "identifiers", None, self.ids.as_ref()),
        ];
        let marks = files.marks().map(|(option, column, name)| match self.mark(option) {
            Some(Targets::Numbers(array)) => (option, column, name, Some(array), None),
            Some(Targets::Labels(labels, _)) => (option, column, name, None, Some(labels)),
            None => (option, column, name, None, None),
        });
        let parts = [&parts[..], &marks].concat();
        for &(option, column, name, array, texts) in &parts {
            match array.map(Array::rows).or(texts.map(Vec::len)) {
                Some(rows) => check::size(&format!("the number of rows of {name}"), rows, entries)?,
                None if column.is_some() => {
                    return Err(Error::input(format!(
                        "{} is set, but the input has no {name}",
                        flag(option)
                    )));
                }
                None => {}
            }
        }
        Ok(parts.into_iter().filter_map(|(_, _, name, array, _)| Some((name, array?))).collect())
    }

    /// As `check_lengths`, and the arrays must have one value for each row or for each outcome.
    pub(crate) fn check_sampling(&self, entries: usize, options: &Config) -> Result<()> {
        for (name, array) in self.check_lengths(entries, options)? {
            if array.width() > 1 && squeezed(&array.axes) != self.elements {
                let error =
                    Error::input(format!("the {name} have the shape {}", shape(entries, &array.axes)));
                let or = if self.elements.is_empty() { "" } else { ", or one for each outcome" };
                return Err(error.with_hint(format!("give one for each row{or}")));
            }
        }
        Ok(())
    }

    fn entry(&self, row: usize) -> usize {
        row / self.elements.iter().product::<usize>()
    }

    pub(crate) fn broadcast(&self, array: &Array<'_>, row: usize) -> f64 {
        array.values()[if array.width() == 1 { self.entry(row) } else { row }]
    }

    pub(super) fn weights(&self) -> Option<&Array<'a>> {
        self.sampling.weights.as_ref()
    }

    pub(super) fn is_weightless(&self, row: usize) -> bool {
        self.sampling.weights.as_ref().is_some_and(|weights| self.broadcast(weights, row) == 0.0)
    }

    /// Names the first part that this row lacks.
    pub(super) fn missing_in_sampling(&self, row: usize) -> Option<&'static str> {
        let Sampling { weights, clusters, times, .. } = &self.sampling;
        if weights.as_ref().is_some_and(|weights| self.broadcast(weights, row).is_nan()) {
            return Some("the sample weights");
        }
        let is_missing = |values: &Targets<'_>| match values {
            Targets::Numbers(array) => self.broadcast(array, row).is_nan(),
            Targets::Labels(labels, _) => labels[self.entry(row)].trim().is_empty(),
        };
        if let Some((option, _)) = self.marks.iter().find(|(_, values)| is_missing(values)) {
            return Some(if *option == "entry" { "the entry times" } else { "the events" });
        }
        match &self.long {
            Some(Long::Rows(Targets::Numbers(levels))) if self.broadcast(levels, row).is_nan() => {
                return Some("the levels");
            }
            Some(Long::Rows(Targets::Labels(labels, _))) if labels[self.entry(row)].is_empty() => {
                return Some("the names of the samples or classes");
            }
            _ => {}
        }
        if clusters.as_ref().is_some_and(|labels| labels[self.entry(row)].is_empty()) {
            return Some("the clusters");
        }
        let lacks_time = match times.as_ref()? {
            Times::Numbers(array) => self.broadcast(array, row).is_nan(),
            Times::Texts(texts) => texts[self.entry(row)].is_empty(),
        };
        lacks_time.then_some("the times")
    }

    /// Whether the times are dates, judged by the first row that is kept.
    pub(crate) fn has_dates(&self, origin: &Origin<'_>) -> bool {
        matches!(&self.sampling.times, Some(Times::Texts(texts)) if texts[origin.entry(0)].parse::<f64>().is_err())
    }

    fn read_times(&self, times: &Times<'_>, origin: &Origin<'_>, n: usize) -> Result<Vec<f64>> {
        let texts = match times {
            Times::Numbers(array) => {
                return Ok((0..n).map(|row| self.broadcast(array, origin.row(row))).collect());
            }
            Times::Texts(texts) => texts,
        };
        let (is_date, mut times) = (self.has_dates(origin), Vec::<f64>::with_capacity(n));
        for row in 0..n {
            let text = &texts[origin.entry(row)];
            let known = times.last().filter(|_| *text == texts[origin.entry(row - 1)]).copied();
            times.push(known.map_or_else(|| time(text, is_date).map_err(|error| error.at_row(row)), Ok)?);
        }
        Ok(times)
    }

    /// The design of the `n` rows that were kept.
    pub(crate) fn design(
        &self,
        origin: &Origin<'_>,
        n: usize,
        options: &Config,
        context: &Context<'_>,
    ) -> Result<Design> {
        let Sampling { weights, clusters, times, steps } = &self.sampling;
        let (entries, has_structure) = ((0..n).map(|row| origin.entry(row)), !self.elements.is_empty());
        if weights.is_some() || clusters.is_some() || times.is_some() {
            let refuse = |row: usize| {
                self.missing_in_sampling(origin.row(row))?;
                Some(self.refuse_missing(origin.row(row), options)?.at_row(row))
            };
            (0..n).find_map(refuse).map_or(Ok(()), Err)?;
        }
        let mut design = Design::new();
        if let Some(weights) = weights {
            design = design.weights((0..n).map(|row| self.broadcast(weights, origin.row(row))));
        }
        if let Some(labels) = clusters {
            design = design.clusters(entries.clone().map(|entry| &labels[entry]));
        } else if has_structure {
            context.assume("each entry of the first axis is a cluster");
            design = design.counted_clusters(entries.clone());
        }
        let steps = steps.or(options.input.steps_ahead);
        if let Some(times) = times {
            design = design.times(self.read_times(times, origin, n)?);
        } else if has_structure && steps.is_some() {
            context.assume("each entry of the first axis is a period");
            design = design.counted_times(entries);
        }
        Ok(steps.into_iter().fold(design, Design::steps_ahead))
    }
}
