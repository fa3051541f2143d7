//! Users' own files: tables as people save them, and the rules that read signals, returns and memberships.

mod cutting;
pub mod damage;
mod formats;
mod mutations;
mod own_data;
mod panel_pipeline;
mod spellings;

use std::io::{Cursor, Write};

use rtml_make::error::Result;
use rtml_make::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted};
use rtml_make::table::Table;
use rtml_make::table::export::{self, Format};

const CLEAN: &str = "id,date,value\nNA,2020-01-31,0.25\nNAN,2020-02-03,\nTRUE,2020-12-01,-1234.5\n";

const WANTED: [Wanted; 3] = [
    Wanted::new("id", Reading::Id).or(&["ticker"]),
    Wanted::new("date", Reading::Date).filled(),
    Wanted::new("value", Reading::Float),
];

fn dialect(json: &str) -> Dialect {
    serde_json::from_str(json).unwrap()
}

fn read(bytes: impl Into<Vec<u8>>, dialect: &Dialect) -> Result<Table> {
    let sheet = Sheet::open(Source::bytes("t.csv", bytes.into()), dialect, &WANTED)?;
    Ok(sheet.read(&WANTED)?.table)
}

fn saved(table: &Table, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    export::write(table, format, &mut bytes).unwrap();
    bytes
}

/// What is read from a file, written as clean CSV.
#[track_caller]
fn cleaned(bytes: impl Into<Vec<u8>>, dialect: &Dialect) -> String {
    String::from_utf8(saved(&read(bytes, dialect).unwrap_or_else(|error| panic!("{error}")), Format::Csv))
        .unwrap()
}

/// Asserts that something failed, with each phrase in its message.
#[track_caller]
pub fn refused<T>(result: Result<T>, phrases: &[&str]) {
    let Err(error) = result else { panic!("there was no error with {phrases:?}") };
    for phrase in phrases.iter().chain(&["help: "]) {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in:\n{error}");
    }
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    rtml_make::sources::public::packed::gzip(bytes).unwrap()
}

/// A zip64 archive of these files.
pub fn zipped(members: &[(&str, &[u8])], method: zip::CompressionMethod) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = zip::write::SimpleFileOptions::default().large_file(true).compression_method(method);
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A worksheet of comma-separated text, with its numbers and truth values typed as a spreadsheet types them.
fn worksheet(text: &str) -> String {
    let row = |(row, line): (usize, &str)| {
        let cell = |(column, field): (char, &str)| match (field, format!("{column}{}", row + 1)) {
            ("", _) => String::new(),
            ("TRUE", at) => format!(r#"<c r="{at}" t="b"><v>1</v></c>"#),
            (_, at) if field.parse().is_ok_and(f64::is_finite) => {
                format!(r#"<c r="{at}"><v>{field}</v></c>"#)
            }
            (_, at) => format!(r#"<c r="{at}" t="inlineStr"><is><t>{field}</t></is></c>"#),
        };
        format!(
            r#"<row r="{}">{}</row>"#,
            row + 1,
            ('A'..).zip(line.split(',')).map(cell).collect::<String>()
        )
    };
    format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        text.lines().enumerate().map(row).collect::<String>()
    )
}

/// A workbook of the sheets `One` and `Two`.
fn workbook(one: &[u8], two: &[u8]) -> Vec<u8> {
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{OFFICE}/{kind}" Target="{target}"/>"#)
    };
    let root = format!("<Relationships>{}</Relationships>", link("r", "officeDocument", "xl/workbook.xml"));
    let links = ["a", "b"].map(|id| link(id, "worksheet", &format!("worksheets/{id}.xml"))).concat();
    let sheets = r#"<sheet name="One" sheetId="1" r:id="a"/><sheet name="Two" sheetId="2" r:id="b"/>"#;
    let book = format!(r#"<workbook xmlns:r="{OFFICE}"><sheets>{sheets}</sheets></workbook>"#);
    let links = format!("<Relationships>{links}</Relationships>");
    let parts: [(&str, &[u8]); 6] = [
        ("[Content_Types].xml", b"<Types/>"),
        ("_rels/.rels", root.as_bytes()),
        ("xl/workbook.xml", book.as_bytes()),
        ("xl/_rels/workbook.xml.rels", links.as_bytes()),
        ("xl/worksheets/a.xml", one),
        ("xl/worksheets/b.xml", two),
    ];
    zipped(&parts, zip::CompressionMethod::Stored)
}
