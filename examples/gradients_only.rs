//! The KCCSD test sees only ∇ log p, and the SKCE's bootstrap test the whole prediction. This
//! prints how often each rejects at level 0.05: the table of `docs/simulations.md`.

use calibrant::Result;
use calibrant::hypothesis::KccsdTest;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::{StandardNormal, StudentT};
use clap::Parser;
use rayon::prelude::*;

/// Measures the level and the power of the KCCSD test.
#[derive(Parser)]
struct Options {
    /// Data sets per cell.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
}

/// The first coordinate of an outcome, from its predicted mean and standard deviation.
type Truth = fn(f64, f64, &mut Generator) -> f64;

fn gauss(rng: &mut Generator) -> f64 {
    rng.sample(StandardNormal)
}

const SCENARIOS: [(&str, Truth); 6] = [
    ("Calibrated", |mean, sd, rng| mean + sd * gauss(rng)),
    ("Shifted by 0.3 sd", |mean, sd, rng| mean + sd * (0.3 + gauss(rng))),
    ("Slope of 0.7", |mean, sd, rng| 0.7 * mean + sd * gauss(rng)),
    ("1.3 times as wide", |mean, sd, rng| mean + 1.3 * sd * gauss(rng)),
    ("0.7 times as wide", |mean, sd, rng| mean + 0.7 * sd * gauss(rng)),
    ("Student t with ν = 3", |mean, sd, rng| mean + sd * rng.sample(StudentT::new(3.0).expect("3 > 0"))),
];

/// The p-values of the two tests on one data set. Only the first coordinate can be at fault.
fn trial(truth: Truth, rows: usize, dimension: usize, rng: &mut Generator) -> Result<[f64; 2]> {
    let (mut predictions, mut outcomes) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let (mean, sd) = ((0..dimension).map(|_| gauss(rng)).collect::<Vec<_>>(), rng.random_range(0.7..1.4));
        let prediction = MvNormal::isotropic(&mean, sd)?;
        let mut outcome = prediction.sample(rng);
        outcome[0] = truth(mean[0], sd, rng);
        predictions.push(prediction);
        outcomes.push(outcome);
    }
    let kccsd = KccsdTest::new().run(&predictions, &outcomes)?;
    let data = Dataset::new(predictions, outcomes)?;
    Ok([kccsd.p_value, BootstrapTest::new(TensorProduct::for_data(&data)?).run(&data)?.p_value])
}

fn main() -> Result<()> {
    let runs = Options::parse().runs;
    println!("| Outcomes | 20 rows | 100 rows | 200 rows | 200 rows, 5 dimensions |\n|---|--:|--:|--:|--:|");
    for (scenario, (name, truth)) in (0..).zip(SCENARIOS) {
        print!("| {name} |");
        for (size, (rows, dimension)) in (0..).zip([(20, 1), (100, 1), (200, 1), (200, 5)]) {
            let run = |run| trial(truth, rows, dimension, &mut Generator::stream(10 * scenario + size, run));
            let p_values = (0..runs).into_par_iter().map(run).collect::<Result<Vec<_>>>()?;
            let percent =
                |k: usize| 100.0 * p_values.iter().filter(|p| p[k] <= 0.05).count() as f64 / runs as f64;
            print!(" {:.1} / {:.1} |", percent(0), percent(1));
        }
        println!();
    }
    println!("\nPer cent rejected by the KCCSD test / by the SKCE's bootstrap test, of {runs} data sets.");
    Ok(())
}
