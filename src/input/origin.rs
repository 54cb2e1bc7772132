//! Where the rows of a data set came from.

use std::collections::HashMap;

use super::coded::Coded;
use super::{Input, Long};
use crate::Error;
use crate::base::lines::Lines;
use std::sync::Arc;

#[derive(Debug, Clone, Default)]
pub(crate) struct Origin<'a> {
    /// The input's rows that were kept, if some were dropped. An array with structure has a row
    /// for each element.
    kept: Option<Vec<usize>>,
    /// How many there were.
    pub(crate) given: usize,
    /// The axes that were made rows of.
    elements: Vec<usize>,
    /// Whether they are the labels of a multi-label model, or like columns. Positions in a sequence of classes are not.
    has_labels: bool,
    /// In the long layout: the rows of each forecast, by its first.
    pub(crate) forecasts: HashMap<usize, Vec<usize>>,
    lines: Option<&'a Lines>,
    pub(crate) ids: Option<&'a [String]>,
    /// If the reader gathered the forecasts, so that their numbers are no rows of a file.
    keys: Option<&'a Coded>,
}

impl Input<'_> {
    /// Whether elements with these axes are single numbers, each in a column of its own.
    pub(crate) fn has_labels(&self, elements: &[usize]) -> bool {
        matches!(elements, &[count] if count > 1 && self.parameters.iter().all(|(_, array)| array.width() <= count))
    }
}

impl<'a> Origin<'a> {
    pub(crate) fn new(
        input: &'a Input<'_>,
        elements: &[usize],
        given: usize,
        kept: Option<Vec<usize>>,
    ) -> Self {
        let (lines, ids) = (Some(&input.lines), input.ids.as_deref());
        let has_labels = input.has_labels(elements);
        let keys = input.keys.as_ref().filter(|_| matches!(input.long, Some(Long::Gathered(_))));
        Self {
            kept,
            given,
            has_labels,
            elements: elements.to_vec(),
            forecasts: HashMap::new(),
            lines,
            ids,
            keys,
        }
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> usize {
        self.kept.as_ref().and_then(|kept| kept.get(row)).copied().unwrap_or(row)
    }

    /// As `row`, but in the long layout one for each level.
    pub(crate) fn all_rows(&self, row: usize) -> impl Iterator<Item = usize> {
        let first = self.row(row);
        let levels = self.forecasts.get(&first);
        levels.into_iter().flatten().copied().chain(levels.is_none().then_some(first))
    }

    /// The position on the first axis.
    pub(crate) fn entry(&self, row: usize) -> usize {
        self.row(row) / self.per_entry()
    }

    pub(crate) fn per_entry(&self) -> usize {
        self.elements.iter().product()
    }

    /// The label of each of `n` rows, if there are labels.
    pub(crate) fn labels(&self, n: usize) -> Option<Arc<[usize]>> {
        self.has_labels.then(|| (0..n).map(|row| self.row(row) % self.per_entry()).collect())
    }

    /// Such as "element (2, 5)", counted from 1.
    fn element(&self, row: usize) -> Option<String> {
        let (mut rest, mut positions) = (self.row(row), Vec::new());
        for axis in self.elements.iter().rev() {
            positions.insert(0, (rest % axis + 1).to_string());
            rest /= axis;
        }
        match &positions[..] {
            [] => None,
            [one] => Some(format!("element {one}")),
            several => Some(format!("element ({})", several.join(", "))),
        }
    }

    pub(crate) fn id(&self, row: usize) -> Option<String> {
        let id = self.ids?.get(self.entry(row)).filter(|id| !id.is_empty())?;
        Some(self.element(row).map_or_else(|| id.clone(), |element| format!("{id}, {element}")))
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        let Some(row) = error.row() else { return error };
        let error = error.at_row(self.entry(row)).at_element(self.element(row));
        let error = self.lines.iter().fold(error, |error, lines| lines.locate(error));
        match self.keys {
            Some(keys) => error.of_task(keys.name(self.entry(row))),
            None => error,
        }
    }
}
