//! Inputs that are cut into pieces, and summed on all threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, de};

use super::sample::Sample;
use crate::analysis::{Input, Options};
use crate::base::parallel::split;
use crate::batch::Notes;
use crate::kind::Sums;
use crate::kind::large::{self, Lanes};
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

impl Part {
    /// Fails before it changes anything.
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        self.notes.check(&other.notes)?;
        match (&mut self.sums, &other.sums) {
            (Some(ours), Some(theirs)) => ours.merge(theirs)?,
            (ours @ None, theirs) => ours.clone_from(theirs),
            _ => {}
        }
        self.notes.merge(&other.notes)
    }
}

pub(crate) struct Stream<'o> {
    pub(super) options: &'o Options,
    config: Config,
    /// What was said of the inputs as wholes.
    pub(super) told: Notes,
    pub(super) lanes: Lanes<Part>,
    /// It takes rows in any order to the same end, so all lanes can share it.
    pub(super) sample: Mutex<Sample>,
    /// The place of the next entry among all.
    pub(super) next: usize,
    pub(super) first: usize,
}

impl<'o> Stream<'o> {
    pub(crate) fn new(options: &'o Options, first: usize) -> Result<Self> {
        Ok(Self {
            options,
            config: options.parsed()?,
            told: Notes::default(),
            lanes: Lanes::new(),
            sample: Mutex::default(),
            next: first,
            first,
        })
    }

    /// Adds what was said of all inputs together.
    #[cfg(feature = "io")]
    pub(crate) fn tell(&mut self, assumptions: &[String], warnings: &[String]) {
        self.told.add_told(assumptions, warnings);
    }

    /// Adds inputs that follow each other.
    pub(crate) fn add(&mut self, inputs: &[&Input<'_>]) -> Result<()> {
        let (options, sample) = (&self.config, &self.sample);
        let mut pieces: Vec<(&Input<'_>, Range<usize>, usize)> = Vec::new();
        for input in inputs {
            let entries = input.entries(options)?;
            let length =
                large::piece(input.width()).min((large::piece(1) / input.per_entry(options)?).max(1));
            pieces
                .extend(split(0..entries, length).map(|rows| (*input, rows.clone(), self.next + rows.start)));
            self.told.add_told(&input.assumptions, &input.warnings);
            self.next += entries;
        }
        self.lanes.add(pieces.len(), &|k, lane| {
            let (input, rows, first) = pieces[k].clone();
            let Part { notes, sums } = lane.get_or_insert_default();
            notes.merge(&input.slice(rows).as_batch(first, options, |piece, context| {
                if !piece.view.can_be_summed() {
                    return Err(Error::unsupported("these rows cannot be summed in batches"));
                }
                if first == 0 {
                    warn_of_dependence(&piece.view, context)?;
                }
                sample.lock().unwrap_or_else(PoisonError::into_inner).add(&piece, context.seed);
                Sums::add(sums, &piece.view, piece.positions, context)
            })?)
        })
    }
}
