//! Stored formats: what an earlier release wrote still opens, and a later one's is refused by name.

use rtml_make::record::Digest;
use rtml_make::table::{MISSING_INT, Table, codec};

use super::chain;
use crate::support::{Project, checkout};

#[test]
fn a_project_stored_in_format_1_opens_whole() {
    let project = Project::empty();
    let mut stored =
        zip::ZipArchive::new(std::fs::File::open(checkout("tests/formats/project-v1.zip")).unwrap()).unwrap();
    stored.extract(project.root()).unwrap();
    assert_eq!(project.show("joined.text"), "first try\nAPPLE\npear\n");
    assert_eq!(project.show("counted.rows"), "year,name,share,day\n2020,a,0.5,2020-06-30\n2021,b,,\n");
    project.run(&["explain", "joined.text"]).ok().says(&["data/a.txt"]);
    project.run(&["runs"]).ok().says(&["20270104-104423"]);
    project.run(&["fetch", "--offline"]).ok().says(&["0 files downloaded; everything matches"]);
    project.run(&["verify"]).ok().says(&["cache      4 match", "3 identical"]);
    project.run(&["verify", "--bundle", "bundle.zip"]).ok().says(&["artifacts  3 match", "3 identical"]);
    project.run(&["gc", "--dry-run"]).ok().says(&["remove 0 objects"]);
}

#[test]
fn a_manifest_from_a_later_release_is_refused_by_name() {
    let project = chain();
    project.write("runs/29990101-000000-000-0000.json", r#"{"format": 99}"#);
    project.run(&["show", "joined.text"]).exits(1).says(&["format 99", "upgrade"]);
    project.build(&[]);
    assert_eq!(project.show("upper.text"), "APPLE\n");
}

#[test]
fn a_table_has_one_encoding_and_a_cut_one_is_refused() {
    let table = |nan: f64| {
        Table::new()
            .with("id", vec![7, MISSING_INT])
            .with("x", vec![-0.1, nan])
            .with("name", vec!["é", ""])
            .with("day", vec![Some(jiff::civil::date(1999, 12, 31)), None])
    };
    let stored = codec::encode(&table(f64::NAN));
    assert_eq!(Digest::of(&stored).short(), "e3221758c82b");
    assert_eq!(codec::encode(&table(-f64::NAN)), stored);
    assert_eq!(codec::encode(&codec::decode(&stored).unwrap()), stored);
    assert!((0..stored.len()).all(|length| codec::decode(&stored[..length]).is_err()));
}
