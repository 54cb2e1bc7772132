//! One estimate from batches.

use serde::{Deserialize, Serialize};

use super::cutter::{Cut, Cutter, obstacle};
use super::groups::Groups;
use super::tally::Tally;
use super::{Notes, Piece};
use crate::analysis::{Analysis, ESTIMATES, FamilyInfo, Input, Options};
use crate::base::flag::flag;
use crate::base::monitor::Progress;
use crate::base::parallel;
use crate::base::version::FormatVersion;
use crate::context::{Answer, Context, Group, Value};
use crate::kind::large;
use crate::method::estimators::{Recipe, recipe};
use crate::options::{BinningName, Command, Config, choose};
use crate::view::dependence::warn_of_dependence;
use crate::{Error, ErrorKind, Result};

/// So many pieces are summed at once.
const ROUND: usize = 16;
/// With more classes nearly every row has a bin of its own, and the bins would take more room than the rows.
const BINNED_WIDTH: usize = 32;

/// The sums that an estimate of large data is made from. They take one pass over the rows, merge, and serialise. Beyond
/// rounding, the answer is that of [`Analysis::estimate`] on all rows.
///
/// They serve the mean scores, and `ece` and `mce` of classes on uniform bins, with sample weights, clusters and subgroups.
///
/// ```
/// use calibrant::analysis::{Array, EstimateTotals, Input, Options};
///
/// let batch = Input::new("bernoulli")?
///     .parameter("probs", Array::column(vec![0.75; 2]))
///     .targets(Array::column(vec![0.0, 1.0]));
/// let mut totals = EstimateTotals::new("ece", &Options::new())?;
/// for first_row in [0, 2, 4] {
///     totals.update(&batch, first_row)?;
/// }
/// assert_eq!(totals.estimate()?.result.value(), 0.25);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EstimateTotals {
    format_version: FormatVersion,
    name: String,
    options: Options,
    part: Part,
}

/// Some batches together.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Part {
    notes: Notes,
    all: Tally,
    groups: Groups<Tally>,
}

impl Part {
    fn merge(&mut self, later: &Self) -> Result<()> {
        self.notes.merge(&later.notes)?;
        self.all.merge(&later.all)?;
        self.groups.merge(&later.groups, Tally::merge)
    }
}

/// Inputs that follow each other, on their way into the totals.
pub(crate) struct EstimateStream {
    totals: EstimateTotals,
    config: Config,
    pub(crate) cutter: Cutter,
    /// Unless the interval is read, it does not matter whether the rows depend on each other.
    is_read: bool,
}

impl EstimateStream {
    pub(crate) fn new(name: &str, options: &Options, first: usize) -> Result<Self> {
        let totals = EstimateTotals::new(name, options)?;
        Ok(Self { totals, config: options.parsed()?, cutter: Cutter::new(first)?, is_read: true })
    }

    fn of_piece(&self, piece: &Piece<'_, '_>, part: &mut Part, context: &Context<'_>) -> Result<()> {
        let name = &self.totals.name;
        piece.view.check_order(name, Some(piece.input), context)?;
        part.all = Tally::new(name, &piece.view, context)?;
        if piece.first == 0 && self.is_read && matches!(recipe(name)?, Recipe::Score(_)) {
            warn_of_dependence(&piece.view, context)?;
        }
        part.groups =
            piece.groups.try_map(|_, rows| Tally::new(name, &piece.view.select(rows)?, &context.silent()))?;
        context.warn_of_idle();
        Ok(())
    }

    pub(crate) fn add(&mut self, inputs: &[&Input<'_>]) -> Result<()> {
        let cuts = self.cutter.cut(inputs, &self.config)?;
        let mut progress = Progress::new(cuts.len());
        for round in cuts.chunks(ROUND) {
            let of_cut = |cut: &Cut<'_>| {
                let mut part = Part::default();
                let work =
                    |piece: Piece<'_, '_>, context: &Context<'_>| self.of_piece(&piece, &mut part, context);
                let notes = cut.input().as_batch(cut.first, &self.config, work)?;
                Ok(Part { notes, ..part })
            };
            let parts = parallel::map(round.len(), f64::INFINITY, &|k| of_cut(&round[k]))?;
            parts.iter().try_for_each(|part| self.totals.part.merge(part))?;
            progress.advance(round.len());
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<EstimateTotals> {
        self.cutter.told.merge(&self.totals.part.notes)?;
        self.totals.part.notes = self.cutter.told;
        Ok(self.totals)
    }
}

impl EstimateTotals {
    /// For the estimate of this name, with options that then stay fixed.
    pub fn new(name: &str, options: &Options) -> Result<Self> {
        choose("the estimate", name, ESTIMATES)?;
        if !Tally::serves(name) {
            return Err(Error::unsupported(format!("the estimate {name} needs all rows at once")));
        }
        if let Some(option) = Self::obstacle(&options.parsed_for(Command::Estimate)?) {
            return Err(Error::unsupported(format!(
                "an estimate in batches cannot take this {}",
                flag(option)
            )));
        }
        Ok(Self {
            format_version: FormatVersion,
            name: name.into(),
            options: options.clone(),
            part: Part::default(),
        })
    }

    fn obstacle(options: &Config) -> Option<&'static str> {
        let has_other_bins = options.bins.binning.peek().is_some_and(|name| name != BinningName::Uniform);
        obstacle(options, &[("draws", options.method.draws.is_given()), ("binning", has_other_bins)])
    }

    fn takes(input: &Input<'_>, options: &Config) -> bool {
        input.is_basic() && !FamilyInfo::is_held(&input.family) && input.per_entry(options) == Ok(1)
    }

    /// Whether this estimate of `rows` rows, of which `first` holds some, should be made from these sums.
    pub fn suits(name: &str, first: &Input<'_>, rows: usize, options: &Options) -> Result<bool> {
        if !large::is_large(rows, first.width()) || Self::new(name, options).is_err() {
            return Ok(false);
        }
        let options = &options.parsed()?;
        let has_few_bins = first.width() <= BINNED_WIDTH || !options.method.lens.is_empty();
        Ok(Self::takes(first, options) && (has_few_bins || matches!(recipe(name)?, Recipe::Score(_))))
    }

    /// Adds the next batch, whose rows are number `first_row` and those after it among all, counted from 0. One that fails
    /// leaves the sums as they were.
    pub fn update(&mut self, input: &Input<'_>, first_row: usize) -> Result<()> {
        let mut stream = EstimateStream::new(&self.name, &self.options, first_row)?;
        if !Self::takes(input, &stream.config) {
            let error = Error::unsupported("an estimate in batches takes one prediction in each row");
            return Err(error.with_hint("beside it there may be sample weights, clusters and subgroups"));
        }
        stream.add(&[input])?;
        self.merge(&stream.finish()?)
    }

    /// Adds the sums of later rows, which were made with the same name and options.
    pub fn merge(&mut self, later: &Self) -> Result<()> {
        if self.name != later.name || self.options != later.options {
            return Err(Error::unsupported("sums with different estimates or options cannot be merged"));
        }
        let mut part = self.part.clone();
        part.merge(&later.part).map(|()| self.part = part)
    }

    /// The number of predictions so far, without those that were left out.
    pub fn rows(&self) -> usize {
        self.part.all.rows()
    }

    #[cfg(feature = "io")]
    pub(crate) fn notes_and_groups(&self) -> (&Notes, &Groups<Tally>) {
        (&self.part.notes, &self.part.groups)
    }

    /// The estimate of all rows so far, and of each subgroup.
    pub fn estimate(&self) -> Result<Answer<Value>> {
        let options = self.options.parsed()?;
        let context = self.part.notes.context(&options)?;
        let whole = self.part.all.estimate(&self.name, &context)?;
        let mut groups = Vec::new();
        for (group, tally) in self.part.groups.named(&context)?.unwrap_or_default().1 {
            match tally.estimate(&self.name, &context.silent()) {
                Err(error) if error.is_about_few_rows() => {
                    context.warn(format!("the subgroup {group} is left out: {error}"));
                }
                result => groups.push(Group { group, rows: tally.rows(), result: result? }),
            }
        }
        Ok(context.answer(whole).with_groups(groups))
    }
}

impl Input<'_> {
    fn estimated(&self, name: &str, options: &Options, is_read: bool) -> Result<Answer<Value>> {
        let usual = |input: &Input<'_>| Analysis::new(input, options)?.estimated(name, options, is_read);
        let config = options.parsed_for(Command::Estimate)?;
        if let Some(direct) = crate::kind::shortcut(self, name, &config, &usual)? {
            return Ok(direct);
        }
        // What is wrong with the input is told below.
        if self.entries(&config).and_then(|rows| EstimateTotals::suits(name, self, rows, options)) == Ok(true)
        {
            self.check_parts(Command::Estimate)?;
            let mut stream = EstimateStream { is_read, ..EstimateStream::new(name, options, 0)? };
            match stream.add(&[self]).and_then(|()| stream.finish()) {
                Ok(totals) if totals.rows() > 0 && totals.part.notes.is_settled() => {
                    return totals.estimate();
                }
                Err(error) if !matches!(error.kind(), ErrorKind::Unsupported(_)) => return Err(error),
                _ => {}
            }
        }
        usual(self)
    }

    /// The estimate of [`Analysis::new`] on this input. Large data are [summed](EstimateTotals) a few rows at a time where
    /// that can be done, so that no copy of them is held.
    pub fn estimate(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        self.estimated(name, options, true)
    }

    /// As [`estimate`](Self::estimate), for a caller that reads only the value. It spares the search for rows that depend on each
    /// other, and so the warning that the interval may be too narrow.
    pub fn value(&self, name: &str, options: &Options) -> Result<Answer<Value>> {
        self.estimated(name, options, false)
    }
}
