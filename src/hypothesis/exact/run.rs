//! From the observed data and its redraws to a p-value and findings.

use super::battery::{Alarm, Battery, LANES, Lanes, Reading, Side};
use super::class_statistics::OnClasses;
use super::combine::Scale;
use super::designed::Designed;
use super::recombined::{self, Recombined};
use super::statistics::OnCoordinates;
use super::wording::{self, Names};
use super::{Finding, FindingKind};
use crate::ability::Rows;
use crate::base::random::{Purpose, digest};
use crate::base::{check, limits, parallel};
use crate::hypothesis::TestResult;
use crate::{Generator, Result};

/// Of each statistic that the user adds.
const WEIGHT: f64 = 0.3;

/// One data set, observed or redrawn, with all that the user added.
pub(super) struct Sample<'s> {
    /// As it is, and then through each added lens.
    pub(super) views: Vec<Box<dyn Rows + 's>>,
    pub(super) values: Vec<f64>,
}

/// What the user added, which needs whole data sets.
pub(super) struct Extras<'e, 's> {
    pub(super) lenses: Vec<&'e str>,
    pub(super) statistics: Vec<&'e str>,
    pub(super) observed: &'e Sample<'s>,
    pub(super) redraw: &'e (dyn Fn(&mut Generator) -> Result<Sample<'s>> + Sync),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings<'n> {
    pub(crate) draws: usize,
    pub(crate) seed: u64,
    /// The adjusted p-value up to which findings are listed.
    pub(crate) level: f64,
    pub(crate) class_names: &'n [String],
}

fn battery(rows: &dyn Rows, seed: u64) -> Result<Box<dyn Battery + '_>> {
    if !rows.design().is_plain() {
        return Ok(Box::new(Designed::new(rows, seed)?));
    }
    Ok(match rows.classes()? {
        Some(classes) => Box::new(OnClasses::new(classes)?),
        None => Box::new(OnCoordinates::new(rows, seed)?),
    })
}

/// The significant parts, the loudest first. `first` is the place of the first reading in the scale.
fn alarms(readings: &[Reading], first: usize, scale: &Scale, level: f64) -> Vec<Alarm> {
    let mut alarms = Vec::new();
    for (k, reading) in (first..).zip(readings).filter(|(k, each)| scale.adjusted(*k, each.value()) <= level)
    {
        for (part, &value) in reading.parts.iter().enumerate() {
            let (size, aim) = (reading.side.size(value), reading.aim);
            let is_high = reading.side == Side::High || reading.side == Side::Both && value > 0.0;
            let alarm =
                Alarm { aim, part, is_high, score: scale.score(k, size), p_value: scale.adjusted(k, size) };
            alarms.extend((alarm.p_value <= level).then_some(alarm));
        }
    }
    alarms.sort_by(|a, b| b.score.total_cmp(&a.score));
    alarms
}

/// The test without anything added.
pub(crate) fn on_rows(rows: &dyn Rows, settings: Settings<'_>) -> Result<TestResult> {
    run(&[rows], None, settings)
}

pub(super) fn run(
    views: &[&dyn Rows],
    extras: Option<Extras<'_, '_>>,
    settings: Settings<'_>,
) -> Result<TestResult> {
    split_from(recombined::ROWS, views, extras, settings)
}

/// From `least` rows on, redraws are recombined where that is possible.
pub(super) fn split_from(
    least: usize,
    views: &[&dyn Rows],
    extras: Option<Extras<'_, '_>>,
    settings: Settings<'_>,
) -> Result<TestResult> {
    let (n, design) = (views[0].len(), views[0].design());
    check::draws(settings.draws)?;
    check::at_most("the number of rows of the exact test", n, limits::EXACT_TEST_ROWS)
        .map_err(|error| error.with_hint("use a sample of the rows, or the block test"))?;
    let batteries = views.iter().map(|&rows| battery(rows, settings.seed)).collect::<Result<Vec<_>>>()?;
    let names = |(view, rows): (usize, &&dyn Rows)| Names {
        classes: if view == 0 { settings.class_names } else { &[] },
        is_vector: rows.dimension() > 1,
        is_ensemble: rows.is_ensemble(),
    };
    let names: Vec<Names<'_>> = views.iter().enumerate().map(names).collect();
    let result = judge(&batteries, &names, (n, n >= least, design.is_plain()), extras, settings)?;
    result.under(design, batteries[0].effective_rows())
}

/// For `n` rows that were summed.
pub(super) fn on_battery(
    battery: Box<dyn Battery + '_>,
    n: usize,
    settings: Settings<'_>,
) -> Result<TestResult> {
    let (effective_rows, names) = (
        battery.effective_rows(),
        Names { classes: settings.class_names, is_vector: false, is_ensemble: false },
    );
    Ok(TestResult { effective_rows, ..judge(&[battery], &[names], (n, false, false), None, settings)? })
}

fn judge(
    batteries: &[Box<dyn Battery + '_>],
    names: &[Names<'_>],
    (n, recombines, can_redraw): (usize, bool, bool),
    extras: Option<Extras<'_, '_>>,
    settings: Settings<'_>,
) -> Result<TestResult> {
    let (draws, level, seed) =
        (check::draws(settings.draws)?, check::level("the level", settings.level)?, settings.seed);
    // For each battery, the totals of each data set. All must see the same data sets.
    let totals = |samples: &[&Sample<'_>], otherwise: Lanes<'_>, rng: &mut Generator| {
        let of = |(view, battery): (usize, &dyn Battery)| {
            let given: Vec<&dyn Rows> = samples.iter().map(|sample| &*sample.views[view]).collect();
            battery.totals(if given.is_empty() { otherwise } else { Lanes::Given(&given) }, rng)
        };
        batteries.iter().map(|battery| &**battery).enumerate().map(of).collect::<Result<Vec<_>>>()
    };
    let read = |totals: &[Vec<Vec<f64>>], lane: usize| -> Vec<Vec<Reading>> {
        batteries.iter().zip(totals).map(|(battery, totals)| battery.read(&totals[lane])).collect()
    };
    let values = |readings: &[Vec<Reading>], sample: Option<&&Sample<'_>>| -> Vec<f64> {
        let added = sample.into_iter().flat_map(|sample| sample.values.iter().copied());
        readings.iter().flatten().map(Reading::value).chain(added).collect()
    };

    let sample: Vec<&Sample<'_>> = extras.iter().map(|extras| extras.observed).collect();
    let observed = totals(&sample, Lanes::Observed, &mut Generator::new(seed))?;
    let readings = read(&observed, 0);
    let lanes = batteries.iter().map(|battery| battery.lanes()).fold(LANES, usize::min);
    // With the seed alone, all users would share one set of redraws, and its luck would be their level.
    let key = digest(seed, &batteries[0].sketch()?);
    let additive = (recombines && extras.is_none()).then(|| batteries[0].additive()).flatten();
    let recombined = additive.map(|sums| Recombined::new(sums, n, draws, key)).transpose()?.flatten();
    let redrawn = parallel::chunks(draws, lanes, 10.0 * n as f64, &|replicates| {
        let (mut rng, count) =
            (Generator::keyed(key, Purpose::Exact, replicates.start as u64), replicates.len());
        let samples = replicates
            .filter_map(|_| Some((extras.as_ref().filter(|_| can_redraw)?.redraw)(&mut rng)))
            .collect::<Result<Vec<_>>>()?;
        let samples: Vec<&Sample<'_>> = samples.iter().collect();
        let totals = match &recombined {
            Some(blocks) => vec![(0..count).map(|_| blocks.draw(&mut rng)).collect()],
            None => totals(&samples, Lanes::Redrawn(count), &mut rng)?,
        };
        Ok((0..count).map(|lane| values(&read(&totals, lane), samples.get(lane))).collect::<Vec<_>>())
    })?;
    let table: Vec<Vec<f64>> =
        std::iter::once(values(&readings, sample.first())).chain(redrawn.into_iter().flatten()).collect();

    let mut weights = Vec::new();
    for (view, readings) in readings.iter().enumerate() {
        weights.extend(readings.iter().map(|reading| reading.weight / if view == 0 { 1.0 } else { 2.0 }));
    }
    weights.resize(table[0].len(), WEIGHT);
    let scale = Scale::new(&table, &weights)?;

    let (mut findings, mut seen, mut first) = (Vec::new(), Vec::new(), 0);
    for (view, readings) in readings.iter().enumerate() {
        let alarms = alarms(readings, first, &scale, level);
        first += readings.len();
        if alarms.is_empty() {
            continue;
        }
        let lens = extras.as_ref().and_then(|extras| extras.lenses.get(view.checked_sub(1)?));
        // A lens mostly shows the faults that were seen without it.
        let earlier = seen.len();
        for fault in batteries[view].describe(&observed[view][0], &alarms)? {
            let is_vague =
                matches!(fault.kind, FindingKind::Unclear | FindingKind::Shape | FindingKind::Region);
            if !seen[..earlier].contains(&fault.kind) && (earlier == 0 || !is_vague) {
                seen.push(fault.kind);
                findings.push(wording::finding(&fault, &names[view], lens.copied()));
            }
        }
    }
    for (k, name) in (first..).zip(extras.iter().flat_map(|extras| &extras.statistics)) {
        let p_value = scale.adjusted(k, table[0][k]);
        let finding = Finding { p_value, ..wording::added(name, table[0][k]) };
        findings.extend((p_value <= level).then_some(finding));
    }
    let (statistic, null) = scale.into_maxima();
    Ok(TestResult { findings, ..TestResult::resampled("exact test", statistic, null, 0.0, n, seed) })
}
