//! What separates the cells of a text file, if anything does.

use super::header::{self, Line, SAMPLE};
use super::records::NONE;
use crate::base::flag::flag;
use crate::io::cells::{is_missing, is_number};
use crate::io::fault::quoted;
use crate::io::format::{Role, commonest};
use crate::options::{Config, DecimalMark, Separator};
use crate::{Error, Result};

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// The cells of a row that are looked at.
const CELLS: usize = 50;
/// Spaces separate cells only if about half of these are numbers. Otherwise they separate words.
const NUMERIC_SHARE: f64 = 0.45;

/// The first lines without the comments, but with a header that looks like one.
fn sample(text: &str, separator: u8, options: &Config) -> Vec<Line> {
    let (mut lines, _) = header::sample(text, separator);
    let has_bare_data = header::rows(&lines).next().is_some_and(|line| line.filled().any(is_number));
    let last_remark = lines.iter().take_while(|line| line.is_remark).last();
    let header =
        last_remark.filter(|_| has_bare_data && !options.files.no_header).map(|line| line.bytes.start);
    lines.retain(|line| !line.is_remark || Some(line.bytes.start) == header);
    lines
}

/// How well a separator makes a table of the first lines. The fields count in their order.
#[derive(Clone, Copy, PartialEq, PartialOrd, Default)]
struct Merit {
    /// The columns that the options name, and that one line has.
    named: usize,
    /// The most lines in a row that it splits. One that is only in a column's cells does not split the header.
    run: usize,
    /// The lines that have the commonest number of cells.
    regular: usize,
    /// High if their cells are numbers, which tells `0,5;0,5` from `0.5,0.5`.
    numeric: f64,
}

fn merit(lines: &[Line], separator: u8, options: &Config) -> Merit {
    let width = commonest(lines.iter().map(|line| line.cells.len()));
    let regular = lines.iter().filter(|line| line.cells.len() == width);
    let cells = || regular.clone().flat_map(|line| line.filled().take(CELLS));
    let share = |is: fn(&&str) -> bool| cells().filter(is).count() as f64 / cells().count().max(1) as f64;
    let numeric = share(|cell| is_number(cell.trim_matches('"')));
    let leftovers = share(|cell| cell.contains([';', '\t', '|']));
    let is_split = |line: &Line| line.cells.len() > 1;
    let named = lines.iter().filter(|line| is_split(line)).map(|line| line.named(options)).max().unwrap_or(0);
    if width < 2 || separator == b' ' && numeric <= NUMERIC_SHARE && named == 0 {
        return Merit::default();
    }
    let run = lines.split(|line| !is_split(line)).map(<[Line]>::len).max().unwrap_or(0);
    Merit { named, run, regular: regular.clone().count(), numeric: (0.1 + numeric) * (1.0 - 0.9 * leftovers) }
}

fn one_or_several(line: &str) -> Error {
    let [comma, point] = ["comma", "point"].map(|mark| flag("decimal").set(mark));
    Error::input(format!("{line:?} could be one number or several"))
        .with_hint(format!("give {comma} for one with a decimal comma, or {point} for several"))
}

/// Whether what looks like a separator is part of the values: `12,5` or `class 0`.
fn is_one_column(text: &str, split: &[Line], separator: u8, role: Role, options: &Config) -> Result<bool> {
    let whole = sample(text, NONE, options);
    let (Some(head), Some(first)) = (split.first(), whole.first()) else { return Ok(false) };
    let has_header = !options.files.no_header;
    let lines: Vec<&str> = whole.iter().skip(has_header.into()).map(|line| line.cells[0].as_str()).collect();
    let is_numeric = |cell: &str| is_number(cell) || is_missing(cell);
    // Quotes around each of several cells are lost when a line is read whole.
    let is_quoted = text.lines().take(SAMPLE).any(|line| line.matches('"').count() > 2);
    // R's write.table gives row numbers no header cell, and row 1 with 500 reads as 1 500.
    let is_numbered =
        || (1..).zip(&split[1..]).all(|(k, row)| row.cells.len() == 2 && row.cells[0].parse() == Ok(k));
    let has_decimal_comma = options.files.decimal == Some(DecimalMark::Comma);
    if has_header && head.cells.len() == 1 && split.len() > 3 && is_numbered() && !has_decimal_comma {
        let is_open =
            separator == b',' && options.files.decimal.is_none() && lines.iter().all(|line| is_number(line));
        let error = Error::input("the rows are numbered, but the header has no cell for their numbers")
            .with_hint("save the file without them, as with row.names = FALSE");
        return Err(lines.first().filter(|_| is_open).map_or(error, |line| one_or_several(line)));
    }
    let target = options.files.target.as_deref();
    if has_header && target == Some(&first.cells[0]) && !target.is_some_and(|list| list.contains(',')) {
        return Ok(!is_quoted);
    }
    let names_a_column = if has_header {
        head.cells.len() > 1
            && head.filled().any(|cell| target.is_some_and(|list| list.split(',').any(|name| name == cell)))
    } else {
        options.columns().any(|name| name == "2")
    };
    if names_a_column || is_quoted || lines.is_empty() {
        return Ok(false);
    }
    if !lines.iter().all(|line| is_numeric(line)) {
        // Labels have spaces far more often than a file of outcomes has columns of words.
        let has_words = split.iter().skip(has_header.into()).any(|row| !row.filled().all(is_numeric));
        let has_title = has_header
            && head.cells.len() == 1
            && split.get(1).is_some_and(|row| !row.filled().any(is_number));
        return Ok(role == Role::Outcomes
            && separator == b' '
            && has_words
            && !(has_title && target.is_some()));
    }
    let is_ragged = split.iter().any(|row| row.cells.len() != head.cells.len());
    // Below a header of several cells, one short row is a fault and no sign of a single column.
    let is_table = has_header && separator == b',' && lines.iter().any(|line| line.contains(','));
    if is_ragged && !is_table || head.cells.len() == 1 || separator == b',' && has_decimal_comma {
        return Ok(true);
    }
    let is_one_hot = split.iter().flat_map(Line::filled).all(|cell| cell == "0" || cell == "1");
    if has_header || is_one_hot || options.files.decimal.is_some() {
        return Ok(false);
    }
    Err(one_or_several(lines[0]))
}

/// Without a header, two separators can both make a table. Then a cell that holds the other one must be a number.
fn check_unrivalled(lines: &[Line], merits: &[Merit], best: usize) -> Result<()> {
    let is_rival =
        |k: &usize| *k != best && SEPARATORS[*k] != b' ' && merits[*k].regular >= merits[best].regular;
    for rival in (0..SEPARATORS.len()).filter(is_rival).map(|k| char::from(SEPARATORS[k])) {
        let mut cells = lines.iter().flat_map(|line| &line.written);
        let is_doubtful =
            |cell: &&String| cell.contains(rival) && !cell.contains('"') && !is_number(cell.trim());
        if let Some(cell) = cells.find(is_doubtful) {
            let best = char::from(SEPARATORS[best]);
            let message = format!("{best:?} or {rival:?} could separate the cells, as in {}", quoted(cell));
            return Err(Error::input(message).with_hint(format!("say which with {}", flag("separator"))));
        }
    }
    Ok(())
}

pub(super) fn find(text: &str, role: Role, options: &Config) -> Result<u8> {
    if let Some(Separator(sign)) = options.files.separator {
        return Ok(sign);
    }
    let samples = SEPARATORS.map(|separator| sample(text, separator, options));
    let merits: Vec<Merit> =
        samples.iter().zip(SEPARATORS).map(|(lines, separator)| merit(lines, separator, options)).collect();
    let best = (0..merits.len()).fold(0, |best, k| if merits[k] > merits[best] { k } else { best });
    if is_one_column(text, &samples[best], SEPARATORS[best], role, options)? {
        return Ok(NONE);
    }
    if options.files.no_header && merits[best].regular > 0 {
        check_unrivalled(&samples[best], &merits, best)?;
    }
    Ok(SEPARATORS[best])
}
