//! What every other module stands on: errors, limits, randomness, threads and shared rows.

pub(crate) mod check;
pub(crate) mod column;
pub(crate) mod embed;
pub(crate) mod error;
pub(crate) mod flag;
pub mod limits;
pub(crate) mod lines;
pub(crate) mod moment;
pub(crate) mod monitor;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod parallel;
pub(crate) mod random;
pub(crate) mod text;
pub(crate) mod version;
