//! Imports point one way, and the engine knows no finance.

use std::collections::BTreeSet;

use crate::support::checkout;

/// Each module, and what it may use besides `error`. Each comes after all that it may use.
const LAYERS: [(&str, &[&str]); 16] = [
    ("error", &[]),
    ("table", &[]),
    ("record", &["table"]),
    ("finance", &["table"]),
    ("models", &[]),
    ("sources", &["table", "finance"]),
    ("sandbox", &["table", "record", "sources"]),
    ("spec", &["record"]),
    ("store", &["table", "record"]),
    ("engine", &["table", "record", "spec", "store"]),
    ("trace", &["table", "record", "store", "models", "finance"]),
    ("report", &["table", "record", "trace"]),
    ("fetch", &["table", "record", "finance", "sources", "store"]),
    ("rules", &["table", "record", "finance", "models", "sources", "sandbox", "report", "trace"]),
    ("audit", &["table", "record", "finance", "sources", "spec", "store", "engine", "trace"]),
    ("validate", &["table", "record", "spec", "store", "engine", "fetch"]),
];

/// The top-level modules that the code of `module` names.
fn used_by(module: &str) -> BTreeSet<String> {
    let entries =
        walkdir::WalkDir::new(checkout("src")).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let is_in_module = |path: &std::path::PathBuf| {
        path.is_file() && path.strip_prefix(checkout("src")).unwrap().with_extension("").starts_with(module)
    };
    let mut used = BTreeSet::new();
    for path in entries.filter(is_in_module) {
        let text = std::fs::read_to_string(&path).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let first_word = |rest: &str| {
                rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned()
            };
            used.extend(line.replace("_crate::", "").split("crate::").skip(1).map(first_word));
        }
    }
    used
}

#[test]
fn each_module_uses_only_those_below_it() {
    let mut forbidden = Vec::new();
    for (index, (module, allowed)) in LAYERS.iter().enumerate() {
        assert!(
            allowed.iter().all(|name| LAYERS[..index].iter().any(|(below, _)| below == name)),
            "{module}"
        );
        let is_allowed =
            |used: &String| used == module || used == "error" || allowed.contains(&used.as_str());
        forbidden.extend(
            used_by(module)
                .into_iter()
                .filter(|used| !is_allowed(used))
                .map(|used| format!("{module} uses {used}")),
        );
    }
    assert_eq!(forbidden, [""; 0]);
    assert!(used_by("engine").contains("store"));
}

#[test]
fn every_module_has_a_layer() {
    let library = std::fs::read_to_string(checkout("src/lib.rs")).unwrap();
    let declared: BTreeSet<&str> =
        library.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    assert_eq!(declared, LAYERS.iter().map(|(module, _)| *module).chain(["cli"]).collect());
}
