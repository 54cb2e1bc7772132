//! The alternatives to calibration, and each row's likelihood ratio for them.
//!
//! Every ratio has a mean of at most 1 if the prediction is right, whatever came before.

use crate::Result;
use crate::hypothesis::FindingKind::{self, *};
use crate::numeric::special::{normal_cdf, normal_quantile};

pub(super) const MOVED: usize = 12;
/// Each direction has so many, from the mildest.
pub(super) const SIZES: usize = 3;
/// The gauges of one line.
pub(super) const GAUGED: usize = 2;
/// Of the normal score: a bias, and a spread.
#[rustfmt::skip]
const MOVES: [[f64; 2]; MOVED] = [
    [0.15, 1.0], [0.4, 1.0], [1.0, 1.0], [-0.15, 1.0], [-0.4, 1.0], [-1.0, 1.0],
    [0.0, 1.12], [0.0, 1.3], [0.0, 2.0], [0.0, 0.88], [0.0, 0.75], [0.0, 0.5],
];
/// The most classes, or coordinates, that are watched one by one.
pub(super) const WATCHED: usize = 16;
/// A narrower interval of PIT values is rounding, and no point mass.
const NO_MASS: f64 = 1e-9;
/// Levels nearer to 1 than this cannot be told from it.
const EDGE: f64 = 1e-15;
/// A normal score that stands for infinity.
const BEYOND: f64 = 1e3;

pub(crate) struct Bet {
    pub(crate) kind: FindingKind,
    pub(crate) words: String,
    /// Its share of the level.
    pub(crate) weight: f64,
    /// Whether it is the mildest of its direction, so that its ratio is nearly linear in a row's residual.
    pub(crate) is_mild: bool,
    /// The one that shows the size of its fault.
    pub(crate) gauge: Option<usize>,
}

/// Whether a gauge's event occurred in a row, and its chance.
pub(crate) type Reading = [f64; 2];

type Ratios<'v> = Box<dyn Fn(usize, u64, &mut [f64], &mut [Reading]) -> Result<()> + Sync + 'v>;

pub(crate) struct Bets<'v> {
    pub(crate) all: Vec<Bet>,
    /// Plain events, such as "the likeliest class was right". The first says how much a row can tell.
    pub(crate) gauges: Vec<String>,
    /// Writes a row's ratio for each bet, and reads each gauge. It also gets the number of all rows before that one.
    pub(crate) ratios: Ratios<'v>,
}

pub(super) fn bet(kind: FindingKind, words: impl Into<String>, weight: f64) -> Bet {
    Bet { kind, words: words.into(), weight, is_mild: false, gauge: None }
}

/// For the line of this number, whose gauges are those of [`of_line`].
pub(super) fn by_move(place: &str, line: usize) -> [Bet; MOVED] {
    std::array::from_fn(|k| {
        let [bias, spread] = MOVES[k];
        let (kind, word) = match () {
            () if bias > 0.0 => (BiasedDown, "low"),
            () if bias < 0.0 => (BiasedUp, "high"),
            () if spread > 1.0 => (TooNarrow, "narrow"),
            () => (TooWide, "wide"),
        };
        let gauge = Some(GAUGED * line + usize::from(bias == 0.0));
        Bet {
            is_mild: k % SIZES == 0,
            gauge,
            ..bet(kind, format!("the predictions{place} are too {word}"), 1.0)
        }
    })
}

pub(super) fn of_line(place: &str) -> [String; GAUGED] {
    ["above its predicted median", "outside its 80% interval"]
        .map(|event| format!("the outcome{place} lay {event}"))
}

/// A point mass counts by the share of its interval.
pub(super) fn read_line([low, high]: [f64; 2], out: &mut [Reading]) {
    let below = |level: f64| {
        if high - low < NO_MASS {
            f64::from(low < level)
        } else {
            ((level - low) / (high - low)).clamp(0.0, 1.0)
        }
    };
    out.copy_from_slice(&[[1.0 - below(0.5), 0.5], [below(0.1) + 1.0 - below(0.9), 0.2]]);
}

/// The alternatives move the normal score of the PIT. A point mass gets the chance of its whole interval.
pub(super) fn moved([low, high]: [f64; 2], out: &mut [f64]) {
    if high - low < NO_MASS {
        let z = normal_quantile(((low + high) / 2.0).clamp(EDGE, 1.0 - EDGE));
        out.iter_mut().zip(MOVES).for_each(|(out, [bias, spread])| {
            *out = ((z * z - ((z - bias) / spread).powi(2)) / 2.0).exp() / spread
        });
        return;
    }
    let [from, to] = [low, high].map(|level| {
        if level > 0.0 && level < 1.0 { normal_quantile(level) } else { BEYOND.copysign(level - 0.5) }
    });
    for (out, [bias, spread]) in out.iter_mut().zip(MOVES) {
        *out = (normal_cdf((to - bias) / spread) - normal_cdf((from - bias) / spread)) / (high - low);
    }
}

impl<'v> Bets<'v> {
    /// Only the ratios of the weights matter.
    pub(super) fn new(mut all: Vec<Bet>, gauges: Vec<String>, ratios: Ratios<'v>) -> Self {
        let total: f64 = all.iter().map(|bet| bet.weight).sum();
        all.iter_mut().for_each(|bet| bet.weight /= total);
        Self { all, gauges, ratios }
    }
}
