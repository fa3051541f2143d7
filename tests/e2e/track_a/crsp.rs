//! CRSP's monthly exports.

use rtml_make::sources::academic::crsp::Export;
use rtml_make::sources::tabular::Dialect;

use super::file;
use crate::files::refused;
use crate::support::Project;

const LEGACY: &str = "PERMNO,date,PRC,RET,DLSTCD,DLRET\n";
const CIZ: &str = "permno,mthcaldt,mthprc,mthret,mthdelflg,delret\n";

fn export(header: &str, rows: &str) -> Export {
    Export::read(file(&format!("{header}{rows}")), &Dialect::default()).unwrap()
}

fn returns(export: &Export) -> Vec<(i64, Option<f64>)> {
    export.months.iter().map(|stock| (stock.month, stock.total_return(-0.3))).collect()
}

#[test]
fn a_delisting_return_is_compounded_exactly_once() {
    for (header, row, expected) in [
        (LEGACY, "1,20200731,1,-0.5,552,-0.5", Some(-0.75)),
        (CIZ, "1,2020-07-31,1,-0.5,A,-0.5", Some(-0.5)),
        (CIZ, "1,2020-07-31,1,-0.5,M,-0.5", Some(-0.75)),
        (LEGACY, "1,07/31/2020,,B,552,-1", Some(-1.0)),
        (LEGACY, "1,20200731,,-99,574,-55", Some(-0.3)),
        (LEGACY, "1,20200731,1,0.25,233,S", Some(0.25)),
        (LEGACY, "1,20200731,1,C,100,A", None),
    ] {
        assert_eq!(returns(&export(header, row)), [(202_007, expected)], "{row}");
    }
}

#[test]
fn delistings_may_come_in_a_table_of_their_own() {
    let mut legacy = export("permno,date,prc,ret\n", "1,20200731,1,-0.5\n2,20200731,1,0.5\n");
    legacy
        .add_delistings(file("permno,dlstdt,dlret\n1,20200715,-0.5\n2,20200803,-0.25\n3,20200803,-1\n"))
        .unwrap();
    assert_eq!(returns(&legacy), [(202_007, Some(-0.75)), (202_007, Some(0.5)), (202_008, Some(-0.25))]);
    let mut ciz =
        export("permno,mthcaldt,mthprc,mthret,mthdelflg\n", "1,20200731,1,-0.5,A\n2,20200731,1,-0.5,V\n");
    ciz.add_delistings(file("permno,delistingdt,delret\n1,20200715,-0.5\n2,20200803,-0.5\n")).unwrap();
    assert_eq!(returns(&ciz), [(202_007, Some(-0.5)); 2]);
}

#[test]
fn a_month_repeated_for_each_distribution_counts_once_unless_its_rows_disagree() {
    let header = "permno,date,prc,ret,divamt\n";
    assert_eq!(export(header, "1,20200731,1,0.1,0.2\n1,20200731,1,0.1,0.3\n").months.len(), 1);
    let read = |rows: &str| Export::read(file(&format!("{header}{rows}")), &Dialect::default());
    refused(read("1,20200731,1,0.1,\n1,20200730,1,0.2,\n"), &["lines 2 and 3: permno 1, month 202007"]);
    refused(read("1,20200731,1,-5.2,\n"), &["t.csv:2", "`-5.2`", "percentage"]);
}

#[test]
fn junes_rows_give_prices_and_market_values_and_need_delisting_returns() {
    let project = Project::new("stages:\n  crsp:\n    rule: crsp_monthly\n    in: {export: {file: t.csv}}\n");
    let rows = "1,20200630,11,Z,-2.5,0.1,40,\n2,20200630,31,6021,0,C,40,\n3,20200630,31,6021,4,C,,\n4,20200630,11,1,1,0,1,-.5\n";
    project.write("t.csv", format!("PERMNO,date,SHRCD,SICCD,PRC,RET,SHROUT,DLRET\n{rows}"));
    project.build(&[]);
    let expected = "id,year,price,ret,common,sic,me\n1,2020,2.5,0.1,1,,100000.0\n3,2020,4.0,,0,6021,\n";
    assert_eq!(project.show("crsp.stocks"), expected);
    assert_eq!(project.metric("crsp.delisting_returns"), 1.0);

    project.edit("t.csv", "DLRET", "OTHER");
    project.run(&["build"]).exits(1).says(&["t.csv", "no delisting returns", "without_delistings"]);
    project.run(&["build", "--set", "crsp.without_delistings=true"]).ok().says(&["understated"]);
}

#[test]
fn a_payoff_that_ciz_puts_in_the_month_after_the_delisting_counts_once() {
    let inputs = "{export: {file: t.csv}, delistings: {file: d.csv}}";
    let project = Project::new(&format!("stages:\n  crsp:\n    rule: crsp_monthly\n    in: {inputs}\n"));
    project.write("t.csv", format!("{CIZ}1,2020-07-31,1,0.25,N,\n1,2020-08-31,,-0.5,A,\n"));
    project.write("d.csv", "permno,delistingdt,delret\n1,2020-07-31,-0.5\n");
    project.build(&[]);
    assert_eq!(project.table("crsp.returns").numbers("ret"), [0.25, -0.5]);
}
