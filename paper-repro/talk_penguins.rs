//! The example of Widmann's 2022 talk: is a classifier of penguins calibrated? The talk's model
//! stands beside a naive Bayes model. The replicates here are the resamples of the two tests.

mod common;
#[path = "penguins/models.rs"]
mod models;

use calibrant::binning::Closed;
use calibrant::diagram::Reliability;
use calibrant::prelude::*;
use clap::Parser;
use common::compare::Comparison;
use common::figure::{COLOURS, Panel, SKY, Scale, Sheet};
use common::neurips::share_of_hits;
use common::published::{self, count, number};
use common::reliability;
use common::run::Run;
use common::sample::{Histogram, extremes};
use common::table::Table;
use common::{Result, bootstrap};
use models::{Model, Penguin, SPECIES};

const SPLITS: [&str; 2] = ["training", "validation"];
/// Keys among the published values.
const ESTIMATES: [&str; 6] =
    ["ece", "confidence_ece", "skce_unbiased", "skce_biased", "skce_blocks", "bootstrap_statistic"];
const TESTS: [&str; 2] = ["bootstrap", "consistency"];

/// The values of `ESTIMATES`, and the p-values of `TESTS` with these numbers of draws.
fn analyse(
    model: &Model,
    splits: &[Vec<Penguin>; 2],
    draws: [usize; 2],
    seed: u64,
) -> Result<([f64; 6], [f64; 2])> {
    let (data, everyone) = (model.predict(&splits[1])?, model.predict(&splits.concat())?);
    let (ece, kernel) = (Ece::new(UniformBins::new(5)), TensorProduct::new(Gaussian::new(1.0)?, White));
    let bootstrap = bootstrap::run(&kernel, &data, draws[0], seed)?;
    let consistency =
        ConsistencyTest::new(ece).resample_predictions().draws(draws[1]).seed(seed).run(&data)?;
    let estimates = [
        ece.estimate(&data)?,
        // The talk takes the total variation of two scalars, which is half that of the two
        // distributions, and uses the training rows too.
        ece.estimate(&everyone.through(Confidence)?)? / 2.0,
        Skce::new(&kernel).estimate(&data)?,
        Skce::new(&kernel).biased().estimate(&data)?,
        Skce::new(&kernel).block_size(5).estimate(&data)?,
        bootstrap.statistic,
    ];
    Ok((estimates, [&bootstrap, &consistency].map(share_of_hits)))
}

fn draw_penguins(run: &Run, splits: &[Vec<Penguin>; 2]) -> Result<()> {
    let panel = |(title, penguins): (&str, &Vec<Penguin>)| {
        let panel = Panel::new(title, "bill length (mm)", "flipper length (mm)");
        (0..SPECIES.len()).fold(panel.x_limits(30.0, 62.0).y_limits(168.0, 235.0), |panel, species| {
            let members = penguins.iter().filter(|penguin| penguin.species == species);
            let points: Vec<_> = members.map(|penguin| (penguin.features[0], penguin.features[2])).collect();
            panel.points(&points, COLOURS[species], species)
        })
    };
    let panels = [("all", &splits.concat()), (SPLITS[0], &splits[0]), (SPLITS[1], &splits[1])].map(panel);
    run.figure(
        "penguins",
        Sheet::new("Palmer penguins", 3, (320.0, 280.0), panels.into()).series_keys(&SPECIES),
    )
}

fn draw_model(run: &Run, file: &str, name: &str, model: &Model, splits: &[Vec<Penguin>; 2]) -> Result<()> {
    let (mut histograms, mut table) =
        (Vec::new(), Table::new(&["split", SPECIES[0], SPECIES[1], SPECIES[2], "species"]));
    for (split, penguins) in SPLITS.iter().zip(splits) {
        let data = model.predict(penguins)?;
        for (p, &y) in data.iter() {
            table.row(&[split, &p.probability(0), &p.probability(1), &p.probability(2), &SPECIES[y]]);
        }
        let confidences: Vec<f64> =
            data.through(Confidence)?.predictions().iter().map(Bernoulli::p).collect();
        histograms.push(Histogram::new(&confidences, 0.305, 0.05));
    }
    let tallest = histograms.iter().map(|histogram| extremes(&histogram.shares).1).fold(0.0, f64::max);
    let panel = |(split, histogram): (&&str, &Histogram)| {
        let panel = Panel::new(split, "confidence", "share").x_limits(0.3, 1.02);
        panel.y_limits(0.0, 1.05 * tallest).histogram(histogram, SKY)
    };
    let panels = SPLITS.iter().zip(&histograms).map(panel).collect();
    run.table(&format!("predictions-{file}"), &table)?;
    run.figure(
        &format!("confidence-{file}"),
        Sheet::new(&format!("Confidence of {name}"), 2, (380.0, 250.0), panels),
    )?;

    let confidence = model.predict(&splits[1])?.through(Confidence)?;
    let by_mass = Reliability::new(&confidence, EqualMass::new(15).closed(Closed::Left))?;
    let by_width = Reliability::new(&confidence, UniformBins::new(10))?;
    let diagrams = [
        ("15 bins of equal mass", Scale::Stretched, &by_mass),
        ("bins of equal width 0.1", Scale::Linear, &by_width),
    ];
    let title = format!("Reliability of {name} on the validation penguins");
    run.figure(&format!("reliability-{file}"), reliability::of_confidence(&title, 0.3, &diagrams))?;
    run.table(&format!("reliability-{file}"), &Table::of_reliability(&by_mass))?;
    run.table(&format!("reliability-equal-width-{file}"), &Table::of_reliability(&by_width))
}

fn experiment(run: Run) -> Result<()> {
    let (talk, splits) = (published::talk()?, models::split()?);
    let (logistic, bayes) = (Model::of_the_talk()?, Model::naive_bayes(&splits[0])?);
    draw_penguins(&run, &splits)?;
    draw_model(&run, "talk", "the talk's model", &logistic, &splits)?;
    draw_model(&run, "naive-bayes", "naive Bayes", &bayes, &splits)?;

    let their_draws = [count(&talk[TESTS[0]]["draws"])?, count(&talk[TESTS[1]]["draws"])?];
    let draws = their_draws.map(|theirs| run.replicates(theirs, theirs));
    let (estimates, p_values) = analyse(&logistic, &splits, draws, run.seed)?;
    let (bayes_estimates, bayes_p_values) = analyse(&bayes, &splits, draws, run.seed)?;

    // The recovered coefficients are good to about 14 digits, and sums cancel some of them.
    let mut comparison = Comparison::new(11);
    let mut table = Table::new(&["quantity", "talk_model", "naive_bayes"]);
    for (k, key) in ESTIMATES.into_iter().enumerate() {
        comparison.exact(key, number(&talk[key])?, estimates[k]);
        table.row(&[&key, &estimates[k], &bayes_estimates[k]]);
    }
    for (k, key) in TESTS.into_iter().enumerate() {
        let quantity = format!("{key}_p");
        comparison.rate(&quantity, number(&talk[key]["p"])?, their_draws[k], p_values[k], draws[k]);
        table.row(&[&quantity, &p_values[k], &bayes_p_values[k]]);
    }
    run.table("models", &table)?;
    println!("{}", table.csv()?);
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
