//! Rows that are arrays themselves.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray};
use arrow_schema::Field;

/// Where each element of a row is stored, in C order. Each axis comes as its length and its stride.
pub(super) fn offsets(axes: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    axes.fold(vec![0], |offsets, (length, stride)| {
        offsets.iter().flat_map(|offset| (0..length).map(move |index| offset + index * stride)).collect()
    })
}

/// Elements in C order, as rows with these axes. None may be empty, and the elements must fill whole rows.
pub(super) fn nested(elements: ArrayRef, axes: &[usize]) -> ArrayRef {
    axes.iter().rev().fold(elements, |inner, &length| {
        let field = Arc::new(Field::new_list_field(inner.data_type().clone(), true));
        Arc::new(FixedSizeListArray::new(field, length as i32, inner, None))
    })
}
