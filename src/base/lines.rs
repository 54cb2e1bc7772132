//! Where the rows of an input stand in their files, so that an error can say where to look.

use std::ops::Range;
use std::sync::Arc;

use super::error::Error;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Lines {
    /// For each row, the line from 1, or 0 if its file is no text. Empty if none is.
    pub(crate) numbers: Vec<usize>,
    /// Each file of a folder, with its first row.
    pub(crate) files: Vec<(usize, Arc<str>)>,
}

impl Lines {
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let begun = |row: usize| self.files.partition_point(|(first, _)| *first <= row);
        let files = &self.files[begun(rows.start).saturating_sub(1)..begun(rows.end)];
        Self {
            files: files
                .iter()
                .map(|(first, name)| (first.saturating_sub(rows.start), Arc::clone(name)))
                .collect(),
            numbers: self.numbers.get(rows).unwrap_or_default().to_vec(),
        }
    }

    /// Adds the lines of `more` rows to those of `rows`.
    #[cfg(feature = "io")]
    pub(crate) fn append(&mut self, rows: usize, other: Self, more: usize) {
        if !self.numbers.is_empty() || !other.numbers.is_empty() {
            self.numbers.resize(rows, 0);
            self.numbers.extend(other.numbers);
            self.numbers.resize(rows + more, 0);
        }
        self.files.extend(other.files.into_iter().map(|(first, name)| (rows + first, name)));
        self.files.dedup_by(|later, earlier| later.1 == earlier.1);
    }

    /// Gives an error the line and the file of its row.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let Some(row) = error.row() else { return error };
        let file = self.files.iter().rfind(|(first, _)| *first <= row).map(|(_, name)| &**name);
        error.at_line(self.numbers.get(row).copied().filter(|&line| line > 0)).in_file(file)
    }
}
