//! JSON Lines, or a JSON array of objects. Each cell stays the text of its value.

use std::collections::HashMap;
use std::ops::Range;

use jiter::{Jiter, JiterError};

use super::text::{Runs, Strings, Text, count};
use super::{Job, Jobs, Layout, Piece, Request, Source, Spelling};
use crate::base::check;
use crate::base::monitor::checkpoint;
use crate::{Error, Result, limits};

/// The bytes of a run, while the keys are gathered.
const RUN: usize = 1 << 20;

pub(in crate::io) struct Json {
    text: Text,
    keys: Keys,
    pub(super) rows: usize,
}

#[derive(Clone, Default)]
struct Keys {
    names: Vec<String>,
    columns: HashMap<String, usize>,
}

impl Keys {
    /// Most objects have their keys in one order, which makes `guess` right.
    fn column(&mut self, key: &str, guess: usize) -> usize {
        if self.names.get(guess).is_some_and(|name| name == key) {
            return guess;
        }
        *self.columns.entry(key.into()).or_insert_with(|| {
            self.names.push(key.into());
            self.names.len() - 1
        })
    }
}

/// A title such as `[Model 1]` is none.
pub(super) fn is_json(head: &str) -> bool {
    let start: Vec<char> = head.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    matches!(start[..], ['{', '"' | '}'] | ['[', '{' | ']'])
}

/// The column and the bytes of each value of one object.
type Cells = Vec<(usize, Range<usize>)>;
type Taker<'t> = dyn FnMut(usize, &[u8], &Cells) -> Result<()> + 't;

/// Reads the object that starts here, and gives its end. Python writes NaN and Infinity, so they are taken.
fn object(bytes: &[u8], start: usize, keys: &mut Keys, cells: &mut Cells) -> Result<usize, JiterError> {
    let mut parser = Jiter::new(&bytes[start..]).with_allow_inf_nan();
    cells.clear();
    let mut next = parser.next_object()?.map(|key| keys.column(key, 0));
    while let Some(column) = next {
        let kind = parser.peek()?;
        let first = parser.current_index();
        parser.known_skip(kind)?;
        cells.push((column, start + first..start + parser.current_index()));
        next = parser.next_key()?.map(|key| keys.column(key, column + 1));
    }
    Ok(start + parser.current_index())
}

struct Objects<'t> {
    text: &'t Text,
    runs: Runs,
    keys: Keys,
    /// Whether the bracket of an array is still open.
    is_in_array: bool,
}

impl<'t> Objects<'t> {
    fn new(text: &'t Text, keys: Keys) -> Result<Self> {
        Ok(Self { text, runs: text.runs(b'\n')?, keys, is_in_array: false })
    }

    /// Gives `take` the line, bytes and cells of each object in the next run. False at the end of the file.
    fn run(&mut self, size: usize, take: &mut Taker<'_>) -> Result<bool> {
        self.runs.fill(size)?;
        let mut cells = Cells::new();
        let mut position = 0;
        let mut line = self.runs.line;
        while let Some(&byte) = self.runs.rest.get(position) {
            let bytes = &self.runs.rest;
            let end = match byte {
                b'[' | b']' if self.is_in_array == (byte == b']') => {
                    self.is_in_array = !self.is_in_array;
                    position + 1
                }
                b',' | b' ' | b'\t' | b'\r' | b'\n' => position + 1,
                _ => match object(bytes, position, &mut self.keys, &mut cells) {
                    Ok(end) => take(line, bytes, &cells).map(|()| end)?,
                    // The object may only be cut by the end of the run.
                    Err(_) if !self.runs.is_all && position > 0 => break,
                    Err(error) => {
                        if !self.runs.is_all && self.runs.grow()? {
                            continue;
                        }
                        self.text.checked(
                            &self.runs.rest[..position + error.index],
                            self.runs.line,
                            b'\n',
                        )?;
                        let line = self.runs.line_at(position + error.index);
                        let message = format!("each row must be a JSON object: {}", error.error_type);
                        return Err(Error::input(message).at_line(Some(line)));
                    }
                },
            };
            line += count(&self.runs.rest[position..end], b'\n');
            position = end;
        }
        self.text.checked(&self.runs.rest[..position], self.runs.line, b'\n')?;
        self.runs.take(position);
        if position == 0 && self.is_in_array {
            return Err(Error::input("the file is cut short: its JSON array is not closed"));
        }
        Ok(position > 0)
    }
}

/// Reads all of the file, since any row can bring a new key.
pub(super) fn open(text: Text) -> Result<(Source, Layout)> {
    let mut objects = Objects::new(&text, Keys::default())?;
    let mut rows = 0;
    let mut is_all_nested = true;
    let mut take = |_, bytes: &[u8], cells: &Cells| {
        rows += 1;
        is_all_nested = is_all_nested && cells.iter().all(|(_, cell)| b"[{".contains(&bytes[cell.start]));
        Ok(())
    };
    while objects.run(RUN, &mut take)? {
        check::at_most("the number of columns", objects.keys.names.len(), limits::COLUMNS)?;
        checkpoint()?;
    }
    if rows == 1 && is_all_nested {
        return Err(Error::input("the file is one JSON object of columns, not an object for each row")
            .with_hint("save it by rows, as with orient=\"records\""));
    }
    let keys = objects.keys;
    let layout = Layout::of_text(&keys.names, Spelling::Json);
    Ok((Source::Json(Json { text, keys, rows }), layout))
}

impl Json {
    pub(super) fn jobs(&self, request: Request) -> Result<Jobs<'_>> {
        let mut objects = Objects::new(&self.text, self.keys.clone())?;
        let mut next = move || {
            let mut columns = vec![Strings::new(); request.columns.len()];
            let mut lines = Vec::new();
            let mut take = |line: usize, bytes: &[u8], cells: &Cells| {
                lines.push(line);
                for (column, cell) in cells {
                    let Ok(place) = request.columns.binary_search(column) else { continue };
                    if columns[place].len() == lines.len() {
                        let name = &self.keys.names[*column];
                        return Err(Error::input(format!("the object has the key {name:?} twice"))
                            .at_line(Some(line)));
                    }
                    columns[place].push(&bytes[cell.clone()]);
                }
                columns
                    .iter_mut()
                    .filter(|strings| strings.len() < lines.len())
                    .for_each(|strings| strings.push(&[]));
                Ok(())
            };
            let has_more = objects.run(request.size, &mut take)?;
            let arrays = columns.into_iter().map(|strings| strings.finish(true)).collect();
            Ok(has_more.then_some(Piece { rows: lines.len(), arrays, lines, ..Piece::default() }))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose().map(Job::Done))))
    }
}
