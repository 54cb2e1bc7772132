//! Sums of the masses below a rank (Fenwick 1994).

pub(crate) struct Tree(Vec<f64>);

impl Tree {
    pub(crate) fn new(ranks: usize) -> Self {
        Self(vec![0.0; ranks + 1])
    }

    #[inline]
    pub(crate) fn add(&mut self, rank: usize, mass: f64) {
        let mut node = rank + 1;
        while node < self.0.len() {
            self.0[node] += mass;
            node += 1 << node.trailing_zeros();
        }
    }

    #[inline]
    pub(crate) fn below(&self, rank: usize) -> f64 {
        let mut node = rank;
        let mut sum = 0.0;
        while node > 0 {
            sum += self.0[node];
            node &= node - 1;
        }
        sum
    }
}
