//! The report as one self-contained page. maud escapes everything but the pictures.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Plot, svg};
use crate::Report;
use crate::analysis::Figure;
use crate::base::number::{Short, counted};
use crate::estimator::Estimate;
use crate::hypothesis::Finding;

const STYLE: &str = include_str!("report.css");
/// Pictures are laid out for the width of a phone, where their text then keeps its size.
const PHONE: f64 = 380.0;
const SIMPLEX: &str =
    "Each arrow leads from the prediction toward the corners that occur more often than predicted.";

fn rows(estimates: &[Estimate]) -> Markup {
    html! {
        @for estimate in estimates {
            @let conventions = estimate.name.strip_prefix(estimate.short_name()).unwrap_or_default().trim().trim_start_matches('(').trim_end_matches(')');
            tr {
                th scope="row" { (estimate.short_name()) @if !conventions.is_empty() { small { (conventions) } } }
                td.number { (estimate.shown()) }
                td.comparison { @for part in estimate.comparison().split("; ") { div { (part) } } }
            }
        }
    }
}

fn findings(findings: &[Finding]) -> Markup {
    html! {
        @for finding in findings {
            li { (finding.text) " " span.p { "p = " (Short::new(finding.p_value)) } }
        }
    }
}

pub(super) fn figure(figure: &Figure) -> Markup {
    let caption = figure.diagram.charted().map_or(SIMPLEX.into(), |chart| chart.caption);
    let picture = svg::write(&Plot::figure(figure).natural(PHONE), None);
    html! {
        figure {
            div role="img" aria-label=(figure.title) { (PreEscaped(picture)) }
            figcaption { (caption) }
        }
    }
}

/// What a page is about, below its kind.
pub(super) fn about(subject: &str) -> Markup {
    html! { @if !subject.is_empty() { p.subject { (subject) } } }
}

/// One that loads nothing else and runs no script.
pub(super) fn page(kind: &str, subject: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (kind) @if !subject.is_empty() { ": " (subject) } }
                // An empty icon keeps browsers from asking for one.
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body { main.calibrant { (body) } }
        }
    };
    crate::printable(&page.into_string())
}

pub(super) fn warnings(texts: &[String]) -> Markup {
    html! { @for text in texts { p.warning { "Warning: " (text) "." } } }
}

pub(super) fn assumptions(texts: &[String]) -> Markup {
    html! {
        section {
            h2 { "Read and assumed" }
            ul.hint { @for text in texts { li { (text) } } }
        }
    }
}

/// Columns, each under its heading. The first names the rows.
pub(super) fn table(columns: &[Vec<String>]) -> Markup {
    html! {
        div.wide { table {
            tr { @for column in columns { th scope="col" { (column[0]) } } }
            @for row in 1..columns[0].len() {
                tr {
                    th scope="row" { (columns[0][row]) }
                    @for column in &columns[1..] { td { (column[row]) } }
                }
            }
        } }
    }
}

impl Report {
    /// The report as one HTML page that loads nothing else and runs no script. Needs the `plot`
    /// feature.
    pub fn html(&self) -> String {
        self.html_about("")
    }

    /// The same page, which names its subject, such as the file and the model, in its title and its header.
    pub fn html_about(&self, subject: &str) -> String {
        page("Calibration report", subject, &self.body(subject))
    }

    fn body(&self, subject: &str) -> Markup {
        html! {
            header.rejected[self.is_rejected()] {
                p.kicker { "Calibration report · " (counted(self.n, &format!("{} prediction", self.family))) }
                (about(subject))
                h1 { (self.verdict) }
                p { (self.summary) }
                @if let Some(tolerance) = &self.tolerance { p { (tolerance.text) } }
                @if !self.next.is_empty() { p { strong { "Next: " } (self.next) } }
            }
            (warnings(&self.warnings))
            div.columns {
                section {
                    h2 { "How far off" }
                    table { (rows(&self.errors)) (rows(&self.scores)) }
                    p.hint { "Lower is better for all of these. Even a calibrated model has an error above 0, so read each beside its range." }
                    @for text in self.measures_in_words().iter().chain(&self.decomposition_in_words()).chain(&self.coverage_in_words()) { p { (text) } }
                }
                section {
                    h2 { "Where" }
                    @if self.findings.is_empty() { p { "Over all rows, no single fault stands out from chance." } }
                    ul {
                        (findings(&self.findings))
                        @if let Some(text) = self.zero_probability_in_words() { li { (text) } }
                        @if let Some(text) = self.worst_in_words(usize::MAX) { li { (text) } }
                    }
                    p.hint { "Each p-value is adjusted for all that was looked at: a calibrated model shows any finding here at most 5% of the time." }
                }
            }
            @if let Some(by) = &self.by {
                section {
                    h2 { "By " (by) }
                    table.groups {
                        tr { th { "Subgroup" } th.number { "Rows" } th.number { "Adjusted\u{a0}p" } th { "Error and findings" } }
                        @for group in &self.groups {
                            tr {
                                th scope="row" { (group.name) }
                                td.number { (group.n) }
                                td.number { (Short::new(group.p_value)) }
                                td { (group.error.short_name()) " " (Short::new(group.error.value)) " (" (group.error.comparison()) ")" small { @for (head, cell) in group.columns().iter().skip(1) { (head) ": " (cell) ". " } } ul { (findings(&group.findings)) } }
                            }
                        }
                    }
                }
            }
            section {
                h2 { "Diagrams" }
                div.figures { @for each in &self.figures { (figure(each)) } }
            }
            section {
                h2 { "Read and assumed" }
                ul.hint {
                    @for item in self.provenance() { li { (item) } }
                    @if let Some(parts) = &self.decomposition { li { "decomposition: " (parts.name) } }
                }
            }
        }
    }
}
