//! The report as text that fits one screen.

use std::fmt;

use super::{Conclusion, Coverage, Report, Subgroup};
use crate::base::number::{Short, counted, percent};
use crate::estimator::Estimate;

/// The columns of a line, and the most that an item has which shares a line with others.
const WIDTH: usize = 100;
const SHORT: usize = 30;
/// Findings and subgroups shown; the JSON and the HTML page have them all.
const SHOWN: usize = 5;
/// The Brier score's parts are left out where chance alone would make the first this share of it.
const NOISE: f64 = 0.1;
/// A coverage that is nearer to its level prints as that.
const NOMINAL: f64 = 1e-3;
/// A smaller part of a score is rounding.
const ROUNDING: f64 = 1e-12;

/// Wraps at spaces. Control characters in users' names must not reach the terminal.
pub(crate) fn paragraph(f: &mut fmt::Formatter<'_>, first: &str, text: &str) -> fmt::Result {
    let indent = first.trim_start_matches('\n').chars().count();
    let mut column = indent;
    write!(f, "\n{first}")?;
    // A p-value stays on one line.
    for (k, word) in text.replace("p = ", "p\u{e000}=\u{e000}").split_whitespace().enumerate() {
        let length = word.chars().count();
        if k > 0 && column + 1 + length > WIDTH {
            write!(f, "\n{:indent$}", "")?;
            column = indent;
        } else if k > 0 {
            write!(f, " ")?;
            column += 1;
        }
        write!(f, "{}", crate::printable(&word.replace('\u{e000}', " ")))?;
        column += length;
    }
    Ok(())
}

impl Estimate {
    /// The name without the conventions, if it has a label.
    pub(crate) fn short_name(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    /// The value, in digits enough to lie within its interval as that is shown.
    pub(crate) fn shown(&self) -> Short {
        self.interval()
            .and_then(|span| span.digits())
            .map_or(Short::new(self.value), |like| like.of(self.value))
    }

    /// What to read the value against.
    pub(crate) fn comparison(&self) -> String {
        match (self.calibrated_range, self.interval()) {
            (Some(range), _) => match self.bounds {
                Some(bounds) => format!("if calibrated: {range}; true value: {bounds}"),
                None => format!("if calibrated: {range}"),
            },
            (None, Some(interval)) => format!("95% interval: {interval}"),
            (None, None) if self.value.is_infinite() => self.note.clone().unwrap_or_default(),
            (None, None) => String::new(),
        }
    }
}

impl Coverage {
    /// Whether calibration would leave just what the level says on each side.
    fn is_nominal(&self) -> bool {
        self.expected_below
            .iter()
            .chain(&self.expected_above)
            .all(|side| (2.0 * side + self.level - 1.0).abs() < NOMINAL)
    }

    fn in_words(&self, is_nominal: bool) -> String {
        let width = self.width.map_or(String::new(), |width| format!(", {} wide,", Short::new(width)));
        let held =
            format!("{}% intervals{width} hold {}", Short::new(100.0 * self.level), percent(self.frequency));
        let (Some(below), Some(above), Some(low), Some(high)) =
            (self.below, self.above, self.expected_below, self.expected_above)
        else {
            return format!("{held} of the outcomes.");
        };
        let sides = format!("{held}: {} lie below, {} above", percent(below), percent(above));
        if is_nominal {
            return format!("{sides}.");
        }
        format!("{sides} (if calibrated: {}, {}).", percent(low), percent(high))
    }
}

impl Subgroup {
    /// Its first finding, or that it can have none.
    pub(super) fn in_words(&self) -> &str {
        match self.conclusion {
            Some(Conclusion::CannotTell) => "Cannot tell.",
            _ => self.findings.first().map_or("", |finding| &finding.text),
        }
    }
}

impl Report {
    pub(crate) fn coverage_in_words(&self) -> Vec<String> {
        let is_nominal = self.coverage.iter().all(Coverage::is_nominal);
        self.coverage.iter().map(|each| each.in_words(is_nominal)).collect()
    }

    /// Nothing, where chance alone would make the calibration term a tenth of the score, or for a sample.
    pub(crate) fn decomposition_in_words(&self) -> Option<String> {
        let parts = self.decomposition.as_ref()?;
        let range = parts.calibrated_range;
        // A rare event lies in one of its bins, which hides all resolution.
        if self.is_of_rare_event() {
            return None;
        }
        // Without a range, only the few bins of one event are sure to be full.
        let is_sparse = parts.note.is_some() || self.measure("events").is_none();
        if range.map_or(is_sparse, |range| range.high > NOISE * parts.value) || parts.n < self.n {
            return None;
        }
        let range = range.map_or(String::new(), |range| {
            let noise = if parts.calibration <= range.high { ", so it may all be chance" } else { "" };
            format!(". If calibrated, the first term would be {range}{noise}.")
        });
        let [calibration, resolution, uncertainty, rest] =
            [parts.calibration, parts.resolution, parts.uncertainty, parts.remainder.abs()].map(Short::new);
        let remainder = if parts.remainder.abs() <= ROUNDING * parts.value {
            String::new()
        } else {
            format!(" {} remainder {rest}", if parts.remainder < 0.0 { '−' } else { '+' })
        };
        Some(format!(
            "Brier score = calibration {calibration} − resolution {resolution} + uncertainty {uncertainty}{remainder}{range}"
        ))
    }

    pub(crate) fn zero_probability_in_words(&self) -> Option<String> {
        let count = self.zero_probability;
        (count > 0).then(|| format!("Outcomes that had predicted probability 0: {count}. Rounding often causes this; save more digits, or logits."))
    }

    /// One item for each thing that was read or assumed.
    pub(crate) fn provenance(&self) -> Vec<String> {
        let Self { family, draws, seed, version, .. } = self;
        let (rows, draws) = (counted(self.n, "row"), counted(*draws, "draw"));
        let run = format!("{draws}, seed {seed}, Calibrant {version}");
        let items = match (&self.design, self.effective_rows) {
            (Some(design), Some(worth)) => vec![
                format!("{rows} of {family} predictions, {design}, worth about {worth:.0} independent rows"),
                format!("the test's level and the ranges are approximate; {run}"),
            ],
            _ => {
                let level = if self.level == super::Level::Exact { "exact" } else { "approximate" };
                vec![format!("{rows} of {family} predictions, taken as independent; {level} level, {run}")]
            }
        };
        items.into_iter().chain(self.assumptions.iter().cloned()).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        paragraph(f, "", &self.summary)?;
        self.tolerance.iter().try_for_each(|tolerance| paragraph(f, "\n", &tolerance.text))?;

        write!(f, "\n\nHow far off")?;
        let rows = || self.errors.iter().chain(&self.scores);
        let width = rows().map(|row| row.short_name().chars().count()).max().unwrap_or(0);
        for row in rows() {
            paragraph(
                f,
                &format!("  {:width$}  {:<10}", row.short_name().replace(char::is_control, " "), row.shown()),
                &row.comparison(),
            )?;
        }
        // With the referees' measures there is no room for the decomposition, which the page still has.
        self.measures_in_words()
            .iter()
            .chain(&self.decomposition_in_words().filter(|_| self.measure("events").is_none()))
            .chain(&self.coverage_in_words())
            .try_for_each(|text| paragraph(f, "  ", text))?;

        if !self.findings.is_empty() || self.zero_probability > 0 || !self.worst_rows.is_empty() {
            write!(f, "\n\nWhere")?;
        }
        self.findings
            .iter()
            .take(SHOWN)
            .try_for_each(|finding| paragraph(f, "  - ", &finding.to_string()))?;
        if self.findings.len() > SHOWN {
            write!(f, "\n  - and {} more, in the JSON and the HTML page", self.findings.len() - SHOWN)?;
        }
        self.zero_probability_in_words()
            .iter()
            .chain(&self.worst_in_words(SHOWN))
            .try_for_each(|text| paragraph(f, "  - ", text))?;

        if let Some(by) = &self.by {
            writeln!(f)?;
            paragraph(f, "", &format!("By {by}"))?;
        }
        for group in self.groups.iter().take(SHOWN) {
            let error = &group.error;
            let numbers = format!(
                "{}, p = {}, {} {}",
                counted(group.n, "row"),
                Short::new(group.p_value),
                error.short_name(),
                Short::new(error.value)
            );
            let finding = group.in_words();
            paragraph(f, "  - ", &format!("{}: {numbers} ({}). {finding}", group.name, error.comparison()))?;
        }
        if self.groups.len() > SHOWN {
            write!(
                f,
                "\n  - and {} more, in the table of all subgroups, the JSON and the HTML page",
                self.groups.len() - SHOWN
            )?;
        }

        write!(f, "\n\nRead and assumed")?;
        let headline = self.errors.first().map(|error| &error.name);
        let items: Vec<String> = self.provenance().into_iter().chain(headline.cloned()).collect();
        // Short items, such as which column is which, share a line.
        let mut lines =
            items.chunk_by(|a, b| a.len().max(b.len()) <= SHORT).flat_map(|short| short.chunks(3));
        lines.try_for_each(|line| paragraph(f, "  - ", &line.join("; ")))?;
        if self.next.is_empty() { Ok(()) } else { paragraph(f, "\nNext: ", &self.next) }
    }
}
