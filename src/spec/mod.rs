//! From YAML to a checked pipeline. Every mistake is found in one pass and shown at its line.
//!
//! The files are read into a `draft`, overrides are applied to it, each `stage` is typed against its
//! rule, and the stages are checked against each other (`wiring`), once for the headline and once for
//! each of the `variants`.

mod decisions;
mod draft;
mod each;
mod link;
mod mistakes;
mod overrides;
mod reader;
pub mod reusable;
mod scope;
mod stage;
mod typing;
mod variants;
mod wiring;
mod yaml;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use each::MAX_STAGES;
pub use reader::read_text;
pub use stage::COMMAND_RULE;
pub use typing::{expected, forms};

use crate::error::{Error, Result, suggest};
use crate::record::{
    self, Band, Catalog, Decision, Json, Port, Recipe, Resources, Rule, Setting, Signature, Variant,
};

/// The label of the unchanged pipeline among its variants.
pub const HEADLINE: &str = "headline";

/// A checked pipeline.
pub struct Pipeline {
    /// What it was resolved from.
    pub recipe: Recipe,
    pub params: BTreeMap<String, Setting>,
    /// Each after the stages that it reads.
    pub stages: Vec<Stage>,
    pub variants: Vec<Variant>,
    pub decisions: Vec<Decision>,
    pub headline: Vec<String>,
    pub bands: Vec<Band>,
    /// The settings of each of the catalog's sections. They reach no key and no manifest.
    pub sections: BTreeMap<&'static str, Json>,
}

/// A stage, one branch of it, or its instance under a variant.
#[derive(Clone)]
pub struct Stage {
    /// As in [`record::Stage::name`].
    pub name: String,
    pub declared_at: String,
    pub rule: Arc<dyn Rule>,
    pub signature: Arc<Signature>,
    /// Typed, with defaults filled in.
    pub settings: Json,
    /// The same as users address them, with where each was set.
    pub shown_settings: BTreeMap<String, Setting>,
    pub inputs: BTreeMap<String, Binding>,
    pub outputs: Vec<Port>,
    pub resources: Resources,
    /// Built only when asked for by name, or read by a stage that is built.
    pub on_demand: bool,
    pub under_variant: bool,
}

/// What is wired to an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// An output of the stage at this index.
    Output(usize, String),
    Source(SourcePath),
    /// A path inside a folder that a stage gives.
    Within(usize, String, SourcePath),
    Many(Vec<(String, Binding)>),
}

/// A file, folder or glob, as the pipeline gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourcePath {
    pub kind: PathKind,
    pub path: String,
    /// Whether it may be missing, which leaves the input unwired.
    pub optional: bool,
    pub licensed: bool,
    /// The column that says when each row became known.
    pub known_at: Option<String>,
    /// The `FILE:LINE` that gives it.
    pub given_at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PathKind {
    File,
    Dir,
    Glob,
}

impl Binding {
    /// The bindings in this one that are not collections.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Many(members) => members.iter().flat_map(|(_, member)| member.leaves()).collect(),
            leaf => vec![leaf],
        }
    }

    /// The index of the stage that gives it, if one does.
    pub fn stage(&self) -> Option<usize> {
        if let Self::Output(stage, _) | Self::Within(stage, ..) = self { Some(*stage) } else { None }
    }
}

impl Stage {
    /// The indices of the stages that it reads, in order.
    pub fn needs(&self) -> Vec<usize> {
        let mut needs: Vec<usize> =
            self.inputs.values().flat_map(Binding::leaves).filter_map(Binding::stage).collect();
        needs.sort_unstable();
        needs.dedup();
        needs
    }
}

impl Pipeline {
    /// Resolves a recipe. If the recipe holds its files' text, as a manifest's does, the disk is not read.
    pub fn load(root: &Path, recipe: &Recipe, catalog: &Catalog) -> Result<Self> {
        let mut reader = reader::Reader::new(root, recipe, catalog);
        let mut draft = draft::Draft::read(&recipe.pipeline, &mut reader)?;
        overrides::apply_call(&mut draft, recipe, &mut reader)?;
        let headline = wiring::World::resolve(&draft, &mut reader);
        let families = variants::resolve(&draft, &headline, &mut reader);
        let sections = stage::sections(&draft, &headline.scope, &mut reader);
        let bands = decisions::bands(&draft, &headline, &mut reader);
        let decisions = decisions::read(&draft, &headline, &mut reader);
        let stages = variants::instantiate(&headline, &families, &mut reader);
        let is_section =
            |set: &&String| catalog.sections.iter().any(|(name, _)| set.starts_with(&format!("{name}.")));
        let sets = recipe.sets.iter().filter(|set| !is_section(set)).cloned().collect();
        Ok(Self {
            params: headline.scope.shown_params(&reader),
            stages,
            variants: families
                .into_iter()
                .flat_map(|family| family.members)
                .map(|(variant, _)| variant)
                .collect(),
            decisions,
            headline: draft.headline.iter().filter_map(|address| address.text().map(String::from)).collect(),
            bands,
            sections,
            recipe: Recipe { sets, files: reader.finish()?, ..recipe.clone() },
        })
    }

    /// For each stage, whether building the recipe's targets needs it.
    pub fn needed(&self) -> Result<Vec<bool>> {
        let targets = &self.recipe.targets;
        let by_default = |stage: &Stage| targets.is_empty() && !stage.on_demand && !stage.under_variant;
        let mut needed: Vec<bool> = self.stages.iter().map(by_default).collect();
        for target in targets {
            let is_named = |stage: &Stage| {
                stage.name == *target
                    || (!stage.under_variant && record::Stage::declared_name(&stage.name) == target)
            };
            if !self.stages.iter().any(is_named) {
                let names = self.stages.iter().filter(|stage| !stage.under_variant).map(|stage| &stage.name);
                let cause = format!("{} has no stage `{target}`", self.recipe.pipeline);
                return Err(Error::usage(cause, suggest(target.split('.').next().unwrap_or(target), names)));
            }
            needed.iter_mut().zip(&self.stages).for_each(|(needed, stage)| *needed |= is_named(stage));
        }
        for index in (0..needed.len()).rev() {
            if needed[index] {
                self.stages[index].needs().into_iter().for_each(|upstream| needed[upstream] = true);
            }
        }
        Ok(needed)
    }

    /// The address or path of each thing in a binding.
    pub fn addresses(&self, binding: &Binding) -> Vec<String> {
        let address = |leaf: &Binding| match leaf {
            Binding::Output(stage, port) => Some(format!("{}.{port}", self.stages[*stage].name)),
            Binding::Within(stage, port, within) => {
                Some(format!("{}.{port}/{}", self.stages[*stage].name, within.path))
            }
            Binding::Source(source) => Some(source.path.clone()),
            Binding::Many(_) => None,
        };
        binding.leaves().into_iter().filter_map(address).collect()
    }

    /// The settings of one of the catalog's sections.
    pub fn section<S: serde::de::DeserializeOwned>(&self, name: &str) -> Result<S> {
        S::deserialize(self.sections.get(name).unwrap_or(&Json::Null)).map_err(Error::internal)
    }
}
