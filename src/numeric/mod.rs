//! Numerical tools that know nothing of calibration.

pub(crate) mod aligned;
pub(crate) mod logistic;
pub(crate) mod minimise;
pub(crate) mod odds;
pub(crate) mod product;
pub(crate) mod simd;
pub(crate) mod special;
pub(crate) mod summary;
pub(crate) mod tails;
pub(crate) mod transport;
pub(crate) mod tree;
