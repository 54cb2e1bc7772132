//! The cells in which the error of class probabilities is learned.

use crate::Result;
use crate::ability::Classes;
use crate::estimator::variational::{CUTS, Entry, Learned, learn, learn_along, part, places};

/// So many of the likeliest classes are told apart by their rank.
const RANKS: usize = 8;
/// Log odds are cut in steps of a half, out to this size. Beyond it no gap can be large.
const REACH: f64 = 12.0;
const STEPS: usize = 48;
/// Single classes have fewer rows, and so take several steps as one.
const MERGED: usize = 3;
/// The most classes that are cut along their probability, and that are cut by the likeliest class. More would leave the
/// cells empty.
const ALONG: usize = 1000;
const CONFUSED: usize = 100;

fn step(log_odds: f64) -> usize {
    part((log_odds + REACH) / (2.0 * REACH), STEPS)
}

fn of_event(data: &Classes<'_>, seed: u64) -> Result<Vec<Learned>> {
    let odds: Vec<f64> = (0..data.len()).map(|row| data.log_odds(row)).collect();
    let confidence: Vec<f64> = odds.iter().map(|odds| odds.abs()).collect();
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; 2])| {
        for class in 0..2 {
            let chance = data.probability(row, class);
            take(Entry { gap: f64::from(data.outcome(row) == class) - chance, chance }, [class; 2]);
        }
    };
    learn_along(data.design(), [&odds, &confidence], [2; 2], &events, seed)
}

/// The largest probabilities, falling.
fn largest(chances: &[f64]) -> [f64; RANKS] {
    let mut top = [0.0; RANKS];
    for &chance in chances {
        if chance > top[RANKS - 1] {
            top[RANKS - 1] = chance;
            top.sort_unstable_by(|a, b| b.total_cmp(a));
        }
    }
    top
}

/// Two classes are the one event that they are.
pub(super) fn learned(data: &Classes<'_>, seed: u64) -> Result<Vec<Learned>> {
    let n = data.len();
    let count = data.count();
    if count == 2 {
        return of_event(data, seed);
    }
    let confidence: Vec<f64> = (0..n).map(|row| data.probability(row, data.top_class(row))).collect();
    let confidence = places(&confidence);
    let along = if count <= ALONG { count } else { 1 };
    let confused = if count <= CONFUSED { count } else { 1 };
    let parts = n.isqrt().div_ceil(2);
    let sizes = [
        count,
        along * (STEPS / MERGED),
        confused * count,
        RANKS + 1,
        (RANKS + 1) * STEPS,
        STEPS,
        2 * STEPS,
        2 * parts,
    ];
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; CUTS])| {
        let chances = data.row(row);
        let top = largest(chances);
        let likeliest = data.top_class(row);
        let outcome = data.outcome(row);
        let entropy: f64 = chances.iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
        let log_rest = (-top[0].min(1.0)).ln_1p();
        for (class, &chance) in chances.iter().enumerate() {
            let log = chance.ln();
            let own = step(log - (-chance.min(1.0)).ln_1p());
            let rank = top.partition_point(|&other| other > chance);
            let is_likeliest = usize::from(class == likeliest);
            let cells = [
                class,
                class % along * (STEPS / MERGED) + own / MERGED,
                likeliest % confused * count + class,
                rank,
                rank * STEPS + own,
                // A temperature raises just the classes whose logarithm is on one side of its mean. Finer steps suit that.
                step(2.0 * (log + entropy)),
                // The others' shares among themselves.
                if class == likeliest { STEPS + own } else { step(2.0 * (log - log_rest) + REACH) },
                is_likeliest * parts + part(confidence[row], parts),
            ];
            take(Entry { gap: f64::from(class == outcome) - chance, chance }, cells);
        }
    };
    learn(data.design(), n, sizes, &events, seed)
}
