//! The errors of one ensemble of numbers.

use crate::base::random::digest;

/// A smaller part of a sum is what rounding leaves of it.
const ROUNDING: f64 = 1e-12;

pub(super) struct Members {
    all: Vec<f64>,
    mean: f64,
    /// About the mean.
    squares: f64,
}

/// A row in which one member is set beside the outcome, and the others place it.
pub(super) struct LeftOut {
    /// The others' mean and standard deviation.
    pub(super) axes: [f64; 2],
    /// Outcome − member, with a variance; and outcome − the others' mean, with the square of the same for the member.
    pub(super) errors: [[f64; 2]; 2],
}

impl Members {
    pub(super) fn new(all: Vec<f64>) -> Self {
        // Equal members have exactly their own value for a mean.
        let excess: f64 = all.iter().map(|x| x - all[0]).sum();
        let mean = all[0] + excess / all.len() as f64;
        let squares = all.iter().map(|x| (x - mean) * (x - mean)).sum();
        Self { all, mean, squares }
    }

    fn count(&self) -> f64 {
        self.all.len() as f64
    }

    pub(super) fn vary(&self) -> bool {
        self.squares > 0.0
    }

    /// The mean, and the variance of one more draw about it.
    pub(super) fn moments(&self) -> [f64; 2] {
        let m = self.count();
        [self.mean, self.squares / (m - 1.0).max(1.0) * (1.0 + 1.0 / m)]
    }

    /// Outcome − mean, and its predicted variance. One member says nothing of the spread, so it is taken to fit.
    pub(super) fn error(&self, y: f64) -> [f64; 2] {
        let [mean, variance] = self.moments();
        [y - mean, if self.all.len() > 1 { variance } else { (y - mean).powi(2) }]
    }

    /// The mean and the standard deviation with the outcome as one more member.
    pub(super) fn pooled(&self, y: f64) -> [f64; 2] {
        let m = self.count();
        let mean = self.mean + (y - self.mean) / (m + 1.0);
        [mean, ((self.squares + (y - self.mean) * (y - mean)) / m).sqrt()]
    }

    /// With each member in turn, if there are three or more.
    pub(super) fn each_left_out(&self, y: f64) -> impl Iterator<Item = LeftOut> {
        self.all.iter().filter(|_| self.all.len() > 2).map(move |&x| self.without(x, y))
    }

    /// With the one that a row's position picks.
    pub(super) fn left_out(&self, y: f64, position: usize) -> Option<LeftOut> {
        let pick = digest(position as u64, &[0.0]) % self.all.len() as u64;
        (self.all.len() > 2).then(|| self.without(self.all[pick as usize], y))
    }

    fn without(&self, x: f64, y: f64) -> LeftOut {
        let m = self.count();
        let others = self.mean - (x - self.mean) / (m - 1.0);
        let others = if others.abs() > ROUNDING * self.mean.abs() { others } else { 0.0 };
        let left = self.squares - (x - self.mean) * (x - others);
        let sd = if left > ROUNDING * self.squares { (left / (m - 2.0)).sqrt() } else { 0.0 };
        LeftOut {
            axes: [others, sd],
            errors: [[y - x, self.moments()[1]], [y - others, (x - others).powi(2)]],
        }
    }
}
