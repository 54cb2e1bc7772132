//! NumPy's elements as Arrow arrays.

use std::sync::Arc;

use arrow_array::types::{Date32Type, Int64Type};
use arrow_array::{Array, ArrayRef, BooleanArray, PrimitiveArray, StringArray, make_array};
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use jiff::Span;

use super::header::{Coding, Element};
use crate::base::moment::EPOCH;
use crate::io::fault::{damaged, unreadable};
use crate::{Error, Result};

/// How NumPy stores a missing time.
pub(in crate::io) const NOT_A_TIME: i64 = i64::MIN;

/// The same values and nulls under another type of the same width.
fn retyped(
    array: &dyn Array,
    data_type: &DataType,
    length: usize,
    values: Option<Buffer>,
) -> Result<ArrayRef> {
    let mut builder = array.to_data().into_builder().data_type(data_type.clone()).len(length);
    if let Some(values) = values {
        builder = builder.buffers(vec![values]).align_buffers(true);
    }
    builder.build().map(make_array).map_err(unreadable)
}

fn times(bytes: &[u8], element: &Element) -> Result<ArrayRef> {
    let convert = |count: i64| match element.coding {
        Coding::Months(each) => {
            let date = EPOCH.checked_add(Span::new().try_months(count.checked_mul(each)?).ok()?).ok()?;
            Some(date.duration_since(EPOCH).as_hours() / 24)
        }
        Coding::Steps(each) => count.checked_mul(each),
        _ => None,
    };
    let beyond = || Error::input("the array holds a time too far from the present");
    let counts = bytes.as_chunks().0.iter().map(|&count| i64::from_le_bytes(count));
    let counts =
        counts.map(|count| (count != NOT_A_TIME).then(|| convert(count).ok_or_else(beyond)).transpose());
    let counts: PrimitiveArray<Int64Type> = counts.collect::<Result<_>>()?;
    if element.data_type == DataType::Date32 {
        return Ok(Arc::new(counts.try_unary::<_, Date32Type, _>(i32::try_from).map_err(|_| beyond())?));
    }
    retyped(&counts, &element.data_type, counts.len(), None)
}

fn text(bytes: &[u8], coding: Coding) -> Option<String> {
    let mut text: String = match coding {
        Coding::Unicode => {
            bytes.as_chunks().0.iter().map(|&code| char::from_u32(u32::from_le_bytes(code))).collect()
        }
        _ => str::from_utf8(bytes).ok().map(Into::into),
    }?;
    text.truncate(text.trim_end_matches('\0').len());
    Some(text)
}

pub(super) fn array(mut bytes: Vec<u8>, element: &Element) -> Result<ArrayRef> {
    if element.is_big_endian && element.coding != Coding::Bytes {
        let unit = if element.coding == Coding::Unicode { 4 } else { element.bytes };
        bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
    }
    match element.coding {
        Coding::Native => {
            let empty = arrow_array::new_empty_array(&element.data_type);
            retyped(&empty, &element.data_type, bytes.len() / element.bytes, Some(bytes.into()))
        }
        Coding::Boolean => {
            Ok(Arc::new(BooleanArray::from(bytes.iter().map(|&byte| byte != 0).collect::<Vec<_>>())))
        }
        Coding::Unicode | Coding::Bytes => {
            let texts: Option<Vec<String>> =
                bytes.chunks(element.bytes).map(|each| text(each, element.coding)).collect();
            let fault = || {
                if element.coding == Coding::Bytes {
                    Error::input("the array's text is not UTF-8")
                } else {
                    damaged()
                }
            };
            Ok(Arc::new(StringArray::from(texts.ok_or_else(fault)?)))
        }
        Coding::Steps(_) | Coding::Months(_) => times(&bytes, element),
    }
}
