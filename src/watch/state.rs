//! All that a watch keeps between batches.

use std::collections::VecDeque;

use serde::{Deserialize, Deserializer, Serialize};

use super::alarm::Alarm;
use super::clusters::Clusters;
use super::figures::Words;
use super::identifiers::Identifiers;
use super::ledger::{Ledger, Period};
use super::overlap::History;
use super::settings::Settings;
use crate::base::version::FormatVersion;

/// Watches predictions batch after batch. It serialises, small, and no result depends on where the
/// batches were cut.
///
/// The rows must come in the order of time, or have times. Those of one time or cluster may depend on each other, and
/// so may those within the steps ahead. Each [subgroup](crate::analysis::Input::by) is watched too.
///
/// With [`Input::ids`](crate::analysis::Input::ids), a row that comes again counts once, and one that comes late joins its
/// period. Without, a batch that overlaps earlier ones is refused. So is one with other classes, or with predictions from other
/// columns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub(super) format_version: FormatVersion,
    pub(super) settings: Settings,
    /// Of the periods that can take no more rows.
    pub(super) evidence: Ledger,
    /// Those that can, in their order.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    pub(super) open: VecDeque<Period>,
    /// With those too, if they count already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) latest: Option<Ledger>,
    /// The first of all rows and of each group, in their order.
    #[serde(rename = "alarm", deserialize_with = "one_or_many")]
    pub(super) alarms: Vec<Alarm>,
    pub(super) last_time: Option<f64>,
    /// The last time of the rows that had no identifiers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) closed_time: Option<f64>,
    /// The first row's sample weight, in which the others are counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) unit: Option<f64>,
    #[serde(default)]
    pub(super) words: Option<Words>,
    /// Of the rows that had neither times nor identifiers.
    #[serde(flatten)]
    pub(super) history: History,
    #[serde(default, skip_serializing_if = "Identifiers::is_empty")]
    pub(super) identifiers: Identifiers,
    #[serde(default, skip_serializing_if = "Clusters::is_empty")]
    pub(super) clusters: Clusters,
}

/// A stored state can have one alarm or none, in place of a list.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Alarm>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Many(Vec<Alarm>),
        One(Option<Box<Alarm>>),
    }
    Ok(match Stored::deserialize(deserializer)? {
        Stored::Many(all) => all,
        Stored::One(one) => one.into_iter().map(|alarm| *alarm).collect(),
    })
}

impl Watch {
    pub(super) fn rows(&self) -> u64 {
        self.open.iter().fold(self.evidence.rows, |rows, period| rows.saturating_add(period.rows))
    }
}
