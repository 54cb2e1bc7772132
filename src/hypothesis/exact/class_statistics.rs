//! The statistics for classes.

use std::ops::Range;

use super::battery::{Aim, Alarm, Battery, LANES, Lanes, Reading, Side, Statistic};
use super::class_totals::{BINS, ClassTotals};
use super::describe::{self, Fault};
use super::features::{self, SCALES, WIDTH};
use super::recombined::Additive;
use crate::ability::Classes;
use crate::{Generator, Result};

pub(super) struct OnClasses<'a> {
    data: Classes<'a>,
    sums: ClassTotals,
    statistics: Vec<Statistic<ClassTotals>>,
}

/// A z-score whose denominator grows with the excess, as in Bernstein's inequality, so that a rare
/// class that occurs once does not drown out the others.
fn tempered((excess, variance): (f64, f64)) -> f64 {
    excess / (variance + excess.abs() / 3.0 + 1e-9).sqrt()
}

fn of_classes(sums: &ClassTotals, totals: &[f64], _: usize) -> Vec<f64> {
    (0..totals.len() / WIDTH).map(|class| tempered(sums.of_class(totals, class))).collect()
}

fn local(totals: &[f64], scale: usize) -> impl Iterator<Item = f64> {
    totals.chunks_exact(WIDTH).map(move |totals| features::norm(totals, scale))
}

/// Over- and underconfidence are the commonest faults of many classes, and a wrong base rate of two.
fn statistics(classes: usize) -> Vec<Statistic<ClassTotals>> {
    let [log_score, hits, each, all, bins, kernel] = match classes {
        2 => [0.12, 0.02, 0.52, 0.0, 0.06, 0.08],
        3..=20 => [0.19, 0.03, 0.18, 0.2, 0.05, 0.05],
        _ => [0.21, 0.04, 0.18, 0.08, 0.06, 0.06],
    };
    let mut statistics = vec![
        Statistic::new(Aim::Bias, Side::Both, each, of_classes),
        Statistic::new(Aim::Bias, Side::High, all, |sums, totals, _| {
            vec![of_classes(sums, totals, 0).iter().map(|z| z * z).sum()]
        }),
        Statistic::new(Aim::LocalShape, Side::High, bins, |sums: &ClassTotals, totals, _| {
            vec![(0..BINS).map(|bin| tempered(sums.of_bin(totals, bin)).powi(2)).sum()]
        }),
    ];
    for side in [Side::High, Side::Low] {
        statistics.extend([
            Statistic::new(Aim::Spread, side, log_score, |sums: &ClassTotals, totals, _| {
                vec![sums.log_score(totals)]
            }),
            Statistic::new(Aim::Spread, side, hits, |sums: &ClassTotals, totals, _| {
                vec![-(0..BINS).map(|bin| sums.of_bin(totals, bin).0).sum::<f64>()]
            }),
        ]);
    }
    statistics.extend((0..SCALES.len()).map(|setting| Statistic {
        setting,
        ..Statistic::new(Aim::LocalBias, Side::High, kernel, |_, totals, scale| {
            vec![local(totals, scale).sum()]
        })
    }));
    statistics.retain(|statistic| statistic.weight > 0.0);
    statistics
}

impl<'a> OnClasses<'a> {
    pub(super) fn new(data: Classes<'a>) -> Result<Self> {
        Ok(Self { sums: ClassTotals::new(&data)?, statistics: statistics(data.count()), data })
    }
}

impl Battery for OnClasses<'_> {
    fn lanes(&self) -> usize {
        (32_000 / self.sums.count).clamp(1, LANES)
    }

    fn sketch(&self) -> Result<Vec<f64>> {
        Ok((0..self.data.len()).map(|row| self.data.outcome(row) as f64).collect())
    }

    fn additive(&self) -> Option<&dyn Additive> {
        let is_possible = |row: usize| self.data.probability(row, self.data.outcome(row)) > 0.0;
        (self.data.count() <= 32 && (0..self.data.len()).all(is_possible)).then_some(self)
    }

    fn totals(&self, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        self.of_rows(0..self.data.len(), lanes, rng)
    }

    fn read(&self, totals: &[f64]) -> Vec<Reading> {
        self.statistics.iter().map(|statistic| statistic.read(&self.sums, totals)).collect()
    }

    fn describe(&self, totals: &[f64], alarms: &[Alarm]) -> Result<Vec<Fault>> {
        let biases = of_classes(&self.sums, totals, 0).into_iter().map(f64::abs).collect();
        let regions = local(totals, 0).zip(local(totals, 1)).map(|(near, far)| near + far).collect();
        let classes = |sizes: Vec<f64>, most: usize| -> Vec<usize> {
            describe::largest(sizes, most)
                .into_iter()
                .filter_map(|slot| self.sums.watched.get(slot).copied())
                .collect()
        };
        describe::classes(&self.data, alarms, &classes(biases, 8), &classes(regions, 3))
    }
}

impl Additive for OnClasses<'_> {
    fn of_rows(&self, rows: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        let outcome = |row: usize, lane: usize| match lanes {
            Lanes::Given(batch) => batch[lane].class(row),
            _ => self.data.outcome(row),
        };
        if let Lanes::Redrawn(count) = lanes {
            return self.sums.totals(rows, count, None, rng);
        }
        let mut all = self.sums.totals(rows.clone(), lanes.count(), Some(&outcome), rng)?;
        for (lane, totals) in all.iter_mut().enumerate() {
            let impossible =
                rows.clone().filter(|&row| self.data.probability(row, outcome(row, lane)) == 0.0);
            self.sums.add_impossible(totals, impossible.count());
        }
        Ok(all)
    }
}
