//! Sums, moments and quantiles of plain numbers.

use serde::{Deserialize, Serialize};

/// A sum that carries its rounding error along (Neumaier), so 10⁸ terms lose no digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Total(f64, f64);

impl From<f64> for Total {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Total {
    #[inline]
    pub(crate) fn add(&mut self, value: f64) {
        let sum = self.0 + value;
        self.1 += if self.0.abs() >= value.abs() { (self.0 - sum) + value } else { (value - sum) + self.0 };
        self.0 = sum;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.add(other.0);
        self.1 += other.1;
    }

    pub(crate) fn value(self) -> f64 {
        self.0 + self.1
    }
}

/// Count, mean and variance of finite numbers, mergeable by the formula of Chan, Golub and LeVeque.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    count: usize,
    sum: Total,
    #[serde(with = "crate::base::number::extended")]
    squared_deviations: f64,
}

impl Moments {
    pub(crate) fn of(values: &[f64]) -> Self {
        let mut moments = Self { count: values.len(), ..Self::default() };
        values.iter().for_each(|&value| moments.sum.add(value));
        let mean = moments.mean();
        moments.squared_deviations = values.iter().map(|value| (value - mean).powi(2)).sum();
        moments
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        let (a, b) = (self.count as f64, other.count as f64);
        let between = (self.mean() - other.mean()).powi(2) * a * b / (a + b).max(1.0);
        self.squared_deviations += other.squared_deviations + between;
        self.count = self.count.saturating_add(other.count);
        self.sum.merge(other.sum);
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn mean(&self) -> f64 {
        self.sum.value() / self.count.max(1) as f64
    }

    /// With divisor n − 1; 0 for a single number.
    pub(crate) fn variance(&self) -> f64 {
        self.squared_deviations.max(0.0) / self.count.saturating_sub(1).max(1) as f64
    }

    pub(crate) fn standard_error(&self) -> Option<f64> {
        Some((self.variance() / self.count as f64).sqrt()).filter(|error| self.count > 1 && error.is_finite())
    }
}

pub(crate) fn sorted(values: Vec<f64>) -> Vec<f64> {
    // Whole numbers of the same order compare faster. This map leads there, and back.
    let flipped = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let mut keys: Vec<i64> = values.into_iter().map(|value| flipped(value.to_bits() as i64)).collect();
    crate::base::parallel::sort_in_pieces(&mut keys, i64::cmp, &|piece| piece.sort_unstable());
    keys.into_iter().map(|key| f64::from_bits(flipped(key) as u64)).collect()
}

/// The smallest of the sorted values that has a share `level` of them at or below it.
pub(crate) fn quantile(sorted: &[f64], level: f64) -> f64 {
    // The margin keeps 0.3 × 10 from rounding up to the fourth value.
    let rank = (level * sorted.len() as f64 * (1.0 - 1e-14)).ceil() as usize;
    sorted[rank.clamp(1, sorted.len()) - 1]
}

/// The position of the largest value; the first of equals.
pub(crate) fn arg_max(values: impl IntoIterator<Item = f64>) -> usize {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().fold((0, f64::NEG_INFINITY), better).0
}
