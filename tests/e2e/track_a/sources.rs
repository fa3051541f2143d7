//! OSAP's files, spreads and macroeconomic series.

use rtml_make::sources::academic::macro_states::{fred, liquidity, sentiment};
use rtml_make::sources::academic::spreads::{self, Unit};
use rtml_make::sources::tabular::Dialect;
use zip::CompressionMethod::Deflated;

use super::file;
use crate::files::{refused, zipped};
use crate::support::Project;

const DOC: &str = "\u{feff}Acronym,Cat.Signal,Notes,Sign\nBM,Predictor,\"a, b\",1\nAccruals,Predictor,,-1.0\nFake,Placebo,,NA\n";

fn osap(files: &str) -> Project {
    let inputs = format!("{{files: {files}, doc: {{file: doc.csv, optional: true}}}}");
    let project = Project::new(&format!("stages:\n  osap:\n    rule: osap_signals\n    in: {inputs}\n"));
    project.write("doc.csv", DOC);
    project
}

#[test]
fn unsigned_files_get_their_signs_and_the_wide_file_keeps_its_own() {
    let wide = "permno,yyyymm,BM,Accruals\n1,202005,9,9\n1,202006,0.5,-2\n2,202006,NA,3\n";
    let long: [(&str, &[u8]); 3] = [
        ("BM.csv", b"permno,yyyymm,BM\n1,202005,9\n1,202006,0.5\n"),
        ("Accruals.csv", b"permno,yyyymm,Accruals\n2,202006,-3\n1,202006,2\n"),
        ("Fake.csv", b"permno,yyyymm,Fake\n3,202006,1\n"),
    ];
    let projects = [osap("{file: wide.zip}"), osap("{file: long.zip}"), osap("{dir: long}")];
    for project in &projects {
        project.write("wide.zip", zipped(&[("wide.csv", wide.as_bytes())], Deflated));
        project.write("long.zip", zipped(&long, Deflated));
        long.iter().for_each(|(name, bytes)| project.write(&format!("long/{name}"), bytes));
        project.build(&[]);
        assert_eq!(project.show("osap.signals"), "id,year,Accruals,BM\n1,2020,-2.0,0.5\n2,2020,3.0,\n");
    }
    let [.., folder] = &projects;
    folder.write("long/wide.csv", wide);
    folder.run(&["build"]).exits(1).says(&["long/wide.csv", "name it alone"]);
    std::fs::remove_file(folder.path("doc.csv")).unwrap();
    folder.run(&["build"]).exits(1).says(&["unsigned", "SignalDoc.csv"]);
}

#[test]
fn spreads_become_half_spreads_in_decimals() {
    let half = |text, unit| {
        spreads::read(file(text), &Dialect::default(), unit)
            .map(|(table, _)| table.floats("half_spread").unwrap().to_vec())
    };
    assert_eq!(half("permno,month,tcost\n1,20171231,0.0025\n2,20171231,\n", None).unwrap(), [0.0025]);
    assert_eq!(half("permno,yearm,espread_pct_mean,espread_n\n1,201712,0.5,20\n", None).unwrap(), [0.0025]);
    assert_eq!(half("permno,month,spread\n1,201712,0.005\n", Some(Unit::FullDecimal)).unwrap(), [0.0025]);
    refused(half("permno,month,spread\n1,201712,0.005\n", None), &["`spread`", "`unit`"]);
    refused(half("permno,month,tcost\n1,201712,25\n", None), &["t.csv:2", "`25`"]);
}

#[test]
fn macro_series_are_monthly_and_leave_out_what_is_missing() {
    let vix = fred(file("DATE,VIXCLS\n2020-01-02,12\n2020-01-03,.\n2020-01-06,15\n2020-02-03,\n"), "VIXCLS");
    assert_eq!(Vec::from_iter(vix.unwrap().by_month), [(202_001, 13.5)]);
    refused(fred(file("observation_date,USREC\n2020-01-01,0\n"), "VIXCLS"), &["`VIXCLS`", "USREC"]);

    let older = "yearmo,SENT^,SENT\n196506,.,.\n196507,-1,-2\n";
    let indices =
        [false, true].map(|orthogonal| Vec::from_iter(sentiment(file(older), orthogonal).unwrap().by_month));
    assert_eq!(indices, [[(196_507, -2.0)], [(196_507, -1.0)]]);

    assert_eq!(
        Vec::from_iter(liquidity(file("% Month\r196208  -0.25\t0.1 -99\r")).unwrap().by_month),
        [(196_208, -0.25)]
    );
    refused(liquidity(file("% Month\n196208\t-0.25\t0.1\t-99\n196209\t-0.0")), &["t.csv:3"]);
}
