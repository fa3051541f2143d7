//! Values as they travel between nodes: the data, where it came from, and the marks that it carries.

use std::sync::Arc;

use super::listing::glob_matcher;
use crate::error::{Error, Result, suggest};
use crate::record::{Data, Dir, Edge, File, Marks, Origin, StepId, TableRef, Wire};
use crate::spec::{PathKind, SourcePath};

#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub from: Vec<Edge>,
    pub marks: Marks,
}

/// The ends that a stage's wires can start from.
pub trait Ends {
    fn input(&self, port: &str) -> Result<Value>;
    fn output(&self, step: StepId, name: &str) -> Result<Value>;
}

/// The outputs of other nodes that a wire carries.
pub fn outputs_in(wire: &Wire) -> Vec<(StepId, &str)> {
    match wire {
        Wire::Output(step, name) => vec![(*step, name)],
        Wire::Years(inner, _) => outputs_in(inner),
        Wire::Stack(wires) => wires.iter().flat_map(outputs_in).collect(),
        Wire::Many(wires) | Wire::Folder(wires) => {
            wires.iter().flat_map(|(_, wire)| outputs_in(wire)).collect()
        }
        Wire::Input(_) | Wire::PartOf(..) | Wire::Literal(_) => Vec::new(),
    }
}

/// What a wire carries.
pub fn follow(wire: &Wire, ends: &dyn Ends) -> Result<Value> {
    let labelled = |wires: &[(String, Wire)]| -> Result<Vec<(String, Value)>> {
        wires.iter().map(|(label, wire)| Ok((label.clone(), follow(wire, ends)?))).collect()
    };
    match wire {
        Wire::Input(port) => ends.input(port),
        Wire::Output(step, name) => ends.output(*step, name),
        Wire::Literal(data) => Ok(Value::bare(data.clone())),
        Wire::PartOf(port, data) => Ok(ends.input(port)?.part(data)),
        Wire::Years(inner, years) => Ok(follow(inner, ends)?.only_years(years)),
        Wire::Many(wires) => Ok(Value::many(labelled(wires)?)),
        Wire::Stack(wires) => stack(wires.iter().map(|wire| follow(wire, ends)).collect::<Result<_>>()?),
        Wire::Folder(wires) => {
            let mut members = labelled(wires)?;
            members.retain(|(_, value)| !matches!(value.data, Data::Absent(_)));
            let file = |(name, value): &(String, Value)| {
                Ok(File { name: name.clone(), ..value.data.as_file()?.clone() })
            };
            let dir = Dir::new(members.iter().map(file).collect::<Result<_>>()?);
            Ok(Value::joined(Data::Dir(Arc::new(dir)), members.into_iter().map(|(_, value)| value)))
        }
    }
}

fn stack(values: Vec<Value>) -> Result<Value> {
    let mut tables = values
        .iter()
        .filter(|value| !matches!(value.data, Data::Absent(_)))
        .map(|value| value.data.as_table());
    let Some(first) = tables.next() else {
        let data =
            values.first().map_or(Data::Table(TableRef { schema: [].into(), parts: Vec::new() }), |value| {
                value.data.clone()
            });
        return Ok(Value::joined(data, values));
    };
    let mut whole = first?.clone();
    for table in tables {
        let table = table?;
        // A table without rows cannot tell whole-number ids from text ones.
        if whole.rows() == 0 {
            whole = table.clone();
        } else if table.schema == whole.schema {
            whole.parts.extend(&table.parts);
        } else if table.rows() > 0 {
            return Err(Error::internal("tables with different columns were stacked"));
        }
    }
    whole.parts.sort_by_key(|part| part.year);
    Ok(Value::joined(Data::Table(whole), values))
}

impl Value {
    /// Data that comes from no input.
    pub fn bare(data: Data) -> Self {
        Self { data, from: Vec::new(), marks: Marks::default() }
    }

    fn joined(data: Data, pieces: impl IntoIterator<Item = Self>) -> Self {
        pieces.into_iter().fold(Self::bare(data), |mut whole, piece| {
            whole.from.extend(piece.from);
            Self { marks: whole.marks | piece.marks, ..whole }
        })
    }

    pub fn many(members: Vec<(String, Self)>) -> Self {
        let marks = members.iter().fold(Marks::default(), |marks, (_, member)| marks | member.marks);
        let split = |(label, member): (String, Self)| {
            ((label.clone(), member.data), Edge::Member(label, member.from))
        };
        let (data, from) = members.into_iter().map(split).unzip();
        Self { data: Data::Many(data), from, marks }
    }

    fn only_years(self, years: &[i32]) -> Self {
        fn of_data(data: Data, years: &[i32]) -> Data {
            match data {
                Data::Table(table) => Data::Table(table.only(|year| years.contains(&year))),
                Data::Many(members) => Data::Many(
                    members.into_iter().map(|(label, data)| (label, of_data(data, years))).collect(),
                ),
                other => other,
            }
        }
        fn of_edges(mut edges: Vec<Edge>, kept: &[i32]) -> Vec<Edge> {
            edges.retain_mut(|edge| match edge {
                Edge::Node { years: Some(years), .. } => {
                    years.retain(|year| kept.contains(year));
                    !years.is_empty()
                }
                Edge::Member(_, inner) => {
                    *inner = of_edges(std::mem::take(inner), kept);
                    true
                }
                _ => true,
            });
            edges
        }
        Self { data: of_data(self.data, years), from: of_edges(self.from, years), marks: self.marks }
    }

    /// A part that a planner cut out. Where it is some of the source files, only those stay behind it.
    fn part(mut self, data: &Data) -> Self {
        let files = data.files();
        if !files.is_empty() && files.iter().all(|file| file.disk().is_some()) {
            self.from = vec![Edge::Sources(files.iter().map(|file| file.shown().to_owned()).collect())];
        }
        Self { data: data.clone(), ..self }
    }

    /// What lies at a path in this folder, which is the output `address`. None if optional and not there.
    pub fn within(mut self, address: &str, source: &SourcePath) -> Result<Option<Self>> {
        let Data::Dir(dir) = &self.data else { return Ok(Some(self)) };
        let renamed = |file: &File, name: &str| {
            let origin = Origin { shown: format!("{address}/{}", file.name), disk: None, stamp: None };
            File { name: name.to_owned(), origin: Some(Arc::new(origin)), ..file.clone() }
        };
        let folder = |files: Vec<File>, glob| {
            (!files.is_empty()).then(|| Data::Dir(Arc::new(Dir { files, path: None, glob })))
        };
        let found = match source.kind {
            PathKind::File => {
                let name = source.path.rsplit('/').next().unwrap_or_default();
                dir.get(&source.path).map(|file| Data::File(renamed(file, name)))
            }
            PathKind::Dir => {
                let inside = |file: &File| {
                    Some(renamed(file, file.name.strip_prefix(&source.path)?.strip_prefix('/')?))
                };
                folder(dir.files.iter().filter_map(inside).collect(), false)
            }
            PathKind::Glob => {
                let glob = glob_matcher(source, &source.path)?;
                folder(
                    dir.files
                        .iter()
                        .filter(|file| glob.is_match(&file.name))
                        .map(|file| renamed(file, &file.name))
                        .collect(),
                    true,
                )
            }
        };
        let Some(data) = found else {
            let cause = format!("`{address}` holds nothing at `{}`", source.path);
            let remedy = || suggest(&source.path, dir.files.iter().map(|file| &file.name));
            return if source.optional {
                Ok(None)
            } else {
                Err(Error::input(&source.given_at, cause, remedy()))
            };
        };
        for edge in &mut self.from {
            if let Edge::Node { within, .. } = edge {
                *within = Some(source.path.clone());
            }
        }
        self.marks.licensed |= source.licensed && !self.marks.simulated;
        Ok(Some(Self { data, ..self }))
    }
}
