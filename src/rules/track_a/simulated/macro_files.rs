//! Simulated states of the economy, as FRED, Wurgler, and Pastor and Stambaugh would publish them.

use std::fmt::Write as _;
use std::io::{self, Cursor, Write as _};

use zip::write::SimpleFileOptions;

use super::world::World;
use crate::finance::calendar::month_of;
use crate::rules::market::simulated::draws::Draws;

/// A slowly moving series of unit variance, with a value for each month.
fn wandering(world: &World, stream: u64) -> impl Iterator<Item = f64> + use<> {
    let mut draws = Draws::new(world.settings.seed, stream);
    std::iter::successors(Some(0.0), move |last| Some(draws.normal(0.9 * last, 0.44)))
}

pub fn recessions(world: &World) -> String {
    let mut text = String::from("observation_date,USREC,simulated\n");
    for (month, level) in world.months.iter().zip(wandering(world, 1)) {
        _ = writeln!(text, "{},{},1", month.last_day().first_of_month(), u8::from(level < -1.0));
    }
    text
}

pub fn vix(world: &World) -> String {
    let mut text = String::from("observation_date,VIXCLS,simulated\n");
    for (month, level) in world.months.iter().zip(wandering(world, 2)) {
        for (day, written) in &month.days {
            let is_holiday = (day.month(), day.day()) == (12, 25);
            let close = if is_holiday { String::new() } else { format!("{:.2}", 18.0 * (0.3 * level).exp()) };
            _ = writeln!(text, "{written},{close},1");
        }
    }
    text
}

pub fn liquidity(world: &World) -> String {
    let mut text = String::from(
        "% These values are simulated. They are not Pastor and Stambaugh's.\n\
         % Month\tAgg Liq.\tInnov Liq (eq8)\tTraded Liq (LIQ_V)\n",
    );
    for (month, level) in world.months.iter().zip(wandering(world, 3)) {
        _ = writeln!(
            text,
            "{}\t{:12.8}\t{:12.8}\t-99",
            month_of(month.last_day()),
            0.06 * level - 0.03,
            month.mkt
        );
    }
    text
}

pub fn sentiment(world: &World) -> io::Result<Vec<u8>> {
    const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
    const SHEETS: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

    let names = ["yearmo", "SENT", "SENT_ORTH", "simulated"]
        .map(|name| format!("<c t='inlineStr'><is><t>{name}</t></is></c>"));
    let mut rows = format!("<row>{}</row>", names.concat());
    for (month, level) in world.months.iter().zip(wandering(world, 4)) {
        let values = [month_of(month.last_day()) as f64, level, 0.9 * level, 1.0];
        _ = write!(rows, "<row>{}</row>", values.map(|value| format!("<c><v>{value}</v></c>")).concat());
    }
    let link = |kind: &str, target: &str| {
        let link = format!("<Relationship Id='r1' Type='{OFFICE}/{kind}' Target='{target}'/>");
        format!("<Relationships xmlns='{PACKAGE}/relationships'>{link}</Relationships>")
    };
    let types = format!(
        "<Types xmlns='{PACKAGE}/content-types'>\
         <Default Extension='rels' ContentType='application/vnd.openxmlformats-package.relationships+xml'/>\
         <Override PartName='/xl/workbook.xml' ContentType='{SHEETS}.sheet.main+xml'/>\
         <Override PartName='/xl/worksheets/sheet1.xml' ContentType='{SHEETS}.worksheet+xml'/></Types>"
    );
    let sheets = "<sheets><sheet name='DATA' sheetId='1' r:id='r1'/></sheets>";
    let parts = [
        ("[Content_Types].xml", types),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", format!("<workbook xmlns='{MAIN}' xmlns:r='{OFFICE}'>{sheets}</workbook>")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        (
            "xl/worksheets/sheet1.xml",
            format!("<worksheet xmlns='{MAIN}'><sheetData>{rows}</sheetData></worksheet>"),
        ),
    ];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(name, SimpleFileOptions::default().last_modified_time(zip::DateTime::default()))?;
        zip.write_all(xml.replace('\'', "\"").as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
