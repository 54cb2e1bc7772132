//! The kernel and the synthetic models of the ICLR 2021 paper.

use calibrant::prelude::*;
use calibrant::rand::RngExt;

use super::Result;
use super::figure::{BLACK, COLOURS, Key, Panel, Scale, Sheet};

pub const SIZES: [usize; 5] = [4, 16, 64, 256, 1024];
const SD: f64 = 0.1;

/// exp(−d(p, p′))·exp(−‖y − y′‖²/2), for a metric d on predictions.
pub fn kernel<M>(metric: M) -> Result<TensorProduct<Exponential<M>, Gaussian>> {
    Ok(TensorProduct::new(Exponential::new(1.0)?.on(metric), Gaussian::new(1.0)?))
}

/// Predictions are Normal(c·1, 0.01·I) with c uniform on (0, 1). An uncalibrated model's outcomes
/// have the mean 0.1 in their first coordinate, whatever c is.
#[derive(Clone, Copy)]
pub struct Model {
    pub dimension: usize,
    pub calibrated: bool,
}

impl Model {
    pub fn name(&self) -> String {
        format!("{}calibrated,d={}", if self.calibrated { "" } else { "un" }, self.dimension)
    }

    pub fn sample(&self, rows: usize, rng: &mut Generator) -> Result<Dataset<MvNormal>> {
        let (mut predictions, mut outcomes) = (Vec::new(), Vec::new());
        for _ in 0..rows {
            let mut mean = vec![rng.random::<f64>(); self.dimension];
            predictions.push(MvNormal::isotropic(&mean, SD)?);
            if !self.calibrated {
                mean[0] = 0.1;
            }
            outcomes.push(MvNormal::isotropic(&mean, SD)?.sample(rng));
        }
        Ok(Dataset::new(predictions, outcomes)?)
    }

    /// The CME test's ten locations: means uniform in the unit cube, and outcomes around 0.
    pub fn locations(&self, rng: &mut Generator) -> Result<Dataset<MvNormal>> {
        let around_zero = MvNormal::isotropic(&vec![0.0; self.dimension], SD)?;
        let outcomes: Vec<_> = (0..10).map(|_| around_zero.sample(rng)).collect();
        let mut mean = || (0..self.dimension).map(|_| rng.random()).collect::<Vec<f64>>();
        Ok(Dataset::from_results((0..10).map(|_| MvNormal::isotropic(&mean(), SD)), outcomes)?)
    }
}

/// In the order of the paper's figures.
pub const MODELS: [Model; 4] = [
    Model { dimension: 1, calibrated: true },
    Model { dimension: 10, calibrated: true },
    Model { dimension: 1, calibrated: false },
    Model { dimension: 10, calibrated: false },
];

/// One method's results at one sample size.
pub struct Point {
    pub n: usize,
    pub seconds: f64,
    pub published: f64,
    pub published_seconds: f64,
    pub reproduced: f64,
}

/// A method's name and its series.
pub type Method = (&'static str, usize);

/// A quantity against the sample size and against time, with the published curves dashed.
pub fn panels(
    title: &str,
    quantity: &str,
    scale: Scale,
    methods: &[Method],
    curves: &[Vec<Point>],
) -> [Panel; 2] {
    let [mut by_size, mut by_time] =
        ["rows", "seconds"].map(|x_label| Panel::new(title, x_label, quantity).scales(Scale::Log, scale));
    for (&(_, series), curve) in methods.iter().zip(curves) {
        let along = |place: fn(&Point) -> (f64, f64)| curve.iter().map(place).collect::<Vec<_>>();
        by_size = by_size
            .dashed(&along(|point| (point.n as f64, point.published)), COLOURS[series])
            .series(&along(|point| (point.n as f64, point.reproduced)), series);
        by_time = by_time
            .dashed(&along(|point| (point.published_seconds, point.published)), COLOURS[series])
            .series(&along(|point| (point.seconds, point.reproduced)), series);
    }
    [by_size.x_ticks(&SIZES.map(|n| n as f64)), by_time]
}

pub fn sheet(title: &str, methods: &[Method], panels: Vec<Panel>) -> Sheet {
    Sheet::new(title, 2, (380.0, 270.0), panels).method_keys(methods).key("published", BLACK, Key::Dashed)
}
