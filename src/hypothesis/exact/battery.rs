//! Statistics that share one pass over the outcomes.

use std::fmt;
use std::sync::Arc;

use rand::RngExt;

use super::{Finding, FindingKind};
use crate::{CalibrationLens, Dataset, Error, Generator, PredictiveDistribution, Result};

/// Data sets per pass.
pub(super) const LANES: usize = 32;

/// The data sets of one pass, which share their predictions with the observed data.
pub(super) enum Lanes<'b, D: PredictiveDistribution> {
    Given(&'b [Dataset<D>]),
    /// This many, which the battery draws itself, in whatever form is fastest for it.
    Redrawn(usize),
}

impl<D: PredictiveDistribution> Clone for Lanes<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: PredictiveDistribution> Copy for Lanes<'_, D> {}

impl<'b, D: PredictiveDistribution> Lanes<'b, D> {
    pub(super) fn count(self) -> usize {
        match self {
            Self::Given(batch) => batch.len(),
            Self::Redrawn(count) => count,
        }
    }

    fn given(self) -> Result<&'b [Dataset<D>]> {
        match self {
            Self::Given(batch) => Ok(batch),
            Self::Redrawn(_) => Err(Error::unsupported("an added statistic needs whole data sets")),
        }
    }
}

/// Findings, each with its own value of the statistic if that is a maximum over several.
pub(super) type Explanation = Vec<(Option<f64>, Finding)>;
type Value<'a> = Box<dyn Fn(&[f64]) -> f64 + Send + Sync + 'a>;
type Explain<'a> = Box<dyn Fn(&[f64], &[String]) -> Explanation + Send + Sync + 'a>;
type Totals<'a, D> = Box<dyn Fn(Lanes<'_, D>, &mut Generator) -> Result<Vec<Vec<f64>>> + Send + Sync + 'a>;

/// A function of one data set's totals, larger for worse calibration.
pub(super) struct Statistic<'a> {
    /// Its share of the level.
    pub(super) weight: f64,
    pub(super) value: Value<'a>,
    /// From the observed totals and the class names.
    pub(super) explain: Explain<'a>,
}

impl<'a> Statistic<'a> {
    pub(super) fn new(
        weight: f64,
        value: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
        explain: impl Fn(&[f64], &[String]) -> Finding + Send + Sync + 'a,
    ) -> Self {
        Self {
            weight,
            value: Box::new(value),
            explain: Box::new(move |totals, names| vec![(None, explain(totals, names))]),
        }
    }

    /// The largest of `count` values, each of which can be a finding of its own.
    pub(super) fn largest(
        weight: f64,
        count: usize,
        value: impl Fn(&[f64], usize) -> f64 + Clone + Send + Sync + 'a,
        explain: impl Fn(&[f64], usize, &[String]) -> Finding + Send + Sync + 'a,
    ) -> Self {
        let each = value.clone();
        Self {
            weight,
            value: Box::new(move |totals| (0..count).map(|k| value(totals, k)).fold(f64::MIN, f64::max)),
            explain: Box::new(move |totals, names| {
                (0..count).map(|k| (Some(each(totals, k)), explain(totals, k, names))).collect()
            }),
        }
    }

    /// Marks the findings that another fault could have caused.
    pub(super) fn screened(self, is_artefact: impl Fn(&[f64], &Finding) -> bool + Send + Sync + 'a) -> Self {
        let Self { weight, value, explain } = self;
        let marked = move |totals: &[f64], names: &[String]| {
            let mut findings = explain(totals, names);
            findings.iter_mut().for_each(|(_, finding)| finding.is_artefact = is_artefact(totals, finding));
            findings
        };
        Self { weight, value, explain: Box::new(marked) }
    }
}

pub struct Battery<'a, D: PredictiveDistribution> {
    /// The most data sets per pass.
    pub(super) lanes: usize,
    /// Sums over the rows, for each data set.
    pub(super) totals: Totals<'a, D>,
    pub(super) statistics: Vec<Statistic<'a>>,
}

impl<'a, D: PredictiveDistribution + 'a> Battery<'a, D> {
    pub(super) fn custom(
        name: String,
        statistic: Arc<impl Fn(&Dataset<D>) -> Result<f64> + Send + Sync + 'a>,
    ) -> Self {
        let explain = move |_: &[f64], _: &[String]| {
            Finding::new(FindingKind::Custom, format!("{name} is larger than calibration allows."))
        };
        Self {
            lanes: LANES,
            totals: Box::new(move |lanes, _| {
                lanes.given()?.iter().map(|data| Ok(vec![statistic(data)?])).collect()
            }),
            statistics: vec![Statistic::new(0.3, |totals| totals[0], explain)],
        }
    }

    /// This battery, for data that it sees through a lens.
    pub(super) fn behind<O, L>(self, name: String, lens: Arc<L>) -> Battery<'a, O>
    where
        O: PredictiveDistribution + 'a,
        L: CalibrationLens<O, Induced = D> + 'a,
    {
        let Self { lanes, totals, statistics } = self;
        let relabel = |Statistic { weight, value, explain }: Statistic<'a>| {
            let name = name.clone();
            let prefix = move |(value, finding): (Option<f64>, Finding)| {
                (
                    value,
                    Finding {
                        kind: FindingKind::Custom,
                        text: format!("Through {name}: {}", finding.text),
                        ..finding
                    },
                )
            };
            Statistic {
                weight: weight / 2.0,
                value,
                explain: Box::new(move |totals, _| explain(totals, &[]).into_iter().map(&prefix).collect()),
            }
        };
        Battery {
            lanes,
            statistics: statistics.into_iter().map(relabel).collect(),
            totals: Box::new(move |lanes, rng| {
                let seen = lanes.given()?.iter().map(|data| data.through_seeded(&*lens, rng.random()));
                totals(Lanes::Given(&seen.collect::<Result<Vec<_>>>()?), rng)
            }),
        }
    }
}

impl<D: PredictiveDistribution> fmt::Debug for Battery<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Battery").finish_non_exhaustive()
    }
}
