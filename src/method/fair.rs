//! Scores that do not favour a large ensemble over a small one (Ferro 2014).

use super::Scoring;
use crate::base::flag::flag;
use crate::context::Context;
use crate::family::Ensemble;
use crate::score::{FairCrps, Score, losses};
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, Error, Result};

impl View<'_> {
    /// The event of a 1, if `score` needs an event and all members and outcomes are votes of 0 and 1.
    pub(crate) fn of_votes(&self, score: &str, context: &Context<'_>) -> Result<Option<Self>> {
        let is_vote = |&value: &f64| value == 0.0 || value == 1.0;
        let are_votes = |data: &Dataset<Ensemble<f64>>| {
            data.iter().all(|(p, y)| is_vote(y) && p.members().iter().all(is_vote))
        };
        if !["brier", "fair-brier"].contains(&score) || !self.data.rows().samples().is_some_and(are_votes) {
            return Ok(None);
        }
        context.assume("the members are votes for an outcome of 1");
        self.through("interval:0,1", context.seed).map(Some)
    }
}

/// `sizes` has each row's number of members.
fn check(name: &str, mut sizes: impl Iterator<Item = usize>, context: &Context<'_>) -> Result<()> {
    if let Some(row) = sizes.position(|size| size < 2) {
        return Err(
            Error::unsupported(format!("{name} needs at least two members, but there is one")).at_row(row)
        );
    }
    let options = context.options;
    let redrawing =
        [("draws", options.method.draws.is_given()), ("estimator", options.test.estimator.is_given())];
    match redrawing.into_iter().find(|&(_, is_given)| is_given) {
        Some((option, _)) => {
            Err(Error::unsupported(format!("{name} has no range under calibration, and no test"))
                .with_hint(format!("leave out {}", flag(option))))
        }
        None => Ok(()),
    }
}

pub(super) fn crps(view: &View<'_>, context: &Context<'_>) -> Result<Scoring> {
    let name = "the score fair-crps";
    let Some(data) = view.data.rows().samples() else {
        let error = view.refuse(name);
        return Err(match error.hint() {
            Some(_) if view.data.rows().is_ensemble() => error,
            _ => error.with_hint("it is for an ensemble of numbers"),
        });
    };
    check(name, data.predictions().iter().map(|ensemble| ensemble.members().len()), context)?;
    Ok(Scoring::of_rows(FairCrps.name(), losses(&FairCrps, data)?))
}

pub(super) fn brier(view: &View<'_>, context: &Context<'_>) -> Result<Scoring> {
    let name = "the score fair-brier";
    // A later lens may choose its event by the members, whose share is then no longer binomial.
    let (Data::Binary(able), Some((counts, []))) =
        (&view.data, view.counts.as_ref().map(|(counts, since)| (counts, &since[..])))
    else {
        let lens = flag("lens").set("threshold:0");
        return Err(Error::unsupported(format!("{name} needs an ensemble of numbers and one fixed event"))
            .with_hint(format!("name the event as with {lens}")));
    };
    check(name, (0..able.data.len()).map(|row| counts.members(row)), context)?;
    let loss = |row: usize| {
        let (p, members) = (able.data.predictions()[row].p(), counts.members(row) as f64);
        // The chance that two different members are both wrong, in which nothing cancels.
        let wrong = (members * if able.data.targets()[row] { 1.0 - p } else { p }).round();
        wrong * (wrong - 1.0).max(0.0) / (members * (members - 1.0))
    };
    Ok(Scoring::of_rows("fair Brier score".into(), (0..able.data.len()).map(loss).collect()))
}
