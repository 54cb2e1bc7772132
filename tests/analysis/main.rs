//! The layers above the core: readers, methods by name, accumulators, reports and stored JSON.

mod accumulator;
#[path = "../../examples/all_clears/worlds.rs"]
mod all_clears;
mod censored;
mod classes;
mod commands;
mod damage;
mod defaults;
mod designs;
mod fair;
mod fairness;
mod follow_up;
mod gate;
mod large;
mod layouts;
mod logits;
mod maps;
mod measures;
mod objects;
mod partial;
mod ranking;
mod readers;
mod repair;
mod report;
mod sampling;
mod search;
mod spaces;
mod steps;
mod stored;
mod structure;
mod traffic;
mod truth;
mod verdicts;
mod watch;
#[path = "../../examples/promises/worlds.rs"]
mod worlds;

use calibrant::analysis::{Analysis, Options};
use calibrant::{Report, Result, io};

const PENGUINS: &str = include_str!("../../data/penguins/predictions.csv");

/// From `name=value` words; a bare name is a switch.
fn options(words: &str) -> Options {
    let set = |options: Options, word: &str| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        options.with(name, value).unwrap()
    };
    words.split_whitespace().fold(Options::new(), set)
}

fn estimate(name: &str, file: impl AsRef<[u8]>, words: &str) -> Result<f64> {
    let options = options(words);
    let input = io::read_bytes(file.as_ref(), &options)?;
    Ok(Analysis::new(&input, &options)?.estimate(name, &options)?.result.value())
}

fn report(file: impl AsRef<[u8]>, words: &str) -> Result<Report> {
    let options = options(words);
    Analysis::new(&io::read_bytes(file.as_ref(), &options)?, &options)?.report(&options)
}
