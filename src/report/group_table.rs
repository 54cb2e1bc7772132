//! All subgroups side by side.

use super::{Report, Subgroup};
use crate::base::number::{Short, percent};
use crate::base::text::aligned;

impl Subgroup {
    /// Each number under its heading.
    pub(crate) fn columns(&self) -> Vec<(String, String)> {
        let events = self.events.map(|events| ("events".into(), events.to_string()));
        let scores =
            self.scores.iter().map(|score| (score.short_name().into(), Short::new(score.value).to_string()));
        let coverage = self
            .coverage
            .iter()
            .map(|each| (format!("in {}%", Short::new(100.0 * each.level)), percent(each.frequency)));
        [("rows".into(), self.n.to_string())]
            .into_iter()
            .chain(events)
            .chain(scores)
            .chain(coverage)
            .collect()
    }
}

impl Report {
    /// Every subgroup's rows, events, scores, coverage, error and adjusted p-value, as text.
    pub fn group_table(&self) -> String {
        let of_group = |group: &Subgroup| {
            let error = format!("{} ({})", Short::new(group.error.value), group.error.short_name());
            let last = [("p".into(), Short::new(group.p_value).to_string()), ("error".into(), error)];
            [(self.by.clone().unwrap_or_default(), group.name.clone())]
                .into_iter()
                .chain(group.columns())
                .chain(last)
                .collect::<Vec<_>>()
        };
        let rows: Vec<Vec<(String, String)>> = self.groups.iter().map(of_group).collect();
        let Some(fullest) = rows.iter().max_by_key(|row| row.len()) else { return String::new() };
        let column = |(k, (head, _)): (usize, &(String, String))| {
            let cell = |row: &Vec<(String, String)>| {
                row.iter()
                    .skip(k.min(1))
                    .find(|cell| cell.0 == *head)
                    .map_or(String::new(), |cell| cell.1.clone())
            };
            [head.clone()].into_iter().chain(rows.iter().map(cell)).collect()
        };
        aligned(fullest.iter().enumerate().map(column).collect())
    }
}
