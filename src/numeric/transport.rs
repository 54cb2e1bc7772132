//! The transportation problem, solved exactly: by the network simplex method, or on a ladder by one sweep.

use std::collections::BTreeMap;

use super::summary::Total;
use crate::base::error::Result;
use crate::base::monitor::{checkpoint, interrupt, interrupt_at};
use crate::base::parallel::sort_pairs;

/// Masses become integers with this total, so that pivots are exact.
const TOTAL: f64 = (1u64 << 60) as f64;
/// Room below each unit of mass for the perturbation that rules out degenerate pivots.
const ROOM: u32 = 32;

/// The least cost of moving `supply` onto `demand`, each scaled to total 1. The costs are
/// row-major, a row per source. All masses are positive.
pub(crate) fn least_cost(supply: &[f64], demand: &[f64], costs: &[f64]) -> Result<f64> {
    let (sources, sinks) = (supply.len(), demand.len());
    let mut tree = Tree::north_west(supply, demand, costs);
    let tolerance = 1e-13 * costs.iter().fold(0.0, |largest: f64, cost| largest.max(cost.abs()));
    // Pricing looks at about √arcs arcs at a time, and resumes where it stopped.
    let rows_per_block = (sources / sinks).isqrt().max(1);
    let (mut source, mut rows_without_gain) = (0, 0);
    while rows_without_gain < sources {
        interrupt();
        let mut best = (-tolerance, None);
        for _ in 0..rows_per_block {
            let (row, potentials) = (&costs[source * sinks..][..sinks], &tree.potential[sources..]);
            for (sink, (cost, potential)) in row.iter().zip(potentials).enumerate() {
                let reduced = cost - tree.potential[source] - potential;
                if reduced < best.0 {
                    best = (reduced, Some((source, sources + sink)));
                }
            }
            source = (source + 1) % sources;
        }
        rows_without_gain += rows_per_block;
        if let Some((from, to)) = best.1 {
            checkpoint()?;
            tree.pivot(from, to);
            rows_without_gain = 0;
        }
    }
    let cost = |node: usize| {
        ((tree.flow[node] + (1 << (ROOM - 1))) >> ROOM) as f64 * tree.cost(node, tree.parent[node])
    };
    Ok((1..sources + sinks).map(cost).sum::<f64>() / TOTAL)
}

/// The least cost on two parallel lines, one unit apart, where each place has an excess on one line and the opposite on
/// the other.
///
/// The least cost so far is a convex function of the mass T that has crossed: c + Σ w·|T − b| with Σ w = 1. A step of
/// length d adds 2d·|T − the excess so far|, and the next crossing cuts the weight d off either end.
pub(crate) fn least_cost_on_ladder(mut places: Vec<(f64, f64)>) -> f64 {
    sort_pairs(&mut places);
    let key = |at: f64| at.to_bits() ^ if at.is_sign_negative() { u64::MAX } else { 1 << 63 };
    let (mut kinks, mut cost, mut excess) =
        (BTreeMap::from([(key(0.0), (0.0, 1.0))]), Total::default(), Total::default());
    for (k, &(place, own)) in places.iter().enumerate() {
        interrupt_at(k);
        excess.add(own);
        let step = places.get(k + 1).map_or(0.0, |next| next.0 - place);
        if step > 0.0 {
            kinks.entry(key(excess.value())).or_insert((excess.value(), 0.0)).1 += 2.0 * step;
        }
        for side in [-1.0, 1.0] {
            let mut left = step;
            while left > 0.0
                && let Some(mut end) = if side < 0.0 { kinks.first_entry() } else { kinks.last_entry() }
            {
                let (at, weight) = end.get_mut();
                let cut = left.min(*weight);
                cost.add(side * cut * *at);
                (left, *weight) = (left - cut, *weight - cut);
                if *weight == 0.0 {
                    end.remove();
                }
            }
        }
    }
    kinks.values().for_each(|(at, weight)| cost.add(weight * (excess.value() - at).abs()));
    cost.value().max(0.0)
}

/// A basis: a spanning tree over the sources and then the sinks, rooted at source 0.
struct Tree<'a> {
    sources: usize,
    costs: &'a [f64],
    parent: Vec<usize>,
    children: Vec<Vec<usize>>,
    /// On the arc between a node and its parent.
    flow: Vec<i128>,
    depth: Vec<usize>,
    potential: Vec<f64>,
}

fn integers(masses: &[f64]) -> Vec<i128> {
    let sum: f64 = masses.iter().sum();
    let mut units: Vec<i128> = masses.iter().map(|mass| ((mass / sum * TOTAL) as i128).max(1)).collect();
    let largest = super::summary::arg_max(masses.iter().copied());
    units[largest] += TOTAL as i128 - units.iter().sum::<i128>();
    units.into_iter().map(|unit| unit << ROOM).collect()
}

impl<'a> Tree<'a> {
    fn north_west(supply: &[f64], demand: &[f64], costs: &'a [f64]) -> Self {
        let (sources, nodes) = (supply.len(), supply.len() + demand.len());
        // Orden's perturbation: no proper subset of the sources balances a subset of the sinks.
        let mut left: Vec<i128> =
            integers(supply).iter().map(|unit| unit + 1).chain(integers(demand)).collect();
        left[nodes - 1] += sources as i128;
        let mut tree = Self {
            sources,
            costs,
            parent: vec![0; nodes],
            children: vec![Vec::new(); nodes],
            flow: vec![0; nodes],
            depth: vec![0; nodes],
            potential: vec![0.0; nodes],
        };
        let (mut source, mut sink, mut new) = (0, sources, (sources, 0));
        for _ in 1..nodes {
            let moved = left[source].min(left[sink]);
            left[source] -= moved;
            left[sink] -= moved;
            tree.attach(new.0, new.1, moved);
            if left[source] == 0 {
                source += 1;
                new = (source, sink);
            } else {
                sink += 1;
                new = (sink, source);
            }
        }
        tree.children[0].clone().into_iter().for_each(|child| tree.refresh(child));
        tree
    }

    fn cost(&self, a: usize, b: usize) -> f64 {
        self.costs[a.min(b) * (self.parent.len() - self.sources) + a.max(b) - self.sources]
    }

    fn attach(&mut self, node: usize, parent: usize, flow: i128) {
        self.parent[node] = parent;
        self.flow[node] = flow;
        self.children[parent].push(node);
    }

    /// Recomputes depths and potentials from `top` down.
    fn refresh(&mut self, top: usize) {
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            let parent = self.parent[node];
            self.depth[node] = self.depth[parent] + 1;
            self.potential[node] = self.cost(node, parent) - self.potential[parent];
            pending.extend(&self.children[node]);
        }
    }

    /// Sends as much as possible round the cycle that the arc from `source` to `sink` closes.
    fn pivot(&mut self, source: usize, sink: usize) {
        let mut ends = [source, sink];
        let mut paths = [Vec::new(), Vec::new()];
        while ends[0] != ends[1] {
            let side = usize::from(self.depth[ends[1]] > self.depth[ends[0]]);
            paths[side].push(ends[side]);
            ends[side] = self.parent[ends[side]];
        }
        // Going up from either end, the arcs lose and gain flow in turn.
        let losing = (0..2).flat_map(|side| (0..paths[side].len()).step_by(2).map(move |step| (side, step)));
        let Some((side, last)) = losing.min_by_key(|&(side, step)| self.flow[paths[side][step]]) else {
            return;
        };
        let moved = self.flow[paths[side][last]];
        for (step, &node) in paths.iter().flat_map(|path| path.iter().enumerate()) {
            self.flow[node] += if step % 2 == 0 { -moved } else { moved };
        }
        // The part below the emptied arc turns over and hangs from the new one.
        let (mut parent, mut flow) = ([sink, source][side], moved);
        for &node in &paths[side][..=last] {
            let (old_parent, old_flow) = (self.parent[node], self.flow[node]);
            self.children[old_parent].retain(|&child| child != node);
            self.attach(node, parent, flow);
            (parent, flow) = (node, old_flow);
        }
        self.refresh(paths[side][0]);
    }
}

#[cfg(test)]
mod tests {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::numeric::simd::testing::seeded;

    fn by_linear_programming(supply: &[f64], demand: &[f64], costs: &[f64]) -> f64 {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let flows: Vec<_> = costs.iter().map(|&cost| problem.add_var(cost, (0.0, f64::INFINITY))).collect();
        let share = |masses: &[f64], k: usize| masses[k] / masses.iter().sum::<f64>();
        for (i, row) in flows.chunks(demand.len()).enumerate() {
            problem.add_constraint(row.iter().map(|&flow| (flow, 1.0)), ComparisonOp::Eq, share(supply, i));
        }
        for j in 1..demand.len() {
            let column = flows.iter().skip(j).step_by(demand.len()).map(|&flow| (flow, 1.0));
            problem.add_constraint(column, ComparisonOp::Eq, share(demand, j));
        }
        problem.solve().unwrap().into_solution().unwrap().objective()
    }

    fn masses() -> impl Strategy<Value = Vec<f64>> {
        // Equal masses make degenerate bases.
        prop_oneof![vec(0.01..1.0, 1..9), vec(Just(1.0), 1..9)]
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn agrees_with_a_general_solver(supply in masses(), demand in masses(), costs in vec(0u8..20, 64)) {
            let costs: Vec<f64> = costs[..supply.len() * demand.len()].iter().map(|&cost| cost.into()).collect();
            let expected = by_linear_programming(&supply, &demand, &costs);
            prop_assert!((least_cost(&supply, &demand, &costs).unwrap() - expected).abs() < 1e-9);
        }
    }
}
