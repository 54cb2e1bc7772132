//! From arrays to right-censored times.

use std::sync::Arc;

use super::codes::{self, Code};
use super::curve::{Curve, Grid};
use super::follow_up::{Censoring, Fate, Form};
use crate::base::check;
use crate::base::error::{Error, Result};
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::context::Context;
use crate::input::array::Array;
use crate::input::builder::Builder;
use crate::input::{Row, Targets};
use crate::kind::row::Predictions;
use crate::view::View;

/// Survival curves, or cumulative incidences.
pub(crate) fn curves<'a, const IS_INCIDENCE: bool>(
    builder: &Builder<'a, '_>,
    context: &Context<'_>,
) -> Result<View<'a>> {
    let (times, values) =
        builder.on_grid(Curve::<IS_INCIDENCE>::PARAMETER, "times", &builder.options.input.times)?;
    let grid = Arc::new(Grid::new(&times, IS_INCIDENCE)?);
    context.assume(format!(
        "the curves are judged at their {}; rows count as censored at the last, {}",
        counted(times.len(), "point"),
        Short::precise(grid.end())
    ));
    let mut view = builder.by_row(|row| {
        Curve::<IS_INCIDENCE>::new(&grid, grid.columns.iter().map(|&column| values(row, column)).collect())
    })?;
    // Even without a column of events, rows are censored where the curves end.
    mark(&mut view, Form::Curves(grid), builder.times()?, vec![Fate::Event; builder.n], None)?;
    Ok(view)
}

fn mark(
    view: &mut View<'_>,
    form: Form,
    times: Vec<f64>,
    fates: Vec<Fate>,
    entries: Option<Vec<f64>>,
) -> Result<()> {
    check::size("the number of event indicators", fates.len(), times.len())?;
    for (row, &time) in times.iter().enumerate() {
        check::non_negative("the time", time).map_err(|error| error.at_row(row))?;
        let entry = entries.as_ref().map_or(0.0, |entries| entries[row]);
        if check::non_negative("the entry time", entry).map_err(|error| error.at_row(row))? > time {
            let [entry, time] = [entry, time].map(Short::precise);
            let error = Error::input(format!("the row enters at {entry}, after its time {time}"));
            return Err(error.at_row(row).with_hint("both count from time 0 of the predictions"));
        }
    }
    view.marks = Some(Arc::new(Censoring::new(times, fates, entries, form)));
    Ok(())
}

/// For predictions of the time itself.
fn mark_times(view: &mut View<'_>, fates: Vec<Fate>, entries: Option<Vec<f64>>) -> Result<()> {
    let rows = view.data.rows();
    let form = match view.marks.as_deref().and_then(Censoring::of).map(|marks| &marks.form) {
        Some(form @ Form::Curves(_)) => form.clone(),
        _ if rows.line(0).is_some() && !rows.is_ensemble() => Form::Distributions,
        _ => {
            let hint = format!(
                "give a family with a distribution function, or {}, or risks with {} and {}",
                flag("family").set("survival-curve"),
                flag("family").set("bernoulli"),
                flag("horizon")
            );
            return Err(view.refuse("censoring").with_hint(hint));
        }
    };
    let times = (0..rows.len()).map(|row| rows.outcome(row)[0]).collect();
    mark(view, form, times, fates, entries)
}

pub(crate) fn censor(view: &mut View<'_>, events: impl Iterator<Item = bool>) -> Result<()> {
    mark_times(view, events.map(|event| if event { Fate::Event } else { Fate::Censored }).collect(), None)
}

/// Each row's cell in a column of events or of entry times.
fn cells<'c>(builder: &Builder<'_, '_>, column: &'c Targets<'_>) -> Result<Vec<Code<'c>>> {
    let Builder { input, origin, options, .. } = *builder;
    let cell = |row: usize| {
        let code = match column {
            Targets::Numbers(array) => Code::Number(input.broadcast(array, origin.row(row))),
            Targets::Labels(labels, _) => Code::of(&labels[origin.entry(row)]),
        };
        if !code.is_missing() {
            return Ok(code);
        }
        let refusal = input.refuse_missing(origin.row(row), options);
        Err(refusal.unwrap_or_else(|| Error::input("the event code is missing")).at_row(row))
    };
    (0..builder.n).map(cell).collect()
}

fn entries(builder: &Builder<'_, '_>, column: &Targets<'_>) -> Result<Vec<f64>> {
    let time = |(row, code)| match code {
        Code::Number(time) => Ok(time),
        word => Err(Error::input(format!("the entry time {word} is not a number")).at_row(row)),
    };
    cells(builder, column)?.into_iter().enumerate().map(time).collect()
}

/// Nothing, unless the input has a column of events.
pub(super) fn read<'a>(
    builder: &Builder<'a, '_>,
    predictions: Predictions<'_, 'a>,
) -> Result<Option<View<'a>>> {
    let Builder { input, options, .. } = *builder;
    let (cause, censored) = (options.input.cause.as_deref(), options.input.censored.as_deref());
    let Some(column) = input.mark("event") else {
        let given = [
            ("cause", cause.is_some()),
            ("censored", censored.is_some()),
            ("entry", input.mark("entry").is_some()),
        ];
        return match given.into_iter().find(|option| option.1) {
            Some((name, _)) => Err(Error::input(format!(
                "{} needs {}, the column of event codes",
                flag(name),
                flag("event")
            ))),
            None => Ok(None),
        };
    };
    let fates = codes::fates(&cells(builder, column)?, cause, censored)?;
    let entries = input.mark("entry").map(|column| entries(builder, column)).transpose()?;
    let are_risks = input.row == Row::Event;
    if input.row == Row::Classes || are_risks && options.input.positive.is_some() {
        let hint = format!(
            "give the risk of the event with {}, and without {}",
            flag("family").set("bernoulli"),
            flag("positive")
        );
        return Err(Error::input("censored times have no classes").with_hint(hint));
    }
    if !are_risks {
        let mut view = predictions(builder)?;
        return mark_times(&mut view, fates, entries).map(|()| Some(view));
    }
    // Risks are built with the events as their outcomes, so their times are kept apart.
    let mut events = vec![0.0; builder.targets.rows()];
    (0..builder.n).for_each(|row| events[builder.origin.row(row)] = f64::from(fates[row] == Fate::Event));
    let mut view = predictions(&Builder { targets: &Targets::Numbers(Array::column(events)), ..*builder })?;
    mark(&mut view, Form::Risks, builder.times()?, fates, entries).map(|()| Some(view))
}
