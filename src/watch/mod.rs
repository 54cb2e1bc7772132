//! An alarm that stays valid however often one looks.
//!
//! ```
//! use calibrant::analysis::{Analysis, Options};
//! use calibrant::{prelude::*, watch::Watch};
//!
//! let (mut watch, options) = (Watch::new(), Options::new());
//! for share in [2, 10] {
//!     let batch = Dataset::new([Bernoulli::new(0.5)?; 200], (0..200).map(|i| i % share == 0))?;
//!     watch.update(&Analysis::from(&batch), &options)?;
//! }
//! assert!(watch.status().alarm_row.is_some_and(|row| row > 200));
//! # Ok::<(), calibrant::Error>(())
//! ```

mod evidence;
mod identifiers;
mod marks;
mod overlap;
mod settings;
mod status;

pub use status::{Alarm, Status};

use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Command, Options};
use crate::base::flag::flag;
use crate::base::version::FormatVersion;
use crate::base::{check, limits, parallel};
use crate::context::Context;
use crate::context::answer::Answer;
use crate::diagram::figure::{Diagram, Figure};
use crate::diagram::{Axis, Chart, Mark, Scale, Series};
use crate::kind::bets::Bets;
use crate::view::View;
use crate::view::dependence::warn_of_dependence;
use crate::{Error, Result, report};
use evidence::Evidence;
use identifiers::Identifiers;
use overlap::History;
use settings::Settings;

/// The evidence at which the alarm goes off: level 0.05.
const THRESHOLD: f64 = 20.0;

/// Watches predictions batch after batch. It serialises, small, and no result depends on where the
/// batches were cut.
///
/// The rows must come in the order of time, or have times. Those of one time may depend on each other, and
/// so may those within the steps ahead. Clusters and weights are refused.
///
/// With [`Input::ids`](crate::analysis::Input::ids), a row that comes again counts once. Without, a batch that
/// overlaps earlier ones is refused. So is one with other classes, or with predictions from other columns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    format_version: FormatVersion,
    settings: Settings,
    evidence: Evidence,
    alarm: Option<Alarm>,
    last_time: Option<f64>,
    /// Of the rows that had neither times nor identifiers.
    #[serde(flatten)]
    history: History,
    #[serde(default, skip_serializing_if = "Identifiers::is_empty")]
    identifiers: Identifiers,
}

impl Watch {
    /// One that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows that count, in their order. None of them has counted before.
    fn admit(&mut self, batch: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Vec<usize>> {
        let times = view.data.design().given_times();
        let mut order: Vec<usize> = (0..view.data.len()).collect();
        if let Some(times) = times {
            order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        }
        if context.options.files.id.is_some() && !batch.has_ids() {
            return Err(Error::input(format!("{} is set, but the input has no identifiers", flag("id"))));
        }
        if batch.has_ids() {
            order = self.identifiers.admit(batch, &order, context)?;
        }
        let (Some(&first), Some(&last)) = (order.first(), order.last()) else { return Ok(order) };
        if let Some(times) = times {
            if self.last_time.is_some_and(|latest| times[first] <= latest) {
                let error = Error::input("this time is not after all that were already fed").at_row(first);
                return Err(error.with_hint("feed only new rows, and all those of one time together"));
            }
            self.last_time = Some(times[last]);
            context.assume("rows count in the order of their times; those of one time count as one, since they may depend on each other");
            return Ok(order);
        }
        if !batch.has_ids() {
            self.history.add(self.history.check(view.data.rows(), &order, context)?);
        } else if !self.history.is_empty() {
            // The rows from before there were identifiers are known by their values alone.
            self.history.check(view.data.rows(), &order, context)?;
        }
        context.assume("the rows are in the order in which they happened");
        Ok(order)
    }

    fn feed(&mut self, batch: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<()> {
        let design = view.data.design();
        let tolerance = report::asked_tolerance(context)?;
        if design.all_weights().is_some() || design.layout().clusters.is_some() {
            design.refuse(
                "a monitor",
                &format!(
                    "rows that arrive together can depend on each other if they share a {}",
                    flag("time")
                ),
            )?;
        }
        view.check_outcomes("a monitor")?;
        if view.classwise || view.is_pit {
            return Err(view.refuse("a monitor through this lens").with_hint("leave out the lens"));
        }
        let is_new = self.settings.is_empty();
        self.settings.join(Settings::of(batch, view, tolerance, context))?;
        let order = self.admit(batch, view, context)?;
        let n = order.len();
        if tolerance.is_some() && view.data.classes() != Some(2) {
            let error = Error::unsupported(format!(
                "a monitor takes {} only for the probability of one event",
                flag("tolerance")
            ));
            return Err(error.with_hint(format!("choose an event with {}", flag("lens"))));
        }
        let kind = view.kind();
        let Bets { all, ratios } = kind.bets(tolerance.unwrap_or(0.0), context)?;
        let lanes = check::at_most("the number of steps ahead", design.steps(), limits::LANES)?;
        if is_new {
            self.evidence = Evidence::new(lanes, all.len());
        }
        if !self.evidence.fits(lanes, all.len()) {
            return Err(Error::input("the state is damaged"));
        }
        let is_last = |k: usize| {
            design.given_times().is_none_or(|times| k + 1 == n || times[order[k]] != times[order[k + 1]])
        };
        let (mut sums, mut count, fed) = (vec![0.0; all.len()], 0, self.evidence.rows);
        for (block, rows) in order.chunks(1 << 15).enumerate() {
            let parts = parallel::chunks(rows.len(), 1024, 300.0, &|places| {
                let mut part = vec![0.0; places.len() * all.len()];
                part.chunks_mut(all.len()).zip(places).try_for_each(|(out, k)| {
                    ratios(rows[k], fed + ((block << 15) + k) as u64, out)
                        .map_err(|error| error.at_row(rows[k]))
                })?;
                Ok(part)
            })?;
            for (k, row) in (block << 15..).zip(parts.iter().flat_map(|part| part.chunks(all.len()))) {
                sums.iter_mut().zip(row).for_each(|(sum, ratio)| *sum += ratio);
                count += 1;
                if is_last(k) {
                    sums.iter_mut().filter(|_| count > 1).for_each(|sum| *sum /= count as f64);
                    let lane = self.evidence.add(std::mem::take(&mut count), &sums, &all);
                    sums.fill(0.0);
                    if self.alarm.is_none() && self.evidence.now() >= THRESHOLD {
                        let loudest = self.evidence.stakes[lane]
                            .iter()
                            .zip(&all)
                            .max_by(|a, b| (a.0.sum * a.1.weight).total_cmp(&(b.0.sum * b.1.weight)));
                        self.alarm = loudest.map(|(stake, bet)| Alarm {
                            row: self.evidence.rows,
                            since_row: stake.since,
                            kind: bet.kind,
                            text: bet.words.clone(),
                        });
                    }
                }
            }
        }
        tolerance.into_iter().for_each(|value| {
            context.assume(format!(
                "a model counts as right while each row's probability is within {value} of the truth"
            ))
        });
        match n {
            0 => Ok(()),
            _ if n < view.data.len() => warn_of_dependence(&view.select(&order)?, context),
            _ => warn_of_dependence(view, context),
        }
    }

    /// Takes the next batch, with the options `lens` and `tolerance`. If that fails, the watch stays as it was.
    pub fn update(&mut self, batch: &Analysis<'_>, options: &Options) -> Result<Answer<Status>> {
        let mut next = self.clone();
        let answer = batch
            .answer_for_batch(&batch.options_for(Command::Monitor, options)?, |view, context| {
                next.feed(batch, view, context).map(|()| next.status())
            })?;
        *self = next;
        Ok(answer)
    }
}

impl Watch {
    /// What the rows so far say.
    pub fn status(&self) -> Status {
        let (n, trace) = (self.evidence.rows, &self.evidence.trace);
        // Far beyond the threshold, more decades would only flatten the picture.
        let points = trace.iter().map(|&(row, evidence)| (row as f64, evidence.clamp(1e-4, 1e6)));
        let series = vec![
            Series::new("alarm at 20", Mark::Ideal, [(0.0, THRESHOLD), (n as f64, THRESHOLD)]),
            Series::new("evidence", Mark::Line, points),
            Series::new(
                "first alarm",
                Mark::Alerts,
                self.alarm.as_ref().map(|alarm| (alarm.row as f64, THRESHOLD)),
            ),
        ];
        let caption = "Evidence against calibration, drawn up to a million. It sinks while the model is right, and a \
                       calibrated model ever reaches the grey line at most 5% of the time.";
        let chart = Chart::new("evidence", caption, Axis::new("Row", Scale::Linear))
            .panel(Axis::new("Evidence", Scale::Logarithmic), series);
        Status {
            n,
            alarm_row: self.alarm.as_ref().map(|alarm| alarm.row),
            alarm: self.alarm.clone(),
            evidence: self.evidence.now(),
            p_value: trace.iter().fold(1.0, |highest, point| point.1.max(highest)).recip(),
            figure: Figure { title: "Evidence against calibration".into(), diagram: Diagram::Chart(chart) },
        }
    }
}
