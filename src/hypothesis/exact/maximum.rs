//! The test for any list of statistics that can be redrawn.

use super::combine::Scale;
use super::run::Settings;
use crate::base::random::{Purpose, digest};
use crate::base::{check, parallel};
use crate::hypothesis::TestResult;
use crate::{Design, Generator, Result};

pub(super) struct Maximum {
    pub(super) result: TestResult,
    /// The statistics that are significant, with their adjusted p-values, the loudest first.
    pub(super) alarms: Vec<(usize, f64)>,
}

/// High values speak against calibration, and `weights` are the statistics' shares of the level.
pub(super) fn by_maximum(
    observed: Vec<f64>,
    weights: &[f64],
    redraw: &(dyn Fn(&mut Generator) -> Vec<f64> + Sync),
    n: usize,
    settings: Settings<'_>,
) -> Result<Maximum> {
    let (draws, level) = (check::draws(settings.draws)?, check::level("the level", settings.level)?);
    let key =
        digest(settings.seed, &observed.iter().map(|value| (30.0 * value + 0.4).floor()).collect::<Vec<_>>());
    let redrawn = parallel::chunks(draws, 64, 300.0 * weights.len() as f64, &|replicates| {
        let mut rng = Generator::keyed(key, Purpose::Exact, replicates.start as u64);
        Ok(replicates.map(|_| redraw(&mut rng)).collect::<Vec<_>>())
    })?;
    let table: Vec<Vec<f64>> = std::iter::once(observed).chain(redrawn.into_iter().flatten()).collect();
    let scale = Scale::new(&table, weights)?;
    let adjusted = table[0].iter().enumerate().map(|(k, &value)| (k, scale.adjusted(k, value)));
    let mut alarms: Vec<(usize, f64)> = adjusted.filter(|alarm| alarm.1 <= level).collect();
    let score = |k: usize| scale.score(k, table[0][k]);
    alarms.sort_by(|a, b| score(b.0).total_cmp(&score(a.0)));
    let (statistic, null) = scale.into_maxima();
    Ok(Maximum {
        result: TestResult::resampled("exact test", statistic, null, 0.0, n, settings.seed),
        alarms,
    })
}

impl TestResult {
    /// Says what a design does to the test, if there is one.
    pub(super) fn under(self, design: &Design, effective_rows: Option<f64>) -> Result<Self> {
        if design.is_plain() {
            return Ok(self);
        }
        let (name, caution) =
            (format!("approximate test ({})", design.in_words()), design.units(self.n)?.caution());
        Ok(Self { name, effective_rows, caution: caution.or(self.caution.clone()), ..self })
    }
}
