//! Calibrant tells whether a probabilistic model's predictions can be taken at face value, and
//! where not. A model is calibrated when, among the cases that it gives the prediction P, the
//! outcomes really follow P: law(Y | P_X) = P_X.
//!
//! ```
//! use calibrant::prelude::*;
//!
//! let probabilities = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4], [0.9, 0.05, 0.05]];
//! let data = Dataset::from_results(probabilities.iter().map(Categorical::new), [0, 1, 0, 0])?;
//!
//! let ece = Ece::new(UniformBins::new(10)).estimate(&data.through(Confidence)?)?;
//! let skce = Skce::new(TensorProduct::for_data(&data)?).estimate(&data)?;
//! let test = ExactTest::new().run(&data)?;
//! println!("ECE {ece:.3}, SKCE {skce:.4}\n{test}");
//! # Ok::<(), calibrant::Error>(())
//! ```
//!
//! # Finding your way
//!
//! | To | See |
//! |---|---|
//! | get a verdict | [`Report`], [`hypothesis::ExactTest`] |
//! | describe predictions | [`family`], [`Dataset`] |
//! | allow for weights, clusters and time | [`Design`] |
//! | look at one aspect of them | [`lens`] |
//! | measure miscalibration | [`estimator`], with [`binning`], [`kernel`], [`pair`] and [`marginal`] |
//! | score predictions | [`score`], averaged by [`estimator::MeanScore`] |
//! | test calibration | [`hypothesis`] |
//! | draw it | [`diagram`] for the data, and the module `plot` for pictures |
//! | choose family and method at run time, by name | [`analysis`] |
//! | add your own | [`PredictiveDistribution`] with [`Reportable`], [`Kernel`], [`CalibrationLens`], [`Estimator`] |
//!
//! Everything random takes a seed, which is 0 by default. Work runs on rayon's current thread pool,
//! and results do not depend on its size.
//!
//! # Features
//!
//! None is on by default. `io` reads CSV, TSV, JSON, Arrow IPC, `.npy` and `.npz`; `parquet` adds Parquet; `plot`
//! draws diagrams as SVG and PNG, and reports as HTML.
//!
//! # Dependencies in the API
//!
//! [`Generator`] implements the traits of [`rand`], matrices are those of [`nalgebra`], and numbers
//! are widened through [`num_traits`]. Use these re-exports, and [`rand_distr`], to get matching
//! versions. Results implement serde's traits.

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

mod ability;
pub mod analysis;
mod base;
mod batch;
pub mod binning;
mod context;
mod dataset;
mod design;
pub mod diagram;
mod engine;
pub mod estimator;
pub mod family;
mod finding;
mod gram;
pub mod hypothesis;
mod input;
#[cfg(feature = "io")]
pub mod io;
pub mod kernel;
mod kind;
pub mod lens;
pub mod marginal;
mod method;
mod numeric;
mod options;
pub mod pair;
#[cfg(feature = "plot")]
pub mod plot;
pub mod ranking;
pub mod recalibration;
pub mod repair;
pub mod report;
pub mod score;
mod search;
mod view;
pub mod watch;

pub use ability::{Abilities, Reportable};
pub use base::column::Column;
pub use base::embed::Embed;
pub use base::error::{Error, ErrorKind, Result};
pub use base::flag::Flag;
pub use base::limits;
pub use base::monitor::Monitor;
pub use base::random::Generator;
pub use base::text::printable;
pub use base::version::FORMAT_VERSION;
pub use dataset::Dataset;
pub use design::Design;
#[doc(no_inline)]
pub use estimator::Estimator;
#[doc(no_inline)]
pub use family::PredictiveDistribution;
pub use gram::Gram;
#[doc(no_inline)]
pub use kernel::Kernel;
#[doc(no_inline)]
pub use lens::CalibrationLens;
#[doc(no_inline)]
pub use recalibration::Recalibrator;
#[doc(no_inline)]
pub use report::Report;
pub use {nalgebra, num_traits, rand, rand_distr};

/// Makes the manual's Rust code part of the tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/concepts.md")]
#[doc = include_str!("../docs/lenses.md")]
#[doc = include_str!("../docs/performance.md")]
#[doc = include_str!("../docs/json.md")]
#[doc = include_str!("../docs/kccsd.md")]
struct Manual;

/// The traits, and the types that most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Abilities, CalibrationLens, Dataset, Embed, Estimator, Generator, Kernel, PredictiveDistribution,
        Recalibrator, Reportable,
        binning::{EqualMass, MedianVariance, UniformBins},
        estimator::{Ece, Mce, MeanScore, Skce},
        family::{
            Bernoulli, Categorical, Classifier, Ensemble, Laplace, Mixture, MvNormal, Normal, Poisson,
            Univariate,
        },
        hypothesis::{BlockTest, BootstrapTest, ConsistencyTest, ExactTest, Testable},
        kernel::{Euclidean, Exponential, Gaussian, TotalVariation, Wasserstein, White},
        lens::{Confidence, Pit},
        marginal::{Analytic, MonteCarlo, Quadrature, Summation},
        pair::TensorProduct,
        score::{Brier, Crps, LogLoss},
    };
}
