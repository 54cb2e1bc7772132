//! Sizes that a reader can recompute, each with a standard error from the data.

use crate::ability::Band;
use crate::base::monitor::interrupt;
use crate::design::Running;
use crate::engine::NO_CHANCE;
use crate::{Design, design};

/// The standard errors on each side of a 95% interval.
pub(crate) const REACH: f64 = 1.96;
/// Scores stay finite, so that they can be stored and compared.
const HIGHEST: f64 = 1e6;
/// The least relative variance of a scatter's terms: an eighth of that of normal errors.
const LEAST_NOISE: f64 = 0.25;
/// A count is taken as at least half an event uncertain, so that none at all is not certain.
const HALF_EVENT: f64 = 0.5;
/// More than one row, whatever the weights and the rounding.
const SEVERAL: f64 = 1.5;

/// What errors are measured in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Each row's predicted standard deviation.
    Sds,
    Outcome,
    /// The outcome's unit, against a member that is left out. Sorting rows by their members' own
    /// noise would show a trend even in a perfect ensemble, and such a member shows the same one.
    Member,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    /// The mean of outcome − predicted mean.
    Mean(Unit),
    /// The standard deviation of that, over the predicted one.
    Scatter(Unit),
    JointScatter,
    Mahalanobis,
    /// Of a long vector's normal scores: the differences of close partners, the length by all rows' correlations, and the sum.
    Variogram,
    Whitened,
    Total,
    Band(Band),
    Correlation(usize, usize),
    Class(usize),
    /// How often the likeliest class occurs.
    Likeliest,
    /// How often the outcome had a probability below this.
    Rare(f64),
    /// How often it had probability 0.
    Impossible,
    LogLoss,
    /// Of a logistic regression of the event on its predicted log odds.
    Slope,
    Nothing,
}

impl Measure {
    fn is_ratio(self) -> bool {
        matches!(
            self,
            Self::Scatter(_)
                | Self::JointScatter
                | Self::Mahalanobis
                | Self::Variogram
                | Self::Whitened
                | Self::Total
        )
    }
}

/// What one row adds to a measure. `weight` is the part of the row that it stands for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Term {
    pub weight: f64,
    pub observed: f64,
    pub expected: f64,
    /// Of observed − expected under calibration, where it is known.
    pub variance: f64,
}

impl Term {
    pub fn new(observed: f64, expected: f64, variance: f64) -> Self {
        Self { weight: 1.0, observed, expected, variance }
    }

    pub fn event((occurred, chance): (bool, f64)) -> Self {
        Self::new(f64::from(occurred), chance, chance * (1.0 - chance))
    }

    pub fn times(self, factor: f64) -> Self {
        let [weight, observed, expected, variance] =
            [self.weight, self.observed, self.expected, self.variance].map(|part| part * factor);
        Self { weight, observed, expected, variance }
    }

    pub fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.observed += other.observed;
        self.expected += other.expected;
        self.variance += other.variance;
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    total: Term,
    /// Of the products of weight, observed and expected with each other.
    products: [[f64; 3]; 3],
    largest: f64,
    /// Without sample weights.
    counted: Term,
    /// Σ w·gap² and Σ w²·gap².
    gaps: [f64; 2],
    /// What dependence adds to the variance, as a multiple of it.
    dependence: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    pub measure: Measure,
    pub rows: f64,
    /// The independent rows of equal weight that they amount to.
    pub effective: f64,
    /// For an event, the rows in which it occurred.
    pub hits: f64,
    pub size: f64,
    pub expected: f64,
    pub interval: [f64; 2],
    /// How many standard errors the size lies above its expectation.
    pub z: f64,
    /// The fault and its standard error, on a scale on which one shared fault is the same everywhere.
    effect: (f64, f64),
}

fn or_zero(z: f64) -> f64 {
    if z.is_nan() { 0.0 } else { z.clamp(-HIGHEST, HIGHEST) }
}

impl Sums {
    /// From the term of each row.
    pub fn over(design: &Design, measure: Measure, terms: impl Iterator<Item = Term>) -> Self {
        let (mut sums, mut kept) = (Self::default(), Vec::new());
        for (row, term) in terms.enumerate() {
            sums.add(term, design.weight(row));
            kept.extend(design.is_dependent().then_some(term));
        }
        sums.depending(design, measure, &kept)
    }

    /// Allows for the dependence between its terms. It needs that of each row, if there is any dependence.
    pub fn depending(self, design: &Design, measure: Measure, terms: &[Term]) -> Self {
        if !design.is_dependent() {
            return self;
        }
        let term = |row: usize| {
            let Term { weight, observed, expected, .. } = terms[row];
            let (residual, size) =
                if measure.is_ratio() { (observed, expected) } else { (observed - expected, weight) };
            design::Term { residual, size, variance: 0.0 }
        };
        // Only cancellation makes a sum fail, and then this unwinds.
        let sum = design.sum(terms.len(), &term).inspect_err(|_| interrupt());
        Self { dependence: sum.map_or(0.0, |sum| sum.inflation() - 1.0), ..self }
    }

    /// For `rows` rows that were summed, of which `hits` had the event. `total` and the `products` of a term's weight,
    /// observed and expected are sums by the rows' weights. The rows count as noisy as the residuals in `like`.
    pub fn of_moments(
        total: Term,
        products: [[f64; 3]; 3],
        hits: f64,
        like: &Running,
        is_clustered: bool,
    ) -> Self {
        let (weight, gaps) =
            (like.noisy_weight(), (products[1][1] - 2.0 * products[1][2] + products[2][2]).max(0.0));
        Self {
            total,
            products: products.map(|row| row.map(|product| weight * product)),
            largest: 0.0,
            counted: Term { weight: like.rows() as f64, observed: hits, ..Term::default() },
            gaps: [gaps, weight * gaps],
            dependence: if like.rows() > 0 { like.sum(is_clustered).inflation() - 1.0 } else { 0.0 },
        }
    }

    /// For a mean or a share, from Σ w·(observed − expected)².
    pub fn of_gaps(total: Term, squares: f64, hits: f64, like: &Running, is_clustered: bool) -> Self {
        let excess = total.observed - total.expected;
        Self::of_moments(
            total,
            [[total.weight, excess, 0.0], [excess, squares, 0.0], [0.0; 3]],
            hits,
            like,
            is_clustered,
        )
    }

    /// With the largest observed term.
    pub fn reaching(self, largest: f64) -> Self {
        Self { largest, ..self }
    }

    pub fn add(&mut self, counted: Term, weight: f64) {
        let (total, gap) = (counted.times(weight), (counted.observed - counted.expected).powi(2));
        let parts = [total.weight, total.observed, total.expected];
        let (products, gaps) = (parts.map(|a| parts.map(|b| a * b)), [weight * gap, weight * weight * gap]);
        self.merge(&Self { total, products, largest: total.observed.abs(), counted, gaps, dependence: 0.0 });
    }

    /// The sums of independent rows of equal weight that would be as precise.
    fn equivalent(&self) -> Self {
        let weights = [self.gaps[1] / self.gaps[0], self.total.weight / self.counted.weight];
        let (weight, inflation) =
            (weights.into_iter().find(|weight| weight.is_normal()).unwrap_or(1.0), 1.0 + self.dependence);
        let factor = (weight * inflation).recip();
        Self {
            total: self.total.times(factor),
            products: self.products.map(|row| row.map(|product| product * factor * factor * inflation)),
            largest: self.largest * factor * inflation.sqrt(),
            ..*self
        }
    }

    fn merge(&mut self, other: &Self) {
        self.total.add(other.total);
        let (ours, theirs) = (self.products.as_flattened_mut(), other.products.as_flattened());
        ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours += theirs);
        self.largest = self.largest.max(other.largest);
        self.counted.add(other.counted);
        self.gaps = [0, 1].map(|k| self.gaps[k] + other.gaps[k]);
    }

    pub fn of<'s>(parts: impl IntoIterator<Item = &'s Self>) -> Self {
        let mut sums = Self::default();
        parts.into_iter().for_each(|part| sums.merge(part));
        sums
    }

    /// Σ (a·weight + b·observed + c·expected)².
    fn squares(&self, factors: [f64; 3]) -> f64 {
        let row = |j: usize| (0..3).map(|k| factors[j] * factors[k] * self.products[j][k]).sum::<f64>();
        (row(0) + row(1) + row(2)).max(0.0)
    }

    /// How noisy the terms of all rows are, which a few of them can understate: for a scatter their
    /// relative variance, and for a mean their variance over the predicted one.
    pub fn noise(&self, measure: Measure) -> f64 {
        let sums = self.equivalent();
        let Term { weight, observed, expected, variance } = sums.total;
        let noise = match measure {
            Measure::Scatter(_) => sums.squares([0.0, expected / observed, -1.0]) / sums.products[2][2],
            Measure::Mean(_) => sums.squares([-observed / weight, 1.0, 0.0]) / variance,
            _ => 1.0,
        };
        if noise.is_finite() { noise.max(1.0) } else { 1.0 }
    }

    pub fn evidence(&self, measure: Measure) -> Evidence {
        self.among(measure, if measure.is_ratio() { LEAST_NOISE } else { 1.0 })
    }

    /// For some rows out of all, which have this `noise`.
    pub fn among(&self, measure: Measure, noise: f64) -> Evidence {
        Evidence {
            rows: self.counted.weight,
            hits: self.counted.observed,
            ..self.equivalent().if_plain(measure, noise)
        }
    }

    fn if_plain(&self, measure: Measure, noise: f64) -> Evidence {
        let Term { weight: rows, observed, expected, variance } = self.total;
        if measure.is_ratio() {
            let ratio = observed / expected;
            // One row has no scatter, and none can be compared with a predicted scatter of 0.
            if rows < SEVERAL || !ratio.is_finite() {
                return Evidence::normal(measure, rows, 1.0, 1.0, f64::INFINITY);
            }
            // A sum of squares that one row dominates is less certain than its terms suggest.
            let squares = self.squares([0.0, 1.0, -ratio]) + self.largest.powi(2);
            let error = (squares.sqrt() / observed).max((noise * self.products[2][2]).sqrt() / expected);
            // A small one may only have missed a few rare, large terms, so it is judged like a count.
            let count = error.powi(-2);
            let small = -(2.0 * (1.0 - ratio + ratio * ratio.max(f64::MIN_POSITIVE).ln())).max(0.0).sqrt();
            let z = or_zero(if ratio < 1.0 { small } else { ratio.ln() } / error);
            let effect = (((ratio * count + 1.0) / (count + 1.0)).ln(), error);
            return Evidence { z, effect, ..Evidence::of_squares(measure, rows, ratio, error) };
        }
        // The model's own variance is in doubt by now, but rare events show too little of theirs.
        let excess = observed - expected;
        let error = self.squares([-excess / rows, 1.0, -1.0]).max(noise * variance).sqrt();
        let evidence = Evidence::normal(measure, rows, observed / rows, expected / rows, error / rows);
        if matches!(measure, Measure::Mean(_) | Measure::LogLoss) {
            return evidence;
        }
        // Counts can be small, so they get the root of their deviance.
        let part = |count: f64, mean: f64| {
            if count > 0.0 { count * (count / mean.max(NO_CHANCE)).ln() } else { 0.0 }
        };
        let deviance = 2.0 * (part(observed, expected) + part(rows - observed, rows - expected)).max(0.0);
        let if_alike = expected * (1.0 - expected / rows);
        let z = (deviance * (if_alike + 1.0) / (variance + 1.0)).sqrt().copysign(excess);
        let scale = variance + HALF_EVENT * HALF_EVENT;
        Evidence {
            z: or_zero(z),
            effect: (excess / scale, error.max(HALF_EVENT) / scale),
            ..evidence.bounded(0.0, 1.0)
        }
    }
}

impl Evidence {
    /// From a ratio of mean squares, and the standard error of its logarithm.
    pub fn of_squares(measure: Measure, rows: f64, ratio: f64, error: f64) -> Self {
        Self {
            interval: [-REACH / 2.0, REACH / 2.0].map(|side: f64| ratio.sqrt() * (side * error).exp()),
            z: or_zero(ratio.ln() / error),
            effect: (ratio.ln(), error),
            ..Self::normal(measure, rows, ratio.sqrt(), 1.0, error)
        }
    }

    pub fn normal(measure: Measure, rows: f64, size: f64, expected: f64, error: f64) -> Self {
        let (interval, z) =
            ([size - REACH * error, size + REACH * error], or_zero((size - expected) / error));
        Self {
            measure,
            rows,
            effective: rows,
            hits: size * rows,
            size,
            expected,
            interval,
            z,
            effect: (size - expected, error),
        }
    }

    pub fn bounded(self, low: f64, high: f64) -> Self {
        Self { interval: self.interval.map(|end| end.clamp(low, high)), ..self }
    }

    /// The z-score against the observed scatter as well as the predicted one.
    pub fn robust_z(&self) -> f64 {
        or_zero(self.effect.0 / self.effect.1).abs().min(self.z.abs())
    }

    /// How much larger the fault is here than in other rows: a difference, or a ratio of scatters.
    pub fn against(&self, other: &Self) -> Self {
        let (gap, error) = (self.effect.0 - other.effect.0, self.effect.1.hypot(other.effect.1));
        let contrast = Self::normal(self.measure, self.rows + other.rows, gap, 0.0, error);
        if self.measure.is_ratio() {
            let size = self.size / other.size;
            let interval = [-REACH / 2.0, REACH / 2.0].map(|side: f64| size * (side * error).exp());
            return Self {
                size,
                expected: 1.0,
                interval,
                z: if (size - 1.0) * gap > 0.0 { contrast.z } else { 0.0 },
                ..contrast
            };
        }
        let reach = |each: &Self| (each.interval[1] - each.size).max(each.size - each.interval[0]);
        let size = (self.size - self.expected) - (other.size - other.expected);
        let reach = reach(self).hypot(reach(other));
        // Shares are compared by their odds, which can disagree in sign with their plain gaps.
        let z = if size * gap > 0.0 { contrast.z } else { 0.0 };
        Self { size, interval: [size - reach, size + reach], z, ..contrast }
    }
}
