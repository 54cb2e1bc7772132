//! One data set of the Friedman 1 problem, and ten networks followed through their training on it.

use std::f64::consts::PI;

use calibrant::family::Density;
use calibrant::kernel::MixtureWasserstein;
use calibrant::pair::PairKernel;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::{Exp1, StandardNormal};
use calibrant::score::Pinball;
use rayon::prelude::*;

use crate::common::neurips::share_of_hits;
use crate::common::sample::mean;
use crate::common::{Result, bootstrap, gaussian};
use crate::network::{Matrix, Network};

const NETWORKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    Train,
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Mse,
    Nll,
    Pinball,
    V,
    U,
    P,
}

impl Split {
    pub const ALL: [Self; 2] = [Self::Train, Self::Test];

    /// Its key among the published values.
    pub fn key(self) -> &'static str {
        ["train", "test"][self as usize]
    }
}

impl Measure {
    pub const ALL: [Self; 6] = [Self::Mse, Self::Nll, Self::Pinball, Self::V, Self::U, Self::P];

    /// Its key among the published values.
    pub fn key(self) -> &'static str {
        ["MSE", "NLL", "pinball", "V", "U", "p"][self as usize]
    }
}

/// The values of [`Measure::ALL`].
pub type Measures = [f64; 6];

struct Rows {
    inputs: Matrix,
    targets: Vec<f64>,
}

impl Rows {
    fn sample(rows: usize, rng: &mut Generator) -> Self {
        let inputs = Matrix::from_fn(rows, 10, |_, _| rng.random());
        let target = |row: usize| {
            let x = |k: usize| f64::from(inputs[(row, k)]);
            let signal =
                10.0 * (PI * x(0) * x(1)).sin() + 20.0 * (x(2) - 0.5).powi(2) + 10.0 * x(3) + 5.0 * x(4);
            signal + rng.sample::<f64, _>(StandardNormal)
        };
        Self { targets: (0..rows).map(target).collect(), inputs }
    }

    fn squared_error(&self, means: &[f64]) -> f64 {
        mean(&means.iter().zip(&self.targets).map(|(mean, y)| (mean - y).powi(2)).collect::<Vec<_>>())
    }

    fn measure<D>(
        &self,
        predictions: Vec<D>,
        means: &[f64],
        kernel: impl PairKernel<D>,
        seed: u64,
    ) -> Result<Measures>
    where
        D: Univariate + Density,
    {
        let data = Dataset::new(predictions, self.targets.iter().copied())?;
        let test = bootstrap::run(kernel, &data, 1000, seed)?;
        // The test's statistic is n/(n − 1)·U − V, which spares two more passes over the pairs.
        let (n, u) = (data.len() as f64, test.estimate.as_ref().ok_or("the test gave no estimate")?.value);
        Ok([
            self.squared_error(means),
            MeanScore::new(LogLoss).estimate(&data)?,
            MeanScore::new(Pinball::default()).estimate(&data)?,
            n / (n - 1.0) * u - test.statistic,
            u,
            share_of_hits(&test),
        ])
    }
}

pub struct Training {
    splits: [Rows; 2],
    networks: Vec<Network>,
    /// The standard deviation that each network predicts.
    sds: Vec<f64>,
    seed: u64,
}

impl Training {
    pub fn new(rng: &mut Generator) -> Self {
        Self {
            splits: [100, 50].map(|rows| Rows::sample(rows, rng)),
            networks: (0..NETWORKS).map(|_| Network::new(rng)).collect(),
            sds: (0..NETWORKS).map(|_| rng.sample(Exp1)).collect(),
            seed: rng.random(),
        }
    }

    /// After the first step, each network's predicted variance is its training error.
    pub fn advance_to(&mut self, iteration: usize) {
        let training = &self.splits[Split::Train as usize];
        if iteration > 0 {
            self.networks.par_iter_mut().zip(&mut self.sds).for_each(|(network, sd)| {
                network.train_until(iteration, &training.inputs, &training.targets);
                *sd = training.squared_error(&network.predict(&training.inputs)).sqrt();
            });
        }
    }

    /// For each network, its prediction of each row.
    fn predictions(&self, rows: &Rows) -> Result<Vec<Vec<Normal>>> {
        let predict = |(network, &sd): (&Network, &f64)| {
            network.predict(&rows.inputs).into_iter().map(|mean| Ok(Normal::new(mean, sd)?)).collect()
        };
        self.networks.iter().zip(&self.sds).map(predict).collect()
    }

    pub fn measure_networks(&self, split: Split) -> Result<Vec<Measures>> {
        let rows = &self.splits[split as usize];
        let measure = |(k, predictions): (usize, Vec<Normal>)| {
            let means: Vec<f64> = predictions.iter().map(Normal::mean).collect();
            rows.measure(
                predictions,
                &means,
                gaussian::kernel(Wasserstein)?,
                self.seed.wrapping_add(k as u64),
            )
        };
        self.predictions(rows)?.into_par_iter().enumerate().map(measure).collect()
    }

    pub fn measure_ensemble(&self, split: Split) -> Result<Measures> {
        let rows = &self.splits[split as usize];
        let members = self.predictions(rows)?;
        let (mut mixtures, mut means) = (Vec::new(), Vec::new());
        for row in 0..rows.targets.len() {
            let components: Vec<Normal> = members.iter().map(|predictions| predictions[row]).collect();
            means.push(mean(&components.iter().map(Normal::mean).collect::<Vec<_>>()));
            mixtures.push(Mixture::equal(components)?);
        }
        rows.measure(mixtures, &means, gaussian::kernel(MixtureWasserstein::new(Wasserstein))?, self.seed)
    }
}
