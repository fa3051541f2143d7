//! The rule `simulated_market`: a seeded market, written as its publishers would write a real one.
//!
//! Every file says in its own content that it is simulated, so a copy cannot pass for real data.

mod books;
mod company;
pub mod draws;
pub mod economy;

use std::fmt::Write;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::company::Company;
use self::draws::Draws;
use crate::error::{At, Result};
use crate::finance::calendar::formation_day;
use crate::record::{Blobs, Context, File, Port, Rule, Signature};
use crate::sources::public::packed::gzip;

/// The year in whose January prices start: early enough for five years of returns by June 2009.
const FIRST_YEAR: i16 = 2004;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// How many companies there are, over all the years.
    #[schemars(range(min = 1, max = 20_000))]
    companies: usize,
    /// The last formation year whose twelve holding months are over. Raising it changes no earlier data.
    #[schemars(range(min = 2009, max = 2060))]
    last_year: i32,
    /// The yearly return planted on each standard deviation of high profitability and low asset growth.
    #[schemars(range(min = -0.5, max = 0.5))]
    premium: f64,
    /// The seed of every draw.
    seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { companies: 300, last_year: 2024, premium: 0.06, seed: 0 }
    }
}

pub struct SimulatedMarket;

impl Rule for SimulatedMarket {
    fn name(&self) -> &'static str {
        "simulated_market"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(
            file!(),
            "A seeded market with a planted premium, in the publishers' formats",
        )
        .output(
            Port::dir("files", "A company list, memberships, daily prices, filings and factors").shareable(),
        )
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { companies, last_year, premium, seed } = node.settings()?;
        let blobs = node.blobs();
        let months = economy::months(Draws::new(seed, 0), FIRST_YEAR, formation_day(last_year + 1));
        let simulate = |number: usize| {
            let company =
                company::simulate(number, Draws::new(seed, number as u64 + 1), &months, premium / 12.0)?;
            Some(publish(blobs, &company))
        };
        let published: Vec<Published> =
            (0..companies).into_par_iter().filter_map(simulate).collect::<Result<_>>()?;

        let mut universe = String::from("cik,ticker,name,sic,simulated\n");
        let mut membership = String::from("cik,from,to,simulated\n");
        let mut files = Vec::new();
        for company in published {
            universe += &company.listing;
            membership += &company.spells;
            files.extend(company.files);
        }
        files.push(File::new("universe.csv", blobs.put(universe.as_bytes())?));
        files.push(File::new("membership.csv", blobs.put(membership.as_bytes())?));
        for (name, bytes) in economy::files(&months).at("factors")? {
            files.push(File::new(format!("factors/{name}"), blobs.put(&bytes)?));
        }
        node.put_dir("files", files);
        node.mark_simulated();
        Ok(())
    }
}

/// A company's own files, and its lines of the two lists.
struct Published {
    files: Vec<File>,
    listing: String,
    spells: String,
}

fn publish(blobs: &dyn Blobs, company: &Company) -> Result<Published> {
    let Company { cik, ticker, name, sic, .. } = company;
    let gzipped =
        |name: String, bytes: &[u8]| blobs.put(&gzip(bytes).at(&name)?).map(|blob| File::new(name, blob));
    let mut files = vec![gzipped(format!("prices/daily/{ticker}.csv.gz"), &company.prices)?];
    if let Some(filings) = &company.filings {
        files.push(gzipped(format!("sec/companyfacts/CIK{cik:010}.json.gz"), filings.as_bytes())?);
    }
    let mut spells = String::new();
    for (from, to) in &company.spells {
        _ = writeln!(spells, "{cik},{from},{},1", to.map(|day| day.to_string()).unwrap_or_default());
    }
    Ok(Published { files, listing: format!("{cik},{ticker},{name},{sic},1\n"), spells })
}
