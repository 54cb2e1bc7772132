//! The kinds of outcome. Each is one folder here, and one row in the [`table`].
//!
//! | A kind is | And so says |
//! |---|---|
//! | [`Tested`] | What the default test and the search of covariates look for |
//! | [`Named`] | Which methods are its own, if the shared ones do not apply |
//! | [`Reported`] | Its errors, scores, measures and diagrams |
//! | [`Worded`] | What those mean, what could have been missed, and what would repair a fault |
//! | [`Watched`](traits::Watched) | What a monitor bets on |
//!
//! The other files here are what several kinds share.

mod batch;
pub(crate) mod bets;
mod by_name;
mod censored;
mod classes;
mod coordinates;
mod errors;
mod events;
mod exact;
mod kernel_error;
mod labels;
pub(crate) mod large;
mod objects;
mod quantiles;
mod row;
mod scored;
mod scores;
mod subject;
mod sums;
mod table;
mod test;
mod traits;
mod walk;

pub(crate) use batch::{Batch, Detail};
pub(crate) use censored::{CensoredMap, CensoredRepair, censor, curves};
pub use exact::ExactTest;
pub(crate) use quantiles::quantiles;
pub(crate) use subject::Subject;
pub(crate) use sums::Sums;
pub(crate) use table::{read, shortcut};
use test::{Describe, Test};
pub(crate) use traits::Progress;
use traits::{Contents, Named, Reported, Surprise, Tested, Worded};
pub use traits::{Coverage, Unseen};
pub(crate) use traits::{Kind, Remedy, Summary};
