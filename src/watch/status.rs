//! What a watch has to say.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::analysis::Figure;
use crate::base::number::{Short, counted};
use crate::hypothesis::FindingKind;
use crate::report::paragraph;

/// The first time that the evidence reached 20.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alarm {
    /// The row, from 1, among all that were fed.
    pub row: u64,
    /// About where the fault began. It is the likeliest start, and can be off by as many rows as the alarm took.
    pub since_row: u64,
    /// The fault that had the most evidence.
    pub kind: FindingKind,
    /// The same in words.
    pub text: String,
}

/// The state of a [`Watch`](super::Watch), for its reader.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The number of rows so far.
    pub n: u64,
    /// The row of the alarm, if there was one.
    pub alarm_row: Option<u64>,
    /// What it was for. It stays, whatever comes later.
    pub alarm: Option<Alarm>,
    /// The evidence now. A calibrated model ever reaches x with a chance of at most 1/x.
    pub evidence: f64,
    /// One over the highest evidence so far: a p-value that holds however often one looks.
    pub p_value: f64,
    /// The evidence over the rows.
    pub figure: Figure,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, evidence) = (counted(self.n as usize, "row"), Short::new(self.evidence));
        let promise =
            "A calibrated model ever raises an alarm at most 5% of the time, however often you look.";
        match &self.alarm {
            Some(Alarm { row, since_row, text, .. }) => {
                write!(f, "Alarm at row {row}, of {rows} so far.")?;
                paragraph(
                    f,
                    "",
                    &format!(
                        "The likeliest fault: {text}, from about row {since_row} on. The evidence is now {evidence}, and the alarm is at 20. {promise}"
                    ),
                )
            }
            None => {
                write!(f, "No alarm in {rows}.")?;
                paragraph(
                    f,
                    "",
                    &format!(
                        "The evidence is {evidence}, and the alarm is at 20. {promise} A slight fault can take long to show."
                    ),
                )
            }
        }?;
        write!(f, "\n\nRead and assumed")
    }
}
