//! Python and R environments, used from inside the sandbox.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Project, Run, python};

fn project(script: &str, inputs: &str) -> Project {
    Project::new(&format!(
        "stages:\n  s:\n    run: {script} > {{{{ out.text }}}}\n    in: {{{inputs}}}\n    out: {{text: file}}\n"
    ))
}

fn conda() -> PathBuf {
    python().parent().unwrap().with_file_name("conda")
}

/// Builds with one more folder of programs at the end of `PATH`.
fn build_with(project: &Project, programs: PathBuf) -> Run {
    let path = format!("{}:{}", std::env::var("PATH").unwrap(), programs.display());
    Run::of(project.command(&["build", "--json"]).env("PATH", path))
}

#[test]
fn a_projects_venv_is_active_and_a_helper_must_be_declared() {
    for program in ["python", ".venv/bin/python"] {
        let project = project(&format!("{program} code/main.py"), "main: {file: code/main.py}");
        Run::of(Command::new(python()).args(["-m", "venv", "--without-pip"]).arg(project.path(".venv"))).ok();
        let packages = Run::of(
            Command::new(project.path(".venv/bin/python"))
                .args(["-c", "import site; print(site.getsitepackages()[0])"]),
        );
        project.write(&format!("{}/installed.py", packages.ok().stdout.trim()), "A = 1");
        project.write("code/helper.py", "B = 2");
        let main = "import installed, helper, multiprocessing, tempfile\ntempfile.TemporaryFile()\n\
                    if __name__ == '__main__':\n    print(multiprocessing.Pool(2).map(abs, [installed.A, helper.B]))";
        project.write("code/main.py", main);
        project.run(&["build"]).exits(1).says(&["helper: {file: code/helper.py}"]);
        project.edit("pipelines/main.yaml", "{file: code/main.py}", "{dir: code}");
        project.build(&[]);
        assert_eq!(project.show("s.text"), "[1, 2]\n");
    }
}

#[test]
fn uv_makes_its_environment_and_its_lock_file_joins_the_key() {
    let project = project("uv run main.py", "main: {file: main.py}");
    let definition = "[project]\nname = 'study'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['six==1.16.0']\n";
    project.write("pyproject.toml", definition);
    project.write("main.py", "import six; print(six.__version__)");
    let build = || build_with(&project, python().parent().unwrap().to_owned()).ok();
    build();
    assert_eq!(project.show("s.text"), "1.16.0\n");
    build().ran_nothing();
    project.edit("pyproject.toml", "1.16.0", "1.17.0");
    assert_eq!(build().ran(), ["s"]);
    assert_eq!(project.show("s.text"), "1.17.0\n");
}

#[test]
fn a_conda_environment_is_used_through_its_runner() {
    let project = project(&format!("micromamba run -p {} Rscript -e 'cat(6 * 7)'", conda().display()), "");
    Run::of(project.command(&["build"]).env("CONDA_PREFIX", conda())).ok();
    assert_eq!(project.show("s.text"), "42");
}

#[test]
fn r_finds_the_packages_that_renv_installed() {
    let project = project("Rscript main.R", "main: {file: main.R}");
    let description = "Package: answer\nVersion: 1.0\nTitle: A\nDescription: A.\nLicense: MIT\nAuthor: A\nMaintainer: A <a@example.org>\n";
    project.write("answer/DESCRIPTION", description);
    project.write("answer/NAMESPACE", "export(answer)\n");
    project.write("answer/R/answer.R", "answer <- function() 42\n");
    project.write("main.R", "cat(answer::answer() + read.csv('data/x.csv')$x)\n");
    project.write("data/x.csv", "x\n1\n");
    let install = "library <- renv::paths$library(project = '.'); dir.create(library, recursive = TRUE); \
                   install.packages('answer', library, repos = NULL, type = 'source')";
    let mut rscript = Command::new(conda().join("bin/Rscript"));
    Run::of(
        rscript
            .args(["-e", install])
            .current_dir(project.root())
            .env("RENV_PATHS_ROOT", project.path("renv-root")),
    )
    .ok();

    build_with(&project, conda().join("bin")).exits(1).says(&["x: {file: data/x.csv}"]);
    project.edit("pipelines/main.yaml", "main:", "x: {file: data/x.csv}, main:");
    build_with(&project, conda().join("bin")).ok();
    assert_eq!(project.show("s.text"), "43");
}
