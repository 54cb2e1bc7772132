//! The core library against slow definitions, simulation and published values.

mod accumulators;
mod binned;
mod cancellation;
mod closed_forms;
mod diagrams;
mod edges;
mod errors;
mod exact_test;
mod extremes;
mod families;
mod hypothesis;
mod integration;
mod kccsd;
mod kernel_estimators;
mod kernels;
mod known_faults;
mod layers;
mod lenses;
mod penguins;
mod reproducibility;
mod scores;
mod support;
mod tails;
