//! Tables as spreadsheets and people save them.

use nd4rs::Result;
use nd4rs::io::csv::{self, Options};
use nd4rs::prelude::*;

use crate::support::*;
use crate::{fixture, load};

const NAN: f64 = f64::NAN;

#[track_caller]
fn check(options: Options, text: &str, expected: &Array<f64>) -> csv::Table {
    let table = options.read(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(
        format!("{:?}", table.array.view::<f64>().unwrap()),
        format!("{expected:?}"),
        "{text:?}"
    );
    table
}

#[test]
fn every_way_of_saving_gives_the_same_table() -> Result<()> {
    let expected = array![[1.5, -2.0, 1234.25], [0.0, 4.0, 0.001]];
    for rows in [
        "a,b,c\n1.5,-2,1234.25\n0,4,1e-3",
        "a;b;c\n1,5;-2;1234,25\n0;4;1,0E-03",
        "a;b;c\n1.5;-2;1'234.25\n0;4;.001",
        "a;b;c\n1,5;\u{2212}2;1.234,25\n0;+4;0,001",
        "a\tb\tc\n1,5\t-2\t1\u{a0}234,25\n0\t4\t0,001",
        "a|b|c\n1.5|-2|1234.25\n0|4|0.001",
        "  a    b \t c\n 1.5  -2   1234.25 \n 0     4      0.001",
        "a b c\n1,5 -2 1234,25\n0 4 0,001",
        "a, b, \"c\"\n1.5, -2, \"1234.25\"\n0, 4, 0.001",
        "a,\tb,\tc\n1.5,\t-2,\t1234.25\n0,\t4,\t0.001",
        "\"a\",\"b\",\"c\"\n\"1,5\",\"-2\",\"1234,25\"\n\"0\",\"4\",\"0,001\"",
        "a,b,c\n1.5,-2,\"1,234.25\"\nFALSE,4,0.001",
        "a,b,c,\n1.5,-2,1234.25,\n0,4,0.001,",
        ",,,,\n,a,b,c,\n,1.5,-2,1234.25,\n,0,4,0.001,\n,,,,",
        "sep=:\na:b:c\n1.5:-2:1234.25\n0:4:0.001",
        "Report for 2024\n\na,b,c\n1.5,-2,1234.25\n\n  \n0,4,0.001\n\n",
        "Report;;\nDate:;1.2.2024;\n;;\na;b;c\n1,5;-2;1234,25\n0;4;0,001",
        "Rain, wind, sun\n\na,b,c\n1.5,-2,1234.25\n0,4,0.001",
        "#TODO\na,b,c\n1.5,-2,1234.25 # warm-up\n#NOTE\n0,4,0.1%",
        "# made; by,\"hand\na,b,c\n1.5,-2,1234.25\n  # 9,9,9\n0,4,0.001",
    ] {
        for (end, last) in [("\n", "\n"), ("\r\n", ""), ("\r", "\r"), ("\r\r\n", "\r\r\n")] {
            let text = rows.replace('\n', end) + last;
            assert_eq!(check(Options::new(), &text, &expected).names.unwrap(), ["a", "b", "c"]);
            let marked = format!("\u{feff}{text}");
            let wide = |bytes: fn(u16) -> [u8; 2]| {
                marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
            };
            for bytes in
                [marked.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
            {
                assert_eq!(load(&bytes)?.view::<f64>()?, expected, "{text:?}");
            }
        }
    }
    assert_eq!(load(b"Temp\xe9rature,\xb5\n1,2\n")?, array![[1.0, 2.0]].into());
    Ok(())
}

#[test]
fn a_first_row_of_data_is_never_taken_for_a_header() {
    for (text, expected) in [
        ("1,2\n3,4\n", array![[1.0, 2.0], [3.0, 4.0]]),
        ("nan,inf\n3,4\n", array![[NAN, f64::INFINITY], [3.0, 4.0]]),
        (",2,\n3,,5\n", array![[NAN, 2.0, NAN], [3.0, NAN, 5.0]]),
        ("7", array![[7.0]]),
        ("1\n\"\"\n3\n", array![[1.0], [NAN], [3.0]]),
        ("My data file\n1 2\n", array![[1.0, 2.0]]),
        ("\"1,5\"\n\"2,25\"\n", array![[1.5], [2.25]]),
    ] {
        assert_eq!(check(Options::new(), text, &expected).names, None);
    }
    assert_eq!(
        check(
            Options::new().keep_empty(false),
            "Title\nx,y\n1,2\n,\n3,4",
            &array![[1.0, 2.0], [3.0, 4.0]]
        )
        .skipped_lines,
        [1, 4]
    );
}

#[test]
fn what_is_in_doubt_is_an_error_that_an_option_settles() {
    let new = Options::new;
    for (text, place, options, expected) in [
        ("1,x\n3,4\n", "line 1, column 2", new().missing(["x"]), array![[1.0, NAN], [3.0, 4.0]]),
        ("0,1\n1.5,2.5\n", "line 1, column 1", new().header(true), array![[1.5, 2.5]]),
        (
            ",1,2\n,3,4\n",
            "line 1, column 1",
            new().keep_empty(false),
            array![[1.0, 2.0], [3.0, 4.0]],
        ),
        (",1\n,3\n", "line 1, column 1", new().keep_empty(true), array![[NAN, 1.0], [NAN, 3.0]]),
        (
            "1,2\n#CALC!,5\n",
            "line 2, column 1",
            new().missing(["#CALC!"]),
            array![[1.0, 2.0], [NAN, 5.0]],
        ),
        (
            "1;2\n#NV;5\n",
            "line 2, column 1",
            new().missing(["#NV"]),
            array![[1.0, 2.0], [NAN, 5.0]],
        ),
        ("1\n#ЗНАЧ!\n", "line 2, column 1", new().missing(["#ЗНАЧ!"]), array![[1.0], [NAN]]),
        (
            "1,2\n###,###\n",
            "line 2, column 1",
            new().missing(["###"]),
            array![[1.0, 2.0], [NAN, NAN]],
        ),
        ("1O\n2\n", "line 1, column 1", new().skip_lines(1), array![[2.0]]),
        ("id,2020\n3,4\n", "line 1, column 1", new().header(true), array![[3.0, 4.0]]),
        (",0,1\n7,3,4\n", "line 1, column 1", new().header(true), array![[7.0, 3.0, 4.0]]),
        ("a,b\nc,d\n3,4\n", "line 2, column 1", new().skip_lines(1), array![[3.0, 4.0]]),
        ("a;b\n1,234;5\n", "line 2, column 1", new().decimal(','), array![[1.234, 5.0]]),
        ("a;b\n5;1.234\n", "line 2, column 2", new().decimal(','), array![[5.0, 1234.0]]),
        ("a,b\n5,\"1,234\"\n", "line 2, column 2", new().decimal('.'), array![[5.0, 1234.0]]),
        (
            "1,5;2\n3;4.500\n",
            "line 2, column 2",
            new().decimal(','),
            array![[1.5, 2.0], [3.0, 4500.0]],
        ),
        ("mm\n1,5\n2,25\n", "line 2, column 2", new().decimal(','), array![[1.5], [2.25]]),
        ("1,5\n2,05\n", "line 2, column 2", new().delimiter(','), array![[1.0, 5.0], [2.0, 5.0]]),
        ("1,5\n2,5\n3\n", "line 3, column 2", new().decimal(','), array![[1.5], [2.5], [3.0]]),
        ("a,b\n1,5,2\n", "line 2, column 3", new().skip_lines(1), array![[1.0, 5.0, 2.0]]),
        (
            "0.5,9007199254740993\n",
            "line 1, column 2",
            new().dtype(DType::F64),
            array![[0.5, 9007199254740992.0]],
        ),
    ] {
        let error = csv::read(text.as_bytes()).expect_err(text).to_string();
        assert!(error.starts_with(&format!("csv: {place}: ")), "{text:?}: {error}");
        check(options, text, &expected);
    }
}

#[test]
fn what_no_option_mends_is_an_error() {
    let new = Options::new;
    for (text, options, wanted) in [
        ("1,2\n3,4,5\n", new(), "line 2, column 3: the row's length is 3, but that of line 1 is 2"),
        ("a,b\n1,2\n,\n3,4\n", new(), "line 3 has only empty cells"),
        ("1,2\n3,4\nTotal,6\n", new(), r#"line 3, column 1: "Total" is not a number"#),
        ("1,2\n3,1e999\n", new(), r#"line 2, column 2: "1e999" does not fit f64"#),
        ("1,300\n", new().dtype(DType::U8), r#"line 1, column 2: "300" does not fit u8"#),
        ("1,a\n2,\"b\n3,c\n", new().columns([0]), "line 2: a quote is never closed"),
        ("a,b\n1,2\n", new().header(false), r#"line 1, column 1: "a" is not a number"#),
        ("a,b\n1,2\n", new().columns([2]), "no column at position 2"),
        (
            "a,b\n1,2\n",
            new().named_columns(["c"]),
            r#"no column is named "c"; line 1 has "a", "b""#,
        ),
        ("a,a\n1,2\n", new().named_columns(["a"]), r#"several columns are named "a""#),
        ("a,b\n", new(), "line 1 is the only row"),
        ("\n# nothing\n", new(), "there are no rows"),
        ("1", new().delimiter('é'), "'é' cannot be the delimiter"),
    ] {
        let error = message(options.read(text.as_bytes()));
        assert!(error.contains(wanted), "{text:?}: {error}");
    }
}

#[test]
fn tables_are_read_as_other_programs_write_them() {
    let new = Options::new;
    for (text, options, expected) in [
        ("\"x\",\"y\"\n0.5,NA\n1.5,20\n", new(), array![[0.5, NAN], [1.5, 20.0]]),
        ("NA,null\n#N/A,4\nN/A,None\n", new(), array![[NAN, NAN], [NAN, 4.0], [NAN, NAN]]),
        (",0\n0,1.5\n1,2.5\n", new(), array![[0.0, 1.5], [1.0, 2.5]]),
        ("Total cost\r\n1 234,5\r\n2 500,25\r\n", new().decimal(','), array![[1234.5], [2500.25]]),
        ("a\n1.5\n-999.0\n", new().missing(["-999"]), array![[1.5], [NAN]]),
        ("1.5 2.5 # warm-up\n3.5 4.5\n", new(), array![[1.5, 2.5], [3.5, 4.5]]),
        ("n,share\r\n10,25%\r\n143,12.5%\r\n", new(), array![[10.0, 0.25], [143.0, 0.125]]),
        ("# a,b\n1.5,2\n3,4\n", new().header(true), array![[1.5, 2.0], [3.0, 4.0]]),
        ("1,2,cat\n3,4,dog\n", new().columns([1, 0]), array![[2.0, 1.0], [4.0, 3.0]]),
        ("n,x\n\"a\nb\",1\r\nc,2", new().named_columns(["x"]), array![[1.0], [2.0]]),
    ] {
        check(options, text, &expected);
    }
}

#[test]
fn an_old_encoding_is_told_from_the_text() -> Result<()> {
    let french = b"dur\xe9e;co\xfbt total;ann\xe9e\r\n1\xa0234,5;2;3\r\n";
    let russian = b"\xe2\xf0\xe5\xec\xff;\xf1\xea\xee\xf0\xee\xf1\xf2\xfc;\xec\xe0\xf1\xf1\xe0\r\n1234,5;2;3\r\n";
    for (bytes, names) in
        [(&french[..], ["durée", "coût total", "année"]), (russian, ["время", "скорость", "масса"])]
    {
        let table = csv::read(bytes)?;
        assert_eq!(table.names.unwrap(), names);
        assert_eq!(table.array, array![[1234.5, 2.0, 3.0]].into());
    }
    Ok(())
}

#[test]
fn columns_of_text_are_kept_as_labels() -> Result<()> {
    let text = "date,temp,city\n2024-03-01,12.5,\"Paris, TX\"\n2024-03-02,13.75,Lyon\n2024-03-02,NaN,Lyon\n";
    let table = check(Options::new(), text, &array![[12.5], [13.75], [NAN]]);
    let [dates, cities] = &table.labels[..] else { panic!("{table:?}") };
    assert_eq!((dates.name.as_deref(), dates.position, cities.position), (Some("date"), 0, 2));
    assert_eq!(cities.values, ["Paris, TX", "Lyon"]);
    assert_eq!(cities.codes, array![0, 1, 1]);
    assert!(message(load(text.as_bytes())).contains("`csv::read`"));

    let mut written = Vec::new();
    Options::new().names(["temp"]).labels(table.labels).write(&mut written, &table.array)?;
    let again = check(
        Options::new(),
        &String::from_utf8(written).unwrap(),
        &array![[12.5], [13.75], [NAN]],
    );
    assert_eq!(again.labels, csv::read(text.as_bytes())?.labels);
    Ok(())
}

#[test]
fn no_row_of_a_table_with_text_goes_missing() {
    let new = Options::new;
    for (text, options, labels, expected) in [
        (
            "hex,r\n#ff0000,255\n#000000,0\n#808080,128\n",
            new(),
            "#ff0000 #000000 #808080",
            array![[255.0], [0.0], [128.0]],
        ),
        (
            "item,n\npen,1\n#2 pencil,4\n#b,\n#NOTE\n",
            new(),
            "pen #2 pencil #b",
            array![[1.0], [4.0], [NAN]],
        ),
        ("name,,score\nAnn,x,\nBob,y,3\n", new(), "Ann Bob", array![[NAN], [3.0]]),
        ("name,score,\nAnn,,\nBob,3,x\n", new().header(true), "Ann Bob", array![[NAN], [3.0]]),
        ("Ann,\nBob,3\n", new().header(false), "Ann Bob", array![[NAN], [3.0]]),
        ("id,tags,score\n1,a;b,2.5\n2,c;d,3.5\n", new(), "a;b c;d", array![[1.0, 2.5], [2.0, 3.5]]),
        (
            "t,n\nA/5,1\n17,2\n18,3\nPC 9,4\n19,5\nC.A. 1,6\n",
            new(),
            "A/5 17 18 PC 9 19 C.A. 1",
            array![[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]],
        ),
        ("Oslo 1,5\nLima 2,25\n", new().decimal(','), "Oslo Lima", array![[1.5], [2.25]]),
    ] {
        let table = check(options, text, &expected);
        assert_eq!(Vec::from_iter(table.labels[0].texts()).join(" "), labels);
    }
    for (text, wanted) in [
        ("Ann,F,\nBob,M,3.5\nCid,M,4\n", "set `header`"),
        ("Ann,\\N\nBob,3\n", "set `header`"),
        (",0.25,0.5,0.75\nOslo,1,2,3\nLima,4,5,6\n", "set `header`"),
        ("city,0\nOslo,1.5\nLima,4.5\n", "set `header`"),
        (",1,2\n1,10.5,3\n2,4.5,5\n", "set `header`"),
        ("Oslo 1,5\nLima 2,25\n", "set `delimiter` or `decimal`"),
        ("item\tn\n\"Big one\t3\nnail\t4\npipe 5\"\t5\nnut\t6\n", "a stray quote"),
        ("#rate,100\nA,2\nB,4\n", "a comment or a row"),
        ("1,2\n#Error,#Error\n", "line 2, column 1"),
        ("1\n########\n3\n", "line 2, column 1"),
        ("1\n#Num!\n3\n", "line 2, column 1"),
    ] {
        let error = csv::read(text.as_bytes()).expect_err(text).to_string();
        assert!(error.contains(wanted), "{text:?}: {error}");
    }
}

#[test]
fn comments_in_the_form_of_rows_are_skipped_and_listed() {
    let row = array![[1.0, 2.0]];
    for (text, listed) in [("#gain,2.5\n1,2\n", [1]), ("#ID,VAL\n1,2\n", [1]), ("1,2\n#3,4\n", [2])]
    {
        assert_eq!(check(Options::new(), text, &row).skipped_lines, listed);
    }
    check(Options::new(), "#NOTE\n1\n3\n", &array![[1.0], [3.0]]);
    check(Options::new().comment(Some(';')), "; hi\n1 2 ;hi\n", &row);
}

#[test]
fn what_comes_late_in_a_long_table_counts_as_much() -> Result<()> {
    let rows = 60_000;
    let long = |last: &[u8]| [b"n,note\r\n", "17,\r\n".repeat(rows).as_bytes(), last].concat();
    let table = csv::read(&long(b"9007199254740993,d\xe9j\xe0 vu \xe0 l'\xe9t\xe9")[..])?;
    let numbers = table.array.into_array::<i64>()?;
    assert_eq!(
        (numbers.shape(), numbers[[0, 0]], numbers[[rows, 0]]),
        (&[rows + 1, 1][..], 17, (1 << 53) + 1)
    );
    assert_eq!(table.labels[0].values, ["", "déjà vu à l'été"]);
    assert!(message(csv::read(&long(b"x,1")[..])).contains("line 60002, column 1"));
    Ok(())
}

#[test]
fn a_table_too_large_for_memory_is_an_error() {
    let text = "1,2,a\n".repeat(140_000);
    crate::allocator::survives("csv", || Options::new().header(false).read(text.as_bytes()));
    let wide = "1.5,".repeat(300_000) + "1";
    crate::allocator::survives("a wide csv", || csv::read(wide.as_bytes()));
}

#[test]
fn empty_rows_and_large_integers_can_be_kept() -> Result<()> {
    let keep = || Options::new().keep_empty(true);
    check(keep(), "a,b,\n1,2,\n,,\n", &array![[1.0, 2.0, NAN], [NAN, NAN, NAN]]);
    check(keep(), ",\n1,2\n", &array![[NAN, NAN], [1.0, 2.0]]);
    check(keep(), "a\n1\n\n# note\n3\n", &array![[1.0], [NAN], [3.0]]);
    check(Options::new().header(true), "a,b\n", &Array::zeros([0, 2]));
    assert_eq!(load(b"-1,9007199254740993\n")?, array![[-1_i64, 9_007_199_254_740_993]].into());
    let times = load(b"1700000000123000000\n1700000000125000000\n")?;
    assert_eq!(times, array![[1_700_000_000_123_000_000_i64], [1_700_000_000_125_000_000]].into());
    assert_eq!(load(b"1,18446744073709551615\n")?, array![[1, u64::MAX]].into());
    let single = Options::new().dtype(DType::F32).read(&b"7.038531e-26"[..])?;
    assert_eq!(single.array, array![[7.038531e-26_f32]].into());
    Ok(())
}

#[test]
fn written_names_stay_text_and_come_back() -> Result<()> {
    let write = |options: Options, array: &Array<f64>| {
        let mut bytes = Vec::new();
        options.write(&mut bytes, array).map(|()| String::from_utf8(bytes).unwrap())
    };
    let names = [
        "=1+1",
        "+x",
        "-x",
        "@x",
        "\t=x",
        "'=x",
        "#",
        "2020",
        "a;=b",
        "say \"x\"",
        "two\nlines",
        "it's",
    ];
    let row = Array::from_fn([1, names.len()], |index| index[1] as f64 + 0.125);
    let text = write(Options::new().names(names), &row)?;
    assert!(text.starts_with(
        "\"'=1+1\",\"'+x\",\"'-x\",\"'@x\",\"'\t=x\",\"''=x\",\"'#\",\"'2020\",\"a;=b\""
    ));
    assert_eq!(check(Options::new(), &text, &row).names.unwrap(), names);

    let matrix = array![[0.5, NAN], [1e21, -3.0]];
    assert_eq!(write(Options::new().decimal(','), &matrix)?, "0,5;NaN\n1e21;-3,0\n");
    assert_eq!(
        write(Options::new().names(["x", "=y"]), &matrix)?.as_bytes(),
        fixture("nd4rs_table.csv")
    );
    assert!(message(write(Options::new().names(["x"]), &matrix)).contains("1 names for 2 columns"));
    Ok(())
}
