//! What is summed of class probabilities.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::faults::RARE;
use super::probes::{FEW, MANY, grouped};
use super::risks::Risks;
use crate::Dataset;
use crate::ability::{Classes, on_classes};
use crate::base::monitor::{interrupt, interrupt_at};
use crate::binning::UniformBins;
use crate::design::{Census, Running, Seat, Term};
use crate::engine::grid::Merge;
use crate::family::Classifier;
use crate::kind::batch::Detail;
use crate::kind::events::Events;
use crate::numeric::simd;

/// A row whose probabilities add up this near to 1 needs no dividing: 10⁹ such rows would not show it.
const WHOLE: f64 = 1e-6;
/// Up to so many classes, what each shares with the others is summed, over these many folds of them.
const FOLDED: usize = 2048;
const FOLDS: usize = 8;
/// Each of many classes has only so many pools, or a vocabulary would take gigabytes.
const POOLS_OF_MANY: u8 = 32;
/// Powers of tinier chances would be subnormal, and slow.
const TINY: f64 = 1e-60;
/// Keeps the logarithm of a chance of 0 finite.
const LEAST: f64 = 1e-300;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ClassSums {
    pub(crate) count: usize,
    /// Of the likeliest class, unless a prediction is one number.
    pub(super) confidence: Option<Risks>,
    /// Of each of a few classes; of two, only of the second.
    pub(super) each: Vec<Risks>,
    pub(super) impossible: Events,
    /// The rest is for more than two classes. Of a few this has all classes for each likeliest one, else each once.
    pub(super) table: Vec<Events>,
    /// In plain rows, Σ pⱼ·pₖ: for all pairs of a few classes, else for each class and each fold of the others.
    pub(super) products: Vec<f64>,
    pub(super) log_loss: Events,
    /// Of the log loss and the likeliest class's hit.
    pub(super) covariance: f64,
    pub(super) rare: [Events; 4],
    /// Of many classes, the likeliest one in the rows of each. Sums that were stored without these go on without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) tops: Vec<Events>,
}

/// For many classes in rows of one seat, these vectorise: Σ p, Σ p², Σ p³, Σ p⁴, the hits, and Σ p over the hits. Last comes
/// the number of the rows.
struct Powers([Vec<f64>; 6], usize);

impl Powers {
    fn new(classes: usize) -> Self {
        Self(from_fn(|_| vec![0.0; classes]), 0)
    }

    fn add(&mut self, row: &[f64], outcome: usize) {
        let [first, second, third, fourth, hits, given] = &mut self.0;
        let count = row.len();
        let [first, second, third, fourth] = [first, second, third, fourth].map(|sums| &mut sums[..count]);
        simd::vectorised(
            #[inline(always)]
            || {
                for k in 0..count {
                    let p = if row[k] > TINY { row[k] } else { 0.0 };
                    first[k] += p;
                    second[k] += p * p;
                    third[k] += p * p * p;
                    fourth[k] += (p * p) * (p * p);
                }
            },
        );
        hits[outcome] += 1.0;
        given[outcome] += row[outcome];
        self.1 += 1;
    }

    fn move_to(&mut self, table: &mut [Events], seat: Seat) {
        let rows = std::mem::take(&mut self.1);
        for (class, cell) in table.iter_mut().enumerate() {
            let [first, second, third, fourth, hits, given] =
                from_fn(|k| std::mem::take(&mut self.0[k][class]));
            let sums = [hits - first, (hits - 2.0 * given + second).max(0.0), (first - second).max(0.0)];
            let cubes = [first - 3.0 * second + 3.0 * third - fourth, third - fourth];
            cell.gaps.merge_seated(&Running::of_plain(rows, sums, cubes), seat);
            cell.expected += seat.weight * first;
        }
    }
}

fn add_folded(products: &mut [f64], row: &[f64]) {
    let (mut folds, kept) = ([0.0; FOLDS], |p: f64| if p > TINY { p } else { 0.0 });
    // A mask in place of a branch lets the loop vectorise.
    let masks: [[f64; FOLDS]; FOLDS] = from_fn(|own| from_fn(|fold| f64::from(fold == own)));
    simd::vectorised(
        #[inline(always)]
        || {
            let (whole, rest) = row.as_chunks::<FOLDS>();
            for chunk in whole {
                for fold in 0..FOLDS {
                    folds[fold] += kept(chunk[fold]);
                }
            }
            let folds: [f64; FOLDS] = from_fn(|fold| folds[fold] + rest.get(fold).map_or(0.0, |&p| kept(p)));
            for (class, (products, &p)) in products.as_chunks_mut::<FOLDS>().0.iter_mut().zip(row).enumerate()
            {
                let (p, mask) = (kept(p), &masks[class % FOLDS]);
                *products = from_fn(|fold| products[fold] + p * (folds[fold] - p * mask[fold]));
            }
        },
    );
}

/// The lengths of `each`, `table` and `products`.
fn shape(count: usize, census: &Census) -> [usize; 3] {
    let (each, table) = match count {
        2 => (1, 0),
        ..=FEW => (count, count * count),
        _ => (0, count),
    };
    let products = match count {
        _ if !census.is_plain() || count > FOLDED => 0,
        ..=FEW => table,
        _ => count * FOLDS,
    };
    [each, table, products]
}

impl ClassSums {
    pub(crate) fn new(data: &Classes<'_>, bins: UniformBins, census: &Census, detail: Detail) -> Self {
        let count = data.count();
        let [each, table, products] = shape(count, census);
        let risks = if count == 2 { Risks::fine(bins, census, detail) } else { Risks::coarse(bins) };
        let (impossible, log_loss, covariance, rare) = Default::default();
        Self {
            count,
            confidence: matches!(data, Classes::Listed(_)).then(|| Risks::fine(bins, census, detail)),
            each: vec![risks; each],
            impossible,
            table: vec![Events::default(); table],
            products: vec![0.0; products],
            log_loss,
            covariance,
            rare,
            tops: vec![Events::default(); grouped(count)],
        }
    }

    pub(crate) fn is_whole(&self, census: &Census) -> bool {
        let [each, table, products] = shape(self.count, census);
        // Sums of very many classes under a design may have been stored without a table, and go on without it.
        let has_table =
            self.table.len() == table || self.table.is_empty() && !census.is_plain() && self.count > MANY;
        [self.each.len(), self.products.len()] == [each, products]
            && has_table
            && [0, grouped(self.count)].contains(&self.tops.len())
            && (self.count == 2 || self.confidence.is_some())
            && self.each.iter().chain(&self.confidence).all(Risks::has_rows)
    }

    /// `losses` is room for a number for each class.
    fn add_losses(&mut self, row: &[f64], [outcome, top]: [usize; 2], seat: Seat, losses: &mut [f64]) {
        simd::vectorised(
            #[inline(always)]
            || losses.iter_mut().zip(row).for_each(|(loss, &p)| *loss = if p > LEAST { p } else { LEAST }),
        );
        simd::ln_in_place(losses);
        let [total, logs, rare @ ..] = simd::sums(
            row,
            losses,
            #[inline(always)]
            |p, log| {
                let below = |k: usize| if p < RARE[k] { p } else { 0.0 };
                [p, p * log, below(0), below(1), below(2), below(3)]
            },
        );
        let entropy = -logs / total;
        let [variance, up, all] = simd::sums(
            row,
            losses,
            #[inline(always)]
            |p, log| {
                let excess = -log - entropy;
                let square = p * excess * excess;
                [square, if excess > 0.0 { square * excess } else { 0.0 }, square * excess]
            },
        )
        .map(|sum| sum / total);
        self.log_loss.gaps.add(Term::new(-losses[outcome] - entropy, variance), seat);
        self.log_loss.gaps.add_cubes([up, up - all]);
        self.log_loss.expected += seat.weight * entropy;
        self.covariance += row[top] / total * (-losses[top] - entropy);
        for ((events, limit), chance) in self.rare.iter_mut().zip(RARE).zip(rare) {
            events.add(row[outcome] < limit, chance.min(1.0), seat);
        }
    }

    /// Adds what is followed along a probability. `totals` has the sum of each row's, where that is not 1.
    fn add_risks<D: Classifier>(&mut self, data: &Dataset<D>, seats: &[Seat], totals: &[Option<f64>]) {
        let predictions = &data.predictions()[..];
        let outcomes = &data.targets()[..];
        let event = |row: usize, class: usize| {
            let p = predictions[row].probability(class);
            (
                D::class(&outcomes[row]) == class,
                [p, totals.get(row).copied().flatten().map_or(p, |total| p / total)],
            )
        };
        for (class, risks) in (usize::from(self.count == 2)..).zip(&mut self.each) {
            interrupt();
            risks.add(seats, |row| event(row, class));
        }
        if let Some(confidence) = &mut self.confidence {
            let tops: Vec<usize> = predictions.iter().map(D::top_class).collect();
            confidence.add(seats, |row| event(row, tops[row]));
        }
        let is_certain = |p: &D| p.probabilities().iter().any(|&p| (p == 0.0) | (p == 1.0));
        for (row, p) in predictions.iter().enumerate().filter(|(_, p)| self.count > 2 || is_certain(p)) {
            if p.probability(D::class(&outcomes[row])) == 0.0 {
                self.impossible.add(true, 0.0, seats[row]);
            }
        }
    }

    pub(crate) fn add(&mut self, data: &Classes<'_>, seats: &[Seat], census: &Census) {
        // Probabilities count as weights, as in a redraw.
        let total = |row: usize| Some(simd::sum(data.row(row))).filter(|total| (total - 1.0).abs() > WHOLE);
        let totals = Vec::from_iter((0..if data.row(0).len() > 1 { seats.len() } else { 0 }).map(total));
        on_classes!(data, data => self.add_risks(data, seats, &totals));
        let count = self.count;
        if count == 2 {
            return;
        }
        let mut losses = vec![0.0; count];
        let mut divided = Vec::new();
        let mut powers = (count > FEW).then(|| Powers::new(count));
        // The classes' counts are moved to the table whenever the seat changes.
        let seat_of_many = |seat: Seat| Seat { pool: seat.pool.map(|pool| pool % POOLS_OF_MANY), ..seat };
        for (index, (&seat, total)) in seats.iter().zip(totals).enumerate() {
            interrupt_at(index * count.next_power_of_two());
            let outcome = data.outcome(index);
            let given = data.row(index);
            if let Some(total) = total {
                divided.clear();
                divided.extend(given.iter().map(|p| p / total));
            }
            let row = if total.is_some() { &divided } else { given };
            let top = data.top_class(index);
            if let Some(events) = self.tops.get_mut(top) {
                events.add(outcome == top, row[top], seat);
            }
            self.add_losses(row, [outcome, top], seat, &mut losses);
            if let Some(powers) = &mut powers {
                powers.add(row, outcome);
                if seats.get(index + 1).is_none_or(|&next| seat_of_many(next) != seat_of_many(seat)) {
                    powers.move_to(&mut self.table, seat_of_many(seat));
                }
                if count <= FOLDED && census.is_plain() {
                    add_folded(&mut self.products, row);
                }
                continue;
            }
            let cells = self.table.iter_mut().skip(top * count);
            cells.zip(row).enumerate().for_each(|(class, (cell, &p))| cell.add(outcome == class, p, seat));
            for (products, &p) in self.products.chunks_mut(count).zip(row) {
                products.iter_mut().zip(row).for_each(|(product, other)| *product += p * other);
            }
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        let axes =
            self.confidence.iter_mut().zip(&other.confidence).chain(self.each.iter_mut().zip(&other.each));
        axes.for_each(|(ours, theirs)| ours.merge(theirs));
        self.table.truncate(other.table.len());
        let events = self.table.iter_mut().zip(&other.table).chain(self.rare.iter_mut().zip(&other.rare));
        events.for_each(|(ours, theirs)| ours.merge(theirs));
        self.products.iter_mut().zip(&other.products).for_each(|(ours, theirs)| *ours += theirs);
        self.tops.truncate(other.tops.len());
        self.tops.iter_mut().zip(&other.tops).for_each(|(ours, theirs)| ours.merge(theirs));
        self.impossible.merge(&other.impossible);
        self.log_loss.merge(&other.log_loss);
        self.covariance += other.covariance;
    }

    /// The likeliest class along its probability, unless a prediction is one number.
    pub(crate) fn confidence(&self) -> Option<&Risks> {
        self.confidence.as_ref()
    }

    /// One class along its probability, if it was followed.
    pub(crate) fn of_class(&self, class: usize) -> Option<&Risks> {
        self.each.get(class.checked_sub(usize::from(self.count == 2))?)
    }

    /// For one of many classes, a bound on its share of the squared correlations between the classes' residuals.
    pub(super) fn overlap(&self, class: usize) -> f64 {
        let variance = self.table[class].gaps.variance();
        let folds = self.products.get(class * FOLDS..(class + 1) * FOLDS);
        folds
            .map_or(1.0, |folds| folds.iter().map(|shared| (shared / variance).powi(2)).sum::<f64>().min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folded_products_are_those_with_the_other_classes() {
        let row: Vec<f64> = (1..=43).map(|k| f64::from(k) / 946.0).collect();
        let mut products = vec![1.0; row.len() * FOLDS];
        add_folded(&mut products, &row);
        for (place, found) in products.iter().enumerate() {
            let (class, others) = (place / FOLDS, (place % FOLDS..row.len()).step_by(FOLDS));
            let wanted: f64 =
                others.filter(|&other| other != class).map(|other| row[class] * row[other]).sum();
            assert!((found - 1.0 - wanted).abs() < 1e-15, "{place}");
        }
    }
}
