//! The types that an option can have, and how each is read from text.

use std::ops::Deref;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::info::ValueKind;
use crate::base::flag::flag;
use crate::{Error, Result};

/// What the text of the option `name` is parsed to.
pub(crate) trait Value: Sized {
    const KIND: ValueKind;
    const CHOICES: &[&str] = &[];

    fn parse(name: &str, text: &str) -> Result<Self>;
}

/// An option's place in a struct. The default is that of one that is not given.
pub(crate) trait Field: Default {
    const KIND: ValueKind;
    const CHOICES: &[&str] = &[];

    fn given(name: &str, text: &str) -> Result<Self>;

    /// Whether it was given, and is known to have had no effect.
    fn is_idle(&self) -> bool {
        false
    }
}

impl<T: Value> Field for Option<T> {
    const KIND: ValueKind = T::KIND;
    const CHOICES: &[&str] = T::CHOICES;

    fn given(name: &str, text: &str) -> Result<Self> {
        T::parse(name, text).map(Some)
    }
}

impl Field for bool {
    const KIND: ValueKind = ValueKind::Switch;

    fn given(name: &str, text: &str) -> Result<Self> {
        parse(name, text, "true or false")
    }
}

impl Field for Vec<String> {
    const KIND: ValueKind = ValueKind::Texts;

    fn given(_: &str, text: &str) -> Result<Self> {
        Ok(text.split('\n').map(Into::into).collect())
    }
}

/// An option that its command takes, but that only some methods or predictions have a use for. It records whether
/// it was read, on whichever thread, so that the user hears of one that had no effect, and of no other.
#[derive(Debug, Default)]
pub(crate) struct Tracked<F> {
    value: F,
    is_given: bool,
    is_read: AtomicBool,
}

impl<F> Tracked<F> {
    pub(crate) fn new(value: F) -> Self {
        Self { value, is_given: true, is_read: false.into() }
    }

    pub(crate) fn get(&self) -> &F {
        self.accept();
        &self.value
    }

    /// Looks at it without counting it as used.
    pub(crate) fn peek(&self) -> &F {
        &self.value
    }

    pub(crate) fn is_given(&self) -> bool {
        self.is_given
    }

    /// Counts it as used, though an earlier step read it.
    pub(crate) fn accept(&self) {
        self.is_read.store(true, Ordering::Relaxed);
    }
}

impl<F: Clone> Clone for Tracked<F> {
    fn clone(&self) -> Self {
        Self {
            value: self.value.clone(),
            is_given: self.is_given,
            is_read: self.is_read.load(Ordering::Relaxed).into(),
        }
    }
}

impl<F: Field> Field for Tracked<F> {
    const KIND: ValueKind = F::KIND;
    const CHOICES: &[&str] = F::CHOICES;

    fn given(name: &str, text: &str) -> Result<Self> {
        F::given(name, text).map(Self::new)
    }

    fn is_idle(&self) -> bool {
        self.is_given && !self.is_read.load(Ordering::Relaxed)
    }
}

/// Reads an option's value, which `expected` describes.
pub(super) fn parse<T: FromStr>(name: &str, text: &str, expected: &str) -> Result<T> {
    text.trim().parse().map_err(|_| Error::input(format!("{} takes {expected}, not {text:?}", flag(name))))
}

/// The place of `name` among the choices.
pub(crate) fn choose(what: &str, name: &str, choices: &[&str]) -> Result<usize> {
    choices.iter().position(|&choice| choice == name).ok_or_else(|| {
        Error::unsupported(format!("{what} cannot be {name:?}"))
            .with_hint(format!("choose from {}", choices.join(", ")))
    })
}

macro_rules! parsed {
    ($($type:ty: $kind:ident $expected:literal;)+) => {$(
        impl Value for $type {
            const KIND: ValueKind = ValueKind::$kind;

            fn parse(name: &str, text: &str) -> Result<Self> {
                parse(name, text, $expected)
            }
        }
    )+};
}

parsed! {
    usize: Whole "a whole number, 0 or more";
    u64: Whole "a whole number, 0 or more";
    i64: Whole "a whole number";
    f64: Number "a number";
}

impl Value for Vec<f64> {
    const KIND: ValueKind = ValueKind::Numbers;

    fn parse(name: &str, text: &str) -> Result<Self> {
        text.split(',').map(|part| parse(name, part, "numbers")).collect()
    }
}

impl Value for String {
    const KIND: ValueKind = ValueKind::Text;

    fn parse(_: &str, text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

impl Value for PathBuf {
    const KIND: ValueKind = ValueKind::File;

    fn parse(_: &str, text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

/// Columns as the user named them. Only a file's header can resolve that, since a name may hold a comma.
#[derive(Debug, Clone)]
pub(crate) struct Columns(pub(crate) String);

impl Deref for Columns {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Value for Columns {
    const KIND: ValueKind = ValueKind::Columns;

    fn parse(_: &str, text: &str) -> Result<Self> {
        Ok(Self(text.into()))
    }
}
