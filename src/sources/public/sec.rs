//! The SEC's list of tickers, and its profile of each company.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::json;
use crate::error::{Error, Result};

/// A Central Index Key, which the SEC writes now as a number and now as text.
pub struct Cik(pub i64);

impl<'a> Deserialize<'a> for Cik {
    fn deserialize<D: Deserializer<'a>>(reader: D) -> Result<Self, D::Error> {
        let written = <&serde_json::value::RawValue>::deserialize(reader)?.get();
        written.trim_matches('"').parse().map(Self).map_err(|_| D::Error::custom("the CIK is not a number"))
    }
}

/// Reads `company_tickers.json`: each CIK with its main ticker, roughly from the largest company down.
pub fn tickers(shown: &str, bytes: &[u8]) -> Result<Vec<(i64, String)>> {
    #[derive(Deserialize)]
    struct Listing {
        cik_str: Cik,
        ticker: String,
    }
    let listings: BTreeMap<u32, Listing> = json::parse(shown, bytes, "the SEC's list of tickers")?;
    if listings.is_empty() {
        return Err(Error::input(shown, "the list of tickers is empty", "download it again"));
    }
    let mut seen = BTreeSet::new();
    let main = listings.into_values().filter(|listing| seen.insert(listing.cik_str.0));
    Ok(main.map(|listing| (listing.cik_str.0, listing.ticker)).collect())
}

/// What the SEC says of a company today.
#[derive(Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    pub sic: Option<i64>,
    /// Whether it is an operating company whose latest annual report is a 10-K: no fund or foreign filer.
    pub files_10k: bool,
}

/// Reads a company's file of submissions.
pub fn profile(shown: &str, bytes: &[u8]) -> Result<Profile> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Submissions {
        name: String,
        entity_type: String,
        sic: Option<String>,
        filings: Filings,
    }
    #[derive(Deserialize)]
    struct Filings {
        recent: Recent,
    }
    /// Newest first.
    #[derive(Deserialize)]
    struct Recent {
        form: Vec<String>,
    }
    let company: Submissions = json::parse(shown, bytes, "an SEC submissions file")?;
    // A bank's thousands of prospectuses can push its last 10-K off the page, but not its last 10-Q.
    let mut forms = company.filings.recent.form.iter().map(String::as_str);
    let periodic = forms.find(|form| matches!(*form, "10-K" | "10-KT" | "10-Q" | "20-F" | "40-F"));
    Ok(Profile {
        name: company.name,
        sic: company.sic.and_then(|sic| sic.parse().ok()),
        files_10k: company.entity_type == "operating" && periodic.is_some_and(|form| form.starts_with("10-")),
    })
}
