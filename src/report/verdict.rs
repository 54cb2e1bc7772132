//! The conclusion, and the report's first two sentences.

use super::{Conclusion, Decision, LEVEL, Report};
use crate::Result;
use crate::base::number::{Short, counted};
use crate::context::Context;
use crate::kind::{Kind, Subject, Unseen};
use crate::numeric::special::student_from_normal;

/// The standard errors with which one statistic among all of them is found four times in five.
const FOUND: f64 = 3.4;
/// With fewer independent units, the test could hardly show even a gross fault.
const FEWEST_UNITS: f64 = 9.5;

/// Why a test with so many draws could hardly have rejected these rows.
#[derive(Clone)]
pub(super) enum Blindness {
    Draws(usize),
    Rows(String),
}

impl Blindness {
    pub(super) fn of(subject: Subject<'_, '_>, draws: usize) -> Result<Option<Self>> {
        if 1.0 / (draws + 1) as f64 > LEVEL {
            return Ok(Some(Self::Draws(draws)));
        }
        let (count, name) = subject.units()?;
        let few = (count < FEWEST_UNITS)
            .then(|| format!("in effect the number of independent {name} is only {count:.0}"));
        Ok(few.or(subject.kind().blind().map(Into::into)).map(Self::Rows))
    }

    fn cause(&self) -> String {
        match self {
            Self::Draws(draws) => format!("with {} no p-value can reach {LEVEL}", counted(*draws, "draw")),
            Self::Rows(cause) => cause.clone(),
        }
    }
}

impl Conclusion {
    pub(super) fn new(p_value: f64, blindness: Option<&Blindness>) -> Self {
        match blindness {
            _ if p_value <= LEVEL => Self::Rejected,
            Some(_) => Self::CannotTell,
            None => Self::NotRejected,
        }
    }
}

/// What the test would have found four times in five.
pub(super) fn unseen(report: &Report, subject: Subject<'_, '_>, context: &Context<'_>) -> Result<Unseen> {
    // Under a design the variances rest on its units.
    let errors = match report.design {
        Some(_) => student_from_normal(FOUND, subject.units()?.0 - 1.0),
        None => FOUND,
    };
    let kind: Box<dyn Kind> = subject.kind();
    kind.unseen(errors, report.effective_rows.unwrap_or(report.n as f64), &context.silent())
}

/// The verdict and the summary.
pub(super) fn words(report: &Report, blindness: Option<&Blindness>) -> (String, String) {
    let p = Short::new(report.p_value);
    let error = &report.errors[0];
    let range = error
        .calibrated_range
        .map_or(String::new(), |range| format!(", where a calibrated model would score {range}"));
    let totals = report.totals_in_words().filter(|_| report.is_of_rare_event());
    let size = totals.clone().unwrap_or(format!(
        "The {} is {}{range}.",
        error.short_name(),
        Short::new(error.value)
    ));
    if report.is_rejected() {
        let is_floor = (report.p_value * (report.draws + 1) as f64).round() <= 1.0;
        let floor = if is_floor {
            format!(", the smallest that {} draws allow", report.draws)
        } else {
            String::new()
        };
        let hidden = if error.excess() > 0.0 || totals.is_some() {
            ""
        } else {
            " So this one number does not show the fault; the test looks at more."
        };
        return (format!("Not calibrated (p = {p}{floor})."), size + hidden);
    }
    let but = match report.groups.iter().filter(|group| group.p_value <= LEVEL).count() {
        0 if report.decision == Some(Decision::Beyond) => {
            " by the test, but an error is beyond the tolerance"
        }
        0 => "",
        1 => " overall, but one subgroup is not calibrated",
        _ => " overall, but some subgroups are not calibrated",
    };
    if let Some(blindness) = blindness {
        let verdict = format!("Cannot tell (p = {p}){but}: {}.", blindness.cause());
        return (verdict, format!("Even a gross fault could go unseen. {size}"));
    }
    let rows = match report.effective_rows {
        Some(worth) => format!("the equal of {worth:.0} independent rows"),
        None => counted(report.n, "row"),
    };
    let caution = report
        .unseen
        .as_ref()
        .map(|unseen| format!("That does not prove calibration: with {rows}, {}. ", unseen.text));
    (format!("No miscalibration found (p = {p}){but}."), caution.unwrap_or_default() + &size)
}
