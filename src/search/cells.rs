//! A covariate cut into cells, and the conditions that are sets of them.

use crate::base::number::Short;
use crate::design::Covariate;
use crate::finding::Condition;
use crate::numeric::summary::sorted;

/// The commonest levels that are searched.
const LEVELS: usize = 60;
/// To be round, an edge may move by one in so many of a part's rows.
const SLACK: usize = 20;

pub(super) struct Cells {
    /// Of each row. The last cell holds the missing values.
    pub(super) of: Vec<u8>,
    pub(super) names: Vec<String>,
    /// Each holds a run of cells.
    pub(super) conditions: Vec<(std::ops::Range<usize>, Condition)>,
}

/// The shortest number from `low` up to, but without, `high`.
fn round_between(low: f64, high: f64) -> f64 {
    let rounded = |digits: usize| format!("{:.digits$e}", low / 2.0 + high / 2.0).parse().ok();
    (0..15).filter_map(rounded).find(|edge| (low..high).contains(edge)).unwrap_or(low)
}

/// Round numbers that cut the values into about `count` equal parts, and split no ties.
pub(crate) fn round_edges(values: &[f64], count: usize) -> Vec<f64> {
    let order = sorted(values.iter().copied().filter(|value| value.is_finite()).collect());
    let (n, slack) = (order.len(), order.len() / (SLACK * count));
    let edge = |k: usize| {
        let (low, high) = (
            *order.get((k * n / count).saturating_sub(slack + 1))?,
            order[(k * n / count + slack).min(n - 1)],
        );
        if low < high {
            return Some(round_between(low, high));
        }
        // Where most values tie at the top, the cut goes below them.
        let below = order.partition_point(|&value| value < low).checked_sub(1).map(|place| order[place]);
        if low < order[n - 1] { Some(low) } else { below }
    };
    let mut edges = sorted((1..count).filter_map(edge).collect());
    edges.dedup_by_key(|edge| order.partition_point(|value| value <= edge));
    edges
}

/// The names of the ranges that these edges make.
pub(crate) fn range_names(edges: &[f64]) -> Vec<String> {
    let name = |k: usize| match (
        k.checked_sub(1).map(|k| Short::whole(edges[k])),
        edges.get(k).copied().map(Short::whole),
    ) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("> {low}"),
        (None, Some(high)) => format!("≤ {high}"),
        (None, None) => "any".into(),
    };
    (0..=edges.len()).map(name).collect()
}

impl Cells {
    pub(super) fn new(covariate: &Covariate, ranges: usize) -> Self {
        let plain = Condition { column: covariate.name.to_string(), above: None, up_to: None, equals: None };
        let (values, mut conditions) = (&covariate.values[..], Vec::new());
        let (mut names, cell): (Vec<String>, Box<dyn Fn(f64) -> usize>) = if let Some(levels) =
            &covariate.levels
        {
            let mut counts = vec![0usize; levels.len()];
            values.iter().filter(|value| !value.is_nan()).for_each(|&value| counts[value as usize] += 1);
            let mut common: Vec<usize> = (0..levels.len()).collect();
            common.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
            common.truncate(LEVELS);
            common.sort_unstable();
            let is = |(k, &level): (usize, &usize)| {
                (k..k + 1, Condition { equals: Some(levels[level].clone()), ..plain.clone() })
            };
            conditions.extend(common.iter().enumerate().map(is));
            let names = common
                .iter()
                .map(|&level| levels[level].clone())
                .chain((levels.len() > LEVELS).then(|| "others".into()));
            (
                names.collect(),
                Box::new(move |value| common.binary_search(&(value as usize)).unwrap_or(LEVELS)),
            )
        } else {
            let edges = round_edges(values, ranges);
            for (k, &edge) in edges.iter().enumerate() {
                conditions.push((0..k + 1, Condition { up_to: Some(edge), ..plain.clone() }));
                conditions.push((k + 1..edges.len() + 1, Condition { above: Some(edge), ..plain.clone() }));
            }
            (range_names(&edges), Box::new(move |value| edges.partition_point(|&edge| edge < value)))
        };
        let missing = names.len();
        if values.iter().any(|value| value.is_nan()) {
            names.push("missing".into());
            conditions.push((missing..missing + 1, plain));
        }
        Self {
            of: values
                .iter()
                .map(|&value| if value.is_nan() { missing } else { cell(value) } as u8)
                .collect(),
            names,
            conditions,
        }
    }

    /// One cell for all rows, so that a single condition is a pair too.
    pub(super) fn whole(n: usize) -> Self {
        let all = Condition { column: String::new(), above: None, up_to: None, equals: None };
        Self { of: vec![0; n], names: vec![String::new()], conditions: vec![(0..1, all)] }
    }

    /// For each pair of conditions, `take` gets the sum of `terms` over the rows that meet both.
    pub(super) fn crossed<T: Copy + Default + std::ops::AddAssign, const N: usize>(
        &self,
        other: &Self,
        terms: impl Iterator<Item = (usize, impl std::borrow::Borrow<[T; N]>)>,
        mut take: impl FnMut([usize; 2], &[T; N]),
    ) {
        let add = |sum: &mut [T; N], more: &[T; N]| (0..N).for_each(|k| sum[k] += more[k]);
        let width = other.names.len();
        let mut table = vec![[T::default(); N]; self.names.len() * width];
        terms.for_each(|(row, term)| {
            add(&mut table[usize::from(self.of[row]) * width + usize::from(other.of[row])], term.borrow())
        });
        let mut line = vec![[T::default(); N]; width];
        for (first, (cells, _)) in self.conditions.iter().enumerate() {
            line.fill([T::default(); N]);
            cells.clone().for_each(|cell| {
                line.iter_mut().zip(&table[cell * width..]).for_each(|(sum, more)| add(sum, more))
            });
            for (second, (cells, _)) in other.conditions.iter().enumerate() {
                let mut sum = [T::default(); N];
                line[cells.clone()].iter().for_each(|more| add(&mut sum, more));
                take([first, second], &sum);
            }
        }
    }
}
