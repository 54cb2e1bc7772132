//! The generative models of the NeurIPS 2019 paper.

use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::Gamma;

use super::Result;

/// The size of every simulated data set in the paper.
pub const ROWS: usize = 250;

pub type Data<'a> = Dataset<Categorical<'a>>;

/// The fixed distribution β of the labels that ignore the prediction.
#[derive(Clone, Copy)]
pub enum Beta {
    First,
    Uniform,
}

impl Beta {
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Uniform => "uniform",
        }
    }
}

/// Predictions are Dirichlet(a, …, a). With probability π the label comes from β, and otherwise
/// from the prediction.
#[derive(Clone, Copy)]
pub struct Model {
    pub classes: usize,
    pub a: f64,
    pub pi: f64,
    pub beta: Beta,
}

/// The three models of the main text. Only M1 is calibrated.
pub const MODELS: [(&str, Model); 3] = [
    ("M1", Model { classes: 10, a: 0.1, pi: 0.0, beta: Beta::Uniform }),
    ("M2", Model { classes: 10, a: 0.1, pi: 0.5, beta: Beta::First }),
    ("M3", Model { classes: 10, a: 0.1, pi: 1.0, beta: Beta::Uniform }),
];

fn ln_beta(a: f64, b: f64) -> f64 {
    libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b)
}

impl Model {
    pub fn is_calibrated(&self) -> bool {
        self.pi == 0.0
    }

    pub fn sample(&self, rows: usize, rng: &mut Generator) -> Result<Data<'static>> {
        let gamma = Gamma::new(self.a, 1.0)?;
        let (mut predictions, mut labels) = (Vec::new(), Vec::new());
        for _ in 0..rows {
            let weights: Vec<f64> = (0..self.classes).map(|_| rng.sample(gamma)).collect();
            let prediction = Categorical::from_weights(&weights)?;
            labels.push(match (rng.random_bool(self.pi), self.beta) {
                (false, _) => prediction.sample(rng),
                (true, Beta::First) => 0,
                (true, Beta::Uniform) => rng.random_range(0..self.classes),
            });
            predictions.push(prediction);
        }
        Ok(Dataset::new(predictions, labels)?)
    }

    /// The ECE in total variation, π·E TV(P, β).
    pub fn true_ece(&self) -> f64 {
        let (m, a) = (self.classes as f64, self.a);
        self.pi
            * match self.beta {
                Beta::First => (m - 1.0) / m,
                Beta::Uniform => {
                    (a * ((m - 1.0) * (m - 1.0).ln() - m * m.ln()) - ln_beta(a, (m - 1.0) * a)).exp() / a
                }
            }
    }

    /// E TV(P, P′), the paper's "mean" length scale.
    pub fn mean_distance(&self) -> f64 {
        let (all, a) = (self.classes as f64 * self.a, self.a);
        2.0 / a * (ln_beta(all, all) - ln_beta(a, a) - ln_beta(all - a, all - a)).exp()
    }
}
