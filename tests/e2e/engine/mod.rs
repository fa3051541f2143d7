//! The pipeline file, the engine, and what a build leaves behind.

mod layers;
mod limits;
mod mistakes;
mod outputs;
mod reruns;
mod settings;
mod stored;

/// Two stages, the second of which reads the first, a source and a parameter.
const CHAIN: &str = "\
params:
  label: first try
stages:
  upper:
    run: tr a-z A-Z < {{ in.text }} > {{ out.text }}
    in:
      text: {file: data/a.txt}
    out:
      text: file
  joined:
    run: (echo {{ params.label }}; cat {{ in.upper }} {{ in.b }}) > {{ out.text }}
    in:
      upper: upper.text
      b: {file: data/b.txt}
    out:
      text: file
";

fn chain() -> crate::support::Project {
    let project = crate::support::Project::new(CHAIN);
    project.write("data/a.txt", "apple\n");
    project.write("data/b.txt", "pear\n");
    project
}
