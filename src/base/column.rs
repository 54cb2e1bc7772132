//! Rows that are shared instead of copied.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A read-only list that is cheap to clone and to slice. It dereferences to `[X]`.
///
/// A [`Gram`](crate::Gram) matrix keeps the column it was built from, so that it can compute
/// any tile later.
pub struct Column<X> {
    items: Arc<Vec<X>>,
    range: Range<usize>,
}

impl<X> Column<X> {
    /// The items in `range`, without copying.
    ///
    /// # Panics
    /// If the range is out of bounds, as slicing does.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start + range.start;
        let length = self[range].len();
        Self { items: Arc::clone(&self.items), range: start..start + length }
    }
}

impl<X> Clone for Column<X> {
    fn clone(&self) -> Self {
        Self { items: Arc::clone(&self.items), range: self.range.clone() }
    }
}

impl<X> Deref for Column<X> {
    type Target = [X];

    fn deref(&self) -> &[X] {
        &self.items[self.range.clone()]
    }
}

impl<X> From<Vec<X>> for Column<X> {
    fn from(items: Vec<X>) -> Self {
        Self { range: 0..items.len(), items: Arc::new(items) }
    }
}

impl<X> FromIterator<X> for Column<X> {
    fn from_iter<I: IntoIterator<Item = X>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'a, X> IntoIterator for &'a Column<X> {
    type Item = &'a X;
    type IntoIter = std::slice::Iter<'a, X>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<X: fmt::Debug> fmt::Debug for Column<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
