//! Parquet, without the Arrow crates. A folder of files is one table, and so is a single file.

mod folder;
mod leaf;
mod open;
mod part;

use std::path::PathBuf;

use leaf::Leaf;
use part::Part;

use super::cannot_read;
use super::cells::{self, Mark};
use super::table::{Columns, Kind, Numbers, Request};
use crate::base::check;
use crate::base::flag::flag;
use crate::{Error, Result, limits};

/// Where one file has a column of the table.
#[derive(Clone)]
enum Place {
    Column(usize),
    /// The value in its folder's name.
    Key(String),
    Absent,
}

#[derive(Clone)]
struct Member {
    /// None for a single file.
    path: Option<PathBuf>,
    part: Part,
    places: Vec<Place>,
}

impl Member {
    fn locate(&self, error: Error) -> Error {
        self.path.iter().fold(error, |error, path| cannot_read(path, error))
    }

    fn lacks(&self, name: &str) -> Error {
        self.locate(Error::input(format!("it lacks the column {name:?}, which other files have")))
    }
}

pub(super) struct Parquet {
    names: Vec<String>,
    /// How many of the columns are in the files. The others come from the folders' names.
    stored: usize,
    /// Of the folder, if it is one.
    files: Option<usize>,
    members: Vec<Member>,
}

impl Parquet {
    /// The column's numbers in all files, in rows of any length.
    fn ragged(&self, column: usize, request: &Request<'_>) -> Result<Leaf<f64>> {
        let (mut all, name) =
            (Leaf { values: Vec::new(), ends: Vec::new(), inner: None }, &self.names[column]);
        let refuse =
            |content: &str| Error::input(format!("{name:?} holds {content}, but numbers are needed"));
        for member in &self.members {
            let (rows, first) = (member.part.rows, all.ends.len());
            let leaf = match &member.places[column] {
                _ if (first..first + rows).all(|row| request.skips(row)) => {
                    Leaf { values: Vec::new(), ends: vec![0; rows], inner: None }
                }
                Place::Absent => return Err(member.lacks(name)),
                Place::Key(text) => {
                    let value = cells::number(text, Mark::Point).map_err(|_| refuse("text"))?;
                    Leaf { values: vec![value; rows], ends: (1..=rows).collect(), inner: None }
                }
                &Place::Column(own) => match member.part.other_than_numbers(own) {
                    Some(content) => return Err(refuse(content)),
                    None => member.part.numbers(own).map_err(|error| member.locate(error))?,
                },
            };
            if !all.values.is_empty() && !leaf.values.is_empty() && all.inner != leaf.inner {
                return Err(Error::input(format!("the inner lists of {name:?} differ in length")));
            }
            let before = all.values.len();
            check::at_most("the number of values", before + leaf.values.len(), limits::VALUES)?;
            if all.ends.is_empty() {
                all = leaf;
                continue;
            }
            all.ends.extend(leaf.ends.iter().map(|end| before + end));
            all.inner = all.inner.or(leaf.inner);
            all.values.extend(leaf.values);
        }
        Ok(all)
    }

    /// A null list is a row of missing values. So is the rest of a short one, if members may be missing.
    fn column(&self, column: usize, request: &Request<'_>) -> Result<Numbers> {
        let leaf = self.ragged(column, request)?;
        let (rows, name) = (leaf.ends.len(), &self.names[column]);
        if leaf.values.len() == rows
            && leaf.inner.is_none()
            && leaf.ends.iter().zip(1..).all(|(&end, count)| end == count)
        {
            return Ok(Numbers { values: leaf.values, axes: vec![1] });
        }
        let lengths = (0..rows).filter(|&row| !request.skips(row)).map(|row| (row, leaf.row(row).len()));
        let mut lengths = lengths.filter(|&(_, length)| length > 0);
        let width = if request.options.has("skip-missing-members") {
            lengths.map(|(_, length)| length).max().unwrap_or(1)
        } else {
            let width = lengths.next().map_or(1, |(_, length)| length);
            if let Some((row, found)) = lengths.find(|&(_, length)| length != width) {
                let error =
                    Error::input(format!("the list in {name:?} has {found} numbers, but must have {width}"));
                let hint = (request.options.has("members"))
                    .then(|| format!("let each row have its own size with {}", flag("skip-missing-members")));
                return Err(hint.into_iter().fold(error.at_row(row), Error::with_hint));
            }
            width
        };
        let axes = match leaf.inner {
            Some(inner) if width.is_multiple_of(inner) => vec![width / inner, inner],
            _ => vec![width],
        };
        if (0..rows).all(|row| leaf.row(row).len() == width) {
            return Ok(Numbers { values: leaf.values, axes });
        }
        let count = check::at_most("the number of values", rows.saturating_mul(width), limits::VALUES)?;
        let mut values = vec![f64::NAN; count];
        for (row, padded) in values.chunks_mut(width).enumerate() {
            padded.iter_mut().zip(leaf.row(row)).for_each(|(to, from)| *to = *from);
        }
        Ok(Numbers { values, axes })
    }
}

impl Columns for Parquet {
    fn rows(&mut self) -> usize {
        self.members.iter().map(|member| member.part.rows).sum()
    }

    /// By the first file in which it is plain.
    fn kind(&mut self, column: usize) -> Kind {
        let mut kinds = self.members.iter().map(|member| match member.places[column] {
            Place::Column(own) if member.part.rows > 0 => member.part.kind(own),
            _ => Kind::Other,
        });
        kinds.find(|&kind| kind != Kind::Other).unwrap_or(Kind::Other)
    }

    fn has_lists(&mut self, column: usize) -> bool {
        let has = |member: &Member| matches!(member.places[column], Place::Column(own) if member.part.has_lists(own));
        self.members.iter().any(has)
    }

    fn texts(&mut self, column: usize) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for member in self.members.iter().filter(|member| member.part.rows > 0) {
            texts.extend(match &member.places[column] {
                &Place::Column(own) => member.part.texts(own).map_err(|error| member.locate(error))?,
                Place::Key(text) => vec![text.clone(); member.part.rows],
                Place::Absent => return Err(member.lacks(&self.names[column])),
            });
        }
        Ok(texts)
    }

    fn numbers(&mut self, request: &Request<'_>) -> Result<Numbers> {
        Numbers::side_by_side(request, |column| self.column(column, request))
    }
}
