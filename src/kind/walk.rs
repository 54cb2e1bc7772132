//! Walks every kind under every design, in one batch and in many: a calibrated world passes, and gross faults are named.

#![cfg(test)]

use rayon::prelude::*;

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::table::KINDS;
use crate::analysis::{Analysis, Options};
use crate::base::random::digest;
use crate::finding::FindingKind;
use crate::input::Input;
use crate::input::array::Array;
use crate::report::ReportTotals;
use crate::{Generator, Report, Result};

const ROWS: usize = 1500;
const RUNS: u64 = 8;

/// What is random in one row. All are standard normal.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    /// What the model sees.
    pub(super) x: f64,
    /// What makes the outcome. Rows of one cluster share some of it.
    pub(super) noise: f64,
    /// For anything else, such as an ensemble's members.
    pub(super) others: [f64; 8],
}

/// The truth in each row is x·`slope` + `shift`, where the model says x.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    shift: f64,
    slope: f64,
}

impl Truth {
    pub(super) fn at(self, x: f64) -> f64 {
        self.slope * x + self.shift
    }
}

pub(super) struct World {
    pub(super) name: &'static str,
    pub(super) options: &'static [(&'static str, &'static str)],
    pub(super) input: fn(&[Draw], Truth) -> Result<Input<'static>>,
    /// What the first finding may be if the truth is higher than the model says, and if it varies less.
    pub(super) named: [&'static [FindingKind]; 2],
}

/// A parameter, or the outcomes, with `N` numbers in each row.
pub(super) fn array<const N: usize>(draws: &[Draw], of: impl Fn(&Draw) -> [f64; N]) -> Array<'static> {
    Array::new(draws.iter().flat_map(of).collect::<Vec<_>>(), N).unwrap()
}

const CLUSTER: usize = 5;
type Designed = fn(Input<'static>, Range<usize>) -> Input<'static>;

fn column(rows: Range<usize>, of: fn(usize) -> f64) -> Array<'static> {
    Array::column(rows.map(of).collect::<Vec<_>>())
}

/// Each with the share of the noise that neighbouring rows have in common.
const DESIGNS: [(&str, f64, Designed); 4] = [
    ("independent", 0.0, |input, _| input),
    ("weights", 0.0, |input, rows| input.sample_weights(column(rows, |row| (1 + row % 3) as f64))),
    ("clusters", 0.4, |input, rows| input.clusters(rows.map(|row| (row / CLUSTER).to_string()))),
    ("time", 0.4, |input, rows| input.times(column(rows, |row| (row / CLUSTER) as f64))),
];

fn draws(place: &str, shared: f64, run: u64) -> Vec<Draw> {
    let mut rng = Generator::stream(digest(0, &place.bytes().map(f64::from).collect::<Vec<_>>()), run);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let common: Vec<f64> = (0..ROWS / CLUSTER).map(|_| normal()).collect();
    let draw = |row: usize| Draw {
        x: normal(),
        noise: shared.sqrt() * common[row / CLUSTER] + (1.0 - shared).sqrt() * normal(),
        others: std::array::from_fn(|_| normal()),
    };
    (0..ROWS).map(draw).collect()
}

fn keys(report: &Report) -> [Vec<Option<String>>; 3] {
    [&report.errors, &report.scores, &report.measures].map(|all| {
        let mut keys: Vec<_> = all.iter().map(|estimate| estimate.key.clone()).collect();
        keys.sort();
        keys
    })
}

/// The number of calibrated data sets that were rejected, and of those that were tested.
fn walk(world: &World, (design, shared, designed): (&str, f64, Designed)) -> Result<[usize; 2]> {
    let place = format!("{} with {design}", world.name);
    let mut all = world.options.iter().chain(&[("draws", "199"), ("block-size", "16")]);
    let options = all.try_fold(Options::new(), |options, (name, value)| options.with(name, value))?;
    let input = |draws: &[Draw], truth: Truth, rows: Range<usize>| {
        (world.input)(&draws[rows.clone()], truth).map(|input| designed(input, rows))
    };
    let in_batches = |draws: &[Draw], truth: Truth| {
        let mut totals = ReportTotals::new(&options)?;
        for rows in [700..ROWS, 0..13, 13..700] {
            totals.update(&input(draws, truth, rows.clone())?, rows.start)?;
        }
        Ok(totals)
    };
    let calibrated = Truth { shift: 0.0, slope: 1.0 };

    let mut p_values = Vec::new();
    for seed in 0..RUNS {
        let draws = draws(&place, shared, seed);
        let whole = input(&draws, calibrated, 0..ROWS)?;
        let analysis = Analysis::new(&whole, &options)?;
        p_values.push(analysis.test("exact", &options)?.result.p_value);
        // What cannot be summed is refused, and never summed wrongly.
        let totals: Result<ReportTotals> = in_batches(&draws, calibrated);
        assert_eq!(totals.is_ok(), analysis.view.can_be_summed(), "{place}");
        p_values.extend(totals.ok().map(|totals| totals.test()).transpose()?.map(|test| test.p_value));
    }
    let rejected = p_values.iter().filter(|&&p| p <= 0.05).count();
    assert!(8 * rejected <= 3 * p_values.len(), "{place}: {p_values:?}");

    let faults = [Truth { shift: 0.7, ..calibrated }, Truth { slope: 0.4, ..calibrated }];
    for (truth, named) in faults.into_iter().zip(world.named) {
        let draws = draws(&place, shared, RUNS);
        let whole = input(&draws, truth, 0..ROWS)?.report(&options)?;
        let summed = in_batches(&draws, truth).ok().map(|totals| totals.report()).transpose()?;
        for report in summed.iter().chain([&whole]) {
            assert!(report.is_rejected() && named.contains(&report.findings[0].kind), "{place}: {report}");
            for finding in &report.findings {
                let holds = finding
                    .size
                    .zip(finding.interval)
                    .map(|(size, span)| span.low <= size && size <= span.high);
                assert_eq!(holds, Some(true), "{place}: {finding}");
            }
            assert_eq!(keys(report), keys(&whole), "{place}");
            // Several levels show a trend of quantiles about equally well.
            let is_level = |report: &Report| {
                let first = &report.findings[0];
                first.kind == FindingKind::Trend
                    && first.regions.iter().any(|region| region.axis == "quantile")
            };
            let are_alike = report.findings[0].measure == whole.findings[0].measure;
            assert!(are_alike || is_level(report) && is_level(&whole), "{place}");
            assert_eq!(report.next, whole.next, "{place}");
        }
    }
    Ok([rejected, p_values.len()])
}

#[test]
fn every_kind_under_every_design_in_one_batch_and_in_many() -> Result<()> {
    assert!(KINDS.iter().all(|row| !row.worlds.is_empty()));
    let worlds = KINDS.iter().flat_map(|row| row.worlds);
    let all: Vec<_> = worlds.flat_map(|world| DESIGNS.map(|design| (world, design))).collect();
    let counts: Vec<[usize; 2]> =
        all.into_par_iter().map(|(world, design)| walk(world, design)).collect::<Result<_>>()?;
    let [rejected, tested] = [0, 1].map(|k| counts.iter().map(|each| each[k]).sum::<usize>());
    assert!(rejected as f64 <= 0.08 * tested as f64, "{rejected} of {tested}");
    Ok(())
}
