use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use super::catalogue::{OPTIONS, Section};
use super::counting::Doubt;
use super::options::parse;
use super::{Answer, Options};
use crate::Result;
use crate::base::flag::flag;
use crate::base::text::one_line;

/// One run's options, and what it has to tell the user. It records which options were read, so
/// that one without effect is never ignored in silence.
#[derive(Debug)]
pub(crate) struct Context<'o> {
    options: &'o Options,
    pub(crate) seed: u64,
    read: RefCell<BTreeSet<&'static str>>,
    assumptions: RefCell<Vec<String>>,
    warnings: RefCell<Vec<String>>,
    cautions: RefCell<Vec<String>>,
    /// For one batch of many: the warnings that hold only if every batch has them.
    pub(super) of_all: Option<RefCell<Vec<String>>>,
    /// How labels became classes, which batches must agree on.
    pub(super) label_reading: OnceCell<String>,
    /// For one batch of a file: what its predictions say, if its labels fit both ways.
    pub(super) doubt: Cell<Option<Doubt>>,
}

fn add_once(list: &RefCell<Vec<String>>, text: &str) {
    let text = one_line(text);
    if !list.borrow().contains(&text) {
        list.borrow_mut().push(text);
    }
}

impl<'o> Context<'o> {
    pub(crate) fn new(options: &'o Options, assumptions: &[String], warnings: &[String]) -> Result<Self> {
        let seed =
            options.get("seed").map_or(Ok(0), |text| parse("seed", text, "a whole number, 0 or more"))?;
        let [assumptions, warnings] = [assumptions, warnings]
            .map(|list| RefCell::new(list.iter().map(|text| one_line(text)).collect()));
        Ok(Self {
            options,
            seed,
            read: BTreeSet::from(["seed", "allow-slow"]).into(),
            assumptions,
            warnings,
            cautions: RefCell::default(),
            of_all: None,
            label_reading: OnceCell::new(),
            doubt: Cell::default(),
        })
    }

    /// The same options, for a step whose assumptions are not worth telling.
    pub(crate) fn silent(&self) -> Self {
        let (read, assumptions, warnings, cautions) = Default::default();
        Self {
            options: self.options,
            seed: self.seed,
            read,
            assumptions,
            warnings,
            cautions,
            of_all: None,
            label_reading: OnceCell::new(),
            doubt: Cell::default(),
        }
    }

    /// For a batch, which keeps quiet about its own numbers of rows.
    pub(super) fn for_batch(self) -> Self {
        Self { of_all: Some(RefCell::default()), ..self }
    }

    pub(super) fn is_batch(&self) -> bool {
        self.of_all.is_some()
    }

    pub(crate) fn options(&self) -> &'o Options {
        self.options
    }

    /// Counts an option as used, though it was read elsewhere.
    pub(crate) fn accept(&self, name: &'static str) {
        self.read.borrow_mut().insert(name);
    }

    pub(crate) fn text(&self, name: &'static str) -> Option<&'o str> {
        self.accept(name);
        self.options.get(name)
    }

    /// Looks at an option without counting it as used.
    pub(crate) fn is_set(&self, name: &str) -> bool {
        self.options.has(name)
    }

    pub(crate) fn switch(&self, name: &'static str) -> bool {
        self.text(name).is_some()
    }

    pub(crate) fn count(&self, name: &'static str) -> Result<Option<usize>> {
        self.text(name).map(|text| parse(name, text, "a whole number, 0 or more")).transpose()
    }

    pub(crate) fn number(&self, name: &'static str) -> Result<Option<f64>> {
        self.text(name).map(|text| parse(name, text, "a number")).transpose()
    }

    pub(crate) fn assume(&self, text: impl Into<String>) {
        add_once(&self.assumptions, &text.into());
    }

    pub(super) fn read_labels(&self, how: impl Into<String>) {
        self.assume(self.label_reading.get_or_init(|| one_line(&how.into())));
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        add_once(&self.warnings, &text.into());
    }

    /// For a warning that the rows are too few for an estimate or a test.
    pub(super) fn caution(&self, text: impl Into<String>) {
        add_once(&self.cautions, &text.into());
    }

    /// For a warning about what no row does, or every row.
    pub(super) fn warn_of_all(&self, text: impl Into<String>) {
        add_once(self.of_all.as_ref().unwrap_or(&self.warnings), &text.into());
    }

    /// The assumptions and the warnings so far.
    pub(super) fn told(&self) -> [Vec<String>; 2] {
        [&self.assumptions, &self.warnings].map(|list| list.borrow().clone())
    }

    pub(crate) fn finish<T>(self, result: T) -> Answer<T> {
        for info in OPTIONS {
            let chooses_method = matches!(info.section, Section::Method | Section::Kernels | Section::Bins)
                || ["by", "features", "id", "locations"].contains(&info.name);
            if chooses_method && self.options.has(info.name) && !self.read.borrow().contains(info.name) {
                self.warn(format!("{} has no effect here", flag(info.name)));
            }
        }
        Answer::new(result, self.assumptions.into_inner(), self.warnings.into_inner())
            .cautioned(self.cautions.into_inner())
    }
}
