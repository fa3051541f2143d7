//! A newcomer's path runs as the manual gives it, on the real data.

use crate::support::{Project, docs, shared};

#[test]
fn the_tour_and_the_readme_run_as_written() {
    let project = Project::empty();
    std::os::unix::fs::symlink(shared("data"), project.path("data")).unwrap();
    assert!(docs::follow("docs/tour.md", &project) >= 10);
    project.build(&["report", "--profile", "local"]);
    assert!(docs::follow("README.md", &project) >= 1);
}
