//! The evidence and the error over time.

use serde::{Deserialize, Serialize};

use super::alarm::{Alarm, THRESHOLD};
use super::plan::Plan;
use super::stream::Stream;
use super::trace::Trace;
use crate::analysis::{Analysis, Diagram, Figure};
use crate::diagram::{Axis, Chart, Mark, Scale, Series};
use crate::report::Level;

/// Far beyond the threshold, more decades would only flatten the picture.
const DRAWN: [f64; 2] = [1e-4, 1e6];

/// What a status needs to know of the batches.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Words {
    /// The first two.
    pub(super) gauges: Vec<String>,
    pub(super) has_times: bool,
    pub(super) has_dates: bool,
    pub(super) level: Level,
    pub(super) by: Option<String>,
}

impl Words {
    pub(super) fn new(plan: &Plan<'_>, batch: &Analysis<'_>) -> Self {
        Self {
            gauges: plan.bets.gauges.iter().take(2).cloned().collect(),
            has_times: batch.view.data.design().given_times().is_some(),
            has_dates: plan.has_dates,
            level: if plan.shares[1] > 0.0 { Level::Approximate } else { Level::Exact },
            by: batch.groups.as_ref().map(|(name, _)| name.clone()),
        }
    }
}

pub(super) fn evidence(history: &Trace<(u64, f64)>, n: u64, alarm: Option<&Alarm>) -> Figure {
    let points =
        history.points.iter().map(|&(row, evidence)| (row as f64, evidence.clamp(DRAWN[0], DRAWN[1])));
    let series = vec![
        Series::new("alarm at 20", Mark::Ideal, [(0.0, THRESHOLD), (n as f64, THRESHOLD)]),
        Series::new("evidence", Mark::Line, points),
        Series::new("first alarm", Mark::Alerts, alarm.map(|alarm| (alarm.row as f64, THRESHOLD))),
    ];
    let caption = "Evidence against calibration, drawn up to a million. It sinks while the model is right, and a \
                   calibrated model ever reaches the grey line at most 5% of the time.";
    let chart = Chart::new("evidence", caption, Axis::new("Row", Scale::Linear))
        .panel(Axis::new("Evidence", Scale::Logarithmic), series);
    Figure { title: "Evidence against calibration".into(), diagram: Diagram::Chart(chart) }
}

pub(super) fn errors(stream: &Stream, words: &Words) -> Option<Figure> {
    let points = &stream.errors.points;
    let ends = [points.first()?, points.last()?].map(|point| (point[0], 0.0));
    let line = |(k, gauge): (usize, &String)| {
        let name = gauge
            .trim_start_matches("the outcome lay ")
            .trim_start_matches("the ")
            .replace("its predicted", "the");
        Series::new(&name, Mark::Line, points.iter().map(|point| (point[0], 100.0 * point[2 + k] / point[1])))
    };
    let lines = words.gauges.iter().take(2).enumerate().map(line);
    let caption = format!(
        "How much more often than predicted {}, in percentage points. A calibrated model scatters about 0.",
        words.gauges.join(", and ")
    );
    let axis = Axis::new(
        if words.has_times { "Time" } else { "Row" },
        if words.has_dates { Scale::Dates } else { Scale::Linear },
    );
    let chart = Chart::new("errors-in-time", caption, axis).panel(
        Axis::new("Observed less predicted, in points", Scale::Linear),
        [Series::new("", Mark::Ideal, ends)].into_iter().chain(lines).collect(),
    );
    Some(Figure { title: "The error over time".into(), diagram: Diagram::Chart(chart) })
}
