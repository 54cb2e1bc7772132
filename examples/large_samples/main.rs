//! The level of the test that large data get, and its power beside the exact test's.
//!
//! `cargo run --example large_samples -- --runs 2000` prints the tables of `docs/simulations.md`.

mod worlds;

use calibrant::Result;
use clap::Parser;
use worlds::rejected;

#[derive(Parser)]
struct Arguments {
    /// Calibrated data sets of each kind; faulty ones are a quarter as many
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Rows of each. More rows bring the sums nearer to normal, so few make the harder case
    #[arg(long, default_value_t = 3000)]
    rows: usize,
    /// Run only the kinds whose name contains this text
    #[arg(long, default_value = "")]
    only: String,
}

fn main() -> Result<()> {
    let Arguments { runs, rows, only } = Arguments::parse();
    println!("| Calibrated | Level 0.05 | Level 0.01 |\n|---|--:|--:|");
    for world in worlds::calibrated(rows).iter().filter(|world| world.name.contains(&only)) {
        let tests = world.tests(rows, runs, 999, true)?;
        let [usual, strict] = [0.05, 0.01].map(|level| rejected(&tests, level) as f64 / runs as f64);
        println!("| {} | {usual:.3} | {strict:.3} |", world.name);
    }
    println!("\n| Fault | Power | Exact test | Named first | Exact test |\n|---|--:|--:|--:|--:|");
    for world in worlds::faulty(rows).iter().filter(|world| world.name.contains(&only)) {
        let both = [
            world.tests(rows, runs.div_ceil(4), 999, true)?,
            world.tests(rows, runs.div_ceil(4), 999, false)?,
        ];
        let [power, exact] = both.each_ref().map(|tests| rejected(tests, 0.05) as f64 / tests.len() as f64);
        let [named, by_exact] =
            both.map(|tests| world.named(&tests) as f64 / rejected(&tests, 0.05).max(1) as f64);
        println!("| {} | {power:.2} | {exact:.2} | {named:.2} | {by_exact:.2} |", world.name);
    }
    Ok(())
}
