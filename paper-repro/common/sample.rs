//! Summaries of the replicates of a simulation.

pub fn column<R: AsRef<[f64]>>(rows: &[R], index: usize) -> Vec<f64> {
    rows.iter().map(|row| row.as_ref()[index]).collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn squared_deviations(values: &[f64]) -> Vec<f64> {
    let (centre, n) = (mean(values), values.len() as f64);
    // Scaled so that their mean is the sample variance.
    values.iter().map(|value| (value - centre).powi(2) * n / (n - 1.0)).collect()
}

pub fn sd(values: &[f64]) -> f64 {
    mean(&squared_deviations(values)).sqrt()
}

pub fn skewness(values: &[f64]) -> f64 {
    let (centre, scale) = (mean(values), sd(values).max(f64::MIN_POSITIVE));
    values.iter().map(|value| ((value - centre) / scale).powi(3)).sum::<f64>() / values.len() as f64
}

pub fn extremes(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)))
}

/// Shares of a sample in right-closed bins of one width.
pub struct Histogram {
    pub start: f64,
    pub width: f64,
    pub shares: Vec<f64>,
}

impl Histogram {
    /// With edges at `origin` plus multiples of `width`.
    pub fn new(values: &[f64], origin: f64, width: f64) -> Self {
        let bin = |value: f64| ((value - origin) / width).ceil() - 1.0;
        let (low, high) = extremes(values);
        let mut shares = vec![0.0; (bin(high) - bin(low)) as usize + 1];
        values
            .iter()
            .for_each(|&value| shares[(bin(value) - bin(low)) as usize] += 1.0 / values.len() as f64);
        Self { start: origin + bin(low) * width, width, shares }
    }

    /// With Sturges' number of bins.
    pub fn automatic(values: &[f64]) -> Self {
        let (low, high) = extremes(values);
        let width = (high - low) / ((values.len() as f64).log2() + 1.0);
        Self::new(values, 0.0, if width > 0.0 { width } else { 1.0 })
    }

    /// The corners of the bars, from the axis back to the axis.
    pub fn outline(&self) -> Vec<(f64, f64)> {
        let edge = |index: usize| self.start + index as f64 * self.width;
        let tops =
            self.shares.iter().enumerate().flat_map(|(k, &share)| [(edge(k), share), (edge(k + 1), share)]);
        [(edge(0), 0.0)].into_iter().chain(tops).chain([(edge(self.shares.len()), 0.0)]).collect()
    }
}
