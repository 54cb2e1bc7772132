//! From arrays to right-censored times.

use std::sync::Arc;

use super::follow_up::Censoring;
use crate::ability::{Abilities, Reportable};
use crate::base::check;
use crate::base::error::{Error, Result};
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::context::Context;
use crate::family::SurvivalCurve;
use crate::input::builder::Builder;
use crate::input::design::unknown_event;
use crate::input::{Row, Targets};
use crate::kind::row::Predictions;
use crate::view::View;
impl Reportable for SurvivalCurve {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named("survival-curve").cdf().density()
    }
}

pub(crate) fn survival_curves<'a>(builder: &Builder<'a, '_>, context: &Context<'_>) -> Result<View<'a>> {
    let (times, values) = builder.on_grid("survival", "times", &builder.options.input.times)?;
    times.iter().try_for_each(|&time| check::non_negative("a time of the grid", time).map(drop))?;
    if let Some(pair) = times.windows(2).find(|pair| pair[1] <= pair[0]) {
        let [first, second] = [pair[0], pair[1]].map(Short::precise);
        return Err(Error::input(format!("the times of the grid must rise, but {second} follows {first}")));
    }
    let times: Arc<[f64]> = times.into();
    context.assume(format!(
        "the curves are linear between their {}; rows count as censored at the last, {}",
        counted(times.len(), "point"),
        Short::precise(times[times.len() - 1])
    ));
    let mut view = builder
        .by_row(|row| SurvivalCurve::new(&times, (0..times.len()).map(|k| values(row, k)).collect()))?;
    // Even without a column of events, rows are censored where the curves end.
    censor(&mut view, None, vec![true; builder.n]).map(|()| view)
}

/// `times` are needed only for risks, whose data set cannot hold them.
pub(crate) fn censor(view: &mut View<'_>, times: Option<Vec<f64>>, events: Vec<bool>) -> Result<()> {
    let rows = view.data.rows();
    if times.is_none() && (rows.line(0).is_none() || rows.is_ensemble()) {
        let hint = format!(
            "give a family with a distribution function, or {}, or risks with {} and {}",
            flag("family").set("survival-curve"),
            flag("family").set("bernoulli"),
            flag("horizon")
        );
        return Err(view.refuse("censoring").with_hint(hint));
    }
    let are_risks = times.is_some();
    let times = times.unwrap_or_else(|| (0..rows.len()).map(|row| rows.outcome(row)[0]).collect());
    check::size("the number of event indicators", events.len(), times.len())?;
    for (row, &time) in times.iter().enumerate() {
        check::non_negative("the time", time).map_err(|error| error.at_row(row))?;
    }
    view.marks = Some(Arc::new(Censoring { times: times.into(), events: events.into(), are_risks }));
    Ok(())
}

/// Nothing, unless the input has a column of events.
pub(super) fn read<'a>(
    builder: &Builder<'a, '_>,
    predictions: Predictions<'_, 'a>,
) -> Result<Option<View<'a>>> {
    let Builder { input, origin, options, .. } = *builder;
    let Some(column) = &input.events else { return Ok(None) };
    let event = |row: usize| match input.broadcast(column, origin.row(row)) {
        code @ (0.0 | 1.0) => Ok(code == 1.0),
        code => Err(input
            .refuse_missing(origin.row(row), options)
            .unwrap_or_else(|| unknown_event(&code.to_string()))
            .at_row(row)),
    };
    let events = (0..builder.n).map(event).collect::<Result<_>>()?;
    let are_risks = input.row == Row::Event;
    if input.row == Row::Classes || are_risks && options.input.positive.is_some() {
        let hint = format!(
            "give the risk of the event with {}, and without {}",
            flag("family").set("bernoulli"),
            flag("positive")
        );
        return Err(Error::input("censored times have no classes").with_hint(hint));
    }
    // Risks are built with the events as their outcomes, so their times are kept apart.
    let times = are_risks.then(|| builder.times()).transpose()?;
    let codes = are_risks.then(|| Targets::Numbers(column.clone()));
    let mut view = predictions(&Builder { targets: codes.as_ref().unwrap_or(builder.targets), ..*builder })?;
    censor(&mut view, times, events).map(|()| Some(view))
}
