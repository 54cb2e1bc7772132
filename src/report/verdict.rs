//! The report's first two sentences.

use super::{LEVEL, Report, errors};
use crate::ability::Classes;
use crate::analysis::{Context, View};
use crate::base::number::{Short, counted, percent};
use crate::family::Normal;
use crate::numeric::special::student_from_normal;

/// The mean variance of whether the likeliest class occurs.
fn confidence_variance(classes: &Classes<'_>) -> f64 {
    let confidence = |row: usize| classes.probability(row, classes.top_class(row));
    classes.design().mean(classes.len(), |row| confidence(row) * (1.0 - confidence(row)))
}

/// Rounded up to a multiple of `unit`, or to two digits where that would be far more.
fn upward(value: f64, unit: f64) -> f64 {
    let unit = if value < 3.0 * unit { 10f64.powf(value.log10().floor() - 1.0) } else { unit };
    (value / unit).ceil() * unit
}

/// `n` is the effective number of rows. The variances rest on `units` independent ones, if on the data.
fn unseen(view: &View<'_>, n: f64, units: Option<f64>) -> String {
    if units.is_some_and(|units| units < 10.0) {
        return "all but gross faults could go unseen".into();
    }
    // One statistic among all of them needs about 3.4 standard errors to be found four times in five.
    let errors = units.map_or(3.4, |units| student_from_normal(3.4, units - 1.0));
    let reach = |variance: f64| errors * (variance / n).sqrt();
    if let Some(censoring) = &view.censoring {
        let events = (censoring.events() as f64 * n / view.data.len() as f64).max(1.0);
        let factor = Short::precise(1.0 + upward((errors / events.sqrt()).exp_m1(), 0.01));
        return format!(
            "a rate of events that is off by a factor of about {factor} could go unseen, and so could larger faults in some rows"
        );
    }
    let fault = match view.data.as_classes() {
        Some(classes) => {
            let gap = reach(confidence_variance(&classes)).max(3.0 / n).min(1.0);
            format!("a gap of about {} between predicted and observed frequency", percent(gap))
        }
        None => format!(
            "a bias of about {} standard deviations, or spreads off by {}%,",
            Short::new(upward(reach(1.0), 0.01)),
            Short::new(upward(100.0 * reach(0.5).exp_m1(), 1.0)),
        ),
    };
    // The sizes are in normal scores, which the faults of other families and of ensembles can move less.
    if view.data.typed::<Normal>().is_some() || view.data.classes().is_some() && !view.is_finite() {
        return format!(
            "{fault} could go unseen even if all rows share it, and larger faults if only some do"
        );
    }
    format!(
        "{fault} could go unseen even if all rows share it, and for such predictions so could larger faults"
    )
}

/// The verdict and the summary. A design has so many independent `units`.
pub(super) fn words(
    report: &Report,
    units: Option<f64>,
    view: &View<'_>,
    context: &Context<'_>,
) -> (String, String) {
    let (p, error) = (Short::new(report.p_value), &report.errors[0]);
    let range = error
        .calibrated_range
        .map_or(String::new(), |range| format!(", where a calibrated model would score {range}"));
    // Of a rare event, any absolute error looks small.
    let totals = errors::rare_event(view, context).and(report.totals_in_words());
    let size = totals.clone().unwrap_or(format!(
        "The {} is {}{range}.",
        error.short_name(),
        Short::new(error.value)
    ));
    if report.is_rejected() {
        let is_floor = report.p_value * (report.draws + 1) as f64 <= 1.000_001;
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
        Some(worth) => (format!("the equal of {worth:.0} independent rows"), unseen(view, worth, units)),
        None => (counted(report.n, "row"), unseen(view, report.n as f64, None)),
    };
    let caution = format!("That does not prove calibration: with {rows}, {unseen}.");
    (format!("No miscalibration found (p = {p}){in_groups}."), format!("{caution} {size}"))
}
