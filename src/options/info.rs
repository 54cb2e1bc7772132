//! What front ends know of an option.

use super::command::Command;
use crate::base::flag::flag;
use crate::{Error, Result};

/// What an option is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Section {
    /// How files are read.
    Files,
    /// Which columns of a file hold a parameter of the family.
    Parameters,
    /// How arrays become predictions and outcomes.
    Input,
    /// The lens, the seed and the resampling, and what one command alone takes.
    Method,
    /// Kernels and kernel estimators.
    Kernels,
    /// Bins, and what is computed on them.
    Bins,
}

/// What an option's text stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// `true` or `false`.
    Switch,
    /// A label or a name, which is one of the option's choices if it has any.
    Text,
    /// Several such, one on each line.
    Texts,
    /// A whole number.
    Whole,
    /// A number.
    Number,
    /// Numbers, separated by commas.
    Numbers,
    /// Numbers, or the name of a rule that finds them.
    Scale,
    /// Lenses, separated by `|`.
    Lenses,
    /// Names of columns, or patterns of them, separated by commas.
    Columns,
    /// A file's path.
    File,
}

/// The description of one option.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptionInfo {
    /// Its name, as on the command line but without the dashes.
    pub name: &'static str,
    /// A word for its value in help texts; empty for a switch, whose value is `true` or `false`.
    pub placeholder: &'static str,
    /// The values that it takes, if they can be listed.
    pub choices: &'static [&'static str],
    /// What it does.
    pub help: &'static str,
    /// What it is about.
    pub section: Section,
    /// What its text stands for.
    pub kind: ValueKind,
    /// Those that take it. To any other it is an error.
    pub commands: &'static [Command],
}

impl OptionInfo {
    /// Fails unless the command takes it.
    pub(crate) fn check(&self, command: Command) -> Result<()> {
        if self.commands.contains(&command) {
            return Ok(());
        }
        let others = self.commands.iter().filter(|&&other| other != Command::Accumulate);
        let others: Vec<&str> = others.map(|other| other.name()).collect();
        let error = Error::unsupported(format!("{command} takes no {}", flag(self.name)));
        Err(error.with_hint(format!("leave it out; it is for {}", others.join(", "))))
    }
}

/// One field of each row of a table.
macro_rules! column {
    ($table:expr, $field:tt) => {
        &{
            let (mut names, mut k) = ([""; $table.len()], 0);
            while k < names.len() {
                names[k] = $table[k].$field;
                k += 1;
            }
            names
        }
    };
}

pub(crate) use column;
