//! The report's first two sentences.

use super::{LEVEL, Report};
use crate::base::number::{Short, counted};
use crate::kind::Kind;
use crate::numeric::special::student_from_normal;

/// The standard errors with which one statistic among all of them is found four times in five.
const FOUND: f64 = 3.4;
/// With fewer independent units, variances are too rough to say what the test would find.
const FEWEST_UNITS: f64 = 10.0;

/// `worth` is the effective number of rows. The variances rest on `units` independent ones, if on the data.
fn unseen(kind: &dyn Kind, worth: f64, units: Option<f64>) -> String {
    match units {
        Some(units) if units < FEWEST_UNITS => "all but gross faults could go unseen".into(),
        Some(units) => kind.unseen(student_from_normal(FOUND, units - 1.0), worth),
        None => kind.unseen(FOUND, worth),
    }
}

/// The verdict and the summary. A design has so many independent `units`.
pub(super) fn words(report: &Report, units: Option<f64>, kind: &dyn Kind) -> (String, String) {
    let (p, error) = (Short::new(report.p_value), &report.errors[0]);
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
    let in_groups = match report.groups.iter().filter(|group| group.p_value <= LEVEL).count() {
        0 => "",
        1 => " overall, but one subgroup is not calibrated",
        _ => " overall, but some subgroups are not calibrated",
    };
    let (rows, unseen) = match report.effective_rows {
        Some(worth) => (format!("the equal of {worth:.0} independent rows"), unseen(kind, worth, units)),
        None => (counted(report.n, "row"), unseen(kind, report.n as f64, None)),
    };
    let caution = format!("That does not prove calibration: with {rows}, {unseen}.");
    (format!("No miscalibration found (p = {p}){in_groups}."), format!("{caution} {size}"))
}
