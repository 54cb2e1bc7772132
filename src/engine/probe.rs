//! What the test looks for. No design and no number of rows changes it.

/// The fault that a probe aims at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    /// Of a coordinate, or of a class's frequency.
    Bias,
    Median,
    /// Of a coordinate. For classes a high value is overconfidence.
    Spread,
    JointSpread,
    Trend(Slope),
    Shape,
    Skew,
    Tails,
    /// Too many outcomes far out on one side, or too few.
    FarTails,
    /// Of one pair of coordinates, and of many.
    Dependence,
    JointDependence,
    LocalBias,
    LocalSpread,
    LocalShape,
}

impl Aim {
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::LocalBias | Self::LocalSpread | Self::LocalShape)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slope {
    BiasAlongLocation,
    SpreadAlongSpread,
    SpreadAlongLocation,
}

/// How wide a region is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scale {
    Fine,
    Middle,
    Wide,
}

/// Where among the predictions a residual is summed. A basis chooses the features that stand for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    All,
    /// High against low, along the residual's axis of this number.
    Slope(usize),
    /// The middle of that axis against its ends.
    Bend(usize),
    /// Smooth regions anywhere.
    Regions(Scale),
    /// Each of the groups that the kind sorts the rows into.
    Groups,
    /// The worst short run of rows along any axis.
    Stretch,
}

/// Which values speak against calibration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    High,
    Low,
    Both,
}

/// How a probe's parts, such as its classes or coordinates, become one statistic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pooling {
    Largest(Side),
    Sum(Side),
    LargestSquare,
    SumOfSquares,
}

/// One row of a kind's table. `R` names the kind's residuals.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe<R> {
    pub(crate) aim: Aim,
    pub(crate) residual: R,
    pub(crate) place: Place,
    pub(crate) pooling: Pooling,
    /// Of the level. Only the ratios within a table matter.
    pub(crate) share: f64,
}

/// A probe's score for one class or coordinate. Several scores count by the root of their summed squares.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part {
    pub(crate) index: Option<usize>,
    pub(crate) value: f64,
}

/// What one probe shows of one data set. It has no parts where the predictions give it nothing to tell apart.
pub(crate) struct Reading {
    pub(crate) probe: Probe<()>,
    pub(crate) parts: Vec<Part>,
}

impl<R> Probe<R> {
    pub(crate) fn new(aim: Aim, residual: R, place: Place, pooling: Pooling, share: f64) -> Self {
        Self { aim, residual, place, pooling, share }
    }

    pub(crate) fn unnamed(&self) -> Probe<()> {
        Probe::new(self.aim, (), self.place, self.pooling, self.share)
    }

    pub(crate) fn reading(&self, parts: Vec<Part>) -> Reading {
        Reading { probe: self.unnamed(), parts }
    }
}

impl Part {
    pub(crate) fn of(index: usize, value: f64) -> Self {
        Self { index: Some(index), value }
    }

    /// For what belongs to no one class or coordinate.
    pub(crate) fn whole(value: f64) -> Self {
        Self { index: None, value }
    }
}

impl Pooling {
    /// How loudly a candidate speaks against calibration.
    pub(super) fn size(self, value: f64) -> f64 {
        match self {
            Self::Largest(Side::High) | Self::Sum(Side::High) | Self::SumOfSquares => value,
            Self::Largest(Side::Low) | Self::Sum(Side::Low) => -value,
            Self::Largest(Side::Both) | Self::Sum(Side::Both) => value.abs(),
            Self::LargestSquare => value * value,
        }
    }

    pub(super) fn is_high(self, value: f64) -> bool {
        match self {
            Self::Largest(side) | Self::Sum(side) => side == Side::High || side == Side::Both && value > 0.0,
            Self::LargestSquare | Self::SumOfSquares => true,
        }
    }
}

impl Reading {
    /// What can raise an alarm: each part, or all of them as one.
    pub(super) fn candidates(&self) -> impl Iterator<Item = Part> {
        let values = self.parts.iter().map(|part| part.value);
        let pooled = match self.probe.pooling {
            Pooling::Sum(_) => Some(values.sum()),
            Pooling::SumOfSquares => Some(values.map(|value| value * value).sum()),
            Pooling::Largest(_) | Pooling::LargestSquare => None,
        };
        let singles = if pooled.is_some() { &[][..] } else { &self.parts };
        singles.iter().copied().chain(pooled.filter(|_| !self.parts.is_empty()).map(Part::whole))
    }

    pub(super) fn statistic(&self) -> f64 {
        self.candidates().map(|part| self.probe.pooling.size(part.value)).reduce(f64::max).unwrap_or(0.0)
    }
}
