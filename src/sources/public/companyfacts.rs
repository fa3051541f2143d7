//! The SEC's companyfacts files: every XBRL fact that one company has filed.

use std::borrow::Cow;

use jiff::civil::Date;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::{self, Cursor};
use super::packed::{repack, unpack};
use super::sec::Cik;
use crate::error::{Error, Result};

const WHAT: &str = "an SEC companyfacts file";

/// One reported figure. `fy`, `fp` and `frame` are left out: they describe a filing, not the figure.
#[derive(Debug, Deserialize)]
pub struct Reported<'a> {
    #[serde(default, deserialize_with = "optional_day")]
    pub start: Option<Date>,
    #[serde(deserialize_with = "day")]
    pub end: Date,
    pub val: f64,
    pub accn: &'a str,
    #[serde(borrow)]
    pub form: Cow<'a, str>,
    #[serde(deserialize_with = "day")]
    pub filed: Date,
}

fn optional_day<'a, D: Deserializer<'a>>(reader: D) -> Result<Option<Date>, D::Error> {
    let day = |text| json::day(text).ok_or_else(|| D::Error::custom(format!("`{text}` is not a date")));
    Option::<&str>::deserialize(reader)?.map(day).transpose()
}

fn day<'a, D: Deserializer<'a>>(reader: D) -> Result<Date, D::Error> {
    optional_day(reader)?.ok_or_else(|| D::Error::custom("a date is null"))
}

/// What was asked for of one file.
#[derive(Debug)]
pub struct CompanyFacts<'a> {
    pub simulated: bool,
    /// The facts of each wanted concept that the file has, behind the concept's place in the request.
    pub concepts: Vec<(usize, Vec<Reported<'a>>)>,
}

impl CompanyFacts<'_> {
    /// The latest filing among the facts that were read.
    pub fn vintage(&self) -> String {
        let last = self.concepts.iter().flat_map(|(_, facts)| facts).map(|fact| fact.filed).max();
        last.map_or("no filing yet".to_owned(), |day| format!("filed through {day}"))
    }
}

/// The name that the SEC gives a company's file.
pub fn file_name(cik: i64) -> String {
    format!("CIK{cik:010}.json")
}

/// The company whose file has this name.
pub fn cik_of_file(path: &str) -> Option<i64> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let (number, extension) = name.trim_start_matches("cik").split_once('.')?;
    number.parse().ok().filter(|_| matches!(extension, "json" | "json.gz" | "json.zip"))
}

/// Reads from a company's unpacked file the concepts that are `wanted`, each as (taxonomy, tag, unit, form).
/// Facts whose form does not have that text in its name may be left out. The rest is never parsed.
pub fn read<'a>(
    shown: &str,
    bytes: &'a [u8],
    cik: i64,
    wanted: &[(&str, &str, &str, &str)],
) -> Result<CompanyFacts<'a>> {
    let mut concepts = Vec::new();
    let header = walk(shown, bytes, &mut |facts, path| {
        let Some(concept) = wanted.iter().position(|&(taxonomy, tag, unit, _)| [taxonomy, tag, unit] == path)
        else {
            return facts.skip();
        };
        facts.objects_with(wanted[concept].3).map(|facts| concepts.push((concept, facts)))
    })?;
    if let Some(other) = header.cik.filter(|&other| other != cik) {
        return Err(Error::input(
            shown,
            format!("it holds the facts of CIK {other}, not {cik}"),
            "download it again",
        ));
    }
    Ok(CompanyFacts { simulated: header.simulated, concepts })
}

/// The same file with only the facts that were filed by `last`.
pub fn cut(shown: &str, bytes: &[u8], last: Date) -> Result<Vec<u8>> {
    #[derive(Deserialize)]
    struct Filed {
        #[serde(deserialize_with = "day")]
        filed: Date,
    }
    let (json, mut arrays) = (unpack(shown, bytes)?, Vec::<Vec<&RawValue>>::new());
    walk(shown, &json, &mut |facts, _| facts.value().map(|facts| arrays.push(facts)))?;
    let known = |fact: &str| Ok(json::parse::<Filed>(shown, fact.as_bytes(), WHAT)?.filed <= last);
    repack(shown, bytes, json::retain(&json, &arrays, &known)?)
}

#[derive(Default)]
struct Header {
    cik: Option<i64>,
    simulated: bool,
    has_facts: bool,
}

/// Reads or skips the array of facts of a taxonomy, tag and unit.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Cursor<'a>, [&str; 3]) -> serde_json::Result<()>;

fn walk<'a>(shown: &str, bytes: &'a [u8], visit: Visit<'_, 'a>) -> Result<Header> {
    let mut header = Header::default();
    let walked = Cursor::over(json::body(bytes), &mut |file| {
        file.entries(&mut |value, key| match key {
            "cik" => value.value().map(|Cik(cik)| header.cik = Some(cik)),
            "simulated" => value.value().map(|simulated| header.simulated = simulated),
            "facts" => walk_facts(value, visit).map(|()| header.has_facts = true),
            _ => value.skip(),
        })
    });
    walked.map_err(|error| json::malformed(shown, bytes, WHAT, &error))?;
    if !header.has_facts {
        let remedy = "download it again, or remove it to leave the company out";
        return Err(Error::input(shown, format!("this is not {WHAT}: it has no `facts`"), remedy));
    }
    Ok(header)
}

fn walk_facts<'a>(facts: &mut Cursor<'a>, visit: Visit<'_, 'a>) -> serde_json::Result<()> {
    facts.entries(&mut |tags, taxonomy| {
        tags.entries(&mut |concept, tag| {
            concept.entries(&mut |value, key| match key {
                "units" => value.entries(&mut |facts, unit| visit(facts, [taxonomy, tag, unit])),
                _ => value.skip(),
            })
        })
    })
}
