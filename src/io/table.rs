//! Named columns, whatever file they came from. A column is read only when it is asked for.

use super::cells::{Mark, is_missing};
use crate::analysis::labels::canonical;
use crate::analysis::{Array, Options, Targets};
use crate::base::check;
use crate::{Error, Result, limits};

/// From here on, doubles skip whole numbers.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// What a column holds, judged by its type or its first cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Numbers,
    /// Also dates, times and identifiers.
    Text,
    /// Booleans, nothing at all, or a mixture.
    Other,
}

pub(super) struct Numbers {
    /// Row after row.
    pub(super) values: Vec<f64>,
    /// Those of one row; at least one.
    pub(super) axes: Vec<usize>,
}

impl Numbers {
    pub(super) fn width(&self) -> usize {
        self.axes.iter().product()
    }

    /// The columns that `read` gives, joined along the first axis of a row.
    pub(super) fn side_by_side(
        request: &Request<'_>,
        mut read: impl FnMut(usize) -> Result<Self>,
    ) -> Result<Self> {
        let mut first = read(request.columns[0])?;
        let (rows, mut parts, mut count) =
            (first.values.len() / first.width(), Vec::new(), first.values.len());
        for &column in &request.columns[1..] {
            let (part, name) = (read(column)?, &request.names[column]);
            check::size(&format!("the number of rows of {name:?}"), part.values.len() / part.width(), rows)?;
            let inner = |numbers: &Self| {
                numbers.axes[1..].iter().copied().filter(|&axis| axis != 1).collect::<Vec<_>>()
            };
            if inner(&part) != inner(&first) {
                let other = &request.names[request.columns[0]];
                return Err(Error::input(format!("{other:?} and {name:?} have different shapes")));
            }
            count = check::at_most("the number of values", count + part.values.len(), limits::VALUES)?;
            parts.push(part);
        }
        if !parts.is_empty() {
            let mut values = Vec::with_capacity(count);
            for row in 0..rows {
                for part in std::iter::once(&first).chain(&parts) {
                    values.extend_from_slice(&part.values[row * part.width()..][..part.width()]);
                }
            }
            first.values = values;
            first.axes[0] += parts.iter().map(|part| part.axes[0]).sum::<usize>();
        }
        Ok(first)
    }
}

/// Which numbers are wanted.
pub(super) struct Request<'r> {
    pub(super) columns: &'r [usize],
    /// Of all the table's columns.
    pub(super) names: &'r [String],
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub(super) options: &'r Options,
    left_out: &'r [bool],
}

impl Request<'_> {
    /// Such a row may hold anything.
    pub(super) fn skips(&self, row: usize) -> bool {
        self.left_out.get(row) == Some(&true)
    }
}

/// What a file format provides.
pub(super) trait Columns {
    fn rows(&mut self) -> usize;

    fn kind(&mut self, column: usize) -> Kind;

    /// Whether a row holds several values, as of an image.
    fn has_lists(&mut self, _column: usize) -> bool {
        false
    }

    /// One cell for each row. Different values give different texts, and a null an empty one.
    fn texts(&mut self, column: usize) -> Result<Vec<String>>;

    fn numbers(&mut self, request: &Request<'_>) -> Result<Numbers>;

    /// A column of lists in single precision as it is, with the axes of a row.
    fn singles(&mut self, _column: usize) -> Option<Result<(Vec<f32>, Vec<usize>)>> {
        None
    }

    /// Drops blank rows, which only text has.
    fn retain(&mut self, _keep: &[bool]) {}
}

/// Whether a row of text is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blank {
    No,
    /// Nothing is on the line.
    Line,
    /// It has only empty cells, as `,,` or `""`.
    Cells,
}

pub(super) struct Table<'s> {
    pub(super) names: Vec<String>,
    /// False where the names are only positions, which say nothing about classes.
    pub(super) has_names: bool,
    pub(super) columns: Box<dyn Columns + 's>,
    /// The columns that hold the rows' labels.
    pub(super) index: Vec<usize>,
    /// The start and step of row labels that are in no column.
    pub(super) range: Option<(i64, i64)>,
    /// The columns that come from folders' names.
    pub(super) partitions: Vec<usize>,
    pub(super) mark: Mark,
    /// For each row of a text file.
    pub(super) lines: Vec<usize>,
    pub(super) blanks: Vec<Blank>,
    /// For each row; empty if none is left out.
    pub(super) left_out: Vec<bool>,
    /// Whether it holds only some rows of a file. Its notes must then not count rows.
    pub(super) is_batch: bool,
    pub(super) assumptions: Vec<String>,
    pub(super) warnings: Vec<String>,
}

/// What pandas, R, Dask and Parquet call a column of row labels.
fn is_index(name: &str) -> bool {
    ["", "...1", "__null_dask_index__"].contains(&name)
        || name.starts_with("Unnamed: ")
        || name.starts_with("__index_level_")
}

/// Tells the cells that the option `missing` names.
pub(super) fn is_code(options: &Options) -> impl Fn(&str) -> bool + use<> {
    let codes: Vec<String> = options.each("missing").map(canonical).collect();
    move |cell| !codes.is_empty() && codes.contains(&canonical(cell))
}

impl<'s> Table<'s> {
    pub(super) fn new(names: Vec<String>, columns: impl Columns + 's) -> Self {
        let (range, partitions, lines, blanks, left_out, assumptions, warnings) = Default::default();
        Self {
            index: (0..names.len()).filter(|&column| is_index(&names[column])).collect(),
            names,
            has_names: true,
            columns: Box::new(columns),
            range,
            partitions,
            mark: Mark::Point,
            lines,
            blanks,
            left_out,
            is_batch: false,
            assumptions,
            warnings,
        }
    }

    pub(super) fn is_text(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Whether a column is taken only when it is named.
    pub(super) fn is_aside(&self, column: usize) -> bool {
        self.index.binary_search(&column).is_ok() || self.partitions.contains(&column)
    }

    pub(super) fn locate(&self, error: Error) -> Error {
        let line = error.row().and_then(|row| self.lines.get(row).copied());
        error.at_line(line)
    }

    fn numbers(&mut self, columns: &[usize], options: &Options) -> Result<Numbers> {
        let request = Request { columns, names: &self.names, options, left_out: &self.left_out };
        let mut numbers = self.columns.numbers(&request).map_err(|error| self.locate(error))?;
        for code in options.each("missing").filter_map(|code| code.trim().parse::<f64>().ok()) {
            // A code such as -999.9 is another number in single precision.
            let codes = [code, if self.is_text() { code } else { f64::from(code as f32) }];
            numbers
                .values
                .iter_mut()
                .filter(|value| codes.contains(value))
                .for_each(|value| *value = f64::NAN);
        }
        Ok(numbers)
    }

    fn named(&self, Numbers { values, axes }: Numbers, columns: &[usize]) -> Result<Array<'static>> {
        let array = Array::shaped(values, &axes)?;
        if self.has_names && array.width() == columns.len() {
            array.named(columns.iter().map(|&column| &self.names[column]))
        } else {
            Ok(array)
        }
    }

    pub(super) fn array(&mut self, columns: &[usize], options: &Options) -> Result<Array<'static>> {
        // Probabilities that are all held are used in place, so they are better widened at once.
        if let (&[column], true) =
            (columns, (self.is_batch || options.has("logits")) && !options.has("missing"))
            && let Some((values, axes)) = self.columns.singles(column).transpose()?
        {
            return Array::single(values, &axes);
        }
        let numbers = self.numbers(columns, options)?;
        self.named(numbers, columns)
    }

    /// One column as text, with missing values empty. A word that ends one of `keep` is not missing.
    pub(super) fn labels(
        &mut self,
        column: usize,
        keep: &[String],
        options: &Options,
    ) -> Result<Vec<String>> {
        // A class may well be called None or NA.
        let is_class = |label: &str| {
            let is_whole_word = |prefix: &str| !prefix.ends_with(char::is_alphanumeric);
            keep.iter().any(|name| {
                name.to_lowercase().strip_suffix(&label.to_lowercase()).is_some_and(is_whole_word)
            })
        };
        let (mut labels, is_code) = (self.columns.texts(column)?, is_code(options));
        labels
            .iter_mut()
            .filter(|label| !label.is_empty() && (is_code(label) || is_missing(label) && !is_class(label)))
            .for_each(String::clear);
        Ok(labels)
    }

    /// Numbers, except for a single column of class labels that are not.
    pub(super) fn outcomes(&mut self, columns: &[usize], options: &Options) -> Result<Targets<'static>> {
        let (&[column], "categorical" | "bernoulli", false) =
            (columns, options.family(), options.has("event"))
        else {
            return self.array(columns, options).map(Targets::Numbers);
        };
        if !self.is_text() && self.columns.kind(column) != Kind::Text && !self.partitions.contains(&column) {
            let numbers = self.numbers(columns, options)?;
            if numbers.width() > 1 || !numbers.values.iter().any(|value| value.abs() >= EXACT) {
                return self.named(numbers, columns).map(Targets::Numbers);
            }
        }
        let others =
            self.names.iter().enumerate().filter(|&(other, _)| other != column).map(|(_, name)| name.clone());
        let keep: Vec<String> = others
            .filter(|_| options.family() == "categorical")
            .chain(options.get("positive").map(Into::into))
            .collect();
        Ok(Targets::Labels(self.labels(column, &keep, options)?, format!("column {:?}", self.names[column])))
    }
}
