//! The numbers by which an outcome is ranked among its members.

use std::collections::{BTreeMap, HashMap};

use rand::RngExt;

use crate::base::parallel;
use crate::base::random::{Purpose, digest};
use crate::family::Pool;
use crate::view::Quantities;
use crate::{Dataset, Design, Generator, Result};

const LANDMARKS: usize = 30;
/// The commonest letters, and pairs of letters, that are looked at. Twenty amino acids make 400 pairs.
const LETTERS: usize = 64;
const PAIRS: usize = 512;
/// Fewer pairs are looked at where they would take more numbers than this, 240 MB.
const NUMBERS: usize = 30_000_000;
/// So many rows say which are common.
const COUNTED: usize = 300;
/// A guess at the nanoseconds of one item's distance to a landmark.
const DISTANCE: f64 = 500.0;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum PreRank {
    /// The mean distance to the row's other items.
    Energy,
    Length,
    Quantity(String),
    /// The distance to this item, which has this name.
    Landmark(usize, String),
    /// Its share of a text.
    Letter(char),
    /// Whether a text holds it.
    Pair([char; 2]),
}

impl PreRank {
    /// As [`Finding::quantity`](crate::hypothesis::Finding::quantity).
    pub(super) fn name(&self) -> String {
        match self {
            Self::Energy => "distance to the others".into(),
            Self::Length => "length".into(),
            Self::Quantity(name) => name.clone(),
            Self::Landmark(_, name) => format!("distance to {name}"),
            Self::Letter(letter) => format!("share of {:?}", letter.to_string()),
            Self::Pair(pair) => format!("presence of {:?}", String::from_iter(pair)),
        }
    }

    /// Whether it was chosen without a look at other rows.
    pub(super) fn is_own(&self) -> bool {
        matches!(self, Self::Energy | Self::Length | Self::Quantity(_))
    }
}

fn texts(pool: &Pool) -> impl Iterator<Item = &str> {
    pool.items.iter().filter_map(|&item| pool.space.0.text(item))
}

fn pairs(text: &str) -> impl Iterator<Item = [char; 2]> {
    text.chars().zip(text.chars().skip(1)).map(Into::into)
}

pub(super) fn own(data: &Dataset<Pool>) -> Vec<PreRank> {
    [PreRank::Energy]
        .into_iter()
        .chain(texts(&data.predictions()[0]).next().map(|_| PreRank::Length))
        .collect()
}

fn commonest<T: Ord + std::hash::Hash>(all: impl Iterator<Item = T>, most: usize) -> impl Iterator<Item = T> {
    let mut counts = HashMap::<T, usize>::new();
    all.for_each(|each| *counts.entry(each).or_default() += 1);
    let mut counts: Vec<(T, usize)> = counts.into_iter().collect();
    counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    counts.into_iter().take(most).map(|(each, _)| each)
}

/// The own ones come first. The others are chosen from all items alike, outcomes or not.
pub(super) fn all(data: &Dataset<Pool>, seed: u64) -> Vec<PreRank> {
    let pools = data.predictions();
    let mut rng = Generator::keyed(digest(seed, &[pools.len() as f64]), Purpose::Locations, 0);
    let mut landmarks = BTreeMap::new();
    for _ in 0..LANDMARKS {
        let pool = &pools[rng.random_range(0..pools.len())];
        let place = rng.random_range(0..pool.items.len());
        let item =
            if place == pool.members() { "the outcome".into() } else { format!("member {}", place + 1) };
        landmarks.insert(pool.items[place], format!("{item} of row {}", pool.source + 1));
    }
    let counted = || pools.iter().step_by(pools.len().div_ceil(COUNTED)).flat_map(texts);
    let items: usize = pools.iter().map(|pool| pool.items.len()).sum();
    let mut all = own(data);
    all.extend(landmarks.into_iter().map(|(item, name)| PreRank::Landmark(item, name)));
    all.extend(commonest(counted().flat_map(str::chars), LETTERS).map(PreRank::Letter));
    all.extend(commonest(counted().flat_map(pairs), PAIRS.min(NUMBERS / items)).map(PreRank::Pair));
    all
}

/// Finds the pre-rank of a letter, or of a pair, among all.
struct Alphabet {
    /// Rising.
    letters: Vec<char>,
    /// For each letter: the pre-rank of each pair that it starts, and last its own.
    table: Vec<Option<usize>>,
}

impl Alphabet {
    fn new(all: &[PreRank]) -> Self {
        let spelled = |pre_rank: &PreRank| match *pre_rank {
            PreRank::Letter(letter) => vec![letter],
            PreRank::Pair(pair) => pair.into(),
            _ => Vec::new(),
        };
        let mut letters: Vec<char> = all.iter().flat_map(spelled).collect();
        letters.sort_unstable();
        letters.dedup();
        let width = letters.len() + 1;
        let mut table = vec![None; letters.len() * width];
        for (k, word) in all.iter().map(spelled).enumerate().filter(|(_, word)| !word.is_empty()) {
            let place = |letter: &char| letters.partition_point(|other| other < letter);
            table[place(&word[0]) * width + word.get(1).map_or(width - 1, place)] = Some(k);
        }
        Self { letters, table }
    }

    /// Gives the pre-rank of each letter of a text, and of each pair, with whether it is a pair.
    fn read(&self, text: &str, mut take: impl FnMut(usize, bool)) {
        let width = self.letters.len() + 1;
        let mut last = None;
        for place in text.chars().map(|letter| self.letters.binary_search(&letter).ok()) {
            place
                .and_then(|own| self.table[own * width + width - 1])
                .into_iter()
                .for_each(|k| take(k, false));
            let pair = last
                .zip(place)
                .and_then(|(first, second): (usize, usize)| self.table[first * width + second]);
            pair.into_iter().for_each(|k| take(k, true));
            last = place;
        }
    }
}

pub(super) struct PreRanks {
    pub(super) all: Vec<PreRank>,
    /// For each row, one pre-rank after another: that of each member, and then the outcome's.
    rows: Vec<Vec<f64>>,
    pub(super) design: Design,
}

impl PreRanks {
    pub(super) fn of_pools(data: &Dataset<Pool>, all: Vec<PreRank>) -> Result<Self> {
        let alphabet = Alphabet::new(&all);
        let cost = DISTANCE * (data.predictions()[0].items.len() * all.len().min(LANDMARKS)) as f64;
        let rows = parallel::rows(data.len(), cost, |row| {
            let pool = &data.predictions()[row];
            let count = pool.items.len();
            let lengths: Vec<f64> = texts(pool).map(|text| text.chars().count() as f64).collect();
            let mut values = vec![0.0; all.len() * count];
            for (pre_rank, out) in all.iter().zip(values.chunks_mut(count)) {
                match pre_rank {
                    PreRank::Energy => out.copy_from_slice(&pool.remoteness),
                    PreRank::Length => out.copy_from_slice(&lengths),
                    PreRank::Landmark(item, _) => {
                        out.copy_from_slice(&pool.distances(*item, count)?);
                        // A longer text is further from everything, which would hide what it holds.
                        out.iter_mut().zip(&lengths).for_each(|(out, length)| *out -= length / 2.0);
                    }
                    _ => {}
                }
            }
            for (item, text) in texts(pool).enumerate().filter(|_| !alphabet.letters.is_empty()) {
                alphabet.read(text, |k, is_pair| {
                    let out = &mut values[k * count + item];
                    *out = if is_pair { 1.0 } else { *out + lengths[item].recip() };
                });
            }
            Ok(values)
        })?;
        Ok(Self { all, rows, design: data.design().clone() })
    }

    pub(super) fn of_quantities(quantities: &Quantities, design: &Design) -> Result<Self> {
        let count = quantities.names.len();
        let rows = quantities.data.map(100.0, |p, y| {
            Ok((0..count).flat_map(|k| p.independent().iter().chain([y]).map(move |item| item[k])).collect())
        })?;
        Ok(Self {
            all: quantities.names.iter().cloned().map(PreRank::Quantity).collect(),
            rows,
            design: design.clone(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Of a row's members, and last of its outcome.
    pub(super) fn values(&self, row: usize, k: usize) -> &[f64] {
        let count = self.rows[row].len() / self.all.len();
        &self.rows[row][k * count..][..count]
    }

    /// Of its members, and of its outcome.
    pub(super) fn split(&self, row: usize, k: usize) -> (&[f64], f64) {
        let values = self.values(row, k);
        (&values[..values.len() - 1], values[values.len() - 1])
    }
}
