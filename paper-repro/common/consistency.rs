//! The NeurIPS 2019 paper's test C: consistency resampling that resamples the predictions too.

use calibrant::binning::Binning;
use calibrant::hypothesis::TestResult;
use calibrant::prelude::*;

use super::Result;
use super::dirichlet::Data;
use super::run::{Run, at_least};

/// Reproduces published figures; see paper-repro/README.md.
#[derive(clap::Parser)]
pub struct Options {
    #[command(flatten)]
    pub run: Run,
    /// Replicates of the slow consistency tests [default: a tenth of the others; all with --full]
    #[arg(long, value_name = "N", value_parser = at_least(1))]
    consistency_replicates: Option<usize>,
}

impl Options {
    pub fn consistency_replicates(&self, others: usize) -> usize {
        self.consistency_replicates.unwrap_or(if self.run.full { others } else { others.div_ceil(10) })
    }
}

fn test<D: PredictiveDistribution>(
    estimator: impl Estimator<D>,
    data: &Dataset<D>,
    draws: usize,
    seed: u64,
) -> Result<TestResult> {
    Ok(ConsistencyTest::new(estimator).resample_predictions().draws(draws).seed(seed).run(data)?)
}

/// With any bins, which are found anew in each resample.
pub fn rebinned(binning: impl Binning, data: &Data, draws: usize, seed: u64) -> Result<TestResult> {
    // Borrowed rows are resampled without being copied.
    let rows = data.predictions().iter().map(|prediction| Categorical::new(prediction.probabilities()));
    test(Ece::new(binning), &Dataset::from_results(rows, data.targets().iter().copied())?, draws, seed)
}

/// The result of [`rebinned`] with 10 uniform bins, several times sooner. A row's uniform bin does
/// not depend on the other rows, so it is found once and travels with the row.
pub fn uniform(data: &Data, draws: usize, seed: u64) -> Result<TestResult> {
    let binning = UniformBins::new(10);
    let points: Vec<&[f64]> = data.predictions().iter().map(Classifier::probabilities).collect();
    let bins = binning.assign(&points, data.targets())?;
    let estimator =
        PrebinnedEce { bins: bins.iter().max().map_or(0, |last| last + 1), classes: points[0].len() };
    let rows = data.predictions().iter().zip(bins).map(|(prediction, bin)| Prebinned { prediction, bin });
    let result = test(estimator, &Dataset::new(rows, data.targets().iter().copied())?, draws, seed)?;

    // The first resamples depend on the seed alone, so the short cut is checked on every run.
    let slow = rebinned(binning, data, 1, seed)?;
    let agree = |a: f64, b: f64| (a - b).abs() < 1e-12;
    if !agree(result.statistic, slow.statistic)
        || !result.null.iter().any(|&value| agree(value, slow.null[0]))
    {
        return Err("the ECE of rows binned in advance differs from Calibrant's".into());
    }
    Ok(result)
}

#[derive(Clone)]
struct Prebinned<'a> {
    prediction: &'a Categorical<'a>,
    bin: usize,
}

impl PredictiveDistribution for Prebinned<'_> {
    type Target = usize;

    fn sample(&self, rng: &mut Generator) -> usize {
        self.prediction.sample(rng)
    }
}

/// Σ_b (n_b/n)·TV(p̄_b, ȳ_b) = Σ_b ‖Σ_{i ∈ b} (pᵢ − e_yᵢ)‖₁/(2n).
struct PrebinnedEce {
    bins: usize,
    classes: usize,
}

impl<'a> Estimator<Prebinned<'a>> for PrebinnedEce {
    fn estimate(&self, data: &Dataset<Prebinned<'a>>) -> calibrant::Result<f64> {
        let mut residuals = vec![0.0; self.bins * self.classes];
        for (row, &label) in data.iter() {
            let sums = &mut residuals[row.bin * self.classes..][..self.classes];
            sums.iter_mut().zip(row.prediction.probabilities()).for_each(|(sum, p)| *sum += p);
            sums[label] -= 1.0;
        }
        Ok(residuals.iter().map(|sum| sum.abs()).sum::<f64>() / (2 * data.len()) as f64)
    }
}
