//! The papers' bootstrap test, whatever the data.
//!
//! Where few rows carry the statistic, Calibrant's test takes its p-value from redrawn outcomes.
//! The papers always bootstrap, so for such data sets their null distribution is drawn here.

use calibrant::hypothesis::TestResult;
use calibrant::nalgebra::{DMatrix, DVector};
use calibrant::pair::PairKernel;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use super::Result;

pub struct Bootstrap {
    seed: u64,
    /// The result of Calibrant's test with one draw, if it did not bootstrap.
    redrawn: Option<TestResult>,
}

impl Bootstrap {
    /// Finds out which way Calibrant takes, which does not depend on the number of draws.
    pub fn new<D: PredictiveDistribution>(
        kernel: impl PairKernel<D>,
        data: &Dataset<D>,
        seed: u64,
    ) -> Result<Self> {
        let result = BootstrapTest::new(kernel).draws(1).seed(seed).run(data)?;
        Ok(Self { seed, redrawn: result.null.is_empty().then_some(result) })
    }

    /// With the kernel and the data of [`Bootstrap::new`].
    pub fn run<D: PredictiveDistribution>(
        &self,
        kernel: impl PairKernel<D>,
        data: &Dataset<D>,
        draws: usize,
    ) -> Result<TestResult> {
        let Some(mut result) = self.redrawn.clone() else {
            return Ok(BootstrapTest::new(kernel).draws(draws).seed(self.seed).run(data)?);
        };
        let n = data.len();
        let mut terms = DMatrix::zeros(n, n);
        kernel.terms(data)?.fill(0..n, 0..n, terms.as_mut_slice());
        result.null = null(&terms, draws, &mut Generator::new(self.seed));
        let hits = result.null.iter().filter(|&&value| value >= result.statistic).count();
        result.p_value = (1 + hits) as f64 / (1 + draws) as f64;
        Ok(result)
    }
}

pub fn run<D: PredictiveDistribution>(
    kernel: impl PairKernel<D>,
    data: &Dataset<D>,
    draws: usize,
    seed: u64,
) -> Result<TestResult> {
    Bootstrap::new(&kernel, data, seed)?.run(&kernel, data, draws)
}

/// Draws of the statistic n/(n − 1)·U − V: the mean term between two resampled rows, less twice the
/// mean term between a resampled row and an original one.
fn null(terms: &DMatrix<f64>, draws: usize, rng: &mut Generator) -> Vec<f64> {
    let n = terms.nrows();
    let (diagonal, margins) = (terms.diagonal(), terms.column_mean());
    let draw = |_| {
        let mut counts = DVector::<f64>::zeros(n);
        (0..n).for_each(|_| counts[rng.random_range(0..n)] += 1.0);
        let within = (counts.dot(&(terms * &counts)) - counts.dot(&diagonal)) / (n * (n - 1)) as f64;
        within - 2.0 * counts.dot(&margins) / n as f64
    };
    (0..draws).map(draw).collect()
}
