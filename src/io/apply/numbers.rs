//! Repaired numbers as a column, in the precision and the kind of list that the old ones had.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, FixedSizeListArray, Float32Array, Float64Array, GenericListArray, OffsetSizeTrait,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef};

use crate::repair::Repaired;

fn inner(data_type: &DataType) -> Option<&FieldRef> {
    match data_type {
        DataType::List(inner) | DataType::LargeList(inner) | DataType::FixedSizeList(inner, _) => Some(inner),
        _ => None,
    }
}

pub(super) fn leaf(data_type: &DataType) -> &DataType {
    inner(data_type).map_or(data_type, |inner| leaf(inner.data_type()))
}

pub(super) fn is_single(data_type: &DataType) -> bool {
    matches!(leaf(data_type), DataType::Float32 | DataType::Float16)
}

/// The type of rows with these axes, as near to the `old` one as it can be.
pub(super) fn data_type(axes: &[usize], old: Option<&DataType>, is_single: bool) -> DataType {
    let Some((&length, rest)) = axes.split_first() else {
        return if is_single { DataType::Float32 } else { DataType::Float64 };
    };
    let old_inner = old.and_then(inner);
    let name = old_inner.map_or(Field::LIST_FIELD_DEFAULT_NAME, |field| field.name());
    let field = Arc::new(Field::new(
        name,
        data_type(rest, old_inner.map(|field| field.data_type()), is_single),
        true,
    ));
    match old {
        Some(DataType::List(_)) => DataType::List(field),
        Some(DataType::LargeList(_)) => DataType::LargeList(field),
        _ => DataType::FixedSizeList(field, length as i32),
    }
}

fn lists<O: OffsetSizeTrait>(field: &FieldRef, length: usize, elements: ArrayRef) -> ArrayRef {
    let offsets = OffsetBuffer::from_repeated_length(length, elements.len() / length);
    Arc::new(GenericListArray::<O>::new(Arc::clone(field), offsets, elements, None))
}

/// Row after row, in a [`data_type`] for these axes. NaN becomes null.
pub(super) fn array(
    values: Vec<f64>,
    axes: &[usize],
    data_type: &DataType,
    is_probability: bool,
) -> ArrayRef {
    if let (Some(field), Some((&length, rest))) = (inner(data_type), axes.split_first()) {
        let elements = array(values, rest, field.data_type(), is_probability);
        return match data_type {
            DataType::List(_) => lists::<i32>(field, length, elements),
            DataType::LargeList(_) => lists::<i64>(field, length, elements),
            _ => Arc::new(FixedSizeListArray::new(Arc::clone(field), length as i32, elements, None)),
        };
    }
    let nulls = values
        .iter()
        .any(|value| value.is_nan())
        .then(|| NullBuffer::from_iter(values.iter().map(|value| !value.is_nan())));
    if is_single(data_type) {
        return Arc::new(Float32Array::new(
            values.iter().map(|&value| Repaired::single(value, is_probability)).collect(),
            nulls,
        ));
    }
    Arc::new(Float64Array::new(values.into(), nulls))
}
