//! The one table type: named columns, from a file of any format or from a folder of files.
//!
//! A table is read in [batches](Batch) at every size. Whatever depends on more than one cell, such as the decimal mark or
//! what a column holds, is settled beforehand in `marks` and `survey`, so that no reading depends on where a batch ends.

mod batch;
mod batches;
pub(super) mod folder;
mod marks;
mod member;
mod numbers;
mod ragged;
mod stored;
mod survey;
mod texts;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::FieldRef;
pub(super) use batch::{Batch, Column};
pub(super) use batches::{Batches, Blanks};
use folder::Keys;
use member::{Member, Place};
pub(super) use numbers::{EXACT, Leniency, doubles};
pub(super) use ragged::{Ragged, fixed_axes};
pub(super) use stored::rectangular;
use survey::Cell;
pub(super) use survey::Kind;
pub(super) use texts::{Style, counts, key};

use super::fault::cannot_read;
use super::format::{Role, Source, Store, pandas};
use crate::base::{check, parallel};
use crate::options::Config;
use crate::{Result, limits};

/// About so many numbers make a batch.
pub(super) const BATCH: usize = 1 << 21;

pub(super) struct Table {
    pub(super) names: Vec<String>,
    /// False where the names are only positions, which say nothing about classes.
    pub(super) has_names: bool,
    /// The columns that hold the rows' labels, in rising order.
    pub(super) index: Vec<usize>,
    /// How many of the columns are in the files. The others come from the folders' names, or from pandas' notes.
    pub(super) stored: usize,
    members: Vec<Member>,
    /// The size of a batch.
    pub(super) size: usize,
    pub(super) told: Told,
}

/// What the user is told of how files were read.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Told {
    pub(super) assumptions: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Told {
    /// Adds what is news, each note behind a prefix.
    pub(super) fn add(&mut self, prefix: &str, assumptions: &[String], warnings: &[String]) {
        for (ours, theirs) in [(&mut self.assumptions, assumptions), (&mut self.warnings, warnings)] {
            for note in theirs.iter().map(|note| format!("{prefix}{note}")) {
                if !ours.contains(&note) {
                    ours.push(note);
                }
            }
        }
    }
}

/// What pandas, R, Dask and Parquet call a column of row labels.
fn is_index(name: &str) -> bool {
    ["", "...1", "__null_dask_index__"].contains(&name)
        || name.starts_with("Unnamed: ")
        || name.starts_with("__index_level_")
}

fn member(store: Store, file: Option<&Path>, role: Role, options: &Config) -> Result<Member> {
    let (source, layout) = Source::open(store, role, options)?;
    let file = file.map(|path| path.to_string_lossy().into());
    Ok(Member { file, source, layout, places: Vec::new(), decimals: None })
}

/// Nothing, for an empty part.
fn member_of_folder(path: &Path, role: Role, options: &Config) -> Result<Option<Member>> {
    if !path.is_file() {
        return Err(cannot_read(path, "a folder must hold only files and folders"));
    }
    let store = Store::new(path)?;
    let is_named_as_data = folder::is_named_as_data(path);
    if is_named_as_data && store.is_empty()? {
        return Ok(None);
    }
    if !is_named_as_data && Source::is_text_in(&store).map_err(|error| cannot_read(path, error))? {
        let cause = "a folder must hold only tables, such as Parquet or CSV files, and this is not one";
        return Err(cannot_read(path, cause));
    }
    member(store, Some(path), role, options).map(Some).map_err(|error| cannot_read(path, error))
}

/// Each stored column of a file by its name, and by the number of earlier ones with that name.
fn identities(member: &Member) -> Vec<(&str, usize)> {
    let mut seen = HashMap::<&str, usize>::new();
    let fields = member.layout.schema.fields().iter();
    fields
        .map(|field| {
            (field.name().as_str(), *seen.entry(field.name()).and_modify(|count| *count += 1).or_default())
        })
        .collect()
}

impl Table {
    /// A file, a folder, or standard input for `-`.
    pub(super) fn open(path: &Path, role: Role, options: &Config) -> Result<Self> {
        if !path.is_dir() {
            return Self::of_store(Store::new(path)?, role, options);
        }
        Self::of_files(path, folder::files(path)?, role, options)
    }

    /// These files of the folder at `path`.
    pub(super) fn of_files(
        path: &Path,
        files: Vec<(PathBuf, Keys)>,
        role: Role,
        options: &Config,
    ) -> Result<Self> {
        let open = |(path, keys): (PathBuf, Keys)| {
            Ok(member_of_folder(&path, role, options)?.map(|member| (member, keys)))
        };
        let members: Vec<_> = parallel::consume(files, &open)?.into_iter().flatten().collect();
        if members.is_empty() {
            return Err(cannot_read(path, "it is a folder without tables"));
        }
        let note = format!("files in the folder, read in the order of their names: {}", members.len());
        let mut table = Self::new(members)?;
        table.told.assumptions.insert(0, note);
        Ok(table)
    }

    pub(super) fn of_store(store: Store, role: Role, options: &Config) -> Result<Self> {
        Self::new(vec![(member(store, None, role, options)?, Keys::new())])
    }

    /// Columns are matched by name, since files may have them in different orders.
    fn new(files: Vec<(Member, Keys)>) -> Result<Self> {
        let mut columns = HashMap::<(&str, usize), usize>::new();
        let mut names = Vec::<String>::new();
        let mut place = |identity| {
            *columns.entry(identity).or_insert_with(|| {
                names.push(identity.0.into());
                names.len() - 1
            })
        };
        let own: Vec<Vec<usize>> = files
            .iter()
            .map(|(member, _)| identities(member).into_iter().map(&mut place).collect())
            .collect();
        let stored = own.iter().flatten().max().map_or(0, |last| last + 1);
        let keyed: Vec<Vec<usize>> =
            files.iter().map(|(_, keys)| keys.iter().map(|(name, _)| place((name, 0))).collect()).collect();
        check::count("the number of columns", names.len(), 1, limits::COLUMNS)?;
        let mut members = Vec::new();
        for (((mut member, keys), own), keyed) in files.into_iter().zip(own).zip(keyed) {
            member.places = names.iter().map(|_| Place::Absent).collect();
            keyed
                .into_iter()
                .zip(keys)
                .for_each(|(column, (_, value))| member.places[column] = Place::Key(value));
            own.into_iter().enumerate().for_each(|(k, column)| member.places[column] = Place::Stored(k));
            members.push(member);
        }
        // Each file of a folder counts its own rows from 0.
        if let [member] = &mut members[..]
            && let Some(range) = pandas::range(&member.layout.schema, member.source.rows(&[]))
        {
            names.push(range.name.clone());
            member.places.push(Place::Range(range));
        }
        let first = &members[0];
        let noted = pandas::index(&first.layout.schema);
        let is_index = |&k: &usize| {
            k < stored && (is_index(&names[k]) || noted.contains(&names[k]))
                || matches!(first.places[k], Place::Range(_))
        };
        let mut told = Told::default();
        members.iter().for_each(|member| told.add("", &member.layout.assumptions, &member.layout.warnings));
        Ok(Self {
            has_names: first.layout.has_names,
            index: (0..names.len()).filter(is_index).collect(),
            names,
            stored,
            members,
            size: BATCH,
            told,
        })
    }

    pub(super) fn first(&self) -> &Member {
        &self.members[0]
    }

    /// Its file, unless it has several.
    pub(super) fn only(&self) -> Option<&Member> {
        Some(self.first()).filter(|_| self.members.len() == 1)
    }

    pub(super) fn is_delimited(&self) -> bool {
        matches!(self.first().source, Source::Csv(_))
    }

    pub(super) fn is_all_delimited(&self) -> bool {
        self.members.iter().all(|member| matches!(member.source, Source::Csv(_)))
    }

    /// Whether the column has so many rows. Only the arrays of an archive can differ in that.
    pub(super) fn is_column(&self, column: usize, rows: Option<usize>) -> bool {
        match (self.only().map(|member| &member.source), rows) {
            (Some(Source::Arrays(arrays)), Some(rows)) => arrays.is_column(column, rows),
            _ => true,
        }
    }

    /// The index that pandas only described. It is the last column.
    pub(super) fn range(&self) -> Option<&pandas::Range> {
        if let Place::Range(range) = self.first().places.last()? { Some(range) } else { None }
    }

    pub(super) fn is_partitioned(&self) -> bool {
        self.members.iter().flat_map(|member| &member.places).any(|place| matches!(place, Place::Key(_)))
    }

    /// Whether a column is taken only when it is named.
    pub(super) fn is_aside(&self, column: usize) -> bool {
        column >= self.stored || self.index.binary_search(&column).is_ok()
    }

    /// The column's field, if all files that have the column give it one type. Text has none.
    pub(super) fn field(&self, column: usize) -> Option<FieldRef> {
        let mut fields = Vec::new();
        for member in &self.members {
            match (member.typed_field(column), &member.places[column]) {
                (Some(field), _) if field.data_type().is_null() => {}
                (Some(field), _) => fields.push(field),
                (None, Place::Absent) => {}
                (None, _) => return None,
            }
        }
        let Some(&first) = fields.first() else { return self.first().typed_field(column).cloned() };
        let has_nulls = fields.len() < self.members.len() || fields.iter().any(|field| field.is_nullable());
        let is_uniform = fields.iter().all(|field| field.data_type() == first.data_type());
        is_uniform.then(|| Arc::new(first.as_ref().clone().with_nullable(has_nulls)))
    }

    /// The number of rows of these columns, if it is known without reading them.
    pub(super) fn rows(&self, columns: &[usize]) -> Option<usize> {
        let add = |sum: usize, member: &Member| {
            Some(sum.saturating_add(member.source.rows(&member.stored(columns))?))
        };
        self.members.iter().try_fold(0, add)
    }

    /// For showing progress; 0 if nothing tells.
    pub(super) fn likely_rows(&self) -> usize {
        let of = |member: &Member| match &member.source {
            Source::Csv(csv) => csv.likely_rows,
            other => other.rows(&[]).unwrap_or(0),
        };
        self.members.iter().map(of).fold(0, usize::saturating_add)
    }

    pub(super) fn batches(&self, columns: &[usize], blanks: Blanks) -> Batches<'_> {
        self.batches_of(self.size, columns, blanks)
    }

    pub(super) fn batches_of(&self, size: usize, columns: &[usize], blanks: Blanks) -> Batches<'_> {
        Batches::new(self, 0..self.members.len(), columns, size, blanks)
    }

    /// The size of batches for a reader that will soon have seen enough.
    pub(super) fn glance_size(&self) -> usize {
        /// So many glances make a batch.
        const GLANCES: usize = 32;
        self.size.div_ceil(GLANCES)
    }
}
