//! Variants, and the one list of stage instances that they share with the headline.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::each::{self, Branch, MAX_STAGES};
use super::link::{Link, Reference};
use super::reader::Reader;
use super::typing::untyped;
use super::wiring::{Named, World};
use super::yaml;
use super::{Binding, HEADLINE, Stage, overrides};
use crate::record::{Setting, Variant};

/// The most variants, counting each member of a family.
const MAX_VARIANTS: usize = 2_000;

/// One entry under `variants:`, which `for_each` makes several.
pub struct Family {
    name: String,
    fans_out: bool,
    pub members: Vec<(Variant, World)>,
}

/// Resolves and checks every variant, whether or not this build reads it.
pub fn resolve(draft: &Draft, headline: &World, reader: &mut Reader) -> Vec<Family> {
    let mut room = MAX_VARIANTS.min(MAX_STAGES / headline.stages.len().max(1));
    let mut families = Vec::new();
    for (name, (key, body)) in &draft.variants {
        let entries = reader.entries(body, "a variant");
        let for_each = yaml::get(entries, "for_each");
        if name == HEADLINE {
            reader.mistake(
                key,
                format!("`{HEADLINE}` is the name of the unchanged pipeline"),
                "rename the variant",
            );
        } else if room == 0 {
            reader.mistake(
                key,
                format!("variants go past {MAX_VARIANTS}, or {MAX_STAGES} stages in all"),
                "use fewer",
            );
            break;
        }
        let branches = match for_each {
            Some(for_each) => each::branches(for_each, &headline.scope, room, reader),
            None => vec![Branch { label: Vec::new(), scope: headline.scope.clone() }],
        };
        room = room.saturating_sub(branches.len());
        let member = |branch: Branch| {
            let about = yaml::get(entries, "about").map(|about| branch.scope.fill(about, reader));
            let mut variant = Variant {
                name: [name.clone()]
                    .into_iter()
                    .chain(branch.label)
                    .collect::<Vec<_>>()
                    .join("_")
                    .replace('.', "p"),
                about: about.map_or(String::new(), |about| about.name().to_owned()),
                overrides: BTreeMap::new(),
            };
            let mut changed = draft.clone();
            for (address, value) in
                entries.iter().filter(|(key, _)| !matches!(key.name(), "about" | "for_each"))
            {
                // A command keeps its placeholders; anything else may use the family's `each` values.
                let is_command = address.name().ends_with(".run");
                let value =
                    if is_command { value.clone() } else { branch.scope.fill_deep(value, false, reader) };
                overrides::apply(&mut changed, draft, address, &value, reader);
                let setting = Setting { value: untyped(&value), set_at: reader.place(address.span) };
                variant.overrides.insert(address.name().to_owned(), setting);
            }
            (variant, World::resolve(&changed, reader))
        };
        families.push(Family {
            name: name.clone(),
            fans_out: for_each.is_some(),
            members: branches.into_iter().map(member).collect(),
        });
    }
    families
}

/// Every stage of the headline and, for those that read variants, each instance that differs from it.
pub fn instantiate(headline: &World, families: &[Family], reader: &mut Reader) -> Vec<Stage> {
    let mut instances = Instances { headline, families, stages: Vec::new(), placed: BTreeMap::new(), reader };
    if instances.reader.is_clean() {
        headline.order.iter().for_each(|&index| instances.place(HEADLINE, headline, index));
    }
    instances.stages
}

struct Instances<'a, 'r> {
    headline: &'a World,
    families: &'a [Family],
    stages: Vec<Stage>,
    /// The index in `stages` of each variant's stage.
    placed: BTreeMap<(&'a str, usize), usize>,
    reader: &'a mut Reader<'r>,
}

impl<'a> Instances<'a, '_> {
    /// Adds a stage whose inputs have been added, or finds that the headline's is the same.
    fn place(&mut self, variant: &'a str, world: &'a World, index: usize) {
        let typed = &world.stages[index];
        let mut stage = typed.stage.clone();
        for (port, link) in &typed.links {
            let takes_one = stage
                .signature
                .input_port(port.name())
                .is_some_and(|port| !port.many && port.kind != crate::record::PortType::Any);
            match self.bind(variant, world, link) {
                Binding::Many(members) if takes_one => {
                    stage.inputs.extend(members.into_iter().map(|(_, only)| (port.name().to_owned(), only)))
                }
                binding => drop(stage.inputs.insert(port.name().to_owned(), binding)),
            }
        }
        if variant != HEADLINE {
            let shared = self
                .headline
                .indices(&stage.name)
                .first()
                .and_then(|&base| self.placed.get(&(HEADLINE, base)));
            let is_same = |base: &Stage| {
                base.rule.name() == stage.rule.name()
                    && base.settings == stage.settings
                    && base.inputs == stage.inputs
            };
            if let Some(&shared) = shared.filter(|&&shared| is_same(&self.stages[shared])) {
                self.placed.insert((variant, index), shared);
                return;
            }
            stage.name = format!("{}@{variant}", stage.name);
            stage.under_variant = true;
        }
        self.placed.insert((variant, index), self.stages.len());
        self.stages.push(stage);
    }

    fn bind(&mut self, variant: &'a str, world: &'a World, link: &'a Link) -> Binding {
        match link {
            Link::Source(source, _) => Binding::Source(source.clone()),
            Link::Output(reference) => self.output(variant, world, reference),
            Link::Within(reference, path) => match self.output(variant, world, reference) {
                Binding::Output(stage, port) => Binding::Within(stage, port, path.clone()),
                other => other,
            },
            Link::List(links) => {
                let member =
                    |(index, link): (usize, _)| ((index + 1).to_string(), self.bind(variant, world, link));
                Binding::Many(links.iter().enumerate().map(member).collect())
            }
            Link::Variants(reference, _) if variant != HEADLINE => {
                let remedy = "read variants only in stages that no variant's result comes from";
                self.reader.mistake(
                    &reference.at,
                    "a stage that reads variants is itself read under variants",
                    remedy,
                );
                Binding::Many(Vec::new())
            }
            Link::Variants(reference, of) => {
                let mut members = vec![(HEADLINE.to_owned(), self.output(variant, world, reference))];
                for (variant, world) in self.chosen(of.as_deref()) {
                    self.place_upstream(&variant.name, world, world.indices(&reference.stage));
                    members.push((variant.name.clone(), self.output(&variant.name, world, reference)));
                }
                Binding::Many(members)
            }
        }
    }

    /// The variants of the families named, or else every variant that is not in a family.
    fn chosen(&mut self, named: Option<&[yaml::Node]>) -> Vec<&'a (Variant, World)> {
        let Some(named) = named else {
            return self
                .families
                .iter()
                .filter(|family| !family.fans_out)
                .flat_map(|family| &family.members)
                .collect();
        };
        let mut chosen = Vec::new();
        for name in named {
            match self.families.iter().find(|family| family.name == name.name()) {
                Some(family) => chosen.extend(&family.members),
                None => {
                    let known = self.families.iter().map(|family| &family.name);
                    self.reader.unknown(
                        name,
                        format!("there is no variant `{}`", name.name()),
                        name.name(),
                        known,
                    );
                }
            }
        }
        chosen
    }

    fn place_upstream(&mut self, variant: &'a str, world: &'a World, mut pending: Vec<usize>) {
        let mut wanted = vec![false; world.stages.len()];
        while let Some(index) = pending.pop() {
            if !self.placed.contains_key(&(variant, index)) && !std::mem::replace(&mut wanted[index], true) {
                pending.extend(world.needs(index));
            }
        }
        world
            .order
            .iter()
            .filter(|&&index| wanted[index])
            .for_each(|&index| self.place(variant, world, index));
    }

    fn output(&self, variant: &'a str, world: &World, reference: &Reference) -> Binding {
        let output = |index: usize| Binding::Output(self.placed[&(variant, index)], reference.port.clone());
        match world.names.get(&reference.stage) {
            Some(Named::One(index)) => output(*index),
            Some(Named::Branches(branches)) => {
                Binding::Many(branches.iter().map(|(label, index)| (label.clone(), output(*index))).collect())
            }
            _ => Binding::Many(Vec::new()),
        }
    }
}
