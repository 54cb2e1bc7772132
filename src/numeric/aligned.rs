//! Buffers that start on a cache line, so that no vector load straddles two.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

const LINE: usize = 64;

#[derive(Debug)]
pub(crate) struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    length: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub(crate) fn zeros(length: usize) -> Self {
        let slack = LINE / size_of::<T>();
        let storage = vec![T::default(); length + slack];
        let start = storage.as_ptr().align_offset(LINE).min(slack);
        Self { storage, start, length }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..self.start + self.length]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..self.start + self.length]
    }
}

thread_local! {
    static SPARE: RefCell<Vec<Aligned<f64>>> = const { RefCell::new(Vec::new()) };
}

/// Lends a buffer with arbitrary content. Reusing it spares each tile a trip to the allocator.
pub(crate) fn with_scratch<R>(length: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    let spare = SPARE.with_borrow_mut(Vec::pop).filter(|buffer| buffer.len() >= length);
    let mut buffer = spare.unwrap_or_else(|| Aligned::zeros(length));
    let result = work(&mut buffer[..length]);
    SPARE.with_borrow_mut(|spare| spare.push(buffer));
    result
}
