//! The library's one error type.

use std::fmt;

use super::number::Short;
use super::text::one_line;

/// The result of anything that can refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was refused, where in the data, and what to do about it.
///
/// ```
/// use calibrant::{ErrorKind, prelude::*};
///
/// let error = Dataset::from_results([0.2, f64::NAN].map(Bernoulli::new), [true, false]).unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::InvalidValue { value, .. } if value.is_nan()));
/// assert_eq!(error.row(), Some(1));
/// assert!(error.to_string().starts_with("row 2:"));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    row: Option<usize>,
    line: Option<usize>,
    /// Which file of a folder.
    file: Option<String>,
    /// Where in the row, for arrays with structure.
    element: Option<String>,
    /// What stands for the row, where its number would mean nothing to the user.
    task: Option<String>,
    hint: Option<String>,
}

/// The cause of an [`Error`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A number lies outside its range, or is not finite.
    #[error("{name} is {}, but must be {expected}", in_full(*value))]
    #[non_exhaustive]
    InvalidValue {
        /// What the number stands for.
        name: String,
        /// The number.
        value: f64,
        /// The valid range, in words.
        expected: String,
    },
    /// A row of class probabilities does not sum to 1 or leaves [0, 1].
    #[error(
        "these are not probabilities: they run from {} to {} and sum to {}",
        Short::precise(*smallest), Short::precise(*largest), Short::precise(*sum)
    )]
    #[non_exhaustive]
    NotProbabilities {
        /// The smallest entry.
        smallest: f64,
        /// The largest entry.
        largest: f64,
        /// The sum of the entries.
        sum: f64,
    },
    /// A class label has no predicted probability.
    #[error("label {label} is out of range for {classes} classes counted from 0")]
    #[non_exhaustive]
    LabelOutOfRange {
        /// The label.
        label: usize,
        /// The number of classes.
        classes: usize,
    },
    /// There are more or fewer outcomes than predictions.
    #[error("the lengths differ: {predictions} rows of predictions but {targets} of outcomes")]
    #[non_exhaustive]
    LengthMismatch {
        /// The number of predictions.
        predictions: usize,
        /// The number of outcomes.
        targets: usize,
    },
    /// Two things that must have the same size do not.
    #[error("{name} is {found}, but must be {expected}")]
    #[non_exhaustive]
    DimensionMismatch {
        /// The size in question.
        name: String,
        /// The size that would fit.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// The method needs more data.
    #[error("too few rows: {method} needs at least {needed}, but got {found}")]
    #[non_exhaustive]
    TooFewRows {
        /// The method.
        method: String,
        /// The fewest rows that it takes.
        needed: usize,
        /// The rows given.
        found: usize,
    },
    /// The input is past one of the [`limits`](crate::limits).
    #[error("{name} is {found}, above the limit of {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What was counted.
        name: String,
        /// The limit.
        limit: usize,
        /// The count.
        found: usize,
    },
    /// The quantity is not defined for these data, as with a singular covariance.
    #[error("{0}")]
    Degenerate(String),
    /// The method does not apply to this family, or the options contradict each other.
    #[error("{0}")]
    Unsupported(String),
    /// A file, column or label could not be read.
    #[error("{0}")]
    Input(String),
    /// [`Monitor::cancel`](crate::Monitor::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

/// With every digit, since a value that is rounded onto its limit would seem to be within it.
fn in_full(value: f64) -> String {
    if value == 0.0 || (1e-4..1e15).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

impl Error {
    /// Whether other rows of the same sort could have given a result.
    pub(crate) fn is_about_few_rows(&self) -> bool {
        matches!(self.kind(), ErrorKind::Degenerate(_) | ErrorKind::TooFewRows { .. })
    }

    /// An [`ErrorKind::InvalidValue`], printed as "`name` is `value`, but must be `expected`".
    pub fn invalid(name: impl Into<String>, value: f64, expected: impl Into<String>) -> Self {
        let (name, expected) = (name.into(), expected.into());
        ErrorKind::InvalidValue { name, value, expected }.into()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The index of the offending row, from 0. Messages count from 1.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }

    /// The line of the text file that holds the offending row, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// What to do about it, if there is an evident way.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Names the offending row by its index from 0.
    #[must_use]
    pub fn at_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Sets the advice that follows the message.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Renumbers the row of an error from a slice that starts at `first`.
    pub(crate) fn shifted(mut self, first: usize) -> Self {
        self.0.row = self.0.row.map(|row| row + first);
        self
    }

    /// For an error from rows that are not the user's.
    pub(crate) fn without_row(mut self) -> Self {
        self.0.row = None;
        self
    }

    pub(crate) fn of_task(mut self, key: &str) -> Self {
        let is_named = self.0.kind.to_string().contains(&format!("{key:?}"));
        self.0.task = (!is_named).then(|| one_line(key));
        self.without_row()
    }

    /// Says first what it is about, such as one model of several.
    pub(crate) fn about(self, what: &str) -> Self {
        let message = format!("{what}, {self}");
        match self.0.kind {
            ErrorKind::Cancelled => self,
            ErrorKind::Degenerate(_) => Self::degenerate(message),
            _ => Self::input(message),
        }
    }

    pub(crate) fn at_line(mut self, line: Option<usize>) -> Self {
        self.0.line = line;
        self
    }

    pub(crate) fn in_file(mut self, file: Option<&str>) -> Self {
        self.0.file = file.map(one_line);
        self
    }

    pub(crate) fn at_element(mut self, element: Option<String>) -> Self {
        self.0.element = element;
        self
    }

    pub(crate) fn degenerate(message: impl Into<String>) -> Self {
        ErrorKind::Degenerate(message.into()).into()
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        ErrorKind::Unsupported(message.into()).into()
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        ErrorKind::Input(message.into()).into()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            row: None,
            line: None,
            file: None,
            element: None,
            task: None,
            hint: None,
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = self.0.element.as_ref().map_or(String::new(), |element| format!(", {element}"));
        self.0.file.iter().try_for_each(|file| write!(f, "in {file}, "))?;
        match (self.0.line, self.0.row) {
            (Some(line), Some(row)) => write!(f, "line {line} (row {}{element}): ", row + 1)?,
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, Some(row)) => write!(f, "row {}{element}: ", row + 1)?,
            (None, None) => {}
        }
        self.0.task.iter().try_for_each(|task| write!(f, "for {task:?}, "))?;
        f.write_str(&one_line(&self.0.kind.to_string()))?;
        self.0.hint.iter().try_for_each(|hint| write!(f, "; {}", one_line(hint)))
    }
}

impl std::error::Error for Error {}
