//! The schema, as a validator other than ours reads it.

use std::process::Command;

use super::examples::add_example;
use crate::support::{Project, Run, python};

#[test]
fn the_schema_takes_every_pipeline_and_refuses_mistakes() {
    let project = Project::init();
    add_example(&project, "python_signal");
    add_example(&project, "dose_response");
    project.write("schema.json", project.run(&["schema"]).ok().stdout);
    let check = |files: &[std::path::PathBuf]| {
        Run::of(
            Command::new(python())
                .args(["-m", "check_jsonschema", "--schemafile"])
                .arg(project.path("schema.json"))
                .args(files),
        )
    };
    let mut pipelines = project.files("pipelines");
    pipelines.retain(|path| path.extension().is_some_and(|ending| ending == "yaml"));
    check(&pipelines).ok();

    let mistakes = [
        "{rule: rnaks}",
        "{rule: ranks, with: {missing: mean}}",
        "{rule: ranks, with: {misisng: zero}}",
        "{rule: ranks, in: {signal: a.b}}",
        "{rule: log_logistic, with: {confidence: 2}}",
        "{run: ls, out: {a: tabel}}",
        "{run: ls, in: {a: {flie: a}}}",
    ];
    let files = mistakes.iter().enumerate().map(|(index, stage)| {
        project.write(&format!("wrong{index}.yaml"), format!("stages: {{s: {stage}}}"));
        project.path(&format!("wrong{index}.yaml"))
    });
    let files: Vec<_> = files.collect();
    check(&files).exits(1).says(&files.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>());
}
