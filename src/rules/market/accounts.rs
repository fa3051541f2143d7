//! The rule `sec_accounts`: signals from the filings that were public at each formation.

use jiff::civil::Date;
use rayon::prelude::*;
use schemars::JsonSchema;

use super::company_files::{CompanyFiles, only};
use super::signal_tables::{self, Companies, FirmYear};
use crate::error::Result;
use crate::finance::calendar::formation_day;
use crate::finance::signals::accounts::{SIGNALS, signals};
use crate::finance::signals::evidence::{Evidence, Filing};
use crate::finance::signals::facts::{Fact, Facts, concepts};
use crate::finance::signals::shares::Split;
use crate::record::{Blobs, Context, Dir, File, Planner, Port, Rule, Signature, Use, Years};
use crate::sources::public::companyfacts::{self, Reported, cik_of_file};
use crate::sources::public::packed::unpack;
use crate::table::{Column, Table, Text};

#[derive(JsonSchema)]
struct Settings {}

pub struct SecAccounts;

impl Rule for SecAccounts {
    fn name(&self) -> &'static str {
        "sec_accounts"
    }

    fn signature(&self) -> Signature {
        let [signals, facts] = signal_tables::ports(&SIGNALS);
        Signature::new::<Settings>(
            file!(),
            "Eight signals from the SEC filings that were public each 30 June",
        )
        .input(Port::table("companies", &["id"], "The companies, by CIK"))
        .input(Port::dir("filings", "The SEC's companyfacts files, which may be gzipped"))
        .input(Port::table("splits", &["id", "date", "factor"], "New shares for each old one"))
        .input(Port::table("june", &["id", "year", "price", "date"], "June's last close, as traded"))
        .output(signals)
        .output(facts)
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let companies = plan.host.blobs().table(plan.input("companies")?.as_table()?)?;
        let dir = plan.input("filings")?.as_dir()?;
        let files = files_of(companies.ints("id")?, dir)?;
        let step = plan.step_with_all_inputs(&());
        plan.finish_with(step.input("filings", only("filings", dir, files.into_iter().flatten())));
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let mut ciks = node.table("companies")?.ints("id")?.to_vec();
        ciks.sort_unstable();
        ciks.dedup();
        let files = files_of(&ciks, node.dir("filings")?)?;
        let markets = markets(&ciks, &node.table("june")?, node.table("splits")?)?;
        let blobs = node.blobs();
        let read = |(company, file): (usize, &Option<&File>)| {
            file.map(|file| read_company(blobs, file, company, ciks[company], &markets[company])).transpose()
        };
        let read: Vec<Result<_>> = files.par_iter().enumerate().map(read).collect();

        let mut rows = Vec::new();
        for (file, company) in files.iter().zip(read) {
            let (Some(file), Some(company)) = (file, company?) else { continue };
            node.vintage(file, company.vintage);
            if company.simulated {
                node.mark_simulated();
            }
            rows.extend(company.years);
        }
        rows.sort_by_key(|row| (row.year, row.company));
        let names: Vec<Text> = files.iter().map(|file| file.map_or("", |file| &file.name).into()).collect();
        let source = |company: usize, filed: bool| {
            if filed { &names[company] } else { &markets[company].source }.clone()
        };
        signal_tables::put(node, &SIGNALS, &Companies { ids: &Column::Int(ciks), source: &source }, &rows)?;

        // Any earlier split may enter the check of a count against the company's usual one.
        let priced = [Use::same_year("june"), Use::all("splits").years(Years::SameAndBack(50))];
        let priced = priced.map(|used| used.only_for(&["bm", "me"]));
        node.uses(
            "signals",
            [Use::all("companies"), Use::all("filings")].into_iter().chain(priced).collect(),
        );
        Ok(())
    }
}

fn files_of<'a>(ciks: &[i64], dir: &'a Dir) -> Result<Vec<Option<&'a File>>> {
    let files = CompanyFiles::new(dir, cik_of_file);
    ciks.iter().map(|cik| files.get(cik)).collect()
}

/// What the market says of one company.
#[derive(Clone, Default)]
struct Market {
    /// Each year's last June close, and its day.
    junes: Vec<(i32, f64, Date)>,
    splits: Vec<Split>,
    /// The name of its file of prices.
    source: Text,
}

fn markets(ciks: &[i64], june: &Table, splits: Table) -> Result<Vec<Market>> {
    let mut markets = vec![Market::default(); ciks.len()];
    let (years, prices, days) = (june.ints("year")?, june.floats("price")?, june.dates("date")?);
    let sources = june.texts("source").ok();
    for (row, id) in june.ints("id")?.iter().enumerate() {
        let Ok(company) = ciks.binary_search(id) else { continue };
        let year = years[row] as i32;
        markets[company].junes.push((year, prices[row], days[row].unwrap_or(formation_day(year))));
        markets[company].source = sources.map(|sources| sources[row].clone()).unwrap_or_default();
    }
    let splits = splits.sorted_by(&["date"])?;
    for ((id, day), &factor) in
        splits.ints("id")?.iter().zip(splits.dates("date")?).zip(splits.floats("factor")?)
    {
        if let (Ok(company), Some(day)) = (ciks.binary_search(id), day) {
            markets[company].splits.push((*day, factor));
        }
    }
    Ok(markets)
}

struct Company {
    years: Vec<FirmYear>,
    vintage: String,
    simulated: bool,
}

fn read_company(
    blobs: &dyn Blobs,
    file: &File,
    company: usize,
    cik: i64,
    market: &Market,
) -> Result<Company> {
    let packed = blobs.read(file)?;
    let (bytes, concepts) = (unpack(file.shown(), &packed)?, concepts());
    let filed = companyfacts::read(file.shown(), &bytes, cik, &concepts)?;
    let vintage = filed.vintage();
    let mut facts = Facts::default();
    for (concept, reported) in &filed.concepts {
        facts.add(concepts[*concept], reported.iter().map(as_fact));
    }
    let year = |&(year, price, day): &(i32, f64, Date)| {
        let price = (!price.is_nan()).then(|| Evidence::quoted("price", "close", price, day).into());
        FirmYear::new(company, year, &signals(&facts, &market.splits, price, formation_day(year)))
    };
    Ok(Company { years: market.junes.iter().map(year).collect(), vintage, simulated: filed.simulated })
}

fn as_fact<'a>(reported: &'a Reported) -> Fact<'a> {
    let &Reported { start, end, val, accn, ref form, filed } = reported;
    Fact { start, end, value: val, filing: Filing { filed, accn, form } }
}
