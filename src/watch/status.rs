//! What a watch has to say.

use serde::{Deserialize, Serialize};

use super::alarm::{Alarm, THRESHOLD};
use super::figures::{self, Words};
use super::ledger::{Group, Ledger};
use crate::analysis::Figure;
use crate::report::Level;

/// One group of a [`Status`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupStatus {
    /// The value that its rows share.
    pub name: String,
    /// The number of those that count.
    pub n: u64,
    /// Times its share of the level, so that its alarm is at 20 too.
    pub evidence: f64,
    /// Its own first alarm.
    pub alarm: Option<Alarm>,
    /// Its evidence, and its error over time.
    pub figures: Vec<Figure>,
}

/// The state of a [`Watch`](super::Watch), for its reader.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The number of rows so far.
    pub n: u64,
    /// The row of the alarm, if there was one.
    pub alarm_row: Option<u64>,
    /// What it was for. It stays, whatever comes later.
    pub alarm: Option<Alarm>,
    /// The evidence now: the highest of all rows and of any group, each times its share of the level. A calibrated model ever
    /// reaches x with a chance of at most 1/x.
    pub evidence: f64,
    /// One over the highest evidence so far: a p-value that holds however often one looks.
    pub p_value: f64,
    /// Approximate if some of the level goes to evidence that learns the noise.
    #[serde(default)]
    pub level: Level,
    /// Whether that has yet to see the periods that it first learns from.
    #[serde(default)]
    pub is_learning: bool,
    /// After an alarm: what to do.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub next: String,
    /// What defines the groups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Those with an alarm first, and then by their evidence.
    #[serde(default, rename = "subgroups", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupStatus>,
    /// The evidence over the rows.
    pub figure: Figure,
    /// The error of all rows over time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_figure: Option<Figure>,
}

impl Status {
    pub(super) fn new(n: u64, ledger: &Ledger, alarms: &[Alarm], words: &Words) -> Self {
        let of_group = |group: &Group| {
            let alarm = alarms.iter().find(|alarm| alarm.group.as_ref() == Some(&group.name));
            let figures =
                [Some(figures::evidence(&group.history, n, alarm)), figures::errors(&group.stream, words)];
            GroupStatus {
                name: group.name.clone(),
                n: group.rows,
                evidence: group.now,
                alarm: alarm.cloned(),
                figures: figures.into_iter().flatten().collect(),
            }
        };
        let mut groups: Vec<GroupStatus> = ledger.groups.iter().map(of_group).collect();
        let raised = |group: &GroupStatus| group.alarm.as_ref().map_or(u64::MAX, |alarm| alarm.row);
        groups.sort_by(|a, b| raised(a).cmp(&raised(b)).then(b.evidence.total_cmp(&a.evidence)));
        let alarm = alarms.first();
        // Late rows can lower the evidence that raised an alarm.
        let least = if alarm.is_some() { THRESHOLD } else { 1.0 };
        Self {
            n,
            alarm_row: alarm.map(|alarm| alarm.row),
            alarm: alarm.cloned(),
            evidence: ledger.now(),
            p_value: ledger.history.points.iter().fold(least, |highest, point| point.1.max(highest)).recip(),
            level: words.level,
            is_learning: ledger.all.is_learning(),
            next: alarm.map(|alarm| alarm.next(words.by.as_deref())).unwrap_or_default(),
            by: words.by.clone(),
            groups,
            figure: figures::evidence(&ledger.history, n, alarm),
            error_figure: figures::errors(&ledger.all, words),
        }
    }
}
