//! The rule `daily_prices`: monthly returns, June closes, splits and the price signals.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use rayon::prelude::*;

use super::company_files::{CompanyFiles, only, some_of};
use super::signal_tables::{self, Companies, FirmYear, column, keyed};
use crate::error::{Error, Result, counted};
use crate::finance::calendar::holding_year;
use crate::finance::signals::prices::{Months, SIGNALS};
use crate::record::{
    Context, Data, Dir, File, Json, Objection, Planner, Port, PortType, Rule, Signature, Status,
};
use crate::rules::own_data::inputs::check_columns;
use crate::sources::public::prices::file::{self, symbol_of_file};
use crate::sources::public::prices::quotes::Quotes;
use crate::sources::public::prices::table::{self, Layout, symbol};
use crate::sources::tabular::Source;
use crate::table::{Column, Table, Text};

pub struct DailyPrices;

impl Rule for DailyPrices {
    fn name(&self) -> &'static str {
        "daily_prices"
    }

    fn signature(&self) -> Signature {
        let [signals, facts] = signal_tables::ports(&SIGNALS);
        let returns = ["id", "year", "month", "ret", "date", "adj_close"];
        Signature::new::<Layout>(file!(), "Monthly returns and nine signals from daily prices")
            .input(Port::table("companies", &["id", "ticker"], "The companies whose prices are wanted"))
            .input(
                Port::new(
                    "daily",
                    PortType::Any,
                    "A folder with a file for each ticker, or one file of all stocks",
                )
                .optional(),
            )
            .output(Port::table(
                "returns",
                &returns,
                "Each month's return, by holding year, and the close that ends it",
            ))
            .output(Port::table(
                "june",
                &["id", "year", "price", "date", "source"],
                "June's last close, as traded",
            ))
            .output(Port::table("splits", &["id", "year", "date", "factor"], "New shares for each old one"))
            .output(
                Port::table("exclusions", &["reason", "companies"], "How many companies have no prices")
                    .shareable(),
            )
            .output(signals)
            .output(facts)
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &table::COLUMNS)
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let Some(daily) = plan.inputs.get("daily") else {
            plan.status = Status::Skipped("there are no daily prices".to_owned());
            return Ok(());
        };
        let mut step = plan.step_with_all_inputs(&plan.settings::<Layout>()?);
        if let Data::Dir(dir) = daily {
            let names = names(&plan.host.blobs().table(plan.input("companies")?.as_table()?)?)?;
            step = step.input("daily", only("daily", dir, files_of(&names, dir)?.into_iter().flatten()));
        }
        plan.finish_with(step);
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let companies = node.table("companies")?.sorted_by(&["id"])?;
        let names = names(&companies)?;
        let mut stocks = match node.input("daily")? {
            Data::Dir(dir) => read_folder(node, dir, &names)?,
            other => read_table(node, other.as_file()?, &names)?,
        };
        if stocks.is_empty() {
            let tickers = some_of(&column(&names, |[ticker, _]| ticker.clone()));
            let remedy = "name each stock's file, rows or column after its ticker, as in AAPL.csv";
            return Err(Error::failed(
                format!("`daily` has prices for none of the companies ({tickers})"),
                remedy,
            ));
        }
        report(node, &stocks, &names)?;

        let mut sources = vec![Text::default(); names.len()];
        stocks.iter().for_each(|stock| sources[stock.company] = stock.file.name.as_str().into());
        let ids = companies.column("id")?;
        put_closes(node, &stocks, ids, &sources)?;
        let mut years: Vec<FirmYear> = stocks.iter_mut().flat_map(|stock| stock.years.drain(..)).collect();
        years.sort_by_key(|row| (row.year, row.company));
        signal_tables::put(
            node,
            &SIGNALS,
            &Companies { ids, source: &|company, _| sources[company].clone() },
            &years,
        )
    }
}

/// What a company's prices may be filed under: its ticker, or else its id.
type Names = [String; 2];

fn names(companies: &Table) -> Result<Vec<Names>> {
    let (tickers, ids) = (companies.column("ticker")?, companies.column("id")?);
    Ok((0..companies.rows())
        .map(|row| [tickers, ids].map(|name| symbol(&name.cell(row).to_string())))
        .collect())
}

fn files_of<'a>(names: &[Names], dir: &'a Dir) -> Result<Vec<Option<&'a File>>> {
    let files = CompanyFiles::new(dir, symbol_of_file);
    names.iter().map(|[ticker, id]| Ok(files.get(ticker)?.or(files.get(id)?))).collect()
}

fn read_folder<'a>(node: &Context, dir: &'a Dir, names: &[Names]) -> Result<Vec<Stock<'a>>> {
    let (layout, blobs, files) = (node.settings::<Layout>()?, node.blobs(), files_of(names, dir)?);
    let read = |company, file: &'a File| {
        Stock::new(company, file, &file::read(file.shown(), &blobs.read(file)?, &layout)?)
    };
    // Gathered in order first, so that the fault reported is the same on any number of threads.
    let stocks: Vec<_> =
        files.par_iter().enumerate().filter_map(|(company, file)| Some(read(company, (*file)?))).collect();
    stocks.into_iter().collect()
}

fn read_table<'a>(node: &Context, file: &'a File, names: &[Names]) -> Result<Vec<Stock<'a>>> {
    let wanted: BTreeSet<&str> = names.iter().flatten().map(String::as_str).collect();
    let source = Source::path(file.shown(), node.blobs().path(file)?);
    let all = table::read_all(source, &node.settings()?, &|symbol| wanted.contains(symbol))?;
    let quotes =
        names.iter().map(|names| names.iter().find_map(|name| all.get(name)).filter(|q| !q.days.is_empty()));
    quotes.enumerate().filter_map(|(company, quotes)| Some(Stock::new(company, file, quotes?))).collect()
}

/// A month's last close.
#[derive(Clone, Copy)]
struct MonthEnd {
    company: usize,
    month: i64,
    day: Date,
    traded: f64,
    adjusted: f64,
    ret: f64,
}

/// What is kept of one company's prices.
struct Stock<'a> {
    company: usize,
    file: &'a File,
    months: Vec<MonthEnd>,
    years: Vec<FirmYear>,
    last_day: Date,
    splits: Vec<(Date, f64)>,
    untraded: Option<&'static str>,
    impossible: usize,
    simulated: bool,
}

impl<'a> Stock<'a> {
    fn new(company: usize, file: &'a File, quotes: &Quotes) -> Result<Self> {
        let Quotes { days, traded, adjusted, splits, .. } = quotes;
        let last_day = *days.last().ok_or_else(|| file::no_prices(file.shown()))?;
        let history = Months::new(days, traded, adjusted);
        let months = column(&history.months, |end| MonthEnd {
            company,
            month: end.month,
            day: days[end.last],
            traded: traded[end.last],
            adjusted: adjusted[end.last],
            ret: end.ret,
        });
        let junes = history.months.iter().filter(|end| end.month % 100 == 6);
        let years = junes
            .map(|june| FirmYear::new(company, (june.month / 100) as i32, &history.signals(june)))
            .collect();
        let Quotes { untraded, impossible, simulated, .. } = *quotes;
        Ok(Self {
            company,
            file,
            months,
            years,
            last_day,
            splits: splits.clone(),
            untraded,
            impossible,
            simulated,
        })
    }
}

/// Says what was not found or could not be used, and what the files are.
fn report(node: &mut Context, stocks: &[Stock], names: &[Names]) -> Result<()> {
    let mut notes = BTreeMap::<String, Vec<&str>>::new();
    let mut last_days = BTreeMap::<&str, (Date, &File)>::new();
    let mut priced = stocks.iter().peekable();
    for (company, [ticker, _]) in names.iter().enumerate() {
        let mut note = |what: String| notes.entry(what).or_default().push(ticker);
        let Some(stock) = priced.next_if(|stock| stock.company == company) else {
            note("left out for want of prices".to_owned());
            continue;
        };
        if let Some(why) = stock.untraded {
            note(format!(
                "no traded price, and so no `price`, `me`, `bm`, value weight or price filter, because {why}"
            ));
        }
        if stock.impossible > 0 {
            note("days passed over because their adjusted close is not a positive number".to_owned());
        }
        let (last_day, _) = last_days.entry(&stock.file.name).or_insert((stock.last_day, stock.file));
        *last_day = stock.last_day.max(*last_day);
    }
    for (what, tickers) in notes {
        node.warn(format!("{} ({}): {what}", counted(tickers.len(), "stock"), some_of(&tickers)));
    }
    for (day, file) in last_days.into_values() {
        node.vintage(file, format!("through {day}"));
    }
    if stocks.iter().any(|stock| stock.simulated) {
        node.mark_simulated();
    }
    let unpriced =
        Table::new().with("reason", vec!["no prices"]).with("companies", vec![names.len() - stocks.len()]);
    node.put_table("exclusions", &unpriced)
}

/// Gives `returns`, `june` and `splits`. Storing a table groups its rows by year and keeps them in order.
fn put_closes(node: &mut Context, stocks: &[Stock], ids: &Column, sources: &[Text]) -> Result<()> {
    let month_ends = || stocks.iter().flat_map(|stock| &stock.months);

    let ends: Vec<&MonthEnd> = month_ends().filter(|end| !end.ret.is_nan()).collect();
    let returns = keyed(ids, ends.iter().map(|end| (end.company, holding_year(end.month))))
        .with("month", column(&ends, |end| end.month))
        .with("ret", column(&ends, |end| end.ret))
        .with("date", column(&ends, |end| end.day))
        .with("adj_close", column(&ends, |end| end.adjusted));
    node.put_table("returns", &returns)?;

    let ends: Vec<&MonthEnd> = month_ends().filter(|end| end.month % 100 == 6).collect();
    let june = keyed(ids, ends.iter().map(|end| (end.company, end.day.year().into())))
        .with("price", column(&ends, |end| end.traded))
        .with("date", column(&ends, |end| end.day))
        .with("source", column(&ends, |end| sources[end.company].clone()));
    node.put_table("june", &june)?;

    let splits: Vec<(usize, Date, f64)> = stocks
        .iter()
        .flat_map(|stock| stock.splits.iter().map(|&(day, factor)| (stock.company, day, factor)))
        .collect();
    // A split belongs to the first formation year that knows of it.
    let known_in = |day: Date| i32::from(day.year()) + i32::from(day.month() > 6);
    let table = keyed(ids, splits.iter().map(|&(company, day, _)| (company, known_in(day))))
        .with("date", column(&splits, |split| split.1))
        .with("factor", column(&splits, |split| split.2));
    node.put_table("splits", &table)
}
