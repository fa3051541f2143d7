//! Seeded damage to sound files: every parser answers with a value or an error, and never panics.

use rtml_make::error::{Error, Result};
use rtml_make::sources::academic::crsp::Export;
use rtml_make::sources::academic::signal_file::{self, ID, SignalFile};
use rtml_make::sources::academic::spill::Spill;
use rtml_make::sources::academic::stocknames::Bridge;
use rtml_make::sources::academic::{
    macro_states, membership, returns, share_counts, signal_doc, signal_panel, spreads,
};
use rtml_make::sources::tabular::{Source, cut_off, read_declared};

use super::damage::damaged_copies;
use super::formats::each_format;
use super::{CLEAN, dialect, gzipped, read, workbook, worksheet, zipped};

#[track_caller]
fn survives<T>(sound: impl AsRef<[u8]>, rounds: usize, parse: impl Fn(Vec<u8>) -> Result<T>) {
    let sound = sound.as_ref();
    assert!(parse(sound.to_vec()).map_err(|error| panic!("{error}")).is_ok());
    let mut refusals = 0;
    for bytes in damaged_copies(sound, rounds) {
        if let Err(error) = parse(bytes) {
            assert!(matches!(&error, Error::Input { place, .. } if place.starts_with("t.csv")), "{error}");
            refusals += 1;
        }
    }
    assert!(refusals > 0);
}

fn file(bytes: Vec<u8>) -> Source {
    Source::bytes("t.csv", bytes)
}

#[test]
fn tables_in_every_format() {
    let plain = dialect("{}");
    let spelled = "id;date;value\nA;31/01/2020;(1.234,5)\nB;3 Feb 2020 10:00;5,5%\nC;43861;.a\n";
    let packed =
        [gzipped(CLEAN.as_bytes()), zipped(&[("t", CLEAN.as_bytes())], zip::CompressionMethod::Deflated)];
    for sound in each_format().into_iter().chain(packed).chain([spelled.into()]) {
        survives(&sound, 1_500, |bytes| read(bytes, &plain));
    }
    // Damage inside a workbook, which its checksums would otherwise catch first.
    survives(worksheet(CLEAN), 1_000, |sheet| read(workbook(worksheet("").as_bytes(), &sheet), &plain));
    survives(CLEAN, 1_000, |bytes| read_declared(file(bytes), &[]));
    let to = tempfile::NamedTempFile::new().unwrap();
    survives(spelled, 300, |bytes| {
        cut_off(file(bytes), &plain, None, jiff::civil::date(2020, 2, 1), to.path())
    });
}

#[test]
fn signals() {
    let spill = Spill::new(&std::env::temp_dir()).unwrap();
    for sound in [
        "permno,yyyymm,a,b,name\n1,202006,1,2,x\n1,202007,1,,x\n2,202106,Inf,3,y\n",
        "id,year,month,signal,value\nA,2020,6,a,1\nA,2020,Jun,b,2\nB,2021,6,a,3\n",
    ] {
        survives(sound, 1_000, |bytes| {
            let read =
                SignalFile::read(signal_file::open(file(bytes), &dialect("{}"), ID)?, ID, &[], &spill)?;
            signal_panel::by_year(&[read], &mut |_| Ok(()))
        });
    }
    survives("Acronym,Cat.Signal,Sign\nA,Predictor,-1\nB,Placebo,NA\n", 500, |bytes| {
        signal_doc::predictor_signs(file(bytes))
    });
}

#[test]
fn returns_memberships_and_share_counts() {
    let plain = dialect("{}");
    for sound in [
        "id,year,month,ret\nA,2020,6,0.1\nA,2020,7,\nB,2020,6,-5%\n",
        ",7,10\n2020-06,0.1,-0.2\n2020-07,-1,\n",
    ] {
        survives(sound, 1_000, |bytes| returns::read(file(bytes), &plain, None));
    }
    survives("cik,from,to\n7,03/02/2001,31/01/2005\n7,2010-01-04,\n", 500, |bytes| {
        membership::read(file(bytes), &plain)
    });
    survives("permno,date,shrout\n1,20200331,10\n1,20210331,\n", 500, |bytes| {
        share_counts::read(file(bytes), &plain)
    });
}

#[test]
fn crsp_and_the_other_academic_files() {
    let plain = dialect("{}");
    let legacy = "PERMNO,date,SHRCD,SICCD,DLSTCD,DLRET,PRC,RET,SHROUT\n1,20200630,11,Z,,,-2,C,10\n1,20200731,11,1,552,-.5,1,-.5,10\n";
    let ciz = "permno,mthcaldt,sharetype,mthdelflg,mthprc,mthret,mthcap\n1,2020-06-30,NS,N,2,0.1,20\n";
    for sound in [legacy, ciz] {
        survives(sound, 1_000, |bytes| Export::read(file(bytes), &plain));
    }
    survives("permno,dlstdt,dlstcd,dlret\n1,20200815,552,S\n", 500, |bytes| {
        Export::read(file(legacy.into()), &plain)?.add_delistings(file(bytes))
    });
    let names = "permno,namedt,nameenddt,ticker,shrcls\n1,1990-01-01,2000-01-01,A,\n1,2000-01-02,2024-12-31,B,A\n2,1990-01-01,2024-12-31,B,B\n";
    survives(names, 1_000, |bytes| Bridge::read(file(bytes), &plain).map(|bridge| bridge.links()));
    survives("permno,month,tcost\n1,202001,0.01\n2,202001,\n", 500, |bytes| {
        spreads::read(file(bytes), &plain, None)
    });
    survives("DATE,VIXCLS\n2020-01-02,12.5\n2020-01-03,.\n", 500, |bytes| {
        macro_states::fred(file(bytes), "VIXCLS")
    });
    survives("yearmo,SENT^,SENT\n196507,1,2\n196508,.,.\n", 500, |bytes| {
        macro_states::sentiment(file(bytes), true)
    });
    survives("% Month\n196208\t -0.01\t 0.004\t-99\n", 500, |bytes| macro_states::liquidity(file(bytes)));
}
