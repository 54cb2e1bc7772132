use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::batch::{check_alike, extend_once};
use super::data::Data;
use super::estimators::{Recipe, TABLE, needed_scoring};
use super::numbered::Numbered;
use super::{Analysis, Answer, Context, Diagram, Figure, Input, Options, Value, View, bins};
use crate::ability::{Rows, on_classes};
use crate::base::flag::flag;
use crate::base::version::FormatVersion;
use crate::diagram::Reliability;
use crate::estimator::{BinTotals, BlockTotals, ScoreTotals};
use crate::hypothesis::TestResult;
use crate::{Error, Result};

/// Takes predictions in batches, merges with others of its kind, and serialises: for training
/// loops, files larger than memory, and clusters.
///
/// It keeps the totals of the quantities that it was asked for. `ece`, `mce` and `diagram` take
/// uniform bins. `skce`, which also gives the block test, takes `block-size` (64 by default) and a
/// kernel whose length scales are numbers. Scores are named as in [`ESTIMATES`](super::ESTIMATES).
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
    label_reading: Option<String>,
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
        let context = Context::new(options, &[], &[])?;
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
        let fixed =
            |name: &str, allowed: &[&str]| match options.get(name).filter(|value| !allowed.contains(value)) {
                Some(value) => {
                    Err(Error::unsupported(format!("an accumulator cannot take {}", flag(name).set(value))))
                }
                None => Ok(()),
            };
        if options.get("lens").is_some_and(|lens| {
            lens.split('|').any(|lens| lens.trim().starts_with("cells") || lens.trim() == "classwise")
        }) {
            fixed("lens", &[])?;
        }
        for name in quantities.iter().map(AsRef::as_ref) {
            match name {
                "ece" | "mce" | "diagram" => {
                    this.bins = Some(BinTotals::new(
                        fixed("binning", &["uniform"]).and(bins::uniform_bins(&context))?,
                    ))
                }
                "skce" => {
                    this.blocks = Some(BlockTotals::new(
                        fixed("biased", &[]).and(context.count("block-size"))?.unwrap_or(64),
                    ))
                }
                _ => {
                    let scores =
                        TABLE.iter().filter(|row| matches!(row.1, Recipe::Score(_))).map(|row| row.0);
                    let known: Vec<&str> =
                        ["ece", "mce", "diagram", "skce"].into_iter().chain(scores).collect();
                    super::catalogue::choose("an accumulator's quantity", name, &known)?;
                    this.scores.insert(name.into(), ScoreTotals::new());
                }
            }
        }
        Ok(this)
    }

    fn empty(&self) -> Result<Self> {
        let kept =
            [self.bins.as_ref().map(|_| "ece"), self.blocks.as_ref().map(|_| "skce")].into_iter().flatten();
        Self::new(&kept.chain(self.scores.keys().map(String::as_str)).collect::<Vec<_>>(), &self.options)
    }

    fn check_kernel_is_fixed(&self, data: &Data<'_>) -> Result<()> {
        let is_fixed = |name: &str| self.options.get(name).is_some_and(|value| !value.contains("median"));
        let is_white =
            self.options.get("target-kernel").map_or(data.classes().is_some(), |kernel| kernel == "white");
        let needs = [
            ("length-scale", true),
            ("target-length-scale", !is_white),
            ("metric", data.has_adaptive_metric()),
        ];
        match needs.iter().find(|(name, needed)| *needed && !is_fixed(name)) {
            Some((name, _)) => {
                Err(Error::unsupported("an accumulator's kernel cannot be taken from the data")
                    .with_hint(format!("fix it with {}", flag(name))))
            }
            None => Ok(()),
        }
    }

    fn add(&mut self, view: &View<'_>, context: &Context<'_>) -> Result<()> {
        for (name, totals) in &mut self.scores {
            needed_scoring(view, name, context)?.add(totals, &view.data)?;
        }
        if self.blocks.is_some() || self.bins.is_some() {
            view.warn_if_finite(context);
        }
        if let Some(blocks) = &mut self.blocks {
            blocks.update(&view.kernel(context)?, &Numbered::all(&view.data))?;
        }
        Ok(())
    }

    /// Adds a batch. One without rows to score changes no result.
    pub fn update(&mut self, input: &Input<'_>) -> Result<()> {
        if let Some(given) = input.void(&self.options) {
            self.leave_out(given);
            return Ok(());
        }
        let (analysis, mut batch) = (Analysis::new(input, &self.options)?, self.empty()?);
        // Each batch needs random numbers of its own, whichever accumulator it goes to.
        let seed = fingerprint(analysis.view.data.rows()) ^ Context::new(&self.options, &[], &[])?.seed;
        let answer =
            analysis.answer_for_batch(&self.options.clone().with("seed", seed)?, |view, context| {
                if view.censoring.is_some() {
                    view.check_whole("an accumulator")?;
                }
                if batch.blocks.is_some() {
                    self.check_kernel_is_fixed(&view.data)?;
                    context.accept("block-size");
                }
                if let Some(bins) = &mut batch.bins {
                    ["binning", "bins", "closed", "distance"]
                        .into_iter()
                        .for_each(|name| context.accept(name));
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
    fn label_reading(&self) -> Option<&String> {
        self.label_reading
            .as_ref()
            .or_else(|| self.assumptions.iter().find(|text| text.starts_with("labels are")))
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
            check_alike([&self.family, &other.family], [&self.classes, &other.classes], readings)?;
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
        let divergence = bins::divergence(&Context::new(&self.options, &[], &[])?);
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
