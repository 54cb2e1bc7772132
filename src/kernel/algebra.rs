//! The white kernel, and kernels made of other kernels.

use super::{Kernel, Standard};
use crate::base::check;
use crate::{Column, Gram, Result};

/// k(a, b) = 1 if a = b, else 0: the usual kernel on class labels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct White;

impl<X: PartialEq + Send + Sync> Kernel<X> for White {
    fn eval(&self, a: &X, b: &X) -> f64 {
        f64::from(a == b)
    }

    fn range(&self) -> Option<(f64, f64)> {
        Some((0.0, 1.0))
    }

    fn standard(&self) -> Option<Standard> {
        Some(Standard::White)
    }
}

/// k₁(a, b) + k₂(a, b), such as two length scales at once.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sum<A, B>(A, B);

impl<A, B> Sum<A, B> {
    /// The sum of two kernels on the same space.
    pub fn new(first: A, second: B) -> Self {
        Self(first, second)
    }
}

impl<X: Send + Sync, A: Kernel<X>, B: Kernel<X>> Kernel<X> for Sum<A, B> {
    fn eval(&self, a: &X, b: &X) -> f64 {
        self.0.eval(a, b) + self.1.eval(a, b)
    }

    fn gram<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        self.0.gram(xs.clone()).plus(self.1.gram(xs))
    }

    fn check(&self, x: &X) -> Result<()> {
        self.0.check(x).and_then(|()| self.1.check(x))
    }

    fn range(&self) -> Option<(f64, f64)> {
        let (a, b) = (self.0.range()?, self.1.range()?);
        Some((a.0 + b.0, a.1 + b.1))
    }

    fn is_positive_definite(&self, xs: &[X]) -> bool {
        self.0.is_positive_definite(xs) && self.1.is_positive_definite(xs)
    }
}

/// k₁(a, b)·k₂(a, b).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Product<A, B>(Sum<A, B>);

impl<A, B> Product<A, B> {
    /// The product of two kernels on the same space.
    pub fn new(first: A, second: B) -> Self {
        Self(Sum(first, second))
    }
}

impl Product<(), ()> {
    /// The range of a product of values from two ranges.
    pub(crate) fn of_ranges(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
        let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
        (corners.into_iter().fold(f64::MAX, f64::min), corners.into_iter().fold(f64::MIN, f64::max))
    }
}

impl<X: Send + Sync, A: Kernel<X>, B: Kernel<X>> Kernel<X> for Product<A, B> {
    fn eval(&self, a: &X, b: &X) -> f64 {
        self.0.0.eval(a, b) * self.0.1.eval(a, b)
    }

    fn gram<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        self.0.0.gram(xs.clone()).times(self.0.1.gram(xs))
    }

    fn check(&self, x: &X) -> Result<()> {
        self.0.check(x)
    }

    fn range(&self) -> Option<(f64, f64)> {
        Some(Product::of_ranges(self.0.0.range()?, self.0.1.range()?))
    }

    fn is_positive_definite(&self, xs: &[X]) -> bool {
        self.0.is_positive_definite(xs)
    }
}

/// c·k(a, b).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaled<K> {
    factor: f64,
    kernel: K,
}

impl<K> Scaled<K> {
    /// A kernel times a factor above 0.
    pub fn new(factor: f64, kernel: K) -> Result<Self> {
        Ok(Self { factor: check::positive("the kernel's factor", factor)?, kernel })
    }
}

impl<X: Send + Sync, K: Kernel<X>> Kernel<X> for Scaled<K> {
    fn eval(&self, a: &X, b: &X) -> f64 {
        self.factor * self.kernel.eval(a, b)
    }

    fn gram<'a>(&'a self, xs: Column<X>) -> Gram<'a>
    where
        X: 'a,
    {
        self.kernel.gram(xs).scaled(self.factor)
    }

    fn check(&self, x: &X) -> Result<()> {
        self.kernel.check(x)
    }

    fn range(&self) -> Option<(f64, f64)> {
        self.kernel.range().map(|(low, high)| (self.factor * low, self.factor * high))
    }

    fn is_positive_definite(&self, xs: &[X]) -> bool {
        self.kernel.is_positive_definite(xs)
    }
}
