//! Calibration on a structured target space: each outcome is a graph.
//!
//! The true graphs have two communities. A model with the right number of edges, but spread
//! evenly, is rejected because a kernel on graphs sees the missing triangles.

use calibrant::Result;
use calibrant::kernel::Embedding;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

const NODES: usize = 12;

/// Each node's neighbours, as bits.
#[derive(Clone)]
struct Graph([u16; NODES]);

impl Graph {
    /// How many triples of nodes span 0, 1, 2 and 3 edges. Renumbering the nodes changes nothing.
    fn graphlets(&self) -> [f64; 4] {
        let (mut counts, edge) = ([0.0; 4], |a: usize, b: usize| usize::from(self.0[a] >> b & 1));
        for a in 0..NODES {
            for b in 0..a {
                (0..b).for_each(|c| counts[edge(a, b) + edge(a, c) + edge(b, c)] += 1.0);
            }
        }
        counts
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

    let on_models = Exponential::new(0.2)?.on(Embedding::new(|model: &Blocks| [model.within, model.between]));
    let on_graphs = Gaussian::new(25.0)?.on(Embedding::new(Graph::graphlets));
    let test = BootstrapTest::new(TensorProduct::new(on_models, on_graphs).integrate(MonteCarlo::new()));

    let even = test.run(&Dataset::new(truth.iter().map(Blocks::without_communities), graphs.clone())?)?;
    let right = test.run(&Dataset::new(truth, graphs)?)?;
    println!("With communities\n{right}\n\nWithout\n{even}");
    assert!(right.p_value > 0.05 && even.p_value <= 0.01);
    Ok(())
}
