//! Rules that users write in `rules/NAME.yaml`.

use super::draft::Declaration;
use super::reader::Reader;
use super::scope::Scope;

/// The names of the project's own rules.
pub fn names(_reader: &Reader) -> Vec<String> {
    Vec::new()
}

/// Whether the project's rule `rule` has an input called `port`.
pub fn has_input(_rule: &str, _port: &str, _reader: &mut Reader) -> bool {
    false
}

/// A stage that uses one of the project's rules, as the command stage that it stands for.
pub struct Expansion {
    /// With `run` and the other keys of a command stage.
    pub declaration: Declaration,
    /// With a `with.NAME` for each of the rule's settings.
    pub scope: Scope,
    /// What each input must be.
    pub inputs: Vec<crate::record::Port>,
}

/// None if the project has no such rule.
pub fn expand(_rule: &str, _stage: &Declaration, _scope: &Scope, _reader: &mut Reader) -> Option<Expansion> {
    None
}
