//! NeurIPS 2019, Figure 85: the time of each estimator against the number of rows. The published
//! times are from Julia on another machine, so nothing is checked.

mod common;

use calibrant::prelude::*;
use clap::Parser;
use common::dirichlet::{Beta, Data, Model};
use common::figure::{
    BIASED, BLACK, COLOURS, Key, LINEAR, OTHER, Panel, ROOT_BLOCKS, Scale, Sheet, UNBIASED,
};
use common::published::{self, numbers};
use common::run::{Run, best_time};
use common::table::Table;
use common::{Result, neurips};

const KEYS: [&str; 5] = ["ECE_uniform", "ECE_medvar", "V", "U", "U2"];
/// The names and their series. No estimator here has blocks of √n, so that series is free.
const METHODS: [(&str, usize); 5] = [
    ("ECE, uniform", OTHER),
    ("ECE, median-variance", ROOT_BLOCKS),
    ("biased SKCE", BIASED),
    ("unbiased SKCE", UNBIASED),
    ("linear SKCE", LINEAR),
];

fn times(data: &Data, effort: (usize, f64)) -> Result<Vec<f64>> {
    // As in the paper, finding the length scale is not timed.
    let kernel = neurips::median_kernel(data)?;
    let [v, u, u2] = neurips::estimators(&kernel);
    let (uniform, adaptive) = (Ece::new(UniformBins::new(10)), Ece::new(MedianVariance::new(5)));
    let estimators: [&dyn Estimator<Categorical>; 5] = [&uniform, &adaptive, &v, &u, &u2];
    estimators.iter().map(|estimator| best_time(effort, || Ok(estimator.estimate(data)?))).collect()
}

/// The exponent of n over the last third of the sizes, where fixed costs matter least.
fn slope(curve: &[(f64, f64)]) -> f64 {
    let (from, to) = (curve[curve.len() * 2 / 3], curve[curve.len() - 1]);
    (to.1 / from.1).ln() / (to.0 / from.0).ln()
}

fn experiment(run: Run) -> Result<()> {
    let paper = &published::neurips()?["timings"];
    let sizes = numbers(&paper["n"])?;
    let mut table = Table::new(&["estimator", "m", "n", "published_seconds", "seconds"]);
    let mut slopes = Table::new(&["estimator", "m", "published_slope", "slope"]);
    let (mut pictured, mut panels) = (Table::of_pictured(), Vec::new());
    for (row, m) in numbers(&paper["m"])?.into_iter().enumerate() {
        eprintln!("{m} classes");
        let model = Model { classes: m as usize, a: 1.0, pi: 1.0, beta: Beta::Uniform };
        let time = |&n: &f64| {
            times(&model.sample(n as usize, &mut run.generator(&format!("m={m} n={n}"), 0))?, run.timing())
        };
        let seconds = sizes.iter().map(time).collect::<Result<Vec<_>>>()?;

        let mut pair = ["ECE", "SKCE"].map(|error| {
            Panel::new(&format!("{error}, {m} classes"), "rows", "seconds")
                .scales(Scale::Log, Scale::Log)
                .y_limits(1e-7, 0.3)
        });
        for (k, key) in KEYS.into_iter().enumerate() {
            let ours: Vec<_> = sizes.iter().zip(&seconds).map(|(&n, times)| (n, times[k])).collect();
            let theirs: Vec<_> = sizes.iter().copied().zip(numbers(&paper["seconds"][key][row])?).collect();
            ours.iter()
                .zip(&theirs)
                .for_each(|((n, ours), (_, theirs))| table.row(&[&key, &m, n, theirs, ours]));
            slopes.row(&[&key, &m, &format!("{:.2}", slope(&theirs)), &format!("{:.2}", slope(&ours))]);
            for ((n, ours), (_, theirs)) in ours.iter().zip(&theirs) {
                pictured.beside(&format!("{key} m={m} n={n} microseconds"), 1e6 * theirs, 1e6 * ours);
            }
            let (panel, series) = (&mut pair[usize::from(!key.starts_with("ECE"))], METHODS[k].1);
            *panel = std::mem::take(panel).dashed(&theirs, COLOURS[series]).series(&ours, series);
        }
        panels.extend(pair);
    }
    let sheet = Sheet::new("Time of one estimate, on one thread", 2, (390.0, 260.0), panels);
    run.figure(
        "figure-85",
        sheet.method_keys(&METHODS).key("published (other machine)", BLACK, Key::Dashed),
    )?;
    run.table("pictured", &pictured)?;
    run.table("times", &table)?;
    run.table("slopes", &slopes)?;
    print!("{}", slopes.csv()?);
    run.say_where();
    eprintln!("Not checked: the published times are from another machine.");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
