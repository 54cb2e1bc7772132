//! A ranking as one page.

use maud::html;

use super::html::{about, assumptions, figure, page, table, warnings};
use crate::analysis::Answer;
use crate::ranking::Ranking;

impl Answer<Ranking> {
    /// One HTML page that loads nothing else and runs no script. Needs the `plot` feature.
    pub fn html(&self) -> String {
        self.html_about("")
    }

    /// The same page, which names its subject in its title and its header.
    pub fn html_about(&self, subject: &str) -> String {
        let ranking = &self.result;
        let body = html! {
            header {
                p.kicker { "Ranking of models" }
                (about(subject))
                h1 { (ranking.verdict()) }
                p { (ranking.summary()) }
            }
            (warnings(&self.warnings))
            (table(&ranking.table(&ranking.models)))
            p.hint {
                "The best set holds the truly best model at least 95% of the time. A model can score best and still be "
                "miscalibrated, and a calibrated one can know little."
            }
            @if let Some(details) = ranking.details() {
                section { h2 { "Where the score comes from" } (table(&details)) }
            }
            @if ranking.findings().next().is_some() {
                section {
                    h2 { "Each model's first finding" }
                    ul { @for (name, text) in ranking.findings() { li { strong { (name) } ": " (text) } } }
                }
            }
            @if !ranking.figures.is_empty() {
                section { h2 { "Diagrams" } div.figures { @for each in &ranking.figures { (figure(each)) } } }
            }
            @for group in &ranking.groups {
                section { h2 { (ranking.heading(group)) } (table(&ranking.table(&group.models))) }
            }
            (assumptions(&self.assumptions))
        };
        page("Ranking of models", subject, &body)
    }
}
