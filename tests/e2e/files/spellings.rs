//! Text tables give one result however they are spelled, or name what is ambiguous.

use super::{CLEAN, cleaned, dialect, read, refused};

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let semicolons = CLEAN.replace(',', ";");
    let utf16: Vec<u8> =
        format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cleaned(utf16, &dialect("{}")), CLEAN);
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Returns, monthly\nDate,2024-01-05\n\n{CLEAN}"),
        format!("sep=;\n{semicolons}"),
        semicolons.replace('.', ","),
        semicolons.replace("0.25", "0,25").replace("1234.5", "1.234,5"),
        semicolons.replace("0.25", "0,25").replace("1234.5", "1\u{a0}234,5"),
        CLEAN.replace("id,date,value", "Ticker , <DATE>,\"VALUE\""),
        CLEAN.replace("-1234.5", "\"-1,234.5\""),
        CLEAN.replace("-1234.5", "\"($1,234.50)\""),
        CLEAN.replace("-1234.5", "\u{2212}1'234.5"),
        CLEAN.replace("-1234.5", "1234.5-"),
        CLEAN.replace("0.25", "25%"),
        CLEAN.replace("0.25", "2.5E-1"),
        CLEAN.replace("03,\n", "03,NA\n"),
        CLEAN.replace("03,\n", "03,#N/A\n"),
        CLEAN.replace("03,\n", "03,.\n"),
        CLEAN.replace("03,\n", "03,null\n"),
    ];
    for text in texts {
        assert_eq!(cleaned(text.as_str(), &dialect("{}")), CLEAN, "{text}");
    }
}

#[test]
fn dates_are_read_in_any_spelling_that_the_file_settles() {
    for dates in [
        ["20200131", "20200203", "20201201"],
        ["2020/1/31", "2020/2/3", "2020/12/1"],
        ["31/01/2020", "03/02/2020", "01/12/2020"],
        ["1/31/2020", "2/3/2020", "12/1/2020"],
        ["1/31/20", "2/3/20", "12/1/20"],
        ["31.01.2020", "03.02.2020", "01.12.2020"],
        ["31-Jan-20", "03feb2020", "\"December 1, 2020\""],
        ["2020-01-31 00:00:00-05:00", "2020-02-03T23:00:00.000Z", "2020-12-01 9:30"],
        ["43861", "43864", "44166"],
    ] {
        let text = CLEAN
            .replace("2020-01-31", dates[0])
            .replace("2020-02-03", dates[1])
            .replace("2020-12-01", dates[2]);
        assert_eq!(cleaned(text.as_str(), &dialect("{}")), CLEAN, "{text}");
    }
}

#[test]
fn a_later_row_settles_an_earlier_one() {
    let text = "id;date;value\nA;01/02/2020;1.234\nB;13/02/2020;0,5\n";
    assert_eq!(cleaned(text, &dialect("{}")), "id,date,value\nA,2020-02-01,1234.0\nB,2020-02-13,0.5\n");
    let text = "id;date;value\nA;01/02/2020;1.234\nB;02/13/2020;0.5\n";
    assert_eq!(cleaned(text, &dialect("{}")), "id,date,value\nA,2020-01-02,1.234\nB,2020-02-13,0.5\n");
}

#[test]
fn an_ambiguity_names_the_line_the_value_and_the_setting_that_settles_it() {
    for (row, phrases, setting, settled) in [
        (
            "A;01/02/2020;1",
            ["`01/02/2020`", "2020-02-01 or 2020-01-02", "`dates`"],
            r#"{"dates": "day_first"}"#,
            "2020-02-01,1.0",
        ),
        (
            "A;24/01/31;1",
            ["`24/01/31`", "could be", "year_first"],
            r#"{"dates": "year_first"}"#,
            "2024-01-31,1.0",
        ),
        (
            "A;21945;1",
            ["`21945`", "unknown start", "dates: spreadsheet"],
            r#"{"dates": "spreadsheet"}"#,
            "1960-01-30,1.0",
        ),
        (
            "A;20200102;1,234",
            ["`1,234`", "1234 or 1.234", "decimal: comma"],
            r#"{"decimal": "comma"}"#,
            "2020-01-02,1.234",
        ),
        (
            "A;20200102;1.234",
            ["`1.234`", "1.234 or 1234", "decimal: point"],
            r#"{"decimal": "comma"}"#,
            "2020-01-02,1234.0",
        ),
        ("A;20200102;C", ["`C`", "column `value`", "`missing`"], r#"{"missing": ["C"]}"#, "2020-01-02,"),
    ] {
        let text = format!("id;date;value\r\n\r\n{row}\r\n");
        refused(read(text.as_str(), &dialect("{}")), &[&phrases[..], &["t.csv:3"]].concat());
        assert_eq!(cleaned(text, &dialect(setting)), format!("id,date,value\nA,{settled}\n"));
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_place_and_cause() {
    for (text, phrases) in [
        ("", ["t.csv", "is empty"]),
        ("id,date,valeu\n", ["t.csv:1", "columns: {value: valeu}"]),
        ("id,date,value,value\n", ["t.csv:1", "columns 3 and 4"]),
        ("id,date,value\rA,2020-01-31,1\rB,2020-0", ["t.csv:3", "cut short"]),
        ("id,date,value\nA,2020-01-31,0,25\n", ["t.csv:2", "4 fields"]),
        ("id,date,value,note\nA,2020-01-31,1,\"open\nB,2020-01-31,2,x\n", ["t.csv:2", "never closed"]),
        ("id,date,value\nA,2020-02-30,1\n", ["t.csv:2", "`2020-02-30` in column `date` is not a date"]),
        ("id,date,value\nA,2020-02,1\n", ["t.csv:2", "does not give the day"]),
        ("id,date,value\nA,2020-01-31,1\nTotal,,1\n", ["t.csv:3", "gives no value"]),
        ("id,date,value\nA,31/01/2020,1\nB,01/31/2020,1\n", ["t.csv:3", "order"]),
        ("id;date;value\nA;20200131;0.5\nB;20200131;0,5\n", ["t.csv:3", "decimal point"]),
        ("id,date,value\n7,20200131,1\nNA,20200131,1\n", ["t.csv:3", "`NA` is not a whole number"]),
        ("id,date,value\nabc,20200131,1\nABC,20200131,1\n", ["t.csv:3", "letter case"]),
        ("<html><body>Not found</body></html>", ["t.csv:1", "<html>"]),
    ] {
        refused(read(text, &dialect("{}")), &phrases);
    }
    refused(read(b"id,date,value\nZo\xeb,20200131,1\n", &dialect("{}")), &["t.csv:2", "UTF-8"]);
}

#[test]
fn ids_are_integers_if_all_can_be() {
    let text = "firm,date,value\n0000001750,20200131,1\n12.0,20200131,1\n";
    let as_numbers = read(text, &dialect(r#"{"columns": {"id": "firm"}}"#)).unwrap();
    assert_eq!(as_numbers.ints("id").unwrap(), [1750, 12]);
    let as_text = read(text, &dialect(r#"{"columns": {"id": "firm"}, "ids": "text"}"#)).unwrap();
    assert_eq!(&*as_text.texts("id").unwrap()[0], "0000001750");
}

#[test]
fn ids_that_were_saved_as_quantities_are_the_same_ids() {
    for ids in [["\"10,001\"", "1e+05"], ["10.001", "100.000"], ["10\u{a0}001", "1.0E5"]] {
        let text = format!("id,date,value\n{},20200131,1\n{},20200131,1\n", ids[0], ids[1]);
        assert_eq!(read(text, &dialect("{}")).unwrap().ints("id").unwrap(), [10_001, 100_000]);
    }
    let cusips = read("id,date,value\n12345E10,20200131,1\n00000E01,20200131,1\n", &dialect("{}")).unwrap();
    assert_eq!(&*cusips.texts("id").unwrap()[1], "00000E01");
    refused(read("id,date,value\n\u{ff21}A,20200131,1\n", &dialect("{}")), &["t.csv:2", "full-width"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless = [b"id,date,value\n".to_vec(), vec![b'x'; 17 << 20]].concat();
    refused(read(endless, &dialect("{}")), &["t.csv:2", "16 MiB"]);
    refused(read("x,".repeat(200_001), &dialect("{}")), &["200000 columns"]);
}
