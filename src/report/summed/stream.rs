//! Inputs that are cut into pieces, and summed on all threads.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, de};

use super::sample::Sample;
use crate::analysis::{Input, Options};
use crate::base::monitor::Progress;
use crate::base::parallel;
use crate::batch::cutter::{Cut, Cutter};
use crate::batch::groups::Groups;
use crate::batch::{Notes, Piece};
use crate::context::Context;
use crate::kind::large::{LANES, Lanes};
use crate::kind::{Batch, Detail, Sums};
use crate::options::Config;
use crate::view::dependence::warn_of_dependence;
use crate::{Error, Result};

/// Some batches together.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Part {
    pub(super) notes: Notes,
    #[serde(deserialize_with = "whole")]
    pub(super) sums: Option<Sums>,
}

pub(super) fn whole<'de, D: Deserializer<'de>>(stored: D) -> Result<Option<Sums>, D::Error> {
    match Option::<Sums>::deserialize(stored)? {
        Some(sums) if !sums.is_whole() => Err(de::Error::custom("a part of the stored sums is missing")),
        sums => Ok(sums),
    }
}

fn merge_sums(ours: &mut Option<Sums>, theirs: &Option<Sums>) -> Result<()> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => ours.merge(theirs)?,
        (ours @ None, theirs) => ours.clone_from(theirs),
        _ => {}
    }
    Ok(())
}

impl Part {
    /// Fails before it changes anything.
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        self.notes.check(&other.notes)?;
        merge_sums(&mut self.sums, &other.sums)?;
        self.notes.merge(&other.notes)
    }
}

/// One subgroup's rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Group {
    #[serde(deserialize_with = "whole")]
    pub(super) sums: Option<Sums>,
    pub(super) sample: Sample,
}

impl Group {
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        merge_sums(&mut self.sums, &other.sums).map(|()| self.sample.merge(other.sample.clone()))
    }
}

/// What one piece has for each subgroup.
type Shares<'b, 'p> = Groups<(Batch<'b, 'p>, Sample)>;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Stream<'o> {
    pub(super) options: &'o Options,
    config: Config,
    pub(crate) cutter: Cutter,
    pub(super) lanes: Lanes<Part>,
    /// It takes rows in any order to the same end, so all lanes can share it.
    pub(super) sample: Mutex<Sample>,
    /// Lanes of these would take too much room, so each is one thread's task.
    pub(super) groups: Groups<Group>,
}

impl<'o> Stream<'o> {
    pub(crate) fn new(options: &'o Options, first: usize) -> Result<Self> {
        Ok(Self {
            options,
            config: options.parsed()?,
            cutter: Cutter::new(first)?,
            lanes: Lanes::new(),
            sample: Mutex::default(),
            groups: Groups::default(),
        })
    }

    fn add_round(&mut self, cuts: &[Cut<'_>]) -> Result<()> {
        let config = &self.config;
        let shared = (&self.sample, &self.groups);
        let inputs: Vec<OnceLock<Input<'_>>> = cuts.iter().map(|_| OnceLock::new()).collect();
        let shares: Vec<OnceLock<Shares<'_, '_>>> = cuts.iter().map(|_| OnceLock::new()).collect();
        let add = |k: usize, lane: &mut Option<Part>| {
            let Part { notes, sums } = lane.get_or_insert_default();
            let input = inputs[k].get_or_init(|| cuts[k].input());
            notes.merge(&input.as_batch(cuts[k].first, config, |piece, context| {
                let own = add_piece(piece, sums, shared, config, context)?;
                shares[k].get_or_init(|| own);
                Ok(())
            })?)
        };
        self.lanes.add(cuts.len(), &add)?;

        let shares: Vec<Shares<'_, '_>> = shares.into_iter().filter_map(OnceLock::into_inner).collect();
        shares.iter().try_for_each(|shares| self.groups.admit(shares))?;
        let groups: Vec<_> =
            self.groups.each.iter_mut().map(|(key, group)| (key, Mutex::new(group))).collect();
        let add = |k: usize| {
            let mut group = locked(&groups[k].1);
            for (batch, sample) in shares.iter().filter_map(|shares| shares.each.get(groups[k].0)) {
                Sums::add(&mut group.sums, batch, &Context::new(config))?;
                group.sample.merge(sample.clone());
            }
            Ok(())
        };
        parallel::map(groups.len(), f64::INFINITY, &add).map(drop)
    }

    /// Adds inputs that follow each other.
    pub(crate) fn add(&mut self, inputs: &[&Input<'_>]) -> Result<()> {
        let cuts = self.cutter.cut(inputs, &self.config)?;
        let mut progress = Progress::new(cuts.len());
        cuts.chunks(LANES).try_for_each(|round| self.add_round(round).map(|()| progress.advance(round.len())))
    }
}

/// Adds a piece to the sums and the sample of all rows, and parts it among the subgroups.
fn add_piece<'b, 'p>(
    piece: Piece<'p, '_>,
    sums: &mut Option<Sums>,
    (sample, groups): (&Mutex<Sample>, &Groups<Group>),
    options: &'b Config,
    context: &Context<'_>,
) -> Result<Shares<'b, 'p>> {
    if !piece.view.can_be_summed() {
        return Err(Error::unsupported("these rows cannot be summed in batches"));
    }
    if piece.first == 0 {
        warn_of_dependence(&piece.view, context)?;
    }
    let limit = locked(sample).limit();
    let drawn = Sample::new(&piece, 0..piece.positions.len(), (Detail::Report, limit), context.seed);
    locked(sample).merge(drawn);
    let batch = Batch::new(&piece.view, piece.positions.clone(), &options.bins, Detail::Report)?;
    Sums::add(sums, &batch, context)?;
    piece.groups.try_map(|key, rows| {
        let limit = groups.each.get(key).map_or(u64::MAX, |group| group.sample.limit());
        let drawn = Sample::new(&piece, rows.iter().copied(), (Detail::Subgroup, limit), context.seed);
        Ok((batch.subgroup(rows)?, drawn))
    })
}
