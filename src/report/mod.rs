//! One call that says whether predictions are calibrated, how far off they are, and where.

mod advice;
mod build;
mod features;
mod figures;
mod group_table;
mod groups;
mod markdown;
mod measures;
mod summed;
mod text;
mod tolerance;
mod verdict;
mod worst;

pub use summed::ReportTotals;
#[cfg(feature = "io")]
pub(crate) use summed::Stream;
pub(crate) use text::paragraph;
pub(crate) use tolerance::asked as asked_tolerance;

pub use crate::kind::{Coverage, Unseen};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::analysis::{Analysis, Figure, Options};
use crate::base::version::FormatVersion;
use crate::context::Context;
use crate::engine::Settings;
use crate::estimator::Estimate;
use crate::hypothesis::{Finding, LEVEL, TestResult};
use crate::kind::{Detail, Subject};
use crate::score::Decomposition;
use crate::view::View;

/// The verdict of the [exact test](crate::hypothesis::ExactTest), the size of the errors, and
/// where they lie. It prints as text, serialises, and with the `plot` feature becomes an HTML page.
///
/// ```
/// use calibrant::{Report, prelude::*};
///
/// let data = Dataset::from_results([0.9; 50].map(Bernoulli::new), (0..50).map(|i| i % 2 == 0))?;
/// let report = Report::new(&data)?;
/// assert!(report.p_value < 0.05);
/// println!("{report}");
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    format_version: FormatVersion,
    /// The version of Calibrant that made it.
    pub version: String,
    /// The family, after any lens.
    pub family: String,
    /// The number of rows.
    pub n: usize,
    /// The p-value of the exact test on all rows.
    pub p_value: f64,
    /// Whether a calibrated model is rejected exactly as often as the p-value says, or only about as often.
    #[serde(default)]
    pub level: Level,
    /// The weights, clusters and time in words, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub design: Option<String>,
    /// With a design: how many independent rows of equal weight would show a shared fault as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_rows: Option<f64>,
    /// What the test comes to. Only a stored report can lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<Conclusion>,
    /// If calibration is not rejected: what could have been missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unseen: Option<Unseen>,
    /// The verdict at level 0.05, in a sentence.
    pub verdict: String,
    /// How large the error is and, if calibration was not rejected, what could have been missed.
    pub summary: String,
    /// With the option `tolerance`: whether the true error is small enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// What that rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    /// Calibration errors, each with its range under calibration. The one that best shows the fault
    /// comes first, so tell them apart by their `key`.
    pub errors: Vec<Estimate>,
    /// Proper scores, as losses, with standard errors.
    pub scores: Vec<Estimate>,
    /// Totals, coefficients and skill, as far as the family has them. See [`measure`](Self::measure).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<Estimate>,
    /// For classes: the Brier score in its parts.
    pub decomposition: Option<Decomposition>,
    /// For the real line: how many outcomes central intervals hold.
    pub coverage: Vec<Coverage>,
    /// What is wrong. There is a finding exactly when calibration is rejected.
    pub findings: Vec<Finding>,
    /// The number of outcomes that had predicted probability 0. An ensemble's misses do not count.
    pub zero_probability: usize,
    /// If the rows have identifiers: those whose outcomes were least expected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worst_rows: Vec<WorstRow>,
    /// What to do next.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub next: String,
    /// What defines the subgroups.
    pub by: Option<String>,
    /// The subgroups: those that are rejected by the size of their error, then the others by p-value.
    pub groups: Vec<Subgroup>,
    /// The diagrams that suit the family.
    pub figures: Vec<Figure>,
    /// The seed.
    pub seed: u64,
    /// The exact test's number of redraws.
    pub draws: usize,
    /// How the input was read, and the conventions used.
    pub assumptions: Vec<String>,
    /// What may not be as the user meant it. `Display` leaves these out.
    pub warnings: Vec<String>,
}

/// What a test comes to at level 0.05.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Conclusion {
    /// The predictions are not calibrated.
    Rejected,
    /// No fault was found, though a gross one would have been.
    NotRejected,
    /// Even a gross fault could hardly have shown: in under ten independent rows, clusters or stretches of time, in an
    /// ensemble of one, or with too few draws.
    CannotTell,
}

/// How far a [`Report`]'s p-value can be taken at face value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// At any number of independent rows.
    #[default]
    Exact,
    /// As the independent units of a [`Design`](crate::Design), or the events among censored times, grow many.
    /// Also for large data, which are [summed](ReportTotals).
    Approximate,
}

/// One subgroup of a [`Report`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subgroup {
    /// The value that its rows share.
    pub name: String,
    /// The number of rows.
    pub n: usize,
    /// The exact test's p-value, adjusted so that a calibrated model has any subgroup at or below α
    /// at most a share α/2 of the time.
    pub p_value: f64,
    /// What its test comes to. Only a stored report can lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<Conclusion>,
    /// The test's number of redraws, which grows with the number of subgroups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draws: Option<usize>,
    /// The headline calibration error.
    pub error: Estimate,
    /// For one event, or censored times: the number of rows that had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events: Option<usize>,
    /// Its proper scores.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Estimate>,
    /// For the real line: how many of its outcomes central intervals hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    /// What is wrong in it.
    pub findings: Vec<Finding>,
}

impl Report {
    /// The report on a reference to a [`Dataset`](crate::Dataset) of a built-in family, or of any
    /// [`Reportable`](crate::Reportable) one.
    pub fn new<'a>(data: impl Into<Analysis<'a>>) -> Result<Self> {
        data.into().report(&Options::new())
    }

    /// Whether calibration is rejected at level 0.05.
    pub fn is_rejected(&self) -> bool {
        self.p_value <= LEVEL
    }

    /// The smallest adjusted p-value of any subgroup, for a gate that covers subgroups too.
    pub fn subgroup_p_value(&self) -> Option<f64> {
        self.groups.iter().map(|group| group.p_value).reduce(f64::min)
    }
}

/// The one error that stands for a view.
pub(crate) fn headline(view: &View<'_>, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
    view.kind().headline(findings, context)
}

/// The default test, and the error that a report would lead with if that found nothing.
pub(crate) fn tested(
    view: &View<'_>,
    settings: Settings,
    context: &Context<'_>,
) -> Result<(TestResult, Estimate)> {
    let sum = || summed::of_view(view, &|row| row, Detail::Report, context);
    let summed = view.is_summed(context).then(sum).transpose()?;
    let subject = summed
        .as_ref()
        .map_or(Subject { view, sums: None }, |(sums, sample)| Subject { view: sample, sums: Some(sums) });
    Ok((subject.test(view, settings, context)?, subject.kind().headline(&[], context)?))
}

/// How the true calibration error compares with a tolerance. Either of the first two is wrong at most
/// about 2.5% of the time for each error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Decision {
    /// The upper bound of every binned error is at most the tolerance, and no larger error can be learned: in all rows, or
    /// in any subgroup, label or coordinate.
    Within,
    /// The lower bound of a binned or a learned error is above it.
    Beyond,
    /// Neither.
    Undecided,
}

/// What a [`Decision`] rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tolerance {
    /// The tolerance.
    pub value: f64,
    /// The key of the error that decided, or that left it open.
    pub key: String,
    /// If undecided: about how many rows like these would settle it, unless the error seems too near.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows_needed: Option<usize>,
    /// The decision in words, with what the tolerance bounds.
    pub text: String,
}

/// A row whose outcome was among the least expected. Even a calibrated model has some: among n rows,
/// chances near 1/n are usual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorstRow {
    /// What the user calls it.
    pub id: String,
    /// The predicted probability of its class, or of an outcome as far out on its side.
    pub chance: f64,
}
