//! A rising map of an ensemble's members.

use super::amounts::are_amounts;
use super::{Fit, PitMap, Recalibrator};
use crate::binning::quantiles;
use crate::family::Ensemble;
use crate::{Dataset, Result};

/// Takes the quantiles of all rows' members together to those of the outcomes (Gudmundsson, Bremnes, Haugen and
/// Engen-Skaugen 2012). It is linear between the levels of the default [`PitMap`], and a shift beyond them.
///
/// If nothing is negative, 0 stays 0, and as many of the least members become 0 as outcomes were.
///
/// Its parameters are the members at its corners, and then the values there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QuantileMapping;

impl QuantileMapping {
    /// The recalibrator.
    pub fn new() -> Self {
        Self
    }
}

impl Recalibrator<Ensemble> for QuantileMapping {
    type Map = Fit;
    type Output = Ensemble;

    fn fit(&self, data: &Dataset<Ensemble>) -> Result<Fit> {
        let (predictions, targets) = (data.predictions(), data.targets());
        let non_negative = are_amounts(data, |p| p.members()[0]);
        let dry =
            data.design().mean(data.len(), |row| f64::from(non_negative && targets[row] == 0.0)).min(1.0);
        let mut levels = PitMap::default().levels().to_vec();
        levels.retain(|&level| level > dry);
        let mut values = quantiles(targets, data.weights(), &levels);
        if dry > 0.0 {
            levels.insert(0, dry);
            values.insert(0, 0.0);
        }
        let members: Vec<f64> = predictions.iter().flat_map(Ensemble::members).copied().collect();
        let weights = data.weights().map(|weights| {
            let each = |(p, &weight): (&Ensemble, &f64)| std::iter::repeat_n(weight, p.members().len());
            predictions.iter().zip(weights).flat_map(each).collect::<Vec<_>>()
        });
        let pairs: Vec<(f64, f64)> =
            quantiles(&members, weights.as_deref(), &levels).into_iter().zip(values).collect();
        // Members that are tied over several levels take the mean of their values.
        let merged =
            |ties: &[(f64, f64)]| (ties[0].0, ties.iter().map(|tie| tie.1).sum::<f64>() / ties.len() as f64);
        let mut points: Vec<_> = pairs.chunk_by(|a, b| a.0 == b.0).map(merged).collect();
        if non_negative {
            points.retain(|point| point.0 > 0.0);
            points.insert(0, (0.0, 0.0));
        }
        Ok(Fit { non_negative, ..Fit::of_points(["member", "value"], &points, 0.0) })
    }

    fn apply(&self, fit: &Fit, prediction: &Ensemble) -> Result<Ensemble> {
        let (places, _) = fit.points()?;
        let moved = |&member: &f64| {
            let inside = member.max(places[0].value).min(places[places.len() - 1].value);
            Ok(fit.at(inside)? + (member - inside))
        };
        Ensemble::new(prediction.members().iter().map(moved).collect::<Result<Vec<_>>>()?)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
