//! Measures what the manual promises: levels and power under designs and censoring, the coverage of
//! bounds, and the false alarms of comparisons, searches and watches. It prints the manual's tables.
//!
//! `cargo run --example promises -- --runs 1000 designs bounds`

mod worlds;

use calibrant::analysis::{Analysis, Array, Input, Options};
use calibrant::estimator::Estimate;
use calibrant::family::Univariate;
use calibrant::watch::Watch;
use calibrant::{Generator, PredictiveDistribution, Result};
use clap::Parser;
use worlds::Kind::*;
use worlds::Rows::*;
use worlds::{World, means};

#[derive(Parser)]
struct Arguments {
    /// Simulated data sets for each level; power and coverage take fewer
    #[arg(long, default_value_t = 1000)]
    runs: u64,
    /// Any of designs, partial, classical, bounds, compare, search, watch and traffic [default: all]
    tables: Vec<String>,
}

fn head(columns: &str) {
    println!(
        "\n| Predictions | Rows | n | {columns} |\n|---|---|---|{}",
        "---|".repeat(columns.split('|').count())
    );
}

fn line(world: World, numbers: &[f64]) {
    let numbers: Vec<String> =
        numbers.iter().map(|number| format!("{number:.*}", if *number > 1.5 { 0 } else { 3 })).collect();
    println!("| {:?} | {:?} | {} | {} |", world.kind, world.rows, world.n, numbers.join(" | "));
}

fn levels(worlds: impl IntoIterator<Item = World>, test: &str, runs: u64) -> Result<()> {
    head(&format!("`test {test}`: level 0.05 | Level 0.01 | Power: shift 0.4 | Power: spread 1.4"));
    for world in worlds {
        let [shifted, scattered] =
            [world.shifted(0.4), world.scattered(1.4)].map(|faulty| faulty.rejected(test, runs.div_ceil(4)));
        line(world, &[&world.rejected(test, runs)?[..], &[shifted?[0], scattered?[0]]].concat());
    }
    Ok(())
}

/// The estimate of this name, or the report's first error of that key.
fn estimate(world: World, name: &str, rng: &mut Generator) -> Result<Estimate> {
    let sample = world.sample(rng)?;
    if let Ok(answer) = sample.analysis()?.estimate(name, &sample.options)
        && let calibrant::analysis::Value::Estimate(estimate) = answer.result
    {
        return Ok(estimate);
    }
    let errors = sample.analysis()?.report(&sample.options.clone().with("draws", 19)?)?.errors;
    Ok(errors
        .into_iter()
        .find(|error| error.key.as_deref() == Some(name))
        .expect("the report has this error"))
}

fn bounds(runs: u64) -> Result<()> {
    head("Estimate | Covered: calibrated | Width | True value at spread 1.4 | Covered | Width");
    let binary = [
        "ece",
        "rms-ece",
        "smooth-ece",
        "ks",
        "kuiper",
        "ici",
        "slope",
        "intercept",
        "oe-ratio",
        "auc",
        "skill",
    ]
    .map(|name| (Binary, Independent, name));
    let clustered =
        ["ece", "smooth-ece", "ici", "slope", "oe-ratio"].map(|name| (Binary, Clusters(50), name));
    let others = [
        (Rare, Independent, "oe-ratio"),
        (Classes, Independent, "confidence-ece"),
        (Normal, Independent, "pit-error"),
        (Normal, Clusters(50), "pit-error"),
        (Normal, Series(4), "pit-error"),
        (Counts, Independent, "pit-error"),
        (Deciles, Independent, "quantile-error"),
        (Censored, Independent, "risk-error"),
        (Binary, Weighted, "ece"),
    ];
    for (kind, rows, name) in binary.into_iter().chain(clustered).chain(others) {
        let (world, mut numbers) = (World::new(kind, rows, 2000), Vec::new());
        for world in [world, world.scattered(1.4)] {
            let large = World { n: 500 * runs.max(20) as usize, rows: Independent, ..world };
            let truth = match (name, world.spread) {
                ("slope" | "oe-ratio", 1.0) => 1.0,
                (name, 1.0) if !["auc", "skill"].contains(&name) => 0.0,
                _ => estimate(large, name, &mut Generator::new(1))?.value,
            };
            numbers.extend((world.spread > 1.0).then_some(truth));
            numbers.extend(means(runs.div_ceil(3), |rng| {
                let span = estimate(world, name, rng)?.bounds;
                Ok(span.map_or([0.0; 2], |span| {
                    [(span.low..=span.high).contains(&truth).into(), span.high - span.low]
                }))
            })?);
        }
        let numbers: Vec<String> = numbers.iter().map(|number| format!("{number:.3}")).collect();
        println!("| {kind:?} | {rows:?} | 2000 | `{name}` | {} |", numbers.join(" | "));
    }
    Ok(())
}

/// The day of the alarm, from 1, if there is one. The log odds shift by 0.3 after `calm` days.
fn alarm_day(
    rng: &mut Generator,
    each: usize,
    [calm, days]: [usize; 2],
    correlation: f64,
) -> Result<Option<usize>> {
    let normal = calibrant::family::Normal::new(0.0, 1.0)?;
    let expit = |odds: f64| 1.0 / (1.0 + (-odds).exp());
    let options = Options::new();
    let mut watch = Watch::new();
    for day in 0..days {
        let shock = correlation.sqrt() * normal.sample(rng);
        let shift = if day < calm { 0.0 } else { 0.3 };
        let odds: Vec<f64> = (0..each).map(|_| 1.5 * normal.sample(rng)).collect();
        let mut event = |odds: &f64| {
            normal.cdf(shock + (1.0 - correlation).sqrt() * normal.sample(rng)) < expit(odds + shift)
        };
        let events: Vec<f64> = odds.iter().map(|odds| event(odds).into()).collect();
        let batch = Input::new("bernoulli")?.parameter("logits", Array::column(odds));
        let batch = batch.targets(Array::column(events)).times(Array::column(vec![day as f64; each]));
        if watch.update(&Analysis::new(&batch, &options)?, &options)?.result.alarm.is_some() {
            return Ok(Some(day + 1));
        }
    }
    Ok(None)
}

fn traffic(runs: u64) -> Result<()> {
    const CALM: usize = 30;
    const DAYS: usize = 90;
    println!(
        "\n| Rows a day | False alarms | With daily shocks | Days to an alarm | With daily shocks |\n|--:|--:|--:|--:|--:|"
    );
    for each in [20, 100, 500, 2000, 10_000] {
        let [calm, shaken, days, shaken_days] = means(runs.div_ceil(5), |rng| {
            let mut all = [0.0; 4];
            for (k, correlation) in [0.0, 0.01].into_iter().enumerate() {
                all[k] = alarm_day(rng, each, [DAYS; 2], correlation)?.is_some().into();
                all[2 + k] = alarm_day(rng, each, [CALM, usize::MAX], correlation)?
                    .map_or(0.0, |day| day.saturating_sub(CALM) as f64);
            }
            Ok(all)
        })?;
        println!("| {each} | {calm:.3} | {shaken:.3} | {days:.1} | {shaken_days:.1} |");
    }
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { runs, tables } = Arguments::parse();
    let is_wanted = |name: &str| tables.is_empty() || tables.iter().any(|table| table == name);
    if is_wanted("designs") {
        let clusters = [3, 5, 10, 20, 50].map(|count| World::new(Normal, Clusters(count), 20 * count));
        let binary = [5, 10, 20, 100].map(|count| World::new(Binary, Clusters(count), 20 * count));
        let others = [
            (Rare, Clusters(200), 4000),
            (Classes, Clusters(50), 1000),
            (Counts, Clusters(50), 1000),
            (Normal, Series(1), 300),
            (Normal, Series(4), 500),
            (Normal, Series(12), 600),
            (Normal, Series(12), 120),
            (Normal, Panel, 2000),
            (Binary, Weighted, 2000),
            (Rare, Weighted, 10_000),
            (Normal, Weighted, 1000),
        ];
        levels(
            clusters.into_iter().chain(binary).chain(others.map(|(kind, rows, n)| World::new(kind, rows, n))),
            "exact",
            runs,
        )?;
    }
    if is_wanted("partial") {
        let rows = [(Independent, 50), (Independent, 300), (Clusters(50), 1000)];
        let worlds = [Deciles, TiedDeciles, Censored, Risks]
            .into_iter()
            .flat_map(|kind| rows.map(|(rows, n)| World::new(kind, rows, n)));
        levels(
            worlds.chain([World::new(Risks, Independent, 20_000), World::new(Deciles, Series(4), 500)]),
            "exact",
            runs,
        )?;
    }
    for test in ["exact", "ks", "kuiper", "spiegelhalter", "hosmer-lemeshow"]
        .into_iter()
        .filter(|_| is_wanted("classical"))
    {
        levels([World::new(Binary, Independent, 500), World::new(Rare, Independent, 2000)], test, runs)?;
    }
    if is_wanted("bounds") {
        bounds(runs)?;
    }
    if is_wanted("compare") {
        head("Level 0.05 | Power: shift 0.2");
        for (rows, n) in [
            (Independent, 30),
            (Independent, 300),
            (Clusters(10), 200),
            (Clusters(50), 1000),
            (Series(4), 500),
            (Series(12), 600),
            (Panel, 2000),
        ] {
            let world = World::new(Normal, rows, n);
            line(
                world,
                &means(runs, |rng| {
                    Ok([world.compared(rng)?, world.shifted(0.2).compared(rng)?]
                        .map(|p| f64::from(p <= 0.05)))
                })?,
            );
        }
    }
    if is_wanted("search") {
        head("False subgroup | The same, with a shared shift 0.3 | Found: shift 1 in 6% | Named");
        let plain = [Binary, Rare, Classes, Normal, Counts, Deciles, Censored]
            .map(|kind| World::new(kind, Independent, 3000));
        for world in plain.into_iter().chain([World::new(Normal, Clusters(100), 3000)]) {
            let (local, runs) = (World { is_local: true, ..world.shifted(1.0) }, runs.div_ceil(5));
            line(
                world,
                &[
                    &[world.searched(runs)?[0], world.shifted(0.3).searched(runs)?[0]],
                    &local.searched(runs)?[..],
                ]
                .concat(),
            );
        }
    }
    if is_wanted("traffic") {
        traffic(runs)?;
    }
    if is_wanted("watch") {
        head("False alarms | Alarms: shift 0.4 | Mean row | Alarms: spread 1.4 | Mean row");
        let plain = [Binary, Rare, Classes, Normal, Counts, Deciles, TiedDeciles]
            .map(|kind| World::new(kind, Independent, 3000));
        for world in plain.into_iter().chain([World::new(Normal, Series(4), 3000)]) {
            let timed = |faulty: World| {
                faulty.alarmed(runs.div_ceil(10)).map(|[share, row]| [share, row / share.max(1e-9)])
            };
            line(
                world,
                &[&world.alarmed(runs)?[..1], &timed(world.shifted(0.4))?, &timed(world.scattered(1.4))?]
                    .concat(),
            );
        }
    }
    Ok(())
}
