//! Delimited text.

use csv::StringRecord;

use super::cells::{self, Mark, Problem, is_missing, is_number};
use super::table::{Columns, Table, Values};
use super::unreadable;
use crate::analysis::Options;
use crate::base::{check, parallel};
use crate::{Error, Result, limits};

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// Rows from which the separator, the header and the columns' types are judged.
const SAMPLE: usize = 60;

fn cell(record: &StringRecord, column: usize) -> &str {
    record.get(column).unwrap_or("").trim()
}

fn filled(record: &StringRecord) -> impl DoubleEndedIterator<Item = &str> + Clone {
    record.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

/// The number of cells, up to the last that is not empty.
fn extent(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !cell(record, column).is_empty()).map_or(0, |last| last + 1)
}

/// Each record with its line. Those with nothing but separators are still among them.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Result<(usize, StringRecord)>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (bytes, newline) = (text.as_bytes(), if text.contains('\n') { b'\n' } else { b'\r' });
    let (mut counted, mut line) = (0, 1);
    reader.into_records().map(move |record| {
        let record = record.map_err(unreadable)?;
        // The reader's own position lies before any empty lines that it skipped.
        let start = record.position().map_or(counted, |position| position.byte() as usize);
        let start = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += bytes[counted..start].iter().filter(|&&byte| byte == newline).count();
        counted = start;
        // Spaces align columns, so a run of them is one separator.
        Ok((line, if separator == b' ' { filled(&record).collect() } else { record }))
    })
}

/// The commonest value; the largest of equals.
fn commonest(values: &[usize]) -> usize {
    values
        .iter()
        .copied()
        .max_by_key(|&value| (values.iter().filter(|&&other| other == value).count(), value))
        .unwrap_or(0)
}

/// The separator that gives rows of one length whose cells are numbers. Asking for numbers is what
/// tells `0,5;0,5` from `0.5,0.5`.
fn separator(text: &str) -> u8 {
    let merit = |separator: u8| {
        let sample: Vec<StringRecord> = records(text, separator)
            .map_while(Result::ok)
            .map(|row| row.1)
            .filter(|record| extent(record) > 0)
            .take(SAMPLE)
            .collect();
        let width = commonest(&sample.iter().map(StringRecord::len).collect::<Vec<_>>());
        let regular: Vec<&StringRecord> = sample.iter().filter(|record| record.len() == width).collect();
        let cells = || regular.iter().flat_map(|record| filled(record).take(50));
        let numeric = cells().filter(|cell| is_number(cell.trim_matches('"'))).count() as f64
            / cells().count().max(1) as f64;
        let leftovers = cells().filter(|cell| cell.contains([';', '\t', '|'])).count() as f64
            / cells().count().max(1) as f64;
        let is_plausible = width > 1 && (separator != b' ' || numeric > 0.45);
        if is_plausible {
            regular.len() as f64 / sample.len() as f64 * (0.1 + numeric) * (1.0 - 0.9 * leftovers)
        } else {
            0.0
        }
    };
    SEPARATORS[crate::numeric::summary::arg_max(SEPARATORS.map(merit))]
}

/// The position of the header, or of the first row of data if there is none.
fn first_row(rows: &[StringRecord], width: usize, has_header: bool) -> usize {
    let is_full = |record: &StringRecord| {
        let count = filled(record).count();
        let is_comment = cell(record, 0).starts_with('#') && !has_header;
        // Rows of data always stay: a missing value in the first must not make it a title.
        let is_data = !has_header && filled(record).all(is_number);
        !is_comment
            && (is_data
                || count >= width.min(2).max(width / 2)
                || (cell(record, 0).is_empty() && extent(record) == width))
    };
    let mut first = rows.iter().take(SAMPLE).position(is_full).unwrap_or(0);
    // A title can have as many cells as the header; it then has a row of words right below it.
    let is_words = |record: &StringRecord| {
        is_full(record) && filled(record).all(|cell| !is_number(cell) && !is_missing(cell))
    };
    let has_numbers = rows.iter().skip(first).take(SAMPLE).any(|record| filled(record).any(is_number));
    let words = rows
        .iter()
        .enumerate()
        .skip(first + 1)
        .take_while(|(_, record)| !is_full(record) || is_words(record));
    if has_header && has_numbers && width > 1 {
        first = words.filter(|(_, record)| is_words(record)).last().map_or(first, |(position, _)| position);
    }
    first
}

fn distinct<'c>(mut cells: impl Iterator<Item = &'c str>) -> bool {
    let mut seen = std::collections::HashSet::new();
    cells.all(|cell| seen.insert(cell))
}

fn header(record: &StringRecord, rows: &[StringRecord], width: usize) -> Result<Vec<String>> {
    let mut names: Vec<String> = (0..extent(record))
        .map(|column| cell(record, column).trim_matches(['"', '\u{feff}']).to_owned())
        .collect();
    // numpy.savetxt starts the header with "# ".
    match names[0].strip_prefix("# ") {
        Some(rest) => names[0] = rest.trim().into(),
        None if names[0] == "#" && names.len() > width => drop(names.remove(0)),
        None => {}
    }
    // pandas calls columns 0, 1, 2; any other row of numbers is data.
    let named = || names.iter().map(String::as_str).filter(|name| !name.is_empty());
    if named().all(is_number) && !(named().all(|name| name.parse::<u32>().is_ok()) && distinct(named())) {
        return Err(Error::input("the first row holds numbers, not column names")
            .with_hint("if the file has no header, give --no-header"));
    }
    // R's write.table leaves the row names without a header cell.
    if names.len() + 1 == width && record.len() < width && distinct(rows.iter().map(|record| cell(record, 0)))
    {
        names.insert(0, String::new());
    }
    Ok(names)
}

struct Text {
    rows: Vec<StringRecord>,
    mark: Mark,
}

impl Columns for Text {
    /// By majority, so that a column with one bad cell is reported and not passed over.
    fn is_numeric(&mut self, column: usize) -> bool {
        let sample: Vec<&str> = self
            .rows
            .iter()
            .map(|record| cell(record, column))
            .filter(|cell| !is_missing(cell))
            .take(SAMPLE)
            .collect();
        !sample.is_empty()
            && 2 * sample.iter().filter(|cell| is_number(cell.trim_matches('"'))).count() >= sample.len()
    }

    fn values(&mut self, column: usize) -> Result<Values> {
        Ok(Values::Text(
            self.rows.iter().map(|record| cell(record, column).trim_matches('"').to_owned()).collect(),
        ))
    }

    fn numbers(&mut self, columns: &[usize], names: &[String]) -> Result<(Vec<f64>, usize)> {
        check::at_most(
            "the number of values",
            self.rows.len().saturating_mul(columns.len()),
            limits::VALUES,
        )?;
        let read = |row: usize, column: usize| {
            let (text, name) = (cell(&self.rows[row], column).trim_matches('"'), &names[column]);
            cells::number(text, self.mark).map_err(|problem| {
                let shown: String = text.chars().take(40).collect();
                match problem {
                    Problem::NotANumber => {
                        Error::input(format!("{shown:?} in column {name:?} is not a number"))
                    }
                    Problem::Ambiguous => Error::input(format!(
                        "{shown:?} in column {name:?} could have a decimal mark or a thousands separator"
                    ))
                    .with_hint("say which is the decimal mark with --decimal comma or --decimal point"),
                }
                .at_row(row)
            })
        };
        let parts = parallel::chunks(self.rows.len(), 1024, 30.0 * columns.len() as f64, &|rows| {
            rows.flat_map(|row| columns.iter().map(move |&column| read(row, column))).collect()
        })?;
        Ok((parallel::join(parts), columns.len()))
    }
}

pub(super) fn table(bytes: &[u8], options: &Options) -> Result<Table<'static>> {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Error::input(
            "the file is not text in UTF-8 or UTF-16 with a byte-order mark, nor .npy, .npz or Parquet",
        ));
    }
    let (mut lines, mut rows, mut blank) = (Vec::new(), Vec::new(), 0);
    for record in records(&text, separator(&text)) {
        let (line, record) = record?;
        check::at_most("the number of columns", record.len(), limits::COLUMNS)?;
        check::at_most("the number of rows", rows.len(), limits::ROWS)?;
        if extent(&record) == 0 {
            blank += 1;
        } else {
            lines.push(line);
            // A fresh copy sheds the spare capacity of the reader's buffer.
            rows.push(record.iter().collect::<StringRecord>());
        }
    }
    if rows.is_empty() {
        return Err(Error::input("the file is empty"));
    }
    let has_header = !options.has("no-header");
    let width = commonest(&rows.iter().take(SAMPLE).map(extent).collect::<Vec<_>>());
    let first = first_row(&rows, width, has_header);
    let start = first + usize::from(has_header);
    let names = if has_header {
        header(&rows[first], &rows[start..], width).map_err(|error| error.at_line(Some(lines[first])))?
    } else {
        (1..=width.max(extent(&rows[first]))).map(|column| column.to_string()).collect()
    };
    let (rows, mut assumptions) = (rows.split_off(start), Vec::new());
    assumptions.extend(
        (first > 0).then(|| format!("the lines above line {} were skipped as a title", lines[first])),
    );
    assumptions.extend((blank > 0).then(|| format!("rows with only empty cells were skipped: {blank}")));
    let lines = lines.split_off(start);
    if rows.is_empty() {
        return Err(Error::input("the file has a header but no rows"));
    }
    // A short row would move its cells into other columns, unless it is plain which ones it lacks.
    let usual =
        commonest(&rows.iter().take(SAMPLE).map(StringRecord::len).collect::<Vec<_>>()).min(names.len());
    if let Some(row) = rows.iter().position(|record| extent(record) > names.len() || record.len() < usual) {
        let error = Error::input(format!(
            "the row has {} cells, but the table has {} columns",
            extent(&rows[row]),
            names.len()
        ));
        return Err(error.at_row(row).at_line(Some(lines[row])));
    }
    let mark = match options.get("decimal") {
        Some("comma") => Mark::Comma,
        Some(_) => Mark::Point,
        None => cells::mark(rows.iter().flat_map(filled)),
    };
    assumptions.extend((mark == Mark::Comma).then(|| "numbers have decimal commas".into()));
    let warnings =
        is_lossy.then(|| "the file is not UTF-8, so some letters were replaced".into()).into_iter().collect();
    Ok(Table {
        has_names: has_header,
        lines,
        assumptions,
        warnings,
        ..Table::new(names, Text { rows, mark })
    })
}
