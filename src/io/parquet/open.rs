//! From a file or a folder to one table, or to many small ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder::{self, Keys};
use super::part::{Part, Store};
use super::{Member, Parquet, Place};
use crate::analysis::Options;
use crate::base::check;
use crate::io::batches::{Batches, Job, NUMBERS};
use crate::io::table::Table;
use crate::io::{alone, cannot_read, magic};
use crate::{Result, limits};

fn is_parquet(path: &Path) -> bool {
    magic(path).is_some_and(|magic| magic.starts_with(b"PAR1"))
}

impl Parquet {
    /// Columns are matched by name, since files may have them in different orders.
    fn new(files: Vec<(Option<PathBuf>, Part, Keys)>) -> Result<Self> {
        let mut names = files[0].1.names.clone();
        let mut seen: HashSet<String> = names.iter().cloned().collect();
        names.extend(
            files.iter().flat_map(|file| &file.1.names).filter(|&name| seen.insert(name.clone())).cloned(),
        );
        let (stored, count) = (names.len(), files[0].0.as_ref().map(|_| files.len()));
        let keys = files.iter().flat_map(|file| &file.2).map(|key| &key.0);
        names.extend(keys.filter(|&name| seen.insert(name.clone())).cloned());
        check::count("the number of columns", names.len(), 1, limits::COLUMNS)?;
        let member = |(path, part, keys): (Option<PathBuf>, Part, Keys)| {
            let positions = part.positions();
            let place = |name: &String| match (positions.get(name), keys.iter().find(|key| key.0 == *name)) {
                (Some(&own), _) => Place::Column(own),
                (None, Some(key)) => Place::Key(key.1.clone()),
                (None, None) => Place::Absent,
            };
            Member { path, places: names.iter().map(place).collect(), part }
        };
        Ok(Self { members: files.into_iter().map(member).collect(), names, stored, files: count })
    }

    fn single(store: Store) -> Result<Self> {
        Self::new(vec![(None, Part::new(store)?, Keys::new())])
    }

    pub(in crate::io) fn of_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::single(Store::Bytes(bytes.into()))
    }

    /// Reads only the footers. Nothing, unless it is a folder or a Parquet file.
    pub(in crate::io) fn open(path: &Path) -> Result<Option<Self>> {
        if !path.is_dir() {
            return is_parquet(path).then(|| Self::single(Store::File(path.into()))).transpose();
        }
        let mut files = Vec::new();
        for (path, keys) in folder::files(path, &Keys::new())? {
            if !path.is_file() {
                return Err(cannot_read(&path, "a folder must hold only files and folders"));
            }
            std::fs::File::open(&path).map_err(|error| cannot_read(&path, error))?;
            if !is_parquet(&path) {
                return Err(cannot_read(&path, "a folder must hold only Parquet files, and this is not one"));
            }
            let part = Part::new(Store::File(path.clone())).map_err(|error| cannot_read(&path, error))?;
            files.push((Some(path), part, keys));
        }
        if files.is_empty() {
            return Err(cannot_read(path, "it is a folder without Parquet files"));
        }
        Self::new(files).map(Some)
    }

    fn total(&self, count: fn(&Part) -> usize) -> usize {
        self.members.iter().map(|member| count(&member.part)).fold(0, usize::saturating_add)
    }

    pub(in crate::io) fn whole(self) -> Result<Table<'static>> {
        self.members.iter().try_for_each(|member| member.part.check_size())?;
        check::rows(
            "a data set",
            check::at_most("the number of rows", self.total(|part| part.rows), limits::ROWS)?,
            1,
        )?;
        let (first, stored) = (&self.members[0].part, self.stored);
        // Each file of a folder counts its own rows from 0.
        let (index, range) = (first.index.clone(), first.range.filter(|_| self.members.len() == 1));
        let note = self
            .files
            .map(|count| format!("Parquet files in the folder, read in the order of their names: {count}"));
        let mut table = Table::new(self.names.clone(), self);
        table.index =
            (0..stored).filter(|k| table.is_aside(*k) || index.contains(&table.names[*k])).collect();
        Ok(Table {
            range,
            partitions: (stored..table.names.len()).collect(),
            assumptions: Vec::from_iter(note),
            ..table
        })
    }

    /// A batch is one row group at least.
    pub(in crate::io) fn batches(self, options: &Options) -> Batches<'_> {
        let (rows, numbers) = (self.total(|part| part.rows), self.total(Part::values));
        let Self { names, stored, files, members } = self;
        let runs =
            |member: Member| member.part.runs(NUMBERS / 4).map(move |part| Member { part, ..member.clone() });
        let job = move |member: Member| {
            let (numbers, batch) =
                (member.part.values(), Self { names: names.clone(), stored, files, members: vec![member] });
            Job {
                numbers,
                read: Box::new(move || alone(Table { is_batch: true, ..batch.whole()? }, true, options)),
            }
        };
        Batches { rows, numbers, jobs: Box::new(members.into_iter().flat_map(runs).map(job)) }
    }
}
