//! The estimators and tests of the NeurIPS 2019 paper, with p-values by its conventions.

use calibrant::hypothesis::{BoundTest, TestResult};
use calibrant::kernel::median_distance;
use calibrant::prelude::*;

use super::dirichlet::Data;
use super::figure::{BLACK, BLUE, GREY, Key, Panel, RED, SKY, Sheet};
use super::sample::{Histogram, mean};
use super::{LEVEL, Result, bootstrap};

/// The resamples of each test in the paper.
pub const DRAWS: usize = 1000;

/// The published standard deviations are recovered from histograms, to about this share.
pub const SD_PRECISION: f64 = 0.05;

pub type TvKernel = TensorProduct<Exponential<TotalVariation>, White>;

/// exp(−TV(p, p′)/ℓ) times the identity matrix.
pub fn kernel(length_scale: f64) -> Result<TvKernel> {
    Ok(TensorProduct::new(Exponential::new(length_scale)?.on(TotalVariation), White))
}

pub fn median_kernel(data: &Data) -> Result<TvKernel> {
    kernel(median_distance(&TotalVariation, data.predictions())?)
}

/// V, U and U₂: the biased, unbiased and linear estimators.
pub fn estimators(kernel: &TvKernel) -> [Skce<&TvKernel>; 3] {
    [Skce::new(kernel).biased(), Skce::new(kernel), Skce::new(kernel).block_size(2)]
}

pub fn skce_estimates(kernel: &TvKernel, data: &Data) -> Result<[f64; 3]> {
    let [v, u, u2] = estimators(kernel).map(|estimator| estimator.estimate(data));
    Ok([v?, u?, u2?])
}

/// The papers report hits/draws, which can be 0. Calibrant reports (1 + hits)/(1 + draws).
pub fn share_of_hits(result: &TestResult) -> f64 {
    assert!(!result.null.is_empty(), "the {} kept no draws", result.name);
    let draws = result.null.len() as f64;
    ((result.p_value * (draws + 1.0)).round() - 1.0) / draws
}

/// The paper's code squares a negative estimate t in exp(−⌊n/2⌋·t²/(2H²)), with H = 2, and so
/// counts it as evidence against calibration. Calibrant gives p = 1.
fn squaring_negatives(result: &TestResult) -> f64 {
    let t = result.statistic;
    if t < 0.0 { (-((result.n / 2) as f64) * t * t / 8.0).exp() } else { result.p_value }
}

/// The paper's code divides the variance of the N blocks by N. Calibrant divides by N − 1.
fn dividing_by_n(result: &TestResult) -> Result<f64> {
    let blocks = (result.n / 2) as f64;
    Ok(Normal::new(0.0, 1.0)?.cdf(-result.statistic * (blocks / (blocks - 1.0)).sqrt()))
}

/// The keys of the kernel tests among the published values, and their names. D is a
/// distribution-free bound, and A an asymptotic test.
pub const KERNEL_TESTS: [(&str, &str); 5] =
    [("D_V", "D(V)"), ("D_U", "D(U)"), ("D_U2", "D(U₂)"), ("A_U", "A(U)"), ("A_U2", "A(U₂)")];

/// The results of [`KERNEL_TESTS`].
pub struct KernelTests(pub [TestResult; 5]);

impl KernelTests {
    pub fn run(kernel: &TvKernel, data: &Data, draws: usize, seed: u64) -> Result<Self> {
        let [v, u, u2] = estimators(kernel).map(|estimator| BoundTest::new(estimator).run(data));
        let bootstrap = bootstrap::run(kernel, data, draws, seed)?;
        Ok(Self([v?, u?, u2?, bootstrap, BlockTest::new(kernel, 2).run(data)?]))
    }

    pub fn as_published(&self) -> Result<[f64; 5]> {
        let [v, u, u2, bootstrap, block] = &self.0;
        Ok([
            v.p_value,
            squaring_negatives(u),
            squaring_negatives(u2),
            share_of_hits(bootstrap),
            dividing_by_n(block)?,
        ])
    }
}

/// The share of wrong decisions at level α: of type I if the model is calibrated, else of type II.
pub fn test_error(p_values: &[f64], alpha: f64, calibrated: bool) -> f64 {
    p_values.iter().filter(|&&p| (p <= alpha) == calibrated).count() as f64 / p_values.len() as f64
}

/// The test error at α = 0, 0.01, …, 1.
pub fn error_curve(p_values: &[f64], calibrated: bool) -> Vec<(f64, f64)> {
    (0..=100)
        .map(|k| f64::from(k) / 100.0)
        .map(|alpha| (alpha, test_error(p_values, alpha, calibrated)))
        .collect()
}

pub fn error_panel(title: &str, p_values: &[f64], calibrated: bool, published: &[(f64, f64)]) -> Panel {
    let panel = Panel::new(title, "level α", if calibrated { "type I error" } else { "type II error" });
    let panel = panel.x_limits(-0.03, 1.03).y_limits(-0.06, 1.06).x_ticks(&[LEVEL, 0.5, 1.0]);
    let panel = if calibrated { panel.line(&[(0.0, 0.0), (1.0, 1.0)], GREY) } else { panel };
    panel
        .vertical(LEVEL, RED, true)
        .line(&error_curve(p_values, calibrated), BLUE)
        .points(published, BLACK, 0)
}

pub fn error_sheet(title: &str, panels: Vec<Panel>) -> Sheet {
    Sheet::new(title, 3, (265.0, 175.0), panels)
        .key("reproduced", BLUE, Key::Line)
        .key("published", BLACK, Key::Marker(0))
        .key("error = α", GREY, Key::Line)
        .level_key()
}

/// `published` draws the paper's marks.
pub fn histogram_panel(
    title: &str,
    histogram: &Histogram,
    estimates: &[f64],
    truth: f64,
    published: impl FnOnce(Panel) -> Panel,
) -> Panel {
    let panel = Panel::new(title, "estimate", "share").histogram(histogram, SKY);
    published(panel.vertical(mean(estimates), BLUE, false)).far_vertical(truth, RED)
}

pub fn histogram_sheet(title: &str, columns: usize, panels: Vec<Panel>) -> Sheet {
    Sheet::new(title, columns, (310.0, 190.0), panels)
        .key("reproduced", SKY, Key::Fill)
        .key("its mean", BLUE, Key::Line)
        .key("true value", RED, Key::Dashed)
}
