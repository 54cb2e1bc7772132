//! The version of the stored formats.

use serde::{Deserialize, Serialize};

/// The `format_version` that this release writes into reports, accumulators and the program's
/// JSON. It reads this version and every earlier one.
pub const FORMAT_VERSION: u32 = 1;

/// A field that refuses to load from a later format, which might be misread.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct FormatVersion;

impl From<FormatVersion> for u32 {
    fn from(_: FormatVersion) -> u32 {
        FORMAT_VERSION
    }
}

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if (1..=FORMAT_VERSION).contains(&version) {
            Ok(Self)
        } else {
            Err(format!("format version {version} is unknown: this Calibrant reads up to {FORMAT_VERSION}"))
        }
    }
}
