//! The outcomes of a view in the forms that methods need: one event, moments, or where each falls in its prediction.

use super::View;
use super::data::Data;
use crate::ability::Pits;
use crate::base::error::Result;
use crate::base::flag::flag;
use crate::context::Context;
use crate::dataset::Dataset;
use crate::estimator::moments;
use crate::family::Bernoulli;

impl View<'_> {
    /// One coordinate as a view of its own, if the family has such a lens; else this view.
    pub(crate) fn coordinate(&self, k: usize) -> Result<Self> {
        if self.is_projectable() { self.through(&format!("coordinate:{k}"), 0) } else { Ok(self.clone()) }
    }

    /// Where a coordinate of each outcome falls in its prediction, or else among draws from that.
    pub(crate) fn pits(&self, k: usize, context: &Context<'_>) -> Result<Pits> {
        let line = self.coordinate(k)?;
        let rows = line.data.rows();
        if let Some(pits) = Pits::new(rows)? {
            return Ok(pits);
        }
        let (draws, d) = (rows.reference_draws(context.seed)?, rows.dimension());
        context
            .assume(format!("each outcome is ranked among {} draws from its prediction", draws[0].len() / d));
        Pits::of_ranks(rows.len(), &|row| {
            (draws[row].iter().skip(k).step_by(d).copied().collect(), rows.outcome(row)[k])
        })
    }

    /// For `what` needs one event. Of two classes, it is the second.
    pub(crate) fn binary(&self, what: &str, context: &Context<'_>) -> Result<Dataset<Bernoulli>> {
        self.check_whole(what)?;
        match &self.data {
            _ if self.classwise => Err(self
                .refuse(what)
                .with_hint(format!("choose one class, as with {}", flag("lens").set("class:NAME")))),
            Data::Binary(able) => Ok(able.data.clone()),
            Data::Listed(_) if self.names.len() == 2 => {
                context.assume(format!("the event is class {}", self.names[1]));
                self.of_class(1)?.binary(what, context)
            }
            data if data.vector_dimension().is_some() => Err(self.refuse(what)),
            data => {
                let lenses = if data.classes().is_some() {
                    ["confidence", "class:NAME"]
                } else {
                    ["threshold:0", "quantile:0.9"]
                };
                let [one, other] = lenses.map(|lens| flag("lens").set(lens));
                Err(self.refuse(what).with_hint(format!("choose an event, as with {one} or {other}")))
            }
        }
    }

    /// Each outcome on the line, with the mean and variance of its prediction.
    pub(crate) fn moments(&self) -> Option<Result<Vec<[f64; 3]>>> {
        Some(self.data.rows().on_the_line()?.map(100.0, |p, &y| moments(p, y)))
    }

    /// Whether the predictions are of counts.
    pub(crate) fn has_counts(&self) -> bool {
        let rows = self.data.rows();
        let is_count = |y: f64| y >= 0.0 && y.fract() == 0.0;
        rows.line(0).is_some()
            && !self.is_finite()
            && rows.support(0, 0.1).is_some_and(|support| support.iter().all(|point| is_count(point.0)))
            && (0..rows.len()).all(|row| is_count(rows.outcome(row)[0]))
    }
}
