//! The records that a build is made of, and the trait by which rules produce them.
//!
//! A build is a memoized function from an [`Action`] to an [`ActionResult`]. A [`Manifest`] says which
//! actions one run was made of. Everything else is a view of these.

mod action;
mod address;
mod blobs;
mod context;
mod data;
mod digest;
mod manifest;
mod metric;
mod plan;
mod resolver;
mod rule;
mod stamp;

pub use action::{Action, ActionResult, Lineage, Status, Use, Years};
pub use address::Address;
pub use blobs::{Blobs, ColumnReader};
pub use context::{Context, Host};
pub use data::{Blob, Data, Dir, File, Origin, Part, TableRef};
pub use digest::Digest;
pub use manifest::{
    Band, Decision, Departure, Edge, Git, Graph, Input, Manifest, Marks, Node, Outcome, Recipe, Setting,
    Source, Stage, Variant,
};
pub use metric::Metric;
pub use plan::{PlanHost, Planner, Step, StepId, Wire};
pub use resolver::{Resolver, Target, cell_value};
pub use rule::{Catalog, CommandLine, Objection, Port, PortType, Resources, Rule, Signature, schema_of};
pub use stamp::Stamp;

/// Settings, once checked against a rule's schema.
pub type Json = serde_json::Value;
