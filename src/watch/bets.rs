//! The alternatives to calibration, and each row's likelihood ratio for them.
//!
//! Every ratio has a mean of at most 1 if the prediction is right, whatever came before.

use crate::ability::{Classes, Pits, Rows};
use crate::analysis::{Context, View};
use crate::base::flag::flag;
use crate::base::random::Purpose;
use crate::family::Quantiles;
use crate::hypothesis::FindingKind::{self, *};
use crate::numeric::logistic::logit;
use crate::numeric::special::{normal_cdf, normal_quantile};
use crate::{Error, Generator, Result};

/// Of the log odds: shifts, and factors.
const SHIFTS: [f64; 6] = [0.3, 0.7, 1.5, -0.3, -0.7, -1.5];
const POWERS: [f64; 6] = [0.8, 0.6, 0.35, 1.25, 1.7, 2.5];
/// Of the normal score: a bias, and a spread.
#[rustfmt::skip]
const MOVES: [[f64; 2]; 12] = [
    [0.15, 1.0], [0.4, 1.0], [1.0, 1.0], [-0.15, 1.0], [-0.4, 1.0], [-1.0, 1.0],
    [0.0, 1.12], [0.0, 1.3], [0.0, 2.0], [0.0, 0.88], [0.0, 0.75], [0.0, 0.5],
];
/// The most classes, or coordinates, that are watched one by one.
const WATCHED: usize = 16;
const DRAWS: usize = 63;
/// The ratio for an outcome that was given no chance.
const IMPOSSIBLE: f64 = 1e30;

pub(super) struct Bet {
    pub(super) kind: FindingKind,
    pub(super) words: String,
    /// Its share of the level.
    pub(super) weight: f64,
}

type Ratios<'v> = Box<dyn Fn(usize, u64, &mut [f64]) -> Result<()> + Sync + 'v>;

pub(super) struct Bets<'v> {
    pub(super) all: Vec<Bet>,
    /// Writes a row's ratio for each. It also gets the number of all rows before that one.
    pub(super) ratios: Ratios<'v>,
}

fn bet(kind: FindingKind, words: impl Into<String>, weight: f64) -> Bet {
    Bet { kind, words: words.into(), weight }
}

fn by_power(weight: f64) -> impl Iterator<Item = Bet> {
    let of = move |power: f64| match power < 1.0 {
        true => bet(Overconfident, "the probabilities are too extreme", weight),
        false => bet(Underconfident, "the probabilities are too cautious", weight),
    };
    POWERS.into_iter().map(of).chain([bet(Unclear, "an outcome had predicted probability 0", weight / 10.0)])
}

fn by_shift(shift: f64, what: &str, weight: f64) -> Bet {
    let (kind, word) = if shift > 0.0 { (BiasedDown, "more") } else { (BiasedUp, "less") };
    bet(kind, format!("{what} occurs {word} often than predicted"), weight)
}

/// For odds times `factor`. It bets against the worst probability that the tolerance allows, so its mean is
/// at most 1 for all of those.
fn tilted(p: f64, occurred: bool, factor: f64, tolerance: f64) -> f64 {
    let edge = (p + tolerance.copysign(factor - 1.0)).clamp(0.0, 1.0);
    (if occurred { factor } else { 1.0 }) / (1.0 + edge * (factor - 1.0))
}

fn of_classes<'v>(classes: Classes<'v>, names: &[String], tolerance: f64) -> Bets<'v> {
    let (count, factors) = (classes.count(), SHIFTS.map(f64::exp));
    let mut all: Vec<Bet> = by_power(1.0).collect();
    if count == 2 {
        let what = if classes.row(0).len() == 1 { "the event".into() } else { format!("class {}", names[1]) };
        all.extend(SHIFTS.map(|shift| by_shift(shift, &what, 1.0)));
    } else if count <= WATCHED {
        all.extend(names.iter().flat_map(|name| {
            [0.7, -0.7].map(|shift| by_shift(shift, &format!("class {name}"), 3.0 / count as f64))
        }));
    }
    let ratios = move |row: usize, _: u64, out: &mut [f64]| {
        let (class, (powers, rest)) = (classes.outcome(row), out.split_at_mut(POWERS.len()));
        let own = classes.probability(row, class);
        rest[0] = if own + tolerance == 0.0 { IMPOSSIBLE } else { 1.0 };
        if count == 2 {
            let p = classes.probability(row, 1);
            let odds = logit(p).clamp(-20.0, 20.0);
            powers.iter_mut().zip(POWERS).for_each(|(out, power)| {
                *out = tilted(p, class == 1, ((power - 1.0) * odds).exp(), tolerance)
            });
            rest[1..]
                .iter_mut()
                .zip(factors)
                .for_each(|(out, factor)| *out = tilted(p, class == 1, factor, tolerance));
            return Ok(());
        }
        let (logs, total): (Vec<f64>, f64) =
            (classes.row(row).iter().map(|p| p.ln()).collect(), classes.row(row).iter().sum());
        for (out, power) in powers.iter_mut().zip(POWERS) {
            let sum: f64 = logs.iter().map(|log| (power * log).exp()).sum();
            *out = if own > 0.0 { (own.powf(power - 1.0) * total / sum).min(IMPOSSIBLE) } else { 1.0 };
        }
        for (k, out) in rest[1..].iter_mut().enumerate() {
            *out = tilted(
                classes.probability(row, k / 2) / total,
                class == k / 2,
                factors[1 + 3 * (k % 2)],
                0.0,
            );
        }
        Ok(())
    };
    Bets { all, ratios: Box::new(ratios) }
}

fn by_move(place: &str) -> [Bet; 12] {
    MOVES.map(|[bias, spread]| {
        let (kind, word) = match () {
            () if bias > 0.0 => (BiasedDown, "low"),
            () if bias < 0.0 => (BiasedUp, "high"),
            () if spread > 1.0 => (TooNarrow, "narrow"),
            () => (TooWide, "wide"),
        };
        bet(kind, format!("the predictions{place} are too {word}"), 1.0)
    })
}

/// The alternatives move the normal score of the PIT. A point mass gets the chance of its whole interval.
fn moved([low, high]: [f64; 2], out: &mut [f64]) {
    if high - low < 1e-9 {
        let z = normal_quantile(((low + high) / 2.0).clamp(1e-15, 1.0 - 1e-15));
        out.iter_mut().zip(MOVES).for_each(|(out, [bias, spread])| {
            *out = ((z * z - ((z - bias) / spread).powi(2)) / 2.0).exp() / spread
        });
        return;
    }
    let [from, to] = [low, high].map(|level| {
        if level > 0.0 && level < 1.0 { normal_quantile(level) } else { 1e3f64.copysign(level - 0.5) }
    });
    for (out, [bias, spread]) in out.iter_mut().zip(MOVES) {
        *out = (normal_cdf((to - bias) / spread) - normal_cdf((from - bias) / spread)) / (high - low);
    }
}

/// A family without a distribution function gets the rank of coordinate k among draws.
fn pit(rows: &dyn Rows, (row, k): (usize, usize), (seed, stream): (u64, u64)) -> Result<[f64; 2]> {
    if rows.line(row).is_some() {
        return Pits::of_row(rows, row);
    }
    let (draws, y) =
        (rows.draws(row, DRAWS, &mut Generator::keyed(seed, Purpose::Reference, stream))?, rows.outcome(row));
    let own = draws.iter().skip(k).step_by(y.len());
    let ranks = [own.clone().filter(|&&x| x < y[k]).count(), own.filter(|&&x| x <= y[k]).count() + 1];
    Ok(ranks.map(|rank| rank as f64 / (DRAWS + 1) as f64))
}

impl<'v> Bets<'v> {
    /// `lines` has a view of each coordinate that is to be watched.
    pub(super) fn new(
        view: &'v View<'_>,
        lines: &'v [View<'_>],
        tolerance: Option<f64>,
        seed: u64,
    ) -> Result<Self> {
        if tolerance.is_some() && view.data.classes() != Some(2) {
            let error = Error::unsupported(format!(
                "a monitor takes {} only for the probability of one event",
                flag("tolerance")
            ));
            return Err(error.with_hint(format!("choose an event with {}", flag("lens"))));
        }
        let mut this = if let Some(classes) = view.data.rows().classes()? {
            of_classes(classes, &view.names, tolerance.unwrap_or(0.0))
        } else if let Some(data) = view.data.typed::<Quantiles>() {
            let mut table = Vec::new();
            for cell in [&[0.0], &*data.predictions()[0].levels, &[1.0]].concat().windows(2) {
                let mut ratios = [0.0; 12];
                moved([cell[0], cell[1]], &mut ratios);
                table.push(ratios);
            }
            // An outcome that equals a quantile takes the cell that speaks least for each fault.
            let ratios = move |row: usize, _: u64, out: &mut [f64]| {
                let [first, last] = data.predictions()[row].cells(data.targets()[row]);
                (0..12).for_each(|k| {
                    out[k] = table[first..=last].iter().map(|cell| cell[k]).fold(f64::MAX, f64::min)
                });
                Ok(())
            };
            Self { all: by_move("").into(), ratios: Box::new(ratios) }
        } else {
            let place =
                |k: usize| if lines.len() > 1 { format!(" of coordinate {k}") } else { String::new() };
            let ratios = move |row: usize, before: u64, out: &mut [f64]| {
                let mut each = out.chunks_mut(12).zip(lines).enumerate();
                each.try_for_each(|(k, (out, line))| {
                    pit(line.data.rows(), (row, k), (seed, before)).map(|ends| moved(ends, out))
                })
            };
            Self {
                all: (0..lines.len()).flat_map(|k| by_move(&place(k))).collect(),
                ratios: Box::new(ratios),
            }
        };
        let total: f64 = this.all.iter().map(|bet| bet.weight).sum();
        this.all.iter_mut().for_each(|bet| bet.weight /= total);
        Ok(this)
    }
}

/// The coordinates to watch; none for classes and quantiles.
pub(super) fn lines<'a>(view: &View<'a>, context: &Context<'_>) -> Result<Vec<View<'a>>> {
    if view.data.classes().is_some() || !view.is_whole() {
        return Ok(Vec::new());
    }
    let dimension = view.data.rows().dimension();
    if dimension > WATCHED {
        context.warn(format!("only the first {WATCHED} of {dimension} coordinates are watched"));
    }
    (0..dimension.min(WATCHED)).map(|k| view.coordinate(k)).collect()
}
