//! The design of a hub's tasks, where the user gives none. Forecasts for one place, or from one round, err together.

use std::collections::HashSet;

use super::layout::Layout;
use super::oracle::{Oracle, TASKS_DATE};
use crate::analysis::Input;
use crate::base::moment::Moment;
use crate::base::number::counted;
use crate::options::Config;

const ROUND: [&str; 3] = ["reference_date", "origin_date", "forecast_date"];
/// With fewer locations or rounds, nothing could be told from how they differ.
const FEWEST: usize = 10;
/// The rounds must span the horizons so many times over.
const SPANS: usize = 3;

fn moment(label: &str) -> Option<f64> {
    Moment::parse(label).map(|moment| moment.since_1970().as_secs_f64())
}

/// The tasks that are scored, each once.
struct Tasks<'t> {
    all: Vec<&'t [String]>,
    columns: &'t [&'t str],
}

impl Tasks<'_> {
    fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|own| own.eq_ignore_ascii_case(name))
    }

    fn labels(&self, column: usize) -> HashSet<&str> {
        self.all.iter().map(|task| task[column].as_str()).collect()
    }

    /// The most rounds from a task's own up to its date. Without dates, horizons are taken to count rounds.
    fn steps(&self, round: usize, rounds: &[f64]) -> usize {
        let Some(date) = TASKS_DATE.iter().find_map(|name| self.column(name)) else {
            let horizons = self.column("horizon").map(|k| self.labels(k)).unwrap_or_default();
            return 1 + horizons
                .iter()
                .filter_map(|label| label.parse::<u16>().ok())
                .max()
                .map_or(0, usize::from);
        };
        let spans: HashSet<[&str; 2]> =
            self.all.iter().map(|task| [round, date].map(|k| task[k].as_str())).collect();
        let count = |[from, to]: [&str; 2]| {
            let span = moment(from)?..=moment(to)?;
            Some(rounds.iter().filter(|round| span.contains(round)).count())
        };
        spans.into_iter().filter_map(count).fold(1, usize::max)
    }
}

/// `rows` has the labels of each row's task, and `all` those of each task, in these `columns`.
pub(super) fn designed(
    mut input: Input<'static>,
    [rows, all]: [Vec<&[String]>; 2],
    columns: &[&str],
    layout: &Layout,
    oracle: &Oracle,
    options: &Config,
) -> Input<'static> {
    let tasks = Tasks { all, columns };
    let labels = |k: usize| rows.iter().map(move |task| task[k].as_str());
    let mut parts = Vec::new();
    let is_many = |&k: &usize| tasks.labels(k).len() >= FEWEST && !tasks.labels(k).contains("");
    if let Some(k) = tasks.column("location").filter(is_many).filter(|_| options.files.cluster.is_none()) {
        input = input.clusters(labels(k));
        parts.push("each location is a cluster".into());
    }
    let has_clusters = !parts.is_empty() || options.files.cluster.is_some();
    let round = layout.round_column().into_iter().chain(ROUND).find_map(|name| tasks.column(name));
    let series = round.filter(|_| options.files.time.is_none()).and_then(|k| {
        let rounds: Vec<f64> = tasks.labels(k).into_iter().map(moment).collect::<Option<_>>()?;
        let steps = options.input.steps_ahead.unwrap_or_else(|| tasks.steps(k, &rounds));
        let needed =
            if has_clusters { FEWEST.max(SPANS.saturating_mul(steps)) } else { steps.saturating_add(1) };
        (rounds.len() >= needed || options.input.steps_ahead.is_some()).then_some((k, steps))
    });
    if let Some((k, steps)) = series {
        input = input.dates(labels(k)).steps_ahead(steps);
        parts.push(format!("{} is the time, with {} ahead", columns[k], counted(steps, "step")));
    } else if options.files.time.is_none() {
        if !has_clusters {
            input = input.clusters(rows.iter().map(|task| format!("of {}", oracle.unit(task))));
            parts.push("the forecasts of one outcome are a cluster".into());
        }
        let warning = "the rounds are too few to allow for surprises that they share, so p-values and intervals speak of these \
                       rounds only";
        input.warnings.push(warning.into());
    }
    input.assumptions.extend((!parts.is_empty()).then(|| parts.join(", and ")));
    input
}
