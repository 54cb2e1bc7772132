//! Plants one known fault at a time in every family, and checks the findings against it.
//!
//! `cargo run --example audit -- --runs 200` prints the tables of `docs/simulations.md`.

mod blind;
mod tally;
mod worlds;

use std::process::ExitCode;

use calibrant::Result;
use clap::Parser;
use tally::Tally;
use worlds::Case;

#[derive(Parser)]
struct Arguments {
    /// Data sets for each family and fault
    #[arg(long, default_value_t = 10)]
    runs: usize,
    /// Rows of each data set
    #[arg(long, default_value_t = 400)]
    rows: usize,
    /// Redraws of each test
    #[arg(long, default_value_t = 199)]
    draws: usize,
    /// List each family and fault whose name contains this text, and no others
    #[arg(long)]
    only: Option<String>,
    /// Take the worlds that the rules were tuned on
    #[arg(long)]
    tuned: bool,
}

fn table(heading: &str, all: &[(Case, Tally)], name: impl Fn(&Case) -> String) {
    println!(
        "| {heading} | Rejected | Planted fault first | Wrong direction | Absent fault |\n|---|--:|--:|--:|--:|"
    );
    let mut names: Vec<String> = Vec::new();
    for each in all.iter().map(|(case, _)| name(case)) {
        if !names.contains(&each) {
            let sum: Tally = all.iter().filter(|(case, _)| name(case) == each).map(|(_, tally)| *tally).sum();
            let [first, opposite, absent] =
                [sum.first, sum.opposite, sum.absent].map(|count| count as f64 / sum.rejected.max(1) as f64);
            println!(
                "| {each} | {:.2} | {first:.3} | {opposite:.3} | {absent:.3} |",
                sum.rejected as f64 / sum.runs as f64
            );
            names.push(each);
        }
    }
    println!();
}

fn main() -> Result<ExitCode> {
    let Arguments { runs, rows, draws, only, tuned } = Arguments::parse();
    let name = |case: &Case| format!("{}, {}", case.family, case.fault);
    let cases = if tuned { worlds::cases() } else { blind::cases() };
    let cases = cases.into_iter().filter(|case| only.as_ref().is_none_or(|text| name(case).contains(text)));
    let all = cases
        .map(|case| case.tally(rows, runs, draws).map(|tally| (case, tally)))
        .collect::<Result<Vec<_>>>()?;
    if only.is_some() {
        table("Case", &all, name);
    } else {
        table("Family", &all, |case| case.family.into());
        table("Fault", &all, |case| case.fault.into());
    }
    table("All", &all, |_| "all".into());
    let sum: Tally = all.iter().map(|(_, tally)| *tally).sum();
    let holds = sum.rejected > 0 && 20 * sum.first >= 17 * sum.rejected && 50 * sum.opposite <= sum.rejected;
    println!(
        "The planted fault must come first in 85% of rejections, and a wrong direction show in at most 2%: {}",
        if holds { "yes" } else { "NO" }
    );
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
