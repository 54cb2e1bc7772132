//! What a map was fitted on: the range of the predictions, and the shares of the classes.

use serde::{Deserialize, Serialize};

use crate::ability::Classes;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::base::{check, parallel};
use crate::context::Context;
use crate::family::{Bernoulli, Categorical, Univariate};
use crate::numeric::logistic::logit;
use crate::view::{Data, View};
use crate::{Dataset, Error, Result};

/// So many rows give the range.
const ROWS: usize = 50_000;
/// Probabilities nearer to 0 or 1 count as this near.
const NEAREST: f64 = 1e-7;
/// Positive numbers whose ends have this ratio are compared by their logarithms.
const WIDE: f64 = 10.0;
/// Predictions that were all alike still leave this much room: in log odds, or as a share of their size.
const ROOM: f64 = 0.5;
/// Shares that were written with two digits can miss 1 by this much.
const ROUNDED: f64 = 0.02;

/// The rows that a [`Map`](super::Map) was fitted to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scope {
    /// Their number.
    pub n: usize,
    /// Of a few numbers that describe a prediction.
    pub ranges: Vec<Range>,
    /// How often each class occurred.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<f64>,
    /// The names of their groups and features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// The number of an outcome's coordinates, if it is a vector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dimension: Option<usize>,
    /// The names of the first parameter's columns, if each is a label or a coordinate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<String>,
}

/// The least and the greatest value of one number of the predictions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Range {
    /// `probability`, `confidence`, `location`, `spread` or `mean parameter`.
    pub axis: String,
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

fn ranges(view: &View<'_>, step: usize) -> Result<Vec<Range>> {
    let rows = view.data.rows();
    let classes = view.data.as_classes();
    let axes: &[&str] = match &classes {
        Some(classes) if classes.count() == 2 => &["probability"],
        Some(_) => &["confidence"],
        None if rows.line(0).is_some() => &["location", "spread"],
        None => &["mean parameter"],
    };
    let values = parallel::rows(rows.len().div_ceil(step), 30.0, |place| {
        let row = place * step;
        Ok(match (&classes, rows.line(row)) {
            (Some(classes), _) => {
                [classes.probability(row, if classes.count() == 2 { 1 } else { classes.top_class(row) }); 2]
            }
            (_, Some(p)) => [p.location(), p.spread()],
            _ => [rows.prediction(row).iter().sum::<f64>() / rows.prediction(row).len() as f64; 2],
        })
    })?;
    let range = |(k, &axis): (usize, &&str)| {
        let finite = values.iter().map(|row| row[k]).filter(|value| value.is_finite());
        Some(Range {
            axis: axis.into(),
            low: finite.clone().reduce(f64::min)?,
            high: finite.reduce(f64::max)?,
        })
    };
    Ok(axes.iter().enumerate().filter_map(range).collect())
}

impl Range {
    /// Whether the other reaches beyond this one by more than this one's whole length.
    fn is_left_by(&self, other: &Self) -> bool {
        let is_chance = ["probability", "confidence"].contains(&self.axis.as_str());
        let scaled = |value: f64| match () {
            () if is_chance => logit(value.clamp(NEAREST, 1.0 - NEAREST)),
            () if self.low > 0.0 && self.high > WIDE * self.low => value.max(f64::MIN_POSITIVE).ln(),
            () => value,
        };
        let [low, high] = [self.low, self.high].map(scaled);
        let room = if high > low { high - low } else { ROOM * if is_chance { 1.0 } else { high.abs() } };
        scaled(other.low) < low - room || scaled(other.high) > high + room
    }
}

impl Scope {
    pub(super) fn new(view: &View<'_>, columns: Vec<String>) -> Result<Self> {
        let n = view.data.len();
        let mut shares = Vec::new();
        if let Some(classes) = view.data.as_classes().filter(|_| view.has_outcomes()) {
            // Half a row for each class that never came, so that a new share can be divided by it.
            shares = vec![0.0; classes.count()];
            (0..n).for_each(|row| shares[classes.outcome(row)] += classes.design().weight(row));
            shares.iter_mut().filter(|count| **count == 0.0).for_each(|count| *count = 0.5);
            let total: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|count| *count /= total);
        }
        let dimension = view.data.vector_dimension().filter(|&dimension| dimension > 1);
        Ok(Self { n, ranges: ranges(view, n.div_ceil(ROWS))?, shares, columns, dimension, order: Vec::new() })
    }

    pub(super) fn warn_if_left(&self, view: &View<'_>, context: &Context<'_>) -> Result<()> {
        for (own, new) in self.ranges.iter().zip(ranges(view, 1)?).filter(|(own, new)| own.is_left_by(new)) {
            let [low, high] = Short::apart(own.low, own.high);
            context.warn(format!(
                "some predictions lie far outside those that the map was fitted to, whose {} was {low} to {high}; it may not hold for them",
                new.axis
            ));
        }
        Ok(())
    }

    /// Multiplies each class's probability by its new share over its old one (Saerens, Latinne and Decaestecker 2002).
    pub(super) fn under_prior(&self, classes: &Classes<'_>, prior: &[f64]) -> Result<Data<'static>> {
        let name = flag("prior");
        if self.shares.is_empty() {
            return Err(Error::input(format!("{name} needs a map that knows the shares of its classes"))
                .with_hint("fit the map again, on outcomes that are classes"));
        }
        let prior = match *prior {
            [event] if classes.count() == 2 => vec![1.0 - event, event],
            _ => prior.to_vec(),
        };
        check::size(&format!("the number of shares in {name}"), prior.len(), classes.count())?;
        prior.iter().try_for_each(|&share| check::level(&format!("a share in {name}"), share).map(drop))?;
        check::within(&format!("the sum of {name}"), prior.iter().sum(), 1.0 - ROUNDED, 1.0 + ROUNDED)?;
        let shifts: Vec<f64> = prior.iter().zip(&self.shares).map(|(new, old)| (new / old).ln()).collect();
        let logits = |row: usize| {
            (0..shifts.len()).map(|k| classes.log_probability(row, k) + shifts[k]).collect::<Vec<f64>>()
        };
        Ok(match classes {
            Classes::Binary(data) => {
                let all = parallel::rows(data.len(), 50.0, |row| {
                    Bernoulli::from_logit(classes.log_odds(row) + shifts[1] - shifts[0])
                })?;
                Dataset::unchecked(all.into(), data.targets().clone()).into()
            }
            Classes::Listed(data) => {
                let all = parallel::rows(data.len(), 20.0 * shifts.len() as f64, |row| {
                    Categorical::of_logits(logits(row))
                })?;
                Dataset::unchecked(all.into(), data.targets().clone()).into()
            }
        })
    }
}
