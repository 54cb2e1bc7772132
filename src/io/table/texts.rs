//! A column's cells as text, whatever format they came from. Different values give different texts.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::{DataType, Field, TimeUnit};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp, civil};

use super::Column;
use super::ragged::elements;
use crate::base::moment::{EPOCH, Moment};
use crate::base::text::normal;
use crate::io::cells::{self, Codes, is_missing};
use crate::io::format::{Spelling, csv, pandas};
use crate::{Error, Result};

/// What a text is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Style {
    /// To name a group or a class: short, and one for equal values.
    Label,
    /// To be written to another file: with all that the cell holds.
    Exact,
}

/// The text of a row.
pub(in crate::io) type Texts<'a> = Box<dyn Fn(usize) -> Cow<'a, str> + 'a>;

/// The whole numbers in which an array of dates, times or durations counts.
pub(in crate::io) fn counts(array: &dyn Array) -> Option<Vec<i64>> {
    let data = array.to_data();
    match array.data_type().primitive_width()? {
        4 => Some(data.buffer::<i32>(0)[..array.len()].iter().map(|&count| count.into()).collect()),
        8 => Some(data.buffer::<i64>(0)[..array.len()].to_vec()),
        _ => None,
    }
}

pub(super) fn duration(count: i64, unit: TimeUnit) -> SignedDuration {
    match unit {
        TimeUnit::Second => SignedDuration::from_secs(count),
        TimeUnit::Millisecond => SignedDuration::from_millis(count),
        TimeUnit::Microsecond => SignedDuration::from_micros(count),
        TimeUnit::Nanosecond => SignedDuration::from_nanos(count),
    }
}

/// As the clocks of its zone showed it.
fn moment(since_1970: SignedDuration, zone: Option<&TimeZone>, has_time: bool) -> String {
    let offset_in =
        |zone: &TimeZone| Timestamp::from_duration(since_1970).map_or(Offset::UTC, |at| zone.to_offset(at));
    let offset = zone.map(offset_in);
    let ahead = SignedDuration::from_secs(offset.map_or(0, Offset::seconds).into());
    match EPOCH.checked_add(since_1970.saturating_add(ahead)).map(|clock| Moment { clock, offset }) {
        Ok(moment) if has_time => format!("{moment:#}"),
        Ok(moment) => moment.to_string(),
        Err(_) => format!("{since_1970:#} after 1970"),
    }
}

fn temporal<'a>(array: &dyn Array, style: Style) -> Option<Texts<'a>> {
    const DAY: i64 = 86_400;
    let spell: Box<dyn Fn(i64) -> String> = match *array.data_type() {
        DataType::Date32 => Box::new(|days| moment(SignedDuration::from_secs(days * DAY), None, false)),
        DataType::Date64 => Box::new(|count| moment(SignedDuration::from_millis(count), None, false)),
        DataType::Timestamp(unit, ref zone) => {
            let named =
                |name: &str| DateTimeParser::new().parse_time_zone_with(&TimeZoneDatabase::bundled(), name);
            let zone = zone.as_deref().map(|name| named(name).unwrap_or(TimeZone::UTC));
            Box::new(move |count| moment(duration(count, unit), zone.as_ref(), style == Style::Exact))
        }
        DataType::Time32(unit) | DataType::Time64(unit) => {
            Box::new(move |count| civil::Time::midnight().wrapping_add(duration(count, unit)).to_string())
        }
        DataType::Duration(unit) => Box::new(move |count| format!("{:#}", duration(count, unit))),
        _ => return None,
    };
    let counts = counts(array)?;
    Some(Box::new(move |row| spell(counts[row]).into()))
}

fn binary<'a>(bytes: &'a [u8], field: Option<&Field>) -> Cow<'a, str> {
    let hex = |part: &[u8]| part.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    if bytes.len() == 16 && field.and_then(Field::extension_type_name) == Some("arrow.uuid") {
        return [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-").into();
    }
    str::from_utf8(bytes).map_or_else(|_| format!("0x{}", hex(bytes)).into(), Cow::Borrowed)
}

/// As a label, NaN is missing and zero has no sign.
fn float<F: zmij::Float + num_traits::Float + ToString>(value: F, style: Style) -> Cow<'static, str> {
    match style {
        Style::Label if value.is_nan() => "".into(),
        Style::Label => (value + F::zero()).to_string().into(),
        Style::Exact => zmij::Buffer::new().format(value).to_owned().into(),
    }
}

/// The texts of an array of single values, in the rows that are not null.
pub(super) fn scalar<'a>(array: &'a dyn Array, field: Option<&'a Field>, style: Style) -> Option<Texts<'a>> {
    macro_rules! each {
        ($typed:expr, |$array:ident, $row:ident| $text:expr) => {{
            let $array = $typed;
            Some(Box::new(move |$row| $text.into()))
        }};
    }
    macro_rules! whole {
        ($Type:ty) => {
            each!(array.as_primitive::<$Type>(), |numbers, row| numbers.value(row).to_string())
        };
    }
    macro_rules! decimal {
        ($Type:ty) => {
            each!(array.as_primitive::<$Type>(), |numbers, row| numbers.value_as_string(row))
        };
    }
    match array.data_type() {
        DataType::Null => Some(Box::new(|_| "".into())),
        DataType::Boolean => {
            each!(array.as_boolean(), |truths, row| if truths.value(row) { "true" } else { "false" })
        }
        DataType::Int8 => whole!(Int8Type),
        DataType::Int16 => whole!(Int16Type),
        DataType::Int32 => whole!(Int32Type),
        DataType::Int64 if let Some(spell) = field.and_then(pandas::periods) => {
            each!(array.as_primitive::<Int64Type>(), |counts, row| spell(counts.value(row)))
        }
        DataType::Int64 => whole!(Int64Type),
        DataType::UInt8 => whole!(UInt8Type),
        DataType::UInt16 => whole!(UInt16Type),
        DataType::UInt32 => whole!(UInt32Type),
        DataType::UInt64 => whole!(UInt64Type),
        DataType::Float16 => {
            each!(array.as_primitive::<Float16Type>(), |all, row| float(all.value(row).to_f32(), style))
        }
        DataType::Float32 => {
            each!(array.as_primitive::<Float32Type>(), |all, row| float(all.value(row), style))
        }
        DataType::Float64 => {
            each!(array.as_primitive::<Float64Type>(), |all, row| float(all.value(row), style))
        }
        DataType::Decimal32(..) => decimal!(Decimal32Type),
        DataType::Decimal64(..) => decimal!(Decimal64Type),
        DataType::Decimal128(..) => decimal!(Decimal128Type),
        DataType::Decimal256(..) => decimal!(Decimal256Type),
        DataType::Utf8 => each!(array.as_string::<i32>(), |texts, row| texts.value(row)),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), |texts, row| texts.value(row)),
        DataType::Utf8View => each!(array.as_string_view(), |texts, row| texts.value(row)),
        DataType::Binary => each!(array.as_binary::<i32>(), |all, row| binary(all.value(row), field)),
        DataType::LargeBinary => each!(array.as_binary::<i64>(), |all, row| binary(all.value(row), field)),
        DataType::BinaryView => each!(array.as_binary_view(), |all, row| binary(all.value(row), field)),
        DataType::FixedSizeBinary(_) => {
            each!(array.as_fixed_size_binary(), |all, row| binary(all.value(row), field))
        }
        DataType::Dictionary(..) => by_key(array, |values| scalar(values, field, style)),
        _ => temporal(array, style),
    }
}

/// The texts of a dictionary, from those of its values.
fn by_key<'a>(
    array: &'a dyn Array,
    texts: impl FnOnce(&'a dyn Array) -> Option<Texts<'a>>,
) -> Option<Texts<'a>> {
    let dictionary = array.as_any_dictionary();
    let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
    let value = texts(dictionary.values())?;
    Some(Box::new(move |row| value(keys[row])))
}

fn or_for_null<'a>(array: &dyn Array, null: &'static str, text: Texts<'a>) -> Texts<'a> {
    match array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Box::new(move |row| if nulls.is_null(row) { null.into() } else { text(row) }),
        None => text,
    }
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Each row as JSON, which has no NaN, and no infinity but a number too large to hold.
fn json<'a>(array: &'a dyn Array, field: Option<&'a Field>) -> Option<Texts<'a>> {
    let joined = |parts: &mut dyn Iterator<Item = Cow<'_, str>>| parts.collect::<Vec<_>>().join(",");
    let text: Texts<'a> = if let Some((starts, elements)) = elements(array) {
        let element = json(elements, None)?;
        Box::new(move |row| format!("[{}]", joined(&mut (starts[row]..starts[row + 1]).map(&element))).into())
    } else if let Some(parts) = array.as_struct_opt() {
        let named = |(field, part): (&'a std::sync::Arc<Field>, &'a arrow_array::ArrayRef)| {
            Some((json_string(field.name()), json(part, Some(field))?))
        };
        let parts: Vec<_> = parts.fields().iter().zip(parts.columns()).map(named).collect::<Option<_>>()?;
        let pairs =
            move |row| joined(&mut parts.iter().map(|(name, part)| format!("{name}:{}", part(row)).into()));
        Box::new(move |row| format!("{{{}}}", pairs(row)).into())
    } else if let Some(map) = array.as_map_opt() {
        let key = scalar(map.keys(), None, Style::Exact)?;
        let value = json(map.values(), None)?;
        let entries = |row: usize| map.offsets()[row] as usize..map.offsets()[row + 1] as usize;
        let pairs = move |row| {
            joined(&mut entries(row).map(|k| format!("{}:{}", json_string(&key(k)), value(k)).into()))
        };
        Box::new(move |row| format!("{{{}}}", pairs(row)).into())
    } else if array.as_any_dictionary_opt().is_some() {
        by_key(array, |values| json(values, field))?
    } else {
        let text = scalar(array, field, Style::Exact)?;
        let is_bare = array.data_type().is_numeric() && field.and_then(pandas::periods).is_none()
            || *array.data_type() == DataType::Boolean;
        Box::new(move |row| match text(row) {
            text if !is_bare => json_string(&text).into(),
            text if text == "NaN" => "null".into(),
            text if text.ends_with("inf") => text.replace("inf", "1e999").into(),
            text => text,
        })
    };
    Some(or_for_null(array, "null", text))
}

/// What a JSON value says, as text.
pub(super) fn from_json(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.contains('\\') => inner.into(),
        Some(inner) => serde_json::from_str::<String>(cell).map_or(inner.into(), Cow::Owned),
        None if cell == "null" => "".into(),
        None => cell.into(),
    }
}

/// A number's text without what does not change a whole number: zeros after the mark, and the sign of zero.
fn as_whole(text: &str) -> Option<&str> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    let is_whole = !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && ["0", "00"].contains(&fraction);
    is_whole.then_some(if digits == "0" { digits } else { whole })
}

/// The form in which a label meets those of other rows and files: 1.0 is 1, but 007 is not 7, and a moment is one in every
/// zone. `is_text` if its format says that it is no number.
pub(in crate::io) fn key(label: &str, is_text: bool) -> String {
    let looks_like_date =
        label.len() >= "2024-03-01".len() && b"-/".contains(&label.as_bytes()["2024".len()]);
    if let Some(found) = looks_like_date.then(|| Moment::parse(label)).flatten() {
        return moment(found.since_1970(), found.offset.map(|_| TimeZone::UTC).as_ref(), false);
    }
    match (as_whole(label), cells::boolean(label)) {
        (Some(whole), _) if !is_text => whole.into(),
        (_, Some(truth)) if !is_text => truth.to_string(),
        _ => normal(label),
    }
}

impl Column {
    /// Whether its array is one of texts.
    pub(in crate::io) fn holds_text(&self) -> bool {
        let values = self.array.as_any_dictionary_opt().map_or(&self.array, |dictionary| dictionary.values());
        matches!(values.data_type(), DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
    }

    /// Whether the format says that a cell is text, even if it looks like a number.
    pub(in crate::io) fn is_text_at(&self, row: usize) -> bool {
        match self.spelling {
            Spelling::Typed => self.holds_text(),
            Spelling::Json => self.array.as_string::<i32>().value(row).starts_with('"'),
            Spelling::Csv | Spelling::Plain => false,
        }
    }

    fn unspellable(&self) -> Error {
        Error::input(format!("{:?} has the type {}, which has no text", self.name(), self.array.data_type()))
    }

    /// Empty for a null. Lists and structs are no labels; their exact text is JSON.
    pub(in crate::io) fn texts(&self, style: Style) -> Result<Texts<'_>> {
        let stored = scalar(&self.array, Some(&self.field), style);
        let text: Texts<'_> = match (self.spelling, stored) {
            (Spelling::Csv, _) => {
                let cells = self.array.as_string::<i32>();
                let read = if style == Style::Label { csv::trimmed } else { csv::content };
                Box::new(move |row| read(cells.value(row)))
            }
            (Spelling::Json, _) => {
                let cells = self.array.as_string::<i32>();
                let is_gap = move |cell: &str| style == Style::Label && cell == "NaN";
                Box::new(move |row| {
                    Some(cells.value(row)).filter(|cell| !is_gap(cell)).map_or("".into(), from_json)
                })
            }
            (_, Some(text)) => text,
            _ if style == Style::Exact => self.json()?,
            _ if !self.array.data_type().is_nested() => return Err(self.unspellable()),
            _ => {
                let message =
                    format!("{:?} holds lists or structs, but one value for each row is needed", self.name());
                return Err(Error::input(message));
            }
        };
        Ok(or_for_null(&self.array, "", text))
    }

    /// The array's values as JSON.
    pub(in crate::io) fn json(&self) -> Result<Texts<'_>> {
        json(&self.array, Some(&self.field)).ok_or_else(|| self.unspellable())
    }

    /// With missing values empty. A word for which `is_name` holds is not missing, since a class may well be called None.
    pub(in crate::io) fn labels(&self, is_name: &dyn Fn(&str) -> bool, codes: &Codes) -> Result<Vec<String>> {
        let text = self.texts(Style::Label)?;
        let is_gap =
            |label: &str| codes.has(label) || self.lacks_nulls() && is_missing(label) && !is_name(label);
        Ok((0..self.array.len())
            .map(text)
            .map(|label| if is_gap(&label) { String::new() } else { label.into() })
            .collect())
    }
}
