//! The null where redraws would not imitate chance, or would cost too much.
//!
//! Each sum of feature × residual becomes a standard normal score, and normal numbers that are correlated as the
//! sums are stand for the redraws. Scores whose correlation is unknown count as independent, which is cautious as
//! long as only their maximum matters.

use std::ops::Range;

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Battery, Lanes, Part, Place, Pooling, Probe, Reading, Scale};
use crate::design::Sum;
use crate::numeric::simd;
use crate::{Generator, Result};

/// The score of an outcome that was given no chance. No design can excuse it.
pub(crate) const IMPOSSIBLE: f64 = 40.0;
/// The steps of the sketch in one unit, and an offset that keeps round scores off their edges.
const SKETCH: [f64; 2] = [30.0, 0.4];

/// What a residual is made of, for one class or coordinate. A kind numbers its channels and its axes itself.
pub(crate) struct Source {
    pub(crate) index: Option<usize>,
    pub(crate) channels: Range<usize>,
    /// The numbers of the prediction along which it is followed.
    pub(crate) axes: Vec<usize>,
}

impl Source {
    pub(crate) fn single(index: Option<usize>, channel: usize, axes: impl Into<Vec<usize>>) -> Self {
        Self { index, channels: channel..channel + 1, axes: axes.into() }
    }
}

/// Each channel of these sources with each of its axes.
pub(super) fn tracks(sources: &[Source]) -> Vec<(Option<usize>, [usize; 2])> {
    let mut all = Vec::new();
    for source in sources {
        for channel in source.channels.clone() {
            all.extend(source.axes.iter().map(|&axis| (source.index, [channel, axis])));
        }
    }
    all
}

/// Turns residuals into scores, and gives their positions. The same sum always has the same position.
pub(super) trait Basis {
    fn overall(&mut self, channel: usize) -> usize;
    /// Up to `count` waves of a channel along an axis, the slowest first. The probe follows so many `tracks`.
    fn waves(&mut self, track: [usize; 2], count: usize, tracks: usize) -> Vec<usize>;
    fn groups(&mut self, channel: usize) -> Vec<usize>;
    fn stretch(&mut self, sources: &[Source]) -> Result<usize>;

    /// Whether a score rests on enough events to be one `among` several squares.
    fn is_dense(&self, _position: usize, _among: usize) -> bool {
        true
    }

    /// One cautious score for the sum of these, if the null does not know how they go together. They are of events that
    /// exclude each other.
    fn added(&mut self, _positions: &[usize]) -> Option<usize> {
        None
    }

    /// One cautious score for the summed squares of these, if the null does not know how they go together.
    fn pooled(&mut self, _positions: &[usize]) -> Option<usize> {
        None
    }
}

/// How one part of a probe follows from the scores.
pub(super) enum Formula {
    Length(Option<usize>, Vec<usize>),
    /// Only its high values count.
    Excess(usize),
}

impl Formula {
    fn part(&self, scores: &[f64]) -> Part {
        match self {
            Self::Excess(position) => Part::whole(scores[*position].max(0.0)),
            Self::Length(index, positions) => {
                let value = match positions[..] {
                    [position] => scores[position],
                    _ => positions.iter().map(|&k| scores[k].powi(2)).sum::<f64>().sqrt(),
                };
                Part { index: *index, value }
            }
        }
    }
}

impl Scale {
    /// The cosines that resolve about what a kernel of this scale does.
    pub(super) const fn waves(self) -> usize {
        match self {
            Self::Wide => 2,
            Self::Middle => 4,
            Self::Fine => 10,
        }
    }
}

fn formulas(basis: &mut dyn Basis, probe: Probe<()>, sources: &[Source]) -> Result<Vec<Formula>> {
    let mut parts: Vec<(Option<usize>, Vec<usize>)> = Vec::new();
    match probe.place {
        Place::All => {
            for source in sources {
                parts.push((source.index, source.channels.clone().map(|k| basis.overall(k)).collect()));
            }
        }
        Place::Slope(axis) | Place::Bend(axis) => {
            let wave = usize::from(probe.place == Place::Bend(axis));
            for source in sources {
                let waves = basis.waves([source.channels.start, source.axes[axis]], wave + 1, 1);
                parts.push((source.index, waves.into_iter().skip(wave).collect()));
            }
        }
        Place::Regions(scale) => {
            let all = tracks(sources);
            parts.extend(
                all.iter().map(|&(index, track)| (index, basis.waves(track, scale.waves(), all.len()))),
            );
        }
        Place::Groups => {
            for source in sources {
                // A residual of no one class points to its group.
                let groups = (0..).zip(basis.groups(source.channels.start));
                parts.extend(groups.map(|(group, k)| (source.index.or(Some(group)), vec![k])));
            }
        }
        Place::Stretch => return Ok(vec![Formula::Excess(basis.stretch(sources)?)]),
    }
    let is_squared = matches!(probe.pooling, Pooling::LargestSquare | Pooling::SumOfSquares);
    // Waves come only as far as they are dense.
    if is_squared && !matches!(probe.place, Place::Regions(_)) {
        for (_, positions) in &mut parts {
            let among = positions.len();
            positions.retain(|&position| basis.is_dense(position, among));
        }
    }
    parts.retain(|(_, positions)| !positions.is_empty());
    let all: Vec<usize> = parts.iter().flat_map(|(_, positions)| positions).copied().collect();
    let as_one = match probe.pooling {
        _ if parts.len() < 2 => None,
        Pooling::SumOfSquares => basis.pooled(&all).map(Formula::Excess),
        Pooling::Sum(_) => basis.added(&all).map(|sum| Formula::Length(None, vec![sum])),
        Pooling::Largest(_) | Pooling::LargestSquare => None,
    };
    let each = || parts.into_iter().map(|(index, positions)| Formula::Length(index, positions)).collect();
    Ok(as_one.map_or_else(each, |formula| vec![formula]))
}

pub(super) type Served = Vec<(Probe<()>, Vec<Formula>)>;

/// Asks a basis for all that a table looks for.
pub(super) fn serve<R>(
    basis: &mut dyn Basis,
    probes: &[Probe<R>],
    sources: &dyn Fn(&Probe<R>) -> Vec<Source>,
) -> Result<Served> {
    probes
        .iter()
        .map(|probe| Ok((probe.unnamed(), formulas(basis, probe.unnamed(), &sources(probe))?)))
        .collect()
}

/// What moves a score under calibration.
enum Noise {
    Nothing,
    Alone,
    /// Factors on the sources of noise from this one on.
    Sources(usize, Vec<f64>),
}

#[derive(Default)]
pub(super) struct Scores {
    observed: Vec<f64>,
    noise: Vec<Noise>,
    sources: usize,
}

impl Scores {
    /// Returns the position of a score that is independent of all others.
    pub(super) fn push(&mut self, score: f64) -> usize {
        self.observed.push(score);
        self.noise.push(Noise::Alone);
        self.observed.len() - 1
    }

    /// `direction` is the score's noise among the design's units, if they show any. Nothing moves a certain one.
    pub(super) fn set(&mut self, position: usize, score: f64, direction: Vec<f64>, is_certain: bool) {
        self.observed[position] = score;
        self.sources = self.sources.max(direction.len());
        self.noise[position] = match direction.is_empty() {
            _ if is_certain => Noise::Nothing,
            true => Noise::Alone,
            false => Noise::Sources(0, direction),
        };
    }

    pub(super) fn replace(&mut self, scores: impl Iterator<Item = (usize, f64)>) {
        scores.for_each(|(position, score)| self.observed[position] = score);
    }

    pub(super) fn raise(&mut self, position: usize, score: f64) {
        self.observed[position] = self.observed[position].max(score);
    }

    /// For plain rows, whose correlations follow from the predictions.
    pub(super) fn link(&mut self, positions: Range<usize>, correlations: DMatrix<f64>) {
        // Unlike the eigenvectors, the symmetric root hardly moves with the rounding of the sums.
        let eigen = correlations.symmetric_eigen();
        let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        let root = &eigen.eigenvectors * roots * eigen.eigenvectors.transpose();
        for (noise, row) in self.noise[positions].iter_mut().zip(root.row_iter()) {
            if !matches!(noise, Noise::Nothing) {
                *noise = Noise::Sources(self.sources, row.normalize().iter().copied().collect());
            }
        }
        self.sources += root.nrows();
    }

    fn draw(&self, rng: &mut Generator) -> Vec<f64> {
        let sources: Vec<f64> = (0..self.sources).map(|_| rng.sample(StandardNormal)).collect();
        let score = |noise: &Noise| match noise {
            Noise::Nothing => 0.0,
            Noise::Alone => rng.sample(StandardNormal),
            Noise::Sources(first, factors) => simd::dot(factors, &sources[*first..]),
        };
        self.noise.iter().map(score).collect()
    }
}

/// Its totals are the scores.
pub(crate) struct Normal {
    scores: Scores,
    served: Served,
    effective_rows: f64,
}

impl Normal {
    /// `plainest` is the sum of the plainest fault that all rows can share.
    pub(super) fn new(scores: Scores, served: Served, plainest: &Sum) -> Self {
        Self { scores, served, effective_rows: plainest.effective_rows().unwrap_or(plainest.units()) }
    }
}

impl Battery for Normal {
    fn sketch(&self) -> Result<Vec<f64>> {
        Ok(self.scores.observed.iter().map(|z| (SKETCH[0] * z + SKETCH[1]).floor()).collect())
    }

    fn totals(&self, _: Range<usize>, lanes: Lanes<'_>, rng: &mut Generator) -> Result<Vec<Vec<f64>>> {
        Ok(match lanes {
            Lanes::Redrawn(count) => (0..count).map(|_| self.scores.draw(rng)).collect(),
            _ => vec![self.scores.observed.clone()],
        })
    }

    fn read(&self, scores: &[f64]) -> Vec<Reading> {
        let parts = |formulas: &[Formula]| formulas.iter().map(|formula| formula.part(scores)).collect();
        self.served.iter().map(|(probe, formulas)| probe.reading(parts(formulas))).collect()
    }

    fn effective_rows(&self) -> Option<f64> {
        Some(self.effective_rows)
    }
}
