//! The header of a NumPy array, and what its type means in Arrow.

use std::io::Read;
use std::sync::Arc;

use arrow_schema::{DataType, Field, TimeUnit};
use serde::Deserialize;

use crate::io::fault::{broken, damaged};
use crate::{Error, Result};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself reads no longer header unasked, and we take a hundred times that.
const LONGEST: u32 = 1_000_000;
/// NumPy has no more.
const AXES: usize = 64;

#[derive(Deserialize)]
pub(in crate::io) struct Header {
    descr: serde_json::Value,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<usize>,
}

/// How one element is stored.
#[derive(Clone)]
pub(super) struct Element {
    pub(super) data_type: DataType,
    pub(super) coding: Coding,
    pub(super) bytes: usize,
    pub(super) is_big_endian: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coding {
    /// As Arrow stores it.
    Native,
    Boolean,
    /// Four bytes for each character.
    Unicode,
    Bytes,
    /// A count of steps, each so many of Arrow's units long.
    Steps(i64),
    /// A count of steps from 1970, each so many months long.
    Months(i64),
}

/// The type of a `datetime64` or `timedelta64` with a step such as `[15m]`.
fn time(is_moment: bool, step: &str) -> Option<(DataType, Coding)> {
    const DAY: i64 = 86_400;
    let step = step.strip_prefix('[')?.strip_suffix(']')?;
    let name = step.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: i64 =
        if name == step { 1 } else { step[..step.len() - name.len()].parse::<u32>().ok()?.into() };
    let (unit, each) = match name {
        "Y" if is_moment => return Some((DataType::Date32, Coding::Months(12 * count))),
        "M" if is_moment => return Some((DataType::Date32, Coding::Months(count))),
        "W" if is_moment => return Some((DataType::Date32, Coding::Steps(7 * count))),
        "D" if is_moment => return Some((DataType::Date32, Coding::Steps(count))),
        "W" => (TimeUnit::Second, 7 * DAY),
        "D" => (TimeUnit::Second, DAY),
        "h" => (TimeUnit::Second, 3600),
        "m" => (TimeUnit::Second, 60),
        "s" => (TimeUnit::Second, 1),
        "ms" => (TimeUnit::Millisecond, 1),
        "us" => (TimeUnit::Microsecond, 1),
        "ns" => (TimeUnit::Nanosecond, 1),
        _ => return None,
    };
    Some((
        if is_moment { DataType::Timestamp(unit, None) } else { DataType::Duration(unit) },
        Coding::Steps(each * count),
    ))
}

/// The types that NumPy and Arrow store alike, by NumPy's code.
pub(in crate::io) const NATIVE: [(&str, DataType); 11] = [
    ("f8", DataType::Float64),
    ("f4", DataType::Float32),
    ("f2", DataType::Float16),
    ("i8", DataType::Int64),
    ("i4", DataType::Int32),
    ("i2", DataType::Int16),
    ("i1", DataType::Int8),
    ("u8", DataType::UInt64),
    ("u4", DataType::UInt32),
    ("u2", DataType::UInt16),
    ("u1", DataType::UInt8),
];

fn element(descr: &str) -> Option<Element> {
    let code = descr.strip_prefix(['<', '>', '|', '='])?;
    let size = || code.get(1..)?.parse::<u32>().ok().map(|size| size as usize);
    let (data_type, coding, bytes) = match code.split_at_checked(1)? {
        ("b", "1") => (DataType::Boolean, Coding::Boolean, 1),
        ("U", _) => (DataType::Utf8, Coding::Unicode, 4 * size()?),
        ("S", _) => (DataType::Utf8, Coding::Bytes, size()?),
        (kind @ ("M" | "m"), rest) => {
            let (data_type, coding) = time(kind == "M", rest.strip_prefix('8')?)?;
            (data_type, coding, 8)
        }
        _ => (NATIVE.iter().find(|(name, _)| *name == code)?.1.clone(), Coding::Native, size()?),
    };
    (bytes > 0).then(|| Element { data_type, coding, bytes, is_big_endian: descr.starts_with('>') })
}

fn structured() -> Error {
    Error::input("the array has a structured type")
        .with_hint("save each field as an array of its own, with numpy.savez")
}

pub(super) fn pickled() -> Error {
    Error::input("the array holds pickled Python objects, which are never loaded")
        .with_hint("save it with .astype(float), or labels with .astype(str)")
}

impl Header {
    /// Leaves the reader at the first element.
    pub(super) fn read(reader: &mut dyn Read) -> Result<Self> {
        let mut start = [0; MAGIC.len() + 2];
        reader.read_exact(&mut start).map_err(broken)?;
        let mut length = [0; 4];
        reader.read_exact(&mut length[..if start[MAGIC.len()] == 1 { 2 } else { 4 }]).map_err(broken)?;
        let length =
            Some(u32::from_le_bytes(length)).filter(|&length| length <= LONGEST && start.starts_with(MAGIC));
        let mut python = vec![0; length.ok_or_else(damaged)? as usize];
        reader.read_exact(&mut python).map_err(broken)?;
        // The header is a Python dictionary, which these few changes make JSON.
        let mut json: String = String::from_utf8_lossy(&python).split_whitespace().collect();
        for (ours, theirs) in [
            ("'", "\""),
            ("True", "true"),
            ("False", "false"),
            ("(", "["),
            (")", "]"),
            (",]", "]"),
            (",}", "}"),
        ] {
            json = json.replace(ours, theirs);
        }
        serde_json::from_str::<Self>(&json)
            .ok()
            .filter(|header| header.shape.len() <= AXES)
            .ok_or_else(damaged)
    }

    /// What stands before the elements of a C-ordered array.
    pub(in crate::io) fn written(descr: &str, shape: &[usize]) -> Vec<u8> {
        /// NumPy aligns the elements to this.
        const ALIGNMENT: usize = 64;
        let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
        let text =
            format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({}), }}", shape.trim_end());
        let before = MAGIC.len() + 4;
        let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
        let text = format!("{text:0$}\n", length - 1);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
    }

    pub(super) fn element(&self) -> Result<Element> {
        match self.descr.as_str().ok_or_else(structured)? {
            "|O" => Err(pickled()),
            descr => element(descr).ok_or_else(|| {
                Error::input(format!("arrays of type {descr} are not supported"))
                    .with_hint("save it with .astype(float)")
            }),
        }
    }

    pub(super) fn axes(&self) -> &[usize] {
        self.shape.get(1..).unwrap_or_default()
    }

    /// The elements of one row.
    pub(super) fn width(&self) -> usize {
        self.axes().iter().fold(1, |width, &length| width.saturating_mul(length))
    }

    /// The type of one row. The axes must be short enough for Arrow to count.
    pub(super) fn data_type(&self, element: &Element) -> DataType {
        let list = |inner, &length: &usize| {
            DataType::FixedSizeList(Arc::new(Field::new_list_field(inner, true)), length as i32)
        };
        self.axes().iter().rev().fold(element.data_type.clone(), list)
    }
}
