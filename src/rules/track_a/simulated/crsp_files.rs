//! The simulated stocks as CRSP, a price feed, and Chen and Velikov would publish them.

use std::fmt::Write;

use jiff::civil::Date;

use super::world::{Bar, Stock, World, rounded};

/// The last month of the published spreads.
const LAST_SPREAD: i64 = 201_712;

/// A place's ticker and share class. Places 0 and 1 are two classes of one company, and places 2 and 3 share a
/// ticker with nothing to tell them apart.
fn ticker(place: usize) -> (String, &'static str) {
    let number = if place < 4 { place / 2 } else { place };
    let letters = [17_576, 676, 26, 1].map(|unit| char::from(b'A' + (number / unit % 26) as u8));
    (format!("Z{}", String::from_iter(letters)), ["A", "B"].get(place).copied().unwrap_or_default())
}

fn day(world: &World, bar: &Bar) -> Date {
    world.months[bar.at].last_day()
}

/// Each bar with its stock and day, and its delisting return if it has one.
fn each_bar(world: &World, mut write: impl FnMut(&Stock, &Bar, Date, Option<f64>)) {
    for stock in &world.stocks {
        for (index, bar) in stock.bars.iter().enumerate() {
            write(stock, bar, day(world, bar), stock.delisting.filter(|_| index + 1 == stock.bars.len()));
        }
    }
}

pub fn stocknames(world: &World) -> String {
    const MONTHS_UNDER_FIRST_NAME: usize = 60;
    let mut text = String::from("permno,namedt,nameenddt,ticker,shrcls,shrcd,exchcd,siccd,simulated\n");
    for Stock { permno, place, share_code, sic, bars, .. } in &world.stocks {
        let (ticker, class) = ticker(*place);
        let renamed = permno % 5 == 0 && bars.len() > MONTHS_UNDER_FIRST_NAME;
        let (before, after) = bars.split_at(if renamed { MONTHS_UNDER_FIRST_NAME } else { 0 });
        for (ticker, bars) in [(ticker.replacen('Z', "Y", 1), before), (ticker, after)] {
            if let (Some(first), Some(last)) = (bars.first(), bars.last()) {
                let (from, to) = (day(world, first).first_of_month(), day(world, last));
                _ = writeln!(text, "{permno},{from},{to},{ticker},{class},{share_code},1,{sic},1");
            }
        }
    }
    text
}

pub fn legacy(world: &World) -> String {
    let mut text = String::from("PERMNO,date,SHRCD,EXCHCD,SICCD,DLSTCD,DLRET,PRC,RET,SHROUT,simulated\n");
    each_bar(world, |Stock { permno, share_code, sic, .. }, bar, day, delisting| {
        let delisting =
            delisting.map_or(",".to_owned(), |ret| format!("{},{ret}", if ret < 0.0 { 560 } else { 233 }));
        // Without a trade, the price is the midpoint of the quotes, and negative.
        let price = if bar.price < 3.0 { -bar.price } else { bar.price };
        let (day, ret, shares) = (day.strftime("%Y%m%d"), bar.ret, bar.thousand_shares);
        _ = writeln!(text, "{permno},{day},{share_code},1,{sic},{delisting},{price},{ret},{shares},1");
    });
    text
}

pub fn ciz(world: &World) -> String {
    let mut text = String::from(
        "PERMNO,MthCalDt,ShareType,SecurityType,SecuritySubType,USIncFlg,IssuerType,SICCD,MthDelFlg,MthPrc,MthRet,\
         ShrOut,simulated\n",
    );
    each_bar(world, |Stock { permno, share_code, sic, .. }, bar, day, delisting| {
        let kind = if *share_code == 31 { "AD,EQTY,COM,N,CORP" } else { "NS,EQTY,COM,Y,CORP" };
        let (flag, ret) =
            delisting.map_or(("N", bar.ret), |last| ("A", (1.0 + bar.ret) * (1.0 + last) - 1.0));
        _ = writeln!(
            text,
            "{permno},{day},{kind},{sic},{flag},{},{ret},{},1",
            bar.price, bar.thousand_shares
        );
    });
    text
}

/// A count each March, so that a split in the spring falls between it and June.
pub fn shares(world: &World) -> String {
    let mut text = String::from("permno,date,shrout,simulated\n");
    each_bar(world, |stock, bar, day, _| {
        if bar.month % 100 == 3 {
            _ = writeln!(text, "{},{day},{},1", stock.permno, bar.thousand_shares);
        }
    });
    text
}

pub fn spreads(world: &World) -> String {
    let mut text = String::from("permno,month,tcost,simulated\n");
    each_bar(world, |stock, bar, _, _| {
        if bar.month <= LAST_SPREAD {
            let half = (100.0 / bar.market_value().sqrt()).clamp(0.000_5, 0.05);
            _ = writeln!(text, "{},{},{},1", stock.permno, bar.month, rounded(half, 1e6));
        }
    });
    text
}

/// A surviving stock's symbol in a public feed, and its file there, with each month's last close alone.
pub fn feed(world: &World, stock: &Stock) -> Option<(String, String)> {
    if stock.delisting.is_some() || stock.place == 3 {
        return None;
    }
    let mut text = String::from("date,close,adj_close,split_factor,simulated\n");
    let mut adjusted = 100.0;
    for bar in &stock.bars {
        adjusted *= 1.0 + bar.ret;
        _ = writeln!(text, "{},{},{adjusted},{},1", day(world, bar), bar.price, bar.split);
    }
    let (ticker, class) = ticker(stock.place);
    Some((if class.is_empty() { ticker } else { format!("{ticker}-{class}") }, text))
}
