//! Scores, estimates and diagrams of any rows. What their kind has of its own comes before the shared tables.

use crate::Result;
use crate::context::{Context, Value};
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::estimator::variational::Learned;
use crate::method::{Scoring, estimators, jobs};
use crate::view::View;

impl View<'_> {
    /// The score of this name, if it is one that is defined for these rows.
    pub(crate) fn scoring(&self, name: &str, context: &Context<'_>) -> Result<Option<Scoring>> {
        match self.kind().scoring(name, context)? {
            None => estimators::scoring(self, name, context),
            own => Ok(own),
        }
    }

    pub(crate) fn needed_scoring(&self, name: &str, context: &Context<'_>) -> Result<Scoring> {
        self.kind()
            .scoring(name, context)?
            .map_or_else(|| estimators::needed_scoring(self, name, context), Ok)
    }

    /// Each row's loss, by the score of this name.
    pub(crate) fn losses(&self, score: &str, context: &Context<'_>) -> Result<Vec<f64>> {
        self.needed_scoring(score, context)?.losses(&self.data)
    }

    /// A mean score, or another measure that is no calibration error.
    pub(crate) fn measure(&self, name: &str, context: &Context<'_>) -> Result<Estimate> {
        self.kind().own(self, name, context)?.map_or_else(|| jobs::named(self, name, context), Ok)
    }

    pub(crate) fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Value> {
        if matches!(estimators::recipe(name)?, estimators::Recipe::Learned) {
            let kind = self.kind();
            let learned = Learned::estimate(&kind.learned(context)?, kind.gap(), self.data.len())?;
            return Ok(Value::Estimate(learned.keyed(name)));
        }
        match self.kind().own(self, name, context)? {
            Some(own) => Ok(Value::Estimate(own)),
            None => jobs::estimate(self, name, context),
        }
    }

    /// Without a name, the usual one.
    pub(crate) fn any_figure(&self, name: Option<&str>, context: &Context<'_>) -> Result<Figure> {
        self.kind().figure(name, context)?.map_or_else(|| self.figure(name, context), Ok)
    }
}
