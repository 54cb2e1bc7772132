//! NumPy's archive. It holds one whole array after another, so the batches wait in a temporary file.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, SeekFrom, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{DataType, FieldRef, TimeUnit};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Heading, Origin, Out, Sink, array};
use crate::base::check;
use crate::io::fault::unwritable;
use crate::io::format::Source;
use crate::io::format::npy::{Header, NATIVE, NOT_A_TIME};
use crate::io::table::{Batch, Column, EXACT, Style, Told, counts, doubles, rectangular};
use crate::{Result, limits};

pub(super) struct Npz<'w> {
    to: Out<'w>,
    heading: Heading<'w>,
    spool: File,
    /// For each column, where each batch of it starts.
    starts: Vec<Vec<u64>>,
    rows: usize,
}

/// How NumPy holds some values without losing any.
#[derive(Clone, PartialEq)]
enum Coding {
    Native(&'static str),
    Boolean,
    /// With NaN for a null.
    Doubles,
    Times(String),
    /// Each row as its text. NumPy has no other way for decimals, zones, structs or ragged lists.
    Text,
}

fn coding(leaves: &ArrayRef) -> Coding {
    let step = |unit: &TimeUnit| ["s", "ms", "us", "ns"][*unit as usize];
    let native = NATIVE.iter().find(|(_, own)| own == leaves.data_type());
    let is_exact =
        || doubles(leaves, "").is_ok_and(|values| !values.iter().any(|value| value.abs() >= EXACT));
    match (leaves.data_type(), native) {
        (_, Some((code, _))) if leaves.null_count() == 0 => Coding::Native(code),
        (DataType::Boolean, _) if leaves.null_count() == 0 => Coding::Boolean,
        (own, _)
            if own.is_floating()
                || (own.is_integer() || matches!(own, DataType::Boolean | DataType::Null)) && is_exact() =>
        {
            Coding::Doubles
        }
        (DataType::Date32, _) => Coding::Times("M8[D]".into()),
        (DataType::Timestamp(unit, None), _) => Coding::Times(format!("M8[{}]", step(unit))),
        (DataType::Duration(unit), _) => Coding::Times(format!("m8[{}]", step(unit))),
        _ => Coding::Text,
    }
}

fn bytes(leaves: &ArrayRef, coding: &Coding) -> Result<Vec<u8>> {
    Ok(match coding {
        Coding::Native(_) => {
            let data = leaves.to_data();
            let width = leaves.data_type().primitive_width().unwrap_or(0);
            data.buffers()[0][data.offset() * width..][..leaves.len() * width].to_vec()
        }
        Coding::Boolean => leaves.as_boolean().values().iter().map(u8::from).collect(),
        Coding::Times(_) => {
            let counts = counts(leaves).into_iter().flatten().enumerate();
            counts
                .flat_map(|(row, count)| if leaves.is_null(row) { NOT_A_TIME } else { count }.to_le_bytes())
                .collect()
        }
        Coding::Doubles | Coding::Text => {
            doubles(leaves, "")?.into_iter().flat_map(f64::to_le_bytes).collect()
        }
    })
}

impl<'w> Npz<'w> {
    pub(super) fn new(heading: Heading<'w>, to: Out<'w>) -> Result<Self> {
        let spool = tempfile::tempfile().map_err(unwritable)?;
        Ok(Self { to, starts: vec![Vec::new(); heading.origins.len()], heading, spool, rows: 0 })
    }
}

/// The batches of one column.
struct Spooled<'s> {
    spool: &'s File,
    starts: &'s [u64],
    field: &'s FieldRef,
    rows: usize,
}

impl Spooled<'_> {
    fn each(&self, mut take: impl FnMut(ArrayRef) -> Result<()>) -> Result<()> {
        for &start in self.starts {
            let mut file = BufReader::new(self.spool);
            file.seek(SeekFrom::Start(start)).map_err(unwritable)?;
            for batch in StreamReader::try_new(file, None).map_err(unwritable)? {
                take(Arc::clone(batch.map_err(unwritable)?.column(0)))?;
            }
        }
        Ok(())
    }

    /// The coding and the axes that suit all batches.
    fn form(&self) -> Result<(Coding, Vec<usize>)> {
        let mut all = None::<(Coding, Vec<usize>)>;
        let mut is_exact = true;
        self.each(|array| {
            let (leaves, axes) = rectangular(&array).unwrap_or((array, Vec::new()));
            let own = coding(&leaves);
            is_exact &= !leaves.data_type().is_integer()
                || !doubles(&leaves, "")?.iter().any(|value| value.abs() >= EXACT);
            all = Some(match all.take() {
                Some((earlier, before))
                    if before != axes || earlier == Coding::Text || own == Coding::Text =>
                {
                    (Coding::Text, axes)
                }
                Some((earlier, _)) if earlier != own => (Coding::Doubles, axes),
                _ => (own, axes),
            });
            Ok(())
        })?;
        Ok(all
            .filter(|(coding, _)| *coding != Coding::Doubles || is_exact)
            .unwrap_or((Coding::Text, Vec::new())))
    }

    fn each_text(&self, mut take: impl FnMut(&str) -> std::io::Result<()>) -> Result<()> {
        self.each(|array| {
            let column = Column::typed(Arc::clone(self.field), array);
            let text = column.texts(Style::Exact)?;
            (0..column.array.len()).try_for_each(|row| take(&text(row))).map_err(unwritable)
        })
    }

    fn write_texts(&self, to: &mut dyn Write) -> Result<()> {
        let mut longest = 1;
        self.each_text(|text| {
            longest = longest.max(text.chars().count());
            Ok(())
        })?;
        check::at_most(
            "the number of characters in an array",
            longest.saturating_mul(self.rows),
            limits::VALUES,
        )?;
        to.write_all(&Header::written(&format!("<U{longest}"), &[self.rows])).map_err(unwritable)?;
        self.each_text(|text| {
            let padded = text.chars().map(u32::from).chain(std::iter::repeat(0)).take(longest);
            to.write_all(&padded.flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
        })
    }

    fn write(&self, to: &mut dyn Write) -> Result<()> {
        let (coding, axes) = self.form()?;
        let code = match &coding {
            Coding::Text => return self.write_texts(to),
            Coding::Native(code) => code,
            Coding::Boolean => "b1",
            Coding::Doubles => "f8",
            Coding::Times(code) => code.as_str(),
        };
        to.write_all(&Header::written(&format!("<{code}"), &[vec![self.rows], axes].concat()))
            .map_err(unwritable)?;
        self.each(|array| {
            to.write_all(&bytes(&rectangular(&array).map_or(array, |(leaves, _)| leaves), &coding)?)
                .map_err(unwritable)
        })
    }
}

impl Sink for Npz<'_> {
    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let mut spool = BufWriter::new(&self.spool);
        for batch in batches.iter().filter(|batch| batch.rows > 0) {
            self.rows += batch.rows;
            let fields = self.heading.schema.fields().iter().enumerate();
            for (k, field) in fields.filter(|(k, _)| !matches!(self.heading.origins[*k], Origin::Copied(_))) {
                self.starts[k].push(spool.stream_position().map_err(unwritable)?);
                let single = RecordBatch::try_from_iter_with_nullable([("", array(batch, k, field), true)])
                    .map_err(unwritable)?;
                let mut writer = StreamWriter::try_new(&mut spool, &single.schema()).map_err(unwritable)?;
                writer.write(&single).and_then(|()| writer.finish()).map_err(unwritable)?;
            }
        }
        spool.flush().map_err(unwritable)
    }

    fn finish(self: Box<Self>, _: &mut Told) -> Result<()> {
        let mut old = match &self.heading.table.first().source {
            Source::Arrays(arrays) => arrays.archive()?,
            _ => None,
        };
        let mut archive = ZipWriter::new_stream(self.to);
        for ((field, origin), starts) in
            self.heading.schema.fields().iter().zip(&self.heading.origins).zip(&self.starts)
        {
            // A name with a slash would make a folder for whoever unpacks the archive.
            let name = format!("{}.npy", field.name().replace(['/', '\\'], "_"));
            if let (&Origin::Copied(column), Some((old, positions))) = (origin, &mut old) {
                old.by_index_raw(positions[column])
                    .and_then(|entry| archive.raw_copy_file_rename(entry, name))
                    .map_err(unwritable)?;
                continue;
            }
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
            archive.start_file(name, options).map_err(unwritable)?;
            let mut to = BufWriter::new(&mut archive);
            Spooled { spool: &self.spool, starts, field, rows: self.rows }.write(&mut to)?;
            to.flush().map_err(unwritable)?;
        }
        archive.finish().map(drop).map_err(unwritable)
    }
}
