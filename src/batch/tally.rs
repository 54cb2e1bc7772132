//! The sums of one estimate in some rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ability::on_classes;
use crate::base::number::extended;
use crate::context::{Context, Value};
use crate::estimator::{BinTotals, Estimate, ScoreTotals};
use crate::method::estimators::{Recipe, recipe};
use crate::method::jobs::warn_of_bins;
use crate::view::View;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) enum Tally {
    #[default]
    Empty,
    Bins(BinTotals),
    Score(Box<Mean>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Mean {
    losses: ScoreTotals,
    /// The values that the score can take.
    #[serde(with = "extended")]
    least: f64,
    #[serde(with = "extended")]
    most: f64,
    /// The means of its parts, and the weight of their rows.
    parts: BTreeMap<String, f64>,
    weight: f64,
}

impl Mean {
    fn merge(&mut self, later: &Self) -> Result<()> {
        self.losses.merge(&later.losses)?;
        self.weight += later.weight;
        // An infinite score has no parts.
        self.parts.retain(|name, _| later.parts.contains_key(name));
        for (name, mean) in &mut self.parts {
            *mean += (later.parts[name] - *mean) * (later.weight / self.weight);
        }
        Ok(())
    }
}

impl Tally {
    pub(super) fn serves(name: &str) -> bool {
        ["ece", "mce"].contains(&name) || matches!(recipe(name), Ok(Recipe::Score(_)))
    }

    pub(super) fn new(name: &str, view: &View<'_>, context: &Context<'_>) -> Result<Self> {
        let needs_all =
            || Error::unsupported(format!("the estimate {name} of these rows needs all of them at once"));
        let design = view.data.design();
        let classes = view.data.as_classes();
        // The classes that an ensemble's members give have rules of their own.
        if !view.has_outcomes() || view.is_finite() && classes.is_some() || !design.has_usual_scale() {
            return Err(needs_all());
        }
        if !matches!(recipe(name)?, Recipe::Score(_)) {
            let options = &context.options.bins;
            options.binning.accept();
            options.distance.accept();
            let mut bins = BinTotals::new(options.uniform());
            on_classes!(&classes.ok_or_else(needs_all)?, data => bins.update(data)?);
            return Ok(Self::Bins(bins));
        }
        let scoring = view.needed_scoring(name, context)?;
        let mut losses = ScoreTotals::new();
        scoring.add(&mut losses, &view.data)?;
        let [least, most] = scoring.range(&view.data);
        let parts = view.kind().estimate(name, context)?.map(|own| own.parts).unwrap_or_default();
        let weight = design.seat(0, 0).weight / design.weight(0) * view.data.len() as f64;
        Ok(Self::Score(Box::new(Mean { losses, least, most, parts, weight })))
    }

    pub(super) fn merge(&mut self, later: &Self) -> Result<()> {
        match (&mut *self, later) {
            (_, Self::Empty) => {}
            (Self::Empty, _) => self.clone_from(later),
            (Self::Bins(ours), Self::Bins(theirs)) => ours.merge(theirs)?,
            (Self::Score(ours), Self::Score(theirs)) => ours.merge(theirs)?,
            _ => return Err(Error::input("the stored sums are damaged")),
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Bins(bins) => bins.rows(),
            Self::Score(mean) => mean.losses.rows(),
        }
    }

    pub(super) fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Value> {
        let estimate = match self {
            Self::Empty => return Err(Error::degenerate("there are no rows to score")),
            Self::Bins(bins) => {
                let divergence = context.options.bins.divergence();
                let mut error = if name == "ece" { bins.ece(divergence)? } else { bins.mce(divergence)? };
                error.note = error.note.or(bins.sparsity());
                warn_of_bins(error.value, &mut error.note, context);
                error
            }
            Self::Score(mean) => Estimate {
                parts: mean.parts.clone(),
                ..mean.losses.estimate()?.within([mean.least, mean.most])
            },
        };
        Ok(Value::Estimate(estimate.keyed(name)))
    }
}
