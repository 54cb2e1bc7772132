//! The estimates, scores and diagrams that all whole predictions share, by name. A kind may have its own before these.

pub(crate) mod coverage;
mod diagrams;
pub(crate) mod estimators;
mod fair;
pub(crate) mod jobs;
mod measures;
mod scores;
pub(crate) mod tokens;

pub(crate) use scores::Scoring;
