//! A monitor's status as one page.

use maud::html;

use super::html::{about, assumptions, figure, page, warnings};
use crate::analysis::Answer;
use crate::base::number::{Short, counted};
use crate::watch::Status;

impl Answer<Status> {
    /// One HTML page that loads nothing else and runs no script. Needs the `plot` feature.
    pub fn html(&self) -> String {
        self.html_about("")
    }

    /// The same page, which names its subject in its title and its header.
    pub fn html_about(&self, subject: &str) -> String {
        let status = &self.result;
        let body = html! {
            header.rejected[status.alarm.is_some()] {
                p.kicker { "Calibration monitor" }
                (about(subject))
                h1 { (status.headline()) }
                @for text in status.sentences() { p { (text) } }
                @if !status.next.is_empty() { p { strong { "Next: " } (status.next) } }
            }
            (warnings(&self.warnings))
            section {
                h2 { "All rows" }
                @if !status.groups.is_empty() { p.hint { "The evidence is the highest of all rows and of any group." } }
                div.figures { (figure(&status.figure)) @if let Some(errors) = &status.error_figure { (figure(errors)) } }
            }
            @for group in &status.groups {
                section {
                    h2 { (status.by.as_deref().unwrap_or_default()) " " (group.name) " (" (counted(group.n as usize, "row")) ")" }
                    @match &group.alarm {
                        Some(alarm) => p { strong { "Alarm at row " (alarm.row) ": " } (alarm.fault()) },
                        None => p { "No alarm. The evidence is " (Short::new(group.evidence)) "." },
                    }
                    div.figures { @for each in &group.figures { (figure(each)) } }
                }
            }
            (assumptions(&self.assumptions))
        };
        page("Calibration monitor", subject, &body)
    }
}
