//! The thirds of one number of the predictions, as regions that a finding compares.

use super::Region;
use crate::base::number::Short;
use crate::numeric::summary::{quantile, sorted};

pub(crate) const ALL_THIRDS: [usize; 3] = [0, 1, 2];

/// They never split ties, and so some may be empty.
pub(crate) struct Thirds {
    edges: [f64; 2],
    /// Each row's, or each cell's.
    pub(crate) of: Vec<usize>,
    /// The number of rows in each.
    sizes: [usize; 3],
}

pub(crate) struct Contrast {
    /// The lowest and the highest third that have rows; for a bend, the middle one and the rest.
    pub(crate) sides: [Vec<usize>; 2],
    pub(crate) is_bend: bool,
}

impl Thirds {
    pub(crate) fn new(values: &[f64]) -> Self {
        let order = sorted(values.to_vec());
        // Where most values tie at the top, the cut goes below them.
        let highest = order[order.partition_point(|&value| value < order[order.len() - 1]).saturating_sub(1)];
        let edges = [1.0, 2.0].map(|third| quantile(&order, third / 3.0).min(highest));
        Self::at(edges, values.iter().map(|&value| (value, 1)))
    }

    /// From the highest value of each cell and its number of rows, in rising order.
    pub(crate) fn of_cells(cells: &[(f64, usize)]) -> Self {
        let rows: usize = cells.iter().map(|cell| cell.1).sum();
        let edge = |third: usize| {
            let mut up_to = 0;
            let is_past = |&&(_, size): &&(f64, usize)| {
                up_to += size;
                3 * up_to >= third * rows
            };
            let below_the_top = &cells[..(cells.len() - 1).max(1)];
            below_the_top.iter().find(is_past).unwrap_or(&below_the_top[below_the_top.len() - 1]).0
        };
        Self::at([1, 2].map(edge), cells.iter().copied())
    }

    fn at(edges: [f64; 2], all: impl Iterator<Item = (f64, usize)>) -> Self {
        let mut sizes = [0; 3];
        let third = |(value, size): (f64, usize)| {
            let third = edges.iter().filter(|&&edge| edge < value).count();
            sizes[third] += size;
            third
        };
        let of = all.map(third).collect();
        Self { edges, of, sizes }
    }

    /// Each third's feature: high against low, or the middle against both. It is centred by the rows' parts in a
    /// fault that all share, so that such a fault leaves it alone. Nothing, unless it tells rows apart.
    pub(crate) fn contrast(&self, is_bend: bool, mass: impl Fn(usize) -> f64) -> Option<[f64; 3]> {
        let mut sizes = [0.0; 3];
        self.of.iter().enumerate().for_each(|(row, &third)| sizes[third] += mass(row));
        let pattern = if is_bend { [-1.0, 2.0, -1.0] } else { [-1.0, 0.0, 1.0] };
        let mean = (0..3).map(|k| pattern[k] * sizes[k]).sum::<f64>() / sizes.iter().sum::<f64>();
        let filled = sizes.iter().filter(|&&size| size > 0.0).count();
        (filled >= if is_bend { 3 } else { 2 }).then(|| pattern.map(|value| value - mean))
    }

    pub(crate) fn sides(&self, is_bend: bool) -> Contrast {
        let ends =
            [self.of.iter().min(), self.of.iter().max()].map(|third| vec![third.copied().unwrap_or(0)]);
        Contrast { sides: if is_bend { [vec![1], vec![0, 2]] } else { ends }, is_bend }
    }

    /// The sides that are one range each, from their sizes and expectations.
    pub(crate) fn regions(&self, contrast: &Contrast, axis: &str, sizes: [[f64; 2]; 2]) -> Vec<Region> {
        let region = |(thirds, [size, expected]): (&Vec<usize>, [f64; 2])| {
            let &[third] = &thirds[..] else { return None };
            let n = self.sizes[third];
            let above = third.checked_sub(1).map(|k| self.edges[k]);
            Some(Region {
                axis: axis.into(),
                index: None,
                above,
                up_to: self.edges.get(third).copied(),
                n,
                size,
                expected,
            })
        };
        contrast.sides.iter().zip(sizes).filter_map(region).collect()
    }

    /// Each side, for the axis of this name.
    pub(crate) fn in_words(&self, contrast: &Contrast, name: &str) -> [String; 2] {
        let [low, high] = Short::apart(self.edges[0], self.edges[1]);
        contrast.sides.each_ref().map(|thirds| match thirds[..] {
            [0] => format!("where {name} is up to {low}"),
            [1] => format!("where {name} is between {low} and {high}"),
            [_] => format!("where {name} is above {high}"),
            _ => "elsewhere".into(),
        })
    }
}
