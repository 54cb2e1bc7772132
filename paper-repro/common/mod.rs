//! What the experiments share. Each example compiles this module and uses a part of it.
#![allow(dead_code)]

pub mod axis;
pub mod bootstrap;
pub mod compare;
pub mod consistency;
pub mod dirichlet;
pub mod figure;
pub mod gaussian;
pub mod neurips;
pub mod published;
pub mod reliability;
pub mod run;
pub mod sample;
pub mod table;

use std::process::ExitCode;

/// The level at which the papers reject.
pub const LEVEL: f64 = 0.05;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Prints an error as a sentence; returning it from `main` would print its `Debug` form.
pub fn exit(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
