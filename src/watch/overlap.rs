//! Notices rows that were fed before, where nothing but their values tells them apart.
//!
//! Rows can be equal by chance: a few rounded ones, or many where the event is rare. So equal rows count as a
//! repeat only if the other rows make that a surprise. A batch is then refused and never trimmed, so that no
//! guess enters a result.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::marks::Marks;
use crate::ability::Rows;
use crate::base::flag::flag;
use crate::base::number::counted;
use crate::base::random::{Purpose, digest};
use crate::context::Context;
use crate::{Error, Generator, Result};

/// The latest batches that are known again as a whole.
const BATCHES: usize = 1500;
/// The latest rows that are known again one by one.
const ROWS: usize = 2048;
/// The surprise, in bits, from which equal rows are a repeat: a chance of one in a billion.
const CERTAIN: f64 = 30.0;
/// The surprise from which they are worth a warning: one in 64.
const SUSPECT: f64 = 6.0;
/// The bits of a mark that stand for the outcome. The others stand for the prediction.
const OUTCOME: u64 = 0xff_ffff;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    /// Each batch's number of rows and fingerprint.
    batches: Vec<String>,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    latest_rows: Marks,
}

/// A batch, as the history would keep it.
pub(super) struct Trace {
    marks: Vec<u64>,
    fingerprint: String,
}

fn prediction(mark: u64) -> u64 {
    mark & !OUTCOME
}

fn outcome_mark(outcome: &[f64]) -> u64 {
    digest(0, outcome) & OUTCOME
}

/// The bits that `run` takes to tell, up to `CERTAIN`, for one who knows these other stretches of rows. A row
/// costs by its frequency so far, and nothing if it follows the same row as last time, as in a fixed round of sites.
fn surprise(run: &[u64], known: [&[u64]; 2]) -> f64 {
    let mut counts = HashMap::<u64, f64>::new();
    let mut successors = HashMap::new();
    let mut seen = 0.0;
    let mut cost = |marks: &[u64], k: usize| {
        let count = counts.entry(marks[k]).or_default();
        *count += 1.0;
        seen += 1.0;
        let is_foreseen = k > 0 && successors.insert(marks[k - 1], marks[k]) == Some(marks[k]);
        if is_foreseen { 0.0 } else { (seen / *count).log2() }
    };
    for marks in known {
        (0..marks.len()).for_each(|k| _ = cost(marks, k));
    }
    until_certain((0..run.len()).map(|k| cost(run, k)))
}

/// As `surprise`, for the outcomes alone, by their frequencies under the same prediction.
fn surprise_of_outcomes(run: &[u64]) -> f64 {
    let mut counts = [HashMap::<u64, f64>::new(), HashMap::new()];
    until_certain(run.iter().map(|&mark| {
        let [predictions, rows] = &mut counts;
        let [alike, equal] = [predictions.entry(prediction(mark)), rows.entry(mark)].map(|count| {
            let count = count.or_default();
            *count += 1.0;
            *count
        });
        (alike / equal).log2()
    }))
}

fn until_certain(mut bits: impl Iterator<Item = f64>) -> f64 {
    bits.try_fold(0.0, |sum, more| Some(sum + more).filter(|&sum| sum < CERTAIN)).unwrap_or(CERTAIN)
}

/// The first place where `text` holds `pattern`, or else the most of its start that `text` ends with
/// (Knuth, Morris and Pratt 1977).
fn alignment(pattern: &[u64], text: &[u64]) -> Range<usize> {
    let pattern = &pattern[..pattern.len().min(text.len())];
    let advance = |borders: &[usize], mut length: usize, mark: u64| {
        while length > 0 && pattern[length] != mark {
            length = borders[length - 1];
        }
        length + usize::from(pattern[length] == mark)
    };
    let mut borders = vec![0];
    for k in 1..pattern.len() {
        borders.push(advance(&borders, borders[k - 1], pattern[k]));
    }
    let mut length = 0;
    let mut end = 0;
    while length < pattern.len() && end < text.len() {
        length = advance(&borders, length, text[end]);
        end += 1;
    }
    end - length..end
}

fn remedy() -> String {
    format!(
        "feed only new rows, or start a new state in which {} or {} tells rows apart",
        flag("id"),
        flag("time")
    )
}

fn already_fed(which: &str) -> Error {
    Error::input(format!("{which} already fed")).with_hint(remedy())
}

fn first_rows(count: usize, all: usize) -> String {
    if count == all { "this batch was".into() } else { format!("the first {count} rows were") }
}

impl History {
    /// Refuses rows that were fed before. `order` has those of the batch that are to count.
    pub(super) fn check(&self, rows: &dyn Rows, order: &[usize], context: &Context<'_>) -> Result<Trace> {
        let trace = self.check_batches(rows, order)?;
        let in_disorder = self.repeats_in_any_order(&trace.marks, rows, order, context.seed);
        self.check_runs(&trace.marks, context)?;
        match in_disorder {
            Some(count) => Err(already_fed(&format!("some {count} of these rows, or more, were"))),
            None => Ok(trace),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub(super) fn add(&mut self, Trace { marks, fingerprint }: Trace) {
        self.latest_rows.push(&marks[marks.len().saturating_sub(ROWS)..], ROWS);
        self.batches.push(fingerprint);
        self.batches.drain(..self.batches.len().saturating_sub(BATCHES));
    }

    /// For rows that start with an earlier batch.
    fn check_batches(&self, rows: &dyn Rows, order: &[usize]) -> Result<Trace> {
        let mut lengths: Vec<usize> =
            self.batches.iter().filter_map(|known| known.split(':').next()?.parse().ok()).collect();
        lengths.sort_unstable_by(|a, b| b.cmp(a));
        lengths.dedup();
        let mut marks = Vec::with_capacity(order.len());
        let mut state = 0;
        let mut longest = 0;
        for &row in order {
            let values = [rows.prediction(row), rows.outcome(row)];
            state = digest(digest(state, &values[0]), &values[1]);
            marks.push(prediction(digest(0, &values[0])) | outcome_mark(&values[1]));
            let count = marks.len();
            if lengths.pop_if(|length| *length <= count).is_some()
                && self.batches.contains(&format!("{count}:{state:x}"))
            {
                longest = count;
            }
        }
        // If the latest rows hold that batch, it is no surprise here, and `check_runs` judges it.
        let run = &marks[..longest];
        if longest > 0 && surprise(run, [&self.latest_rows.0, &[]]).max(surprise_of_outcomes(run)) >= CERTAIN
        {
            return Err(already_fed(&first_rows(longest, order.len())));
        }
        Ok(Trace { fingerprint: format!("{}:{state:x}", marks.len()), marks })
    }

    /// For rows that, laid over the latest ones, agree with them wherever both reach.
    fn check_runs(&self, marks: &[u64], context: &Context<'_>) -> Result<()> {
        let latest = &self.latest_rows.0[..];
        let bits = |run: &Range<usize>| match run.is_empty() {
            true => 0.0,
            false => surprise(&latest[run.clone()], [&latest[..run.start], &latest[run.end..]]),
        };
        let start = alignment(marks, latest);
        let at_start = bits(&start);
        if at_start >= CERTAIN {
            return Err(already_fed(&first_rows(start.len(), marks.len())));
        }
        let later = alignment(latest, marks);
        if bits(&(0..later.len())) >= CERTAIN {
            return Err(already_fed(&format!("at least rows {} to {} were", later.start + 1, later.end)));
        }
        if at_start >= SUSPECT && start.end == latest.len() {
            context.warn(format!(
                "this batch starts with the same {} that the earlier ones ended with, which may be chance, so all \
                 count; if exports overlap, {}",
                counted(start.len(), "row"),
                remedy()
            ));
        }
        Ok(())
    }

    /// The number of rows that came before, if that shows without their order. It looks at the predictions that
    /// occur just twice among the latest rows and the batch.
    fn repeats_in_any_order(
        &self,
        marks: &[u64],
        rows: &dyn Rows,
        order: &[usize],
        seed: u64,
    ) -> Option<usize> {
        let mut latest = self.latest_rows.0.clone();
        latest.sort_unstable();
        let is_alike = |a: &u64, b: &u64| prediction(*a) == prediction(*b);
        let singles: Vec<u64> =
            latest.chunk_by(is_alike).filter(|all| all.len() == 1).map(|all| all[0]).collect();
        let mut places = vec![Vec::new(); singles.len()];
        for (place, &mark) in marks.iter().enumerate() {
            if let Ok(single) = singles.binary_search_by_key(&prediction(mark), |&single| prediction(single))
            {
                places[single].push(place);
            }
        }
        // If the rows are new, the earlier outcome is no more often the new one than a draw from the model is.
        let mut rng = Generator::keyed(seed, Purpose::Reference, u64::MAX);
        let mut drawn = Vec::new();
        let [mut across, mut equal, mut telling] = [0; 3];
        for (&single, places) in singles.iter().zip(&places) {
            let &[place] = &places[..] else { continue };
            across += 1;
            if marks[place] == single {
                drawn.clear();
                rows.draw(order[place], &mut rng, &mut drawn);
                equal += 1;
                telling += usize::from(outcome_mark(&drawn) != single & OUTCOME);
            }
        }
        if excess(telling, across - equal, 0.5) < CERTAIN / 2.0 {
            return None;
        }
        // And a pair lies across the batches no more often than their sizes say, whatever the model's faults.
        let share = latest.len() as f64 / (latest.len() + marks.len()) as f64;
        latest.extend(marks);
        latest.sort_unstable();
        let pairs = latest.chunk_by(is_alike).filter(|all| all.len() == 2).count();
        (excess(equal, pairs - equal, 2.0 * share * (1.0 - share)) >= CERTAIN / 2.0).then_some(equal)
    }
}

/// The surprise, in bits, of so many hits at this chance, by Chernoff's bound.
fn excess(hits: usize, misses: usize, chance: f64) -> f64 {
    let all = (hits + misses) as f64;
    let term = |count: usize, chance: f64| count as f64 * (count.max(1) as f64 / (all * chance)).log2();
    if hits as f64 > all * chance { term(hits, chance) + term(misses, 1.0 - chance) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn an_alignment_is_the_first_shift_at_which_all_agrees() {
        let mut rng = Generator::new(1);
        for _ in 0..2000 {
            let [pattern, text] = [1, 0].map(|least| {
                (0..rng.random_range(least..9)).map(|_| rng.random_range(0..2)).collect::<Vec<u64>>()
            });
            let agrees = |shift: &usize| text[*shift..].iter().zip(&pattern).all(|(a, b)| a == b);
            let shift = (0..=text.len()).find(agrees).unwrap();
            assert_eq!(alignment(&pattern, &text), shift..text.len().min(shift + pattern.len()));
        }
    }
}
