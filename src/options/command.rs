use std::fmt;

/// A job that takes options. [`OptionInfo::commands`](crate::analysis::OptionInfo::commands) says which take each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// [`Analysis::report`](crate::analysis::Analysis::report), also in batches.
    Report,
    /// [`Analysis::estimate`](crate::analysis::Analysis::estimate).
    Estimate,
    /// [`Analysis::test`](crate::analysis::Analysis::test).
    Test,
    /// [`Analysis::diagram`](crate::analysis::Analysis::diagram).
    Diagram,
    /// [`Analysis::recalibrate`](crate::analysis::Analysis::recalibrate).
    Recalibrate,
    /// [`Map::apply`](crate::repair::Map::apply).
    Apply,
    /// [`Analysis::compare`](crate::analysis::Analysis::compare).
    Compare,
    /// [`Watch::update`](crate::watch::Watch::update).
    Monitor,
    /// An [`Accumulator`](crate::analysis::Accumulator). The program has no such command.
    Accumulate,
}

use Command::{Accumulate, Apply, Compare, Diagram, Estimate, Monitor, Recalibrate, Report, Test};

impl Command {
    /// Every command.
    pub const ALL: &[Self] =
        &[Report, Estimate, Test, Diagram, Recalibrate, Apply, Compare, Monitor, Accumulate];

    /// As the program spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Report => "report",
            Estimate => "estimate",
            Test => "test",
            Diagram => "diagram",
            Recalibrate => "recalibrate",
            Apply => "apply",
            Compare => "compare",
            Monitor => "monitor",
            Accumulate => "accumulate",
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Accumulate { "an accumulator" } else { self.name() })
    }
}
