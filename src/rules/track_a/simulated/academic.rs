//! The rule `simulated_academic`: every input of Track A, written as its publisher would write it.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;
use zip::write::SimpleFileOptions;

use super::world::{Settings, Stock, World};
use super::{crsp_files, macro_files};
use crate::error::{At, Result};
use crate::finance::calendar::{add_months, holding_year};
use crate::record::{Context, File, Port, Rule, Signature};
use crate::sources::public::packed::gzip;

const WIDE: &str = "signed_predictors_dl_wide";

pub struct SimulatedAcademic;

impl Rule for SimulatedAcademic {
    fn name(&self) -> &'static str {
        "simulated_academic"
    }

    fn signature(&self) -> Signature {
        let files = "OSAP signals, CRSP exports, a bridge, month-end prices by ticker, spreads, factors and macro series";
        Signature::new::<Settings>(
            file!(),
            "Seeded stand-ins for Track A's inputs, in their publishers' formats",
        )
        .output(Port::dir("files", files).shareable())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let (world, blobs) = (World::new(node.settings()?), node.blobs());
        let mut files = world.factor_files(blobs)?;

        let scratch = tempfile::TempPath::try_from_path(node.host.scratch_path()).at(WIDE)?;
        write_wide(&world, &scratch).at(&scratch)?;
        files.push(File::new(format!("osap/{WIDE}.zip"), blobs.put_path(&scratch)?));

        let store = |name: &str, bytes: &[u8]| {
            let packed = name.ends_with(".gz").then(|| gzip(bytes)).transpose().at(name)?;
            Ok(File::new(name, blobs.put(packed.as_deref().unwrap_or(bytes))?))
        };
        type Writer = fn(&World) -> String;
        let texts: [(&str, Writer); 9] = [
            ("osap/SignalDoc.csv", signal_doc),
            ("crsp/stocknames.csv", crsp_files::stocknames),
            ("crsp/monthly.csv.gz", crsp_files::legacy),
            ("crsp/monthly_ciz.csv.gz", crsp_files::ciz),
            ("prices/shares.csv", crsp_files::shares),
            ("spreads.csv", crsp_files::spreads),
            ("macro/USREC.csv", macro_files::recessions),
            ("macro/VIXCLS.csv", macro_files::vix),
            ("macro/liq_data_1962_2023.txt", macro_files::liquidity),
        ];
        files.extend(
            texts
                .par_iter()
                .map(|(name, write)| store(name, write(&world).as_bytes()))
                .collect::<Result<Vec<_>>>()?,
        );
        files.push(store("macro/SENTIMENT.xlsx", &macro_files::sentiment(&world).at("SENTIMENT.xlsx")?)?);
        let feed = world.stocks.par_iter().filter_map(|stock| crsp_files::feed(&world, stock));
        let feed =
            feed.map(|(symbol, text)| store(&format!("prices/daily/{symbol}.csv.gz"), text.as_bytes()));
        files.extend(feed.collect::<Result<Vec<_>>>()?);

        node.put_dir("files", files);
        node.mark_simulated();
        Ok(())
    }
}

fn write_wide(world: &World, path: &Path) -> io::Result<()> {
    const STOCKS_AT_ONCE: usize = 16;
    let mut zip = zip::ZipWriter::new(BufWriter::new(std::fs::File::create(path)?));
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    zip.start_file(format!("{WIDE}.csv"), options.compression_level(Some(1)).large_file(true))?;
    writeln!(zip, "permno,yyyymm,{},simulated", world.signal_names().join(","))?;
    for stocks in world.stocks.chunks(STOCKS_AT_ONCE) {
        for rows in stocks.par_iter().map(|stock| wide_rows(world, stock)).collect::<Vec<_>>() {
            zip.write_all(rows.as_bytes())?;
        }
    }
    zip.finish()?.flush()
}

/// A row for every month. Like signals from annual accounts, the values change each June.
fn wide_rows(world: &World, stock: &Stock) -> String {
    let (mut rows, mut fields) = (String::new(), String::new());
    for bar in &stock.bars {
        if fields.is_empty() || bar.month % 100 == 6 {
            fields = world.signal_fields(stock.permno, holding_year(add_months(bar.month, 1)));
        }
        rows.extend([&format!("{},{}", stock.permno, bar.month), &fields, ",1\n"]);
    }
    rows
}

fn signal_doc(world: &World) -> String {
    let published = world.signal_names().into_iter().map(|name| format!("{name},Predictor,1,1\n"));
    let withheld = ["Price", "Size", "STreversal"].map(|name| format!("{name},Predictor,-1,1\n"));
    std::iter::once("Acronym,Cat.Signal,Sign,simulated\n".to_owned())
        .chain(published)
        .chain(withheld)
        .collect()
}
