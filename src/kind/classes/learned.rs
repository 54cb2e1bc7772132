//! The cells in which the error of class probabilities is learned.

use crate::Result;
use crate::ability::Classes;
use crate::estimator::variational::{CUTS, Entry, Learned, learn, learn_along, part, places};
use crate::numeric::special::normal_cdf;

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
    let mut all = learn(data.design(), n, sizes, &events, seed)?;
    all.extend(finely(data, seed)?);
    Ok(all)
}

/// A fault can change sign many times along the logits. So these cuts are fine ones, along how sharp a row is and along each
/// class's own logit.
fn finely(data: &Classes<'_>, seed: u64) -> Result<Vec<Learned>> {
    /// The coarser cuts take so many parts as one.
    const COARSER: usize = 3;
    let n = data.len();
    let count = data.count();
    let logs = |row: usize| data.row(row).iter().map(|p| p.ln().max(-2.0 * REACH));
    let of_rows = |value: &dyn Fn(usize) -> f64| (0..n).map(value).collect::<Vec<f64>>();
    let centres = of_rows(&|row| logs(row).sum::<f64>() / count as f64);
    let squares = of_rows(&|row| logs(row).map(|log| (log - centres[row]).powi(2)).sum());
    let spread = (squares.iter().sum::<f64>() / (n * count) as f64).sqrt().max(f64::MIN_POSITIVE);
    let entropy = of_rows(&|row| data.row(row).iter().zip(logs(row)).map(|(p, log)| -p * log).sum());
    let confidence = of_rows(&|row| data.probability(row, data.top_class(row)));
    let peak = of_rows(&|row| confidence[row].ln() - centres[row]);
    let margin = of_rows(&|row| confidence[row] - largest(data.row(row))[1]);
    let axes = [&entropy, &confidence, &margin, &peak].map(|axis| places(axis));
    let parts = n.isqrt().div_ceil(2);
    let coarse = parts.div_ceil(COARSER);
    let along = if count <= CONFUSED { count } else { 1 };
    let sizes = [
        2 * parts,
        2 * parts,
        2 * parts,
        2 * parts,
        2 * coarse,
        along * parts,
        along * coarse,
        along * parts,
    ];
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; CUTS])| {
        let outcome = data.outcome(row);
        for (class, (&chance, log)) in data.row(row).iter().zip(logs(row)).enumerate() {
            let is_raised = usize::from(log + entropy[row] > 0.0);
            let sharp = |axis: usize, parts: usize| is_raised * parts + part(axes[axis][row], parts);
            let own = |place: f64, parts: usize| class % along * parts + part(place, parts);
            let place = normal_cdf((log - centres[row]) / spread);
            let cells = [
                sharp(0, parts),
                sharp(1, parts),
                sharp(2, parts),
                sharp(3, parts),
                sharp(3, coarse),
                own(place, parts),
                own(place, coarse),
                own(chance.sqrt(), parts),
            ];
            take(Entry { gap: f64::from(class == outcome) - chance, chance }, cells);
        }
    };
    learn(data.design(), n, sizes, &events, seed)
}
