//! The maps that keep a prediction in its family, and the parameters that they write.

use super::{Abilities, Maps, Writer};
use crate::PredictiveDistribution;
use crate::family::{Ensemble, LocationScale, ScalableMean};
use crate::recalibration::{Fit, KeepsDry, MeanFactor, QuantileMapping, Recalibrator, Rescaling, VectorMap};

const RESCALINGS: [(&str, Rescaling); 3] = [
    ("scale", Rescaling::Scale),
    ("shift-scale", Rescaling::ShiftScale),
    ("relative-shift-scale", Rescaling::RelativeShiftScale),
];

impl<D: PredictiveDistribution> Abilities<D> {
    /// It can be shifted and stretched.
    #[must_use]
    pub fn location_scale(self) -> Self
    where
        D: LocationScale,
    {
        let maps = || RESCALINGS.into_iter().map(|(name, map)| (name, Box::new(map) as _)).collect();
        Self { of_spread: Some(maps), ..self }
    }

    /// Its mean can be multiplied.
    #[must_use]
    pub fn scalable_mean(self) -> Self
    where
        D: ScalableMean,
    {
        Self { of_mean: Some(|| vec![("factor", Box::new(MeanFactor))]), ..self }
    }

    /// It predicts vectors, and can be shifted and sheared.
    pub(super) fn linear_maps(self) -> Self
    where
        VectorMap: Recalibrator<D, Map = Fit, Output = D>,
    {
        let maps = || VectorMap::ALL.into_iter().map(|(name, map)| (name, Box::new(map) as _)).collect();
        Self { of_spread: Some(maps), ..self }
    }

    /// A built-in family gives its parameters back, as its row in the table of families takes them.
    pub(crate) fn written(self, write: fn(&D, Writer<'_>)) -> Self {
        Self { write: Some(write), ..self }
    }

    pub(crate) fn maps(&self) -> Maps<D> {
        [self.of_mean, self.of_spread].into_iter().flatten().flat_map(|maps| maps()).collect()
    }
}

impl Abilities<Ensemble> {
    /// Its members can be moved, also each on its own.
    pub(super) fn movable_members(self) -> Self {
        let maps = || {
            let mut all: Maps<Ensemble> =
                RESCALINGS.map(|(name, map)| (name, Box::new(KeepsDry(map)) as _)).into();
            all.push(("quantile-mapping", Box::new(QuantileMapping)));
            all
        };
        Self { of_spread: Some(maps), ..self }
    }
}
