//! What the test looks for in outcomes that have coordinates.

use std::ops::Range;

use super::joint::{FORMS, Form};
use super::null::Scheme;
use super::null::{Null, pairs};
use super::residuals;
use super::residuals::{ALL, BIAS, MEDIAN, SKEW, SPREAD, TAILS, WAVES};
use crate::ability::Band;
use crate::engine::Place::{self, All, Regions};
use crate::engine::Pooling::{Largest, LargestSquare, Sum, SumOfSquares};
use crate::engine::Scale::{Fine, Middle, Wide};
use crate::engine::Side::{Both, High, Low};
use crate::engine::normal::Source;
use crate::engine::{Aim, Probe, Slope};

/// Each coordinate's axes.
pub(super) const LOCATION: usize = 0;
pub(super) const SCALE: usize = 1;
/// With more coordinates the shape is not followed into regions, since each residual costs as much again there.
const FEW: usize = 5;
/// Regions of longer vectors mean little. So only so many coordinates are followed there, and all along their own axes.
const LOCAL: usize = 16;
/// The far tails, in which outcomes are counted.
pub(super) const FAR_TAILS: [Band; 6] = [
    Band::Below(0.025),
    Band::Above(0.975),
    Band::Below(0.005),
    Band::Above(0.995),
    Band::Below(0.001),
    Band::Above(0.999),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Residual {
    Bias,
    Spread,
    /// The spread, and the Mahalanobis distance as one more coordinate if it counts.
    Scatter,
    Median,
    Waves,
    Skew,
    Tails,
    /// The outcome's lying in each of the [`FAR_TAILS`].
    Far,
    /// Of the normal scores of two coordinates, less its expectation.
    Product,
    /// The same for the pairs of a long vector.
    Pair,
    Form(Form),
}

impl Residual {
    /// Its places among one coordinate's [`Residuals`](super::residuals::Residuals).
    pub(super) fn kinds(self) -> Range<usize> {
        let only = |kind: usize| kind..kind + 1;
        match self {
            Self::Bias | Self::Product | Self::Pair | Self::Form(_) | Self::Far => only(BIAS),
            Self::Spread | Self::Scatter => only(SPREAD),
            Self::Median => only(MEDIAN),
            Self::Waves => WAVES,
            Self::Skew => only(SKEW),
            Self::Tails => only(TAILS),
        }
    }
}

/// All that the probes depend on. The channels are each coordinate's residuals, then the pairs' products and the
/// forms, and last the distance or the far tails.
pub(super) struct Shape {
    pub(super) dimension: usize,
    pub(super) pairs: Vec<(usize, usize)>,
    /// The number of pairs of a long vector.
    joint: usize,
    pub(super) has_distance: bool,
    pub(super) has_far_tails: bool,
    /// Whether the predictions have a location and a spread.
    is_located: bool,
}

impl Shape {
    pub(super) fn of(null: &Null<'_>) -> Self {
        Self {
            dimension: null.dimension,
            pairs: pairs(null.dimension),
            joint: null.joint.as_ref().map_or(0, |joint| joint.expected.len()),
            has_distance: null.coordinates() > null.dimension,
            has_far_tails: matches!(null.scheme, Scheme::Line(_)),
            is_located: !null.summaries.is_empty(),
        }
    }

    pub(super) fn line(has_far_tails: bool) -> Self {
        Self {
            dimension: 1,
            pairs: Vec::new(),
            joint: 0,
            has_distance: false,
            has_far_tails,
            is_located: true,
        }
    }

    /// The number of residuals that are followed into regions.
    pub(super) fn local_kinds(&self) -> usize {
        if self.dimension + usize::from(self.has_distance) <= FEW { residuals::SKEW } else { SPREAD + 1 }
    }

    /// Whether a coordinate is followed into regions of all predictions. The distance counts as the last.
    pub(super) fn is_local(&self, k: usize) -> bool {
        k.is_multiple_of(self.dimension.div_ceil(LOCAL)) || k == self.dimension
    }

    /// The channels of the pairs and the forms.
    pub(super) fn products(&self) -> Range<usize> {
        let count = if self.joint > 0 { self.joint + FORMS.len() } else { self.pairs.len() };
        self.dimension * ALL..self.dimension * ALL + count
    }

    pub(super) fn channels(&self) -> usize {
        self.products().end
            + usize::from(self.has_distance)
            + FAR_TAILS.len() * usize::from(self.has_far_tails)
    }

    /// The shares were chosen on the manual's tables of power.
    pub(super) fn table(&self) -> Vec<Probe<Residual>> {
        use Residual::{Bias, Far, Median, Product, Scatter, Skew, Spread, Tails, Waves};
        let probe = Probe::new;
        let is_vector = self.dimension > 1;
        // A region is mostly off in several coordinates at once.
        let local = if is_vector { SumOfSquares } else { LargestSquare };
        let mut all = vec![
            probe(Aim::Bias, Bias, All, Largest(Both), 0.27),
            probe(Aim::Spread, Scatter, All, Largest(High), 0.14),
            probe(Aim::Spread, Scatter, All, Largest(Low), 0.14),
            probe(Aim::LocalBias, Bias, Regions(Fine), local, 0.05),
            probe(Aim::LocalBias, Bias, Regions(Middle), local, 0.07),
            probe(Aim::LocalBias, Bias, Regions(Wide), local, 0.05),
            probe(Aim::LocalSpread, Scatter, Regions(Fine), local, 0.015),
            probe(Aim::LocalSpread, Scatter, Regions(Middle), local, 0.03),
        ];
        if self.is_located {
            all.extend([
                probe(Aim::Trend(Slope::BiasAlongLocation), Bias, Place::Slope(LOCATION), Largest(Both), 0.1),
                probe(Aim::Trend(Slope::SpreadAlongSpread), Spread, Place::Slope(SCALE), Largest(Both), 0.05),
                probe(
                    Aim::Trend(Slope::SpreadAlongLocation),
                    Spread,
                    Place::Slope(LOCATION),
                    Largest(Both),
                    0.05,
                ),
            ]);
        }
        all.extend([
            probe(Aim::Median, Median, All, Largest(Both), 0.11),
            probe(Aim::Shape, Waves, All, LargestSquare, 0.08),
            probe(Aim::Skew, Skew, All, Largest(Both), 0.045),
            probe(Aim::Tails, Tails, All, Largest(High), 0.05),
        ]);
        all.extend(self.has_far_tails.then(|| probe(Aim::FarTails, Far, All, Largest(Both), 0.03)));
        if self.local_kinds() >= WAVES.end {
            all.push(probe(Aim::LocalShape, Waves, Regions(Wide), local, 0.015));
        }
        if is_vector && self.is_located {
            // Regions in all coordinates at once hardly resolve one of them.
            all.push(probe(Aim::LocalBias, Bias, Place::Bend(LOCATION), Largest(Both), 0.05));
        }
        if is_vector {
            all.extend([
                probe(Aim::JointSpread, Spread, All, Sum(High), 0.1),
                probe(Aim::JointSpread, Spread, All, Sum(Low), 0.1),
            ]);
        }
        if !self.pairs.is_empty() {
            all.push(probe(Aim::Dependence, Product, All, Largest(Both), 0.16));
            all.push(probe(Aim::LocalShape, Product, Regions(Wide), local, 0.015));
        }
        if self.joint > 0 {
            all.push(probe(Aim::Dependence, Residual::Pair, All, Largest(Both), 0.3));
            all.push(probe(Aim::JointDependence, Residual::Pair, All, SumOfSquares, 0.15));
            for (form, share) in FORMS.into_iter().zip([0.08, 0.08, 0.04]) {
                all.extend([High, Low].map(|side| {
                    probe(Aim::JointDependence, Residual::Form(form), All, Largest(side), share)
                }));
            }
        }
        all
    }

    /// An alarm over all rows names the pair, and one in a region its first coordinate.
    pub(super) fn index_of_pair(&self, pair: usize, place: Place) -> usize {
        if place == All { pair } else { self.pairs[pair].0 }
    }

    /// The locations are the first axes, and the spreads follow.
    pub(super) fn sources(&self, probe: &Probe<Residual>) -> Vec<Source> {
        let d = self.dimension;
        let axes = |k: usize| vec![LOCATION * d + k, SCALE * d + k];
        if probe.residual == Residual::Product {
            let of_pair = |(pair, channel): (usize, usize)| {
                Source::single(Some(self.index_of_pair(pair, probe.place)), channel, axes(self.pairs[pair].0))
            };
            return self.products().enumerate().map(of_pair).collect();
        }
        if probe.residual == Residual::Pair {
            let each = self.products().take(self.joint).enumerate();
            return each.map(|(pair, channel)| Source::single(Some(pair), channel, [])).collect();
        }
        if let Residual::Form(form) = probe.residual {
            return vec![Source::single(None, self.products().start + self.joint + form as usize, [])];
        }
        if probe.residual == Residual::Far {
            let each = self.products().end..self.channels();
            return each.map(|channel| Source::single(Some(0), channel, [])).collect();
        }
        let kinds = probe.residual.kinds();
        let of_coordinate = |k: usize| {
            let first = k * ALL;
            Source { index: Some(k), channels: first + kinds.start..first + kinds.end, axes: axes(k) }
        };
        let is_followed = |&k: &usize| !matches!(probe.place, Regions(_)) || self.is_local(k);
        let distance = (self.has_distance && probe.residual == Residual::Scatter)
            .then(|| Source::single(Some(d), self.products().end, axes(0)));
        (0..d).filter(is_followed).map(of_coordinate).chain(distance).collect()
    }
}
