//! Reading and writing the content behind references, wherever it is kept.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Blob, Digest, File, Metric, Part, TableRef};
use crate::error::{At, Error, Result};
use crate::table::codec::{self, Layout};
use crate::table::export::{Format, Writer};
use crate::table::{Column, Table, no_column};

/// A place that keeps bytes by their digest. Whatever it hands out has been checked against that digest.
pub trait Blobs: Sync {
    fn read_blob(&self, blob: &Blob) -> Result<Vec<u8>>;

    /// A file that holds the blob. It must not be changed.
    fn blob_path(&self, blob: &Blob) -> Result<PathBuf>;

    fn put(&self, bytes: &[u8]) -> Result<Blob>;

    /// Stores a file from a scratch folder, which it may move.
    fn put_path(&self, path: &Path) -> Result<Blob>;

    /// Exactly the bytes that were hashed, from a source or from the store.
    fn read(&self, file: &File) -> Result<Vec<u8>> {
        let Some(disk) = file.disk() else { return self.read_blob(&file.blob) };
        match std::fs::read(disk) {
            Ok(bytes) if Digest::of(&bytes) == file.blob.digest => Ok(bytes),
            _ => Err(Error::SourceChanged(file.shown().to_owned())),
        }
    }

    /// Where to open a file too large to read whole. The engine checks after the node that no source changed.
    fn path(&self, file: &File) -> Result<PathBuf> {
        file.disk().map_or_else(|| self.blob_path(&file.blob), |disk| Ok(disk.clone()))
    }

    fn part(&self, part: &Part) -> Result<Table> {
        codec::decode(&self.read_blob(&part.blob)?).at(part.blob.digest.short())
    }

    fn table(&self, table: &TableRef) -> Result<Table> {
        let mut whole = Table::empty(&table.schema);
        for part in &table.parts {
            whole.append(self.part(part)?)?;
        }
        Ok(whole)
    }

    fn metrics(&self, table: &TableRef) -> Result<Vec<Metric>> {
        Metric::from_table(&self.table(table)?)
    }

    /// Opens a table to read a column at a time.
    fn columns(&self, table: &TableRef) -> Result<ColumnReader> {
        let open = |part: &Part| {
            let path = self.blob_path(&part.blob)?;
            let layout = std::fs::File::open(&path).and_then(|mut file| Layout::read(&mut file)).at(&path)?;
            Ok((path, layout))
        };
        let indices = table.schema.iter().map(|field| field.name.clone()).zip(0..).collect();
        let parts = table.parts.iter().map(open).collect::<Result<_>>()?;
        Ok(ColumnReader { table: table.clone(), indices, parts })
    }

    /// Writes a table as a file, a part at a time. `shown` names that file in errors.
    fn export(
        &self,
        table: &TableRef,
        format: Format,
        out: &mut (dyn Write + Send),
        shown: &Path,
    ) -> Result<()> {
        let mut writer = Writer::new(format, &table.schema, out).at(shown)?;
        for part in &table.parts {
            writer.write(&self.part(part)?).at(shown)?;
        }
        writer.finish().at(shown)
    }

    /// Stores a table, in a part per year if every row has a `year`. Rows keep their order within a year.
    fn put_table(&self, table: &Table) -> Result<TableRef> {
        let Some(by_year) = table.rows_by_year() else { return self.put_whole_table(table) };
        let part = |(year, rows): (i32, Vec<usize>)| {
            Ok(Part {
                year: Some(year),
                rows: rows.len(),
                blob: self.put(&codec::encode(&table.take(&rows)))?,
            })
        };
        Ok(TableRef {
            schema: table.schema().into(),
            parts: by_year.into_par_iter().map(part).collect::<Result<_>>()?,
        })
    }

    /// Stores a table in one part, with its rows in their order.
    fn put_whole_table(&self, table: &Table) -> Result<TableRef> {
        let part = Part { year: None, rows: table.rows(), blob: self.put(&codec::encode(table))? };
        Ok(TableRef { schema: table.schema().into(), parts: vec![part] })
    }
}

/// A stored table that is read a column at a time, from any thread.
pub struct ColumnReader {
    table: TableRef,
    indices: HashMap<String, usize>,
    parts: Vec<(PathBuf, Layout)>,
}

impl ColumnReader {
    /// One column, through all the parts.
    pub fn column(&self, name: &str) -> Result<Column> {
        let names = || self.table.schema.iter().map(|field| field.name.as_str());
        let index = *self.indices.get(name).ok_or_else(|| no_column(name, names()))?;
        let mut whole = Column::empty(self.table.schema[index].kind);
        for (path, layout) in &self.parts {
            let piece =
                std::fs::File::open(path).and_then(|mut file| layout.column(&mut file, index)).at(path)?;
            whole.append(piece).map_err(|_| Error::internal("a table's parts differ in their columns"))?;
        }
        Ok(whole)
    }
}
