//! Calibration on a structured target space: each outcome is a graph.
//!
//! The true graphs have two communities. A model with the right number of edges, but spread
//! evenly, is rejected, and the report names the missing triangles.

use calibrant::Result;
use calibrant::analysis::{Objects, Options};
use calibrant::kernel::Metric;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

const NODES: usize = 12;

/// Each node's neighbours, as bits.
#[derive(Clone)]
struct Graph([u16; NODES]);

impl Graph {
    fn edges(&self) -> f64 {
        f64::from(self.0.iter().map(|neighbours| neighbours.count_ones()).sum::<u32>()) / 2.0
    }

    fn triangles(&self) -> f64 {
        let pairs = (0..NODES).flat_map(|a| (0..a).map(move |b| (a, b)));
        let edges = pairs.filter(|&(a, b)| self.0[a] >> b & 1 == 1);
        f64::from(edges.map(|(a, b)| (self.0[a] & self.0[b]).count_ones()).sum::<u32>()) / 3.0
    }
}

/// The number of edges that only one of two graphs has.
struct Hamming;

impl Metric<Graph> for Hamming {
    fn distance(&self, a: &Graph, b: &Graph) -> f64 {
        Graph(std::array::from_fn(|node| a.0[node] ^ b.0[node])).edges()
    }
}

/// A stochastic block model: the chance of an edge within and between two equal communities.
#[derive(Clone)]
struct Blocks {
    within: f64,
    between: f64,
}

impl Blocks {
    /// Of the 66 pairs of nodes, 30 lie within a community.
    fn without_communities(&self) -> Self {
        let density = (30.0 * self.within + 36.0 * self.between) / 66.0;
        Self { within: density, between: density }
    }
}

impl PredictiveDistribution for Blocks {
    type Target = Graph;

    fn sample(&self, rng: &mut Generator) -> Graph {
        let mut neighbours = [0; NODES];
        for (a, b) in (0..NODES).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if rng.random_bool(if a % 2 == b % 2 { self.within } else { self.between }) {
                neighbours[a] |= 1 << b;
                neighbours[b] |= 1 << a;
            }
        }
        Graph(neighbours)
    }
}

fn main() -> Result<()> {
    let mut rng = Generator::new(1);
    let truth: Vec<Blocks> = (0..150)
        .map(|_| Blocks { within: rng.random_range(0.6..0.9), between: rng.random_range(0.05..0.2) })
        .collect();
    let graphs: Vec<Graph> = truth.iter().map(|model| model.sample(&mut rng)).collect();

    let objects = Objects::new(Hamming)
        .quantity("number of edges", |graph, _| graph.edges())
        .quantity("number of triangles", |graph, _| graph.triangles());
    let report =
        |models: Vec<Blocks>| objects.drawn(&Dataset::new(models, graphs.clone())?)?.report(&Options::new());

    let even = report(truth.iter().map(Blocks::without_communities).collect())?;
    let right = report(truth)?;
    println!("With communities\n{right}\n\nWithout\n{even}");
    assert!(!right.is_rejected());
    assert!(even.findings.iter().any(|finding| finding.quantity.as_deref() == Some("number of triangles")));
    Ok(())
}
