//! How the rows were sampled: their weights, and which of them may depend on each other.
//!
//! Redraws cannot imitate a dependence that is unknown, or a sampling that looked at the outcomes. So
//! under a design every range, band and p-value rests on sums over rows, whose variance `sums`
//! estimates from the independent units that `layout` finds.

mod census;
mod covariate;
mod folds;
mod kept;
mod layout;
mod running;
mod seat;
mod sum;
mod sums;

pub(crate) use census::Census;
pub(crate) use covariate::Covariate;
pub(crate) use kept::{Kept, unlike};
pub(crate) use layout::{Layout, Ranks};
pub(crate) use running::{Pools, Running};
pub(crate) use seat::Seat;
pub(crate) use sum::{Stance, Sum, Term};
pub(crate) use sums::Sums;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::numeric::summary::Total;
use crate::{Column, Error, Result};

/// Sample weights, clusters, time and covariates, for [`Dataset::with_design`](crate::Dataset::with_design).
///
/// They combine freely, and survive lenses and selections. A method either honours all of them or
/// refuses. Tests and ranges are then approximate, and need about 20 independent units.
///
/// ```
/// use calibrant::{Design, prelude::*};
///
/// let data = Dataset::from_results([0.5, 1.0, 0.0].map(Bernoulli::new), [true; 3])?;
/// let data = data.with_design(Design::new().weights([1.0, 3.0, 0.0]).clusters(["a", "b", "b"]))?;
/// assert_eq!(MeanScore::new(Brier).estimate(&data)?, 0.0625);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Design {
    /// On a data set they are positive, and were divided by `scale` to have mean 1.
    weights: Option<Column<f64>>,
    scale: f64,
    /// A hash of each row's label, which is the same in every batch.
    clusters: Option<Column<u64>>,
    times: Option<Column<f64>>,
    steps: Option<usize>,
    covariates: Vec<Covariate>,
    /// If each row stands for many equal ones: their number, and how many of equal weight they are worth.
    copies: Option<Column<[f64; 2]>>,
    /// Whether the clusters, and the times, are only positions within this batch.
    is_counted: [bool; 2],
    /// Clones share it, even if they were made before it was needed.
    layout: Arc<OnceLock<Layout>>,
}

/// Weights that differ by less were only stored in another precision.
const SAME_WEIGHT: f64 = 1e-6;
/// With fewer independent units the test loses most of its power.
const NEEDED: f64 = 20.0;
/// A series has about 17 stretches unless it is very long, and their level holds a little sooner.
const NEEDED_STRETCHES: f64 = 15.0;

/// Independent units of one kind.
pub(crate) struct Units {
    /// Their effective number, if they were all of one size.
    pub(crate) count: f64,
    pub(crate) name: &'static str,
    /// For a verdict.
    pub(crate) needed: f64,
}

impl Units {
    /// What to say if they are too few.
    pub(crate) fn caution(&self) -> Option<String> {
        let Self { count, name, needed } = self;
        (*count < needed - 0.5).then(|| {
            format!(
                "in effect the number of independent {name} is only {count:.0}, where about {needed} are needed; so p-values and ranges are rough, and only gross faults can show"
            )
        })
    }
}

/// FNV-1a. Accumulators store it, so it must never change.
struct Label(u64);

impl Write for Label {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 =
            text.bytes().fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Ok(())
    }
}

fn hashed(label: impl Display) -> u64 {
    let mut hash = Label(0xcbf2_9ce4_8422_2325);
    // Only the label's own `fmt` could fail, and what it wrote until then still tells it apart.
    let _ = write!(hash, "{label}");
    hash.0
}

fn single_cluster() -> Error {
    Error::degenerate("all rows are in one single cluster, so nothing shows how much clusters vary")
        .with_hint("at least two clusters are needed, and about 20 for a verdict")
}

fn picked<X: Copy>(column: &Option<Column<X>>, rows: &[usize]) -> Option<Column<X>> {
    column.as_ref().map(|column| rows.iter().map(|&row| column[row]).collect())
}

impl Design {
    /// Independent rows of equal weight.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many cases each row stands for, on any scale. They may depend on the outcome, as in a
    /// case-control sample. A row of weight 0 is dropped.
    #[must_use]
    pub fn weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { weights: Some(weights.into_iter().collect()), scale: 1.0, layout: Arc::default(), ..self }
    }

    /// Rows whose labels print alike may depend on each other in any way.
    #[must_use]
    pub fn clusters(self, labels: impl IntoIterator<Item = impl Display>) -> Self {
        let (clusters, is_counted) =
            (Some(labels.into_iter().map(hashed).collect()), [false, self.is_counted[1]]);
        Self { clusters, is_counted, layout: Arc::default(), ..self }
    }

    /// For clusters that are the first axis of an array, and so never reach across batches.
    pub(crate) fn counted_clusters(self, positions: impl IntoIterator<Item = usize>) -> Self {
        let design = self.clusters(positions);
        Self { is_counted: [true, design.is_counted[1]], ..design }
    }

    /// When each forecast was made, in any order. The distinct times are the periods. Rows of one
    /// period, or of nearby ones, may depend on each other.
    #[must_use]
    pub fn times(self, times: impl IntoIterator<Item = f64>) -> Self {
        // Adding 0 makes −0 and 0 one time.
        let times = Some(times.into_iter().map(|time| time + 0.0).collect());
        Self { times, is_counted: [self.is_counted[0], false], layout: Arc::default(), ..self }
    }

    /// For periods that are the first axis of an array.
    pub(crate) fn counted_times(self, positions: impl IntoIterator<Item = usize>) -> Self {
        let design = self.times(positions.into_iter().map(|position| position as f64));
        Self { is_counted: [design.is_counted[0], true], ..design }
    }

    /// Each outcome is known this many periods after its forecast; 1 by default. Without
    /// [`times`](Self::times), each row is a period.
    #[must_use]
    pub fn steps_ahead(self, steps: usize) -> Self {
        Self { steps: Some(steps), layout: Arc::default(), ..self }
    }

    /// Whether the rows are independent and of equal weight.
    pub fn is_plain(&self) -> bool {
        self.weights.is_none() && !self.is_dependent()
    }

    /// Whether it has clusters or time.
    pub fn is_dependent(&self) -> bool {
        self.clusters.is_some() || self.is_series()
    }

    pub(crate) fn is_series(&self) -> bool {
        self.times.is_some() || self.steps.is_some()
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps.unwrap_or(1)
    }

    /// Unless the periods are only the rows' positions.
    pub(crate) fn given_times(&self) -> Option<&[f64]> {
        self.times.as_deref().filter(|_| !self.is_counted[1])
    }

    /// A hash of each row's cluster, which is the same in every batch, unless the clusters are only positions within this one.
    pub(crate) fn cluster_marks(&self) -> Option<(&[u64], bool)> {
        self.clusters.as_deref().map(|all| (all, self.is_counted[0]))
    }

    /// On the user's scale, without the last digits, which depend on the other rows.
    pub(crate) fn given_weight(&self, row: usize) -> f64 {
        const LOST_BITS: u32 = 24;
        let weight = self.all_weights().map_or(1.0, |all| all[row] * self.scale);
        f64::from_bits((weight.to_bits() + (1 << (LOST_BITS - 1))) >> LOST_BITS << LOST_BITS)
    }

    pub(crate) fn all_weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// How many rows this one stands for.
    pub(crate) fn copies(&self, row: usize) -> usize {
        self.copies.as_ref().map_or(1, |copies| copies[row][0] as usize)
    }

    /// The same for each row, unless it is 1.
    pub(crate) fn all_copies(&self) -> Option<Vec<f64>> {
        Some(self.copies.as_ref()?.iter().map(|copies| copies[0]).collect())
    }

    /// How many rows these stand for.
    pub(crate) fn count(&self, rows: impl ExactSizeIterator<Item = usize>) -> usize {
        if self.copies.is_some() { rows.map(|row| self.copies(row)).sum() } else { rows.len() }
    }

    /// The weighted mean of a number of each of `n` rows.
    pub(crate) fn mean(&self, n: usize, value: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut weight) = (Total::default(), Total::default());
        for row in 0..n {
            sum.add(self.weight(row) * value(row));
            weight.add(self.weight(row));
        }
        sum.value() / weight.value()
    }

    /// Checks each of `n` rows. Returns the design of those whose weight is not 0, and their indices
    /// unless they are all.
    pub(crate) fn checked(mut self, n: usize) -> Result<(Self, Option<Vec<usize>>)> {
        let lengths = [
            ("weights", self.weights.as_ref().map(|all| all.len())),
            ("clusters' labels", self.clusters.as_ref().map(|all| all.len())),
            ("times", self.times.as_ref().map(|all| all.len())),
        ];
        for (name, length) in lengths {
            check::size(&format!("the number of {name}"), length.unwrap_or(n), n)?;
        }
        for Covariate { name, values, .. } in &self.covariates {
            check::size(&format!("the number of values of {name:?}"), values.len(), n)?;
        }
        for (row, &time) in self.times.iter().flatten().enumerate() {
            check::finite("the time", time).map_err(|error| error.at_row(row))?;
        }
        for (row, &weight) in self.weights.iter().flatten().enumerate() {
            if !(weight >= 0.0 && weight.is_finite()) {
                return Err(
                    Error::invalid("the sample weight", weight, "a finite number, 0 or more").at_row(row)
                );
            }
        }
        if let Some(steps) = self.steps {
            check::count("the number of steps ahead", steps, 1, crate::limits::ROWS)?;
            self.is_counted[1] |= self.times.is_none();
            self.times.get_or_insert_with(|| (0..n).map(|row| row as f64).collect());
        }
        self.layout = Arc::default();
        let Some(weights) = self.all_weights().filter(|weights| weights.contains(&0.0)) else {
            return Ok((self.normalised(), None));
        };
        let kept: Vec<usize> = (0..n).filter(|&row| weights[row] > 0.0).collect();
        if kept.is_empty() {
            return Err(Error::degenerate("all sample weights are zero, so no row counts"));
        }
        Ok((self.select(&kept), Some(kept)))
    }

    fn normalised(self) -> Self {
        let Some(weights) = self.all_weights() else { return self };
        let largest = weights.iter().copied().fold(0.0, f64::max);
        let mean = weights.iter().map(|weight| weight / largest).sum::<f64>() / weights.len() as f64;
        // The cube of a weight must not vanish, or a bin that holds only such rows would have no mean.
        let weights = Some(weights.iter().map(|weight| (weight / largest / mean).max(1e-70)).collect());
        Self { weights, scale: self.scale * largest * mean, ..self }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let (weights, clusters, times) =
            (picked(&self.weights, rows), picked(&self.clusters, rows), picked(&self.times, rows));
        let covariates = self.covariates.iter().map(|covariate| covariate.select(rows)).collect();
        Self {
            weights,
            clusters,
            times,
            covariates,
            copies: picked(&self.copies, rows),
            layout: Arc::default(),
            ..*self
        }
        .normalised()
    }

    /// The first part in which a row differs from one of another design.
    pub(crate) fn difference(&self, row: usize, other: &Self, its_row: usize) -> Option<&'static str> {
        let cluster =
            |design: &Self, row: usize| design.cluster_marks().filter(|own| !own.1).map(|own| own.0[row]);
        let time = |design: &Self, row: usize| design.given_times().map(|all| all[row]);
        let parts = [
            (
                (self.given_weight(row) / other.given_weight(its_row) - 1.0).abs() > SAME_WEIGHT,
                "sample weight",
            ),
            (cluster(self, row) != cluster(other, its_row), "cluster"),
            (time(self, row) != time(other, its_row), "time"),
        ];
        parts.into_iter().find(|part| part.0).map(|part| part.1)
    }

    /// The rows of several, one below the other. They must have the same parts.
    pub(crate) fn joined(parts: &[Self]) -> Option<Self> {
        let first = parts.first()?;
        let shape =
            |part: &Self| (part.weights.is_some(), part.clusters.is_some(), part.times.is_some(), part.steps);
        let weights = |part: &Self| {
            part.weights.iter().flat_map(|all| all.iter()).map(|w| w * part.scale).collect::<Vec<_>>()
        };
        let clusters = parts.iter().flat_map(|part| &part.clusters).flat_map(|all| all.iter().copied());
        let times = parts.iter().flat_map(|part| &part.times).flat_map(|all| all.iter().copied());
        let all = Self {
            weights: first.weights.as_ref().map(|_| parts.iter().flat_map(weights).collect()),
            scale: 1.0,
            clusters: first.clusters.as_ref().map(|_| clusters.collect()),
            times: first.times.as_ref().map(|_| times.collect()),
            steps: first.steps,
            ..Self::default()
        };
        parts.iter().all(|part| shape(part) == shape(first)).then(|| all.normalised())
    }

    /// For a piece of one computation, so the weights keep their scale.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        Self {
            weights: self.weights.as_ref().map(|all| all.slice(rows.clone())),
            clusters: self.clusters.as_ref().map(|all| all.slice(rows.clone())),
            times: self.times.as_ref().map(|all| all.slice(rows)),
            covariates: Vec::new(),
            copies: None,
            layout: Arc::default(),
            ..*self
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::new(self.clusters.as_deref(), self.times.as_deref(), self.steps()))
    }

    /// Fails unless some rows are independent of others.
    pub(crate) fn check_units(&self) -> Result<()> {
        let layout = self.layout();
        if layout.cluster_count() == Some(1) {
            return Err(single_cluster());
        }
        match layout.period_count() {
            Some(periods) if periods <= self.steps() => Err(Error::degenerate(format!(
                "the forecasts are {} ahead, but there {} only {}, so all of them overlap",
                counted(self.steps(), "step"),
                if periods == 1 { "is" } else { "are" },
                counted(periods, "period"),
            ))
            .with_hint(format!(
                "{} counts periods, which are the distinct times or else the rows",
                flag("steps-ahead")
            ))),
            _ => Ok(()),
        }
    }

    /// Of the kinds of unit among `n` rows, the scarcest.
    pub(crate) fn units(&self, n: usize) -> Result<Units> {
        let kinds = [
            Some(("rows", NEEDED)),
            self.clusters.as_ref().map(|_| ("clusters", NEEDED)),
            self.is_series().then_some(("stretches of time", NEEDED_STRETCHES)),
        ];
        let sum = self.sum(n, &|_| Term::value(0.0))?;
        let all = sum.groupings.iter().zip(kinds.into_iter().flatten());
        let all = all.map(|(grouping, (name, needed))| Units { count: grouping.units, name, needed });
        let scarcer =
            |a: Units, b: Units| if b.count / b.needed <= a.count / a.needed + 1e-6 { b } else { a };
        Ok(all.fold(Units { count: f64::INFINITY, name: "rows", needed: 1.0 }, scarcer))
    }

    /// Such as "sample weights and clusters".
    fn parts(&self) -> String {
        let parts = [
            (self.weights.is_some(), "sample weights"),
            (self.clusters.is_some(), "clusters"),
            (self.is_series(), "time"),
        ];
        parts.iter().filter(|part| part.0).map(|part| part.1).collect::<Vec<_>>().join(" and ")
    }

    /// For a `method` that needs independent rows of equal weight.
    pub(crate) fn refuse(&self, method: &str, instead: &str) -> Result<()> {
        if self.is_plain() {
            return Ok(());
        }
        Err(Error::unsupported(format!("{method} cannot allow for {}", self.parts())).with_hint(instead))
    }

    /// As `refuse`, for a test.
    pub(crate) fn refuse_test(&self, test: &str) -> Result<()> {
        self.refuse(test, "the report and the default test, `exact`, can")
    }

    /// Such as "weighted, in 50 clusters".
    pub(crate) fn in_words(&self) -> String {
        let layout = self.layout();
        let periods = |count: usize| {
            format!("over {}, {} ahead", counted(count, "period"), counted(self.steps(), "step"))
        };
        let parts = [
            self.weights.as_ref().map(|_| "weighted".into()),
            layout.cluster_count().map(|count| format!("in {}", counted(count, "cluster"))),
            layout.period_count().map(periods),
        ];
        parts.into_iter().flatten().collect::<Vec<String>>().join(", ")
    }
}

impl Design {
    /// Adds a number of each row, or NaN where it is missing. The [`Report`](crate::Report) searches
    /// covariates for subgroups in which the model fails. They must be known before the outcome.
    #[must_use]
    pub fn covariate(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.covariates.push(Covariate {
            name: name.into(),
            values: values.into_iter().collect(),
            levels: None,
        });
        self
    }

    /// As [`covariate`](Self::covariate), for labels. One that prints as nothing is missing.
    #[must_use]
    pub fn factor(mut self, name: &str, labels: impl IntoIterator<Item = impl Display>) -> Self {
        let labels: Vec<String> = labels.into_iter().map(|label| label.to_string()).collect();
        let mut places = BTreeMap::<&str, f64>::new();
        places.extend(labels.iter().filter(|label| !label.is_empty()).map(|label| (label.as_str(), 0.0)));
        places.values_mut().zip(0..).for_each(|(place, k)| *place = f64::from(k));
        let values =
            labels.iter().map(|label| places.get(label.as_str()).copied().unwrap_or(f64::NAN)).collect();
        self.covariates.push(Covariate {
            name: name.into(),
            values,
            levels: Some(places.into_keys().map(Into::into).collect()),
        });
        self
    }

    pub(crate) fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }
}
