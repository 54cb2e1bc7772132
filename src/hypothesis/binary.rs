//! The classical tests of binary predictions. All hold their level only as the events grow many.

use super::DRAWS;
use super::TestResult;
use crate::Generator;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::random::{Purpose, digest};
use crate::binning::{Binned, Binning};
use crate::design::{Stance, Sum};
use crate::estimator::{Cumulative, residual_sum};
use crate::family::Bernoulli;
use crate::numeric::special::{chi_squared_survival, normal_cdf};
use crate::{Dataset, Error, Estimator, Result};
use rand::RngExt;
use rand_distr::Binomial;

/// Tests a [`Cumulative`] error, over its standard deviation, against Brownian motion (Arrieta-Ibarra et
/// al. 2022). Ties make it cautious. It takes sample weights, but not clusters or time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CumulativeTest(Cumulative);

/// Spiegelhalter's (1986) two-sided test of z = Σ (y − p)(1 − 2p) / √Σ (1 − 2p)² p(1 − p). It looks for
/// over- and underconfidence alone, and takes any design.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpiegelhalterTest;

/// Hosmer and Lemeshow's (1980) χ² test of Σ (O − E)² / (E(1 − p̄)) over bins. It has one degree of
/// freedom for each bin, since the model was not fitted to these rows. It takes no design.
///
/// Where a bin expects less than one row of a class, the χ² law fails, and the p-value comes from redrawn counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HosmerLemeshowTest<B> {
    binning: B,
    draws: usize,
    seed: u64,
}

/// A statistic that differs from another by a smaller share ties with it.
const ROUNDING: f64 = 1e-10;

fn variance(data: &Dataset<Bernoulli>, feature: fn(f64) -> f64) -> impl Iterator<Item = f64> {
    data.predictions().iter().map(move |p| feature(p.p()).powi(2) * p.p() * (1.0 - p.p()))
}

/// A total over its standard deviation. Where calibration allows no noise, any total is beyond it.
fn standardised(total: f64, sd: f64) -> f64 {
    if total == 0.0 { 0.0 } else { total / sd }
}

impl TestResult {
    /// With what there is to say about the normal approximation to `sum`.
    fn approximating(self, sum: &Sum, data: &Dataset<Bernoulli>) -> Result<Self> {
        let events: f64 = variance(data, |_| 1.0).sum();
        let cause = "the predictions expect fewer than 10 surprises";
        let result = self.doubted((events < 10.0).then(|| cause.into()));
        if data.design().is_plain() {
            return Ok(result);
        }
        let caution = data.design().units(data.len())?.caution().or(result.caution.clone());
        Ok(Self { caution, effective_rows: sum.effective_rows(), ..result })
    }
}

impl CumulativeTest {
    /// For this error.
    pub fn new(error: Cumulative) -> Self {
        Self(error)
    }

    /// Runs the test.
    pub fn run(&self, data: &Dataset<Bernoulli>) -> Result<TestResult> {
        let name = format!("{} test", self.0.called());
        if data.design().is_dependent() {
            data.design().refuse_test(&format!("the {name}"))?;
        }
        let (estimate, sum) = (self.0.summary(data)?, residual_sum(data, |_| 1.0)?);
        let sd = match data.weights() {
            Some(_) => sum.error(Stance::Test),
            None => variance(data, |_| 1.0).sum::<f64>().sqrt(),
        };
        let statistic = standardised(estimate.value * data.len() as f64, sd);
        let result = TestResult::new(name, statistic, self.0.tail(statistic), data.len());
        TestResult { estimate: Some(estimate), ..result }.approximating(&sum, data)
    }
}

impl SpiegelhalterTest {
    /// The test.
    pub fn new() -> Self {
        Self
    }

    /// Runs the test.
    pub fn run(&self, data: &Dataset<Bernoulli>) -> Result<TestResult> {
        let feature = |p: f64| 1.0 - 2.0 * p;
        if data.predictions().iter().all(|p| p.p() == 0.5) {
            return Err(Error::degenerate("Spiegelhalter's test sees nothing when every prediction is 0.5"));
        }
        let sum = residual_sum(data, feature)?;
        let z = match data.design().is_plain() {
            true => standardised(sum.total(), variance(data, feature).sum::<f64>().sqrt()),
            false => sum.z(),
        };
        TestResult::new("Spiegelhalter's test", z, 2.0 * normal_cdf(-z.abs()), data.len())
            .approximating(&sum, data)
    }
}

impl<B: Binning> HosmerLemeshowTest<B> {
    /// With these bins. Ten of [equal mass](crate::binning::EqualMass) are usual.
    pub fn new(binning: B) -> Self {
        Self { binning, draws: DRAWS, seed: 0 }
    }

    /// Sets the number of redraws, where they are needed; 999 by default.
    #[must_use]
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets their seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs the test.
    pub fn run(&self, data: &Dataset<Bernoulli>) -> Result<TestResult> {
        data.design().refuse_test("the Hosmer–Lemeshow test")?;
        if self.binning.uses_outcomes() {
            let error =
                Error::unsupported("the Hosmer–Lemeshow test needs bins that do not follow the outcomes");
            return Err(error.with_hint(format!("use {}", flag("binning").set("equal-mass"))));
        }
        // Each bin's rows, their mean prediction, and their events.
        let bins = Binned::of(&self.binning, data)?.map(&data.classes(), |bin| {
            let rows = bin.count as f64;
            [rows, bin.prediction[0].clamp(0.0, 1.0), rows * bin.frequency[0]]
        });
        let term =
            |[rows, p, events]: [f64; 3]| standardised((events - rows * p).powi(2), rows * p * (1.0 - p));
        let statistic: f64 = bins.iter().copied().map(term).sum();
        let name = format!("Hosmer–Lemeshow test ({})", self.binning.name());
        if !statistic.is_finite() {
            return Ok(TestResult::new(name, statistic, 0.0, data.len()));
        }
        if !bins.iter().map(|[rows, p, _]| rows * p.min(1.0 - p)).any(|rarer| rarer > 0.0 && rarer < 1.0) {
            return Ok(TestResult::new(
                name,
                statistic,
                chi_squared_survival(bins.len(), statistic),
                data.len(),
            ));
        }
        let mut rng = Generator::keyed(digest(self.seed, &[statistic]), Purpose::Consistency, 0);
        let mut redrawn = |&[rows, p, _]: &[f64; 3]| {
            term([rows, p, Binomial::new(rows as u64, p).map_or(0, |law| rng.sample(law)) as f64])
        };
        let null = (0..check::draws(self.draws)?).map(|_| bins.iter().map(&mut redrawn).sum()).collect();
        Ok(TestResult::resampled(name, statistic, null, ROUNDING * statistic, data.len(), self.seed))
    }
}
