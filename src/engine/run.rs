//! From the observed data and its null to one statistic, and the alarms.

use super::combine::Scale;
use super::recombined::Recombined;
use super::{Alarms, Battery, LANES, Lanes, Reading};
use crate::ability::Rows;
use crate::base::random::{Purpose, digest};
use crate::base::{check, parallel};
use crate::{Generator, Result};

/// The share of each statistic that the user adds: about that of the commonest fault.
const ADDED_SHARE: f64 = 0.3;
/// The factor on the shares of the probes through an added lens, which mostly repeat the others.
const LENS_SHARE: f64 = 0.5;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) draws: usize,
    pub(crate) seed: u64,
    /// The adjusted p-value up to which a probe rings.
    pub(crate) level: f64,
}

/// One data set, observed or redrawn, with all that the user added.
pub(crate) struct Sample<'s> {
    /// As it is, and then through each added lens.
    pub(crate) views: Vec<Box<dyn Rows + 's>>,
    pub(crate) values: Vec<f64>,
}

/// What the user added, which needs whole data sets.
#[derive(Clone, Copy)]
pub(crate) struct Extras<'e, 's> {
    pub(crate) observed: &'e Sample<'s>,
    pub(crate) redraw: &'e (dyn Fn(&mut Generator) -> Result<Sample<'s>> + Sync),
}

pub(crate) struct Judged {
    /// The highest score of the observed data.
    pub(crate) statistic: f64,
    /// That of each data set of the null.
    pub(crate) null: Vec<f64>,
    /// For each battery.
    pub(crate) alarms: Vec<Alarms>,
    /// The adjusted p-value of each statistic that the user added.
    pub(crate) added: Vec<f64>,
}

/// The batteries are those of one data set of `n` rows, as it is and through each added lens. From `recombined_from`
/// rows on, redraws are recombined where that is possible.
pub(crate) fn judge(
    batteries: &[&dyn Battery],
    [n, recombined_from]: [usize; 2],
    extras: Option<Extras<'_, '_>>,
    settings: Settings,
) -> Result<Judged> {
    let draws = check::draws(settings.draws)?;
    let level = check::level("the level", settings.level)?;
    // For each battery, the totals of each data set. All must see the same data sets.
    let totals = |samples: &[&Sample<'_>], otherwise: Lanes<'_>, rng: &mut Generator| {
        let of = |(view, battery): (usize, &&dyn Battery)| {
            let given: Vec<&dyn Rows> = samples.iter().map(|sample| &*sample.views[view]).collect();
            battery.totals(0..n, if given.is_empty() { otherwise } else { Lanes::Given(&given) }, rng)
        };
        batteries.iter().enumerate().map(of).collect::<Result<Vec<_>>>()
    };
    let read = |totals: &[Vec<Vec<f64>>], lane: usize| -> Vec<Vec<Reading>> {
        batteries.iter().zip(totals).map(|(battery, totals)| battery.read(&totals[lane])).collect()
    };
    let statistics = |readings: &[Vec<Reading>], sample: Option<&&Sample<'_>>| -> Vec<f64> {
        let added = sample.into_iter().flat_map(|sample| sample.values.iter().copied());
        readings.iter().flatten().map(Reading::statistic).chain(added).collect()
    };

    let sample: Vec<&Sample<'_>> = extras.iter().map(|extras| extras.observed).collect();
    let readings = read(&totals(&sample, Lanes::Observed, &mut Generator::new(settings.seed))?, 0);
    let lanes = batteries.iter().map(|battery| battery.lanes()).fold(LANES, usize::min);
    // With the seed alone, all users would share one set of redraws, and its luck would be their level.
    let key = digest(settings.seed, &batteries[0].sketch()?);
    let recombines = n >= recombined_from && extras.is_none() && batteries[0].is_additive();
    let recombined = if recombines { Recombined::new(batteries[0], n, draws, key)? } else { None };
    let redraw = extras.filter(|_| batteries[0].effective_rows().is_none()).map(|extras| extras.redraw);
    let redrawn = parallel::chunks(draws, lanes, 10.0 * n as f64, &|replicates| {
        let mut rng = Generator::keyed(key, Purpose::Exact, replicates.start as u64);
        let count = replicates.len();
        let samples = replicates.filter_map(|_| Some(redraw?(&mut rng))).collect::<Result<Vec<_>>>()?;
        let samples: Vec<&Sample<'_>> = samples.iter().collect();
        let totals = match &recombined {
            Some(blocks) => vec![(0..count).map(|_| blocks.draw(&mut rng)).collect()],
            None => totals(&samples, Lanes::Redrawn(count), &mut rng)?,
        };
        Ok((0..count).map(|lane| statistics(&read(&totals, lane), samples.get(lane))).collect::<Vec<_>>())
    })?;
    let table: Vec<Vec<f64>> =
        std::iter::once(statistics(&readings, sample.first())).chain(redrawn.into_iter().flatten()).collect();

    let mut shares = Vec::new();
    for (view, readings) in readings.iter().enumerate() {
        let factor = if view == 0 { 1.0 } else { LENS_SHARE };
        shares.extend(readings.iter().map(|reading| factor * reading.probe.share));
    }
    shares.resize(table[0].len(), ADDED_SHARE);
    let scale = Scale::new(&table, &shares)?;
    let mut first = 0;
    let of_view = |readings: Vec<Reading>| {
        let start = first;
        first += readings.len();
        Alarms::new(readings, start, &scale, level)
    };
    let alarms = readings.into_iter().map(of_view).collect();
    let added = (first..shares.len()).map(|k| scale.adjusted(k, table[0][k])).collect();
    let (statistic, null) = scale.into_maxima();
    Ok(Judged { statistic, null, alarms, added })
}
