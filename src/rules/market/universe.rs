//! The rule `universe`: which of the listed companies the study can use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::company_files::CompanyFiles;
use crate::error::{Error, Result};
use crate::record::{Context, Json, Objection, Port, Rule, Signature, Use};
use crate::rules::own_data::inputs::check_columns;
use crate::sources::public::companies::{self, Company};
use crate::sources::public::companyfacts::cik_of_file;
use crate::sources::tabular::Dialect;
use crate::table::{MISSING_INT, Table};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Whether to leave out banks, insurers and other financial companies: SIC codes 6000 to 6999.
    exclude_financials: bool,
    #[serde(flatten)]
    dialect: Dialect,
}

impl Default for Settings {
    fn default() -> Self {
        Self { exclude_financials: true, dialect: Dialect::default() }
    }
}

/// Why a company may be left out. It is counted under the first that applies.
const REASONS: [&str; 3] = ["no companyfacts file", "no SIC code", "financial (SIC 6000-6999)"];

pub struct Universe;

impl Rule for Universe {
    fn name(&self) -> &'static str {
        "universe"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "The listed companies that have filings and are not financial")
            .input(Port::file("companies", "The candidates, with the columns cik, ticker and sic"))
            .input(Port::dir("filings", "The SEC's companyfacts files"))
            .output(Port::table("companies", &["id", "ticker", "sic"], "The companies that remain, by CIK"))
            .output(
                Port::table("exclusions", &["reason", "companies"], "How many were left out, and why")
                    .shareable(),
            )
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &companies::COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let settings: Settings = node.settings()?;
        let file = node.file("companies")?;
        let list = companies::read(file.shown(), node.blobs().read(file)?, &settings.dialect)?;
        let filings = CompanyFiles::new(node.dir("filings")?, cik_of_file);

        let (mut kept, mut excluded) = (Vec::<Company>::new(), [0_usize; REASONS.len()]);
        for company in list.companies {
            match company.sic {
                _ if filings.get(&company.cik)?.is_none() => excluded[0] += 1,
                None if settings.exclude_financials => excluded[1] += 1,
                Some(sic) if settings.exclude_financials && companies::is_financial(sic) => excluded[2] += 1,
                _ => kept.push(company),
            }
        }
        if kept.is_empty() {
            let counts: Vec<String> =
                REASONS.iter().zip(excluded).map(|(why, count)| format!("{why}: {count}")).collect();
            let cause = format!("every company is left out ({})", counts.join("; "));
            return Err(Error::input(
                file.shown(),
                cause,
                "each needs a file such as CIK0000320193.json in `filings`",
            ));
        }

        let table = Table::new()
            .with("id", kept.iter().map(|company| company.cik).collect::<Vec<_>>())
            .with("ticker", kept.iter().map(|company| company.ticker.as_str()).collect::<Vec<_>>())
            .with("sic", kept.iter().map(|company| company.sic.unwrap_or(MISSING_INT)).collect::<Vec<_>>());
        node.put_table("companies", &table)?;
        node.put_table(
            "exclusions",
            &Table::new().with("reason", REASONS.to_vec()).with("companies", excluded.to_vec()),
        )?;
        // Only the names in `filings` matter here. A trace reaches the filings through the signals that read them.
        node.uses("companies", vec![Use::all("companies")]);
        if list.simulated {
            node.mark_simulated();
        }
        Ok(())
    }
}
