//! Sizes past which input is refused, with [`ErrorKind::LimitExceeded`](crate::ErrorKind).
//!
//! Later versions may raise them.

/// Rows of one file or array that is held whole. Accumulators, and reports in batches, take any number.
pub const ROWS: usize = 200_000_000;
/// Classes, columns, ensemble members or mixture components of one row.
pub const COLUMNS: usize = 500_000;
/// Members of one row of objects or sequences, whose distances are all computed.
pub const OBJECTS: usize = 5_000;
/// Bytes of one sequence.
pub const LETTERS: usize = 100_000;
/// Numbers in one file or array that is held whole, after decompression.
pub const VALUES: usize = 2_000_000_000;
/// Bytes that are held whole: those of standard input, and of an `.npz`, Parquet or Arrow file inside gzip.
pub const BYTES: usize = u32::MAX as usize;
/// Bytes of one row of a text file.
pub const ROW_BYTES: usize = 64 << 20;
/// Dimensions of a multivariate normal.
pub const DIMENSIONS: usize = 10_000;
/// Bins per coordinate.
pub const BINS: usize = 1_000_000;
/// Resamples of a test, and Monte Carlo draws per row.
pub const DRAWS: usize = 10_000_000;
/// Subgroups of a report.
pub const SUBGROUPS: usize = 200;
/// Parameters of a vector or Dirichlet map.
pub const PARAMETERS: usize = 20_000;
/// Features that a report searches, and quantities that it ranks by.
pub const FEATURES: usize = 300;
/// Steps ahead of a watch.
pub const LANES: usize = 1_000;
/// Levels of a quantile forecast.
pub const LEVELS: usize = 2_000;
/// Test locations of the UCME and the CME test.
pub const LOCATIONS: usize = 1_000;
/// Rows of the exact test, which keeps about 400 bytes for each. The large-sample test has no limit.
pub const EXACT_TEST_ROWS: usize = 20_000_000;
/// Support points, quadrature nodes or draws, over all rows of one kernel estimate.
pub const ATOMS: usize = 200_000_000;
/// Rows times classes of the Wasserstein calibration error, for more than two classes.
pub const TRANSPORT: usize = 6_000;
/// Largest magnitude of a parameter or an outcome, and the inverse of the smallest length scale.
/// Within it, no square or product of squares overflows.
pub const MAGNITUDE: f64 = 1e60;
/// Largest mean of a count distribution, and the most trials of a binomial.
pub const COUNT: f64 = 1e9;
/// Largest ratio of variance to mean of a negative binomial, and its largest standard deviation.
pub const DISPERSION: f64 = 1e6;
/// Of a ranking. Large hubs have about a hundred, and the work grows with the square.
pub const MODELS: usize = 1000;
