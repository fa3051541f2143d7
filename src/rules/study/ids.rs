//! Matching the ids of two tables, one of which may hold as text what the other holds as numbers.

use std::collections::HashMap;

use crate::table::{Column, Id, Kind};

/// The position of each of a table's ids.
pub struct IdIndex {
    exact: HashMap<Id, usize>,
    /// Of the text ids that spell a number, such as `0000001750`.
    spelled: HashMap<i64, usize>,
}

impl IdIndex {
    pub fn new(ids: &[Id]) -> Self {
        let spelled = ids.iter().zip(0..).filter_map(|(id, row)| Some((spelled_number(id)?, row)));
        Self { exact: ids.iter().cloned().zip(0..).collect(), spelled: spelled.collect() }
    }

    pub fn position(&self, id: &Id) -> Option<usize> {
        let as_other_kind = || match id {
            Id::Int(number) => self.spelled.get(number),
            Id::Text(_) => self.exact.get(&Id::Int(spelled_number(id)?)),
        };
        self.exact.get(id).or_else(as_other_kind).copied()
    }

    /// The position of each id. A run of one id, as in a long table, is looked up once.
    pub fn positions(&self, ids: &[Id]) -> Vec<Option<usize>> {
        let runs = ids.chunk_by(|a, b| a == b);
        runs.flat_map(|run| std::iter::repeat_n(self.position(&run[0]), run.len())).collect()
    }
}

/// An id as a column of `kind` would hold it, if it can.
pub fn as_kind(id: Id, kind: Kind) -> Option<Id> {
    match (&id, kind) {
        (Id::Text(_), Kind::Int) => spelled_number(&id).map(Id::Int),
        (Id::Int(number), Kind::Text) => Some(Id::Text(number.to_string().into())),
        _ => Some(id),
    }
}

/// A column of ids that has `kind` even when it is empty.
pub fn id_column(ids: Vec<Id>, kind: Kind) -> Column {
    if ids.is_empty() { Column::empty(kind) } else { ids.into() }
}

/// The first few distinct ids, to show in a message.
pub fn examples(ids: &[Id]) -> String {
    let shown: Vec<String> = ids.chunk_by(|a, b| a == b).take(3).map(|run| format!("`{}`", run[0])).collect();
    shown.join(", ")
}

fn spelled_number(id: &Id) -> Option<i64> {
    if let Id::Text(text) = id { text.trim().parse().ok() } else { None }
}
