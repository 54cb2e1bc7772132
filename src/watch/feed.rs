//! From a batch to periods, and from those to the ledger.

use std::collections::HashMap;

use super::clusters::Arrival;
use super::figures::Words;
use super::ledger::{Ledger, Period};
use super::plan::Plan;
use super::settings::Settings;
use super::state::Watch;
use crate::analysis::Analysis;
use crate::base::flag::flag;
use crate::base::{check, limits, parallel};
use crate::context::Context;
use crate::input::grouping::MISSING;
use crate::view::View;
use crate::view::dependence::warn_of_dependence;
use crate::{Design, Error, Result, report};

/// With identifiers, the latest so many periods can still take rows whose outcomes came late.
const OPEN: usize = 100;
/// The tallies of rows are made in rounds of about so many numbers.
const ROUND: usize = 1 << 20;

/// Each row's group. Ranges of numbers would differ from batch to batch.
fn labels<'b>(batch: &'b Analysis<'_>) -> Result<Option<&'b [String]>> {
    let (Some((_, labels)), Some(input)) = (&batch.groups, batch.input) else { return Ok(None) };
    for (name, own) in input.group_labels(&batch.origin, labels.len())? {
        if crate::input::grouping::is_cut(&own) {
            let message = format!(
                "{name} has too many different numbers for a monitor, whose groups must stay the same"
            );
            return Err(Error::input(message)
                .with_hint(format!("give {} a column that names their ranges", flag("by"))));
        }
    }
    Ok(Some(labels))
}

impl Watch {
    /// The number of each row's group. A new one joins the ledger.
    fn numbered(&mut self, labels: &[String], order: &[usize], plan: &Plan<'_>) -> Result<Vec<usize>> {
        let names = self.evidence.groups.iter().map(|group| group.name.clone());
        let mut known: HashMap<String, usize> = names.zip(0..).collect();
        let number = |&row: &usize| {
            // A gap in one batch can make floats of whole numbers.
            let whole = labels[row].strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
            let name = if labels[row].is_empty() { MISSING } else { whole.unwrap_or(&labels[row]) };
            if !known.contains_key(name) {
                check::at_most("the number of subgroups", known.len() + 1, limits::SUBGROUPS)?;
                self.evidence.add_group(name, plan);
                known.insert(name.into(), known.len());
            }
            Ok(known[name])
        };
        order.iter().map(number).collect()
    }

    fn arrivals(&mut self, design: &Design, order: &[usize], context: &Context<'_>) -> Result<Vec<Arrival>> {
        let Some((marks, are_positions)) = design.cluster_marks() else {
            return Ok(vec![Arrival::New; order.len()]);
        };
        if are_positions {
            let is_new = |k: usize| k == 0 || marks[order[k]] != marks[order[k - 1]];
            return Ok((0..order.len())
                .map(|k| if is_new(k) { Arrival::New } else { Arrival::Continued })
                .collect());
        }
        let rows = order.iter().map(|&row| (marks[row], design.given_times().map(|times| times[row])));
        let all = self.clusters.arrivals(rows);
        self.clusters.tell(self.rows() + order.len() as u64, context).map(|()| all)
    }

    /// Moves the oldest open periods to the ledger, and gives the last of those, to be filled anew.
    fn settle(&mut self, kept: usize, plan: &Plan<'_>) -> Option<Period> {
        let mut last = None;
        while self.open.len() > kept {
            last = self.open.pop_front();
            last.iter().for_each(|period| self.evidence.add(period, plan, &mut self.alarms));
        }
        last
    }

    /// The open period that a row belongs to. At most so many others stay open beside a new one.
    fn period(&mut self, time: Option<f64>, arrival: Arrival, kept: usize, plan: &Plan<'_>) -> &mut Period {
        let found = match time {
            Some(_) => self.open.iter().rposition(|period| period.time == time),
            None => self.open.len().checked_sub(1).filter(|_| arrival != Arrival::New),
        };
        let place = found.unwrap_or_else(|| {
            let mut period = self.settle(kept, plan).unwrap_or_default();
            (period.time, period.rows) = (time, 0);
            period.all.clear();
            period.groups.clear();
            let place = self.open.partition_point(|other| other.time <= time);
            self.open.insert(place, period);
            place
        });
        &mut self.open[place]
    }

    fn add(
        &mut self,
        batch: &Analysis<'_>,
        design: &Design,
        order: &[usize],
        plan: &Plan<'_>,
        context: &Context<'_>,
    ) -> Result<()> {
        let times = design.given_times();
        let groups = labels(batch)?.map(|labels| self.numbered(labels, order, plan)).transpose()?;
        let arrivals = self.arrivals(design, order, context)?;
        let kept = if times.is_some() && batch.has_ids() { OPEN } else { 0 };
        if design.all_weights().is_some() && self.unit.is_none() {
            self.unit = order.first().map(|&row| design.given_weight(row));
        }
        let unit = self.unit.unwrap_or(1.0);
        let width = plan.width();
        let fed = self.rows();
        for round in parallel::split(0..order.len(), ROUND.div_ceil(width)) {
            let parts = parallel::chunks(round.len(), 1024, 400.0, &|places| {
                let mut part = vec![0.0; places.len() * width];
                for (out, k) in part.chunks_mut(width).zip(places.map(|k| round.start + k)) {
                    let weight = design.given_weight(order[k]) / unit;
                    plan.write(order[k], fed + k as u64, weight, out)
                        .map_err(|error| error.at_row(order[k]))?;
                }
                Ok(part)
            })?;
            for (k, tally) in round.zip(parts.iter().flat_map(|part| part.chunks(width))) {
                let period = self.period(times.map(|all| all[order[k]]), arrivals[k], kept, plan);
                period.rows += 1;
                if arrivals[k] != Arrival::Returned {
                    period.add(tally, groups.as_ref().map(|all| all[k]));
                }
            }
        }
        // The last cluster may go on in the next batch, and counts when another comes.
        let may_go_on =
            times.is_none() && design.cluster_marks().is_some_and(|(_, are_positions)| !are_positions);
        self.settle(if may_go_on { 1 } else { kept }, plan);
        self.latest = (kept > 0).then(|| {
            let mut ledger = self.evidence.clone();
            self.open.iter().for_each(|period| ledger.add(period, plan, &mut self.alarms));
            ledger
        });
        Ok(())
    }

    pub(super) fn feed(
        &mut self,
        batch: &Analysis<'_>,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<()> {
        let design = view.data.design();
        let tolerance = report::asked_tolerance(context)?;
        if view.classwise || view.is_pit {
            return Err(view.refuse("a monitor through this lens").with_hint("leave out the lens"));
        }
        if tolerance.is_some() && view.data.classes() != Some(2) {
            let message =
                format!("a monitor takes {} only for the probability of one event", flag("tolerance"));
            return Err(
                Error::unsupported(message).with_hint(format!("choose an event with {}", flag("lens")))
            );
        }
        check::at_most("the number of steps ahead", design.steps(), limits::LANES)?;
        if design.cluster_marks().is_some_and(|(_, are_positions)| !are_positions)
            && design.steps() > 1
            && design.given_times().is_none()
        {
            return Err(Error::input(format!(
                "with clusters, {} needs {}",
                flag("steps-ahead"),
                flag("time")
            )));
        }
        let is_new = self.settings.is_empty();
        self.settings.join(Settings::of(batch, view, tolerance, context))?;
        if self.latest.is_none() {
            self.closed_time = self.last_time;
        }
        let order = self.admit(batch, view, context)?;
        let kind = view.kind();
        let plan = Plan::new(
            kind.bets(tolerance.unwrap_or(0.0), context)?,
            design,
            batch.groups.is_some(),
            view.has_dates,
        );
        if is_new {
            self.evidence = Ledger::new(&plan);
        }
        let groups = self.evidence.groups.len();
        if !self.evidence.resume(&plan) || !self.open.iter().all(|period| period.fits(plan.width(), groups)) {
            return Err(Error::input("the state is damaged"));
        }
        self.words = Some(Words::new(&plan, batch));
        self.add(batch, design, &order, &plan, context)?;
        if let Some(value) = tolerance {
            context.assume(format!(
                "a model counts as right while each row's probability is within {value} of the truth"
            ));
        }
        match order.len() {
            0 => Ok(()),
            n if n < view.data.len() => warn_of_dependence(&view.select(&order)?, context),
            _ => warn_of_dependence(view, context),
        }
    }
}
