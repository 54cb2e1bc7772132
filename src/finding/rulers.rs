//! Rulers over rows, and over cells of rows that were summed.

use super::evidence::{Measure, Sums, Term};
use super::ranges::{Along, Axis, BINS, LISTED, Ruler, short_between};
use crate::Design;
use crate::numeric::summary::{quantile, sorted};

/// An edge may move by one over this of a bin, to land on a short number.
const SLACK: usize = 4;
/// Values that differ by a smaller share differ by rounding alone, and are ties.
const ROUNDING: f64 = 1e-11;

/// Takes a measure, its centre, a row and its value. Calls back with each of the row's terms and its place on the axis.
type Terms<'t> = Box<dyn Fn(Measure, f64, usize, f64, &mut dyn FnMut(f64, Term)) + 't>;

struct Rows<'t> {
    values: Vec<f64>,
    design: &'t Design,
    terms: Terms<'t>,
}

impl Rows<'_> {
    /// Terms of one row in one bin are added first, since they are not independent.
    fn sums(
        &self,
        (measure, centre): (Measure, f64),
        count: usize,
        bin: &dyn Fn(f64) -> usize,
        each: &mut dyn FnMut(usize, usize, Term),
    ) -> Vec<Sums> {
        let (mut sums, mut pending) = (vec![Sums::default(); count], Vec::<(usize, Term)>::new());
        for (row, &value) in self.values.iter().enumerate() {
            (self.terms)(measure, centre, row, value, &mut |place, term| {
                let bin = bin(place);
                match pending.iter_mut().find(|(other, _)| *other == bin) {
                    Some((_, sum)) => sum.add(term),
                    None => pending.push((bin, term)),
                }
            });
            pending.drain(..).for_each(|(bin, term)| {
                sums[bin]
                    .add(Term { variance: term.variance * term.weight, ..term }, self.design.weight(row));
                each(row, bin, term);
            });
        }
        sums
    }
}

fn is_between([low, high]: [f64; 2], place: f64) -> bool {
    low < place && place <= high
}

impl Along for Rows<'_> {
    fn bins(&self, edges: &[f64], measure: Measure, centre: f64) -> Vec<Sums> {
        let bin = |place: f64| edges.partition_point(|&edge| edge < place);
        self.sums((measure, centre), edges.len() + 1, &bin, &mut |_, _, _| ())
    }

    fn split(&self, measure: Measure, centre: f64, ends: [f64; 2]) -> [Sums; 2] {
        let kept = vec![Term::default(); if self.design.is_dependent() { self.values.len() } else { 0 }];
        let (mut kept, side) = ([kept.clone(), kept], |place| usize::from(!is_between(ends, place)));
        let sums = self.sums((measure, centre), 2, &side, &mut |row, side, term| {
            kept[side].get_mut(row).into_iter().for_each(|kept| *kept = term);
        });
        [0, 1].map(|side| sums[side].depending(self.design, measure, &kept[side]))
    }

    fn first_rows(&self, ends: [f64; 2]) -> Vec<usize> {
        (0..self.values.len()).filter(|&row| is_between(ends, self.values[row])).take(LISTED).collect()
    }
}

/// Takes a measure, its centre, and the positions of some cells.
type OfCells<'c> = Box<dyn Fn(Measure, f64, &[usize]) -> Sums + 'c>;

struct Cells<'c> {
    /// Of each cell.
    highest: Vec<f64>,
    sums: OfCells<'c>,
}

impl Cells<'_> {
    fn of(&self, measure: Measure, centre: f64, is_chosen: impl Fn(f64) -> bool) -> Sums {
        let chosen: Vec<usize> =
            (0..self.highest.len()).filter(|&cell| is_chosen(self.highest[cell])).collect();
        (self.sums)(measure, centre, &chosen)
    }
}

impl Along for Cells<'_> {
    fn bins(&self, edges: &[f64], measure: Measure, centre: f64) -> Vec<Sums> {
        let ends = [&[f64::NEG_INFINITY], edges, &[f64::INFINITY]].concat();
        ends.windows(2)
            .map(|ends| self.of(measure, centre, |place| is_between([ends[0], ends[1]], place)))
            .collect()
    }

    fn split(&self, measure: Measure, centre: f64, ends: [f64; 2]) -> [Sums; 2] {
        [true, false].map(|is_inside| self.of(measure, centre, |place| is_between(ends, place) == is_inside))
    }
}

impl<'r> Ruler<'r> {
    pub fn of_rows(axis: Axis, values: Vec<f64>, design: &'r Design, terms: Terms<'r>) -> Self {
        let (order, mut edges) = (sorted(values.clone()), Vec::new());
        for bin in 1..BINS {
            let at = quantile(&order, bin as f64 / BINS as f64);
            // A value that many rows share needs an edge on each side.
            let (first, past) = (order.partition_point(|&x| x < at), order.partition_point(|&x| x <= at));
            if first > 0 && past - first > order.len() / BINS {
                edges.extend(short_between(order[first - 1], at));
            }
            let next = order.get(past + order.len() / (SLACK * BINS)).or(order.get(past));
            edges.extend(
                next.filter(|&&next| next - at > ROUNDING * at.abs())
                    .and_then(|&next| short_between(at, next)),
            );
        }
        let mut edges = sorted(edges);
        edges.dedup_by_key(|edge| order.partition_point(|x| x <= edge));
        Self { axis, edges, rows: values.len() as f64, along: Box::new(Rows { values, design, terms }) }
    }

    /// From the lowest and highest value of each cell, and its number of rows, in rising order.
    pub fn of_cells(axis: Axis, cells: &[([f64; 2], usize)], sums: OfCells<'r>) -> Self {
        let (rows, mut below) = (cells.iter().map(|cell| cell.1).sum::<usize>() as f64, 0.0);
        // Each gap between two cells: the share of the rows below it, and a short number in it.
        let gap = |pair: &[([f64; 2], usize)]| {
            below += pair[0].1 as f64 / rows;
            Some((below, short_between(pair[0].0[1], pair[1].0[0])?))
        };
        let (gaps, mut edges): (Vec<(f64, f64)>, _) =
            (cells.windows(2).filter_map(gap).collect(), Vec::new());
        for share in (1..BINS).map(|bin| bin as f64 / BINS as f64) {
            let near = gaps.iter().filter(|gap| (gap.0 - share).abs() < 1.0 / (SLACK * BINS) as f64);
            match near.min_by_key(|gap| format!("{:e}", gap.1.abs()).find('e')) {
                Some(shortest) => edges.push(shortest.1),
                // A cell that many rows share needs an edge on each side.
                None => {
                    let next = gaps.partition_point(|gap| gap.0 < share);
                    edges.extend(
                        gaps[next.saturating_sub(1)..gaps.len().min(next + 1)].iter().map(|gap| gap.1),
                    );
                }
            }
        }
        let (mut edges, highest) = (sorted(edges), cells.iter().map(|cell| cell.0[1]).collect());
        edges.dedup();
        Self { axis, edges, rows, along: Box::new(Cells { highest, sums }) }
    }

    /// With an edge in each of these gaps between the values.
    pub fn with_edges_in(mut self, gaps: &[[f64; 2]]) -> Self {
        self.edges.extend(gaps.iter().filter_map(|&[low, high]| short_between(low, high)));
        self.edges = sorted(self.edges);
        self.edges.dedup();
        self
    }
}
