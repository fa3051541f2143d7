//! The files of factors.

use rtml_make::sources::public::packed::zip;

use super::fixture::*;

fn read(contents: impl AsRef<[u8]>) -> String {
    let project = acme();
    project.write(FF3, contents);
    project.build(&["factors"]);
    project.show("factors.ff3") + &project.show("factors.riskfree")
}

#[test]
fn percentages_become_decimals_without_the_annual_table_or_the_missing() {
    let wanted = "month,mkt,smb,hml\n202005,0.055,0.025,-0.0475\n202007,-0.01,-0.0225,0.015\n\
                  year,month,rf\n2019,202005,0.0025\n2019,202006,0.005\n2020,202007,0.0075\n";
    assert_eq!(read(zip("F.CSV", FRENCH.as_bytes()).unwrap()), wanted);
}

#[test]
fn line_ends_commas_in_the_preamble_and_spreadsheets_change_nothing() {
    let clean = read(FRENCH);
    for saved in [
        FRENCH.replace("\r\n", "\r").into_bytes(),
        FRENCH.replacen("\r\n", "\r", 5).into_bytes(),
        [b"Caf\xe9, 30, 70\n1, 2, 3\n".as_slice(), FRENCH.as_bytes()].concat(),
        FRENCH.replace("202005,", "202005.0,").into_bytes(),
        FRENCH.replace(',', ";").replace('.', ",").into_bytes(),
        FRENCH.replace("\r\n\r\n", "\r\n,,,,\r\n").into_bytes(),
    ] {
        assert_eq!(read(&saved), clean, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn the_wrong_file_is_named_for_what_it_is() {
    for (contents, cause) in [
        (",Mom\n202001,1.5\n", "no factor `mkt`"),
        (",Mkt-RF,SMB,HML,RF\n20200102,1,1,1,0.01\n", "not the daily one"),
        (",Mkt-RF,SMB,HML,RF\n202001,1,1,1,1\n202001,2,1,1,1\n", "202001 is given twice"),
        (
            &(1..=36).fold(",Mkt-RF,SMB,HML,RF".to_owned(), |text, row| {
                text + &format!("\n{}01,0.05,0.01,0.02,0.001", 1980 + row)
            }),
            "not percentages",
        ),
    ] {
        let project = acme();
        project.write(FF3, contents);
        project.run(&["build", "factors"]).exits(1).says(&["F-F_Research_Data_Factors_CSV.zip", cause]);
    }
}

#[test]
fn each_file_is_a_node_of_its_own_and_records_its_vintage() {
    let project = acme();
    project.build(&["factors"]);
    project.write("data/factors/q5_factors_monthly_2023_plus_2024.csv", Q);
    assert_eq!(project.build(&["factors"]).ran(), ["factors[q]"]);
    assert_eq!(
        project.show("factors.q"),
        "month,mkt,me,ia,roe\n202006,0.02,0.01,-0.01,0.03\n202007,-0.01,0.02,0.015,-0.02\n"
    );
    project.build(&[]);
    let manifest = project.manifest().to_string();
    for vintage in
        ["202509 CRSP database", "through 202007", "through 2021-06-30", "filed through 2020-02-15"]
    {
        assert!(manifest.contains(vintage), "{vintage}");
    }
    assert!(!manifest.contains(r#""simulated":true"#));
}
