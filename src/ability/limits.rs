//! What rows lack, if they are not whole predictions with whole outcomes.

use crate::base::error::Error;

/// Why the shared methods refuse them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    /// Such as "censored times".
    pub(crate) name: &'static str,
    /// What applies to them beside the report.
    pub(crate) methods: &'static str,
    /// Whether each outcome was seen in full, so that it can be redrawn.
    pub(crate) has_outcomes: bool,
}

impl Limits {
    pub(crate) fn refuse(&self, what: &str) -> Error {
        Error::unsupported(format!("{what} does not apply to {}", self.name))
            .with_hint(format!("they have the report, {}", self.methods))
    }
}
