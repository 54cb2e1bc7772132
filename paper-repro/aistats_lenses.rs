//! The kinds of diagram of Vaicenavicius et al. (AISTATS 2019): reliability through lenses, with
//! equal and with data-dependent bins, and on the simplex. Also the talk's slide on consistency bars,
//! after Bröcker and Smith (2007).
//!
//! These are analogues. We have neither those papers' data nor their values, so they show simulated
//! models, and nothing is compared.

mod common;

use calibrant::diagram::{Reliability, Simplex};
use calibrant::lens::{Groups, TopK};
use calibrant::plot::Plot;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use clap::Parser;
use common::Result;
use common::dirichlet::{Data, MODELS, Model};
use common::figure::{Panel, Scale, Sheet};
use common::reliability::{self, Form};
use common::run::Run;
use common::sample::{column, mean};
use common::table::Table;

/// The size of a CIFAR-10 test set.
const ROWS: usize = 10_000;
const LENSES: [&str; 4] = ["confidence", "top 2", "three groups", "all ten classes"];

fn reliability(run: &Run, name: &str, caption: &str, data: &Data) -> Result<()> {
    let confidence = data.through(Confidence)?;
    let equal = Reliability::new(&confidence, UniformBins::new(10))?;
    let adaptive = Reliability::new(&confidence, MedianVariance::new(ROWS / 20))?;
    let diagrams = [
        ("bins of equal width", Scale::Linear, &equal),
        ("data-dependent bins", Scale::Stretched, &adaptive),
    ];
    let title = format!("Analogue: confidence of {caption}");
    run.figure(&format!("confidence-{name}"), reliability::of_confidence(&title, 0.0, &diagrams))?;
    run.table(&format!("confidence-equal-{name}"), &Table::of_reliability(&equal))?;
    run.table(&format!("confidence-data-dependent-{name}"), &Table::of_reliability(&adaptive))
}

/// One forecaster, judged on few rows and on many. Only the bars tell which curve is evidence.
fn consistency_bars(run: &Run) -> Result<()> {
    let (form, mut without, mut with) = (Form::Frequency, Vec::new(), Vec::new());
    for rows in [100, 2000] {
        let mut rng = run.generator("consistency bars", rows);
        let forecasts: Vec<f64> = (0..rows).map(|_| rng.random()).collect();
        // The event is likelier than forecast, by 0.1 in the middle.
        let outcomes = forecasts.iter().map(|p| rng.random_bool(p + 0.4 * p * (1.0 - p)));
        let data = Dataset::from_results(forecasts.iter().map(|&p| Bernoulli::new(p)), outcomes)?;
        let diagram = Reliability::new(&data, UniformBins::new(5))?;
        let axes =
            |bars: &str| form.axes(&format!("{rows} rows, {bars} bars"), "forecast", Scale::Linear, 0.0);
        without.push(form.curve(axes("without"), &diagram));
        with.push(form.curve(form.bars(axes("with"), &diagram), &diagram));
        run.table(&format!("consistency-bars-{rows}"), &Table::of_reliability(&diagram))?;
    }
    without.append(&mut with);
    let sheet =
        Sheet::new("Analogue: one forecaster whose probabilities are too low", 2, (330.0, 310.0), without);
    run.figure("consistency-bars", reliability::keys(sheet))
}

fn simplex(run: &Run, file: &str, title: &str, data: &Data, classes: [&str; 3]) -> Result<()> {
    let mut diagram = Simplex::new(data, 5)?;
    diagram.classes = classes.map(String::from);
    run.write(&format!("{file}.svg"), Plot::simplex(&diagram).title(format!("Analogue: {title}")).svg())?;
    let mut table = Table::new(&["bin", "rows", "class", "predicted", "observed"]);
    for (index, bin) in diagram.bins.iter().enumerate() {
        (0..3).for_each(|k| {
            table.row(&[&index, &bin.count, &classes[k], &bin.mean_prediction[k], &bin.frequency[k]])
        });
    }
    run.table(file, &table)
}

/// The mean ECE through each of `LENSES`. The more classes a lens keeps, the longer the bias lasts.
fn ece_against_size(
    run: &Run,
    caption: &str,
    model: Model,
    groups: &Groups,
    table: &mut Table,
) -> Result<Panel> {
    let (ece, mut curves) = (Ece::new(UniformBins::new(10)), <[Vec<(f64, f64)>; 4]>::default());
    for n in [100, 300, 1000, 3000, ROWS] {
        let estimates = run.simulate(&format!("{caption}, n={n}"), run.replicates(20, 200), |rng| {
            let data = model.sample(n, rng)?;
            Ok([
                ece.estimate(&data.through(Confidence)?)?,
                ece.estimate(&data.through(TopK::new(2))?)?,
                ece.estimate(&data.through(groups)?)?,
                ece.estimate(&data)?,
            ])
        })?;
        for (k, lens) in LENSES.iter().enumerate() {
            let average = mean(&column(&estimates, k));
            table.row(&[&caption, lens, &n, &average]);
            curves[k].push((n as f64, average));
        }
    }
    let panel = Panel::new(caption, "rows", "mean ECE").scales(Scale::Log, Scale::Linear).y_limits(0.0, 0.8);
    Ok(curves.iter().enumerate().fold(panel, |panel, (k, curve)| panel.series(curve, k)))
}

fn experiment(run: Run) -> Result<()> {
    consistency_bars(&run)?;
    let groups = Groups::consecutive(10, 3)?;
    let (mut panels, mut table) = (Vec::new(), Table::new(&["model", "lens", "n", "mean_ece"]));
    for &(name, model) in &MODELS[..2] {
        let caption = format!("{name} ({}calibrated)", if model.is_calibrated() { "" } else { "un" });
        let data = model.sample(ROWS, &mut run.generator(name, 0))?;
        reliability(&run, name, &caption, &data)?;
        let (top, grouped) = (data.through(TopK::new(2))?, data.through(&groups)?);
        simplex(
            &run,
            &format!("top-2-{name}"),
            &format!("top 2 of {caption}"),
            &top,
            ["likeliest", "second", "others"],
        )?;
        let members = ["classes 0–3", "classes 4–6", "classes 7–9"];
        simplex(&run, &format!("groups-{name}"), &format!("groups of {caption}"), &grouped, members)?;
        panels.push(ece_against_size(&run, &caption, model, &groups, &mut table)?);
    }
    let sheet = Sheet::new("Analogue: the ECE through four lenses", 2, (340.0, 270.0), panels);
    run.figure("ece-against-size", sheet.series_keys(&LENSES))?;
    run.table("ece-against-size", &table)?;
    run.say_where();
    eprintln!("Not checked: there are no published values for these models.");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
