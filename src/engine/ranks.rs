//! The basis for rows that are all at hand, under any design: waves along the ranks of each axis.

use std::collections::BTreeMap;

use super::Probe;
use super::normal::{Basis, IMPOSSIBLE, Normal, Scores, Source, serve, tracks};
use super::stretch::{Cut, Scan};
use super::waves::{Waves, waves};
use crate::base::parallel;
use crate::design::Sum;
use crate::design::{Running, Seat, Sums, Term};
use crate::{Design, Result};
use std::ops::Range;

/// Each wave costs a pass's work, and a degree of freedom that few clusters lack. So a probe gets about this many
/// in all, and no more than `MOST_WAVES` along one axis.
const WAVES_IN_ALL: usize = 32;
const MOST_WAVES: usize = 8;

/// A kind's residuals, row by row. Channel 0 shows the plainest fault that all rows can share.
pub(crate) trait Terms: Sync {
    /// The number of rows, and of channels.
    fn shape(&self) -> [usize; 2];
    /// Writes each channel's residual, with its variance under calibration.
    fn fill(&self, row: usize, out: &mut [Term]);
    /// The row's value on an axis, and the variance of the residual that is followed along it.
    fn along(&self, axis: usize, row: usize) -> [f64; 2];

    /// One channel alone, with the expected cubes of its positive and its negative part.
    fn single(&self, row: usize, channel: usize) -> (Term, [f64; 2]) {
        let mut all = vec![Term::default(); self.shape()[1]];
        self.fill(row, &mut all);
        (all[channel], [0.0; 2])
    }

    /// Where a residual is only a lower bound: the channel that bounds its negative.
    fn opposite(&self, _channel: usize) -> Option<usize> {
        None
    }

    /// The channels that count many like events, whose rows depend on each other alike.
    fn alike(&self) -> Range<usize> {
        0..0
    }

    /// The number of groups, and each row's.
    fn groups(&self) -> (usize, &[usize]) {
        (0, &[])
    }

    /// If some outcome was given no chance: the channel that tells of it.
    fn impossible(&self) -> Option<usize> {
        None
    }
}

/// A channel, in all rows or times the wave of some number along an axis.
type Feature = (usize, Option<[usize; 2]>);

struct Ranks<'r> {
    terms: &'r dyn Terms,
    design: &'r Design,
    scores: Scores,
    features: BTreeMap<Feature, usize>,
    /// For a channel, its position in each group.
    grouped: BTreeMap<usize, Vec<usize>>,
}

impl Ranks<'_> {
    fn position(&mut self, feature: Feature) -> usize {
        *self.features.entry(feature).or_insert_with(|| self.scores.push(0.0))
    }

    fn keep(&mut self, sums: &Sums, positions: Vec<usize>) {
        for (k, position) in positions.into_iter().enumerate() {
            self.scores.set(position, sums.all[k].z(), sums.direction(k).to_vec(), sums.all[k].is_certain());
        }
    }

    /// Each axis with as many waves as are asked of it.
    fn axes(&self) -> Result<Vec<Waves>> {
        let mut counts = Vec::new();
        for [axis, wave] in self.features.keys().filter_map(|feature| feature.1) {
            counts.resize(counts.len().max(axis + 1), 0);
            counts[axis] = counts[axis].max(wave + 1);
        }
        let Self { terms, design, .. } = *self;
        let [n, _] = terms.shape();
        parallel::map(counts.len(), (200 * n * counts.len()) as f64, &|axis| {
            Ok(waves(design, n, counts[axis], &|row| terms.along(axis, row)))
        })
    }

    fn sum_features(&self) -> Result<Sums> {
        let terms = self.terms;
        let [n, channels] = terms.shape();
        let axes = self.axes()?;
        let features: Vec<_> = self.features.keys().map(|&(k, wave)| (k, terms.opposite(k), wave)).collect();
        self.design.sums_with_room(n, [1, features.len(), channels], &|row, out| {
            let (out, own) = out.split_at_mut(features.len());
            terms.fill(row, own);
            for (out, &(channel, opposite, wave)) in out.iter_mut().zip(&features) {
                let feature = wave.map_or(1.0, |[axis, wave]| axes[axis].at(row, wave));
                *out = match opposite {
                    Some(opposite) if feature < 0.0 => own[opposite].times(-feature),
                    _ => own[channel].times(feature),
                };
            }
            0
        })
    }

    fn sum_groups(&self) -> Result<Sums> {
        let terms = self.terms;
        let (count, groups) = terms.groups();
        let channels: Vec<usize> = self.grouped.keys().copied().collect();
        self.design.sums(groups.len(), count, channels.len(), &|row, out| {
            out.iter_mut().zip(&channels).for_each(|(out, &channel)| *out = terms.single(row, channel).0);
            groups[row]
        })
    }
}

impl Basis for Ranks<'_> {
    fn overall(&mut self, channel: usize) -> usize {
        self.position((channel, None))
    }

    fn waves(&mut self, [channel, axis]: [usize; 2], count: usize, tracks: usize) -> Vec<usize> {
        let count = count.min((WAVES_IN_ALL / tracks).clamp(1, MOST_WAVES));
        (0..count).map(|wave| self.position((channel, Some([axis, wave])))).collect()
    }

    fn groups(&mut self, channel: usize) -> Vec<usize> {
        let (count, _) = self.terms.groups();
        self.grouped
            .entry(channel)
            .or_insert_with(|| (0..count).map(|_| self.scores.push(0.0)).collect())
            .clone()
    }

    fn stretch(&mut self, sources: &[Source]) -> Result<usize> {
        Ok(self.scores.push(scan(self.terms, self.design, sources)?.score))
    }
}

/// Looks for a narrow fault in these residuals.
pub(crate) fn scan(terms: &dyn Terms, design: &Design, sources: &[Source]) -> Result<Scan> {
    let [n, _] = terms.shape();
    let tracks = tracks(sources);
    let axes = parallel::map(tracks.len(), (100 * n * tracks.len()) as f64, &|track| {
        let [channel, axis] = tracks[track].1;
        let cut = Cut::new(track, (0..n).map(|row| terms.along(axis, row)[0]));
        let mut cells: Vec<_> = cut.ends.iter().map(|&ends| (ends, Running::default())).collect();
        for (row, &cell) in cut.of.iter().enumerate() {
            let (term, cubes) = terms.single(row, channel);
            let weight = design.weight(row);
            let sum = &mut cells[usize::from(cell)].1;
            sum.add(term, Seat { weight, pool: None });
            sum.add_cubes(cubes.map(|cube| weight * cube));
        }
        Ok(cells)
    })?;
    Scan::new(&axes, &|track, run| {
        if design.is_plain() {
            return Ok(None);
        }
        let [channel, axis] = tracks[track].1;
        let values = axes[track][run.start].0[0]..=axes[track][run.end - 1].0[1];
        let sums = design.sums(n, 2, 1, &|row, out| {
            out[0] = terms.single(row, channel).0;
            values.contains(&terms.along(axis, row)[0]).into()
        })?;
        Ok(Some(sums.all[1].z()))
    })
}

pub(crate) fn battery<R>(
    terms: &dyn Terms,
    design: &Design,
    probes: &[Probe<R>],
    sources: &dyn Fn(&Probe<R>) -> Vec<Source>,
) -> Result<Normal> {
    let mut basis = Ranks {
        terms,
        design,
        scores: Scores::default(),
        features: BTreeMap::new(),
        grouped: BTreeMap::new(),
    };
    basis.overall(0);
    let served = serve(&mut basis, probes, sources)?;
    let impossible = terms.impossible().map(|channel| basis.overall(channel));
    let sums = basis.sum_features()?;
    basis.keep(&sums, basis.features.values().copied().collect());
    let is_alike = |feature: &Feature| feature.1.is_none() && terms.alike().contains(&feature.0);
    let alike = basis.features.iter().zip(&sums.all).filter(|((feature, _), _)| is_alike(feature));
    let (positions, alike): (Vec<usize>, Vec<&Sum>) =
        alike.map(|((_, &position), sum)| (position, sum)).unzip();
    basis.scores.replace(positions.into_iter().zip(Sum::scores_of_alike(&alike)));
    if !basis.grouped.is_empty() {
        let in_group = |group: usize| basis.grouped.values().map(move |positions| positions[group]);
        let positions = (0..terms.groups().0).flat_map(in_group).collect();
        basis.keep(&basis.sum_groups()?, positions);
    }
    impossible.into_iter().for_each(|position| basis.scores.raise(position, IMPOSSIBLE));
    Ok(Normal::new(basis.scores, served, &sums.all[0]))
}
