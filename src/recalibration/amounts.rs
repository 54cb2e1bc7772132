//! Maps of amounts and counts, which cannot be negative and are often exactly 0.
//!
//! A prediction that itself reaches below 0 is of no amount, and is never cut.

use super::pit::Interpolated;
use super::{Fit, PitMap, Recalibrator};
use crate::base::check;
use crate::family::{Ensemble, Quantiles};
use crate::{Dataset, PredictiveDistribution, Result};

/// Whether no outcome is negative, and no prediction's `least` value.
pub(super) fn are_amounts<D: PredictiveDistribution<Target = f64>>(
    data: &Dataset<D>,
    least: fn(&D) -> f64,
) -> bool {
    data.iter().all(|(p, &y)| y >= 0.0 && least(p) >= 0.0)
}

/// A map of ensembles after which amounts are cut at 0, and members that were 0 still are.
pub(crate) struct KeepsDry<R>(pub(crate) R);

impl<R: Recalibrator<Ensemble, Map = Fit, Output = Ensemble>> Recalibrator<Ensemble> for KeepsDry<R> {
    type Map = Fit;
    type Output = Ensemble;

    fn fit(&self, data: &Dataset<Ensemble>) -> Result<Fit> {
        Ok(Fit { non_negative: are_amounts(data, |p| p.members()[0]), ..self.0.fit(data)? })
    }

    fn apply(&self, fit: &Fit, prediction: &Ensemble) -> Result<Ensemble> {
        let moved = self.0.apply(fit, prediction)?;
        if !fit.non_negative || prediction.members()[0] < 0.0 {
            return Ok(moved);
        }
        let cut = |(&old, &new): (&f64, &f64)| if old > 0.0 && new > 0.0 { new } else { 0.0 };
        Ensemble::new(prediction.members().iter().zip(moved.members()).map(cut).collect::<Vec<_>>())
    }

    fn honours_weights(&self) -> bool {
        self.0.honours_weights()
    }
}

/// The map of the PIT from quantiles to quantiles at the same levels. For amounts, all that lies below a quantile
/// of 0 lies on 0.
pub(crate) struct OfQuantiles(pub(crate) PitMap);

/// Lines in normal scores can join neither infinite quantiles nor the ends of a range.
fn check_ordinary(prediction: &Quantiles) -> Result<()> {
    let error = || crate::Error::unsupported("a map needs finite quantiles, at levels above 0 and below 1");
    prediction.is_ordinary().then_some(()).ok_or_else(error)
}

impl Recalibrator<Quantiles> for OfQuantiles {
    type Map = Fit;
    type Output = Quantiles;

    fn fit(&self, data: &Dataset<Quantiles>) -> Result<Fit> {
        data.map(1.0, |p, _| check_ordinary(p))?;
        let non_negative = are_amounts(data, |p| p.values[0]);
        let joined = data.predictions().iter().map(|p| Interpolated::new(p, non_negative)).collect();
        let joined = Dataset::unchecked(joined, data.targets().clone()).under(data.design());
        Ok(Fit { non_negative, ..self.0.fit(&joined)? })
    }

    fn apply(&self, fit: &Fit, prediction: &Quantiles) -> Result<Quantiles> {
        check_ordinary(prediction)?;
        let joined = Interpolated::new(prediction, fit.non_negative && prediction.values[0] >= 0.0);
        let values = PitMap::quantiles(fit, &joined)?;
        check::size("the number of the map's levels", values.len(), prediction.levels.len())?;
        Quantiles::new(&prediction.levels, values)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
