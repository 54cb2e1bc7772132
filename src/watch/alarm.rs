//! An alarm, and its words.

use serde::{Deserialize, Serialize};

use crate::base::flag::flag;
use crate::hypothesis::FindingKind;
use crate::report::Level;

/// The evidence at which the alarm goes off: level 0.05.
pub(super) const THRESHOLD: f64 = 20.0;

/// The first time that the evidence reached 20.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alarm {
    /// The row, from 1, among all that were fed, at whose end it was raised.
    pub row: u64,
    /// About where the fault began. It is the likeliest start, and can be off by as many rows as the alarm took.
    pub since_row: u64,
    /// The time of `row`, if the rows have times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// That of `since_row`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since_time: Option<String>,
    /// The group whose rows raised it, unless all rows did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Exact if it holds however the rows of a period depend on each other. Approximate if it learned their noise from earlier
    /// periods.
    #[serde(default)]
    pub level: Level,
    /// The fault that explains the rows since its start best.
    pub kind: FindingKind,
    /// The same in words.
    pub text: String,
    /// How often the event of `size` occurred in those rows. An alarm comes when chance adds to a fault, so this overstates it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<f64>,
    /// How often it was predicted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<f64>,
    /// Both in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
}

impl Alarm {
    fn start(&self) -> String {
        self.since_time
            .as_ref()
            .map_or(format!("row {}", self.since_row), |time| format!("{time} (row {})", self.since_row))
    }

    pub(crate) fn fault(&self) -> String {
        let size =
            self.size.as_ref().map_or(String::new(), |size| format!(" From then to the alarm, {size}."));
        format!("{}, from about {} on.{size}", self.text, self.start())
    }

    pub(super) fn next(&self, by: Option<&str>) -> String {
        let start = self.since_time.clone().unwrap_or(format!("row {}", self.since_row));
        let groups =
            by.map_or(String::new(), |by| format!(" with {}", flag("by").set(by.replace(" and ", ","))));
        format!(
            "run report{groups} on the rows from {start} on, and look for what changed then. If the change is to stay, run \
             recalibrate on those rows, and start a new state."
        )
    }
}
