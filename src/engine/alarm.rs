//! The probes that ring, and the classes or coordinates that they point to.

use std::collections::BTreeMap;

use super::combine::Scale;
use super::{Aim, Place, Reading};
use crate::base::parallel::sort_pairs;

/// A part of a probe that is significant.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Alarm {
    /// The probe's row in the kind's table.
    pub(crate) probe: usize,
    pub(crate) aim: Aim,
    pub(crate) place: Place,
    /// The class or coordinate, or 0 if it has none.
    pub(crate) part: usize,
    /// Whether it has none.
    pub(crate) is_pooled: bool,
    pub(crate) is_high: bool,
    pub(crate) score: f64,
    pub(crate) p_value: f64,
}

pub(crate) struct Alarms {
    /// The loudest first.
    pub(crate) all: Vec<Alarm>,
    readings: Vec<Reading>,
}

impl Alarms {
    /// `first` is the place of the first of the observed `readings` in the scale.
    pub(super) fn new(readings: Vec<Reading>, first: usize, scale: &Scale, level: f64) -> Self {
        let mut all = Vec::new();
        for (row, reading) in readings.iter().enumerate() {
            if scale.adjusted(first + row, reading.statistic()) > level {
                continue;
            }
            let probe = reading.probe;
            let alarms = reading.candidates().map(|part| Alarm {
                probe: row,
                aim: probe.aim,
                place: probe.place,
                part: part.index.unwrap_or(0),
                is_pooled: part.index.is_none(),
                is_high: probe.pooling.is_high(part.value),
                score: scale.score(first + row, probe.pooling.size(part.value)),
                p_value: scale.adjusted(first + row, probe.pooling.size(part.value)),
            });
            all.extend(alarms.filter(|alarm| alarm.p_value <= level));
        }
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        Self { all, readings }
    }

    /// The classes or coordinates in which the probes of these aims see most, the likeliest first. Where some of
    /// those probes ring, only they count.
    pub(crate) fn suspects(&self, is_wanted: impl Fn(Aim) -> bool, most: usize) -> Vec<usize> {
        let names_parts = |reading: &Reading| reading.parts.iter().any(|part| part.index.is_some());
        let wanted =
            (0..).zip(&self.readings).filter(|(_, each)| is_wanted(each.probe.aim) && names_parts(each));
        let (ringing, silent): (Vec<_>, Vec<_>) =
            wanted.partition(|(row, _)| self.all.iter().any(|alarm| alarm.probe == *row));
        let mut sizes = BTreeMap::<usize, f64>::new();
        for (_, reading) in if ringing.is_empty() { silent } else { ringing } {
            let loudest = reading.parts.iter().map(|part| part.value.abs()).fold(f64::MIN_POSITIVE, f64::max);
            for part in &reading.parts {
                if let Some(index) = part.index {
                    *sizes.entry(index).or_default() += (part.value / loudest).powi(2);
                }
            }
        }
        let (indices, sizes): (Vec<usize>, Vec<f64>) = sizes.into_iter().unzip();
        largest(sizes, most).into_iter().map(|k| indices[k]).collect()
    }
}

/// The positions of the largest few values, the largest first.
pub(crate) fn largest(values: Vec<f64>, most: usize) -> Vec<usize> {
    let mut keyed: Vec<(f64, f64)> =
        values.into_iter().enumerate().map(|(k, value)| (-value, k as f64)).collect();
    sort_pairs(&mut keyed);
    keyed.into_iter().take(most).map(|(_, k)| k as usize).collect()
}
