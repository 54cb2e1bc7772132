//! A ranking in words and as a table.

use std::fmt;

use super::{Model, Ranking};
use crate::base::names::listed;
use crate::base::number::{Short, counted, percent};
use crate::base::text::{aligned, one_line};
use crate::report::{Conclusion, paragraph};

/// With more models, their findings would not fit on one screen.
const FINDINGS: usize = 8;

impl Model {
    fn verdict(&self) -> Option<String> {
        let words = match self.conclusion? {
            Conclusion::Rejected => "rejected",
            Conclusion::NotRejected => "not rejected",
            Conclusion::CannotTell => "cannot tell",
        };
        Some(self.p_value.map_or(words.into(), |p_value| format!("{words} (p = {})", Short::new(p_value))))
    }
}

/// Columns, each under its heading.
fn columns(models: &[Model], cells: impl Fn(&Model) -> Vec<(String, String)>) -> Vec<Vec<String>> {
    let rows: Vec<Vec<(String, String)>> = models.iter().map(cells).collect();
    let mut heads = Vec::<&String>::new();
    for (head, _) in rows.iter().flatten() {
        heads.extend((!heads.contains(&head)).then_some(head));
    }
    let column = |head: &String| {
        let cell =
            |row: &Vec<(String, String)>| row.iter().find(|cell| cell.0 == *head).map(|cell| cell.1.clone());
        [head.clone()].into_iter().chain(rows.iter().map(|row| cell(row).unwrap_or_default())).collect()
    };
    let names = ["model".into()].into_iter().chain(models.iter().map(|model| model.name.clone())).collect();
    let is_filled = |column: &Vec<String>| column[1..].iter().any(|cell| !cell.is_empty());
    [names].into_iter().chain(heads.into_iter().map(column).filter(is_filled)).collect()
}

impl Ranking {
    pub(crate) fn verdict(&self) -> String {
        let best: Vec<&str> =
            self.models.iter().filter(|model| model.in_best_set).map(|model| model.name.as_str()).collect();
        let count = self.models.len();
        one_line(&match &best[..] {
            [] => "No model is the best: each is beaten by another on the tasks that they share.".into(),
            [one] => format!("{one} is the best of {count} models."),
            all if all.len() == count => format!("None of the {count} models is clearly worse than another."),
            some => format!("{} of {count} models could be the best: {}.", some.len(), listed(some)),
        })
    }

    pub(crate) fn summary(&self) -> String {
        let against =
            self.baseline.as_ref().map_or("the typical model's".into(), |name| format!("that of {name}"));
        one_line(&format!(
            "By the {} on {}. Relative skill compares models on the tasks that they share: lower is better, and 1 is {against}.",
            self.name,
            counted(self.n, "task")
        ))
    }

    pub(crate) fn table(&self, models: &[Model]) -> Vec<Vec<String>> {
        columns(models, |model| {
            let interval = model.interval.map_or(String::new(), |span| span.to_string());
            let cells = [
                ("tasks", model.n.to_string()),
                (&self.key, Short::new(model.score).to_string()),
                ("skill", Short::new(model.relative_skill).to_string()),
                ("95% interval", interval),
                ("best set", if model.in_best_set { "yes" } else { "no" }.into()),
            ];
            let cells = cells.into_iter().chain(model.verdict().map(|words| ("calibration", words)));
            cells.map(|(head, cell)| (head.into(), cell)).collect()
        })
    }

    /// The parts of the score and the intervals' coverage, if there are any.
    pub(crate) fn details(&self) -> Option<Vec<Vec<String>>> {
        let all = columns(&self.models, |model| {
            let parts =
                model.parts.iter().map(|(name, &value)| (name.clone(), Short::new(value).to_string()));
            let coverage = model
                .coverage
                .iter()
                .map(|each| (format!("in {}%", Short::new(100.0 * each.level)), percent(each.frequency)));
            parts.chain(coverage).collect()
        });
        (all.len() > 1).then_some(all)
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.models
            .iter()
            .filter_map(|model| Some((model.name.as_str(), model.finding.as_ref()?.text.as_str())))
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indented = |columns: Vec<Vec<String>>| format!("  {}", aligned(columns).replace('\n', "\n  "));
        f.write_str(&self.verdict())?;
        paragraph(f, "", &self.summary())?;
        write!(f, "\n\n{}", indented(self.table(&self.models)))?;
        self.details().into_iter().try_for_each(|details| write!(f, "\n\n{}", indented(details)))?;
        let count = self.findings().count();
        if count > 0 {
            write!(f, "\n\nEach model's first finding")?;
        }
        for (name, text) in self.findings().take(FINDINGS) {
            paragraph(f, "  - ", &format!("{}: {text}", one_line(name)))?;
        }
        if count > FINDINGS {
            write!(f, "\n  - and {} more, on the page and in the JSON", count - FINDINGS)?;
        }
        for group in &self.groups {
            write!(f, "\n\n{}\n{}", one_line(&self.heading(group)), indented(self.table(&group.models)))?;
        }
        write!(f, "\n\nRead and assumed")
    }
}

impl Ranking {
    pub(crate) fn heading(&self, group: &super::Subranking) -> String {
        format!("{} {} ({})", self.by.as_deref().unwrap_or_default(), group.name, counted(group.n, "task"))
    }
}
