//! The columns of the new file: those of the old one in their order, with the repaired predictions in the place of the old.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};

use super::numbers;
use crate::Result;
use crate::analysis::{OPTIONS, Section};
use crate::input::array::Array;
use crate::io::cells::Codes;
use crate::io::format::{Source as Stored, Spelling, pandas};
use crate::io::reading::{Part, Reading, Slot};
use crate::io::table::{Batch, Column, Table, Told, fixed_axes};
use crate::io::write::{Format, Heading, Origin};
use crate::repair::{Map, Repaired};

/// Where Spark keeps its own copy of the schema, which it would trust over the file's.
const SPARK: &str = "org.apache.spark.sql.parquet.row.metadata";

#[derive(Clone)]
enum Source {
    Old(Origin),
    /// One of so many numbers in each row of a column. Delimited text has no lists.
    Element {
        column: usize,
        k: usize,
        width: usize,
    },
    /// The numbers of a parameter from `start` on, with these axes.
    Repaired {
        parameter: usize,
        start: usize,
        axes: Vec<usize>,
    },
}

#[derive(Clone)]
struct Output {
    field: FieldRef,
    source: Source,
}

impl Output {
    fn new(name: &str, data_type: DataType, source: Source) -> Self {
        Self { field: Arc::new(Field::new(name, data_type, true)), source }
    }
}

/// What becomes of the columns that hold no predictions.
pub(super) struct Others {
    /// Each in the new file, unless it is left out.
    outputs: Vec<Option<Vec<Output>>>,
    /// Whether rows may be left out, so that an index that pandas only described must become a column.
    drops_rows: bool,
}

fn given<'r>(reading: &'r Reading<'_>) -> impl Iterator<Item = (&'static str, &'r Slot)> + Clone {
    reading
        .plan
        .slots
        .iter()
        .filter_map(|slot| if let Part::Parameter(name) = slot.part { Some((name, slot)) } else { None })
}

fn numbered(name: &str, k: usize, width: usize) -> String {
    if width == 1 { name.into() } else { format!("{name}_{k}") }
}

fn has_counted_classes(map: &Map) -> bool {
    map.classes.iter().enumerate().all(|(k, class)| class.parse() == Ok(k))
}

/// A column that has a type keeps it, as far as the format can.
fn typed(table: &Table, column: usize, field: FieldRef, format: Format) -> Vec<Output> {
    let kept =
        |field: Field| vec![Output { field: Arc::new(field), source: Source::Old(Origin::Kept(column)) }];
    let leaf = numbers::leaf(field.data_type());
    let axes = fixed_axes(&field)
        .filter(|axes| !axes.is_empty() && leaf.is_numeric() && field.extension_type_name().is_none());
    if let Some(width) = axes.filter(|_| format.is_delimited()).map(|axes| axes.iter().product()) {
        let element = |k: usize| {
            Output::new(&numbered(field.name(), k, width), leaf.clone(), Source::Element { column, k, width })
        };
        return (0..width).map(element).collect();
    }
    let has_one_dictionary =
        table.only().is_some_and(|member| matches!(&member.source, Stored::Ipc(ipc) if ipc.is_file()));
    match (field.data_type(), format) {
        // Parquet has no such units, so other readers would see whole numbers.
        (DataType::Timestamp(TimeUnit::Second, zone), Format::Parquet) => kept(
            Field::clone(&field).with_data_type(DataType::Timestamp(TimeUnit::Millisecond, zone.clone())),
        ),
        (DataType::Time32(TimeUnit::Second), Format::Parquet) => {
            kept(Field::clone(&field).with_data_type(DataType::Time32(TimeUnit::Millisecond)))
        }
        (DataType::Date64, Format::Parquet) => kept(Field::clone(&field).with_data_type(DataType::Date32)),
        (DataType::Int64, Format::Npz) if pandas::periods(&field).is_some() => {
            kept(Field::new(field.name(), DataType::Utf8, true))
        }
        // Parquet's writer lists the categories in the order in which they come.
        (DataType::Dictionary(..), Format::Parquet) => kept(Field::clone(&field).with_dict_is_ordered(false)),
        (DataType::Dictionary(_, values), _) if !(format == Format::Arrow && has_one_dictionary) => {
            kept(Field::new(field.name(), DataType::clone(values), true))
        }
        _ => kept(Field::clone(&field)),
    }
}

impl Others {
    pub(super) fn new(
        reading: &Reading<'_>,
        format: Format,
        drops_rows: bool,
        told: &mut Told,
    ) -> Result<Self> {
        let table = &reading.tables.main;
        let used: Vec<usize> = given(reading).flat_map(|(_, slot)| slot.columns()).collect();
        let rows = table.rows(&used);
        let used: HashSet<usize> = used.into_iter().collect();
        let is_json = matches!(format, Format::Json | Format::JsonLines)
            && table.only().is_some_and(|member| member.layout.spelling == Spelling::Json);
        let needs_type = |column: &usize| {
            !used.contains(column) && table.field(*column).is_none() && !format.is_delimited() && !is_json
        };
        let untyped: Vec<usize> = (0..table.names.len()).filter(needs_type).collect();
        let types: HashMap<usize, DataType> = untyped
            .iter()
            .copied()
            .zip(table.profiles(&untyped, &Codes::default())?.iter().map(|profile| profile.storage()))
            .collect();
        // A copy cannot take another name in a schema, should a repaired column need its own.
        let may_clash = |name: &str| {
            let is_level = name.strip_prefix('q').is_some_and(|level| level.parse::<f64>().is_ok());
            is_level
                || name.starts_with("prob_")
                || OPTIONS.iter().any(|info| {
                    info.section == Section::Parameters && name.split('_').next() == Some(info.name)
                })
        };
        let mut output = |(column, name): (usize, &String)| {
            let is_column = table.is_column(column, rows);
            let range = table.range().filter(|_| column + 1 == table.names.len());
            match table.field(column) {
                _ if used.contains(&column) => None,
                _ if range.is_some_and(|range| {
                    if format.has_schema() { !drops_rows } else { range.is_trivial() }
                }) =>
                {
                    None
                }
                Some(field)
                    if format.copies_from(table)
                        && !(drops_rows && is_column)
                        && !(format.has_schema() && may_clash(name)) =>
                {
                    Some(vec![Output { field, source: Source::Old(Origin::Copied(column)) }])
                }
                _ if !is_column => {
                    told.warnings.push(format!("{name:?} is left out of the new file, since it does not hold plain values, row by row; an .npz would keep it"));
                    None
                }
                Some(field) => {
                    let outputs = typed(table, column, Arc::clone(&field), format);
                    let is_ordered = |field: &Field| field.dict_is_ordered() == Some(true);
                    if format.has_schema() && is_ordered(&field) && !is_ordered(&outputs[0].field) {
                        told.warnings
                            .push(format!("the categories of {name:?} have no order in the new file"));
                    }
                    Some(outputs)
                }
                None => Some(vec![Output::new(
                    name,
                    types.get(&column).cloned().unwrap_or(DataType::Null),
                    Source::Old(Origin::Kept(column)),
                )]),
            }
        };
        Ok(Self { outputs: table.names.iter().enumerate().map(&mut output).collect(), drops_rows })
    }

    /// Those that must be read.
    pub(super) fn columns(&self) -> Vec<usize> {
        let is_read = |output: &Output| !matches!(output.source, Source::Old(Origin::Copied(_)));
        (0..self.outputs.len()).filter(|&column| self.outputs[column].iter().flatten().any(is_read)).collect()
    }
}

/// The makings of one repaired parameter's columns.
struct Parameter<'p> {
    position: usize,
    name: &'p str,
    array: &'p Array<'p>,
    is_single: bool,
    /// The names of its numbers, where they are not those of the old columns.
    names: Option<Vec<String>>,
}

impl Parameter<'_> {
    fn output(&self, name: &str, start: usize, axes: &[usize], old: Option<&Field>) -> Output {
        let is_single = old.map_or(self.is_single, |old| numbers::is_single(old.data_type()));
        let data_type = numbers::data_type(axes, old.map(Field::data_type), is_single);
        let mut output = Output::new(
            name,
            data_type,
            Source::Repaired { parameter: self.position, start, axes: axes.to_vec() },
        );
        // What an extension says of the old type need not hold for the new one.
        if let Some(old) = old.filter(|old| old.extension_type_name().is_none()) {
            output.field = Arc::new(Field::clone(&output.field).with_metadata(old.metadata().clone()));
        }
        output
    }

    /// A column for each of these numbers.
    fn spread(&self, name: &str, start: usize, width: usize, old: Option<&Field>) -> Vec<Output> {
        let name = |k: usize| {
            self.names.as_ref().map_or_else(|| numbered(name, k, width), |names| names[start + k].clone())
        };
        (0..width).map(|k| self.output(&name(k), start + k, &[], old)).collect()
    }

    /// Where it has no old columns to follow.
    fn anew(&self, format: Format) -> Vec<Output> {
        let axes = if self.array.axes() == [1] { &[] } else { self.array.axes() };
        if format == Format::Npz || axes.len() > 1 && !format.is_delimited() {
            return vec![self.output(self.name, 0, axes, None)];
        }
        self.spread(self.name, 0, self.array.width(), None)
    }

    /// For each of the old columns, which are as wide in all.
    fn in_place(
        &self,
        slot: &Slot,
        is_renamed: bool,
        table: &Table,
        format: Format,
    ) -> Vec<(usize, Vec<Output>)> {
        let mut start = 0;
        let mut places = Vec::new();
        for (k, field) in slot.fields.iter().enumerate() {
            let old = table.field(field.column);
            let name = if is_renamed || !table.has_names && !table.is_delimited() {
                numbered(self.name, k, slot.fields.len())
            } else {
                table.names[field.column].clone()
            };
            let is_spread = field.axes().is_empty() || format.is_delimited();
            let outputs = if is_spread {
                self.spread(&name, start, field.width(), old.as_deref())
            } else {
                vec![self.output(&name, start, field.axes(), old.as_deref())]
            };
            places.push((field.column, outputs));
            start += field.width();
        }
        places
    }
}

pub(super) struct Columns {
    outputs: Vec<Output>,
    drops_rows: bool,
}

impl Columns {
    /// `repaired` is that of any batch.
    pub(super) fn new(
        reading: &Reading<'_>,
        others: &Others,
        repaired: &Repaired,
        map: &Map,
        format: Format,
        told: &mut Told,
    ) -> Self {
        let table = &reading.tables.main;
        let mut places = others.outputs.clone();
        let old_columns = || given(reading).flat_map(|(_, slot)| slot.columns());
        let is_single = old_columns()
            .all(|column| table.field(column).is_some_and(|field| numbers::is_single(field.data_type())));
        let mut added = Vec::new();
        for (position, (name, array)) in repaired.parameters.iter().enumerate() {
            let old = given(reading).find(|(own, _)| own == name || *own == "logits" && name == "probs");
            let old = old.filter(|(_, slot)| {
                slot.width() == array.width() && slot.columns().all(|column| places[column].is_none())
            });
            let has_names = table.has_names
                && old.is_some_and(|(own, slot)| own == name && slot.fields.len() == array.width());
            let names = match name.as_str() {
                "quantiles" if array.width() == repaired.levels.len() => {
                    Some(repaired.levels.iter().map(|level| format!("q{level}")).collect())
                }
                "probs" if array.width() == map.classes.len() && !has_names => {
                    Some(map.classes.iter().map(|class| format!("prob_{class}")).collect())
                }
                _ => None,
            };
            let parameter = Parameter {
                position,
                name,
                array,
                is_single: is_single && old_columns().next().is_some(),
                names,
            };
            match old {
                Some((_, slot)) if format == Format::Npz => {
                    let mut outputs = parameter.anew(format);
                    // One array has no names for its classes, so labels that are not positions would lose their meaning.
                    if name == "probs"
                        && slot.fields.len() > 1
                        && table.has_names
                        && !has_counted_classes(map)
                    {
                        let named = parameter.in_place(slot, false, table, format);
                        outputs.extend(named.into_iter().flat_map(|(_, outputs)| outputs));
                    }
                    places[slot.fields[0].column] = Some(outputs);
                }
                Some((own, slot)) => parameter
                    .in_place(slot, own != name, table, format)
                    .into_iter()
                    .for_each(|(column, outputs)| places[column] = Some(outputs)),
                None => added.extend(parameter.anew(format)),
            }
        }
        let last = old_columns().max().unwrap_or(0);
        places[last].get_or_insert_default().extend(added);
        let mut columns =
            Self { outputs: places.into_iter().flatten().flatten().collect(), drops_rows: others.drops_rows };
        columns.rename_clashes(format, told);
        columns
    }

    /// Delimited text may have a name twice, though not that of a prediction.
    fn rename_clashes(&mut self, format: Format, told: &mut Told) {
        let is_repaired = |output: &Output| matches!(output.source, Source::Repaired { .. });
        let mut taken = HashSet::new();
        for of_repaired in [true, false] {
            for output in self.outputs.iter_mut().filter(|output| is_repaired(output) == of_repaired) {
                let given = output.field.name().clone();
                let mut name = given.clone();
                while taken.contains(&name) {
                    name.push_str(if of_repaired { "_new" } else { "_old" });
                }
                taken.extend((of_repaired || !format.is_delimited()).then(|| name.clone()));
                if name != given {
                    told.warnings.push(format!(
                        "{given:?} is called {name:?} in the new file, since that name is taken"
                    ));
                    output.field = Arc::new(Field::clone(&output.field).with_name(name));
                }
            }
        }
    }

    /// A repaired parameter's columns, as its option takes them.
    pub(super) fn list(&self, position: usize) -> String {
        /// More columns are better named by a pattern.
        const LISTED: usize = 30;
        let own = self.outputs.iter().filter_map(|output| match output.source {
            Source::Repaired { parameter, start, .. } if parameter == position => {
                Some((start, output.field.name().as_str()))
            }
            _ => None,
        });
        let names: Vec<&str> = own.collect::<BTreeMap<_, _>>().into_values().collect();
        let stem =
            names.first().map_or("", |name| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
        let all = self.outputs.iter().map(|output| output.field.name().as_str());
        let is_pattern =
            !stem.is_empty() && all.filter(|name| name.starts_with(stem)).eq(names.iter().copied());
        if names.len() > LISTED && is_pattern {
            return format!("{stem}*").replace(',', "*");
        }
        // A comma would end the name.
        names.iter().map(|name| name.replace(',', "*")).collect::<Vec<_>>().join(",")
    }

    pub(super) fn heading<'t>(&self, table: &'t Table) -> Heading<'t> {
        let old = &table.first().layout.schema;
        let mut schema = Schema::new_with_metadata(
            self.outputs.iter().map(|output| Arc::clone(&output.field)).collect::<Vec<_>>(),
            old.metadata.clone(),
        );
        let types = |schema: &Schema| {
            schema
                .fields()
                .iter()
                .map(|field| (field.name().clone(), field.data_type().clone()))
                .collect::<HashMap<_, _>>()
        };
        let [before, after] = [old.as_ref(), &schema].map(types);
        if before != after {
            schema.metadata.remove(SPARK);
        }
        let index = table.range().filter(|_| self.drops_rows).map(|range| range.name.as_str());
        pandas::amend(&mut schema, &|name| before.get(name) == after.get(name), index);
        let origin =
            |output: &Output| if let Source::Old(origin) = output.source { origin } else { Origin::New };
        Heading { table, schema: Arc::new(schema), origins: self.outputs.iter().map(origin).collect() }
    }

    /// The rows of the new file, from the same rows of the old one and of the repaired parameters.
    pub(super) fn batch(&self, old: Batch, parameters: &[(String, Array<'_>)]) -> Result<Batch> {
        let column = |Output { field, source }: &Output| match *source {
            _ if old.rows == 0 => Ok(None),
            Source::Old(Origin::Kept(column)) if field.data_type().is_null() => {
                Ok(old.columns[column].clone())
            }
            Source::Old(Origin::Kept(column)) => {
                old.columns[column].as_ref().map(|cells| cells.stored(field)).transpose()
            }
            Source::Old(_) => Ok(None),
            Source::Element { column, k, width } => {
                old.columns[column].as_ref().map(|cells| cells.element(k, width, field)).transpose()
            }
            Source::Repaired { parameter, start, ref axes } => {
                let (name, array) = &parameters[parameter];
                let width: usize = axes.iter().product();
                let mut values = Vec::with_capacity(old.rows * width);
                array
                    .values()
                    .chunks(array.width())
                    .for_each(|row| values.extend_from_slice(&row[start..][..width]));
                Ok(Some(Column::typed(
                    Arc::clone(field),
                    numbers::array(values, axes, field.data_type(), name == "probs"),
                )))
            }
        };
        Ok(Batch { columns: self.outputs.iter().map(column).collect::<Result<_>>()?, ..old })
    }
}
