//! The default test: many statistics, one exact p-value.

mod battery;
mod classes;
mod combine;
mod families;
mod features;
mod finding;
mod levels;
mod shapes;

use std::fmt;

use battery::{Battery, Lanes};
use combine::Scale;
pub use families::Testable;
pub use finding::{Finding, FindingKind};

use super::{DRAWS, TestResult};
use crate::base::random::Purpose;
use crate::base::{check, limits, parallel};
use crate::{CalibrationLens, Dataset, Error, Generator, Result};

type Extra<'s, D> = Box<dyn Fn(&Dataset<D>, u64) -> Result<Battery<'s, D>> + Send + Sync + 's>;

/// The default test. It has an exact level at every sample size, takes O(n × draws), has no
/// kernel, bandwidth or bins to choose, and says what is wrong.
///
/// # Method
///
/// The predictions stay fixed and the outcomes are redrawn from them. The observed data and each
/// redraw get the same statistics:
///
/// - for classes: the log score and the top class's hit rate (each two-sided), that hit rate in
///   ten bins of confidence, and each class's frequency;
/// - for other outcomes, from each coordinate's randomised PIT: bias, spread, their trends with the
///   predicted location and spread, shape, skew, tails, and the dependence between coordinates;
/// - for all: kernel statistics on 30 Nyström features of the predictions, at ¼, 1 and 4 times
///   their median distance.
///
/// Each statistic becomes −ln of its tail probability among all the data sets, plus the logarithm
/// of a fixed weight. A data set's largest such score is its test statistic, and p is the share of
/// data sets that score at least as high as the observed one.
///
/// # Why it is exact
///
/// If the model is calibrated and **the rows are independent**, the observed outcomes are one more
/// redraw. The features never look at outcomes, and every later step treats all data sets alike,
/// so the observed score is equally likely to have any rank: P(p ≤ α) ≤ α. Ties count against
/// rejection. Comparing each statistic with the same maxima adjusts its p-value for the others, so
/// a calibrated model shows any [`Finding`] at most a share α of the time. Rows that depend on each
/// other, as in overlapping time windows, make the test reject too often.
///
/// For an [`Ensemble`](crate::family::Ensemble) the null hypothesis is that the outcome is
/// exchangeable with the members. Redraws let another member play the outcome, and the features
/// come from members and outcome together.
///
/// ```
/// use calibrant::{hypothesis::FindingKind, prelude::*};
///
/// let truth = (0..250).map(|i| Normal::new(f64::from(i), 1.0).unwrap());
/// let outcomes = Dataset::simulate(truth, &mut Generator::new(1))?.targets().to_vec();
/// let data = Dataset::from_results((0..250).map(|i| Normal::new(f64::from(i), 0.7)), outcomes)?;
/// let result = ExactTest::new().run(&data)?;
/// assert_eq!(result.p_value, 0.001);
/// assert_eq!(result.findings[0].kind, FindingKind::TooNarrow);
/// # Ok::<(), calibrant::Error>(())
/// ```
pub struct ExactTest<'s, D: Testable> {
    draws: usize,
    seed: u64,
    level: f64,
    class_names: Vec<String>,
    extras: Vec<Extra<'s, D>>,
}

impl<D: Testable> Default for ExactTest<'_, D> {
    fn default() -> Self {
        Self { draws: DRAWS, seed: 0, level: 0.05, class_names: Vec::new(), extras: Vec::new() }
    }
}

impl<'s, D: Testable + 's> ExactTest<'s, D> {
    /// With 999 draws and seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of redraws, at least 1. The smallest p-value is 1/(draws + 1).
    #[must_use]
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the seed of the redraws, the features and the randomised PIT.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the adjusted p-value up to which findings are listed; 0.05 by default.
    #[must_use]
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Names the classes in findings, in place of their positions.
    #[must_use]
    pub fn class_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { class_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a statistic of your own, larger for worse calibration. It is computed for every redraw
    /// and weighs 0.3 against about 1 for all the built-in ones. For an estimator, pass
    /// `|data| estimator.estimate(data)`.
    #[must_use]
    pub fn statistic(
        mut self,
        name: impl Into<String>,
        statistic: impl Fn(&Dataset<D>) -> Result<f64> + Send + Sync + 's,
    ) -> Self {
        let (name, statistic) = (name.into(), std::sync::Arc::new(statistic));
        self.extras.push(Box::new(move |_, _| Ok(Battery::custom(name.clone(), statistic.clone()))));
        self
    }

    /// Adds the built-in statistics as seen through a lens, which together weigh 0.5. Ensembles
    /// take no lens here, since their redraws change the predictions.
    #[must_use]
    pub fn lens<L>(mut self, name: impl Into<String>, lens: L) -> Self
    where
        L: CalibrationLens<D, Induced: Testable + 's> + 's,
    {
        let (name, lens) = (name.into(), std::sync::Arc::new(lens));
        self.extras.push(Box::new(move |data, seed| {
            if D::EXCHANGES {
                let error = Error::unsupported("a lens cannot be added to the exact test of ensembles");
                return Err(error.with_hint("test `data.through(lens)` on its own"));
            }
            let inner = L::Induced::battery(&data.through_seeded(&*lens, seed)?, seed)?;
            Ok(inner.behind(name.clone(), lens.clone()))
        }));
        self
    }

    /// Runs the test.
    pub fn run(&self, data: &Dataset<D>) -> Result<TestResult> {
        let (draws, seed, n) = (check::draws(self.draws)?, self.seed, data.len());
        check::level("the level", self.level)?;
        check::at_most("the number of rows of the exact test", n, limits::EXACT_TEST_ROWS)
            .map_err(|error| error.with_hint("use a sample of the rows, or the block test"))?;
        let mut batteries = vec![D::battery(data, seed)?];
        for extra in &self.extras {
            batteries.push(extra(data, seed)?);
        }
        let totals = |lanes: Lanes<'_, D>, rng: &mut Generator| -> Result<Vec<Vec<Vec<f64>>>> {
            batteries.iter().map(|battery| (battery.totals)(lanes, rng)).collect()
        };
        let statistics: Vec<_> = batteries
            .iter()
            .enumerate()
            .flat_map(|(k, battery)| battery.statistics.iter().map(move |s| (k, s)))
            .collect();
        let values = |totals: &[Vec<Vec<f64>>], lane: usize| -> Vec<f64> {
            statistics.iter().map(|(battery, statistic)| (statistic.value)(&totals[*battery][lane])).collect()
        };

        let observed = totals(
            Lanes::Given(std::slice::from_ref(data)),
            &mut Generator::keyed(seed, Purpose::Jitter, 0),
        )?;
        let lanes = batteries.iter().map(|battery| battery.lanes).fold(battery::LANES, usize::min);
        let redrawn = parallel::chunks(draws, lanes, 10.0 * n as f64, &|replicates| {
            let mut rng = Generator::keyed(seed, Purpose::Exact, replicates.start as u64);
            // Extra statistics need whole data sets, and all statistics must see the same ones.
            let totals = if self.extras.is_empty() {
                totals(Lanes::Redrawn(replicates.len()), &mut rng)?
            } else {
                let batch: Vec<Dataset<D>> = replicates.clone().map(|_| D::redraw(data, &mut rng)).collect();
                totals(Lanes::Given(&batch), &mut rng)?
            };
            Ok((0..replicates.len()).map(|lane| values(&totals, lane)).collect::<Vec<_>>())
        })?;
        let table: Vec<Vec<f64>> =
            std::iter::once(values(&observed, 0)).chain(redrawn.into_iter().flatten()).collect();

        let weights: Vec<f64> = statistics.iter().map(|(_, statistic)| statistic.weight).collect();
        let scale = Scale::new(&table, &weights)?;
        let mut findings = Vec::new();
        for (k, (battery, statistic)) in statistics.iter().enumerate() {
            if scale.adjusted(k, table[0][k]) <= self.level {
                let explained = (statistic.explain)(&observed[*battery][0], &self.class_names);
                findings.extend(explained.into_iter().map(|(value, finding)| {
                    let value = value.unwrap_or(table[0][k]);
                    (scale.score(k, value), Finding { p_value: scale.adjusted(k, value), ..finding })
                }));
            }
        }
        let (statistic, null) = scale.into_maxima();
        let result = TestResult::resampled("exact test", statistic, null, 0.0, n, seed);
        Ok(TestResult { findings: finding::strongest(findings, self.level), ..result })
    }
}

impl<D: Testable> fmt::Debug for ExactTest<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExactTest")
            .field("draws", &self.draws)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
