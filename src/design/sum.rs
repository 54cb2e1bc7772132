//! One weighted sum over the rows, and how far chance can move it.

use serde::{Deserialize, Serialize};

use crate::numeric::special::{normal_from_student, student_from_normal};

/// What one row adds to a sum, before its weight.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Term {
    pub(crate) residual: f64,
    /// The row's part in a fault that all rows share. That part is no noise.
    pub(crate) size: f64,
    /// Of the residual under calibration; 0 if it is unknown.
    pub(crate) variance: f64,
}

impl Term {
    /// A residual that has mean 0 and this variance under calibration.
    #[inline]
    pub(crate) fn new(residual: f64, variance: f64) -> Self {
        Self { residual, size: variance + 1e-12, variance }
    }

    #[inline]
    pub(crate) fn event(occurred: bool, chance: f64) -> Self {
        Self::new(f64::from(occurred) - chance, chance * (1.0 - chance))
    }

    /// A number of which nothing is known in advance.
    #[inline]
    pub(crate) fn value(residual: f64) -> Self {
        Self { residual, size: 1.0, variance: 0.0 }
    }

    #[inline]
    pub(crate) fn times(self, feature: f64) -> Self {
        let square = feature * feature;
        Self { residual: self.residual * feature, size: self.size * square, variance: self.variance * square }
    }
}

/// Over independent units whose residuals add up to s and whose sizes to m.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Squares {
    pub(super) count: f64,
    ss: f64,
    sm: f64,
    mm: f64,
    mmm: f64,
}

impl Squares {
    #[inline]
    pub(super) fn add(&mut self, [s, m]: [f64; 2]) {
        self.merge(&Self { count: 1.0, ss: s * s, sm: s * m, mm: m * m, mmm: m * m * m });
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.ss += other.ss;
        self.sm += other.sm;
        self.mm += other.mm;
        self.mmm += other.mmm;
    }

    /// The share of the variance that is left when the units are centred. Large units lose most.
    pub(super) fn left(&self, size: f64) -> f64 {
        (1.0 - 2.0 * self.mmm / self.mm / size + self.mm / size / size).max(1e-9)
    }

    /// Kish's effective number of units.
    pub(super) fn units(&self, size: f64) -> f64 {
        (size / self.mm * size).max(1.0)
    }

    pub(super) fn grouping(&self, rows: &RowSums) -> Grouping {
        let shared = rows.shared();
        let scatter = (self.ss - 2.0 * shared * self.sm + shared * shared * self.mm).max(0.0);
        Grouping {
            variance: scatter / self.left(rows.size),
            textbook: scatter * self.count / (self.count - 1.0),
            units: self.units(rows.size),
        }
    }
}

/// All that can be added up row by row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RowSums {
    pub(super) weight: f64,
    pub(super) total: f64,
    pub(super) size: f64,
    /// Σ w·residual² and Σ w·variance. They agree under calibration, whatever the weights depend on.
    pub(super) observed: f64,
    pub(super) expected: f64,
    /// Σ w²·variance.
    pub(super) expected_twice: f64,
    /// Without the weights: the sum of residual² − variance, and that of its squares. Stored sums may lack them.
    #[serde(default, skip_serializing_if = "is_unknown")]
    surplus: [f64; 2],
    pub(super) squares: Squares,
}

fn is_unknown(surplus: &[f64; 2]) -> bool {
    *surplus == [0.0; 2]
}

/// With so many standard errors more surprises than the rows expect without their weights, either the weights follow the
/// outcomes or the model is wrong.
const SURPRISING: f64 = 2.5;

impl RowSums {
    #[inline]
    pub(super) fn add(&mut self, term: Term, weight: f64) -> [f64; 2] {
        let unit = [weight * term.residual, weight * term.size];
        self.weight += weight;
        self.total += unit[0];
        self.size += unit[1];
        self.observed += unit[0] * term.residual;
        self.expected += weight * term.variance;
        self.expected_twice += weight * weight * term.variance;
        if term.variance > 0.0 {
            let surplus = term.residual * term.residual - term.variance;
            self.surplus = [self.surplus[0] + surplus, self.surplus[1] + surplus * surplus];
        }
        self.squares.add(unit);
        unit
    }

    /// For `rows` rows with one term. Their weights add up to `weight`, and are worth `effective` equal ones.
    pub(super) fn add_many(&mut self, term: Term, weight: f64, [rows, effective]: [f64; 2]) -> [f64; 2] {
        let mut one = Self::default();
        let unit = one.add(term, weight);
        let Squares { ss, sm, mm, mmm, .. } = one.squares;
        let [ss, sm, mm, mmm] = [ss, sm, mm, mmm / effective].map(|sum| sum / effective);
        let squares = Squares { count: rows, ss, sm, mm, mmm };
        let surplus = one.surplus.map(|sum| sum * rows);
        self.merge(&Self { squares, surplus, expected_twice: one.expected_twice / effective, ..one });
        unit
    }

    /// For rows of weight 1, from the sums of their residuals, of the squares of those, and of their variances.
    pub(super) fn of_plain(count: f64, [total, observed, expected]: [f64; 3]) -> Self {
        let size = expected + 1e-12 * count;
        let each = size / count;
        let squares =
            Squares { count, ss: observed, sm: total * each, mm: size * each, mmm: size * each * each };
        Self {
            weight: count,
            total,
            size,
            observed,
            expected,
            expected_twice: expected,
            surplus: [0.0; 2],
            squares,
        }
    }

    pub(super) fn of_values(count: f64, total: f64, observed: f64) -> Self {
        let squares = Squares { count, ss: observed, sm: total, mm: count, mmm: count };
        Self { weight: count, total, size: count, observed, squares, ..Self::default() }
    }

    /// As if each term had been taken [`times`](Term::times) `feature`.
    pub(super) fn times(&self, feature: f64) -> Self {
        let (square, Squares { count, ss, sm, mm, mmm }) = (feature * feature, self.squares);
        let [size, observed, expected, expected_twice, ss] =
            [self.size, self.observed, self.expected, self.expected_twice, ss].map(|sum| sum * square);
        let squares = Squares {
            count,
            ss,
            sm: sm * square * feature,
            mm: mm * square * square,
            mmm: mmm * square.powi(3),
        };
        Self {
            weight: self.weight,
            total: self.total * feature,
            size,
            observed,
            expected,
            expected_twice,
            surplus: [self.surplus[0] * square, self.surplus[1] * square * square],
            squares,
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.total += other.total;
        self.size += other.size;
        self.observed += other.observed;
        self.expected += other.expected;
        self.expected_twice += other.expected_twice;
        self.surplus = [0, 1].map(|k| self.surplus[k] + other.surplus[k]);
        self.squares.merge(&other.squares);
    }

    /// As if each weight had been multiplied by `factor`.
    pub(super) fn rescale(&mut self, factor: f64) {
        let Squares { ss, sm, mm, mmm, .. } = &mut self.squares;
        for sum in [&mut self.weight, &mut self.total, &mut self.size, &mut self.observed, &mut self.expected]
        {
            *sum *= factor;
        }
        [ss, sm, mm, &mut self.expected_twice].into_iter().for_each(|sum| *sum *= factor * factor);
        *mmm *= factor.powi(3);
    }

    /// As if `step` had been added to each [`Term::value`].
    pub(super) fn shift(&mut self, step: f64) {
        let Squares { ss, sm, mm, .. } = &mut self.squares;
        *ss += step * (2.0 * *sm + step * *mm);
        *sm += step * *mm;
        self.observed += step * (2.0 * self.total + step * self.size);
        self.total += step * self.size;
    }

    /// The residual per unit of size.
    pub(super) fn shared(&self) -> f64 {
        if self.size > 0.0 { self.total / self.size } else { 0.0 }
    }

    /// The weight of the rows that make the noise: in a case-control sample, mostly that of the cases.
    pub(super) fn noisy_weight(&self) -> f64 {
        let ratios = [self.squares.ss / self.observed, self.expected_twice / self.expected];
        ratios.into_iter().find(|ratio| ratio.is_normal()).unwrap_or(0.0)
    }
}

/// One way to part the rows into independent units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grouping {
    /// Of the total.
    pub(super) variance: f64,
    /// The same by the usual formula, which takes the units to be of equal size.
    pub(super) textbook: f64,
    pub(super) units: f64,
}

impl Grouping {
    fn degrees(&self) -> f64 {
        self.units - 1.0
    }

    /// For rows that depend on each other in both ways (Cameron, Gelbach and Miller 2011), with
    /// Satterthwaite's degrees of freedom. `both` counts the pairs that the two have in common.
    pub(super) fn crossed(self, other: Self, both: Self) -> Self {
        let sum = |a: f64, b: f64, twice: f64| (a + b - twice).max(a).max(b);
        let variance = sum(self.variance, other.variance, both.variance);
        let doubt: f64 = [self, other].iter().map(|each| each.variance.powi(2) / each.degrees()).sum();
        let degrees = (variance * variance / doubt).max(self.degrees().min(other.degrees()));
        Self {
            variance,
            textbook: sum(self.textbook, other.textbook, both.textbook),
            units: 1.0 + degrees.min(self.degrees() + other.degrees()),
        }
    }
}

/// What to believe where the residuals are larger than the model says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stance {
    /// The residuals, for an interval about an estimate.
    Observed,
    /// The model, for a range under calibration.
    Calibrated,
    /// Something between. The residuals alone would hide a gross fault, and the model alone would
    /// take a few rare events for one.
    Test,
}

#[derive(Debug, Clone)]
pub(crate) struct Sum {
    pub(super) rows: RowSums,
    /// Single rows come first, and the grouping that allows for everything last.
    pub(super) groupings: Vec<Grouping>,
}

impl Sum {
    pub(crate) fn total(&self) -> f64 {
        self.rows.total
    }

    pub(crate) fn weight(&self) -> f64 {
        self.rows.weight
    }

    /// Whether no row has any part in it.
    pub(crate) fn is_certain(&self) -> bool {
        self.rows.size == 0.0
    }

    /// Of the grouping that has the fewest.
    pub(crate) fn units(&self) -> f64 {
        self.groupings.iter().map(|grouping| grouping.units).fold(f64::INFINITY, f64::min)
    }

    /// The usual standard error of the weighted mean, if there are two units or more.
    pub(crate) fn standard_error(&self) -> Option<f64> {
        let error = self.groupings.last()?.textbook.sqrt() / self.weight();
        error.is_finite().then_some(error)
    }

    /// The variance if the rows were independent and calibrated. Unless the weights plainly follow the outcomes, heavy
    /// rows count for the rare events that they could have had.
    fn floor(&self) -> f64 {
        let RowSums { expected, expected_twice, surplus: [surplus, squares], .. } = self.rows;
        let as_seen = self.rows.noisy_weight() * expected;
        if surplus < SURPRISING * squares.sqrt() { as_seen.max(expected_twice) } else { as_seen }
    }

    fn variance(&self, grouping: &Grouping, stance: Stance) -> f64 {
        let (Grouping { variance, units, .. }, rows) = (*grouping, &self.rows);
        let ratio = Some(rows.expected / rows.observed).filter(|ratio| ratio.is_normal()).unwrap_or(1.0);
        let adjusted = match stance {
            // Events that failed to occur show nothing of how they cluster, so they count as the total does.
            _ if ratio > 1.0 => {
                variance + (ratio - 1.0) * (variance * (units - 1.0) + rows.total.powi(2)) / units
            }
            Stance::Observed => variance,
            Stance::Calibrated => variance * ratio,
            Stance::Test => variance * ratio.sqrt().max(0.5),
        };
        adjusted.max(self.floor())
    }

    /// How many times larger the variance would be if the rows of each unit were copies.
    fn if_copies(&self, grouping: &Grouping) -> f64 {
        (self.groupings[0].units / grouping.units).max(1.0)
    }

    fn largest(&self, stance: Stance, widening: impl Fn(f64) -> f64) -> f64 {
        let alone =
            if stance == Stance::Observed { self.floor().max(self.rows.squares.ss) } else { self.floor() };
        let of = |grouping: &Grouping| {
            let (degrees, most) = (grouping.degrees(), self.if_copies(grouping) * alone);
            let found = self.variance(grouping, stance) * widening(degrees).powi(2);
            match self.rows.expected > 0.0 {
                _ if degrees < 0.5 => most,
                true => found.min(most),
                false => found,
            }
        };
        self.groupings.iter().map(of).fold(0.0, f64::max).sqrt()
    }

    /// The standard deviation of the total.
    pub(crate) fn sd(&self, stance: Stance) -> f64 {
        self.largest(stance, |_| 1.0)
    }

    /// As `sd`, but widened for its own uncertainty, so that 1.96 of them reach 95%.
    pub(crate) fn error(&self, stance: Stance) -> f64 {
        self.largest(stance, |degrees| student_from_normal(1.96, degrees) / 1.96)
    }

    /// By how much dependence, and the doubt about it, multiply the variance.
    pub(crate) fn inflation(&self) -> f64 {
        let of = |grouping: &Grouping| {
            let widening = student_from_normal(2.5, grouping.degrees()) / 2.5;
            (grouping.variance / self.groupings[0].variance * widening * widening)
                .min(self.if_copies(grouping))
        };
        self.groupings[1..].iter().map(of).fold(1.0, f64::max)
    }

    /// How many independent rows of equal weight would give the mean as precisely.
    pub(crate) fn effective_rows(&self) -> Option<f64> {
        Some(self.weight() * self.rows.expected / self.sd(Stance::Calibrated).powi(2))
            .filter(|rows| rows.is_normal())
    }

    /// The total as a standard normal score under calibration, by the most cautious grouping.
    pub(crate) fn z(&self) -> f64 {
        let size = self.total().abs();
        let of = |grouping: &Grouping| {
            let (t, degrees) = (size / self.variance(grouping, Stance::Test).sqrt(), grouping.degrees());
            // All units agree in sign with a chance of 2^−degrees, however alike they are.
            let by_units =
                normal_from_student(t, degrees).min((2.0 * std::f64::consts::LN_2 * degrees).sqrt());
            // A gross fault shows even if each unit counts as one row, by Bennett's inequality.
            let ratio = self.rows.squares.ss / self.floor();
            let exponent = size * size / (self.if_copies(grouping) * self.floor())
                * ((1.0 + ratio) * ratio.ln_1p() - ratio)
                / (ratio * ratio);
            let by_model = if exponent.is_finite() { (2.0 * exponent - 2.0).max(0.0).sqrt() } else { 0.0 };
            by_units.max(by_model)
        };
        if size == 0.0 {
            return 0.0;
        }
        self.groupings.iter().map(of).fold(HIGHEST, f64::min).copysign(self.total())
    }
}

/// A count that expects so many events is about normal.
const MANY_EVENTS: f64 = 10.0;

impl Sum {
    /// As [`z`](Self::z), for counts whose rows depend on each other alike. Events that failed to occur show nothing of how
    /// they cluster, but those of the other counts do.
    pub(crate) fn scores_of_alike(all: &[&Self]) -> Vec<f64> {
        let total = |k: usize| all.iter().map(|sum| sum.groupings[k].variance).sum::<f64>();
        let count = all.first().map_or(0, |sum| sum.groupings.len());
        let inflation = (1..count).map(|k| total(k) / total(0)).fold(1.0, f64::max);
        let score = |sum: &&Self| {
            let size = sum.total().abs();
            if sum.rows.expected.powi(2) < MANY_EVENTS * sum.rows.expected_twice || size == 0.0 {
                return sum.z();
            }
            let own = |each: &Grouping| normal_from_student(size / each.variance.sqrt(), each.degrees());
            let z = sum.groupings.iter().map(own).fold(size / (inflation * sum.floor()).sqrt(), f64::min);
            z.min(HIGHEST).max(sum.z().abs()).copysign(sum.total())
        };
        all.iter().map(score).collect()
    }
}

/// No score is higher.
const HIGHEST: f64 = 40.0;
