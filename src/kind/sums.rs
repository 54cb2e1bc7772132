//! What is summed in one pass, and merges. Users store these sums, so their layout names the kinds that have any.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::batch::{Batch, Summable, unlike};
use super::classes::ClassSums;
use super::coordinates::{Means, OnTheLine, Shares};
use super::quantiles::QuantileSums;
use super::scored::{Scored, scorings};
use super::{Describe, Test};
use crate::Result;
use crate::ability::Rounding;
use crate::context::Context;
use crate::design::Census;
use crate::engine::{Battery, Settings};
use crate::hypothesis::TestResult;
use crate::view::View;

/// The share of the rows that may be treated otherwise than all should be, as those of a short last batch are.
const ODD_ROWS: f64 = 0.001;

/// What only many rows together can show: the step of rounded outcomes, and that members are a chain.
fn treatment(view: &View<'_>, rounding: Option<Rounding>) -> Option<String> {
    let step = rounding.and_then(Rounding::step);
    let chain = if view.data.is_thinned() { ", chain" } else { "" };
    (step.is_some() || !chain.is_empty()).then(|| format!("step {}{chain}", step.unwrap_or(0.0)))
}

/// Makes one [`Summable`] of several. A batch goes to the first that takes it.
macro_rules! by_kind {
    ($($Kind:ident($Sums:ty)),+) => {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        pub(super) enum ByKind {
            $($Kind(Box<$Sums>)),+
        }

        impl Summable for ByKind {
            fn empty(batch: &Batch<'_, '_>, census: &Census) -> Option<Self> {
                None$(.or_else(|| Some(Self::$Kind(Box::new(<$Sums>::empty(batch, census)?)))))+
            }

            fn add_batch(&mut self, batch: &Batch<'_, '_>, census: &Census) -> Result<()> {
                match self { $(Self::$Kind(sums) => sums.add_batch(batch, census)),+ }
            }

            fn add_sums(&mut self, other: &Self) -> Result<()> {
                match (self, other) {
                    $((Self::$Kind(ours), Self::$Kind(theirs)) => ours.add_sums(theirs),)+
                    _ => Err(unlike()),
                }
            }

            fn is_complete(&self, census: &Census) -> bool {
                match self { $(Self::$Kind(sums) => sums.is_complete(census)),+ }
            }

            fn test<'a>(&'a self, census: &'a Census, names: &'a [String]) -> Result<(Box<dyn Battery>, Describe<'a>)> {
                match self { $(Self::$Kind(sums) => sums.test(census, names)),+ }
            }
        }
    };
}

by_kind!(Classes(ClassSums), Line(OnTheLine), Quantiles(QuantileSums));

/// All that a report needs, or only what its test does.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct Sums {
    census: Census,
    pub(super) own: ByKind,
    pub(super) scores: Vec<Scored>,
    /// The number of rows that had each [`treatment`].
    treated: BTreeMap<String, usize>,
}

/// Version 1, in which two of the line's sums stand beside those of every kind.
#[derive(Serialize, Deserialize)]
struct Stored {
    test: StoredTest,
    scores: Vec<Scored>,
    amounts: Means,
    shares: Shares,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    treated: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredTest {
    census: Census,
    sums: ByKind,
}

impl From<Stored> for Sums {
    fn from(
        Stored { test: StoredTest { census, mut sums }, scores, amounts, shares, treated }: Stored,
    ) -> Self {
        if let ByKind::Line(line) = &mut sums {
            line.amounts = amounts;
            line.shares = shares;
        }
        Self { census, own: sums, scores, treated }
    }
}

impl From<Sums> for Stored {
    fn from(Sums { census, own, scores, treated }: Sums) -> Self {
        let (amounts, shares) = match &own {
            ByKind::Line(line) => (line.amounts.clone(), line.shares.clone()),
            _ => Default::default(),
        };
        Self { test: StoredTest { census, sums: own }, scores, amounts, shares, treated }
    }
}

impl Sums {
    /// Adds what the kind sums of a batch, to sums that may have no rows yet.
    pub(super) fn add_own<'s>(sums: &'s mut Option<Self>, batch: &Batch<'_, '_>) -> Result<&'s mut Self> {
        let design = batch.view.data.design();
        let this = match sums {
            Some(this) => this,
            None => {
                let census = Census::new(design);
                let own = ByKind::empty(batch, &census).ok_or_else(unlike)?;
                sums.insert(Self { census, own, scores: Vec::new(), treated: BTreeMap::new() })
            }
        };
        this.census.add(design, &batch.seats)?;
        if let Some(treatment) = treatment(&batch.view, batch.rounding) {
            *this.treated.entry(treatment).or_default() += batch.seats.len();
        }
        this.own.add_batch(batch, &this.census).map(|()| this)
    }

    /// Adds all that a report needs.
    pub(crate) fn add(sums: &mut Option<Self>, batch: &Batch<'_, '_>, context: &Context<'_>) -> Result<()> {
        batch.rounding.iter().for_each(|rounding| context.assume(rounding.to_string()));
        let scorings = scorings(&batch.view, &context.silent());
        let scores = &mut Self::add_own(sums, batch)?.scores;
        scores.resize_with(scorings.len(), Scored::default);
        scores
            .iter_mut()
            .zip(&scorings)
            .try_for_each(|(scored, (name, scoring))| scored.add(name, scoring, batch))
    }

    /// Whether stored sums have all their parts.
    pub(crate) fn is_whole(&self) -> bool {
        self.own.is_complete(&self.census)
            && (!self.scores.is_empty() || matches!(self.own, ByKind::Quantiles(_)))
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        self.census.merge(&other.census)?;
        self.own.add_sums(&other.own)?;
        for (treatment, &rows) in &other.treated {
            let ours = self.treated.entry(treatment.clone()).or_default();
            *ours = ours.saturating_add(rows);
        }
        self.scores.iter_mut().zip(&other.scores).for_each(|(ours, theirs)| ours.merge(theirs));
        Ok(())
    }

    /// Whether the batches were treated as a random `sample` of all rows is. Those of sorted rows can look otherwise.
    pub(crate) fn agrees_with(&self, sample: &View<'_>) -> Result<bool> {
        let alike = match treatment(sample, sample.unrounded_at(&|row| row)?.1) {
            Some(own) => self.treated.get(&own).copied().unwrap_or(0),
            None => self.treated.values().fold(self.rows(), |rest, &rows| rest.saturating_sub(rows)),
        };
        Ok(alike as f64 >= (1.0 - ODD_ROWS) * self.rows() as f64)
    }

    pub(crate) fn census(&self) -> &Census {
        &self.census
    }

    pub(crate) fn rows(&self) -> usize {
        self.census.rows()
    }

    pub(crate) fn test(&self, class_names: &[String], settings: Settings) -> Result<TestResult> {
        let census = &self.census;
        let units = census.units()?;
        let (battery, describe) = self.own.test(census, class_names)?;
        let name = "large-sample test".into();
        let mut test =
            Test { battery, describe, n: census.rows(), name, effective_rows: None, caution: None };
        if !census.is_plain() {
            test.name += &format!(" ({})", census.in_words());
            test.effective_rows = test.battery.effective_rows();
            test.caution = units.caution();
        }
        test.run(settings)
    }
}
