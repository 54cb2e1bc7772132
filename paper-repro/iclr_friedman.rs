//! ICLR 2021, Figures 3 and 12: ten networks and their ensemble on the Friedman 1 problem. Single
//! networks pass the calibration test early in training, and fail it once they overfit.
//!
//! The paper shows one random data set. The figures here show one of ours. The comparison trains
//! ten networks on each of many more, and asks whether the published curves are a plausible draw.

mod common;
#[path = "friedman/network.rs"]
mod network;
#[path = "friedman/training.rs"]
mod training;

use calibrant::Generator;
use clap::Parser;
use common::Result;
use common::compare::Comparison;
use common::figure::{BLACK, BLUE, Key, ORANGE, Panel, SKY, Scale, Sheet};
use common::published::{self, numbers};
use common::run::{Run, progress_bar};
use common::sample::{column, extremes, mean, sd};
use common::table::Table;
use serde_json::Value;
use training::{Measure, Measures, Split, Training};

/// The published ensemble code omits 9 of the 100 pairs of components. While the members are
/// alike, that scales its SKCE by this factor.
const PUBLISHED_WEIGHT: f64 = 0.91;

/// Later, the published ensemble's V is not a multiple of the right one.
const MEMBERS_ALIKE_UNTIL: usize = 500;

/// The standard deviation of each quantity's logarithm between data sets, and their number: a copy
/// of the `spreads.csv` that `--replicates 60 --seed 1` writes.
const SPREADS: &str = include_str!("friedman/spreads.csv");

struct Snapshot {
    iteration: usize,
    split: Split,
    networks: Vec<Measures>,
    ensemble: Measures,
}

/// The paper measures after every step. That adds little to see, and most of the time.
fn follow(run: &Run) -> Result<Vec<Snapshot>> {
    let (early, middle, late) = if run.full { (5, 25, 50) } else { (10, 50, 250) };
    let iterations =
        (0..100).step_by(early).chain((100..1500).step_by(middle)).chain((1500..=5000).step_by(late));
    let (mut training, mut snapshots) = (Training::new(&mut run.generator("shown", 0)), Vec::new());
    let bar = progress_bar("training", 5000)?;
    for iteration in iterations {
        training.advance_to(iteration);
        for split in Split::ALL {
            let (networks, ensemble) = (training.measure_networks(split)?, training.measure_ensemble(split)?);
            snapshots.push(Snapshot { iteration, split, networks, ensemble });
        }
        bar.set_position(iteration as u64);
    }
    bar.finish_and_clear();
    Ok(snapshots)
}

/// The published values of one curve, by iteration.
fn published_curve(paper: &Value, split: Split, of: &str, measure: Measure) -> Result<Vec<(f64, f64)>> {
    Ok(numbers(&paper["iteration"])?
        .into_iter()
        .zip(numbers(&paper[split.key()][of][measure.key()])?)
        .collect())
}

fn panel(snapshots: &[&Snapshot], split: Split, measure: Measure, paper: &Value, last: f64) -> Result<Panel> {
    let (label, scale, factor) = match measure {
        Measure::Mse => ("mean squared error", Scale::Log, 1.0),
        Measure::Nll => ("negative log-likelihood", Scale::Asinh, 1.0),
        Measure::Pinball => ("pinball loss", Scale::Log, 1.0),
        Measure::V => ("biased SKCE", Scale::Log, 1.0),
        Measure::U => ("1000 × unbiased SKCE", Scale::Asinh, 1000.0),
        Measure::P => ("p-value", Scale::Linear, 1.0),
    };
    let (mut range, mut average, mut ensemble) = (Vec::new(), Vec::new(), Vec::new());
    for snapshot in snapshots.iter().filter(|snapshot| snapshot.split == split) {
        let (x, values) = (snapshot.iteration as f64, column(&snapshot.networks, measure as usize));
        let (low, high) = extremes(&values);
        range.push((x, factor * low, factor * high));
        average.push((x, factor * mean(&values)));
        ensemble.push((x, factor * snapshot.ensemble[measure as usize]));
    }
    let theirs = published_curve(paper, split, "mean", measure)?;
    let theirs: Vec<_> =
        theirs.into_iter().filter(|&(x, _)| x <= last).map(|(x, y)| (x, factor * y)).collect();
    let title = if split == Split::Train { "training data" } else { "test data" };
    let panel = Panel::new(title, "iteration", label)
        .scales(Scale::Linear, scale)
        .x_limits(-0.02 * last, 1.02 * last);
    let panel = if measure == Measure::P { panel.y_limits(-0.03, 1.0).level() } else { panel };
    Ok(panel.band(&range, SKY, 0.4).line(&average, BLUE).line(&ensemble, ORANGE).points(&theirs, BLACK, 0))
}

fn draw(run: &Run, snapshots: &[Snapshot], paper: &Value) -> Result<()> {
    let main_text = [Measure::Mse, Measure::Nll, Measure::V, Measure::P];
    for (file, measures, iterations) in
        [("figure-3", &main_text[..], 10..=1500), ("figure-12", &Measure::ALL[..], 0..=5000)]
    {
        let shown: Vec<_> =
            snapshots.iter().filter(|snapshot| iterations.contains(&snapshot.iteration)).collect();
        let mut panels = Vec::new();
        for &measure in measures {
            for split in Split::ALL {
                panels.push(panel(&shown, split, measure, paper, *iterations.end() as f64)?);
            }
        }
        let sheet =
            Sheet::new("Ten networks on one data set of the Friedman 1 problem", 2, (390.0, 235.0), panels)
                .key("mean of the networks", BLUE, Key::Line)
                .key("their range", SKY, Key::Fill)
                .key("their ensemble", ORANGE, Key::Line)
                .key("published mean (other data)", BLACK, Key::Marker(0))
                .level_key();
        run.figure(file, sheet)?;
    }
    let mut table = Table::new(&["iteration", "split", "model", "MSE", "NLL", "pinball", "V", "U", "p"]);
    for Snapshot { iteration, split, networks, ensemble } in snapshots {
        let named = networks.iter().enumerate().map(|(k, measures)| (format!("network {k}"), measures));
        for (model, [mse, nll, pinball, v, u, p]) in named.chain([("ensemble".to_owned(), ensemble)]) {
            table.row(&[iteration, &split.key(), &model, mse, nll, pinball, v, u, p]);
        }
    }
    run.table("curves", &table)
}

/// The figures' mean curves beside the published ones, at the iterations that both have.
fn pictured(snapshots: &[Snapshot], paper: &Value) -> Result<Table> {
    let mut table = Table::of_pictured();
    for Snapshot { iteration, split, networks, .. } in snapshots {
        for measure in Measure::ALL {
            let curve = published_curve(paper, *split, "mean", measure)?;
            if let Some(&(_, theirs)) = curve.iter().find(|point| point.0 == *iteration as f64) {
                let quantity = format!("pictured {} {} at iteration {iteration}", split.key(), measure.key());
                table.beside(&quantity, theirs, mean(&column(networks, measure as usize)));
            }
        }
    }
    Ok(table)
}

/// A positive quantity that varies little between data sets.
struct Stable {
    name: String,
    published: f64,
    reproduced: f64,
}

/// Trains on a fresh data set. The p-values, U and the late NLL vary too much to be compared.
fn stable_quantities(paper: &Value, rng: &mut Generator) -> Result<Vec<Stable>> {
    let (mut training, mut quantities) = (Training::new(rng), Vec::new());
    for iteration in [10, 100, 300, 1000, 1500] {
        training.advance_to(iteration);
        let published = |split, of, measure| -> Result<f64> {
            let curve = published_curve(paper, split, of, measure)?;
            Ok(curve
                .iter()
                .find(|point| point.0 == iteration as f64)
                .ok_or("a published iteration is missing")?
                .1)
        };
        let mut add = |name: String, published, reproduced| {
            quantities.push(Stable {
                name: format!("{name} at iteration {iteration}"),
                published,
                reproduced,
            });
        };
        let is_early = iteration <= MEMBERS_ALIKE_UNTIL;
        for split in Split::ALL {
            let networks = training.measure_networks(split)?;
            let average = |measure: Measure| mean(&column(&networks, measure as usize));
            for measure in [Measure::Mse, Measure::Pinball, Measure::V]
                .into_iter()
                .chain(is_early.then_some(Measure::Nll))
            {
                add(
                    format!("{} {}", split.key(), measure.key()),
                    published(split, "mean", measure)?,
                    average(measure),
                );
            }
            if split == Split::Test {
                // The ratio cancels most of what the data set contributes.
                let ensemble = training.measure_ensemble(split)?;
                for measure in
                    [Measure::Mse, Measure::Pinball].into_iter().chain(is_early.then_some(Measure::V))
                {
                    let (weight, note) = if measure == Measure::V {
                        (PUBLISHED_WEIGHT, " (91% of its weight)")
                    } else {
                        (1.0, "")
                    };
                    let theirs = published(split, "ensemble", measure)? / published(split, "mean", measure)?;
                    let name = format!("test {} of the ensemble{note} over the mean", measure.key());
                    add(name, theirs, weight * ensemble[measure as usize] / average(measure));
                }
            }
        }
    }
    Ok(quantities)
}

fn recorded_spread(quantity: &str) -> Result<(f64, usize)> {
    let line =
        SPREADS.lines().find_map(|line| line.strip_prefix(quantity)?.strip_prefix(',')?.split_once(','));
    let (spread, data_sets) = line.ok_or_else(|| format!("no spread is recorded for {quantity}"))?;
    Ok((spread.parse()?, data_sets.parse()?))
}

fn experiment(run: Run) -> Result<()> {
    let paper = &published::iclr()?["friedman"];
    let snapshots = follow(&run)?;
    draw(&run, &snapshots, paper)?;
    run.table("pictured", &pictured(&snapshots, paper)?)?;

    let data_sets = run.simulate("data sets", run.replicates(16, 40), |rng| stable_quantities(paper, rng))?;
    // A ratio of two values rounded to three digits is good to two.
    let mut comparison = Comparison::new(2);
    let mut table = Table::new(&["quantity", "data_set", "value"]);
    let mut spreads = Table::new(&["quantity", "sd_of_logarithm", "data_sets"]);
    for (k, Stable { name, published, .. }) in data_sets[0].iter().enumerate() {
        let sample: Vec<f64> = data_sets.iter().map(|quantities| quantities[k].reproduced).collect();
        sample.iter().enumerate().for_each(|(data_set, value)| table.row(&[name, &data_set, value]));
        let logs: Vec<f64> = sample.iter().map(|value| value.ln()).collect();
        spreads.row(&[name, &format!("{:.3e}", sd(&logs)), &sample.len()]);
        let (spread, measured) = recorded_spread(name)?;
        let quantity = format!("{name} (published for one data set)");
        comparison.one_positive_draw(&quantity, *published, spread, measured, &sample);
    }
    run.table("spreads", &spreads)?;
    run.table("data-sets", &table)?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
