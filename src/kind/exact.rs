//! The default test: many statistics, one exact p-value. The engine judges, and each kind says what to look for.

use std::fmt;

use super::table::test_of;
use super::test::{Additions, run_all};
use crate::ability::{Able, Rows};
use crate::engine::{Extras, Sample, Settings, recombined};
use crate::hypothesis::LEVEL;
use crate::hypothesis::{DRAWS, TestResult, Testable};
use crate::{CalibrationLens, Dataset, Error, Generator, Result};

type Through<'s, D> = Box<dyn Fn(&Dataset<D>, u64) -> Result<Box<dyn Rows + 's>> + Send + Sync + 's>;
type Added<'s, D> = Box<dyn Fn(&Dataset<D>) -> Result<f64> + Send + Sync + 's>;

/// The default test. It has an exact level at every sample size, takes O(n × draws), has no
/// kernel, bandwidth or bins to choose, and says what is wrong.
///
/// # Method
///
/// The predictions stay fixed and the outcomes are redrawn from them. The observed data and each
/// redraw get the same statistics:
///
/// - for classes: the log score, the slope about the mean and the top class's hit rate (each two-sided), that hit rate in
///   ten bins of confidence, the classes' frequencies, singly, together and by the likeliest class,
///   and short runs of rows along a probability;
/// - for other outcomes, from each coordinate's PIT: bias, median, spread, trends with the predicted
///   location and spread, shape, skew, tails, and the dependence between coordinates. An outcome on
///   a point mass gets each residual's mean over its interval of PIT values, so no noise is added;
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
/// a calibrated model shows any [`Finding`](crate::hypothesis::Finding) at most a share α of the time. Rows that depend on each
/// other, as in overlapping time windows, make the test reject too often unless the data say so.
///
/// Under a [`Design`](crate::Design) the statistics are sums over the rows, each against its variance
/// among the independent clusters or stretches of time. The level is then approximate, and the result has
/// [`effective_rows`](TestResult::effective_rows).
///
/// Probabilities and outcomes that were rounded to a coarse grid are allowed for, and the result's name then says so.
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
    lenses: Vec<(String, Through<'s, D>)>,
    statistics: Vec<(String, Added<'s, D>)>,
}

impl<D: Testable> Default for ExactTest<'_, D> {
    fn default() -> Self {
        let (class_names, lenses, statistics) = Default::default();
        Self { draws: DRAWS, seed: 0, level: LEVEL, class_names, lenses, statistics }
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

    /// Sets the seed of the redraws.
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
    /// `|data| estimator.estimate(data)`. Data with a design have no redraws, and are then refused.
    #[must_use]
    pub fn statistic(
        mut self,
        name: impl Into<String>,
        statistic: impl Fn(&Dataset<D>) -> Result<f64> + Send + Sync + 's,
    ) -> Self {
        self.statistics.push((name.into(), Box::new(statistic)));
        self
    }

    /// Adds the built-in statistics as seen through a lens, which together weigh 0.5. A kind of
    /// fault that shows without the lens is not listed again. Ensembles take no lens here, since
    /// their redraws change the predictions: test their [`pooled`](Dataset::pooled) form through it.
    #[must_use]
    pub fn lens<L>(mut self, name: impl Into<String>, lens: L) -> Self
    where
        L: CalibrationLens<D, Induced: Testable + 's> + 's,
    {
        let through: Through<'s, D> =
            Box::new(move |data, seed| Ok(Box::new(Able::new(data.through_seeded(&lens, seed)?))));
        self.lenses.push((name.into(), through));
        self
    }

    fn sample(&self, able: Able<D>) -> Result<Sample<'s>> {
        let values =
            self.statistics.iter().map(|(_, statistic)| statistic(&able.data)).collect::<Result<_>>()?;
        // A lens of the user's own may be randomised without keying its noise by the data.
        let seed = <dyn Rows>::keyed(&able, self.seed);
        let mut views =
            self.lenses.iter().map(|(_, lens)| lens(&able.data, seed)).collect::<Result<Vec<_>>>()?;
        views.insert(0, Box::new(able));
        Ok(Sample { views, values })
    }

    /// Runs the test.
    pub fn run(&self, data: &Dataset<D>) -> Result<TestResult> {
        let given = Able::new(data.clone());
        let Some((able, rounding)) = given.unrounded(&|row| row)? else { return self.run_on(given) };
        let result = self.run_on(able)?;
        Ok(TestResult { name: format!("{} ({rounding})", result.name), ..result })
    }

    fn run_on(&self, able: Able<D>) -> Result<TestResult> {
        let settings = Settings { draws: self.draws, seed: self.seed, level: self.level };
        if self.lenses.is_empty() && self.statistics.is_empty() {
            return test_of(&able, &self.class_names, self.seed)?.run(settings);
        }
        if !self.lenses.is_empty() && able.members(0).is_some() {
            let error = Error::unsupported("a lens cannot be added to the exact test of ensembles");
            return Err(error.with_hint("test `data.pooled().through(lens)` on its own"));
        }
        if !self.statistics.is_empty() {
            able.design()
                .refuse("an added statistic", "the built-in statistics can, also through an added lens")?;
        }
        let observed = &self.sample(able.clone())?;
        let additions = Additions {
            lenses: self.lenses.iter().map(|(name, _)| name.as_str()).collect(),
            statistics: self.statistics.iter().map(|(name, _)| name.as_str()).collect(),
            extras: Extras { observed, redraw: &|rng: &mut Generator| self.sample(able.redrawn(rng)) },
        };
        let names = |view: usize| if view == 0 { &self.class_names[..] } else { &[] };
        let tests = (0..).zip(&observed.views).map(|(view, rows)| test_of(&**rows, names(view), self.seed));
        run_all(tests.collect::<Result<_>>()?, recombined::ROWS, Some(additions), settings)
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

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rayon::prelude::*;

    use super::*;
    use crate::family::{Bernoulli, Poisson};

    /// About 20 events in 8192 rows, or counts. The truth is `factor` times the prediction.
    fn p_values(is_binary: bool, factor: f64, runs: u64, least: usize) -> Vec<f64> {
        let run = |run: u64| {
            let (mut rng, rates) =
                (Generator::stream(7, run), (0..8192).map(|row| f64::from(row % 64 + 1) / 13_000.0));
            let rows: Box<dyn Rows> = if is_binary {
                let outcomes: Vec<bool> = rates.clone().map(|rate| rng.random_bool(factor * rate)).collect();
                Box::new(Able::new(Dataset::from_results(rates.map(Bernoulli::new), outcomes)?))
            } else {
                let truth = Dataset::simulate(
                    rates.clone().map(|rate| Poisson::new(factor * rate).unwrap()),
                    &mut rng,
                )?;
                Box::new(Able::new(Dataset::from_results(
                    rates.map(Poisson::new),
                    truth.targets().iter().copied(),
                )?))
            };
            let settings = Settings { draws: 299, seed: 0, level: 1e-9 };
            run_all(vec![test_of(&*rows, &[], 0)?], least, None, settings).map(|result| result.p_value)
        };
        (0..runs).into_par_iter().map(run).collect::<Result<_>>().unwrap()
    }

    #[test]
    fn recombined_redraws_keep_the_level_with_rare_events_and_the_power() {
        let share =
            |all: &[f64], level: f64| all.iter().filter(|&&p| p <= level).count() as f64 / all.len() as f64;
        let calibrated = [true, false].map(|is_binary| p_values(is_binary, 1.0, 300, 0)).concat();
        for level in [0.05, 0.01] {
            let error = f64::sqrt(level * (1.0 - level) / calibrated.len() as f64);
            assert!((share(&calibrated, level) - level).abs() < 3.0 * error, "at {level}");
        }
        for is_binary in [true, false] {
            let [split, whole] =
                [0, usize::MAX].map(|least| share(&p_values(is_binary, 1.7, 60, least), 0.05));
            assert!(split >= whole - 0.07 && whole > 0.4, "{split} {whole}");
        }
    }
}
