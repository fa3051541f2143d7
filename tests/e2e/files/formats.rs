//! Parquet, workbooks, gzip and zip.

use rtml_make::sources::tabular::{Source, read_declared};
use rtml_make::table::export::Format;
use rtml_make::table::{Field, Kind};
use zip::CompressionMethod::Deflated;

use super::{CLEAN, cleaned, dialect, gzipped, read, refused, saved, workbook, worksheet, zipped};

/// The clean table in each format.
pub fn each_format() -> [Vec<u8>; 3] {
    let parquet = saved(&read(CLEAN, &dialect("{}")).unwrap(), Format::Parquet);
    let sheet = worksheet(&format!("A title\n\n{CLEAN}"));
    [CLEAN.into(), parquet, workbook(worksheet("Read me").as_bytes(), sheet.as_bytes())]
}

#[test]
fn every_format_and_packing_gives_the_same_table() {
    for file in each_format() {
        let zip = zipped(&[("__MACOSX/._t", b"litter"), ("folder/t", &file)], Deflated);
        for bytes in [gzipped(&file), zip, file] {
            assert_eq!(cleaned(bytes, &dialect("{}")), CLEAN);
        }
    }
}

#[test]
fn one_of_several_sheets_or_members_must_be_named() {
    let other = CLEAN.replace("0.25", "9");
    let book = workbook(worksheet(&other).as_bytes(), worksheet(CLEAN).as_bytes());
    let zip = zipped(&[("One", other.as_bytes()), ("Two", CLEAN.as_bytes())], Deflated);
    for file in [book, zip] {
        refused(read(file.clone(), &dialect("{}")), &["`sheet`", "One", "Two"]);
        refused(read(file.clone(), &dialect(r#"{"sheet": "Tow"}"#)), &["did you mean `Two`?"]);
        assert_eq!(cleaned(file, &dialect(r#"{"sheet": "Two"}"#)), CLEAN);
    }
}

#[test]
fn a_packed_file_that_is_cut_short_is_never_read_in_part() {
    let long =
        format!("{CLEAN}{}", (0..5_000).map(|row| format!("X{row},2020-01-31,{row}\n")).collect::<String>());
    let [_, parquet, book] = each_format();
    for file in [gzipped(long.as_bytes()), zipped(&[("t", long.as_bytes())], Deflated), parquet, book] {
        for lost in [4, file.len() / 2] {
            refused(read(&file[..file.len() - lost], &dialect("{}")), &["t.csv", "cut short or damaged"]);
        }
    }
}

#[test]
fn other_programs_formats_are_named() {
    refused(read(b"<stata_dta><header>", &dialect("{}")), &["a Stata file", "save the table as CSV"]);
}

#[test]
fn undeclared_columns_take_the_kind_that_their_values_fit() {
    let text = "count,Code,share,zip,day,name\n1,007,1,02134,2020-01-31,NA\nNA,NA,0.5,10001,,IBM\n";
    let declared = [Field { name: "code".to_owned(), kind: Kind::Text }];
    let table = read_declared(Source::bytes("t.csv", text), &declared).unwrap();
    let kinds: Vec<Kind> = table.schema().iter().map(|field| field.kind).collect();
    assert_eq!(kinds, [Kind::Int, Kind::Text, Kind::Float, Kind::Text, Kind::Date, Kind::Text]);
    let written = String::from_utf8(saved(&table, Format::Csv)).unwrap();
    assert_eq!(written, "count,code,share,zip,day,name\n1,007,1.0,02134,2020-01-31,NA\n,NA,0.5,10001,,IBM\n");
}

#[test]
fn with_nothing_declared_the_separator_is_the_one_that_gives_the_most_columns() {
    for text in ["a,b\n1,2\n", "a;b\r\n1;2", "a\tb\n1\t2\n"] {
        let table = read_declared(Source::bytes("t.csv", text), &[]).unwrap();
        assert_eq!(table.ints("b").unwrap(), [2]);
    }
}
