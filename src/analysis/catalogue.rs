//! Every name that the run-time layer knows. The program's help is generated from this.

use super::families::FAMILIES;
use super::{estimators, methods, parameters};
use crate::{Error, Result};

/// One field of each row of a table.
macro_rules! names {
    ($table:expr, $field:tt) => {
        &{
            let (mut names, mut k) = ([""; $table.len()], 0);
            while k < names.len() {
                names[k] = $table[k].$field;
                k += 1;
            }
            names
        }
    };
}

/// What [`Analysis::estimate`](super::Analysis::estimate) computes.
pub const ESTIMATES: &[&str] = names!(estimators::TABLE, 0);

/// What [`Analysis::test`](super::Analysis::test) runs.
pub const TESTS: &[&str] = names!(methods::TABLE, 0);

const FAMILY_NAMES: &[&str] = names!(FAMILIES, name);

/// What an option is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// How files are read.
    Files,
    /// Which columns of a file hold a parameter of the family.
    Parameters,
    /// How arrays become predictions and outcomes.
    Input,
    /// The lens, the seed and the resampling.
    Method,
    /// Kernels and kernel estimators.
    Kernels,
    /// Bins, and what is computed on them.
    Bins,
}

/// The description of one option.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptionInfo {
    /// Its name, as on the command line but without the dashes.
    pub name: &'static str,
    /// A word for its value in help texts; empty for a switch, whose value is `true` or `false`.
    pub placeholder: &'static str,
    /// The values that it takes, if they can be listed.
    pub choices: &'static [&'static str],
    /// What it does.
    pub help: &'static str,
    /// What it is about.
    pub section: Section,
}

const fn option(
    section: Section,
    name: &'static str,
    placeholder: &'static str,
    help: &'static str,
) -> OptionInfo {
    OptionInfo { name, placeholder, choices: &[], help, section }
}

const fn choice(
    section: Section,
    name: &'static str,
    choices: &'static [&'static str],
    help: &'static str,
) -> OptionInfo {
    OptionInfo { name, placeholder: "NAME", choices, help, section }
}

use Section::{Bins, Files, Input, Kernels, Method};

/// All options.
pub const OPTIONS: &[OptionInfo] = &{
    let (mut all, mut k) = ([READING[0]; READING.len() + parameters::COUNT + METHODS.len()], 0);
    let (reading, rest) = all.split_at_mut(READING.len());
    let (columns, methods) = rest.split_at_mut(parameters::COUNT);
    reading.copy_from_slice(READING);
    methods.copy_from_slice(METHODS);
    while k < columns.len() {
        let (name, help) = parameters::described(k);
        columns[k] = option(Section::Parameters, name, "COLS", help);
        k += 1;
    }
    all
};

#[rustfmt::skip]
const READING: &[OptionInfo] = &[
    option(Files, "target", "COLS", "The outcomes: column or array names, separated by commas, with * as a wildcard"),
    option(Files, "targets-file", "FILE", "A file of its own that holds the outcomes"),
    option(Files, "join", "COLS", "Pair the rows of the targets file with the predictions by these columns, not by position"),
    option(Files, "separator", "CHAR", "Between the cells of a text file, such as ; or tab [default: the one that splits its header]"),
    option(Files, "no-header", "", "The text files have no header row; their columns are called 1, 2, ..."),
    choice(Files, "decimal", &["point", "comma"], "The decimal mark, where numbers such as 1,234 leave it open"),
    option(Files, "encoding", "NAME", "Of text files, such as windows-1252 [default: UTF-8]"),
    option(Files, "missing", "CODE", "One more spelling of a missing value, such as -999"),
    option(Files, "where", "TEST", "Keep only the rows where COL=VALUE; also !=, < and >; can be repeated"),
    option(Files, "by", "COLS", "For report, estimate and diagram: also look at the subgroups that these columns make"),
    option(Input, "by-bins", "N", "Cut each numeric column of the subgroups into N ranges [default: 4, if it has many values]"),
    option(Files, "features", "COLS", "For report: search these columns, alone and in pairs, for subgroups in which the model fails"),
    option(Files, "sample-weights", "COL", "How many cases each row stands for, on any scale; a row of weight 0 is left out"),
    option(Files, "cluster", "COL", "Rows with one label in this column may depend on each other"),
    option(Files, "time", "COL", "When each forecast was made: numbers, or dates such as 2024-03-01, in any order"),
    option(Input, "steps-ahead", "H", "Each outcome is known H periods after its forecast; periods are the times, or else the rows"),
    option(Files, "event", "COL", "The outcomes are times: 1 or true if the event came then, 0 or false if the row was censored"),
    option(Files, "long", "COL", "For quantiles, one to a row: the level"),
    option(Files, "key", "COLS", "For quantiles, one to a row: what the rows of one forecast share"),
    option(Files, "id", "COLS", "What to call the rows where results name them. For monitor: a row that comes again counts once"),
    option(Files, "locations", "FILE", "Test locations for ucme and cme, laid out like the predictions"),
    choice(Files, "family", FAMILY_NAMES, "The kind of prediction [default: categorical]"),
    option(Input, "first-label", "N", "Labels are column positions, counted from N"),
    option(Input, "positive", "LABEL", "For bernoulli: the label whose probability is given, unless outcomes are 0/1 or true/false"),
    option(Input, "normalise", "", "Divide each row of class probabilities by its sum"),
    choice(Input, "channels", &["first", "last"], "For images and sequences: where the classes are after the rows' axis, if the shapes leave it open"),
    option(Input, "drop-missing", "", "Leave out rows with a missing value, and say how many"),
    option(Input, "ignore-label", "LABEL", "Leave out rows with this outcome, such as -100, and say how many"),
    option(Input, "skip-missing-members", "", "For ensemble: each row's members are those that it has"),
];

#[rustfmt::skip]
const METHODS: &[OptionInfo] = &[
    option(Method, "lens", "LENS", "confidence, top-K, class:NAME, classwise, groups:A+B,C, threshold:X, interval:A,B, quantile:TAU, pit, \
        cells:N, partition:X,Y, coordinate:K or projection:V,W; join several with |"),
    option(Method, "tolerance", "T", "For report: decide whether the true calibration error is within T, such as 0.02. For monitor: ignore gaps up to T"),
    choice(Method, "method", &["none", "temperature", "platt", "beta", "isotonic", "vector", "dirichlet", "scale", "shift-scale",
        "relative-shift-scale", "factor", "pit"], "For recalibrate [default: chosen by cross-validation]"),
    option(Method, "fit-only", "", "For recalibrate with a method: skip the check on held-out rows"),
    option(Method, "seed", "N", "The seed of everything random [default: 0]"),
    option(Method, "draws", "N", "Resamples [default: 999]; an estimate then comes with its range under calibration"),
    option(Method, "redraw-all", "", "Keep to the exact test and hold all rows, also where large data would be summed in one pass"),
    choice(Method, "estimator", ESTIMATES.split_at(estimators::TESTABLE).0, "For the consistency test [default: ece for classes, else skce]"),
    option(Method, "resample-predictions", "", "For the consistency test: the published variant, whose level fails with sparse bins"),
    option(Method, "levels", "TAUS", "For quantiles: the level of each column. For the pinball loss of other families: its levels [default: 0.05 to 0.95]"),
    option(Method, "times", "TIMES", "For survival-curve: the time of each column"),
    option(Method, "horizon", "H", "For censored times: the time at which to judge the risks"),
    option(Method, "interval", "LEVEL", "For coverage: the level of the central interval, such as 0.8"),
    choice(Method, "kind", &["reliability", "simplex", "pit", "spline", "smooth", "cumulative", "decision", "rootogram", "timeline", "coverage"], "For diagram [default: the one that suits the family]"),
    choice(Kernels, "kernel", &["exponential", "gaussian", "matern-1.5", "matern-2.5", "inverse-multiquadric"],
        "The kernel on predictions [default: exponential]"),
    option(Kernels, "exponent", "NU", "Makes the exponential kernel exp(-(d/l)^NU), with 0 < NU <= 2"),
    choice(Kernels, "metric", &["euclidean", "parameters", "total-variation", "wasserstein"],
        "The distance between predictions [default: a positive definite one in the data's units]"),
    option(Kernels, "length-scale", "L", "A number, median (robust and quick; the default) or exact-median (as published)"),
    choice(Kernels, "target-kernel", &["white", "gaussian", "exponential", "matern-1.5", "matern-2.5", "inverse-multiquadric"],
        "The kernel on outcomes [default: white for classes, exponential for laplace, else gaussian]"),
    option(Kernels, "target-length-scale", "L", "A number, one for each dimension, or median (the default)"),
    choice(Kernels, "integration", &["auto", "closed-form", "summation", "quadrature", "monte-carlo"],
        "How outcomes drawn from a prediction are integrated out [default: auto, the first that applies]"),
    option(Kernels, "samples", "N", "Monte Carlo draws per row [default: 8]"),
    option(Kernels, "biased", "", "The biased SKCE"),
    option(Kernels, "block-size", "B", "The SKCE in blocks of B rows, in linear time [default for the block test: the root of the rows]"),
    choice(Kernels, "block-variance", &["blocks", "pairs"], "How the block test estimates its variance [default: blocks]"),
    option(Kernels, "location-count", "J", "How many test locations to sample, if none are given [default: up to 10]"),
    option(Kernels, "allow-slow", "", "Run even a job that is expected to take more than an hour"),
    choice(Bins, "binning", &["uniform", "equal-mass", "equal-events", "median-variance", "isotonic"], "How predictions are put into bins [default: uniform]"),
    option(Bins, "bins", "N", "Bins per coordinate [default: 10]; for median-variance, the most bins in all"),
    option(Bins, "min-size", "N", "For median-variance: the fewest rows in a bin [default: 10]"),
    choice(Bins, "closed", &["right", "left"], "Which edge belongs to a bin [default: right]"),
    choice(Bins, "distance", &["total-variation", "cityblock", "euclidean", "squared-euclidean", "kl", "wasserstein"],
        "Between a bin's frequencies and its mean prediction [default: total-variation]"),
    choice(Bins, "score", &["brier", "log", "spherical"], "For decomposition [default: brier]"),
];

pub(super) fn choose(what: &str, name: &str, choices: &[&str]) -> Result<()> {
    if choices.contains(&name) {
        Ok(())
    } else {
        Err(Error::unsupported(format!("{what} cannot be {name:?}"))
            .with_hint(format!("choose from {}", choices.join(", "))))
    }
}
