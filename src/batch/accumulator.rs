use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{check_alike, extend_once};
use crate::ability::{Rows, on_classes};
use crate::analysis::{Analysis, Options};
use crate::base::flag::flag;
use crate::base::version::FormatVersion;
use crate::context::answer::Answer;
use crate::context::label_reading::LabelReading;
use crate::context::{Context, Value};
use crate::diagram::Reliability;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{BinTotals, BlockTotals, ScoreTotals};
use crate::hypothesis::TestResult;
use crate::input::Input;
use crate::method::estimators::{Recipe, TABLE};
use crate::options::{
    BinningName, Command, Config, LengthScale, LensKind, TargetKernelName, TargetScales, choose,
};
use crate::view::View;
use crate::view::data::Data;
use crate::{Error, Flag, Result};

/// Takes predictions in batches, merges with others of its kind, and serialises: for training
/// loops, files larger than memory, and clusters.
///
/// It keeps the totals of the quantities that it was asked for. `ece`, `mce` and `diagram` take
/// uniform bins. `skce`, which also gives the block test, takes `block-size` (64 by default) and a
/// kernel whose length scales are numbers. Scores are named as in [`ESTIMATES`](crate::analysis::ESTIMATES).
/// A batch that fails leaves it as it was. Batches may have sample weights, clusters and time, except for
/// `skce`.
///
/// For families of your own, use [`BinTotals`], [`ScoreTotals`] and [`BlockTotals`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    format_version: FormatVersion,
    options: Options,
    rows: usize,
    /// The first batch's family, which later batches must share.
    family: String,
    /// The names of the first batch's classes, which later batches must share.
    classes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label_reading: Option<LabelReading>,
    /// Rows that the options left out, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    left_out: Option<usize>,
    bins: Option<BinTotals>,
    scores: BTreeMap<String, ScoreTotals>,
    blocks: Option<BlockTotals>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

fn not_kept(name: &str) -> Error {
    Error::unsupported(format!("this accumulator does not keep {name}"))
        .with_hint("name it when you create the accumulator")
}

impl Accumulator {
    /// For these quantities, with options that then stay fixed.
    pub fn new(quantities: &[impl AsRef<str>], options: &Options) -> Result<Self> {
        options.check(Command::Accumulate).and_then(|()| Self::keeping(quantities, options))
    }

    fn keeping(quantities: &[impl AsRef<str>], options: &Options) -> Result<Self> {
        let config = options.parsed()?;
        let (rows, family, classes, bins, scores, blocks, assumptions, warnings) = Default::default();
        let mut this = Self {
            format_version: FormatVersion,
            options: options.clone(),
            rows,
            family,
            classes,
            label_reading: None,
            left_out: None,
            bins,
            scores,
            blocks,
            assumptions,
            warnings,
        };
        let refuse = |option: Flag| Err(Error::unsupported(format!("an accumulator cannot take {option}")));
        if let Some(lens) = config
            .method
            .lens
            .iter()
            .find(|lens| matches!(lens.kind, LensKind::Cells(_) | LensKind::Classwise))
        {
            return refuse(flag("lens").set(&lens.text));
        }
        for name in quantities.iter().map(AsRef::as_ref) {
            match name {
                "ece" | "mce" | "diagram" => match config.bins.binning.get() {
                    None | Some(BinningName::Uniform) => {
                        this.bins = Some(BinTotals::new(config.bins.uniform()))
                    }
                    Some(other) => return refuse(flag("binning").set(other)),
                },
                "skce" => this.blocks = Some(BlockTotals::new(config.kernel.block_size.get().unwrap_or(64))),
                _ => {
                    let scores =
                        TABLE.iter().filter(|row| matches!(row.1, Recipe::Score(_))).map(|row| row.0);
                    let known: Vec<&str> =
                        ["ece", "mce", "diagram", "skce"].into_iter().chain(scores).collect();
                    choose("an accumulator's quantity", name, &known)?;
                    this.scores.insert(name.into(), ScoreTotals::new());
                }
            }
        }
        Ok(this)
    }

    fn empty(&self) -> Result<Self> {
        let kept =
            [self.bins.as_ref().map(|_| "ece"), self.blocks.as_ref().map(|_| "skce")].into_iter().flatten();
        Self::keeping(&kept.chain(self.scores.keys().map(String::as_str)).collect::<Vec<_>>(), &self.options)
    }

    fn check_kernel_is_fixed(data: &Data<'_>, options: &Config) -> Result<()> {
        let kernel = &options.kernel;
        let is_white =
            kernel.target.peek().map_or(data.classes().is_some(), |name| name == TargetKernelName::White);
        let parts = [
            ("length-scale", matches!(kernel.length_scale.peek(), Some(LengthScale::Fixed(_)))),
            (
                "target-length-scale",
                is_white || matches!(kernel.target_scales.peek(), Some(TargetScales::Fixed(_))),
            ),
            ("metric", !data.has_adaptive_metric() || kernel.metric.is_given()),
        ];
        match parts.iter().find(|(_, is_fixed)| !is_fixed) {
            Some((name, _)) => {
                Err(Error::unsupported("an accumulator's kernel cannot be taken from the data")
                    .with_hint(format!("fix it with {}", flag(name))))
            }
            None => Ok(()),
        }
    }

    fn add(&mut self, view: &View<'_>, context: &Context<'_>) -> Result<()> {
        for (name, totals) in &mut self.scores {
            view.needed_scoring(name, context)?.add(totals, &view.data)?;
        }
        if self.blocks.is_some() || self.bins.is_some() {
            view.warn_if_finite(context);
        }
        if let Some(blocks) = &mut self.blocks {
            blocks.update(&view.kernel(context)?, &view.data.numbered())?;
        }
        Ok(())
    }

    /// Adds a batch. One without rows to score changes no result.
    pub fn update(&mut self, input: &Input<'_>) -> Result<()> {
        input.check_parts(Command::Accumulate)?;
        let mut options = self.options.parsed()?;
        if let Some(given) = input.void(&options) {
            self.leave_out(given);
            return Ok(());
        }
        let (analysis, mut batch) = (Analysis::read(input, &options)?, self.empty()?);
        // Each batch needs random numbers of its own, whichever accumulator it goes to.
        options.method.seed = Some(fingerprint(analysis.view.data.rows()) ^ options.method.seed.unwrap_or(0));
        let answer = analysis.answer_for_batch(&options, |view, context| {
            view.check_outcomes("an accumulator")?;
            if batch.blocks.is_some() {
                Self::check_kernel_is_fixed(&view.data, &options)?;
                options.kernel.block_size.accept();
            }
            if let Some(bins) = &mut batch.bins {
                // The totals were made by the first three, and the estimates will read the last.
                options.bins.binning.accept();
                options.bins.count.accept();
                options.bins.closed.accept();
                options.bins.distance.accept();
                let hint = format!("fix the cells, as with {}", flag("lens").set("partition:0,10"));
                let classes = view
                    .data
                    .as_classes()
                    .ok_or_else(|| view.refuse("binning in batches").with_hint(hint))?;
                on_classes!(&classes, data => bins.update(data)?);
            }
            batch.add(view, context)
        })?;
        (batch.rows, batch.classes) = (analysis.view.data.len(), analysis.view.names);
        batch.family.clone_from(&input.family);
        batch.label_reading = analysis.label_reading;
        batch.leave_out(analysis.origin.given - batch.rows);
        (batch.assumptions, batch.warnings) = (answer.assumptions, answer.warnings);
        self.merge(&batch)
    }

    fn leave_out(&mut self, rows: usize) {
        self.left_out = Some(rows.saturating_add(self.left_out.unwrap_or(0))).filter(|&all| all > 0);
    }

    /// One that was stored without the field has it among its assumptions.
    fn label_reading(&self) -> Option<LabelReading> {
        self.label_reading
            .clone()
            .or_else(|| self.assumptions.iter().find_map(|text| LabelReading::of_stored(text)))
    }

    /// Adds the rows of another accumulator with the same quantities and options.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.empty()? != other.empty()? {
            return Err(Error::unsupported(
                "accumulators with different quantities or options cannot be merged",
            ));
        }
        if self.rows > 0 && other.rows > 0 {
            let readings = [self.label_reading(), other.label_reading()];
            check_alike(
                [&self.family, &other.family],
                [&self.classes, &other.classes],
                readings.each_ref().map(Option::as_ref),
            )?;
        }
        self.bins.iter_mut().zip(&other.bins).try_for_each(|(ours, theirs)| ours.merge(theirs))?;
        self.blocks.iter_mut().zip(&other.blocks).try_for_each(|(ours, theirs)| ours.merge(theirs))?;
        self.scores
            .values_mut()
            .zip(other.scores.values())
            .try_for_each(|(ours, theirs)| ours.merge(theirs))?;
        if self.rows == 0 {
            (self.family, self.classes) = (other.family.clone(), other.classes.clone());
            self.label_reading.clone_from(&other.label_reading);
        }
        self.rows = self.rows.saturating_add(other.rows);
        self.leave_out(other.left_out.unwrap_or(0));
        extend_once(&mut self.assumptions, &other.assumptions);
        extend_once(&mut self.warnings, &other.warnings);
        Ok(())
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of rows that the SKCE leaves out, because they filled no block of their batch.
    pub fn left_over(&self) -> usize {
        self.blocks.as_ref().map_or(0, BlockTotals::left_over)
    }

    fn answer<T>(&self, result: T) -> Answer<T> {
        let total = self.left_out.map(|count| {
            format!(
                "in all, {count} of {} rows were left out; other counts of rows are those of single batches",
                count.saturating_add(self.rows)
            )
        });
        Answer::new(result, self.assumptions.iter().cloned().chain(total).collect(), self.warnings.clone())
    }

    /// `ece`, `mce`, `skce` or a score, of all rows so far.
    pub fn estimate(&self, name: &str) -> Result<Answer<Value>> {
        let divergence = self.options.parsed()?.bins.divergence();
        let estimate = match name {
            "ece" => self.bins.as_ref().map(|bins| bins.ece(divergence)),
            "mce" => self.bins.as_ref().map(|bins| bins.mce(divergence)),
            "skce" => self.blocks.as_ref().map(BlockTotals::estimate),
            _ => self.scores.get(name).map(ScoreTotals::estimate),
        };
        Ok(self.answer(Value::Estimate(estimate.ok_or_else(|| not_kept(name))??)))
    }

    /// The block test on all blocks so far.
    pub fn test(&self) -> Result<Answer<TestResult>> {
        let mut answer = self.answer(self.blocks.as_ref().ok_or_else(|| not_kept("skce"))?.test()?);
        let caution = answer.result.caution.take();
        Ok(answer.cautioned(caution))
    }

    /// The reliability diagram of all rows so far, which must be binary after the lens.
    pub fn diagram(&self) -> Result<Answer<Figure>> {
        let diagram = Diagram::Reliability(Reliability::from_totals(
            self.bins.as_ref().ok_or_else(|| not_kept("diagram"))?,
        )?);
        Ok(self.answer(Figure { title: "Reliability".into(), diagram }))
    }
}

/// FNV-1a over the first rows.
fn fingerprint(rows: &dyn Rows) -> u64 {
    let values = (0..rows.len().min(64)).flat_map(|row| [rows.prediction(row), rows.outcome(row)].concat());
    values
        .flat_map(f64::to_le_bytes)
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
