//! The output types of a hub that can be judged.

use crate::base::moment::Moment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Quantile,
    Sample,
    Pmf,
    Cdf,
}

use Output::{Cdf, Pmf, Quantile, Sample};

impl Output {
    /// Those that a score or an estimate can take, from the best. A report has no name.
    pub(super) fn for_name(name: &str) -> &'static [Self] {
        match name {
            "wis" => &[Quantile],
            "crps" | "fair-crps" | "energy" => &[Sample],
            "brier" | "log-loss" | "spherical" | "rps" => &[Pmf, Cdf],
            "" | "exact" | "pinball" | "coverage" => &[Quantile, Sample, Pmf, Cdf],
            _ => &[Pmf, Cdf, Sample, Quantile],
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Quantile => "quantile",
            Sample => "sample",
            Pmf => "pmf",
            Cdf => "cdf",
        }
    }

    /// The family, and its parameter.
    pub(super) fn family(self) -> [&'static str; 2] {
        match self {
            Quantile => ["quantiles", "quantiles"],
            Sample => ["ensemble", "members"],
            Pmf | Cdf => ["categorical", "probs"],
        }
    }

    pub(super) fn has_classes(self) -> bool {
        matches!(self, Pmf | Cdf)
    }
}

/// Where a threshold or an outcome lies: by its number, its date, or its place in one of the hub's `orders`.
pub(super) fn rank(label: &str, orders: &[Vec<String>]) -> Option<f64> {
    let date = || Moment::parse(label).map(|moment| moment.since_1970().as_secs_f64());
    label.parse().ok().or_else(date).or_else(|| listed_at(label, orders))
}

pub(super) fn listed_at(label: &str, orders: &[Vec<String>]) -> Option<f64> {
    orders.iter().find_map(|order| order.iter().position(|own| own == label)).map(|place| place as f64)
}
