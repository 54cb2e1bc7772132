//! Whether two files' rows belong together by position. One row too few, or in another place, spoils all that follow.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::plan::Plan;
use super::slot::Part;
use super::{Tables, within};
use crate::base::check;
use crate::base::flag::flag;
use crate::io::format::{Blank, Role};
use crate::io::table::{Batch, Blanks, Style, Table, key};
use crate::{Error, Result};

/// Columns that both files have and that are compared, in case one identifies the rows.
const SHARED: usize = 8;

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The labels that some columns give each row of a batch that holds something. Lists and structs give none.
fn labels(batch: &Batch, columns: &[usize]) -> Vec<String> {
    let texts: Vec<_> = columns
        .iter()
        .filter_map(|&column| batch.columns[column].as_ref()?.texts(Style::Label).ok())
        .collect();
    let label = |row: usize| {
        let levels = texts.iter().map(|text| key(&text(row), false)).filter(|level| !level.is_empty());
        levels.reduce(|label, level| format!("{label}\0{level}")).unwrap_or_default()
    };
    (0..batch.rows)
        .filter(|&row| batch.blanks.get(row).is_none_or(|&blank| blank == Blank::No))
        .map(label)
        .collect()
}

/// What is kept of the labels of all rows.
#[derive(Clone, Default)]
struct Digest {
    rows: usize,
    in_order: u64,
    in_any_order: u64,
    has_label: bool,
    /// Whether they do more than count the rows from 0, and from 1. Those of a frame made from an array do not.
    is_no_count: [bool; 2],
}

impl Digest {
    fn add(&mut self, label: &str) {
        self.in_order = hash((self.in_order, label));
        self.in_any_order = self.in_any_order.wrapping_add(hash(label));
        self.has_label |= !label.is_empty();
        let number = label.parse().ok();
        self.is_no_count = [0, 1].map(|first| self.is_no_count[first] || number != Some(self.rows + first));
        self.rows += 1;
    }

    fn is_reordering_of(&self, other: &Self) -> bool {
        self.in_order != other.in_order && self.in_any_order == other.in_any_order
    }
}

/// What one pass over a file shows.
#[derive(Default)]
struct Extent {
    /// Up to the last row that holds something: all rows, and where the empty lines are among them.
    body: usize,
    empty_lines: Vec<usize>,
    /// The rows of empty cells below that.
    margin: usize,
    first_line: Option<usize>,
    digests: Vec<Digest>,
}

impl Extent {
    /// Each list of `labelling` columns gets a digest.
    fn new(table: &Table, used: &[usize], labelling: &[Vec<usize>]) -> Result<Self> {
        let mut extent = Self { digests: vec![Digest::default(); labelling.len()], ..Self::default() };
        if let Some(rows) = table.rows(used).filter(|_| labelling.is_empty()) {
            return Ok(Self { body: rows, ..extent });
        }
        for batch in table.batches(&labelling.concat(), Blanks::ALL) {
            let batch = batch?;
            extent.first_line = extent.first_line.or(batch.lines.first().copied());
            for row in 0..batch.rows {
                match batch.blanks.get(row) {
                    Some(Blank::Line) => extent.empty_lines.push(batch.first + row),
                    Some(Blank::Cells) => extent.margin += 1,
                    _ => {
                        extent.body = batch.first + row + 1;
                        extent.margin = 0;
                    }
                }
            }
            for (digest, columns) in extent.digests.iter_mut().zip(labelling) {
                labels(&batch, columns).iter().for_each(|label| digest.add(label));
            }
        }
        extent.empty_lines.retain(|&row| row < extent.body);
        Ok(Self { body: table.rows(used).unwrap_or(extent.body), ..extent })
    }

    /// The fewest rows that the file can be read as having.
    fn fewest(&self, with_empty_lines: bool) -> usize {
        self.body - if with_empty_lines { 0 } else { self.empty_lines.len() }
    }
}

fn is_distinct(table: &Table, columns: &[usize]) -> Result<bool> {
    let mut seen = HashSet::new();
    table.batches(columns, Blanks::Inner).try_fold(true, |is_distinct, batch| {
        Ok(is_distinct && labels(&batch?, columns).iter().all(|label| seen.insert(hash(label))))
    })
}

/// The columns that could identify the rows in both files: the indexes, and those of one name. Each comes with its name in words.
fn labelling(main: &Table, targets: &Table, plan: &Plan) -> Vec<(Option<String>, [Vec<usize>; 2])> {
    let outcomes: Vec<usize> = plan
        .slots
        .iter()
        .filter(|slot| slot.part == Part::Outcomes)
        .flat_map(|slot| slot.columns())
        .collect();
    let counts = |table: &Table| table.range().is_some_and(|range| range.is_trivial());
    let has_indexes = !(main.index.is_empty() || targets.index.is_empty() || counts(main) && counts(targets));
    let indexes = has_indexes.then(|| (None, [main.index.clone(), targets.index.clone()]));
    let rows = [(main, Role::Predictions), (targets, Role::Outcomes)]
        .map(|(table, role)| table.rows(&plan.columns(role)));
    let shared = |theirs: usize| {
        let name = &targets.names[theirs];
        let ours = main.names.iter().position(|own| own == name)?;
        let is_column = main.is_column(ours, rows[0]) && targets.is_column(theirs, rows[1]);
        (is_column && !outcomes.contains(&theirs) && !targets.index.contains(&theirs))
            .then(|| (Some(name.clone()), [vec![ours], vec![theirs]]))
    };
    let shared = (0..targets.names.len()).filter(|_| main.has_names && targets.has_names).filter_map(shared);
    indexes.into_iter().chain(shared.take(SHARED)).collect()
}

fn check_order(
    name: Option<&str>,
    ours: &Digest,
    theirs: &Digest,
    targets: &mut Table,
    columns: &[usize],
) -> Result<()> {
    if !ours.has_label || !theirs.has_label {
        return Ok(());
    }
    if ours.is_reordering_of(theirs) && (name.is_none() || is_distinct(targets, columns)?) {
        let what = name.map_or("the index".into(), |name| format!("the column {name:?}"));
        let by_key =
            name.map_or(String::new(), |name| format!("pair them with {}, or ", flag("join").set(name)));
        return Err(Error::input(format!("{what} holds the predictions' rows in another order")).with_hint(
            format!("{by_key}sort both files by it, or save one without it to pair the rows by position"),
        ));
    }
    let is_no_count = [ours, theirs].iter().all(|digest| digest.is_no_count == [true; 2]);
    if name.is_none() && ours.in_order != theirs.in_order && ours.rows == theirs.rows && is_no_count {
        targets
            .told
            .warnings
            .push("the index differs from the predictions'; the rows are paired by position".into());
    }
    Ok(())
}

/// Which blank rows count, such that both files are equally long. pandas writes empty cells for a missing value, but R and
/// Polars an empty line. Refuses files that know their rows in different orders.
pub(super) fn settle(tables: &mut Tables, plan: &Plan) -> Result<Blanks> {
    let Tables { main, targets: Some(targets) } = tables else { return Ok(Blanks::Inner) };
    let labelling = labelling(main, targets, plan);
    let side = |k: usize| labelling.iter().map(|(_, columns)| columns[k].clone()).collect::<Vec<_>>();
    let ours = Extent::new(main, &plan.columns(Role::Predictions), &side(0))?;
    let theirs =
        Extent::new(targets, &plan.columns(Role::Outcomes), &side(1)).map_err(within(Role::Outcomes))?;
    for ((name, [_, columns]), (ours, theirs)) in
        labelling.iter().zip(ours.digests.iter().zip(&theirs.digests))
    {
        check_order(name.as_deref(), ours, theirs, targets, columns).map_err(within(Role::Outcomes))?;
    }
    if main.is_partitioned() || targets.is_partitioned() {
        targets
            .told
            .warnings
            .push("the rows are paired by position, but saving in partitions reorders them".into());
    }
    let fitting = |with_empty_lines: bool| {
        let rows = ours.fewest(with_empty_lines).max(theirs.fewest(with_empty_lines));
        let fits =
            [&ours, &theirs].iter().all(|extent| rows <= extent.fewest(with_empty_lines) + extent.margin);
        fits.then_some(Blanks::Counted { with_empty_lines, rows })
    };
    // Empty lines in the same places of both files are only their layout.
    if let Some(blanks) = fitting(ours.empty_lines != theirs.empty_lines).or_else(|| fitting(false)) {
        return Ok(blanks);
    }
    let [ours, rows] = [&ours, &theirs].map(|extent| extent.fewest(false));
    let hint = match theirs.first_line.filter(|_| targets.is_delimited() && targets.has_names) {
        Some(_) if ours == rows + 1 => {
            format!("if the targets file has no header, add one; {} covers both files", flag("no-header"))
        }
        Some(line) => format!("the outcomes were read from line {line} on"),
        None => format!("if columns identify the rows, pair them with {}", flag("join")),
    };
    check::lengths(ours, rows).map(|()| Blanks::Inner).map_err(|error| error.with_hint(hint))
}
