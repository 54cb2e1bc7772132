//! A history of any length in a bounded number of points.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Trace<P> {
    /// Each stands for a stretch of steps.
    #[serde(rename = "trace")]
    pub(super) points: Vec<P>,
    /// A stretch has 2 to this power of steps.
    stride: u8,
}

pub(super) trait Point: Copy {
    fn then(self, later: Self) -> Self;
}

/// The last row, and the highest evidence.
impl Point for (u64, f64) {
    fn then(self, later: Self) -> Self {
        (later.0, self.1.max(later.1))
    }
}

/// The last row or time, and then sums.
impl Point for [f64; 4] {
    fn then(self, later: Self) -> Self {
        [later[0], self[1] + later[1], self[2] + later[2], self[3] + later[3]]
    }
}

impl<P: Point> Trace<P> {
    /// After so many `steps`. `most` is even.
    pub(super) fn add(&mut self, point: P, steps: u64, most: usize) {
        let is_new = steps.trailing_zeros() >= self.stride.into();
        if is_new && self.points.len() >= most {
            self.points = self.points.chunks_exact(2).map(|pair| pair[0].then(pair[1])).collect();
            self.stride = self.stride.saturating_add(1);
        }
        match self.points.last_mut().filter(|_| !is_new) {
            Some(last) => *last = last.then(point),
            None => self.points.push(point),
        }
    }
}
