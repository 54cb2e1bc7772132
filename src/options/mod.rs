//! The options as typed values. One table makes their structs, their parser and their descriptions.
//!
//! Their outer form is text by name, [`Options`](crate::analysis::Options), which is parsed once for each command.
//! Nothing below the entry points sees that text.

mod bins;
mod command;
mod field;
mod info;
mod lens;
mod names;
mod table;

pub use command::Command;
#[cfg(feature = "io")]
pub(crate) use field::Columns;
pub(crate) use field::{Tracked, choose};
pub(crate) use info::column;
pub use info::{OptionInfo, Section, ValueKind};
pub(crate) use lens::{LensKind, NamedLens};
pub(crate) use names::*;
pub use table::DIAGRAMS;
pub(crate) use table::{BinOptions, Config, ROWS};
