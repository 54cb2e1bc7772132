//! ICLR 2021, Figures 6 to 9: the error and the variance of four SKCE estimators for Gaussian
//! predictions, against the sample size and against time.

mod common;

use std::collections::BTreeMap;

use calibrant::prelude::*;
use clap::Parser;
use common::Result;
use common::compare::Comparison;
use common::figure::{BIASED, LINEAR, ROOT_BLOCKS, Scale, UNBIASED};
use common::gaussian::{self, MODELS, Method, Model, Point, SIZES};
use common::published::{self, count, number};
use common::run::{Run, best_time};
use common::sample::{column, mean, sd, squared_deviations};
use common::table::Table;
use serde_json::Value;

const KEYS: [&str; 4] = ["V", "U2", "Usqrt", "U"];
const METHODS: [Method; 4] =
    [("biased", BIASED), ("blocks of 2", LINEAR), ("blocks of √n", ROOT_BLOCKS), ("unbiased", UNBIASED)];

fn estimators<K: Copy>(kernel: K, n: usize) -> [Skce<K>; 4] {
    let all = Skce::new(kernel);
    [all.biased(), all.block_size(2), all.block_size(n.isqrt()), all]
}

/// As in the paper, the mean of U over large data sets. The paper does not print its value.
fn true_skce(run: &Run, model: Model, paper: &Value, comparison: &mut Comparison) -> Result<f64> {
    if model.calibrated {
        return Ok(0.0);
    }
    let estimator = Skce::new(gaussian::kernel(Wasserstein)?);
    let estimates =
        run.simulate(&format!("{}, true value", model.name()), run.replicates(400, 1000), |rng| {
            Ok(estimator.estimate(&model.sample(1000, rng)?)?)
        })?;
    let exact = number(&paper["not_published"]["true_skce"][format!("d={}", model.dimension)])?;
    let quantity = format!("true SKCE d={} (quadrature; not published)", model.dimension);
    comparison.mean(&quantity, exact, sd(&estimates), usize::MAX, &estimates);
    Ok(mean(&estimates))
}

fn experiment(run: Run) -> Result<()> {
    let (paper, kernel) = (published::iclr()?, gaussian::kernel(Wasserstein)?);
    let theirs = count(&paper["estimators"]["replicates"])?;
    let mut comparison = Comparison::new(3);
    let mut table = Table::new(&["model", "estimator", "n", "mean_absolute_error", "variance", "seconds"]);
    let mut pictured = Table::of_pictured();
    // Each term over its published mean, by estimator and quantity, and the number of cells.
    let mut pools: BTreeMap<String, (Vec<f64>, usize)> = BTreeMap::new();
    for (figure, model) in (6..).zip(MODELS) {
        let (name, truth) =
            (model.name().replace(',', " "), true_skce(&run, model, &paper, &mut comparison)?);
        let (mut errors, mut variances): ([Vec<Point>; 4], [Vec<Point>; 4]) = Default::default();
        for (size, n) in SIZES.into_iter().enumerate() {
            let estimators = estimators(&kernel, n);
            // Squared errors have long tails, and fewer replicates would misjudge their spread.
            let estimates =
                run.simulate(&format!("{name} n={n}"), run.replicates(theirs, theirs), |rng| {
                    let data = model.sample(n, rng)?;
                    estimators
                        .iter()
                        .map(|estimator| Ok(estimator.estimate(&data)?))
                        .collect::<Result<Vec<_>>>()
                })?;
            let timed = model.sample(n, &mut run.generator("timing", 0))?;
            for (k, key) in KEYS.into_iter().enumerate() {
                let seconds = best_time(run.timing(), || Ok(estimators[k].estimate(&timed)?))?;
                let their_curves = &paper["estimators"][model.name()][key];
                let published_seconds = number(&their_curves["seconds"][size])?;
                pictured.beside(
                    &format!("{key} {name} n={n} microseconds"),
                    1e6 * published_seconds,
                    1e6 * seconds,
                );
                let sample = column(&estimates, k);
                let absolute: Vec<f64> = sample.iter().map(|estimate| (estimate - truth).abs()).collect();
                let squared = squared_deviations(&sample);
                table.row(&[&name, &key, &n, &mean(&absolute), &mean(&squared), &seconds]);
                for (quantity, terms, curve) in
                    [("mae", absolute, &mut errors[k]), ("variance", squared, &mut variances[k])]
                {
                    let published = number(&their_curves[quantity][size])?;
                    comparison.positive_mean(
                        &format!("{key} {name} n={n} {quantity}"),
                        published,
                        theirs,
                        &terms,
                    );
                    let (ratios, cells) = pools.entry(format!("{key} {quantity}")).or_default();
                    ratios.extend(terms.iter().map(|term| term / published));
                    *cells += 1;
                    curve.push(Point { n, seconds, published, published_seconds, reproduced: mean(&terms) });
                }
            }
        }
        let rows = [("mean absolute error", errors), ("variance", variances)];
        let panels = rows
            .iter()
            .flat_map(|(quantity, curves)| gaussian::panels("", quantity, Scale::Log, &METHODS, curves));
        let title = format!("SKCE estimators: {}", model.name().replace(",d=", " model, d = "));
        run.figure(&format!("figure-{figure}"), gaussian::sheet(&title, &METHODS, panels.collect()))?;
    }
    for (pool, (ratios, cells)) in &pools {
        let quantity = format!("{pool} over the published one ({cells} cells pooled)");
        comparison.positive_mean(&quantity, 1.0, cells * theirs, ratios);
    }
    run.table("estimators", &table)?;
    run.table("pictured", &pictured)?;
    comparison.finish(&run)
}

fn main() -> std::process::ExitCode {
    common::exit(experiment(Run::parse()))
}
