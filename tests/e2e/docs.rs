//! The manual's examples work, and its links lead somewhere.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{Project, checkout, docs};

#[test]
fn the_pipeline_reference_runs_as_written() {
    assert_eq!(docs::follow("docs/pipelines.md", &Project::init()), 2);
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let pages: Vec<_> =
        std::fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let pages: Vec<_> = pages.into_iter().filter(|path| path.extension() == Some("md".as_ref())).collect();
    let readme = std::fs::read_to_string(checkout("README.md")).unwrap();
    for page in &pages {
        assert!(
            readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{}",
            page.display()
        );
    }
    for page in pages.iter().chain([&checkout("README.md")]) {
        for event in Parser::new_ext(&std::fs::read_to_string(page).unwrap(), Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                let target = page.parent().unwrap().join(dest_url.split('#').next().unwrap());
                assert!(target.exists(), "{} links to {dest_url}", page.display());
            }
        }
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let project = Project::empty();
    let help = project.run(&["--help"]).ok().stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<&str> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"explain"));
    for name in names.into_iter().filter(|name| !["", "help"].contains(name)) {
        project.run(&[name, "--help"]).ok().says(&["Example", &format!("rtml-make {name}")]);
    }
}
