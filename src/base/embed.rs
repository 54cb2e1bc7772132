//! Predictions and outcomes as points in ℝ^d.

use std::borrow::Cow;

/// A prediction or an outcome that has coordinates in ℝ^d.
///
/// This is what the [`Euclidean`](crate::kernel::Euclidean) metric, and so every kernel by
/// default, measures. For a prediction any list of parameters that identifies it will do. Lists
/// of unequal length are padded with zeros.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no coordinates, so Euclidean kernels cannot measure it",
    note = "implement `Embed` for it, or put the kernel on an embedding: `.on(Embedding::new(|x| ..))`"
)]
pub trait Embed: Send + Sync {
    /// The coordinates, which must be finite.
    fn coordinates(&self) -> Cow<'_, [f64]>;

    /// Lets code for ensembles of anything find those of numbers.
    #[doc(hidden)]
    fn of_number(_number: f64) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
}

impl Embed for f64 {
    fn of_number(number: f64) -> Option<Self> {
        Some(number)
    }

    fn coordinates(&self) -> Cow<'_, [f64]> {
        std::slice::from_ref(self).into()
    }
}

impl Embed for Vec<f64> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.into()
    }
}

impl<const N: usize> Embed for [f64; N] {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.into()
    }
}

impl Embed for nalgebra::DVector<f64> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.as_slice().into()
    }
}

/// A class is embedded at its position.
impl Embed for usize {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        vec![*self as f64].into()
    }
}

impl Embed for u64 {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        vec![*self as f64].into()
    }
}

impl Embed for bool {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        Cow::Borrowed(if *self { &[1.0] } else { &[0.0] })
    }
}

/// The differences of two coordinate lists, the shorter padded with zeros.
pub(crate) fn differences<'a>(a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let shared = a.len().min(b.len());
    let common = a.iter().zip(b).map(|(a, b)| a - b);
    common.chain(a[shared..].iter().copied()).chain(b[shared..].iter().map(|b| -b))
}
