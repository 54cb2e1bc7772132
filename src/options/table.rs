//! The table of options. A row is a field of a struct, and also a flag, a keyword of Python and R, and their help.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::command::Command::{
    self, Accumulate, Apply, Compare, Diagram, Estimate, Monitor, Recalibrate, Report, Test,
};
use super::field::{Columns, Field, Tracked};
use super::info::{OptionInfo, Section, column};
use super::lens::{self, NamedLens};
use super::names::{
    BinningName, CensoringName, Channels, DecimalMark, DistanceName, Edge, IntegrationName, KernelName,
    LengthScale, MetricName, ScoreName, Separator, TargetKernelName, TargetScales, Transform, VarianceName,
};
use crate::Result;

/// A row is `field: Type = "name" "PLACEHOLDER", commands, "help";`. Choices come from the type, or after the help.
macro_rules! table {
    ($(
        $(#[$doc:meta])*
        $group:ident: $Group:ident in $section:ident {
            $($field:ident: $Type:ty = $name:literal $placeholder:literal, $commands:expr, $help:expr $(, $choices:expr)?;)+
        }
    )+) => {
        /// The options of one command, parsed. Those that it does not take have their defaults.
        #[derive(Debug, Clone, Default)]
        pub(crate) struct Config {
            /// The columns of each parameter of the family. The table of families has their names.
            pub(crate) parameters: BTreeMap<String, Columns>,
            /// The columns that a map reads, each with whether it compares them as numbers.
            #[cfg(feature = "io")]
            pub(crate) of_map: Vec<(String, bool)>,
            $(pub(crate) $group: $Group,)+
        }

        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Default)]
            #[cfg_attr(not(feature = "io"), allow(dead_code))]
            pub(crate) struct $Group {
                $(pub(crate) $field: $Type,)+
            }
        )+

        impl Config {
            pub(crate) fn set(&mut self, name: &str, text: &str) -> Result<()> {
                match name {
                    $($($name => self.$group.$field = Field::given(name, text)?,)+)+
                    _ => drop(self.parameters.insert(name.into(), Columns(text.into()))),
                }
                Ok(())
            }

            /// The names of those that were given, and have had no effect so far.
            pub(crate) fn idle(&self) -> impl Iterator<Item = &'static str> {
                [$($(self.$group.$field.is_idle().then_some($name),)+)+].into_iter().flatten()
            }
        }

        pub(crate) const ROWS: &[OptionInfo] = &[$($(OptionInfo {
            name: $name,
            placeholder: $placeholder,
            choices: table!(@choices $Type $(, $choices)?),
            help: $help,
            section: Section::$section,
            kind: <$Type as Field>::KIND,
            commands: $commands,
        },)+)+];
    };
    (@choices $Type:ty) => { <$Type as Field>::CHOICES };
    (@choices $Type:ty, $choices:expr) => { $choices };
}

impl Files {
    /// The options whose columns only a kind of outcome reads, and what those hold.
    pub(crate) fn marks(&self) -> [(&'static str, &Option<Columns>, &'static str); 2] {
        [("event", &self.event, "events"), ("entry", &self.entry, "entry times")]
    }
}

#[cfg(feature = "io")]
impl Config {
    pub(crate) fn family(&self) -> &str {
        self.files.family.as_deref().unwrap_or("categorical")
    }

    /// The names and patterns by which columns are chosen.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        let Files {
            target,
            join,
            by,
            features,
            sample_weights,
            cluster,
            time,
            event,
            entry,
            long,
            key,
            model,
            id,
            ..
        } = &self.files;
        let lists =
            [target, join, by, features, sample_weights, cluster, time, event, entry, long, key, model, id];
        lists
            .into_iter()
            .flatten()
            .chain(&self.files.top_labels)
            .chain(self.parameters.values())
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .chain(self.of_map.iter().map(|(name, _)| name.as_str()))
    }
}

/// The values of the option `kind`, with a line on each.
pub const DIAGRAMS: &[(&str, &str)] = &[
    ("reliability", "Observed against predicted frequency, in bins"),
    ("simplex", "The same for three classes, as arrows on a triangle"),
    ("pit", "Where outcomes fall in their predictions, on the line"),
    ("spline", "For one event: a journal's figure, with curve, groups, risks and measures"),
    ("smooth", "The same by smoothed residuals, without the measures"),
    ("cumulative", "For one event: the running sum of the residuals"),
    ("decision", "The net benefit of acting at each threshold"),
    ("rootogram", "For counts: how often each occurred, and was expected"),
    ("timeline", "The errors along --time"),
    ("coverage", "For quantiles and censored times: the gap at each level"),
];

const ALL: &[Command] = Command::ALL;
/// Those that have outcomes.
const SCORING: &[Command] = &[Report, Estimate, Test, Diagram, Recalibrate, Compare, Monitor, Accumulate];
const CENSORED: &[Command] = &[Report, Estimate, Test, Diagram, Recalibrate, Compare, Monitor];
const GROUPED: &[Command] = &[Report, Estimate, Diagram, Recalibrate, Compare];
const KERNEL: &[Command] = &[Report, Estimate, Test, Accumulate];
/// A repair and a comparison each show the report's first error.
const BINNED: &[Command] = &[Report, Estimate, Test, Diagram, Recalibrate, Compare, Accumulate];

table! {
    /// How a file becomes arrays.
    files: Files in Files {
        target: Option<Columns> = "target" "COLS", ALL, "The outcomes: column or array names, separated by commas, with * as a wildcard";
        targets_file: Option<PathBuf> = "targets-file" "FILE", SCORING, "A file of its own that holds the outcomes";
        join: Option<Columns> = "join" "COLS", SCORING, "Pair the rows of the targets file with the predictions by these columns, not by position";
        separator: Option<Separator> = "separator" "CHAR", ALL, "Between the cells of a text file, such as ; or tab [default: the one that splits its header]";
        no_header: bool = "no-header" "", ALL, "The text files have no header row; their columns are called 1, 2, ...";
        decimal: Option<DecimalMark> = "decimal" "NAME", ALL, "The decimal mark, where numbers such as 1,234 leave it open";
        encoding: Option<String> = "encoding" "NAME", ALL, "Of text files, such as windows-1252 [default: UTF-8]";
        missing: Vec<String> = "missing" "CODE", ALL, "One more spelling of a missing value, such as -999";
        conditions: Vec<String> = "where" "TEST", ALL, "Keep only the rows where COL=VALUE; also !=, < and >; can be repeated";
        by: Option<Columns> = "by" "COLS", &[Report, Estimate, Diagram, Recalibrate, Compare, Monitor], "Also look at the subgroups that these columns make; for recalibrate, give each a map";
        features: Option<Columns> = "features" "COLS", &[Report, Recalibrate], "Search these columns, alone and in pairs, for subgroups in which the model fails";
        sample_weights: Option<Columns> = "sample-weights" "COL", SCORING, "How many cases each row stands for, on any scale; a row of weight 0 is left out";
        cluster: Option<Columns> = "cluster" "COL", SCORING, "Rows with one label in this column may depend on each other";
        time: Option<Columns> = "time" "COL", SCORING, "When each forecast was made: numbers, or dates such as 2024-03-01, in any order";
        top_labels: Option<Columns> = "top-labels" "COLS", &[Report, Estimate, Test, Diagram, Monitor, Accumulate],
            "Each row's own likeliest labels, one for each probability; the rest is one more class";
        event: Option<Columns> = "event" "COL", CENSORED, "The outcomes are times: 1 or true if the event came then, 0 or false if the row was censored";
        entry: Option<Columns> = "entry" "COL", CENSORED, "For censored times: when each row came under observation, counted from time 0 of its prediction";
        long: Option<Columns> = "long" "COL", ALL, "For quantiles, samples or classes, one to a row: the level, the sample's number or the class";
        key: Option<Columns> = "key" "COLS", ALL, "What the rows of one forecast share in the long layout, and what tells the tasks of several models apart";
        model: Option<Columns> = "model" "COL", &[Compare], "Rank any number of models, one below the other: the name of each row's";
        hub: bool = "hub" "", &[Report, Estimate, Test, Diagram, Compare], "The file is a forecast hub's model-output folder, and the targets file its oracle output";
        id: Option<Columns> = "id" "COLS", ALL, "What to call the rows where results name them. For monitor: a row that comes again counts once";
        locations: Tracked<Option<PathBuf>> = "locations" "FILE", &[Estimate, Test], "Test locations for ucme and cme, laid out like the predictions";
        family: Option<String> = "family" "NAME", ALL, "The kind of prediction [default: categorical]";
    }

    /// How arrays become predictions, outcomes and a design.
    input: Reading in Input {
        by_bins: Option<usize> = "by-bins" "N", GROUPED, "Cut each numeric column of the subgroups into N ranges [default: 4, if it has many values]";
        steps_ahead: Option<usize> = "steps-ahead" "H", SCORING, "Each outcome is known H periods after its forecast; periods are the times, or else the rows";
        first_label: Option<i64> = "first-label" "N", SCORING, "Labels are column positions, counted from N";
        positive: Option<String> = "positive" "LABEL", ALL, "For bernoulli: the label whose probability is given, unless outcomes are 0/1 or true/false";
        normalise: bool = "normalise" "", ALL, "Divide each row of class probabilities by its sum";
        channels: Option<Channels> = "channels" "NAME", ALL, "For images and sequences: where the classes are after the rows' axis, if the shapes leave it open";
        drop_missing: bool = "drop-missing" "", ALL, "Leave out rows with a missing value, and say how many";
        ignore_label: Vec<String> = "ignore-label" "LABEL", SCORING, "Leave out rows with this outcome, such as -100, and say how many";
        skip_missing_classes: bool = "skip-missing-classes" "", ALL, "For categorical: each row's classes are those that it has a number for";
        skip_missing_members: bool = "skip-missing-members" "", ALL, "For ensemble and sequences: each row's members are those that it has";
        levels: Tracked<Option<Vec<f64>>> = "levels" "TAUS", ALL,
            "For quantiles: the level of each column, or those to take of the long layout. For the pinball loss of other families: its levels [default: 0.05 to 0.95]";
        transform: Option<Transform> = "transform" "NAME", &[Report, Estimate, Diagram, Compare], "For quantiles and ensembles: score predictions and outcomes on this scale";
        times: Tracked<Option<Vec<f64>>> = "times" "TIMES", ALL, "For survival-curve and incidence-curve: the time of each column";
        cause: Option<String> = "cause" "CODE", CENSORED, "For competing risks: the event code whose cumulative incidence is predicted";
        censored: Option<String> = "censored" "CODE", CENSORED, "The event code that means censoring [default: 0]";
    }

    /// What several commands share.
    method: Method in Method {
        lens: Vec<NamedLens> = "lens" "LENS", &[Report, Estimate, Test, Diagram, Compare, Monitor, Accumulate], lens::HELP;
        tolerance: Option<f64> = "tolerance" "T", &[Report, Monitor],
            "For report: decide whether the true calibration error is within T, such as 0.02. For monitor: ignore gaps up to T";
        seed: Option<u64> = "seed" "N", SCORING, "The seed of everything random [default: 0]";
        draws: Tracked<Option<usize>> = "draws" "N", &[Report, Estimate, Test, Recalibrate, Compare],
            "Resamples [default: 999]; an estimate then comes with its range under calibration";
        redraw_all: Tracked<bool> = "redraw-all" "", &[Report, Test, Recalibrate],
            "Keep to the exact test and hold all rows, also where large data would be summed in one pass";
        horizon: Tracked<Option<f64>> = "horizon" "H", CENSORED, "For censored times: the time at which to judge the risks";
        censoring: Tracked<Option<CensoringName>> = "censoring" "NAME", &[Report, Estimate, Test, Diagram, Recalibrate, Compare],
            "What the chance of being censored may depend on; marginal is one Kaplan–Meier curve [default: prediction]";
    }

    estimate: EstimateOptions in Method {
        interval: Tracked<Option<f64>> = "interval" "LEVEL", &[Estimate], "For coverage: the level of the central interval, such as 0.8. For set-coverage: that of the set [default: 0.9]";
        score: Tracked<Option<ScoreName>> = "score" "NAME", &[Estimate], "For decomposition [default: brier]";
    }

    compare: CompareOptions in Method {
        baseline: Tracked<Option<String>> = "baseline" "NAME", &[Compare], "In a ranking: the model whose relative skill is 1";
    }

    test: TestOptions in Method {
        estimator: Tracked<Option<String>> = "estimator" "NAME", &[Test], "For the consistency test [default: ece for classes, else skce]";
        resample_predictions: Tracked<bool> = "resample-predictions" "", &[Test],
            "For the consistency test: the published variant, whose level fails with sparse bins";
        block_variance: Tracked<Option<VarianceName>> = "block-variance" "NAME", &[Test], "How the block test estimates its variance [default: blocks]";
    }

    diagram: DiagramOptions in Method {
        kind: Option<String> = "kind" "NAME", &[Diagram, Compare], "The diagram [default: the one that suits the family]", column!(DIAGRAMS, 0);
    }

    recalibrate: RecalibrateOptions in Method {
        method: Option<String> = "method" "NAME", &[Recalibrate], "The map to fit [default: chosen by cross-validation]",
            &["none", "temperature", "power", "platt", "beta", "isotonic", "shrunken-isotonic", "class-biases", "vector", "spline", "spline-matrix", "dirichlet",
                "scale", "shift-scale", "relative-shift-scale", "quantile-mapping", "factor", "negative-binomial", "pit", "coordinate-scale", "covariance",
                "baseline-hazard", "cloglog", "log-time"];
        fit_only: Tracked<bool> = "fit-only" "", &[Recalibrate], "With a method: skip the check on held-out rows";
    }

    apply: ApplyOptions in Method {
        prior: Option<Vec<f64>> = "prior" "SHARES", &[Apply], "Each class's share where the model is used, if not as where the map was fitted; for one event, its rate";
    }

    kernel: KernelOptions in Kernels {
        name: Tracked<Option<KernelName>> = "kernel" "NAME", KERNEL, "The kernel on predictions [default: exponential]";
        exponent: Tracked<Option<f64>> = "exponent" "NU", KERNEL, "Makes the exponential kernel exp(-(d/l)^NU), with 0 < NU <= 2";
        metric: Tracked<Option<MetricName>> = "metric" "NAME", KERNEL, "The distance between predictions [default: a positive definite one in the data's units]";
        length_scale: Tracked<Option<LengthScale>> = "length-scale" "L", KERNEL, "A number, median (robust and quick; the default) or exact-median (as published)";
        target: Tracked<Option<TargetKernelName>> = "target-kernel" "NAME", KERNEL,
            "The kernel on outcomes [default: white for classes, exponential for laplace, else gaussian]";
        target_scales: Tracked<Option<TargetScales>> = "target-length-scale" "L", KERNEL, "A number, one for each dimension, or median (the default)";
        integration: Tracked<Option<IntegrationName>> = "integration" "NAME", KERNEL,
            "How outcomes drawn from a prediction are integrated out [default: auto, the first that applies]";
        samples: Tracked<Option<usize>> = "samples" "N", KERNEL, "Monte Carlo draws per row [default: 8]";
        biased: Tracked<bool> = "biased" "", &[Estimate, Test], "The biased SKCE";
        block_size: Tracked<Option<usize>> = "block-size" "B", KERNEL,
            "The SKCE in blocks of B rows, in linear time [default for the block test: the root of the rows]";
        location_count: Tracked<Option<usize>> = "location-count" "J", &[Estimate, Test], "How many test locations to sample, if none are given [default: up to 10]";
        allow_slow: bool = "allow-slow" "", &[Report, Estimate, Test], "Run even a job that is expected to take more than an hour";
    }

    bins: BinOptions in Bins {
        binning: Tracked<Option<BinningName>> = "binning" "NAME", BINNED, "How predictions are put into bins [default: uniform]";
        count: Tracked<Option<usize>> = "bins" "N", BINNED, "Bins per coordinate [default: 10]; for median-variance, the most bins in all";
        min_size: Tracked<Option<usize>> = "min-size" "N", &[Report, Estimate, Test, Diagram, Recalibrate, Compare],
            "For median-variance: the fewest rows in a bin [default: 10]";
        closed: Tracked<Option<Edge>> = "closed" "NAME", BINNED, "Which edge belongs to a bin [default: right]";
        distance: Tracked<Option<DistanceName>> = "distance" "NAME", &[Report, Estimate, Test, Recalibrate, Compare, Accumulate],
            "Between a bin's frequencies and its mean prediction [default: total-variation]";
    }
}
