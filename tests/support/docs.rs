//! Runs the examples of a page of the manual, in order.
//!
//! A block marked `file=PATH` is written to that path. In a `console` block each line after `$ ` is a
//! command that must succeed, and the lines below it must be among what it prints; `...` stands for
//! anything. Other blocks are only for reading.

use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{BINARY, Project, Run, checkout};

/// Follows a page in a project, and gives the number of commands that it ran.
pub fn follow(page: &str, project: &Project) -> usize {
    let text = std::fs::read_to_string(checkout(page)).unwrap();
    let (mut events, mut commands) = (Parser::new(&text), 0);
    while let Some(event) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let Some(Event::Text(block)) = events.next() else { continue };
        if let Some((_, path)) = info.split_once("file=") {
            project.write(path, &*block);
        } else if &*info == "console" {
            for example in format!("\n{block}").split("\n$ ").skip(1) {
                run(example, project);
                commands += 1;
            }
        }
    }
    commands
}

fn run(example: &str, project: &Project) {
    let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
    let binaries = std::path::Path::new(BINARY).parent().unwrap().display();
    let path = format!("{binaries}:{}", std::env::var("PATH").unwrap());
    let run = Run::of(Command::new("sh").args(["-c", command]).current_dir(project.root()).env("PATH", path));
    assert_eq!(run.status, Some(0), "{command}\n{}{}", run.stdout, run.stderr);
    run.says(&expected.lines().flat_map(|line| line.split("...")).map(str::trim).collect::<Vec<_>>());
}
