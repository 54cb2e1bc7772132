//! Right-censored times, with competing risks and delayed entry.
//!
//! Their rows cannot be redrawn, since it is unknown when the others would have been censored. So even independent
//! rows get normal scores, and the level is approximate.
//!
//! | Predictions | Events are set against | In |
//! |---|---|---|
//! | Distributions, of one cause | The predicted hazard that each row was exposed to | `hazards` |
//! | Curves; distributions with competing events | The predicted risk from one point to the next | `cells` |
//! | Risks; any of the others at a horizon | The risk by that time | `horizon` |
//!
//! The last two allow for censoring through `weighing`. All three fill the `Ledger` that the test reads.

mod bets;
mod cells;
mod codes;
mod curve;
mod discrimination;
mod faults;
mod fit;
mod follow_up;
mod hazard_map;
mod hazards;
mod horizon;
mod input;
mod learned;
mod mistakes;
mod named;
mod predictions;
mod probes;
mod ranking;
mod repair;
mod report;
mod smooth;
mod tested;
mod time_map;
mod weighing;
#[cfg(test)]
mod worlds;

pub(crate) use input::{censor, curves};
pub(crate) use repair::{CensoredMap, CensoredRepair};

use std::cell::OnceCell;

use super::Subject;
use super::row::Row;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::context::Context;
use crate::options::CensoringName;
use crate::view::View;
use crate::{Error, Result};
use cells::Cells;
use follow_up::{Censoring, FollowUp, Form};
use hazards::Hazards;
use horizon::AtHorizon;
use predictions::Predictions;

const GIVEN_PREDICTION: &str =
    "censoring is taken to be independent of the event's time, given the prediction";
const MARGINAL: &str = "censoring is taken to be independent of both the event's time and the prediction";
/// If more than this share of the rows cannot be judged, the horizon is too late.
const MOST_UNJUDGED: f64 = 0.25;

pub(super) const ROW: Row = Row {
    of: |Subject { view, .. }| Some(Box::new(Censored::of(view)?)),
    read: Some(input::read),
    test: None,
    shortcut: None,
    #[cfg(test)]
    worlds: worlds::ALL,
};

/// It keeps what several parts of one answer need.
struct Censored<'v, 'a> {
    view: &'v View<'a>,
    censoring: &'v Censoring,
    hazards: OnceCell<Hazards<'v>>,
    at_horizon: OnceCell<AtHorizon<'v>>,
}

fn kept<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

impl<'v, 'a> Censored<'v, 'a> {
    fn of(view: &'v View<'a>) -> Option<Self> {
        let censoring = Censoring::of(view.marks.as_deref()?)?;
        Some(Self { view, censoring, hazards: OnceCell::new(), at_horizon: OnceCell::new() })
    }

    fn predictions(&self) -> Predictions<'v> {
        Predictions { rows: self.view.data.rows(), marks: self.censoring }
    }

    fn are_risks(&self) -> bool {
        matches!(self.censoring.form, Form::Risks)
    }

    /// Whether the predictions give the event's hazard at all times.
    fn has_hazards(&self) -> bool {
        matches!(self.censoring.form, Form::Distributions) && !self.censoring.has_causes
    }

    /// For whatever weighs the rows by their chance of being censored.
    fn seen(&self, context: &Context<'_>) -> FollowUp<'v> {
        let is_marginal = *context.options.method.censoring.get() == Some(CensoringName::Marginal);
        context.assume(if is_marginal { MARGINAL } else { GIVEN_PREDICTION });
        self.follow_up(is_marginal)
    }

    fn follow_up(&self, is_marginal: bool) -> FollowUp<'v> {
        FollowUp { rows: self.censoring, design: self.view.data.design(), is_marginal }
    }

    fn hazards(&self, context: &Context<'_>) -> Result<&Hazards<'v>> {
        context.assume(GIVEN_PREDICTION);
        kept(&self.hazards, || Hazards::new(self.view.data.rows(), self.censoring))
    }

    /// As far as enough rows were followed.
    fn cells(&self, context: &Context<'_>) -> Result<Cells<'v>> {
        let predictions = self.predictions();
        let cells =
            Cells::new(predictions, self.seen(context), &predictions.ends(predictions.well_followed()))?;
        let last = cells.ends[cells.ends.len() - 1];
        if last < predictions.end() {
            context.assume(format!(
                "the test ends at time {}; too few rows were followed longer",
                Short::precise(last)
            ));
        }
        if self.censoring.entries.is_some() && !self.censoring.has_causes {
            context.assume("a row counts from the first point of the curves at or after its entry");
        }
        Ok(cells)
    }

    /// Risks always have one.
    fn horizon(&self, context: &Context<'_>) -> Result<Option<f64>> {
        let Some(wanted) = *context.options.method.horizon.get() else {
            let error = Error::input(format!(
                "risks of a censored event need the time that they are for, in {}",
                flag("horizon")
            ));
            return if self.are_risks() { Err(error) } else { Ok(None) };
        };
        check::positive("the horizon", wanted)?;
        let Form::Curves(grid) = &self.censoring.form else { return Ok(Some(wanted)) };
        let horizon = grid.horizon(wanted)?;
        let [wanted, found] = [wanted, horizon].map(|time| Short::precise(time).to_string());
        if wanted != found {
            context
                .warn(format!("the curves have no point at {wanted}, so the horizon moves back to {found}"));
        }
        Ok(Some(horizon))
    }

    fn at_horizon(&self, context: &Context<'_>) -> Result<Option<&AtHorizon<'v>>> {
        let Some(horizon) = self.horizon(context)? else { return Ok(None) };
        let seen = self.seen(context);
        let at =
            kept(&self.at_horizon, || AtHorizon::new(seen, horizon, self.predictions().risks(horizon)?))?;
        let count = at.weighing.unjudged.len();
        let cause = format!(
            "for {} of {}, too few of like risk were followed from time 0 to the horizon {}",
            count,
            counted(seen.len(), "row"),
            Short::precise(horizon)
        );
        if count as f64 > MOST_UNJUDGED * seen.len() as f64 {
            return Err(Error::degenerate(cause).with_hint(format!("choose an earlier {}", flag("horizon"))));
        }
        if count > 0 {
            context.warn(format!(
                "{cause}; their risks are not judged and count as right, and in scores and the AUC their neighbours stand in for them"
            ));
        }
        Ok(Some(at))
    }

    /// For `what` has no meaning without a horizon.
    fn needed_horizon(&self, what: &str, context: &Context<'_>) -> Result<&AtHorizon<'v>> {
        let missing =
            || Error::input(format!("{what} of censored times needs a time, in {}", flag("horizon")));
        self.at_horizon(context)?.ok_or_else(missing)
    }
}
