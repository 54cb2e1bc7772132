//! Maps that repair predictions. [`repair`](crate::repair) chooses among them by name, and saves them.
//!
//! | Recalibrator | For |
//! |---|---|
//! | [`ClassMap`] | Bernoulli and categorical predictions |
//! | [`Rescaling`] | any [`LocationScale`] family, ensembles included |
//! | [`MeanFactor`] | any [`ScalableMean`](crate::family::ScalableMean) family, such as the Poisson |
//! | [`Overdispersion`] | counts, which become a negative binomial |
//! | [`VectorMap`] | multivariate normals, and ensembles of vectors |
//! | [`QuantileMapping`] | ensembles of numbers, such as of rain |
//! | [`PitMap`] | any family with a distribution function |
//!
//! ```
//! use calibrant::{prelude::*, recalibration::Rescaling};
//!
//! let outcomes = (0..100).map(|i| if i % 2 == 0 { 2.0 } else { -2.0 });
//! let data = Dataset::new([Normal::new(0.0, 1.0)?; 100], outcomes)?;
//! let fit = Rescaling::Scale.fit(&data)?;
//! assert!((Rescaling::Scale.apply(&fit, &Normal::new(5.0, 3.0)?)?.sd() - 6.0).abs() < 1e-6);
//!
//! let (before, after) = Rescaling::Scale.held_out(&data, 0)?;
//! assert!(MeanScore::new(LogLoss).estimate(&after)? < MeanScore::new(LogLoss).estimate(&before)?);
//! # Ok::<(), calibrant::Error>(())
//! ```

mod amounts;
mod biases;
mod classes;
mod counts;
mod floor;
mod location;
mod logits;
mod pit;
mod quantile_mapping;
mod structured;
mod temperature;
mod vectors;

pub(crate) use amounts::{KeepsDry, OfQuantiles};
pub use classes::ClassMap;
pub(crate) use classes::Floored;
pub use counts::{MeanFactor, Overdispersion};
pub use location::Rescaling;
pub use pit::{PitMap, Warped};
pub use quantile_mapping::QuantileMapping;
use serde::{Deserialize, Serialize};
pub use vectors::VectorMap;

use crate::base::number::extended;
use crate::base::{check, parallel};
pub use crate::family::LocationScale;
use crate::numeric::summary::Total;
use crate::{Dataset, Design, Error, PredictiveDistribution, Result};

/// A way to learn, from predictions and outcomes, a map to better calibrated predictions.
pub trait Recalibrator<D: PredictiveDistribution>: Send + Sync {
    /// What is learned.
    type Map: Sync;
    /// The family of the repaired predictions.
    type Output: PredictiveDistribution<Target = D::Target>;

    /// Learns the map. It fails, and says why, where no best one exists or was found.
    fn fit(&self, data: &Dataset<D>) -> Result<Self::Map>;

    /// Repairs one prediction.
    fn apply(&self, map: &Self::Map, prediction: &D) -> Result<Self::Output>;

    /// Whether [`fit`](Self::fit) uses the [sample weights](Dataset::weights). If not,
    /// [`held_out`](Self::held_out) refuses data that have them.
    fn honours_weights(&self) -> bool {
        false
    }

    /// The same rows before and after, each repaired by a map that was fitted without it, in five folds.
    /// Clusters are held out whole. A series is repaired from its past alone, so its start is left out.
    fn held_out(&self, data: &Dataset<D>, seed: u64) -> Result<(Dataset<D>, Dataset<Self::Output>)> {
        if data.weights().is_some() && !self.honours_weights() {
            return Err(Error::unsupported("this recalibrator cannot allow for sample weights"));
        }
        let mut repaired = Vec::new();
        for [seen, held] in data.design().folds(data.len(), seed)? {
            // The row of an error would be one of the fold.
            let map = self.fit(&data.select(&seen)?).map_err(|error| match error.row() {
                Some(row) => error.at_row(seen.get(row).copied().unwrap_or(row)),
                None => error,
            })?;
            let apply = |k: usize| Ok((held[k], self.apply(&map, &data.predictions()[held[k]])?));
            repaired.extend(parallel::rows(held.len(), 200.0, apply)?);
        }
        repaired.sort_by_key(|pair| pair.0);
        let (rows, predictions): (Vec<usize>, Vec<Self::Output>) = repaired.into_iter().unzip();
        let before = data.select(&rows)?;
        let after = Dataset::new(predictions, before.targets().iter().cloned())?.under(before.design());
        Ok((before, after))
    }
}

/// All rows after a map.
pub(crate) fn mapped<D: PredictiveDistribution, R: Recalibrator<D> + ?Sized>(
    recalibrator: &R,
    map: &R::Map,
    data: &Dataset<D>,
) -> Result<Dataset<R::Output>> {
    let predictions = data.map(200.0, |p, _| recalibrator.apply(map, p))?;
    Ok(Dataset::unchecked(predictions.into(), data.targets().clone()).under(data.design()))
}

/// What a built-in [`Recalibrator`] learned.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// In the order that the recalibrator states.
    pub parameters: Vec<Parameter>,
    /// The mean loss that it minimised, on the rows that it saw; 0 if it minimises none.
    #[serde(with = "extended")]
    pub fitted_loss: f64,
    /// What a probability of 0 counts as before the map, unless it stays 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<f64>,
    /// Whether no outcome and no prediction was negative, so that the map makes no prediction so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub non_negative: bool,
}

/// One number of a [`Fit`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: f64,
}

impl Fit {
    pub(crate) fn new(
        parameters: impl IntoIterator<Item = (impl Into<String>, f64)>,
        fitted_loss: f64,
    ) -> Self {
        let parameters = parameters.into_iter().map(|(name, value)| Parameter { name: name.into(), value });
        Self { parameters: parameters.collect(), fitted_loss, ..Self::default() }
    }

    /// A line through points: the places of all, and then their values.
    fn of_points([place, value]: [&str; 2], points: &[(f64, f64)], fitted_loss: f64) -> Self {
        let places = points.iter().zip(1..).map(|(point, k)| (format!("{place} {k}"), point.0));
        Self::new(
            places.chain(points.iter().zip(1..).map(|(point, k)| (format!("{value} {k}"), point.1))),
            fitted_loss,
        )
    }

    /// A stored fit may be another method's, or have been edited.
    fn exactly(&self, count: usize) -> Result<&[Parameter]> {
        check::size("the number of the map's parameters", self.parameters.len(), count)
            .map(|()| &self.parameters[..])
    }

    fn values<const N: usize>(&self) -> Result<[f64; N]> {
        self.exactly(N).map(|all| std::array::from_fn(|k| all[k].value))
    }

    fn points(&self) -> Result<(&[Parameter], &[Parameter])> {
        let count = (self.parameters.len() / 2).max(1);
        Ok(self.exactly(2 * count)?.split_at(count))
    }

    /// The line through its points, which is flat beyond them.
    fn at(&self, x: f64) -> Result<f64> {
        let (places, values) = self.points()?;
        let next = places.partition_point(|place| place.value < x);
        let [(from, low), (to, high)] =
            [next.saturating_sub(1), next.min(places.len() - 1)].map(|k| (places[k].value, values[k].value));
        Ok(if from < to { low + (high - low) * (x - from) / (to - from) } else { low })
    }
}

/// The weighted mean of a loss. Fits compare such means to their last digits.
fn mean_loss(design: &Design, n: usize, loss: &(dyn Fn(usize) -> Result<f64> + Sync)) -> Result<f64> {
    let parts = parallel::chunks(n, 4096, 50.0, &|rows| {
        let (mut total, mut plain) = (Total::default(), 0.0);
        for row in rows {
            let term = design.weight(row) * loss(row).map_err(|error| error.at_row(row))?;
            total.add(term);
            plain += term;
        }
        Ok(if plain.is_finite() { total.value() } else { plain })
    })?;
    Ok(parts.into_iter().sum::<f64>() / n as f64)
}

/// Fails at the first row whose outcome no such map can give a chance.
fn check_possible(losses: impl Iterator<Item = f64>) -> Result<()> {
    let error = || Error::degenerate("the outcome had predicted probability 0, which this map cannot change");
    losses.enumerate().find(|(_, loss)| !loss.is_finite()).map_or(Ok(()), |(row, _)| Err(error().at_row(row)))
}
