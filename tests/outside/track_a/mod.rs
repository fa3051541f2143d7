//! Track A's real files, and a signal file of full size.

#[cfg(target_os = "linux")]
mod large;

use rtml_make::sources::academic::macro_states::{fred, liquidity, sentiment};
use rtml_make::sources::academic::signal_doc::predictor_signs;
use rtml_make::sources::tabular::Source;

use crate::support::{Csv, Project, shared};

const READ_OSAP: &str = "stages:\n  osap:\n    rule: osap_signals\n    in: {files: {file: wide}}\n";

fn real(path: &str) -> Source {
    Source::path(path, shared(&format!("data/{path}")))
}

#[test]
fn signal_doc_lists_207_predictors_in_2022_and_212_in_2025() {
    for (edition, count) in [("2022-03", 207), ("2025-10", 212)] {
        let signs = predictor_signs(real(&format!("osap/SignalDoc_{edition}.csv"))).unwrap();
        assert_eq!(signs.len(), count);
        assert_eq!(
            ["Accruals", "BM", "Price", "Size", "STreversal"].map(|name| signs[name]),
            [-1.0, 1.0, -1.0, -1.0, -1.0]
        );
    }
}

#[test]
fn the_osap_samples_give_their_june_rows_cell_for_cell() {
    for year in [2008, 2019] {
        let path = shared(&format!("data/osap/signal{year}_sample.csv.gz"));
        let project = Project::new(READ_OSAP);
        project.write("wide", std::fs::read(&path).unwrap());
        project.build(&[]);
        assert_eq!(
            ["count", "first_year"].map(|name| project.metric(&format!("osap.{name}"))),
            [167.0, year.into()]
        );

        let (ours, mut theirs) = (project.table("osap.signals"), Csv::open(&path));
        theirs.rows.retain(|row| row[1] == format!("{year}06"));
        assert!(theirs.rows.len() > 90);
        assert_eq!(ours.texts("id"), theirs.texts("permno"));
        let finite = |table: &Csv, name| {
            table.numbers(name).into_iter().map(|v| v.is_finite().then_some(v)).collect::<Vec<_>>()
        };
        for name in &ours.header[2..] {
            assert_eq!(finite(&ours, name), finite(&theirs, name), "{name}");
        }
    }
}

#[test]
fn the_only_recession_months_since_2019_are_march_and_april_2020() {
    for (path, last) in [("macro/USREC.csv", 202_512), ("samples/fred_USREC_old_header.csv", 202_405)] {
        let months = fred(real(path), "USREC").unwrap().by_month;
        let recent: Vec<i64> =
            months.range(201_901..).filter(|(_, value)| **value == 1.0).map(|(month, _)| *month).collect();
        assert_eq!(recent, [202_003, 202_004]);
        assert_eq!((months.keys().next(), months.keys().last()), (Some(&185_412), Some(&last)));
    }
}

#[test]
fn the_vix_sentiment_and_liquidity_have_their_known_values() {
    let vix = fred(real("macro/VIXCLS.csv"), "VIXCLS").unwrap().by_month;
    assert!((vix[&202_003] - 57.7368).abs() < 1e-4);
    assert_eq!(vix.len(), 430);

    let [plain, orthogonal] =
        [false, true].map(|which| sentiment(real("macro/SENTIMENT.xlsx"), which).unwrap().by_month);
    assert_eq!((plain.keys().next(), plain.keys().last()), (Some(&196_507), Some(&202_312)));
    assert!((plain[&200_002] - 0.6486).abs() < 1e-4 && (orthogonal[&200_002] - 0.4546).abs() < 1e-4);

    let levels = liquidity(real("macro/liq_data_1962_2023.txt")).unwrap().by_month;
    assert_eq!((levels[&196_208], levels.keys().last(), levels.len()), (-0.017_536_65, Some(&202_312), 737));
}
