//! One call that says whether predictions are calibrated, how far off they are, and where.

mod groups;
mod measures;
mod text;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::analysis::data::Data;
use crate::analysis::{Analysis, Context, Figure, Options, View, methods};
use crate::base::number::{Short, percent};
use crate::base::version::FormatVersion;
use crate::estimator::{Estimate, Span};
use crate::hypothesis::Finding;
use crate::score::Decomposition;

/// The level of the verdict, and of all findings together.
const LEVEL: f64 = 0.05;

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
    /// The verdict at level 0.05, in a sentence.
    pub verdict: String,
    /// How large the error is and, if calibration was not rejected, what could have been missed.
    pub summary: String,
    /// Calibration errors, the headline one first. The binned ones have a range under calibration.
    pub errors: Vec<Estimate>,
    /// Proper scores, as losses, with standard errors.
    pub scores: Vec<Estimate>,
    /// For classes: the Brier score in its parts.
    pub decomposition: Option<Decomposition>,
    /// For the real line: how many outcomes central intervals hold.
    pub coverage: Vec<Coverage>,
    /// What is wrong. A calibrated model shows any finding, here or in a subgroup, at most 5% of
    /// the time.
    pub findings: Vec<Finding>,
    /// The number of outcomes that had predicted probability 0.
    pub zero_probability: usize,
    /// What defines the subgroups.
    pub by: Option<String>,
    /// The subgroups, the smallest p-value first.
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

/// How many outcomes fall in the central prediction intervals of one level.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The predicted share.
    pub level: f64,
    /// The observed share. For counts and ensembles the intervals' ends are randomised.
    pub frequency: f64,
}

/// One subgroup of a [`Report`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subgroup {
    /// The value that its rows share.
    pub name: String,
    /// The number of rows.
    pub n: usize,
    /// The exact test's p-value, adjusted for the other subgroups and the test on all rows.
    pub p_value: f64,
    /// The headline calibration error.
    pub error: Estimate,
    /// What is wrong in it.
    pub findings: Vec<Finding>,
}

impl Estimate {
    /// The normal 95% confidence interval.
    pub(crate) fn interval(&self) -> Option<Span> {
        self.standard_error
            .map(|error| Span { low: self.value - 1.96 * error, high: self.value + 1.96 * error })
    }

    /// The name without the conventions in brackets.
    pub(crate) fn short_name(&self) -> &str {
        self.name.split(" (").next().unwrap_or(&self.name)
    }
}

impl Report {
    /// The report on a reference to a [`Dataset`](crate::Dataset) of a built-in family. For any
    /// other family, the [exact test](crate::hypothesis::ExactTest) gives verdict and findings.
    pub fn new<'a>(data: impl Into<Analysis<'a>>) -> Result<Self> {
        data.into().report(&Options::new())
    }

    /// Whether calibration is rejected at level 0.05.
    pub fn is_rejected(&self) -> bool {
        self.p_value <= LEVEL
    }
}

impl Analysis<'_> {
    /// The report, with any of the options for lens, seed, draws, bins and kernel.
    pub fn report(&self, options: &Options) -> Result<Report> {
        let answer = self.answer(options, |view, context| build(view, self.groups.as_ref(), context))?;
        Ok(Report { assumptions: answer.assumptions, warnings: answer.warnings, ..answer.result })
    }
}

/// Bonferroni's adjustment for a test that gets this share of the level.
fn adjusted(mut findings: Vec<Finding>, share: f64) -> Vec<Finding> {
    findings.iter_mut().for_each(|finding| finding.p_value = (finding.p_value / share).min(1.0));
    findings
}

fn build(view: &View<'_>, by: Option<&(String, Vec<String>)>, context: &Context<'_>) -> Result<Report> {
    let draws = context.count("draws")?.unwrap_or(methods::DRAWS);
    if draws < 19 {
        context.warn("with fewer than 19 draws, no p-value can reach 0.05");
    }
    let groups =
        by.map(|(_, groups)| groups::judge(view, groups, draws, context)).transpose()?.unwrap_or_default();
    let share = if by.is_some() { 0.5 } else { 1.0 };
    let test = methods::exact(view, draws, share * LEVEL, context)?;
    let mut report = Report {
        format_version: FormatVersion,
        version: env!("CARGO_PKG_VERSION").into(),
        family: view.data.family().into(),
        n: test.n,
        p_value: test.p_value,
        verdict: String::new(),
        summary: String::new(),
        errors: Vec::new(),
        scores: Vec::new(),
        decomposition: None,
        coverage: Vec::new(),
        findings: adjusted(test.findings, share),
        zero_probability: 0,
        by: by.map(|(name, _)| name.clone()),
        groups,
        figures: Vec::new(),
        seed: context.seed,
        draws,
        assumptions: Vec::new(),
        warnings: Vec::new(),
    };
    measures::fill(&mut report, view, context)?;
    (report.verdict, report.summary) = words(&report, view);
    Ok(report)
}

fn words(report: &Report, view: &View<'_>) -> (String, String) {
    let (p, error) = (Short::new(report.p_value), &report.errors[0]);
    let range = error
        .calibrated_range
        .map_or(String::new(), |range| format!(", where a calibrated model would score {range}"));
    let size = format!("The {} is {}{range}.", error.short_name(), Short::new(error.value));
    if report.is_rejected() {
        let floor = if report.p_value * (report.draws + 1) as f64 <= 1.000_001 {
            format!(", the smallest that {} draws allow", report.draws)
        } else {
            String::new()
        };
        let is_hidden = error.calibrated_range.is_some_and(|range| error.value <= range.high);
        let hidden = if is_hidden {
            " So this one number does not show the fault; the test looks at more."
        } else {
            ""
        };
        return (format!("Not calibrated (p = {p}{floor})."), size + hidden);
    }
    // One statistic among all of them needs about 3.4 standard errors to be found four times in five.
    let reach = |variance: f64| 3.4 * (variance / report.n as f64).sqrt();
    let missed = match measures::confidence_variance(view) {
        Some(variance) => {
            let gap = reach(variance).max(3.0 / report.n as f64).min(1.0);
            format!(
                "a gap of about {} between predicted and observed frequency could go unseen",
                percent(gap)
            )
        }
        None => format!(
            "a bias of about {} standard deviations, or spreads off by {:.0}%, could go unseen{}",
            Short::new((100.0 * reach(1.0)).ceil() / 100.0),
            (100.0 * reach(0.5).exp_m1()).ceil(),
            // The sizes are in normal scores, which other families' faults can move less.
            if matches!(view.data, Data::Normal(_)) {
                ""
            } else {
                ", and for this family so could larger ones"
            }
        ),
    };
    let in_groups = if report.groups.iter().any(|group| group.p_value <= LEVEL) {
        " overall, but some subgroups are not calibrated"
    } else {
        ""
    };
    let caution = format!("That does not prove calibration: with {} rows, {missed}.", report.n);
    (format!("No miscalibration found (p = {p}){in_groups}."), format!("{caution} {size}"))
}
