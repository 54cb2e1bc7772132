//! An alarm that stays valid however often one looks.
//!
//! ```
//! use calibrant::analysis::{Analysis, Options};
//! use calibrant::{prelude::*, watch::Watch};
//!
//! let (mut watch, options) = (Watch::new(), Options::new());
//! for share in [2, 10] {
//!     let batch = Dataset::new([Bernoulli::new(0.5)?; 200], (0..200).map(|i| i % share == 0))?;
//!     watch.update(&Analysis::from(&batch), &options)?;
//! }
//! assert!(watch.status().alarm_row.is_some_and(|row| row > 200));
//! # Ok::<(), calibrant::Error>(())
//! ```

mod admission;
mod alarm;
mod clusters;
mod feed;
mod figures;
mod identifiers;
mod ledger;
mod marks;
mod overlap;
mod plan;
mod settings;
mod state;
mod status;
mod stream;
mod text;
mod trace;
mod volume;
mod wealth;

pub use alarm::Alarm;
pub use state::Watch;
pub use status::{GroupStatus, Status};

use crate::Result;
use crate::analysis::{Analysis, Command, Options};
use crate::context::answer::Answer;

impl Watch {
    /// One that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next batch, with options such as `lens` and `tolerance`. If that fails, the watch stays as it was.
    pub fn update(&mut self, batch: &Analysis<'_>, options: &Options) -> Result<Answer<Status>> {
        let mut next = self.clone();
        let answer = batch
            .answer_for_batch(&batch.options_for(Command::Monitor, options)?, |view, context| {
                next.feed(batch, view, context).map(|()| next.status())
            })?;
        *self = next;
        Ok(answer)
    }

    /// The status after a batch in which no outcome has arrived.
    pub fn idle(&self) -> Answer<Status> {
        Answer::new(self.status(), vec!["no prediction has its outcome yet".into()], Vec::new())
    }

    /// What the rows so far say.
    pub fn status(&self) -> Status {
        let ledger = self.latest.as_ref().unwrap_or(&self.evidence);
        Status::new(self.rows(), ledger, &self.alarms, &self.words.clone().unwrap_or_default())
    }
}
