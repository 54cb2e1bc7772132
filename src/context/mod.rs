//! What one run knows and has to tell: its options, its assumptions and warnings, and its answer.

pub(crate) mod answer;
pub(crate) mod counting;
pub(crate) mod label_reading;

pub use answer::{Answer, Group, Value};

use std::cell::{Cell, OnceCell, RefCell};

use crate::base::flag::flag;
use crate::base::number::counted;
use crate::base::text::one_line;
use crate::options::Config;
use counting::Doubt;
use label_reading::LabelReading;

/// One run's options, and what it has to tell the user.
#[derive(Debug)]
pub(crate) struct Context<'o> {
    pub(crate) options: &'o Config,
    pub(crate) seed: u64,
    /// The options that had their effect when the input was read.
    pub(crate) spent: &'o [&'static str],
    assumptions: RefCell<Vec<String>>,
    warnings: RefCell<Vec<String>>,
    cautions: RefCell<Vec<String>>,
    /// For one batch of many: the warnings that hold only if every batch has them.
    pub(crate) of_all: Option<RefCell<Vec<String>>>,
    /// How labels became classes, which batches must agree on.
    pub(crate) label_reading: OnceCell<LabelReading>,
    /// For one batch of a file: what its predictions say, if its labels fit both ways.
    pub(crate) doubt: Cell<Option<Doubt>>,
}

fn add_once(list: &RefCell<Vec<String>>, text: &str) {
    let text = one_line(text);
    if !list.borrow().contains(&text) {
        list.borrow_mut().push(text);
    }
}

impl<'o> Context<'o> {
    pub(crate) fn new(options: &'o Config) -> Self {
        Self {
            options,
            seed: options.method.seed.unwrap_or(0),
            spent: &[],
            assumptions: RefCell::default(),
            warnings: RefCell::default(),
            cautions: RefCell::default(),
            of_all: None,
            label_reading: OnceCell::new(),
            doubt: Cell::default(),
        }
    }

    /// With what earlier steps have told.
    pub(crate) fn after(self, assumptions: &[String], warnings: &[String]) -> Self {
        let [assumptions, warnings] = [assumptions, warnings]
            .map(|list| RefCell::new(list.iter().map(|text| one_line(text)).collect()));
        Self { assumptions, warnings, ..self }
    }

    /// The same options, for a step whose assumptions are not worth telling.
    pub(crate) fn silent(&self) -> Self {
        Self::new(self.options)
    }

    /// For a batch, which keeps quiet about its own numbers of rows.
    pub(crate) fn for_batch(self) -> Self {
        Self { of_all: Some(RefCell::default()), ..self }
    }

    pub(crate) fn is_batch(&self) -> bool {
        self.of_all.is_some()
    }

    pub(crate) fn assume(&self, text: impl Into<String>) {
        add_once(&self.assumptions, &text.into());
    }

    pub(crate) fn read_labels(&self, how: LabelReading) {
        self.assume(self.label_reading.get_or_init(|| how).to_string());
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        add_once(&self.warnings, &text.into());
    }

    /// For a warning that the rows are too few for an estimate or a test.
    pub(crate) fn caution(&self, text: impl Into<String>) {
        add_once(&self.cautions, &text.into());
    }

    /// For a warning about what no row does, or every row.
    pub(crate) fn warn_of_all(&self, text: impl Into<String>) {
        add_once(self.of_all.as_ref().unwrap_or(&self.warnings), &text.into());
    }

    /// The assumptions and the warnings so far.
    pub(crate) fn told(&self) -> [Vec<String>; 2] {
        [&self.assumptions, &self.warnings].map(|list| list.borrow().clone())
    }

    /// A number of rows in words. One batch keeps quiet about its own.
    pub(crate) fn counted(&self, count: usize, noun: &str) -> String {
        if self.is_batch() { format!("some {noun}s") } else { counted(count, noun) }
    }

    /// Of the options that nothing has read.
    pub(crate) fn warn_of_idle(&self) {
        let idle = self.options.idle().filter(|name| !self.spent.contains(name));
        idle.for_each(|name| self.warn_of_all(format!("{} has no effect here", flag(name))));
    }

    pub(crate) fn finish<T>(self, result: T) -> Answer<T> {
        self.warn_of_idle();
        self.answer(result)
    }

    /// As `finish`, where other runs have read the options.
    pub(crate) fn answer<T>(self, result: T) -> Answer<T> {
        Answer::new(result, self.assumptions.into_inner(), self.warnings.into_inner())
            .cautioned(self.cautions.into_inner())
    }
}
