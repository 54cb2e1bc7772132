//! Shifts and rescalings of predictions on the line.

use super::{Fit, Recalibrator, check_possible, mean_loss};
use crate::base::check;
use crate::family::{LocationScale, Univariate};
use crate::numeric::minimise::along_line;
use crate::{Dataset, Error, Result};

/// Moves each prediction, and stretches it about its own location. The fit minimises the log loss, or for
/// an ensemble the CRPS, to about six digits of its parameters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rescaling {
    /// The spread times a scale.
    Scale,
    /// A shift in the outcome's units, and then the scale.
    ShiftScale,
    /// A shift in units of each prediction's own spread, and then the scale.
    RelativeShiftScale,
}

impl Rescaling {
    fn unit(self, p: &impl Univariate) -> f64 {
        if self == Self::RelativeShiftScale { p.spread() } else { 1.0 }
    }
}

impl<D: LocationScale> Recalibrator<D> for Rescaling {
    type Map = Fit;
    type Output = D;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        let (n, design, predictions, targets) =
            (data.len(), data.design(), &data.predictions()[..], &data.targets()[..]);
        let losses = data.map(100.0, |p, &y| Ok(p.scaled_loss(y, 1.0)))?;
        // A point mass that hit its outcome stays as it is, unless it is shifted, and so has no say.
        let is_hit = |row: usize| losses[row] == f64::NEG_INFINITY;
        let is_moved = |row: usize| *self == Self::ShiftScale || predictions[row].spread() > 0.0;
        if let Some(row) = (0..n).find(|&row| is_hit(row) && is_moved(row)) {
            return Err(Error::degenerate(
                "the outcome lies on a point mass, which this map would move off it",
            )
            .at_row(row));
        }
        check_possible(losses.iter().map(|&loss| if loss == f64::NEG_INFINITY { 0.0 } else { loss }))?;
        if (0..n).all(is_hit) {
            return Err(Error::degenerate(
                "no map is best, since every prediction is a point mass on its outcome",
            ));
        }
        let rows = data.map(100.0, |p, _| Ok([p.location(), self.unit(p), p.spread()]))?;
        let loss = |shift: f64, scale: f64| {
            mean_loss(design, n, &|row| {
                if is_hit(row) {
                    return Ok(0.0);
                }
                let [centre, unit, _] = rows[row];
                Ok(predictions[row]
                    .scaled_loss(centre + (targets[row] - shift * unit - centre) / scale, scale))
            })
        };
        let endless = || {
            Error::degenerate(
                "no finite map is best: the loss falls for ever, as when the outcomes do not scatter",
            )
        };
        // The shift is searched in steps of about one spread.
        let step = Some(design.mean(n, |row| rows[row][2]))
            .filter(|step| step.is_normal() && *self == Self::ShiftScale)
            .unwrap_or(1.0);
        let (mut shift, mut log_scale) = (0.0, 0.0f64);
        for _ in 0..100 {
            let before = (shift, log_scale);
            if *self != Self::Scale {
                shift = along_line(&|shift| loss(shift * step, log_scale.exp()), shift, 1e12)?
                    .ok_or_else(endless)?;
            }
            log_scale =
                along_line(&|log| loss(shift * step, log.exp()), log_scale, 25.0)?.ok_or_else(endless)?;
            let fitted_loss = loss(shift * step, log_scale.exp())?;
            if *self == Self::Scale
                || loss(before.0 * step, before.1.exp())? - fitted_loss <= 1e-13 * fitted_loss.abs()
            {
                let parameters = [("shift", shift * step), ("scale", log_scale.exp())];
                return Ok(Fit::new(
                    parameters.into_iter().skip(usize::from(*self == Self::Scale)),
                    if (0..n).any(is_hit) { f64::NEG_INFINITY } else { fitted_loss },
                ));
            }
        }
        Err(endless())
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<D> {
        let [shift, scale] = if *self == Self::Scale { [0.0, fit.values::<1>()?[0]] } else { fit.values()? };
        let scale = check::positive("the map's scale", scale)?;
        prediction.affine(shift * self.unit(prediction) + (1.0 - scale) * prediction.location(), scale)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}
