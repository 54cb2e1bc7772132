//! Can an all-clear be trusted? Draws random worlds of known error, and counts the decisions at a tolerance.
//!
//! `cargo run --release --example all_clears -- --runs 100`

mod worlds;

use calibrant::report::Decision;
use calibrant::{Generator, Result};
use clap::Parser;
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// Worlds with a gross fault, for each kind. A fifth as many have a slight one.
    #[arg(long, default_value_t = 20)]
    runs: u64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let Arguments { runs, seed } = Arguments::parse();
    println!("| Predictions | Gross: within | Undecided | Beyond | Slight: within | Undecided | Beyond |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for ((name, make), kind) in worlds::KINDS.into_iter().zip(0..) {
        print!("| {name} |");
        for (is_gross, runs) in [(true, runs), (false, runs.div_ceil(5))] {
            let stream = |run: u64| (run << 8) + 2 * kind + u64::from(is_gross);
            let decide =
                |run: u64| worlds::decided(make, is_gross, &mut Generator::stream(seed, stream(run)));
            let all: Vec<Option<Decision>> = (0..runs).into_par_iter().map(decide).collect::<Result<_>>()?;
            for decision in [Decision::Within, Decision::Undecided, Decision::Beyond] {
                print!(" {} |", all.iter().filter(|&&each| each == Some(decision)).count());
            }
        }
        println!();
    }
    Ok(())
}
