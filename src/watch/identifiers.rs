//! With identifiers, a row that comes again counts once.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::marks::{Marks, digest_of_text};
use crate::analysis::Analysis;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::base::random::digest;
use crate::context::Context;
use crate::{Error, Result};

/// The latest identifiers that are known again. Each adds 16 bytes to a stored state.
const REMEMBERED: usize = 1_000_000;
/// The size of the sample of older ones. A batch that holds 1% of those meets it all but once in 30,000 times.
const SAMPLED: usize = 1024;
/// The bits of a mark that stand for the row's values. The other 56 stand for its identifier, which is so
/// mistaken for one of a million others once in 7 × 10¹⁰ rows.
const VALUES: u64 = 0xff;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Identifiers {
    /// In the order in which their rows counted.
    latest: Marks,
    /// Of those that have left `latest`: the smallest, which are a random sample, and then the last to leave.
    forgotten: Marks,
}

fn key(mark: u64) -> u64 {
    mark & !VALUES
}

fn mark(batch: &Analysis<'_>, row: usize) -> Result<u64> {
    let id = batch.given_id(row).ok_or_else(|| {
        let hint = format!("with {}, a monitor needs one for each row", flag("id"));
        Error::input("the identifier is missing").at_row(row).with_hint(hint)
    })?;
    let rows = batch.view.data.rows();
    // A censored time grows as the row is followed.
    let outcome = if batch.view.has_outcomes() { &rows.outcome(row)[..] } else { &[] };
    let values = digest(digest(0, &rows.prediction(row)), outcome);
    Ok(key(digest_of_text(&id)) | values & VALUES)
}

impl Identifiers {
    pub(super) fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Remembers the rows that come for the first time, and gives those, in their order.
    pub(super) fn admit(
        &mut self,
        batch: &Analysis<'_>,
        order: &[usize],
        context: &Context<'_>,
    ) -> Result<Vec<usize>> {
        let marks = order.iter().map(|&row| mark(batch, row)).collect::<Result<Vec<u64>>>()?;
        let earlier = self.take(&marks, REMEMBERED).map_err(|place| {
            let message = format!(
                "this row was already fed, before the latest {REMEMBERED}, and so rows that old cannot be told from new ones"
            );
            Error::input(message).at_row(order[place]).with_hint("leave the old rows out")
        })?;
        let repeated = earlier.iter().flatten().count();
        if repeated > 0 {
            context.assume(format!(
                "{repeated} of {} came before, by their {}, and count once",
                counted(order.len(), "row"),
                flag("id")
            ));
        }
        let has_changed = |place: &usize| earlier[*place].is_some_and(|first| first != marks[*place]);
        if let Some(place) = (0..order.len()).find(has_changed) {
            context.warn(format!(
                "some identifiers, such as {:?}, came before with another prediction or outcome, and only the first \
                 counts; if those are different rows, give {} what tells them apart",
                batch.id(order[place]),
                flag("id")
            ));
        }
        Ok(order.iter().zip(earlier).filter(|pair| pair.1.is_none()).map(|pair| *pair.0).collect())
    }

    /// For each mark, the one that its identifier had before. Fails with the place of one that was forgotten.
    fn take(&mut self, marks: &[u64], most: usize) -> Result<Vec<Option<u64>>, usize> {
        let mut firsts: HashMap<u64, Option<u64>> = marks.iter().map(|&mark| (key(mark), None)).collect();
        if let Some(&old) = self.forgotten.0.iter().find(|&&old| firsts.contains_key(&key(old))) {
            return Err(marks.iter().position(|&mark| key(mark) == key(old)).unwrap_or(0));
        }
        for &known in &self.latest.0 {
            firsts.entry(key(known)).and_modify(|first| *first = Some(known));
        }
        let mut fresh = Vec::new();
        let earlier = marks.iter().map(|&mark| {
            let first = firsts.entry(key(mark)).or_default();
            let earlier = *first;
            if earlier.is_none() {
                *first = Some(mark);
                fresh.push(mark);
            }
            earlier
        });
        let earlier = earlier.collect();
        let sample = &mut self.forgotten.0;
        let size = sample.len();
        sample.extend(self.latest.push(&fresh, most));
        if sample.len() > size
            && let Some(last) = sample.pop()
        {
            sample.sort_unstable();
            sample.truncate(SAMPLED);
            sample.push(last);
        }
        Ok(earlier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_is_bounded_whatever_the_batches_and_notices_what_it_forgot() {
        let marks: Vec<u64> = (0..30_000).map(|row| digest_of_text(&format!("case {row}"))).collect();
        let fed = |size: usize| {
            let mut known = Identifiers::default();
            for batch in marks.chunks(size) {
                assert!(known.take(batch, 1000).unwrap().iter().all(Option::is_none));
            }
            known
        };
        let mut known = fed(30_000);
        assert_eq!(known, fed(777));
        assert_eq!([known.latest.0.len(), known.forgotten.0.len()], [1000, SAMPLED + 1]);
        assert!(known.take(&marks[29_000..], 1000).unwrap().iter().all(Option::is_some));
        assert_eq!(known.take(&marks[28_999..], 1000), Err(0));
        assert!(known.take(&marks[5000..5300], 1000).is_err());
    }
}
