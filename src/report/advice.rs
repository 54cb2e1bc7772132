//! The report's last line.

use super::verdict::Blindness;
use super::{Decision, LEVEL, Report};
use crate::base::flag::flag;
use crate::hypothesis::FindingKind::{self, *};
use crate::kind::{Kind, Remedy};

/// What to do next.
pub(super) fn next(report: &Report, blindness: Option<&Blindness>, kind: &dyn Kind) -> String {
    let tolerance = flag("tolerance");
    let Some(finding) = report.findings.first() else {
        return match report.decision {
            _ if report.groups.iter().any(|group| group.p_value <= LEVEL) => {
                format!(
                    "give the model what sets those subgroups apart, or run recalibrate with {}.",
                    flag("by")
                )
            }
            Some(Decision::Beyond) => "look at the rows that the decision names, and repair them.".into(),
            _ if let Some(Blindness::Draws(_)) = blindness => format!("raise {}.", flag("draws")),
            _ if kind.blind().is_some() => "give each ensemble more members.".into(),
            _ if blindness.is_some() => {
                "gather rows from more independent cases, clusters or periods.".into()
            }
            Some(Decision::Within) if report.by.is_none() => {
                format!("check the groups that matter, with {}.", flag("by"))
            }
            Some(Decision::Within) => "use the predictions, and check again on new data.".into(),
            Some(_) => "gather more rows, or decide whether a wider tolerance would do.".into(),
            None => format!("to show that the error is small enough for your use, set {tolerance}."),
        };
    };
    if report.decision == Some(Decision::Within) {
        return "the error is within the tolerance, so repair this fault only if it matters for your use."
            .into();
    }
    if report.zero_probability > 0 {
        return "find out why outcomes that occurred had probability 0; no rescaling repairs that.".into();
    }
    if finding.element.is_some() {
        return "run recalibrate, which gives each label a map of its own.".into();
    }
    match kind.advice(finding) {
        Some(Remedy::Map(map)) => {
            format!("{map} may repair this; run recalibrate, which checks it on held-out rows.")
        }
        Some(Remedy::Advice(advice)) => advice.into(),
        None => for_any_kind(finding.kind).into(),
    }
}

fn for_any_kind(fault: FindingKind) -> &'static str {
    match fault {
        Overconfident | Underconfident => {
            "rescale the log odds by a temperature, and check it on other rows."
        }
        BiasedUp | BiasedDown => "correct the predictions' level, and check it on other rows.",
        TooNarrow => "widen the predictions, and check them on other rows.",
        TooWide => "narrow the predictions, and check them on other rows.",
        Shape => "use a family of another shape; a shift or a rescaling will not repair this.",
        Dependence => "model how the coordinates go together; repairing each alone will not do.",
        Trend | Region => "look at the rows named above; one correction for all rows may not repair them.",
        Subgroup => "confirm that gap on other rows; then give the model these features.",
        Custom | Unclear => "look at the diagrams, and at subgroups, to see where the fault lies.",
    }
}
