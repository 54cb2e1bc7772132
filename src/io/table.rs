//! Named columns, whatever file they came from. A column is read only when it is asked for.

use super::cells::is_missing;
use crate::analysis::{Array, Options, Targets};
use crate::base::check;
use crate::{Error, Result, limits};

pub(super) enum Values {
    /// Row after row, with the width of a row.
    Numbers(Vec<f64>, usize),
    Text(Vec<String>),
}

/// What a file format provides.
pub(super) trait Columns {
    /// Whether a column holds numbers, judged by its type or its first cells.
    fn is_numeric(&mut self, column: usize) -> bool;

    fn values(&mut self, column: usize) -> Result<Values>;

    /// Several columns side by side, with the width of a row. Text formats override this to go
    /// through their rows once.
    fn numbers(&mut self, columns: &[usize], names: &[String]) -> Result<(Vec<f64>, usize)> {
        let mut parts = Vec::new();
        for &column in columns {
            match self.values(column)? {
                Values::Numbers(values, width) => parts.push((values, width)),
                Values::Text(_) => {
                    return Err(Error::input(format!(
                        "{:?} holds text, but numbers are needed",
                        names[column]
                    )));
                }
            }
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let (rows, width) = (parts[0].0.len() / parts[0].1, parts.iter().map(|part| part.1).sum::<usize>());
        for (&column, part) in columns.iter().zip(&parts) {
            check::size(&format!("the number of rows of {:?}", names[column]), part.0.len() / part.1, rows)?;
        }
        let mut all =
            Vec::with_capacity(check::at_most("the number of values", rows * width, limits::VALUES)?);
        (0..rows).for_each(|row| {
            parts.iter().for_each(|(values, width)| all.extend_from_slice(&values[row * width..][..*width]))
        });
        Ok((all, width))
    }
}

pub(super) struct Table<'s> {
    pub(super) names: Vec<String>,
    /// False where the names are only positions, which say nothing about classes.
    pub(super) has_names: bool,
    pub(super) columns: Box<dyn Columns + 's>,
    pub(super) lines: Vec<usize>,
    pub(super) assumptions: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl<'s> Table<'s> {
    pub(super) fn new(names: Vec<String>, columns: impl Columns + 's) -> Self {
        let (lines, assumptions, warnings) = Default::default();
        Self { names, has_names: true, columns: Box::new(columns), lines, assumptions, warnings }
    }

    /// What pandas, R and Parquet call a column of row numbers.
    pub(super) fn is_index(&self, column: usize) -> bool {
        let name = &self.names[column];
        self.has_names
            && (name.is_empty()
                || name == "...1"
                || name.starts_with("Unnamed: ")
                || name.starts_with("__index_level_"))
    }

    /// The row labels that pandas or R saved, if any.
    pub(super) fn index(&mut self) -> Option<Vec<String>> {
        let column = (0..self.names.len()).find(|&column| self.is_index(column))?;
        self.labels(column, &[]).ok()
    }

    pub(super) fn array(&mut self, columns: &[usize]) -> Result<Array<'static>> {
        let (values, width) = self.columns.numbers(columns, &self.names).map_err(|error| {
            let line = error.row().and_then(|row| self.lines.get(row).copied());
            error.at_line(line)
        })?;
        let array = Array::new(values, width)?;
        if self.has_names && width == columns.len() {
            array.named(columns.iter().map(|&column| &self.names[column]))
        } else {
            Ok(array)
        }
    }

    /// One column as text, with missing values empty.
    pub(super) fn labels(&mut self, column: usize, keep: &[String]) -> Result<Vec<String>> {
        match self.columns.values(column)? {
            Values::Text(mut labels) => {
                // A class may well be called None or NA.
                let is_class = |label: &str| {
                    let is_whole_word = |prefix: &str| !prefix.ends_with(char::is_alphanumeric);
                    keep.iter().any(|name| {
                        name.to_lowercase().strip_suffix(&label.to_lowercase()).is_some_and(is_whole_word)
                    })
                };
                labels
                    .iter_mut()
                    .filter(|label| is_missing(label) && !is_class(label))
                    .for_each(String::clear);
                Ok(labels)
            }
            Values::Numbers(values, width) => {
                check::size(&format!("the number of columns of {:?}", self.names[column]), width, 1)?;
                Ok(values
                    .iter()
                    .map(|value| if value.is_nan() { String::new() } else { value.to_string() })
                    .collect())
            }
        }
    }

    /// Numbers, except for a single column of class labels that are not.
    pub(super) fn outcomes(&mut self, columns: &[usize], options: &Options) -> Result<Targets<'static>> {
        if let (&[column], "categorical" | "bernoulli") = (columns, options.family())
            && (!self.lines.is_empty() || !self.columns.is_numeric(column))
        {
            let others = self
                .names
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != column)
                .map(|(_, name)| name.clone());
            let keep: Vec<String> = others
                .filter(|_| options.family() == "categorical")
                .chain(options.get("positive").map(Into::into))
                .collect();
            return Ok(Targets::Labels(
                self.labels(column, &keep)?,
                format!("column {:?}", self.names[column]),
            ));
        }
        self.array(columns).map(Targets::Numbers)
    }
}
