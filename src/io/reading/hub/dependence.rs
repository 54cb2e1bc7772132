//! The design of a hub's tasks, where the user gives none. Forecasts for one place, or from one round, err together.

use std::collections::HashSet;

use super::layout::Layout;
use super::oracle::Oracle;
use crate::analysis::Input;
use crate::base::flag::flag;
use crate::base::moment::Moment;
use crate::base::number::counted;

const ROUND: [&str; 3] = ["reference_date", "origin_date", "forecast_date"];
/// With fewer locations or rounds, nothing could be told from how they differ.
const FEWEST: usize = 10;
/// The rounds must span the horizons so many times over.
const SPANS: usize = 3;

/// `tasks` has the labels of each row's task, in these `columns`.
pub(super) fn designed(
    mut input: Input<'static>,
    tasks: &[&[String]],
    columns: &[&str],
    layout: &Layout,
    oracle: &Oracle,
) -> Input<'static> {
    let column = |name: &str| columns.iter().position(|own| own.eq_ignore_ascii_case(name));
    let labels = |k: usize| tasks.iter().map(move |task| task[k].as_str());
    let distinct = |k: usize| labels(k).collect::<HashSet<_>>();
    let locations = column("location").filter(|&k| {
        let all = distinct(k);
        all.len() >= FEWEST && !all.contains("")
    });
    let steps = column("horizon").map_or(1, |k| {
        let all = distinct(k);
        let longest = all.iter().filter_map(|label| label.parse::<usize>().ok()).max().unwrap_or(0);
        // Horizons may count days where rounds are weeks.
        all.len().min(longest + 1)
    });
    let rounds = layout.round_column().into_iter().chain(ROUND).find_map(column).filter(|&k| {
        let all = distinct(k);
        all.len() >= FEWEST.max(SPANS * steps) && all.iter().all(|label| Moment::parse(label).is_some())
    });
    let mut parts = Vec::new();
    if let Some(k) = locations {
        input = input.clusters(labels(k));
        parts.push("each location is a cluster".into());
    }
    if let Some(k) = rounds {
        input = input.dates(labels(k)).steps_ahead(steps);
        parts.push(format!("{} is the time, with {} ahead", columns[k], counted(steps, "step")));
    }
    if parts.is_empty() {
        input = input.clusters(tasks.iter().map(|task| format!("of {}", oracle.unit(task))));
        parts.push("the forecasts of one outcome are a cluster".into());
    }
    input.assumptions.push(format!(
        "{}; {} or {} overrides that",
        parts.join(", and "),
        flag("cluster"),
        flag("time")
    ));
    if rounds.is_none() {
        input.warnings.push(
            "the rounds are too few to allow for surprises that all locations share, so p-values and intervals speak of these rounds only"
                .into(),
        );
    }
    input
}
