//! The SEC's companyfacts files: every XBRL fact that one company has filed.

use std::fmt;

use jiff::civil::Date;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::json;
use super::packed::{repack, unpack};
use super::sec::Cik;
use crate::error::{Error, Result};

const WHAT: &str = "an SEC companyfacts file";

/// One reported figure. `fy`, `fp` and `frame` are left out: they describe a filing, not the figure.
#[derive(Debug, Deserialize)]
pub struct Reported<'a> {
    pub start: Option<Date>,
    pub end: Date,
    pub val: f64,
    pub accn: &'a str,
    pub form: &'a str,
    pub filed: Date,
}

/// What was asked for of one file.
#[derive(Debug)]
pub struct CompanyFacts<T> {
    cik: Option<i64>,
    pub simulated: bool,
    /// The facts of each wanted concept that the file has, behind the concept's place in the request.
    pub concepts: Vec<(usize, Vec<T>)>,
}

impl CompanyFacts<Reported<'_>> {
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

/// Reads from a company's unpacked file the concepts that are `wanted`, each as (taxonomy, tag, unit). The rest is
/// checked but never built.
pub fn read<'a>(
    shown: &str,
    bytes: &'a [u8],
    cik: i64,
    wanted: &[(&str, &str, &str)],
) -> Result<CompanyFacts<Reported<'a>>> {
    let found = walk(shown, bytes, &|path| {
        wanted.iter().position(|&(taxonomy, tag, unit)| [taxonomy, tag, unit].starts_with(path))
    })?;
    match found.cik.filter(|&other| other != cik) {
        Some(other) => Err(Error::input(
            shown,
            format!("it holds the facts of CIK {other}, not {cik}"),
            "download it again",
        )),
        None => Ok(found),
    }
}

/// The same file with only the facts that were filed by `day`.
pub fn cut(shown: &str, bytes: &[u8], day: Date) -> Result<Vec<u8>> {
    #[derive(Deserialize)]
    struct Filed {
        filed: Date,
    }
    let json = unpack(shown, bytes)?;
    let all = walk::<&RawValue>(shown, &json, &|_| Some(0))?;
    let arrays: Vec<_> = all.concepts.into_iter().map(|(_, facts)| facts).collect();
    let known = |fact: &str| Ok(json::parse::<Filed>(shown, fact.as_bytes(), WHAT)?.filed <= day);
    repack(shown, bytes, json::retain(&json, &arrays, &known)?)
}

/// Given the start of a (taxonomy, tag, unit), the number of a wanted concept that starts so.
type Wanted<'w> = &'w dyn Fn(&[&str]) -> Option<usize>;

fn walk<'a, T: Deserialize<'a>>(shown: &str, bytes: &'a [u8], wanted: Wanted) -> Result<CompanyFacts<T>> {
    let found = CompanyFacts { cik: None, simulated: false, concepts: Vec::new() };
    let mut walk = Walk { wanted, path: Vec::new(), has_facts: false, found };
    let mut reader = serde_json::Deserializer::from_slice(json::body(bytes));
    let walked = Object(Level::File, &mut walk).deserialize(&mut reader).and_then(|()| reader.end());
    walked.map_err(|error| json::malformed(shown, bytes, WHAT, &error))?;
    if !walk.has_facts {
        let remedy = "download it again, or remove it to leave the company out";
        return Err(Error::input(shown, format!("this is not {WHAT}: it has no `facts`"), remedy));
    }
    Ok(walk.found)
}

struct Walk<'w, 'a, T> {
    wanted: Wanted<'w>,
    path: Vec<&'a str>,
    has_facts: bool,
    found: CompanyFacts<T>,
}

/// What the keys of an object are.
#[derive(Clone, Copy)]
enum Level {
    File,
    Taxonomies,
    Tags,
    Concept,
    Units,
}

struct Object<'o, 'w, 'a, T>(Level, &'o mut Walk<'w, 'a, T>);

impl<'a, T: Deserialize<'a>> DeserializeSeed<'a> for Object<'_, '_, 'a, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_map(self)
    }
}

impl<'a, T: Deserialize<'a>> Visitor<'a> for Object<'_, '_, 'a, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        let Self(level, walk) = self;
        // Keys are taken as written, since a unit such as `USD\/shares` cannot be borrowed unescaped.
        while let Some(key) = map.next_key::<&RawValue>()? {
            match (level, key.get().trim_matches('"')) {
                (Level::File, "cik") => walk.found.cik = Some(map.next_value::<Cik>()?.0),
                (Level::File, "simulated") => walk.found.simulated = map.next_value()?,
                (Level::File, "facts") => {
                    walk.has_facts = true;
                    map.next_value_seed(Object(Level::Taxonomies, walk))?;
                }
                (Level::Concept, "units") => map.next_value_seed(Object(Level::Units, walk))?,
                (Level::File | Level::Concept, _) => _ = map.next_value::<IgnoredAny>()?,
                (_, key) => {
                    walk.path.push(key);
                    match (level, (walk.wanted)(&walk.path)) {
                        (_, None) => _ = map.next_value::<IgnoredAny>()?,
                        (Level::Taxonomies, _) => map.next_value_seed(Object(Level::Tags, walk))?,
                        (Level::Tags, _) => map.next_value_seed(Object(Level::Concept, walk))?,
                        (_, Some(concept)) => walk.found.concepts.push((concept, map.next_value()?)),
                    }
                    walk.path.pop();
                }
            }
        }
        Ok(())
    }
}
