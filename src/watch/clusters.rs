//! A cluster that comes back in a later period would make the periods depend on each other. So it counts only in its first.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::marks::Marks;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::base::random::digest;
use crate::context::Context;
use crate::{Error, Result};

/// The latest clusters that are known again. Each adds 16 bytes to a stored state.
const REMEMBERED: usize = 100_000;
/// The bits of a mark that stand for its cluster's first time. The others stand for the cluster.
const TIME: u64 = 0xffff;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Clusters {
    /// In the order in which they appeared.
    latest: Marks,
    /// The number of rows so far that came back.
    returned: u64,
}

/// How a row stands to those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    New,
    Continued,
    Returned,
}

impl Clusters {
    pub(super) fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Takes each row's cluster and time. Without times, a cluster's period lasts until another cluster appears.
    pub(super) fn arrivals(&mut self, rows: impl Iterator<Item = (u64, Option<f64>)>) -> Vec<Arrival> {
        let mut latest = VecDeque::from(std::mem::take(&mut self.latest.0));
        let mut known: HashMap<u64, u64> = latest.iter().map(|&mark| (mark & !TIME, mark)).collect();
        let arrival = |(cluster, time): (u64, Option<f64>)| {
            let mark = digest(cluster, &[0.0]) & !TIME | time.map_or(0, |time| digest(0, &[time]) & TIME);
            match known.get(&(mark & !TIME)) {
                Some(&first) if first == mark && (time.is_some() || latest.back() == Some(&mark)) => {
                    Arrival::Continued
                }
                Some(_) => Arrival::Returned,
                None => {
                    known.insert(mark & !TIME, mark);
                    latest.push_back(mark);
                    if latest.len() > REMEMBERED {
                        latest.pop_front().and_then(|oldest| known.remove(&(oldest & !TIME)));
                    }
                    Arrival::New
                }
            }
        };
        let all: Vec<Arrival> = rows.map(arrival).collect();
        self.latest.0 = latest.into();
        self.returned += all.iter().filter(|&&own| own == Arrival::Returned).count() as u64;
        all
    }

    /// Fails if most of all these `rows` so far came back, since the rest would then say little of them.
    pub(super) fn tell(&self, rows: u64, context: &Context<'_>) -> Result<()> {
        let count = format!("{} of {}", self.returned, counted(rows as usize, "row"));
        if self.returned > rows / 2 {
            let message = format!(
                "{count} come from clusters that came before; a lasting effect of each cluster cannot be told from a fault of \
                 the model, however long one watches"
            );
            let hint = format!(
                "if each cluster's rows belong together, feed them together; else run report with {}",
                flag("cluster")
            );
            return Err(Error::input(message).with_hint(hint));
        }
        if self.returned > 0 {
            context
                .warn(format!("{count} so far do not count, since their clusters came in an earlier period"));
        }
        Ok(())
    }
}
